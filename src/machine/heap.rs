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

use super::trace::Change;
use super::{Fault, Kind, Machine, Step};
use crate::expr::{Marks, Roots, Terms, Value};

/// Above every address that Linux hands out with 39-bit paging.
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
}

impl Block {
    pub fn span(&self) -> Range<u64> {
        self.start..self.start + self.most
    }

    pub fn digest(&self, terms: &Terms) -> u64 {
        let size = terms.structural_hash(self.size);
        FixedState::default().hash_one((self.start, size, self.least, self.most, self.freed))
    }
}

/// A freed block that still has its contents, or once had.
#[derive(Clone, Copy)]
pub struct Quarantined {
    index: usize,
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
}

impl Heap {
    /// The bytes that it takes to keep track of the blocks, freed ones too.
    pub fn footprint(&self) -> u64 {
        (self.blocks.len() * (size_of::<Block>() + size_of::<Change>())) as u64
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
    /// A new block of zeros, of at most `most` bytes. None when the addresses have run out.
    pub fn allocate(&mut self, size: Value, most: u64, alignment: u64) -> Option<u64> {
        let range = self.solver.range(size);
        let end = self.heap.blocks.last().map_or(AREA.start + (1 << 16), |last| last.span().end);
        let start = (end + GAP).checked_next_multiple_of(alignment.max(16))?;
        let most = range.high.min(most);
        (start < AREA.end - 2 * most).then(|| {
            let block = Block { start, size, least: range.low.min(most), most, freed: false };
            self.record(Change::Block(Some(block)));
            start
        })
    }

    /// The size of the live block at `address`, and a bound on it. If there is none, that is a
    /// fault of `function`, unless the check is off.
    pub fn live_block(&self, address: u64, function: &str) -> Step<Option<(Value, u64)>> {
        let block = self.heap.blocks[..self.heap.after(address)].last();
        let problem = match block.filter(|block| block.start == address) {
            Some(block) if !block.freed => return Ok(Some((block.size, block.most))),
            Some(_) => "a block that was already freed",
            None => "an address that is not the start of a heap block",
        };
        if !self.checks.has(Kind::InvalidFree) {
            return Ok(None);
        }
        Err(Fault::new(Kind::InvalidFree, None, format!("{function} of {problem}")).into())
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
        self.record(Change::Quarantined(Some(Quarantined { index, before, after })));
        let [first, end] = [before, after].map(|freed| {
            self.heap.quarantine.partition_point(|entry| entry.before + QUARANTINE < freed)
        });
        for at in first..end {
            self.discard(self.heap.blocks[self.heap.quarantine[at].index].span());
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
