//! Writes pieces as the console's compressed stream.

use std::io;

use bitstream_io::{BitWrite, BitWriter, LittleEndian};

use super::parse::{Item, MIN_COPY, Piece, distance_width, pieces, total_bits};

pub const PXA_SIGNATURE: &[u8] = b"\0pxa";

/// The stream that the console writes for code of at most [`super::MAX_CHARS`] characters, none of them NUL.
pub fn compress(code: &[u8]) -> Vec<u8> {
    encode(code, &pieces(code))
}

pub(super) fn encode(code: &[u8], pieces: &[Piece]) -> Vec<u8> {
    let lengths = [code.len() as u16, total_bits(pieces).div_ceil(8) as u16].map(u16::to_be_bytes);
    let mut writer = BitWriter::endian([PXA_SIGNATURE, lengths.as_flattened()].concat(), LittleEndian);
    let written = pieces.iter().try_for_each(|piece| write_piece(&mut writer, code, piece));
    written.and_then(|()| writer.byte_align()).expect("each field fits its width, and a vector takes any bytes");
    writer.into_writer()
}

fn write_piece(writer: &mut impl BitWrite, code: &[u8], piece: &Piece) -> io::Result<()> {
    let mut put = |width: u32, value: usize| writer.write_var(width, value as u32);
    match piece.item {
        Item::Literal { rank } => {
            let biased = usize::from(rank) + 16;
            let width = biased.ilog2();
            put(width - 2, (1 << (width - 3)) - 1)?;
            put(width, biased - (1 << width))
        }
        Item::Copy { distance } => {
            match distance_width(distance) {
                5 => put(3, 0b110),
                10 => put(3, 0b010),
                _ => put(2, 0b00),
            }?;
            put(distance_width(distance), distance - 1)?;
            let extra = piece.range.len() - MIN_COPY;
            (0..extra / 7).try_for_each(|_| put(3, 7))?;
            put(3, extra % 7)
        }
        Item::Raw => {
            put(13, 0b010)?;
            code[piece.range.clone()].iter().chain(&[0]).try_for_each(|&byte| put(8, byte.into()))
        }
    }
}
