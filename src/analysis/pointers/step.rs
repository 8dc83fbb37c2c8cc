//! What one instruction does to the registers.

use super::Function;
use super::value::{Address, Base, OTHER, Table, Value};
use crate::isa::{self, Alu, Concrete, Cond, Insn, Op, Reg, Size};

const VLENB: i64 = 0xc22;

#[derive(Clone, PartialEq, Eq)]
pub struct State {
    pub registers: [Value; 32],
    /// The constant of the latest unsigned comparison, which bounds the index of a jump table.
    pub limit: Option<u64>,
    /// The instruction that has made the frame.
    pub prologue: Option<u64>,
    /// A bit for each register that may hold just the upper part of an address.
    pub uppers: u64,
}

impl State {
    pub fn at_entry(gp: Option<u64>) -> Self {
        let value = |register: Reg| match (register, gp) {
            (Reg::ZERO, _) => Value::Constant(0),
            (Reg::SP, _) => Value::Address(Address::exact(Base::Frame, 0)),
            (Reg::GP, Some(gp)) => Value::Address(Address::exact(Base::Image, gp as i64)),
            (Reg::GP | Reg::TP, _) => OTHER,
            _ if register.is_preserved() || register == Reg::RA => Value::Saved,
            _ => OTHER,
        };
        let registers = std::array::from_fn(|index| value(Reg::x(index as u8)));
        Self { registers, limit: None, prologue: None, uppers: 0 }
    }

    pub fn get(&self, register: Reg) -> Value {
        self.registers.get(register.index()).copied().unwrap_or(OTHER)
    }

    fn set(&mut self, register: Reg, value: Value) {
        if register == Reg::SP && value.frame_offset().is_none() {
            // Anything else than a move within the frame may be a switch to another stack.
            self.registers[Reg::SP.index()] =
                if value.is_on_stack() { Value::Dynamic } else { OTHER };
        } else if register != Reg::ZERO && !register.is_float() {
            self.registers[register.index()] = value;
        }
    }

    pub fn execute(&mut self, function: &mut impl Function, pc: u64, insn: &Insn) {
        if insn.is_call() {
            return self.call(insn);
        }
        if let Op::Branch(Cond::Ltu | Cond::Geu) = insn.op {
            self.limit = [insn.rs1, insn.rs2].into_iter().find_map(|it| match self.get(it) {
                Value::Constant(limit) => Some(limit as u64),
                _ => None,
            });
        }
        if insn.rd == Reg::SP && self.get(Reg::SP).frame_offset() == Some(0) {
            self.prologue = Some(pc);
        }
        self.uppers &= !insn.rd.bit();
        if let Op::Lui | Op::Auipc = insn.op {
            self.uppers |= insn.rd.bit();
        }
        let result = self.result(function, pc, insn);
        self.set(insn.rd, result);
    }

    pub fn result(&self, function: &mut impl Function, pc: u64, insn: &Insn) -> Value {
        let (a, b) = (self.get(insn.rs1), self.get(insn.rs2));
        match insn.op {
            Op::Lui if function.may_be_address(insn.imm as u64) => {
                Value::Address(Address::exact(Base::Absolute, insn.imm))
            }
            Op::Lui => Value::Constant(insn.imm),
            Op::Auipc => Value::Address(Address::exact(Base::Image, pc as i64).offset(insn.imm)),
            Op::Csr(..) if insn.imm == VLENB => Value::Constant(function.vector_bytes() as i64),
            Op::AluImm(op)
                if function.is_optimised() && is_choice(op, a, Value::Constant(insn.imm)) =>
            {
                Value::Choice
            }
            Op::Alu(op) if function.is_optimised() && is_choice(op, a, b) => Value::Choice,
            Op::AluImm(op) => arithmetic(op, a, Value::Constant(insn.imm)),
            Op::Alu(Alu::Add) => match [insn.rs1, insn.rs2].map(|it| self.is_frame_register(it)) {
                [true, false] => add_to_frame(a, b),
                [false, true] => add_to_frame(b, a),
                _ => a.add(b),
            },
            Op::Alu(op) => arithmetic(op, a, b),
            Op::Load(size, _) => match a.offset(insn.imm) {
                Value::Address(address) if address.base != Base::Frame => {
                    load(function, address, size)
                }
                _ => OTHER,
            },
            _ => OTHER,
        }
    }

