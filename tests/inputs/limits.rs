//! Each limit in `docs/limits.md`, from both sides, and carts that would run for ever.

use kilocart::cart::{MAX_FILE_LEN, MAX_SOURCE_LEN};

use super::*;

#[test]
fn a_source_ten_times_a_full_cart_is_fine_if_its_output_fits() {
    let remark = "-- A remark that takes up room in the source, and none in the output.\n";
    let unused = |at| format!("{}function unused_{at}(x) return x*{at}+1 end\n", remark.repeat(6));
    let source = (0..1500).map(unused).collect::<String>() + "printh(7)";
    let folder = folder(&[("a.lua", &source)]);
    let ran = build(&folder, &["a.lua", "--json"]);
    let before = |measure: &str| json(&ran)["source"][measure].as_u64().unwrap();
    assert!(before("chars") > 655_350 && before("tokens") > 8192);
    assert_eq!((ran.status, ran.err.as_str()), (0, ""));
    assert_eq!(run(&folder, "run {}", "a.min.p8").out, "7\n");
}

#[test]
fn a_source_may_have_more_locals_than_lua_allows_if_its_output_has_not() {
    let names: Vec<String> = (0..260).map(|at| format!("v{at}")).collect();
    let locals: String = names.iter().map(|name| format!("local {name}=rnd(9)\n")).collect();
    let code = format!("{locals}function _draw() printh({}) end", names.join("+"));
    let folder = folder(&[("a.lua", &code), ("b.lua", &format!("for i=1,2 do {code} end"))]);
    assert_refused(&run(&folder, "run {}", "a.lua"), "more than 200 local variables");
    assert_eq!(build(&folder, &["a.lua", "--limit", "9999"]).status, 0);
    assert_eq!(run(&folder, "verify {} a.min.p8 --frames 3", "a.lua").status, 0);
    assert_refused(&build(&folder, &["b.lua"]), "the output is still over Lua's limits");
}

#[test]
fn too_many_variables_are_refused() {
    let folder =
        folder(&[("a.lua", &(0..=kilocart::MAX_VARIABLES).map(|at| format!("v{at}=1\n")).collect::<String>())]);
    assert_refused(&build(&folder, &["a.lua"]), "more than 10000 variables");
}

#[test]
fn an_output_that_the_console_cannot_load_is_reported() {
    let folder = folder(&[("a.lua", &format!("--@keep {}\n?1", "a long licence ".repeat(4500)))]);
    let ran = build(&folder, &["a.lua", "--limit", "99999"]);
    assert!(
        ran.status == 1 && ran.err.contains("over the limit of 65535, so the console cannot run it"),
        "{}",
        ran.err
    );
    assert_refused(&build(&folder, &["a.lua", "-o", "a.p8.png"]), "this format holds 65535");
}

#[test]
fn source_size() {
    let spaces = |count| " ".repeat(count);
    let folder = folder(&[
        ("most.lua", &spaces(MAX_SOURCE_LEN)),
        ("more.lua", &spaces(MAX_SOURCE_LEN + 1)),
        ("wide.lua", &"🎮".repeat(MAX_SOURCE_LEN / 2)),
        ("huge", &spaces(MAX_FILE_LEN + 1)),
        ("half.p8", &format!("{HEADER}__notes__\n{}", spaces(MAX_FILE_LEN / 2))),
        ("twice.lua", "#include half.p8\n#include half.p8"),
    ]);
    assert_eq!(run(&folder, "run {}", "most.lua").status, 0);
    for name in ["more.lua", "wide.lua"] {
        assert_refused(&build(&folder, &[name]), "more than 1048576 characters of code");
    }
    for command in ["size {}", "run most.lua --input {}", "pack {}", "size twice.lua"] {
        assert_refused(&run(&folder, command, "huge"), "past 16 MiB");
    }
}

