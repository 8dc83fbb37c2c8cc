//! Switching between threads, and into and out of a signal handler.

use std::ops::Range;

use super::calls::Frame;
use super::shadow::Tag;
use super::vector::registers_beside;
use super::{Hart, Machine, Step};
use crate::expr::{Marks, Roots, Value};
use crate::isa::{Reg, Size, Values};

/// The bytes of a `struct sigcontext` that hold the pc, the registers and `fcsr`.
const SAVED: u64 = 64 * 8 + 4;
/// A spare word of it. A handler gets vector registers of its own, and this names the earlier ones.
const VECTORS: u64 = 66 * 8;

/// What a thread that is not running keeps of the machine.
#[derive(Clone, PartialEq, Eq)]
pub struct Context {
    registers: [Value; 64],
    tags: [Tag; 64],
    pc: u64,
    float_flags: Value,
    rounding: u64,
    vectors: u64,
    stack: Range<u64>,
    frames: Vec<Frame>,
}

impl Roots for Context {
    fn mark(&self, marks: &mut Marks) {
        self.registers.mark(marks);
        self.float_flags.mark(marks);
    }
}

impl Context {
    /// A new thread, for which the system call at `pc` has returned zero.
    pub fn cloned(self, stack: Range<u64>, thread_pointer: Option<u64>) -> Self {
        let mut new = Self { pc: self.pc + 4, frames: Vec::new(), ..self };
        let values = [(Reg::A0, Some(0)), (Reg::SP, Some(stack.end)), (Reg::x(4), thread_pointer)];
        for (register, value) in values.into_iter().filter_map(|(at, it)| Some((at.index(), it?))) {
            (new.registers[register], new.tags[register]) = (Value::Known(value), Tag::NONE);
        }
        Self { vectors: registers_beside(stack.end), stack, ..new }
    }

    /// The status is `fcsr`, as far as it is known.
    pub fn pc_and_status(&self) -> (u64, u64) {
        (self.pc, self.rounding << 5 | self.float_flags.known().unwrap_or(0))
    }

    pub fn registers(&self) -> &[Value] {
        &self.registers
    }
}

impl Hart {
    /// Whether another thread or a timer may interrupt the path at any instruction.
    pub fn is_preemptible(&self) -> bool {
        self.slice_end != u64::MAX
    }
}

impl Machine {
    pub fn save_context(&self) -> Context {
        let hart = self.hart();
        let mut registers = [Value::ZERO; 64];
        Reg::all().for_each(|register| registers[register.index()] = hart.get(register));
        Context {
            registers,
            tags: hart.tags,
            pc: hart.pc,
            float_flags: hart.float_flags,
            rounding: hart.rounding,
            vectors: hart.vectors,
            stack: hart.stack.clone(),
            frames: self.frames().copied().collect(),
        }
    }

    pub fn load_context(&mut self, context: &Context) {
        for (depth, &frame) in context.frames.iter().enumerate() {
            self.core.calls.put(depth, frame);
        }
        self.add_stack(self.hart().stack.clone());
        self.add_stack(context.stack.clone());
        let hart = &mut self.core.hart;
        for register in Reg::all() {
            hart.set(register, context.registers[register.index()]);
            hart.set_tag(register, context.tags[register.index()]);
        }
        (hart.float_flags, hart.rounding) = (context.float_flags, context.rounding);
        (hart.stack, hart.vectors) = (context.stack.clone(), context.vectors);
        (hart.depth, hart.reservation) = (context.frames.len(), None);
        hart.turn(context.pc);
        self.resume_at(context.pc);
    }

    /// Saves the hart at `address`, as Linux does for a handler. It then calls `handler` with its
    /// stack at `sp`, to return to `restorer`.
    pub fn interrupt(&mut self, address: u64, handler: u64, sp: u64, restorer: u64) -> Step {
        let pc = self.hart().pc;
        // The interrupted function gets a frame as if it had made a call of no length.
        self.enter(pc, 0)?;
        for register in Reg::all() {
            self.poke_tagged(
                address + 8 * register.index() as u64,
                Size::Double,
                self.tagged(register),
            );
        }
        self.poke(address, Size::Double, Value::Known(pc));
        let status =
            self.solver.terms.offset(self.core.hart.float_flags, self.core.hart.rounding << 5);
        self.poke(address + SAVED - 4, Size::Word, status);
        self.poke(address + VECTORS, Size::Double, Value::Known(self.hart().vectors));
        let hart = &mut self.core.hart;
        hart.vectors = registers_beside(sp);
        hart.set(Reg::SP, Value::Known(sp));
        hart.set(Reg::RA, Value::Known(restorer));
        hart.reservation = None;
        hart.turn(handler);
        self.enter(restorer, 0)?;
        self.resume_at(handler);
        Ok(())
    }

    /// Whether the handler has yet to be left that `interrupted` was saved for.
    pub fn is_handling(&self, interrupted: &Context) -> bool {
        let frame = self.frames().nth(interrupted.frames.len());
        frame.is_some_and(|frame| (frame.return_to, frame.length) == (interrupted.pc, 0))
    }

    /// Goes on with the hart that is saved at `address`, which the handler may have changed.
    pub fn resume_from(&mut self, address: u64) -> Step {
        let (pc, status) =
            (self.peek(address, Size::Double), self.peek(address + SAVED - 4, Size::Word));
        let rounding = self.solver.terms.extract(status, 5, 3);
        let vectors = self.peek(address + VECTORS, Size::Double).known().unwrap_or(0);
        let (pc, rounding) =
            (self.concretize(pc, "jump target")?, self.concretize(rounding, "rounding mode")?);
        for register in Reg::all() {
            let saved = self.peek_tagged(address + 8 * register.index() as u64, Size::Double);
            self.set_tagged(register, saved);
        }
        self.core.hart.float_flags = self.solver.terms.extract(status, 0, 5);
        // A handler may make it look as if the interrupted instruction had been a call.
        let ra = self.hart().get(Reg::RA);
        let is_over = |frame: &Frame| frame.return_to == pc || Value::Known(frame.return_to) != ra;
        let is_interrupted =
            self.frames().next_back().is_some_and(|it| it.length == 0 && is_over(it));
        let hart = &mut self.core.hart;
        (hart.rounding, hart.vectors, hart.reservation) = (rounding, vectors, None);
        hart.depth -= usize::from(is_interrupted);
        hart.steps += 1;
        hart.turn(pc);
        self.resume_at(pc & !1);
        Ok(())
    }
}
