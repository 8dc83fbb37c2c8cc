//! Where a function makes addresses of its own frame and of globals, and what it does with them.
//!
//! A running program cannot tell a loop's step from a variable's offset, since both are `addi`.
//! The function's graph can. Each register is followed as a base plus a constant plus, perhaps, an
//! index. What comes out is each place where such an address is indexed, or leaves the registers.

mod assigned;
mod graph;
mod step;
mod value;

pub use value::{Address, Base};

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Code, Place, Transfer, is_live};
use crate::isa::vector::{self, Operation, Pattern};
use crate::isa::{Alu, Insn, Op, Reg, Size};
use crate::program::Limit;
use graph::{Block, Outline};
use step::State;
use value::{Addend, OTHER, Table, Value};

/// A function that takes more is given up.
const MOST_PASSES: usize = 64;
const MOST_ROUNDS: usize = 32;
const LONGEST_TABLE: u64 = 1 << 12;

/// The function that is analysed, in its address space.
pub trait Function: Code {
    /// Whether a symbol says where it ends.
    fn is_bounded(&self) -> bool;

    /// True unless the debug information says otherwise.
    fn is_optimised(&self) -> bool;

    /// Whether the instruction at `pc` can be a part of it.
    fn holds(&self, pc: u64) -> bool;

    /// Whether the upper part of a global's address could be this number.
    fn may_be_address(&self, upper: u64) -> bool;

    /// The address that the loader has put at `slot`, if that is where it puts one.
    fn linked_address(&mut self, slot: u64) -> Option<u64>;

    /// Whether a variable starts out with a pointer to another, at or after `from`.
    fn holds_pointer(&mut self, from: Address) -> bool;

    /// Whether the stack protector's secret is kept there.
    fn is_canary(&self, address: u64) -> bool;

    /// `vlenb`, by which a frame with vectors grows.
    fn vector_bytes(&self) -> u64;

    /// A number in memory, sign-extended.
    fn constant(&mut self, address: u64, size: Size) -> Option<u64>;

    /// Whether both constants lie in one variable.
    fn is_one_variable(&self, a: Address, b: Address) -> bool;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// It is the address of a load or a store, with the instruction's offset.
    Access,
    /// The same, for a global at a constant offset from a pointer. `first` is that pointer.
    Member,
    /// It is an argument or a result, or else a pointer whose source will not be known any later.
    Passed,
    /// It is stored. The offset of the place is given if that is in the frame.
    Stored(Option<i64>),
}

pub struct Use {
    pub pc: u64,
    pub register: Reg,
    pub purpose: Purpose,
    /// None if it depends on the way here.
    pub address: Option<Address>,
    /// A register, and its offset from the stack pointer at the call.
    pub frame: Option<(Reg, i64)>,
}

impl Use {
    pub fn frame_constant(&self) -> Option<i64> {
        self.address.filter(|address| address.base == Base::Frame).map(|address| address.at)
    }
}

#[derive(Default)]
pub struct Pointers {
    pub uses: Vec<Use>,
    /// The instructions that may move the stack pointer down.
    pub growths: Vec<u64>,
    /// Each instruction at which ways meet, with the instructions before it.
    pub joins: Vec<(u64, Vec<u64>)>,
    /// The offsets from the stack pointer's lowest up to the saved registers.
    pub locals: Range<i64>,
    /// The offset that `s0` is first given, if it can be a frame pointer.
    pub frame_pointer: Option<i64>,
    /// Whether the frame is used for more than saving registers.
    pub uses_frame: bool,
    /// Whether it writes each byte of that before it reads it, and no other function can.
    pub writes_first: bool,
    /// The offset at which each store to the frame ends.
    pub stored_ends: Vec<i64>,
    /// The numbers and addresses of globals that are compared, subtracted, passed or stored.
    pub limits: Vec<Limit>,
    pub instructions: Vec<u64>,
    /// The offset of the stack protector's slot.
    pub canary: Option<i64>,
    /// By the instruction that makes the frame. With no symbols, a tail call brings in another.
    saves: BTreeMap<u64, Saves>,
}

