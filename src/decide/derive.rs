//! ASE's forward and backward propagation, from terms to the rules of [`svi`](super::svi).
//!
//! A term's value set is not stored but derived on demand, from the set of its *root* through a
//! chain of operations with constants. Cutting the root therefore updates every value computed
//! from it. A comparison's cut is pushed back along the same chain.
//!
//! A root is an input, a *word* of input bytes (an `int` read from a file), or else any term that
//! the rules cannot see through, whose set is then only an upper bound.

use std::borrow::Cow;
use std::rc::Rc;

use smallvec::SmallVec;

use super::facts::{Facts, Tie};
use super::svi::{MAX_INTERVALS, Rule};
use super::{Cut, Mode, Set};
use crate::expr::{Domain, InputId, Kind, TermId, Terms, Value};
use crate::isa::{BinaryOp, low_mask};
use crate::tuning::TUNING;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    /// An upper bound that ignores some constraint.
    Loose,
    /// Computed from exact sets, but a cut cannot be pushed back to them.
    Forward,
    /// Each member is possible, and is so whatever the inputs outside the root are.
    Exact,
}

struct Stage<'a> {
    /// The term whose set this is. There is none halfway through an `Extract`.
    term: Option<TermId>,
    set: Cow<'a, Set>,
    /// What leads to the next stage.
    rule: Rule,
}

/// ASE's symbolic value tuple: a term, its value set, and the abstraction that the set is in.
pub struct Tuple<'a> {
    term: Option<TermId>,
    pub set: Cow<'a, Set>,
    pub precision: Precision,
    /// From the root up to, but without, the term.
    chain: Vec<Stage<'a>>,
}

impl<'a> Tuple<'a> {
    fn root(term: TermId, set: Cow<'a, Set>, precision: Precision) -> Self {
        Self { term: Some(term), set, precision, chain: Vec::new() }
    }

    pub fn root_term(&self) -> Option<TermId> {
        self.chain.first().map_or(self.term, |stage| stage.term)
    }

    /// Forward propagation.
    pub fn then(mut self, rule: Rule, term: Option<TermId>) -> Option<Self> {
        let set = Cow::Owned(self.set.forward(rule)?);
        self.chain.push(Stage { term: self.term, set: self.set, rule });
        Some(Self { term, set, ..self })
    }

    /// Backward propagation of a subset of the term's values, as far as it is exact.
    pub fn push_back(&self, subset: Set) -> Option<Cut> {
        let mut cut = None;
        let (mut term, mut set) = (self.term, subset);
        for stage in self.chain.iter().rev() {
            let Some(before) = stage.set.backward(stage.rule, &set) else { break };
            cut = term.map(|term| (term, set)).or(cut);
            (term, set) = (stage.term, before);
        }
        let (term, set) = term.map(|term| (term, set)).or(cut)?;
        Some(Cut { term, set: Rc::new(set) })
    }
}

/// What the value sets say about a condition.
pub enum Outcome {
    Always(bool, Precision),
    /// The cuts for false and for true.
    Cuts([Cut; 2], Precision),
    Unknown,
}

/// Where the sets of the inputs come from.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Sets,
    /// The boxes, some of them replaced.
    Boxes(&'a [(InputId, Set)]),
}

pub struct Deriver<'a> {
    terms: &'a Terms,
    facts: &'a Facts,
    source: Source<'a>,
    mode: Mode,
    fuel: u32,
}

impl<'a> Deriver<'a> {
    pub fn new(terms: &'a Terms, facts: &'a Facts, source: Source<'a>, mode: Mode) -> Self {
        Self { terms, facts, source, mode, fuel: TUNING.ladder.derive_nodes }
    }

    /// A condition as a comparison. Any other boolean is compared with 1.
    pub fn comparison(&mut self, condition: TermId) -> (BinaryOp, Tuple<'a>, Tuple<'a>) {
        let node = self.terms.node(condition);
        let (op, a, b) = match node.kind {
            Kind::Binary(op @ (BinaryOp::Eq | BinaryOp::ULess | BinaryOp::SLess)) => {
                (op, node.operands[0], node.operands[1])
            }
            _ => (BinaryOp::Eq, Value::Term(condition), Value::ONE),
        };
        (op, self.tuple(a), self.tuple(b))
    }

    /// The least and greatest value of a constant, or of an input that is no part of a word.
    #[inline(always)]
    fn plain_ends(&self, value: Value) -> Option<(u64, u64, Precision)> {
        let term = match value {
            Value::Known(word) => return Some((word, word, Precision::Exact)),
            Value::Term(term) => term,
        };
        let precision = match self.facts.tie(self.terms.as_input(term)?) {
            Tie::Free => Precision::Exact,
            Tie::Entangled => Precision::Loose,
            Tie::Word(_) => return None,
        };
        self.facts.set(term).map(|set| (set.min(), set.max(), precision))
    }

