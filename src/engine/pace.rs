//! How much a worker has done, in a measure that is the same in every run: instructions on the fast
//! path. Also how long the SMT solver may keep the rest of its [team](crate::campaign::team) waiting.

use std::time::Duration;

use super::worker::Worker;
use crate::config::Job;
use crate::decide::{Layer, Solver};
use crate::strategy::role::{Prune, Role};
use crate::technique::Merge;

// What each kind of work costs. The figures are from timing the benchmark programs.

/// Entering the interpreter, beyond the instructions that it then runs.
pub const RUN: u64 = 1000;
/// An instruction while other paths wait to be merged with this one.
pub const OBSERVED_STEP: u64 = 12;
/// An instruction that pruning logs.
pub const FOLLOWED_STEP: u64 = 40;
/// A step of the may-write analysis.
const ABSTRACT_STEP: u64 = 30;
/// A question that `known` or `svi` answers, and any other.
const SET_QUERY: u64 = 100;
const QUERY: u64 = 500;
/// Going to another path, and a merge or its refusal.
const SWITCH: u64 = 3000;
const MEETING: u64 = 4000;
/// One unit of [`Solver::effort`], and one second of waiting for Boolector.
const SOLVER_EFFORT: u64 = 1000;
const SECOND: u64 = 200_000_000;

/// The time for one question of a speculative worker, and at first for one on a merged path.
const FIRST_PATIENCE: Duration = Duration::from_secs(1);
/// What the hedge may do before a merged path first calls the SMT solver, and the effort after
/// which further calls wait for it again.
const FIRST_CALL: u64 = 2_000_000;
const ALLOWANCE: u64 = 2000;

/// The limits on the SMT solver that let the rest of the team have a turn.
pub struct Patience {
    /// For one question on a merged path. None with no hedge, and once it is as much as the user
    /// allows.
    time: Option<Duration>,
    /// The effort on merged paths in one go.
    allowance: u64,
    unmerged: Unmerged,
}

/// The first hard question on an unmerged path is broken off once, to call for a probe.
#[derive(PartialEq, Eq)]
enum Unmerged {
    Wary,
    Stuck,
    Patient,
}

impl Patience {
    pub fn new(job: &Job, role: Role, merge: Merge) -> Self {
        let may_break_off = FIRST_PATIENCE < job.solver.timeout;
        let has_hedge = merge == Merge::Dynamic && role == Role::Main;
        let has_probe = job.techniques.prune == Prune::Auto && !role.is_speculative(job);
        Self {
            time: Some(FIRST_PATIENCE).filter(|_| has_hedge && may_break_off),
            allowance: 0,
            unmerged: if has_probe && may_break_off { Unmerged::Wary } else { Unmerged::Patient },
        }
    }

    pub fn is_stuck(&self) -> bool {
        self.unmerged == Unmerged::Stuck
    }
}

impl Worker<'_> {
    fn solver(&mut self) -> &mut Solver {
        &mut self.frontier.guest.machine.solver
    }

    /// All its work so far, by which the workers of a team take turns.
    pub fn spent(&self) -> u64 {
        let (merging, queries) = (&self.tally.merging, &self.tally.queries);
        let meetings = merging.merges + merging.refusals().map(|(_, count)| count).sum::<u64>();
        let by_sets = queries[Layer::Known] + queries[Layer::Svi];
        let switches = if self.frontier.searcher.takes_turns() { self.forks } else { 0 };
        self.run_cost
            + by_sets * SET_QUERY
            + (queries.total() - by_sets) * QUERY
            + switches * SWITCH
            + meetings * MEETING
            + self.frontier.guest.machine.solver.effort() * SOLVER_EFFORT
            + self.chopper.work * ABSTRACT_STEP
    }

    /// The time for one question, if the running path is merged and has a hedge to give way to.
    fn patience(&self) -> Option<Duration> {
        self.patience.time.filter(|_| self.frontier.path.weight.is_merged())
    }

    /// Sets the solver's limits for the running path.
    pub fn limit_solver(&mut self) {
        let (job, patience) = (&self.shared.job, self.patience());
        let most = match self.role {
            Role::Probe => Some(FIRST_PATIENCE / 4),
            role if role.is_speculative(job) => Some(FIRST_PATIENCE),
            _ => patience.or((self.patience.unmerged == Unmerged::Wary).then_some(FIRST_PATIENCE)),
        };
        let timeout = job.solver.timeout.min(most.unwrap_or(Duration::MAX));
        self.solver().set_timeout(timeout);
        self.solver().allowance = patience.map(|_| self.patience.allowance);
    }

    /// After a question has been put off or has timed out: whether it will be asked again once the
    /// other workers have had their turn.
    pub fn waits_longer(&mut self) -> bool {
        let Some(time) = self.patience() else {
            let is_wary = self.patience.unmerged == Unmerged::Wary;
            if is_wary {
                self.patience.unmerged = Unmerged::Stuck;
            }
            return is_wary;
        };
        if std::mem::replace(&mut self.patience.allowance, ALLOWANCE) == 0 {
            self.run_cost += FIRST_CALL;
        } else if !self.solver().has_put_off {
            self.run_cost += time.as_secs() * SECOND;
            self.patience.time = Some(2 * time).filter(|&it| it < self.shared.job.solver.timeout);
        }
        true
    }
}
