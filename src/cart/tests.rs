use std::io::{Cursor, ErrorKind};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::layout::*;
use super::*;

const HEADER: &str = "pico-8 cartridge // http://www.pico-8.com\nversion 42\n";

/// Reads the first of these files.
fn load(files: &[(&str, &[u8])]) -> Result<Cart, Error> {
    let find = |path: &Path| files.iter().find(|file| Path::new(file.0) == path).map(|file| file.1.to_vec());
    read(Path::new(files[0].0), &|path| find(path).ok_or(ErrorKind::NotFound.into()))
}

fn p8(body: &str) -> Vec<u8> {
    format!("{HEADER}{body}").into_bytes()
}

fn code(files: &[(&str, &[u8])]) -> String {
    p8scii::decode(&load(files).unwrap().code)
}

/// The message, and the text that it points at.
fn error(files: &[(&str, &[u8])]) -> (String, String) {
    let error = load(files).unwrap_err();
    (error.to_string(), error.excerpt.map(|excerpt| excerpt.0.text[excerpt.1].into()).unwrap_or_default())
}

fn png(width: u32, pixels: &[[u8; 4]]) -> Vec<u8> {
    let image = image::RgbaImage::from_raw(width, pixels.len() as u32 / width, pixels.concat()).unwrap();
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

#[test]
fn sections_land_at_their_addresses() {
    let file = p8(
        "__lua__\nx=1\n__gfx__\n12\n0f\n__gff__\n0a\n__map__\n001f\n__sfx__\n0123456721b53\n__music__\n05 01424344\n",
    );
    let cart = load(&[("a.p8", &file)]).unwrap();
    assert_eq!(cart.code, b"x=1");
    assert_eq!([cart.data[0], cart.data[64], cart.data[FLAGS], cart.data[cell(1, 0)]], [0x21, 0xf0, 0x0a, 0x1f]);
    assert_eq!(cart.data[SFX + NOTES_LEN..][..4], [0x01, 0x23, 0x45, 0x67]);
    assert_eq!(cart.data[SFX..][..2], (0x21u16 | 3 << 6 | 5 << 9 | 3 << 12 | 1 << 15).to_le_bytes());
    assert_eq!(cart.data[MUSIC..][..4], [0x81, 0x42, 0xc3, 0x44]);
}

#[test]
fn files_as_people_save_them() {
    let clean = format!("{HEADER}__lua__\n-- é 🎮\nx=⬅️+_ENV.y\n__gfx__\n0770\n");
    let expected = load(&[("a.p8", clean.as_bytes())]).unwrap();
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(bytes).collect();
    let variants: [Vec<u8>; 8] = [
        format!("\u{feff}{clean}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        clean.replace('\n', "\r\n").into(),
        clean.trim_end().into(),
        clean.replace('\u{fe0f}', "").replace("ENV", "𝘦𝘯𝘷").into(),
        format!("\n{clean}\n\n__change_mask__\nzz\n__meta:notes__\nhi\n").into(),
        clean.replace("__gfx__", "__gfx__ \n").replace("0770", "077 ").into(),
    ];
    for variant in variants {
        let cart = load(&[("Mön jeu.P8", &variant)]).unwrap();
        assert_eq!((&cart.code, &cart.data), (&expected.code, &expected.data));
    }
}

#[test]
fn old_carts_hold_glyphs_as_single_bytes() {
    assert_eq!(load(&[("a.p8", b"btn(\x8b)")]).unwrap().code, b"btn(\x8b)");
}

#[test]
fn includes_files_carts_and_tabs() {
    let library = p8("__lua__\na=0\n-->8\nb=1\n-->8\nc=2\n__gfx__\n77\n");
    let binary = write(&Cart::from_code("d=3"), Format::Rom).unwrap();
    let main = b"#include lib\\x.lua -- note\n #INCLUDE l.p8:1\n#include r.p8.rom\n--[[\n#include no\n]]n=\n#includes";
    let files = [
        ("m.lua", &main[..]),
        ("lib/x.lua", b"#include y.lua\n"),
        ("lib/y.lua", b"y=1\n"),
        ("l.p8", &library),
        ("r.p8.rom", &binary),
    ];
    assert_eq!(code(&files), "y=1\n b=1\nd=3\n--[[\n#include no\n]]n=\n#includes");
    assert!(load(&files).unwrap().data.is_blank());
}

#[test]
fn offsets_lead_back_to_their_files() {
    let main = p8("__lua__\n♥=⬅️ a\r\n#include i.lua\nc");
    let cart = load(&[("m.p8", &main), ("i.lua", "\n★ b".as_bytes())]).unwrap();
    let place = |letter| cart.sources.locate(cart.code.iter().position(|&byte| byte == letter).unwrap()).unwrap();
    assert_eq!(place(b'a'), (Path::new("m.p8"), 4, 6));
    assert_eq!(place(b'b'), (Path::new("i.lua"), 2, 3));
    assert_eq!(place(b'c'), (Path::new("m.p8"), 6, 1));
    assert_eq!(cart.sources.locate(cart.code.len()), Some((Path::new("m.p8"), 6, 2)));
    let (file, range) = cart.sources.range(0..2).unwrap();
    assert_eq!(&file.text[range], "♥=");
}

#[test]
fn bad_includes_point_at_their_line() {
    let missing = error(&[("a.lua", b"x=1\n#include b.lua\n")]);
    assert_eq!(missing, ("b.lua: cannot be read: entity not found".into(), "#include b.lua".into()));
    let circular = error(&[("a.lua", b"#include b.lua"), ("b.lua", b"#include x/../a.lua")]);
    assert!(circular.0.ends_with("a.lua: includes itself"), "{circular:?}");
    assert_eq!(error(&[("a.lua", b"#include b.p8:2"), ("b.p8", b"x=1")]).0, "b.p8: has no tab 2");
    assert_eq!(error(&[("a.lua", b"#include")]).0, "a.lua: expected `#include FILE`");
}

#[test]
fn includes_cannot_multiply_without_end() {
    let many = |name: &str| format!("#include {name}\n").repeat(100).into_bytes();
    let (a, b, big) = (many("b.lua"), many("c.lua"), vec![b'x'; 100_000]);
    assert!(error(&[("a.lua", &a), ("b.lua", &b), ("c.lua", b"")]).0.contains("limit of 1000 includes"));
    assert!(error(&[("a.lua", &a), ("b.lua", &big)]).0.contains("characters of code"));
}

#[test]
fn bad_data_is_pointed_at() {
    assert_eq!(
        error(&[("a.p8", &p8("__map__\n00x1"))]),
        ("a.p8: `x` is not a digit of the __map__ section".into(), "x".into())
    );
    assert_eq!(error(&[("a.p8", &p8("__gff__\n00\n00\n07"))]).1, "7");
    assert!(error(&[("a.p8", b"\x89PNG\0\0")]).0.contains("is not text"));
}

#[test]
fn pictures_that_are_no_carts() {
    assert!(error(&[("a.png", &png(2, &[[0; 4]; 4]))]).0.ends_with("this picture is 2x2"));
    assert!(error(&[("a.png", &png(160, &[[9; 4]; 160 * 205]))]).0.contains("checksum"));
    let cart = write(&Cart::from_code("x=1"), Format::Png).unwrap();
    assert!(error(&[("a.p8.png", &cart[..cart.len() / 2])]).0.contains("not a readable picture"));
}

#[test]
fn sprites_come_from_a_picture() {
    let art = png(2, &[[255, 0, 77, 255], [1, 2, 3, 0]]);
    let cart =
        load(&[("a.p8", &p8("__lua__\n--@sprites my art.png 8 1\n__gfx__\n0\n77777777777")), ("my art.png", &art)])
            .unwrap();
    assert_eq!([7, 8, 9, 10].map(|x| cart.data.pixel(x, 1)), [7, 8, 0, 7]);
    assert_eq!(cart.sources.inputs, [Path::new("a.p8"), Path::new("my art.png")]);
    assert_eq!(
        error(&[("a.lua", b"--@sprites b.png"), ("b.png", &png(1, &[[0; 4], [250, 0, 70, 255]]))]).0,
        "b.png: the pixel at 0,1 is #fa0046, which is not in the palette; the nearest is colour 8, #ff004d"
    );
    assert!(error(&[("a.lua", b"--@sprites b.png 127 0"), ("b.png", &art)]).0.contains("does not fit"));
    assert!(error(&[("a.lua", b"--@sprites b.png 1")]).0.contains("expected"));
}

#[test]
fn old_compression() {
    assert_eq!(decompress(b":c:\0\0\x06\0\0\x0d\x0e\0-\x3c\x13").unwrap(), b"ab-ab-");
}

#[test]
fn the_title_outlives_its_comments() {
    let source = load(&[("a.lua", b"-- my game\n--@keep by me\nx=1")]).unwrap();
    let built = write(&source.with_contents(b"x=1".to_vec(), Data::default()), Format::Text).unwrap();
    assert_eq!(load(&[("b.p8", &built)]).unwrap().title, [&b"my game"[..], b"by me"]);
}

#[test]
fn writing_refuses_to_lose_anything() {
    let mut cart = Cart::from_code("x=[[\n__gfx__\n]]");
    assert_eq!(write(&cart, Format::Text), Err(WriteError::AmbiguousLine(2)));
    for line in ["#include a.lua", "--@sprites are below"] {
        assert_eq!(write(&Cart::from_code(format!("x=1\n{line}")), Format::Text), Err(WriteError::AmbiguousLine(2)));
    }
    cart.data[0] = 1;
    assert_eq!(write(&cart, Format::Lua), Err(WriteError::DataInLua));
    assert_eq!(write(&Cart::from_code(vec![b' '; 70000]), Format::Png), Err(WriteError::TooLong(70000)));
}

#[test]
fn lua_is_written_for_pasting() {
    assert_eq!(write(&Cart::from_code("_ENV"), Format::Lua).unwrap(), "_𝘦𝘯𝘷".as_bytes());
}

#[test]
fn a_rom_without_data_is_its_code() {
    assert_eq!(write(&Cart::from_code("x=1"), Format::Rom).unwrap(), b"x=1");
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_format_reads_back(
        code in prop::collection::vec((1..=255u8).prop_filter("no CR", |&byte| byte != b'\r'), 0..300),
        pokes in prop::collection::vec((0..END, any::<u8>()), 0..2000),
        ink in 1..32u8,
    ) {
        let mut cart = Cart { label: Some(Box::new(std::array::from_fn(|at| at as u8 % 2 * ink))), ..Cart::from_code(code) };
        prop_assert_eq!(&load(&[("a.lua", &write(&cart, Format::Lua)?)])?.code, &cart.code);
        pokes.into_iter().for_each(|(at, byte)| cart.data[at] = byte);
        for (name, format) in [("a.p8", Format::Text), ("a.p8.png", Format::Png), ("a.p8.rom", Format::Rom)] {
            let read = load(&[(name, &write(&cart, format)?)])?;
            prop_assert_eq!((&read.code, &read.data), (&cart.code, &cart.data));
            prop_assert!(format == Format::Rom || read.label == cart.label);
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damaged_streams_give_their_stated_length_or_nothing(old: bool, len in 0..60u8, stream in prop::collection::vec(any::<u8>(), 0..60)) {
        let signature = if old { b":c:\0" } else { b"\0pxa" };
        let stored = [signature, &[0, len, 0, stream.len() as u8 + 8][..], &stream].concat();
        let fits = |code: Vec<u8>| if old { code.len() < usize::from(len) + 17 } else { code.len() == usize::from(len) };
        prop_assert!(decompress(&stored).is_none_or(fits));
    }

    #[test]
    fn odd_text_is_read_or_refused_at_a_place(
        text in r#"(__lua__\n|__sfx__\n|__label__\n|__meta:title__\n|#include |--@sprites |--|\[=?\[|\]\]|["'\\\n\r 0-9g♥é]|a\.lua|:1){0,30}"#,
    ) {
        match load(&[("a.lua", text.as_bytes())]) {
            Ok(cart) => prop_assert!((0..=cart.code.len()).all(|at| cart.sources.locate(at).is_some())),
            Err(error) => prop_assert!(error.excerpt.is_some_and(|excerpt| excerpt.0.text.get(excerpt.1).is_some())),
        }
    }
}
