//! A size-optimising compiler for PICO-8.

pub mod analysis;
pub mod builtins;
pub mod cart;
pub mod console;
pub mod fixed;
pub mod font;
pub mod p8scii;
pub mod pack;
pub mod palette;
pub mod size;
pub mod syntax;
pub mod verify;
