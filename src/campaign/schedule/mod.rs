//! Whose turn it is: a pure function of the strategies' progress.
//!
//! Each strategy has an *allowance* of work, which follows from what the others have spent and from
//! what it has shown so far. The first that is below its allowance runs. If none is, the turn goes to
//! the prover that is expected to finish first. So a technique that turns out badly costs a factor,
//! and never the run. Work is counted, not timed, so that one seed gives one run.

mod seats;
#[cfg(test)]
mod tests;

pub use seats::{Role, Seat, Seats};

use std::fmt;

use crate::strategy::Progress;
use crate::tuning::TUNING;

/// What the user allows, and how the run stands.
#[derive(Clone, Default)]
pub struct Situation {
    /// Whether it is a run of the fuzzer alone.
    pub is_fuzz: bool,
    pub may_hedge: bool,
    pub may_prune: bool,
    pub may_discharge: bool,
    pub may_close: bool,
    pub may_fuzz: bool,
    pub may_solve: bool,
    /// Whether the user has named the technique, which then gets more of the time.
    pub is_merge_named: bool,
    pub is_prune_named: bool,
    pub is_skip_named: bool,
    pub is_depth_first: bool,
    /// Whether every strategy is to start at once and get plenty, for a test's sake.
    pub is_stressed: bool,
    pub has_deadline: bool,
    pub has_findings: bool,
    /// Whether no path has read any input, so that a mutant would change nothing.
    pub is_input_unread: bool,
    pub is_crowded: bool,
    /// Whether a seed waits for a worker, and whether more calls have been chosen for skipping.
    pub has_seeds: bool,
    pub has_new_calls: bool,
    pub left: Left,
}

/// What the ended paths have left unaccounted for.
#[derive(Clone, Copy, Default)]
pub struct Left {
    pub has_skipped: bool,
    /// Inputs that exploration could not follow, and that a concrete run can.
    pub has_sampled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// In place of any that has the role.
    Start(Role),
    Dismiss(Role),
    Run(Role),
    Done,
}

impl fmt::Display for Turn {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Start(role) => write!(f, "start {role}"),
            Self::Dismiss(role) => write!(f, "dismiss {role}"),
            Self::Run(role) => write!(f, "run {role}"),
            Self::Done => f.write_str("done"),
        }
    }
}

/// A turn, and the reason for the log.
type Decision = (Turn, &'static str);

pub fn next(situation: &Situation, seats: &Seats) -> Decision {
    let view = View { situation, seats };
    match seats.progress(Role::Main) {
        None => view.fuzzing(),
        Some(main) if !main.is_busy => view.discharging(main),
        Some(main) => view.staffing(main).unwrap_or_else(|| view.exploring(main)),
    }
}

struct View<'a> {
    situation: &'a Situation,
    seats: &'a Seats,
}

