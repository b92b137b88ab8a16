//! A size-optimising compiler for PICO-8.

pub mod analysis;
pub mod builtins;
pub mod cart;
mod compile;
pub mod console;
pub mod fixed;
pub mod font;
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

pub use compile::{BuildError, BuildOptions, Built, Withdrawn, build};
pub use search::{Effort, Progress, Saving};
