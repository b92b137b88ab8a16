//! The `.p8` format, and plain Lua.

use std::ops::Range;

use super::directives::{self, Directive};
use super::layout::*;
use super::{Cart, Data, LABEL_SIDE, Problem, WriteError, title_of};
use crate::p8scii;

const SIGNATURE: &str = "pico-8 cartridge";
/// The file version of PICO-8 0.2.6b, the oldest console that runs our output.
pub const VERSION: u8 = 42;
const TITLE_SECTION: &str = "meta:title";

/// A section that spells part of the cart's data in hexadecimal, a row to a line.
struct Section {
    name: &'static str,
    start: usize,
    rows: usize,
    row_len: usize,
    /// Where each digit of a row goes.
    digits: fn(usize) -> Option<[Bits; 4]>,
}

/// A byte's offset in its row, and a bit of it. A digit's bit that is not stored has none.
type Bits = Option<(usize, usize)>;

const SECTIONS: [Section; 5] = [
    Section { name: "gfx", start: 0, rows: WIDTH, row_len: WIDTH / 2, digits: pixel_digit },
    Section { name: "gff", start: FLAGS, rows: 2, row_len: WIDTH, digits: byte_digit },
    Section { name: "map", start: MAP, rows: 32, row_len: WIDTH, digits: byte_digit },
    Section { name: "sfx", start: SFX, rows: SOUNDS, row_len: SFX_LEN, digits: sfx_digit },
    Section { name: "music", start: MUSIC, rows: SOUNDS, row_len: PATTERN_LEN, digits: music_digit },
];

/// A digit that holds `count` bits of a row, from bit number `first` on.
fn field(first: usize, count: usize) -> [Bits; 4] {
    std::array::from_fn(|bit| (bit < count).then_some(((first + bit) / 8, (first + bit) % 8)))
}

fn pixel_digit(digit: usize) -> Option<[Bits; 4]> {
    (digit < WIDTH).then(|| field(digit * 4, 4))
}

fn byte_digit(digit: usize) -> Option<[Bits; 4]> {
    (digit < WIDTH * 2).then(|| field((digit ^ 1) * 4, 4))
}

/// Four bytes of settings, then for each note two digits of pitch, a waveform, a volume and an effect.
fn sfx_digit(digit: usize) -> Option<[Bits; 4]> {
    let Some(digit) = digit.checked_sub(8) else { return Some(field(NOTES_LEN * 8 + (digit ^ 1) * 4, 4)) };
    let note = digit / 5 * 16;
    let mut waveform = field(note + 6, 3);
    waveform[3] = field(note + 15, 1)[0];
    let fields = [field(note + 4, 2), field(note, 4), waveform, field(note + 9, 3), field(note + 12, 3)];
    (note < NOTES_LEN * 8).then_some(fields[digit % 5])
}

/// A byte that gathers the top bits of the four channels, then the rest of each.
fn music_digit(digit: usize) -> Option<[Bits; 4]> {
    match digit {
        0 => Some([None; 4]),
        1 => Some(std::array::from_fn(|channel| Some((channel, 7)))),
        2..10 => Some(field(((digit - 2) ^ 1) * 4, 3 + digit % 2)),
        _ => None,
    }
}

/// The text of a file, with `\n` line ends. As on the console, bytes that are not UTF-8 are P8SCII.
pub fn decode(bytes: &[u8]) -> Result<String, Problem> {
    let text: String = match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, mark)) => {
            encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]).ok_or(Problem::NotText)?.into()
        }
        None => bytes.utf8_chunks().map(|chunk| chunk.valid().to_owned() + &p8scii::decode(chunk.invalid())).collect(),
    };
    if text.contains('\0') { Err(Problem::NotText) } else { Ok(text.replace("\r\n", "\n").replace('\r', "\n")) }
}

fn section_name(line: &str) -> Option<&str> {
    let name = line.trim_end().strip_prefix("__")?.strip_suffix("__")?;
    let is_word = name.split('_').all(|word| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric()));
    (is_word || name.starts_with("meta:")).then_some(name)
}

/// A problem, and the bytes of the text that have it.
type Fault = (Problem, Range<usize>);

/// Everything but the code, and the code's range in `text`. Text without a header is all code.
pub fn read(text: &str) -> Result<(Cart, Range<usize>), Fault> {
    let mut cart = Cart::default();
    let text = text.strip_suffix('\n').unwrap_or(text);
    let first = text.trim_start().lines().next().unwrap_or_default();
    if !first.starts_with(SIGNATURE) && section_name(first).is_none() {
        return Ok((cart, 0..text.len()));
    }
    let (mut code, mut section, mut row, mut next) = (0..0, "", 0, 0);
    for line in text.split('\n') {
        let start = next;
        next += line.len() + 1;
        if let Some(name) = section_name(line) {
            (section, row) = (name, 0);
            if let Some(name) = name.strip_prefix("meta:").filter(|_| name != TITLE_SECTION) {
                cart.meta.push((name.into(), String::new()));
            }
            continue;
        }
        match section {
            "lua" if code == (0..0) => code = start..start + line.len(),
            "lua" if code.end + 1 == start => code.end = start + line.len(),
            "lua" => return Err((Problem::SecondCodeSection, start..start + line.len())),
            TITLE_SECTION if row < cart.title.len() => cart.title[row] = p8scii::encode(line),
            TITLE_SECTION => {}
            _ if section.starts_with("meta:") => {
                if let Some((_, lines)) = cart.meta.last_mut() {
                    lines.extend([line, "\n"]);
                }
            }
            _ if line.trim().is_empty() => continue,
            "label" => read_label_row(&mut cart, row, line, start)?,
            _ => {
                if let Some(section) = SECTIONS.iter().find(|known| known.name == section) {
                    section.read_row(&mut cart.data, row, line, start)?;
                }
            }
        }
        row += 1;
    }
    if section.is_empty() { Err((Problem::NoSections, text.len()..text.len())) } else { Ok((cart, code)) }
}

