//! The last rung: an SMT solver for bit-vectors.
//!
//! It holds no path state. Constraints go in as assumptions, so a search may jump between paths
//! while the solver keeps the circuits that it has built and the clauses that it has learnt.

mod interrupt;
mod translate;

use std::rc::Rc;

use boolector::option::{BtorOption, ModelGen, RewriteLevel, SatEngine};
use boolector::{Btor, SolverResult};
// Nothing names this crate, but Boolector links against it.
use cadical as _;

use super::{Assignment, Deadline, Literal};
use crate::expr::{InputId, Terms};
use crate::tuning::TUNING;
use translate::Translator;

pub enum Outcome {
    /// Values for the wanted inputs.
    Satisfiable(Assignment),
    /// Some of the literals that contradict each other.
    Unsatisfiable(Vec<Literal>),
    /// Its effort is spent. What it has learnt is kept for the next time that it is asked.
    Paused,
    TimedOut,
}

pub trait Backend {
    /// Whether all `literals` can hold, with each input in its declared domain.
    fn check(
        &mut self,
        terms: &mut Terms,
        literals: &[Literal],
        wanted: &[InputId],
        deadline: Deadline,
        most_effort: Option<u64>,
    ) -> Outcome;

    /// A count that grows with the time spent, by about 1 in 4 µs, and is the same in every run.
    fn effort(&self) -> u64;

    /// Called when term ids may change their meaning.
    fn forget(&mut self);
}

/// Boolector with CaDiCaL. An instance is made at the first call, since most runs need none.
#[derive(Default)]
pub struct Boolector {
    instance: Option<Translator>,
    calls: u32,
    /// What the calls have cost apart from search.
    effort: u64,
}

impl Boolector {
    fn instance(&mut self, terms: &Terms, literals: &[Literal]) -> &mut Translator {
        self.calls += 1;
        if self.calls.is_multiple_of(TUNING.smt.calls_between_reviews) {
            let needed =
                terms.postorder(literals.iter().map(|literal| literal.term), |_| false).len();
            self.instance.take_if(|instance| instance.len() > 2 * needed + TUNING.smt.spare_terms);
        }
        self.instance.get_or_insert_with(|| {
            let btor = Rc::new(Btor::new());
            btor.set_opt(BtorOption::SatEngine(SatEngine::CaDiCaL));
            btor.set_opt(BtorOption::Incremental(true));
            btor.set_opt(BtorOption::ModelGen(ModelGen::Asserted));
            // Higher levels simplify the whole formula at every call, and ours is simplified
            // already.
            btor.set_opt(BtorOption::RewriteLevel(RewriteLevel::TermLevel));
            Translator::new(btor)
        })
    }

    /// None if the question was given up, which leaves the instance unfit for use.
    fn solve(
        &mut self,
        terms: &mut Terms,
        literals: &[Literal],
        wanted: &[InputId],
    ) -> Option<Outcome> {
        let old = self.instance(terms, literals).len() as u64;
        let instance = self.instance.as_mut()?;
        let inputs: Vec<_> = wanted
            .iter()
            .map(|&input| instance.word(terms, terms.input(input)))
            .collect::<Option<_>>()?;
        let assumptions: Vec<_> = literals
            .iter()
            .map(|&literal| instance.literal(terms, literal))
            .collect::<Option<_>>()?;
        self.effort += TUNING.smt.call
            + TUNING.smt.new_term * (instance.len() as u64 - old)
            + old / TUNING.smt.old_terms;
        assumptions.iter().for_each(|assumption| assumption.assume());
        match instance.btor.sat() {
            // The answer may be to a formula whose gates were left out.
            _ if interrupt::gives_up() => None,
            SolverResult::Sat => Some(Outcome::Satisfiable(
                wanted.iter().zip(inputs).map(|(&input, word)| (input, word.solution())).collect(),
            )),
            SolverResult::Unsat => {
                let failed =
                    literals.iter().zip(assumptions).filter(|(_, bit)| bit.is_failed_assumption());
                Some(Outcome::Unsatisfiable(failed.map(|(&literal, _)| literal).collect()))
            }
            SolverResult::Unknown => Some(Outcome::Paused),
        }
    }
}

impl Backend for Boolector {
    fn check(
        &mut self,
        terms: &mut Terms,
        literals: &[Literal],
        wanted: &[InputId],
        deadline: Deadline,
        most_effort: Option<u64>,
    ) -> Outcome {
        // Boolector recurses on a term, and a path may have assumed one that was never asked about.
        if literals.iter().any(|literal| terms.is_too_deep(literal.term)) {
            return Outcome::TimedOut;
        }
        interrupt::give_up_at(
            deadline,
            most_effort.map_or(u64::MAX, |it| it / TUNING.smt.conflict),
        );
        self.solve(terms, literals, wanted).unwrap_or_else(|| {
            self.forget();
            Outcome::TimedOut
        })
    }

    fn effort(&self) -> u64 {
        self.effort + TUNING.smt.conflict * interrupt::cadical_conflicts()
    }

    fn forget(&mut self) {
        self.instance = None;
    }
}
