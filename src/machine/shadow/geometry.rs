//! The shadows' tables and rules, in the form that compiled code needs.

use std::mem::offset_of;

use super::origin::{Claim, Window, needs_words};
use super::sites::Site;
use super::{Meaning, Shadows, Tag};
use crate::isa::{Alu, Reg};

/// The low two bits of a tag. The rest is the index.
pub const BLOCK_KIND: i32 = Tag::new(Meaning::Block(0)).0 as i32;
pub const CLAIM_KIND: i32 = Tag::new(Meaning::Claim(0)).0 as i32;
pub const TANGLED: i32 = Tag::TANGLED.0 as i32;

pub const WINDOW: i32 = size_of::<Window>() as i32;
pub const WINDOW_START: i32 = offset_of!(Window, start) as i32;
pub const WINDOW_SIZE: i32 = offset_of!(Window, size) as i32;
pub const CLAIM: i32 = size_of::<Claim>() as i32;
pub const CLAIM_SITE: i32 = offset_of!(Claim, site) as i32;
pub const CLAIM_BASE: i32 = offset_of!(Claim, base) as i32;
pub const CLAIM_DEPTH: i32 = offset_of!(Claim, depth) as i32;
pub const CLAIM_RETURN_TO: i32 = offset_of!(Claim, return_to) as i32;
pub const SITE: i32 = size_of::<Site>() as i32;
pub const SITE_WINDOW: i32 = offset_of!(Site, window) as i32;

/// The addresses of the tables, which hold until one grows.
#[derive(Default)]
pub struct Tables {
    pub blocks: usize,
    pub block_count: usize,
    pub claims: usize,
    pub claim_count: usize,
    pub sites: usize,
}

/// What a site's window is relative to.
pub enum Anchor {
    Fixed(u64),
    /// The register, less the offset.
    Frame(Reg, i64),
}

/// Which origin a result has.
#[derive(Clone, Copy)]
pub enum Heir {
    Nothing,
    First,
    Second,
    Tangled,
}

impl Shadows {
    #[inline]
    pub fn tables(&self) -> Tables {
        Tables {
            blocks: self.blocks.as_ptr().expose_provenance(),
            block_count: self.blocks.len(),
            claims: self.claims.items.as_ptr().expose_provenance(),
            claim_count: self.claims.items.len(),
            sites: self.sites.all.as_ptr().expose_provenance(),
        }
    }

    /// What [`Shadows::derive`] gives when only the first operand has an origin, only the second,
    /// or both. None if it depends on the words in registers.
    pub fn heirs(&self, op: Alu, immediate: Option<u64>) -> Option<[Heir; 3]> {
        let [a, b] = [0, 1].map(|index| Tag::new(Meaning::Block(index)));
        let heir = |origins| match self.derive(op, origins, [0, immediate.unwrap_or(0)]) {
            Tag::NONE => Heir::Nothing,
            tag if tag == a => Heir::First,
            tag if tag == b => Heir::Second,
            _ => Heir::Tangled,
        };
        let is_fixed = immediate.is_some() || !needs_words(op);
        is_fixed.then(|| [[a, Tag::NONE], [Tag::NONE, b], [a, b]].map(heir))
    }
}
