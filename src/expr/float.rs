//! Floating point. An operation is one node, which the cheap layers reason about as a number. Only
//! the SMT solver sees the circuit behind it.

use hashbrown::HashMap;

use super::{Kind, Node, Range, TermId, Terms, Value};
use crate::isa::{FloatOp, Operation, low_mask};

impl Terms {
    /// The result of an instruction and the flags that it raises, from the raw contents of its
    /// registers.
    pub fn float(&mut self, operation: Operation, registers: [Value; 3]) -> [Value; 2] {
        let operands = operation.operands(self, registers);
        let flags = match operation.op {
            FloatOp::SignCopy if operands[0] == operands[1] => {
                return [operation.register(self, operands[0]), Value::ZERO];
            }
            FloatOp::SignCopy | FloatOp::SignNegate | FloatOp::SignXor => Value::ZERO,
            _ => self.float_node(Kind::FloatFlags(operation), operands),
        };
        let result = self.float_node(Kind::Float(operation), operands);
        [operation.register(self, result), flags]
    }

    /// Whether any term has ever had floating point in it.
    pub fn has_floats(&self) -> bool {
        self.has_floats
    }

    pub(super) fn float_node(&mut self, kind: Kind, operands: [Value; 3]) -> Value {
        self.has_floats = true;
        match operands.map(Value::known) {
            [Some(a), Some(b), Some(c)] => Value::Known(self.apply(kind, [a, b, c])),
            _ => self.intern(Node { kind, operands }),
        }
    }

    /// A floating-point node as integer operations on the same operands. None for any other.
    pub fn encoded(&mut self, Node { kind, operands }: Node) -> Option<Value> {
        match kind {
            Kind::Float(operation) => Some(operation.encode(self, operands).0),
            Kind::FloatFlags(operation) => Some(operation.encode(self, operands).1),
            _ => None,
        }
    }

    /// The same values, with no floating-point node in them.
    pub fn without_floats(&mut self, roots: &[TermId]) -> Vec<Value> {
        let mut plain: HashMap<TermId, Value> = HashMap::new();
        for term in self.postorder(roots.iter().copied(), |_| false) {
            let Node { kind, operands: old } = *self.node(term);
            let operands = old.map(|it| it.term().map_or(it, |child| plain[&child]));
            let value = self.encoded(Node { kind, operands }).unwrap_or_else(|| {
                if operands == old { Value::Term(term) } else { self.rebuild(kind, operands) }
            });
            plain.insert(term, value);
        }
        roots.iter().map(|root| plain[root]).collect()
    }
}

impl Range {
    /// Of every result of the operation.
    pub(super) fn of_float(operation: Operation) -> Self {
        match (operation.op, operation.result_format()) {
            (_, Some(format)) => Self::wrapped(0, low_mask(format.bits())),
            (FloatOp::ToInteger(to), _) => {
                Self::wrapped(!low_mask(to.bits() - 1), low_mask(to.bits() - 1))
            }
            _ if operation.compares() => Self::wrapped(0, 1),
            _ => Self::ANY,
        }
    }
}
