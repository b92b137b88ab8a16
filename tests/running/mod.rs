//! `run`, `verify` and `play` as a user runs them.

use std::fs;

use insta::assert_snapshot;

use super::{Ran, command, folder, json, kilocart};

/// A dot that the arrows move, and a prize that only shows far to the right.
fn walker(prize: u8) -> String {
    format!(
        "x=0\nfunction _update()\n if(btn(1))x+=1\nend\nfunction _draw()\n cls()\n pset(x,9,7)\n \
         if x>40 then\n  pset(3,4,{prize})\n end\n if x<0 then\n  cls(8)\n  cls(9)\n end\nend\n"
    )
}

#[test]
fn run_prints_only_what_printh_wrote() {
    let folder = folder(&[("a.lua", "printh'♥ \\27[2j' ?'on screen'\nprinth('x','log.txt')")]);
    let ran = kilocart(&folder, &["run", "a.lua"]);
    assert_eq!((ran.status, ran.err.as_str()), (0, ""));
    assert!(ran.out.starts_with("♥ ") && ran.out.ends_with("[2j\n") && !ran.out.contains('\x1b'), "{:?}", ran.out);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn run_takes_a_seed_a_length_and_a_recording() {
    let cart = "printh(rnd(999)) function _draw() printh(btn()) end";
    let folder = folder(&[("a.lua", cart), ("in.txt", "kilocart-input 1\nseed 5\n1 -\n2 RX\n")]);
    let out = |args: &[&str]| kilocart(&folder, &[&["run", "a.lua"], args].concat()).out;
    assert_eq!(out(&[]).lines().count(), 301);
    assert_eq!(out(&["--input", "in.txt"]), out(&["--seed", "5", "--frames", "1"]) + "34\n34\n");
    assert_ne!(out(&["--frames", "1"]), out(&["--seed", "5", "--frames", "1"]));
}

#[test]
fn run_saves_pictures() {
    let folder = folder(&[("a.lua", "function _draw() cls(t()*30) end")]);
    let ran = kilocart(&folder, &["run", "a.lua", "--frames", "5", "--png", "a.png", "--gif", "a.gif", "--scale", "2"]);
    assert_eq!(ran.status, 0);
    let last = image::open(folder.path().join("a.png")).unwrap().into_rgb8();
    assert_eq!((last.dimensions(), last[(255, 255)].0), ((256, 256), kilocart::palette::COLOURS[5]));
    let gif = gif::Decoder::new(fs::File::open(folder.path().join("a.gif")).unwrap()).unwrap();
    assert_eq!(gif.into_iter().map(|frame| frame.unwrap().delay).collect::<Vec<_>>(), [3, 3, 4, 3, 3]);
}

#[test]
fn a_runtime_error_shows_its_line_and_its_callers() {
    let folder =
        folder(&[("a.lua", "function hit(e)\n return e.hp\nend\nfunction _update()\n printh'before' hit()\nend")]);
    assert_snapshot!("run_error", kilocart(&folder, &["run", "a.lua"]));
}

#[test]
fn an_endless_loop_ends_with_a_message() {
    let folder = folder(&[("a.lua", "while true do cls() end")]);
    assert_snapshot!("run_endless", kilocart(&folder, &["run", "a.lua", "--frames", "3"]));
    assert_snapshot!("verify_unknown", kilocart(&folder, &["verify", "a.lua", "a.lua"]));
}

#[test]
fn bad_input_is_refused_with_its_place() {
    let folder = folder(&[("a.lua", "x=1"), ("in.txt", "kilocart-input 1\nlots R")]);
    let ran = kilocart(&folder, &["run", "a.lua", "--input", "in.txt"]);
    assert!(ran.status == 2 && ran.err.contains("in.txt: line 2: expected a number of frames"), "{}", ran.err);
    assert_eq!(kilocart(&folder, &["run", "a.lua", "--png", "a.lua"]).status, 2);
    assert_eq!(fs::read_to_string(folder.path().join("a.lua")).unwrap(), "x=1");
}

#[test]
fn verify_reports_what_it_covered() {
    let folder = folder(&[("a.lua", &walker(8))]);
    let verify = |more: &[&str]| kilocart(&folder, &[&["verify", "a.lua", "a.lua", "--frames", "2000"], more].concat());
    assert_snapshot!("verify_same", verify(&[]));
    assert_snapshot!("verify_json", format!("{:#}", json(&verify(&["--json"]))));
}

#[test]
fn verify_explains_a_difference_and_saves_it() {
    let folder = folder(&[("a.lua", &walker(8)), ("b&c.lua", &walker(9))]);
    let ran = kilocart(&folder, &["verify", "a.lua", "b&c.lua", "--frames", "2000", "--junit", "out.xml"]);
    assert_eq!(ran.status, 1);
    assert_snapshot!(ran.out, @r"
    different on frame 40: 1 pixel differs; at 3,4 the first cart has colour 8 and the second 9
    the first cart drew that pixel at a.lua:9
    the second cart drew that pixel at b&c.lua:9
    saved b&c.difference.txt
    saved b&c.difference.png
    ");
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(read("b&c.difference.txt"), "kilocart-input 1\nseed 0\n41 R\n");
    assert!(
        read("out.xml").contains(r#"name="b&#38;c.lua">"#) && read("out.xml").contains("<failure message=\"different")
    );

    let picture = image::open(folder.path().join("b&c.difference.png")).unwrap().into_rgb8();
    let marks = [3, 135, 267].map(|x| picture[(3 * x, 12)].0);
    assert_eq!(marks, [8, 9, 8].map(|colour| kilocart::palette::COLOURS[colour]));

    let again =
        ["verify", "a.lua", "b&c.lua", "--frames", "1", "--input", "b&c.difference.txt", "--record", "again.txt"];
    assert_eq!(kilocart(&folder, &again).status, 1);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only X11 can be taken away")]
fn play_says_when_there_is_no_display() {
    let folder = folder(&[("a.lua", "x=1")]);
    let ran = Ran::from(command(&folder, &["play", "a.lua"]).env_remove("DISPLAY").output().unwrap());
    assert_snapshot!("play_no_display", ran);
}

#[test]
fn play_lists_its_keys() {
    assert_snapshot!("play_help", kilocart(&folder(&[]), &["play", "--help"]));
}
