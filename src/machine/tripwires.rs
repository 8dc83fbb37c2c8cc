//! Stretches of memory that hold unknown bytes, and tell whether any path has read them.
//!
//! The fast path never loads an unknown byte, so only the general accesses need to look here.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use super::Machine;

#[derive(Default)]
pub struct Tripwires {
    wires: Vec<(Range<u64>, Cell<bool>)>,
    /// The numbers of those that have been tripped and not yet taken.
    tripped: RefCell<Vec<usize>>,
}

impl Tripwires {
    /// Wires are numbered from 0, and must be laid at ascending addresses.
    pub fn lay(&mut self, range: Range<u64>) {
        self.wires.push((range, Cell::new(false)));
    }

    pub fn take_tripped(&mut self) -> Vec<usize> {
        self.tripped.take()
    }
}

impl Machine {
    #[inline]
    pub(super) fn trip(&self, address: u64, length: u64) {
        let end = address.saturating_add(length);
        if self.tripwires.wires.first().is_some_and(|(first, _)| first.start < end) {
            self.trip_within(address..end);
        }
    }

    /// String code loads whole aligned words, and so the start of whatever follows its string. A
    /// word that only reaches into a wire therefore counts only if a register points to that part.
    #[inline(never)]
    fn trip_within(&self, read: Range<u64>) {
        let Tripwires { wires, tripped } = &self.tripwires;
        let first = wires.partition_point(|(wire, _)| wire.end <= read.start);
        let near = wires[first..].iter().take_while(|(wire, _)| wire.start < read.end);
        for ((wire, is_tripped), number) in near.zip(first..) {
            let overlap = wire.start.max(read.start)..wire.end.min(read.end);
            let is_aligned_word = read.start.is_multiple_of(8) && read.end - read.start == 8;
            let is_meant = || {
                !is_aligned_word
                    || wire.contains(&read.start)
                    || self.hart().registers.iter().any(|word| overlap.contains(word))
            };
            if !is_tripped.get() && !overlap.is_empty() && is_meant() {
                is_tripped.set(true);
                tripped.borrow_mut().push(number);
            }
        }
    }
}
