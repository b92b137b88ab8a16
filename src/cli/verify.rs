//! `kilocart verify`

use std::path::PathBuf;

use askama::Template;
use kilocart::cart::Cart;
use kilocart::console::{Coverage, film};
use kilocart::report::FORMAT;
use kilocart::verify::{Budget, Difference, Options, Outcome, Reference, Report};
use serde::Serialize;

use super::messages::{self, Failure};
use super::{Status, carts, files};

/// How many ranges of unreached lines the terminal gets for each file. `--json` has them all.
const RANGES_SHOWN: usize = 30;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kilocart verify game.p8 game.min.p8 --input boss-fight.txt")]
pub struct Args {
    /// The cart to explore, usually the source
    first: PathBuf,
    /// The cart that should behave the same
    second: PathBuf,
    /// Explore this many frames in all [default: as many as a few seconds allow]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    frames: Option<u32>,
    /// Decides the inputs and the seeds of rnd that are tried
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Also play a recording, and explore from the states that it reaches; may be repeated
    #[arg(long, value_name = "FILE")]
    input: Vec<PathBuf>,
    /// Where to save the input that shows a difference [default: NAME.difference.txt beside the second cart]
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Where to save the picture of a difference [default: NAME.difference.png beside the second cart]
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// Write the result as a JUnit report, for CI
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Json<'a> {
    format: u32,
    /// The same as `format`, for readers that know it by this name.
    version: u32,
    #[serde(flatten)]
    report: &'a Report,
    unreached: &'a [Lines],
    saved: &'a [PathBuf],
}

/// Lines of one file, as ranges that include both ends.
#[derive(Serialize)]
struct Lines {
    file: String,
    lines: Vec<(usize, usize)>,
}

#[derive(Template)]
#[template(
    ext = "xml",
    source = r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="kilocart verify" tests="1" failures="{{ failures }}" errors="{{ errors }}">
  <testcase classname="{{ first }}" name="{{ second }}">
{%- if let Some(element) = element %}
    <{{ element }} message="{{ verdict }}"/>
{%- endif %}
    <system-out>{{ text }}</system-out>
  </testcase>
</testsuite>
"#
)]
struct Junit<'a> {
    failures: u8,
    errors: u8,
    first: String,
    second: String,
    element: Option<&'a str>,
    verdict: &'a str,
    text: &'a str,
}

pub fn main(args: &Args) -> Result<Status, Failure> {
    let ((first, source), (second, candidate)) = (carts::load(&args.first)?, carts::load(&args.second)?);
    let recordings = carts::load_recordings(&args.input)?;
    carts::check_outputs([&args.record, &args.png, &args.junit], &[&first, &second], &args.input)?;

    let budget = args.frames.map_or(Budget::Thorough, Budget::Frames);
    let reference = Reference::explore(&source, &Options { seed: args.seed, budget, recordings });
    let mut report = reference.check(&candidate);
    let mut saved = Vec::new();
    if let Outcome::Different { difference } = &mut report.outcome {
        **difference = reference.shrink(&candidate, difference);
        saved = save(args, difference, &[&first, &second])?;
    }

    let unreached = unreached_lines(&first, &report.coverage);
    let lines = describe(&report, [&first, &second], &unreached, &saved);
    let status = match &report.outcome {
        Outcome::Same => Status::Yes,
        Outcome::Different { .. } => Status::No,
        Outcome::CouldNotTell { .. } => Status::Unknown,
    };
    if let Some(path) = &args.junit {
        files::write(path, junit(args, status, &lines)?.as_bytes())?;
    }
    if let Some(crash) = report.source_crash.as_ref().filter(|_| status != Status::Unknown) {
        let text = format!("the first cart can crash, and nothing after that is compared: {}", crash.message);
        carts::explain(&first, crash, text).warn();
    }
    if args.json {
        messages::print_json(&Json {
            format: FORMAT,
            version: FORMAT,
            report: &report,
            unreached: &unreached,
            saved: &saved,
        })?;
    } else {
        messages::print(lines.join("\n"))?;
    }
    Ok(status)
}

