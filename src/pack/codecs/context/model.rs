//! What the decoder guesses, and how sure it is: the same arithmetic in Rust and in Lua.
//!
//! For each cell the decoder tries one value `v` after another until a decision says that it has hit. The odds of a
//! hit are learnt from earlier guesses of `v` that had the same neighbours.

use super::range::{Coder, Decision, FIRST_RANGE};
use crate::fixed::Fixed;
use crate::pack::canvas::{Canvas, Surface};
use crate::pack::codecs::alphabet::{Alphabet, gcd};
use crate::pack::snippet::Snippet;
use crate::pack::wanted::Cell;

/// The symbol that leaves the rest of a row of memory as it is.
pub const SKIP: u8 = 16;
/// The half bytes in such a row.
const ROW: usize = 128;

/// The order of the guesses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Walk {
    /// From the previous cell's value, by this step around this modulus.
    Cycle { step: u8, modulus: u8 },
    /// From the previous cell's value, around a list.
    Listed(Alphabet),
    /// The most recent values first, then each from 1 up.
    Recent,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Model {
    pub walk: Walk,
    /// Rows of memory may end in [`SKIP`].
    pub skips: bool,
    /// Each neighbour has odds of its own, and they are multiplied. Otherwise all together pick one probability.
    pub mixes: bool,
    /// How far back each neighbour is.
    pub neighbours: Vec<i32>,
    /// How fast it learns, in tenths.
    pub rate: i32,
    /// The probability or the odds of what it has never seen, in tenths.
    pub prior: i32,
    /// A cell with a choice of values takes a guess whose chance of a hit is at least this, in tenths.
    pub boldness: i32,
}

/// A number as the console reads it from a numeral with one decimal.
fn tenths(count: i32) -> Fixed {
    Fixed(count * Fixed::ONE.0 / 10)
}

fn numeral(tenths: i32) -> String {
    format!("{}.{}", tenths / 10, tenths % 10)
}

/// The cells to decode, each with whether [`SKIP`] must be decoded in its place.
pub fn script(canvas: &Canvas, skips: bool) -> Vec<(usize, Option<Cell>)> {
    let (cells, start) = (canvas.cells(), canvas.span.start);
    let cell = |at: usize| cells[at - start];
    // Decoding a skip shifts the byte that it falls in down by half.
    let may_skip = |at: usize| cell(at | 1).accepts(0) && (at % 2 == 1 || cell(at).accepts(cell(at + 1).blank));
    let mut script = Vec::new();
    for row in (start / ROW * ROW..canvas.span.end).step_by(ROW) {
        let row = row.max(start)..canvas.span.end.min(row + ROW);
        let spare = row.clone().rfind(|&at| cell(at).is_needed()).map_or(row.start, |last| last + 1);
        let skip = (spare..row.end - 1).find(|&at| skips && may_skip(at));
        script.extend((row.start..skip.unwrap_or(row.end)).map(|at| (at, Some(cell(at)))));
        script.extend(skip.map(|at| (at, None)));
    }
    script
}

impl Model {
    fn first_guess(&self) -> u8 {
        match self.walk {
            Walk::Cycle { step, modulus } if modulus > 3 && gcd(step, modulus) == 1 => 3,
            Walk::Listed(_) => 1,
            _ => 0,
        }
    }

    /// The byte that stands for a neighbour in a key.
    fn label(&self, canvas: &Canvas, neighbour: i32) -> u8 {
        (if canvas.surface == Surface::Nibbles { neighbour >> 1 } else { neighbour }) as u8
    }

