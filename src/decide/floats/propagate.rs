//! Intervals go up through the terms, and each comparison that is to hold narrows its operands.

use hashbrown::HashMap;

use super::interval::Interval;
use crate::decide::{Literal, Solver, bounds};
use crate::expr::{Kind, Node, Range, TermId, Value};
use crate::isa::{FloatOp, Format, Operation};
use crate::tuning::TUNING;

/// What holds wherever all the literals do.
struct Bounds<'a> {
    solver: &'a Solver,
    ranges: HashMap<TermId, Range>,
    /// The same bits may be read in either format.
    intervals: HashMap<(TermId, Format), Interval>,
}

/// Whether the literals contradict each other. `order` has all their terms, operands first.
pub fn refutes(solver: &Solver, literals: &[Literal], order: &[TermId]) -> bool {
    let mut bounds = Bounds { solver, ranges: HashMap::new(), intervals: HashMap::new() };
    (0..TUNING.floats.rounds).any(|_| {
        solver.terms.note_visits(16 * order.len());
        order.iter().for_each(|&term| bounds.derive(term));
        let is_broken = |it: &Literal| !bounds.ranges[&it.term].contains(it.holds.into());
        literals.iter().any(is_broken) || {
            literals.iter().for_each(|&literal| bounds.assume(literal));
            bounds.intervals.values().any(|interval| interval.is_empty())
        }
    })
}

impl Bounds<'_> {
    fn range(&self, value: Value) -> Range {
        value.term().map_or_else(|| self.solver.terms.range(value), |term| self.ranges[&term])
    }

    fn interval(&self, value: Value, format: Format) -> Interval {
        let noted = value.term().and_then(|term| self.intervals.get(&(term, format)));
        Interval::of_bits(format, self.range(value)).meet(noted.copied().unwrap_or(Interval::ANY))
    }

    fn narrow(&mut self, value: Value, format: Format, to: Interval) {
        if let Value::Term(term) = value {
            self.intervals.insert((term, format), self.interval(value, format).meet(to));
        }
    }

    fn derive(&mut self, term: TermId) {
        let Solver { terms, facts, order, .. } = self.solver;
        let node = terms.node(term);
        let derived = terms.range_of(node, node.operands.map(|operand| self.range(operand)));
        let range = bounds::noted(terms, facts, order, term).narrowed(derived);
        self.ranges.insert(term, range);
        match *node {
            Node { kind: Kind::Float(operation), operands } => {
                let integers = self.operate(term, operation, operands);
                self.ranges.insert(term, range.narrowed(integers));
            }
            Node { kind: Kind::Select, operands: [_, then, otherwise] } => {
                for format in [Format::Single, Format::Double] {
                    let either = self.interval(then, format).join(self.interval(otherwise, format));
                    self.narrow(Value::Term(term), format, either);
                }
            }
            _ => {}
        }
    }

    /// Notes the interval of a result that is a number, and gives the range of an integer.
    fn operate(&mut self, term: TermId, operation: Operation, operands: [Value; 3]) -> Range {
        let from = operation.operand_format().unwrap_or(operation.format);
        let intervals = operands.map(|operand| self.interval(operand, from));
        let result = match operation.op {
            op if operation.compares() => return intervals[0].compared(op, intervals[1]),
            FloatOp::ToInteger(to) => return intervals[0].to_integers(operation, to),
            FloatOp::FromInteger(from) => {
                Interval::of_integers(operation, from, self.range(operands[0]))
            }
            _ => Interval::of(operation, intervals, operands[0] == operands[1]),
        };
        self.narrow(Value::Term(term), operation.format, result);
        Range::ANY
    }

    fn assume(&mut self, Literal { term, holds }: Literal) {
        let Node { kind: Kind::Float(operation), operands: [a, b, _] } =
            *self.solver.terms.node(term)
        else {
            return;
        };
        let format = operation.format;
        match (operation.op, holds) {
            (FloatOp::Eq, true) => [[a, b], [b, a]].into_iter().for_each(|pair| {
                self.order(pair, format, false, true);
            }),
            (op @ (FloatOp::Less | FloatOp::LessEq), true) => {
                self.order([a, b], format, op == FloatOp::Less, true);
            }
            (op @ (FloatOp::Less | FloatOp::LessEq), false) => {
                self.order([b, a], format, op == FloatOp::LessEq, false);
            }
            _ => {}
        }
    }

    /// The first is not above the second. Unless they `are_numbers`, either may be a NaN instead.
    fn order(&mut self, pair: [Value; 2], format: Format, is_strict: bool, are_numbers: bool) {
        let [lesser, greater] = pair.map(|value| self.interval(value, format));
        let below = greater.below(format, is_strict);
        let above = lesser.negated().below(format, is_strict).negated();
        for (value, other, bound) in [(pair[0], greater, below), (pair[1], lesser, above)] {
            if are_numbers || !other.has_nan {
                self.narrow(value, format, Interval { has_nan: !are_numbers, ..bound });
            }
        }
    }
}
