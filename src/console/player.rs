//! Runs a cart as a person would see it, including one that never flips.

use super::{CYCLES_PER_SECOND, Fault, Input, Machine, Pace, Program, Readings, Stop};

/// How long a cart that can flip may take over one frame, in the console's seconds.
const PATIENCE: u64 = 20;
/// Ends a frame of a loop whose work, such as `printh` or `run`, takes our time but little of the console's.
const FREE_FRAME_FUEL: u64 = CYCLES_PER_SECOND / 2;

/// A machine whose frames also end when their time is up.
#[derive(Clone, Debug)]
pub struct Player {
    pub machine: Machine,
    /// The cart has stopped flipping, or never does, so the CPU estimate divides its work into frames.
    free_running: bool,
    /// Each kind of call that could not be carried out, and how many of them have been taken.
    skipped: Vec<Fault>,
    taken: usize,
}

impl Player {
    pub fn new(program: &Program, seed: u32) -> Self {
        let machine = Machine::new(program, seed, Readings::Estimated);
        Self { machine, free_running: !program.may_flip(), skipped: Vec::new(), taken: 0 }
    }

    pub fn is_free_running(&self) -> bool {
        self.free_running
    }

    /// The calls that could not be carried out, apart from kinds that this has already returned.
    pub fn take_skipped(&mut self) -> Vec<Fault> {
        self.skipped[std::mem::replace(&mut self.taken, self.skipped.len())..].to_vec()
    }

    /// Runs one frame, and says whether there will be another. A callback that never returns is an error.
    pub fn frame(&mut self, input: Input) -> Result<bool, Fault> {
        let allowance = if self.free_running { FREE_FRAME_FUEL } else { PATIENCE * CYCLES_PER_SECOND };
        let deadline = self.machine.fuel_used() + allowance;
        loop {
            let fuel_left = deadline.saturating_sub(self.machine.fuel_used());
            let begun = if self.machine.is_between_frames() { 0 } else { self.machine.cycles() };
            let time_left =
                if self.free_running { self.machine.frame_budget().saturating_sub(begun) } else { u64::MAX };
            // Fuel also pays for work that takes none of the console's time, so a frame may take several steps.
            let fuel = fuel_left.min(time_left);
            match self.machine.step(input, Pace::Flips, fuel) {
                Stop::Frame => self.free_running = false,
                Stop::Ended => return Ok(false),
                Stop::Crashed(fault) => return Err(fault),
                Stop::Unknown(call) => {
                    if !self.skipped.iter().any(|earlier| earlier.message == call.message) {
                        self.skipped.push(call);
                    }
                    continue;
                }
                Stop::OutOfFuel if fuel > 0 => continue,
                Stop::OutOfFuel if self.machine.is_in_callback() && !self.free_running => {
                    let message = format!("the frame has not ended after {PATIENCE} seconds of the console's time");
                    return Err(self.machine.fault_here(message));
                }
                Stop::OutOfFuel => {
                    self.free_running = true;
                    self.machine.end_frame();
                }
            }
            return Ok(true);
        }
    }
}
