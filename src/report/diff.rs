//! What grew and what shrank between two reports.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{FORMAT, Kind, Part, Report};
use crate::size::{Measure, Sizes};

#[derive(Clone, Debug, Serialize)]
pub struct Diff {
    pub format: u32,
    pub measure: Measure,
    pub old: Sizes,
    pub new: Sizes,
    /// In the measure.
    pub growth: i64,
    /// The largest first. Their growths add up to the whole.
    pub changes: Vec<Change>,
    /// In the bytes that the data sections use, which no measure counts.
    pub sections: Vec<Change>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub name: String,
    /// The name that it had, if that was another.
    pub was: Option<String>,
    pub kind: Kind,
    pub old: Option<f64>,
    pub new: Option<f64>,
    pub growth: f64,
}

impl Change {
    fn new(name: &str, kind: Kind, old: Option<f64>, new: Option<f64>) -> Self {
        Self { name: name.to_owned(), was: None, kind, old, new, growth: new.unwrap_or(0.0) - old.unwrap_or(0.0) }
    }
}

impl Diff {
    pub fn between(old: &Report, new: &Report, measure: Measure) -> Self {
        let change = |(before, after): (Option<&Part>, Option<&Part>)| {
            let (part, cost) = (after.or(before)?, |part: &Part| part.cost.get(measure));
            let was = before.map(|before| before.name.clone()).filter(|name| *name != part.name);
            Some(Change { was, ..Change::new(&part.name, part.kind, before.map(cost), after.map(cost)) })
        };
        let section = |(name, _): (&str, _)| {
            let used = |report: &Report| report.sections.iter().find(|it| it.name == name).map(|it| it.used as f64);
            Change::new(name, Kind::Asset, used(old), used(new))
        };
        Self {
            format: FORMAT,
            measure,
            old: old.sizes,
            new: new.sizes,
            growth: (new.sizes.get(measure) as i64).wrapping_sub(old.sizes.get(measure) as i64),
            changes: ranked(matched(&old.parts, &new.parts).into_iter().filter_map(change)),
            sections: ranked(crate::cart::layout::SECTIONS.into_iter().map(section)),
        }
    }
}

fn ranked(changes: impl Iterator<Item = Change>) -> Vec<Change> {
    let mut changes: Vec<Change> = changes.filter(|change| change.growth != 0.0 || change.was.is_some()).collect();
    changes.sort_by(|a, b| b.growth.abs().total_cmp(&a.growth.abs()));
    changes
}

/// Pairs parts by name, and then those left over whose texts are at least half alike, the most alike first.
fn matched<'a>(old: &'a [Part], new: &'a [Part]) -> Vec<(Option<&'a Part>, Option<&'a Part>)> {
    let named: FxHashMap<&str, usize> = new.iter().enumerate().map(|(j, part)| (part.name.as_str(), j)).collect();
    let namesakes: Vec<_> =
        old.iter().enumerate().filter_map(|(i, part)| Some((i, *named.get(part.name.as_str())?))).collect();
    let [mut old, mut new] = [old, new].map(|parts| parts.iter().map(Some).collect::<Vec<_>>());
    let mut pairs: Vec<_> = namesakes.into_iter().map(|(i, j)| (old[i].take(), new[j].take())).collect();

    let mut offers = Vec::new();
    for (i, before) in old.iter().enumerate().filter_map(|(i, part)| Some((i, (*part)?))) {
        for (j, after) in new.iter().enumerate().filter_map(|(j, part)| Some((j, (*part)?))) {
            let shared = before.sketch.iter().zip(&after.sketch).filter(|(a, b)| a == b).count();
            if shared > 0 && 2 * shared >= before.sketch.len() {
                offers.push((std::cmp::Reverse(shared), i, j));
            }
        }
    }
    offers.sort();
    for (_, i, j) in offers {
        if old[i].is_some() && new[j].is_some() {
            pairs.push((old[i].take(), new[j].take()));
        }
    }
    pairs.extend(old.into_iter().map(|part| (part, None)).chain(new.into_iter().map(|part| (None, part))));
    pairs
}
