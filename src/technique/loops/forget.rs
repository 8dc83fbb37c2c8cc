//! Forgetting dead values, so that states that differ only in those are the same.
//!
//! What is dead is a guess. So a forgotten byte gets a lazy value, which stands for any: if the
//! guess is wrong, some decision will need it, and from then on its place is kept.

use std::collections::BTreeMap;
use std::rc::Rc;

use hashbrown::HashSet;

use super::sketch::{Entry, Firsts, Sketch};
use crate::expr::{Marks, Roots, TermId};
use crate::isa::{Reg, Size};
use crate::machine::{Byte, Cell, Location, Machine, Spot};
use crate::os::Guest;
use crate::technique::liveness::Liveness;
use crate::tuning::TUNING;

#[derive(Default)]
pub struct Forgetter {
    firsts: Rc<Firsts>,
    liveness: Liveness,
    /// By [`Spot::number`], which is also the piece of its lazy values.
    kept: HashSet<u64>,
}

impl Forgetter {
    /// The machine has not forked yet.
    pub fn new(machine: &mut Machine) -> Self {
        machine.newly_varied();
        let kept = [Reg::ZERO, Reg::SP, Reg::x(3), Reg::x(4)].map(|it| Spot::Register(it).number());
        Self { kept: kept.into(), ..Self::default() }
    }

    pub fn words(&self) -> u64 {
        self.firsts.len() as u64
    }

    pub fn keep(&mut self, machine: &Machine, needed: TermId) {
        self.kept.extend(machine.solver.terms.lazy_pieces(needed));
    }

    /// Gives what is left, unless too many words have been written for that.
    pub fn forget(&mut self, guest: &mut Guest) -> Option<Sketch> {
        let machine = &mut guest.machine;
        for (address, bytes, shadow) in machine.newly_varied() {
            Rc::make_mut(&mut self.firsts).insert(address, Cell { bytes, shadow });
        }
        let firsts = Some(self.firsts.clone()).filter(|it| it.len() <= TUNING.loops.words)?;
        let registers =
            Reg::all().map(Spot::Register).chain([Spot::FloatFlags]).map(|it| (it, None));
        let words = firsts.iter().map(|(&address, &first)| (Spot::Word(address), Some(first)));
        let changed = |(spot, first): (Spot, Option<Cell>)| {
            let entry = self.entry(machine, spot);
            (first.is_none_or(|cell| entry != Entry { cell, forgotten: 0 }))
                .then_some((spot, entry))
        };
        let entries: BTreeMap<Spot, Entry> = registers.chain(words).filter_map(changed).collect();
        Some(Sketch::new(guest, entries, firsts))
    }

    /// A bit for each byte that seems to be written before it is read.
    fn dead(&mut self, machine: &mut Machine, spot: Spot) -> u8 {
        let mut is_dead = |location| !self.liveness.is_live(machine, location);
        match spot {
            _ if self.kept.contains(&spot.number()) => 0,
            Spot::FloatFlags => u8::MAX,
            Spot::Register(register) => u8::MAX * u8::from(is_dead(Location::Register(register))),
            Spot::Word(address) => (0..8).fold(0, |mask, at| {
                mask | u8::from(is_dead(Location::Memory(address + at, Size::Byte))) << at
            }),
        }
    }

    /// A copy of a forgotten value is forgotten anew, so that no two places are known to agree.
    fn entry(&mut self, machine: &mut Machine, spot: Spot) -> Entry {
        let mut cell = machine.cell(spot);
        let (dead, terms) = (self.dead(machine, spot), &machine.solver.terms);
        let lazy = cell.bytes.map(|byte| byte.term().filter(|&term| terms.is_lazy(term)));
        let copied = (0..8).filter(|&at| dead >> at & 1 == 0 && lazy[at].is_some());
        let forgotten = copied.clone().fold(dead, |mask, at| mask | 1 << at);
        if forgotten != 0 {
            let source = copied.filter_map(|at| lazy[at]).next();
            let piece = source.map_or(spot.number(), |term| terms.lazy_pieces(term)[0]);
            cell = machine.forget(spot, forgotten, piece);
            (0..8)
                .filter(|at| forgotten >> at & 1 == 1)
                .for_each(|at| cell.bytes[at] = Byte::Known(0));
        }
        Entry { cell, forgotten }
    }
}

impl Roots for Forgetter {
    fn mark(&self, marks: &mut Marks) {
        self.firsts.values().for_each(|cell| cell.bytes.mark(marks));
    }
}
