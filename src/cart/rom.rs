//! The `.p8.rom` format: the data, then the code.

use super::decompress::is_compressed;
use super::layout::END;
use super::{Cart, Problem, WriteError, decompress};
use crate::size::{self, MAX_CHARS, MAX_COMPRESSED};

pub const ROM_LEN: usize = END + MAX_COMPRESSED;

/// A file no longer than the space for code is code alone.
pub fn read(bytes: &[u8]) -> Result<Cart, Problem> {
    let mut cart = Cart::default();
    let stored = match bytes.len() {
        ROM_LEN => {
            cart.data.copy_from_slice(&bytes[..END]);
            &bytes[END..]
        }
        // Plain code has no NUL, and the data at the start of a whole ROM nearly always has.
        ..=MAX_COMPRESSED if is_compressed(bytes) || !bytes.contains(&0) => bytes,
        _ => return Err(Problem::RomSize),
    };
    cart.code = decompress(stored).ok_or(Problem::DamagedCode)?;
    Ok(cart)
}

fn stored_code(code: &[u8]) -> Result<Vec<u8>, WriteError> {
    if code.len() > MAX_CHARS {
        return Err(WriteError::TooLong(code.len()));
    }
    let mut stored = size::compress_tightly(code);
    if code.len() <= stored.len() && decompress(code).is_some_and(|read| read == code) {
        stored = code.to_vec();
    }
    if stored.len() > MAX_COMPRESSED { Err(WriteError::TooLarge(stored.len())) } else { Ok(stored) }
}

/// All [`ROM_LEN`] bytes.
pub fn write(cart: &Cart) -> Result<Vec<u8>, WriteError> {
    let mut rom = [&cart.data[..], &stored_code(&cart.code)?].concat();
    rom.resize(ROM_LEN, 0);
    Ok(rom)
}

/// The code alone if there is no data, as the console's `export -t` writes it.
pub fn write_shortest(cart: &Cart) -> Result<Vec<u8>, WriteError> {
    if cart.data.is_blank() { stored_code(&cart.code) } else { write(cart) }
}
