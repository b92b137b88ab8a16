//! Searches for the names that compress best, by changing letters in the printed text.

use smallvec::SmallVec;

use super::anneal::Heat;
use super::draft::Workbench;
use super::names::{Colouring, rename};
use crate::syntax::*;

/// The printed text, with where each one-letter name stands in it.
struct Template {
    text: Vec<u8>,
    places: Vec<Vec<u32>>,
    /// Every place, with its variable.
    all: Vec<(u32, VarId)>,
    /// For each variable, whether it follows a numeral somewhere, so that some letters would need a space.
    follows_numeral: Vec<bool>,
}

/// Whether a letter would be read as part of a zero or a hexadecimal numeral before it.
fn may_join_numeral(letter: u8) -> bool {
    letter.is_ascii_hexdigit() || letter.eq_ignore_ascii_case(&b'x')
}

impl Template {
    fn new(tree: &Tree, text: &[u8], origins: &[printer::Origin]) -> Self {
        let count = tree.var_count();
        let mut template = Self {
            text: text.to_vec(),
            places: vec![Vec::new(); count],
            all: Vec::new(),
            follows_numeral: vec![false; count],
        };
        for (before, origin) in std::iter::once(None).chain(origins.iter().map(Some)).zip(origins) {
            let Some(var) = origin.var.filter(|&var| tree[var].naming == Naming::Free && tree.name(var).len() == 1)
            else {
                continue;
            };
            template.places[var.index()].push(origin.at);
            template.all.push((origin.at, var));
            let numeral = before.map(|before| text[before.at as usize..origin.at as usize].trim_ascii());
            template.follows_numeral[var.index()] |=
                numeral.is_some_and(|numeral| numeral == b"0" || numeral.starts_with(b"0x"));
        }
        template
    }

    fn spell(&mut self, var: VarId, letter: u8) {
        self.places[var.index()].iter().for_each(|&at| self.text[at as usize] = letter);
    }
}

impl Workbench<'_> {
    /// A letter that may suit the name at `at`: one nearby, one that follows or precedes the same text elsewhere, or any.
    fn suggest(&mut self, template: &Template, at: usize) -> u8 {
        let text = &template.text;
        let way = self.below(8);
        if way < 2 {
            return text[(at + self.below(60)).saturating_sub(45).min(text.len() - 1)];
        }
        let context = match way {
            2 | 3 => at.saturating_sub(2)..at,
            4 | 5 => at + 1..(at + 3).min(text.len()),
            6 => at.saturating_sub(1)..(at + 2).min(text.len()),
            _ => return text[self.below(text.len())],
        };
        // Look for the context again, starting somewhere within a copy's cheap reach.
        let (first, end) = (at.saturating_sub(1000).max(2), (at + 1000).min(text.len().saturating_sub(3)));
        let (count, skip) = (end.saturating_sub(first), self.below(end.saturating_sub(first)));
        let matches = |&other: &usize| {
            text[other] != text[at] && context.clone().all(|near| near == at || text[near] == text[near + other - at])
        };
        self.scorer.work += count as u64 / 4;
        (0..count).map(|offset| first + (offset + skip) % count).find(matches).map_or(text[at], |other| text[other])
    }

    /// Tries about `moves` changes of name. The names must not clash.
    pub fn vary_names(&mut self, moves: usize, heat: Heat) {
        let mut origins = Vec::new();
        self.refresh();
        let text = printer::Printer::default().trace(self.editor.tree(), self.layout, &mut origins).to_vec();
        let mut template = Template::new(self.editor.tree(), &text, &origins);
        let (palette, is_strict) = (self.palette.clone(), self.shares_no_names());
        let (clashes, mut tree) = (self.editor.interference().clone(), self.editor.tree().clone());
        self.charge(120);
        let mut colouring = Colouring::new(&tree, &palette, &clashes, is_strict);
        let mut index = [None; 256];
        (0..palette.short).for_each(|name| index[usize::from(tree[palette.names[name]][0])] = Some(name));
        for var in tree.vars().filter(|&var| tree[var].naming == Naming::Free) {
            palette.position(tree[var].name).into_iter().for_each(|name| colouring.give(var, name));
        }
        for _ in 0..if template.all.is_empty() { 0 } else { moves } {
            // Rare variables are the easiest to move, so half the time each variable is as likely as another.
            let (at, var) = template.all[self.below(template.all.len())];
            let (at, var) = match self.below(2 * tree.var_count()) {
                other if template.places.get(other).is_some_and(|places| !places.is_empty()) => {
                    (template.places[other][self.below(template.places[other].len())], VarId(other as u32))
                }
                _ => (at, var),
            };
            let letters = [template.text[at as usize], self.suggest(&template, at as usize)];
            let (Some(from), Some(to)) = (index[usize::from(letters[0])], index[usize::from(letters[1])]) else {
                continue;
            };
            let swaps_all = self.below(12) == 0;
            let Some(movers) = chain(&tree, &colouring, var, [from, to], swaps_all).filter(|_| from != to) else {
                continue;
            };
            if letters.into_iter().any(may_join_numeral)
                && movers.iter().any(|(mover, _)| template.follows_numeral[mover.index()])
            {
                // Respacing is left to a full print, which only the letters `b` and `x` usually need.
                if letters.iter().any(|letter| b"bxBX".contains(letter)) || text.windows(2).any(|pair| pair == b"0x") {
                    continue;
                }
            }
            movers.iter().for_each(|&(mover, side)| template.spell(mover, letters[1 - side]));
            self.scorer.work +=
                40 * movers.iter().map(|(mover, _)| template.places[mover.index()].len() as u64).sum::<u64>();
            let cost = self.scorer.of_text(&template.text);
            if cost - self.cost <= heat.tolerance(self.below(Heat::STEPS)) {
                self.settle(cost, None);
                for (mover, side) in movers {
                    colouring.take(mover, [from, to][side]);
                    colouring.give(mover, [to, from][side]);
                    rename(&mut tree, mover, palette.names[[to, from][side]]);
                }
            } else {
                movers.iter().for_each(|&(mover, side)| template.spell(mover, letters[side]));
            }
        }
        self.rename_all(tree.vars().map(|var| (var, tree[var].name)));
    }
}

/// The variables that must swap between two names for `var` to leave the first, each with the side that it is on.
fn chain(
    tree: &Tree,
    colouring: &Colouring,
    var: VarId,
    names: [usize; 2],
    swaps_all: bool,
) -> Option<SmallVec<[(VarId, usize); 8]>> {
    let mut movers: SmallVec<[(VarId, usize); 8]> = smallvec::smallvec![(var, 0)];
    if swaps_all {
        movers =
            (0..2).flat_map(|side| colouring.holders(names[side]).iter().map(move |&holder| (holder, side))).collect();
    }
    let mut at = 0;
    while let Some(&(mover, side)) = movers.get(at) {
        at += 1;
        if tree[mover].naming != Naming::Free || !colouring.suits(mover, names[1 - side]) {
            return None;
        }
        for rival in colouring.rivals(mover, names[1 - side]) {
            if !movers.contains(&(rival, 1 - side)) {
                movers.push((rival, 1 - side));
            }
        }
    }
    Some(movers)
}
