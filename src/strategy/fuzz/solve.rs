//! The fuzzer's solving half: a worker follows one input of the corpus with its bytes unknown, and
//! then takes the other sides of its branches until its budget is spent.

use super::{BATCH, Fuzzer, Source};
use crate::campaign::Error;
use crate::campaign::ledger::Tally;
use crate::engine::worker::Worker;
use crate::strategy::role::{Extra, Role};

/// What the solver first spends on an input, and on each of its bytes. Each round doubles it.
const SOLVING: u64 = 20_000_000;
const SOLVING_PER_BYTE: u64 = 50_000;
/// How many of the paths that the solver leaves open are run concretely.
const MOST_OPEN: usize = 2048;

impl<'a> Fuzzer<'a> {
    /// Runs a slice of the solver, on the next input if it is done with the last.
    pub(super) fn solve(&mut self) -> Result<(), Error> {
        let is_done = |(solver, budget): &mut (Worker, u64)| {
            !solver.is_busy() || (solver.spent() > *budget && !solver.frontier.path.follows_seed)
        };
        if let Some((mut solver, _)) = self.solver.take_if(is_done) {
            solver.report();
            for bytes in solver.is_busy().then(|| solver.open_inputs()).into_iter().flatten() {
                self.execute(bytes, Source::Solver)?;
            }
            self.tally += Tally { open: 0, paths: 0, ..solver.tally };
        }
        let solver = match self.solver.take() {
            Some(solver) => solver,
            None => self.next_solver()?,
        };
        let (solver, _) = self.solver.insert(solver);
        let before = solver.spent();
        solver.advance()?;
        self.barren -= (solver.spent() - before) as i64;
        Ok(())
    }

    /// A worker on the next unsolved input, and its budget.
    fn next_solver(&mut self) -> Result<(Worker<'a>, u64), Error> {
        if self.unsolved.is_empty() {
            self.round += 1;
            self.unsolved.extend([(); 2].map(|()| self.rng.usize(..self.corpus.len())));
            self.unsolved.push_back(0);
        }
        let bytes = &self.corpus[self.unsolved.pop_back().unwrap_or(0)];
        let budget = (SOLVING + SOLVING_PER_BYTE * bytes.len() as u64) << self.round.min(8);
        let seed = self.shared.job.unknowns.seeded(bytes.clone());
        let mut solver =
            Worker::new(self.shared, Role::Seeded, self.everything, Extra::Seed(&seed))?;
        // Its searcher then goes first to the branches that no input has taken.
        solver.frontier.guest.machine.coverage = self.shared.ledger.book().coverage.clone();
        self.barren -= BATCH as i64;
        Ok((solver, budget))
    }
}

impl Worker<'_> {
    /// The inputs of the paths that it leaves open. A concrete run is the cheapest way to try each.
    fn open_inputs(&mut self) -> Vec<Vec<u8>> {
        self.frontier.suspend();
        let leaves = self.frontier.leaves(|state| !state.is_snapshot);
        let step = leaves.len().div_ceil(MOST_OPEN).max(1);
        let covering = self.frontier.leaves(|state| state.path.covers_new);
        let others = leaves.into_iter().step_by(step).filter(|leaf| !covering.contains(leaf));
        let chosen: Vec<_> = covering.iter().copied().chain(others).collect();
        let input = |leaf| {
            self.frontier.resume(leaf);
            self.frontier.guest.witness().0.main().to_vec()
        };
        chosen.into_iter().map(input).collect()
    }
}
