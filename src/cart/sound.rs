//! The fields of a sound, and which of them can be heard.

use super::layout::{NOTES_LEN, SFX_LEN};

pub const NOTES: usize = NOTES_LEN / 2;

/// One of a sound's notes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Note(pub u16);

impl Note {
    pub const PITCH: u16 = 0x003f;
    pub const VOLUME: u16 = 0x0e00;

    /// The note at `index` of a sound's bytes.
    pub fn of(sound: &[u8], index: usize) -> Self {
        Self(u16::from_le_bytes([sound[2 * index], sound[2 * index + 1]]))
    }

    pub fn waveform(self) -> u8 {
        (self.0 >> 6 & 7) as u8
    }

    pub fn volume(self) -> u8 {
        (self.0 >> 9 & 7) as u8
    }

    pub fn effect(self) -> u8 {
        (self.0 >> 12 & 7) as u8
    }

    /// The sound that it uses as its instrument, if it has a custom one.
    pub fn instrument(self) -> Option<usize> {
        (self.0 >> 15 == 1).then(|| self.waveform().into())
    }

    /// Whether it glides from the pitch and volume of the note before it.
    fn slides(self) -> bool {
        self.effect() == 1
    }

    fn is_arpeggio(self) -> bool {
        self.effect() >= 6
    }
}

/// A mask of the bits of a sound's [`SFX_LEN`] bytes that can change what is heard.
///
/// It leaves out the editor's view of the sound, and all but the volume of a silent note that no other note borrows
/// from. A silent note's effect is not left out where a slide there would fade out the note before it.
pub fn audible_bits(sound: &[u8]) -> [u8; SFX_LEN] {
    let mut mask = [u8::MAX; SFX_LEN];
    let [_, _, loop_start, loop_end] = std::array::from_fn(|at| usize::from(sound[NOTES_LEN + at]));
    // With this bit, the notes are the samples of a waveform.
    if loop_start >= 0x80 {
        return mask;
    }
    mask[NOTES_LEN] = !1;
    let note = |index: usize| Note::of(sound, index);
    // Pairs of notes that are played one after the other, also when the sound loops or its pattern repeats.
    let looped = (loop_start < loop_end).then(|| (loop_end.min(NOTES) - 1, loop_start.min(NOTES - 1)));
    let repeated = (loop_start > 0 && loop_end == 0).then(|| (loop_start.min(NOTES) - 1, 0));
    let steps: Vec<_> = (0..NOTES).map(|index| (index, (index + 1) % NOTES)).chain(looped).chain(repeated).collect();
    // The first note may follow any note of another sound.
    let fades = |index: usize| index == 0 || steps.iter().any(|&(from, to)| to == index && note(from).volume() > 0);
    let is_heard = |index: usize| note(index).volume() > 0 || note(index).slides() && fades(index);
    for index in (0..NOTES).filter(|&index| !is_heard(index)) {
        let is_slid_from = steps.iter().any(|&(from, to)| from == index && note(to).slides() && is_heard(to));
        let in_arpeggio = (index & !3..=index | 3).any(|other| note(other).is_arpeggio() && is_heard(other));
        let kept = match (is_slid_from, in_arpeggio) {
            (true, _) => u16::MAX,
            (false, true) => Note::VOLUME | Note::PITCH,
            (false, false) => Note::VOLUME,
        };
        // Any effect but a slide will do. Keeping its lowest bit clear is the simplest way to rule that out.
        let effect = if !fades(index) {
            0
        } else if note(index).effect() % 2 == 0 {
            0x1000
        } else {
            0x7000
        };
        mask[2 * index..][..2].copy_from_slice(&(kept | effect).to_le_bytes());
    }
    mask
}

/// The sound with every bit that cannot be heard cleared. Two sounds with the same result sound the same.
pub fn canonical(sound: &[u8]) -> [u8; SFX_LEN] {
    let mask = audible_bits(sound);
    let mut bytes: [u8; SFX_LEN] = std::array::from_fn(|at| sound[at] & mask[at]);
    for (note, mask) in bytes[..NOTES_LEN].chunks_mut(2).zip(mask.chunks(2)) {
        // Here the effect was kept only for not being a slide.
        if mask[1] != u8::MAX {
            note[1] = 0;
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sound(notes: &[u16]) -> Vec<u8> {
        let mut bytes: Vec<u8> = notes.iter().flat_map(|note| note.to_le_bytes()).collect();
        bytes.resize(SFX_LEN, 0);
        bytes
    }

    #[test]
    fn silent_notes_count_only_where_they_are_borrowed_from() {
        let (loud, slide, arpeggio) = (0x0a00, 0x1000, 0x6000);
        let same = |a: &[u16], b: &[u16]| canonical(&sound(a)) == canonical(&sound(b));
        assert!(same(&[loud, 0x3025, 0x1001], &[loud]));
        assert!(!same(&[loud, slide], &[loud]));
        assert!(!same(&[5, loud | slide], &[6, loud | slide]));
        assert!(!same(&[5, 0, loud | arpeggio], &[6, 0, loud | arpeggio]));
        assert!(same(&[5, 0, 0, 0, loud | arpeggio], &[6, 0, 0, 0, loud | arpeggio]));
    }
}
