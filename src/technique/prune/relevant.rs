//! Relevant location sets, by slicing a finished stretch backwards.
//!
//! The paper keeps line coverage, so it starts from the branches that control uncovered code. Bugs
//! must be kept too, so here every address, divisor, jump target and system call is relevant, and
//! so is every branch but those of a hammock that is covered, cannot fail, and cannot write what is
//! relevant after it. That last test is the paper's control dependence where the path made the
//! write, and its potential dependence where another way through the hammock would have.

use std::ops::Range;

use hashbrown::HashMap;

use super::constants::{ConstantSet, Constants};
use super::log::{Class, Log, Passage};
use crate::decide::InputSet;
use crate::expr::{Marks, Roots, TermId};
use crate::isa::Reg;
use crate::machine::{Byte, HEAP_AREA, Kind, Machine, Shadow, Tag, Touch, Word, words};

/// Some bytes of an aligned word, and what they held.
#[derive(Clone, Copy)]
pub struct Cell {
    pub mask: u8,
    pub bytes: Word,
    pub shadow: Shadow,
}

impl Cell {
    pub fn held(&self) -> impl Iterator<Item = (usize, Byte)> {
        self.bytes.into_iter().enumerate().filter(|(at, _)| self.mask >> at & 1 == 1)
    }

    fn agrees_with(&self, word: &Word) -> bool {
        self.held().all(|(at, byte)| word[at] == byte)
    }

    /// Whether the machine has the same at the aligned `address`.
    pub fn is_at(&self, machine: &Machine, address: u64) -> bool {
        let [own, now] = [self.shadow, machine.shadow(address)];
        self.agrees_with(&machine.word(address))
            && (own.written ^ now.written) & self.mask == 0
            && own.tag == now.tag
    }
}

impl Roots for Cell {
    fn mark(&self, marks: &mut Marks) {
        self.held().for_each(|(_, byte)| byte.mark(marks));
    }
}

/// What the future of a path depends on, at some point of it.
#[derive(Clone, Default)]
pub struct Relevant {
    pub registers: u64,
    pub memory: HashMap<u64, Cell>,
    pub constants: ConstantSet,
    /// The inputs whose constraints count.
    pub inputs: InputSet,
    pub heap: bool,
    pub process: bool,
    pub lessons: bool,
    /// Once a branch has been passed over, what it may depend on must at least be written. These
    /// are such bytes, by word.
    pub written: Option<HashMap<u64, u8>>,
    /// It may depend on anything.
    pub is_unknown: bool,
}

impl Relevant {
    pub fn unknown() -> Self {
        Self { is_unknown: true, ..Self::default() }
    }

    pub fn add_cell(&mut self, word: u64, new: Cell) {
        let cell = self.memory.entry(word).or_insert(new);
        new.held().for_each(|(at, byte)| cell.bytes[at] = byte);
        cell.mask |= new.mask;
        cell.shadow.written = cell.shadow.written & !new.mask | new.shadow.written & new.mask;
        // A store to another part of the word may have come between the two, and taken the tag.
        if new.shadow.tag != Tag::NONE {
            cell.shadow.tag = new.shadow.tag;
        }
    }

    /// Adds the set of another future from the same point.
    pub fn absorb(&mut self, mut other: Self) {
        if other.memory.len() > self.memory.len() {
            std::mem::swap(&mut self.memory, &mut other.memory);
        }
        for (word, cell) in other.memory {
            let agrees =
                |own: &Cell| Cell { mask: own.mask & cell.mask, ..cell }.agrees_with(&own.bytes);
            debug_assert!(
                self.memory.get(&word).is_none_or(agrees),
                "a write has left no footprint"
            );
            self.add_cell(word, cell);
        }
        self.registers |= other.registers;
        self.constants.absorb(&other.constants);
        self.inputs.absorb(&other.inputs);
        self.heap |= other.heap;
        self.process |= other.process;
        self.lessons |= other.lessons;
        if let Some(other) = other.written {
            let written = self.written.get_or_insert_default();
            other.into_iter().for_each(|(word, mask)| *written.entry(word).or_default() |= mask);
        }
        self.is_unknown |= other.is_unknown;
        if self.is_unknown {
            *self = Self::unknown();
        }
    }

    pub fn add_term(&mut self, machine: &Machine, term: TermId) {
        self.inputs.add(&machine.solver.terms.inputs_of(term));
    }

    fn overlaps(&self, range: &Range<u64>) -> bool {
        words(range.clone())
            .any(|(word, mask)| self.memory.get(&word).is_some_and(|it| it.mask & mask != 0))
    }

    /// Only the stack and the heap start out unwritten.
    fn require_written(&mut self, machine: &Machine, word: u64, mask: u8) {
        if let Some(written) = &mut self.written
            && (machine.stacks_at(word) > 0 || HEAP_AREA.contains(&word))
        {
            *written.entry(word).or_default() |= mask;
        }
    }

    fn needs_written(&self, range: &Range<u64>) -> bool {
        let needed = |word| self.written.as_ref().and_then(|it| it.get(&word).copied());
        words(range.clone()).any(|(word, mask)| needed(word).unwrap_or(0) & mask != 0)
    }

