//! The blocks of the checked heap, which stands in for the C library's allocator.
//!
//! Blocks lie far from all mappings, with a gap between them, and no address is used twice. So an
//! access that is one byte out, or after `free`, is seen however late it comes. A block's size may
//! be unknown: it is then laid out for the largest, and accesses are checked against the term.
//!
//! A freed block keeps its contents for a while, as it would on a real heap, for the sake of a run
//! whose `use-after-free` check is off. Then they are discarded, which gives their pages back.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::FixedState;

use super::stacks::{Stack, Stacks};
use super::trace::Change;
use super::{Fault, Kind, Machine, Object, PAGE, Step};
use crate::expr::{Marks, Roots, Terms, Value};

/// No mapping is ever put here.
pub const AREA: Range<u64> = 1 << 40..1 << 46;
const GAP: u64 = 128;
/// How many bytes of freed blocks keep their contents.
const QUARANTINE: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Block {
    pub start: u64,
    pub size: Value,
    /// Bounds on the size.
    pub least: u64,
    pub most: u64,
    pub freed: bool,
    /// Whether its bytes count as written from the start.
    pub is_zeroed: bool,
    pub allocated: Stack,
}

impl Block {
    pub fn span(&self) -> Range<u64> {
        self.start..self.start + self.most
    }

    pub fn digest(&self, terms: &Terms) -> u64 {
        let size = terms.structural_hash(self.size);
        let Self { start, least, most, freed, is_zeroed, allocated, .. } = *self;
        FixedState::default().hash_one((start, size, least, most, freed, is_zeroed, allocated))
    }
}

/// A freed block that still has its contents, or once had.
#[derive(Clone, Copy)]
pub struct Quarantined {
    index: usize,
    freed: Stack,
    /// The bytes freed before it, and with it.
    before: u64,
    after: u64,
}

#[derive(Default)]
pub struct Heap {
    pub blocks: Vec<Block>,
    /// In the order of freeing.
    pub quarantine: Vec<Quarantined>,
    /// The digests of the blocks, combined so that adding one again takes it out.
    pub digest: u64,
    /// None where no finding is described, since paths could not merge if their stacks differed.
    pub stacks: Option<Stacks>,
}

impl Heap {
    /// The bytes that it takes to keep track of the blocks, freed ones too.
    pub fn footprint(&self) -> u64 {
        let freed = self.quarantine.len() * size_of::<Quarantined>();
        (self.blocks.len() * size_of::<Block>() + freed) as u64
    }

    /// The addresses of the blocks and the gaps around them.
    pub fn span(&self) -> Range<u64> {
        AREA.start..self.blocks.last().map_or(AREA.start, |last| last.span().end + (1 << 16))
    }

    /// The index of the first block that starts after `address`.
    pub fn after(&self, address: u64) -> usize {
        self.blocks.partition_point(|block| block.start <= address)
    }
}

impl Roots for Block {
    fn mark(&self, marks: &mut Marks) {
        self.size.mark(marks);
    }
}

impl Machine {
    /// From now on, a fault at a block says where that was allocated and freed.
    pub fn remember_allocations(&mut self) {
        self.heap.stacks.get_or_insert_default();
    }

    fn current_stack(&mut self) -> Stack {
        let Some(mut stacks) = self.heap.stacks.take() else { return Stack::default() };
        let stack = stacks.keep(self.backtrace());
        self.heap.stacks = Some(stacks);
        stack
    }

    /// Adds to `fault` that it is at `address`, in or near the `index`th block.
    pub(super) fn at_block(&mut self, fault: Fault, index: usize, address: u64) -> Fault {
        let Heap { blocks, quarantine, stacks, .. } = &self.heap;
        let block = blocks[index];
        let backtrace = |stack| stacks.as_ref().map_or(Vec::new(), |it| it.backtrace(stack));
        // Only a fault that is described is worth the search.
        let is_freed = block.freed && stacks.is_some();
        let freed = is_freed.then(|| quarantine.iter().rfind(|entry| entry.index == index));
        let (size, offset) = (self.solver.example(block.size), address.wrapping_sub(block.start));
        Fault {
            object: Some(Object { name: None, size, offset: offset as i64 }),
            allocated: backtrace(block.allocated),
            freed: freed.flatten().map_or(Vec::new(), |entry| backtrace(entry.freed)),
            ..fault
        }
    }

