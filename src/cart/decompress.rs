//! Unpacks the code of a binary cart.

use bitstream_io::{BitRead, BitReader, LittleEndian};

use crate::size::PXA_SIGNATURE;

const OLD_SIGNATURE: &[u8] = b":c:\0";
/// The characters that the old format stores in one byte, from 1 up.
const OLD_LITERALS: &[u8] = b"\n 0123456789abcdefghijklmnopqrstuvwxyz!#%(){}[]<>+=/*:;.,~_";
/// What old consoles added to a 60 fps cart when saving it, and every console removes when loading it.
const OLD_SUFFIXES: [&[u8]; 2] = [
    b"if(_update60)_update=function()_update60()_update60()end",
    b"if(_update60)_update=function()_update60()_update_buttons()_update60()end",
];

pub(super) fn is_compressed(stored: &[u8]) -> bool {
    stored.starts_with(PXA_SIGNATURE) || stored.starts_with(OLD_SIGNATURE)
}

/// The code stored in any of the console's three ways, or nothing if it is cut short or damaged.
pub fn decompress(stored: &[u8]) -> Option<Vec<u8>> {
    let word = |at: usize| Some(usize::from(u16::from_be_bytes([*stored.get(at)?, *stored.get(at + 1)?])));
    if stored.starts_with(PXA_SIGNATURE) {
        pxa(stored.get(8..word(6)?)?, word(4)?)
    } else if stored.starts_with(OLD_SIGNATURE) {
        old(stored.get(8..)?, word(4)?)
    } else {
        stored.split(|&byte| byte == 0).next().map(<[u8]>::to_vec)
    }
}

fn copy(code: &mut Vec<u8>, distance: usize, len: usize) -> Option<()> {
    let start = code.len().checked_sub(distance)?;
    for from in start..start + len {
        code.push(*code.get(from)?);
    }
    Some(())
}

fn pxa(stream: &[u8], len: usize) -> Option<Vec<u8>> {
    let mut reader = BitReader::endian(stream, LittleEndian);
    let mut bits = |count: u32| reader.read_var::<u16>(count).ok().map(usize::from);
    let mut order: Vec<u8> = (0..=u8::MAX).collect();
    let mut code = Vec::with_capacity(len);
    while code.len() < len {
        if bits(1)? == 1 {
            let mut width = 4;
            while width <= 8 && bits(1)? == 1 {
                width += 1;
            }
            let rank = bits(width)? + (1 << width) - 16;
            order.get_mut(..=rank)?.rotate_right(1);
            code.push(order[0]);
            continue;
        }
        let width = if bits(1)? == 0 { 15 } else { 10 - 5 * bits(1)? as u32 };
        let distance = bits(width)? + 1;
        if (width, distance) == (10, 1) {
            while let byte @ 1.. = bits(8)? {
                code.push(byte as u8);
            }
            continue;
        }
        let (mut count, mut part) = (3, 7);
        while part == 7 {
            part = bits(3)?;
            count += part;
        }
        copy(&mut code, distance, count)?;
    }
    (code.len() == len).then_some(code)
}

fn old(stream: &[u8], len: usize) -> Option<Vec<u8>> {
    let mut bytes = stream.iter().copied();
    let mut code = Vec::with_capacity(len);
    while code.len() < len {
        match usize::from(bytes.next()?) {
            0 => code.push(bytes.next()?),
            literal if literal <= OLD_LITERALS.len() => code.push(OLD_LITERALS[literal - 1]),
            high => {
                let low = usize::from(bytes.next()?);
                copy(&mut code, (high - OLD_LITERALS.len() - 1) * 16 + low % 16, low / 16 + 2)?;
            }
        }
    }
    let code = code.split(|&byte| byte == 0).next()?;
    Some(OLD_SUFFIXES.iter().find_map(|suffix| code.strip_suffix(*suffix)).unwrap_or(code).to_vec())
}
