//! Whole builds through the library: the traps, the examples' sizes, and what a build promises about itself.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use kilocart::cart::{self, Cart};
use kilocart::size::Measure;
use kilocart::{BuildOptions, Built, Effort, p8scii, rewrite};
use rayon::prelude::*;

const MEASURES: [Measure; 3] = [Measure::Compressed, Measure::Chars, Measure::Tokens];

/// The least that shrinko8 1.2.7.4 makes of each example's code with `-m` and any of `-ob`, `-oc` and `-ot`.
const PEER: [(&str, [usize; 3]); 7] = [
    ("blocks", [736, 1400, 578]),
    ("demo", [1211, 2250, 1060]),
    ("invaders", [988, 1807, 813]),
    ("lander", [776, 1265, 578]),
    ("maze", [754, 1426, 541]),
    ("platformer", [763, 1285, 598]),
    ("road", [782, 1286, 616]),
];

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: &Path) -> Cart {
    cart::read(path, &|path: &Path| fs::read(path)).unwrap()
}

fn quick(measure: Measure) -> BuildOptions<'static> {
    BuildOptions { measure, effort: Effort::Quick, keep_data: true, ..BuildOptions::default() }
}

fn build(source: &Cart, options: &BuildOptions) -> Built {
    let built = kilocart::build(source, options).unwrap();
    assert!(built.withdrawn.is_empty(), "{:?}", built.withdrawn);
    built
}

fn printed(code: &[u8]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cart.lua");
    fs::write(&path, p8scii::decode(code)).unwrap();
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_kilocart")).arg("run").arg(path).output().unwrap();
    String::from_utf8(output.stdout).unwrap().lines().map(str::to_owned).collect()
}

/// Each trap breaks under one tempting but wrong rewrite, and says what it must print.
#[test]
fn traps_print_what_they_expect() {
    let paths: Vec<PathBuf> =
        fs::read_dir(in_project("tests/traps")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(paths.len() > 60);
    paths.par_iter().for_each(|path| {
        let (text, source) = (fs::read_to_string(path).unwrap(), read(path));
        let expected: Vec<&str> = text.lines().filter_map(|line| line.strip_prefix("-- expect: ")).collect();
        assert_eq!(printed(&source.code), expected, "{} as written", path.display());
        for measure in MEASURES {
            assert_eq!(
                printed(&build(&source, &quick(measure)).cart.code),
                expected,
                "{} for {measure:?}",
                path.display()
            );
        }
    });
}

#[test]
fn sizes_of_the_examples() {
    let row = |&(name, peer): &(&str, [usize; 3])| {
        let source = read(&in_project(&format!("examples/{name}.p8")));
        let mut row = format!("{name:<12}");
        for (measure, peer) in MEASURES.into_iter().zip(peer) {
            let size = build(&source, &quick(measure)).sizes.get(measure);
            assert!(size <= peer, "{name} for {measure:?}");
            write!(row, "{size:>7} /{peer:>5}").unwrap();
        }
        row
    };
    let rows: Vec<String> = PEER.par_iter().map(row).collect();
    let heading = "quick effort / shrinko8, code only\n                compressed         chars        tokens";
    insta::assert_snapshot!(format!("{heading}\n{}", rows.join("\n")));
}

const SMALL: &[u8] = b"n=0 function _draw() cls() n=n+1 for i=0,9 do circfill(n%128,i*12,3,i) end end";

#[test]
fn the_number_of_cores_makes_no_difference_and_more_effort_is_no_worse() {
    let (source, normal) =
        (Cart::from_code(SMALL), BuildOptions { effort: Effort::Normal, ..quick(Measure::Compressed) });
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| build(&source, &normal))
    };
    let built = on(1);
    assert_eq!(built.cart.code, on(3).cart.code);
    assert!(built.sizes.compressed <= build(&source, &quick(Measure::Compressed)).sizes.compressed);
}

#[test]
fn a_stopped_search_still_gives_a_checked_cart() {
    let options = BuildOptions { effort: Effort::Max, stop: Some(&AtomicBool::new(true)), ..quick(Measure::Chars) };
    let built = build(&Cart::from_code(SMALL), &options);
    assert!(built.check.outcome.is_same() && built.sizes.chars < SMALL.len());
}

#[test]
fn kept_comments_and_names_reach_the_output() {
    let source = Cart::from_code(
        *b"-- title\n--@keep by me\n--@keep-names score\nscore=rnd(9) lives=rnd(3) printh(score..lives..score..lives)",
    );
    let code = p8scii::decode(&build(&source, &quick(Measure::Chars)).cart.code);
    assert!(
        code.starts_with("--by me\n") && code.contains("score=") && !code.contains("lives") && !code.contains("title"),
        "{code}"
    );
}

#[test]
fn a_cart_at_its_cpu_budget_gets_no_slower() {
    let source = Cart::from_code(*b"function _draw() for y=0,127 do for x=0,127 do local a=x*y+t() local b=a*a+a pset(x,y,a+b*b+a*b) end end end");
    let built = build(&source, &quick(Measure::Chars));
    assert!(built.check.cpu_overrun.is_none() && built.sizes.chars < source.code.len());
}

/// Set `KILOCART_UPDATE=1` to write the page again.
#[test]
fn the_page_of_rewrites_shows_their_tested_examples() {
    let path = in_project("docs/rewrites.md");
    let page = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let mut fresh = page[..page.find("\n### ").unwrap_or(page.len())].to_owned();
    for rewrite in rewrite::ALL {
        let (before, after) = rewrite.example;
        write!(fresh, "\n### {}\n\n{}\n\n```lua\n{before}\n-- becomes\n{after}\n```\n", rewrite.name, rewrite.summary)
            .unwrap();
    }
    if std::env::var_os("KILOCART_UPDATE").is_some() {
        fs::write(path, &fresh).unwrap();
    } else {
        assert!(page == fresh, "docs/rewrites.md is out of date");
    }
}
