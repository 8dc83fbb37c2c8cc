//! The contents of a file in memory. A hole costs nothing, and paths share the pages that they
//! have not written since they parted.

use std::ops::Range;

use rpds::RedBlackTreeMap;

use crate::expr::{Marks, Roots, Value};
use crate::machine::PAGE;
use crate::os::Bytes;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Sparse {
    /// What the file started as: an input, or the host's file. Its terms are never collected.
    base: Bytes,
    /// How much of that has survived every truncation.
    kept: u64,
    /// The pages that have been written, by offset. Zeros follow a short one.
    pages: RedBlackTreeMap<u64, Bytes>,
    length: u64,
    /// Where an input ends, if that is unknown. `length` is then its greatest.
    pub unknown_length: Option<Value>,
    footprint: u64,
}

fn page_of(offset: u64) -> u64 {
    offset & !(PAGE - 1)
}

impl Sparse {
    pub fn new(base: Bytes, unknown_length: Option<Value>) -> Self {
        let length = base.len() as u64;
        Self { base, kept: length, length, unknown_length, ..Self::default() }
    }

    pub fn length(&self) -> Value {
        self.unknown_length.unwrap_or(Value::Known(self.length))
    }

    /// How much of the host's memory the written pages take.
    pub fn footprint(&self) -> u64 {
        self.footprint
    }

    /// The pages that are no hole.
    pub fn stored_pages(&self) -> u64 {
        let of_base = self.kept.div_ceil(PAGE);
        of_base + (self.pages.size() - self.pages.range(..of_base * PAGE).count()) as u64
    }

    fn of_base(&self, range: Range<u64>) -> Bytes {
        self.base.slice(range.start as usize..range.end.min(self.kept) as usize)
    }

    /// The stretches of `range` that may not be zero, each with its offset. A later one overrules
    /// an earlier one.
    pub fn pieces(&self, range: Range<u64>) -> Vec<(u64, Bytes)> {
        let mut pieces = vec![(range.start, self.of_base(range.clone()))];
        for (&start, page) in self.pages.range(page_of(range.start)..range.end.max(range.start)) {
            let first = range.start.max(start);
            pieces
                .push((first, page.slice((first - start) as usize..(range.end - start) as usize)));
        }
        pieces.retain(|(_, bytes)| !bytes.is_empty());
        pieces
    }

    pub fn read(&self, range: Range<u64>) -> Bytes {
        let length = range.end - range.start;
        match &self.pieces(range.clone())[..] {
            [(_, whole)] if whole.len() as u64 == length => whole.clone(),
            pieces => pieces.iter().fold(Bytes::zeros(length), |mut all, (at, piece)| {
                all.write((at - range.start) as usize, piece);
                all
            }),
        }
    }

    pub fn write(&mut self, offset: u64, bytes: &Bytes) {
        let mut done = 0;
        while done < bytes.len() {
            let at = offset + done as u64;
            let (start, within) = (page_of(at), (at % PAGE) as usize);
            let part = bytes.slice(done..done + PAGE as usize - within);
            self.edit(start, |page| page.write(within, &part));
            done += part.len();
        }
        self.length = self.length.max(offset + done as u64);
    }

    fn edit(&mut self, start: u64, change: impl FnOnce(&mut Bytes)) {
        if !self.pages.contains_key(&start) {
            let page = self.of_base(start..start + PAGE);
            self.footprint += page.footprint().max(PAGE);
            self.pages.insert_mut(start, page);
        }
        if let Some(page) = self.pages.get_mut(&start) {
            self.footprint -= page.footprint().max(PAGE);
            change(page);
            self.footprint += page.footprint().max(PAGE);
        }
    }

    pub fn truncate(&mut self, length: u64) {
        while let Some((&start, page)) = self.pages.last().filter(|(start, _)| **start >= length) {
            self.footprint -= page.footprint().max(PAGE);
            self.pages.remove_mut(&start);
        }
        if self.pages.contains_key(&page_of(length)) {
            self.edit(page_of(length), |page| *page = page.slice(0..(length % PAGE) as usize));
        }
        (self.kept, self.length, self.unknown_length) = (self.kept.min(length), length, None);
    }

    /// The first offset from `offset` on that is in no hole.
    pub fn next_data(&self, offset: u64) -> Option<u64> {
        let written = self.pages.range(page_of(offset)..).next().map(|(&start, _)| start);
        if page_of(offset) < self.kept { Some(offset) } else { written.map(|at| at.max(offset)) }
    }

    /// The first offset from `offset` on that is in a hole, were the file to go on for ever.
    pub fn next_hole(&self, offset: u64) -> u64 {
        let mut at = offset.max(self.kept.next_multiple_of(PAGE));
        while self.pages.contains_key(&page_of(at)) {
            at = page_of(at) + PAGE;
        }
        at
    }
}

impl Roots for Sparse {
    fn mark(&self, marks: &mut Marks) {
        self.pages.values().for_each(|page| page.mark(marks));
    }
}
