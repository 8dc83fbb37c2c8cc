//! The one flat working memory, and ASE's memory trace over it.
//!
//! Each 8-byte word has a byte of flags, and an access whose flags are clear needs nothing else:
//! no lookup of permissions, terms or the trace. Permission flags are a cache. They start closed,
//! are opened by a checked access, and are closed again when a mapping or heap block changes.
//!
//! The first write to a word since the last seal appends the old contents to the journal.
//!
//! A missing page is all zeros, and entries name words by address, so a page of zeros can be given
//! back at any time. A page made since the last seal is *young*: its old contents are zeros, so its
//! entries can wait for the next seal, and if it is given back before that it never has any.

mod digest;
pub mod geometry;
mod page;
mod pages;
mod shadow;

pub use page::Byte;

use std::cell::RefCell;
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashSet;

use super::shadow::Shadow;
use crate::expr::{Marks, Roots, TermId, Value};
use crate::isa::Size;
use crate::program::Image;
use crate::trail;
use page::{CODE, Page, SYMBOLIC, TAGGED, UNJOURNALLED, UNREADABLE, UNWRITABLE, WATCHED, WHOLE};
use pages::Pages;

pub const PAGE: u64 = 4096;

/// A trace entry: the other contents of one word.
pub struct Entry {
    pub address: u64,
    contents: page::Word,
}

impl Roots for Entry {
    fn mark(&self, marks: &mut Marks) {
        self.contents.mark(marks);
    }
}

/// The words that have had a trace entry.
#[derive(Default)]
struct Variation {
    seen: HashSet<u64>,
    /// Those not yet reported, with the contents that their first entry holds.
    new: Vec<(u64, [Byte; 8], Shadow)>,
    /// How much of the journal has been looked at.
    scanned: usize,
    /// Words read from young pages. They may be zero again before they get an entry.
    consulted: RefCell<Vec<u64>>,
}

#[derive(Default)]
pub struct Memory {
    pages: Pages,
    journal: Vec<Entry>,
    /// None until it is first asked for.
    variation: Option<Variation>,
    /// Set when a decoded instruction has changed or lost its mapping.
    pub code_changed: bool,
}

#[inline(always)]
fn word_of(address: u64) -> usize {
    (address % PAGE / 8) as usize
}

/// The offset in its page of an aligned access.
#[inline(always)]
fn offset_of(address: u64, size: Size) -> usize {
    (address & (PAGE - size.bytes())) as usize
}

#[inline(always)]
fn read(page: &Page, address: u64, size: Size) -> u64 {
    let (mut bytes, length) = ([0; 8], size.bytes() as usize);
    bytes[..length].copy_from_slice(&page.data[offset_of(address, size)..][..length]);
    u64::from_le_bytes(bytes)
}

/// Notes a word's contents before its first write.
#[inline(always)]
fn journal_word(journal: &mut Vec<Entry>, page: &mut Page, address: u64) {
    let word = word_of(address);
    page.flags[word] &= !UNJOURNALLED;
    trail::push(journal, || Entry { address: address & !7, contents: page.word(word) });
}

impl Memory {
    /// Lets stores to a word that is at hand pass. False if its trace entry was not what they lacked.
    #[inline]
    pub fn journal(&mut self, address: u64) -> bool {
        let page = self.pages.cached_mut(address, Size::Byte);
        let page = page.filter(|page| page.flags[word_of(address)] & UNJOURNALLED != 0);
        page.map(|page| journal_word(&mut self.journal, page, address)).is_some()
    }

    /// A concrete load that needs no checks, if this is one.
    #[inline(always)]
    pub fn load_fast(&self, address: u64, size: Size) -> Option<u64> {
        self.load_unless(address, size, SYMBOLIC | UNREADABLE)
    }

    /// A concrete load from a page that is at hand, permitted or not.
    #[inline]
    pub fn load_known(&mut self, address: u64, size: Size) -> Option<u64> {
        if self.pages.is_dormant(address) {
            self.materialise(address);
        }
        self.load_unless(address, size, SYMBOLIC)
    }

