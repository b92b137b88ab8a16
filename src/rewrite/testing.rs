//! Checks of single rewrites, and of every rewrite's example.

use super::*;
use crate::console::Program;
use crate::p8scii::{decode, encode};
use crate::size::Measure;
use crate::syntax::{self, Tree};

/// A wrong rewrite, so that tests can see what a build does about one.
pub(super) static FAULTY: Rewrite = Rewrite {
    name: "faulty",
    summary: "Empties one particular string.",
    example: ("n='miscompile me'", "n=''"),
    role: Role::Shrinks,
    reach: Reach::Alone,
    propose: Propose::Expr(|cx, at| {
        engine::require(cx.tree.text(at)? == b"miscompile me")?;
        let empty = cx.string(b"");
        cx.replace_by(at, empty)
    }),
};

/// The source as a rewrite meets it in a build: with its names and keys freed and its single results known.
fn prepared(source: &str, is_raw: bool, measure: Measure) -> Editor {
    let mut editor = Editor::new(&syntax::parse(&encode(source)).unwrap(), Goal { measure, is_blank: true });
    for rewrite in ALL[..3].iter().cycle().take(if is_raw { 0 } else { 9 }) {
        for site in editor.sites(rewrite).to_vec() {
            if let (Attempt::Made(edit), _) = editor.attempt(rewrite, site, 0) {
                editor.keep(edit);
            }
        }
        editor.refresh();
    }
    editor
}

/// Every tree that one use of `rewrite` makes of `source`.
fn outcomes(rewrite: &'static Rewrite, source: &str, is_raw: bool) -> Vec<Tree> {
    let mut trees = Vec::new();
    let sites = prepared(source, is_raw, Measure::Chars).sites(rewrite).to_vec();
    for (site, measure) in sites.into_iter().flat_map(|site| [(site, Measure::Chars), (site, Measure::Tokens)]) {
        let (mut variant, mut variants) = (0, 1);
        while variant < variants.min(200) {
            let mut editor = prepared(source, is_raw, measure);
            let (attempt, count) = editor.attempt(rewrite, site, variant);
            if let Attempt::Made(edit) = attempt
                && editor.keep(edit)
            {
                trees.push(editor.tree().compacted());
            }
            (variant, variants) = (variant + 1, variants.max(count));
        }
    }
    trees
}

/// Checks that one use of `rewrite` can make `expected` of `source`, and that all that it can make behaves as `source`.
#[track_caller]
pub fn applies(rewrite: &'static Rewrite, source: &str, expected: &str) {
    let is_raw = index_of(rewrite) < 3;
    let trees = outcomes(rewrite, source, is_raw);
    let program = |code: &[u8]| Program::new(&syntax::parse(code).unwrap(), &crate::cart::Data::default()[..]).unwrap();
    for tree in &trees {
        let named = crate::search::with_distinct_names(tree);
        let text = syntax::print(&named);
        assert!(syntax::same_program(&named, &syntax::parse(&text).unwrap()), "{} is misprinted", decode(&text));
        assert!(
            crate::verify::compare(&program(&encode(source)), &program(&text), 4).is_same(),
            "{} behaves differently",
            decode(&text)
        );
    }
    let expected = decode(&syntax::print(&syntax::parse(&encode(expected)).unwrap()));
    let texts: Vec<String> = trees.iter().map(|tree| decode(&syntax::print(tree))).collect();
    let is_expected = |text: &String| decode(&syntax::print(&syntax::parse(&encode(text)).unwrap())) == expected;
    assert!(texts.iter().any(is_expected), "{}: expected {expected:?}, got {texts:#?}", rewrite.name);
}

#[track_caller]
fn refuses(rewrite: &'static Rewrite, source: &str, is_raw: bool) {
    let texts: Vec<String> =
        outcomes(rewrite, source, is_raw).iter().map(|tree| decode(&syntax::print(tree))).collect();
    assert!(texts.is_empty(), "{} made {texts:#?} of {source:?}", rewrite.name);
}

/// Checks that `rewrite` applies nowhere in `source`.
#[track_caller]
pub fn declines(rewrite: &'static Rewrite, source: &str) {
    refuses(rewrite, source, false);
}

/// The same for the rewrites that come before all others.
#[track_caller]
pub fn declines_raw(rewrite: &'static Rewrite, source: &str) {
    refuses(rewrite, source, true);
}

#[test]
fn every_example_holds() {
    let failed: Vec<&str> = ALL
        .iter()
        .filter(|rewrite| std::panic::catch_unwind(|| applies(rewrite, rewrite.example.0, rewrite.example.1)).is_err())
        .map(|rewrite| rewrite.name)
        .collect();
    assert!(failed.is_empty(), "{failed:?}");
}
