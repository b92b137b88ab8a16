//! Every rewrite, alone and with the others, must keep the behaviour of random programs.
//!
//! `KILOCART_PROGRAMS=FIRST..END cargo test --release --test soundness` runs other seeds than the usual few.

mod generate;

use std::collections::BTreeSet;

use generate::Generator;
use kilocart::cart::Data;
use kilocart::console::Program;
use kilocart::rewrite::{self, Attempt, Editor, Goal, Rewrite};
use kilocart::search::{self, Search};
use kilocart::size::Measure;
use kilocart::syntax::{self, Tree};
use kilocart::{p8scii, verify};
use rayon::prelude::*;

const FRAMES: usize = 4;

fn load(code: &[u8]) -> Result<(Tree, Program), String> {
    let tree = syntax::parse(code).map_err(|error| error.message)?;
    let program = Program::new(&tree, &Data::default()[..]).map_err(|error| error.message.to_string())?;
    Ok((tree, program))
}

/// What is wrong with `tree`, whose names do not clash, as a version of `source`.
fn fault(source: &Program, tree: &Tree) -> Option<String> {
    match load(&syntax::print(tree)) {
        Ok((reparsed, _)) if !syntax::same_program(tree, &reparsed) => Some("it is misprinted".to_owned()),
        Ok((_, program)) => {
            verify::compare(source, &program, FRAMES).difference().map(|difference| difference.message.clone())
        }
        Err(error) => Some(error),
    }
}

/// Makes edits at random, whether they pay or not, and calls `after` with each. It stops when that says to.
fn wander(seed: u64, tree: &Tree, mut after: impl FnMut(&Editor, &'static Rewrite) -> bool) -> Editor {
    let mut random = Generator::new(!seed);
    let mut editor = Editor::new(tree, Goal { measure: Measure::ALL[random.below(4)], is_blank: true });
    let focus = seed.is_multiple_of(3).then(|| rewrite::ALL[seed as usize / 3 % rewrite::ALL.len()]);
    for turn in 0..if focus.is_some() { 16 } else { 150 } {
        // The first three free the names, which the rest need.
        let rewrite = if turn < 6 {
            rewrite::ALL[turn / 2]
        } else {
            focus.unwrap_or_else(|| rewrite::ALL[random.below(rewrite::ALL.len())])
        };
        if turn < 6 || random.below(4) == 0 {
            editor.refresh();
        }
        let mut sites = editor.sites(rewrite).to_vec();
        let first = random.below(sites.len().max(1));
        sites.rotate_left(first);
        let mut left = if turn < 6 || rewrite.role == rewrite::Role::Always { usize::MAX } else { 4 };
        for site in sites {
            let (Attempt::Made(edit), _) = editor.attempt(rewrite, site, random.below(1 << 20) as u32) else {
                continue;
            };
            editor.text(syntax::printer::Layout { line_breaks: seed.is_multiple_of(2) });
            if editor.keep(edit) && !after(&editor, rewrite) {
                return editor;
            }
            left -= 1;
            if left == 0 {
                break;
            }
        }
    }
    editor
}

/// The rewrites that were used on one program, or what went wrong.
fn try_program(seed: u64) -> Result<BTreeSet<&'static str>, String> {
    let code = Generator::new(seed).program();
    let (tree, source) = load(&p8scii::encode(&code)).map_err(|error| format!("seed {seed}: {error}\n{code}"))?;
    let mut used = BTreeSet::new();
    let editor = wander(seed, &tree, |_, rewrite| {
        used.insert(rewrite.name);
        true
    });
    let named = Search::default().plain(&search::start(editor.tree(), Measure::Compressed));
    let Some(message) = fault(&source, &named.tree) else { return Ok(used) };

    // Go the same way again, checking every step.
    let text = |tree: &Tree| p8scii::decode(&syntax::print(tree));
    let (mut good, mut report) = (code, None);
    wander(seed, &tree, |editor, rewrite| {
        let tree = search::with_distinct_names(editor.tree());
        match fault(&source, &tree) {
            Some(message) => {
                report =
                    Some(format!("seed {seed}: {}: {message}\nBEFORE\n{good}\nAFTER\n{}", rewrite.name, text(&tree)))
            }
            None => good = text(&tree),
        }
        report.is_none()
    });
    Err(report
        .unwrap_or_else(|| format!("seed {seed}: naming: {message}\nBEFORE\n{good}\nAFTER\n{}", text(&named.tree))))
}

#[test]
fn rewrites_keep_the_behaviour_of_random_programs() {
    let range = std::env::var("KILOCART_PROGRAMS").unwrap_or_else(|_| "0..1200".to_owned());
    let (first, end) = range.split_once("..").expect("a range such as 0..1000");
    let seeds: std::ops::Range<u64> = first.parse().unwrap()..end.parse().unwrap();
    let attempt =
        |seed| std::panic::catch_unwind(|| try_program(seed)).unwrap_or_else(|_| Err(format!("seed {seed}: panic")));
    let results: Vec<_> = seeds.into_par_iter().map(attempt).collect();
    let faults: Vec<&str> = results.iter().filter_map(|result| result.as_ref().err()).map(String::as_str).collect();
    assert!(faults.is_empty(), "{} programs went wrong\n{}", faults.len(), faults.join("\n\n"));

    let used: BTreeSet<&str> = results.into_iter().flatten().flatten().collect();
    let unused: Vec<&str> =
        rewrite::ALL.iter().map(|rewrite| rewrite.name).filter(|name| !used.contains(name)).collect();
    assert!(unused.is_empty(), "no program gave these a chance: {unused:?}");
}
