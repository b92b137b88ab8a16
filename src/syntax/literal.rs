//! Reads and spells strings and numbers.

use std::io::Write;

use crate::fixed::Fixed;

/// The letters that follow a backslash for bytes 1 to 13.
const ESCAPES: &[u8; 13] = b"*#-|+^abtnvfr";

/// The bytes that a string token stands for, or the offset of a bad escape.
pub(super) fn read_string(token: &[u8]) -> Result<Vec<u8>, usize> {
    if token[0] == b'[' {
        let fence = 2 + token[1..].iter().take_while(|&&byte| byte == b'=').count();
        let inner = &token[fence..token.len() - fence];
        let mut text = Vec::with_capacity(inner.len());
        let mut bytes = inner.iter().copied().peekable();
        while let Some(byte) = bytes.next() {
            let is_break = |byte: u8| byte == b'\n' || byte == b'\r';
            if is_break(byte) {
                bytes.next_if(|&next| is_break(next) && next != byte);
            }
            text.push(if is_break(byte) { b'\n' } else { byte });
        }
        return Ok(text.strip_prefix(b"\n").map(<[u8]>::to_vec).unwrap_or(text));
    }
    let (mut text, mut at, end) = (Vec::new(), 1, token.len() - 1);
    while at < end {
        if token[at] != b'\\' {
            text.push(token[at]);
            at += 1;
            continue;
        }
        let rest = &token[at + 1..end];
        let number = |digits: &[u8], radix| u8::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
        let (byte, length) = match rest[0] {
            b'\\' | b'"' | b'\'' | b'\n' => (Some(rest[0]), 1),
            b'z' => (None, 1 + rest[1..].iter().take_while(|byte| byte.is_ascii_whitespace()).count()),
            b'x' => (Some(rest.get(1..3).and_then(|digits| number(digits, 16)).ok_or(at)?), 3),
            b'0'..=b'9' => {
                let digits = rest.iter().take(3).take_while(|byte| byte.is_ascii_digit()).count();
                (Some(number(&rest[..digits], 10).ok_or(at)?), digits)
            }
            letter => (Some(1 + ESCAPES.iter().position(|&escape| escape == letter).ok_or(at)? as u8), 1),
        };
        text.extend(byte);
        at += 1 + length;
    }
    Ok(text)
}

/// What goes around a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quote {
    Double,
    Single,
    Long,
}

/// Whether `text` survives between `[[` and `]]`, also in a `.p8` file, where some lines have a meaning.
pub fn fits_long_brackets(text: &[u8]) -> bool {
    let is_special =
        |line: &[u8]| [&b"__"[..], b"-->8", b"#"].iter().any(|start| line.trim_ascii_start().starts_with(start));
    !text.starts_with(b"\n")
        && !text.ends_with(b"]")
        && !text.iter().any(|&byte| byte == 0 || byte == b'\r')
        && !text.windows(2).any(|pair| pair == b"]]" || pair == b"[[")
        && !text.split(|&byte| byte == b'\n').skip(1).any(is_special)
}

/// The quote that spells `text` in the fewest characters. Without `may_break`, the spelling stays on one line.
pub fn cheapest_quote(text: &[u8], may_break: bool) -> Quote {
    let (mut doubles, mut singles, mut backslashes, mut breaks) = (0, 0, 0, 0);
    for &byte in text {
        doubles += usize::from(byte == b'"');
        singles += usize::from(byte == b'\'');
        backslashes += usize::from(byte == b'\\');
        breaks += usize::from(byte == b'\n');
    }
    if doubles.min(singles) + backslashes + breaks > 2 && (may_break || breaks == 0) && fits_long_brackets(text) {
        Quote::Long
    } else if singles < doubles {
        Quote::Single
    } else {
        Quote::Double
    }
}

