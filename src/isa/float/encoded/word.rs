//! Words of any [`Values`] with operators, and numbers that are too long for one word.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Sub};

use crate::isa::{BinaryOp, Values, low_mask};

pub struct Word<'a, V: Values> {
    domain: &'a RefCell<&'a mut V>,
    pub value: V::Value,
}

impl<V: Values> Copy for Word<'_, V> {}

impl<V: Values> Clone for Word<'_, V> {
    fn clone(&self) -> Self {
        *self
    }
}

/// A word or a constant.
pub trait Operand<'a, V: Values> {
    fn beside(self, other: Word<'a, V>) -> Word<'a, V>;
}

impl<'a, V: Values> Operand<'a, V> for Word<'a, V> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'a, V: Values> Operand<'a, V> for i64 {
    fn beside(self, other: Word<'a, V>) -> Word<'a, V> {
        other.made(|v| v.constant(self as u64))
    }
}

impl<'a, V: Values> Word<'a, V> {
    pub fn new(domain: &'a RefCell<&'a mut V>, value: V::Value) -> Self {
        Self { domain, value }
    }

    fn made(self, make: impl FnOnce(&mut V) -> V::Value) -> Self {
        Self { value: make(&mut self.domain.borrow_mut()), ..self }
    }

    pub fn constant(self, value: i64) -> Self {
        value.beside(self)
    }

    pub fn apply(self, op: BinaryOp, other: impl Operand<'a, V>) -> Self {
        let other = other.beside(self);
        self.made(|v| v.binary(op, self.value, other.value))
    }

    pub fn bits(self, low: i64, count: i64) -> Self {
        self.made(|v| v.extract(self.value, low as u32, count as u32))
    }

    pub fn extended(self, bits: i64) -> Self {
        self.made(|v| v.sign_extend(self.value, bits as u32))
    }

    pub fn is(self, other: impl Operand<'a, V>) -> Self {
        self.apply(BinaryOp::Eq, other)
    }

    /// As signed numbers.
    pub fn below(self, other: impl Operand<'a, V>) -> Self {
        self.apply(BinaryOp::SLess, other)
    }

    /// For a word that is 0 or 1.
    pub fn pick(self, then: impl Operand<'a, V>, otherwise: impl Operand<'a, V>) -> Self {
        let (then, otherwise) = (then.beside(self), otherwise.beside(self));
        self.made(|v| v.select(self.value, then.value, otherwise.value))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident,)*) => {$(
        impl<'a, V: Values, T: Operand<'a, V>> $name<T> for Word<'a, V> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.apply(BinaryOp::$op, other)
            }
        }
    )*};
}

operators! {
    Add add Add, Sub sub Sub, Mul mul Mul, Shl shl Shl,
    BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor,
}

/// Of a word that is 0 or 1.
impl<V: Values> Not for Word<'_, V> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ 1
    }
}

/// The bits of a limb, which leave room in a word for a carry and a sign.
const LIMB: i64 = 60;

/// An unsigned number of a fixed width.
pub struct Long<'a, V: Values> {
    /// Lowest first.
    limbs: Vec<Word<'a, V>>,
    pub width: i64,
}

impl<'a, V: Values> Long<'a, V> {
    /// `window` gives so many bits from a position up.
    fn build(width: i64, mut window: impl FnMut(i64, i64) -> Word<'a, V>) -> Self {
        let starts = (0..width).step_by(LIMB as usize);
        Self { limbs: starts.map(|low| window(low, LIMB.min(width - low))).collect(), width }
    }

    /// The low `width` bits of some whole words, lowest first.
    pub fn new(words: &[Word<'a, V>], width: i64) -> Self {
        Self::build(width, |low, count| window(words, 64, low, count))
    }

    /// Bits outside the number are zeros.
    pub fn bits(&self, low: i64, count: i64) -> Word<'a, V> {
        window(&self.limbs, LIMB, low, count)
    }

    fn is_zero_within(&self, low: i64, count: i64) -> Word<'a, V> {
        let part = self.shifted(-low, count);
        part.limbs.iter().fold(self.limbs[0].constant(1), |all, &limb| all & limb.is(0))
    }

    pub fn is_zero(&self) -> Word<'a, V> {
        self.is_zero_within(0, self.width)
    }

    /// Moved up, or down if `by` is negative, and cut to a new width.
    pub fn shifted(&self, by: i64, width: i64) -> Self {
        Self::build(width, |low, count| self.bits(low - by, count))
    }

    /// The same, with the lowest bit set if any that was set has been moved out below it.
    pub fn jammed(&self, by: i64, width: i64) -> Self {
        let mut moved = self.shifted(by, width);
        moved.limbs[0] = moved.limbs[0] | !self.is_zero_within(0, -by);
        moved
    }

    /// Jammed down by a distance that is not negative.
    pub fn aligned(self, distance: Word<'a, V>) -> Self {
        let distance = distance.below(self.width).pick(distance, self.width);
        (0..=i64::from(self.width.ilog2())).fold(self, |long, at| {
            long.jammed(-(1 << at), long.width).or_else(distance.bits(at, 1), &long)
        })
    }

    /// Moved up until its top bit is set, which is known to take no more than `most` places. Also
    /// gives how many it took.
    pub fn normalised(self, most: i64) -> (Self, Word<'a, V>) {
        let zero = self.limbs[0].constant(0);
        let steps = (0..most.checked_ilog2().map_or(0, |log| log + 1)).rev().map(|at| 1 << at);
        steps.fold((self, zero), |(long, moved), step| {
            let has_room = long.is_zero_within(long.width - step, step);
            let long = long.shifted(step, long.width).or_else(has_room, &long);
            (long, moved + has_room.pick(step, 0))
        })
    }

    /// This one if `condition` holds.
    pub fn or_else(&self, condition: Word<'a, V>, other: &Self) -> Self {
        let pairs = self.limbs.iter().zip(&other.limbs);
        Self { limbs: pairs.map(|(&a, &b)| condition.pick(a, b)).collect(), width: self.width }
    }

    pub fn below(&self, other: &Self) -> Word<'a, V> {
        let pairs = self.limbs.iter().zip(&other.limbs);
        pairs.fold(self.limbs[0].constant(0), |lower, (&a, &b)| a.below(b) | (a.is(b) & lower))
    }

    /// The sum or the difference, cut to the same width.
    pub fn plus(&self, other: &Self, subtracts: Word<'a, V>) -> Self {
        let mut carry = subtracts;
        Self::build(self.width, |low, count| {
            let (own, more) = (self.bits(low, count), other.bits(low, count));
            let sum = own + (more ^ subtracts.pick(low_mask(count as u32) as i64, 0)) + carry;
            carry = sum.bits(count, 1);
            sum.bits(0, count)
        })
    }
}

/// `count` bits from `low` up, of a number whose parts have `size` bits each.
fn window<'a, V: Values>(parts: &[Word<'a, V>], size: i64, low: i64, count: i64) -> Word<'a, V> {
    parts.iter().zip(0..).fold(parts[0].constant(0), |all, (&part, index)| {
        let (first, end) = (low.max(size * index), (low + count).min(size * (index + 1)));
        match first < end {
            true => all | part.bits(first - size * index, end - first) << (first - low),
            false => all,
        }
    })
}
