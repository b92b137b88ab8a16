//! `kilocart build`

mod outputs;
mod progress;
mod summary;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use kilocart::cart::Cart;
use kilocart::latitude::Chosen;
use kilocart::report::{self, text};
use kilocart::size::Sizes;
use kilocart::verify::{Recording, Report};
use kilocart::{BuildOptions, Built, Effort, Withdrawn};
use serde::Serialize;

use self::outputs::Outputs;
use self::progress::Monitor;
use super::messages::{self, Failure};
use super::recipe::{self, Recipe};
use super::{Status, carts, files, watch};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  kilocart build game.p8 --report game.html\n  kilocart build game.p8 --watch --copy\n  \
    kilocart build big.p8 --keep-data --for tokens -o big.p8.png"
)]
pub struct Args {
    /// A .p8, .p8.png, .p8.rom or .lua file
    source: PathBuf,
    /// The cart to write, in the format that its ending names [default: NAME.min.p8 beside the source]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    recipe: Recipe,
    /// The most that the cart may measure [default: 1024, or the console's own limit with --keep-data or --for tokens]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// End the search after this long, at max effort unless another is given. The result then depends on the machine
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// Also check with a recording from `play --record`; may be repeated
    #[arg(long, value_name = "FILE")]
    input: Vec<PathBuf>,
    /// Save where the bytes go, as .html to read or as .json for `diff` and `size`; may be repeated
    #[arg(long, value_name = "FILE")]
    report: Vec<PathBuf>,
    /// Build again whenever the source, an include or a picture is saved: first quickly, then at the full effort
    #[arg(long, conflicts_with_all = ["time", "json"])]
    watch: bool,
    /// Put the code on the clipboard, ready to paste into the console
    #[arg(long)]
    copy: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected a number of seconds")
}

impl Args {
    fn limit(&self) -> Option<usize> {
        self.limit.or(self.recipe.default_limit())
    }

    fn effort(&self) -> Effort {
        self.recipe.effort.unwrap_or(if self.time.is_some() { Effort::Max } else { Effort::Normal })
    }

    /// How a build's size stands against the limit.
    fn verdict(&self, sizes: Sizes) -> String {
        text::verdict(sizes, self.recipe.options().measure, self.limit())
    }
}

#[derive(Serialize)]
struct Json<'a> {
    format: u32,
    #[serde(flatten)]
    sizes: Sizes,
    fits: bool,
    source: Sizes,
    output: String,
    /// For a `.p8.rom` or a `.p8.png` this is not the jam's count.
    file_bytes: usize,
    check: &'a Report,
    withdrawn: &'a [Withdrawn],
    #[serde(flatten)]
    build: &'a report::Build,
}

pub fn main(args: &Args) -> Result<Status, Failure> {
    let mut outputs = Outputs::new(args)?;
    let recordings = carts::load_recordings(&args.input)?;
    if args.watch {
        files::read_input(&args.source)?;
        messages::print(format!("watching {}; Ctrl-C stops", args.source.display()))?;
        watch::for_ever(&args.source, |source, is_stale| rebuild(args, &mut outputs, source, &recordings, is_stale));
    }
    let monitor = Monitor::start(args.time)?;
    let (source, program) = outputs.admit(files::load(&args.source)?)?;
    let (chosen, mut built) = search(args, &source, &recordings, monitor)?;
    let file_bytes = outputs.write_cart(&mut built, &program)?;
    let build = explain(args, &outputs, &chosen, &built)?;
    outputs.hand_over_clipboard();

    let (sizes, before) = (built.sizes, Sizes::of(&source.code));
    let fits = summary::console_loads(sizes) && build.limit.is_none_or(|limit| sizes.get(build.measure) <= limit);
    if args.json {
        let (Built { check, withdrawn, .. }, output) = (&built, outputs.cart.display().to_string());
        let (format, source, build) = (report::FORMAT, before, &build);
        messages::print_json(&Json { format, sizes, fits, source, output, file_bytes, check, withdrawn, build })?;
    } else {
        let advice = if fits { String::new() } else { summary::advice(args) };
        messages::print(summary::text(before, &built, &build.choices, &outputs.cart) + &advice + &args.verdict(sizes))?;
    }
    Ok(if fits { Status::Yes } else { Status::No })
}

/// Makes the choices that the source leaves open, and builds the result.
fn search(args: &Args, source: &Cart, recordings: &[Recording], monitor: Monitor) -> Result<(Chosen, Built), Failure> {
    let options =
        BuildOptions { effort: args.effort(), recordings, stop: Some(monitor.stop()), ..args.recipe.options() };
    // The choices must leave some of the time for the build.
    let effort = if args.time.is_some() { Effort::Quick } else { options.effort };
    let [choosing, searching] = ["choosing", "searching"].map(|stage| monitor.stage(stage, options.measure));
    monitor.begin();
    let chosen = recipe::choose(source, &BuildOptions { effort, progress: Some(&choosing), ..options })?;
    let built = recipe::compile(&chosen.cart, &BuildOptions { progress: Some(&searching), ..options })?;
    Ok((chosen, built))
}

/// Gives the warnings and hints, and writes the reports.
fn explain(args: &Args, outputs: &Outputs, chosen: &Chosen, built: &Built) -> Result<report::Build, Failure> {
    let (source, measure) = (&chosen.cart, args.recipe.options().measure);
    let build = report::Build::new(source, built, measure, args.limit(), chosen.choices.clone());
    summary::warn_about_check(source, built);
    summary::give_hints(source, &build.hints);
    outputs.write_reports(source, built, &build)?;
    Ok(build)
}

/// One round of `--watch`: a quick build of the source as written, then the one that was asked for.
fn rebuild(
    args: &Args,
    outputs: &mut Outputs,
    source: Cart,
    recordings: &[Recording],
    is_stale: &Arc<AtomicBool>,
) -> Result<(), Failure> {
    let ((source, program), full) = (outputs.admit(source)?, args.recipe.options());
    let mut show = |built: &mut Built, stage: &str| {
        outputs.write_cart(built, &program)?;
        messages::print(format!("{stage}: {}", args.verdict(built.sizes)))
    };
    let quick = BuildOptions { effort: Effort::Quick, recordings, cancel: Some(is_stale), ..full };
    let built = recipe::compile(&source, &quick);
    if is_stale.load(Ordering::Relaxed) {
        return Ok(());
    }
    let mut built = built?;
    show(&mut built, "quick")?;
    let recordings = recordings.to_vec();
    let improved = watch::unless_stale(is_stale, move |is_stale| {
        let options = BuildOptions { recordings: &recordings, stop: Some(is_stale), cancel: Some(is_stale), ..full };
        let chosen = recipe::choose(&source, &options)?;
        if full.effort > Effort::Quick || chosen.cart.code != source.code {
            built = recipe::compile(&chosen.cart, &options)?;
        }
        Ok((chosen, built))
    })?;
    if let Some((chosen, mut built)) = improved {
        show(&mut built, "final")?;
        summary::console_loads(built.sizes);
        explain(args, outputs, &chosen, &built)?;
    }
    Ok(())
}
