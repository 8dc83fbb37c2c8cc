//! ASE's boxes (section V): under-approximations that can prove a side feasible, never infeasible.
//!
//! A box gives each tied input a set such that *every* combination of members satisfies the path.
//! Free inputs take part with their exact sets. A tied input with no box is in the bit-vector
//! abstraction, where only the SMT solver answers.

use std::rc::Rc;

use smallvec::SmallVec;

use super::derive::{self, Deriver, Precision, Source, Tuple};
use super::facts::Change;
use super::{Literal, Mode, Set, Solver};
use crate::expr::InputId;
use crate::isa::BinaryOp;

/// One input's side of the box.
pub struct Boxed {
    pub set: Set,
    /// O1's second candidate, for this input and the one that it was compared with. The next
    /// question about either of them settles on one candidate.
    rival: Option<Rc<Sides>>,
}

type Sides = SmallVec<[(InputId, Set); 2]>;

pub struct Update(Vec<(InputId, Boxed)>);

impl Update {
    /// What `input` becomes in a witness where it is `value`, once the box is taken on.
    pub(super) fn moved(&self, input: InputId, value: u64) -> u64 {
        let sets = self.0.iter().filter(|side| side.0 == input).map(|(_, boxed)| &boxed.set);
        sets.fold(value, |value, set| if set.contains(value) { value } else { set.min() })
    }
}

impl Solver {
    /// New sides for the box that keep it inside `literal`, if it reaches there.
    pub(super) fn box_within(&self, literal: Literal) -> Option<Update> {
        let mut rivals: SmallVec<[&Rc<Sides>; 2]> = SmallVec::new();
        for input in self.terms.inputs_of(literal.term) {
            if let Some(rival) = self.facts.boxed(input).and_then(|boxed| boxed.rival.as_ref())
                && !rivals.iter().any(|seen| Rc::ptr_eq(seen, rival))
            {
                rivals.push(rival);
            }
        }
        (0..1u32 << rivals.len().min(2)).find_map(|choice| {
            let mut chosen = Vec::new();
            for (index, rival) in rivals.iter().enumerate() {
                for (input, other) in rival.iter() {
                    let take_rival = index < 2 && choice >> index & 1 == 1;
                    let set = if take_rival { other } else { &self.facts.boxed(*input)?.set };
                    chosen.push((*input, set.clone()));
                }
            }
            let (sides, rival) = self.cut_box(literal, &chosen)?;
            let rival = rival.map(Rc::new);
            let settled =
                chosen.into_iter().map(|(input, set)| (input, Boxed { set, rival: None }));
            let cut =
                sides.into_iter().map(|(input, set)| (input, Boxed { set, rival: rival.clone() }));
            Some(Update(settled.chain(cut).collect()))
        })
    }

    /// The new sides, and under O1 their rival.
    fn cut_box(
        &self,
        literal: Literal,
        chosen: &[(InputId, Set)],
    ) -> Option<(Sides, Option<Sides>)> {
        let mode = self.settings.mode;
        let mut deriver = Deriver::new(&self.terms, &self.facts, Source::Boxes(chosen), mode);
        let (op, a, b) = deriver.comparison(literal.term);
        if a.precision.min(b.precision) < Precision::Exact {
            return None;
        }
        if let Some(side) = derive::settled(op, &a.set, &b.set) {
            let whole = [&a, &b].map(|tuple| (tuple, tuple.set.clone().into_owned()));
            let open = whole.into_iter().filter(|(_, set)| set.as_single().is_none());
            return if side == literal.holds { Some((self.sides(open)?, None)) } else { None };
        }
        if let Some((open, [no, yes])) = derive::against_constant(op, &a, &b) {
            return Some((self.sides([(open, if literal.holds { yes } else { no })])?, None));
        }
        match (op, literal.holds) {
            (BinaryOp::Eq, true) => {
                let common = a.set.intersect(&b.set);
                let middle = Set::single(common.at_least(common.min().midpoint(common.max()))?);
                Some((self.sides([(&a, middle.clone()), (&b, middle)])?, None))
            }
            (BinaryOp::Eq, false) => {
                self.apart(op, &a, &b, 1).or_else(|| self.apart(op, &b, &a, 1))
            }
            (_, true) => self.apart(op, &a, &b, 1),
            (_, false) => self.apart(op, &b, &a, 0),
        }
    }

    /// Shares out the overlap so that `low + gap <= high`.
    fn apart(
        &self,
        op: BinaryOp,
        low: &Tuple,
        high: &Tuple,
        gap: u64,
    ) -> Option<(Sides, Option<Sides>)> {
        let origin = derive::origin(op);
        let (lows, highs) = (derive::ends(&low.set, origin), derive::ends(&high.set, origin));
        let least = lows.0.max(highs.0.saturating_sub(gap));
        let most = lows.1.min(highs.1.checked_sub(gap)?);
        let cut_at = |at: u64| {
            let below = low.set.within(origin, origin.wrapping_add(at));
            let above = high.set.within(origin.wrapping_add(at + gap), origin.wrapping_sub(1));
            self.sides([(low, below), (high, above)])
        };
        match self.settings.mode {
            _ if least > most => None,
            Mode::AseO1 => Some((cut_at(least)?, cut_at(most))),
            _ => Some((cut_at(least.midpoint(most))?, None)),
        }
    }

    /// Pushes each operand's subset back to an input of its own.
    fn sides<'t>(&self, subsets: impl IntoIterator<Item = (&'t Tuple<'t>, Set)>) -> Option<Sides> {
        let mut sides = Sides::new();
        for (tuple, subset) in subsets {
            let cut = tuple.push_back(subset).filter(|cut| !cut.set.is_empty())?;
            let input = self.terms.as_input(cut.term)?;
            if sides.iter().any(|&(other, _)| other == input) {
                return None;
            }
            sides.push((input, Rc::unwrap_or_clone(cut.set)));
        }
        Some(sides)
    }

    /// Takes on the new sides, and keeps the witness inside the box.
    pub(super) fn update_box(&mut self, Update(sides): Update) {
        for (input, boxed) in sides {
            if !boxed.set.contains(self.facts.witness.values()[input.index()]) {
                self.facts.record(Change::Witness(input, boxed.set.min()));
            }
            self.facts.record(Change::Boxed(input, Some(Rc::new(boxed))));
        }
    }

    /// Moves every input connected to `literal` to the bit-vector abstraction.
    pub(super) fn give_up_box(&mut self, literal: Literal) {
        for input in self.slice(literal).inputs {
            if self.facts.boxed(input).is_some() {
                self.facts.record(Change::Boxed(input, None));
            }
        }
    }
}