    fn remove(&mut self, range: &Range<u64>) {
        if let Some(written) = &mut self.written {
            let mut remove = |(word, mask): (u64, u8)| {
                if let hashbrown::hash_map::Entry::Occupied(mut entry) = written.entry(word) {
                    *entry.get_mut() &= !mask;
                    if *entry.get() == 0 {
                        entry.remove();
                    }
                }
            };
            // Past that, the bytes stay required, which only makes a match rarer.
            words(range.clone()).take(1 << 12).for_each(&mut remove);
        }
        // A mapping can be far larger than the set.
        if (range.end - range.start) / 8 > self.memory.len() as u64 + 64 {
            return self.memory.retain(|&word, cell| {
                let part = word.max(range.start)..range.end.min(word + 8);
                part.for_each(|address| cell.mask &= !(1 << (address - word)));
                cell.mask != 0
            });
        }
        for (word, mask) in words(range.clone()) {
            if let hashbrown::hash_map::Entry::Occupied(mut cell) = self.memory.entry(word) {
                cell.get_mut().mask &= !mask;
                if cell.get().mask == 0 {
                    cell.remove();
                }
            }
        }
    }

    /// From the end of the stretch to its start.
    pub fn slice(&mut self, log: &Log, machine: &Machine, constants: &mut Constants) {
        let (mut at, mut end) = (log.steps.len(), log.touches.len());
        while at > 0 && !self.is_unknown {
            at -= 1;
            let step = log.steps[at];
            if let Class::Closes(index) = step.class {
                let passage = &log.passages[index as usize];
                if self.passes_over(passage, machine, constants) {
                    at = passage.first;
                }
            } else {
                let touches = &log.touches[step.touches as usize..end];
                let writes = |touch: &Touch| matches!(touch, Touch::Wrote(it) if self.overlaps(it));
                let matters = step.class != Class::Plain
                    || self.registers & step.writes.bit() != 0
                    || touches.iter().any(writes);
                self.registers &= !step.writes.bit();
                self.registers |= step.checked | if matters { step.sources } else { 0 };
                self.registers &= !Reg::ZERO.bit();
                self.heap |= step.class == Class::Event;
                self.process |= step.class == Class::Event;
                touches
                    .iter()
                    .rev()
                    .for_each(|touch| self.undo(touch, matters, machine, constants));
            }
            end = log.steps[at].touches as usize;
        }
    }

    fn undo(&mut self, touch: &Touch, matters: bool, machine: &Machine, constants: &mut Constants) {
        match *touch {
            Touch::Read { word, mask, ref contents, shadow } => {
                self.heap |= HEAP_AREA.contains(&word);
                self.require_written(machine, word, mask & shadow.written);
                if matters {
                    let (cell, mut last) = (Cell { mask, bytes: contents.bytes(), shadow }, None);
                    match constants.number(word) {
                        Some(number) => self.constants.set(number, true),
                        None => self.add_cell(word, cell),
                    }
                    for (_, byte) in cell.held() {
                        if let Byte::Of(term, _) = byte
                            && last.replace(term) != Some(term)
                        {
                            self.add_term(machine, term);
                        }
                    }
                }
            }
            Touch::Wrote(ref range) => {
                self.heap |= HEAP_AREA.contains(&range.start);
                self.remove(range);
            }
            Touch::Term(term) => self.add_term(machine, term),
            Touch::Lessons => self.lessons = true,
            Touch::Unknown => *self = Self::unknown(),
        }
    }

    /// Whether it makes no difference which way a path goes through the hammock. If so, only what
    /// keeps its accesses valid becomes relevant.
    fn passes_over(
        &mut self,
        Passage { hammock, accesses, .. }: &Passage,
        machine: &Machine,
        constants: &Constants,
    ) -> bool {
        let is_covered = |&(pc, is_branch): &(u64, bool)| {
            let has = |taken| machine.coverage.has(pc, taken);
            has(None) && (!is_branch || (has(Some(false)) && has(Some(true))))
        };
        let is_needed = |range: &Range<u64>| {
            self.overlaps(range) || constants.is_among(range.start & !7, &self.constants)
        };
        let is_irrelevant = self.registers & hammock.writes == 0
            && hammock.writes & Reg::SP.bit() == 0
            && !accesses.iter().any(|it| it.is_store && is_needed(&it.range))
            && !accesses.iter().any(|it| !it.is_written && self.needs_written(&it.range))
            && hammock.instructions.iter().all(is_covered);
        if is_irrelevant {
            self.heap |= accesses.iter().any(|it| HEAP_AREA.contains(&it.range.start));
            if machine.checks.has(Kind::Uninitialized) {
                self.written.get_or_insert_default();
                let loaded = accesses
                    .iter()
                    .filter(|it| !it.is_store)
                    .flat_map(|it| words(it.range.clone()));
                loaded.for_each(|(word, mask)| self.require_written(machine, word, mask));
            }
            hammock.accesses.iter().for_each(|access| self.registers |= access.base.bit());
            self.registers &= !Reg::ZERO.bit();
        }
        is_irrelevant
    }
}

impl Roots for Relevant {
    fn mark(&self, marks: &mut Marks) {
        self.memory.values().for_each(|cell| cell.mark(marks));
    }
}
