//! Which bits of a result depend on unwritten bits, as one more domain of [`Values`].
//!
//! The rules are exact for each operation by itself, except those for products and quotients. So
//! masks, bit-fields and the comparison of a word that is partly written need no rules of their own.

use crate::expr::{Terms, Value};
use crate::isa::{BinaryOp, Values};

const ALL: Value = Value::Known(u64::MAX);
const SIGN: Value = Value::Known(1 << 63);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bits {
    pub value: Value,
    pub unwritten: Value,
}

pub struct Undefined<'a>(pub &'a mut Terms);

impl Undefined<'_> {
    pub fn or(&mut self, a: Value, b: Value) -> Value {
        self.0.binary(BinaryOp::Or, a, b)
    }

    fn and(&mut self, a: Value, b: Value) -> Value {
        self.0.binary(BinaryOp::And, a, b)
    }

    fn xor(&mut self, a: Value, b: Value) -> Value {
        self.0.binary(BinaryOp::Xor, a, b)
    }

    /// The least and the greatest value, unsigned.
    fn extremes(&mut self, bits: Bits) -> [Value; 2] {
        let written = self.xor(bits.unwritten, ALL);
        [self.and(bits.value, written), self.or(bits.value, bits.unwritten)]
    }

    pub fn all_if_any(&mut self, mask: Value) -> Value {
        let any = self.0.is_nonzero(mask);
        self.0.select(any, ALL, Value::ZERO)
    }

    /// `op` must rise with its first operand, and rise or fall with its second.
    fn spread(&mut self, op: BinaryOp, a: Bits, b: Bits) -> Value {
        let ([a_low, a_high], mut b) = (self.extremes(a), self.extremes(b));
        if op != BinaryOp::Add {
            b.reverse();
        }
        let (one, other) = (self.0.binary(op, a_low, b[0]), self.0.binary(op, a_high, b[1]));
        self.xor(one, other)
    }

    /// The bits of a product that the unwritten bits of `a` can change.
    fn product(&mut self, a: Bits, b: Bits) -> Value {
        let [_, most] = self.extremes(b);
        let lowest = self.0.binary(BinaryOp::Mul, a.unwritten, most);
        let negated = self.0.subtract(Value::ZERO, lowest);
        self.or(lowest, negated)
    }

    fn unwritten(&mut self, op: BinaryOp, a: Bits, b: Bits) -> Value {
        let either = self.or(a.unwritten, b.unwritten);
        match op {
            _ if either == Value::ZERO => either,
            BinaryOp::Xor => either,
            BinaryOp::And | BinaryOp::Or => {
                let (a, b) = (self.extremes(a), self.extremes(b));
                let [low, high] = [0, 1].map(|end| self.0.binary(op, a[end], b[end]));
                self.xor(low, high)
            }
            BinaryOp::Add | BinaryOp::Sub => {
                let carries = self.spread(op, a, b);
                self.or(carries, either)
            }
            BinaryOp::ULess => self.spread(op, a, b),
            BinaryOp::SLess => {
                let [a, b] = [a, b].map(|it| Bits { value: self.xor(it.value, SIGN), ..it });
                self.spread(BinaryOp::ULess, a, b)
            }
            BinaryOp::Eq => {
                let difference = Bits { value: self.xor(a.value, b.value), unwritten: either };
                let [least, _] = self.extremes(difference);
                let (may_be_equal, may_differ) =
                    (self.0.equals(least, 0), self.0.is_nonzero(either));
                self.and(may_be_equal, may_differ)
            }
            BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => {
                let amount = self.0.extract(b.unwritten, 0, 6);
                let (moved, lost) =
                    (self.0.binary(op, a.unwritten, b.value), self.all_if_any(amount));
                self.or(moved, lost)
            }
            BinaryOp::Mul => {
                let (by_a, by_b) = (self.product(a, b), self.product(b, a));
                self.or(by_a, by_b)
            }
            _ => self.all_if_any(either),
        }
    }
}

impl Values for Undefined<'_> {
    type Value = Bits;

    fn constant(&mut self, value: u64) -> Bits {
        Bits { value: Value::Known(value), unwritten: Value::ZERO }
    }

    fn binary(&mut self, op: BinaryOp, a: Bits, b: Bits) -> Bits {
        Bits { value: self.0.binary(op, a.value, b.value), unwritten: self.unwritten(op, a, b) }
    }

    fn extract(&mut self, bits: Bits, low: u32, count: u32) -> Bits {
        let [value, unwritten] =
            [bits.value, bits.unwritten].map(|it| self.0.extract(it, low, count));
        Bits { value, unwritten }
    }

    fn sign_extend(&mut self, bits: Bits, count: u32) -> Bits {
        let [value, unwritten] =
            [bits.value, bits.unwritten].map(|it| self.0.sign_extend(it, count));
        Bits { value, unwritten }
    }

    fn select(&mut self, condition: Bits, then: Bits, otherwise: Bits) -> Bits {
        let chosen = self.0.select(condition.value, then.unwritten, otherwise.unwritten);
        let (differing, either) =
            (self.xor(then.value, otherwise.value), self.or(then.unwritten, otherwise.unwritten));
        let (open, is_open) = (self.or(differing, either), self.0.is_nonzero(condition.unwritten));
        let value = self.0.select(condition.value, then.value, otherwise.value);
        Bits { value, unwritten: self.0.select(is_open, open, chosen) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::expr::tests::interesting;
    use crate::isa::{self, Alu, Concrete};

    /// Every value that `bits` stands for. It has few unwritten bits.
    fn completions(value: u64, unwritten: u64) -> Vec<u64> {
        let next = |&part: &u64| (part != 0).then(|| (part - 1) & unwritten);
        std::iter::successors(Some(unwritten), next).map(|part| value & !unwritten | part).collect()
    }

    #[test]
    fn a_bit_is_unwritten_if_it_can_differ_and_for_simple_operations_only_then() {
        use Alu::*;
        let (mut rng, mut terms) = (fastrand::Rng::with_seed(15), Terms::default());
        for op in Alu::ALL.into_iter().cycle().take(20_000) {
            let operands = [(); 2].map(|()| {
                let few =
                    (0..rng.u32(..4)).map(|_| 1 << [rng.u32(..8), rng.u32(..64)][rng.usize(..2)]);
                (few.fold(0u64, |mask, bit: u64| mask | bit), interesting(&mut rng))
            });
            let [a, b] = operands.map(|(unwritten, value)| Bits {
                value: Value::Known(value),
                unwritten: Value::Known(unwritten),
            });
            let result = isa::alu(&mut Undefined(&mut terms), op, a, b);
            let [left, right] = operands.map(|(unwritten, value)| completions(value, unwritten));
            let all = left
                .iter()
                .flat_map(|&a| right.iter().map(move |&b| isa::alu(&mut Concrete, op, a, b)));
            let differing = all.fold(0, |bits, it| bits | it ^ result.value.known().unwrap());
            let claimed = result.unwritten.known().unwrap();
            assert_eq!(differing & !claimed, 0, "{op:?} {operands:x?}");
            if matches!(op, Add | Sub | And | Or | Xor | Slt | Sltu | AddW | Andn | SextB | Rev8) {
                assert_eq!(differing, claimed, "{op:?} {operands:x?}");
            }
        }
    }
}