/// What one prologue puts at the top of its frame.
#[derive(Default)]
struct Saves {
    lowest: i64,
    /// A bit for each argument register that is saved where it joins the arguments on the stack.
    arguments: u8,
}

/// How a register fares in a loop.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Course {
    Steady,
    Stepping,
    Lost,
}

struct Solution {
    blocks: Vec<Block>,
    /// At the start and the end of each block.
    states: Vec<[State; 2]>,
}

impl Pointers {
    /// None if the function is too large or too tangled.
    pub fn find(function: &mut impl Function, entry: u64, gp: Option<u64>) -> Option<Self> {
        let (mut outline, start) = (Outline::default(), State::at_entry(gp));
        outline.grow(function, entry)?;
        for _ in 0..MOST_ROUNDS {
            let solution = Solution::new(function, outline.blocks(entry), &start)?;
            if !solution.extend(function, &mut outline, entry)? {
                return Some(solution.read(function));
            }
        }
        None
    }

    /// Of the function whose variables reach highest, if tail calls have brought in several. There
    /// are none if the variable arguments of one lie among them: a `va_list` walks out of the frame.
    fn end_of_locals(&self) -> i64 {
        let list = |it: &Saves| -8 * i64::from(it.arguments.leading_ones());
        let end = self.saves.values().map(|it| it.lowest.min(list(it))).max().unwrap_or(0);
        if self.saves.values().any(|it| list(it) < end) { self.locals.start } else { end }
    }

    fn note_limit(&mut self, value: Value, is_compared: bool) {
        let value = match value {
            Value::Constant(number) if number > 0 => number,
            Value::Address(it) if it.base != Base::Frame && it.is_exact() => it.at,
            _ => return,
        };
        self.limits.push(Limit { value, is_compared });
    }

    fn note(&mut self, state: &State, pc: u64, register: Reg, purpose: Purpose, value: Value) {
        if let Purpose::Passed | Purpose::Stored(_) = purpose {
            self.note_limit(value, false);
        }
        let address = match value {
            Value::Address(address) if purpose != Purpose::Access || !address.is_exact() => {
                Some(address)
            }
            Value::Mixed if purpose != Purpose::Access => None,
            _ => return,
        };
        let is_frame = |&register: &Reg| state.is_frame_register(register);
        let holder = [Reg::SP, Reg::S0].into_iter().find(is_frame);
        let frame = holder.and_then(|it| Some((it, state.get(it).frame_offset()?)));
        self.uses_frame |= value.is_on_stack();
        self.uses.push(Use { pc, register, purpose, address, frame });
    }

