use super::loops::Merge;
use super::*;
use crate::console::{Input, Output, Player, Program};
use crate::p8scii;

fn space(code: &str) -> Space {
    Space::of(&p8scii::encode(code)).unwrap().unwrap()
}

/// What a variant gives to `printh`.
fn printed(space: &Space, picks: &Picks) -> String {
    let tree = syntax::parse(&space.apply(picks).unwrap().code).unwrap();
    let mut player = Player::new(&Program::new(&tree, &Data::default()[..]).unwrap(), 0);
    player.frame(Input::default()).unwrap();
    let line = |output| if let Output::Line(line) = output { Some(p8scii::decode(&line)) } else { None };
    player.machine.take_outputs().into_iter().filter_map(line).collect::<Vec<_>>().join(" ")
}

fn each_value(code: &str) -> Vec<String> {
    let space = space(code);
    space.neighbours(&space.as_written(), 0).iter().map(|picks| printed(&space, picks)).collect()
}

fn arranged(code: &str, order: &[usize], merge: Option<Merge>) -> String {
    printed(&space(code), &Picks { values: Vec::new(), groups: vec![Arrangement { order: order.to_vec(), merge }] })
}

fn quick() -> BuildOptions<'static> {
    BuildOptions { effort: Effort::Quick, ..BuildOptions::default() }
}

#[test]
fn a_source_without_marks_is_left_alone() {
    let source = Cart::from_code("x=128 -- @range 1..200\n?'--@range 1..9',x --@keep hello");
    let Chosen { cart, choices } = choose(&source, &quick()).unwrap();
    assert!(cart.code == source.code && choices.is_empty());
}

#[test]
fn a_range_offers_only_its_own_steps() {
    assert_eq!(each_value("printh(10) --@range 8..11 -- a remark"), ["10", "9", "8", "11"]);
    assert_eq!(each_value("printh(.4) --@range 0.3..0.5"), ["0.4", "0.3", "0.5"]);
    assert_eq!(each_value("printh(5-1) --@range -3..1 by 2"), ["4", "6", "8"]);
    assert_eq!(each_value("printh(-2) --@range -2..-1"), ["-2", "-1"]);
}

#[test]
fn marks_on_one_line_go_in_the_order_of_the_code() {
    let space = space("f(5,6,7) --@range 1..9 --@range 1..9");
    assert_eq!(space.slots.iter().map(|slot| slot.describe(0)).collect::<Vec<_>>(), ["6", "7"]);
}

#[test]
fn an_alternative_keeps_its_grouping() {
    assert_eq!(each_value("a=3 printh(2*abs(a)) --@alt abs( a ) => a+1 => #'=>'"), ["6", "8", "4"]);
    assert_eq!(each_value("printh(1) --@alt printh(1) => printh'b'"), ["1", "b"]);
}

#[test]
fn statements_change_places_whatever_their_form() {
    let code = "--@any-order\nif(t)printh'a'\nx=printh;(printh)'b' -- why\n--@end\nprinth'c'";
    assert_eq!(arranged(code, &[1, 2, 0], None), "b a c");
    assert_eq!(arranged(code, &[0, 1, 2], None), "a b c");
}

#[test]
fn interleaved_loops_make_every_pass() {
    let code = "i='!'\n--@interleave\nfor i=1,3 do printh('a'..i) i=9 end\nfor j=3,4 do if(j)printh(i..j) end\n--@end";
    assert_eq!(arranged(code, &[0, 1], Some(Merge::ByValue)), "a1 a2 a3 !3 !4");
    assert_eq!(arranged(code, &[1, 0], Some(Merge::FromStart)), "!3 a1 !4 a2 a3");
    let lists = "l={5,6}\n--@interleave\nfor a in all(l) do printh(a) end for k in all(l) do printh(-k) end\n--@end";
    assert_eq!(arranged(lists, &[0, 1], Some(Merge::ByValue)), "5 -5 6 -6");
}

#[test]
fn groups_nest() {
    let space = space("--@any-order\nprinth'a'\ndo\n--@any-order\nprinth'b'\nprinth'c'\n--@end\nend\n--@end");
    let swapped = Arrangement { order: vec![1, 0], merge: None };
    assert_eq!(printed(&space, &Picks { values: Vec::new(), groups: vec![swapped; 2] }), "c b a");
}

#[test]
fn a_mark_that_makes_no_sense_is_refused_where_it_stands() {
    for (code, culprit, words) in [
        ("x=5 --@range 1-9", "--@range 1-9", "expected"),
        ("x=5 --@range 1..9 by 0", "--@range 1..9 by 0", "expected"),
        ("x=5\n--@range 1..9", "--@range 1..9", "no number"),
        ("x=5 --@range 0..9 by .000001", "--@range 0..9 by .000001", "too many steps"),
        ("x=a+b*c --@alt a+b => c", "--@alt a+b => c", "whole expression"),
        ("x=a --@alt a => b c=1", "--@alt a => b c=1", "not an expression"),
        ("f() --@alt f() => 1", "--@alt f() => 1", "not an expression"),
        ("--@any-order\nf() g()", "--@any-order", "needs an `--@end`"),
        ("f()\n--@end", "--@end", "is open"),
        ("if a then\n--@any-order\nf() else g()\n--@end\nend", "--@any-order", "one block"),
        ("--@any-order\nlocal a=1 f(a)\n--@end", "local a=1", "cannot change places"),
        ("--@interleave\nf() for i=1,2 do end\n--@end", "f()", "only `for`"),
        ("--@interleave\nfor i=1,n do end for i=1,2 do end\n--@end", "for i=1,n do end", "whole numerals"),
        ("--@interleave\nfor i=1,2 do break end for i=1,2 do end\n--@end", "for i=1,2 do break end", "`break`"),
    ] {
        let error = choose(&Cart::from_code(code), &quick()).err().unwrap_or_else(|| panic!("{code}"));
        assert!(&code[error.span.range()] == culprit && error.message.contains(words), "{code}: {error:?}");
    }
}

#[test]
fn edited_code_still_points_at_the_authors_lines() {
    let code = "--@interleave\nfor i=1,99 do\n pset(i,9)\nend\nfor j=1,99 do\n circ(j,100) --@range 99..101\nend\n--@end\nflip()";
    let Chosen { cart, choices } = choose(&Cart::from_code(code), &quick()).unwrap();
    let line_of = |word: &str| cart.sources.line(p8scii::decode(&cart.code).find(word).unwrap()).line;
    assert_eq!(["pset", "circ", "99)", "flip"].map(line_of), [3, 6, 6, 9]);
    assert_eq!(choices.iter().map(|choice| choice.place.line).collect::<Vec<_>>(), [1, 6]);
    assert!(choices[0].chosen.starts_with("one loop"));
}
