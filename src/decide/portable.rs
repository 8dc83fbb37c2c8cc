//! A path condition that belongs to no solver.
//!
//! It names a set of inputs. Exploring the program from its start under that condition covers those
//! inputs and no others, whatever was merged, skipped or pruned on the way to it.

use hashbrown::HashMap;

use super::{Assignment, Guard, Literal, Solver};
use crate::expr::{Domain, Kind, TermId, Value};

/// An operand that is a term holds the index of an earlier step.
enum Step {
    Input { domain: Domain, ordinal: u64, witness: u64 },
    Lookup(Value, Vec<u64>),
    Operation(Kind, [Value; 3]),
}

pub struct Condition {
    steps: Vec<Step>,
    literals: Vec<(usize, bool)>,
}

impl Solver {
    pub fn export(&self) -> Condition {
        let Self { terms, facts, .. } = self;
        let order = terms.postorder(facts.path.iter().map(|literal| literal.term), |_| false);
        let indices: HashMap<TermId, usize> = order.iter().copied().zip(0..).collect();
        let step = |&term: &TermId| {
            let node = terms.node(term);
            let operands = node.operands.map(|operand| match operand {
                Value::Term(child) => Value::Term(TermId::from_index(indices[&child])),
                known => known,
            });
            match node.kind {
                Kind::Input(input) => Step::Input {
                    domain: terms.domain(input),
                    ordinal: terms.ordinal(input),
                    witness: facts.witness.values()[input.index()],
                },
                Kind::Lookup(table) => Step::Lookup(operands[0], terms.table(table).to_vec()),
                kind => Step::Operation(kind, operands),
            }
        };
        Condition {
            steps: order.iter().map(step).collect(),
            literals: facts.path.iter().map(|it| (indices[&it.term], it.holds)).collect(),
        }
    }

    /// Assumes a condition. The path must have assumed nothing so far.
    pub fn import(&mut self, condition: &Condition) {
        let (mut values, mut witness) = (Vec::<Value>::new(), Assignment::new());
        for step in &condition.steps {
            let local = |operand: Value| operand.term().map_or(operand, |at| values[at.index()]);
            values.push(match step {
                Step::Input { domain, ordinal, witness: value } => {
                    let term = self.declare_nth(*domain, *ordinal);
                    let input = term.term().and_then(|term| self.terms.as_input(term));
                    witness.extend(input.map(|input| (input, *value)));
                    term
                }
                Step::Lookup(index, entries) => self.terms.lookup(local(*index), entries),
                Step::Operation(kind, operands) => self.terms.rebuild(*kind, operands.map(local)),
            });
        }
        let literal = |&(at, holds): &(usize, bool)| {
            Some(Literal::new(&self.terms, values[at].term()?).on(holds))
        };
        self.adopt(&Guard::new(condition.literals.iter().filter_map(literal).collect(), witness));
    }
}