    fn note_instruction(&mut self, state: &State, pc: u64, insn: &Insn, leaves: bool) {
        let place = state.get(insn.rs1).offset(insn.imm);
        if let Op::Load(..) | Op::Store(_) = insn.op {
            self.note(state, pc, insn.rs1, Purpose::Access, place);
            if let Value::Address(from) = state.get(insn.rs1)
                && from.base != Base::Frame
                && from.is_exact()
                && insn.imm > 0
                && (state.uppers | Reg::GP.bit()) & insn.rs1.bit() == 0
            {
                let member = Address { first: from.at, ..from.offset(insn.imm) };
                self.note(state, pc, insn.rs1, Purpose::Member, Value::Address(member));
            }
        }
        if let Op::Branch(_) | Op::Alu(Alu::Sub | Alu::SubW | Alu::Sltu) = insn.op {
            [insn.rs1, insn.rs2].into_iter().for_each(|it| self.note_limit(state.get(it), true));
        }
        if let Op::Vector(vector) = insn.op
            && let Operation::Transfer(vector::Transfer { pattern, .. }) = vector.operation()
        {
            let is_indexed = matches!(pattern, Pattern::Indexed { .. } | Pattern::Strided);
            self.uses_frame |= place.is_on_stack();
            self.note(
                state,
                pc,
                insn.rs1,
                Purpose::Access,
                if is_indexed { place.add(OTHER) } else { place },
            );
        }
        let mut outside = Saves::default();
        let saves = state.prologue.map_or(&mut outside, |pc| self.saves.entry(pc).or_default());
        if let (Op::Store(size), Some(slot)) = (insn.op, place.frame_offset()) {
            self.stored_ends.push(slot.wrapping_add_unsigned(size.bytes()));
            if insn.rs2.is_argument() && slot == 8 * (insn.rs2.index() as i64 - 18) {
                saves.arguments |= 1 << (insn.rs2.index() - 10);
            }
        }
        match (insn.op, state.get(insn.rs2), place.frame_offset()) {
            (Op::Store(Size::Double), Value::Saved, Some(slot)) => {
                saves.lowest = saves.lowest.min(slot);
            }
            (Op::Store(Size::Double), Value::Canary, slot @ Some(_)) => {
                (self.canary, self.uses_frame) = (self.canary.max(slot), true);
            }
            (Op::Store(Size::Double), value, slot) => {
                self.uses_frame |= slot.is_some();
                self.note(state, pc, insn.rs2, Purpose::Stored(slot), value);
            }
            (Op::Store(_), _, slot) => self.uses_frame |= slot.is_some(),
            (Op::Load(..), _, Some(slot)) => self.uses_frame |= slot < saves.lowest,
            _ => {}
        }
        if insn.is_call() || leaves {
            let count = if insn.is_return() { 2 } else { 8 };
            let arguments = (10..10 + count).map(Reg::x);
            for register in arguments.take_while(|&it| state.get(it) != Value::Dead) {
                self.note(state, pc, register, Purpose::Passed, state.get(register));
            }
        }
    }
}

impl Solution {
    fn new(function: &mut impl Function, blocks: Vec<Block>, start: &State) -> Option<Self> {
        let mut courses = vec![[Course::Steady; 32]; blocks.len()];
        let mut solution = Self { blocks, states: Vec::new() };
        for _ in 0..MOST_PASSES {
            solution.states.clear();
            for (index, courses) in courses.iter().enumerate() {
                let mut before = solution.arrival(function, index).unwrap_or(start.clone());
                for (number, value) in before.registers.iter_mut().enumerate() {
                    *value = courses[number].apply(*value, index, Reg::x(number as u8));
                }
                let mut after = before.clone();
                for (pc, insn) in &solution.blocks[index].instructions {
                    after.execute(function, *pc, insn);
                }
                solution.states.push([before, after]);
            }
            if !solution.revise(function, &mut courses) {
                return Some(solution);
            }
        }
        None
    }

    fn along(&self, (from, is_equal): (usize, bool)) -> State {
        let mut state = self.states[from][1].clone();
        if is_equal {
            state.equate(&self.blocks[from].last().1);
        }
        state
    }

    /// What follows a call that never returns is some other block, whose stack may differ.
    fn is_spurious(&self, from: usize, sp: Value) -> bool {
        matches!(self.blocks[from].transfer, Transfer::Call(_))
            && self.states[from][1].get(Reg::SP) != sp
    }

    /// The state at a block, by the edges from earlier ones.
    fn arrival(&self, function: &impl Function, index: usize) -> Option<State> {
        let earlier = || self.blocks[index].predecessors.iter().filter(|edge| edge.0 < index);
        let is_call = |from: usize| matches!(self.blocks[from].transfer, Transfer::Call(_));
        let sp = self.states[earlier().min_by_key(|edge| is_call(edge.0))?.0][1].get(Reg::SP);
        let ways = earlier().filter(|edge| !self.is_spurious(edge.0, sp));
        ways.map(|&edge| self.along(edge)).reduce(|mut state, other| {
            for (value, other) in state.registers.iter_mut().zip(other.registers) {
                *value = value.join(other, |a, b| function.is_one_variable(a, b));
            }
            state.uppers |= other.uppers;
            state.limit = state.limit.zip(other.limit).map(|(a, b)| a.max(b));
            state
        })
    }

