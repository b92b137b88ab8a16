//! The sequencer: which note each channel is on. Nothing is synthesised.

use std::hash::{BuildHasher, Hasher};

use rustc_hash::{FxBuildHasher, FxHasher};

use super::memory::{Memory, at};
use crate::cart::layout::SFX_LEN;
use crate::cart::sound::{Note, canonical};

pub const CHANNELS: usize = 4;
pub const NOTES: u32 = 32;
const SAMPLE_RATE: u32 = 22050;
const SAMPLES_PER_TICK: u32 = 183;
/// The bytes a second that the console's sample channel plays.
const STREAM_RATE: u32 = 5512;

/// One of the 64 sounds in memory.
#[derive(Clone, Copy)]
struct Sfx<'a>(&'a [u8]);

impl<'a> Sfx<'a> {
    fn new(memory: &'a Memory, number: u8) -> Self {
        Self(&memory.bytes[at::SFX + usize::from(number) * SFX_LEN..][..SFX_LEN])
    }

    /// The lowest bit only chooses the editor's view.
    fn filters(self) -> u8 {
        self.0[64] & !1
    }

    fn speed(self) -> u32 {
        self.0[65].max(1).into()
    }

    fn looped(self) -> Option<(u32, u32)> {
        (self.0[66] < self.0[67]).then(|| (self.0[66].into(), self.0[67].into()))
    }

