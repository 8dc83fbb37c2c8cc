//! Path conditions that belong to no solver.
//!
//! Each names a set of inputs. Exploring the program from its start under that condition covers
//! those inputs and no others, whatever was merged, skipped or pruned on the way to it. That is how
//! work goes to another thread, a later run or another machine. Checkpoints store these types, so
//! their serialised names are a format.

mod chain;
mod validate;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::{Assignment, Assumption, Guard, Literal, Solver};
use crate::expr::{Domain, InputId, Kind, TermId, Terms, Value};
use chain::{Chains, Last, Previous};

/// How to build one term. An operand that is a term holds the index of an earlier step.
#[derive(Clone, Serialize, Deserialize)]
enum Step {
    Input(Domain, u64),
    Lookup(Value, Vec<u64>),
    Operation(Kind, [Value; 3]),
}

impl Step {
    fn children(&self) -> impl Iterator<Item = usize> {
        let operands = match self {
            Self::Input(..) => &[],
            Self::Lookup(index, _) => std::slice::from_ref(index),
            Self::Operation(_, operands) => operands,
        };
        operands.iter().filter_map(|it| it.term()).map(TermId::index)
    }
}

/// A path: its literals, its witness, and whether another path may have the same route.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct End(Last, Last, bool);

/// The conditions of several paths, which share their terms and their beginnings.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Conditions {
    steps: Vec<Step>,
    /// A step, and whether it holds.
    literals: Chains<(u32, bool)>,
    /// The step of an input that is not at its first guess, and its value.
    witnesses: Chains<(u32, u64)>,
    ends: Vec<End>,
}

impl Conditions {
    /// One condition, which every input meets.
    pub fn everything() -> Self {
        Self { ends: vec![End::default()], ..Self::default() }
    }

    pub fn is_everything(&self) -> bool {
        matches!(self.ends[..], [End(None, ..)])
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Only the conditions at these indices.
    pub fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        Self {
            steps: self.steps.clone(),
            literals: self.literals.clone(),
            witnesses: self.witnesses.clone(),
            ends: indices.into_iter().map(|index| self.ends[index]).collect(),
        }
    }

    pub fn has_twin(&self, index: usize) -> bool {
        self.ends[index].2
    }
}

/// The steps for some terms, and where each term and each input has its own.
#[derive(Default)]
struct Steps {
    all: Vec<Step>,
    of_term: HashMap<TermId, u32>,
    /// With each input's first guess.
    inputs: Vec<(InputId, u32, u64)>,
}

impl Steps {
    fn of(&mut self, terms: &Terms, root: TermId) -> u32 {
        for term in terms.postorder([root], |term| self.of_term.contains_key(&term)) {
            let (node, index) = (terms.node(term), self.all.len() as u32);
            let step = |child| TermId::from_index(self.of_term[&child] as usize);
            let operands = node.operands.map(|it| it.term().map(step).map_or(it, Value::Term));
            self.all.push(match node.kind {
                Kind::Input(input) => {
                    self.inputs.push((input, index, terms.domain(input).first_guess()));
                    Step::Input(terms.domain(input), terms.ordinal(input))
                }
                Kind::Lookup(table) => Step::Lookup(operands[0], terms.table(table).to_vec()),
                kind => Step::Operation(kind, operands),
            });
            self.of_term.insert(term, index);
        }
        self.of_term[&root]
    }
}

/// Gathers paths into [`Conditions`]. It holds terms but is no root, so none may be collected
/// while it lives.
#[derive(Default)]
pub struct Exporter {
    conditions: Conditions,
    steps: Steps,
    literals: Previous<Literal>,
    witness: Previous<(u32, u64)>,
}

impl Exporter {
    /// Adds the solver's path, with the side that it has yet to take.
    pub fn add(&mut self, solver: &Solver, pending: Option<&Assumption>, has_twin: bool) {
        let Self { conditions, steps, .. } = self;
        let Solver { terms, facts, .. } = solver;
        let path = facts.path.iter().copied().chain(pending.map(|side| side.literal));
        let portable = |literal: Literal| (steps.of(terms, literal.term), literal.holds);
        let literals = self.literals.add(&mut conditions.literals, path, portable);

        let mut now = facts.witness.values().to_vec();
        if let Some(boxes) = pending.and_then(|side| side.boxes.as_ref()) {
            for &(input, ..) in &steps.inputs {
                now[input.index()] = boxes.moved(input, now[input.index()]);
            }
        }
        for &(input, value) in pending.iter().flat_map(|side| &side.repair) {
            now[input.index()] = value;
        }
        let values = steps.inputs.iter().filter_map(|&(input, step, first_guess)| {
            Some((step, now[input.index()])).filter(|it| it.1 != first_guess)
        });
        let witness = self.witness.add(&mut conditions.witnesses, values, |entry| entry);
        conditions.ends.push(End(literals, witness, has_twin));
    }

    pub fn finish(self) -> Conditions {
        Conditions { steps: self.steps.all, ..self.conditions }
    }
}

impl Solver {
    /// Assumes the `index`th condition. The path must have assumed nothing so far.
    pub fn import(&mut self, conditions: &Conditions, index: usize) {
        let (End(last, witness, _), mut built) = (conditions.ends[index], HashMap::new());
        let path: Vec<_> = conditions.literals.list(last).collect();
        let mut literals = Vec::new();
        for (step, holds) in path.into_iter().rev() {
            let term = self.build(&conditions.steps, step as usize, &mut built).term();
            literals.extend(term.map(|term| Literal::new(&self.terms, term).on(holds)));
        }
        let assigned = |(step, value): (u32, u64)| {
            Some((self.terms.as_input(built.get(&(step as usize))?.term()?)?, value))
        };
        self.move_witness(&conditions.witnesses.list(witness).filter_map(assigned).collect());
        // Only damage makes a literal fail. Without it inputs are explored twice, but none is lost.
        literals.retain(|&literal| self.facts.witness.satisfies(&self.terms, literal));
        self.adopt(&Guard::new(literals, Assignment::new()));
    }

    /// The value of the step `root` in this solver's terms. `built` keeps that of each step.
    fn build(&mut self, steps: &[Step], root: usize, built: &mut HashMap<usize, Value>) -> Value {
        let mut work = vec![root];
        while let Some(&at) = work.last() {
            if let Some(child) = steps[at].children().find(|child| !built.contains_key(child)) {
                work.push(child);
                continue;
            }
            let local = |operand: Value| operand.term().map_or(operand, |at| built[&at.index()]);
            let value = match &steps[at] {
                Step::Input(domain, ordinal) => self.declare_nth(*domain, *ordinal),
                Step::Lookup(index, entries) => self.terms.lookup(local(*index), entries),
                Step::Operation(kind, operands) => self.terms.rebuild(*kind, operands.map(local)),
            };
            built.insert(at, value);
            work.pop();
        }
        built[&root]
    }
}
