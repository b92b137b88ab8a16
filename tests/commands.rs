//! `size`, `build` and `pack` as a user runs them.

mod inputs;
mod reporting;
mod running;
mod stopping;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use insta::assert_snapshot;
use serde_json::Value;
use tempfile::TempDir;

const GAME: &str = "pico-8 cartridge // http://www.pico-8.com
version 42
__lua__
-- little game
-- by nobody
function _draw()
 cls(1)
 spr(1,60+cos(t())*9,60)
end
__gfx__
0000000008800880
0000000088888888
0000000008888880
";

struct Ran {
    status: i32,
    out: String,
    err: String,
}

/// The exit status and both streams, for a snapshot.
impl std::fmt::Display for Ran {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "status {}\n--- out\n{}--- err\n{}", self.status, self.out, self.err)
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), out, err }
    }
}

/// The text with `N` for each number, and single spaces.
fn without_numbers(text: &str) -> String {
    let word = |word: &str| if word.starts_with(|ch: char| ch.is_ascii_digit()) { "N" } else { word }.to_owned();
    text.lines().map(|line| line.split_whitespace().map(word).collect::<Vec<_>>().join(" ") + "\n").collect()
}

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
    }
    folder
}

fn command(folder: &TempDir, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kilocart"));
    command.current_dir(folder).args(args);
    command
}

fn kilocart(folder: &TempDir, args: &[&str]) -> Ran {
    command(folder, args).output().unwrap().into()
}

fn build(folder: &TempDir, args: &[&str]) -> Ran {
    kilocart(folder, &[&["build", "--effort", "quick"], args].concat())
}

fn json(ran: &Ran) -> Value {
    serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{}", ran.err))
}

fn assert_refused(ran: &Ran, words: &str) {
    assert!(ran.status == 2 && ran.out.is_empty() && ran.err.contains(words), "{}: {}", ran.status, ran.err);
}

#[test]
fn size_gives_the_four_measures() {
    let sizes = json(&kilocart(&folder(&[("a.lua", "?\"♥\"\n")]), &["size", "a.lua", "--json"]));
    assert_eq!(["chars", "bytes", "tokens", "compressed"].map(|name| sizes[name].as_u64().unwrap()), [4, 6, 2, 4]);
}

#[test]
fn the_limit_is_inclusive_and_a_cart_over_it_is_still_written() {
    let folder = folder(&[("Mön jeu.P8", GAME)]);
    let built = json(&build(&folder, &["Mön jeu.P8", "--json"]));
    assert_eq!((&built["check"]["outcome"], &built["withdrawn"]), (&Value::from("same"), &Value::Array(Vec::new())));
    let size = built["compressed"].as_u64().unwrap();
    let exact = build(&folder, &["Mön jeu.P8", "--limit", &size.to_string()]);
    assert!(exact.status == 0 && exact.out.ends_with(&format!("{size} of {size} compressed bytes, 0 to spare\n")));
    let over = build(&folder, &["Mön jeu.P8", "--limit", "9", "-o", "over.p8"]);
    assert!(over.status == 1 && over.out.ends_with(&format!("{} too many\n", size - 9)));
    let [default, named] =
        ["Mön jeu.min.p8", "over.p8"].map(|name| fs::read_to_string(folder.path().join(name)).unwrap());
    assert!(default == named && !default.contains("__gfx__"));
}

#[test]
fn every_format_plays_like_the_source() {
    let folder = folder(&[("a.p8", GAME)]);
    for name in ["b.p8", "b.p8.png", "b.p8.rom", "b.lua"] {
        assert_eq!(build(&folder, &["a.p8", "-o", name]).status, 0);
        assert_eq!(kilocart(&folder, &["verify", "a.p8", name, "--frames", "20"]).status, 0, "{name}");
    }
    let picture = kilocart::cart::read(&folder.path().join("b.p8.png"), &|path| fs::read(path)).unwrap();
    assert!(picture.label.unwrap().contains(&8), "the label is a frame of the game");
}

