//! The domain of [`Values`] that records what an instruction computes, for a host to translate.

use smallvec::SmallVec;

use super::context::SLOTS;
use crate::isa::{BinaryOp, Reg, Values, low_mask, sign_extend};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Constant(u64),
    Register(Reg),
    /// The result of an earlier node.
    Node(usize),
}

impl From<Reg> for Operand {
    fn from(register: Reg) -> Self {
        if register == Reg::ZERO { Self::Constant(0) } else { Self::Register(register) }
    }
}

#[derive(Clone, Copy)]
pub enum Node {
    Binary(BinaryOp, Operand, Operand),
    /// From 32 bits.
    SignExtend(Operand),
    Select([Operand; 3]),
}

impl Node {
    /// The earlier nodes that it reads.
    pub fn inputs(self) -> impl Iterator<Item = usize> {
        let operands = match self {
            Self::Binary(_, a, b) => [a, b, b],
            Self::SignExtend(a) => [a; 3],
            Self::Select(operands) => operands,
        };
        operands
            .into_iter()
            .filter_map(|it| if let Operand::Node(at) = it { Some(at) } else { None })
    }
}

#[derive(Default)]
pub struct Formula(SmallVec<[Node; 4]>);

impl Formula {
    fn push(&mut self, node: Node) -> Operand {
        self.0.push(node);
        Operand::Node(self.0.len() - 1)
    }

    /// Whether compiled code has room for its nodes.
    pub fn fits(&self) -> bool {
        self.0.len() <= SLOTS.min(u128::BITS as usize)
    }

    /// The nodes that node `result` depends on, and then itself, each with its index.
    pub fn steps(&self, result: usize) -> SmallVec<[(usize, Node); 4]> {
        let (mut steps, mut needed) = (SmallVec::new(), 1u128 << result);
        for (at, &node) in self.0[..=result].iter().enumerate().rev() {
            if needed >> at & 1 == 1 {
                node.inputs().for_each(|input| needed |= 1 << input);
                steps.push((at, node));
            }
        }
        steps.reverse();
        steps
    }
}

impl Values for Formula {
    type Value = Operand;

    fn constant(&mut self, value: u64) -> Operand {
        Operand::Constant(value)
    }

    fn binary(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Operand {
        use {BinaryOp::*, Operand::Constant};
        match (op, a, b) {
            (_, Constant(a), Constant(b)) => Constant(op.apply(a, b)),
            (Add | Mul | And | Or | Xor | Eq, Constant(_), _) => self.binary(op, b, a),
            (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Constant(0)) => a,
            (And | Mul, _, Constant(0)) => b,
            (Xor | Sub, ..) if a == b => Constant(0),
            _ => self.push(Node::Binary(op, a, b)),
        }
    }

    fn extract(&mut self, value: Operand, low: u32, bits: u32) -> Operand {
        let shifted = self.binary(BinaryOp::LShr, value, Operand::Constant(low.into()));
        self.binary(BinaryOp::And, shifted, Operand::Constant(low_mask(bits)))
    }

    fn sign_extend(&mut self, value: Operand, bits: u32) -> Operand {
        match value {
            Operand::Constant(word) => Operand::Constant(sign_extend(word, bits)),
            _ if bits == 32 => self.push(Node::SignExtend(value)),
            _ => {
                let unused = Operand::Constant((64 - bits).into());
                let raised = self.binary(BinaryOp::Shl, value, unused);
                self.binary(BinaryOp::AShr, raised, unused)
            }
        }
    }

    fn select(&mut self, condition: Operand, then: Operand, otherwise: Operand) -> Operand {
        self.push(Node::Select([condition, then, otherwise]))
    }
}
