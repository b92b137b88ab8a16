use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::canvas::Canvas;
use super::codecs::context::Draft;
use super::codecs::{copies, glyphs, hazard, pokes, simple_offers};
use super::tiles::Turn;
use super::*;
use crate::cart::layout::*;
use crate::console::{CYCLES_PER_SECOND, Input, Machine, Pace, Program, Readings, Stop};

type Rng = Xoshiro256PlusPlus;

const MEASURES: [Measure; 3] = [Measure::Compressed, Measure::Chars, Measure::Bytes];

/// Runs a program to its end.
fn run(tree: &Tree, data: &Data) -> Machine {
    let mut machine = Machine::new(&Program::new(tree, &data[..]).unwrap(), 0, Readings::Seeded);
    let stop = machine.step(Input::default(), Pace::Flips, 4 * CYCLES_PER_SECOND);
    assert!(matches!(stop, Stop::Ended), "{stop:?} in {}", crate::p8scii::decode(&syntax::print(tree)));
    machine
}

/// Checks that a snippet writes what is wanted in `range`, changes nothing else, and is as quick as it says.
fn check(snippet: &Snippet, wanted: &Wanted, range: Range<usize>) {
    let blank = run(&Tree::default(), &Data::default());
    let golfed = snippet.golfed();
    let text = crate::p8scii::decode(&golfed);
    for tree in [snippet.before(&Tree::default()), syntax::parse(&golfed).unwrap()] {
        let machine = run(&tree, &Data::default());
        for (address, &byte) in machine.memory().iter().enumerate() {
            let is_right = if range.contains(&address) {
                wanted.byte(address).accepts(byte)
            } else {
                byte == blank.memory()[address]
            };
            assert!(is_right, "{byte} at {address:#x} after {text}");
        }
        assert!(
            machine.cycles() <= snippet.cycles + 500,
            "{} cycles, not {}, for {text}",
            machine.cycles(),
            snippet.cycles
        );
    }
}

/// Blobs of a few values in a rectangle of a region, some of whose bits do not matter.
fn sample(rng: &mut Rng) -> (Wanted, Range<usize>) {
    let regions = [0..SHARED, SHARED..MAP, MAP..FLAGS, FLAGS..SFX, SFX..END];
    let region = regions[rng.random_range(0..8usize).saturating_sub(3)].clone();
    let inks: Vec<u8> =
        (0..[1, 1, 2, 5, 40][rng.random_range(0..5)]).map(|_| rng.random::<u8>() >> rng.random_range(0..5)).collect();
    let (mut data, mut visible) = (Data::default(), [u8::MAX; END]);
    let (left, top) = (rng.random_range(0..3) * rng.random_range(0..40), rng.random_range(0..3usize));
    let (width, height, mut ink) = (rng.random_range(1..40), rng.random_range(1..12), inks[0]);
    for (x, y) in (0..width * height).map(|at| (left + at % width, top + at / width)) {
        if rng.random_bool(0.3) {
            ink = if rng.random_bool(0.5) { 0 } else { inks[rng.random_range(0..inks.len())] };
        }
        match region.start {
            0 => data.set_pixel(x, y, ink),
            _ => data[region.start + (x + y * WIDTH) % region.len()] = ink,
        }
    }
    for _ in 0..rng.random_range(0..2) * 200 {
        visible[region.start + rng.random_range(0..region.len().min(1000))] =
            [0, 0, 0x0e, 0xf0][rng.random_range(0..4)];
    }
    (Wanted::new(&data, &visible), region)
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn every_codec_gives_the_same_memory_back(seed: u64) {
        let mut rng = Rng::seed_from_u64(seed);
        let (wanted, range) = sample(&mut rng);
        prop_assume!(wanted.needed(range.clone()).next().is_some());
        let judge = Judge::new(MEASURES[rng.random_range(0..3)], b"");
        let mut offers = pokes::offers(&wanted, range.clone(), &judge);
        offers.extend(glyphs::offer(&wanted, range.clone()));
        for canvas in Canvas::all(&wanted, range.clone()) {
            let drafts = Draft::all(&canvas, &judge, plan::CYCLE_BUDGET as usize);
            let modelled = drafts.iter().filter(|_| rng.random_bool(0.15)).filter_map(|draft| draft.finish(0).pop());
            offers.extend(modelled.chain(simple_offers(&canvas, &judge).flatten()).chain(hazard::offers(&canvas, &judge, 0, u32::MAX).pop()));
        }
        offers.iter().for_each(|snippet| check(snippet, &wanted, range.clone()));
    }
}

