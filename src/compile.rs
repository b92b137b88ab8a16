//! The whole of a build: parse, search, check, and what to do when the check objects.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::cart::{Cart, Data};
use crate::console::{self, Program};
use crate::pack;
use crate::search::{self, Caution, CpuLimit, Draft, Effort, Field, Progress, Saving, Search, Step};
use crate::size::{Measure, Sizes};
use crate::syntax::printer::{Origin, Printer};
use crate::syntax::{self, Span, Tree};
use crate::verify::{self, Budget, Recording, Reference, Report};

#[derive(Clone, Copy, Default)]
pub struct BuildOptions<'a> {
    pub measure: Measure,
    pub effort: Effort,
    pub seed: u64,
    /// Leave sprites, map, flags and sound where they are, instead of moving them into the code.
    pub keep_data: bool,
    /// Inputs for the check to play, besides those that it finds.
    pub recordings: &'a [Recording],
    /// Once this is set, the search ends and its best result so far is checked. The quick search always finishes.
    pub stop: Option<&'a AtomicBool>,
    /// Once this is set, the build ends as soon as it can, and fails.
    pub cancel: Option<&'a AtomicBool>,
    pub progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

/// A rewrite that was left out because its result failed the check. Each is a fault in the compiler.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Withdrawn {
    pub name: &'static str,
    /// What the check saw.
    pub difference: String,
}

pub struct Built {
    pub cart: Cart,
    pub sizes: Sizes,
    pub check: Report,
    pub withdrawn: Vec<Withdrawn>,
    pub savings: Vec<Saving>,
    /// The tree that the code was printed from. Its spans are in the source's code.
    pub tree: Tree,
    /// Where each token of the code came from.
    pub origins: Vec<Origin>,
}

/// Why a source cannot be built, and where in its code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct BuildError {
    pub span: Span,
    pub message: String,
}

macro_rules! build_errors {
    ($($error:ty),*) => {$(
        impl From<$error> for BuildError {
            fn from(error: $error) -> Self {
                Self { span: error.span, message: error.message.to_string() }
            }
        }
    )*};
}

build_errors!(syntax::Error, pack::Error, console::LimitError);

/// The most globals, locals and labels in a source. The memory that their analysis takes grows with the square of this.
pub const MAX_VARIABLES: usize = 10_000;
/// Each is tried if the output of the one before took too much CPU.
const CAUTIONS: [Caution; 3] = [Caution::Spend, Caution::Hold, Caution::Freeze];
/// The share of the usual work, in per cent, that a search gets when it is first run and when it is run again.
const SHARES: [u64; 3] = [100, 20, 10];
/// After this many rewrites have been withdrawn, the build gives up.
const MOST_WITHDRAWN: usize = 12;
/// About how much of the work at max effort is the normal search that it starts with.
const NORMAL_SHARE_OF_MAX: f32 = 0.06;

/// Compiles a cart, and checks the result against it by running both.
pub fn build(source: &Cart, options: &BuildOptions) -> Result<Built, BuildError> {
    let tree = syntax::parse(&source.code)?;
    if tree.var_count() > MAX_VARIABLES {
        let message = format!("the code has more than {MAX_VARIABLES} variables, the most that kilocart builds");
        return Err(BuildError { span: Span::default(), message });
    }
    let program = Program::of_source(&tree, &source.data[..])?;
    let excess = Program::check_counts(&tree).err();
    let data = if options.keep_data { source.data.clone() } else { Data::default() };
    let job = Job { source, options, tree, program, excess, data };
    let glance = job.explore(Budget::Quick);
    let mut terms = Terms::default();
    let (thorough, mut first) = rayon::join(
        || (options.effort > Effort::Quick).then(|| job.explore(Budget::Normal)),
        || job.first_stage(&glance, &terms, 0),
    );
    let mut withdrawn = Vec::new();
    loop {
        let (draft, difference) = match first.and_then(|first| job.climb(first, thorough.as_ref(), &terms)) {
            Ok(stage) => return Ok(job.finish(stage, withdrawn)),
            Err(Failure::Build(error)) => return Err(error),
            Err(Failure::Check(draft, difference)) => (draft, difference),
        };
        // The same search is run again to see its steps, and then once more without the guilty ones.
        if std::mem::replace(&mut terms.records, true) {
            let guilty = job.blame(thorough.as_ref().unwrap_or(&glance), draft.history.as_deref());
            if withdrawn.len() >= MOST_WITHDRAWN || guilty.iter().all(|name| terms.banned.contains(name)) {
                let message = format!("no output passed the check, which is a fault in kilocart: {difference}");
                return Err(BuildError { span: Span::default(), message });
            }
            withdrawn.extend(guilty.iter().map(|&name| Withdrawn { name, difference: difference.clone() }));
            terms = Terms { banned: [terms.banned, guilty].concat(), records: false };
        }
        first = job.first_stage(&glance, &terms, 0);
    }
}

/// What a search is held to.
#[derive(Default)]
struct Terms {
    banned: Vec<&'static str>,
    records: bool,
}

