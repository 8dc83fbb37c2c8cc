//! Where the TLB and the parts of a page lie, for compiled code.

use std::mem::offset_of;

use super::Memory;
use super::page::{CODE, Page, UNJOURNALLED, UNWRITABLE};
pub use super::page::{SYMBOLIC, TAGGED, UNREADABLE, WATCHED, WHOLE};
pub use super::pages::ENTRIES as TLB_ENTRIES;

pub const TLB_TAGS: i32 = offset_of!(Memory, pages.tags) as i32;
pub const TLB_POINTERS: i32 = offset_of!(Memory, pages.pointers) as i32;

pub const DATA: i32 = offset_of!(Page, data) as i32;
pub const FLAGS: i32 = offset_of!(Page, flags) as i32;
pub const WRITTEN: i32 = offset_of!(Page, written) as i32;
/// A pointer that is null until the page has had a tag.
pub const PAGE_TAGS: i32 = offset_of!(Page, tags) as i32;

/// The flags with which a word is not for the fast path.
pub const STOPS_LOAD: u8 = SYMBOLIC | UNREADABLE;
pub const STOPS_STORE: u8 = !WATCHED;
/// Those with which more than the word's form and data must change.
pub const STOPS_TERM_STORE: u8 = UNWRITABLE | UNJOURNALLED | CODE | TAGGED;
