use super::{IDLE, Input, Output, SAY, play, prints, program};
use crate::console::{Machine, Pace, Readings, Stop, Trail};

fn with_input(code: &str, inputs: &[Input]) -> String {
    play(&format!("{SAY}{code}"), inputs).1.unwrap()
}

fn holding(buttons: u16) -> Input {
    Input { buttons, ..Input::default() }
}

#[test]
fn callbacks_run_in_order_with_the_consoles_clock() {
    let code = "say(t()) function _init() say(t()) end function _update() say(t()) end function _draw() say'draw' end";
    assert_eq!(with_input(code, &IDLE[..2]), "0.0333|0.0333|0.0667|draw|0.1|draw");
    assert_eq!(with_input("::_:: say(t()) flip() goto _", &IDLE[..2]), "0.0333|0.0667");
    assert_eq!(with_input("function _update() say(1) end function _update60() say(stat(7)) end", &IDLE[..1]), "60");
    assert_eq!(with_input("function _draw() say(1) _draw=function() say(2) end end", &IDLE[..2]), "1|2");
}

#[test]
fn a_cart_that_never_flips_gets_frames_by_its_cpu() {
    let (player, outcome) = play("n=0 ::_:: n+=1 if(t()<.1)goto _\nprinth(n)", &IDLE);
    let passes: u32 = outcome.unwrap().parse::<i32>().unwrap().rem_euclid(1 << 16) as u32;
    assert_eq!(player.machine.frames(), 2);
    assert!((30_000..50_000).contains(&passes), "{passes}");
}

#[test]
fn btnp_repeats() {
    let presses = |setup: &str, callback: &str| {
        with_input(&format!("{setup} n=0 function {callback}() if(btnp(4))say(n)\nn+=1 end"), &[holding(16); 40])
    };
    assert_eq!(presses("", "_update"), "0|15|19|23|27|31|35|39");
    assert_eq!(presses("", "_update60"), "0|30|38");
    assert_eq!(presses("poke(0x5f5c,20,9)", "_update"), "0|20|29|38");
    assert_eq!(presses("poke(0x5f5c,255)", "_update"), "0");
}

#[test]
fn there_are_two_players() {
    assert_eq!(
        with_input("say(btn(),btn(➡️),btn(1,1),btn(❎,1),btn(nil),@0x5f4d)", &[holding(0x2003)]),
        "8195 true false true false 32"
    );
}

#[test]
fn the_mouse_and_keyboard_have_to_be_switched_on() {
    let input = Input { mouse: (3, 4), clicks: 1, typed: b'k', key: 14, ..Input::default() };
    let read = "say(stat(32),stat(33),stat(34),stat(28,14),stat(30),stat(31),stat(30))";
    assert_eq!(
        with_input(&format!("{read} poke(0x5f2d,1) {read}"), &[input]),
        "0 0 0 false false  false|3 4 1 true true k false"
    );
}

#[test]
fn a_menu_item_runs_between_frames() {
    let inputs = [IDLE[0], Input { menu: 2, ..IDLE[0] }, Input { menu: 3, ..IDLE[0] }];
    for main_loop in ["function _draw() say'frame' end", "::_:: say'frame' ?'\\^1\\^c'\ngoto _"] {
        let code = format!("menuitem(2,'item',function() say'chosen' end) {main_loop}");
        assert_eq!(with_input(&code, &inputs), "frame|chosen|frame|frame");
    }
}

#[test]
fn sounds_take_channels() {
    let channels = "say(stat(46),stat(47),stat(48),stat(49))";
    prints(
        &format!("say(sfx(5),sfx(6),sfx(7,3)) sfx(5,2) {channels} sfx(6,-2) sfx(-1,3) {channels}"),
        "0 1 3|-1 6 5 7|-1 -1 5 -1",
    );
    prints("sfx(1,0,40) say(stat(50),stat(20),stat(51))", "31 31 -1");
}

#[test]
fn sounds_advance_loop_and_end() {
    prints(
        "poke(0x3241,8) sfx(0) for i=1,5 do flip() end say(stat(50)) for i=1,60 do flip() end say(stat(46))",
        "2|-1",
    );
    prints(
        "poke(0x3241,1,1,3) sfx(0) for i=1,20 do flip() end say(stat(50)<3) sfx(-2) for i=1,9 do flip() end say(stat(46))",
        "true|-1",
    );
    prints("poke(0x3241,1) sfx(0,0,0,3) flip() say(stat(46))", "-1");
}

