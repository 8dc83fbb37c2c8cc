//! One thread's loop: take a piece of work, explore it with a [team](super::team), and hand in what
//! is left for each checkpoint. Once there is no work, the fuzzer has what time remains.

use std::mem;
use std::sync::atomic::Ordering;

use super::ledger::Standing;
use super::team::Team;
use super::{Campaign, seeds};
use crate::engine::Error;
use crate::machine::Reason;
use crate::strategy::Work;

struct Thread<'a> {
    campaign: &'a Campaign,
    index: usize,
    /// Of the teams that are done.
    earlier: Standing,
    /// The coordinator's count when it last published.
    ticks: u64,
}

pub fn run(campaign: &Campaign, index: usize) -> Result<(), Error> {
    let Campaign { shared, queue, .. } = campaign;
    let mut thread = Thread { campaign, index, earlier: Standing::default(), ticks: 0 };
    if shared.job.is_fuzz() {
        // The work stays in the queue, since the fuzzer cannot settle it.
        queue.decline();
    } else {
        while let Some(work) = queue.take(|work| thread.claim(work)) {
            seeds::run_waiting(shared)?;
            thread.explore(&work)?;
        }
    }
    thread.fuzz()
}

impl Thread<'_> {
    fn publish(&self, mut standing: Standing) {
        standing += &self.earlier;
        self.campaign.ledger.publish(self.index, standing);
    }

    fn claim(&self, work: &Work) {
        self.publish(Standing { open: work.conditions.len() as u64, ..Standing::default() });
    }

    fn has_ticked(&mut self) -> bool {
        let now = self.campaign.ticks.load(Ordering::Relaxed);
        mem::replace(&mut self.ticks, now) != now
    }

    fn explore(&mut self, work: &Work) -> Result<(), Error> {
        let Campaign { shared, queue, ledger, is_exporting, .. } = self.campaign;
        let (sitting, mut has_handed_in) = (&shared.job.sitting, false);
        let mut team = Team::exploring(shared, &self.campaign.proof, work, self.index)?;
        while team.take_turn()? {
            team.hand_over(|work| queue.give(work));
            if sitting.split_at.is_some_and(|enough| team.open() >= enough) {
                shared.stop(Reason::Split);
            }
            let is_pausing = queue.is_pausing();
            if self.has_ticked() || is_pausing {
                self.publish(team.standing());
            }
            if is_pausing && !shared.is_stopped() {
                has_handed_in = !queue.pause(team.remaining());
            }
        }
        if shared.is_stopped() {
            queue.close();
        }
        let mut standing = team.standing();
        if let Some(settled) = team.settle() {
            ledger.settle(shared, settled);
            standing.unfinished = Default::default();
        }
        self.earlier += &standing;
        self.publish(Standing::default());
        if standing.open > 0 && sitting.checkpoint_every.is_some() && !has_handed_in {
            is_exporting.store(true, Ordering::Relaxed);
            queue.pause(team.remaining());
        }
        team.disband()
    }

    /// It has no path to hand in, so a checkpoint need not wait for it.
    fn fuzz(&mut self) -> Result<(), Error> {
        let everything = Work::everything();
        let mut team =
            Team::fuzzing(&self.campaign.shared, &self.campaign.proof, &everything, self.index);
        while team.take_turn()? {
            if self.has_ticked() {
                self.publish(team.standing());
            }
        }
        self.publish(team.standing());
        team.disband()
    }
}
