use super::{draw_alike, draws, prints};

#[test]
fn glyphs_are_three_pixels_by_five_or_seven_by_five() {
    draws("print('aA♥',0,0,1)", "111......11.11 1.1..11..11111 111.1.1..11111 1.1.111...111 1.1.1.1....1");
}

#[test]
fn print_moves_the_cursor_and_reports_its_reach() {
    prints(r"say(print('ab\ncde',10,20)) say(peek(0x5f24,4))", "22 32|10 6 10 32");
    prints(r"cursor(8,4,3) print('a\0b') say(peek(0x5f25,3)) print('b',9) say(peek(0x5f25,3))", "3 12 4|9 8 10");
    prints(r"print('\^ta\nb') say(@0x5f27) cls() print('\^ta\^-t\n\nb') say(@0x5f27)", "24|24");
    prints("poke(0x5f36,4) print'ab' say(@0x5f26,@0x5f27)", "8 0");
}

#[test]
fn print_scrolls_only_without_coordinates() {
    draw_alike("cursor(0,112) print'a' print'b'", "print('a',0,106) print('b',0,112)");
    draw_alike("poke(0x5f36,0x40) cursor(0,120) print'a'", "print('a',0,120)");
}

#[test]
fn codes_move_the_cursor() {
    let at =
        |text: &str, x: i32, y: i32| draw_alike(&format!("print('{text}x',20,20)"), &format!("print('x',{x},{y})"));
    at(r"\-h", 21, 20);
    at(r"\|e", 20, 18);
    at(r"\+jk", 23, 24);
    at(r"\t", 32, 20);
    at(r"\^s3\t", 24, 20);
    at(r"  \b", 24, 20);
    at(r"  \r", 20, 20);
    at(r"\^j23", 8, 12);
    at(r" \^h \n", 24, 26);
    at(r"\n \^g", 20, 20);
    at(r"\*3 ", 32, 20);
    at(r"\*2\n", 20, 32);
    at(r"\*0y", 20, 20);
    at(r"\^x7 \^x4", 27, 20);
    at(r"\^r7  ", 20, 26);
    at(r" \vb", 21, 14);
}

#[test]
fn modes_change_the_glyph() {
    draws(r"print('\^w.',0,-4,1) print('\^t.',4,-8)", "..11.1 .....1");
    draws(r"print('\^p-',0,-4,1) print('\^w\^t\^=.',8,-8)", ".1.1.1....11");
    draws(r"print('\^i-',1,1,1)", "11111 11111 11111 1...1 11111 11111 11111");
    draws(r"print('\^-b\#2\f1-',0,0)", "2222 2222 1112 2222 2222 2222");
    draws(r"print('\^o25a.',0,-3,1) print('\^o!ff.',4,-3)", ".2..111 212.1.1 .2..111");
    draws(r"print('\^u ',1,-6,1)", "11111");
    draws(r"print('\^:0180000000000000',0,0,1)", "1 .......1");
}

#[test]
fn a_custom_font_comes_from_memory() {
    let font = "poke(0x5600,3,3,2) poke(0x5600+8*ord'a',0b1101,0b10,0xff)";
    draws(&format!(r"{font} print('\14aa',0,0,1)"), "1.11.1 .1..1");
    draws(
        &format!("{font} poke(0x5f58,0x81) poke(0x5605,1) poke(0x5600+ord'a'/2,0x10) print('aa',0,0,1)"),
        "1.111.11 .1...1",
    );
    draw_alike(&format!("{font} poke(0x5f58,0x80) print'a'"), "print'a'");
    draw_alike("poke(0x5f58,0x0f) print'a'", r"print'\^w\^ta'");
}

#[test]
fn codes_poke_memory() {
    prints(r"print'\^@43000002abc' say(@0x4302,@0x5f27,peek(0x4300,2))", "0 6 97 98");
    prints(r"print'\^!4300a\0b' say(@0x5f27,peek(0x4300,3))", "0 97 0 98");
}

#[test]
fn codes_wait_and_clear() {
    prints(r"a=t() say(print'\^3') b=t() print'\^d2ab' say((b-a)*30+.5&-1,(t()-b)*30+.5&-1)", "|4 4");
    draws(r"rectfill(0,0,3,0,1) clip(1,0,2,1) print'\^1\^c2'", "1221");
    prints(r"cursor(9,9) print'\^1\^c' say(peek(0x5f24,4))", "9 6 0 0");
}

#[test]
fn a_tune_is_written_to_a_spare_sound() {
    prints(r"print'\as8i2c1v3e-' say(stat(46),@0x42fd,tostr($0x42bc,1))", "63 8 0x068f.0a8c");
    prints(r"print'\a7' say(stat(46))", "7");
    prints(r"for s in all{'\ax','\as','\acv','\acs','\ax1'} do cls() print(s) say(@0x5f27) end", "0|0|0|6|6");
}
