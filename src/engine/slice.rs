//! One slice: the running path goes on, under the techniques' eyes, until it ends or makes way.

use std::mem;

use super::frontier::Frontier;
use super::technique::{Advice, Watch};
use super::worker::Worker;
use crate::machine::{Ending, Reason, Step, Stop};
use crate::tuning::TUNING;

/// Why the running path's slice is over.
pub enum Turn {
    Over,
    Ended(Ending),
    Covered,
    Deferred,
    /// The technique at this index wants it.
    Held(usize),
}

impl Worker<'_> {
    pub(super) fn run_slice(&mut self) -> Turn {
        let job = &self.shared.job;
        let is_stepwise = job.sitting.stress_collector || job.sitting.split_at.is_some();
        let (mut left, mut stops) = (TUNING.worker.slice, 0);
        loop {
            if let Some(turn) = self.inspect().or((left == 0).then_some(Turn::Over)) {
                return turn;
            }
            let handled = match self.run(&mut left) {
                (Ok(()), true) => continue,
                (Ok(()), _) if self.frontier.guest.machine.hart().steps >= job.config.max_steps => {
                    Err(Reason::MaxSteps.into())
                }
                (Ok(()), _) => return Turn::Over,
                // A question that the end of the run has cut short is asked again when it is
                // resumed.
                (Err(Stop::Fork(fork)), _)
                    if fork.is_undecided() && (job.is_late() || self.waits_longer()) =>
                {
                    return Turn::Over;
                }
                (Err(stop), _) => self.handle(stop),
            };
            if let Err(Stop::End(ending)) = handled {
                return Turn::Ended(*ending);
            }
            stops += 1;
            if self.frontier.searcher.ends_slice(stops, &self.frontier.guest.machine)
                || is_stepwise
                || self.shared.wants_attention()
            {
                return Turn::Over;
            }
        }
    }

    /// What the techniques have against running on, if anything.
    fn inspect(&mut self) -> Option<Turn> {
        for index in 0..self.techniques.len() {
            let turn = match self.techniques[index].inspects(&mut self.frontier) {
                Advice::Run => continue,
                Advice::Defer => return Some(Turn::Deferred),
                Advice::Hold => Turn::Held(index),
                Advice::Covered => Turn::Covered,
            };
            self.lose_track(Some(index));
            return Some(turn);
        }
        None
    }

    /// Tells all techniques but one that the running path goes where they cannot follow.
    pub(super) fn lose_track(&mut self, except: Option<usize>) {
        let Frontier { guest, path, .. } = &mut self.frontier;
        for (index, technique) in self.techniques.iter_mut().enumerate() {
            if Some(index) != except {
                technique.loses(&mut guest.machine, path);
            }
        }
    }

    /// Runs the guest for about as many instructions as are `left`, and accounts for those that it
    /// did run. Also says whether an observer has paused it.
    fn run(&mut self, left: &mut u64) -> (Step, bool) {
        self.limit_solver();
        let takes_turns = self.frontier.takes_turns();
        let Frontier { guest, path, .. } = &mut self.frontier;
        let mut watch: Option<Watch> = None;
        for technique in &mut self.techniques {
            match watch {
                None => watch = technique.watches(&mut guest.machine, path),
                Some(_) => technique.loses(&mut guest.machine, path),
            }
        }
        let most = watch.as_ref().map_or(u64::MAX, |it| it.most_steps);
        let step_cost = watch.as_ref().map(|it| it.step_cost);
        // Where no other path would get a turn, a slice is only to let other strategies have theirs.
        let weight = step_cost.filter(|_| !takes_turns).unwrap_or(1);
        let start = guest.machine.hart().steps;
        let until = start
            .saturating_add(most.min(left.div_ceil(weight)))
            .min(self.shared.job.config.max_steps);
        let result = guest.run(until, watch.map(|watch| watch.observer));
        let machine = &mut guest.machine;
        let ran = machine.hart().steps - start;
        self.tally.instructions += ran;
        self.tally.queries += mem::take(&mut machine.solver.queries);
        self.tally.smt_time += mem::take(&mut machine.solver.smt_time);
        self.run_cost += step_cost.map_or(ran / TUNING.cost.steps_per_unit, |cost| ran * cost);
        self.run_cost += TUNING.cost.run;
        *left = left.saturating_sub(ran * weight);
        let mut is_paused = false;
        self.techniques.iter_mut().for_each(|it| is_paused |= it.ran(&mut self.frontier, ran));
        (result, is_paused)
    }

    /// Deals with what has stopped the path. The only error is its end.
    fn handle(&mut self, stop: Stop) -> Step {
        if let Stop::End(_) = stop {
            return Err(stop);
        }
        for index in 0..self.techniques.len() {
            let handled = self.techniques[index].handles(&mut self.frontier, &stop);
            if !matches!(handled, Ok(false)) {
                self.lose_track(Some(index));
                return handled.map(drop);
            }
        }
        match stop {
            Stop::Fork(fork) => self.fork(*fork),
            Stop::Call => {
                // An observer would see the intercepted instruction twice.
                self.lose_track(None);
                self.frontier.guest.machine.admit();
            }
            _ => unreachable!("the technique that leaves a lazy value handles the need for it"),
        }
        Ok(())
    }
}
