//! What a finished build says.

use std::path::Path;

use kilocart::cart::Cart;
use kilocart::latitude::Choice;
use kilocart::report::Hint;
use kilocart::report::text::MEASURES;
use kilocart::size::{Measure, Sizes};
use kilocart::verify::{Outcome, Report};
use kilocart::{Built, Effort, Withdrawn};

use super::Args;
use crate::cli::carts;
use crate::cli::messages::Message;

/// How many hints the terminal is shown. A report has them all.
const MOST_HINTS: usize = 5;

/// The choices that were made, the sizes, and what the check covered.
pub fn text(before: Sizes, built: &Built, choices: &[Choice], output: &Path) -> String {
    let changed = choices.iter().filter(|choice| choice.chosen != choice.written);
    let mut text: String =
        changed.map(|Choice { place, written, chosen }| format!("{place}: chose {chosen}, not {written}\n")).collect();
    text += &format!("{:<10} {:>7} {:>7}\n", "", "source", "output");
    text.extend(MEASURES.map(|it| format!("{:<10} {:>7} {:>7}\n", it.name(), before.get(it), built.sizes.get(it))));
    let Report { frames, coverage, outcome, .. } = &built.check;
    let finding = if outcome.is_same() { "the same as the source" } else { "no difference seen" };
    let (frames, share) = (carts::frames(*frames), (100.0 * coverage.share()).floor());
    text + &format!("\n{finding} on {frames}, with {share}% of its branches reached\nwrote {}\n", output.display())
}

/// What to try next with a cart that is over its limit.
pub fn advice(args: &Args) -> String {
    let mut text = String::new();
    if args.report.is_empty() {
        let (source, recipe) = (args.source.display(), args.recipe.flags());
        let limit = args.limit.map(|limit| format!(" --limit {limit}")).unwrap_or_default();
        text += &format!(
            "to see what to cut, add --report FILE.html, or run: kilocart size {source} --build{recipe}{limit}\n"
        );
    }
    if args.effort() < Effort::Max {
        text += "--effort max searches for longer, and usually saves a little more\n";
    }
    text
}

pub fn give_hints(source: &Cart, hints: &[Hint]) {
    for hint in hints.iter().take(MOST_HINTS) {
        let message = Message::at(source, hint.span.range(), &hint.message);
        if hint.at_stake.is_some() { message.suggest() } else { message.warn() }
    }
}

pub fn warn_about_check(source: &Cart, Built { check, withdrawn, .. }: &Built) {
    for Withdrawn { name, difference } in withdrawn {
        let warning = format!("the rewrite `{name}` changed what the cart does, so the cart was built without it");
        Message::new(warning)
            .with_note(difference)
            .with_note("this is a fault in kilocart; please report it with the source")
            .warn();
    }
    if let Outcome::CouldNotTell { reason } = &check.outcome {
        carts::explain(source, reason, format!("the check could not tell: {}", reason.message)).warn();
    } else if let Some(crash) = &check.source_crash {
        carts::explain(
            source,
            crash,
            format!("the source can crash, and nothing after that is checked: {}", crash.message),
        )
        .warn();
    }
    if let Some(overrun) = check.cpu_overrun {
        Message::new(format!("the output may run slower than the source, as on frame {}", overrun.frame)).warn();
    }
}

/// Warns of each of the console's limits that the cart is over, and says whether the console can run it at all.
pub fn console_loads(sizes: Sizes) -> bool {
    let mut loads = true;
    for measure in Measure::ALL {
        let Some(limit) = measure.console_limit().filter(|&limit| sizes.get(measure) > limit) else { continue };
        let outcome = if measure == Measure::Compressed { "export it as a .p8.png" } else { "run it" };
        let (size, unit) = (sizes.get(measure), measure.unit());
        Message::new(format!(
            "the output has {size} {unit}, over the limit of {limit}, so the console cannot {outcome}"
        ))
        .warn();
        loads &= measure == Measure::Compressed;
    }
    loads
}
