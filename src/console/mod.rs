//! A PICO-8 without a window: it runs a [`Program`] frame by frame, on a budget of fuel.
//!
//! A [`Machine`] is plain data, so it can be cloned at any frame. It is deterministic, and it touches nothing outside
//! itself: what a cart would print, save or send comes back as [`Output`].

mod api;
mod compile;
mod coverage;
pub mod cycles;
pub mod film;
mod hardware;
mod limits;
mod lua;
mod machine;
mod player;
mod program;
#[cfg(test)]
mod tests;

pub use coverage::{Coverage, Profile, Trail};
pub use hardware::controls::{Asked, Input};
pub use hardware::display::{Picture, SIDE};
pub use limits::{LimitError, check_limits};
pub use machine::{CYCLES_PER_SECOND, Change, Fault, Machine, Output, Pace, Readings, Sensed, Stop};
pub use player::Player;
pub use program::Program;
