use super::*;
use crate::{p8scii, syntax};

fn with_data(code: &str, data: &[u8]) -> Program {
    Program::new(&syntax::parse(&p8scii::encode(code)).unwrap(), data).unwrap()
}

fn program(code: &str) -> Program {
    with_data(code, &[])
}

fn explore(source: &str, budget: Budget) -> Reference {
    Reference::explore(&program(source), &Options { budget, ..Options::default() })
}

fn check(source: &str, candidate: &str) -> Report {
    explore(source, Budget::Quick).check(&program(candidate))
}

#[track_caller]
fn same(source: &str, candidate: &str) {
    let outcome = check(source, candidate).outcome;
    assert!(outcome.is_same(), "{:?}", outcome.difference().map(|difference| &difference.message));
}

#[track_caller]
fn differ(source: &str, candidate: &str, words: &str) {
    let message = check(source, candidate).outcome.difference().map(|difference| difference.message.clone());
    assert!(message.as_ref().is_some_and(|message| message.contains(words)), "{message:?}");
}

#[track_caller]
fn cannot_tell(source: &str, candidate: &str, words: &str) {
    let Outcome::CouldNotTell { reason } = check(source, candidate).outcome else { panic!("it could tell") };
    assert!(reason.message.contains(words), "{}", reason.message);
}

/// A cart that runs `body` on each frame.
fn each_frame(body: &str) -> String {
    format!("function _draw() {body} end")
}

#[test]
fn a_cancelled_exploration_ends_after_its_first_frame() {
    let tree = crate::syntax::parse(b"function _draw() cls(btn()) end").unwrap();
    let source = Program::new(&tree, &[]).unwrap();
    let reference = Reference::explore_until(&source, &Options::default(), Some(&true.into()));
    assert_eq!(reference.check(&source).frames, 1);
}

#[test]
fn the_form_of_the_main_loop_does_not_count() {
    let source =
        "function _init() x=9 end function _update() if(btnp(1))x+=rnd(3)\nend function _draw() cls() pset(x,9) end";
    same(source, "x=9 ::_:: if(btnp(1))x+=rnd(3)\ncls() pset(x,9) flip() goto _");
    same(source, "x=9 ::_:: if(btnp(1))x+=rnd(3)\npset(x,9) ?'\\^1\\^c'\ngoto _");
}

#[test]
fn only_what_is_sensed_counts() {
    same(
        &each_frame("pset(1,1,8)"),
        &each_frame("poke(0x4300,rnd(9)) sset(0,0,3) pset(1,1,2) pal(2,8,1) pal(5,9,1) color(4)"),
    );
    same(
        &each_frame("printh(stat(1)..stat(0)..tostr({},1))"),
        &each_frame("for i=1,99 do x={} end printh(stat(1)..stat(0)..tostr({},1))"),
    );
    same(
        "printh(select(2,coresume(cocreate(function() x=1+nil end))))",
        "printh(select(2,coresume(cocreate(function() x={}+1 end))))",
    );
}

#[test]
fn every_part_of_the_promise_is_compared() {
    differ(&each_frame("pset(5,6,8)"), &each_frame("pset(5,6,8) pal(8,136,1)"), "1 pixel differs; at 5,6");
    differ("function _update() end", "function _update60() end", "30 frames a second");
    differ("printh'a'", "printh'b'", "prints \"a\", and the second prints \"b\"");
    differ("cartdata'g' dset(0,1)", "cartdata'g' dset(0,2)", "save different");
    differ("cstore(0,0,2)", "poke(1,1) cstore(0,0,2)", "calls cstore");
    differ("menuitem(1,'a',cls)", "menuitem(1,'b',cls)", "menus");
    differ("?'\\ac'", "?'\\ad'", "sounds");
    differ(&each_frame(""), "", "finishes the frame, and the second ends");
    differ(&each_frame(""), &each_frame("x+=1"), "second crashes");
    differ(&each_frame(""), &each_frame("::_:: cls() goto _"), "second hangs");
}

#[test]
fn a_sound_is_what_is_played() {
    let mut data = vec![0; 0x4300];
    data[0x3200..0x3204].copy_from_slice(&[24, 0x0a, 30, 0]);
    data[0x3241] = 9;
    let reference = Reference::explore(&with_data("sfx(0)", &data), &Options::default());
    let is_same = |code: &str| reference.check(&program(code)).outcome.is_same();
    assert!(is_same("poke(0x3244,24,10) poke(0x3285,9) sfx(1,3)"));
    assert!(!is_same("poke(0x3244,24,10) poke(0x3285,8) sfx(1,3)"));
    assert!(!is_same("poke(0x3244,24,10) poke(0x3285,9) poke(0x3282,1,10) sfx(1,3)"));
}

#[test]
fn a_cart_that_never_flips_is_its_changes_in_order() {
    let source = "::_:: x=rnd(128) pset(x,t(),x) pset(0,x,3) goto _";
    same(source, "::_:: x=rnd(128) y=t() for i=1,9 do z=i end line(x,y,x,y,x) pset(x,y) rect(0,x,0,x,3) goto _");
    differ(source, "::_:: x=rnd(128) pset(0,x,3) pset(x,t(),x) goto _", "");
    differ("::_:: repeat until btn(4) pset(rnd(9),0) goto _", "::_:: repeat until btn(5) pset(rnd(9),0) goto _", "");
}

