//! A whole state in little space: what differs from the first fork.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::expr::{Marks, Roots};
use crate::machine::{Cell, Machine, Spot};
use crate::os::{Guest, Process};
use crate::tuning::TUNING;

/// The words that any path has written since the first fork, as they were then.
pub type Firsts = BTreeMap<u64, Cell>;

/// A cell's forgotten bytes have a bit each, and hold zeros.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Entry {
    pub cell: Cell,
    pub forgotten: u8,
}

pub struct Sketch {
    /// Hashes of the calls and mappings, of the heap's blocks and of what is known of pointers, and
    /// the clock.
    pub surroundings: [u64; 4],
    pub process: Process,
    /// Every register, and each word that is not as it was first.
    pub entries: BTreeMap<Spot, Entry>,
    pub firsts: Rc<Firsts>,
}

impl Sketch {
    /// Where a count of instructions decides what runs next, that count is state too.
    pub fn can_show(machine: &Machine) -> bool {
        machine.hart().depth() <= TUNING.loops.calls && !machine.hart().is_preemptible()
    }

    pub fn new(guest: &Guest, entries: BTreeMap<Spot, Entry>, firsts: Rc<Firsts>) -> Self {
        let (machine, hart) = (&guest.machine, guest.machine.hart());
        let surroundings = [machine.context(), machine.heap_digest(), hart.lessons(), hart.clock()];
        Self { surroundings, process: guest.process.apart_from_draws(), entries, firsts }
    }

    pub fn is_in_same_call(&self, other: &Self) -> bool {
        self.surroundings[0] == other.surroundings[0]
    }

    /// The entries that differ in a later sketch. None if anything else does.
    pub fn changes(&self, later: &Self) -> Option<Vec<(Spot, [Entry; 2])>> {
        let entry = |sketch: &Self, spot: Spot| match (sketch.entries.get(&spot), spot) {
            (None, Spot::Word(address)) => Entry { cell: later.firsts[&address], forgotten: 0 },
            (entry, _) => *entry.expect("it has every register"),
        };
        let new = later.entries.keys().filter(|spot| !self.entries.contains_key(spot));
        let pairs =
            self.entries.keys().chain(new).map(|&it| (it, [entry(self, it), entry(later, it)]));
        let is_alike = self.surroundings == later.surroundings && self.process == later.process;
        is_alike.then(|| pairs.filter(|(_, [a, b])| a != b).collect())
    }
}

impl Roots for Sketch {
    fn mark(&self, marks: &mut Marks) {
        self.process.mark(marks);
        self.entries.values().for_each(|entry| entry.cell.bytes.mark(marks));
    }
}
