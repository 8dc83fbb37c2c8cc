//! Deciding which ways a condition can go on the current path.
//!
//! Each layer of the [ladder](ladder) answers feasible, infeasible or "don't know", and never
//! guesses. A layer may answer infeasible from any subset of the path's constraints. It answers
//! feasible only if it represents every constraint connected to the question, or with a witness
//! that has been checked against them all.
//!
//! This module knows terms, not machines.

mod assume;
mod bounds;
mod boxes;
mod cache;
mod deadline;
mod derive;
mod facts;
mod floats;
mod guard;
mod induction;
mod joint;
mod ladder;
mod layers;
mod linear;
mod order;
mod portable;
mod relation;
mod relevant;
mod repair;
mod residues;
mod ring;
mod sieve;
mod simplex;
mod slice;
mod small;
mod smt;
mod smtlib;
mod svi;
mod sweep;
#[cfg(test)]
mod tests;
mod witness;

use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use deadline::Deadline;
pub use guard::Guard;
pub use induction::Fingerprint;
pub use layers::{Layer, Mode, Queries};
pub use portable::{Conditions, Exporter};
pub use relevant::InputSet;
pub use witness::Assignment;

use crate::expr::{Domain, InputId, Marks, Range, Roots, TermId, Terms, Value};
use crate::isa::BinaryOp;
use crate::trail::Trailed;
use facts::Facts;
use layers::Layers;
use svi::Set;

/// A boolean term, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Literal {
    term: TermId,
    holds: bool,
}

impl Literal {
    #[inline]
    fn new(terms: &Terms, boolean: TermId) -> Self {
        match terms.with_constant(Value::Term(boolean), BinaryOp::Xor) {
            Some((Value::Term(term), 1)) => Self { term, holds: false },
            _ => Self { term: boolean, holds: true },
        }
    }

    /// This literal if `side`, else its negation.
    fn on(self, side: bool) -> Self {
        Self { holds: self.holds == side, ..self }
    }
}

/// A literal restated as a smaller value set for one term.
#[derive(Clone)]
struct Cut {
    term: TermId,
    set: Rc<Set>,
}

/// One feasible side of a condition, with the evidence that makes the path's facts fit it.
pub struct Assumption {
    literal: Literal,
    /// The inputs whose values in the witness must change.
    repair: Assignment,
    cut: Option<Cut>,
    /// The new boxes. Without them, the boxes that the literal is connected to are given up.
    boxes: Option<boxes::Update>,
}

impl Assumption {
    /// What it is one side of.
    pub fn condition(&self) -> Value {
        Value::Term(self.literal.term)
    }

    /// Whether the path's witness takes this side as it is.
    pub fn keeps_witness(&self) -> bool {
        self.repair.is_empty()
    }
}

impl Roots for Assumption {
    fn mark(&self, marks: &mut Marks) {
        marks.term(self.literal.term);
        self.cut.iter().for_each(|cut| marks.term(cut.term));
    }
}

pub enum Split {
    /// The path allows only this side.
    Implied(bool),
    /// The assumptions for false and for true.
    Both([Assumption; 2]),
    /// This side is feasible. The SMT solver ran out of time on the other.
    Undecided(bool, Assumption),
}

enum Answer {
    Feasible(Assignment),
    Infeasible,
    Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub mode: Mode,
    /// Layers switched off, to measure what they contribute.
    pub without: Vec<Layer>,
    /// Whether to check every cheap answer against the SMT solver.
    pub validate: bool,
    pub timeout: Duration,
    #[serde(skip)]
    pub deadline: Option<Deadline>,
}

impl Default for Settings {
    fn default() -> Self {
        let timeout = Duration::from_secs(30);
        Self { mode: Mode::Auto, without: Vec::new(), validate: false, timeout, deadline: None }
    }
}

impl Settings {
    /// Whether the whole run's deadline has passed.
    pub fn is_late(&self) -> bool {
        self.deadline.as_ref().is_some_and(Deadline::has_passed)
    }
}

