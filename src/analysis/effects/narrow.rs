//! What a state has learnt about named values, from the branches taken and the accesses survived.
//!
//! A bound on a result is passed back to its operands, a few steps far. That undoes the `slt`,
//! the extensions and the offsets that compilers put between a variable and its test.

use super::arithmetic::{binary, compared, sign_extended};
use super::fresh;
use super::piece::Piece;
use super::set::Set;
use super::word::{Name, Origin, View, Word, Words};
use crate::isa::{BinaryOp, low_mask};
use crate::tuning::TUNING;

/// Sorted pairs of a name and another that has its smaller set.
#[derive(Clone, Default, PartialEq)]
pub struct Narrowed(Vec<(Name, Name)>);

impl Narrowed {
    fn find(&self, name: Name) -> Result<usize, usize> {
        match self.0.last() {
            Some(&(last, _)) if last >= name => self.0.binary_search_by_key(&name, |pair| pair.0),
            _ => Err(self.0.len()),
        }
    }

    fn values<'a>(&self, words: &'a Words, name: Name) -> &'a Set {
        words.values(self.find(name).map_or(name, |at| self.0[at].1))
    }

    pub fn set(&self, words: &Words, word: Word) -> Set {
        match word {
            Word::Known(value) => Set::one(value),
            Word::Open(name) => self.values(words, name).clone(),
        }
    }

    pub fn single(&self, words: &Words, word: Word) -> Option<u64> {
        match word {
            Word::Known(value) => Some(value),
            Word::Open(name) => self.values(words, name).single(),
        }
    }

    /// Keeps what `other` has learnt too. `loosen` gives a bound for two that differ.
    pub fn join(
        &mut self,
        other: &Self,
        words: &mut Words,
        loosen: impl Fn(&Set, &Set) -> Option<Set>,
    ) {
        words.work += self.0.len() as u64 / 8;
        self.0.retain_mut(|(name, own)| {
            let Ok(at) = other.find(*name) else { return false };
            let (ours, theirs) = (words.values(*own), words.values(other.0[at].1));
            if *own == other.0[at].1 || ours.covers(theirs) {
                return true;
            }
            let both = loosen(ours, theirs).filter(|both| !both.covers(words.values(*name)));
            both.map(|both| *own = words.name(both, Origin::Opaque)).is_some()
        });
    }
}

