//! `kilocart build`

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use arboard::Clipboard;
use indicatif::{ProgressBar, ProgressStyle};
use kilocart::cart::{self, Cart, Format, Label, WriteError};
use kilocart::console::{CYCLES_PER_SECOND, Input, Player, Program};
use kilocart::latitude::{Choice, Chosen};
use kilocart::report::{self, html, text};
use kilocart::size::{Measure, Sizes};
use kilocart::verify::{Outcome, Recording, Report};
use kilocart::{BuildOptions, Built, Effort, Progress, Withdrawn, p8scii};
use serde::Serialize;

use super::messages::{self, Failure, Message};
use super::recipe::{self, Recipe, has_ending};
use super::{Status, carts, files, watch};

/// The exit status of a program that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;
const BAR_STEPS: u64 = 1000;
/// How many hints the terminal is shown. A report has them all.
const MOST_HINTS: usize = 5;

/// Tells the search to end with the best that it has.
static STOP: AtomicBool = AtomicBool::new(false);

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

/// Where a build's results go.
struct Session<'a> {
    args: &'a Args,
    output: PathBuf,
    format: Format,
    limit: Option<usize>,
    clipboard: Option<Clipboard>,
}

pub fn main(args: &Args) -> Result<Status, Failure> {
    let mut session = Session::new(args)?;
    let recordings = args.input.iter().map(|path| carts::load_recording(path)).collect::<Result<Vec<_>, _>>()?;
    if args.watch {
        files::read_input(&args.source)?;
        messages::print(format!("watching {}; Ctrl-C stops", args.source.display()))?;
        watch::for_ever(&args.source, |source, is_stale| session.rebuild(source, &recordings, is_stale));
    }
    let (source, program) = session.admit(files::load(&args.source)?)?;
    let (chosen, mut built) = search(args, &source, &recordings)?;
    let file_bytes = session.write_cart(&mut built, &program)?;
    let build = session.explain(&chosen, &built)?;
    session.hand_over_clipboard();

    let (sizes, before) = (built.sizes, Sizes::of(&source.code));
    let fits = console_loads(sizes) && session.limit.is_none_or(|limit| sizes.get(build.measure) <= limit);
    if args.json {
        let (Built { check, withdrawn, .. }, output) = (&built, session.output.display().to_string());
        let (format, build) = (report::FORMAT, &build);
        messages::print_json(&Json {
            format,
            sizes,
            fits,
            source: before,
            output,
            file_bytes,
            check,
            withdrawn,
            build,
        })?;
    } else {
        for Choice { place, written, chosen } in build.choices.iter().filter(|choice| choice.chosen != choice.written) {
            messages::print(format!("{place}: chose {chosen}, not {written}"))?;
        }
        messages::print(summary(before, &built, &session.output))?;
        if !fits && args.report.is_empty() {
            messages::print(
                "to see what to cut, add --report FILE.html, or run `kilocart size --build` on the source",
            )?;
        }
        messages::print(verdict(sizes.get(build.measure), session.limit, build.measure))?;
    }
    Ok(if fits { Status::Yes } else { Status::No })
}

impl<'a> Session<'a> {
    fn new(args: &'a Args) -> Result<Self, Failure> {
        let output = args.output.clone().unwrap_or_else(|| files::beside(&args.source, "min.p8"));
        let format = Format::of(&output)
            .ok_or_else(|| Failure::about(&output, "the name must end in .p8, .p8.png, .p8.rom or .lua"))?;
        if let Some(odd) = args.report.iter().find(|path| !has_ending(path, "json") && !has_ending(path, "html")) {
            return Err(Failure::about(odd, "the name of a report must end in .html or .json"));
        }
        let clipboard = args.copy.then(Clipboard::new).transpose().map_err(|error| {
            Failure::new(format!("there is no clipboard to copy to: {error}"))
                .with_note("-o NAME.lua writes the same text to a file")
        })?;
        Ok(Self { args, output, format, limit: args.limit.or(args.recipe.default_limit()), clipboard })
    }

    /// Refuses, before any long work, a source that does not load or whose results cannot be written.
    fn admit(&self, source: Cart) -> Result<(Cart, Program), Failure> {
        let (source, program) = carts::compiled(source)?;
        let outputs: Vec<_> = self.args.report.iter().chain([&self.output]).cloned().map(Some).collect();
        carts::check_outputs(&outputs, &[&source], &self.args.input)?;
        if self.args.recipe.keep_data && !source.data.is_blank() {
            if self.format == Format::Lua {
                return Err(Failure::about(&self.output, WriteError::DataInLua));
            }
            if self.args.copy {
                Message::new("the clipboard gets only the code, and with --keep-data the data is not in it").warn();
            }
        }
        Ok((source, program))
    }