    /// A new block of zeros, of at most `most` bytes. None when the addresses have run out.
    pub fn allocate(&mut self, size: Value, most: u64, alignment: u64) -> Option<u64> {
        let range = self.solver.range(size);
        let end = self.heap.blocks.last().map_or(AREA.start + (1 << 16), |last| last.span().end);
        let start = (end + GAP).checked_next_multiple_of(alignment.max(16))?;
        let most = range.high.min(most);
        (start < AREA.end - 2 * most).then(|| {
            let (least, allocated) = (range.low.min(most), self.current_stack());
            let block =
                Block { start, size, least, most, freed: false, is_zeroed: false, allocated };
            self.record(Change::Block(Some(block)));
            start
        })
    }

    /// A block that the program has not asked for, and so cannot leak.
    pub fn provide(&mut self, size: u64) -> Option<u64> {
        let stacks = self.heap.stacks.take();
        let start = self.allocate(Value::Known(size), size, 1);
        self.heap.stacks = stacks;
        start
    }

    /// Lets the zeros of the block that has just been allocated count as written.
    pub fn zero_newest(&mut self) {
        if let Some(block) = self.heap.blocks.last_mut() {
            self.heap.digest ^= block.digest(&self.solver.terms);
            block.is_zeroed = true;
            self.heap.digest ^= block.digest(&self.solver.terms);
        }
    }

    /// Copies `length` bytes of the block at `old` to the one that has just been allocated at `new`.
    pub fn move_block(&mut self, new: u64, old: u64, length: u64) {
        // Marking all the zeros of a large block as written would make each of its pages.
        if length > 16 * PAGE && !self.starts_unwritten(old) {
            self.zero_newest();
        }
        self.copy(new, old, length);
    }

    /// The size of the live block at `address`, and a bound on it. If there is none, that is a
    /// fault of `function`, unless the check is off.
    pub fn live_block(&mut self, address: u64, function: &str) -> Step<Option<(Value, u64)>> {
        let after = self.heap.after(address);
        let block = self.heap.blocks[..after].last();
        let problem = match block.filter(|block| block.start == address) {
            Some(block) if !block.freed => return Ok(Some((block.size, block.most))),
            Some(_) => "a block that was already freed",
            None => "an address that is not the start of a heap block",
        };
        if !self.checks.has(Kind::InvalidFree) {
            return Ok(None);
        }
        let fault = Fault::new(Kind::InvalidFree, None, format!("{function} of {problem}"));
        let is_inside = block.is_some_and(|block| address <= block.span().end);
        Err(if is_inside { self.at_block(fault, after - 1, address) } else { fault }.into())
    }

    pub fn is_heap(&self, address: u64) -> bool {
        self.heap.span().contains(&address)
    }

    /// Frees the live block at `address`, and discards the contents of those freed long enough ago.
    pub fn free(&mut self, address: u64) {
        let index = self.heap.after(address) - 1;
        self.record(Change::Freed(index));
        let before = self.heap.quarantine.last().map_or(0, |last| last.after);
        let after = before + self.solver.range(self.heap.blocks[index].size).low + GAP;
        let freed = self.current_stack();
        self.record(Change::Quarantined(Some(Quarantined { index, freed, before, after })));
        let [first, end] = [before, after].map(|freed| {
            self.heap.quarantine.partition_point(|entry| entry.before + QUARANTINE < freed)
        });
        for at in first..end {
            let Range { start, end } = self.heap.blocks[self.heap.quarantine[at].index].span();
            self.discard(start..end.next_multiple_of(8));
        }
    }

    /// Marks the live block at `address` as freed, and leaves its contents.
    pub fn release(&mut self, address: u64) {
        self.record(Change::Freed(self.heap.after(address) - 1));
    }

    /// Takes back the freeing of the block at `address`.
    pub fn revive(&mut self, address: u64) {
        self.release(address);
    }
}
