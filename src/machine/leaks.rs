//! Blocks that nothing points to when the program exits.
//!
//! Any eight bytes that hold an address in a block, or its end, count as a pointer to it, aligned or
//! not. So a leak may be missed, but what is reported is one.

use std::ops::Range;

use super::{Byte, Cause, Context, Fault, Kind, Machine, Step, Stop, Touch, heap};
use crate::expr::Value;
use crate::isa::Reg;

/// The global pointer and the thread pointer.
const ANCHORS: [Reg; 2] = [Reg::x(3), Reg::x(4)];

struct Search {
    /// By the index of the block. A freed block counts as reached.
    is_reached: Vec<bool>,
    /// The blocks whose contents are yet to be looked at.
    waiting: Vec<usize>,
}

impl Machine {
    /// Faults if the program has lost a block. `others` are the threads that are not running.
    pub fn check_leaks<'a>(&mut self, others: impl Iterator<Item = &'a Context>) -> Step {
        if self.heap.blocks.iter().all(|block| block.freed) {
            return Ok(());
        }
        self.footprint.note(|| Touch::Unknown);
        let is_reached = self.heap.blocks.iter().map(|block| block.freed).collect();
        let mut search = Search { is_reached, waiting: Vec::new() };
        // Once `main` has returned, what is left of its frames and registers holds nothing.
        let is_running = self.backtrace().any(|pc| self.modules.is_user_code(pc));
        for register in Reg::all().filter(|register| is_running || ANCHORS.contains(register)) {
            self.reach(self.hart().get(register), &mut search)?;
        }
        for &value in others.flat_map(Context::registers) {
            self.reach(value, &mut search)?;
        }
        let outermost = self.frames().next().filter(|_| !is_running).map(|frame| frame.sp);
        let sp = outermost.or(self.hart().get(Reg::SP).known());
        let dead = self.hart().stack.start
            ..sp.filter(|sp| self.hart().stack.contains(sp)).unwrap_or(self.hart().stack.start);
        for roots in [0..dead.start, dead.end..heap::AREA.start] {
            self.scan(roots, &mut search)?;
        }
        while let Some(index) = search.waiting.pop() {
            self.scan(self.heap.blocks[index].span(), &mut search)?;
        }
        let is_users = |index: &usize| {
            let stacks = self.heap.stacks.iter();
            let mut calls =
                stacks.flat_map(|stacks| stacks.backtrace(self.heap.blocks[*index].allocated));
            calls.any(|pc| self.modules.is_user_code(pc))
        };
        let unreached = (0..search.is_reached.len()).filter(|&index| !search.is_reached[index]);
        let lost: Vec<usize> = unreached.filter(is_users).collect();
        let Some(&last) = lost.last() else { return Ok(()) };
        // The one to name is one that no other holds. The latest depends most on the input.
        for &index in &lost {
            self.scan(self.heap.blocks[index].span(), &mut search)?;
        }
        let index = lost.iter().copied().rfind(|&index| !search.is_reached[index]).unwrap_or(last);
        Err(self.leak(index, lost.len() - 1).into())
    }

    fn leak(&mut self, index: usize, others: usize) -> Fault {
        let block = self.heap.blocks[index];
        let mut detail =
            format!("a heap block of {} bytes is lost", self.solver.example(block.size));
        if others > 0 {
            detail += &format!(", and {others} more");
        }
        self.at_block(Fault::new(Kind::Leak, None, detail), index, block.start)
    }

    fn scan(&mut self, range: Range<u64>, search: &mut Search) -> Step {
        for part in self.core.memory.touched(range.clone()) {
            // A page that was never made is as its file has it.
            let is_text = self.mapping(part.start).1.is_some_and(|it| it.execute && !it.write);
            if is_text || !self.core.memory.is_made(part.start) {
                continue;
            }
            let words = (part.start & !7..range.end.min(part.end + 7)).step_by(8);
            let bytes: Vec<Byte> = words.flat_map(|at| self.core.memory.word(at)).collect();
            for (offset, window) in bytes.windows(8).enumerate() {
                if could_be_pointer(window, offset % 8 == 0) {
                    let value = self.assemble(window);
                    self.reach(value, search)?;
                }
            }
        }
        Ok(())
    }

    /// An unknown pointer leads where the witness has it lead, on a path of its own for each block.
    /// Where the witness has it lead nowhere, that input at least shows the leak.
    fn reach(&mut self, pointer: Value, search: &mut Search) -> Step {
        if let Some(term) = pointer.term().filter(|&term| self.solver.terms.is_lazy(term)) {
            return Err(Stop::Needs(term, Cause::Test));
        }
        let address = self.solver.example(pointer);
        let Some(index) = self.heap.after(address).checked_sub(1) else { return Ok(()) };
        let span = self.heap.blocks[index].span();
        if address <= span.end && !search.is_reached[index] {
            let is_inside = self.solver.terms.is_within(pointer, span.start, span.end);
            self.decide(is_inside)?;
            search.is_reached[index] = true;
            search.waiting.push(index);
        }
        Ok(())
    }
}

/// Unaligned, only a term that was stored whole counts, lest every run of input bytes be tried.
fn could_be_pointer(bytes: &[Byte], is_aligned: bool) -> bool {
    match bytes {
        [.., Byte::Known(sixth), Byte::Known(0), Byte::Known(0)] => *sixth != 0,
        [.., Byte::Known(1..)] | [.., Byte::Known(1..), _] => false,
        [Byte::Of(first, 0), .., Byte::Of(last, 7)] if first == last => true,
        _ => is_aligned,
    }
}
