//! What the machine knows of a value besides its bits: which object a pointer came from, and which
//! bits were never written.
//!
//! Each register and each word of memory has a [`Tag`], which is an index into tables that all
//! paths share, and each byte of memory has a bit for whether it is written. They are copied and
//! journalled with the contents.

mod alike;
mod bounds;
mod calls;
pub mod geometry;
mod join;
mod objects;
mod origin;
mod place;
mod sites;
mod step;
mod tagged;
mod undefined;
mod unwritten;

pub use bounds::Proof;
pub use geometry::Tables;
pub use origin::Lessons;
pub use sites::DutyId;
pub use tagged::{Tagged, Tagging};

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashTable};

use crate::expr::{Marks, Roots, TermId, Value};
use origin::{Claim, Window};
use sites::Sites;
use unwritten::Source;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Debug)]
pub struct Tag(u32);

/// What a tag stands for. The numbers are indices.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    Nothing,
    /// It was computed from pointers and is none, or may be one into another object.
    Tangled,
    Block(usize),
    Claim(usize),
    Either(usize),
    Blur(usize),
}

impl Tag {
    pub const NONE: Self = Self(0);
    const TANGLED: Self = Self(4);
    const INDICES: usize = 1 << 30;

    /// An index that does not fit gives a tag that says nothing.
    const fn new(meaning: Meaning) -> Self {
        let (index, kind) = match meaning {
            Meaning::Nothing => return Self::NONE,
            Meaning::Tangled => return Self::TANGLED,
            Meaning::Either(index) => (index + 2, 0),
            Meaning::Block(index) => (index, 1),
            Meaning::Claim(index) => (index, 2),
            Meaning::Blur(index) => (index, 3),
        };
        if index < Self::INDICES { Self((index as u32) << 2 | kind) } else { Self::TANGLED }
    }

    #[inline(always)]
    fn meaning(self) -> Meaning {
        let index = (self.0 >> 2) as usize;
        match (self.0 & 3, index) {
            (1, _) => Meaning::Block(index),
            (2, _) => Meaning::Claim(index),
            (3, _) => Meaning::Blur(index),
            (_, 0) => Meaning::Nothing,
            (_, 1) => Meaning::Tangled,
            _ => Meaning::Either(index - 2),
        }
    }

    #[inline(always)]
    pub fn is_blur(self) -> bool {
        self.0 & 3 == 3
    }
}

/// The shadow of one word of memory.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Shadow {
    /// A bit for each byte.
    pub written: u8,
    /// A blur says more about the bytes that are not written, and nothing about the others.
    pub tag: Tag,
}

impl Shadow {
    pub const PLAIN: Self = Self { written: u8::MAX, tag: Tag::NONE };
}

/// The shadow of a value. With unwritten bits it is called a blur.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shade {
    origin: Tag,
    /// The bits that are unwritten. Which those are can depend on the input.
    unwritten: Value,
    source: Option<Source>,
}

impl Shade {
    const PLAIN: Self = Self { origin: Tag::NONE, unwritten: Value::ZERO, source: None };
}

/// The origin of a value that is one of two, as after a merge.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Either {
    condition: TermId,
    /// For false and for true.
    origins: [Tag; 2],
}

/// Equal items have equal indices, so tags can be compared between paths.
struct Interned<T> {
    items: Vec<T>,
    indices: HashTable<u32>,
}

impl<T> Default for Interned<T> {
    fn default() -> Self {
        Self { items: Vec::new(), indices: HashTable::new() }
    }
}

impl<T: Copy + Eq + Hash> Interned<T> {
    fn index(&mut self, item: T) -> usize {
        let (Self { items, indices }, state) = (self, FixedState::default());
        let entry = indices.entry(
            state.hash_one(item),
            |&index| items[index as usize] == item,
            |&index| state.hash_one(items[index as usize]),
        );
        let index = *entry.or_insert(items.len() as u32).get() as usize;
        items.extend((index == items.len()).then_some(item));
        index
    }

    fn bytes(&self) -> usize {
        self.items.len() * (size_of::<T>() + 8)
    }
}

#[derive(Default)]
pub struct Shadows {
    /// Whether tags and written bits are kept at all.
    pub is_on: bool,
    /// Of each heap block, the part that is there whatever the input.
    blocks: Vec<Window>,
    freed: Vec<bool>,
    claims: Interned<Claim>,
    eithers: Interned<Either>,
    blurs: Interned<Shade>,
    sites: Sites,
    /// Of the threads that have run, on any path.
    stacks: Vec<Range<u64>>,
    /// The steps at which a call has last taken arguments from memory, and their origins by value.
    loaded_arguments: (u64, HashMap<u64, Tag>),
}

impl Shadows {
    fn pack(&mut self, shade: Shade) -> Tag {
        match shade.unwritten {
            Value::ZERO => shade.origin,
            _ => Tag::new(Meaning::Blur(self.blurs.index(shade))),
        }
    }

    fn unpack(&self, tag: Tag) -> Shade {
        match tag.meaning() {
            Meaning::Blur(index) => self.blurs.items[index],
            _ => Shade { origin: tag, ..Shade::PLAIN },
        }
    }

    /// The shadow of a word that a value with this tag is stored to, if that takes no solver.
    #[inline]
    pub fn of_word(&self, tag: Tag) -> Option<Shadow> {
        Some(Shadow { written: written_bytes(self.unpack(tag).unwritten.known()?), tag })
    }

    /// The host memory that the tables take.
    pub fn footprint(&self) -> u64 {
        let interned = self.claims.bytes() + self.eithers.bytes() + self.blurs.bytes();
        (interned + size_of_val(&self.blocks[..])) as u64
    }
}

impl super::Machine {
    /// Whether the tag means the same for every input.
    pub fn is_unconditional(&self, tag: Tag) -> bool {
        let Shade { origin, unwritten, .. } = self.core.shadows.unpack(tag);
        unwritten.known().is_some() && !matches!(origin.meaning(), Meaning::Either(_))
    }
}

/// A bit for each byte in which `unwritten` has none.
#[inline]
fn written_bytes(unwritten: u64) -> u8 {
    let bytes = unwritten.to_le_bytes().into_iter().enumerate();
    bytes.fold(0, |written, (at, byte)| written | u8::from(byte == 0) << at)
}

impl Roots for Shadows {
    fn mark(&self, marks: &mut Marks) {
        self.eithers.items.iter().for_each(|either| marks.term(either.condition));
        self.blurs.items.iter().for_each(|blur| blur.unwritten.mark(marks));
    }
}
