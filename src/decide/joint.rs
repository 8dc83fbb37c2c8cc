//! A few inputs with few joint values, as bitsets.
//!
//! Each joint value is a point, and a condition is the set of points where it holds. Those sets do
//! not depend on the path, so they are kept: a question costs the terms that are new in it, and
//! one intersection for each constraint. Loops such as Euclid's, and the arithmetic that follows
//! the parsing of a short number, ask hundreds of such questions about the same inputs.

use bitvec::vec::BitVec;
use hashbrown::HashMap;

use super::slice::Slice;
use super::{Answer, Literal, Set, Solver};
use crate::expr::{InputId, TermId, Terms, Value};
use crate::tuning::TUNING;

/// Every combination of some inputs' values.
struct Space {
    /// In ascending order of the inputs.
    axes: Vec<(InputId, Set)>,
    points: usize,
    columns: HashMap<TermId, Vec<u64>>,
    truths: HashMap<TermId, BitVec>,
}

/// The least recently used first.
#[derive(Default)]
pub struct Spaces(Vec<Space>);

impl Space {
    fn new(terms: &Terms, axes: Vec<(InputId, Set)>) -> Self {
        let points = axes.iter().map(|(_, set)| set.count() as usize).product();
        let (mut columns, mut period) = (HashMap::new(), 1);
        for (input, set) in &axes {
            let values: Vec<u64> = set.values().collect();
            let column = (0..points).map(|point| values[point / period % values.len()]);
            columns.insert(terms.input(*input), column.collect());
            period *= values.len();
        }
        Self { axes, points, columns, truths: HashMap::new() }
    }

    fn covers(&self, axes: &[(InputId, &Set)]) -> bool {
        let covers = |((input, set), (other, subset)): (&(InputId, Set), &(InputId, &Set))| {
            input == other && set.intersect(subset).count() == subset.count()
        };
        self.axes.len() == axes.len() && self.axes.iter().zip(axes).all(covers)
    }

    /// The points where `condition` holds, unless the space is full.
    fn truth(&mut self, terms: &Terms, condition: TermId) -> Option<&BitVec> {
        if !self.truths.contains_key(&condition) {
            for term in terms.postorder([condition], |term| self.columns.contains_key(&term)) {
                assert!(
                    terms.as_input(term).is_none(),
                    "a slice holds all inputs of its constraints"
                );
                if self.is_full() {
                    return None;
                }
                let node = terms.node(term);
                let columns =
                    node.operands.map(|operand| operand.term().map(|term| &self.columns[&term]));
                let constants = node.operands.map(|operand| Value::known(operand).unwrap_or(0));
                let operands = |point: usize| {
                    std::array::from_fn(|at| {
                        columns[at].map_or(constants[at], |column| column[point])
                    })
                };
                let column =
                    (0..self.points).map(|point| terms.apply(node.kind, operands(point))).collect();
                self.columns.insert(term, column);
            }
            let truth = self.columns[&condition].iter().map(|&value| value != 0).collect();
            self.truths.insert(condition, truth);
        }
        self.truths.get(&condition)
    }

    /// A column costs something even when it is short.
    fn is_full(&self) -> bool {
        self.columns.len() * self.points.max(16) > TUNING.small.space_values
    }

    fn search(
        &mut self,
        terms: &Terms,
        literals: impl Iterator<Item = Literal>,
        axes: &[(InputId, &Set)],
    ) -> Answer {
        let mut alive: BitVec = BitVec::repeat(true, self.points);
        for Literal { term, holds } in literals {
            let Some(truth) = self.truth(terms, term) else { return Answer::Unknown };
            let words = alive.as_raw_mut_slice().iter_mut().zip(truth.as_raw_slice());
            words.for_each(|(alive, &truth)| *alive &= if holds { truth } else { !truth });
            if alive.not_any() {
                return Answer::Infeasible;
            }
        }
        let at = |point: usize, input: InputId| self.columns[&terms.input(input)][point];
        let point = alive
            .iter_ones()
            .find(|&point| axes.iter().all(|&(input, set)| set.contains(at(point, input))));
        let assignment = |point| axes.iter().map(|&(input, _)| (input, at(point, input))).collect();
        point.map(assignment).map_or(Answer::Infeasible, Answer::Feasible)
    }
}

impl Solver {
    pub(super) fn ask_joint(&mut self, question: Literal, slice: &Slice) -> Answer {
        let Self { terms, facts, spaces: Spaces(spaces), .. } = self;
        let mut axes: Vec<_> =
            slice.inputs.iter().map(|&input| (input, facts.set_of_input(terms, input))).collect();
        if axes.iter().fold(1, |points: u64, (_, set)| points.saturating_mul(set.count()))
            > TUNING.small.space_points
        {
            return Answer::Unknown;
        }
        axes.sort_unstable_by_key(|&(input, _)| input);
        let mut space = match spaces.iter().rposition(|space| space.covers(&axes)) {
            Some(index) => spaces.remove(index),
            None => {
                Space::new(terms, axes.iter().map(|&(input, set)| (input, set.clone())).collect())
            }
        };
        let constraints = slice.constraints.iter().rev().map(|&at| facts.constraint(at).literal);
        let answer = space.search(terms, [question].into_iter().chain(constraints), &axes);
        if !space.is_full() {
            spaces.drain(..spaces.len().saturating_sub(TUNING.small.spaces - 1));
            spaces.push(space);
        }
        answer
    }
}
