//! A comparison of words, restated over the integers.
//!
//! Sums and constant multiples are linear modulo 2^64. If the ranges keep such a form inside one
//! period, it equals the word as an integer, and the wrap-around is just a constant. Whatever is
//! not linear is an *atom*: a variable of its own, which forgets only how it was computed.

use std::rc::Rc;

use num_integer::gcd;
use smallvec::SmallVec;

use super::{Layer, Solver, bounds};
use crate::expr::{Kind, Range, TermId, Terms, Value};
use crate::isa::BinaryOp;
use crate::tuning::TUNING;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Unsigned,
    Signed,
}

impl View {
    pub fn bounds(self, range: &Range) -> (i128, i128) {
        if self == Self::Signed { range.signed() } else { range.unsigned() }
    }

    pub fn read(self, word: u64) -> i128 {
        if self == Self::Signed { (word as i64).into() } else { word.into() }
    }
}

/// A term read as an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Atom {
    pub term: TermId,
    pub view: View,
}

impl Atom {
    fn new(terms: &Terms, term: TermId, view: View) -> Self {
        let natural = terms.range(Value::Term(term)).signed_low >= 0;
        Self { term, view: if natural { View::Unsigned } else { view } }
    }
}

type Sum = SmallVec<[(Atom, i64); 2]>;

/// What the condition says when it is true: `sum == bound`, or `sum <= bound`.
#[derive(Debug)]
pub struct Relation {
    pub sum: Sum,
    pub bound: i128,
    pub is_equation: bool,
}

#[derive(Clone, Default)]
enum Entry {
    #[default]
    Unseen,
    Everywhere(Option<Rc<Relation>>),
    /// Some sum in it may wrap, unless the path's bounds exclude that.
    DependsOnPath,
}

/// The relations of conditions, by term.
#[derive(Default)]
pub struct Relations(Vec<Entry>);

impl Solver {
    /// None too if no layer would use it.
    pub(super) fn relation(&mut self, condition: TermId) -> Option<Rc<Relation>> {
        if !self.layers.has(Layer::Order) && !self.layers.has(Layer::Linear) {
            return None;
        }
        let (terms, entries) = (&self.terms, &mut self.relations.0);
        entries.resize(entries.len().max(terms.capacity()), Entry::Unseen);
        let entry = &mut entries[condition.index()];
        if let Entry::Unseen = entry {
            let mut reader = Reader::new(terms, |value| terms.range(value));
            let relation = reader.relation(condition).map(Rc::new);
            *entry =
                if reader.may_wrap { Entry::DependsOnPath } else { Entry::Everywhere(relation) };
        }
        match entry {
            Entry::Everywhere(relation) => relation.clone(),
            _ => Reader::new(terms, |value| bounds::range(terms, &self.facts, &self.order, value))
                .relation(condition)
                .map(Rc::new),
        }
    }
}

struct Reader<'a, F> {
    terms: &'a Terms,
    range: F,
    fuel: u32,
    may_wrap: bool,
}

impl<'a, F: Fn(Value) -> Range> Reader<'a, F> {
    fn new(terms: &'a Terms, range: F) -> Self {
        Self { terms, range, fuel: 0, may_wrap: false }
    }

    fn relation(&mut self, condition: TermId) -> Option<Relation> {
        let node = self.terms.node(condition);
        let [a, b, _] = node.operands;
        let view = match node.kind {
            Kind::Binary(BinaryOp::ULess) => View::Unsigned,
            Kind::Binary(BinaryOp::SLess) => View::Signed,
            Kind::Binary(BinaryOp::Eq) => {
                self.tighter_view(a, self.tighter_view(b, View::Unsigned))
            }
            _ => return None,
        };
        let ((mut sum, left), (other, right)) = (self.integer(a, view), self.integer(b, view));
        other.into_iter().for_each(|(atom, coefficient)| add(&mut sum, atom, -coefficient));

        let is_equation = node.kind == Kind::Binary(BinaryOp::Eq);
        let bound = right - left - i128::from(!is_equation);
        let divisor = sum.iter().fold(0, |divisor, &(_, coefficient)| gcd(divisor, coefficient));
        if divisor == 0 || (is_equation && bound % i128::from(divisor) != 0) {
            return None;
        }
        sum.iter_mut().for_each(|(_, coefficient)| *coefficient /= divisor);
        Some(Relation { sum, bound: bound.div_euclid(divisor.into()), is_equation })
    }