    /// A short cut for the commonest question, `a < b` on those, unless there is a set to cut.
    #[inline(always)]
    pub fn decide_plainly(&self, condition: TermId) -> Option<Outcome> {
        let (a, b) = self.terms.operands(Value::Term(condition), BinaryOp::ULess)?;
        let ((a_low, a_high, a), (b_low, b_high, b)) = (self.plain_ends(a)?, self.plain_ends(b)?);
        if a_high < b_low || b_high <= a_low {
            return Some(Outcome::Always(a_high < b_low, a.min(b)));
        }
        (a_low < a_high && b_low < b_high).then_some(Outcome::Unknown)
    }

    #[inline]
    pub fn decide(&mut self, condition: TermId) -> Outcome {
        let is_plain = matches!(self.source, Source::Sets) && self.mode != Mode::Parti;
        let plain = if is_plain { self.decide_plainly(condition) } else { None };
        plain.unwrap_or_else(|| self.decide_by_tuples(condition))
    }

    fn decide_by_tuples(&mut self, condition: TermId) -> Outcome {
        let (op, a, b) = self.comparison(condition);
        if a.root_term() == Some(condition) && a.set.as_single().is_none() {
            return Outcome::Unknown;
        }
        let precision = a.precision.min(b.precision);
        if let Some(side) = settled(op, &a.set, &b.set) {
            return Outcome::Always(side, precision);
        }
        let Some((open, subsets)) = against_constant(op, &a, &b) else { return Outcome::Unknown };
        let [Some(no), Some(yes)] = subsets.map(|subset| open.push_back(subset)) else {
            return Outcome::Unknown;
        };
        let at_root = [no.term, yes.term].map(Some) == [open.root_term(); 2];
        Outcome::Cuts([no, yes], if at_root { open.precision } else { Precision::Loose })
    }