#[test]
fn a_screen_that_fills_up_is_compared_as_far_as_the_source_got() {
    let fill = |colour| format!("::_:: pset(rnd(128),rnd(128)*rnd(),{colour}) goto _");
    let reference = explore(&fill(3), Budget::Frames(100));
    assert!(reference.check(&program(&fill(3))).outcome.is_same());
    assert!(reference.check(&program(&fill(4))).outcome.difference().is_some());
    cannot_tell("pset(1,1) ::_:: goto _", "pset(1,1) pset(2,2) ::_:: goto _", "stops responding");
}

#[test]
fn a_last_screen_that_is_held_for_ever_is_compared() {
    let game = |text: &str| format!("repeat flip() until btn(4) ?'{text}'\n::_:: goto _");
    same(&game("over"), &game("over"));
    differ(&game("over"), &game("ovex"), "pixels differ");
}

#[test]
fn it_says_when_it_cannot_tell() {
    cannot_tell("x+=1", "x+=1", "crashes before it does anything");
    cannot_tell("::_:: goto _", "::_:: goto _", "hangs before it does anything");
    let loader = each_frame("pset(1,1) if(btn(4))load'next'\n");
    cannot_tell(&loader, &loader, "`load`");
    differ(&loader, &loader.replace("next", "last"), "calls load");
}

#[test]
fn nothing_counts_after_the_source_crashes() {
    let report = check(&each_frame("printh'a' if(btn(2))x+=1\n"), &each_frame("printh'a' if(btn(2))cls(3)\n"));
    assert!(report.outcome.is_same());
    assert!(report.source_crash.unwrap().message.contains("arithmetic"));
    differ("printh'a' x+=1", "x+=1", "prints \"a\"");
}

#[test]
fn cpu_is_reported_apart() {
    let overrun = |start: u32, frame: u32| {
        let report = check(
            &each_frame("pset(1,1)"),
            &format!("for i=1,{start} do cls() end {}", each_frame(&format!("for i=1,{frame} do cls() end pset(1,1)"))),
        );
        assert!(report.outcome.is_same());
        report.cpu_overrun.map(|overrun| overrun.frame == 0)
    };
    assert_eq!([overrun(3900, 110), overrun(0, 130), overrun(4400, 0)], [None, Some(false), Some(true)]);
}

#[test]
fn every_kind_of_input_is_tried() {
    for secret in ["btn(3,1)", "stat(34)==2 and stat(32)>90", "stat(31)=='q'", "stat(28,44)", "chosen", "lucky"] {
        let cart = |colour| {
            let start = "poke(0x5f2d,1) menuitem(3,'x',function() chosen=1 end) lucky=rnd(3)<1";
            format!("{start} {}", each_frame(&format!("if({secret})pset(0,0,{colour})\n")))
        };
        let report = explore(&cart(7), Budget::Frames(4000)).check(&program(&cart(8)));
        assert!(report.outcome.difference().is_some(), "{secret}");
    }
}

/// A lock that opens after six right presses in a row, and starts again at any wrong one.
fn lock(prize: u8) -> String {
    format!(
        "code={{1,8,2,2,32,4}} at=1 function _update() local b=btnp()&63 \
         if(b>0 and at<=#code)at=b==code[at] and at+1 or 1\nend \
         function _draw() cls() if at>#code then\npset(3,4,{prize})\nend end"
    )
}

#[test]
fn saved_states_get_past_what_chance_cannot() {
    let (reference, candidate) = (explore(&lock(7), Budget::Frames(20_000)), program(&lock(8)));
    let report = reference.check(&candidate);
    assert_eq!((report.coverage.share(), report.coverage.unreached.len()), (1.0, 0));

    let difference = reference.shrink(&candidate, report.outcome.difference().unwrap());
    assert!(difference.frame < 20, "{}", difference.input);
    let pixel = difference.pixel.unwrap();
    assert_eq!((pixel.x, pixel.y, pixel.colours), (3, 4, [7, 8]));
    assert_eq!(&lock(7)[pixel.drawn_by[0].unwrap().range()], "pset(3,4,7)");

    let options = Options { budget: Budget::Frames(1), recordings: vec![difference.input], ..Options::default() };
    assert!(Reference::explore(&program(&lock(7)), &options).check(&candidate).outcome.difference().is_some());
    assert!(explore(&lock(7), Budget::Frames(5)).check(&candidate).outcome.is_same());
}

#[test]
fn budgets_are_kept_and_repeatable() {
    let cart = each_frame("cls() pset(btn(),rnd(99))");
    assert_eq!(explore(&cart, Budget::Frames(77)).check(&program(&cart)).frames, 77);
    let heavy = each_frame("for i=1,200 do cls(btn()) end");
    let [first, second] = [(); 2].map(|()| check(&heavy, &heavy).frames);
    assert!(first == second && first >= 30, "{first} {second}");
}

#[test]
fn the_quick_comparison_sees_output_pictures_and_sound() {
    let alike = |one: &str, other: &str| compare(&program(one), &program(other), 3).is_same();
    assert!(alike("printh(1+1) pset(2,2)", "pset(2,2) printh(2)"));
    assert!(!alike("printh(1)", "printh(2)"));
    assert!(!alike(&each_frame("pset(btn()%64,0)"), &each_frame("pset(0,0)")));
    assert!(!alike("?'\\asgcdefg'\n_draw=cos", "?'\\asgcdefa'\n_draw=cos"));
}
