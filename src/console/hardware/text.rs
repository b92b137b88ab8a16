//! `print`: glyphs, fonts and the P8SCII control codes.
//!
//! A code can wait for some frames in the middle of a string, so a print in progress is a value.

use super::canvas::{Canvas, Ink, set_pen};
use super::memory::{Memory, at, misc};
use super::shapes::Point;
use super::sound::Sound;
use super::tune;
use crate::fixed::Fixed;
use crate::font;

// The modes, as bits of `at::PRINT_DEFAULTS`, and two that it lacks.
const PADDING: u16 = 1 << 1;
const WIDE: u16 = 1 << 2;
const TALL: u16 = 1 << 3;
const BACKGROUND: u16 = 1 << 4;
const INVERT: u16 = 1 << 5;
const STRIPES: u16 = 1 << 6;
const CUSTOM_FONT: u16 = 1 << 7;
const PINBALL: u16 = 1 << 8;
const UNDERLINE: u16 = 1 << 9;

/// A newline that goes past this row scrolls the screen.
const LAST_LINE: i32 = 122;

/// The value of a parameter: the digits, then the letters from 10 on.
pub fn parameter(byte: u8) -> i32 {
    match byte {
        b'0'..=b'9' => (byte - b'0').into(),
        b'A'..=b'Z' => (byte - b'A' + 10).into(),
        b'a'.. => (byte - b'a' + 10).into(),
        _ => 0,
    }
}

fn hex(digits: &[u8]) -> i32 {
    digits.iter().fold(0, |value, &digit| value << 4 | parameter(digit) & 15)
}

pub enum Progress {
    /// The rightmost x and the lowest y that it reached.
    Done(Point),
    /// It goes on after this many frames.
    Waiting(u32),
}

#[derive(Clone, Copy, Debug, Default)]
struct Metrics {
    /// The advance of the characters below 128, and of the others.
    widths: [i32; 2],
    height: i32,
    offset: Point,
}

#[derive(Clone, Copy, Debug, Default)]
struct Outline {
    /// A bit for each of the eight neighbours, in reading order.
    neighbours: u8,
    /// Without one, it is the pen.
    colour: Option<u8>,
    hollow: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Print {
    /// How much of the string has been read.
    read: usize,
    /// The start of the code that `\*` repeats, and how many more times it runs.
    repeat: (usize, i32),
    /// The string ended in a way that leaves out the newline.
    cut_short: bool,
    cursor: Point,
    home: Point,
    /// Where the cursor was before the last character.
    previous: Point,
    decoration: Option<Point>,
    reach: Point,
    line_height: i32,
    last_advance: i32,
    modes: u16,
    metrics: Metrics,
    background: u8,
    outline: Outline,
    tab: i32,
    wrap: Option<i32>,
    scrolls: bool,
    delay: u32,
}

impl Print {
    /// Starts at the given place, or else at the cursor.
    pub fn new(memory: &mut Memory, place: Option<Point>) -> Self {
        let [margin, _, x, y] = memory.array::<4>(at::MARGIN).map(i32::from);
        let cursor = place.unwrap_or((x, y));
        let home = place.unwrap_or((margin, y));
        memory.bytes[at::MARGIN] = home.0 as u8;
        let [modes, size, second, offset] = memory.array::<4>(at::PRINT_DEFAULTS);
        let mut print = Self {
            cursor,
            home,
            reach: cursor,
            modes: if modes & 1 != 0 { modes.into() } else { PADDING },
            tab: if second >> 4 == 0 { 16 } else { (i32::from(second >> 4) + 1) * 4 },
            scrolls: place.is_none() && !memory.has(at::MISC, misc::NO_SCROLL),
            ..Self::default()
        };
        print.choose_font(memory, print.has(CUSTOM_FONT));
        // These registers hold the results of reads outside the bounds instead, when that is switched on.
        if !print.has(CUSTOM_FONT) && !memory.has(at::MISC, misc::CUSTOM_OUTSIDE) {
            let Metrics { widths: [narrow, wide], height, offset: (x, y) } = &mut print.metrics;
            let nibbles = [size & 15, size >> 4, second & 15, offset & 15, offset >> 4];
            for (metric, nibble) in [narrow, height, wide, x, y].into_iter().zip(nibbles).filter(|pair| pair.1 != 0) {
                *metric = nibble.into();
            }
        }
        print
    }

    fn has(&self, modes: u16) -> bool {
        self.modes & modes != 0
    }