#[test]
fn an_input_is_never_overwritten() {
    let folder = folder(&[("a.p8", "#include lib/b.lua"), ("lib/b.lua", "?1")]);
    for output in ["a.p8", "lib/../lib/b.lua"] {
        assert_refused(&build(&folder, &["a.p8", "-o", output]), "never overwritten");
    }
    assert_eq!(fs::read_to_string(folder.path().join("lib/b.lua")).unwrap(), "?1");
}

#[test]
fn bad_input_leaves_the_old_output_whole() {
    let folder =
        folder(&[("a.lua", "x=1\n#include b.lua"), ("b.lua", "\n♥=(\u{1b}[2J"), ("a.min.p8", "old"), ("g.p8", GAME)]);
    let ran = build(&folder, &["a.lua"]);
    assert_refused(&ran, "b.lua:2:4");
    assert!(!ran.err.contains('\u{1b}'));
    assert_eq!(fs::read_to_string(folder.path().join("a.min.p8")).unwrap(), "old");
    assert_refused(&build(&folder, &["missing.p8"]), "missing.p8: cannot be read");
    assert_refused(&build(&folder, &["g.p8", "-o", "no/such/folder.p8"]), "cannot be written");
    assert_refused(&build(&folder, &["g.p8", "-o", "g.txt"]), "must end in .p8");
    assert_refused(&build(&folder, &["g.p8", "-o", "g.lua", "--keep-data"]), "cannot hold the cart's data");
}

#[test]
fn an_include_from_outside_the_folder_is_named() {
    let folder =
        folder(&[("game/a.lua", "#include b.lua\n#include ../secret.lua"), ("game/b.lua", ""), ("secret.lua", "")]);
    let ran = kilocart(&folder, &["size", "game/a.lua"]);
    assert!(
        ran.status == 0 && ran.err.contains("secret.lua, which is outside") && !ran.err.contains("b.lua"),
        "{}",
        ran.err
    );
}

fn save_dot(path: &Path, colour: [u8; 3]) {
    image::RgbImage::from_pixel(3, 2, image::Rgb(colour)).save(path).unwrap();
}

#[test]
fn numbered_pictures_pack_in_the_order_of_their_numbers() {
    let folder =
        folder(&[("art/notes.txt", ""), ("a.lua", "#include dot.lua\nfor n=1,3 do draw_dot(n) printh(pget(2,1)) end")]);
    for (number, colour) in [(1, 8), (2, 9), (10, 12)] {
        save_dot(&folder.path().join(format!("art/Dot_{number}.png")), kilocart::palette::COLOURS[colour]);
    }
    let packed = json(&kilocart(&folder, &["pack", "art", "-o", "dot.lua", "--json"]));
    assert_eq!((&packed["stages"][0]["count"], &packed["changed_pixels"]), (&Value::from(3), &Value::from(0)));
    assert!(packed["format"] == 1 && folder.path().join("dot.preview.gif").exists());
    assert_eq!(kilocart(&folder, &["run", "a.lua"]).out, "8\n9\n12\n");

    save_dot(&folder.path().join("odd.png"), [250, 0, 70]);
    assert_refused(&kilocart(&folder, &["pack", "odd.png"]), "--nearest");
    assert_eq!(kilocart(&folder, &["pack", "odd.png", "--nearest"]).status, 0);
}

#[test]
fn pack_says_what_each_stage_saved() {
    let folder = folder(&[]);
    fs::write(folder.path().join("flap.gif"), include_bytes!("../examples/jam/flap.gif")).unwrap();
    assert_snapshot!("pack", kilocart(&folder, &["pack", "flap.gif", "--tile", "8", "--lossy", "1"]));
    save_dot(&folder.path().join("odd.png"), [250, 0, 70]);
    assert_snapshot!("pack_off_palette", kilocart(&folder, &["pack", "odd.png"]));
}

#[test]
fn completions_offer_every_command() {
    let script = kilocart(&folder(&[]), &["completions", "fish"]).out;
    let offers = script.lines().filter_map(|line| line.split_once("needs_command\" -f -a ")).map(|(_, offer)| offer);
    assert_snapshot!("completions", offers.collect::<Vec<_>>().join("\n"));
}
