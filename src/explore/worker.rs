//! The loop of one worker: run a path for a slice, fork it or end it, and choose the next.

use std::mem;
use std::time::Instant;

use super::finding::Case;
use super::frontier::Frontier;
use super::ledger::Tally;
use super::merge::Merger;
use super::search::Site;
use super::share::Work;
use super::triage::{Triage, Triaged};
use super::{Error, Shared, Tests};
use crate::decide::Assumption;
use crate::machine::{Cause, Decision, Decisions, Ending, Fork, Reason, Stop};
use crate::os::{Feed, Guest, Purpose};
use crate::trail::NodeId;

/// How many instructions a path runs before the searcher is asked again.
const SLICE: u64 = 100_000;
/// How many it runs while others wait for it, before they are asked whether they still do.
const HURRIED_SLICE: u64 = 10_000;

struct Worker<'a> {
    shared: &'a Shared,
    index: usize,
    frontier: Frontier,
    merger: Merger,
    tally: Tally,
    triage: Triage,
}

/// Explores one subtree after another, each on a new machine.
pub fn work(shared: &Shared, index: usize) -> Result<(), Error> {
    let mut tally = Tally::default();
    while let Some(work) =
        shared.queue.take(|| shared.ledger.publish(index, Tally { open: 1, ..tally }))
    {
        let mut worker = Worker::new(shared, index, work, Tally { open: 1, ..tally })?;
        worker.explore()?;
        tally = worker.tally;
        shared.ledger.book().add_notes(worker.frontier.guest.notes());
        if shared.ledger.is_stopped() {
            // Freeing a million states one by one would only delay the summary.
            mem::forget(worker.frontier);
        }
    }
    Ok(())
}

impl<'a> Worker<'a> {
    fn new(shared: &'a Shared, index: usize, work: Work, tally: Tally) -> Result<Self, Error> {
        let job = &shared.job;
        let feed = Feed::Unknown(job.unknowns.clone());
        let mut guest = Guest::new(&job.launch, feed, Purpose::Explore, job.solver.clone())?;
        match work {
            Work::Prefix(prefix) if job.jobs > 1 && job.techniques.are_off() => {
                guest.machine.decisions = Decisions::following(prefix);
            }
            Work::Prefix(_) => {}
            Work::Condition(condition) => {
                guest.machine.solver.import(&condition);
                guest.machine.hart_mut().expect_twin();
            }
        }
        let searcher = job.search.searcher(&guest, job);
        let (frontier, merger) =
            (Frontier::new(guest, searcher), Merger::new(job.techniques.merge));
        Ok(Self { shared, index, frontier, merger, tally, triage: Triage::default() })
    }

    fn explore(&mut self) -> Result<(), Error> {
        while self.tally.open > 0 && !self.shared.ledger.is_stopped() {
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
            self.publish();
            if self.shared.job.stress_collector
                || self.frontier.guest.machine.solver.terms.wants_collection()
            {
                self.frontier.collect();
            }
        }
        Ok(())
    }

    fn publish(&mut self) {
        self.tally.was_stdin_read |= self.frontier.guest.was_stdin_read();
        self.tally.merging += mem::take(&mut self.merger.counts);
        self.shared.ledger.publish(self.index, self.tally);
    }

    /// Runs the current path until it ends or its turn is over.
    fn run_slice(&mut self) -> Option<Ending> {
        let (job, mut start) = (&self.shared.job, self.frontier.guest.machine.hart().steps);
        let (end, mut forks) = (start.saturating_add(SLICE).min(job.max_steps), 0);
        loop {
            let guest = &mut self.frontier.guest;
            let was_replaying = guest.machine.decisions.is_replaying();
            let until = if self.merger.is_open() { end.min(start + HURRIED_SLICE) } else { end };
            let result = guest.run(until, self.merger.observer());
            let machine = &mut guest.machine;
            let is_replaying = machine.decisions.is_replaying();
            let (steps, queries) = (machine.hart().steps, mem::take(&mut machine.solver.queries));
            // The worker that handed over the prefix has counted it.
            if !was_replaying {
                self.tally.instructions += steps - start;
                self.tally.queries += queries;
            }
            self.merger.note_work(machine, self.frontier.path.weight, steps - start);
            (start, forks) = (steps, forks + 1);
            match result {
                Ok(()) if self.merger.has_caught_up() => return None,
                Ok(()) => {
                    return (steps >= job.max_steps)
                        .then_some(Ending::Incomplete(Reason::MaxSteps));
                }
                Err(Stop::End(_)) if is_replaying => {
                    return Some(Ending::Incomplete(Reason::SolverTimeout));
                }
                Err(Stop::End(ending)) => return Some(*ending),
                Err(Stop::Fork(fork)) if is_replaying => {
                    if !self.retrace(*fork) {
                        return Some(Ending::Incomplete(Reason::SolverTimeout));
                    }
                }
                Err(Stop::Fork(fork)) => self.fork(*fork),
            }
            if self.shared.queue.is_wanted() && self.frontier.offered() > 0 {
                self.hand_over();
            }
            if self.frontier.searcher.ends_slice(forks, &self.frontier.guest.machine)
                || job.stress_collector
                || self.shared.ledger.is_stopped()
            {
                return None;
            }
        }
    }