    /// Writes the cart and copies its code. Gives the length of the file.
    fn write_cart(&mut self, built: &mut Built, program: &Program) -> Result<usize, Failure> {
        if self.format == Format::Png && built.cart.label.is_none() {
            built.cart.label = Some(frame_for_label(program));
        }
        let file = cart::write(&built.cart, self.format).map_err(|error| Failure::about(&self.output, error))?;
        files::write(&self.output, &file)?;
        if let Some(clipboard) = &mut self.clipboard {
            let copied = clipboard.set_text(p8scii::decode_for_paste(&built.cart.code));
            copied.map_err(|error| Failure::new(format!("cannot copy to the clipboard: {error}")))?;
        }
        Ok(file.len())
    }

    /// Under X11 the text is lost when its owner lets go, unless a clipboard manager takes it.
    fn hand_over_clipboard(&mut self) {
        if self.clipboard.take().map(drop).is_some() && Clipboard::new().and_then(|mut it| it.get_text()).is_err() {
            Message::new(
                "the code was not copied, because nothing on this desktop keeps the clipboard after a program ends",
            )
            .with_note("add --watch, or write the same text to a file with -o NAME.lua")
            .warn();
        }
    }

    /// Gives the warnings and hints, and writes the reports.
    fn explain(&self, Chosen { cart: source, choices }: &Chosen, built: &Built) -> Result<report::Build, Failure> {
        let build = report::Build::new(source, built, self.args.recipe.options().measure, self.limit, choices.clone());
        warn_about_check(source, built);
        for hint in build.hints.iter().take(MOST_HINTS) {
            let message = Message::at(source, hint.span.range(), &hint.message);
            if hint.at_stake.is_some() { message.suggest() } else { message.warn() }
        }
        for path in &self.args.report {
            let report = report::Report::of_build(source, built, build.clone());
            let text = if has_ending(path, "html") {
                html::page(&report, source, built)
            } else {
                serde_json::to_string_pretty(&report).map_err(Failure::new)? + "\n"
            };
            files::write(path, text.as_bytes())?;
        }
        Ok(build)
    }

    /// One round of `--watch`: a quick build of the source as written, then the one that was asked for.
    fn rebuild(&mut self, source: Cart, recordings: &[Recording], is_stale: &Arc<AtomicBool>) -> Result<(), Failure> {
        let ((source, program), full) = (self.admit(source)?, self.args.recipe.options());
        let mut show = |built: &mut Built, stage: &str| {
            self.write_cart(built, &program)?;
            messages::print(format!("{stage}: {}", verdict(built.sizes.get(full.measure), self.limit, full.measure)))
        };
        let quick = BuildOptions { effort: Effort::Quick, recordings, stop: Some(is_stale), ..full };
        let mut built = recipe::compile(&source, &quick)?;
        if is_stale.load(Ordering::Relaxed) {
            return Ok(());
        }
        show(&mut built, "quick")?;
        let recordings = recordings.to_vec();
        let improved = watch::unless_stale(is_stale, move |is_stale| {
            let options = BuildOptions { recordings: &recordings, stop: Some(is_stale), ..full };
            let chosen = recipe::choose(&source, &options)?;
            if full.effort > Effort::Quick || chosen.cart.code != source.code {
                built = recipe::compile(&chosen.cart, &options)?;
            }
            Ok((chosen, built))
        })?;
        if let Some((chosen, mut built)) = improved.filter(|_| !is_stale.load(Ordering::Relaxed)) {
            show(&mut built, "final")?;
            console_loads(built.sizes);
            self.explain(&chosen, &built)?;
        }
        Ok(())
    }
}

