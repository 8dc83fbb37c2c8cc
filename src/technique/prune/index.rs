//! The records of each place and calling context, in a decision tree.
//!
//! An inner node looks at one location. The records that have it are filed under its value, so a
//! state is compared in full with only a few of them.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashSet};

use super::record::Record;
use super::relevant::Cell;
use crate::expr::{Marks, Roots};
use crate::isa::Reg;
use crate::machine::{Byte, Machine, Shadow};
use crate::tuning::TUNING;

#[derive(Clone, Copy)]
enum Location {
    Register(Reg),
    Bytes { word: u64, mask: u8 },
}

fn hash_of(cell: Cell) -> u64 {
    let key = |(_, byte): (usize, Byte)| match byte {
        Byte::Known(byte) => u64::from(byte),
        Byte::Of(term, index) => (term.index() as u64 + 1) << 8 | u64::from(index),
    };
    cell.held().map(key).fold(0, |hash, key| FixedState::default().hash_one((hash, key)))
}

impl Location {
    fn in_state(self, machine: &Machine) -> u64 {
        match self {
            Self::Register(register) => {
                FixedState::default().hash_one(machine.hart().get(register))
            }
            Self::Bytes { word, mask } => {
                hash_of(Cell { mask, bytes: machine.word(word), shadow: Shadow::PLAIN })
            }
        }
    }

    fn in_record(self, record: &Record) -> Option<u64> {
        match self {
            Self::Register(register) => {
                let (_, value) = record.registers.iter().find(|it| it.0 == register)?;
                Some(FixedState::default().hash_one(value))
            }
            Self::Bytes { word, mask } => {
                let at = record.memory.binary_search_by_key(&word, |it| it.0).ok()?;
                let cell = record.memory[at].1;
                (cell.mask & mask == mask).then(|| hash_of(Cell { mask, ..cell }))
            }
        }
    }
}

enum Node {
    Leaf(Vec<Record>),
    /// The nodes for each value, and for the records without the location.
    Test(Location, HashMap<u64, usize>, usize),
}

#[derive(Default)]
pub struct Index {
    places: HashSet<u64>,
    /// By place and context.
    roots: HashMap<(u64, u64), usize>,
    nodes: Vec<Node>,
    pub bytes: usize,
}

impl Index {
    #[inline]
    pub fn has_place(&self, pc: u64) -> bool {
        self.places.contains(&pc)
    }

    fn new_leaf(&mut self) -> usize {
        self.bytes += 2 * size_of::<Node>();
        self.nodes.push(Node::Leaf(Vec::new()));
        self.nodes.len() - 1
    }

    pub fn insert(&mut self, pc: u64, context: u64, record: Record) {
        self.places.insert(pc);
        let root = self.roots.get(&(pc, context)).copied().unwrap_or_else(|| self.new_leaf());
        self.roots.insert((pc, context), root);
        self.bytes += record.bytes();
        let leaf = self.file(root, record);
        let Node::Leaf(records) = &mut self.nodes[leaf] else { return };
        if let Some(location) =
            Some(&records[..]).filter(|it| it.len() >= TUNING.prune.leaf).and_then(best_test)
        {
            let (records, rest) = (std::mem::take(records), self.new_leaf());
            self.nodes[leaf] = Node::Test(location, HashMap::new(), rest);
            records.into_iter().for_each(|record| _ = self.file(leaf, record));
        } else if records.len() > TUNING.prune.crowded_leaf {
            self.bytes -= records.remove(0).bytes();
        }
    }

    /// Puts a record in its leaf below `at`, and returns that.
    fn file(&mut self, mut at: usize, record: Record) -> usize {
        loop {
            let next = self.nodes.len();
            match &mut self.nodes[at] {
                Node::Leaf(records) => break records.push(record),
                Node::Test(location, values, rest) => {
                    at = location
                        .in_record(&record)
                        .map_or(*rest, |it| *values.entry(it).or_insert(next));
                }
            }
            if at == next {
                self.new_leaf();
            }
        }
        at
    }

    /// The first record for the machine's place and context that `matches`.
    pub fn find(
        &self,
        machine: &mut Machine,
        mut matches: impl FnMut(&Record, &mut Machine) -> bool,
    ) -> Option<&Record> {
        let mut work = vec![*self.roots.get(&(machine.hart().pc, machine.context()))?];
        while let Some(at) = work.pop() {
            match &self.nodes[at] {
                Node::Leaf(records) => {
                    match records.iter().rfind(|record| matches(record, machine)) {
                        None => {}
                        found => return found,
                    }
                }
                Node::Test(location, values, rest) => {
                    work.push(*rest);
                    work.extend(values.get(&location.in_state(machine)));
                }
            }
        }
        None
    }
}

/// The location of the latest record that has the most different values among them all.
fn best_test(records: &[Record]) -> Option<Location> {
    let latest = records.last()?;
    let registers = latest.registers.iter().map(|&(register, _)| Location::Register(register));
    let memory =
        latest.memory.iter().map(|&(word, cell)| Location::Bytes { word, mask: cell.mask });
    let variety = |location: Location| {
        let latest = records.iter().rev().take(2 * TUNING.prune.leaf);
        let mut values: Vec<u64> = latest.filter_map(|it| location.in_record(it)).collect();
        values.sort_unstable();
        values.dedup();
        (values.len(), location)
    };
    let (values, best) = registers.chain(memory).map(variety).max_by_key(|it| it.0)?;
    (values > 1).then_some(best)
}

impl Roots for Index {
    fn mark(&self, marks: &mut Marks) {
        for node in &self.nodes {
            if let Node::Leaf(records) = node {
                records.mark(marks);
            }
        }
    }
}
