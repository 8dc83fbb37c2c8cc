//! How much a worker has done, in a measure that is the same in every run: instructions on the fast
//! path. Also the limits that its [patience](super::Patience) puts on the SMT solver.

use std::time::Duration;

use super::patience::Mood;
use super::worker::Worker;
use crate::decide::{Layer, Solver};
use crate::tuning::TUNING;

impl Worker<'_> {
    fn solver(&mut self) -> &mut Solver {
        &mut self.frontier.guest.machine.solver
    }

    pub fn is_stuck(&self) -> bool {
        self.patience.mood == Mood::Stuck
    }

    /// All its work so far, by which strategies take turns.
    pub fn spent(&self) -> u64 {
        let (cost, queries) = (&TUNING.cost, &self.tally.queries);
        let by_sets = queries[Layer::Known] + queries[Layer::Svi];
        self.run_cost
            + self.frontier.guest.machine.overhead
            + self.frontier.tree.moves() * cost.node
            + by_sets * cost.set_query
            + (queries.total() - by_sets) * cost.query
            + self.frontier.guest.machine.solver.effort() * cost.solver_effort
            + self.techniques.iter().map(|technique| technique.spent()).sum::<u64>()
    }

    /// Whether to break off a question after so long is any different from the user's limit.
    fn is_early(&self, time: &Duration) -> bool {
        *time < self.shared.job.config.solver.timeout
    }

    /// The time for one question, if the running path is compound and has others to give way to.
    fn compound_patience(&self) -> Option<Duration> {
        let is_compound = self.frontier.path.notes.is_compound();
        self.patience.compound.filter(|time| is_compound && self.is_early(time))
    }

    fn wariness(&self) -> Option<Duration> {
        let is_wary = self.patience.mood == Mood::Wary;
        Some(TUNING.patience.first).filter(|time| is_wary && self.is_early(time))
    }

    /// Sets the solver's limits for the running path.
    pub(super) fn limit_solver(&mut self) {
        let compound = self.compound_patience();
        let most = self.patience.most.or(compound).or(self.wariness()).unwrap_or(Duration::MAX);
        let timeout = self.shared.job.config.solver.timeout.min(most);
        self.solver().set_timeout(timeout);
        self.solver().allowance = compound.map(|_| self.patience.allowance);
    }

    /// After a question has been put off or has timed out: whether it will be asked again once the
    /// other strategies have had their turn.
    pub(super) fn waits_longer(&mut self) -> bool {
        let Some(time) = self.compound_patience() else {
            let is_wary = self.wariness().is_some();
            if is_wary {
                self.patience.mood = Mood::Stuck;
                self.run_cost += TUNING.schedule.turn;
            }
            return is_wary;
        };
        let tuning = &TUNING.patience;
        let allowance = tuning.allowance.max(self.solver().effort() / tuning.allowance_parts);
        if std::mem::replace(&mut self.patience.allowance, allowance) == 0 {
            self.run_cost += tuning.first_call;
        } else if !self.solver().has_put_off {
            self.run_cost += time.as_secs() * TUNING.cost.second;
            self.patience.compound = Some(2 * time);
        }
        true
    }
}
