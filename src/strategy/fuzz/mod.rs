//! Fuzzing, as two findings-only strategies.
//!
//! The [`Mutator`] runs on the concrete fast path with every check on. Once it has stalled, the
//! [`Solver`] follows an input of the corpus symbolically, and then takes the branches that no input
//! has. What either covers first joins the corpus.

mod afl;
mod arguments;
mod corpus;
mod executor;
mod mutate;
mod mutator;
mod scope;
mod solve;
#[cfg(test)]
mod tests;
mod words;

pub use mutator::Mutator;
pub use solve::Solver;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use crate::os::Input;

/// What one thread's mutator and solver pass to each other.
#[derive(Clone, Default)]
pub struct Exchange(Rc<RefCell<Queues>>);

#[derive(Default)]
struct Queues {
    /// The inputs to solve from, the next one last. Mutants wait longest, since most are seeds with
    /// something broken.
    unsolved: VecDeque<Input>,
    /// Those of the paths that the solver has left open. A concrete run is the cheapest way to try
    /// each.
    untried: VecDeque<Input>,
    /// Of the seeds and AFL++'s inputs, the one that runs longest, with its steps. It is the most
    /// likely to be valid, so every round solves from it.
    deepest: Option<(u64, Input)>,
}
