//! Running each seed as it stands, before any path is explored.
//!
//! A seed need not be one of the declared inputs: its length may differ. No path then stands for
//! it, so this run is all that the verdict knows of it.

use super::{Error, Shared};
use crate::engine::concrete::Run;
use crate::engine::triage;
use crate::machine::{Ending, Reason, Stop};
use crate::os::{Console, Feed, Guest, Input, Purpose};

/// The most steps of a seed that the exploration covers too, and of any other if the user has set
/// no limit. An endless seed must not keep the exploration from starting.
const COVERED_STEPS: u64 = 20_000_000;
const STEPS: u64 = 1 << 30;
/// How many it runs between two looks at the budgets.
const SLICE: u64 = 1_000_000;

/// Those that a stop leaves over stay in the ledger, and so in the checkpoint.
pub fn run_waiting(shared: &Shared) -> Result<(), Error> {
    loop {
        let Some(bytes) = shared.ledger.book().seeds.pop() else { return Ok(()) };
        if !run(shared, shared.job.unknowns.seeded(bytes.clone()))? {
            shared.ledger.book().seeds.push(bytes);
            return Ok(());
        }
    }
}

/// False if the run is stopped before the seed is done with.
fn run(shared: &Shared, seed: Input) -> Result<bool, Error> {
    let job = &shared.job;
    let is_covered = job.unknowns.holds(&seed);
    let most_steps = match job.max_steps {
        steps if is_covered => steps.min(COVERED_STEPS),
        u64::MAX => STEPS,
        steps => steps,
    };
    let (feed, purpose) = (Feed::Given(seed.clone()), Purpose::Replay(Console::Discard));
    let mut guest = Guest::new(&job.launch, feed, purpose, Default::default())?;
    let ending = loop {
        let steps = guest.machine.hart().steps;
        if shared.ledger.is_stopped() {
            return Ok(false);
        } else if steps >= most_steps {
            break Ending::Incomplete(Reason::MaxSteps);
        } else if let Err(Stop::End(ending)) = guest.run(most_steps.min(steps + SLICE), None) {
            break *ending;
        }
    };
    shared.ledger.note_reads(&mut guest);
    let mut run = Run { guest, ending };
    match &run.ending {
        Ending::Fault(_) => {
            _ = triage::replay(shared, triage::case_of(&mut run, seed, Vec::new()))?
        }
        Ending::Incomplete(reason) if !is_covered => {
            shared.ledger.book().leave_unfinished(reason.clone());
        }
        _ => {}
    }
    Ok(true)
}
