//! What a page holds, in a form that can be compared with a later one.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;

use super::page::{SYMBOLIC, TAGGED};
use super::{Memory, PAGE, read, word_of};
use crate::isa::Size;

impl Memory {
    /// The address of each page that has been made.
    pub fn made_pages(&self) -> impl Iterator<Item = u64> + use<> {
        self.pages.within(&(0..u64::MAX - PAGE)).into_iter().map(|(address, _)| address)
    }

    /// The aligned word at `address`, if it is concrete.
    pub fn known_word(&self, address: u64) -> Option<u64> {
        let Some(page) = self.pages.find(address) else {
            return Some(u64::from_le_bytes(self.word(address).map(|it| it.known().unwrap_or(0))));
        };
        (page.flags[word_of(address)] & SYMBOLIC == 0).then(|| read(page, address, Size::Double))
    }

    /// A hash of the shadows and concrete words of the page at `address`, or None if it is blank. The addresses
    /// of the other words are added to `symbolic`.
    pub fn digest(&self, address: u64, symbolic: &mut Vec<u64>) -> Option<u64> {
        let page = self.pages.find(address).filter(|page| !page.is_blank())?;
        let (mut hasher, mut first) = (FixedState::default().build_hasher(), 0);
        for (word, _) in page.flags.iter().enumerate().filter(|(_, flags)| *flags & SYMBOLIC != 0) {
            hasher.write(&page.data[first..8 * word]);
            hasher.write_usize(word);
            symbolic.push(address + 8 * word as u64);
            first = 8 * (word + 1);
        }
        hasher.write(&page.data[first..]);
        hasher.write(&page.written);
        let tagged = page.flags.iter().enumerate().filter(|(_, flags)| *flags & TAGGED != 0);
        tagged.for_each(|(word, _)| (word, page.tag(word)).hash(&mut hasher));
        Some(hasher.finish())
    }
}
