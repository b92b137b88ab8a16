//! `kilocart size`

use std::path::PathBuf;

use kilocart::size::{Measure, Sizes};

use super::messages::{self, Failure};
use super::{Status, files};

#[derive(clap::Args)]
pub struct Args {
    /// A .p8, .p8.png, .p8.rom or .lua file
    cart: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn main(args: &Args) -> Result<Status, Failure> {
    let sizes = Sizes::of(&files::load(&args.cart)?.code);
    if args.json {
        messages::print_json(&sizes)?;
    } else {
        for measure in [Measure::Chars, Measure::Bytes, Measure::Tokens, Measure::Compressed] {
            let limit = measure.console_limit().map(|limit| format!("  of the console's {limit}")).unwrap_or_default();
            messages::print(format!("{:<10} {:>6}{limit}", measure.name(), sizes.get(measure)))?;
        }
    }
    Ok(Status::Yes)
}
