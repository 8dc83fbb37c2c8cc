//! The pages that have been touched, and a TLB in front of them.
//!
//! The TLB holds pointers, which saves a quarter of the work of a load. They stay valid because
//! pages are never removed, and the TLB is emptied whenever the array that holds them moves.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut, Range};
use std::ptr;

use smallvec::SmallVec;

use super::PAGE;
use super::page::Page;
use crate::isa::Size;

const ENTRIES: usize = 1024;
/// A tag that no access matches, since the comparison clears this bit.
const NO_PAGE: u64 = PAGE / 2;

pub struct Pages {
    tags: [u64; ENTRIES],
    pointers: [*mut Page; ENTRIES],
    pages: Vec<Page>,
    /// By page number.
    indices: BTreeMap<u64, usize>,
    /// By index.
    addresses: Vec<u64>,
}

impl Default for Pages {
    fn default() -> Self {
        let (tags, pointers) = ([NO_PAGE; ENTRIES], [ptr::null_mut(); ENTRIES]);
        // Memory that is reserved but not touched costs nothing, and growing copies every page.
        let pages = Vec::with_capacity(ENTRIES);
        Self { tags, pointers, pages, indices: BTreeMap::new(), addresses: Vec::new() }
    }
}

#[inline(always)]
fn slot(address: u64) -> usize {
    (address / PAGE) as usize % ENTRIES
}

impl Pages {
    /// One comparison tests both that the access is aligned and that its page is in the TLB.
    #[inline(always)]
    fn hits(&self, address: u64, size: Size) -> bool {
        address & !(PAGE - size.bytes()) == self.tags[slot(address)]
    }

    #[inline(always)]
    pub fn cached(&self, address: u64, size: Size) -> Option<&Page> {
        // SAFETY: a tag that can match has a pointer into `pages`, which is borrowed with `self`.
        self.hits(address, size).then(|| unsafe { &*self.pointers[slot(address)] })
    }

    #[inline(always)]
    pub fn cached_mut(&mut self, address: u64, size: Size) -> Option<&mut Page> {
        // SAFETY: as in `cached`.
        self.hits(address, size).then(|| unsafe { &mut *self.pointers[slot(address)] })
    }

    #[inline]
    pub fn find(&self, address: u64) -> Option<&Page> {
        self.cached(address, Size::Byte)
            .or_else(|| Some(&self.pages[*self.indices.get(&(address / PAGE))?]))
    }

    /// The index of the page at `address`, which is made with these flags if it is new.
    #[inline]
    pub fn materialise(&mut self, address: u64, flags: u8) -> usize {
        if !self.hits(address, Size::Byte) {
            self.fill(address, flags);
        }
        (self.pointers[slot(address)].addr() - self.pages.as_ptr().addr()) / size_of::<Page>()
    }

    #[inline(never)]
    fn fill(&mut self, address: u64, flags: u8) {
        let index = *self.indices.entry(address / PAGE).or_insert(self.pages.len());
        if index == self.pages.len() {
            if index == self.pages.capacity() {
                self.tags.fill(NO_PAGE);
            }
            self.pages.push(Page::new(flags));
            self.addresses.push(address & !(PAGE - 1));
        }
        self.tags[slot(address)] = address & !(PAGE - 1);
        self.pointers[slot(address)] = self.pages.as_mut_ptr().wrapping_add(index);
    }

    pub fn address(&self, index: usize) -> u64 {
        self.addresses[index]
    }

    /// The address and index of each page that overlaps `range`.
    pub fn within(&self, range: &Range<u64>) -> SmallVec<[(u64, usize); 4]> {
        let numbers = self.indices.range(range.start / PAGE..range.end.div_ceil(PAGE));
        numbers.map(|(number, &index)| (number * PAGE, index)).collect()
    }
}

impl Deref for Pages {
    type Target = [Page];

    fn deref(&self) -> &[Page] {
        &self.pages
    }
}

impl DerefMut for Pages {
    fn deref_mut(&mut self) -> &mut [Page] {
        &mut self.pages
    }
}
