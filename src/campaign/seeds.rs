//! Running each seed as it stands, before any path is explored.
//!
//! A seed need not be one of the declared inputs: its length may differ. No path then stands for
//! it, so this run is all that the verdict knows of it.

use crate::engine::concrete::Run;
use crate::engine::{Error, Shared, triage};
use crate::machine::{Ending, Reason, Stop};
use crate::os::{Console, Feed, Guest, Input, Purpose};
use crate::tuning::TUNING;

/// How many steps a seed runs between two looks at the budgets.
const SLICE: u64 = 1_000_000;

/// Those that a stop leaves over stay in the book, and so in the checkpoint.
pub fn run_waiting(shared: &Shared) -> Result<(), Error> {
    loop {
        let Some(bytes) = shared.book().seeds.pop() else { return Ok(()) };
        if !run(shared, shared.job.unknowns.seeded(bytes.clone()))? {
            shared.book().seeds.push(bytes);
            return Ok(());
        }
    }
}

/// False if the run is stopped before the seed is done with.
fn run(shared: &Shared, seed: Input) -> Result<bool, Error> {
    let job = &shared.job;
    let is_covered = job.unknowns.holds(&seed);
    let most_steps = match job.config.max_steps {
        steps if is_covered => steps.min(TUNING.fuzz.covered_seed_steps),
        u64::MAX => TUNING.fuzz.seed_steps,
        steps => steps,
    };
    let (feed, purpose) = (Feed::Given(seed.clone()), Purpose::Replay(Console::Discard));
    let mut guest = Guest::new(&job.launch, feed, purpose, Default::default())?;
    let ending = loop {
        let steps = guest.machine.hart().steps;
        if shared.is_stopped() {
            return Ok(false);
        } else if steps >= most_steps {
            break Ending::Incomplete(Reason::MaxSteps);
        } else if let Err(Stop::End(ending)) = guest.run(most_steps.min(steps + SLICE), None) {
            break *ending;
        }
    };
    shared.note_reads(&mut guest);
    let mut run = Run { guest, ending };
    match &run.ending {
        Ending::Fault(_) => {
            _ = triage::replay(shared, triage::case_of(&mut run, seed, Vec::new()))?
        }
        Ending::Incomplete(reason) if !is_covered => {
            shared.book().unfinished.add(reason.clone(), 1);
        }
        _ => {}
    }
    Ok(true)
}
