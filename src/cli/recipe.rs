//! What the commands that build share: the options that decide the output, and the way from a file to its report.

use std::path::Path;

use kilocart::cart::Cart;
use kilocart::latitude::{self, Chosen};
use kilocart::report::{self, Report};
use kilocart::size::Measure;
use kilocart::{BuildError, BuildOptions, Built, Effort};

use super::messages::Failure;
use super::{carts, files, one_of};

/// The jam's limit.
const DEFAULT_LIMIT: usize = 1024;
const EFFORTS: [(&str, Effort); 3] = [("quick", Effort::Quick), ("normal", Effort::Normal), ("max", Effort::Max)];

#[derive(clap::Args)]
pub struct Recipe {
    /// The measure that counts [default: compressed]
    #[arg(long = "for", value_name = "MEASURE", value_parser = one_of(Measure::ALL.map(|it| (it.name(), it))))]
    measure: Option<Measure>,
    /// Leave sprites, map, flags and sound in their sections, instead of moving them into the code
    #[arg(long)]
    pub keep_data: bool,
    /// How long a build searches [default: normal]
    #[arg(long, value_parser = one_of(EFFORTS))]
    pub effort: Option<Effort>,
    /// Decides what a build's search and check try
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Recipe {
    pub fn options(&self) -> BuildOptions<'static> {
        let (measure, effort) = (self.measure.unwrap_or_default(), self.effort.unwrap_or_default());
        BuildOptions { measure, effort, seed: self.seed, keep_data: self.keep_data, ..BuildOptions::default() }
    }

    /// The options that were given, as they are typed, each after a space.
    pub fn flags(&self) -> String {
        let effort = EFFORTS.iter().find(|effort| Some(effort.1) == self.effort);
        let flags = [
            self.measure.map(|measure| format!(" --for {}", measure.name())),
            self.keep_data.then(|| " --keep-data".to_owned()),
            effort.map(|(name, _)| format!(" --effort {name}")),
            (self.seed != 0).then(|| format!(" --seed {}", self.seed)),
        ];
        flags.into_iter().flatten().collect()
    }

    pub fn default_limit(&self) -> Option<usize> {
        let measure = self.options().measure;
        if self.keep_data || measure == Measure::Tokens { measure.console_limit() } else { Some(DEFAULT_LIMIT) }
    }

    /// The measure that was asked for, or else the one that a report was built for.
    pub fn measure_for(&self, report: &Report) -> Measure {
        self.measure.or(report.build.as_ref().map(|build| build.measure)).unwrap_or_default()
    }

    /// A saved report, or the report of a cart: as it stands, or of what it `builds` into.
    pub fn report(&self, path: &Path, builds: bool) -> Result<Report, Failure> {
        if files::has_ending(path, "json") {
            return Report::from_json(files::read_text(path)?.as_bytes()).map_err(|error| Failure::about(path, error));
        }
        if !builds {
            return Ok(Report::of_cart(&files::load(path)?));
        }
        let options = self.options();
        let Chosen { cart, choices } = choose(&carts::load_source(path)?.0, &options)?;
        let built = compile(&cart, &options)?;
        let build = report::Build::new(&cart, &built, options.measure, self.default_limit(), choices);
        Ok(Report::of_build(&cart, &built, build))
    }
}

pub fn choose(source: &Cart, options: &BuildOptions) -> Result<Chosen, Failure> {
    latitude::choose(source, options).map_err(|error| failure(source, error))
}

pub fn compile(source: &Cart, options: &BuildOptions) -> Result<Built, Failure> {
    kilocart::build(source, options).map_err(|error| failure(source, error))
}

fn failure(source: &Cart, error: BuildError) -> Failure {
    if error.span.is_empty() { Failure::new(error) } else { Failure::at(source, error.span.range(), error) }
}
