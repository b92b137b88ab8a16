//! Moves a cart's sprites, map, flags and sound into its code.
//!
//! `usage` proves which bits matter, `plan` cuts memory into parts and picks among what the `codecs` offer for each,
//! and the chosen decoders go in front of the game as ordinary Lua, for the optimiser to golf with the rest.

pub mod animation;
mod canvas;
mod codecs;
mod plan;
mod reload;
mod snippet;
#[cfg(test)]
mod tests;
mod tiles;
mod usage;
mod wanted;

use snippet::{Judge, Snippet};
use usage::Usage;
use wanted::Wanted;

use crate::cart::Data;
use crate::cart::layout::END;
use crate::size::Measure;
use crate::syntax::{self, Span, Tree};

/// A plan that costs this many bits more than the best is unlikely to overtake it.
const MARGIN: u32 = 128;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub measure: Measure,
    /// How hard to search: 0 is quick, 1 normal, 2 the most.
    pub effort: u8,
}

/// Why a cart's data cannot move into its code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub span: Span,
    pub message: String,
}

/// Programs that behave on a blank cart as `tree` does with `data`, best first. There is at least one.
pub fn embed(tree: &Tree, data: &Data, options: Options) -> Result<Vec<Tree>, Error> {
    // A cart that saves to itself is no different after the move, if there is nothing to move.
    if data.is_blank() {
        return Ok(vec![tree.clone()]);
    }
    let usage = Usage::of(tree, data)?;
    let wanted = Wanted::new(data, &usage.visible);
    if wanted.needed(0..END).next().is_none() {
        return Ok(vec![tree.clone()]);
    }
    let (game, effort) = (syntax::print(tree), options.effort.min(2));
    let plans = |measure| plan::plans(&wanted, &Judge::new(measure, &game), effort);
    let chosen = if options.measure == Measure::Tokens {
        // The fewest tokens may be too many characters or bytes for the console.
        vec![plan::fewest_tokens(&wanted), plans(Measure::Compressed).swap_remove(0).1]
    } else {
        let plans = plans(options.measure);
        let near = plans.iter().take_while(|plan| plan.0 <= plans[0].0 + MARGIN);
        let mut outlines = rustc_hash::FxHashSet::default();
        near.filter(|plan| outlines.insert(plan.1.outline()))
            .take(1 + usize::from(effort))
            .map(|plan| plan.1.clone())
            .collect()
    };
    let reload = reload::replacement(&usage, &wanted);
    Ok(chosen.iter().map(|decoders| Snippet::join([decoders].into_iter().chain(&reload)).before(tree)).collect())
}