    #[inline]
    pub fn tuple(&mut self, value: Value) -> Tuple<'a> {
        match value {
            Value::Known(value) => Tuple {
                term: None,
                set: Cow::Owned(Set::single(value)),
                precision: Precision::Exact,
                chain: Vec::new(),
            },
            Value::Term(term) => self.derive(term).unwrap_or_else(|| self.upper_bound(term)),
        }
    }

    fn upper_bound(&self, term: TermId) -> Tuple<'a> {
        let set = match (self.source, self.facts.set(term)) {
            (Source::Sets, Some(set)) => Cow::Borrowed(set),
            _ => {
                let Domain { low, high, step } = self.terms.range(Value::Term(term)).domain();
                Cow::Owned(Set::strided(low, high, step))
            }
        };
        Tuple::root(term, set, Precision::Loose)
    }

    fn derive(&mut self, term: TermId) -> Option<Tuple<'a>> {
        let node = self.terms.node(term);
        let [a, b, _] = node.operands;
        if let Kind::Input(input) = node.kind {
            return self.input(input, term);
        }
        if let (Kind::Concat(_), Source::Sets) = (node.kind, self.source)
            && let Some(bytes) = bytes_of(self.terms, term)
            && let Tie::Word(word) = self.facts.tie(bytes[0])
        {
            return self.part_of_word(word, &bytes, term);
        }
        self.fuel = self.fuel.checked_sub(1)?;
        let is_cut = matches!(self.source, Source::Sets) && self.facts.set(term).is_some();
        match node.kind {
            _ if is_cut => None,
            Kind::Extract { low, bits } => {
                let whole = self.tuple(a);
                self.field(whole, low, bits, term)
            }
            Kind::SignExtend(bits) => self.tuple(a).then(Rule::SignExtend(bits), Some(term)),
            Kind::Binary(op) => self.binary(op, a, b, term),
            Kind::Concat(bits) => self.concat(a, b, bits, term),
            _ => None,
        }
    }

    fn input(&self, input: InputId, term: TermId) -> Option<Tuple<'a>> {
        let set = self.facts.set(term)?;
        let exact = |set| Some(Tuple::root(term, Cow::Borrowed(set), Precision::Exact));
        match (self.facts.tie(input), self.source) {
            _ if self.mode == Mode::Parti && self.terms.domain(input).step != 1 => None,
            (Tie::Free, _) => exact(set),
            (Tie::Word(word), Source::Sets) => self.part_of_word(word, &[input], term),
            (Tie::Entangled, Source::Boxes(replaced)) => {
                let replacement = replaced.iter().find(|&&(other, _)| other == input);
                exact(replacement.map(|(_, set)| set).or(self.facts.boxed(input).map(|b| &b.set))?)
            }
            _ => None,
        }
    }

    /// `bytes`, which make up `term`, as a field of the `word` that they are tied to.
    fn part_of_word(&self, word: TermId, bytes: &[InputId], term: TermId) -> Option<Tuple<'a>> {
        let all = bytes_of(self.terms, word)?;
        let at = all.windows(bytes.len()).position(|window| window == bytes)? as u32;
        if all.iter().any(|&byte| self.facts.tie(byte) != Tie::Word(word)) {
            return None;
        }
        let whole = Tuple::root(word, Cow::Borrowed(self.facts.set(word)?), Precision::Exact);
        if term == word {
            Some(whole)
        } else {
            self.field(whole, 8 * at, 8 * bytes.len() as u32, term)
        }
    }

    fn field(&self, whole: Tuple<'a>, low: u32, bits: u32, term: TermId) -> Option<Tuple<'a>> {
        let (shift, mask) = (Rule::Divide(1 << low), Rule::And(low_mask(bits)));
        match (low, low + bits) {
            (_, 64) => whole.then(shift, Some(term)),
            _ if !self.allows(mask) => None,
            (0, _) => whole.then(mask, Some(term)),
            _ => whole.then(shift, None)?.then(mask, Some(term)),
        }
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value, term: TermId) -> Option<Tuple<'a>> {
        let (a, b) = (self.tuple(a), self.tuple(b));
        let (open, rule) = match (a.set.as_single(), b.set.as_single()) {
            (Some(x), Some(y)) => {
                let set = Cow::Owned(Set::single(op.apply(x, y)));
                return Some(Tuple::root(term, set, a.precision.min(b.precision)));
            }
            (_, Some(constant)) => (a, rule_for(op, constant)?),
            (Some(constant), _) => (b, reversed_rule_for(op, constant)?),
            _ => {
                let set = match op {
                    _ if self.is_too_ragged(&a.set, &b.set) => return None,
                    BinaryOp::Add => a.set.sum(&b.set)?,
                    BinaryOp::Sub => a.set.difference(&b.set)?,
                    _ => return None,
                };
                let pieces = set.intervals().len();
                self.terms.note_visits(pieces * TUNING.ladder.visits_per_interval);
                let precision = a.precision.min(b.precision).min(Precision::Forward);
                return Some(Tuple::root(term, Cow::Owned(set), precision));
            }
        };
        if self.allows(rule) { open.then(rule, Some(term)) } else { None }
    }

    /// Whether a sum would take longer than the later layers. The paper's configurations have none.
    fn is_too_ragged(&self, a: &Set, b: &Set) -> bool {
        let pairs = a.intervals().len() * b.intervals().len();
        self.mode == Mode::Auto
            && (pairs > TUNING.ladder.sum_pairs || a.pieces_of_sum(b) > TUNING.ladder.sum_pieces)
    }

    /// The set of a word is the product of its bytes' sets, which is exact while they are free.
    fn concat(&mut self, high: Value, low: Value, bits: u32, term: TermId) -> Option<Tuple<'a>> {
        let (high, low) = (self.tuple(high), self.tuple(low));
        // Unless the low part fills its bits evenly, each value of the high part has its own pieces.
        let pieces = match low.set.intervals() {
            [only] if only.low == only.high || low.set.count() * only.stride == 1 << bits => 0,
            all => (all.len() as u64 - 1).max(1).saturating_mul(high.set.count()),
        };
        if pieces > MAX_INTERVALS as u64 {
            return None;
        }
        self.terms.note_visits(pieces as usize * TUNING.ladder.visits_per_interval);
        let set = high.set.forward(Rule::Multiply(1 << bits))?.sum(&low.set)?;
        let is_free = |byte: &InputId| self.facts.tie(*byte) == Tie::Free;
        let is_free_word = matches!(self.source, Source::Sets)
            && bytes_of(self.terms, term).is_some_and(|bytes| bytes.iter().all(is_free));
        let most = if is_free_word { Precision::Exact } else { Precision::Forward };
        Some(Tuple::root(term, Cow::Owned(set), high.precision.min(low.precision).min(most)))
    }

    /// PARTI has sums, shifts and casts, but no strides and so no other arithmetic.
    fn allows(&self, rule: Rule) -> bool {
        self.mode != Mode::Parti
            || match rule {
                Rule::Multiply(by) => by.is_power_of_two() || by == u64::MAX,
                Rule::Divide(by) => by.is_power_of_two(),
                Rule::And(mask) => matches!(mask, 0xff | 0xffff | 0xffff_ffff),
                Rule::Add(_) | Rule::SubtractFrom(_) | Rule::ShiftRightSigned(_) => true,
                _ => false,
            }
    }
}

