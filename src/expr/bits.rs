//! Rewriting of shifts, masks and extensions.
//!
//! Right shifts and contiguous masks all become `Extract`, and an extension that cannot change its
//! operand disappears. That undoes `sext.w`, shift pairs, `andi 255` and trips through memory.

use super::{Kind, Node, Terms, Value};
use crate::isa::BinaryOp::{self, *};
use crate::isa::{Values, low_mask, sign_extend};
use Value::Known;

impl Terms {
    pub(super) fn shift(&mut self, op: BinaryOp, value: Value, by: u32) -> Value {
        if op == Shl {
            return self.scale(value, 1 << by);
        }
        let shifted = self.extract(value, by, 64 - by);
        if op == AShr { self.sign_extend(shifted, 64 - by) } else { shifted }
    }

    pub(super) fn simpler_bitwise(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        if a == b {
            return Some(if op == Xor { Value::ZERO } else { a });
        }
        let Known(mask) = b else {
            let complement = self.binary(Xor, b, Known(u64::MAX));
            if a == complement {
                return Some(Known(if op == And { 0 } else { u64::MAX }));
            }
            return if op == And { None } else { self.assembled(a, b) };
        };
        if let Some((x, inner)) = self.with_constant(a, op) {
            return Some(self.binary(op, x, Known(op.apply(inner, mask))));
        }
        let range = self.range(a);
        match op {
            And if mask | range.zeros == u64::MAX => Some(a),
            And if mask != 0 => {
                let low = mask.trailing_zeros();
                let bits = (mask >> low).trailing_ones();
                (mask >> low == low_mask(bits)).then(|| {
                    let field = self.extract(a, low, bits);
                    self.scale(field, 1 << low)
                })
            }
            Or | Xor if mask == 0 => Some(a),
            Or | Xor if mask & !range.zeros == 0 => Some(self.offset(a, mask)),
            _ => None,
        }
    }

    /// `a | b` as fields of one word, if they have no bit in common. Compilers put the bytes of a
    /// word together in any order, and may extend the top one first.
    pub(super) fn assembled(&mut self, a: Value, b: Value) -> Option<Value> {
        if self.range(a).zeros | self.range(b).zeros != u64::MAX {
            return None;
        }
        let whole = self.as_concat(a, b).or_else(|| self.as_concat(b, a));
        whole.or_else(|| self.filled(a, b)).or_else(|| self.filled(b, a))
    }

    /// `word | field`, when `field` goes into a gap in the low part of `word`.
    fn filled(&mut self, word: Value, field: Value) -> Option<Value> {
        field.term()?;
        let width = self.range(field).unsigned_bits();
        match self.shape(word)? {
            (Kind::SignExtend(bits), [inner, ..]) if width < bits => {
                let inner = self.extract(inner, 0, bits);
                let inner = self.assembled(inner, field)?;
                Some(self.sign_extend(inner, bits))
            }
            (Kind::Concat(bits), [high, low, _]) if width <= bits => {
                let low = self.assembled(low, field)?;
                Some(self.concat(high, low, bits))
            }
            _ => None,
        }
    }

    /// `high | low`, when all of `high` lies above all of `low`.
    fn as_concat(&mut self, high: Value, low: Value) -> Option<Value> {
        let bits = self.range(high).zeros.trailing_ones();
        (bits < 64 && self.range(low).unsigned_bits() <= bits).then(|| {
            let high = self.extract(high, bits, 64 - bits);
            self.concat(high, low, bits)
        })
    }

    pub(super) fn rewrite_concat(&mut self, high: Value, low: Value, bits: u32) -> Value {
        if high.known().is_some() || low.known().is_some() {
            let high = self.scale(high, 1 << bits);
            return self.add(high, low);
        }
        if let (Some((condition, highs)), Some((same, lows))) =
            (self.as_choice(high), self.as_choice(low))
            && condition == same
        {
            let [then, otherwise] = [0, 1].map(|arm| Known(highs[arm] << bits | lows[arm]));
            return self.select(condition, then, otherwise);
        }
        match self.shape(high) {
            Some((Kind::Extract { low: from, bits: more }, [whole, ..]))
                if from >= bits && self.extract(whole, from - bits, bits) == low =>
            {
                self.extract(whole, from - bits, bits + more)
            }
            // Nesting to the right gives a sequence of bytes one term, in whichever order it was
            // put together.
            Some((Kind::Concat(more), [top, middle, _])) if bits + more < 64 => {
                let low = self.concat(middle, low, bits);
                self.concat(top, low, bits + more)
            }
            _ => self.intern(Node { kind: Kind::Concat(bits), operands: [high, low, Value::ZERO] }),
        }
    }

