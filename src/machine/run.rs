//! The interpreter's loop: threaded code for as long as it can go, then one general step.

use super::code::{Item, Source};
use super::execute::Flow;
use super::{Byte, Machine, Step};
use crate::isa::{self, Insn, Op};

/// Something that is not the machine's to handle. `pc` is at the instruction that caused it.
pub enum Event {
    /// The given number of steps has been reached.
    Paused,
    /// The observer has asked for it.
    Stopped,
    SystemCall,
    Breakpoint,
    /// An instruction that user mode does not have.
    Privileged(Insn),
    Watched,
}

/// Follows a path one instruction at a time, which takes it off the fast path.
pub trait Observer {
    /// Calls deeper than this are not followed, and run at full speed.
    fn depth(&self) -> usize;

    /// The instruction at `pc` is about to be executed.
    fn executes(&mut self, _: &mut Machine, _: &Insn) {}

    /// The event at `pc` is about to be handled.
    fn handles(&mut self, _: &mut Machine, _: &Event) {}

    /// The path has come to `pc` from another instruction. True pauses it there.
    fn arrives(&mut self, machine: &mut Machine) -> bool;
}

impl Machine {
    /// Runs until an event, or until the end of the block in which `steps` reaches `until`.
    pub fn run(&mut self, until: u64, observer: Option<&mut (dyn Observer + '_)>) -> Step<Event> {
        self.core.floor = observer.as_ref().map_or(0, |it| it.depth().saturating_add(1));
        match observer {
            None => self.interpret::<false>(until, None),
            observer => self.interpret::<true>(until, observer),
        }
    }

    fn interpret<const OBSERVED: bool>(
        &mut self,
        until: u64,
        observer: Option<&mut (dyn Observer + '_)>,
    ) -> Step<Event> {
        let mut observer = observer.filter(|_| OBSERVED);
        let mut at = self.block(self.hart().pc)?;
        loop {
            // The block that reaches `until` is always ended here, so every tier pauses alike.
            let fuel = until.saturating_sub(self.hart().steps + 1);
            let before = (at, self.hart().steps);
            let is_followed = OBSERVED && self.hart().depth < self.core.floor;
            if !is_followed && !self.code.threaded.branches_on(at, self.hart().symbolic) {
                if self.core.slow_work >= self.code.schedule.due {
                    self.review_code();
                }
                at = self.code.threaded.run(&mut self.core, at, fuel);
            }
            let Source { pc, ordinal, duties, .. } = self.code.sources[at];
            let hart = &mut self.core.hart;
            if before != (at, hart.steps) {
                hart.refusals = 0;
            }
            hart.pc = pc;
            let (flow, length) = match self.code.sources[at].item {
                Item::Instruction(insn) => {
                    observer.iter_mut().for_each(|observer| observer.executes(self, &insn));
                    // A branch has no result to shade, and mostly no operand either.
                    let is_plain = matches!(insn.op, Op::Branch(_)) && duties.is_none();
                    match self.core.shadows.is_on && !(is_plain && self.hart().blurred == 0) {
                        true => (self.execute_shadowed(&insn, duties), insn.len),
                        false => (self.execute(&insn), insn.len),
                    }
                }
                Item::Watch if std::mem::take(&mut hart.watch_passed) => (Ok(Flow::Next), 0),
                Item::Watch => return Ok(Event::Watched),
                Item::FallThrough => (Ok(Flow::Jump(pc)), 0),
            };
            let next = pc + u64::from(length);
            let (exit, target) = match flow {
                Ok(Flow::Next) if !self.core.memory.code_changed => {
                    self.resume_at(next);
                    if length != 0 && observer.as_mut().is_some_and(|it| it.arrives(self)) {
                        self.account(at, ordinal + 1);
                        return Ok(Event::Stopped);
                    }
                    at += 1;
                    continue;
                }
                Ok(Flow::Next) => (None, next),
                Ok(Flow::Jump(target)) => (Some(0), target),
                Ok(Flow::Taken(target)) => (Some(1), target),
                Ok(Flow::NotTaken) => (Some(0), next),
                Ok(flow @ (Flow::SystemCall | Flow::Breakpoint | Flow::Privileged)) => {
                    self.account(at, ordinal);
                    return Ok(match (flow, self.code.sources[at].item) {
                        (Flow::Privileged, Item::Instruction(insn)) => Event::Privileged(insn),
                        (Flow::Breakpoint, _) => Event::Breakpoint,
                        _ => Event::SystemCall,
                    });
                }
                Err(stop) => {
                    self.account(at, ordinal);
                    return Err(stop);
                }
            };
            self.account(at, ordinal + u8::from(length != 0));
            self.resume_at(target);
            at = self.follow(at, exit)?;
            if length != 0 && observer.as_mut().is_some_and(|it| it.arrives(self)) {
                self.has_stopped_between_blocks = true;
                return Ok(Event::Stopped);
            }
            if self.hart().steps >= until {
                return Ok(Event::Paused);
            }
        }
    }

    /// Counts `executed` instructions, and covers the block up to and with entry `at`.
    #[inline]
    fn account(&mut self, at: usize, executed: u8) {
        self.core.hart.steps += u64::from(executed);
        let source = &mut self.code.sources[at];
        if !std::mem::replace(&mut source.is_covered, true) {
            let first = at - usize::from(source.ordinal);
            for source in &self.code.sources[first..=at] {
                if let Item::Instruction(_) = source.item {
                    self.coverage.visit(source.pc, None);
                }
            }
        }
    }

    /// The block at `pc`, which entry `from` has led to by its `exit`th way out.
    #[inline(always)]
    fn follow(&mut self, from: usize, exit: Option<usize>) -> Step<usize> {
        let pc = self.hart().pc;
        let Some(exit) = exit.filter(|_| !self.core.memory.code_changed) else {
            return self.block(pc);
        };
        self.code.threaded.warm(from);
        if let Some(linked) = self.code.threaded.link(from, exit) {
            return Ok(linked);
        }
        if let Source { item: Item::Instruction(Insn { op: Op::Branch(_), .. }), pc, .. } =
            self.code.sources[from]
        {
            self.coverage.visit(pc, Some(exit == 1));
        }
        let block = self.block(pc)?;
        self.code.threaded.set_link(from, exit, block);
        Ok(block)
    }

    /// Where one side of the branch at `pc` leads. Any other instruction leads to itself.
    pub fn successor(&self, taken: bool) -> u64 {
        let pc = self.hart().pc;
        let bytes: Vec<u8> = self.peek_bytes(pc..pc + 4).filter_map(Byte::known).collect();
        match isa::sweep(pc, &bytes).next() {
            Some((_, _, Some(insn @ Insn { op: Op::Branch(_), .. }))) => {
                pc.wrapping_add_signed(if taken { insn.imm } else { insn.len.into() })
            }
            _ => pc,
        }
    }

    /// Goes on at `pc` with a new instruction.
    #[inline]
    pub fn resume_at(&mut self, pc: u64) {
        (self.core.hart.pc, self.core.hart.refusals) = (pc, 0);
    }

    /// Goes on after the instruction of `length` bytes that an event was about.
    pub fn retire(&mut self, length: u8) {
        self.core.hart.steps += 1;
        self.resume_at(self.hart().pc + u64::from(length));
    }

    /// Lets the instruction at a watched address run.
    pub fn pass_watch(&mut self) {
        self.core.hart.watch_passed = true;
    }
}
