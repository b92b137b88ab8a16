//! Bad input gets a clear error and exit status 2, and leaves the old output whole.

use super::*;
use crate::GAME;

#[track_caller]
fn every_command_refuses(folder: &TempDir, name: &str, words: &str) {
    put(folder, "out.p8", "old");
    assert_refused(&build(folder, &[name, "-o", "out.p8"]), words);
    assert_eq!(get(folder, "out.p8"), b"old");
    for command in PARSERS.iter().chain(&MEASURERS) {
        assert_refused(&run(folder, command, name), words);
    }
}

#[test]
fn a_cut_or_damaged_text_cart() {
    let folder = folder(&[("empty.p8", ""), ("head.p8", &GAME[..50]), ("digit.p8", &GAME.replace("088888888", "0?"))]);
    every_command_refuses(&folder, "empty.p8", "is cut short");
    every_command_refuses(&folder, "head.p8", "is cut short");
    every_command_refuses(&folder, "digit.p8", "`?` is not a digit of the __gfx__ section");
    put(&folder, "code.p8", &GAME[..GAME.find("cos").unwrap()]);
    for command in PARSERS {
        assert_refused(&run(&folder, command, "code.p8"), "found the end of the code");
    }
}

#[test]
fn a_cut_or_damaged_binary_cart() {
    let folder = folder(&[("a.p8", GAME)]);
    assert_eq!(build(&folder, &["a.p8", "-o", "a.p8.png"]).status, 0);
    assert_eq!(build(&folder, &["a.p8", "-o", "code.p8.rom"]).status, 0);
    assert_eq!(build(&folder, &["a.p8", "-o", "whole.p8.rom", "--keep-data"]).status, 0);
    for (name, len, words) in [
        ("a.p8.png", 900, "is not a readable picture"),
        ("code.p8.rom", 30, "its code cannot be unpacked"),
        ("whole.p8.rom", 9000, "is cut short"),
        ("whole.p8.rom", 0x4310, "is cut short"),
    ] {
        let cut = format!("cut-{name}");
        put(&folder, &cut, &get(&folder, name)[..len]);
        every_command_refuses(&folder, &cut, words);
    }

    let mut picture = image::open(folder.path().join("a.p8.png")).unwrap().into_rgba8();
    picture[(9, 9)].0[0] ^= 1;
    picture.save(folder.path().join("edited.p8.png")).unwrap();
    every_command_refuses(&folder, "edited.p8.png", "fails its checksum");
    put(&folder, "renamed.p8", get(&folder, "a.p8.png"));
    every_command_refuses(&folder, "renamed.p8", "is not text");
}

#[test]
fn a_png_that_is_no_cart() {
    let folder = folder(&[("page.p8.png", "<html>not found</html>")]);
    every_command_refuses(&folder, "page.p8.png", "is not a readable picture");
    put_picture(&folder, "screen.png", 128, 128);
    every_command_refuses(&folder, "screen.png", "is not a cart: a .p8.png is 160x205 pixels");
    put_picture(&folder, "plain.p8.png", 160, 205);
    every_command_refuses(&folder, "plain.p8.png", "is not a cart");
}

#[test]
fn an_include_that_is_missing_circular_or_a_folder() {
    let folder = folder(&[
        ("missing.lua", "#include gone.lua"),
        ("ring.lua", "#include lib/back.lua"),
        ("lib/back.lua", "#include ..\\ring.lua"),
        ("folder.lua", "#include lib"),
    ]);
    every_command_refuses(&folder, "missing.lua", "gone.lua: cannot be read");
    every_command_refuses(&folder, "ring.lua", "ring.lua: includes itself");
    every_command_refuses(&folder, "folder.lua", "not an ordinary file");
}

#[test]
fn a_cut_report_or_recording() {
    let folder = folder(&[("a.lua", "?1"), ("a.json", "{\"format\": 1, \"cha"), ("in.txt", "kilocart-in")]);
    assert_refused(&run(&folder, "diff {} a.lua", "a.json"), "a.json: is not a saved report");
    assert_refused(&run(&folder, "run a.lua --input {}", "in.txt"), "in.txt: line 1: this is not a recording");
}

/// These fail even for a user whom permissions do not bind.
#[test]
fn a_place_that_cannot_be_written() {
    let folder = folder(&[("a.lua", "?1"), ("a.min.p8", "old"), ("taken.p8/inside", "")]);
    put_picture(&folder, "dot.png", 1, 1);
    for place in ["gone/b.p8", "a.lua/b.p8", "taken.p8"] {
        for command in ["build a.lua -o {}", "run a.lua --png {}", "run a.lua --gif {}", "pack dot.png -o {}"] {
            assert_refused(&run(&folder, command, place), "cannot be written");
        }
    }
    assert_refused(&build(&folder, &["a.lua", "--report", "gone/b.html"]), "cannot be written");
    assert_eq!(get(&folder, "a.min.p8"), b"old");
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_midway_leaves_the_old_file() {
    let folder = folder(&[("a.lua", "?1"), ("out.p8.png", "old")]);
    let ran = run_after(&folder, "trap '' XFSZ; ulimit -f 1", "build a.lua --effort quick -o out.p8.png");
    assert_refused(&ran, "cannot be written");
    assert_eq!((get(&folder, "out.p8.png"), fs::read_dir(&folder).unwrap().count()), (b"old".to_vec(), 2));
}
