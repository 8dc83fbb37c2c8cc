//! Difference bounds: what the path says about `x - y`, for every pair of compared atoms.
//!
//! The matrix is kept closed under transitivity, so an implied comparison is one lookup, and values
//! for a witness can be chosen one after another with no backtracking. This settles sorting.

use std::mem;

use smallvec::SmallVec;

use super::relation::{Atom, Relation, View};
use super::{Answer, Literal, Set, Solver, bounds};
use crate::expr::{Marks, Range, Roots, TermId, Value};
use crate::trail::{self, swap_top};

/// Rows of the matrix. Row 0 is the constant zero. Constraints on further atoms are left out.
const SLOTS: usize = 48;

type Slot = usize;

/// `x - y`, by slots, and a number to compare it with.
#[derive(Clone, Copy)]
#[repr(Rust, packed(8))]
pub struct Difference(u8, u8, i128);

pub enum Change {
    Bound(Difference),
    Atom(Option<Atom>),
    Unequal(Option<Difference>),
}

pub struct Order {
    /// `most[x][y]` is the most that `x - y` can be.
    most: Box<[[i128; SLOTS]; SLOTS]>,
    /// The atom of each slot from 1 on.
    atoms: Vec<Atom>,
    /// By term and view; 0 for none.
    slots: Vec<[u8; 2]>,
    unequal: Vec<Difference>,
    pub journal: Vec<Change>,
}

impl Default for Order {
    fn default() -> Self {
        let most = Box::new([[0; SLOTS]; SLOTS]);
        Self { most, atoms: vec![], slots: vec![], unequal: vec![], journal: vec![] }
    }
}

/// The atoms of `x - y`, either of which may be absent.
fn operands(relation: &Relation) -> Option<[Option<Atom>; 2]> {
    match relation.sum[..] {
        [(x, 1)] => Some([Some(x), None]),
        [(y, -1)] => Some([None, Some(y)]),
        [(x, 1), (y, -1)] | [(y, -1), (x, 1)] => Some([Some(x), Some(y)]),
        _ => None,
    }
}

impl Order {
    fn len(&self) -> usize {
        self.atoms.len() + 1
    }

    fn slot(&self, atom: Option<Atom>) -> Option<Slot> {
        let Some(Atom { term, view }) = atom else { return Some(0) };
        let slot = self.slots.get(term.index())?[view as usize];
        (slot != 0).then_some(slot.into())
    }

    #[inline(always)]
    pub fn swap(&mut self, change: &mut Change) {
        match change {
            Change::Bound(difference) => {
                let Difference(x, y, most) = *difference;
                *difference =
                    Difference(x, y, mem::replace(&mut self.most[x as usize][y as usize], most));
            }
            Change::Unequal(difference) => swap_top(&mut self.unequal, difference),
            Change::Atom(entry) => {
                let added = *entry;
                swap_top(&mut self.atoms, entry);
                if let Some(Atom { term, view }) = added.or(*entry) {
                    self.slots.resize(self.slots.len().max(term.index() + 1), [0; 2]);
                    let slot = if added.is_some() { self.atoms.len() } else { 0 };
                    self.slots[term.index()][view as usize] = slot as u8;
                }
            }
        }
    }

    #[inline]
    fn record(&mut self, mut change: Change) {
        self.swap(&mut change);
        self.journal.push(change);
    }

    #[inline(always)]
    fn set(&mut self, x: Slot, y: Slot, most: i128) {
        let old = mem::replace(&mut self.most[x][y], most);
        trail::push(&mut self.journal, || Change::Bound(Difference(x as u8, y as u8, old)));
    }

    fn add_atom(&mut self, atom: Atom, (low, high): (i128, i128)) -> Option<Slot> {
        let new = self.len();
        if new == SLOTS {
            return None;
        }
        for old in 0..new {
            self.set(new, old, high + self.most[0][old]);
            self.set(old, new, self.most[old][0] - low);
        }
        self.record(Change::Atom(Some(atom)));
        Some(new)
    }