    /// The view in which `value` spans less, by what holds on every path.
    fn tighter_view(&self, value: Value, on_a_tie: View) -> View {
        let range = self.terms.range(value);
        let [unsigned, signed] = [range.unsigned(), range.signed()].map(|(low, high)| high - low);
        match signed.cmp(&unsigned) {
            std::cmp::Ordering::Less => View::Signed,
            std::cmp::Ordering::Equal => on_a_tie,
            std::cmp::Ordering::Greater => View::Unsigned,
        }
    }

    /// A sum and a constant that add up to `value` as an integer.
    fn integer(&mut self, value: Value, view: View) -> (Sum, i128) {
        let term = match value {
            Value::Known(word) => return (Sum::new(), view.read(word)),
            Value::Term(term) => term,
        };
        let (mut sum, mut constant) = (Sum::new(), 0);
        self.fuel = TUNING.ladder.relation_nodes;
        self.collect(value, 1, view, &mut sum, &mut constant);

        let (mut low, mut high) = (i128::from(constant), i128::from(constant));
        for &(Atom { term, view }, coefficient) in &sum {
            let (least, most) = view.bounds(&(self.range)(Value::Term(term)));
            let ends = [least, most].map(|end| end * i128::from(coefficient));
            (low, high) = (low + ends[0].min(ends[1]), high + ends[0].max(ends[1]));
        }
        let period = |integer: i128| (integer - view.bounds(&Range::ANY).0) >> 64;
        if period(low) == period(high) {
            return (sum, i128::from(constant) - (period(low) << 64));
        }
        self.may_wrap = true;
        (Sum::from_slice(&[(Atom::new(self.terms, term, view), 1)]), 0)
    }

    /// Adds `value * factor` to a form that is right modulo 2^64.
    fn collect(
        &mut self,
        value: Value,
        factor: i64,
        view: View,
        sum: &mut Sum,
        constant: &mut u64,
    ) {
        let term = match value {
            Value::Known(word) => {
                *constant = constant.wrapping_add(word.wrapping_mul(factor as u64));
                return;
            }
            Value::Term(term) => term,
        };
        let node = self.terms.node(term);
        let [a, b, _] = node.operands;
        let product = b.known().and_then(|by| (by as i64).checked_mul(factor));
        self.fuel = self.fuel.saturating_sub(1);
        let parts = match (node.kind, product) {
            _ if self.fuel == 0 => None,
            (Kind::Binary(BinaryOp::Add), _) => Some([(a, factor), (b, factor)]),
            (Kind::Binary(BinaryOp::Sub), _) => Some([(a, factor), (b, -factor)]),
            (Kind::Binary(BinaryOp::Mul), Some(by))
                if (-TUNING.ladder.coefficient..=TUNING.ladder.coefficient).contains(&by) =>
            {
                Some([(a, by), (Value::ZERO, 0)])
            }
            _ if self.is_idle_cast(node.kind, a) => Some([(a, factor), (Value::ZERO, 0)]),
            _ => None,
        };
        match parts {
            Some(parts) => {
                parts
                    .into_iter()
                    .for_each(|(part, by)| self.collect(part, by, view, sum, constant));
            }
            None => add(sum, Atom::new(self.terms, term, self.tighter_view(value, view)), factor),
        }
    }

    /// Whether this is the extension after 32-bit arithmetic that did not overflow.
    fn is_idle_cast(&mut self, kind: Kind, operand: Value) -> bool {
        let arithmetic = [BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul];
        if !arithmetic.into_iter().any(|op| self.terms.operands(operand, op).is_some()) {
            return false;
        }
        let fits = match kind {
            Kind::SignExtend(bits) => (self.range)(operand).signed_bits() <= bits,
            Kind::Extract { low: 0, bits } => (self.range)(operand).unsigned_bits() <= bits,
            _ => return false,
        };
        self.may_wrap |= !fits;
        fits
    }
}

fn add(sum: &mut Sum, atom: Atom, coefficient: i64) {
    match sum.iter().position(|&(other, _)| other == atom) {
        Some(at) if sum[at].1 == -coefficient => drop(sum.remove(at)),
        Some(at) => sum[at].1 += coefficient,
        None => sum.push((atom, coefficient)),
    }
}
