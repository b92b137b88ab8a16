//! `kilocart diff`

use std::path::PathBuf;

use kilocart::report::diff::Diff;
use kilocart::report::text::{self, Style};

use super::messages::{self, Failure, Message};
use super::recipe::Recipe;
use super::{Status, one_of};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  kilocart diff old.min.p8 new.min.p8\n  \
    kilocart diff main.json game.p8 --build --format markdown --max-growth 10")]
pub struct Args {
    /// A cart, or a report saved as .json
    old: PathBuf,
    /// Another
    new: PathBuf,
    /// Build each cart first, writing nothing, and compare what they build into
    #[arg(long)]
    build: bool,
    #[command(flatten)]
    recipe: Recipe,
    /// How to write the tables
    #[arg(long, default_value = "text", value_parser = one_of([("text", Style::Plain), ("markdown", Style::Markdown)]))]
    format: Style,
    /// Exit with status 1 if the measure has grown by more than this
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_growth: Option<i64>,
    /// Print one JSON object
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

pub fn main(args: &Args) -> Result<Status, Failure> {
    let (old, new) = (args.recipe.report(&args.old, args.build)?, args.recipe.report(&args.new, args.build)?);
    for (built, plain, path) in [(&old, &new, &args.new), (&new, &old, &args.old)] {
        if plain.is_unbuilt_source_of(built) {
            let warning = Message::about(path, "is measured as it stands, and compared with a build of it");
            warning.with_note("add --build to compare build with build").warn();
        }
    }
    let diff = Diff::between(&old, &new, args.recipe.measure_for(&new));
    let excess = args.max_growth.filter(|&most| diff.growth > most);
    if args.json {
        messages::print_json(&diff)?;
    } else {
        messages::print(text::diff(&diff, args.format))?;
        if let Some(most) = excess {
            messages::print(format!("\n{:+} {}, where at most {most:+} is allowed", diff.growth, diff.measure.unit()))?;
        }
    }
    Ok(if excess.is_some() { Status::No } else { Status::Yes })
}
