//! Which instructions and branch directions have been executed.

use bitvec::BitArr;
use hashbrown::HashMap;

use super::PAGE;

/// Four bits for each halfword: executed, branch not taken, branch taken, and one unused.
type Bits = BitArr!(for 2 * PAGE as usize, in u64);

#[derive(Clone, Copy)]
pub struct Item {
    pub pc: u64,
    /// For a branch direction, whether it is the taken one.
    pub taken: Option<bool>,
}

#[derive(Clone, Default)]
pub struct Coverage {
    pages: HashMap<u64, Box<Bits>>,
    pub instructions: u64,
    pub branches: u64,
    /// What was covered since this list was last emptied.
    pub fresh: Vec<Item>,
}

fn bit(Item { pc, taken }: Item) -> usize {
    (pc % PAGE / 2 * 4) as usize + taken.map_or(0, |taken| 1 + usize::from(taken))
}

impl Item {
    /// As one number: twice the address, plus 1 for a branch not taken or 2 for one taken.
    pub fn pack(self) -> u64 {
        self.pc / PAGE * PAGE * 2 + bit(self) as u64
    }

    pub fn unpack(packed: u64) -> Self {
        Self { pc: packed / 4 * 2, taken: (!packed.is_multiple_of(4)).then_some(packed % 4 == 2) }
    }
}

impl Coverage {
    pub fn items(&self) -> impl Iterator<Item = Item> {
        self.pages.iter().flat_map(|(&page, bits)| {
            bits.iter_ones().map(move |bit| Item::unpack(page * PAGE * 2 + bit as u64))
        })
    }

    /// Whether the item is new.
    pub fn add(&mut self, item: Item) -> bool {
        let is_new = !self.pages.entry(item.pc / PAGE).or_default().replace(bit(item), true);
        *if item.taken.is_some() { &mut self.branches } else { &mut self.instructions } +=
            u64::from(is_new);
        is_new
    }

    pub(super) fn visit(&mut self, pc: u64, taken: Option<bool>) {
        if self.add(Item { pc, taken }) {
            self.fresh.push(Item { pc, taken });
        }
    }

    pub fn has(&self, pc: u64, taken: Option<bool>) -> bool {
        self.pages.get(&(pc / PAGE)).is_some_and(|bits| bits[bit(Item { pc, taken })])
    }
}