/// The result of the search at one effort. Its best draft has passed a check.
struct Stage {
    field: Field,
    /// An index into [`CAUTIONS`]. Past its end, only names change.
    caution: usize,
    check: Report,
    /// For each effort still to come, the candidates from packing the data at that effort.
    packings: Vec<Field>,
}

enum Failure {
    Build(BuildError),
    /// A draft, and how it differs from the source.
    Check(Box<Draft>, String),
}

struct Job<'a> {
    source: &'a Cart,
    options: &'a BuildOptions<'a>,
    tree: Tree,
    program: Program,
    /// Why the console would refuse to compile the source, if it would.
    excess: Option<console::LimitError>,
    /// The output's data.
    data: Data,
}

impl Job<'_> {
    fn explore(&self, budget: Budget) -> Reference {
        let options = verify::Options { seed: self.options.seed, budget, recordings: self.options.recordings.to_vec() };
        Reference::explore_until(&self.program, &options, self.options.cancel)
    }

    fn search<'a>(&'a self, terms: &'a Terms, cpu: Option<&'a CpuLimit>) -> Search<'a> {
        let BuildOptions { measure, seed, stop, .. } = *self.options;
        let keeps_limits = self.excess.is_some() || console::check_limits(&self.tree).is_ok();
        Search {
            measure,
            seed,
            is_blank: !self.options.keep_data,
            banned: &terms.banned,
            cpu,
            keeps_limits,
            records: terms.records,
            stop,
            progress: None,
        }
    }

    fn cpu_limit(&self, reference: &Reference, caution: usize) -> Option<CpuLimit> {
        CpuLimit::new(&self.tree, &reference.profile(), *CAUTIONS.get(caution)?)
    }

    /// The source after each of the best packings of its data.
    fn starts(&self, simple: &Draft, effort: Effort) -> Result<Vec<Draft>, Failure> {
        let measure = self.options.measure;
        let trees = pack::embed(&simple.tree, &self.source.data, pack::Options { measure, effort: effort as u8 });
        Ok(trees
            .map_err(|error| Failure::Build(error.into()))?
            .iter()
            .map(|tree| simple.with_tree(tree, measure))
            .collect())
    }

    /// The quick search, with the least caution from `caution` on that keeps its result within the CPU limit.
    fn first_stage(&self, reference: &Reference, terms: &Terms, caution: usize) -> Result<Stage, Failure> {
        let cpu = self.cpu_limit(reference, caution);
        let search = Search { stop: self.options.cancel, ..self.search(terms, cpu.as_ref()) };
        let is_plain = caution >= CAUTIONS.len();
        let packs = !self.options.keep_data && !self.source.data.is_blank();
        let mut source = search::start(&self.tree, self.options.measure);
        if self.excess.is_some() {
            source = Search { cpu: None, ..search }.with_fewer_locals(&source);
        }
        if packs && !is_plain {
            source = search.simplified(&source);
        }
        let field_at = |effort: Effort| {
            let starts = if packs { &self.starts(&source, effort)? } else { std::slice::from_ref(&source) };
            Ok(if is_plain { Field::of(search.plain(&starts[0])) } else { search.quick(starts) })
        };
        let field = field_at(Effort::Quick)?;
        let check = self.check_best(reference, &field)?;
        if check.cpu_overrun.is_some() && !is_plain {
            return self.first_stage(reference, terms, caution + 1);
        }
        let packings = self.later_efforts().filter(|_| packs && !is_plain).map(field_at).collect::<Result<_, _>>()?;
        Ok(Stage { field, caution, check, packings })
    }

    fn later_efforts(&self) -> impl Iterator<Item = Effort> {
        [Effort::Normal, Effort::Max].into_iter().filter(|&effort| effort <= self.options.effort)
    }

    /// Holds the quick result to the thorough check, which may find a heavier frame than the first did.
    fn confirm(&self, stage: Stage, reference: &Reference, terms: &Terms) -> Result<Stage, Failure> {
        let check = self.check_best(reference, &stage.field)?;
        if check.cpu_overrun.is_some() && stage.caution < CAUTIONS.len() {
            return self.first_stage(reference, terms, stage.caution + 1);
        }
        Ok(Stage { check, ..stage })
    }

    /// Improves on the quick result at each further effort. One that finds nothing within the CPU limit keeps the last.
    fn climb(&self, mut stage: Stage, thorough: Option<&Reference>, terms: &Terms) -> Result<Stage, Failure> {
        let Some(reference) = thorough else { return Ok(stage) };
        // Where CPU is scarce, it is best to learn now how cautious the long search must be.
        let mut is_confirmed = self.cpu_limit(reference, 0).is_some();
        if is_confirmed {
            stage = self.confirm(stage, reference, terms)?;
        }
        let mut packings = std::mem::take(&mut stage.packings).into_iter();
        for effort in self.later_efforts() {
            let mut packing = packings.next();
            for (caution, share) in (stage.caution..CAUTIONS.len()).zip(SHARES) {
                let (cpu, mut field) = (self.cpu_limit(reference, caution), stage.field.clone());
                packing.take().into_iter().for_each(|more| field.absorb(more));
                let progress = |progress| self.report(effort, progress);
                Search { progress: Some(&progress), ..self.search(terms, cpu.as_ref()) }.improve(
                    &mut field,
                    effort,
                    share,
                    reference.fuel(),
                );
                let check = self.check_best(reference, &field)?;
                if check.cpu_overrun.is_none() {
                    (stage.field, stage.caution, stage.check, is_confirmed) = (field, caution, check, true);
                    break;
                }
            }
        }
        if is_confirmed { Ok(stage) } else { self.confirm(stage, reference, terms) }
    }

    /// Passes on the progress of one effort's search as a share of all the efforts' together.
    fn report(&self, effort: Effort, Progress { done, best }: Progress) {
        let first = if self.options.effort == Effort::Max { NORMAL_SHARE_OF_MAX } else { 1.0 };
        let done = if effort == Effort::Max { first + (1.0 - first) * done } else { first * done };
        self.options.progress.inspect(|report| report(Progress { done, best }));
    }

    fn check_best(&self, reference: &Reference, field: &Field) -> Result<Report, Failure> {
        if self.options.cancel.is_some_and(|cancel| cancel.load(Ordering::Relaxed)) {
            return Err(Failure::Build(BuildError {
                span: Span::default(),
                message: "the build was cancelled".to_owned(),
            }));
        }
        let best = &field.drafts[0];
        if let Some(excess) = self.excess.as_ref().filter(|_| Program::new(&best.tree, &[]).is_err()) {
            let message = format!("{excess}, and the output is still over Lua's limits");
            return Err(Failure::Build(BuildError { span: excess.span, message }));
        }
        self.check(reference, &best.code(), Some(&best.tree))
            .map_err(|difference| Failure::Check(best.clone().into(), difference))
    }

    /// Runs `code` against the source. It must also read back as `tree`, if that is given.
    fn check(&self, reference: &Reference, code: &[u8], tree: Option<&Tree>) -> Result<Report, String> {
        let reparsed = syntax::parse(code).map_err(|error| format!("the output does not parse: {error}"))?;
        if tree.is_some_and(|tree| !syntax::same_program(tree, &reparsed)) {
            return Err("the output does not read back as what was printed".to_owned());
        }
        let program = Program::new(&reparsed, &self.data[..])
            .map_err(|error| format!("the output does not load: {}", error.message))?;
        let report = reference.check(&program);
        report
            .outcome
            .difference()
            .map_or(Ok(()), |difference| Err(format!("frame {}: {}", difference.frame, difference.message)))?;
        Ok(report)
    }

    /// The rewrites of the first step that fails the check, or else the sharing of names, which no step has.
    fn blame(&self, reference: &Reference, last: Option<&Step>) -> Vec<&'static str> {
        let mut steps: Vec<&Step> = std::iter::successors(last, |step| step.before.as_deref()).collect();
        steps.reverse();
        // The steps before the data was packed need it where it was.
        let original = Job {
            data: self.source.data.clone(),
            tree: Tree::default(),
            program: self.program.clone(),
            excess: None,
            ..*self
        };
        let passes = |step: &&Step| {
            self.check(reference, &step.code, None).is_ok()
                || !self.options.keep_data && original.check(reference, &step.code, None).is_ok()
        };
        let first_wrong = steps.partition_point(passes);
        steps.get(first_wrong).map_or_else(|| vec![search::SHARED_NAMES], |step| step.rewrites.clone())
    }

    fn finish(&self, Stage { field, check, .. }: Stage, withdrawn: Vec<Withdrawn>) -> Built {
        let (measure, draft) = (self.options.measure, &field.drafts[0]);
        let code = draft.code();
        let is_no_gain = self.options.keep_data && measure.of(&self.source.code) < measure.of(&code);
        let mut origins = Vec::new();
        Printer::default().trace(&draft.tree, draft.layout, &mut origins);
        let (code, tree, origins, savings) = if is_no_gain {
            let whole = Origin { at: 0, span: Span::new(0, self.source.code.len()), var: None };
            (self.source.code.clone(), self.tree.clone(), vec![whole], Vec::new())
        } else {
            (code, draft.tree.clone(), origins, draft.savings(measure))
        };
        Built {
            sizes: Sizes::of(&code),
            cart: self.source.with_contents(code, self.data.clone()),
            check,
            withdrawn,
            savings,
            tree,
            origins,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::p8scii;

    #[test]
    fn a_rewrite_that_fails_the_check_is_withdrawn() {
        let code = p8scii::encode("local a=1+2 printh('miscompile me') print(a)");
        let source = Cart::default().with_contents(code, Data::default());
        for effort in [Effort::Quick, Effort::Normal] {
            let built =
                build(&source, &BuildOptions { measure: Measure::Chars, effort, ..Default::default() }).unwrap();
            assert_eq!(built.withdrawn.iter().map(|withdrawn| withdrawn.name).collect::<Vec<_>>(), ["faulty"]);
            assert_eq!(p8scii::decode(&built.cart.code), r#"printh"miscompile me"?3"#);
        }
    }
}
