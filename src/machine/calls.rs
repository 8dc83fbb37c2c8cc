//! The shadow stack: the calls in progress, by the link-register conventions of `jal` and `jalr`.
//!
//! A tail call is a plain jump and leaves no frame. A return that matches no frame on top, as
//! after `longjmp`, drops the frames that the stack pointer has left behind.

use std::mem;

use super::{Fault, Kind, Machine, Reason, Step};
use crate::analysis::{Code, Transfer};
use crate::expr::Value;
use crate::isa::{Reg, Size, decode};

/// More frames than an 8 MiB stack can hold: these calls use no stack, and will never return.
const MOST_FRAMES: usize = 1 << 20;
/// How far under the caller's stack pointer a function saves its return address.
const SAVE_AREA: u64 = 256;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Frame {
    pub return_to: u64,
    /// The stack pointer at the call.
    pub sp: u64,
    /// The length of the call instruction.
    pub length: u8,
}

/// Frames above a path's depth are leftovers, so a return changes nothing here.
#[derive(Default)]
pub struct Calls {
    /// Each with whether it has been journalled since the last seal.
    frames: Vec<(Frame, bool)>,
    journal: Vec<(usize, Frame)>,
}

impl Calls {
    #[inline(always)]
    pub fn put_fast(&mut self, depth: usize, frame: Frame) -> Option<()> {
        let (slot, true) = self.frames.get_mut(depth)? else { return None };
        *slot = frame;
        Some(())
    }

    /// Lets [`Calls::put_fast`] pass. False if the journal was not what stopped it.
    pub fn journal(&mut self, depth: usize) -> bool {
        let Some((frame, is_journalled @ false)) = self.frames.get_mut(depth) else { return false };
        *is_journalled = true;
        self.journal.push((depth, *frame));
        true
    }

    pub(super) fn all_mut(&mut self) -> &mut [(Frame, bool)] {
        &mut self.frames
    }

    pub(super) fn put(&mut self, depth: usize, frame: Frame) {
        self.frames.resize(self.frames.len().max(depth + 1), Default::default());
        if let (old, false) = mem::replace(&mut self.frames[depth], (frame, true)) {
            self.journal.push((depth, old));
        }
    }

    /// Where the innermost of `depth` calls returns to.
    #[inline(always)]
    pub fn expected(&self, depth: usize) -> Option<u64> {
        Some(self.frame(depth)?.return_to)
    }

    /// The innermost of `depth` calls.
    #[inline(always)]
    pub fn frame(&self, depth: usize) -> Option<&Frame> {
        Some(&self.frames.get(depth.wrapping_sub(1))?.0)
    }

    pub fn seal(&mut self) -> impl Iterator<Item = (usize, Frame)> {
        self.journal.drain(..).inspect(|&(depth, _)| self.frames[depth].1 = false)
    }

    pub fn swap(&mut self, depth: usize, frame: &mut Frame) {
        mem::swap(&mut self.frames[depth].0, frame);
    }
}

impl Machine {
    pub(super) fn frames(&self) -> impl DoubleEndedIterator<Item = &Frame> + ExactSizeIterator {
        self.core.calls.frames[..self.hart().depth].iter().map(|(frame, _)| frame)
    }

    /// The current instruction, then the calls that led to it, innermost first.
    pub fn backtrace(&self) -> impl Iterator<Item = u64> {
        let sites = self.frames().rev().map(|frame| frame.return_to - u64::from(frame.length));
        [self.hart().pc].into_iter().chain(sites)
    }

    /// Where the current function returns to, and the stack pointer that it was called with.
    pub fn caller(&self) -> Option<(u64, u64)> {
        self.frames().next_back().map(|frame| (frame.return_to, frame.sp))
    }

    /// The stack pointer with which the function was called that is so many calls out.
    pub(super) fn stack_at_call(&self, level: usize) -> Option<u64> {
        Some(self.frames().nth_back(level)?.sp)
    }

    /// A guess at where the current function was entered.
    pub fn entry(&mut self) -> u64 {
        self.entry_of(0).unwrap_or(self.hart().pc)
    }

