//! Path conditions that belong to no solver.
//!
//! Each names a set of inputs. Exploring the program from its start under that condition covers
//! those inputs and no others, whatever was merged, skipped or pruned on the way to it. That is how
//! work goes to another thread, a later run or another machine. Checkpoints store these types, so
//! their serialised names are a format.

mod validate;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::{Assignment, Assumption, Guard, Literal, Solver};
use crate::expr::{Domain, InputId, Kind, TermId, Value};

/// An operand that is a term holds the index of an earlier step.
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

/// A literal: the link before it, its step, and whether it holds. Paths share their beginnings.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Link(Option<u32>, u32, bool);

/// A path: its last link, the steps of the inputs that are not at their first guess with their
/// values, and whether another path may have the same route.
#[derive(Clone, Default, Serialize, Deserialize)]
struct End(Option<u32>, Vec<(u32, u64)>, bool);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Conditions {
    steps: Vec<Step>,
    links: Vec<Link>,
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

    pub fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        let ends = indices.into_iter().map(|index| self.ends[index].clone()).collect();
        Self { steps: self.steps.clone(), links: self.links.clone(), ends }
    }

    pub fn has_twin(&self, index: usize) -> bool {
        self.ends[index].2
    }

    /// A path's links, last first.
    fn links_from(&self, last: Option<u32>) -> impl Iterator<Item = Link> {
        let link = |at: u32| self.links[at as usize];
        std::iter::successors(last.map(link), move |it| it.0.map(link))
    }
}

/// It holds terms but is no root.
#[derive(Default)]
pub struct Exporter {
    conditions: Conditions,
    steps: HashMap<TermId, u32>,
    inputs: Vec<(InputId, u32)>,
    /// The latest path, with the link of each literal.
    previous: Vec<(Literal, u32)>,
}

impl Exporter {
    fn step(&mut self, solver: &Solver, root: TermId) -> u32 {
        let terms = &solver.terms;
        for term in terms.postorder([root], |term| self.steps.contains_key(&term)) {
            let (node, index) = (terms.node(term), self.conditions.steps.len() as u32);
            let operands = node.operands.map(|operand| match operand {
                Value::Term(child) => Value::Term(TermId::from_index(self.steps[&child] as usize)),
                known => known,
            });
            self.conditions.steps.push(match node.kind {
                Kind::Input(input) => {
                    self.inputs.push((input, index));
                    Step::Input(terms.domain(input), terms.ordinal(input))
                }
                Kind::Lookup(table) => Step::Lookup(operands[0], terms.table(table).to_vec()),
                kind => Step::Operation(kind, operands),
            });
            self.steps.insert(term, index);
        }
        self.steps[&root]
    }

    /// Adds the solver's path, with the side that it has yet to take.
    pub fn add(&mut self, solver: &Solver, pending: Option<&Assumption>, has_twin: bool) {
        let path = || solver.facts.path.iter().copied().chain(pending.map(|side| side.literal));
        let shared = path().zip(&self.previous).take_while(|(new, (old, _))| new == old).count();
        self.previous.truncate(shared);
        for literal in path().skip(shared) {
            let (before, step) = (self.last_link(), self.step(solver, literal.term));
            self.previous.push((literal, self.conditions.links.len() as u32));
            self.conditions.links.push(Link(before, step, literal.holds));
        }
        let value = |&(input, step): &(InputId, u32)| {
            let repaired = pending.and_then(|side| side.repair.iter().rfind(|it| it.0 == input));
            let (boxes, now) = (
                pending.and_then(|side| side.boxes.as_ref()),
                solver.facts.witness.values()[input.index()],
            );
            let value = repaired.map_or(boxes.map_or(now, |it| it.moved(input, now)), |it| it.1);
            (value != solver.terms.domain(input).first_guess()).then_some((step, value))
        };
        let witness = self.inputs.iter().filter_map(value).collect();
        self.conditions.ends.push(End(self.last_link(), witness, has_twin));
    }

    fn last_link(&self) -> Option<u32> {
        self.previous.last().map(|&(_, link)| link)
    }

    pub fn finish(self) -> Conditions {
        self.conditions
    }
}

impl Solver {
    /// Assumes the `index`th condition. The path must have assumed nothing so far.
    pub fn import(&mut self, conditions: &Conditions, index: usize) {
        let (End(last, witness, _), mut built) = (&conditions.ends[index], HashMap::new());
        let links: Vec<Link> = conditions.links_from(*last).collect();
        let mut literals = Vec::new();
        for Link(_, step, holds) in links.into_iter().rev() {
            let term = self.build(&conditions.steps, step as usize, &mut built).term();
            literals.extend(term.map(|term| Literal::new(&self.terms, term).on(holds)));
        }
        let assigned = |&(step, value): &(u32, u64)| {
            Some((self.terms.as_input(built.get(&(step as usize))?.term()?)?, value))
        };
        self.move_witness(&witness.iter().filter_map(assigned).collect());
        // Only damage makes a literal fail. Without it inputs are explored twice, but none is lost.
        literals.retain(|&literal| self.facts.witness.satisfies(&self.terms, literal));
        self.adopt(&Guard::new(literals, Assignment::new()));
    }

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
