//! The notation after `\a`, which writes a sound and plays it.

use super::memory::{Memory, at};
use super::sound::{NOTES, Sound};
use super::text::parameter;
use crate::cart::layout::SFX_LEN;

/// The semitones of the notes a to g above C.
const SEMITONES: [i32; 7] = [9, 11, 0, 2, 4, 5, 7];

/// Plays a tune. Returns false if its last command lacks a parameter.
pub fn play(text: &[u8], memory: &mut Memory, sound: &mut Sound) -> bool {
    let digits = text.iter().take(2).take_while(|byte| byte.is_ascii_digit()).count();
    let given = text[..digits].iter().map(|digit| digit - b'0').reduce(|tens, units| tens * 10 + units);
    let is_idle = |sfx: &u8| sound.voices.iter().flatten().all(|voice| voice.sfx != *sfx);
    let sfx = given.or_else(|| (60..64).rev().find(is_idle)).unwrap_or(63) % 64;
    let mut complete = true;
    if given.is_none() || digits < text.len() {
        let (bytes, ended_well) = compose(if text.is_empty() { b"c3" } else { &text[digits..] });
        memory.put(at::SFX + usize::from(sfx) * SFX_LEN, &bytes);
        complete = ended_well;
    }
    sound.play(sfx.into(), -1, 0, 0);
    complete
}

fn compose(text: &[u8]) -> ([u8; SFX_LEN], bool) {
    let mut bytes = [0; SFX_LEN];
    let [mut instrument, mut volume, mut effect, mut speed, mut filters] = [5, 5, 0, 4, 0];
    let (mut octave, mut notes, mut looped, mut complete) = (2, 0, [0, 0], true);
    let (mut text, mut at_start) = (text.iter().copied().peekable(), true);
    while let Some(command) = text.next() {
        // The settings of the whole sound are read only at its start.
        at_start &= b"szl".contains(&command);
        let settings = match command {
            b'i' => std::slice::from_mut(&mut instrument),
            b'v' => std::slice::from_mut(&mut volume),
            b'x' => std::slice::from_mut(&mut effect),
            b's' if at_start => std::slice::from_mut(&mut speed),
            b'z' if at_start => std::slice::from_mut(&mut filters),
            b'l' if at_start => &mut looped[..],
            _ => &mut [],
        };
        for setting in settings {
            let byte = text.next();
            (*setting, complete) = (byte.map_or(0, parameter), byte.is_some());
        }
        let note = match command {
            b'a'..=b'g' => {
                let accidental =
                    text.next_if(|byte| b"#-".contains(byte)).map_or(0, |byte| if byte == b'#' { 1 } else { -1 });
                octave = text.next_if(u8::is_ascii_digit).map_or(octave, parameter);
                let pitch = (12 * octave + SEMITONES[usize::from(command - b'a')] + accidental).clamp(0, 63);
                pitch | (instrument & 7) << 6 | (volume & 7) << 9 | (effect & 7) << 12 | (instrument & 8) << 12
            }
            b'.' => 0,
            b'<' | b'>' => {
                volume = (volume + if command == b'<' { -1 } else { 1 }).clamp(0, 7);
                continue;
            }
            _ => continue,
        };
        if notes < NOTES as usize {
            bytes[2 * notes..][..2].copy_from_slice(&(note as u16).to_le_bytes());
            notes += 1;
        }
    }
    // Without a loop, the sound ends after its last note.
    let [start, end] = if looped == [0, 0] { [notes as i32, 0] } else { looped };
    bytes[2 * NOTES as usize..].copy_from_slice(&[filters << 1, speed, start, end].map(|setting| setting as u8));
    (bytes, complete)
}