/// Each method gives None if the state turns out to be impossible.
impl View<'_> {
    pub fn narrow(&mut self, word: Word, bound: Set) -> Option<()> {
        self.pass_back(word, &bound, TUNING.effects.narrowing)
    }

    pub fn assume(&mut self, op: BinaryOp, a: Word, b: Word, holds: bool) -> Option<()> {
        self.compare(op, [a, b], holds, TUNING.effects.narrowing)
    }

    /// Passes forwards to `word` what has been learnt of its operands since it was computed.
    pub fn refresh(&mut self, word: Word) -> Option<()> {
        self.pass_on(word, TUNING.effects.narrowing)
    }

    fn pass_on(&mut self, word: Word, depth: u32) -> Option<()> {
        let origin = self.words.origin(word);
        let (Origin::Binary(_, Word::Open(operand), _)
        | Origin::Binary(_, _, Word::Open(operand))
        | Origin::SignExtended(Word::Open(operand), _)) = origin
        else {
            return Some(());
        };
        if depth > 0 {
            self.pass_on(Word::Open(operand), depth - 1)?;
        }
        let bound = match origin {
            _ if self.narrowed.find(operand).is_err() => return Some(()),
            Origin::Binary(op, a, b) => binary(op, &self.set(a), &self.set(b)),
            Origin::SignExtended(a, bits) => sign_extended(&self.set(a), bits),
            Origin::Opaque | Origin::Varying(_) => return Some(()),
        };
        self.words.work += 1;
        // Provisional addresses and blurred ones say nothing about each other.
        if fresh::is_in(&self.set(word)) != fresh::is_in(&bound) {
            return Some(());
        }
        self.pass_back(word, &bound, 0)
    }

    fn compare(&mut self, op: BinaryOp, [a, b]: [Word; 2], holds: bool, depth: u32) -> Option<()> {
        if a == b && matches!(a, Word::Open(_)) {
            return (holds == (op == BinaryOp::Eq)).then_some(());
        }
        let [left, right] = compared(op, &self.set(a), &self.set(b), holds)?;
        self.pass_back(a, &left, depth)?;
        self.pass_back(b, &right, depth)
    }

    fn pass_back(&mut self, word: Word, bound: &Set, depth: u32) -> Option<()> {
        let Word::Open(name) = word else { return Some(()) };
        let old = self.narrowed.values(self.words, name);
        if bound.covers(old) {
            return Some(());
        }
        let new = Some(old.meet(bound)).filter(|new| !new.is_empty())?;
        if new == *old {
            return Some(());
        }
        let holder = self.words.name(new.clone(), Origin::Opaque);
        match self.narrowed.find(name) {
            Ok(at) => self.narrowed.0[at].1 = holder,
            Err(at) => self.narrowed.0.insert(at, (name, holder)),
        }
        self.words.work += 1;
        match self.words.origin(word) {
            _ if depth == 0 => Some(()),
            Origin::Binary(op, a, b) => self.bound_operands(op, [a, b], &new, depth - 1),
            Origin::SignExtended(a, bits) => {
                self.bound_low_bits(a, low_mask(bits), &new, depth - 1)
            }
            Origin::Opaque | Origin::Varying(_) => Some(()),
        }
    }

    fn bound_operands(
        &mut self,
        op: BinaryOp,
        [a, b]: [Word; 2],
        result: &Set,
        depth: u32,
    ) -> Option<()> {
        use BinaryOp::*;
        let (left, right) = (self.set(a), self.set(b));
        let are_truths = left.max() <= 1 && right.max() <= 1;
        if matches!(op, Sub | Xor) && (result.max() == 0 || !result.contains(0)) {
            self.compare(Eq, [a, b], result.max() == 0, depth)?;
        }
        match (op, right.single()) {
            (Eq | ULess | SLess, _) if result.single().is_some() => {
                self.compare(op, [a, b], result.contains(1), depth)
            }
            (Add, None) if left.single().is_some() => {
                self.pass_back(b, &binary(Sub, result, &left), depth)
            }
            (Sub, None) if left.single().is_some() && !fresh::is_in(&right) => {
                self.pass_back(b, &binary(Sub, &left, result), depth)
            }
            _ if fresh::is_in(&right) || fresh::is_in(&left) && op != Add => Some(()),
            (Add, Some(_)) => self.pass_back(a, &binary(Sub, result, &right), depth),
            (Sub, Some(_)) => self.pass_back(a, &binary(Add, result, &right), depth),
            (And | Or, _) if are_truths && result.single() == Some((op == And).into()) => {
                self.pass_back(a, result, depth)?;
                self.pass_back(b, result, depth)
            }
            (Xor, Some(_)) if are_truths => self.pass_back(a, &binary(Xor, result, &right), depth),
            (And, Some(mask)) if mask & mask.wrapping_add(1) == 0 => {
                self.bound_low_bits(a, mask, result, depth)
            }
            (Mul, Some(factor @ 1..)) => self.bound_factor(a, factor, result, depth),
            (Shl, Some(by @ ..64)) => self.bound_factor(a, 1 << by, result, depth),
            (LShr, Some(by @ ..64)) => {
                let most = result.max() << by | low_mask(by as u32);
                self.pass_back(a, &Set::between(result.min() << by, most), depth)
            }
            _ => Some(()),
        }
    }

    fn bound_factor(&mut self, a: Word, factor: u64, product: &Set, depth: u32) -> Option<()> {
        if self.set(a).max().checked_mul(factor).is_none() {
            return Some(());
        }
        self.pass_back(a, &Set::between(product.min() / factor, product.max() / factor), depth)
    }

    /// The bits of `a` under `mask` are those of a word in `result`.
    fn bound_low_bits(&mut self, a: Word, mask: u64, result: &Set, depth: u32) -> Option<()> {
        let (whole, low) = (self.set(a), binary(BinaryOp::And, result, &Set::one(mask)));
        if whole.pieces().any(|piece| piece.length() > mask) || fresh::is_in(&whole) {
            return Some(());
        }
        let placed = |upper: u64| {
            low.pieces().map(move |it| Piece { low: it.low | upper, high: it.high | upper, ..it })
        };
        let uppers = whole.pieces().flat_map(|piece| [piece.low & !mask, piece.high & !mask]);
        self.pass_back(a, &uppers.flat_map(placed).collect(), depth)
    }
}
