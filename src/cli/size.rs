//! `kilocart size`

use std::path::PathBuf;

use kilocart::report::text;

use super::Status;
use super::messages::{self, Failure};
use super::recipe::Recipe;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  kilocart size game.min.p8\n  kilocart size game.p8 --build --top 30")]
pub struct Args {
    /// A .p8, .p8.png, .p8.rom or .lua file, or a report saved as .json
    cart: PathBuf,
    /// Build it first, writing nothing, and trace the output's costs back to its functions and lines
    #[arg(long)]
    build: bool,
    #[command(flatten)]
    recipe: Recipe,
    /// The limit to hold a build against, as for `build`
    #[arg(long, value_name = "N", requires = "build")]
    limit: Option<usize>,
    /// How many parts and lines to list
    #[arg(long, value_name = "N", default_value_t = 12)]
    top: usize,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn main(args: &Args) -> Result<Status, Failure> {
    let mut report = args.recipe.report(&args.cart, args.build)?;
    if let Some(build) = &mut report.build {
        build.limit = args.limit.or(build.limit);
    }
    if args.json {
        messages::print_json(&report)?;
    } else {
        messages::print(text::size(&report, args.recipe.measure_for(&report), args.top))?;
        for hint in report.build.iter().flat_map(|build| &build.hints) {
            messages::print(format!("\n{}: {}", hint.place, hint.message))?;
        }
    }
    Ok(Status::Yes)
}
