//! The progress bar of a build, and the two things that end its search early: Ctrl-C and `--time`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use kilocart::Progress;
use kilocart::size::Measure;

use crate::cli::messages::{Failure, Message};

/// The exit status of a program that Ctrl-C has ended.
const KILLED: i32 = 130;
const BAR_STEPS: u64 = 1000;

static STOP: AtomicBool = AtomicBool::new(false);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Shows a bar while it lives, if there is a terminal. A process can have only one.
pub struct Monitor {
    bar: ProgressBar,
}

impl Monitor {
    /// From now on, Ctrl-C or the end of `time` stops the search. A second Ctrl-C ends the program.
    pub fn start(time: Option<Duration>) -> Result<Self, Failure> {
        let style = ProgressStyle::with_template("{bar:20} {percent:>3}%  {wide_msg}").map_err(Failure::new)?;
        let bar = ProgressBar::new(BAR_STEPS).with_style(style);
        let shown = bar.clone();
        let interrupt = move || {
            if INTERRUPTED.swap(true, Ordering::Relaxed) {
                std::process::exit(KILLED);
            }
            let warning = Message::new("interrupted, so the best cart so far will be checked and written");
            shown.suspend(|| warning.with_note("Ctrl-C again quits at once").warn());
            STOP.store(true, Ordering::Relaxed);
        };
        ctrlc::set_handler(interrupt).map_err(Failure::new)?;
        if let Some(time) = time {
            std::thread::spawn(move || {
                std::thread::sleep(time);
                STOP.store(true, Ordering::Relaxed);
            });
        }
        Ok(Self { bar })
    }

    /// Set once the search should end with the best that it has.
    pub fn stop(&self) -> &'static AtomicBool {
        &STOP
    }

    /// Shows the bar before there is any progress to report.
    pub fn begin(&self) {
        self.bar.set_message("playing the source");
    }

    /// Shows the progress of one stage of the build.
    pub fn stage(&self, name: &'static str, measure: Measure) -> impl Fn(Progress) + Sync {
        move |Progress { done, best }| {
            self.bar.set_position((done * BAR_STEPS as f32) as u64);
            self.bar.set_message(match STOP.load(Ordering::Relaxed) {
                true => "checking".to_owned(),
                false => format!("{name}: {best} {}; Ctrl-C keeps the best", measure.unit()),
            });
        }
    }
}

impl Drop for Monitor {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