/// Writes the input and the pictures of a difference. Only a file that was asked for by name has to be writable.
fn save(args: &Args, difference: &Difference, carts: &[&Cart]) -> Result<Vec<PathBuf>, Failure> {
    let (pixels, width) = difference.side_by_side();
    let picture = film::png(&pixels, width, 3).map_err(Failure::new)?;
    let contents = [(&args.record, "txt", difference.input.to_string().into_bytes()), (&args.png, "png", picture)];
    let mut saved = Vec::new();
    for (named, ending, bytes) in contents {
        let path = named.clone().unwrap_or_else(|| files::beside(&args.second, &format!("difference.{ending}")));
        match carts::check_outputs([&Some(path.clone())], carts, &args.input).and_then(|()| files::write(&path, &bytes))
        {
            Ok(()) => saved.push(path),
            Err(failure) if named.is_none() => failure.warn(),
            Err(failure) => return Err(failure),
        }
    }
    Ok(saved)
}

fn unreached_lines(cart: &Cart, coverage: &Coverage) -> Vec<Lines> {
    let mut files: Vec<Lines> = Vec::new();
    for span in &coverage.unreached {
        let Some((path, first, _)) = cart.sources.locate(span.start as usize) else { continue };
        let last =
            cart.sources.locate(span.end as usize - 1).filter(|last| last.0 == path).map_or(first, |last| last.1);
        let file = path.display().to_string();
        if files.last().is_none_or(|lines| lines.file != file) {
            files.push(Lines { file, lines: Vec::new() });
        }
        let Some(Lines { lines, .. }) = files.last_mut() else { continue };
        match lines.last_mut() {
            Some(before) if first <= before.1 + 1 => before.1 = before.1.max(last),
            _ => lines.push((first, last)),
        }
    }
    files
}

/// The report in words. The first line is the verdict.
fn describe(report: &Report, carts: [&Cart; 2], unreached: &[Lines], saved: &[PathBuf]) -> Vec<String> {
    let Coverage { branches, reached, .. } = report.coverage;
    let (frames, share) = (carts::frames(report.frames), (100.0 * report.coverage.share()).floor());
    let extent = format!("{frames}, which reach {reached} of the first cart's {branches} branches ({share}%)");
    let at = |cart: &Cart, trace: &[_]| trace.first().map(|&span| format!("at {}", carts::place(cart, span)));
    let mut lines = Vec::new();
    match &report.outcome {
        Outcome::Same => lines.push(format!("same on {extent}")),
        Outcome::CouldNotTell { reason } => {
            lines.push(format!("could not tell: {}", reason.message));
            lines.extend(at(carts[0], &reason.trace));
            lines.push(format!("no difference on {extent}"));
        }
        Outcome::Different { difference } => {
            lines.push(format!("different on frame {}: {}", difference.frame, difference.message));
            lines.extend(difference.crash.as_ref().and_then(|crash| at(carts[1], &crash.trace)));
            let drawn_by = difference.pixel.map_or([None; 2], |pixel| pixel.drawn_by);
            for ((which, cart), span) in ["first", "second"].into_iter().zip(carts).zip(drawn_by) {
                lines.extend(
                    span.map(|span| format!("the {which} cart drew that pixel at {}", carts::place(cart, span))),
                );
            }
            lines.extend(saved.iter().map(|path| format!("saved {}", path.display())));
            return lines;
        }
    }
    for Lines { file, lines: ranges } in unreached {
        let text =
            |&(first, last): &(usize, usize)| if first == last { first.to_string() } else { format!("{first}-{last}") };
        let shown: Vec<_> = ranges.iter().take(RANGES_SHOWN).map(text).collect();
        let more = ranges.get(RANGES_SHOWN).map(|_| format!(" and {} more places", ranges.len() - RANGES_SHOWN));
        lines.push(format!("never reached in {file}: lines {}{}", shown.join(", "), more.unwrap_or_default()));
    }
    lines.extend(report.cpu_overrun.map(|overrun| {
        let (frame, source, candidate) = (overrun.frame, overrun.source, overrun.candidate);
        format!("the second cart may run slower: frame {frame} takes about {candidate} cycles, against {source}")
    }));
    lines
}

fn junit(args: &Args, status: Status, lines: &[String]) -> Result<String, Failure> {
    let [first, second] = [&args.first, &args.second].map(|path| messages::printable(&path.display().to_string()));
    let (failures, errors) = (u8::from(status == Status::No), u8::from(status == Status::Unknown));
    let element = [None, Some("failure"), Some("error")][usize::from(failures + 2 * errors)];
    let (verdict, text) = (&messages::printable(&lines[0]), &messages::printable(&lines.join("\n")));
    Junit { failures, errors, first, second, element, verdict, text }.render().map_err(Failure::new)
}
