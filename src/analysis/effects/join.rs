//! One state for two: the union where paths meet, and more than that at the head of a loop.

use super::Analysis;
use super::overlay::{Cell, Contents, Overlay};
use super::set::Set;
use super::state::State;
use super::widen::Widening;
use super::word::{Origin, Word};

/// Below this, words are taken for numbers, whose gaps matter less than those between pointers.
const FIRST_ADDRESS: u64 = 1 << 16;

pub fn either(a: &Set, b: &Set) -> Set {
    let both = a.union(b);
    let most = if both.max() < FIRST_ADDRESS { 3 } else { 12 };
    both.coarsened(most)
}

impl Analysis<'_> {
    /// Makes `state` hold the paths of `other` too.
    pub fn join(&mut self, state: &mut State, other: &mut State, widening: Option<&Widening>) {
        for index in 0..state.registers.len() {
            let pair = [state.registers[index], other.registers[index]];
            if pair[0] != pair[1] {
                state.registers[index] = self.join_words([state, other], pair, widening);
            }
        }
        if state.memory != other.memory {
            state.memory = self.join_memory(state, other, widening);
        }
        let loosen = |a: &Set, b: &Set| widening.is_none().then(|| either(a, b));
        state.narrowed.join(&other.narrowed, &mut self.words, loosen);
        state.reservation = state.reservation.filter(|_| state.reservation == other.reservation);
        other.frees.iter().for_each(|&block| state.may_free(block));
        state.uses_system |= other.uses_system;
        state.changes_float_flags |= other.changes_float_flags;
        self.words.work += 2;
    }

    fn join_words(
        &mut self,
        states: [&State; 2],
        pair: [Word; 2],
        widening: Option<&Widening>,
    ) -> Word {
        let (old, new) = (self.set(states[0], pair[0]), self.set(states[1], pair[1]));
        self.words.work += 1;
        let Some(widening) = widening else { return self.words.among(either(&old, &new)) };
        // Any other name may be tied to one in another place, and so cannot take on new values.
        let varying = Origin::Varying(widening.number);
        if self.words.origin(pair[0]) == varying && old.covers(&new) {
            return pair[0];
        }
        let widened = self.widened(&old, &new, widening);
        self.words.word(widened, varying)
    }

    /// Cuts both overlays wherever a cell of either starts or ends.
    fn join_memory(
        &mut self,
        state: &mut State,
        other: &mut State,
        widening: Option<&Widening>,
    ) -> Overlay {
        let overlays = [state.memory.clone(), other.memory.clone()];
        let (mut rests, mut at) = (overlays.each_ref().map(Overlay::cells), 0);
        let mut cells = Vec::with_capacity(rests[0].len().max(rests[1].len()));
        loop {
            let shared = rests[0].iter().zip(rests[1]).take_while(|(a, b)| a == b && a.start >= at);
            let count = shared.count();
            cells.extend_from_slice(&rests[0][..count]);
            rests = rests.map(|rest| &rest[count..]);

            let next = rests.map(|rest| rest.first().map(|cell| cell.clipped(at..u64::MAX)));
            let Some(start) = next.iter().flatten().map(|cell| cell.start).min() else { break };
            let edge = |cell: &Cell| if cell.start == start { cell.end } else { cell.start };
            let here = next.map(|cell| cell.filter(|cell| cell.start == start));
            let unknown =
                here.into_iter().flatten().find(|cell| cell.contents == Contents::Unknown);
            let end = unknown
                .map_or(next.iter().flatten().map(edge).fold(u64::MAX, u64::min), |it| it.end);
            let contents = match here.map(|cell| Some(cell?.contents)) {
                [Some(a), Some(b)] if a == b => a,
                _ if end - start > 8 || unknown.is_some() => Contents::Unknown,
                _ => {
                    let pair = [self.read(state, start..end), self.read(other, start..end)];
                    Contents::Part(self.join_words([state, other], pair, widening), 0)
                }
            };
            cells.push(Cell::new(start..end, contents));
            at = end;
            rests =
                rests.map(|rest| &rest[rest.iter().take_while(|cell| cell.end <= at).count()..]);
        }
        self.words.work += cells.len() as u64 / 8;
        cells.into()
    }
}
