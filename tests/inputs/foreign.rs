//! Lua from outside the console gets a message that names the cause.

use super::*;

#[test]
fn each_slip_is_named_at_its_place() {
    for (code, column, cause) in [
        ("x=math.floor(1.5)", 3, "no `math` library; use `flr`"),
        ("x=string.sub('ab',2)", 3, "no `string` library; use `sub`"),
        ("table.sort(t)", 1, "no `table` library\n"),
        ("s='ab' x=s:sub(2)", 12, "strings have no methods; use `sub`"),
        ("require'map'", 1, "no `require`; use `#include`"),
        ("x=7//2", 4, "`//` starts a comment on the console"),
        ("x=(7 // 2)", 6, "to divide and round down, write `\\`"),
        ("CLS()", 1, "`CLS` is not `cls`"),
        ("function _DRAW() end", 10, "`_DRAW` is not `_draw`"),
        ("IF X THEN Y=1 END", 4, "`IF` is not `if`"),
        ("f(1e3)", 4, "numbers have no exponent"),
        ("local x <const> = 1", 9, "no `<const>`"),
        ("x=“a”", 3, "U+201C is not one of the console's characters, and is read as part of a name; write a straight"),
        ("\u{a0}cls()", 1, "write a plain space"),
        ("x=btn(❎\u{fe0f})", 7, "U+FE0F"),
    ] {
        let err = run(&folder(&[("a.lua", code)]), "run {} --frames 1", "a.lua").err;
        assert!(err.contains(cause) && err.contains(&format!("a.lua:1:{column}\n")), "{code}: {err}");
    }
}

#[test]
fn every_command_names_a_slip_once() {
    let folder = folder(&[("a.lua", "if(btn(0))x=math.floor(1)+math.floor(2)")]);
    for command in ["build {} --effort quick", "size {}", "run {}", "expand {}"] {
        let err = run(&folder, command, "a.lua").err;
        assert!(err.matches("no `math` library").count() == 1 && !err.contains("never set"), "{command}: {err}");
    }
}

#[test]
fn the_consoles_own_dialect_passes_in_silence() {
    let code = "größe=2 // the size\nEND=größe\\2 -- math.floor “is” CLS()\nprinth(END..'“')";
    let ran = run(&folder(&[("a.lua", code)]), "run {}", "a.lua");
    assert_eq!((ran.status, ran.err.as_str()), (0, ""));
}
