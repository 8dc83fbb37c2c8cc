//! Mappings of files.
//!
//! A mapping is a copy in the guest's memory, which is kept in step with its file. A change to the
//! file is copied to the pages that the guest has not written. What the guest writes to a shared
//! mapping is copied to the file before any call could tell the difference. Only a second mapping
//! could tell it with no call, so one of the same bytes is not supported.

use std::ops::Range;
use std::rc::Rc;

use rpds::{RedBlackTreeMap, RedBlackTreeSet};

use crate::machine::PAGE;
use crate::os::files::{Id, Node};
use crate::os::{Bytes, Call, Guest, unsupported};
use crate::program::Permissions;

#[derive(Clone, PartialEq, Eq)]
pub struct Mapping {
    pub pages: Range<u64>,
    /// None for anonymous memory that is shared.
    pub file: Option<Node>,
    pub offset: u64,
    /// As the program asked. Past the end of the file the machine allows nothing.
    pub permissions: Permissions,
    pub is_shared: bool,
    /// Whether it may ever allow writing.
    pub may_write: bool,
}

impl Mapping {
    /// The part in `range`, which may be empty.
    pub fn within(&self, range: &Range<u64>) -> Self {
        let start = self.pages.start.max(range.start);
        let (pages, offset) = (start..self.pages.end.min(range.end), self.offset_of(start));
        Self { pages, offset, ..self.clone() }
    }

    fn offset_of(&self, address: u64) -> u64 {
        self.offset.wrapping_add(address - self.pages.start)
    }

    /// The addresses that show these offsets of the file.
    fn showing(&self, offsets: Range<u64>) -> Range<u64> {
        let Range { start, end } = self.pages;
        let address =
            |offset: u64| start.saturating_add(offset.saturating_sub(self.offset)).min(end);
        address(offsets.start)..address(offsets.end)
    }

    fn writes_through(&self) -> bool {
        self.is_shared && self.permissions.write
    }
}

/// Those that are of a file, or shared.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Mappings {
    by_start: RedBlackTreeMap<u64, Mapping>,
    by_file: RedBlackTreeSet<(Id, u64)>,
}

impl Mappings {
    pub fn has(&self, file: Id) -> bool {
        self.of(file).next().is_some()
    }

    fn of(&self, file: Id) -> impl Iterator<Item = &Mapping> {
        self.by_file.range((file, 0)..=(file, u64::MAX)).map(|(_, start)| &self.by_start[start])
    }

    /// Whole, even if they reach out of `range`.
    pub(super) fn touching(&self, range: &Range<u64>) -> Vec<Mapping> {
        let before = self.by_start.range(..range.end).rev().map(|(_, mapping)| mapping);
        before.take_while(|it| it.pages.end > range.start && !range.is_empty()).cloned().collect()
    }

    pub(super) fn insert(&mut self, mapping: Mapping) {
        if !mapping.pages.is_empty() {
            mapping
                .file
                .iter()
                .for_each(|it| self.by_file.insert_mut((it.id, mapping.pages.start)));
            self.by_start.insert_mut(mapping.pages.start, mapping);
        }
    }

    pub(super) fn remove(&mut self, range: &Range<u64>) {
        for mapping in self.touching(range) {
            mapping
                .file
                .iter()
                .for_each(|it| _ = self.by_file.remove_mut(&(it.id, mapping.pages.start)));
            self.by_start.remove_mut(&mapping.pages.start);
            self.insert(mapping.within(&(0..range.start)));
            self.insert(mapping.within(&(range.end..u64::MAX)));
        }
    }
}

fn page_of(address: u64) -> u64 {
    address & !(PAGE - 1)
}

impl Guest {
    pub(super) fn mappings(&mut self) -> &mut Mappings {
        Rc::make_mut(&mut self.process.mappings)
    }

    /// The parts in `range`.
    pub(super) fn mappings_in(&self, range: &Range<u64>) -> Vec<Mapping> {
        self.process.mappings.touching(range).iter().map(|it| it.within(range)).collect()
    }

    pub(super) fn is_past_end_of_file(&self, address: u64) -> bool {
        let allowed = self.machine.mapping(address).1;
        let mapping = self.mappings_in(&(address..address.saturating_add(1))).pop();
        mapping.is_some_and(|mapping| Some(mapping.permissions) != allowed)
    }

    /// `new` is about to take the place of what is in `replaced`, and of its own pages.
    pub(super) fn check_aliases(&self, new: &Mapping, replaced: &Range<u64>) -> Call<()> {
        let Some(file) = &new.file else { return Ok(()) };
        let offsets = new.offset..new.offset_of(new.pages.end);
        let covers =
            |outer: &Range<u64>, it: &Range<u64>| outer.start <= it.start && it.end <= outer.end;
        let clashes = |other: &Mapping| {
            let common = other.showing(offsets.clone());
            (new.writes_through() || other.writes_through())
                && !(common.is_empty() || covers(replaced, &common) || covers(&new.pages, &common))
        };
        match self.process.mappings.of(file.id).any(clashes) {
            true => unsupported("two mappings of the same bytes, one shared and writable"),
            false => Ok(()),
        }
    }

