//! Files as people save them give the same result as clean ones.

use image::{DynamicImage, ImageFormat};

use super::*;

const BODY: &str = "__lua__
-- ok
#include lib/é x.lua
function _draw()
 spr(0)
 if(btn(⬅️) or btn(🅾️))printh(Word..#[[a
b]])
end
__gfx__
0770
7007
";
const LIBRARY: &str = "Word='♥'\nprinth(Word)\n";

/// The same text from several editors.
fn encodings(text: &str) -> [Vec<u8>; 6] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect();
    [
        format!("\u{feff}{text}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        text.trim_end().into(),
    ]
}

/// A folder with the cart `a.p8`, and the cart's text.
fn game() -> (TempDir, String) {
    let cart = format!("{HEADER}{BODY}");
    (folder(&[("a.p8", &cart), ("lib/é x.lua", LIBRARY)]), cart)
}

/// The code that a cart builds into without a warning.
fn built(folder: &TempDir, name: &str) -> String {
    let ran = build(folder, &[name, "-o", "out.lua"]);
    assert_eq!((ran.status, ran.err.as_str()), (0, ""));
    String::from_utf8(get(folder, "out.lua")).unwrap()
}

#[test]
fn carts_and_includes_in_any_encoding() {
    let (folder, cart) = game();
    let clean = run(&folder, "expand {}", "a.p8").out;
    assert!(clean.contains('♥') && clean.contains("__gfx__"));
    for (cart, library) in encodings(&cart).into_iter().zip(encodings(LIBRARY)) {
        put(&folder, "a.p8", cart);
        put(&folder, "lib/é x.lua", library);
        assert_eq!(run(&folder, "expand {}", "a.p8").out, clean);
    }
}

#[test]
fn untidy_carts_build_into_the_same_code() {
    let (folder, cart) = game();
    let clean = built(&folder, "a.p8");
    for (tidy, untidy) in [
        ("lib/é", "lib\\é"),
        ("\u{fe0f}", ""),
        ("Word", "𝘸ord"),
        ("-- ok", "-- “naïve” 🎮 日本語 \u{a0}\u{2028}\u{feff}\u{202e} Ѝ ⬅"),
        ("0770\n", &format!("{:0<128}\n", "0770")),
        ("0770\n", &format!("{:0<128} 01\n", "0770")),
        ("7007\n", "7007\n0\n\n__map__\n__sfx__\n"),
        ("__gfx__", "__change_mask__\nzz\n__meta:notes__\n#include nothing\n__gfx__"),
    ] {
        put(&folder, "Mön jeu.P8", cart.replace(tidy, untidy));
        assert_eq!(built(&folder, "Mön jeu.P8"), clean, "{untidy}");
    }
}

#[test]
fn meta_sections_reach_the_output() {
    let meta = "__meta:notes__\none é\n\nthree\n";
    let folder = folder(&[("a.p8", &format!("{HEADER}__lua__\n?1\n{meta}"))]);
    assert_eq!(build(&folder, &["a.p8"]).status, 0);
    assert!(get(&folder, "a.min.p8").ends_with(meta.as_bytes()));
}

#[test]
fn endings_in_capitals() {
    let folder = folder(&[("A.LUA", "printh(6*7)")]);
    for name in ["Ü b.P8", "Ü b.P8.PNG", "Ü b.P8.ROM"] {
        assert_eq!(build(&folder, &["A.LUA", "-o", name]).status, 0);
        assert_eq!(run(&folder, "run {}", name).out, "42\n");
    }
    assert!(get(&folder, "Ü b.P8.PNG").starts_with(b"\x89PNG"));
}

#[test]
fn recordings_and_reports_in_any_encoding() {
    let (folder, _) = game();
    for recording in encodings("kilocart-input 1\n1 - # é\n1 L\n") {
        put(&folder, "in.txt", recording);
        assert_eq!(run(&folder, "run a.p8 --input {}", "in.txt").out, "♥\n♥3\n");
    }
    let report = run(&folder, "size {} --json", "a.p8");
    for saved in encodings(&report.out) {
        put(&folder, "a.JSON", saved);
        assert_eq!(json(&run(&folder, "size {} --json", "a.JSON")), json(&report));
    }
}

#[test]
fn sprites_in_any_kind_of_png() {
    let folder = folder(&[("a.lua", "--@sprites art\\é x.PNG\nprinth(sget(1,1)..sget(2,1))"), ("art/notes", "")]);
    let path = folder.path().join("art/é x.PNG");
    put(&folder, "art/é x.PNG", kilocart::console::film::png(&[9; 4], 2, 1).unwrap());
    assert_eq!(run(&folder, "run {}", "a.lua").out, "90\n");
    let indexed = image::open(&path).unwrap();
    for picture in [DynamicImage::from(indexed.to_rgb8()), indexed.to_rgba8().into(), indexed.to_rgba16().into()] {
        picture.save_with_format(&path, ImageFormat::Png).unwrap();
        assert_eq!(run(&folder, "run {}", "a.lua").out, "90\n");
    }
}

#[test]
fn shrinko8s_comments_keep_what_they_name() {
    let game = "hero={speed=rnd(),power=rnd()} foe={} foe.armour=rnd() score=0 tick_a=0 tick_b=0
        function _update()
         score+=1 tick_a+=score tick_b+=tick_a hero.speed+=1 hero.power+=hero.speed foe.armour+=hero.power
         printh(tick_b..foe.armour)
        end";
    for (hint, kept) in [
        ("--$keep: by me", &["--by me"][..]),
        ("--$preserve: score, *.speed", &["score", "speed"]),
        ("--$preserve: tick_*, foe.*", &["tick_a", "tick_b", "armour"]),
        ("--$preserve: *.*, !*.sp*, *_*, !tick_a, *=*.*", &["tick_b", "power", "armour"]),
    ] {
        let code = built(&folder(&[("a.lua", &format!("{hint}\n{game}"))]), "a.lua");
        let names = ["--by me", "score", "tick_a", "tick_b", "speed", "power", "armour"];
        assert_eq!(names.into_iter().filter(|name| code.contains(name)).collect::<Vec<_>>(), kept, "{code}");
    }
}
