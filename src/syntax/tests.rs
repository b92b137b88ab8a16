use proptest::prelude::*;

use super::*;
use crate::fixed::Fixed;
use crate::p8scii::{decode, encode};

/// Checks that `source` prints as `expected`, and that this parses to the same program.
#[track_caller]
fn prints(source: &str, expected: &str) {
    let tree = parse(&encode(source)).unwrap();
    let text = print(&tree);
    assert_eq!(decode(&text), expected);
    assert!(same_program(&tree, &parse(&text).unwrap()));
}

#[track_caller]
fn same(short: &str, long: &str) {
    assert!(same_program(&parse(&encode(short)).unwrap(), &parse(&encode(long)).unwrap()));
}

/// The message, and the text that it points at.
fn refusal(source: &str) -> (String, &str) {
    let error = parse(source.as_bytes()).unwrap_err();
    (error.message, &source[error.span.range()])
}

#[test]
fn one_line_forms_end_with_the_line_or_the_block() {
    same("if(a)b=1 c=2\nd=3", "if a then b=1 c=2 end d=3");
    same("for i=1,3do if(c)a=1end b=2", "for i=1,3 do if c then a=1 end end b=2");
    same("if(a)if(b)x=1else x=2else x=3", "if a then if b then x=1 else x=2 end else x=3 end");
    same("if c then if(a)x=1\nelse x=2 end", "if c then if a then x=1 end else x=2 end");
    same("if(a)x=1elseif b then x=2\ny=1", "if a then x=1 elseif b then x=2 end y=1");
    same("if(a)>b do x=1 end", "if a>b then x=1 end");
    same("while(a);", "while a do end");
    same("repeat while(a)f()until b", "repeat while a do f() end until b");
    same("if(a)return\nf()", "if a then return end f()");
    same("w=?s,0,0\nif(w)?1,2 --note\nx=1", "w=print(s,0,0) if w then print(1,2) end x=1");
}

#[test]
fn a_bracket_calls_what_it_follows() {
    same("a=b\n(c)()", "a=b(c)()");
    same("a='b'(c)()", "a='b';(c)()");
    same("local a,b(c)()", "local a,b;(c)()");
    same("local a f(c)", "local a;f(c)");
    same("if(b)local a\nf(c)", "if b then local a end f(c)");
    same("function f(a)(a or b)()end", "function f(a);(a or b)()end");
}

#[test]
fn the_comparison_tells_programs_apart() {
    for (a, b) in [("x=a-b-c", "x=a-(b-c)"), ("f(g())", "f((g()))"), ("local a,b x=a", "local a,b x=b"), ("x=1", "y=1")]
    {
        assert!(!same_program(&parse(a.as_bytes()).unwrap(), &parse(b.as_bytes()).unwrap()), "{a}");
    }
}

#[test]
fn separators_are_kept_only_where_tokens_would_join() {
    prints("a = 1 e = 0 x = 0 y = a b = 1 .. 2 .. .5", "a=1e=0 x=0y=a b=1 ..2 .. .5");
    prints("a = b - -c  d = t[ [[\\\\\\]] ] e = a and .5", "a=b- -c d=t[ [[\\\\\\]]]e=a and.5");
    prints("f() ; (g or h)()", "f();(g or h)()");
    prints("♥ = 1 あ = ♥", "♥=1あ=♥");
}

#[test]
fn brackets_follow_precedence() {
    prints("x=(a*b)+(c-(d-e))", "x=a*b+(c-(d-e))");
    prints("x=(-a)^(-b)..((c..d)..e)", "x=(-a)^-b..(c..d)..e");
    prints("x=-(a^b)+(a^b)^c", "x=-a^b+(a^b)^c");
    prints("x=((a|b)&c)^^(@(d+1))", "x=(a|b)&c~@(d+1)");
    prints("f((g()),(g())) x=(g()) x,y=(g())", "f(g(),(g()))x=g()x,y=(g())");
    prints("x=('a')[1]+({})[1]", "x=(\"a\")[1]+({})[1]");
}

#[test]
fn one_line_forms_are_used_where_they_are_known_to_work() {
    prints("if a then b() end c()", "if(a)b()\nc()");
    prints("for i=1,2 do if a then print(1) end end", "for i=1,2do if(a)?1\nend");
    prints("for i=1,2 do if a then b() else c() end end", "for i=1,2do if(a)b()else c()end");
    prints("if a then if b then c() end else d() end", "if a do if(b)c()\nelse d()end");
    prints("if a then print(1) else d() end", "if a do?1\nelse d()end");
    prints("if a then (b or c)() end", "if a do(b or c)()end");
    prints("if a then b=1 elseif c then b=2 else b=3 end", "if(a)b=1else if(c)b=2else b=3");
    prints("print(function() if a then print(1) end end)", "?function()if a do print(1)end end");
}

#[test]
fn functions_take_their_short_forms() {
    prints("a.b=function(self,x) end c=function(...) end", "function a:b(x)end function c(...)end");
    prints("local function f() f() end f('s') f({})", "local function f()f()end f\"s\"f{}");
}