#[test]
fn music_follows_its_patterns() {
    let song = "poke(0x3241,1) memset(0x3100,0x40,16) poke(0x3100,0) poke(0x3104,0x80) poke(0x3108,0,0xc0)";
    prints(
        &format!("{song} music(0) for i=1,4 do say(stat(54),stat(55)) for j=1,8 do flip() end end"),
        "0 0|1 1|2 2|1 3",
    );
    prints(
        &format!(
            "{song} music(3) say(stat(57)) music(0,0,3) say(sfx(9)) sfx(-1) say(stat(57)) music(-1) say(stat(54))"
        ),
        "false|2|true|-1",
    );
}

#[test]
fn host_calls_are_reported_and_not_made() {
    let mut machine =
        Machine::new(&program("printh('x','@clip') extcmd'video' load'next' printh'on'"), 0, Readings::Seeded);
    assert!(
        matches!(machine.step(IDLE[0], Pace::Flips, 1 << 20), Stop::Unknown(call) if call.message.contains("load"))
    );
    assert_eq!(machine.step(IDLE[0], Pace::Flips, 1 << 20), Stop::Ended);
    let name = |output: &Output| if let Output::Request(name, _) = output { name } else { "line" };
    assert_eq!(machine.take_outputs().iter().map(name).collect::<Vec<_>>(), ["printh", "extcmd", "load", "line"]);
    prints(
        "serial(0x808,0,200) say(stat(108),type(splore),stat(100)) flip() say(stat(108)) stop() say'no'",
        "200 function [nil]|17",
    );
}

#[test]
fn the_estimate_counts_work() {
    let cycles = |code: &str| play(code, &IDLE[..1]).0.machine.cycles();
    let per_pass = |body: &str| {
        (cycles(&format!("local a,b=1,1 for i=1,1000 do {body} end")) - cycles("local a,b=1,1 for i=1,1000 do end"))
            / 1000
    };
    assert_eq!([per_pass("a=a+b"), per_pass("a+=b"), per_pass("a=a*b"), per_pass("g=1 g+=1")], [1, 1, 2, 8]);
    assert!(cycles("rectfill(0,0,127,127)") > cycles("rectfill(0,0,9,9)") + 1000);
    prints("for i=1,20000 do x=i*i end say(stat(1)>.4,stat(1)<.5)", "true true");
}

#[test]
fn a_clone_goes_its_own_way() {
    let mut machine =
        Machine::new(&program("t={0} function _draw() t[1]+=btn() printh('n'..t[1]) end"), 0, Readings::Seeded);
    let step = |machine: &mut Machine, buttons| {
        machine.step(holding(buttons), Pace::Flips, 1 << 20);
        machine.take_outputs()
    };
    step(&mut machine, 1);
    let mut clone = machine.clone();
    assert_eq!([step(&mut machine, 2), step(&mut clone, 4)], [b"n3", b"n5"].map(|line| [Output::Line(line.to_vec())]));
}

#[test]
fn a_trail_gives_coverage_and_a_profile() {
    let code = "function unused() a=1 end function _draw() for i=1,3 do b=2 end if b>1 and btn(0) then c=3 d=4 end end";
    let program = program(code);
    let (mut machine, mut trail) = (Machine::new(&program, 0, Readings::Seeded), Trail::new(&program));
    for _ in 0..5 {
        machine.step_traced(IDLE[0], Pace::Flips, 1 << 20, &mut trail);
    }
    let coverage = trail.coverage(&program);
    assert_eq!((coverage.branches, coverage.reached), (2, 1));
    assert_eq!(coverage.unreached.iter().map(|span| &code[span.range()]).collect::<Vec<_>>(), ["a=1", "c=3", "d=4"]);
    let profile = trail.profile(&program);
    assert_eq!(profile.peak, machine.cycles());
    assert_eq!(profile.runs.iter().find(|run| &code[run.0.range()] == "b=2").unwrap().1, 3.0);
}