/// Calls `store` with the position and value of each digit of a line. It answers whether there was room.
fn read_digits(
    section: &'static str,
    radix: u32,
    line: &str,
    start: usize,
    mut store: impl FnMut(usize, u8) -> bool,
) -> Result<(), Fault> {
    let mut had_room = false;
    for (position, (at, found)) in line.char_indices().filter(|(_, ch)| !ch.is_whitespace()).enumerate() {
        let range = start + at..start + at + found.len_utf8();
        let Some(value) = found.to_digit(radix) else { return Err((Problem::BadDigit { section, found }, range)) };
        let has_room = store(position, value as u8);
        // Some music converters put each row's number after it, past a space.
        if std::mem::replace(&mut had_room, has_room) && !has_room && line[..at].ends_with(' ') {
            break;
        }
        if !has_room && value != 0 {
            return Err((Problem::ExcessData(section), range));
        }
    }
    Ok(())
}

fn read_label_row(cart: &mut Cart, y: usize, line: &str, start: usize) -> Result<(), Fault> {
    let label = cart.label.get_or_insert_with(|| Box::new([0; LABEL_SIDE * LABEL_SIDE]));
    read_digits("label", 32, line, start, |x, colour| {
        label.get_mut(x + y * LABEL_SIDE).filter(|_| x < LABEL_SIDE).map(|pixel| *pixel = colour).is_some()
    })
}

impl Section {
    fn row(&self, row: usize) -> Range<usize> {
        self.start + row * self.row_len..self.start + (row + 1) * self.row_len
    }

    fn read_row(&self, data: &mut Data, row: usize, line: &str, start: usize) -> Result<(), Fault> {
        read_digits(self.name, 16, line, start, |position, value| {
            let Some(bits) = (self.digits)(position).filter(|_| row < self.rows) else { return false };
            for (from, bits) in bits.into_iter().enumerate() {
                if let Some((offset, bit)) = bits {
                    let byte = &mut data[self.row(row).start + offset];
                    *byte = *byte & !(1 << bit) | (value >> from & 1) << bit;
                }
            }
            true
        })
    }

    /// The section's lines, up to the last row that differs from a new cart's.
    fn lines(&self, data: &Data) -> Vec<String> {
        let blank = Data::default();
        let rows = (0..self.rows).rfind(|&row| data[self.row(row)] != blank[self.row(row)]).map_or(0, |last| last + 1);
        let line = |row| {
            let bytes = &data[self.row(row)];
            let bit = |bits: &Bits| bits.map_or(0, |(offset, bit)| bytes[offset] >> bit & 1);
            let value = |bits: [Bits; 4]| bits.iter().rev().fold(0, |value, bits| value << 1 | bit(bits));
            let mut line = digits((0..).map_while(self.digits).map(value));
            if self.start == MUSIC {
                line.insert(2, ' ');
            }
            line
        };
        (0..rows).map(line).collect()
    }
}

fn digits(values: impl Iterator<Item = u8>) -> String {
    values.filter_map(|value| char::from_digit(value.into(), 32)).collect()
}

pub fn write(cart: &Cart) -> Result<String, WriteError> {
    let code = p8scii::decode(&cart.code);
    let is_comment = |directive: &Result<_, _>| matches!(directive, Ok(Directive::Sprites { .. }));
    let directive = directives::scan(&code).into_iter().find(|(_, directive)| !is_comment(directive));
    let directive_line = directive.map(|(range, _)| code[..range.start].matches('\n').count());
    let odd_line = code.split('\n').position(|line| section_name(line).is_some() || line.contains(['\0', '\r']));
    if let Some(line) = odd_line.or(directive_line) {
        return Err(WriteError::AmbiguousLine(line + 1));
    }
    let mut text = format!("{SIGNATURE} // http://www.pico-8.com\nversion {VERSION}\n__lua__\n{code}\n");
    let mut add = |name: &str, lines: &[String]| {
        if !lines.is_empty() {
            text += &format!("__{name}__\n{}\n", lines.join("\n"));
        }
    };
    for section in &SECTIONS {
        add(section.name, &section.lines(&cart.data));
    }
    if let Some(label) = &cart.label {
        add("label", &label.chunks(LABEL_SIDE).map(|row| digits(row.iter().copied())).collect::<Vec<_>>());
    }
    if cart.title != title_of(&cart.code) && cart.title.iter().any(|line| !line.is_empty()) {
        add(TITLE_SECTION, &cart.title.each_ref().map(|line| p8scii::decode(line)));
    }
    for (name, lines) in &cart.meta {
        add(&format!("meta:{name}"), lines.strip_suffix('\n').map(String::from).as_slice());
    }
    Ok(text)
}