    /// Lets the machine allow what the mapping does, as far as a file of `length` reaches.
    pub(super) fn protect(&mut self, mapping: &Mapping, length: u64) {
        let backed = mapping.showing(0..length.next_multiple_of(PAGE));
        let end = if mapping.file.is_some() { backed.end } else { mapping.pages.end };
        self.machine.map(mapping.pages.start..end, mapping.permissions);
        self.machine.map(end..mapping.pages.end, Permissions::NONE);
    }

    pub(super) fn mapped_length(&mut self, mapping: &Mapping) -> Call {
        mapping.file.as_ref().map_or(Ok(0), |file| self.length_of(file))
    }

    /// Gives a mapping the bytes of its file, which has `length`.
    pub(super) fn reload(&mut self, mapping: &Mapping, length: u64) -> Call<()> {
        let Some(file) = &mapping.file else { return Ok(()) };
        self.machine.clear(mapping.pages.clone());
        let filled = mapping.showing(0..length);
        if filled.is_empty() {
            return Ok(());
        }
        self.load_file(filled.start, file, mapping.offset..mapping.offset_of(filled.end))
    }

    /// What the guest has made of a page that lies within the file, if it has changed it.
    fn written(&mut self, mapping: &Mapping, page: Range<u64>) -> Call<Option<Bytes>> {
        let Some(file) = &mapping.file else { return Ok(None) };
        let ours: Bytes = self.machine.peek_bytes(page.clone()).collect();
        let theirs =
            self.bytes_of(file, mapping.offset_of(page.start)..mapping.offset_of(page.end))?;
        Ok((!ours.bytes(0..usize::MAX).eq(theirs.bytes(0..usize::MAX))).then_some(ours))
    }

    pub(super) fn flush(&mut self, mapping: &Mapping) -> Call<()> {
        let Some(file) = mapping.file.as_ref().filter(|_| mapping.writes_through()) else {
            return Ok(());
        };
        let length = self.length_of(file)?;
        for page in self.machine.touched(mapping.showing(0..length)) {
            if let Some(bytes) = self.written(mapping, page.clone())? {
                self.store_bytes(file, mapping.offset_of(page.start), &bytes)?;
            }
        }
        Ok(())
    }

    pub(in crate::os) fn flush_mappings(&mut self, file: &Node) -> Call<()> {
        self.process.mappings.clone().of(file.id).try_for_each(|mapping| self.flush(mapping))
    }

    /// The process ends, and the host's files outlast it.
    pub(super) fn flush_for_good(&mut self) -> Call<()> {
        let all = if self.world.host.is_live() { 0..u64::MAX } else { 0..0 };
        self.mappings_in(&all).iter().try_for_each(|mapping| self.flush(mapping))
    }

    /// Carries out a change to some offsets of a file, which may change its length too.
    pub(in crate::os) fn with_mappings(
        &mut self,
        file: &Node,
        offsets: Range<u64>,
        change: impl FnOnce(&mut Self) -> Call,
    ) -> Call {
        let mappings: Vec<Mapping> = self.process.mappings.of(file.id).cloned().collect();
        if mappings.is_empty() {
            return change(self);
        }
        self.flush_mappings(file)?;
        let old = self.length_of(file)?;
        let mut stale = Vec::new();
        for mapping in &mappings {
            let changed =
                mapping.showing(page_of(offsets.start)..offsets.end.next_multiple_of(PAGE));
            // The zeros after the old end come back when the file grows.
            let last = mapping.showing(page_of(old)..old.next_multiple_of(PAGE));
            for start in changed.chain(last.filter(|_| offsets.end > old)).step_by(PAGE as usize) {
                let page = mapping.within(&(start..start + PAGE));
                let filled = page.showing(0..old);
                let rest = filled.end..page.pages.end;
                let is_private_copy = !mapping.is_shared
                    && !filled.is_empty()
                    && (self.machine.peek_bytes(rest).any(|byte| byte.known() != Some(0))
                        || self.written(&page, filled)?.is_some());
                stale.extend((!is_private_copy).then_some(page));
            }
        }
        let result = change(self)?;
        let new = self.length_of(file)?;
        stale.iter().try_for_each(|page| self.reload(page, new))?;
        for mapping in mappings.iter().filter(|_| new.div_ceil(PAGE) != old.div_ceil(PAGE)) {
            self.machine.clear(mapping.showing(new.next_multiple_of(PAGE)..u64::MAX));
            self.protect(mapping, new);
        }
        Ok(result)
    }
}