    /// A loop start without an end is a length.
    fn length(self) -> u32 {
        if self.0[67] == 0 && self.0[66] != 0 { u32::from(self.0[66]).min(NOTES) } else { NOTES }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Voice {
    pub sfx: u8,
    pub note: u32,
    /// Ticks into the note.
    tick: u32,
    /// How many more notes it may start.
    notes_left: u32,
    released: bool,
    of_music: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Song {
    pub pattern: u8,
    pub patterns_played: u32,
    pub ticks: u32,
    reserved: u8,
    /// Ticks until a fade ends, and whether the song stops then.
    fade: (u32, bool),
}

#[derive(Clone, Debug, Default)]
pub struct Sound {
    pub voices: [Option<Voice>; CHANNELS],
    pub song: Option<Song>,
    /// Bytes waiting on the sample channel.
    pub queued: u32,
    samples: u32,
}

impl Voice {
    fn new(sfx: u8, of_music: bool) -> Self {
        Self { sfx, note: 0, tick: 0, notes_left: u32::MAX, released: false, of_music }
    }

    /// A hash of all that shapes the sound at this tick, or 0 for silence.
    fn audible(&self, memory: &Memory) -> u64 {
        let sfx = Sfx::new(memory, self.sfx);
        let note = |index: u32| if index < NOTES { Note::of(sfx.0, index as usize) } else { Note(0) };
        let (this, before) = (note(self.note), note(self.note.wrapping_sub(1)));
        let pitches = |first: u32| (first..first + 4).fold(0, |all, at| all << 6 | u32::from(note(at).0 & Note::PITCH));
        // A slide starts from the note before, and an arpeggio runs through the pitches of a group of four.
        let neighbours = match this.effect() {
            1 if this.volume() + before.volume() > 0 => u32::from(before.0 & (Note::PITCH | Note::VOLUME)),
            _ if this.volume() == 0 => return 0,
            6 | 7 => pitches(self.note & !3),
            _ => 0,
        };
        let instrument = this.instrument().filter(|_| self.tick == 0).map(|it| canonical(Sfx::new(memory, it as u8).0));
        FxBuildHasher.hash_one((this.0, self.tick, sfx.speed(), sfx.filters(), neighbours, instrument))
    }

    /// Moves on by a tick, unless the sound is over.
    fn ticked(mut self, memory: &Memory) -> Option<Self> {
        let sfx = Sfx::new(memory, self.sfx);
        self.tick += 1;
        if self.tick < sfx.speed() {
            return Some(self);
        }
        (self.tick, self.note, self.notes_left) = (0, self.note + 1, self.notes_left - 1);
        match sfx.looped().filter(|_| !self.released) {
            Some((start, end)) if self.note >= end => self.note = start,
            None if self.note >= sfx.length() => return None,
            _ => {}
        }
        (self.notes_left > 0).then_some(self)
    }
}

/// The sound that each channel of a pattern plays.
fn parts(memory: &Memory, pattern: u8) -> [Option<u8>; CHANNELS] {
    memory.array(at::MUSIC + CHANNELS * usize::from(pattern)).map(|byte: u8| (byte & 0x40 == 0).then_some(byte & 63))
}

/// A pattern lasts as long as its first sound that does not loop, or else as its slowest.
fn pattern_ticks(memory: &Memory, pattern: u8) -> u32 {
    let sounds = || parts(memory, pattern).into_iter().flatten().map(|number| Sfx::new(memory, number));
    let first_unlooped = sounds().find(|sfx| sfx.looped().is_none()).map(|sfx| sfx.length() * sfx.speed());
    first_unlooped.or_else(|| sounds().map(|sfx| NOTES * sfx.speed()).max()).unwrap_or(0)
}

fn pattern_after(memory: &Memory, pattern: u8) -> Option<u8> {
    let flag = |pattern: u8, nth: usize| memory.has(at::MUSIC + CHANNELS * usize::from(pattern) + nth, 0x80);
    if flag(pattern, 1) {
        return Some((0..=pattern).rev().find(|&earlier| flag(earlier, 0)).unwrap_or(0));
    }
    (!flag(pattern, 2) && pattern < 63).then_some(pattern + 1)
}

impl Sound {
    /// The `sfx` builtin. Returns the channel that a sound has started on.
    pub fn play(&mut self, number: i32, channel: i32, offset: i32, length: i32) -> Option<usize> {
        let chosen = usize::try_from(channel).ok();
        for (index, slot) in self.voices.iter_mut().enumerate() {
            let Some(voice) = slot else { continue };
            let addressed = chosen.is_none_or(|chosen| chosen == index);
            match number {
                -1 if addressed => *slot = None,
                -2 if addressed => voice.released = true,
                _ if i32::from(voice.sfx) == number && !voice.of_music => *slot = None,
                _ => {}
            }
        }
        let sfx = u8::try_from(number).ok().filter(|&sfx| sfx < 64 && channel != -2)?;
        let channel = chosen.or_else(|| self.spare_channel()).filter(|&channel| channel < CHANNELS)?;
        let notes_left = if length > 0 { length as u32 } else { u32::MAX };
        self.voices[channel] = Some(Voice { note: offset.clamp(0, 31) as u32, notes_left, ..Voice::new(sfx, false) });
        Some(channel)
    }

    /// A silent channel, or else one with another sound, or else one with music that has not reserved it.
    fn spare_channel(&self) -> Option<usize> {
        let reserved = self.song.map_or(0, |song| song.reserved);
        let open = (0..CHANNELS).filter(|channel| reserved >> channel & 1 == 0);
        open.min_by_key(|&channel| self.voices[channel].map(|voice| voice.of_music))
    }

    /// The `music` builtin.
    pub fn start_song(&mut self, memory: &Memory, pattern: i32, fade_ms: i32, reserved: u8) {
        let fade = fade_ms.max(0) as u32 * SAMPLE_RATE / SAMPLES_PER_TICK / 1000;
        match (u8::try_from(pattern), &mut self.song) {
            (Ok(pattern @ ..64), _) => {
                let song = Song { pattern, patterns_played: 0, ticks: 0, reserved, fade: (fade, false) };
                self.start_pattern(memory, Some(song));
            }
            (_, Some(song)) if pattern < 0 && fade > 0 => song.fade = (fade, true),
            _ if pattern < 0 => self.start_pattern(memory, None),
            _ => {}
        }
    }

    fn start_pattern(&mut self, memory: &Memory, song: Option<Song>) {
        let parts = song.map_or([None; CHANNELS], |song| parts(memory, song.pattern));
        self.song = song.filter(|_| parts.iter().any(Option::is_some));
        for (voice, part) in self.voices.iter_mut().zip(parts) {
            if voice.is_none_or(|voice| voice.of_music) {
                *voice = part.map(|sfx| Voice::new(sfx, true));
            }
        }
    }

    pub fn is_playing(&self) -> bool {
        self.song.is_some() || self.voices.iter().any(Option::is_some)
    }

    /// Plays for one frame, and returns a hash of what is heard, which is 0 for silence.
    pub fn advance(&mut self, memory: &Memory, rate: u32) -> u64 {
        self.queued = self.queued.saturating_sub(STREAM_RATE / rate);
        self.samples += SAMPLE_RATE / rate;
        let ticks = self.samples / SAMPLES_PER_TICK;
        self.samples %= SAMPLES_PER_TICK;
        let mut heard = FxHasher::default();
        let mut silent = true;
        for _ in 0..ticks {
            if self.is_playing() && memory.bytes[at::AUDIO_PAUSE] != 1 {
                let mix = self.tick(memory);
                silent &= mix == 0;
                heard.write_u64(mix);
            } else {
                heard.write_u64(0);
            }
        }
        if silent { 0 } else { heard.finish() }
    }

    /// Channels are summed, since nobody hears which one a sound is on.
    fn tick(&mut self, memory: &Memory) -> u64 {
        let (mut mix, fade) = (0u64, self.song.map(|song| song.fade));
        for (channel, slot) in self.voices.iter_mut().enumerate() {
            let Some(voice) = *slot else { continue };
            let effects = memory.array(at::AUDIO_EFFECTS).map(|bits: u8| bits >> channel & 0x11);
            let shape = (u32::from_le_bytes(effects), fade.filter(|fade| voice.of_music && fade.0 > 0));
            mix = mix.wrapping_add(voice.audible(memory).wrapping_mul(FxBuildHasher.hash_one(shape) | 1));
            *slot = voice.ticked(memory);
        }
        if let Some(song) = &mut self.song {
            (song.ticks, song.fade.0) = (song.ticks + 1, song.fade.0.saturating_sub(1));
            let song = *song;
            if song.fade == (0, true) {
                self.start_pattern(memory, None);
            } else if song.ticks >= pattern_ticks(memory, song.pattern) {
                let next = |pattern| Song { pattern, patterns_played: song.patterns_played + 1, ticks: 0, ..song };
                self.start_pattern(memory, pattern_after(memory, song.pattern).map(next));
            }
        }
        mix
    }
}
