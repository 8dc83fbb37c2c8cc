//! The pages that have been touched, and a TLB in front of them.
//!
//! The TLB holds pointers, which saves a quarter of the work of a load. They stay valid because
//! a page that moves or is removed leaves the TLB, as all do when the array that holds them moves.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut, Range};
use std::ptr;
use std::sync::Arc;

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::PAGE;
use super::page::{Page, UNJOURNALLED, UNREADABLE, UNWRITABLE, WATCHED};
use crate::isa::Size;
use crate::program::Image;

/// They reach 16 MiB.
pub const ENTRIES: usize = 4096;
/// How many pages there is room for at first.
const ROOM: usize = 1024;

static NO_PAGES: [u64; ENTRIES] = {
    let mut tags = [0; ENTRIES];
    tags[0] = PAGE;
    tags
};

pub struct Pages {
    /// The address of each slot's page. An empty slot has one that belongs to another slot.
    pub(super) tags: [u64; ENTRIES],
    pub(super) pointers: [*mut Page; ENTRIES],
    pages: Vec<Page>,
    /// By page number.
    indices: BTreeMap<u64, usize>,
    /// By index.
    addresses: Vec<u64>,
    /// By page number: where in a file the contents lie of each page that is yet to be made.
    dormant: BTreeMap<u64, (Arc<Image>, usize)>,
    /// Before the first fork there is nothing to go back to.
    pub is_journalled: bool,
    /// The addresses of the pages that were made of zeros, and whose words have no entries yet.
    pub young: HashSet<u64>,
}

impl Default for Pages {
    #[inline]
    fn default() -> Self {
        Self {
            tags: NO_PAGES,
            pointers: [ptr::null_mut(); ENTRIES],
            // Memory that is reserved but not touched costs nothing, and growing copies every page.
            pages: Vec::with_capacity(ROOM),
            indices: BTreeMap::new(),
            addresses: Vec::new(),
            dormant: BTreeMap::new(),
            is_journalled: false,
            young: HashSet::new(),
        }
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

    #[inline]
    pub fn find_mut(&mut self, address: u64) -> Option<&mut Page> {
        if self.hits(address, Size::Byte) {
            return self.cached_mut(address, Size::Byte);
        }
        Some(&mut self.pages[*self.indices.get(&(address / PAGE))?])
    }

    /// The page at `address`, which is made if it is new.
    #[inline(always)]
    pub fn make(&mut self, address: u64) -> &mut Page {
        if !self.hits(address, Size::Byte) {
            self.fill(address);
        }
        // SAFETY: as in `cached`.
        unsafe { &mut *self.pointers[slot(address)] }
    }

    /// The index of the page at `address`, which is made if it is new.
    #[inline]
    pub fn materialise(&mut self, address: u64) -> usize {
        if !self.hits(address, Size::Byte) {
            self.fill(address);
        }
        (self.pointers[slot(address)].addr() - self.pages.as_ptr().addr()) / size_of::<Page>()
    }

    /// Brings the page at `address` into the TLB, if it has been made. No page moves.
    #[inline]
    pub fn recall(&mut self, address: u64) {
        if !self.hits(address, Size::Byte)
            && let Some(&index) = self.indices.get(&(address / PAGE))
        {
            self.enter(address, index);
        }
    }

    #[inline(never)]
    fn fill(&mut self, address: u64) {
        let index = *self.indices.entry(address / PAGE).or_insert(self.pages.len());
        if index == self.pages.len() {
            if index == self.pages.capacity() {
                self.tags = NO_PAGES;
            }
            let dormant = self.dormant.remove(&(address / PAGE));
            let fresh = if self.is_journalled && dormant.is_some() { UNJOURNALLED } else { 0 };
            self.pages.push(Page::new(UNREADABLE | UNWRITABLE | WATCHED | fresh));
            self.addresses.push(address & !(PAGE - 1));
            if let Some((image, offset)) = dormant {
                self.pages[index].data.copy_from_slice(&image.bytes[offset..][..PAGE as usize]);
            } else if self.is_journalled {
                self.young.insert(address & !(PAGE - 1));
            }
        }
        self.enter(address, index);
    }

    fn enter(&mut self, address: u64, index: usize) {
        self.tags[slot(address)] = address & !(PAGE - 1);
        self.pointers[slot(address)] = self.pages.as_mut_ptr().wrapping_add(index);
    }

    /// The last page takes the place of one that is removed.
    pub fn remove(&mut self, address: u64) {
        let index = self.materialise(address);
        let last = self.addresses[self.pages.len() - 1];
        [address, last].map(slot).into_iter().for_each(|slot| self.tags[slot] = NO_PAGES[slot]);
        self.indices.insert(last / PAGE, index);
        self.indices.remove(&(address / PAGE));
        self.young.remove(&self.addresses.swap_remove(index));
        self.pages.swap_remove(index);
        if self.pages.len().max(ROOM) < self.pages.capacity() / 4 {
            self.pages.shrink_to(self.pages.capacity() / 2);
            self.tags = NO_PAGES;
        }
    }

    /// Has the page at `address` start as a part of `image`, unless it has been made already.
    pub fn defer(&mut self, address: u64, image: &Arc<Image>, offset: usize) -> bool {
        let is_new = !self.indices.contains_key(&(address / PAGE));
        if is_new {
            self.dormant.insert(address / PAGE, (image.clone(), offset));
        }
        is_new
    }

    #[inline]
    pub fn is_dormant(&self, address: u64) -> bool {
        !self.hits(address, Size::Byte) && self.dormant.contains_key(&(address / PAGE))
    }

    /// A byte of a page that has not been made.
    #[cold]
    pub fn initial_byte(&self, address: u64) -> u8 {
        let dormant = self.dormant.get(&(address / PAGE));
        dormant.map_or(0, |(image, offset)| image.bytes[offset + (address % PAGE) as usize])
    }

    /// The address of each page that overlaps `range` and may not be zero.
    pub fn in_use(&self, range: &Range<u64>) -> impl Iterator<Item = u64> {
        let numbers = range.start / PAGE..range.end.div_ceil(PAGE);
        let made = self.indices.range(numbers.clone()).map(|(number, _)| number);
        made.chain(self.dormant.range(numbers).map(|(number, _)| number))
            .map(|number| number * PAGE)
    }

    /// The address and index of each page that overlaps `range`.
    pub fn within(&self, range: &Range<u64>) -> SmallVec<[(u64, usize); 4]> {
        let numbers = self.indices.range(range.start / PAGE..range.end.div_ceil(PAGE));
        numbers.map(|(number, &index)| (number * PAGE, index)).collect()
    }
}

impl Deref for Pages {
    type Target = [Page];

    #[inline]
    fn deref(&self) -> &[Page] {
        &self.pages
    }
}

impl DerefMut for Pages {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Page] {
        &mut self.pages
    }
}
