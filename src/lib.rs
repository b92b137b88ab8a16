//! A size-optimising compiler for PICO-8.

pub mod builtins;
pub mod fixed;
pub mod syntax;