    /// Takes back what the back edges show to be too hopeful. False if there is nothing.
    fn revise(&self, function: &impl Function, courses: &mut [[Course; 32]]) -> bool {
        let mut has_changed = false;
        for (index, block) in self.blocks.iter().enumerate() {
            let (head, old) = (&self.states[index][0], courses[index]);
            let back = block.predecessors.iter().filter(|edge| edge.0 >= index);
            for &edge in back.filter(|edge| !self.is_spurious(edge.0, head.get(Reg::SP))) {
                let pairs = head.registers.into_iter().zip(self.along(edge).registers);
                for (number, (value, again)) in pairs.enumerate() {
                    if old[number] != Course::Lost && !covers(function, value, again) {
                        let is_new = old[number] == Course::Steady;
                        courses[index][number] =
                            if is_new { Course::Stepping } else { Course::Lost };
                        has_changed = true;
                    }
                }
            }
        }
        has_changed
    }

    /// Adds the targets of indirect jumps, and failing that the code that nothing leads to, such as
    /// landing pads. False if there is nothing new.
    fn extend(
        &self,
        function: &mut impl Function,
        outline: &mut Outline,
        entry: u64,
    ) -> Option<bool> {
        let mut has_grown = false;
        for (block, [_, state]) in self.blocks.iter().zip(&self.states) {
            let (pc, insn) = block.last();
            let targets = match state.get(insn.rs1) {
                _ if block.transfer != Transfer::Jump(None) => continue,
                Value::Entry(table) => entries(function, table, state.limit),
                _ if state.get(Reg::SP).frame_offset() == Some(0) => continue,
                _ => outline.leaders().filter(|&leader| leader != entry).collect(),
            };
            for target in targets {
                has_grown |= outline.connect(pc, target);
                outline.grow(function, target)?;
            }
        }
        if has_grown || !function.is_bounded() {
            return Some(has_grown);
        }
        // An exception leaves from any call, so the stack and the saved registers are as at those.
        let calls = self.blocks.iter().filter(|it| matches!(it.transfer, Transfer::Call(_)));
        let calls: Vec<u64> = calls.map(|block| block.last().0).collect();
        while let Some(pad) = outline.first_gap(function, entry).filter(|_| !calls.is_empty()) {
            calls.iter().for_each(|&call| has_grown |= outline.connect(call, pad));
            outline.grow(function, pad)?;
        }
        Some(has_grown)
    }

    /// The registers that, where ways meet, come to hold the start of a local or something else.
    fn chosen_locals(
        &self,
        function: &mut impl Function,
        block: &Block,
        state: &State,
    ) -> Vec<Reg> {
        let mixed = (1..32).map(Reg::x).filter(|&register| state.get(register) == Value::Mixed);
        let is_chosen = |&register: &Reg| {
            let is_whole = |edge: &(usize, bool)| match self.states[edge.0][1].get(register) {
                Value::Address(it) if it.base == Base::Frame && it.is_exact() => {
                    function.is_one_variable(it, it) && !function.is_one_variable(it, it.offset(-1))
                }
                value => matches!(value, Value::Other(0) | Value::Constant(0)),
            };
            block.predecessors.iter().all(is_whole)
                && is_live(function, block.instructions[0].0, None, Place::Register(register))
        };
        mixed.filter(is_chosen).collect()
    }