    #[inline(always)]
    fn load_unless(&self, address: u64, size: Size, flags: u8) -> Option<u64> {
        let page = self.pages.cached(address, size)?;
        if page.flags[word_of(address)] & flags != 0 {
            return None;
        }
        Some(read(page, address, size))
    }

    /// The same, from the concrete bytes of a word that has others too.
    #[inline(always)]
    pub fn load_known_part(&self, address: u64, size: Size) -> Option<u64> {
        let page = self.pages.cached(address, size)?;
        let is_open = page.flags[word_of(address)] & (WHOLE | UNREADABLE) == 0;
        (is_open && page.is_known(offset_of(address, size), size))
            .then(|| read(page, address, size))
    }

    /// A concrete store that needs no checks and no trace entry, if this is one.
    #[inline(always)]
    pub fn store_fast(&mut self, address: u64, size: Size, value: u64) -> Option<()> {
        let page = self.pages.cached_mut(address, size)?;
        if page.flags[word_of(address)] & !WATCHED != 0 {
            return None;
        }
        let length = size.bytes() as usize;
        page.data[offset_of(address, size)..][..length]
            .copy_from_slice(&value.to_le_bytes()[..length]);
        Some(())
    }

    #[inline(always)]
    pub fn load_whole_term(&self, address: u64) -> Option<TermId> {
        let (page, word) = (self.pages.cached(address, Size::Double)?, word_of(address));
        page.whole_term(word).filter(|_| page.flags[word] & UNREADABLE == 0)
    }

    /// Any store that needs no checks and changes no code.
    #[inline(always)]
    pub fn store_if_open(&mut self, address: u64, size: Size, value: Value) -> Option<()> {
        let flags = self.pages.cached(address, size)?.flags[word_of(address)];
        match value {
            _ if flags & (UNWRITABLE | CODE) != 0 => return None,
            Value::Known(word) => self.put_known(address, size, word),
            Value::Term(term) => self.put_term(address, size, term, 0),
        }
        Some(())
    }

    /// Whether the access is aligned and known to be permitted.
    #[inline]
    pub fn is_open(&self, address: u64, size: Size, to_write: bool) -> bool {
        let closed = if to_write { UNWRITABLE } else { UNREADABLE };
        self.pages
            .cached(address, size)
            .is_some_and(|page| page.flags[word_of(address)] & closed == 0)
    }

    /// The same for some bytes of one page.
    #[inline]
    pub fn are_open(&self, address: u64, length: u64, to_write: bool) -> bool {
        let closed = if to_write { UNWRITABLE } else { UNREADABLE };
        let is_open = |page: &Page| {
            page.flags[word_of(address)..=word_of(address + (length - 1))]
                .iter()
                .all(|it| it & closed == 0)
        };
        (1..=PAGE - address % PAGE).contains(&length)
            && self.pages.cached(address, Size::Byte).is_some_and(is_open)
    }

    #[inline]
    fn materialise(&mut self, address: u64) -> usize {
        self.pages.materialise(address)
    }

    /// Puts the page at `address` at hand, if there is one.
    #[inline]
    pub fn recall(&mut self, address: u64) {
        self.pages.recall(address);
    }

    pub fn is_journalling(&self) -> bool {
        self.pages.is_journalled
    }

    /// The host memory taken by pages.
    pub fn footprint(&self) -> u64 {
        (self.pages.len() * size_of::<Page>()) as u64
    }

    #[inline]
    pub fn byte(&self, address: u64) -> Byte {
        match self.pages.find(address) {
            Some(page) => page.byte(offset_of(address, Size::Byte)),
            None => Byte::Known(self.pages.initial_byte(address)),
        }
    }

    /// The aligned word at `address`.
    pub fn word(&self, address: u64) -> [Byte; 8] {
        match self.pages.find(address) {
            Some(page) => page.word(word_of(address)).bytes(),
            None => std::array::from_fn(|at| self.byte(address + at as u64)),
        }
    }

