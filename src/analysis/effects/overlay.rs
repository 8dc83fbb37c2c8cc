//! What a state may have written, on top of the real memory.

use std::ops::Range;
use std::rc::Rc;

use super::word::Word;
use crate::tuning::TUNING;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    /// The bytes of a word from this one up. Such a cell has at most eight.
    Part(Word, u8),
    Repeated(u8),
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cell {
    pub start: u64,
    pub end: u64,
    pub contents: Contents,
}

impl Cell {
    pub fn new(Range { start, end }: Range<u64>, contents: Contents) -> Self {
        Self { start, end, contents }
    }

    /// The part in `range`, which it overlaps.
    pub fn clipped(self, range: Range<u64>) -> Self {
        let (start, end) = (self.start.max(range.start), self.end.min(range.end));
        let contents = match self.contents {
            Contents::Part(word, first) => Contents::Part(word, first + (start - self.start) as u8),
            uniform => uniform,
        };
        Self { start, end, contents }
    }
}

/// Disjoint cells in ascending order, copied when a state that shares them writes.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Overlay(Rc<Vec<Cell>>);

impl From<Vec<Cell>> for Overlay {
    /// Gives up on the elements of long arrays, and joins the neighbours that are unknown.
    fn from(mut cells: Vec<Cell>) -> Self {
        let is_open = |cell: &Cell| matches!(cell.contents, Contents::Part(Word::Open(_), _));
        let are_elements = |a: &Cell, b: &Cell| {
            is_open(a) && is_open(b) && a.end == b.start && a.end - a.start == b.end - b.start
        };
        for array in cells.chunk_by_mut(are_elements) {
            let may_be_pointers = array[0].end - array[0].start == 8;
            if array.len()
                > if may_be_pointers { 2 * TUNING.effects.array } else { TUNING.effects.array }
            {
                array.iter_mut().for_each(|cell| cell.contents = Contents::Unknown);
            }
        }
        cells.dedup_by(|next, last| {
            let are_unknown = [last.contents, next.contents] == [Contents::Unknown; 2];
            (are_unknown && last.end == next.start).then(|| last.end = next.end).is_some()
        });
        Self(Rc::new(cells))
    }
}

impl Overlay {
    pub fn cells(&self) -> &[Cell] {
        &self.0
    }

    fn indices(&self, range: &Range<u64>) -> Range<usize> {
        let first = self.0.partition_point(|cell| cell.end <= range.start);
        first..first + self.0[first..].iter().take_while(|cell| cell.start < range.end).count()
    }

    pub fn overlapping(&self, range: Range<u64>) -> &[Cell] {
        &self.0[self.indices(&range)]
    }

    pub fn is_unknown(&self, range: Range<u64>) -> bool {
        let unknown = Cell::new(range.clone(), Contents::Unknown);
        matches!(self.overlapping(range.clone()), [only] if only.clipped(range) == unknown)
    }

    pub fn put(&mut self, range: Range<u64>, contents: Contents) {
        let (indices, new) = (self.indices(&range), Cell::new(range.clone(), contents));
        let old = &self.0[indices.clone()];
        if range.is_empty() || matches!(old, [only] if only.clipped(range.clone()) == new) {
            return;
        }
        let before = old.first().filter(|first| first.start < range.start);
        let after = old.last().filter(|last| last.end > range.end);
        let (before, after) = (
            before.map(|first| first.clipped(0..range.start)),
            after.map(|last| last.clipped(range.end..u64::MAX)),
        );
        let cells = Rc::make_mut(&mut self.0);
        if indices.len() == 1 && before.or(after).is_none() {
            cells[indices.start] = new;
        } else {
            cells.splice(indices, [before, Some(new), after].into_iter().flatten());
        }
    }

    /// Makes one unknown cell of all that has been written in `range`, which is cheap to join.
    pub fn forget(&mut self, range: Range<u64>) {
        if let Some(first) = self.overlapping(range.clone()).first() {
            self.put(first.start.max(range.start)..range.end, Contents::Unknown);
        }
    }
}
