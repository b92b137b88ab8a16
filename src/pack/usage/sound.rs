//! Which patterns and sounds can be heard.

use super::Usage;
use super::args::Args;
use crate::builtins::Builtin;
use crate::cart::Data;
use crate::cart::layout::{MUSIC, PATTERN_LEN, SFX, SFX_LEN, SOUNDS};
use crate::cart::sound::{NOTES, Note, audible_bits};

const MUTED: u8 = 0x40;
/// In a pattern's first three bytes, this bit starts a loop, ends one, and stops the music.
const FLAG: u8 = 0x80;
/// The sounds that can serve as instruments.
const INSTRUMENTS: usize = 8;

/// The sounds and the patterns that a call can start, a bit for each.
#[derive(Default)]
pub struct Uses {
    sounds: u64,
    patterns: u64,
}

fn members(set: u64) -> impl Iterator<Item = usize> {
    (0..SOUNDS).filter(move |index| set >> index & 1 == 1)
}

impl Uses {
    pub fn call(&mut self, builtin: Builtin, args: &Args) {
        let numbers = args.ints(0);
        // What a number past the last plays is not known.
        let set = if numbers.hi >= SOUNDS as i32 { !0 } else { numbers.below(SOUNDS).map(|index| 1 << index).sum() };
        *if builtin == Builtin::Sfx { &mut self.sounds } else { &mut self.patterns } |= set;
    }

    pub fn play_all(&mut self) {
        self.sounds = !0;
    }

    /// What follows `\a` in printed text. It may name a sound, or use one of the last four, and any instrument.
    pub fn tune(&mut self, text: &[u8]) {
        let digits = text.iter().take_while(|byte| byte.is_ascii_digit());
        let number = digits.map(|digit| u32::from(digit - b'0')).reduce(|number, digit| (number * 10 + digit).min(100));
        self.sounds |= number.map_or(15 << 60, |number| 1u64.checked_shl(number).unwrap_or(!0));
        self.sounds |= if text.contains(&b'i') { (1 << INSTRUMENTS) - 1 } else { 0 };
    }
}

impl Usage {
    pub(super) fn finish_sound(&mut self, data: &Data) {
        let mut sounds = self.sound.sounds;
        if self.sound.patterns != 0 && self.written.contains_any_in_range(MUSIC..SFX) {
            self.visible[MUSIC..SFX].fill(u8::MAX);
            sounds = !0;
        } else {
            sounds |= self.follow_music(data);
        }
        let bytes = |sound: usize| SFX + sound * SFX_LEN..SFX + (sound + 1) * SFX_LEN;
        let mut instruments = 0;
        for sound in members(sounds) {
            if self.written.contains_any_in_range(bytes(sound)) {
                self.visible[bytes(sound)].fill(u8::MAX);
                instruments = (1 << INSTRUMENTS) - 1;
                continue;
            }
            let (own, audible) = (&data[bytes(sound)], audible_bits(&data[bytes(sound)]));
            self.visible[bytes(sound)].copy_from_slice(&audible);
            let heard = (0..NOTES).filter(|&index| Note::of(&audible, index).instrument().is_some());
            instruments |=
                heard.filter_map(|index| Note::of(own, index).instrument()).fold(0, |all, sound| all | 1 << sound);
        }
        members(instruments).for_each(|sound| self.visible[bytes(sound)].fill(u8::MAX));
    }

    /// Marks the patterns that can play, and returns their sounds.
    fn follow_music(&mut self, data: &Data) -> u64 {
        let address = |pattern: usize| MUSIC + pattern * PATTERN_LEN;
        let (mut pending, mut seen, mut sounds) = (members(self.sound.patterns).collect::<Vec<_>>(), 0u64, 0);
        while let Some(pattern) = pending.pop() {
            if seen >> pattern & 1 == 1 {
                continue;
            }
            seen |= 1 << pattern;
            let channels = &data[address(pattern)..][..PATTERN_LEN];
            for (visible, &channel) in self.visible[address(pattern)..].iter_mut().zip(channels) {
                *visible |= if channel & MUTED == 0 { u8::MAX } else { MUTED | FLAG };
                sounds |= u64::from(channel & MUTED == 0) << (channel & 63);
            }
            if channels.iter().all(|channel| channel & MUTED != 0) {
                continue;
            }
            if channels[1] & FLAG != 0 {
                let start = (0..=pattern).rfind(|&earlier| data[address(earlier)] & FLAG != 0).unwrap_or(0);
                (start..=pattern).for_each(|between| self.visible[address(between)] |= FLAG);
                pending.push(start);
            } else if channels[2] & FLAG == 0 {
                pending.push((pattern + 1) % SOUNDS);
            }
        }
        sounds
    }
}
