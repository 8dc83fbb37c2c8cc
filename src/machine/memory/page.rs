//! One page of memory, and the three ways in which a word of it is stored.
//!
//! A word is concrete; or one whole term, as a spilled register is; or mixed, with each symbolic
//! byte naming a byte of some term. So moving values through memory never makes a new term.

use std::mem;
use std::ops::Range;

use super::PAGE;
use super::shadow::bytes_of;
use crate::expr::{Marks, Roots, TermId};
use crate::isa::Size;
use crate::machine::shadow::{Shadow, Tag};

pub const WORDS: usize = PAGE as usize / 8;

/// The word is not concrete.
pub const SYMBOLIC: u8 = 1;
/// Its data is the index of a term.
pub const WHOLE: u8 = 2;
pub const UNREADABLE: u8 = 4;
pub const UNWRITABLE: u8 = 8;
/// It has not been written since the last seal.
pub const UNJOURNALLED: u8 = 16;
/// It has been decoded as an instruction.
pub const CODE: u8 = 32;
/// Its tag is not empty.
pub const TAGGED: u8 = 64;
/// Its written bits may count. Like the permission flags, this is a cache that starts out set.
pub const WATCHED: u8 = 128;

/// What a byte of memory or of a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Byte {
    Known(u8),
    /// This byte of the term, counted from the lowest.
    Of(TermId, u8),
}

impl Byte {
    pub fn term(self) -> Option<TermId> {
        match self {
            Self::Known(_) => None,
            Self::Of(term, _) => Some(term),
        }
    }

    pub fn known(self) -> Option<u8> {
        match self {
            Self::Known(byte) => Some(byte),
            Self::Of(..) => None,
        }
    }
}

impl Roots for Byte {
    fn mark(&self, marks: &mut Marks) {
        if let Self::Of(term, _) = *self {
            marks.term(term);
        }
    }
}

/// The bytes of a mixed word: 0 for a concrete one, else a term's byte, packed.
type Lanes = [u32; 8];

fn pack(term: TermId, index: u8) -> u32 {
    (term.index() as u32 + 1) * 8 + u32::from(index)
}

fn unpack(lane: u32) -> Option<(TermId, u8)> {
    Some((TermId::from_index((lane as usize / 8).checked_sub(1)?), lane as u8 % 8))
}

fn whole(data: [u8; 8]) -> TermId {
    TermId::from_index(u64::from_le_bytes(data) as usize)
}

/// A word, out of its page.
#[derive(Default, PartialEq, Eq)]
pub struct Word {
    data: [u8; 8],
    form: u8,
    written: u8,
    tag: Tag,
    /// Few words are mixed, and a trace entry is half as large this way.
    lanes: Option<Box<Lanes>>,
}

impl Word {
    fn lanes(&self) -> Lanes {
        self.lanes.as_deref().copied().unwrap_or_default()
    }

    #[inline]
    pub fn shadow(&self) -> Shadow {
        Shadow { written: self.written, tag: self.tag }
    }

    pub fn bytes(&self) -> [Byte; 8] {
        match self.form {
            0 => self.data.map(Byte::Known),
            SYMBOLIC => {
                let lanes = self.lanes();
                std::array::from_fn(|at| match unpack(lanes[at]) {
                    Some((term, index)) => Byte::Of(term, index),
                    None => Byte::Known(self.data[at]),
                })
            }
            _ => std::array::from_fn(|at| Byte::Of(whole(self.data), at as u8)),
        }
    }
}

impl Roots for Word {
    fn mark(&self, marks: &mut Marks) {
        match self.form {
            0 => {}
            SYMBOLIC => {
                self.lanes().into_iter().filter_map(unpack).for_each(|(term, _)| marks.term(term))
            }
            _ => marks.term(whole(self.data)),
        }
    }
}

pub struct Page {
    pub data: [u8; PAGE as usize],
    pub flags: [u8; WORDS],
    pub written: [u8; WORDS],
    /// Most pages of data never hold a pointer.
    pub(super) tags: Option<Box<[Tag; WORDS]>>,
    /// Meaningful for mixed words only. Most pages never have one.
    lanes: Option<Box<[Lanes; WORDS]>>,
}

impl Page {
    pub fn new(flags: u8) -> Self {
        let (data, flags, written) = ([0; PAGE as usize], [flags; WORDS], [0; WORDS]);
        Self { data, flags, written, tags: None, lanes: None }
    }

