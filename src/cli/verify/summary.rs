//! What a comparison found, in words and in lines of the source.

use std::path::PathBuf;

use kilocart::cart::Cart;
use kilocart::console::Coverage;
use kilocart::verify::{Outcome, Report};
use serde::Serialize;

use crate::cli::carts;

/// How many ranges of unreached lines the terminal gets for each file. `--json` has them all.
const RANGES_SHOWN: usize = 30;

/// Lines of one file, as ranges that include both ends.
#[derive(Serialize)]
pub struct Lines {
    file: String,
    lines: Vec<(usize, usize)>,
}

pub fn unreached_lines(cart: &Cart, coverage: &Coverage) -> Vec<Lines> {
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
pub fn describe(report: &Report, carts: [&Cart; 2], unreached: &[Lines], saved: &[PathBuf]) -> Vec<String> {
    let Coverage { branches, reached, .. } = report.coverage;
    let (frames, share) = (carts::frames(report.frames), (100.0 * report.coverage.share()).floor());
    let reach = if report.frames == 1 { "reaches" } else { "reach" };
    let extent = format!("{frames}, which {reach} {reached} of the first cart's {branches} branches ({share}%)");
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
