//! The console's 256 characters and their spelling in Unicode.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

const CONTROLS: &str = "\0¹²³⁴⁵⁶⁷⁸\t\nᵇᶜ\rᵉᶠ▮■□⁙⁘‖◀▶「」¥•、。゛゜";
/// Bytes 127 to 255.
const GLYPHS: &str = "○█▒🐱⬇░✽●♥☉웃⌂⬅😐♪🅾◆…➡★⧗⬆ˇ∧❎▤▥\
    あいうえおかきくけこさしすせそたちつてとなにぬねのはひふへほまみむめもやゆよらりるれろわをんっゃゅょ\
    アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲンッャュョ◜◝";
const EMOJI_SELECTOR: char = '\u{fe0f}';
/// The clipboard's form of the puny letter `a`, which is byte 65. The other 25 follow it.
const PUNY_A: u32 = 0x1d622;

static CHARS: LazyLock<Vec<char>> = LazyLock::new(|| CONTROLS.chars().chain(' '..='~').chain(GLYPHS.chars()).collect());

static BYTES: LazyLock<FxHashMap<char, u8>> = LazyLock::new(|| {
    let punies = (b'A'..=b'Z').map(|byte| (pasted_char(byte), byte));
    CHARS.iter().copied().zip(0..=u8::MAX).chain(punies).collect()
});

/// Whether the byte is one of the five button glyphs that the console writes with a variation selector.
fn has_selector(byte: u8) -> bool {
    matches!(byte, 131 | 139 | 142 | 145 | 148)
}

fn saved_char(byte: u8) -> char {
    CHARS[usize::from(byte)]
}

fn pasted_char(byte: u8) -> char {
    let puny = byte.is_ascii_uppercase().then(|| char::from_u32(PUNY_A + u32::from(byte - b'A')));
    puny.flatten().unwrap_or_else(|| saved_char(byte))
}

/// Console bytes for text as a `.p8` file or the clipboard holds it.
///
/// Unlike the console, this accepts a button glyph that has lost its variation selector. Like the console, it keeps
/// any other unknown character as its UTF-8 bytes.
pub fn encode(text: &str) -> Vec<u8> {
    encode_indices(text).map(|(_, byte)| byte).collect()
}

/// The bytes of [`encode`], each with the offset in `text` of the character that it came from.
pub fn encode_indices(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut after_button = false;
    text.char_indices().flat_map(move |(at, ch)| {
        let mut bytes = [0; 4];
        let known = if ch.is_ascii() { Some(ch as u8) } else { BYTES.get(&ch).copied() };
        let len = match known {
            Some(byte) => {
                bytes[0] = byte;
                1
            }
            None if ch == EMOJI_SELECTOR && after_button => 0,
            None => ch.encode_utf8(&mut bytes).len(),
        };
        after_button = known.is_some_and(has_selector);
        bytes.into_iter().take(len).map(move |byte| (at, byte))
    })
}

/// The text that a `.p8` file holds for these bytes.
pub fn decode(bytes: &[u8]) -> String {
    spell(bytes, saved_char)
}

/// The text that gives these bytes when pasted into the console, which reads ASCII capitals as ordinary letters.
pub fn decode_for_paste(bytes: &[u8]) -> String {
    spell(bytes, pasted_char)
}

fn spell(bytes: &[u8], char_of: fn(u8) -> char) -> String {
    let mut text = String::with_capacity(bytes.len());
    for &byte in bytes {
        text.push(char_of(byte));
        text.extend(has_selector(byte).then_some(EMOJI_SELECTOR));
    }
    text
}

/// How many bytes of UTF-8 [`decode`] writes for this character.
pub fn utf8_len(byte: u8) -> usize {
    saved_char(byte).len_utf8() + if has_selector(byte) { EMOJI_SELECTOR.len_utf8() } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_survives_both_spellings() {
        let all: Vec<u8> = (0..=u8::MAX).collect();
        assert_eq!(CHARS.len(), 256);
        assert_eq!(encode(&decode(&all)), all);
        assert_eq!(encode(&decode_for_paste(&all)), all);
        assert_eq!(all.iter().map(|&byte| utf8_len(byte)).sum::<usize>(), decode(&all).len());
    }

    #[test]
    fn known_characters() {
        assert_eq!(encode("⁶▮○█♥❎あア◝"), [6, 16, 127, 128, 135, 151, 154, 204, 255]);
        assert_eq!(decode_for_paste(b"_ENV"), "_𝘦𝘯𝘷");
        assert_eq!(decode(b"_ENV\x8b"), "_ENV⬅\u{fe0f}");
    }

    #[test]
    fn buttons_need_no_selector() {
        assert_eq!(encode("⬅➡\u{fe0f}⬆⬇🅾"), [139, 145, 148, 131, 142]);
    }

    #[test]
    fn unknown_characters_stay_as_utf8() {
        assert_eq!(encode("é♥\u{fe0f}"), [0xc3, 0xa9, 135, 0xef, 0xb8, 0x8f]);
    }
}
