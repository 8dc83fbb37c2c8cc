//! Making a crash input as short and as plain as it can be while it is still the same bug.

use std::ops::ControlFlow;

use super::concrete::Run;
use super::finding::Case;
use super::shrink::shrink;
use crate::os::{Input, Launch, StartError};
use crate::tuning::TUNING;

/// An input is given up once it has run twice as long as the first one, and this much more.
const SPARE_STEPS: u64 = 1_000_000;

pub struct Minimised {
    /// The best so far.
    pub case: Case,
    pub runs: u64,
    pub steps: u64,
    pub was_cut_short: bool,
}

impl Case {
    /// What `input` leads to. Its drawn values are those that the run takes of it.
    pub fn of(launch: &Launch, input: &Input, most_steps: u64) -> Result<Self, StartError> {
        let mut run = Run::replay(launch, input.clone(), most_steps)?;
        let (drawn, values) = run.guest.witness();
        let (steps, was_stdin_read) = (run.guest.machine.hart().steps, run.guest.was_stdin_read());
        let input = Input { values: drawn.values, ..input.clone() };
        Ok(Self { input, values, was_stdin_read, outcome: run.outcome(), steps })
    }
}

pub fn minimise(
    launch: &Launch,
    first: &Case,
    has_budget: impl Fn(&Minimised) -> bool,
) -> Result<Minimised, StartError> {
    let most_steps = first.steps.saturating_mul(2).saturating_add(SPARE_STEPS);
    let mut so_far = Minimised { case: first.clone(), runs: 0, steps: 0, was_cut_short: false };
    let flow = shrink(&mut first.input.clone(), |input| {
        if !has_budget(&so_far) {
            so_far.was_cut_short = true;
            return ControlFlow::Break(Ok(()));
        }
        let case = match Case::of(launch, input, most_steps) {
            Ok(case) => case,
            Err(error) => return ControlFlow::Break(Err(error)),
        };
        (so_far.runs, so_far.steps) = (so_far.runs + 1, so_far.steps + case.steps);
        let is_same = case.outcome.is_same_bug(&first.outcome);
        if is_same {
            so_far.case = case;
        }
        ControlFlow::Continue(is_same)
    });
    flow.break_value().unwrap_or(Ok(())).map(|()| so_far)
}

/// The budget of a fuzzer, which has other work to do.
pub(super) fn is_brief(so_far: &Minimised) -> bool {
    so_far.runs < TUNING.worker.minimising_runs && so_far.steps < TUNING.worker.minimising_steps
}