    /// The address of an entry's word, and the contents that the entry holds.
    pub fn decode(&self, entry: &Entry) -> (u64, [Byte; 8], Shadow) {
        (entry.address, entry.contents.bytes(), entry.contents.shadow())
    }

    /// Whether swapping the entry with memory would change nothing.
    pub fn holds(&self, entry: &Entry) -> bool {
        let now = self.pages.find(entry.address).map(|page| page.word(word_of(entry.address)));
        now.unwrap_or_default() == entry.contents
    }

    /// The term whose low bytes an aligned access covers, if they are all that it covers.
    #[inline]
    pub fn term_at(&self, address: u64, size: Size) -> Option<TermId> {
        self.pages.cached(address, size)?.term_at(offset_of(address, size), size)
    }

    /// The page of a word that is about to change.
    #[inline(always)]
    fn prepare(&mut self, address: u64) -> &mut Page {
        let (page, word) = (self.pages.make(address), word_of(address));
        self.code_changed |= page.flags[word] & CODE != 0;
        if page.flags[word] & UNJOURNALLED != 0 {
            journal_word(&mut self.journal, page, address);
        }
        page
    }

    /// An aligned store of concrete bytes.
    #[inline(always)]
    pub fn put_known(&mut self, address: u64, size: Size, value: u64) {
        self.prepare(address).put_known(offset_of(address, size), size, value);
    }

    /// An aligned store of the bytes of `term` from `first` on.
    #[inline(always)]
    pub fn put_term(&mut self, address: u64, size: Size, term: TermId, first: u8) {
        self.prepare(address).put_term(offset_of(address, size), size, term, first);
    }

    pub fn put(&mut self, address: u64, byte: Byte) {
        match byte {
            Byte::Known(byte) => self.put_known(address, Size::Byte, byte.into()),
            Byte::Of(term, index) => self.put_term(address, Size::Byte, term, index),
        }
    }