    fn switch(&mut self, modes: u16, on: bool) {
        self.modes = if on { self.modes | modes } else { self.modes & !modes };
    }

    fn choose_font(&mut self, memory: &Memory, custom: bool) {
        self.switch(CUSTOM_FONT, custom);
        let [narrow, wide, height, x, y, _, tab] = memory.array::<7>(at::FONT).map(i32::from);
        let or_eight = |size| if size == 0 { 8 } else { size };
        self.metrics = if custom {
            self.tab = if tab == 0 { self.tab } else { tab };
            Metrics { widths: [narrow, wide].map(or_eight), height: or_eight(height), offset: (x, y) }
        } else {
            Metrics {
                widths: [0, 128].map(|first| font::width(first).into()),
                height: font::HEIGHT.into(),
                offset: (0, 0),
            }
        };
    }

    /// Prints until the string ends or a code asks to wait.
    pub fn run(&mut self, text: &[u8], memory: &mut Memory, sound: &mut Sound) -> Progress {
        let canvas = &mut Canvas::new(memory);
        loop {
            if self.repeat.1 > 0 && !self.cut_short {
                (self.read, self.repeat.1) = (self.repeat.0, self.repeat.1 - 1);
            }
            let Some(&byte) = text.get(self.read).filter(|_| !self.cut_short) else { break };
            self.read += 1;
            let wait = self.code(byte, text, canvas, sound);
            self.reach = (self.reach.0.max(self.cursor.0), self.reach.1.max(self.cursor.1));
            if wait > 0 {
                return Progress::Waiting(wait);
            }
        }
        if !self.cut_short && !canvas.memory.has(at::MISC, misc::NO_NEWLINE) {
            self.reach.1 = self.reach.1.max(self.cursor.1 + self.newline_height());
            self.newline(canvas);
        }
        canvas.memory.put(at::CURSOR, &[self.cursor.0 as u8, self.cursor.1 as u8]);
        Progress::Done(self.reach)
    }

    /// The next bytes. Any past the end of the string are 0, and end the print.
    fn take<const N: usize>(&mut self, text: &[u8]) -> [u8; N] {
        self.read += N;
        self.cut_short |= self.read > text.len();
        std::array::from_fn(|nth| text.get(self.read - N + nth).copied().unwrap_or(0))
    }

    fn number(&mut self, text: &[u8]) -> i32 {
        parameter(self.take::<1>(text)[0])
    }

    fn rest<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        text.get(self.read..).unwrap_or_default()
    }

    /// Carries out one character or control code, and returns the frames to wait after it.
    fn code(&mut self, byte: u8, text: &[u8], canvas: &mut Canvas, sound: &mut Sound) -> u32 {
        canvas.memory.cycles += 2;
        match byte {
            0 => self.cut_short = true,
            1 => {
                let count = self.number(text);
                self.repeat = (self.read, count);
                self.read += usize::from(count == 0);
            }
            2 => (self.background, self.modes) = (self.number(text) as u8, self.modes | BACKGROUND),
            3 => self.cursor.0 += self.number(text) - 16,
            4 => self.cursor.1 += self.number(text) - 16,
            5 => self.cursor = (self.cursor.0 + self.number(text) - 16, self.cursor.1 + self.number(text) - 16),
            6 => return self.command(text, canvas),
            7 => {
                let rest = self.rest(text);
                let length =
                    rest.iter().position(|&byte| byte == b' ' || byte < font::FIRST_GLYPH).unwrap_or(rest.len());
                self.read += length + usize::from(rest.get(length) == Some(&b' '));
                self.cut_short = !tune::play(&rest[..length], canvas.memory, sound) && length == rest.len();
            }
            8 => self.cursor.0 -= if self.last_advance == 0 { self.metrics.widths[0] } else { self.last_advance },
            9 => {
                let from_home = self.has(CUSTOM_FONT) && canvas.memory.has(at::FONT + 5, 2);
                self.cursor.0 +=
                    self.tab - (self.cursor.0 - if from_home { self.home.0 } else { 0 }).rem_euclid(self.tab);
            }
            10 => self.newline(canvas),
            11 => {
                let offset = self.number(text);
                self.decoration = Some((self.previous.0 + offset % 4 - 2, self.previous.1 + offset / 4 - 8));
            }
            12 => set_pen(canvas.memory, Fixed::from_int(self.number(text))),
            13 => self.cursor.0 = self.home.0,
            14 | 15 => self.choose_font(canvas.memory, byte == 14),
            _ => {
                self.character(byte, canvas);
                return self.delay;
            }
        }
        0
    }

