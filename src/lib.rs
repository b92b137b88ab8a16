//! A size-optimising compiler for PICO-8.

pub mod builtins;
pub mod fixed;
pub mod p8scii;
pub mod syntax;
