//! `malloc` and its family, on [provisional addresses](super::fresh).

use super::overlay::Contents;
use super::set::Set;
use super::state::State;
use super::word::Word;
use super::{Allocation, Analysis, Halt, Outcome, fresh};
use crate::isa::{BinaryOp, Reg, Values};

/// Further blocks share a slot.
const MOST_BLOCKS: usize = 48;
const MOST_ALIGNMENT: u64 = 1 << 20;
const MOST_FREES: usize = 1024;

impl Analysis<'_> {
    /// The result of the call at `pc`, where it is not refused.
    pub fn allocate(
        &mut self,
        state: &mut State,
        allocation: Allocation,
        pc: u64,
    ) -> Outcome<Word> {
        let (first, second) = (state.argument(0), state.argument(1));
        let (size, excess) = match allocation {
            Allocation::Malloc => (first, Word::Known(0)),
            Allocation::Calloc => {
                let product = |op| self.view(state).binary(op, first, second);
                [BinaryOp::Mul, BinaryOp::MulHighUnsigned].map(product).into()
            }
            Allocation::Memalign if self.set(state, first).max() > MOST_ALIGNMENT => {
                return Err(Halt::Lost);
            }
            Allocation::Realloc | Allocation::Memalign => (second, Word::Known(0)),
        };
        let too_large = self.start.too_large;
        if self.set(state, size).max() >= too_large || self.set(state, excess).max() > 0 {
            let mut refused = Box::new(state.clone());
            refused.put(Reg::A0, Word::Known(u64::MAX));
            refused.put(Reg::A1, Word::Known(u64::MAX));
            self.queue(pc, self.start.refuser, refused);
        }
        self.view(state)
            .assume(BinaryOp::ULess, size, Word::Known(too_large), true)
            .ok_or(Halt::Dead)?;
        let sizes = self.set(state, size);
        let block = self.new_block(sizes.max().min(too_large));
        if allocation != Allocation::Realloc || first == Word::Known(0) {
            return Ok(Word::Known(block));
        }
        self.free(state, first)?;
        state.memory.put(block..block + sizes.max().min(too_large), Contents::Unknown);
        let null = if sizes.contains(0) { Set::one(0) } else { Set::default() };
        Ok(self.words.among(Set::one(block).union(&null)))
    }

    fn new_block(&mut self, most: u64) -> u64 {
        if self.blocks.len() > MOST_BLOCKS || self.is_widening() {
            self.blocks[fresh::SHARED] = most.max(self.blocks[fresh::SHARED]);
            return fresh::start(fresh::SHARED);
        }
        self.blocks.push(most);
        fresh::start(self.blocks.len() - 1)
    }

    pub fn free(&mut self, state: &mut State, pointer: Word) -> Outcome {
        for piece in self.set(state, pointer).pieces() {
            let blocks = self.subject.blocks(piece.low, piece.high);
            self.words.work += blocks.len() as u64;
            if blocks.len() + state.frees.len() > MOST_FREES {
                return Err(Halt::Lost);
            }
            let is_meant = |&block: &u64| piece.within(block, block).is_some();
            blocks.into_iter().filter(is_meant).for_each(|block| state.may_free(block));
        }
        Ok(())
    }
}
