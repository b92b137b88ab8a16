//! The command line: the only code that touches the terminal, a window or the disk.

mod build;
mod carts;
mod diff;
mod expand;
mod files;
mod messages;
mod pack;
mod play;
mod recipe;
mod run;
mod size;
mod verify;
mod watch;

use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, Parser, Subcommand};
use messages::Failure;

/// Over four times what the deepest nesting takes. Each thread reserves it, which counts against a cap on memory.
const STACK_SIZE: usize = 16 << 20;

const EXIT_STATUSES: &str = "\
Exit status:
  0  yes
  1  no: over the limit (build), the carts differ (verify), a runtime error (run), or too much growth (diff)
  2  bad input or usage
  3  verify could not tell";

#[derive(Parser)]
#[command(version, about, after_help = EXIT_STATUSES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compile a cart, check the result against the source, and write it
    Build(build::Args),
    /// Print a cart's four measures, and where the bytes go
    Size(size::Args),
    /// Say what grew and what shrank, between two carts, sources or saved reports
    Diff(diff::Args),
    /// Say whether two carts behave the same, by exploring the first and replaying on the second
    Verify(verify::Args),
    /// Run a cart without a window, with printh on standard output
    Run(run::Args),
    /// Play a cart in a window, without sound
    Play(play::Args),
    /// Turn animations into readable Lua that draws them from shared tiles
    Pack(pack::Args),
    /// Print golfed code readably
    Expand(expand::Args),
    /// Print a script that completes kilocart's arguments in a shell
    #[command(after_help = "Example:\n  source <(kilocart completions bash)")]
    Completions { shell: clap_complete::Shell },
}

/// A command's answer, which is the exit status. A [`Failure`] is status 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Yes = 0,
    No = 1,
    Unknown = 3,
}

impl Command {
    fn run(&self) -> Result<Status, Failure> {
        match self {
            Self::Build(args) => build::main(args),
            Self::Size(args) => size::main(args),
            Self::Diff(args) => diff::main(args),
            Self::Expand(args) => expand::main(args),
            Self::Verify(args) => verify::main(args),
            Self::Run(args) => run::main(args),
            Self::Play(args) => play::main(args),
            Self::Pack(args) => pack::main(args),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut Cli::command(), "kilocart", &mut script);
                messages::print(String::from_utf8_lossy(&script).trim_end()).map(|()| Status::Yes)
            }
        }
    }
}

/// Parses one of some words into the value beside it.
fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    let value = move |given: String| {
        choices.iter().find(|choice| choice.0 == given).map(|choice| choice.1).ok_or("not a choice")
    };
    PossibleValuesParser::new(choices.map(|choice| choice.0)).try_map(value)
}

fn thread_pool() -> Result<rayon::ThreadPool, Failure> {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build();
    pool.map_err(|error| Failure::new(format!("cannot start threads: {error}")))
}

pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    // macOS opens a window only from the main thread.
    let stays_here = cfg!(target_os = "macos") && matches!(command, Command::Play(_));
    let outcome =
        thread_pool().and_then(|pool| if stays_here { command.run() } else { pool.install(|| command.run()) });
    match outcome {
        Ok(status) => ExitCode::from(status as u8),
        Err(failure) => {
            failure.report();
            ExitCode::from(2)
        }
    }
}