#[test]
fn nesting_depth() {
    let nested = |open: &str, close: &str, depth| format!("{}x=1 {}", open.repeat(depth), close.repeat(depth));
    let sum = |terms| format!("a=rnd() printh(a{})", "+a".repeat(terms));
    let folder = folder(&[("blocks.lua", &nested("if(rnd()>0)do ", "end ", 150)), ("sum.lua", &sum(990))]);
    for command in PARSERS {
        assert_eq!(["blocks.lua", "sum.lua"].map(|name| run(&folder, command, name).status), [0, 0], "{command}");
    }
    let tables = format!("x={}{}", "{".repeat(50_000), "}".repeat(50_000));
    for deep in [nested("do ", "end ", 50_000), nested("if(a)", "", 50_000), sum(50_000), tables] {
        put(&folder, "deep.lua", deep);
        for command in PARSERS {
            assert_refused(&run(&folder, command, "deep.lua"), "nested more than 1000 levels deep");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn many_threads_start_under_a_cap_of_one_gigabyte() {
    // The allocator's own reservations vary with timing, so it gets one arena.
    let limits = "ulimit -v 1048576; export RAYON_NUM_THREADS=24 MALLOC_ARENA_MAX=1";
    let ran = run_after(&folder(&[("a.lua", "?1")]), limits, "build a.lua --effort quick");
    assert_eq!((ran.status, ran.err.as_str()), (0, ""));
}

#[test]
fn image_size() {
    let folder = folder(&[("a.lua", "--@sprites wide.png")]);
    put_picture(&folder, "wide.png", 4097, 1);
    for command in ["size {}", "pack {}", "size a.lua"] {
        assert_refused(&run(&folder, command, "wide.png"), "more than 4096 pixels on a side");
    }
    put_picture(&folder, "wide.png", 4096, 1);
    assert_refused(&run(&folder, "size {}", "a.lua"), "does not fit on the 128x128 sprite sheet");
}

#[test]
fn frame_count() {
    let folder = folder(&[("a.lua", "?1"), ("in.txt", "kilocart-input 1\n999999 -\n2 -")]);
    assert_eq!(run(&folder, "run {} --frames 1000000", "a.lua").status, 0);
    assert_eq!(run(&folder, "run {} --frames 10000 --gif a.gif", "a.lua").status, 0);
    for (command, words) in [
        ("run {} --frames 1000001", "..=1000000"),
        ("verify {} {} --frames 1000001", "..=1000000"),
        ("run {} --input in.txt", "at most 1000000 frames"),
        ("run {} --frames 10001 --gif a.gif", "at most 10000 frames"),
    ] {
        assert_refused(&run(&folder, command, "a.lua"), words);
    }

    let mut film = gif::Encoder::new(Vec::new(), 1, 1, &[0; 6]).unwrap();
    (0..4097).for_each(|_| film.write_frame(&gif::Frame::from_indexed_pixels(1, 1, [0], None)).unwrap());
    put(&folder, "long.gif", film.into_inner().unwrap());
    assert_refused(&run(&folder, "pack {}", "long.gif"), "limit of 4096 frames");
}

#[test]
fn a_cart_that_would_never_end_does_so_with_a_message() {
    for (code, when_run, when_checked) in [
        ("while true do end", "does not flip", "hangs"),
        ("run()", "does not flip", "hangs"),
        ("function f() return 1+f() end f()", "out of memory", "out of memory"),
        ("t={} while true do t={t,t} end", "out of memory", "out of memory"),
        ("s='x' while true do s..=s end", "out of memory", "out of memory"),
    ] {
        let folder = folder(&[("a.lua", code)]);
        for (command, words) in
            [(PARSERS[0], when_checked), ("run {} --frames 60", when_run), (PARSERS[3], when_checked)]
        {
            let Ran { out, err, .. } = run(&folder, command, "a.lua");
            assert!(out.contains(words) || err.contains(words), "{command}: {code}: {out}{err}");
        }
        for command in [PARSERS[1], PARSERS[4]].iter().chain(&MEASURERS) {
            assert_eq!(run(&folder, command, "a.lua").status, 0, "{command}: {code}");
        }
    }
}

#[test]
fn a_frame_of_endless_printing_is_cut_short() {
    let folder = folder(&[("a.lua", "s='x' for i=1,14 do s..=s end while true do printh(s) end")]);
    let ran = run(&folder, "run {} --frames 1", "a.lua");
    assert!(ran.err.contains("does not flip") && (1..100).contains(&ran.out.lines().count()), "{}", ran.err);
}
