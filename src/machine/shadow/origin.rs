//! How an origin travels, and the test that lets most accesses pass. The threaded code and the
//! general interpreter both use these rules, and nothing here asks the solver.

use std::hash::BuildHasher;
use std::rc::Rc;

use foldhash::fast::FixedState;

use super::objects::Span;
use super::sites::SiteId;
use super::{Meaning, Shadows, Tag};
use crate::isa::{Alu, Size};
use crate::machine::calls::Calls;
use crate::machine::heap::Block;
use crate::machine::threaded::Core;

/// A number of smaller magnitude is no address.
const SMALL: u64 = 1 << 16;
const STACK_ALIGNMENT: u64 = 16;

/// Addresses at which an access needs no further thought.
#[derive(Clone, Copy, Default)]
pub struct Window {
    pub start: u64,
    pub size: u64,
}

impl Window {
    #[inline(always)]
    pub fn holds(self, address: u64, length: u64) -> bool {
        let offset = address.wrapping_sub(self.start);
        offset <= self.size && length <= self.size - offset
    }
}

impl From<Span> for Window {
    fn from(span: Span) -> Self {
        Self { start: span.start as u64, size: span.size }
    }
}

/// A pointer that a site has made.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Claim {
    pub site: SiteId,
    /// What the site's offsets are from.
    pub base: u64,
    /// For a local, the call that it belongs to: its depth, and where it returns to. A later call
    /// from the same place passes for it, but serial numbers would keep equal states apart.
    pub depth: u32,
    pub return_to: u64,
}

impl Claim {
    #[inline(always)]
    pub fn is_live(&self, calls: &Calls, depth: usize) -> bool {
        let own = self.depth as usize;
        let is_there = || {
            calls.frame(own).is_some_and(|it| it.return_to == self.return_to && it.sp == self.base)
        };
        own == 0 || (own <= depth && is_there())
    }
}

/// The object that each of some sites has been used for on this path, where nothing else says.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Lessons(Option<Rc<Vec<(SiteId, Span)>>>);

impl Lessons {
    fn all(&self) -> &[(SiteId, Span)] {
        self.0.as_ref().map_or(&[], |lessons| lessons)
    }

    pub(super) fn of(&self, site: SiteId) -> Option<Span> {
        Some(self.all()[self.all().binary_search_by_key(&site, |it| it.0).ok()?].1)
    }

    pub(super) fn learn(&mut self, site: SiteId, object: Span) {
        if let Err(at) = self.all().binary_search_by_key(&site, |it| it.0) {
            Rc::make_mut(self.0.get_or_insert_default()).insert(at, (site, object));
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        other.all().iter().for_each(|&(site, object)| self.learn(site, object));
    }

    pub fn digest(&self) -> u64 {
        FixedState::default().hash_one(self.all())
    }
}

/// Whether the origin of a result can depend on the operands' words.
pub(super) fn needs_words(op: Alu) -> bool {
    matches!(op, Alu::Sub | Alu::And | Alu::Or)
}

impl Shadows {
    /// The origin of an operation's result. `words` are the operands, or examples of them.
    #[inline(always)]
    pub fn derive(&self, op: Alu, [a, b]: [Tag; 2], words: [u64; 2]) -> Tag {
        use Alu::*;
        if a.0 | b.0 == 0 {
            return Tag::NONE;
        }
        match op {
            Add if a == Tag::NONE || b == Tag::NONE => Tag(a.0 | b.0),
            Sh1Add | Sh2Add | Sh3Add if a == Tag::NONE => b,
            AddUw | Sh1AddUw | Sh2AddUw | Sh3AddUw => b,
            Sub => self.difference([a, b], words),
            // clang adds to an aligned address so.
            Or if b == Tag::NONE && words[1] < STACK_ALIGNMENT => a,
            Or if a == Tag::NONE && words[0] < STACK_ALIGNMENT => b,
            // Aligning a pointer, or keeping a few of its bits.
            And if b == Tag::NONE && words[1].wrapping_neg() <= SMALL && words[1] != 0 => a,
            And if b == Tag::NONE && words[1] < SMALL => Tag::NONE,
            Slt | Sltu | AddW | SubW | SllW | SrlW | SraW | MulW | Remu | RemuW | ZextH => {
                Tag::NONE
            }
            _ => Tag::TANGLED,
        }
    }

    /// The distance between two objects leads from one to the other, so it must taint a sum.
    #[inline(never)]
    fn difference(&self, [a, b]: [Tag; 2], [from, by]: [u64; 2]) -> Tag {
        let is_small = |word: u64| word.wrapping_add(SMALL) < 2 * SMALL;
        let has = |tag: Tag, word: u64| self.extent(tag).is_some_and(|it| it.holds(word, 0));
        let result = from.wrapping_sub(by);
        if a == Tag::TANGLED || b == Tag::TANGLED {
            Tag::TANGLED
        } else if a == b || [a, b].into_iter().any(|tag| has(tag, from) && has(tag, by)) {
            Tag::NONE
        } else if b == Tag::NONE && ((is_small(by) && !is_small(result)) || has(a, result)) {
            a
        } else {
            Tag::TANGLED
        }
    }

    /// The likeliest object of an origin.
    pub(super) fn extent(&self, origin: Tag) -> Option<Window> {
        match origin.meaning() {
            Meaning::Block(index) => self.blocks.get(index).copied(),
            Meaning::Claim(index) => {
                let Claim { site, base, .. } = self.claims.items[index];
                let named = self.sites[site].evidence.named?;
                Some(Window { start: base.wrapping_add_signed(named.start), size: named.size })
            }
            _ => None,
        }
    }

    /// The heap now has so many blocks, of which the last is given if it is new.
    pub fn set_blocks(&mut self, count: usize, new: Option<&Block>) {
        if self.is_on {
            self.blocks.truncate(count);
            self.blocks.extend(new.map(|block| Window { start: block.start, size: block.least }));
            self.freed.truncate(count);
            self.freed.extend(new.map(|block| block.freed));
        }
    }

    pub fn set_freed(&mut self, block: usize, is_freed: bool) {
        if self.is_on {
            self.freed[block] = is_freed;
        }
    }

    /// Whether `origin` is a live block that ends within the word of `address`. Flags cannot open a
    /// part of a word, but there the origin says all.
    #[inline]
    pub fn ends_in_word(&self, origin: Tag, address: u64) -> bool {
        let Meaning::Block(index) = origin.meaning() else { return false };
        let ends_there = |block: &Window| (block.start + block.size) / 8 == address / 8;
        self.blocks.get(index).is_some_and(ends_there) && !self.freed[index]
    }
}

impl Core {
    /// Some if an access through a pointer of this origin is known to be in order.
    #[inline(always)]
    pub fn admits(&self, origin: Tag, address: u64, size: Size) -> Option<()> {
        let Shadows { blocks, claims, sites, .. } = &self.shadows;
        match origin.meaning() {
            _ if origin == Tag::NONE => true,
            Meaning::Block(index) => blocks.get(index)?.holds(address, size.bytes()),
            Meaning::Claim(index) => {
                let claim = claims.items.get(index)?;
                sites.window(claim.site)?.holds(address.wrapping_sub(claim.base), size.bytes())
                    && claim.is_live(&self.calls, self.hart.depth)
            }
            meaning => meaning == Meaning::Tangled,
        }
        .then_some(())
    }
}
