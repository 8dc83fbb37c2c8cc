//! The fuzzer's solving half: a worker follows one input of the corpus with its bytes unknown, and
//! then takes the other sides of its branches until its budget is spent.

use super::{Exchange, Queues};
use crate::engine::{Error, Shared};
use crate::strategy::{Finder, Progress, Strategy, Tally};
use crate::tuning::TUNING;

pub struct Solver<'a> {
    shared: &'a Shared,
    exchange: Exchange,
    rng: fastrand::Rng,
    /// How often it has run out of unsolved inputs.
    round: u32,
    /// The worker on the present input, and the work that it may spend.
    current: Option<(Finder<'a>, u64)>,
    /// Of the earlier workers.
    spent: u64,
    tally: Tally,
}

impl<'a> Solver<'a> {
    pub fn new(shared: &'a Shared, exchange: Exchange, seed: u64) -> Self {
        let (rng, tally) = (fastrand::Rng::with_seed(seed), Tally::default());
        Self { shared, exchange, rng, round: 0, current: None, spent: 0, tally }
    }

    /// A worker on the next unsolved input, and its budget.
    fn next(&mut self) -> Result<(Finder<'a>, u64), Error> {
        let (tuning, mut queues) = (&TUNING.fuzz, self.exchange.0.borrow_mut());
        let Queues { unsolved, deepest, .. } = &mut *queues;
        if unsolved.is_empty() {
            let corpus = &self.shared.book().corpus;
            let [first, second] = [(); 2].map(|()| self.rng.usize(..corpus.len()));
            let deepest = deepest.as_ref().map_or(&corpus[0], |(_, input)| input);
            unsolved.extend([&corpus[first], &corpus[second], deepest].map(Clone::clone));
            self.round += 1;
        }
        let seed = unsolved.pop_back().expect("it has just been filled");
        let budget = tuning.solving + tuning.solving_per_byte * seed.main().len() as u64;
        self.spent += TUNING.cost.start;
        let finder = Finder::solving(self.shared, seed, self.rng.u64(..))?;
        // An exploration has provers for long searches.
        let doublings = if self.shared.job.is_fuzz() { tuning.most_doublings } else { 0 };
        Ok((finder, budget << self.round.min(doublings)))
    }
}

impl Strategy for Solver<'_> {
    fn advance(&mut self) -> Result<(), Error> {
        let (mut finder, budget) = self.current.take().map_or_else(|| self.next(), Ok)?;
        finder.advance()?;
        if finder.is_busy() && (finder.spent() <= budget || finder.follows_seed()) {
            self.current = Some((finder, budget));
            return Ok(());
        }
        self.spent += finder.spent();
        self.tally += &finder.report();
        let open = finder.into_open_inputs(TUNING.fuzz.open_paths);
        self.exchange.0.borrow_mut().untried.extend(open);
        Ok(())
    }

    /// It waits for the mutator to try what it has left.
    fn is_busy(&self) -> bool {
        !self.shared.is_stopped() && self.exchange.0.borrow().untried.is_empty()
    }

    fn spent(&self) -> u64 {
        self.spent + self.current.as_ref().map_or(0, |(finder, _)| finder.spent())
    }

    fn progress(&self) -> Progress {
        let (spent, discoveries) = (self.spent(), self.tally.work.discoveries);
        Progress { spent, discoveries, is_busy: self.is_busy(), ..Progress::default() }
    }

    fn report(&mut self) -> Tally {
        let mut tally = self.tally.clone();
        self.current.iter_mut().for_each(|(finder, _)| tally += &finder.report());
        tally
    }

    fn retire(self: Box<Self>) -> Result<(), Error> {
        self.current.map_or(Ok(()), |(finder, _)| Box::new(finder).retire())
    }
}
