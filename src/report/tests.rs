use std::path::Path;

use super::diff::Diff;
use super::*;
use crate::{BuildOptions, Effort, p8scii};

fn cart(code: &str) -> Cart {
    Cart::from_code(p8scii::encode(code))
}

fn built(source: &Cart, measure: Measure) -> Report {
    let built = crate::build(source, &BuildOptions { measure, effort: Effort::Quick, ..Default::default() }).unwrap();
    Report::of_build(source, &built, Build::new(source, &built, measure, None, Vec::new()))
}

fn assert_adds_up(report: &Report) {
    let sum: Cost = report.parts.iter().map(|part| part.cost).sum();
    for measure in Measure::ALL {
        assert_eq!(sum.get(measure), report.sizes.get(measure) as f64, "{measure:?}");
        assert!(report.parts.iter().all(|part| part.cost.get(measure) >= 0.0));
    }
}

#[test]
fn a_builds_parts_add_up_in_each_measure() {
    let text = include_bytes!("../../examples/lander.p8");
    let source = crate::cart::read(Path::new("lander.p8"), &|_| Ok(text.to_vec())).unwrap();
    for measure in Measure::ALL {
        let report = built(&source, measure);
        assert_adds_up(&report);
        let is_from_source = |part: &&Part| part.kind == Kind::Function;
        let functions: Cost = report.parts.iter().filter(is_from_source).map(|part| part.cost).sum();
        assert_eq!(report.lines.iter().map(|line| line.cost).sum::<Cost>(), functions);
    }
}

#[test]
fn any_code_adds_up() {
    let long = format!("s='{}' -- ♥\n", "abc⬅️".repeat(40));
    for code in ["", " ", "?1", "x=('", "--[[", "  f={g=function()end}  \n\n", "\0\u{1}♥é", &long] {
        assert_adds_up(&Report::of_cart(&cart(code)));
    }
}

#[test]
fn an_inlined_function_keeps_its_cost() {
    let source =
        cart("function greet()\n printh('a greeting of some length')\nend\nfunction unused() cls() end\ngreet()");
    let report = built(&source, Measure::Chars);
    let cost = |name: &str| report.parts.iter().find(|part| part.name == name).map(|part| part.cost.chars);
    assert!(cost("greet") >= Some(27) && cost("unused").is_none(), "{:?}", report.parts);
    assert_eq!(report.lines.iter().max_by_key(|line| line.cost.chars).unwrap().place.line, 2);
}

#[test]
fn a_joined_string_is_cut_where_each_of_its_texts_ends() {
    let source = b"?'first',1\n?'second',2\n?'other'";
    let pieces = joins::Strings::of(source).split(b"'first\\nsecond'", 1);
    assert_eq!(pieces, [(0..6, 1), (6..15, 13)]);
    assert_eq!(joins::Strings::of(source).split(b"'second'", 12), [(0..8, 12)]);
}

#[test]
fn an_asset_is_named_with_its_codec() {
    let mut source = cart("spr(0,0,0,2,2)flip()");
    (0..256).for_each(|at| source.data.set_pixel(at % 16, at / 16, (at * at / 7 % 16) as u8));
    let report = built(&source, Measure::Compressed);
    assert!(report.parts.iter().any(|part| part.name == "(sprites)" && part.codec.is_some()), "{:?}", report.parts);
    assert_adds_up(&report);
}

#[test]
fn a_renamed_function_is_matched_and_a_replaced_one_is_not() {
    let body = "(x,y) for i=1,9 do circ(x+i,y-i,i*2,7) line(x,y,i,i) end end";
    let old = Report::of_cart(&cart(&format!("function rings{body} function gone(a) return a.b..'c' end")));
    let new = Report::of_cart(&cart(&format!("function ripples{body} function fresh() cls(1) sfx(2) end")));
    let diff = Diff::between(&old, &new, Measure::Chars);
    let changes: Vec<_> = diff.changes.iter().map(|it| (it.name.as_str(), it.was.as_deref(), it.growth)).collect();
    assert_eq!(changes, [("gone", None, -37.0), ("fresh", None, 35.0), ("ripples", Some("rings"), 2.0)]);
    assert_eq!(diff.growth, 0);
}

fn hinted(code: &str) -> Vec<(usize, String)> {
    let source = cart(code);
    built(&source, Measure::Chars)
        .build
        .unwrap()
        .hints
        .into_iter()
        .map(|hint| (hint.place.line, hint.message))
        .collect()
}

#[test]
fn a_global_that_nothing_sets_is_taken_for_a_typo() {
    let warning = "`scroe` is read but never set, so it is always nil; did you mean `score`?";
    assert_eq!(hinted("score=1\n?scroe,⬅️,score"), [(2, warning.to_owned())]);
    assert_eq!(hinted("_ENV[chr(97+rnd(2))]=1 ?a"), []);
}

#[test]
fn what_keeps_names_long_is_pointed_at() {
    let table = "p={speed=rnd(),height=rnd()}\n";
    for blocker in ["printh(p['sp'..sub('eed',rnd(2))])", "for k in pairs(p) do printh(k) end"] {
        let hints = hinted(&format!("{table}printh(p.height+p.speed)\n{blocker}"));
        assert!(matches!(&hints[..], [(3, text)] if text.contains("2 names long (height, speed)")), "{hints:?}");
    }
    assert_eq!(hinted(&format!("{table}for k,v in pairs(p) do printh(v) end")), []);
}
