//! One thread's loop: take a piece of work, explore it with a [team](super::team), and hand in what
//! is left for each checkpoint.

use std::sync::atomic::Ordering;

use super::ledger::Tally;
use super::share::Work;
use super::team::Team;
use super::{Error, Shared};
use crate::machine::Reason;

/// How many slices pass between two reports of what was skipped and where paths forked.
const SLICES_PER_REPORT: u64 = 256;

pub fn run(shared: &Shared, index: usize) -> Result<(), Error> {
    let mut earlier = Tally::default();
    loop {
        let publish = |mut tally: Tally| {
            tally += earlier;
            shared.ledger.publish(index, tally);
        };
        let claim =
            |work: &Work| publish(Tally { open: work.conditions.len() as u64, ..Tally::default() });
        let Some(work) = shared.queue.take(claim) else { return Ok(()) };
        let tally = explore(shared, &work, publish)?;
        publish(tally);
        earlier += tally;
    }
}

fn explore(shared: &Shared, work: &Work, publish: impl Fn(Tally)) -> Result<Tally, Error> {
    let (job, mut team) = (&shared.job, Team::new(shared, work)?);
    let (mut slices, mut has_handed_in) = (0, false);
    while team.main.is_busy() {
        team.advance()?;
        team.recruit()?;
        publish(team.tally());
        slices += 1;
        if slices % SLICES_PER_REPORT == 0 || shared.queue.is_pausing() {
            team.report();
        }
        if job.split_at.is_some_and(|enough| team.main.tally.open >= enough) {
            shared.stop(Reason::Split);
        }
        if shared.queue.is_pausing() && team.main.is_busy() {
            has_handed_in = !shared.queue.pause(team.main.remaining());
        }
    }
    if team.main.tally.open > 0 && job.checkpoint_every.is_some() && !has_handed_in {
        shared.is_exporting.store(true, Ordering::Relaxed);
        shared.queue.pause(team.main.remaining());
    }
    team.disband()
}
