//! `kilocart run`

use std::path::PathBuf;

use kilocart::console::film::{self, Gif};
use kilocart::console::{Player, SIDE};

use super::messages::{Failure, Message};
use super::{Status, carts, files};

const DEFAULT_FRAMES: usize = 300;
/// A GIF is held in memory until it is whole.
const MAX_GIF_FRAMES: usize = 10_000;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kilocart run game.p8 --input jump.txt --gif jump.gif")]
pub struct Args {
    /// A .p8, .p8.png, .p8.rom or .lua file
    cart: PathBuf,
    /// Stop after this many frames [default: 300, or the length of the recording]
    #[arg(long, value_name = "N", value_parser = carts::frame_count::<usize>(0))]
    frames: Option<usize>,
    /// The seed of rnd [default: 0, or that of the recording]
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
    /// Press the buttons of a recording
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Save the last frame
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// Save all the frames
    #[arg(long, value_name = "FILE")]
    gif: Option<PathBuf>,
    /// How many times to enlarge the pictures
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=16))]
    scale: u8,
}

pub fn main(args: &Args) -> Result<Status, Failure> {
    let (cart, program) = carts::load(&args.cart)?;
    let recording = args.input.as_deref().map(carts::load_recording).transpose()?;
    carts::check_outputs([&args.png, &args.gif], &[&cart], args.input.as_slice())?;
    let frames = args.frames.or(recording.as_ref().map(|recording| recording.frames.len())).unwrap_or(DEFAULT_FRAMES);
    let recording = recording.unwrap_or_default();
    if args.gif.is_some() && frames > MAX_GIF_FRAMES {
        return Err(Failure::new(format!("a GIF may have at most {MAX_GIF_FRAMES} frames, and this run has {frames}"))
            .with_note("--frames makes the run shorter"));
    }

    let mut player = Player::new(&program, args.seed.unwrap_or(recording.seed));
    let mut gif = args.gif.as_ref().map(|_| Gif::new(args.scale)).transpose().map_err(Failure::new)?;
    let mut outcome = Ok(true);
    for frame in 0..frames {
        outcome = player.frame(recording.input(frame));
        carts::relay(&cart, &mut player)?;
        if let Some(gif) = &mut gif {
            gif.push(player.machine.picture(), player.machine.rate()).map_err(Failure::new)?;
        }
        if outcome != Ok(true) {
            break;
        }
    }

    if let Some(path) = &args.png {
        files::write(path, &film::png(&player.machine.picture()[..], SIDE, args.scale.into()).map_err(Failure::new)?)?;
    }
    if let Some((path, gif)) = args.gif.as_ref().zip(gif) {
        files::write(path, &gif.finish().map_err(Failure::new)?)?;
    }
    if outcome == Ok(true) && player.is_free_running() && frames > 0 {
        Message::new(format!("stopped after the time of {frames} frames; the cart is in a loop that does not flip"))
            .warn();
    }
    Ok(carts::status_of(&cart, &player, outcome))
}
