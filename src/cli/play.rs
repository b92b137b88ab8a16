//! `kilocart play`

use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use kilocart::console::{Input, Player, SIDE, film};
use kilocart::palette::COLOURS;
use kilocart::verify::Recording;
use minifb::{InputCallback, Key, KeyRepeat, MouseButton, MouseMode, Window, WindowOptions};

use super::messages::Failure;
use super::{Status, carts, files};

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

const KEYS_HELP: &str = "\
Keys:
  player 1    arrows; Z, C or N for O; X, V or M for X
  player 2    S F E D; left shift or tab for O; A or Q for X
  F1 to F5    choose the cart's menu items
  escape      quit

Example:
  kilocart play game.p8 --record boss-fight.txt";

#[derive(clap::Args)]
#[command(after_help = KEYS_HELP)]
pub struct Args {
    /// A .p8, .p8.png, .p8.rom or .lua file
    cart: PathBuf,
    /// Save the seed and the input, for --input here and in run, verify and build
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Play a recording first, and then hand over the controls
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The seed of rnd [default: a random one, or that of the recording]
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
    /// Quit after this many frames
    #[arg(long, value_name = "N")]
    frames: Option<usize>,
    /// How many times to enlarge the screen
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..=16))]
    scale: u8,
}

struct Typing(Sender<u32>);

impl InputCallback for Typing {
    fn add_char(&mut self, character: u32) {
        // The window outlives the receiver only while it closes.
        _ = self.0.send(character);
    }
}

struct Screen {
    window: Window,
    scale: usize,
    typed: Receiver<u32>,
    /// When the last frame was meant to be shown.
    due: Instant,
}

impl Screen {
    fn open(title: &str, scale: usize) -> Result<Self, Failure> {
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

    fn wants_to_close(&self) -> bool {
        !self.window.is_open() || self.window.is_key_down(Key::Escape)
    }

    /// The mouse and the keyboard count only for a cart that has switched them on, which keeps recordings short.
    fn input(&self, devkit: bool) -> Input {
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
    fn show(&mut self, player: &Player) -> Result<(), Failure> {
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

pub fn main(args: &Args) -> Result<Status, Failure> {
    let (cart, program) = carts::load(&args.cart)?;
    let replay = args.input.as_deref().map(carts::load_recording).transpose()?;
    carts::check_outputs([&args.record], &[&cart], args.input.as_slice())?;
    let any_seed = || std::hash::RandomState::new().hash_one(()) as u32;
    let seed = args.seed.or(replay.as_ref().map(|replay| replay.seed)).unwrap_or_else(any_seed);
    let replay = replay.unwrap_or_default().frames;

    let name = args.cart.file_name().unwrap_or_default().to_string_lossy().replace(char::is_control, " ");
    let mut screen = Screen::open(&format!("{name} - kilocart"), args.scale.into())?;
    // An interrupt also saves the recording.
    let interrupted = Arc::new(AtomicBool::new(false));
    let flag = interrupted.clone();
    ctrlc::set_handler(move || flag.store(true, Ordering::Relaxed)).map_err(Failure::new)?;

    let (mut player, mut recording) = (Player::new(&program, seed), Recording { seed, frames: Vec::new() });
    let (mut outcome, mut shown) = (Ok(true), Ok(()));
    for frame in 0..args.frames.unwrap_or(usize::MAX) {
        if outcome.is_err() || shown.is_err() || screen.wants_to_close() || interrupted.load(Ordering::Relaxed) {
            break;
        }
        // The picture of a cart that has ended stays until the window is closed.
        if outcome == Ok(true) {
            let input = replay.get(frame).copied().unwrap_or_else(|| screen.input(player.machine.uses_devkit()));
            recording.frames.push(input);
            outcome = player.frame(input);
        }
        shown = carts::relay(&cart, &mut player).and_then(|()| screen.show(&player));
    }

    if let Some(path) = &args.record {
        files::write(path, recording.to_string().as_bytes())?;
    }
    shown.map(|()| carts::status_of(&cart, &player, outcome))
}