    /// Adds `x - y <= most` and closes the matrix. False on a contradiction.
    fn limit(&mut self, x: Slot, y: Slot, most: i128) -> bool {
        if most + self.most[y][x] < 0 {
            return false;
        }
        if most >= self.most[x][y] {
            return true;
        }
        // A bound improves only from a row that gets nearer to `y`, to a column nearer to `x`.
        let (mut columns, mut count) = ([0u8; SLOTS], 0);
        for (to, (from_y, from_x)) in
            self.most[y][..self.len()].iter().zip(&self.most[x]).enumerate()
        {
            columns[count] = to as u8;
            count += usize::from(most + from_y < *from_x);
        }
        for from in 0..self.len() {
            let to_y = self.most[from][x] + most;
            if to_y < self.most[from][y] {
                for to in columns[..count].iter().map(|&to| Slot::from(to)) {
                    let through = to_y + self.most[y][to];
                    if through < self.most[from][to] {
                        self.set(from, to, through);
                    }
                }
            }
        }
        true
    }

    /// Turns `x <= y` and `x != y` into `x < y`, until nothing changes. False on a contradiction.
    fn sharpen(&mut self) -> bool {
        loop {
            let touching = self.unequal.iter().find_map(|&Difference(x, y, gap)| {
                let (x, y) = (x as Slot, y as Slot);
                let from_above = (self.most[x][y] == gap).then_some((x, y, gap - 1));
                from_above.or((self.most[y][x] == -gap).then_some((y, x, -gap - 1)))
            });
            let Some((x, y, most)) = touching else { return true };
            if !self.limit(x, y, most) {
                return false;
            }
        }
    }

    /// Adds `relation` or its negation. False on a contradiction.
    fn constrain(&mut self, [x, y]: [Slot; 2], relation: &Relation, holds: bool) -> bool {
        let bound = relation.bound;
        let consistent = match (relation.is_equation, holds) {
            (false, true) => self.limit(x, y, bound),
            (false, false) => self.limit(y, x, -bound - 1),
            (true, true) => self.limit(x, y, bound) && self.limit(y, x, -bound),
            (true, false) => {
                self.record(Change::Unequal(Some(Difference(x as u8, y as u8, bound))));
                true
            }
        };
        consistent && self.sharpen()
    }

    /// Passes on the bounds of a new value set of `term`.
    pub fn narrow(&mut self, term: TermId, set: &Set) {
        for view in [View::Unsigned, View::Signed] {
            if let Some(slot) = self.slot(Some(Atom { term, view })) {
                let (low, high) = view.bounds(&bounds::hull(set));
                let consistent =
                    self.limit(slot, 0, high) && self.limit(0, slot, -low) && self.sharpen();
                debug_assert!(consistent, "the witness satisfies every bound");
            }
        }
    }

    /// What the matrix knows of `term` alone.
    pub fn range(&self, term: TermId) -> Range {
        let slots = [View::Unsigned, View::Signed].map(|view| self.slot(Some(Atom { term, view })));
        let bounds =
            |slot: Slot| Range::wrapped(-self.most[0][slot] as u64, self.most[slot][0] as u64);
        slots.into_iter().flatten().map(bounds).fold(Range::ANY, Range::meet)
    }

    /// The truth of `relation`, if the matrix implies it.
    #[inline]
    pub fn implies(&self, relation: &Relation) -> Option<bool> {
        let [x, y] = operands(relation)?;
        let (x, y) = (self.slot(x)?, self.slot(y)?);
        let (least, most) = (-self.most[y][x], self.most[x][y]);
        match relation.bound {
            bound if bound < least => Some(false),
            bound if !relation.is_equation => (most <= bound).then_some(true),
            bound if bound > most => Some(false),
            _ => (least == most).then_some(true),
        }
    }

    fn rigid(&self, x: Slot, y: Slot) -> bool {
        self.most[x][y] + self.most[y][x] == 0
    }

    /// The values that `slot` must avoid, given the windows left by the slots before it.
    fn excluded(&self, slot: Slot, windows: &[(i128, i128)]) -> SmallVec<[i128; 16]> {
        let mut excluded = SmallVec::new();
        for &Difference(x, y, gap) in &self.unequal {
            for (open, fixed, gap) in [(x as Slot, y as Slot, gap), (y as Slot, x as Slot, -gap)] {
                let (low, high) = windows[fixed];
                if low == high && self.rigid(slot, open) {
                    excluded.push(low + gap + self.most[slot][open]);
                }
            }
        }
        excluded
    }
}

