//! The loop of one worker: run a path for a slice, fork it or end it, and choose the next.

use std::mem;

use super::chop::{Chopper, Selector};
use super::frontier::Frontier;
use super::ledger::Tally;
use super::merge::Merger;
use super::search::{Site, Split};
use super::share::Work;
use super::triage::Triage;
use super::{Error, Shared};
use crate::decide::Assumption;
use crate::machine::{Cause, Decision, Decisions, Ending, Fork, Reason, Step, Stop};
use crate::os::{Feed, Guest, Purpose, Skippable};
use crate::trail::NodeId;

/// How many instructions a path runs before the searcher is asked again.
const SLICE: u64 = 100_000;
/// How many it runs while others wait for it, before they are asked whether they still do.
const HURRIED_SLICE: u64 = 10_000;
/// What other work costs, in instructions on the fast path.
const FORK: u64 = 500;
const SOLVER_EFFORT: u64 = 2000;
const ABSTRACT_STEP: u64 = 30;

/// What a worker's paths count for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The verdict rests on them.
    Main,
    /// They skip what `--skip auto` has chosen. Only what they find and cover counts.
    Scout,
    /// They run in full what the main paths have skipped.
    Discharge,
}

pub struct Worker<'a> {
    pub(super) shared: &'a Shared,
    pub(super) role: Role,
    pub(super) frontier: Frontier,
    pub(super) merger: Merger,
    pub(super) chopper: Chopper,
    pub(super) selector: Option<Selector>,
    pub(super) triage: Triage,
    pub(super) tally: Tally,
    /// How many paths have ended with skipped code behind them, and how many were given up.
    pub(super) undischarged: u64,
    pub(super) unfinished: u64,
    /// Instructions and forks, as a measure of time that is the same in every run.
    spent: u64,
}

impl<'a> Worker<'a> {
    /// A scout also skips the `chosen` functions.
    pub fn new(
        shared: &'a Shared,
        role: Role,
        work: &Work,
        chosen: &[Skippable],
    ) -> Result<Self, Error> {
        let (job, plan) = (&shared.job, &shared.job.techniques.skip);
        let feed = Feed::Unknown(job.unknowns.clone());
        let mut guest = Guest::new(&job.launch, feed, Purpose::Explore, job.solver.clone())?;
        match work {
            Work::Everything if job.jobs > 1 && job.techniques.are_off() => {
                guest.machine.decisions = Decisions::following(Vec::new());
            }
            Work::Everything => {}
            Work::Prefix(prefix) => guest.machine.decisions = Decisions::following(prefix.clone()),
            Work::Condition(condition) => {
                guest.machine.solver.import(condition);
                guest.machine.hart_mut().expect_twin();
            }
        }
        let chopper = match role {
            Role::Discharge => Chopper::default(),
            _ => Chopper::new(&mut guest, plan, chosen),
        };
        let selects = plan.is_automatic && role == Role::Main && matches!(work, Work::Everything);
        let mut searcher = job.search.searcher(&guest, job);
        if plan.is_on() {
            searcher = Box::new(Split::new(searcher, plan.split_ratio, job.seed));
        }
        Ok(Self {
            shared,
            role,
            merger: Merger::new(job.techniques.merge),
            chopper,
            selector: selects.then(|| Selector::new(&guest)),
            frontier: Frontier::new(guest, searcher),
            triage: Triage::default(),
            tally: Tally { open: 1, ..Tally::default() },
            undischarged: 0,
            unfinished: 0,
            spent: 0,
        })
    }

    pub fn is_busy(&self) -> bool {
        self.tally.open > 0 && !self.shared.ledger.is_stopped()
    }

    /// All its work so far, in instructions on the fast path.
    pub fn spent(&self) -> u64 {
        let effort = self.frontier.guest.machine.solver.effort;
        self.spent + effort * SOLVER_EFFORT + self.chopper.work * ABSTRACT_STEP
    }

