//! Shifts or inverts a string's bytes, so that few of them need an escape.

use crate::pack::snippet::{Judge, plus, quote};

/// Expressions for byte number `index` of `bytes`: the plain one, and any that may be cheaper.
///
/// If `wraps`, they need only be right in the lowest eight bits of their whole part.
pub fn readers(bytes: &[u8], index: &str, wraps: bool, judge: &Judge) -> Vec<String> {
    let read = |change: &dyn Fn(u8) -> u8| {
        format!("ord({},{index})", quote(&bytes.iter().map(|&byte| change(byte)).collect::<Vec<_>>()))
    };
    let mut counts = [0; 256];
    bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let used: Vec<(u8, u32)> = (0..=u8::MAX).zip(counts).filter(|&(_, count)| count > 0).collect();
    let cost = |change: &dyn Fn(u8) -> u8| {
        used.iter().map(|&(byte, count)| count * judge.byte_cost(change(byte))).sum::<u32>()
    };
    let plain = cost(&|byte| byte);
    let mut readers = vec![read(&|byte| byte)];
    if wraps && cost(&|byte| !byte) < plain {
        readers.push(format!("~{}", read(&|byte| !byte)));
    }
    let room = if wraps { u8::MAX } else { u8::MAX - used.last().map_or(0, |last| last.0) };
    let shifted = |key: u8| cost(&|byte| byte.wrapping_add(key)) + 8 * (2 + key.ilog10());
    if let Some(key) = (1..=room).min_by_key(|&key| shifted(key)).filter(|&key| shifted(key) < plain) {
        readers.push(format!("({})", plus(&read(&|byte| byte.wrapping_add(key)), -i32::from(key))));
    }
    readers
}
