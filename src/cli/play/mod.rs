//! `kilocart play`

mod screen;

use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use kilocart::console::Player;
use kilocart::verify::Recording;

use self::screen::Screen;
use super::messages::Failure;
use super::{Status, carts, files};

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
