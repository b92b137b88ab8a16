//! The move-to-front list, kept so that a move is a few vector instructions.

const LANES: usize = 16;

/// The rank of each byte that has been moved. The others still follow them in their first order.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Ranks {
    /// By slot. Slots are handed out from 0, so a text with few distinct characters updates few.
    ranks: [[u8; LANES]; 256 / LANES],
    /// Each byte's slot plus one, or 0 if it has not been moved.
    slots: [u16; 256],
    used: usize,
}

impl Ranks {
    pub const EMPTY: Self = Self { ranks: [[0; LANES]; 256 / LANES], slots: [0; 256], used: 0 };

    #[inline]
    pub fn rank(&self, byte: u8) -> u8 {
        match self.slots[usize::from(byte)] {
            0 => self.first_rank(byte),
            slot => self.ranks.as_flattened()[usize::from((slot - 1) as u8)],
        }
    }

    fn first_rank(&self, byte: u8) -> u8 {
        byte + self.slots[usize::from(byte)..].iter().map(|&slot| u16::from(slot != 0)).sum::<u16>() as u8
    }

    /// Moves a byte to the front, and returns the rank that it had.
    #[inline]
    pub fn promote(&mut self, byte: u8) -> u8 {
        let rank = self.rank(byte);
        if self.slots[usize::from(byte)] == 0 {
            self.ranks.as_flattened_mut()[self.used] = rank;
            self.used += 1;
            self.slots[usize::from(byte)] = self.used as u16;
        }
        for lanes in self.ranks.iter_mut().take(self.used.div_ceil(LANES)) {
            for other in lanes {
                *other = if *other == rank { 0 } else { other.wrapping_add(u8::from(*other <= rank)) };
            }
        }
        rank
    }
}
