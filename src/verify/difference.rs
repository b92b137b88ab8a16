//! Says how two carts differ on the last frame of a run.

use serde::Serialize;

use super::Recording;
use super::frames::{Frame, Moment, boot};
use crate::console::{Fault, Machine, Output, Picture, Program, SIDE, Stop};
use crate::p8scii;
use crate::syntax::Span;

/// How much of a line of output a message quotes.
const LONGEST_QUOTE: usize = 120;

#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    /// Counted from 0.
    pub frame: usize,
    /// What differs, in words. It may quote what a cart printed.
    pub message: String,
    /// Playing this shows it on the last frame.
    #[serde(skip)]
    pub input: Recording,
    /// The source's picture, and the candidate's.
    #[serde(skip)]
    pub pictures: [Picture; 2],
    /// The first pixel that differs, in reading order.
    pub pixel: Option<Pixel>,
    /// The candidate's runtime error, if that is the difference.
    pub crash: Option<Fault>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Pixel {
    pub x: usize,
    pub y: usize,
    /// In the source, and in the candidate.
    pub colours: [u8; 2],
    /// The code of each cart that last changed it.
    #[serde(skip)]
    pub drawn_by: [Option<Span>; 2],
}

/// Both carts after the last frame, with what each did in it.
fn run_both(programs: [&Program; 2], seed: u32, frames: &[Frame], pixel: Option<usize>) -> [(Machine, Moment); 2] {
    let run = |program: &Program, step: fn(&Frame, &mut Machine) -> Moment| {
        let mut machine = boot(program, seed);
        pixel.into_iter().for_each(|pixel| machine.follow_pixel(pixel % SIDE, pixel / SIDE));
        let last = frames.iter().fold(None, |_, frame| Some(step(frame, &mut machine)));
        (machine, last.expect("a difference takes at least one frame"))
    };
    [run(programs[0], Frame::repeat), run(programs[1], Frame::imitate)]
}

impl Difference {
    /// Rows of colours, and their width: the two pictures, and then the first in grey with each differing pixel red.
    pub fn side_by_side(&self) -> (Vec<u8>, usize) {
        const GAP: [u8; 4] = [7; 4];
        let mark = |(&one, &other): (&u8, &u8)| if one != other { 8 } else { 5 * u8::from(one != 0) };
        let rows = self.pictures[0].chunks(SIDE).zip(self.pictures[1].chunks(SIDE)).flat_map(|(first, second)| {
            [first, &GAP, second, &GAP, &first.iter().zip(second).map(mark).collect::<Vec<_>>()].concat()
        });
        (rows.collect(), 3 * SIDE + 2 * GAP.len())
    }

    pub(super) fn describe(source: &Program, candidate: &Program, seed: u32, frames: &[Frame]) -> Self {
        let [(first, expected), (second, found)] = run_both([source, candidate], seed, frames, None);
        let pictures = [first.picture(), second.picture()];
        let differing: Vec<usize> = (0..SIDE * SIDE).filter(|&at| pictures[0][at] != pictures[1][at]).collect();
        let pixel = differing.first().filter(|_| expected.stop == found.stop).map(|&at| Pixel {
            x: at % SIDE,
            y: at / SIDE,
            colours: [pictures[0][at], pictures[1][at]],
            drawn_by: run_both([source, candidate], seed, frames, Some(at)).map(|run| run.0.pixel_drawn_by()),
        });
        Self {
            frame: frames.len() - 1,
            message: explain(&expected, &found, pixel.map(|pixel| (pixel, differing.len()))),
            input: Recording { seed, frames: frames.iter().map(|frame| frame.input).collect() },
            pictures,
            pixel,
            crash: if let Stop::Crashed(fault) = found.stop { Some(fault) } else { None },
        }
    }
}

fn explain(expected: &Moment, found: &Moment, pixels: Option<(Pixel, usize)>) -> String {
    let (one, other) = (expected.sensed, found.sensed);
    let same_stop = std::mem::discriminant(&expected.stop) == std::mem::discriminant(&found.stop);
    if !same_stop && !matches!(expected.stop, Stop::Crashed(_)) {
        format!("the first cart {}, and the second {}", fate(&expected.stop), fate(&found.stop))
    } else if expected.outputs != found.outputs {
        let shared = expected.outputs.iter().zip(&found.outputs).take_while(|(one, other)| one == other).count();
        let [first, second] = [expected, found].map(|moment| quote(moment.outputs.get(shared)));
        format!("the first cart {first}, and the second {second}")
    } else if let Some((Pixel { x, y, colours: [first, second], .. }, count)) = pixels {
        let pixels = if count == 1 { "1 pixel differs".into() } else { format!("{count} pixels differ") };
        format!("{pixels}; at {x},{y} the first cart has colour {first} and the second {second}")
    } else if one.rate != other.rate {
        format!("the first cart runs at {} frames a second, and the second at {}", one.rate, other.rate)
    } else if one.drawing != other.drawing {
        "they do not flip, and they make different changes to the screen on the way to the same picture".into()
    } else if one.saved != other.saved {
        "they save different data".into()
    } else if one.menu != other.menu {
        "their pause menus differ".into()
    } else {
        "they play different sounds".into()
    }
}

fn fate(stop: &Stop) -> String {
    match stop {
        Stop::Frame => "finishes the frame".into(),
        Stop::Ended => "ends".into(),
        Stop::OutOfFuel => "hangs".into(),
        Stop::Crashed(fault) => format!("crashes: {}", fault.message),
        Stop::Unknown(call) => format!("goes where it cannot be followed: {}", call.message),
    }
}

fn quote(output: Option<&Output>) -> String {
    let text = |bytes: &[u8]| {
        let more = if bytes.len() > LONGEST_QUOTE { "..." } else { "" };
        format!("{:?}{more}", p8scii::decode(&bytes[..bytes.len().min(LONGEST_QUOTE)]))
    };
    match output {
        None => "puts out nothing more".into(),
        Some(Output::Line(line)) => format!("prints {}", text(line)),
        Some(Output::Request(name, parts)) => {
            format!("calls {name} with {}", parts.iter().map(|part| text(part)).collect::<Vec<_>>().join(", "))
        }
    }
}