    /// The commands that follow `\^`.
    fn command(&mut self, text: &[u8], canvas: &mut Canvas) -> u32 {
        let [command] = self.take(text);
        match command {
            b'1'..=b'9' => return 1 << (command - b'1'),
            b'c' => {
                canvas.clear(self.number(text) as u8);
                (self.cursor, self.line_height) = ((0, 0), 0);
            }
            b'd' => self.delay = self.number(text) as u32,
            b'g' => self.cursor = self.home,
            b'h' => self.home = self.cursor,
            b'j' => self.cursor = (4 * self.number(text), 4 * self.number(text)),
            b'r' => self.wrap = Some(4 * self.number(text)),
            b's' => self.tab = Some(4 * self.number(text)).filter(|&tab| tab > 0).unwrap_or(16),
            b'x' => {
                let change = self.number(text) - self.metrics.widths[0];
                self.metrics.widths = self.metrics.widths.map(|width| width + change);
            }
            b'y' => self.metrics.height = self.number(text),
            b'o' => {
                let [colour, neighbours @ ..] = self.take::<3>(text);
                let own_colour = (!b"$!".contains(&colour)).then(|| parameter(colour) as u8);
                self.outline =
                    Outline { neighbours: hex(&neighbours) as u8, colour: own_colour, hollow: colour == b'!' };
            }
            b'@' | b'!' => self.poke(command == b'@', text, canvas),
            b'.' | b',' => {
                let rows = self.take(text);
                self.glyph(canvas, rows, (8, 8), (0, 0), command == b',');
            }
            b':' | b';' if self.rest(text).len() >= 16 => {
                let rows = [(); 8].map(|()| hex(&self.take::<2>(text)) as u8);
                self.glyph(canvas, rows, (8, 8), (0, 0), command == b';');
            }
            b'-' => {
                let [mode] = self.take(text);
                self.set_mode(mode, false);
            }
            _ => self.set_mode(command, true),
        }
        0
    }

    fn set_mode(&mut self, letter: u8, on: bool) {
        match letter {
            b'w' => self.switch(WIDE, on),
            b't' => self.switch(TALL, on),
            b'=' => self.switch(STRIPES, on),
            b'p' => self.switch(PINBALL, on),
            b'i' => self.switch(INVERT, on),
            b'b' => self.switch(PADDING, on),
            b'#' => self.switch(BACKGROUND, on),
            b'u' => self.switch(UNDERLINE, on),
            b'o' => self.outline = Outline::default(),
            _ => {}
        }
    }

    fn poke(&mut self, counted: bool, text: &[u8], canvas: &mut Canvas) {
        let address = hex(&self.take::<4>(text));
        let length = if counted { hex(&self.take::<4>(text)) as usize } else { usize::MAX };
        let bytes = self.rest(text);
        self.cut_short |= length > bytes.len();
        let bytes = &bytes[..length.min(bytes.len())];
        self.read += bytes.len();
        canvas.memory.write_bytes(address, bytes);
        canvas.memory.cycles += bytes.len() as u64;
        canvas.refresh();
    }

    fn newline_height(&self) -> i32 {
        if self.line_height == 0 { self.metrics.height } else { self.line_height }
    }

    fn next_line(&mut self) {
        (self.cursor, self.line_height) = ((self.home.0, self.cursor.1 + self.newline_height()), 0);
    }

    fn newline(&mut self, canvas: &mut Canvas) {
        self.next_line();
        if canvas.place(self.cursor).1 > LAST_LINE {
            self.scroll(canvas, font::HEIGHT.into());
        }
    }

    fn scroll(&mut self, canvas: &mut Canvas, distance: i32) {
        if self.scrolls && distance > 0 {
            canvas.scroll(distance);
            self.cursor.1 -= distance;
        }
    }

    fn character(&mut self, byte: u8, canvas: &mut Canvas) {
        let (memory, mut offset) = (&*canvas.memory, self.metrics.offset);
        let mut width = self.metrics.widths[usize::from(byte >> 7)];
        let custom = self.has(CUSTOM_FONT);
        if custom && memory.has(at::FONT + 5, 1) {
            let adjustment = memory.bytes[at::FONT + usize::from(byte / 2)] >> (byte % 2 * 4);
            width += i32::from((adjustment << 5) as i8 >> 5);
            offset.1 -= i32::from(adjustment >> 3 & 1);
        }
        let rows = if custom { memory.array(at::FONT + 8 * usize::from(byte)) } else { font::rows(byte) };
        self.glyph(canvas, rows, (width, self.metrics.height), offset, true);
    }