    pub(super) fn rewrite_extract(&mut self, value: Value, low: u32, bits: u32) -> Value {
        // Where the mask cuts nothing off, this is a plain shift.
        let is_shift = self.range(value).unsigned_bits() <= low + bits;
        if is_shift && low == 0 {
            return value;
        }
        if let Some(simpler) = self.simpler_extract(value, low, bits) {
            return simpler;
        }
        if let Some(quotient) = self.as_division(value, low) {
            return self.extract(quotient, 0, bits);
        }
        let bits = if is_shift { 64 - low } else { bits };
        self.intern(Node::unary(Kind::Extract { low, bits }, value))
    }

    fn simpler_extract(&mut self, value: Value, low: u32, bits: u32) -> Option<Value> {
        let (kind, [a, b, _]) = self.shape(value)?;
        let end = low + bits;
        match kind {
            Kind::Extract { bits: width, .. } if low >= width => Some(Value::ZERO),
            Kind::Extract { low: from, bits: width } => {
                Some(self.extract(a, from + low, bits.min(width - low)))
            }
            Kind::SignExtend(width) if end <= width => Some(self.extract(a, low, bits)),
            Kind::SignExtend(width) if low > 0 => {
                let from = low.min(width - 1);
                let kept = self.extract(a, from, width - from);
                let extended = self.sign_extend(kept, width - from);
                Some(self.extract(extended, 0, bits))
            }
            Kind::Concat(split) if end <= split => Some(self.extract(b, low, bits)),
            Kind::Concat(split) if low >= split => Some(self.extract(a, low - split, bits)),
            Kind::Concat(split) => {
                let (high, rest) = (self.extract(a, 0, end - split), self.extract(b, low, bits));
                Some(self.concat(high, rest, split - low))
            }
            Kind::Select => self.map_choice(value, |arm| arm >> low & low_mask(bits)),
            _ => self
                .extract_of_shifted(value, low, bits)
                .or_else(|| self.narrowed(value, end).map(|value| self.extract(value, low, bits))),
        }
    }

    /// Bits of `(x << shift) + offset`, where the offset does not reach into `x << shift`, or
    /// could have been added before the shift.
    fn extract_of_shifted(&mut self, value: Value, low: u32, bits: u32) -> Option<Value> {
        let (product, offset) = self.split_offset(value);
        let (x, scale) = self.split_scale(product);
        let shift = scale.trailing_zeros().min(low);
        if shift == 0 {
            return None;
        }
        let shifted_down = |constant: u64| AShr.apply(constant, shift.into());
        let product = self.scale(x, shifted_down(scale));
        let unshifted = self.offset(product, shifted_down(offset));
        Some(self.extract(unshifted, low - shift, bits))
    }

    pub(super) fn rewrite_sign_extend(&mut self, value: Value, bits: u32) -> Value {
        if let Some(extended) = self.map_choice(value, |arm| sign_extend(arm, bits)) {
            return extended;
        }
        let low_part = self.extract(value, 0, bits);
        if self.range(low_part).signed_bits() <= bits {
            return low_part;
        }
        let source = match self.shape(low_part) {
            Some((Kind::Extract { low: 0, .. }, [whole, ..])) => whole,
            _ => low_part,
        };
        if self.range(source).signed_bits() <= bits {
            return source;
        }
        self.intern(Node::unary(Kind::SignExtend(bits), source))
    }

    /// A simpler sum with the same low `bits`: in a chain of `addiw`, only the last one extends.
    /// An extension of anything but arithmetic stays, as the variable that the program compares.
    fn narrowed(&mut self, value: Value, bits: u32) -> Option<Value> {
        let (Kind::Binary(op @ (Add | Sub)), [a, b, _]) = self.shape(value)? else { return None };
        if b.known().is_some_and(|offset| offset & low_mask(bits) == 0) {
            return Some(a);
        }
        let bare = |operand: Value| match self.shape(operand) {
            Some((
                Kind::SignExtend(width) | Kind::Extract { low: 0, bits: width },
                [inner, ..],
            )) if width >= bits
                && matches!(self.shape(inner), Some((Kind::Binary(Add | Sub | Mul), _))) =>
            {
                inner
            }
            _ => operand,
        };
        let (x, y) = (bare(a), bare(b));
        ((x, y) != (a, b)).then(|| self.binary(op, x, y))
    }
}
