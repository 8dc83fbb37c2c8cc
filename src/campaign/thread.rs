//! One thread's loop: take a piece of work, explore it with a [team](super::team), and hand in what
//! is left for each checkpoint.

use std::mem;
use std::sync::atomic::Ordering;

use super::ledger::Tally;
use super::share::Work;
use super::team::Team;
use super::{Error, Shared, seeds};
use crate::machine::Reason;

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
        seeds::run_waiting(shared)?;
        let tally = explore(shared, &work, publish)?;
        publish(tally);
        earlier += tally;
    }
}

fn explore(shared: &Shared, work: &Work, publish: impl Fn(Tally)) -> Result<Tally, Error> {
    let (job, mut team) = (&shared.job, Team::new(shared, work)?);
    let (mut ticks, mut has_handed_in) = (0, false);
    while team.main.is_busy() {
        team.advance()?;
        team.recruit()?;
        let before = mem::replace(&mut ticks, shared.ticks.load(Ordering::Relaxed));
        let is_pausing = shared.queue.is_pausing();
        if before != ticks || is_pausing {
            publish(team.tally());
            team.report();
        }
        if job.split_at.is_some_and(|enough| team.main.tally.open >= enough) {
            shared.stop(Reason::Split);
        }
        if is_pausing && team.main.is_busy() {
            has_handed_in = !shared.queue.pause(team.remaining());
        }
    }
    publish(team.tally());
    if team.main.tally.open > 0 && job.checkpoint_every.is_some() && !has_handed_in {
        shared.is_exporting.store(true, Ordering::Relaxed);
        shared.queue.pause(team.remaining());
    }
    team.disband()
}
