//! Intervals and known bits of a term on the current path.
//!
//! The value sets stop at an operation that they cannot express exactly. An upper bound has no
//! such limit, and it is enough to refute a side or to bound an address.

use hashbrown::HashMap;

use super::derive::{bytes_of, ends};
use super::facts::{Facts, Tie};
use super::order::Order;
use super::{Answer, Literal, Set, Solver};
use crate::expr::{InputId, Kind, Range, TermId, Terms, Value};
use crate::tuning::TUNING;

pub fn range(terms: &Terms, facts: &Facts, order: &Order, value: Value) -> Range {
    within(terms, facts, order, value, TUNING.ladder.bounds_nodes)
}

pub fn hull(set: &Set) -> Range {
    const SIGN: u64 = 1 << 63;
    let (first, last) = ends(set, SIGN);
    Range::wrapped(set.min(), set.max()).meet(Range::wrapped(first ^ SIGN, last ^ SIGN))
}

/// What the path says of `term` itself, without a look at its operands.
pub fn noted(terms: &Terms, facts: &Facts, order: &Order, term: TermId) -> Range {
    if let Some(truth) = facts.truth(term) {
        return Range::exactly(truth.into());
    }
    let of_set = facts.set(term).map_or(Range::ANY, hull);
    // While the matrix has a question on trial, it may contradict the rest.
    terms.range(Value::Term(term)).narrowed(of_set.meet(order.range(term)))
}

fn within(terms: &Terms, facts: &Facts, order: &Order, value: Value, fuel: u32) -> Range {
    let Value::Term(term) = value else { return terms.range(value) };
    let (range, node) = (noted(terms, facts, order, term), terms.node(term));
    if fuel == 0 || node.children().next().is_none() || facts.truth(term).is_some() {
        return range;
    }
    terms.note_visits(8);
    // Each operand gets a share of the fuel that follows its size.
    let total: usize = node.children().map(|child| terms.size(child)).sum();
    let operands = node.operands.map(|operand| {
        let size = operand.term().map_or(0, |child| terms.size(child));
        within(terms, facts, order, operand, ((fuel - 1) as usize * size / total) as u32)
    });
    range.narrowed(terms.range_of(node, operands))
}

/// The bounds that a byte inherits from the word that it is part of. Rewriting turns a shifted word
/// into pieces of its bytes, in which the word itself no longer appears.
fn inherited(terms: &Terms, facts: &Facts, input: InputId) -> Option<Range> {
    let Tie::Word(word) = facts.constraint(*facts.uses(input).first()?).tie else { return None };
    let at = bytes_of(terms, word)?.iter().position(|&byte| byte == input)? as u32;
    Some(Range::of(Kind::Extract { low: 8 * at, bits: 8 }, [hull(facts.set(word)?); 3]))
}

impl Solver {
    /// Looks at the top of the question only, which is cheap enough to do for every question.
    pub(super) fn ask_bounds(&self, question: Literal) -> Answer {
        refute(question, self.range(Value::Term(question.term)))
    }

    /// Looks at every term of the question, which is cheap next to an SMT call.
    pub(super) fn ask_all_bounds(&self, question: Literal) -> Answer {
        let Self { terms, facts, order, .. } = self;
        let mut ranges: HashMap<TermId, Range> = HashMap::new();
        for term in terms.postorder([question.term], |_| false) {
            let node = terms.node(term);
            let operand = |value: Value| value.term().map_or(terms.range(value), |at| ranges[&at]);
            let derived = match node.kind {
                Kind::Input(input) => inherited(terms, facts, input).unwrap_or(Range::ANY),
                _ => terms.range_of(node, node.operands.map(operand)),
            };
            ranges.insert(term, noted(terms, facts, order, term).meet(derived).tightened());
        }
        refute(question, ranges[&question.term])
    }
}

fn refute(question: Literal, range: Range) -> Answer {
    match range.single() {
        Some(value) if (value != 0) != question.holds => Answer::Infeasible,
        _ => Answer::Unknown,
    }
}
