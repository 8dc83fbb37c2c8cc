//! Integer instructions, by way of their [formulas](Formula).

use super::{Emitter, Label, Place, RAX, RCX, RDX, is_narrow};
use crate::isa::{self, Alu, BinaryOp, Insn, Op, Reg};
use crate::machine::compiled::formula::{Formula, Node, Operand};

const NODES: i32 = field!(context.nodes);

impl Emitter<'_> {
    pub(super) fn alu(&mut self, insn: Insn, op: Alu) {
        let second = match insn.op {
            Op::AluImm(_) => Operand::Constant(insn.imm as u64),
            _ => insn.rs2.into(),
        };
        let mut formula = Formula::default();
        let result = isa::alu(&mut formula, op, insn.rs1.into(), second);
        if !formula.fits() {
            return self.leave();
        }
        let reads = insn.rs1.bit() | insn.rs2.bit();
        let is_move = op == Alu::Add && matches!(result, Operand::Register(_));
        let moved =
            (is_move && self.expects_terms() && !self.is_plain(reads)).then(|| self.label());
        if let Some(moved) = moved {
            self.move_special(insn, moved);
        } else {
            self.require_plain(reads);
        }
        // Whether it is a fault is the interpreter's to say. So no formula divides by zero.
        if let Some(bits) = op.divisor_bits() {
            let (divisor, exit) = (self.in_host(self.place(insn.rs2), RAX), self.exit());
            match bits {
                32 => x64!(self ; test Rd(divisor), Rd(divisor) ; jz =>exit),
                _ => x64!(self ; test Rq(divisor), Rq(divisor) ; jz =>exit),
            }
        }
        if self.extras.has_shadows {
            self.shadow_alu(insn, op);
        }
        self.assign(insn.rd, &formula, result);
        if let Some(moved) = moved {
            x64!(self ; =>moved);
            self.may_be_special(insn.rd);
        }
    }

    /// Does the move and goes on at `moved`, if its source is special.
    fn move_special(&mut self, insn: Insn, moved: Label) {
        let source = insn.rs1.max(insn.rs2);
        let special = match self.extras.has_shadows {
            true => self.assist(self.routines.move_anything, moved),
            false => self.aside(move |it| {
                it.put(insn.rd, it.place(source));
                x64!(it ; bts r13, BYTE insn.rd.index() as i8 ; jmp =>moved);
            }),
        };
        self.jump_if_special(source.bit(), special);
    }

    pub(super) fn assign(&mut self, register: Reg, formula: &Formula, result: Operand) {
        let result = self.evaluate(formula, result, self.destination(register));
        self.set(register, result);
    }

    /// Each node is computed in `rax`, and stored if more than the next one needs it. The last is
    /// computed in `last`.
    pub(super) fn evaluate(&mut self, formula: &Formula, result: Operand, last: u8) -> Place {
        let Operand::Node(result) = result else { return self.operand(result, None) };
        let (steps, mut latest) = (formula.steps(result), None);
        for (index, &(at, node)) in steps.iter().enumerate() {
            let to = if at == result { last } else { RAX };
            let place = |operand| self.operand(operand, latest);
            match node {
                Node::Binary(op, a, b) => self.binary(op, to, place(a), place(b)),
                Node::SignExtend(a) => {
                    let from = self.in_host(place(a), RAX);
                    x64!(self ; movsxd Rq(to), Rd(from));
                }
                Node::Select(operands) => {
                    let [condition, then, otherwise] = operands.map(place);
                    self.load(RCX, condition);
                    self.load(RDX, otherwise);
                    self.load(to, then);
                    x64!(self ; test ecx, ecx ; cmovz Rq(to), rdx);
                }
            }
            let mut later = steps.iter().skip(index + 2).flat_map(|(_, node)| node.inputs());
            if later.any(|input| input == at) {
                self.store(NODES + 8 * at as i32, Place::Host(RAX));
            }
            latest = Some(at);
        }
        Place::Host(last)
    }

    fn operand(&self, operand: Operand, latest: Option<usize>) -> Place {
        match operand {
            Operand::Constant(word) => Place::Constant(word),
            Operand::Register(register) => self.place(register),
            Operand::Node(at) if Some(at) == latest => Place::Host(RAX),
            Operand::Node(at) => Place::Field(NODES + 8 * at as i32),
        }
    }

    /// Either operand may be in `to`, but none is in `rcx` or `rdx`.
    fn binary(&mut self, op: BinaryOp, to: u8, a: Place, b: Place) {
        use BinaryOp::*;
        match (op, a, b) {
            (And, _, Place::Constant(0xffff_ffff)) => {
                let from = self.in_host(a, RAX);
                x64!(self ; mov Rd(to), Rd(from));
            }
            (Add, Place::Host(from), Place::Constant(word)) if from != to && is_narrow(word) => {
                x64!(self ; lea Rq(to), [Rq(from) + word as i32]);
            }
            (Add | Mul | And | Or | Xor, ..) if b == Place::Host(to) => self.in_place(op, to, b, a),
            (Add, Place::Host(a), Place::Host(b)) if a != to => {
                x64!(self ; lea Rq(to), [Rq(a) + Rq(b)]);
            }
            (Sub, ..) if b == Place::Host(to) => {
                self.load(RCX, b);
                self.in_place(op, to, a, Place::Host(RCX));
            }
            (Add | Sub | Mul | And | Or | Xor, ..) => self.in_place(op, to, a, b),
            (Shl | LShr | AShr, ..) => self.shift(op, to, a, b),
            (Eq | ULess | SLess, ..) => {
                self.compare(a, b);
                match op {
                    Eq => x64!(self ; sete al),
                    ULess => x64!(self ; setb al),
                    _ => x64!(self ; setl al),
                }
                x64!(self ; movzx Rd(to), al);
            }
            (MulHigh | MulHighUnsigned | UDiv | URem | SDiv | SRem, ..) => self.wide(op, to, a, b),
        }
    }

    pub(super) fn compare(&mut self, a: Place, b: Place) {
        let left = self.in_host(a, RDX);
        operate!(self, cmp, left, b);
    }

    fn in_place(&mut self, op: BinaryOp, to: u8, a: Place, b: Place) {
        self.load(to, a);
        match op {
            BinaryOp::Add => operate!(self, add, to, b),
            BinaryOp::Sub => operate!(self, sub, to, b),
            BinaryOp::And => operate!(self, and, to, b),
            BinaryOp::Or => operate!(self, or, to, b),
            BinaryOp::Xor => operate!(self, xor, to, b),
            _ => {
                let factor = self.in_host(b, RCX);
                x64!(self ; imul Rq(to), Rq(factor));
            }
        }
    }

    fn shift(&mut self, op: BinaryOp, to: u8, a: Place, amount: Place) {
        if let Place::Constant(amount) = amount {
            let amount = (amount % 64) as i8;
            self.load(to, a);
            return match op {
                BinaryOp::Shl => x64!(self ; shl Rq(to), amount),
                BinaryOp::LShr => x64!(self ; shr Rq(to), amount),
                _ => x64!(self ; sar Rq(to), amount),
            };
        }
        let (from, amount) = (self.in_host(a, RDX), self.in_host(amount, RCX));
        match op {
            BinaryOp::Shl => x64!(self ; shlx Rq(to), Rq(from), Rq(amount)),
            BinaryOp::LShr => x64!(self ; shrx Rq(to), Rq(from), Rq(amount)),
            _ => x64!(self ; sarx Rq(to), Rq(from), Rq(amount)),
        }
    }

    /// The operations that the host does on `rdx:rax`.
    fn wide(&mut self, op: BinaryOp, to: u8, a: Place, b: Place) {
        self.load(RCX, b);
        self.load(RAX, a);
        match op {
            BinaryOp::MulHigh => x64!(self ; imul rcx),
            BinaryOp::MulHighUnsigned => x64!(self ; mul rcx),
            BinaryOp::UDiv | BinaryOp::URem => x64!(self ; xor edx, edx ; div rcx),
            _ => {
                // The host traps when a division by -1 overflows.
                let done = self.label();
                let negate = self.aside(move |it| x64!(it ; neg rax ; xor edx, edx ; jmp =>done));
                x64!(self ; cmp rcx, -1 ; je =>negate ; cqo ; idiv rcx ; =>done);
            }
        }
        let is_quotient = matches!(op, BinaryOp::UDiv | BinaryOp::SDiv);
        self.load(to, Place::Host(if is_quotient { RAX } else { RDX }));
    }
}
