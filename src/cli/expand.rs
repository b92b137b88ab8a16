//! `kilocart expand`

use std::path::PathBuf;

use kilocart::cart::{self, Format};
use kilocart::p8scii;

use super::messages::{self, Failure};
use super::{Status, files};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kilocart expand game.min.p8 > readable.p8")]
pub struct Args {
    /// A .p8, .p8.png, .p8.rom or .lua file. If it has data, a whole .p8 file is printed
    cart: PathBuf,
}

pub fn main(args: &Args) -> Result<Status, Failure> {
    let cart = files::load(&args.cart)?;
    let code = kilocart::expand(&cart.code).map_err(|error| Failure::at(&cart, error.span.range(), error))?;
    if cart.data.is_blank() {
        messages::print(p8scii::decode(&code))?;
    } else {
        let file = cart::write(&cart.with_contents(code, cart.data.clone()), Format::Text).map_err(Failure::new)?;
        messages::print(String::from_utf8_lossy(&file).trim_end())?;
    }
    Ok(Status::Yes)
}
