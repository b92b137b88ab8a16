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
    /// Once this is set, the search ends and its best result so far is checked.
    pub stop: Option<&'a AtomicBool>,
    /// Once this is set, the source is explored no further, and the build fails when its search has ended.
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

/// Each is tried if the output of the one before took too much CPU.
const CAUTIONS: [Caution; 3] = [Caution::Spend, Caution::Hold, Caution::Freeze];
/// After this many rewrites have been withdrawn, the build gives up.
const MOST_WITHDRAWN: usize = 12;
/// About how much of the work at max effort is the normal search that it starts with.
const NORMAL_SHARE_OF_MAX: f32 = 0.06;

/// Compiles a cart, and checks the result against it by running both.
pub fn build(source: &Cart, options: &BuildOptions) -> Result<Built, BuildError> {
    let tree = syntax::parse(&source.code)?;
    let program = Program::new(&tree, &source.data[..])?;
    let data = if options.keep_data { source.data.clone() } else { Data::default() };
    let job = Job { source, options, tree, program, data };
    let glance = job.explore(Budget::Quick);
    let mut terms = Terms::default();
    let (thorough, first) = rayon::join(
        || (options.effort > Effort::Quick).then(|| job.explore(Budget::Normal)),
        || job.quick(&glance, &mut terms),
    );
    let reference = thorough.as_ref().unwrap_or(&glance);

    let (mut withdrawn, mut first) = (Vec::new(), Some(first?));
    let mut search = |terms: &mut Terms| -> Result<Draft, BuildError> {
        let field = first.take().map_or_else(|| job.quick(&glance, terms), Ok)?;
        Ok(job.improve(field, reference, terms))
    };
    loop {
        let draft = search(&mut terms)?;
        if options.cancel.is_some_and(|cancel| cancel.load(Ordering::Relaxed)) {
            return Err(BuildError { span: Span::default(), message: "the build was cancelled".to_owned() });
        }
        let code = draft.code();
        let difference = match job.check(reference, &code, Some(&draft.tree)) {
            Ok(check) if check.cpu_overrun.is_some() && terms.cpu < CAUTIONS.len() => {
                terms.cpu += 1;
                terms.is_repeat = true;
                continue;
            }
            Ok(check) => return Ok(job.finish(&draft, code, check, withdrawn)),
            Err(difference) => difference,
        };
        let replayed = search(&mut Terms { records: true, ..terms.clone() })?;
        let guilty = job.blame(reference, replayed.history.as_deref());
        if withdrawn.len() >= MOST_WITHDRAWN || guilty.iter().all(|name| terms.banned.contains(name)) {
            let message = format!("no output passed the check, which is a fault in kilocart: {difference}");
            return Err(BuildError { span: Span::default(), message });
        }
        withdrawn.extend(guilty.iter().map(|&name| Withdrawn { name, difference: difference.clone() }));
        terms.banned.extend(guilty);
    }
}

/// What a search is held to.
#[derive(Clone, Default)]
struct Terms {
    banned: Vec<&'static str>,
    /// An index into [`CAUTIONS`]. Past its end, only names change.
    cpu: usize,
    /// The search has been run before, and gets less work this time.
    is_repeat: bool,
    records: bool,
}

struct Job<'a> {
    source: &'a Cart,
    options: &'a BuildOptions<'a>,
    tree: Tree,
    program: Program,
    /// The output's data.
    data: Data,
}

impl Job<'_> {
    fn explore(&self, budget: Budget) -> Reference {
        let options = verify::Options { seed: self.options.seed, budget, recordings: self.options.recordings.to_vec() };
        Reference::explore_until(&self.program, &options, self.options.cancel)
    }

    fn search<'a>(&'a self, terms: &'a Terms, cpu: Option<&'a CpuLimit>) -> Search<'a> {
        let BuildOptions { measure, seed, stop, progress, .. } = *self.options;
        let keeps_limits = console::check_limits(&self.tree).is_ok();
        Search {
            measure,
            seed,
            is_blank: !self.options.keep_data,
            banned: &terms.banned,
            cpu,
            keeps_limits,
            records: terms.records,
            stop,
            progress,
        }
    }

    fn cpu_limit(&self, reference: &Reference, terms: &Terms) -> Option<CpuLimit> {
        CpuLimit::new(&self.tree, &reference.profile(), *CAUTIONS.get(terms.cpu)?)
    }

    /// The quick search. If a longer one is to follow, this first finds how cautious that must be about CPU.
    fn quick(&self, glance: &Reference, terms: &mut Terms) -> Result<Field, BuildError> {
        let BuildOptions { measure, effort, .. } = *self.options;
        loop {
            let cpu = self.cpu_limit(glance, terms);
            let (search, is_plain) = (self.search(terms, cpu.as_ref()), terms.cpu == CAUTIONS.len());
            let mut starts = vec![search::start(&self.tree, measure)];
            if !self.options.keep_data {
                let simple = if is_plain { starts.remove(0) } else { search.simplified(&starts[0]) };
                let trees =
                    pack::embed(&simple.tree, &self.source.data, pack::Options { measure, effort: effort as u8 })?;
                starts = trees.iter().map(|tree| simple.with_tree(tree, measure)).collect();
            }
            if is_plain {
                return Ok(Field::of(search.plain(&starts[0])));
            }
            let field = search.quick(&starts);
            let overruns =
                || self.check(glance, &field.drafts[0].code(), None).is_ok_and(|check| check.cpu_overrun.is_some());
            if effort == Effort::Quick || cpu.is_none() || !overruns() {
                return Ok(field);
            }
            terms.cpu += 1;
        }
    }

    fn improve(&self, mut field: Field, reference: &Reference, terms: &Terms) -> Draft {
        let cpu = self.cpu_limit(reference, terms);
        for effort in [Effort::Normal, Effort::Max] {
            if effort <= self.options.effort && terms.cpu < CAUTIONS.len() {
                let progress = |progress| self.report(effort, progress);
                let search = Search { progress: Some(&progress), ..self.search(terms, cpu.as_ref()) };
                search.improve(&mut field, effort, if terms.is_repeat { 25 } else { 100 });
            }
        }
        field.drafts.swap_remove(0)
    }

    /// Passes on the progress of one effort's search as a share of all the efforts' together.
    fn report(&self, effort: Effort, Progress { done, best }: Progress) {
        let first = if self.options.effort == Effort::Max { NORMAL_SHARE_OF_MAX } else { 1.0 };
        let done = if effort == Effort::Max { first + (1.0 - first) * done } else { first * done };
        self.options.progress.inspect(|report| report(Progress { done, best }));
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
        let original =
            Job { data: self.source.data.clone(), tree: Tree::default(), program: self.program.clone(), ..*self };
        let passes = |step: &&Step| {
            self.check(reference, &step.code, None).is_ok()
                || !self.options.keep_data && original.check(reference, &step.code, None).is_ok()
        };
        let first_wrong = steps.partition_point(passes);
        steps.get(first_wrong).map_or_else(|| vec![search::SHARED_NAMES], |step| step.rewrites.clone())
    }

    fn finish(&self, draft: &Draft, code: Vec<u8>, check: Report, withdrawn: Vec<Withdrawn>) -> Built {
        let measure = self.options.measure;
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