#[test]
fn plans_cover_all_regions_within_a_second() {
    let mut rng = Rng::seed_from_u64(0);
    for measure in MEASURES {
        let mut data = Data::default();
        for (wanted, range) in (0..8).map(|_| sample(&mut rng)) {
            wanted.needed(range).for_each(|address| data[address] = wanted.byte(address).value);
        }
        let wanted = Wanted::new(&data, &[u8::MAX; END]);
        for (_, plan) in plan::plans(&wanted, &Judge::new(measure, b""), 0) {
            check(&plan, &wanted, 0..END);
            assert!(plan.cycles <= CYCLES_PER_SECOND);
        }
        check(&plan::fewest_tokens(&wanted), &wanted, 0..END);
    }
}

#[test]
fn a_cart_full_of_noise_unpacks_within_a_second() {
    let (mut data, mut rng) = (Data::default(), Rng::seed_from_u64(0));
    data.fill_with(|| rng.random::<u8>() & 0x31);
    let wanted = Wanted::new(&data, &[u8::MAX; END]);
    let (_, plan) = plan::plans(&wanted, &Judge::new(Measure::Chars, b""), 0).swap_remove(0);
    check(&plan, &wanted, 0..END);
    assert!(plan.cycles <= CYCLES_PER_SECOND);
}

#[test]
fn turned_tiles_are_stored_once() {
    let mut rng = Rng::seed_from_u64(0);
    for side in [8, 16] {
        let tile: Vec<u8> = (0..side * side).map(|_| rng.random_range(0..16)).collect();
        let mut data = Data::default();
        for turn in 0..Turn::ALL {
            let pixels = Turn(turn).apply(&tile, side).into_iter().enumerate();
            pixels.for_each(|(at, colour)| data.set_pixel(usize::from(turn) * side + at % side, at / side, colour));
        }
        let wanted = Wanted::new(&data, &[u8::MAX; END]);
        for turns in [Turn::FLIPS, Turn::ALL] {
            let sharing = copies::share(&wanted, side, turns).unwrap();
            assert!(sharing.rest.needed(0..END).count() <= side * side / 2 * usize::from(Turn::ALL / turns));
            check(&Snippet::join([&plan::fewest_tokens(&sharing.rest), &sharing.copier]), &wanted, 0..END);
        }
        let (cost, _) = plan::plans(&wanted, &Judge::new(Measure::Chars, b""), 0).swap_remove(0);
        assert!(cost as usize / 8 < side * side / 2 + 280, "{cost} bits");
    }
}

/// A cart in which no two bytes are alike for long, and every sound and pattern plays.
fn busy_data() -> Data {
    let mut data = Data::default();
    data.iter_mut().enumerate().for_each(|(address, byte)| *byte = (address % 251 + 1) as u8);
    data
}

fn visible(code: &str, data: &Data) -> Vec<usize> {
    let usage = Usage::of(&syntax::parse(&crate::p8scii::encode(code)).unwrap(), data).unwrap();
    (0..END).filter(|&address| usage.visible[address] != 0).collect()
}

/// The sprites of which any pixel can be seen.
fn sprites(code: &str, data: &Data) -> Vec<usize> {
    let mut sprites: Vec<_> =
        visible(code, data).iter().filter(|&&at| at < MAP).map(|at| at / 512 * 16 + at % 64 / 4).collect();
    sprites.sort_unstable();
    sprites.dedup();
    sprites
}

