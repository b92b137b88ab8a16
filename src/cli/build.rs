//! `kilocart build`

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use kilocart::cart::{self, Cart, Format, Label, WriteError};
use kilocart::console::{CYCLES_PER_SECOND, Input, Player, Program};
use kilocart::size::{Measure, Sizes};
use kilocart::verify::{Outcome, Report};
use kilocart::{BuildOptions, Built, Effort, Progress, Withdrawn};
use serde::Serialize;

use super::messages::{self, Failure, Message};
use super::{Status, carts, files, one_of};

/// The jam's limit.
const DEFAULT_LIMIT: usize = 1024;
/// The exit status of a program that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;
const BAR_STEPS: u64 = 1000;

/// Tells the search to end with the best that it has.
static STOP: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  kilocart build game.p8\n  kilocart build big.p8 --keep-data --for tokens -o big.p8.png"
)]
pub struct Args {
    /// A .p8, .p8.png, .p8.rom or .lua file
    source: PathBuf,
    /// The cart to write, in the format that its ending names [default: NAME.min.p8 beside the source]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// What to make small
    #[arg(long = "for", value_name = "MEASURE", default_value = "compressed", value_parser = one_of(Measure::ALL.map(|it| (it.name(), it))))]
    measure: Measure,
    /// The most that the cart may measure [default: 1024, or the console's own limit with --keep-data or --for tokens]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Leave sprites, map, flags and sound in their sections, instead of moving them into the code
    #[arg(long)]
    keep_data: bool,
    /// How long to search [default: normal, or max with --time]
    #[arg(long, value_parser = one_of([("quick", Effort::Quick), ("normal", Effort::Normal), ("max", Effort::Max)]))]
    effort: Option<Effort>,
    /// End the search after this long. The result then depends on the machine
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// Decides what the search and the check try
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Also check with a recording from `play --record`; may be repeated
    #[arg(long, value_name = "FILE")]
    input: Vec<PathBuf>,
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
    #[serde(flatten)]
    sizes: Sizes,
    measure: Measure,
    limit: Option<usize>,
    fits: bool,
    source: Sizes,
    output: String,
    /// For a `.p8.rom` or a `.p8.png` this is not the jam's count.
    file_bytes: usize,
    check: &'a Report,
    withdrawn: &'a [Withdrawn],
}

pub fn main(args: &Args) -> Result<Status, Failure> {
    let output = args.output.clone().unwrap_or_else(|| files::beside(&args.source, "min.p8"));
    let unfit = |problem: &dyn std::fmt::Display| Failure::about(&output, problem);
    let format = Format::of(&output).ok_or_else(|| unfit(&"the name must end in .p8, .p8.png, .p8.rom or .lua"))?;
    let (source, program) = carts::load(&args.source)?;
    carts::check_outputs([&Some(output.clone())], &[&source], &args.input)?;
    if format == Format::Lua && args.keep_data && !source.data.is_blank() {
        return Err(unfit(&WriteError::DataInLua));
    }

    let mut built = search(args, &source)?;
    if format == Format::Png && built.cart.label.is_none() {
        built.cart.label = Some(frame_for_label(&program));
    }
    let file = cart::write(&built.cart, format).map_err(|error| unfit(&error))?;
    files::write(&output, &file)?;

    warn_about_check(&source, &built);
    let is_jam_entry = !args.keep_data && args.measure != Measure::Tokens;
    let limit = args.limit.or(if is_jam_entry { Some(DEFAULT_LIMIT) } else { args.measure.console_limit() });
    let fits = console_loads(built.sizes) && limit.is_none_or(|limit| built.sizes.get(args.measure) <= limit);
    let before = Sizes::of(&source.code);
    if args.json {
        let Built { sizes, check, withdrawn, .. } = &built;
        let (measure, output, file_bytes) = (args.measure, output.display().to_string(), file.len());
        messages::print_json(&Json {
            sizes: *sizes,
            measure,
            limit,
            fits,
            source: before,
            output,
            file_bytes,
            check,
            withdrawn,
        })?;
    } else {
        messages::print(summary(before, &built, &output))?;
        messages::print(verdict(built.sizes.get(args.measure), limit, args.measure))?;
    }
    Ok(if fits { Status::Yes } else { Status::No })
}

/// Builds, with a progress bar if there is a terminal. Ctrl-C ends the search, and a second one the program.
fn search(args: &Args, source: &Cart) -> Result<Built, Failure> {
    let recordings = args.input.iter().map(|path| carts::load_recording(path)).collect::<Result<Vec<_>, _>>()?;
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}%  {msg}").map_err(Failure::new)?;
    let bar = ProgressBar::new(BAR_STEPS).with_style(style);
    let progress = |Progress { done, best }| {
        bar.set_position((done * BAR_STEPS as f32) as u64);
        bar.set_message(format!("{best} {}; Ctrl-C keeps the best so far", args.measure.unit()));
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
    let built = kilocart::build(
        source,
        &BuildOptions {
            measure: args.measure,
            effort: args.effort.unwrap_or(if args.time.is_some() { Effort::Max } else { Effort::Normal }),
            seed: args.seed,
            keep_data: args.keep_data,
            recordings: &recordings,
            stop: Some(&STOP),
            progress: Some(&progress),
        },
    );
    bar.finish_and_clear();
    built.map_err(|error| {
        if error.span.is_empty() { Failure::new(error) } else { Failure::at(source, error.span.range(), error) }
    })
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
    let rows: String = [Measure::Chars, Measure::Bytes, Measure::Tokens, Measure::Compressed].map(row).concat();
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
