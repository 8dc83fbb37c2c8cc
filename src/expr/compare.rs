//! Rewriting of comparisons and of the booleans that they yield.
//!
//! A boolean is a term whose range is 0..=1, and its negation is `Xor` with 1. However a compiler
//! spells a test (`sltu` then `beq`, `sub` then `seqz`), it comes back as one comparison.

use super::{Kind, Terms, Value};
use crate::isa::BinaryOp::{self, *};
use crate::isa::Values;
use Value::Known;

impl Terms {
    pub fn not(&mut self, boolean: Value) -> Value {
        self.binary(Xor, boolean, Value::ONE)
    }

    pub fn equals(&mut self, value: Value, constant: u64) -> Value {
        self.binary(Eq, value, Known(constant))
    }

    pub fn is_nonzero(&mut self, value: Value) -> Value {
        let zero = self.equals(value, 0);
        self.not(zero)
    }

    /// Whether `value` lies in `low..=high`, which may wrap.
    pub fn is_within(&mut self, value: Value, low: u64, high: u64) -> Value {
        if low == high {
            return self.equals(value, low);
        }
        let distance = self.offset(value, low.wrapping_neg());
        let outside = self.binary(ULess, Known(high.wrapping_sub(low)), distance);
        self.not(outside)
    }

    pub(super) fn simpler_equal(&mut self, a: Value, b: Value) -> Option<Value> {
        if a == b {
            return Some(Value::ONE);
        }
        let Known(constant) = b else {
            let ((x, j), (y, k)) = (self.split_offset(a), self.split_offset(b));
            return match (x == y, j == k && j != 0) {
                (true, _) => Some(Value::ZERO),
                (_, true) => Some(self.binary(Eq, x, y)),
                _ => None,
            };
        };
        let range = self.range(a);
        if !range.contains(constant) {
            return Some(Value::ZERO);
        }
        if range.is_boolean() {
            return Some(if constant == 1 { a } else { self.not(a) });
        }
        match self.shape(a)? {
            (Kind::Binary(Add), [x, Known(k), _]) => Some(self.equals(x, constant.wrapping_sub(k))),
            (Kind::Binary(Xor), [x, Known(k), _]) => Some(self.equals(x, constant ^ k)),
            (Kind::Binary(Mul), [x, Known(u64::MAX), _]) => {
                Some(self.equals(x, constant.wrapping_neg()))
            }
            (Kind::Binary(Sub | Xor), [x, y, _]) if constant == 0 => Some(self.binary(Eq, x, y)),
            _ => self.map_choice(a, |arm| (arm == constant).into()),
        }
    }

    pub(super) fn simpler_less(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        if a == b {
            return Some(Value::ZERO);
        }
        if op == SLess {
            let natural = self.range(a).signed_low >= 0 && self.range(b).signed_low >= 0;
            return natural.then(|| self.binary(ULess, a, b));
        }
        match (a, b) {
            (_, Known(1)) => Some(self.equals(a, 0)),
            (Known(0), _) => Some(self.is_nonzero(b)),
            _ => self.less_before_extension(a, b),
        }
    }

    /// RV64 keeps even unsigned 32-bit values sign-extended, which preserves their order.
    fn less_before_extension(&mut self, a: Value, b: Value) -> Option<Value> {
        let extended = |value| match self.shape(value)? {
            (Kind::SignExtend(bits), _) => Some(bits),
            _ => None,
        };
        let bits = extended(a).or(extended(b))?;
        let fits = |value| self.range(value).signed_bits() <= bits;
        (fits(a) && fits(b)).then(|| {
            let (a, b) = (self.extract(a, 0, bits), self.extract(b, 0, bits));
            self.binary(ULess, a, b)
        })
    }
}
