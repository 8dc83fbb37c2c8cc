//! One operation on numbers that are out of their registers: the form in which it is a term.

use serde::{Deserialize, Serialize};

use super::bits::{boxed, unboxed};
use super::{FloatOp, Format, Rounding, encoded, float, float_bits};
use crate::isa::{Concrete, Values};

/// Its operands and its result are encodings with no NaN box, or integers.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct Operation {
    pub op: FloatOp,
    pub format: Format,
    pub rounding: Rounding,
}

impl Operation {
    /// None for an integer.
    pub fn operand_format(self) -> Option<Format> {
        match (self.op, self.format) {
            (FloatOp::FromInteger(_) | FloatOp::MoveFromInteger, _) => None,
            (FloatOp::Convert(from), _) => Some(from),
            (_, format) => Some(format),
        }
    }

    /// None for an integer.
    pub fn result_format(self) -> Option<Format> {
        use FloatOp::*;
        let is_integer = matches!(self.op, ToInteger(_) | Classify | MoveToInteger);
        (!is_integer && !self.compares()).then_some(self.format)
    }

    pub fn compares(self) -> bool {
        matches!(self.op, FloatOp::Eq | FloatOp::Less | FloatOp::LessEq)
    }

    /// The operands, from the raw contents of their registers.
    pub fn operands<V: Values>(self, v: &mut V, registers: [V::Value; 3]) -> [V::Value; 3] {
        std::array::from_fn(|at| match self.operand_format() {
            _ if at >= self.op.arity() => v.constant(0),
            Some(format) => unboxed(v, format, registers[at]),
            None => registers[at],
        })
    }

    /// The result as its register holds it.
    pub fn register<V: Values>(self, v: &mut V, result: V::Value) -> V::Value {
        self.result_format().map_or(result, |format| boxed(v, format, result))
    }

    fn through_registers<V: Values>(
        self,
        v: &mut V,
        operands: [V::Value; 3],
        compute: impl FnOnce(&mut V, [V::Value; 3]) -> Option<(V::Value, V::Value)>,
    ) -> Option<(V::Value, V::Value)> {
        let format = self.operand_format();
        let registers = operands.map(|it| format.map_or(it, |format| boxed(v, format, it)));
        let (result, flags) = compute(v, registers)?;
        Some((v.extract(result, 0, self.result_format().map_or(64, Format::bits)), flags))
    }

    /// The result and the raised flags, by the soft-float.
    pub fn compute(self, operands: [u64; 3]) -> (u64, u64) {
        let compute = |_: &mut _, raw| Some(float(self.op, self.format, self.rounding, raw));
        self.through_registers(&mut Concrete, operands, compute).expect("it knows every operation")
    }

    /// The same as integer operations, for a solver that knows no others.
    pub fn encode<V: Values>(self, v: &mut V, operands: [V::Value; 3]) -> (V::Value, V::Value) {
        let by_bits = |v: &mut V, raw| float_bits(v, self.op, self.format, raw);
        (self.through_registers(v, operands, by_bits))
            .unwrap_or_else(|| encoded::rounded(v, self, operands))
    }

    /// The result alone. The host's arithmetic gives the common ones many times sooner.
    #[inline(never)]
    pub fn result(self, operands: [u64; 3]) -> u64 {
        macro_rules! on_host {
            ($numbers:expr) => {{
                let [a, b, c] = $numbers;
                let number = match self.op {
                    FloatOp::Eq => return (a == b).into(),
                    FloatOp::Less => return (a < b).into(),
                    FloatOp::LessEq => return (a <= b).into(),
                    FloatOp::Add => a + b,
                    FloatOp::Sub => a - b,
                    FloatOp::Mul => a * b,
                    FloatOp::Div => a / b,
                    FloatOp::Sqrt => a.sqrt(),
                    FloatOp::MulAdd => a.mul_add(b, c),
                    _ => return self.compute(operands).0,
                };
                if number.is_nan() { self.format.canonical_nan() } else { number.to_bits().into() }
            }};
        }
        match self.format {
            _ if self.rounding != Rounding::NearestEven => self.compute(operands).0,
            Format::Single => on_host!(operands.map(|bits| f32::from_bits(bits as u32))),
            Format::Double => on_host!(operands.map(f64::from_bits)),
            Format::Half => self.compute(operands).0,
        }
    }
}