    /// Runs one slice, and chooses the path for the next.
    pub fn advance(&mut self) -> Result<(), Error> {
        let ending = self.run_slice();
        let was_productive = self.record_coverage();
        match ending {
            Some(ending) => self.finish(ending)?,
            None if self.merger.has_caught_up() => {
                let next = self.merger.wait(&mut self.frontier);
                self.frontier.resume(next);
                self.gather()?;
            }
            None if self.merger.is_open() => {}
            None if was_productive || self.frontier.guest.machine.decisions.is_replaying() => {}
            None => self.set_aside(),
        }
        self.merger.release_if_late(&mut self.frontier);
        self.chopper.tidy(&mut self.frontier);
        self.tally.was_stdin_read |= self.frontier.guest.was_stdin_read();
        self.tally.merging = self.merger.counts;
        if self.shared.job.stress_collector
            || self.frontier.guest.machine.solver.terms.wants_collection()
        {
            self.frontier.collect();
        }
        Ok(())
    }

    /// Runs the current path until it ends or its turn is over.
    fn run_slice(&mut self) -> Option<Ending> {
        let job = &self.shared.job;
        let mut left = SLICE;
        for stops in 1.. {
            let was_replaying = self.frontier.guest.machine.decisions.is_replaying();
            let (result, ran) = self.run(left, was_replaying);
            left = left.saturating_sub(ran);
            let machine = &self.frontier.guest.machine;
            let is_replaying = machine.decisions.is_replaying();
            let handled = match result {
                Ok(()) if machine.hart().steps >= job.max_steps && !self.merger.has_caught_up() => {
                    Err(Reason::MaxSteps.into())
                }
                Ok(()) => break,
                Err(Stop::Fork(fork)) if is_replaying => self.retrace(*fork),
                Err(_) if is_replaying => Err(Reason::SolverTimeout.into()),
                Err(stop) => self.handle(stop),
            };
            if let Err(Stop::End(ending)) = handled {
                return Some(*ending);
            }
            if self.shared.queue.is_wanted()
                && self.role == Role::Main
                && self.frontier.offered() > 0
            {
                self.hand_over();
            }
            if self.frontier.searcher.ends_slice(stops, &self.frontier.guest.machine)
                || job.stress_collector
                || self.shared.ledger.is_stopped()
            {
                break;
            }
        }
        None
    }

    /// Runs the guest for about `most` instructions, and accounts for those that it did run.
    fn run(&mut self, most: u64, is_replaying: bool) -> (Step, u64) {
        let guest = &mut self.frontier.guest;
        let most = if self.merger.is_open() { most.min(HURRIED_SLICE) } else { most };
        let start = guest.machine.hart().steps;
        let until = start.saturating_add(most).min(self.shared.job.max_steps);
        let result = guest.run(until, self.merger.observer());
        let machine = &mut guest.machine;
        let (ran, queries) = (machine.hart().steps - start, mem::take(&mut machine.solver.queries));
        // The worker that handed over the prefix has counted it.
        if !is_replaying {
            self.tally.instructions += ran;
            self.tally.queries += queries;
        }
        self.spent += ran + FORK;
        self.merger.note_work(machine, self.frontier.path.weight, ran);
        (result, ran)
    }

    /// Deals with what has stopped the path. The only error is its end.
    fn handle(&mut self, stop: Stop) -> Step {
        let (chopper, frontier) = (&mut self.chopper, &mut self.frontier);
        match stop {
            Stop::End(_) => return Err(stop),
            Stop::Call => chopper.call(frontier)?,
            Stop::Fork(fork) if fork.cause == Cause::Branch && chopper.slices_away(frontier)? => {}
            Stop::Needs(_, Cause::Branch) if chopper.slices_away(frontier)? => {}
            Stop::Needs(term, _) => chopper.recover(frontier, term),
            Stop::Fork(fork) => self.fork(*fork),
        }
        Ok(())
    }

    fn take_side(&mut self, cause: Cause, decision: Decision, side: bool, assumption: Assumption) {
        let machine = &mut self.frontier.guest.machine;
        machine.hart_mut().take_side(cause, side);
        machine.decisions.push(decision);
        machine.solver.assume(assumption);
    }