    fn read(&self, function: &mut impl Function) -> Pointers {
        let mut pointers = Pointers::default();
        for (block, [before, _]) in self.blocks.iter().zip(&self.states) {
            let mut state = before.clone();
            if block.predecessors.len() > 1 {
                let ends = block.predecessors.iter().map(|edge| self.blocks[edge.0].last().0);
                pointers.joins.push((block.instructions[0].0, ends.collect()));
            }
            let mut loose = self.chosen_locals(function, block, before);
            for &(pc, ref insn) in &block.instructions {
                for register in loose.drain(..) {
                    pointers.note(&state, pc, register, Purpose::Passed, Value::Mixed);
                }
                if let (Op::Load(Size::Double, _), Value::Address(from)) =
                    (insn.op, state.get(insn.rs1).offset(insn.imm))
                    && from.base != Base::Frame
                    && !insn.rd.is_float()
                    && function.holds_pointer(from)
                {
                    loose.push(insn.rd);
                }
                let sp = state.get(Reg::SP);
                let leaves = match block.transfer {
                    _ if pc != block.last().0 => false,
                    Transfer::Jump(Some(to)) => !function.holds(to) && sp.frame_offset() == Some(0),
                    transfer => transfer == Transfer::Return,
                };
                pointers.note_instruction(&state, pc, insn, leaves);
                pointers.instructions.push(pc);
                state.execute(function, pc, insn);
                let new = state.get(Reg::SP);
                let rises = sp.frame_offset().is_some_and(|old| Some(old) <= new.frame_offset());
                if insn.rd == Reg::SP && sp.is_on_stack() && new.is_on_stack() && !rises {
                    pointers.growths.push(pc);
                }
                pointers.locals.start = pointers.locals.start.min(new.frame_offset().unwrap_or(0));
                if pointers.frame_pointer.is_none() && state.is_frame_register(Reg::S0) {
                    pointers.frame_pointer = state.get(Reg::S0).frame_offset();
                }
                pointers.uses_frame |= new == Value::Dynamic;
            }
        }
        pointers.writes_first = pointers.uses_frame && self.writes_before_reading(function);
        pointers.locals.end = pointers.end_of_locals();
        pointers
    }
}

impl Course {
    /// What a register holds at a loop's head, given what it holds on the way in.
    fn apply(self, value: Value, head: usize, register: Reg) -> Value {
        match (self, value) {
            (Self::Steady, _) | (_, Value::Dead | Value::Distance | Value::Dynamic) => value,
            _ if register == Reg::SP => {
                if value.is_on_stack() {
                    Value::Dynamic
                } else {
                    OTHER
                }
            }
            (Self::Stepping, Value::Address(Address { addend: Addend::Steps(..), .. })) => value,
            (Self::Stepping, Value::Address(address)) => {
                Value::Address(Address { addend: Addend::Steps(head as u32, register), ..address })
            }
            (Self::Stepping, _) if value != Value::Mixed => OTHER,
            _ => Value::Mixed,
        }
    }
}

/// Whether what is assumed at a loop's head holds again after a turn.
fn covers(function: &impl Function, head: Value, again: Value) -> bool {
    match (head, again) {
        (Value::Dead, _) => true,
        (Value::Address(a), Value::Address(b)) if a.base == b.base && !a.is_exact() => {
            let is_walk = matches!(a.addend, Addend::Steps(..)) && a.addend == b.addend;
            is_walk || a.is_like(b, |a, b| function.is_one_variable(a, b))
        }
        _ => head.join(again, |_, _| false) == head,
    }
}

fn entries(function: &mut impl Function, table: Table, limit: Option<u64>) -> Vec<u64> {
    let base = if table.is_relative { table.start } else { 0 };
    let target = |index: u64| {
        let at = table.start.wrapping_add(index * table.entry.bytes());
        let target = base.wrapping_add(function.constant(at, table.entry)?);
        (target.is_multiple_of(2) && function.holds(target)).then_some(target)
    };
    (0..=limit.unwrap_or(u64::MAX).min(LONGEST_TABLE)).map_while(target).collect()
}