/// Builds, with a progress bar if there is a terminal. Ctrl-C ends the search, and a second one the program.
fn search(args: &Args, source: &Cart, recordings: &[Recording]) -> Result<(Chosen, Built), Failure> {
    let options = args.recipe.options();
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}%  {msg}").map_err(Failure::new)?;
    let bar = ProgressBar::new(BAR_STEPS).with_style(style);
    let progress = |Progress { done, best }| {
        bar.set_position((done * BAR_STEPS as f32) as u64);
        bar.set_message(format!("{best} {}; Ctrl-C keeps the best so far", options.measure.unit()));
    };
    let interrupt = || {
        if STOP.swap(true, Ordering::Relaxed) {
            std::process::exit(INTERRUPTED);
        }
    };
    ctrlc::set_handler(interrupt).map_err(Failure::new)?;
    if let Some(time) = args.time {
        std::thread::spawn(move || {
            std::thread::sleep(time);
            STOP.store(true, Ordering::Relaxed);
        });
    }
    let effort = args.recipe.effort.unwrap_or(if args.time.is_some() { Effort::Max } else { Effort::Normal });
    let options = BuildOptions { effort, recordings, stop: Some(&STOP), progress: Some(&progress), ..options };
    // The choices must leave some of the time for the build.
    let brief = BuildOptions { effort: if args.time.is_some() { Effort::Quick } else { effort }, ..options };
    let result = recipe::choose(source, &brief)
        .and_then(|chosen| recipe::compile(&chosen.cart, &options).map(|built| (chosen, built)));
    bar.finish_and_clear();
    result
}

/// The frame with the most detail among those of the game's first seconds.
fn frame_for_label(program: &Program) -> Label {
    const FRAMES: usize = 90;
    const FUEL: u64 = 8 * CYCLES_PER_SECOND;
    let detail = |picture: &Label| picture.windows(2).filter(|pair| pair[0] != pair[1]).count();
    let mut player = Player::new(program, 0);
    let mut best = player.machine.picture();
    for _ in 0..FRAMES {
        let goes_on = player.frame(Input::default()) == Ok(true);
        best = std::cmp::max_by_key(player.machine.picture(), best, detail);
        if !goes_on || player.machine.fuel_used() > FUEL {
            break;
        }
    }
    best
}

fn warn_about_check(source: &Cart, Built { check, withdrawn, .. }: &Built) {
    for Withdrawn { name, difference } in withdrawn {
        let warning = format!("the rewrite `{name}` changed what the cart does, so the cart was built without it");
        Message::new(warning)
            .with_note(difference)
            .with_note("this is a fault in kilocart; please report it with the source")
            .warn();
    }
    if let Outcome::CouldNotTell { reason } = &check.outcome {
        carts::explain(source, reason, format!("the check could not tell: {}", reason.message)).warn();
    } else if let Some(crash) = &check.source_crash {
        carts::explain(
            source,
            crash,
            format!("the source can crash, and nothing after that is checked: {}", crash.message),
        )
        .warn();
    }
    if let Some(overrun) = check.cpu_overrun {
        Message::new(format!("the output may run slower than the source, as on frame {}", overrun.frame)).warn();
    }
}

/// Warns of each of the console's limits that the cart is over, and says whether the console can run it at all.
fn console_loads(sizes: Sizes) -> bool {
    let mut loads = true;
    for measure in Measure::ALL {
        let Some(limit) = measure.console_limit().filter(|&limit| sizes.get(measure) > limit) else { continue };
        let outcome = if measure == Measure::Compressed { "export it as a .p8.png" } else { "run it" };
        let (size, unit) = (sizes.get(measure), measure.unit());
        Message::new(format!(
            "the output has {size} {unit}, over the limit of {limit}, so the console cannot {outcome}"
        ))
        .warn();
        loads &= measure == Measure::Compressed;
    }
    loads
}

fn summary(before: Sizes, built: &Built, output: &Path) -> String {
    let row = |measure: Measure| {
        format!("{:<10} {:>7} {:>7}\n", measure.name(), before.get(measure), built.sizes.get(measure))
    };
    let rows: String = text::MEASURES.map(row).concat();
    let Report { frames, coverage, outcome, .. } = &built.check;
    let finding = if outcome.is_same() { "the same as the source" } else { "no difference seen" };
    let (plural, share) = (if *frames == 1 { "" } else { "s" }, (100.0 * coverage.share()).floor());
    format!(
        "{:<10} {:>7} {:>7}\n{rows}\n{finding} on {frames} frame{plural}, with {share}% of its branches reached\nwrote {}",
        "",
        "source",
        "output",
        output.display()
    )
}

fn verdict(size: usize, limit: Option<usize>, measure: Measure) -> String {
    let unit = measure.unit();
    match limit {
        None => format!("{size} {unit}"),
        Some(limit) if size <= limit => format!("{size} of {limit} {unit}, {} to spare", limit - size),
        Some(limit) => format!("{size} of {limit} {unit}, {} too many", size - limit),
    }
}
