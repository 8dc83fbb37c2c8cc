//! The shadows of memory's words, and the fast accesses that keep them.

use std::ops::Range;

use super::page::{CODE, Page, SYMBOLIC, TAGGED, UNJOURNALLED, UNREADABLE, WATCHED, Word};
use super::{Memory, PAGE, journal_word, offset_of, read, word_of};
use crate::isa::Size;
use crate::machine::shadow::{Shadow, Tag};

/// A bit for each byte of its word that an aligned access covers.
#[inline(always)]
pub(super) fn bytes_of(address: u64, size: Size) -> u8 {
    (((1u16 << size.bytes()) - 1) << (address & (8 - size.bytes()))) as u8
}

/// The tag that an aligned load takes along. None if it may read what is not written.
#[inline(always)]
fn loaded_tag(page: &Page, address: u64, size: Size) -> Option<Tag> {
    let (word, bytes) = (word_of(address), bytes_of(address, size));
    if page.written[word] & bytes != bytes && page.flags[word] & WATCHED != 0 {
        return None;
    }
    Some(if size == Size::Double { page.tag(word) } else { Tag::NONE })
}

impl Memory {
    /// A concrete load of written bytes that needs no checks, if this is one.
    #[inline(always)]
    pub fn load_tagged(&self, address: u64, size: Size) -> Option<(u64, Tag)> {
        let page = self.pages.cached(address, size)?;
        if page.flags[word_of(address)] & (SYMBOLIC | UNREADABLE) != 0 {
            return None;
        }
        Some((read(page, address, size), loaded_tag(page, address, size)?))
    }

    #[inline(always)]
    pub fn loaded_tag(&self, address: u64, size: Size) -> Option<Tag> {
        loaded_tag(self.pages.cached(address, size)?, address, size)
    }

    /// Up to `most` bytes from `address` on that [`Memory::load_tagged`] would load one by one.
    #[inline]
    pub fn plain_bytes(&self, address: u64, most: usize) -> &[u8] {
        let Some(page) = self.pages.cached(address, Size::Byte) else { return &[] };
        let first = offset_of(address, Size::Byte);
        let (mut end, limit) = (first, page.data.len().min(first + most));
        while end < limit && page.flags[end / 8] & (SYMBOLIC | UNREADABLE) == 0 {
            let is_watched = page.flags[end / 8] & WATCHED != 0;
            let written = if is_watched { page.written[end / 8] } else { u8::MAX };
            let count = (written >> (end % 8)).trailing_ones() as usize;
            end += count;
            if count == 0 || end % 8 != 0 {
                break;
            }
        }
        &page.data[first..end.min(limit)]
    }

    /// A concrete store of written bits that needs no checks and no trace entry, if this is one.
    #[inline(always)]
    pub fn store_tagged(&mut self, address: u64, size: Size, value: u64, tag: Tag) -> Option<()> {
        let (page, word) = (self.pages.cached_mut(address, size)?, word_of(address));
        let harmless = if size == Size::Double { WATCHED | TAGGED } else { WATCHED };
        if page.flags[word] & !harmless != 0 {
            return None;
        }
        if size == Size::Double {
            page.replace_tag(word, tag)?;
        }
        let length = size.bytes() as usize;
        page.data[offset_of(address, size)..][..length]
            .copy_from_slice(&value.to_le_bytes()[..length]);
        page.written[word] |= bytes_of(address, size);
        Some(())
    }

    /// Of the aligned word at `address`. Where memory starts out written, so are all bytes that no
    /// blur speaks of, whatever their bits here say.
    #[inline]
    pub fn shadow(&self, address: u64) -> Shadow {
        self.pages.find(address).map_or(Shadow::default(), |page| page.shadow(word_of(address)))
    }

    #[inline]
    pub fn set_shadow(&mut self, address: u64, shadow: Shadow) {
        if self.shadow(address) != shadow {
            self.prepare(address).set_shadow(word_of(address), shadow);
        }
    }

    /// The first word that overlaps `range` and may have a shadow that is not plain.
    pub fn next_shadowed(&self, range: Range<u64>) -> Option<u64> {
        let mut at = range.start & !7;
        while at < range.end && !range.is_empty() {
            let Some(page) = self.pages.find(at) else { return Some(at) };
            let end = range.end.min((at | (PAGE - 1)).saturating_add(1));
            let is_shadowed = |&at: &u64| {
                let (flags, written) = (page.flags[word_of(at)], page.written[word_of(at)]);
                flags & TAGGED != 0 || (flags & WATCHED != 0 && written != u8::MAX)
            };
            match (at..end).step_by(8).find(is_shadowed) {
                None => at = end,
                found => return found,
            }
        }
        None
    }

    /// Makes the whole words of `range` as they were before anything was stored, and the rest zero.
    #[inline]
    pub fn reset(&mut self, range: Range<u64>) {
        if self.reset_fast(range.clone()).is_some() {
            return;
        }
        for part in self.touched(range) {
            let first = part.start.next_multiple_of(8).min(part.end);
            let end = (part.end & !7).max(first);
            (part.start..first)
                .chain(end..part.end)
                .for_each(|at| self.put_known(at, Size::Byte, 0));
            let index = self.materialise(part.start);
            for at in (first..end).step_by(8) {
                if !self.pages[index].is_fresh(word_of(at)) {
                    self.prepare(at).swap(word_of(at), &mut Word::default());
                }
            }
        }
    }

    /// The same for whole words of one page that is at hand, as those of a frame mostly are.
    #[inline(always)]
    fn reset_fast(&mut self, range: Range<u64>) -> Option<()> {
        let page = self.pages.cached_mut(range.start, Size::Double)?;
        let (first, length) = (word_of(range.start), range.end - range.start);
        let words = first..first + length as usize / 8;
        (length.is_multiple_of(8) && words.end <= page.flags.len()).then_some(())?;
        for (word, address) in words.zip((range.start..).step_by(8)) {
            if page.flags[word] & (UNJOURNALLED | CODE) != 0 {
                if page.is_fresh(word) {
                    continue;
                }
                (page.flags[word] & CODE == 0).then_some(())?;
                journal_word(&mut self.journal, page, address);
            }
            page.reset(word);
        }
        Some(())
    }
}