impl View<'_> {
    fn is_vacant(&self, role: Role) -> bool {
        self.seats[role].is_none()
    }

    fn is_busy(&self, role: Role) -> bool {
        self.seats.progress(role).is_some_and(|progress| progress.is_busy)
    }

    /// By all who have had the role.
    fn spent(&self, role: Role) -> u64 {
        self.seats[role].as_ref().map_or(0, |seat| seat.total().spent)
    }

    /// The work of the provers that walk the paths, of which the others get a share.
    fn clock(&self) -> u64 {
        self.spent(Role::Main) + self.spent(Role::Hedge)
    }

    /// Whether the user has given time, and would have no answer without its use.
    fn has_time_to_use(&self) -> bool {
        self.situation.has_deadline && !self.situation.has_findings
    }

    /// With no prover: in `fuzz`, or once an exploration has ended.
    fn fuzzing(&self) -> Decision {
        let situation = self.situation;
        let is_of_use = situation.may_fuzz && situation.left.has_sampled;
        if !situation.is_fuzz && !is_of_use {
            return (Turn::Done, "nothing is left that a concrete run could get through");
        }
        let Some(mutator) = self.seats.progress(Role::Mutator) else {
            return (Turn::Start(Role::Mutator), "some inputs are not accounted for");
        };
        if situation.is_fuzz && situation.may_solve && mutator.stalled > self.spent(Role::Solver) {
            if self.is_vacant(Role::Solver) {
                return (Turn::Start(Role::Solver), "mutation has stalled");
            } else if self.is_busy(Role::Solver) {
                return (Turn::Run(Role::Solver), "mutation has stalled");
            }
        }
        let is_fruitful = 2 * mutator.barren < mutator.spent + TUNING.schedule.last_trial;
        match mutator.is_busy {
            true if situation.is_fuzz => (Turn::Run(Role::Mutator), "it is the cheapest"),
            true if self.has_time_to_use() => (Turn::Run(Role::Mutator), "there is time left"),
            true if is_fruitful => (Turn::Run(Role::Mutator), "it may yet cover something"),
            _ => (Turn::Done, "mutation finds nothing more"),
        }
    }

    /// Whether the closer may yet prove something.
    fn is_closing(&self) -> bool {
        self.seats.progress(Role::Closer).is_some_and(|it| it.is_busy && !it.has_given_up)
    }

    /// The factor by which the closer is put off. A merged path is long in coming, so only single
    /// ones tell. A path that has met no input is most likely a plain computation, which ends.
    fn closing_delay(&self) -> f64 {
        let plain = self.seats[Role::Hedge].as_ref().or(self.seats[Role::Main].as_ref());
        let is_endless = plain.is_some_and(|it| it.progress.has_met_input() && it.is_deepening());
        if is_endless { 1.0 } else { TUNING.schedule.shallow_delay }
    }

    /// Whether a prover that walks the paths is expected to finish.
    fn is_end_in_sight(&self) -> bool {
        let horizon = (self.clock() * TUNING.dive.horizon_factor) as f64;
        let seats = [Role::Main, Role::Hedge].into_iter().filter_map(|it| self.seats[it].as_ref());
        seats.filter(|it| !it.is_overdue()).any(|it| it.expected_work() < horizon)
    }

    /// The main prover has no path left. What it has skipped may yet be run in full.
    fn discharging(&self, main: &Progress) -> Decision {
        let budget = 2 * main.spent + TUNING.schedule.discharge;
        let is_closing = self.is_closing() && self.spent(Role::Closer) < budget;
        let may_close = self.situation.may_close && self.is_vacant(Role::Closer);
        if self.situation.left.has_sampled && may_close {
            (Turn::Start(Role::Closer), "it may get through where the paths could not")
        } else if self.situation.left.has_sampled && is_closing {
            (Turn::Run(Role::Closer), "it may get through where the paths could not")
        } else if !(self.situation.left.has_skipped && self.situation.may_discharge) {
            (Turn::Done, "every path has ended")
        } else if self.is_vacant(Role::Discharge) {
            (Turn::Start(Role::Discharge), "skipped code rules out a verdict")
        } else if self.is_busy(Role::Discharge)
            && (self.spent(Role::Discharge) < budget || self.has_time_to_use())
        {
            (Turn::Run(Role::Discharge), "skipped code rules out a verdict")
        } else {
            (Turn::Done, "the skipped code has too many paths")
        }
    }

    /// A strategy to start or to dismiss, if any.
    fn staffing(&self, main: &Progress) -> Option<Decision> {
        let (situation, tuning) = (self.situation, &TUNING.schedule);
        if self.is_busy(Role::Closer) && !self.is_closing() {
            return Some((Turn::Dismiss(Role::Closer), "it has given up a path"));
        }
        if situation.is_crowded {
            let is_gamble = |role: &Role| match role {
                Role::Seeded | Role::Solver | Role::Pruner | Role::Closer | Role::Probe => true,
                Role::Scout => !situation.is_skip_named,
                _ => false,
            };
            let gamble = Role::all().filter(is_gamble).find(|&role| self.is_busy(role))?;
            return Some((Turn::Dismiss(gamble), "memory is short"));
        }
        let after = |work: u64| self.clock() > work || situation.is_stressed;
        let is_long = after(self.merging_start(main));
        let forks = main.forks + self.seats.progress(Role::Hedge).map_or(0, |hedge| hedge.forks);
        let has_forked = forks > tuning.few_forks || situation.is_stressed;
        let is_stuck =
            Role::all().filter_map(|role| self.seats.progress(role)).any(|it| it.is_stuck);
        let is_seed_fresh = self
            .seats
            .progress(Role::Seeded)
            .is_some_and(|it| it.is_busy && it.spent < tuning.seed);
        let may_fuzz = situation.may_fuzz && !situation.is_input_unread;
        let may_solve = situation.may_solve
            && self.is_busy(Role::Mutator)
            && self.allowance(Role::Solver).0 > 0.0;
        let prune_start =
            if situation.is_prune_named { tuning.head_start } else { tuning.prune_start };
        let first = [
            (Role::Hedge, situation.may_hedge && is_long && main.merges > 0, "merging may not pay"),
            (
                Role::Discharge,
                situation.may_discharge && is_long && main.has_skipped,
                "a call was skipped",
            ),
            (
                Role::Pruner,
                situation.may_prune && after(prune_start) && has_forked,
                "paths multiply",
            ),
            (Role::Probe, is_stuck, "a question is hard"),
            (
                Role::Closer,
                situation.may_close
                    && (is_stuck
                        || after((self.closing_delay() * tuning.close_start as f64) as u64)),
                "the paths may have no end",
            ),
            (Role::Mutator, may_fuzz && is_stuck, "a question is hard"),
            (Role::Mutator, may_fuzz && after(tuning.fuzz_start), "the run is long"),
            (Role::Solver, may_solve, "mutation has stalled"),
        ];
        let again = [
            (Role::Seeded, situation.has_seeds && !is_seed_fresh, "a seed is waiting"),
            (
                Role::Scout,
                situation.has_new_calls && (after(tuning.scout_start) || situation.is_skip_named),
                "a call forks in vain",
            ),
        ];
        let mut all = first.into_iter().filter(|(role, ..)| self.is_vacant(*role)).chain(again);
        all.find(|(_, is_due, _)| *is_due).map(|(role, _, why)| (Turn::Start(role), why))
    }

    fn exploring(&self, main: &Progress) -> Decision {
        // The mutator and the probe go first, since any other may be about to wait for a question.
        let others = [
            Role::Mutator,
            Role::Probe,
            Role::Solver,
            Role::Seeded,
            Role::Scout,
            Role::Closer,
            Role::Discharge,
            Role::Pruner,
        ];
        for role in others.into_iter().filter(|&role| self.is_busy(role)) {
            let (allowance, why) = self.allowance(role);
            if (self.spent(role) as f64) < allowance {
                return (Turn::Run(role), why);
            }
        }
        match self.seats[Role::Hedge].as_ref().filter(|hedge| hedge.progress.is_busy) {
            Some(hedge) if main.spent as f64 >= self.merging_allowance(main, hedge) => {
                (Turn::Run(Role::Hedge), "merging has had its share")
            }
            Some(_) => (Turn::Run(Role::Main), "merging may finish first"),
            None => (Turn::Run(Role::Main), "no other is due"),
        }
    }

    /// The most that a strategy beside the main prover and its hedge may have spent by now.
    fn allowance(&self, role: Role) -> (f64, &'static str) {
        let (tuning, clock) = (&TUNING.schedule, self.clock() as f64);
        let total = self.seats[role].as_ref().map(Seat::total).unwrap_or_default();
        let earned = |first: u64| clock.min((first + total.discoveries * tuning.reward) as f64);
        let waiting = if self.is_vacant(Role::Probe) { 0.0 } else { tuning.stuck_trial as f64 };
        match role {
            _ if self.situation.is_stressed => (tuning.stressed_share * clock, "it is under test"),
            Role::Probe => (tuning.probe as f64 + tuning.probe_share * clock, "a question is hard"),
            Role::Seeded => (clock, "seeds have half of the time"),
            Role::Scout if self.situation.is_skip_named => (clock, "skipping was asked for"),
            Role::Scout => (
                tuning.idle_share * clock + earned(tuning.scout_trial),
                "it has a share, and more as it covers",
            ),
            Role::Mutator => {
                let fruitful = self.seats.progress(role).map_or(0, |it| it.spent - it.barren);
                let late = tuning.late_fuzz_share * (clock - tuning.late_fuzz).max(0.0);
                let late = if self.is_end_in_sight() { 0.0 } else { late };
                let credit =
                    (tuning.fuzz_credit * fruitful).min(total.discoveries * tuning.most_reward);
                let more = earned(credit).max(late);
                (
                    tuning.idle_share * clock + more + waiting,
                    "it has a share, and more as it covers",
                )
            }
            // Where mutation covers nothing, the paths have the same branches waiting.
            Role::Solver => {
                let mutator = self.seats.progress(Role::Mutator).filter(|it| it.discoveries > 0);
                let credit = tuning.idle_share * clock
                    + ((1 + total.discoveries) * tuning.most_reward) as f64;
                (mutator.map_or(0.0, |it| credit.min(it.stalled as f64)), "mutation has stalled")
            }
            Role::Closer => {
                let has_loops = self.seats.progress(role).is_some_and(|it| it.loops > 0);
                let trial_share = tuning.close_trial_share / self.closing_delay();
                let trial = tuning.close_trial.min(trial_share * clock);
                // One path that may well end is a better bet than a proof that has not come at once.
                let has_input =
                    self.seats.progress(Role::Main).is_some_and(Progress::has_met_input);
                let share = if has_input { tuning.close_share } else { tuning.lone_close_share };
                let late = share * (clock - self.closing_delay() * tuning.long_run).max(0.0);
                let more = if has_loops { trial + late } else { 0.0 };
                (
                    tuning.idle_share * clock + more + waiting,
                    "it has a share, and more in a long run",
                )
            }
            Role::Discharge => (tuning.discharge_share * clock, "skipped code rules out a verdict"),
            _ => (
                tuning.prune_trial as f64 + self.pruning_share() * clock,
                "it has a share, by the paths that it saves",
            ),
        }
    }

    fn pruning_share(&self) -> f64 {
        let plain = self.seats.progress(Role::Hedge).or(self.seats.progress(Role::Main));
        let (Some(plain), Some(pruner)) = (plain, self.seats.progress(Role::Pruner)) else {
            return 0.0;
        };
        let rate = |paths: f64, of: &Progress| paths / (1 + of.spent) as f64;
        let gain = rate(pruner.accounted, pruner) / rate((plain.forks + 1) as f64, plain);
        let tuning = &TUNING.schedule;
        let is_tame =
            self.seats.progress(Role::Main).is_some_and(|main| self.tameness(main) >= 1.0);
        let is_covering = [Role::Main, Role::Hedge]
            .into_iter()
            .any(|role| self.seats[role].as_ref().is_some_and(Seat::is_covering));
        let most = match is_tame || is_covering {
            true => tuning.tame_prune_share,
            false => tuning.most_prune_share,
        };
        (gain * tuning.prune_share).clamp(tuning.idle_share, most)
    }

    /// What merging has to itself.
    fn merging_start(&self, main: &Progress) -> u64 {
        match self.tameness(main) >= 1.0 {
            _ if self.situation.is_stressed => 0,
            true if self.situation.is_merge_named => TUNING.schedule.named_start,
            true => TUNING.schedule.tame_start,
            false => TUNING.schedule.head_start,
        }
    }

    /// How many times the hedge's work merging deserves, by how few it keeps the paths.
    fn tameness(&self, main: &Progress) -> f64 {
        let (tuning, apart) = (&TUNING.schedule, main.forks.saturating_sub(main.merges));
        let tameness = tuning.tame * main.merges as f64 / (1 + apart) as f64;
        tameness.clamp(tuning.wild_share, tuning.tame_ratio)
    }

    /// Merging has its share while it is expected to finish well before the hedge. A merged path has
    /// as far to go as the longest single one.
    fn merging_allowance(&self, main: &Progress, hedge: &Seat) -> f64 {
        let (tuning, so_far) = (&TUNING.schedule, hedge.progress.spent as f64);
        // How much of its tree is done says little where it only goes depth first.
        let in_all = if self.situation.is_depth_first { so_far } else { hedge.expected_work() };
        let way = ((1 + main.depth) as f64 / (1 + hedge.progress.longest) as f64).min(1.0);
        let share = self.tameness(main) * so_far;
        let (share, worth) = match self.situation.is_merge_named {
            true => (share.max(so_far), in_all),
            false => (share.min(so_far + tuning.tame_work as f64), way * in_all),
        };
        // Deep in a lopsided tree, both are as good as through it.
        let is_leading = main.explored > hedge.progress.explored && hedge.progress.explored < 0.99;
        let own = self.seats[Role::Main].as_ref().map_or(f64::INFINITY, Seat::expected_work);
        let least = match is_leading {
            true if own - (main.spent as f64) < tuning.hedged * (in_all - so_far) => {
                tuning.tame_ratio
            }
            true => tuning.leading_share,
            false => tuning.wild_share,
        };
        let allowance = share.min(tuning.hedged * worth).max(least * so_far);
        self.merging_start(main) as f64 + allowance
    }
}
