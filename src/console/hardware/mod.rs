//! The console without its Lua: memory, drawing, text, the display, sound and controls.

pub(super) mod canvas;
pub(super) mod controls;
pub(super) mod display;
pub(super) mod memory;
pub(super) mod shapes;
pub(super) mod sound;
pub(super) mod sprites;
pub(super) mod text;
mod tune;