    /// Takes the side that the prefix names. Only a solver timeout can make that fail, by leading
    /// to another fork than the first time.
    fn retrace(&mut self, Fork { mut sides, cause, fingerprint }: Fork) -> Step {
        match self.frontier.guest.machine.decisions.replay() {
            Some(decision @ Decision::Side { side, fingerprint: expected })
                if expected == fingerprint =>
            {
                let assumption = sides[usize::from(side)].take().ok_or(Reason::SolverTimeout)?;
                self.take_side(cause, decision, side, assumption);
                Ok(())
            }
            _ => Err(Reason::SolverTimeout.into()),
        }
    }

    fn fork(&mut self, Fork { sides, cause, fingerprint }: Fork) {
        let decision = |side| Decision::Side { side, fingerprint };
        let (side, assumption) = match sides {
            [Some(no), Some(yes)] => {
                let frontier = &mut self.frontier;
                let side = cause != Cause::Branch
                    || frontier.searcher.prefers_taken(&frontier.guest.machine);
                let (taken, left) = if side { (yes, no) } else { (no, yes) };
                self.selector.iter_mut().for_each(|it| it.note_fork(&mut frontier.guest.machine));
                self.merger.note_fork(cause, &mut frontier.path.weight);
                let leaf = frontier.fork_off(cause, decision(!side), (!side, left));
                self.tally.open += 1;
                if !self.merger.holds(frontier, leaf) {
                    frontier.offer(leaf, frontier.site_or(Site::Fork { cause, side: !side }));
                }
                (side, taken)
            }
            [no, yes] => {
                self.leave_unfinished(Reason::SolverTimeout);
                (yes.is_some(), yes.or(no).expect("the witness takes one side"))
            }
        };
        self.take_side(cause, decision(side), side, assumption);
    }

    /// Merges the path that has just been resumed with any that it has met.
    pub(super) fn gather(&mut self) -> Result<(), Error> {
        self.tally.open -= self.merger.gather(&mut self.frontier);
        mem::take(&mut self.merger.untested)
            .into_iter()
            .try_for_each(|input| self.save_untested(input))
    }

    /// Gives another path a turn.
    fn set_aside(&mut self) {
        if self.frontier.offered() > 0 && self.frontier.searcher.takes_turns() {
            let leaf = self.frontier.suspend();
            self.frontier.offer(leaf, self.frontier.site_or(Site::Paused));
            let next = self.frontier.take();
            self.frontier.resume(next);
        }
    }

    fn hand_over(&mut self) {
        let leaf = self.frontier.spare();
        let state = self.frontier.waiting(leaf);
        let work = if self.shared.job.techniques.are_off() {
            Work::Prefix(state.decisions.to_vec())
        } else if state.hart.is_picking() {
            // From the start it would pick as many values again, and so might never give up.
            return self.frontier.offer(leaf, Site::Paused);
        } else {
            self.condition_of(leaf)
        };
        self.frontier.discard(leaf);
        self.shared.queue.give(work);
        self.tally.open -= 1;
    }

    fn condition_of(&mut self, leaf: NodeId) -> Work {
        let own = self.frontier.suspend();
        self.frontier.resume(leaf);
        let condition = self.frontier.guest.machine.solver.export();
        self.frontier.resume(own);
        Work::Condition(condition)
    }

    /// Whether the slice covered anything new.
    fn record_coverage(&mut self) -> bool {
        let fresh = &mut self.frontier.guest.machine.coverage.fresh;
        if fresh.is_empty() {
            return false;
        }
        let coverage = &mut self.shared.ledger.book().coverage;
        let is_new = fresh.drain(..).filter(|&item| coverage.add(item)).count() > 0;
        self.frontier.path.covers_new |= is_new;
        self.selector.iter_mut().filter(|_| is_new).for_each(Selector::note_coverage);
        is_new
    }
}