pub struct Solver {
    pub terms: Terms,
    pub queries: Queries,
    pub smt_time: Duration,
    /// The effort that the SMT solver may still spend before questions for it are put off, and
    /// whether the latest one was. It is then undecided, and can be asked again.
    pub allowance: Option<u64>,
    pub has_put_off: bool,
    effort: u64,
    settings: Settings,
    layers: Layers,
    facts: Facts,
    order: order::Order,
    relations: relation::Relations,
    truth_tables: small::TruthTables,
    spaces: joint::Spaces,
    simplex: simplex::Simplex,
    cache: cache::Cache,
    smt: Box<dyn smt::Backend>,
}

impl Solver {
    #[inline]
    pub fn new(settings: Settings) -> Self {
        Self {
            terms: Terms::default(),
            queries: Queries::default(),
            smt_time: Duration::ZERO,
            allowance: None,
            has_put_off: false,
            effort: 0,
            layers: Layers::new(settings.mode, &settings.without),
            settings,
            facts: Facts::default(),
            order: order::Order::default(),
            relations: relation::Relations::default(),
            truth_tables: small::TruthTables::default(),
            spaces: joint::Spaces::default(),
            simplex: simplex::Simplex::default(),
            cache: cache::Cache::default(),
            smt: Box::new(smt::Boolector::default()),
        }
    }

    /// An estimate of the work that hard questions have taken so far. It is the same in every run,
    /// and 1 stands for about 4 µs.
    pub fn effort(&self) -> u64 {
        self.effort + self.terms.visits() / 256
    }

    pub fn set_timeout(&mut self, timeout: Duration) {
        self.settings.timeout = timeout;
    }

    /// A new input that every path has from the start.
    pub fn declare(&mut self, domain: Domain) -> Value {
        self.declare_nth(domain, !(self.facts.witness.values().len() as u64))
    }

    /// The input that is the `ordinal`th of the paths that draw it from this domain.
    pub fn declare_nth(&mut self, domain: Domain, ordinal: u64) -> Value {
        if let Some(term) = self.terms.find_input(domain, ordinal) {
            return Value::Term(term);
        }
        let start = domain.first_guess();
        let input = self.terms.new_input(domain, ordinal);
        let term = self.terms.input(input);
        self.facts.declare(term, Set::strided(domain.low, domain.high, domain.step), start);
        Value::Term(term)
    }

    /// Makes an input have `value` in the witness, if it is free to.
    pub fn suggest(&mut self, input: Value, value: u64) {
        let Some(input) = input.term().and_then(|term| self.terms.as_input(term)) else { return };
        if self.facts.uses(input).is_empty()
            && self.facts.set_of_input(&self.terms, input).contains(value)
        {
            self.facts.record(facts::Change::Witness(input, value));
        }
    }

    /// What `value` is under the path's witness: an assignment that satisfies the path condition.
    #[inline]
    pub fn example(&mut self, value: Value) -> u64 {
        self.facts.witness.value(&self.terms, value)
    }

    /// Bounds on `value` that hold on this path.
    pub fn range(&self, value: Value) -> Range {
        bounds::range(&self.terms, &self.facts, &self.order, value)
    }

    /// Frees the terms that neither this solver nor `holders` keeps, and empties the caches.
    pub fn collect(&mut self, holders: impl FnOnce(&mut Marks)) {
        let mut marks = self.terms.start_marking();
        holders(&mut marks);
        self.facts.mark(&mut marks);
        self.order.mark(&mut marks);
        self.terms.sweep(marks);
        self.facts.witness.forget();
        self.relations = relation::Relations::default();
        self.truth_tables = small::TruthTables::default();
        self.spaces = joint::Spaces::default();
        self.cache = cache::Cache::default();
        self.smt.forget();
    }

    fn pinned(&self, input: InputId) -> bool {
        self.facts.set_of_input(&self.terms, input).as_single().is_some()
    }
}

pub type Segment = (Vec<facts::Change>, Vec<order::Change>);

impl Trailed for Solver {
    type Segment = Segment;

    fn seal(&mut self, (facts, order): &mut Segment) {
        facts.append(&mut self.facts.journal);
        order.append(&mut self.order.journal);
    }

    fn undo(&mut self, (facts, order): &mut Segment) {
        facts.iter_mut().rev().for_each(|change| self.facts.swap(change));
        order.iter_mut().rev().for_each(|change| self.order.swap(change));
    }

    fn redo(&mut self, (facts, order): &mut Segment) {
        facts.iter_mut().for_each(|change| self.facts.swap(change));
        order.iter_mut().for_each(|change| self.order.swap(change));
    }
}
