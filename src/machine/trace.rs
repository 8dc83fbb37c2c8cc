//! The machine as a state of the [trace tree](crate::trail).

use hashbrown::HashSet;

use super::calls::Frame;
use super::heap::{Block, Quarantined};
use super::layout::Splice;
use super::{Machine, memory};
use crate::decide;
use crate::expr::{Marks, Roots};
use crate::trail::{self, Trailed, swap_top};
use crate::tuning::TUNING;

/// A change to anything but memory's contents.
pub enum Change {
    Frame(usize, Frame),
    Layout(Splice),
    Block(Option<Block>),
    Freed(usize),
    Quarantined(Option<Quarantined>),
    Grown(Box<Growth>),
}

/// What one epoch has added to the heap's lists. It stands for their entries, and for the freeing of
/// the new blocks, so that a loop of `malloc` and `free` adds nothing to the journal.
#[derive(Default)]
pub struct Growth {
    pub(super) blocks: usize,
    quarantined: usize,
    /// While it is not in effect: what was added, last first.
    undone: (Vec<Block>, Vec<Quarantined>),
}

#[derive(Default)]
pub struct Segment {
    pub(super) words: Vec<memory::Entry>,
    pub(super) changes: Vec<Change>,
    pub(super) facts: decide::Segment,
    /// The number of word and frame entries when there were last no repeats among them.
    compacted: usize,
}

impl Segment {
    /// Keeps only the first entry of each frame, and of each word that is not as it was. So a path
    /// that is set aside again and again takes no more memory than it has changed. The segment must
    /// be the last one in effect.
    fn compact(&mut self, memory: &memory::Memory) {
        let len = |segment: &Self| segment.words.len() + segment.changes.len();
        if len(self) > 2 * self.compacted + 1024 {
            let (mut words, mut frames) = (HashSet::new(), HashSet::new());
            self.words.retain(|entry| words.insert(entry.address) && !memory.holds(entry));
            self.changes.retain(
                |change| !matches!(change, Change::Frame(depth, _) if !frames.insert(*depth)),
            );
            self.compacted = len(self);
        }
    }
}

impl trail::Segment for Segment {
    fn append(&mut self, later: &mut Self) {
        trail::Segment::append(&mut self.words, &mut later.words);
        trail::Segment::append(&mut self.changes, &mut later.changes);
        self.facts.append(&mut later.facts);
    }

    fn clear(&mut self) {
        trail::Segment::clear(&mut self.words);
        trail::Segment::clear(&mut self.changes);
        self.facts.clear();
        self.compacted = 0;
    }
}

impl Machine {
    pub(super) fn record(&mut self, mut change: Change) {
        self.swap(&mut change);
        if self.core.memory.is_journalling() {
            match change {
                Change::Block(_) => self.growth.blocks += 1,
                Change::Quarantined(_) => self.growth.quarantined += 1,
                Change::Freed(index) if index + self.growth.blocks >= self.heap.blocks.len() => {}
                _ => self.journal.push(change),
            }
        }
    }

    fn swap_growth(&mut self, growth: &mut Growth) {
        let (blocks, quarantined) = &mut growth.undone;
        if blocks.is_empty() && quarantined.is_empty() {
            for _ in 0..growth.blocks {
                blocks.extend(self.heap.blocks.last());
                self.swap(&mut Change::Block(None));
            }
            let kept = self.heap.quarantine.len() - growth.quarantined;
            quarantined.extend(self.heap.quarantine.drain(kept..).rev());
        } else {
            let (blocks, quarantined) = std::mem::take(&mut growth.undone);
            blocks.into_iter().rev().for_each(|block| self.swap(&mut Change::Block(Some(block))));
            self.heap.quarantine.extend(quarantined.into_iter().rev());
        }
    }

    fn swap(&mut self, change: &mut Change) {
        match change {
            Change::Frame(depth, frame) => self.core.calls.swap(*depth, frame),
            Change::Layout(splice) => {
                self.layout.swap(splice);
                self.core.memory.close(splice.changed.clone());
            }
            Change::Block(block) => {
                let moved = block.as_ref().or(self.heap.blocks.last());
                self.heap.digest ^= moved.map_or(0, |block| block.digest(&self.solver.terms));
                swap_top(&mut self.heap.blocks, block);
                let new = self.heap.blocks.last().filter(|_| block.is_none());
                self.core.shadows.set_blocks(self.heap.blocks.len(), new);
                block.iter().for_each(|gone| self.core.memory.close(gone.span()));
            }
            Change::Freed(index) => {
                let block = &mut self.heap.blocks[*index];
                self.heap.digest ^= block.digest(&self.solver.terms);
                block.freed = !block.freed;
                self.core.shadows.set_freed(*index, block.freed);
                self.heap.digest ^= block.digest(&self.solver.terms);
                self.core.memory.close(block.span());
            }
            Change::Quarantined(entry) => swap_top(&mut self.heap.quarantine, entry),
            Change::Grown(growth) => self.swap_growth(growth),
        }
    }

    /// Frees the terms that neither the machine nor `holders` keeps.
    pub fn collect(&mut self, holders: impl FnOnce(&mut Marks)) {
        self.solver.collect(|marks| {
            holders(marks);
            self.core.hart.mark(marks);
            self.core.memory.mark(marks);
            self.core.shadows.mark(marks);
            self.heap.blocks.mark(marks);
        });
    }
}

impl Trailed for Machine {
    type Segment = Segment;

    fn seal(&mut self, segment: &mut Segment) {
        self.core.memory.seal(&mut segment.words);
        segment.changes.append(&mut self.journal);
        if self.growth.blocks + self.growth.quarantined > 0 {
            segment.changes.push(Change::Grown(Box::new(std::mem::take(&mut self.growth))));
        }
        segment
            .changes
            .extend(self.core.calls.seal().map(|(depth, old)| Change::Frame(depth, old)));
        self.solver.seal(&mut segment.facts);
        segment.compact(&self.core.memory);
    }

    fn undo(&mut self, segment: &mut Segment) {
        self.overhead += segment.words.len() as u64 * TUNING.cost.undone_word;
        self.core.close_windows();
        self.core.memory.swap_all(segment.words.iter_mut().rev());
        segment.changes.iter_mut().rev().for_each(|change| self.swap(change));
        self.solver.undo(&mut segment.facts);
    }

    fn redo(&mut self, segment: &mut Segment) {
        self.core.memory.swap_all(segment.words.iter_mut());
        segment.changes.iter_mut().for_each(|change| self.swap(change));
        self.solver.redo(&mut segment.facts);
    }
}

impl Roots for Segment {
    fn mark(&self, marks: &mut Marks) {
        self.words.mark(marks);
        self.facts.0.mark(marks);
        self.facts.1.mark(marks);
        for change in &self.changes {
            if let Change::Grown(growth) = change {
                growth.undone.0.mark(marks);
            }
        }
    }
}
