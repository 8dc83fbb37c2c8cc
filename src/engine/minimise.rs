//! Making a crash input as short and as plain as it can be while it is still the same bug.

use super::concrete::Run;
use super::finding::Case;
use crate::os::{Input, Launch, StartError};
use crate::tuning::TUNING;

struct Minimiser<'a> {
    launch: &'a Launch,
    case: Case,
    runs: u32,
    steps: u64,
}

impl Minimiser<'_> {
    fn has_budget(&self) -> bool {
        self.runs < TUNING.worker.minimising_runs && self.steps < TUNING.worker.minimising_steps
    }

    /// Takes `bytes` for the main input if they lead to the same bug.
    fn tries(&mut self, bytes: Vec<u8>) -> Result<(), StartError> {
        let mut input: Input = self.case.input.clone();
        *input.main_mut() = bytes;
        let mut run = Run::replay(self.launch, input.clone(), 2 * self.case.steps + 1_000_000)?;
        (self.runs, self.steps) = (self.runs + 1, self.steps + run.guest.machine.hart().steps);
        if run.outcome().is_same_bug(&self.case.outcome) {
            self.case.input = input;
        }
        Ok(())
    }

    /// Applies `change` to ever smaller parts, from the end.
    fn pass(&mut self, change: fn(&mut Vec<u8>, std::ops::Range<usize>)) -> Result<(), StartError> {
        let mut size = self.case.input.main().len().next_power_of_two();
        while size > 0 {
            let mut end = self.case.input.main().len();
            while end > 0 && self.has_budget() {
                let (start, mut bytes) =
                    (end.saturating_sub(size), self.case.input.main().to_vec());
                change(&mut bytes, start..end);
                if bytes != self.case.input.main() {
                    self.tries(bytes)?;
                }
                end = start;
            }
            size /= 2;
        }
        Ok(())
    }
}

/// Cuts parts out of the main input, and then zeroes parts of what is left.
pub fn minimise(launch: &Launch, case: Case) -> Result<Case, StartError> {
    let mut minimiser = Minimiser { launch, case, runs: 0, steps: 0 };
    minimiser.pass(|bytes, part| drop(bytes.drain(part)))?;
    // Zeroing gets half the runs back, so that cutting cannot use them all.
    minimiser.runs /= 2;
    minimiser.pass(|bytes, part| bytes[part].fill(0))?;
    Ok(minimiser.case)
}
