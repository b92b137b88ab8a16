use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::parse::total_bits;
use super::*;
use crate::cart::decompress;

/// Text with repeats at every distance, runs, and stretches of noise that become raw blocks.
fn text(rng: &mut Xoshiro256PlusPlus, len: usize) -> Vec<u8> {
    let letters = rng.random_range(2..40);
    let mut text = Vec::new();
    while text.len() < len {
        match rng.random_range(0..100) {
            0 => text.extend((0..rng.random_range(0..150)).map(|_| rng.random_range(1..=255u8))),
            1 => text.extend(std::iter::repeat_n(b'0', rng.random_range(0..80))),
            2..40 if !text.is_empty() => {
                let distance = [rng.random_range(28..36), rng.random_range(1020..1028), rng.random_range(1..40000)];
                let from = text.len().saturating_sub(distance[rng.random_range(0..3)]);
                (from..from + rng.random_range(3..14)).for_each(|at| text.push(text[at]));
            }
            _ => text.push(b'a' + rng.random_range(0..letters)),
        }
    }
    text
}

fn edit(rng: &mut Xoshiro256PlusPlus, text: &mut Vec<u8>) {
    let kind = rng.random_range(0..8);
    for _ in 0..[1, 1, 2, 3, 12][rng.random_range(0..5)] {
        let most = if kind == 0 { 120 } else { 4 };
        let mut range = || {
            let start = rng.random_range(0..=text.len());
            start..text.len().min(start + rng.random_range(0..most))
        };
        let (from, to) = (range(), range());
        let piece = text[from].to_vec();
        let to = if kind == 1 { to.start..text.len().min(to.start + piece.len()) } else { to };
        text.splice(to, piece);
    }
}

fn check_edits(seed: u64, len: usize, edits: usize) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut base = text(&mut rng, len);
    let mut counter = Counter::default();
    for step in 0..edits {
        let mut edited = base.clone();
        edit(&mut rng, &mut edited);
        assert_eq!(counter.stream_bits(&edited), total_bits(&pieces(&edited)), "edit {step}");
        if step == 0 || rng.random_bool(0.5) {
            counter.accept();
            base = edited;
        }
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_counter_follows_edits_exactly(seed: u64, len in prop_oneof![0..40usize, 0..3000usize]) {
        check_edits(seed, len, 20);
    }

    #[test]
    fn both_encoders_read_back(seed: u64, len in 0..1500usize) {
        let code = text(&mut Xoshiro256PlusPlus::seed_from_u64(seed), len);
        let (console, tight) = (compress(&code), compress_tightly(&code));
        prop_assert_eq!(decompress(&console), Some(code.clone()));
        prop_assert_eq!(decompress(&tight), Some(code.clone()));
        prop_assert!(tight.len() <= console.len());
        prop_assert_eq!(console.len().min(code.len()), Measure::Compressed.of(&code));
    }
}

#[test]
fn the_counter_is_exact_past_the_longest_distance() {
    check_edits(1, 40000, 12);
    check_edits(2, 70000, 3);
}

#[test]
fn the_counter_is_exact_for_very_long_copies() {
    let mut counter = Counter::default();
    for tail in [&b"x"[..], b"abx", b""] {
        let code = [&b"ab".repeat(20000), tail].concat();
        assert_eq!(counter.bits(&code), total_bits(&pieces(&code)));
        counter.accept();
    }
}

#[test]
fn costs_follow_the_format() {
    // Three literals of rank 97 to 99, then one copy of nine from three back.
    let code = b"abcabcabcabc";
    assert_eq!(Counter::default().bits(code), 96);
    assert_eq!(Counter::default().stream_bits(code), 64 + 3 * 10 + 11);
    let costs = char_costs(code);
    assert_eq!((costs[2], costs[4]), ((10.0, None), (11.0 / 9.0, Some(1))));
}

#[test]
fn noise_becomes_one_raw_block() {
    let code: Vec<u8> = (0..200u8).map(|index| 255 - index).collect();
    assert_eq!(pieces(&code), [Piece { range: 0..200, item: Item::Raw }]);
}

#[test]
fn the_tight_encoder_carries_nul() {
    let code: Vec<u8> = (0..=255).rev().cycle().take(400).collect();
    assert_eq!(decompress(&compress_tightly(&code)), Some(code));
}

#[test]
fn sizes_of_glyphs() {
    let sizes = Sizes::of(&p8scii::encode("x=⬅️+♥"));
    assert_eq!(sizes, Sizes { chars: 5, bytes: 12, tokens: 5, compressed: 5 });
}
