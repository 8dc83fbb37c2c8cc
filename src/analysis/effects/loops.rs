//! When to stop unrolling a loop.
//!
//! Unrolling keeps counters and cursors exact, and most loops end by themselves that way. The rest
//! are widened, and end when their head sees nothing new.

use super::overlay::{Cell, Contents};
use super::state::State;
use super::widen::Widening;
use super::word::Word;
use super::{Analysis, Halt, Outcome};
use crate::tuning::TUNING;

pub struct Loop {
    head: u64,
    rounds: u32,
    phase: Phase,
}

enum Phase {
    /// Now and then with the state of the last round.
    Unrolling(Option<Box<State>>),
    /// With a state that holds every round so far.
    Widening(Box<State>, Widening),
}

impl Analysis<'_> {
    /// The state to go on with at `pc`.
    pub fn arrive(
        &mut self,
        pc: u64,
        mut state: Box<State>,
        has_come_round: bool,
    ) -> Outcome<Box<State>> {
        let loops = &mut self.frame().loops;
        let known = loops.iter().position(|it| it.head == pc).map(|at| loops.swap_remove(at));
        if !has_come_round {
            return Ok(state);
        }
        let (rounds, phase) =
            known.map_or((1, Phase::Unrolling(None)), |it| (it.rounds + 1, it.phase));
        let mut is_new = true;
        let phase = match phase {
            Phase::Widening(mut all, widening) => {
                // A counter is often stepped before the access that bounds it.
                for word in state.registers {
                    self.view(&mut state).refresh(word).ok_or(Halt::Dead)?;
                }
                let before = all.clone();
                self.join(&mut all, &mut state, Some(&widening));
                is_new = all != before;
                state.clone_from(&all);
                Phase::Widening(all, Widening { round: widening.round + 1, ..widening })
            }
            Phase::Unrolling(last) => {
                let has_settled = last.is_some_and(|last| self.seems_within(&state, &last));
                if has_settled || self.is_too_long(pc, rounds) {
                    self.widenings += 1;
                    Phase::Widening(state.clone(), Widening { number: self.widenings, round: 0 })
                } else {
                    Phase::Unrolling(rounds.is_power_of_two().then(|| state.clone()))
                }
            }
        };
        self.frame().loops.push(Loop { head: pc, rounds, phase });
        if is_new { Ok(state) } else { Err(Halt::Dead) }
    }

    fn is_too_long(&mut self, head: u64, rounds: u32) -> bool {
        if rounds >= TUNING.effects.rounds {
            self.long_loops.insert(head);
        }
        rounds >= TUNING.effects.few_rounds
            && (self.words.work > TUNING.effects.fuel / 2 || self.long_loops.contains(&head))
    }

    /// Whether a loop of any call in progress has been widened.
    pub fn is_widening(&self) -> bool {
        let mut loops = self.frames.iter().flat_map(|frame| &frame.loops);
        loops.any(|it| matches!(it.phase, Phase::Widening(..)))
    }

    /// Whether no place has a value that it lacked before. It takes widening to prove that the
    /// same goes for all places together.
    fn seems_within(&self, new: &State, old: &State) -> bool {
        let is_within = |a: Word, b: Word| match a == b {
            true => self.set(new, a) == self.set(old, b),
            false => self.set(old, b).covers(&self.set(new, a)),
        };
        let is_cell_within = |(a, b): (&Cell, &Cell)| match (a.contents, b.contents) {
            _ if (a.start, a.end) != (b.start, b.end) => false,
            (Contents::Part(a, 0), Contents::Part(b, 0)) => is_within(a, b),
            (a, b) => a == b,
        };
        let (new_cells, old_cells) = (new.memory.cells(), old.memory.cells());
        new_cells.len() == old_cells.len()
            && new.registers.iter().zip(&old.registers).all(|(&a, &b)| is_within(a, b))
            && new_cells.iter().zip(old_cells).all(is_cell_within)
    }
}
