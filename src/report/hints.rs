//! Finds the small things in a source that block a saving, and the globals that look like typos.

use std::collections::BTreeSet;

use logos::Logos;
use serde::{Deserialize, Serialize};

use crate::analysis::{Facts, Kinds, Object, TableFacts};
use crate::builtins::{self, Builtin};
use crate::cart::{Cart, FileLine};
use crate::size::Measure;
use crate::syntax::lexer::Token;
use crate::syntax::{self, Expr, ExprId, Naming, Node, Span, Tree, VarId, VarKind};
use crate::{foreign, p8scii};

/// How many names a hint lists.
const LISTED: usize = 4;
/// How many unset globals are told of. Each is compared with every other name.
const MOST_UNSET: usize = 50;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hint {
    #[serde(flatten)]
    pub place: FileLine,
    pub message: String,
    /// About how much following it would save, in the build's measure. A warning has no such figure.
    pub at_stake: Option<usize>,
    #[serde(skip)]
    pub span: Span,
}

/// Warnings, then hints with the most at stake first. `output` is the code that `source` was built into.
pub fn hints(source: &Cart, output: &[u8], measure: Measure) -> Vec<Hint> {
    let Ok(tree) = syntax::parse(&source.code) else { return Vec::new() };
    let survey = Survey { facts: Facts::of(&tree), tree: &tree };
    let hint = |expr: ExprId, message: String, at_stake: Option<usize>| {
        let span = tree.expr_note(expr).span;
        Hint { place: source.sources.line(span.start as usize), message, at_stake, span }
    };
    let mut hints: Vec<Hint> =
        survey.unset_globals().take(MOST_UNSET).map(|(read, message)| hint(read, message, None)).collect();
    // A slip says more about its name than that it is never set.
    let slips: BTreeSet<usize> = foreign::slips(source).into_iter().map(|slip| slip.range.start).collect();
    hints.retain(|hint| !slips.contains(&hint.span.range().start));

    let printed: BTreeSet<&[u8]> = Token::lexer(output).spanned().map(|(_, span)| &output[span]).collect();
    let mut told = BTreeSet::new();
    for &node in &survey.facts.shape.nodes {
        let Node::Expr(expr) = node else { continue };
        let Some((cause, mut names)) = survey.blocker(expr) else { continue };
        names.retain(|name| name.len() > 1 && !name.starts_with(b"__") && printed.contains(name));
        if names.is_empty() || !told.insert(names.clone()) {
            continue;
        }
        let at_stake = measure.of(output).saturating_sub(measure.of(&shortened(output, &names)));
        let mut listed: Vec<String> = names.iter().take(LISTED).map(|name| p8scii::decode(name)).collect();
        listed.extend((names.len() > LISTED).then(|| "...".to_owned()));
        let (count, plural, unit) = (names.len(), if names.len() == 1 { "" } else { "s" }, measure.unit());
        let message = format!(
            "{cause} keeps {count} name{plural} long ({}), which costs about {at_stake} {unit}",
            listed.join(", ")
        );
        hints.extend((at_stake > 0).then(|| hint(expr, message, Some(at_stake))));
    }
    hints.sort_by_key(|hint| (hint.at_stake.map(std::cmp::Reverse), hint.span.start));
    hints
}

/// The code with a letter for each of these names. It is for measuring only.
fn shortened(code: &[u8], names: &BTreeSet<&[u8]>) -> Vec<u8> {
    const LETTERS: &[u8] = b"enitodlrfcsaphumbgwxyvkjqz";
    let (mut text, mut done) = (Vec::new(), 0);
    for (_, span) in Token::lexer(code).spanned() {
        if let Some(rank) = names.iter().position(|name| **name == code[span.clone()]) {
            text.extend(&code[done..span.start]);
            text.push(LETTERS[rank % LETTERS.len()]);
            done = span.end;
        }
    }
    text.extend(&code[done..]);
    text
}

struct Survey<'a> {
    tree: &'a Tree,
    facts: Facts,
}

impl<'a> Survey<'a> {
    fn globals(&self) -> impl Iterator<Item = VarId> {
        self.tree.vars().filter(|&var| self.tree[var].kind == VarKind::Global && self.tree[var].naming == Naming::Meant)
    }

    fn is_set(&self, var: VarId) -> bool {
        !self.facts.shape.usage(var).writes.is_empty()
    }

    /// The first read of each global that nothing can set, with what to say of it.
    fn unset_globals(&self) -> impl Iterator<Item = (ExprId, String)> {
        let (tree, Facts { shape, values, .. }) = (self.tree, &self.facts);
        let is_known = move |var: VarId| {
            let name = tree.name(var);
            self.is_set(var) || Builtin::from_name(name).is_some() || builtins::preset(name).is_some()
        };
        let is_unset = move |&var: &VarId| !is_known(var) && !values.globals_are_open() && !values.is_exposed(var);
        self.globals().filter(is_unset).filter_map(move |var| {
            let (read, name) = (*shape.usage(var).reads.first()?, p8scii::decode(tree.name(var)));
            let others = tree.vars().filter(|&other| is_known(other) || tree[other].kind == VarKind::Local);
            let others: Vec<String> = others.map(|other| p8scii::decode(tree.name(other))).collect();
            let others: Vec<&str> = others.iter().map(String::as_str).filter(|other| *other != name).collect();
            let guess = similar::get_close_matches(name.as_str(), &others, 1, 0.7);
            let guess = guess.first().map(|guess| format!("; did you mean `{guess}`?")).unwrap_or_default();
            Some((read, format!("`{name}` is read but never set, so it is always nil{guess}")))
        })
    }

    fn names_in(&self, table: &TableFacts) -> Vec<&'a [u8]> {
        let (tree, values) = (self.tree, &self.facts.values);
        if table.site.is_none() {
            return self.globals().filter(|&var| self.is_set(var)).map(|var| tree.name(var)).collect();
        }
        let name = |key: Object| if let Object::Name(text) = key { Some(text) } else { None };
        let names = table.fields.iter().filter_map(|field| name(field.key));
        names.filter(|&text| values.is_in_tree(text)).map(|text| &tree[text]).collect()
    }

    /// What it is about an expression that stops names from changing, and those names.
    fn blocker(&self, expr: ExprId) -> Option<(&'static str, BTreeSet<&'a [u8]>)> {
        let (tree, values) = (self.tree, &self.facts.values);
        let (cause, object) = match tree[expr] {
            Expr::Index(object, key) if values.of(key).may_be(Kinds::NAMELIKE) => {
                ("this key is computed and could spell any name, so it", object)
            }
            Expr::Call(_, args, _) => {
                let walks = |callee| matches!(callee, Object::Builtin(Builtin::Pairs | Builtin::Next));
                let object = *tree[args].first().filter(|_| values.all_callees(expr.into()).any(walks))?;
                let is_seen = |table: &TableFacts| {
                    let mut seen = values.observed.iter().flat_map(|&set| values.members(set));
                    table.site.is_none() || seen.any(|key| table.has_field(key))
                };
                values.tables_of(values.of(object)).any(is_seen).then_some(())?;
                ("the text of the keys that this visits is used, so it", object)
            }
            _ => return None,
        };
        Some((cause, values.tables_of(values.of(object)).flat_map(|table| self.names_in(table)).collect()))
    }
}
