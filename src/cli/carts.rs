//! What the commands that run carts share: loading a program and a recording, and pointing into the source.

use std::path::{Path, PathBuf};

use clap::builder::RangedU64ValueParser;
use kilocart::cart::Cart;
use kilocart::console::{Fault, LimitError, Output, Player, Program};
use kilocart::p8scii;
use kilocart::syntax::{self, Span, Tree};
use kilocart::verify::Recording;

use super::messages::{self, Failure, Message};
use super::{Status, files};

/// A cart, compiled for the interpreter.
pub fn load(path: &Path) -> Result<(Cart, Program), Failure> {
    compile(files::load(path)?, Program::new)
}

/// The source of a build, which need not be within Lua's limits.
pub fn load_source(path: &Path) -> Result<(Cart, Program), Failure> {
    as_source(files::load(path)?)
}

pub fn as_source(cart: Cart) -> Result<(Cart, Program), Failure> {
    compile(cart, Program::of_source)
}

fn compile(cart: Cart, load: fn(&Tree, &[u8]) -> Result<Program, LimitError>) -> Result<(Cart, Program), Failure> {
    let tree = syntax::parse(&cart.code).map_err(|error| Failure::at(&cart, error.span.range(), error))?;
    let program = load(&tree, &cart.data[..]).map_err(|error| Failure::at(&cart, error.span.range(), error))?;
    Ok((cart, program))
}

pub fn load_recording(path: &Path) -> Result<Recording, Failure> {
    files::read_text(path)?.parse().map_err(|error| Failure::about(path, error))
}

/// Parses a number of frames, from `least` up.
pub fn frame_count<T: TryFrom<u64>>(least: u64) -> RangedU64ValueParser<T> {
    RangedU64ValueParser::new().range(least..=Recording::MAX_FRAMES as u64)
}

pub fn load_recordings(paths: &[PathBuf]) -> Result<Vec<Recording>, Failure> {
    paths.iter().map(|path| load_recording(path)).collect()
}

/// Refuses outputs that would overwrite one of the carts' files or recordings, or that cannot be written.
pub fn check_outputs<'a>(
    outputs: impl IntoIterator<Item = &'a Option<PathBuf>>,
    carts: &[&Cart],
    recordings: &[PathBuf],
) -> Result<(), Failure> {
    let inputs = || carts.iter().flat_map(|cart| &cart.sources.inputs).chain(recordings);
    outputs.into_iter().flatten().try_for_each(|output| files::check_output(output, inputs()))
}

/// A count of frames in words.
pub fn frames(count: u64) -> String {
    format!("{count} frame{}", if count == 1 { "" } else { "s" })
}

/// A place in a cart as `file:line`.
pub fn place(cart: &Cart, span: Span) -> String {
    let located = cart.sources.locate(span.start as usize);
    located.map_or_else(|| "an unknown place".into(), |(file, line, _)| format!("{}:{line}", file.display()))
}

/// A message with the fault's line of source, and the calls that led there.
pub fn explain(cart: &Cart, fault: &Fault, text: impl ToString) -> Message {
    let Some((first, callers)) = fault.trace.split_first() else { return Message::new(text) };
    callers.chunk_by(PartialEq::eq).fold(Message::at(cart, first.range(), text), |message, calls| {
        let repeats = if calls.len() > 1 { ", again and again" } else { "" };
        message.with_note(format!("called from {}{repeats}", place(cart, calls[0])))
    })
}

/// Prints what the cart has given to `printh`, and warns of what it asked for that could not be done.
pub fn relay(cart: &Cart, player: &mut Player) -> Result<(), Failure> {
    let line = |output| if let Output::Line(line) = output { Some(p8scii::decode(&line)) } else { None };
    let lines: Vec<String> = player.machine.take_outputs().into_iter().filter_map(line).collect();
    if !lines.is_empty() {
        messages::print(lines.join("\n"))?;
    }
    for call in player.take_skipped() {
        explain(cart, &call, format!("{}, which is not carried out", call.message)).warn();
    }
    Ok(())
}

/// Reports the runtime error that ended a run, if one did.
pub fn status_of(cart: &Cart, player: &Player, last_frame: Result<bool, Fault>) -> Status {
    let Err(fault) = last_frame else { return Status::Yes };
    let frame = format!("on frame {}", player.machine.frames());
    explain(cart, &fault, format!("runtime error: {}", fault.message)).with_note(frame).report();
    Status::No
}
