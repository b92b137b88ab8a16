//! How the time and the peak memory of each command grow with its input, as a library call and through the binary.
//!
//! ```sh
//! cargo bench --bench scale                    # the whole table
//! cargo bench --bench scale -- build huge      # only some jobs, or some inputs
//! cargo bench --bench scale -- --write FOLDER  # only save the inputs
//! ```
//!
//! Each figure is from a process of its own, so that one job's memory is not counted for the next.

#[path = "scale/generate.rs"]
mod generate;

use std::error::Error;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, io};

use clap::Parser;
use kilocart::cart::{self, Cart, Format};
use kilocart::console::{Input, Player, Program};
use kilocart::pack::animation;
use kilocart::report::{Report, diff::Diff, text};
use kilocart::size::{Measure, Sizes};
use kilocart::verify::{self, Budget, Reference};
use kilocart::{BuildOptions, Effort, syntax};
use wait4::Wait4;

type Fallible<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

/// The frames that `run` plays and `verify` explores.
const FRAMES: u32 = 300;

enum Source {
    Example(&'static str),
    Generated { tokens: usize },
}

/// Each input's name, its cart, and the frames of its animation. A generated cart keeps its data when it is built.
const INPUTS: [(&str, Source, usize); 4] = [
    ("tweet", Source::Example("tweet.p8"), 2),
    ("jam", Source::Example("hill.p8"), 8),
    ("full", Source::Generated { tokens: 8192 }, 60),
    ("huge", Source::Generated { tokens: 81920 }, 600),
];

/// Each job's name, and the command that does it. No command only measures.
const JOBS: [(&str, Option<&str>); 8] = [
    ("measure", None),
    ("size", Some("size NAME.p8")),
    ("diff", Some("diff NAME.p8 NAME.p8")),
    ("build", Some("build NAME.p8 --effort quick -o out.p8")),
    ("verify", Some("verify NAME.p8 NAME.p8 --frames FRAMES")),
    ("run", Some("run NAME.p8 --frames FRAMES")),
    ("expand", Some("expand NAME.p8")),
    ("pack", Some("pack NAME.gif")),
];

#[derive(Parser)]
struct Args {
    /// The jobs and inputs to time [default: all]
    only: Vec<String>,
    /// Save the inputs in this folder, and time nothing
    #[arg(long, value_name = "FOLDER")]
    write: Option<PathBuf>,
    /// Make one library call on an input in this folder, and print its seconds
    #[arg(long, hide = true, num_args = 2)]
    call: Vec<String>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Fallible {
    let args = Args::parse();
    if let Some(folder) = &args.write {
        return write_inputs(folder);
    }
    if let [job, input] = &args.call[..] {
        let pool = rayon::ThreadPoolBuilder::new().stack_size(64 << 20).build()?;
        println!("{}", pool.install(|| call(job, input))?.as_secs_f64());
        return Ok(());
    }
    // A child's peak starts from its parent's, so the parent leaves even this work to a child.
    let folder = tempfile::tempdir()?;
    observe(Command::new(env::current_exe()?).arg("--write").arg(folder.path()))?;
    print_table(folder.path(), &args.only)
}

fn write_inputs(folder: &Path) -> Fallible {
    fs::create_dir_all(folder)?;
    for (name, source, frames) in INPUTS {
        let file = match source {
            Source::Example(file) => fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/jam").join(file))?,
            Source::Generated { tokens } => cart::write(&generate::game(tokens, 0), Format::Text)?,
        };
        fs::write(folder.join(format!("{name}.p8")), file)?;
        fs::write(folder.join(format!("{name}.gif")), generate::animation(frames))?;
    }
    Ok(())
}

fn load(path: &Path) -> Fallible<Cart> {
    Ok(cart::read(path, &|path| fs::read(path))?)
}

fn keeps_data(input: &str) -> bool {
    INPUTS.iter().any(|(name, source, _)| *name == input && matches!(source, Source::Generated { .. }))
}

/// How long the library takes over a job, once the files are read.
fn call(job: &str, input: &str) -> Fallible<Duration> {
    let (cart, gif) = (load(format!("{input}.p8").as_ref())?, fs::read(format!("{input}.gif"))?);
    let program = || -> Fallible<Program> { Ok(Program::new(&syntax::parse(&cart.code)?, &cart.data[..])?) };
    let start = Instant::now();
    match job {
        "measure" => _ = black_box(Sizes::of(&cart.code)),
        "size" => _ = black_box(text::size(&Report::of_cart(&cart), Measure::Compressed, 12)),
        "diff" => _ = black_box(Diff::between(&Report::of_cart(&cart), &Report::of_cart(&cart), Measure::Compressed)),
        "build" => {
            let options = BuildOptions { effort: Effort::Quick, keep_data: keeps_data(input), ..Default::default() };
            assert!(kilocart::build(&cart, &options)?.check.outcome.is_same());
        }
        "verify" => {
            let options = verify::Options { budget: Budget::Frames(FRAMES), ..Default::default() };
            assert!(Reference::explore(&program()?, &options).check(&program()?).outcome.is_same());
        }
        "run" => {
            let mut player = Player::new(&program()?, 0);
            (0..FRAMES).for_each(|_| assert_eq!(player.frame(Input::default()), Ok(true)));
        }
        "expand" => _ = black_box(kilocart::expand(&cart.code)?),
        "pack" => {
            let mut reader = animation::Reader::new(Duration::ZERO, false);
            reader.start(input);
            reader.read(&gif)?;
            black_box(animation::pack(&reader.animations, animation::Options::default())?);
        }
        _ => return Err(format!("there is no job called {job}").into()),
    }
    Ok(start.elapsed())
}

struct Observed {
    out: String,
    seconds: f64,
    peak_bytes: u64,
}

/// Runs a command to its end. Being over a limit is no failure.
fn observe(command: &mut Command) -> Fallible<Observed> {
    let (start, errors) = (Instant::now(), tempfile::NamedTempFile::new()?);
    let mut child = command.stdout(Stdio::piped()).stderr(errors.reopen()?).spawn()?;
    let out = io::read_to_string(child.stdout.take().ok_or("the child has no output")?)?;
    let usage = child.wait4()?;
    if !(usage.status.success() || usage.status.code() == Some(1) && out.ends_with("too many\n")) {
        return Err(format!("{command:?} failed: {}", fs::read_to_string(errors)?).into());
    }
    Ok(Observed { out, seconds: start.elapsed().as_secs_f64(), peak_bytes: usage.rusage.maxrss })
}

fn print_table(folder: &Path, only: &[String]) -> Fallible {
    let is_chosen = |name: &str, all: &[&str]| {
        only.iter().any(|word| word == name) || !only.iter().any(|word| all.contains(&word.as_str()))
    };
    let cells = |seconds: f64, bytes: u64| format!("{:>10.1} | {:>6.1}", seconds * 1e3, bytes as f64 / 1e6);
    println!("| Job     | Input | Size         | Library ms |     MB |  Binary ms |     MB |");
    println!("|---|---|---|--:|--:|--:|--:|");
    for (job, line) in JOBS.into_iter().filter(|job| is_chosen(job.0, &JOBS.map(|job| job.0))) {
        for (input, _, frames) in INPUTS.into_iter().filter(|input| is_chosen(input.0, &INPUTS.map(|input| input.0))) {
            let tokens = Measure::Tokens.of(&load(&folder.join(format!("{input}.p8")))?.code);
            let size = if job == "pack" { format!("{frames} frames") } else { format!("{tokens} tokens") };
            let library = observe(Command::new(env::current_exe()?).current_dir(folder).args(["--call", job, input]))?;
            let binary = line.map(|line| {
                let mut command = Command::new(env!("CARGO_BIN_EXE_kilocart"));
                command.args(line.replace("NAME", input).replace("FRAMES", &FRAMES.to_string()).split(' '));
                observe(
                    command.args((job == "build" && keeps_data(input)).then_some("--keep-data")).current_dir(folder),
                )
            });
            let binary = binary.transpose()?.map(|binary| cells(binary.seconds, binary.peak_bytes));
            let library = cells(library.out.trim().parse()?, library.peak_bytes);
            let binary = binary.unwrap_or_else(|| format!("{:>10} | {:>6}", "-", "-"));
            println!("| {job:<7} | {input:<5} | {size:<12} | {library} | {binary} |");
        }
    }
    Ok(())
}