    pub fn put_slice(&mut self, mut address: u64, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (part, rest) = bytes.split_at(bytes.len().min((PAGE - address % PAGE) as usize));
            let (index, offset) = (self.materialise(address), offset_of(address, Size::Byte));
            let page = &mut self.pages[index];
            if page.are_plain(offset / 8..(offset + part.len()).div_ceil(8)) {
                page.put_plain(offset, part);
            } else {
                self.put_words(address, part);
            }
            (address, bytes) = (address + part.len() as u64, rest);
        }
    }

    /// Writes a part of `image`. A whole page is copied only when it is used, as most never are.
    pub fn put_image(&mut self, mut address: u64, image: &Arc<Image>, mut file: Range<usize>) {
        while !file.is_empty() {
            let length = file.len().min((PAGE - address % PAGE) as usize);
            let can_wait = length == PAGE as usize && !self.is_journalling();
            if !(can_wait && self.pages.defer(address, image, file.start)) {
                self.put_slice(address, &image.bytes[file.start..][..length]);
            }
            (address, file.start) = (address + length as u64, file.start + length);
        }
    }

    fn put_words(&mut self, address: u64, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(bytes.len().min(address.wrapping_neg() as usize % 8));
        let (words, tail) = rest.as_chunks();
        let mut at = address;
        let mut put = |size: Size, value: u64| {
            self.put_known(at, size, value);
            at += size.bytes();
        };
        head.iter().for_each(|&byte| put(Size::Byte, byte.into()));
        words.iter().for_each(|&word| put(Size::Double, u64::from_le_bytes(word)));
        tail.iter().for_each(|&byte| put(Size::Byte, byte.into()));
    }

    /// Copies upwards or downwards, so that the ranges may overlap.
    pub fn copy(&mut self, to: u64, mut left: Range<u64>) {
        const STRETCH: u64 = 256;
        let (shift, upwards) = (to.wrapping_sub(left.start), to <= left.start);
        let mut buffer = [0; STRETCH as usize];
        while !left.is_empty() {
            // An aligned stretch lies on one page.
            let part = match upwards {
                true => left.start..left.end.min((left.start | (STRETCH - 1)).saturating_add(1)),
                false => left.start.max((left.end - 1) & !(STRETCH - 1))..left.end,
            };
            left = if upwards { part.end..left.end } else { left.start..part.start };
            let buffer = &mut buffer[..(part.end - part.start) as usize];
            let is_known = |page: &&Page| {
                let flags = &page.flags[word_of(part.start)..=word_of(part.end - 1)];
                flags.iter().all(|flags| flags & SYMBOLIC == 0)
            };
            if let Some(page) = self.pages.find(part.start).filter(is_known) {
                buffer.copy_from_slice(
                    &page.data[offset_of(part.start, Size::Byte)..][..buffer.len()],
                );
                self.put_slice(part.start.wrapping_add(shift), buffer);
            } else {
                let copy = |at: u64| self.put(at.wrapping_add(shift), self.byte(at));
                if upwards { part.for_each(copy) } else { part.rev().for_each(copy) }
            }
        }
    }

    /// The parts of `range` that have pages. All the rest is zero.
    pub fn touched(&self, range: Range<u64>) -> Vec<Range<u64>> {
        let part = |start: u64| range.start.max(start)..range.end.min(start + PAGE);
        self.pages.in_use(&range).map(part).collect()
    }

    pub fn is_made(&self, address: u64) -> bool {
        self.pages.find(address).is_some()
    }

    pub fn clear(&mut self, range: Range<u64>) {
        for part in self.touched(range) {
            self.put_slice(part.start, &[0; PAGE as usize][..(part.end - part.start) as usize]);
        }
    }

    /// Clears `range`, and gives back each of its pages that is then blank.
    pub fn discard(&mut self, range: Range<u64>) {
        // The last page is mostly the latest, whose removal moves no other.
        for part in self.touched(range).into_iter().rev() {
            let index = self.materialise(part.start);
            if part.end - part.start == PAGE && self.pages[index].are_plain(0..page::WORDS) {
                self.pages.remove(part.start);
                continue;
            }
            self.reset(part.clone());
            if self.pages[index].is_blank() {
                self.pages.remove(part.start);
            }
        }
    }

    /// Lets later accesses skip the checks, for the whole words of `range` on `address`'s page.
    pub fn open(&mut self, address: u64, range: Range<u64>, to_write: bool, is_watched: bool) {
        let (index, base) = (self.materialise(address), address & !(PAGE - 1));
        let first = range.start.saturating_sub(base).div_ceil(8) as usize;
        let end = (range.end.saturating_sub(base).min(PAGE) / 8) as usize;
        // What can be written can be read, and a store needs both flags clear.
        let keep = !if to_write { UNWRITABLE | UNREADABLE } else { UNREADABLE };
        let unwatched = if is_watched { 0 } else { WATCHED };
        for flags in &mut self.pages[index].flags[first.min(end)..end] {
            *flags &= keep & !if *flags & TAGGED == 0 { unwatched } else { 0 };
        }
    }

    /// Opens one word of a page that is at hand. Returns what [`Memory::close_word`] needs.
    #[inline]
    pub fn open_word(&mut self, address: u64) -> Option<u8> {
        let flags = &mut self.pages.cached_mut(address, Size::Byte)?.flags[word_of(address)];
        let closed = *flags & (UNREADABLE | UNWRITABLE);
        *flags &= !closed;
        Some(closed)
    }

    #[inline]
    pub fn close_word(&mut self, address: u64, closed: u8) {
        self.pages.make(address).flags[word_of(address)] |= closed;
    }

    pub fn close(&mut self, range: Range<u64>) {
        for (start, index) in self.pages.within(&range) {
            let first = range.start.saturating_sub(start) / 8;
            let end = (range.end - start).min(PAGE).div_ceil(8);
            let mut all = 0;
            for flags in &mut self.pages[index].flags[first as usize..end as usize] {
                all |= *flags;
                *flags |= UNREADABLE | UNWRITABLE | WATCHED;
            }
            self.code_changed |= all & CODE != 0;
        }
    }

    pub fn is_code(&self, address: u64) -> bool {
        self.pages.find(address).is_some_and(|page| page.flags[word_of(address)] & CODE != 0)
    }

    pub fn mark_as_code(&mut self, address: u64) {
        let index = self.materialise(address);
        self.pages[index].flags[word_of(address)] |= CODE;
    }

    pub fn unmark_as_code(&mut self, address: u64) {
        let index = self.materialise(address);
        self.pages[index].flags[word_of(address)] &= !CODE;
    }

    /// The first call must come before the first seal.
    pub fn newly_varied(&mut self) -> Vec<(u64, [Byte; 8], Shadow)> {
        self.age();
        self.scan_journal();
        mem::take(&mut self.variation.get_or_insert_default().new)
    }

    /// The aligned word at `address`, for one who relies on [`Memory::newly_varied`].
    pub fn consult(&self, address: u64) -> [Byte; 8] {
        let word = self.word(address);
        if let Some(variation) = &self.variation
            && (word != [Byte::Known(0); 8] || self.shadow(address) != Shadow::default())
            && self.pages.young.contains(&(address & !(PAGE - 1)))
        {
            variation.consulted.borrow_mut().push(address);
        }
        word
    }

    /// Makes the entries that young pages owe. From then on they are pages like any other.
    fn age(&mut self) {
        let mut young: Vec<u64> = self.pages.young.drain().collect();
        young.sort_unstable();
        for start in young {
            let index = self.materialise(start);
            let page = &mut self.pages[index];
            for (word, address) in (start..start + PAGE).step_by(8).enumerate() {
                if page.is_fresh(word) {
                    page.flags[word] |= UNJOURNALLED;
                } else {
                    self.journal.push(Entry { address, contents: page::Word::default() });
                }
            }
        }
    }

    fn scan_journal(&mut self) {
        let Some(mut variation) = self.variation.take() else { return };
        let unseen =
            self.journal[mem::replace(&mut variation.scanned, self.journal.len())..].iter();
        let first = unseen.filter(|entry| variation.seen.insert(entry.address));
        variation.new.extend(first.map(|entry| self.decode(entry)));
        let consulted = variation.consulted.get_mut().drain(..);
        let first = consulted.filter(|&address| variation.seen.insert(address));
        variation
            .new
            .extend(first.map(|address| (address, [Byte::Known(0); 8], Shadow::default())));
        self.variation = Some(variation);
    }

    /// Ends the epoch: the next write to any word is a first write again.
    pub fn seal(&mut self, segment: &mut Vec<Entry>) {
        if !mem::replace(&mut self.pages.is_journalled, true) {
            self.pages
                .iter_mut()
                .flat_map(|page| &mut page.flags)
                .for_each(|flags| *flags |= UNJOURNALLED);
        }
        if !self.pages.young.is_empty() {
            self.age();
        }
        if self.variation.is_some() {
            self.scan_journal();
            self.variation.iter_mut().for_each(|variation| variation.scanned = 0);
        }
        for entry in &self.journal {
            if let Some(page) = self.pages.find_mut(entry.address) {
                page.flags[word_of(entry.address)] |= UNJOURNALLED;
            }
        }
        trail::Segment::append(segment, &mut self.journal);
    }

    pub fn swap_all<'a>(&mut self, entries: impl Iterator<Item = &'a mut Entry>) {
        for entry in entries {
            self.swap(entry);
        }
    }

    #[inline(always)]
    fn swap(&mut self, entry: &mut Entry) {
        self.pages.make(entry.address);
        // What is swapped into a page that was given back is not a write of this epoch.
        if !self.pages.young.is_empty() {
            self.age();
        }
        let (page, word) = (self.pages.make(entry.address), word_of(entry.address));
        self.code_changed |= page.flags[word] & CODE != 0;
        page.swap(word, &mut entry.contents);
    }
}

impl Roots for Memory {
    fn mark(&self, marks: &mut Marks) {
        self.journal.mark(marks);
        self.pages.mark(marks);
        self.variation.iter().flat_map(|it| &it.new).for_each(|(_, word, _)| word.mark(marks));
    }
}