/// Appends the literal for `text`. Only the bytes that must be are escaped.
pub fn write_string(out: &mut Vec<u8>, text: &[u8], quote: Quote) {
    let mark = match quote {
        Quote::Double => b'"',
        Quote::Single => b'\'',
        Quote::Long => return out.extend([b"[[", text, b"]]"].into_iter().flatten()),
    };
    out.push(mark);
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            0 if text.get(at + 1).is_some_and(u8::is_ascii_digit) => out.extend(b"\\000"),
            0 => out.extend(b"\\0"),
            b'\n' | b'\r' => out.extend([b'\\', ESCAPES[usize::from(byte) - 1]]),
            _ if byte == b'\\' || byte == mark => out.extend([b'\\', byte]),
            _ => out.push(byte),
        }
    }
    out.push(mark);
}

/// Appends a literal for `text` in which every control code is an escape.
pub fn write_visibly(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    for &byte in text {
        match byte {
            1..=13 => out.extend([b'\\', ESCAPES[usize::from(byte) - 1]]),
            0 | 14..32 | 127 => out.extend(format!("\\{byte:03}").bytes()),
            b'\\' | b'"' => out.extend([b'\\', byte]),
            _ => out.push(byte),
        }
    }
    out.push(b'"');
}

/// The digits after the point in the shortest decimal numeral for these bits: their value, and how many there are.
fn decimals(bits: u32) -> (u64, usize) {
    let fraction = u64::from(bits & 0xffff);
    // Numerals are truncated, so the least one that is not below the value is the only one to try.
    let attempt = |digits: usize| {
        let scale = 10u64.pow(digits as u32);
        let scaled = (fraction * scale).div_ceil(1 << 16);
        ((scaled << 16) / scale == fraction).then_some((scaled, digits))
    };
    (0..).find_map(attempt).expect("five digits tell all fractions apart")
}

/// The shortest decimal numeral for these bits, taken as unsigned.
fn decimal(bits: u32) -> Vec<u8> {
    let (whole, (scaled, digits)) = (bits >> 16, decimals(bits));
    let mut text = Vec::new();
    if whole != 0 || digits == 0 {
        write!(text, "{whole}").expect("a vector takes any bytes");
    }
    if digits != 0 {
        write!(text, ".{scaled:0digits$}").expect("a vector takes any bytes");
    }
    text
}

fn hexadecimal(bits: u32) -> Vec<u8> {
    let (whole, fraction) = (format!("{:x}", bits >> 16), format!(".{:04x}", bits & 0xffff));
    let whole = if bits >> 16 == 0 && bits != 0 { "" } else { &whole };
    format!("0x{whole}{}", fraction.trim_end_matches('0').trim_end_matches('.')).into_bytes()
}

/// The ways to write a number as a numeral, perhaps after `-` or `~`. The shortest is first.
pub fn number_spellings(value: Fixed) -> Vec<Vec<u8>> {
    let (bits, negated) = (value.0 as u32, value.0.wrapping_neg() as u32);
    let signed = |sign: u8, numeral: Vec<u8>| [vec![sign], numeral].concat();
    let mut spellings = vec![decimal(bits), hexadecimal(bits)];
    if value.0 < 0 {
        spellings.insert(0, signed(b'-', decimal(negated)));
    } else if value.0 != 0 {
        spellings.push(signed(b'-', decimal(negated)));
    }
    spellings.push(signed(b'~', decimal(!bits)));
    spellings.sort_by_key(Vec::len);
    let longest = spellings[0].len() + 2;
    spellings.retain(|spelling| spelling.len() <= longest);
    spellings
}

/// How many characters the shortest numeral for `value` has.
pub fn number_length(value: Fixed) -> usize {
    let (bits, places) = (value.0 as u32, decimals(value.0 as u32).1);
    let whole = (bits >> 16).checked_ilog10().map_or(usize::from(places == 0), |log| log as usize + 1);
    let length = whole + places + usize::from(places > 0);
    // Any other way to write a number that is not negative is longer, or takes four characters or more.
    if value.0 >= 0 && length <= 4 { length } else { number_spellings(value)[0].len() }
}