    /// Where the function was entered that is so many calls out: by its symbol, or by the call.
    pub fn entry_of(&mut self, level: usize) -> Option<u64> {
        let (pc, call) = (self.backtrace().nth(level)?, self.backtrace().nth(level + 1));
        self.modules.function(pc).or_else(|| {
            let insn = self.instruction(call?)?;
            let Transfer::Call(callee) = Transfer::of(self, call?, &insn) else { return None };
            callee
        })
    }

    pub(super) fn enter(&mut self, return_to: u64, length: u8) -> Step {
        let sp = self.hart().get(Reg::SP).known().unwrap_or(0);
        if self.hart().depth >= MOST_FRAMES {
            return Err(Reason::CallDepth.into());
        }
        self.core.calls.put(self.core.hart.depth, Frame { return_to, sp, length });
        self.core.hart.depth += 1;
        Ok(())
    }

    /// The address that a return from the current function should go to, if the function is
    /// leaving the stack as it found it.
    pub(super) fn proper_return(&self) -> Option<u64> {
        let top = self.frames().next_back()?;
        (self.hart().get(Reg::SP) == Value::Known(top.sp)).then_some(top.return_to)
    }

    pub(super) fn leave(&mut self, target: u64) -> Step {
        if self.core.calls.expected(self.hart().depth) == Some(target) {
            self.core.hart.depth -= 1;
            return Ok(());
        }
        if self.has_moving_stacks {
            self.core.hart.depth = self.depth_of_caller(target).unwrap_or(0);
            return Ok(());
        }
        if self.checks.has(Kind::BadJump) && self.is_overwritten(target) {
            return Err(overwritten_return(target).into());
        }
        let mut is_nested = false;
        if let Value::Known(sp) = self.hart().get(Reg::SP) {
            // A handler's stack may lie anywhere, and is left for the thread's own.
            let stack = &self.hart().stack;
            let is_left = |at: u64| at <= sp || (stack.contains(&sp) && at > stack.end);
            let left = self.frames().rev().take_while(|frame| is_left(frame.sp)).count();
            // `longjmp` and exceptions go back into a caller, and leave only what that has called.
            let pointers = || self.frames().rev().take(left).map(|frame| frame.sp);
            is_nested = pointers().next_back() == Some(sp)
                && pointers().is_sorted()
                && pointers().all(|it| stack.contains(&it));
            self.core.hart.depth -= left;
        }
        self.core.hart.has_unwound |= !is_nested;
        Ok(())
    }

    /// How many calls lead to the one that returns to `target`. Its stack pointer is as it was,
    /// unless it is the call through `t0` that moves a stack.
    fn depth_of_caller(&mut self, target: u64) -> Option<usize> {
        const SEARCHED: usize = 256;
        let sp = self.hart().get(Reg::SP).known();
        let moves = self.instruction(target.wrapping_sub(4)).is_some_and(|call| call.rd == Reg::T0);
        let is_it = |frame: &Frame| frame.return_to == target && (moves || Some(frame.sp) == sp);
        let above = self.frames().rev().take(SEARCHED).position(is_it)?;
        Some(self.hart().depth - 1 - above)
    }

    /// Whether `target` has taken the place of the saved return address. `longjmp` and code that
    /// sets `ra` on purpose leave the saved address alone, or return to just after a call.
    fn is_overwritten(&mut self, target: u64) -> bool {
        let (Some(proper), Value::Known(sp)) = (self.proper_return(), self.hart().get(Reg::SP))
        else {
            return false;
        };
        let slots = (8..=SAVE_AREA).step_by(8).map(|below| sp.wrapping_sub(below));
        let mut saved = slots.filter_map(|slot| self.peek(slot, Size::Double).known());
        saved.find(|&word| word == proper || word == target) == Some(target)
            && !self.follows_call(target)
    }

    fn follows_call(&mut self, address: u64) -> bool {
        [2, 4].into_iter().any(|length: u8| {
            let bits = self.peek(address.wrapping_sub(length.into()), Size::Word).known();
            bits.and_then(|bits| decode(bits as u32))
                .is_some_and(|insn| insn.len == length && insn.is_call())
        })
    }
}

pub fn overwritten_return(target: u64) -> Fault {
    Fault::new(Kind::BadJump, None, format!("return address overwritten with {target:#x}"))
}