    fn take_side(&mut self, cause: Cause, decision: Decision, side: bool, assumption: Assumption) {
        let machine = &mut self.frontier.guest.machine;
        machine.hart_mut().take_side(cause, side);
        machine.decisions.push(decision);
        machine.solver.assume(assumption);
    }

    /// Takes the side that the prefix names. Only a solver timeout can make that fail, by leading
    /// to another fork than the first time.
    fn retrace(&mut self, Fork { mut sides, cause, fingerprint }: Fork) -> bool {
        match self.frontier.guest.machine.decisions.replay() {
            Some(decision @ Decision::Side { side, fingerprint: expected })
                if expected == fingerprint =>
            {
                sides[usize::from(side)]
                    .take()
                    .map(|assumption| self.take_side(cause, decision, side, assumption))
                    .is_some()
            }
            _ => false,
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
                self.merger.note_fork(cause, &mut frontier.path.weight);
                let leaf = frontier.fork_off(cause, decision(!side), (!side, left));
                self.tally.open += 1;
                if !self.merger.holds(frontier, leaf) {
                    frontier.offer(leaf, Site::Fork { cause, side: !side });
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
    fn gather(&mut self) -> Result<(), Error> {
        self.tally.open -= self.merger.gather(&mut self.frontier);
        for (input, values) in mem::take(&mut self.merger.untested) {
            if matches!(self.shared.job.tests, Tests::Coverage | Tests::All) {
                let steps = self.frontier.guest.machine.hart().steps;
                super::triage::save_by_replay(self.shared, input, values, steps)?;
            }
        }
        Ok(())
    }

    /// Gives another path a turn.
    fn set_aside(&mut self) {
        if self.frontier.offered() > 0 && self.frontier.searcher.takes_turns() {
            let leaf = self.frontier.suspend();
            self.frontier.offer(leaf, Site::Paused);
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
        is_new
    }

    fn leave_unfinished(&self, reason: Reason) {
        // A query is cut short when the time for the whole run is up.
        let is_late =
            self.shared.job.solver.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let reason =
            if reason == Reason::SolverTimeout && is_late { Reason::MaxTime } else { reason };
        self.shared.ledger.book().leave_unfinished(reason, 1);
    }

    fn finish(&mut self, ending: Ending) -> Result<(), Error> {
        let guest = &mut self.frontier.guest;
        let is_reported = match &ending {
            Ending::Fault(fault) if guest.machine.checks.has(fault.kind) => {
                self.triage.judge(self.shared, guest, fault.kind, &ending)? != Triaged::Known
            }
            _ => false,
        };
        match ending {
            Ending::Incomplete(reason) => self.leave_unfinished(reason),
            Ending::Excluded => {}
            Ending::Exit(_) | Ending::Fault(_) => {
                let identity = guest.machine.hart().identity();
                let is_new =
                    identity.is_none_or(|route| self.shared.ledger.book().routes.insert(route));
                self.tally.paths += u64::from(is_new);
                let is_wanted = match self.shared.job.tests {
                    Tests::All => is_new,
                    Tests::Coverage => self.frontier.path.covers_new,
                    Tests::Findings | Tests::None => false,
                };
                if is_wanted && !is_reported {
                    let case = Case::new(guest, &ending);
                    self.shared.ledger.book().save(&case)?;
                }
            }
        }
        self.tally.open -= 1;
        if self.tally.open > 0 {
            let finished = self.frontier.tree.current();
            let next = self.merger.successor().unwrap_or_else(|| self.frontier.take());
            self.frontier.resume(next);
            self.frontier.discard(finished);
            self.gather()?;
        }
        Ok(())
    }
}