    /// Whether nothing would be lost with the page.
    pub fn is_blank(&self) -> bool {
        self.data == [0; PAGE as usize]
            && self.written == [0; WORDS]
            && self.flags.iter().fold(0, |all, flags| all | flags) & (SYMBOLIC | CODE | TAGGED) == 0
    }

    /// Whether the word is as on a new page.
    #[inline]
    pub fn is_fresh(&self, word: usize) -> bool {
        self.flags[word] & (SYMBOLIC | TAGGED) | self.written[word] == 0
            && self.data(word) == [0; 8]
    }

    /// Stores into words that hold no term and no tag, and need no trace entry.
    #[inline]
    pub fn put_plain(&mut self, offset: usize, bytes: &[u8]) {
        let end = offset + bytes.len();
        self.data[offset..end].copy_from_slice(bytes);
        let first = offset.next_multiple_of(8).min(end);
        let last = (end & !7).max(first);
        self.written[first / 8..last / 8].fill(u8::MAX);
        (offset..first).chain(last..end).for_each(|at| self.written[at / 8] |= 1 << (at % 8));
    }

    /// Whether none of `words` holds a term, a tag or code, or needs a trace entry.
    #[inline]
    pub fn are_plain(&self, words: Range<usize>) -> bool {
        let all = self.flags[words].iter().fold(0, |all, flags| all | flags);
        all & (SYMBOLIC | UNJOURNALLED | CODE | TAGGED) == 0
    }

    /// Makes the word fresh.
    #[inline(always)]
    pub fn reset(&mut self, word: usize) {
        if self.flags[word] & (SYMBOLIC | TAGGED) != 0 {
            self.replace_tag(word, Tag::NONE);
            self.set_form(word, 0);
        }
        self.set_data(word, [0; 8]);
        self.written[word] = 0;
    }

    #[inline(always)]
    pub fn tag(&self, word: usize) -> Tag {
        self.tags.as_ref().map_or(Tag::NONE, |tags| tags[word])
    }

    /// Sets a tag that is no blur, unless the page would have to make room for it.
    #[inline(always)]
    pub fn replace_tag(&mut self, word: usize, tag: Tag) -> Option<()> {
        match &mut self.tags {
            Some(tags) => tags[word] = tag,
            None => return (tag == Tag::NONE).then_some(()),
        }
        self.flags[word] = self.flags[word] & !TAGGED | if tag == Tag::NONE { 0 } else { TAGGED };
        Some(())
    }

    #[inline]
    pub fn shadow(&self, word: usize) -> Shadow {
        Shadow { written: self.written[word], tag: self.tag(word) }
    }

    #[inline]
    pub fn set_shadow(&mut self, word: usize, Shadow { written, tag }: Shadow) {
        if tag != Tag::NONE {
            self.tags.get_or_insert_with(|| Box::new([Tag::NONE; WORDS]));
            self.flags[word] |= if tag.is_blur() { WATCHED } else { 0 };
        }
        self.replace_tag(word, tag);
        self.written[word] = written;
    }

    /// Some bytes of a word have been stored. A blur still speaks of the others.
    #[inline]
    pub fn note_stored(&mut self, word: usize, bytes: u8) {
        self.written[word] |= bytes;
        let is_tagged = self.flags[word] & TAGGED != 0;
        if is_tagged && (self.written[word] == u8::MAX || !self.tag(word).is_blur()) {
            self.replace_tag(word, Tag::NONE);
        }
    }

    #[inline]
    fn form(&self, word: usize) -> u8 {
        self.flags[word] & (SYMBOLIC | WHOLE)
    }

    #[inline]
    fn set_form(&mut self, word: usize, form: u8) {
        self.flags[word] = self.flags[word] & !(SYMBOLIC | WHOLE) | form;
    }

    #[inline]
    fn data(&self, word: usize) -> [u8; 8] {
        self.data.as_chunks().0[word]
    }

    #[inline]
    fn set_data(&mut self, word: usize, data: [u8; 8]) {
        self.data.as_chunks_mut().0[word] = data;
    }

    #[inline]
    fn lanes(&self, word: usize) -> Lanes {
        match (self.form(word), &self.lanes) {
            (0, _) => [0; 8],
            (SYMBOLIC, Some(lanes)) => lanes[word],
            _ => std::array::from_fn(|index| pack(whole(self.data(word)), index as u8)),
        }
    }

    fn set_lanes(&mut self, word: usize, lanes: Lanes) {
        let is_mixed = lanes != [0; 8];
        if is_mixed {
            self.lanes.get_or_insert_with(|| Box::new([[0; 8]; WORDS]))[word] = lanes;
        }
        self.set_form(word, if is_mixed { SYMBOLIC } else { 0 });
    }

