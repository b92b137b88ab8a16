//! The window that a cart is played in, with its keys and its mouse.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use kilocart::console::{Input, Player, SIDE, film};
use kilocart::palette::COLOURS;
use minifb::{InputCallback, Key, KeyRepeat, MouseButton, MouseMode, Window, WindowOptions};

use crate::cli::messages::Failure;

/// The keys of each button, in the order of the bits of `btn()`.
const BUTTONS: [&[Key]; 14] = {
    use Key::*;
    [
        &[Left],
        &[Right],
        &[Up],
        &[Down],
        &[Z, C, N],
        &[X, V, M],
        &[],
        &[], // the first player
        &[S],
        &[F],
        &[E],
        &[D],
        &[LeftShift, Tab],
        &[A, Q],
    ]
};

const MENU_KEYS: [Key; 5] = [Key::F1, Key::F2, Key::F3, Key::F4, Key::F5];

/// Runs of keys whose scancodes follow one another, each with the first of them.
const SCANCODES: [(u8, &[Key]); 3] = {
    use Key::*;
    [
        (4, &[A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P, Q, R, S, T, U, V, W, X, Y, Z]),
        (30, &[Key1, Key2, Key3, Key4, Key5, Key6, Key7, Key8, Key9, Key0, Enter, Escape, Backspace, Tab, Space]),
        (79, &[Right, Left, Down, Up]),
    ]
};

struct Typing(Sender<u32>);

impl InputCallback for Typing {
    fn add_char(&mut self, character: u32) {
        // The window outlives the receiver only while it closes.
        _ = self.0.send(character);
    }
}

pub struct Screen {
    window: Window,
    scale: usize,
    typed: Receiver<u32>,
    /// When the last frame was meant to be shown.
    due: Instant,
}

impl Screen {
    pub fn open(title: &str, scale: usize) -> Result<Self, Failure> {
        let mut window = Window::new(title, SIDE * scale, SIDE * scale, WindowOptions::default()).map_err(|error| {
            Failure::new(format!("cannot open a window: {error}"))
                .with_note("`play` needs a display; without one, `kilocart run --gif FILE` shows what a cart draws")
        })?;
        let (sender, typed) = mpsc::channel();
        window.set_input_callback(Box::new(Typing(sender)));
        // The window's own pacing lets small delays add up.
        window.set_target_fps(0);
        Ok(Self { window, scale, typed, due: Instant::now() })
    }

    pub fn wants_to_close(&self) -> bool {
        !self.window.is_open() || self.window.is_key_down(Key::Escape)
    }

    /// The mouse and the keyboard count only for a cart that has switched them on, which keeps recordings short.
    pub fn input(&self, devkit: bool) -> Input {
        let window = &self.window;
        let is_down = |key: &Key| window.is_key_down(*key);
        let buttons = (0..).zip(BUTTONS).map(|(bit, keys)| u16::from(keys.iter().any(is_down)) << bit).sum();
        let menu =
            (1..).zip(MENU_KEYS).find(|(_, key)| window.is_key_pressed(*key, KeyRepeat::No)).map_or(0, |it| it.0);
        let typed = self.typed.try_recv().ok().and_then(|character| u8::try_from(character).ok()).filter(u8::is_ascii);
        if !devkit {
            return Input { buttons, menu, ..Input::default() };
        }
        let (x, y) = window.get_mouse_pos(MouseMode::Pass).unwrap_or_default();
        let clicks = (0..).zip([MouseButton::Left, MouseButton::Right, MouseButton::Middle]);
        let mut keys = SCANCODES.iter().flat_map(|(first, keys)| keys.iter().zip(*first..));
        Input {
            buttons,
            mouse: ((x / self.scale as f32).floor() as i16, (y / self.scale as f32).floor() as i16),
            clicks: clicks.map(|(bit, button)| u8::from(window.get_mouse_down(button)) << bit).sum(),
            wheel: window.get_scroll_wheel().map_or(0, |(_, turn)| i8::from(turn > 0.0) - i8::from(turn < 0.0)),
            typed: typed.unwrap_or(0),
            key: keys.find(|(key, _)| is_down(key)).map_or(0, |(_, scancode)| scancode),
            menu,
        }
    }

    /// Waits for the rest of the frame, and shows the cart's picture.
    pub fn show(&mut self, player: &Player) -> Result<(), Failure> {
        let packed = COLOURS.map(|[red, green, blue]| u32::from_be_bytes([0, red, green, blue]));
        let pixels = film::enlarged(&player.machine.picture()[..], SIDE, self.scale);
        let pixels: Vec<u32> = pixels.into_iter().map(|colour| packed[usize::from(colour)]).collect();
        // A late frame is made up for by the next, but a long stall is not.
        let (period, now) = (Duration::from_secs(1) / player.machine.rate(), Instant::now());
        self.due = if now > self.due + 4 * period { now } else { self.due + period };
        std::thread::sleep(self.due.saturating_duration_since(now));
        let side = SIDE * self.scale;
        self.window
            .update_with_buffer(&pixels, side, side)
            .map_err(|error| Failure::new(format!("cannot draw: {error}")))
    }
}