    /// Goes through the decoder's decisions for `script`, whose symbols are below `symbols`.
    ///
    /// `decide` also gets each one's probability of a miss, and stops the run by returning nothing.
    pub fn run(
        &self,
        canvas: &Canvas,
        script: &[(usize, Option<Cell>)],
        symbols: usize,
        mut decide: impl FnMut(Decision, Fixed) -> Option<()>,
    ) -> Option<()> {
        let labels: Vec<u8> = self.neighbours.iter().map(|&neighbour| self.label(canvas, neighbour)).collect();
        let tables: Vec<usize> =
            labels.iter().filter_map(|label| labels.iter().position(|other| other == label)).collect();
        let size =
            if self.mixes { labels.len() * symbols * symbols } else { symbols.checked_pow(labels.len() as u32 + 1)? };
        let (rate, rest, bold) = (tenths(self.rate), tenths(10 - self.rate), tenths(10 - self.boldness));
        // The extra weight stands for the one that the first decision updates to no effect.
        let mut weights = vec![tenths(self.prior); Some(size + 1).filter(|&size| size < 1 << 19)?];
        let (mut keys, mut contexts, mut factor) = (vec![size; labels.len()], vec![0; labels.len()], Fixed::ONE);
        let mut history = vec![0u8; canvas.span.len()];
        let (mut guess, mut recent) = (self.first_guess(), vec![0u8]);
        for &(at, cell) in script {
            let at = at - canvas.span.start;
            let past = |back: &i32| usize::from(history.get(at.wrapping_sub(*back as usize)).copied().unwrap_or(0));
            let joint =
                if self.mixes { 0 } else { self.neighbours.iter().fold(0, |key, back| (key + past(back)) * symbols) };
            for ((context, table), back) in contexts.iter_mut().zip(&tables).zip(&self.neighbours) {
                *context = (table * symbols + past(back)) * symbols;
            }
            for tries in 0.. {
                if self.walk == Walk::Recent {
                    guess = recent.get(tries).copied().or_else(|| u8::try_from(tries + 1 - recent.len()).ok())?;
                }
                let (odds, miss) = if self.mixes {
                    let mut odds = Fixed::ONE;
                    for (key, context) in keys.iter_mut().zip(&contexts) {
                        weights[*key] = weights[*key] * factor;
                        *key = context + usize::from(guess);
                        odds = odds * *weights.get(*key)?;
                    }
                    let odds = Some(odds + Fixed::ONE).filter(|&odds| odds >= Fixed::ONE)?;
                    (odds, Fixed::ONE / odds)
                } else {
                    let miss = *weights.get(joint + usize::from(guess))?;
                    (miss, miss)
                };
                let value =
                    if let Walk::Listed(list) = &self.walk { list.values[usize::from(guess) - 1] } else { guess };
                let hit = match cell {
                    None => value == SKIP,
                    Some(cell) => {
                        value == cell.value || miss <= bold && cell.accepts(value) && !(self.skips && value == SKIP)
                    }
                };
                decide(Decision { odds, hit }, miss)?;
                let shortfall = if hit { Fixed::ZERO } else { rate };
                if self.mixes {
                    factor = Fixed::ONE + rate / odds - shortfall;
                } else {
                    weights[joint + usize::from(guess)] = miss * rest + shortfall;
                }
                if hit {
                    break;
                }
                guess = match &self.walk {
                    Walk::Cycle { step, modulus } => (guess + step) % modulus,
                    Walk::Listed(list) => guess % list.len() as u8 + 1,
                    Walk::Recent => guess,
                };
            }
            history[at] = guess;
            if self.walk == Walk::Recent && recent[0] != guess {
                recent.retain(|&other| other != guess);
                recent.insert(0, guess);
            }
        }
        Some(())
    }

    /// An upper estimate of the decoder's cycles, with its variables as globals.
    pub fn cycles(&self, cells: usize, decisions: usize) -> usize {
        let (base, per_neighbour) = if self.mixes { (100, 80) } else { (90, 8) };
        let (per_guess, per_cell) = if self.walk == Walk::Recent { (15, 150) } else { (0, 70) };
        decisions * (base + per_guess + per_neighbour * self.neighbours.len()) + cells * per_cell
    }

    /// The decoder, for a stream that starts with `x`.
    pub fn snippet(&self, canvas: &Canvas, coder: Coder, (x, bytes): (i32, &[u8]), cycles: usize) -> Snippet {
        let halves = canvas.surface == Surface::Nibbles;
        let distance = |cells: i32| if halves { (f64::from(cells) / 2.0).to_string() } else { cells.to_string() };
        let (start, end) = ((canvas.span.start >> u32::from(halves)) as i32, canvas.span.end >> u32::from(halves));
        let (rate, rest, prior) = (numeral(self.rate), numeral(10 - self.rate), numeral(self.prior));
        let first_place = i32::from(start == 0 && self.walk != Walk::Recent);
        let mut variables = vec![("i", start), ("j", first_place), ("x", x), ("r", FIRST_RANGE)];

        let (tables, guess, retry, settle) = match &self.walk {
            Walk::Recent => ("local l={0}", "local v=l[n] or n-#l", "n+=1".into(), "n=1 del(l,v) add(l,v,1)"),
            Walk::Listed(list) => ("", "", format!("v=v%{}+1", list.len()), ""),
            Walk::Cycle { step, modulus } if *modulus == 2 * step => ("", "", format!("v={step}-v"), ""),
            Walk::Cycle { step, modulus } => ("", "", format!("v+={step} v%={modulus}"), ""),
        };
        variables.push(if self.walk == Walk::Recent { ("n", 1) } else { ("v", self.first_guess().into()) });

        let distances = self.neighbours.iter().map(|&back| distance(back));
        let (table, predict, learn, punish) = if self.mixes {
            // Each weight is corrected a decision late, by `e`, so that one loop serves to predict and to learn.
            variables.push(("e", 2));
            let predict = format!(
                "local p=1 for d in all{{{}}} do t[t[~d] or 1]*=e local k=chr(d,v,t[i-d]) t[~d]=k \
                 t[k]=t[k] or {prior} p*=t[k] end p+=1",
                distances.collect::<Vec<_>>().join(",")
            );
            ("{0}", predict, format!("e=1+{rate}/p"), format!("e-={rate}"))
        } else {
            let neighbours: String = distances.map(|distance| format!(",t[i-{distance}]")).collect();
            let predict = format!("local k=chr(v{neighbours}) local p=t[k] or {prior}");
            ("{}", predict, format!("t[k]=p*{rest}"), format!("t[k]+={rate}"))
        };

        let write = canvas.write(&if let Walk::Listed(list) = &self.walk { list.look_up("v") } else { "v".into() });
        let (skip, step, split) =
            (if self.skips { "i|=v\\16*63.5" } else { "" }, distance(1), coder.lua(bytes, first_place));
        let body = format!(
            "local t={table} {tables} while i<{end} do {guess} {predict} {split} {learn} \
             if x<q then r=q {punish} {retry} else x-=q r-=q {settle} t[i]=v {write} {skip} i+={step} end end"
        );
        Snippet::new("context", &variables, &body, cycles)
    }
}