    #[inline(always)]
    pub fn word(&self, word: usize) -> Word {
        let form = self.form(word);
        Word {
            data: self.data(word),
            form,
            written: self.written[word],
            tag: self.tag(word),
            lanes: (form == SYMBOLIC).then(|| Box::new(self.lanes(word))),
        }
    }

    #[inline(always)]
    pub fn swap(&mut self, word: usize, other: &mut Word) {
        let (data, form) = (self.data(word), self.form(word));
        if form == SYMBOLIC || other.form == SYMBOLIC {
            self.swap_lanes(word, other);
        }
        self.set_data(word, mem::replace(&mut other.data, data));
        self.set_form(word, mem::replace(&mut other.form, form));
        if self.flags[word] & TAGGED == 0 && other.tag == Tag::NONE {
            return mem::swap(&mut self.written[word], &mut other.written);
        }
        let own = self.shadow(word);
        self.set_shadow(word, other.shadow());
        (other.written, other.tag) = (own.written, own.tag);
    }

    fn swap_lanes(&mut self, word: usize, other: &mut Word) {
        let is_mixed = self.form(word) == SYMBOLIC;
        let lanes = self.lanes.get_or_insert_with(|| Box::new([[0; 8]; WORDS]));
        mem::swap(&mut lanes[word], other.lanes.get_or_insert_default());
        other.lanes.take_if(|_| !is_mixed);
    }

    #[inline]
    pub fn byte(&self, offset: usize) -> Byte {
        match unpack(self.lanes(offset / 8)[offset % 8]) {
            Some((term, index)) => Byte::Of(term, index),
            None => Byte::Known(self.data[offset]),
        }
    }

    #[inline]
    pub fn whole_term(&self, word: usize) -> Option<TermId> {
        (self.flags[word] & WHOLE != 0).then(|| whole(self.data(word)))
    }

    /// Whether an aligned access covers only concrete bytes.
    #[inline]
    pub fn is_known(&self, offset: usize, size: Size) -> bool {
        self.lanes(offset / 8)[offset % 8..][..size.bytes() as usize].iter().all(|&lane| lane == 0)
    }

    /// The term whose low bytes an aligned access covers, if they are all that it covers.
    #[inline]
    pub fn term_at(&self, offset: usize, size: Size) -> Option<TermId> {
        let lanes = self.lanes(offset / 8);
        let lanes = &lanes[offset % 8..][..size.bytes() as usize];
        let in_order = lanes.iter().zip(lanes[0]..).all(|(&actual, expected)| actual == expected);
        unpack(lanes[0]).filter(|&(_, first)| first == 0 && in_order).map(|(term, _)| term)
    }

    /// An aligned store of concrete bytes.
    #[inline(always)]
    pub fn put_known(&mut self, offset: usize, size: Size, value: u64) {
        let (word, length) = (offset / 8, size.bytes() as usize);
        self.note_stored(word, bytes_of(offset as u64, size));
        if size == Size::Double {
            self.set_form(word, 0);
        } else if self.form(word) != 0 {
            let mut lanes = self.lanes(word);
            lanes[offset % 8..][..length].fill(0);
            self.set_lanes(word, lanes);
        }
        let shift = 8 * (offset % 8);
        let mask = u64::MAX >> (64 - 8 * length) << shift;
        let old = u64::from_le_bytes(self.data(word));
        self.set_data(word, (old & !mask | value << shift & mask).to_le_bytes());
    }

    /// An aligned store of the bytes of `term` from `first` on.
    #[inline]
    pub fn put_term(&mut self, offset: usize, size: Size, term: TermId, first: u8) {
        let word = offset / 8;
        self.note_stored(word, bytes_of(offset as u64, size));
        if size == Size::Double {
            self.set_data(word, (term.index() as u64).to_le_bytes());
            return self.set_form(word, SYMBOLIC | WHOLE);
        }
        let mut lanes = self.lanes(word);
        let covered = &mut lanes[offset % 8..][..size.bytes() as usize];
        covered.iter_mut().zip(pack(term, first)..).for_each(|(lane, packed)| *lane = packed);
        self.set_lanes(word, lanes);
    }
}

impl Roots for Page {
    fn mark(&self, marks: &mut Marks) {
        (0..WORDS)
            .filter(|&word| self.form(word) != 0)
            .for_each(|word| self.word(word).mark(marks));
    }
}