impl Solver {
    /// The slots of a difference, which are added if both atoms are there to be related.
    fn slots_for(&mut self, relation: &Relation) -> Option<[Slot; 2]> {
        let [x, y] = operands(relation)?;
        let mut slot = |atom: Option<Atom>| {
            self.order.slot(atom).or_else(|| {
                let atom = x.and(y).and(atom)?;
                let bounds = atom.view.bounds(&self.range(Value::Term(atom.term)));
                self.order.add_atom(atom, bounds)
            })
        };
        Some([slot(x)?, slot(y)?])
    }

    pub(super) fn assume_in_order(&mut self, relation: &Relation, holds: bool) {
        if let Some(slots) = self.slots_for(relation) {
            let consistent = self.order.constrain(slots, relation, holds);
            debug_assert!(consistent, "the witness satisfies every bound");
        }
    }

    /// Adds the question on trial, and reads a witness off the matrix.
    pub(super) fn ask_order(&mut self, question: Literal, relation: &Relation) -> Answer {
        if self.slide(question, relation).is_some()
            && let answer @ Answer::Feasible(_) = self.conclude_trial(question)
        {
            return answer;
        }
        let before = self.order.journal.len();
        let answer = match self.slots_for(relation) {
            None => Answer::Unknown,
            Some(slots) if !self.order.constrain(slots, relation, question.holds) => {
                Answer::Infeasible
            }
            Some(_) => {
                self.fit_witness_to_order();
                self.conclude_trial(question)
            }
        };
        while self.order.journal.len() > before {
            let mut change = self.order.journal.pop().expect("the journal is longer than before");
            self.order.swap(&mut change);
        }
        answer
    }

    /// The shortcut for `x - y <= most` between known atoms, which leaves the matrix alone: lowers
    /// `x`, raises `y` if that was not enough, and lets each drag along what it must.
    fn slide(&mut self, question: Literal, relation: &Relation) -> Option<()> {
        let [x, y] = operands(relation)
            .filter(|_| !relation.is_equation && self.order.unequal.is_empty())?;
        let (x, y) = (self.order.slot(x)?, self.order.slot(y)?);
        let (x, y, most) =
            if question.holds { (x, y, relation.bound) } else { (y, x, -relation.bound - 1) };
        let old_y = if y == 0 { 0 } else { self.witnessed_value(y) };
        let new_x = (old_y + most).max(-self.order.most[0][x]);
        let new_y = old_y.max(new_x - most);
        for slot in 1..self.order.len() {
            let (old, most) = (self.witnessed_value(slot), &self.order.most);
            let new = old.min(new_x + most[slot][x]).max(new_y - most[y][slot]);
            if new != old {
                self.steer(self.order.atoms[slot - 1].term, new as u64);
            }
        }
        Some(())
    }

    #[inline]
    fn witnessed_value(&mut self, slot: Slot) -> i128 {
        let Atom { term, view } = self.order.atoms[slot - 1];
        view.read(self.example(Value::Term(term)))
    }

    /// Moves each atom in turn as little as the matrix and the atoms before it demand.
    fn fit_witness_to_order(&mut self) {
        let len = self.order.len();
        let window = |slot: Slot| (-self.order.most[0][slot], self.order.most[slot][0]);
        let mut windows: SmallVec<[(i128, i128); 16]> = (0..len).map(window).collect();
        for slot in 1..len {
            let atom = self.order.atoms[slot - 1];
            let old = self.witnessed_value(slot);
            let (low, high) = windows[slot];
            let mut value = old.clamp(low, high);
            if low < high {
                let (excluded, set) =
                    (self.order.excluded(slot, &windows), self.facts.set(atom.term));
                let allowed = |value: &i128| {
                    (low..=high).contains(value)
                        && !excluded.contains(value)
                        && set.is_none_or(|set| set.contains(*value as u64))
                };
                let mut nearby = (0..32).flat_map(|distance| [value + distance, value - distance]);
                value = nearby.find(allowed).unwrap_or(value);
            }
            for (later, (low, high)) in windows.iter_mut().enumerate().skip(slot) {
                *low = (*low).max(value - self.order.most[slot][later]);
                *high = (*high).min(value + self.order.most[later][slot]);
            }
            if value != old {
                self.steer(atom.term, value as u64);
            }
        }
    }
}

impl Roots for Change {
    fn mark(&self, marks: &mut Marks) {
        if let Self::Atom(Some(atom)) = self {
            marks.term(atom.term);
        }
    }
}

impl Roots for Order {
    fn mark(&self, marks: &mut Marks) {
        self.atoms.iter().for_each(|atom| marks.term(atom.term));
    }
}
