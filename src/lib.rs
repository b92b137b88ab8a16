//! A size-optimising compiler for PICO-8, which checks each output by running it.
//!
//! [`build`] does what `kilocart build` does, without touching the disk:
//!
//! ```
//! use kilocart::cart::{self, Cart, Format};
//! use kilocart::size::{Measure, Sizes};
//! use kilocart::{BuildOptions, Effort};
//!
//! let source = Cart::from_code(
//!     "radius = 8
//!      function _draw()
//!        cls()
//!        circfill(64 + cos(time()) * 20, 64, radius, 12)
//!      end",
//! );
//! let options = BuildOptions { measure: Measure::Chars, effort: Effort::Quick, ..Default::default() };
//! let built = kilocart::build(&source, &options)?;
//!
//! assert!(built.check.outcome.is_same());
//! assert!(built.sizes.chars < Sizes::of(&source.code).chars);
//! let file = cart::write(&built.cart, Format::Lua)?;
//! println!("{}", String::from_utf8(file)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Code is held as P8SCII, one byte a character; [`p8scii`] converts it from and to Unicode.
//!
//! | To | Use |
//! |---|---|
//! | Read and write cart files | [`cart::read`], [`cart::write`] |
//! | Measure code | [`size::Sizes`] |
//! | Parse and print Lua | [`syntax`] |
//! | Print golfed code readably | [`expand`] |
//! | Say where the bytes go | [`report::Report`] |
//! | Run a cart | [`console`] |
//! | Compare two carts | [`verify::Reference`] |

pub mod analysis;
pub mod builtins;
pub mod cart;
mod compile;
pub mod console;
mod expand;
pub mod fixed;
pub mod font;
pub mod foreign;
pub mod latitude;
pub mod p8scii;
pub mod pack;
pub mod palette;
pub mod report;
pub mod rewrite;
pub mod search;
pub mod size;
pub mod syntax;
pub mod verify;

pub use compile::{BuildError, BuildOptions, Built, MAX_VARIABLES, Withdrawn, build};
pub use expand::expand;
pub use search::{Effort, Progress, Saving};