    /// A function with variable arguments has its frame pointer below those that it saves.
    pub fn is_frame_register(&self, register: Reg) -> bool {
        let offset = self.get(register).frame_offset();
        matches!((register, offset), (Reg::SP, Some(_)) | (Reg::S0, Some(-64..=0)))
    }

    fn call(&mut self, insn: &Insn) {
        for register in (1..32).map(Reg::x).filter(|register| !register.is_preserved()) {
            let is_result = matches!(register, Reg::A0 | Reg::A1);
            self.set(register, if is_result { OTHER } else { Value::Dead });
        }
        // The routines of `-msave-restore` are called through `t0`, and move the stack pointer.
        if insn.rd == Reg::T0 {
            self.set(Reg::SP, OTHER);
        }
    }

    /// On the side of a branch where two registers are equal, a compiler may use either for both.
    pub fn equate(&mut self, insn: &Insn) {
        for (exact, other) in [(insn.rs1, insn.rs2), (insn.rs2, insn.rs1)] {
            if let (Value::Address(known), Value::Address(_)) = (self.get(exact), self.get(other))
                && known.is_exact()
            {
                self.set(other, Value::Address(known));
            }
        }
    }
}

/// gcc adds a part of an array's offset to the index, and that to the frame's register.
fn add_to_frame(frame: Value, index: Value) -> Value {
    match index {
        Value::Other(constant) => frame.offset(constant).add(OTHER),
        _ => frame.add(index),
    }
}

/// Whether the result is one of two numbers. An optimiser makes `c ? &a : &b` from such, without a
/// branch, where it knows the distance between the two.
fn is_choice(op: Alu, a: Value, b: Value) -> bool {
    use Value::{Choice, Constant};
    match (op, a, b) {
        (_, Constant(_), Constant(_)) => false,
        (_, Choice, Constant(_)) | (_, Constant(_), Choice) => true,
        (Alu::And | Alu::Or | Alu::Xor, Choice, Choice) => true,
        (Alu::And, _, Constant(mask)) => mask.count_ones() == 1,
        (Alu::Srl | Alu::Sra, _, Constant(63)) | (Alu::SrlW | Alu::SraW, _, Constant(31)) => true,
        (Alu::CzeroEqz | Alu::CzeroNez, Constant(_) | Choice, _) => true,
        _ => matches!(op, Alu::Slt | Alu::Sltu),
    }
}

fn arithmetic(op: Alu, a: Value, b: Value) -> Value {
    match (op, a, b) {
        (_, Value::Constant(a), Value::Constant(b)) => {
            Value::Constant(isa::alu(&mut Concrete, op, a as u64, b as u64) as i64)
        }
        (Alu::Add, ..) => a.add(b),
        // clang adds so, where it knows that the low bits of an address are clear.
        (Alu::Or, Value::Address(it), Value::Constant(0..16) | Value::Other(_))
        | (Alu::Or, Value::Other(_), Value::Address(it))
            if it.base != Base::Absolute =>
        {
            a.add(b)
        }
        (Alu::Sub, ..) => a.subtract(b),
        (Alu::AddW, Value::Entry(_), Value::Constant(0)) => a,
        // This is how a large number is made, and never an address.
        (Alu::AddW, Value::Address(upper), Value::Constant(lower))
            if upper.base == Base::Absolute && upper.is_exact() =>
        {
            Value::Constant(upper.at + lower)
        }
        (Alu::Sh1Add | Alu::Sh2Add | Alu::Sh3Add, ..) => b.add(a.forget()),
        (Alu::AddUw | Alu::Sh1AddUw | Alu::Sh2AddUw | Alu::Sh3AddUw, ..) => b.add(OTHER),
        (Alu::And, _, Value::Constant(..0)) if a.is_on_stack() => Value::Dynamic,
        (Alu::And | Alu::Sll | Alu::Mul, ..) if [a, b].contains(&Value::Distance) => {
            Value::Distance
        }
        _ => OTHER,
    }
}

fn load(function: &mut impl Function, from: Address, entry: Size) -> Value {
    let start = from.at as u64;
    match entry {
        Size::Word | Size::Double if !from.is_exact() => {
            Value::Entry(Table { start, entry, is_relative: false })
        }
        Size::Double if function.is_canary(start) => Value::Canary,
        Size::Double => function
            .linked_address(start)
            .map_or(OTHER, |it| Value::Address(Address::exact(Base::Image, it as i64))),
        _ => OTHER,
    }
}
