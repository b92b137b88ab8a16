//! Someone else's cart is safe to build.

use super::*;

/// An escape, its one-character form, a bell, and a change of writing direction.
const CONTROLS: &str = "\u{1b}[2J\u{9b}\u{7}\u{202e}";

#[track_caller]
fn assert_harmless(Ran { out, err, .. }: &Ran) {
    let is_control = |ch: char| CONTROLS.contains(ch) && !ch.is_ascii_graphic();
    assert!(!out.contains(is_control) && !err.contains(is_control), "{out:?} {err:?}");
}

#[test]
fn a_cart_writes_no_file() {
    let code = "printh('x','log',true,true) cartdata'me' dset(0,1) cstore(0,0,9,'other.p8') cstore() save'copy'
        extcmd('set_filename','shot') extcmd'screen' extcmd'video' serial(0x805,0,9) mkdir'new'";
    let folder = folder(&[("a.lua", code)]);
    for command in PARSERS.iter().chain(&MEASURERS) {
        assert_eq!(run(&folder, command, "a.lua").status, 0, "{command}");
    }
    let mut names: Vec<_> = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["a.lua", "a.min.p8"]);
    assert_eq!(get(&folder, "a.lua"), code.as_bytes());
}

#[test]
fn every_command_names_a_file_from_outside_the_folder() {
    let folder = folder(&[("game/a.lua", "#include ..\\far.lua\n--@sprites ../far.png"), ("far.lua", "?1")]);
    put_picture(&folder, "far.png", 1, 1);
    for command in PARSERS.iter().chain(&MEASURERS) {
        let err = run(&folder, command, "game/a.lua").err;
        assert!(err.contains("far.lua, which is outside") && err.contains("far.png, which is outside"), "{err}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_hides_no_read_and_redirects_no_write() {
    let folder = folder(&[("game/a.lua", "#include near.lua"), ("far.lua", "?1"), ("diary", "mine")]);
    for (link, target) in [("game/near.lua", "../far.lua"), ("game/a.min.p8", "../diary")] {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    let ran = build(&folder, &["game/a.lua"]);
    assert_refused(&ran, "a.min.p8: cannot be written: it is a link");
    assert!(ran.err.contains("far.lua, which is outside"));
    assert_eq!(get(&folder, "diary"), b"mine");
}

#[test]
fn no_text_of_a_cart_commands_the_terminal() {
    let escaped = "'\\27[2J\\155\\7'";
    let cart = format!("--{CONTROLS}\nt={{['{CONTROLS}']=function() end}} printh({escaped}) assert(false,{escaped})");
    let folder = folder(&[
        ("a.p8", &format!("{HEADER}__lua__\n{cart}\n__gfx__\n7\n__meta:{CONTROLS}__\n{CONTROLS}")),
        ("syntax.lua", &format!("x={CONTROLS}")),
        ("include.lua", &format!("#include {CONTROLS}")),
        ("digit.p8", &format!("{HEADER}__gfx__\n{CONTROLS}")),
        ("plain.lua", "printh(1)"),
        ("in.txt", &format!("kilocart-input 1\n1 {CONTROLS}=1")),
    ]);
    for name in ["a.p8", "syntax.lua", "include.lua", "digit.p8"] {
        for command in PARSERS.iter().chain(&["size {}", "size {} --json", "diff plain.lua {}", "verify {} plain.lua"])
        {
            assert_harmless(&run(&folder, command, name));
        }
    }
    assert_harmless(&run(&folder, "run plain.lua --input {}", "in.txt"));

    let mut report = json(&run(&folder, "size {} --json", "plain.lua"));
    report["parts"][0]["name"] = CONTROLS.into();
    put(&folder, "a.json", report.to_string());
    for command in ["size {}", "size {} --json", "diff {} a.p8", "diff {} a.p8 --json"] {
        assert_harmless(&run(&folder, command, "a.json"));
    }
    assert_eq!(json(&run(&folder, "size {} --json", "a.json")), report);
}

#[test]
fn no_text_of_a_cart_is_markup() {
    let code =
        "--</script><img>\nt={['<img>|[a](b)`*']=function() ?'</script><!--<img>'\nend} for k,f in pairs(t) do f() end";
    let folder = folder(&[("a.lua", code), ("plain.lua", "?1")]);
    let table = run(&folder, "diff plain.lua {} --format markdown", "a.lua").out;
    assert!(table.contains(r"\<img\>\|\[a\](b)\`\*"), "{table}");

    assert_eq!(build(&folder, &["a.lua", "--report", "a.html"]).status, 0);
    let page = String::from_utf8(get(&folder, "a.html")).unwrap();
    assert!(page.contains("img>") && !page.contains("<img>") && !page.contains("<!--"));
    assert_eq!(page.matches("</script>").count(), page.matches("<script").count());
}
