//! The buttons, the mouse and the keyboard.

use super::memory::{Memory, at};

/// What the players do during one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Input {
    /// The buttons that are down, as `btn()` gives them: bits 0 to 5 for the first player, 8 to 13 for the second.
    pub buttons: u16,
    pub mouse: (i16, i16),
    /// Bit 0 is the left button, bit 1 the right one and bit 2 the middle one.
    pub clicks: u8,
    pub wheel: i8,
    /// The character that is typed, or 0.
    pub typed: u8,
    /// The SDL scancode of a key that is down, or 0.
    pub key: u8,
    /// The number of the menu item that is chosen before the frame, from 1 to 5, or 0.
    pub menu: u8,
}

/// Which inputs a cart has looked at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Asked {
    pub buttons: u16,
    pub mouse: bool,
    pub typing: bool,
    /// The scancode that it asked about last, or 0.
    pub key: u8,
    pub random: bool,
}

impl Input {
    /// Every button that a player has.
    pub const BUTTONS: u16 = 0x3f3f;
}

#[derive(Clone, Debug, Default)]
pub struct Controls {
    pub input: Input,
    pub mouse_before: (i16, i16),
    /// The buttons that `btnp` reports.
    pub pressed: u16,
    /// For how many frames each button has been down.
    held_for: [u32; 16],
    pub asked: Asked,
}

impl Controls {
    /// Takes the input of a new frame.
    pub fn latch(&mut self, mut input: Input, rate: u32, memory: &mut Memory) {
        if memory.bytes[at::DEVKIT] & 3 == 3 {
            input.buttons |= u16::from(input.clicks & 1) << 5 | u16::from(input.clicks & 2) << 3;
        }
        let [delay, interval] = memory.array(at::REPEAT);
        let frames = |custom: u8, default| (u32::from(if custom == 0 { default } else { custom }) * rate / 30).max(1);
        let repeats =
            |held: u32| held.checked_sub(frames(delay, 15)).is_some_and(|past| past % frames(interval, 4) == 0);
        self.pressed = 0;
        for (bit, held) in self.held_for.iter_mut().enumerate() {
            let down = input.buttons >> bit & 1 != 0;
            self.pressed |= u16::from(down && (*held == 0 || delay != u8::MAX && repeats(*held))) << bit;
            *held = if down { held.wrapping_add(1) } else { 0 };
        }
        memory.put(at::BUTTONS, &input.buttons.to_le_bytes());
        (self.mouse_before, self.input) = (self.input.mouse, input);
    }
}
