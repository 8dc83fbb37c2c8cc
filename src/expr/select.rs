//! Rewriting of if-then-else terms, which merging makes by the thousand.
//!
//! What both arms share is moved out, so a counter that was merged a hundred times is a sum of a
//! hundred conditions, not a tower that mentions itself twice on every floor.

use super::{Kind, Node, Terms, Value};
use crate::isa::BinaryOp::*;
use crate::isa::Values;
use Value::Known;

impl Terms {
    pub(super) fn rewrite_select(
        &mut self,
        condition: Value,
        then: Value,
        otherwise: Value,
    ) -> Value {
        if let Some((positive, 1)) = self.with_constant(condition, Xor) {
            return self.rewrite_select(positive, otherwise, then);
        }
        let arm = |value: Value, index: usize| match self.shape(value) {
            Some((Kind::Select, operands)) if operands[0] == condition => operands[index],
            _ => value,
        };
        match (condition, arm(then, 1), arm(otherwise, 2)) {
            (Known(0), ..) => otherwise,
            (Known(_), ..) => then,
            (_, then, otherwise) if then == otherwise => then,
            (_, Value::ONE, Value::ZERO) => condition,
            (_, Value::ZERO, Value::ONE) => self.not(condition),
            (_, then, otherwise) => self.hoisted(condition, then, otherwise).unwrap_or_else(|| {
                self.intern(Node { kind: Kind::Select, operands: [condition, then, otherwise] })
            }),
        }
    }

    /// `x op (condition ? a : b)` for `condition ? x op a : x op b`, where an arm may be `x` alone.
    fn hoisted(&mut self, condition: Value, then: Value, otherwise: Value) -> Option<Value> {
        let ((x, j), (y, k)) = (self.split_offset(then), self.split_offset(otherwise));
        if x == y && x != Value::ZERO {
            let offset = self.select(condition, Known(j), Known(k));
            return Some(self.add(x, offset));
        }
        for op in [Add, Sub, Or, Xor] {
            let beside = |whole: Value, part: Value| match self.operands(whole, op)? {
                (a, b) if a == part => Some(b),
                (a, b) => (b == part && op != Sub).then_some(a),
            };
            let (shared, arms) = match (beside(then, otherwise), beside(otherwise, then)) {
                (Some(more), _) => (otherwise, [more, Value::ZERO]),
                (_, Some(more)) => (then, [Value::ZERO, more]),
                _ => continue,
            };
            // Interned as it is: rewriting it again could recurse as deep as the guest likes.
            let more = match arms.map(Value::known) {
                [Some(_), Some(_)] => self.select(condition, arms[0], arms[1]),
                _ => self
                    .intern(Node { kind: Kind::Select, operands: [condition, arms[0], arms[1]] }),
            };
            return Some(self.binary(op, shared, more));
        }
        None
    }

    /// The condition and the arms of a choice between two constants.
    pub(super) fn as_choice(&self, value: Value) -> Option<(Value, [u64; 2])> {
        match self.shape(value)? {
            (Kind::Select, [condition, Known(then), Known(otherwise)]) => {
                Some((condition, [then, otherwise]))
            }
            _ => None,
        }
    }

    /// `function` of a choice between two constants, as such a choice.
    pub(super) fn map_choice(
        &mut self,
        value: Value,
        function: impl Fn(u64) -> u64,
    ) -> Option<Value> {
        let (condition, arms) = self.as_choice(value)?;
        Some(self.select(condition, Known(function(arms[0])), Known(function(arms[1]))))
    }
}