    /// Draws a cell of the given size and moves the cursor past it.
    fn glyph(&mut self, canvas: &mut Canvas, rows: [u8; 8], size: Point, offset: Point, may_pad: bool) {
        let scale = (1 + i32::from(self.has(WIDE | PINBALL)), 1 + i32::from(self.has(TALL | PINBALL)));
        let (advance, height) = (size.0 * scale.0, size.1 * scale.1);
        let decoration = self.decoration.take();
        if decoration.is_none() {
            let past_screen = canvas.memory.has(at::MISC, misc::WRAP) && canvas.place(self.cursor).0 + size.0 > 128;
            if past_screen || self.wrap.is_some_and(|edge| self.cursor.0 + advance > edge) {
                self.next_line();
            }
            self.scroll(canvas, canvas.place(self.cursor).1 + height - 128);
        }
        let (x, y) = canvas.place(decoration.unwrap_or(self.cursor));
        self.previous = self.cursor;
        if decoration.is_none() {
            (self.cursor.0, self.last_advance) = (self.cursor.0 + advance, advance);
            self.line_height = self.line_height.max(height);
            self.reach.1 = self.reach.1.max(self.cursor.1 + height);
        }
        canvas.memory.cycles += 14;
        let padding = i32::from(may_pad && self.has(PADDING));
        let (first, last) = ((x - padding, y - padding), (x + advance - 1, y + height - 1));
        if self.has(BACKGROUND) {
            canvas.fill(first, last, &Ink::new(canvas.memory, self.background));
        }
        let cut = (1u16 << size.0.clamp(0, 8)) - 1;
        let rows = &rows.map(|row| row & cut as u8)[..size.1.clamp(0, 8) as usize];
        self.ink(canvas, rows, (x + offset.0, y + offset.1), scale, (first, last));
        if self.has(UNDERLINE) {
            let under = y + height.min(8);
            canvas.bits(
                first.0,
                under,
                (2 << size.0.clamp(0, 30)) - 1,
                canvas.memory.drawn_as(canvas.memory.bytes[at::PEN]),
            );
        }
    }

    /// One row of pixels of a scaled glyph.
    fn scaled_row(&self, rows: &[u8], scale: Point, y: i32) -> u32 {
        let row = if y < 0 { 0 } else { rows.get((y >> (scale.1 - 1)) as usize).copied().unwrap_or(0) };
        if row == 0 || scale.1 == 2 && y % 2 == 1 && self.has(STRIPES | PINBALL) {
            return 0;
        }
        if scale.0 == 1 {
            return row.into();
        }
        let spaced = (0..8).fold(0, |spaced, bit| spaced | u32::from(row >> bit & 1) << (2 * bit));
        let dotted = self.has(PINBALL) || self.has(STRIPES) && scale.1 == 1;
        spaced << 1 | if dotted { 0 } else { spaced }
    }

    fn ink(&self, canvas: &mut Canvas, rows: &[u8], (x, y): Point, scale: Point, (first, last): (Point, Point)) {
        let (height, pen) = (rows.len() as i32 * scale.1, canvas.memory.drawn_as(canvas.memory.bytes[at::PEN]));
        let row = |y: i32| self.scaled_row(rows, scale, y);
        canvas.memory.overhead += 40;
        if self.outline.neighbours != 0 {
            let colour = self.outline.colour.map_or(pen, |colour| canvas.memory.drawn_as(colour));
            for down in -1..=height {
                let places = (0..9).filter(|&place| place != 4).enumerate();
                let chosen = places.filter(|(bit, _)| self.outline.neighbours >> bit & 1 != 0);
                let around = chosen.fold(0, |bits, (_, place)| bits | row(down + 1 - place / 3) << (place % 3));
                canvas.bits(x - 1, y + down, around & !(row(down) << 1), colour);
            }
            canvas.memory.cycles += 16;
            canvas.memory.overhead += 200;
        }
        if self.has(INVERT) {
            let cell = (1u32 << (last.0 - first.0 + 1).clamp(0, 31)) - 1;
            for down in first.1..=last.1 {
                canvas.bits(first.0, down, cell & !(row(down - y) << (x - first.0).clamp(0, 31)), pen);
            }
        } else if !self.outline.hollow {
            (0..height).for_each(|down| canvas.bits(x, y + down, row(down), pen));
        }
    }
}