fn rule_for(op: BinaryOp, constant: u64) -> Option<Rule> {
    let shift = constant as u32 % 64;
    Some(match op {
        BinaryOp::Sub => Rule::Add(constant.wrapping_neg()),
        BinaryOp::UDiv => Rule::Divide(constant),
        BinaryOp::URem => Rule::Remainder(constant),
        BinaryOp::SDiv => Rule::SignedDivide(constant),
        BinaryOp::SRem => Rule::SignedRemainder(constant),
        BinaryOp::Shl => Rule::Multiply(1 << shift),
        BinaryOp::LShr => Rule::Divide(1 << shift),
        BinaryOp::AShr => Rule::ShiftRightSigned(shift),
        _ => return reversed_rule_for(op, constant),
    })
}

/// The rule for `constant op x`.
fn reversed_rule_for(op: BinaryOp, constant: u64) -> Option<Rule> {
    Some(match op {
        BinaryOp::Add => Rule::Add(constant),
        BinaryOp::Sub => Rule::SubtractFrom(constant),
        BinaryOp::Mul => Rule::Multiply(constant),
        BinaryOp::And => Rule::And(constant),
        BinaryOp::Or => Rule::Or(constant),
        BinaryOp::Xor => Rule::Xor(constant),
        _ => return None,
    })
}

/// The inputs of a word, lowest first, if `term` is nothing but distinct input bytes side by side.
pub fn bytes_of(terms: &Terms, mut term: TermId) -> Option<SmallVec<[InputId; 8]>> {
    let byte = |term| terms.as_input(term).filter(|&input| terms.domain(input) == Domain::BYTE);
    let (mut bytes, mut expected) = (SmallVec::<[InputId; 8]>::new(), None);
    loop {
        let node = terms.node(term);
        let (top, below) = match node.kind {
            Kind::Concat(bits) => (node.operands[0].term()?, bits),
            _ => (term, 0),
        };
        let top = byte(top).filter(|top| !bytes.contains(top))?;
        if below > 56 || expected.is_some_and(|expected| expected != below + 8) {
            return None;
        }
        bytes.insert(0, top);
        if below == 0 {
            return Some(bytes);
        }
        (term, expected) = (node.operands[1].term()?, Some(below));
    }
}

/// The least value in the order that `op` compares by.
pub fn origin(op: BinaryOp) -> u64 {
    if op == BinaryOp::SLess { 1 << 63 } else { 0 }
}

/// The distances from `origin` of the first and last member, going up and round.
#[inline]
pub fn ends(set: &Set, origin: u64) -> (u64, u64) {
    if origin == 0 {
        return (set.min(), set.max());
    }
    let first = set.at_least(origin).unwrap_or(set.min());
    let last = set.at_most(origin - 1).unwrap_or(set.max());
    (first.wrapping_sub(origin), last.wrapping_sub(origin))
}

/// The result of a comparison, if it is the same for all members.
#[inline]
pub fn settled(op: BinaryOp, a: &Set, b: &Set) -> Option<bool> {
    if op == BinaryOp::Eq {
        let same = a.as_single().is_some() && a.as_single() == b.as_single();
        return if same { Some(true) } else { (!a.overlaps(b)).then_some(false) };
    }
    let ((a_first, a_last), (b_first, b_last)) = (ends(a, origin(op)), ends(b, origin(op)));
    if a_last < b_first { Some(true) } else { (b_last <= a_first).then_some(false) }
}

/// For an unsettled comparison with a constant: the other operand, and its members that make the
/// comparison false and true.
pub fn against_constant<'t, 'a>(
    op: BinaryOp,
    a: &'t Tuple<'a>,
    b: &'t Tuple<'a>,
) -> Option<(&'t Tuple<'a>, [Set; 2])> {
    let (first, last) = (origin(op), origin(op).wrapping_sub(1));
    match (a.set.as_single(), b.set.as_single(), op) {
        (_, Some(k), BinaryOp::Eq) => Some((a, [a.set.without(k), Set::single(k)])),
        (Some(k), _, BinaryOp::Eq) => Some((b, [b.set.without(k), Set::single(k)])),
        (_, Some(k), _) => {
            Some((a, [a.set.within(k, last), a.set.within(first, k.wrapping_sub(1))]))
        }
        (Some(k), ..) => Some((b, [b.set.within(first, k), b.set.within(k.wrapping_add(1), last)])),
        _ => None,
    }
}