#[test]
fn free_names_go_through_a_local_env() {
    let source = "function f(\u{5f}𝘦𝘯𝘷)x+=1?flr(y)\nend";
    let tree = parse(&encode(source)).unwrap();
    let is_index = |node| matches!(node, Node::Expr(expr) if matches!(tree[expr], Expr::Index(..)));
    let mut indexes = 0;
    tree.walk(Tree::ROOT, &mut |node| {
        indexes += usize::from(is_index(node));
        true
    });
    assert_eq!(indexes, 3, "x, print and y, but not flr");
    assert_eq!(print(&tree), encode(source));
    assert_eq!(print(&parse(b"local x _ENV={}_ENV.x=y").unwrap()), b"local x _ENV={}_ENV.x=y");
}

#[test]
fn strings_take_the_cheapest_quote() {
    prints(r#"x="\^w\f7\65\x41\z  !""#, "x=\"⁶wᶜ7AA!\"");
    prints(r#"x="\"\"'" y="\0\0001""#, r#"x='""\''y="\0\0001""#);
    prints("x=[==[\na\nb\nc\nd]==]", "x=[[a\nb\nc\nd]]");
    prints("x='a\\nb\\n__gfx__\\nd'", "x=\"a\\nb\\n__gfx__\\nd\"");
}

#[test]
fn numbers_take_the_shortest_spelling() {
    prints("x={0.50,0x6000,0xffff,0x.1999,0b101,0xffff.ffff,0x.0001}", "x={.5,24576,-1,.1,5,~0,.00002}");
    prints("x=0xffff^2", "x=(-1)^2");
}

#[test]
fn kept_comments_come_first() {
    prints("--title\nx=1 --@keep by me\n--[[$keep: two]]", "--by me\n--two\nx=1");
    prints("-- one --@keep\n--@keep\n-- two\n-- three\nx=1", "--one\n--two\nx=1");
    let tree = parse(b"local a=1 --@keep\n--@keep\nfunction f() end b=2").unwrap();
    let kept: Vec<&[u8]> =
        tree.vars().filter(|&var| tree[var].naming == Naming::Kept).map(|var| tree.name(var)).collect();
    assert_eq!(kept, [b"a", b"f"]);
}

#[test]
fn errors_say_what_was_expected() {
    assert_eq!(refusal("if a b=1 end"), ("expected `then`, found `b`".into(), "b"));
    assert_eq!(refusal("x=1+\nend"), ("expected a value, found `end`".into(), "end"));
    assert_eq!(refusal("f(1,2 y=1"), ("expected `,` or `)`, found `y`".into(), "y"));
    assert_eq!(refusal("x y"), ("expected `=` or a call's arguments, found `y`".into(), "y"));
    assert_eq!(refusal("x=1 end"), ("expected a statement, found `end`".into(), "end"));
    assert_eq!(
        refusal("function f()\nx=1"),
        ("expected `end` for this `function`, but the code ends".into(), "function")
    );
    assert_eq!(refusal("x=1..2"), ("malformed number; put a space before `..`".into(), "1..2"));
    assert_eq!(refusal("x='a\ny=1").0, "this string is never closed");
    assert_eq!(refusal("x='a\\q'").1, "\\q");
    assert_eq!(refusal("goto a local b ::a:: f()").0, "this `goto` jumps into the scope of a local");
    assert_eq!(refusal("::a:: function f() goto a end").0, "no label of this name is visible from here");
    assert_eq!(refusal("break").0, "`break` is not inside a loop");
    assert_eq!(refusal("function f() return ... end").1, "...");
}

#[test]
fn what_is_never_closed_is_one_token() {
    use logos::Logos;
    for (code, tokens) in [("[[ [[\n[[", 1), ("--[[ --[[\n--[[", 1), ("'\\'\\'\\'\nx", 3)] {
        assert_eq!(lexer::Token::lexer(code.as_bytes()).count(), tokens, "{code}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn every_spelling_of_a_number_reads_back(raw: i32, shift in 0..32u32) {
        let value = Fixed(raw >> shift);
        prop_assert_eq!(literal::number_length(value), literal::number_spellings(value)[0].len());
for spelling in literal::number_spellings(value) {
            let read = match spelling[0] {
                b'-' => -Fixed::parse_literal(&spelling[1..]).unwrap(),
                b'~' => !Fixed::parse_literal(&spelling[1..]).unwrap(),
                _ => Fixed::parse_literal(&spelling).unwrap(),
            };
            prop_assert_eq!(read, value);
        }
    }

    #[test]
    fn every_string_reads_back(text in prop::collection::vec(prop::sample::select(&b"\0\n\r\\\"'[]=1a\xff"[..]), 0..12)) {
        let mut spelt = Vec::new();
        literal::write_string(&mut spelt, &text, literal::cheapest_quote(&text, true));
        prop_assert_eq!(literal::read_string(&spelt), Ok(text));
    }
}