#[test]
fn only_sprites_that_can_be_drawn_are_kept() {
    let data = busy_data();
    assert_eq!(sprites("circ(1,2)", &data), [0; 0]);
    assert_eq!(sprites("spr(1,0,0,2,1.5)", &data), [1, 2, 17, 18]);
    assert_eq!(sprites("draw=spr function f(n) draw(4+n%3,0,rnd(9)) end f(t())", &data), [4, 5, 6]);
    assert_eq!(sprites("sspr(8,0,9,1,0,0) x=sget(127,127)", &data), [1, 2, 255]);
    assert_eq!(sprites("x=@4+peek2(11)", &data), [1, 2, 3]);
    for anything in [
        "spr(dget(0))",
        "foreach({1},spr)",
        "spr(unpack(split(stat(4))))",
        "poke(0x5f55,0)",
        "?stat(4)",
        "_ENV.spr(dget(0))",
    ] {
        assert_eq!(sprites(anything, &data).len(), 256, "{anything}");
    }
}

#[test]
fn the_map_keeps_the_sprites_that_it_can_draw() {
    let mut data = Data::default();
    [data[cell(0, 0)], data[cell(2, 0)], data[cell(20, 0)]] = [1, 2, 3];
    assert_eq!(sprites("map(0,0,0,0,2,1)", &data), [1]);
    assert_eq!(sprites("map()", &data), [1, 2]);
    assert_eq!(sprites("camera(40) map()", &data), [1, 2, 3]);
    assert_eq!(sprites("mset(0,0,9) map(0,0,0,0,1,1)", &data), [1, 9]);
    assert_eq!(sprites("poke(0x2000,9) map(0,0,0,0,1,1)", &data).len(), 255);
    assert_eq!(visible("x=fget(mget(1,0)%2,0)", &data), [MAP + 1, FLAGS, FLAGS + 1]);
}

#[test]
fn only_sounds_that_can_be_heard_are_kept() {
    let mut data = Data::default();
    data[MUSIC..][..12].copy_from_slice(&[0x89, 0x42, 0x43, 0x44, 10, 0xc2, 0x43, 0x44, 11, 0x42, 0x43, 0x44]);
    data[SFX + 20 * SFX_LEN..][..2].copy_from_slice(&0x8ac0u16.to_le_bytes());
    let sounds = |code| {
        let mut sounds: Vec<_> =
            visible(code, &data).iter().filter_map(|at| Some(at.checked_sub(SFX)? / SFX_LEN)).collect();
        sounds.dedup();
        sounds
    };
    assert_eq!(sounds("sfx(-1) music(-1)"), [0; 0]);
    assert_eq!(sounds("music(1)"), [9, 10]);
    assert_eq!(sounds("sfx(20)"), [3, 20]);
    assert_eq!(sounds(r#"?"\a12""#), [12]);
    assert_eq!(sounds("poke(0x3100,1) music(2)").len(), SOUNDS);
}

fn embedded(code: &str, data: &Data) -> Result<Tree, Error> {
    let options = Options { measure: Measure::Tokens, effort: 0 };
    Ok(embed(&syntax::parse(code.as_bytes()).unwrap(), data, options)?.swap_remove(0))
}

#[test]
fn reload_finds_the_data_again() {
    let data = busy_data();
    let reloads = [
        "reload(0,8,4)",
        "reload()",
        "poke(0x8008,1) reload(0,8,4)",
        "memcpy,poke,unpack,min=nil f=reload f(1.5,'17150.5',9)",
        "reload(0,-2,9) reload(nil,5)",
    ];
    for reload in reloads {
        let code = format!("local copy=memcpy memset(0,0,16) {reload} copy(0x4300,0,16)");
        let source = run(&syntax::parse(code.as_bytes()).unwrap(), &data);
        let built = run(&embedded(&code, &data).unwrap(), &Data::default());
        assert_eq!(built.memory()[END..][..16], source.memory()[END..][..16], "{reload}");
    }
}

#[test]
fn a_cart_that_saves_to_itself_is_refused() {
    let error = embedded("x=1 cstore(0,0,8)", &busy_data()).unwrap_err();
    assert!(error.message.ends_with("--keep-data") && error.span.start == 4, "{error:?}");
    assert!(embedded("cstore(0,0,8,'other.p8')", &busy_data()).is_ok());
}
