//! `kilocart verify`

mod junit;
mod summary;

use std::path::PathBuf;

use kilocart::cart::Cart;
use kilocart::console::film;
use kilocart::report::FORMAT;
use kilocart::verify::{Budget, Difference, Options, Outcome, Reference, Report};
use serde::Serialize;

use self::summary::Lines;
use super::messages::{self, Failure};
use super::{Status, carts, files};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kilocart verify game.p8 game.min.p8 --input boss-fight.txt")]
pub struct Args {
    /// The cart to explore, usually the source
    first: PathBuf,
    /// The cart that should behave the same
    second: PathBuf,
    /// Explore this many frames in all [default: as many as a few seconds allow]
    #[arg(long, value_name = "N", value_parser = carts::frame_count::<u32>(1))]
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

pub fn main(args: &Args) -> Result<Status, Failure> {
    let ((first, source), (second, candidate)) = (carts::load_source(&args.first)?, carts::load(&args.second)?);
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

    let unreached = summary::unreached_lines(&first, &report.coverage);
    let lines = summary::describe(&report, [&first, &second], &unreached, &saved);
    let status = match &report.outcome {
        Outcome::Same => Status::Yes,
        Outcome::Different { .. } => Status::No,
        Outcome::CouldNotTell { .. } => Status::Unknown,
    };
    if let Some(path) = &args.junit {
        files::write(path, junit::report(args, status, &lines)?.as_bytes())?;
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
