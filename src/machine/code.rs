//! Predecoded blocks, laid end to end and linked to their successors.
//!
//! A block's exit is linked the first time that it is taken, on the slow path. That is also where
//! coverage is recorded, so covered code pays nothing for it.

use hashbrown::{HashMap, HashSet};

use super::compiled::Schedule;
use super::shadow::DutyId;
use super::threaded::Threaded;
use super::{Access, Machine, Reason, Step};
use crate::analysis;
use crate::expr::Value;
use crate::isa::{self, Insn, Op, Size};
use crate::tuning::TUNING;

const LONGEST_BLOCK: u8 = 128;
/// A program that keeps writing new code must not fill the memory with decoded copies.
const MOST_INSTRUCTIONS: usize = 1 << 22;

#[derive(Clone, Copy)]
pub enum Item {
    Instruction(Insn),
    /// Stands before the instruction at a watched address.
    Watch,
    /// Ends a block that has no jump of its own.
    FallThrough,
}

/// What the slow path needs to know about one entry of the threaded code.
pub struct Source {
    pub item: Item,
    pub pc: u64,
    /// How many instructions of its block come before it.
    pub ordinal: u8,
    /// Whether those have been recorded as covered.
    pub is_covered: bool,
    pub duties: Option<DutyId>,
}

#[derive(Default)]
pub struct Code {
    pub threaded: Threaded,
    pub sources: Vec<Source>,
    pub schedule: Schedule,
    blocks: HashMap<u64, u32>,
    watched: HashSet<u64>,
    /// How often the blocks have been forgotten.
    pub epoch: u64,
}

fn ends_block(insn: &Insn) -> bool {
    matches!(
        insn.op,
        Op::Branch(_) | Op::Jal | Op::Jalr | Op::Ecall | Op::Ebreak | Op::Mret | Op::Unimp
    )
}

impl Code {
    #[inline]
    pub fn find(&self, pc: u64) -> Option<usize> {
        self.threaded.cached(pc).or_else(|| self.blocks.get(&pc).map(|&at| at as usize))
    }

    fn push(&mut self, item: Item, pc: u64, ordinal: u8) {
        self.sources.push(Source { item, pc, ordinal, is_covered: false, duties: None });
    }
}

impl Machine {
    /// Makes [`Machine::run`] stop before the instruction at `pc`.
    pub fn watch(&mut self, pc: u64) {
        if self.code.watched.insert(pc) && self.coverage.has(pc, None) {
            self.core.memory.code_changed = true;
        }
    }

    /// Whether the word at `address` holds an instruction that has been decoded.
    pub fn is_decoded(&self, address: u64) -> bool {
        self.core.memory.is_code(address)
    }

    pub fn is_watched(&self, pc: u64) -> bool {
        self.code.watched.contains(&pc)
    }

    /// The instruction at `pc`, if its bits are known.
    pub fn fetch(&mut self, pc: u64) -> Step<Insn> {
        self.fetch_with(pc, |_, _| Err(Reason::Concretized("instruction".into()).into()))
    }

    /// The same with no search of the mappings, if all from `pc` to `end` can be executed.
    fn fetch_before(&mut self, pc: u64, end: u64) -> Option<Insn> {
        let mut half = |at: u64| self.core.memory.load_known(at, Size::Half);
        match (pc + 4 <= end).then(|| half(pc).zip(half(pc + 2))).flatten() {
            Some((low, _)) if isa::length(low as u16) == 2 => isa::decode(low as u32),
            Some((low, high)) => isa::decode((high << 16 | low) as u32),
            None => self.fetch(pc).ok(),
        }
    }

    /// `settle` gives the halfword at an address where that is a term.
    fn fetch_with(&mut self, pc: u64, settle: fn(&mut Self, u64) -> Step<u64>) -> Step<Insn> {
        let mut half = |at: u64| -> Step<u32> {
            self.check(at, Value::Known(2), Access::Execute)?;
            Ok(self.contents(at, Size::Half).known().map_or_else(|| settle(self, at), Ok)? as u32)
        };
        let first = half(pc)?;
        let bits = if isa::length(first as u16) == 2 { first } else { first | half(pc + 2)? << 16 };
        isa::decode(bits).ok_or_else(|| {
            Reason::UnsupportedInstruction(format!("{bits:#010x} at {pc:#x}")).into()
        })
    }

    /// Code that was written from the input becomes a path for each value. Storing the value makes
    /// a switch to another path forget what was decoded from it.
    fn settle_code(&mut self, at: u64) -> Step<u64> {
        let half = self.peek(at, Size::Half);
        let half = self.concretize(half, "instruction")?;
        self.poke(at, Size::Half, Value::Known(half));
        Ok(half)
    }

    /// The index of the block that starts at `pc`.
    #[inline]
    pub(super) fn block(&mut self, pc: u64) -> Step<usize> {
        if self.core.memory.code_changed {
            self.forget_code();
        }
        self.code.threaded.cached(pc).map_or_else(|| self.uncached_block(pc), Ok)
    }

    fn uncached_block(&mut self, pc: u64) -> Step<usize> {
        let at = self.code.find(pc).map_or_else(|| self.decode_block(pc), Ok)?;
        self.code.threaded.cache(pc, at);
        Ok(at)
    }

    fn decode_block(&mut self, start: u64) -> Step<usize> {
        let mut next = Some(self.fetch_with(start, Self::settle_code)?);
        let (first, has_shadows) = (self.code.sources.len(), self.core.shadows.is_on);
        if has_shadows {
            self.survey(start);
        }
        if self.code.watched.contains(&start) {
            self.code.push(Item::Watch, start, 0);
        }
        let (mut pc, mut ordinal) = (start, 0);
        let end = self.extent(start, Access::Execute).range.end;
        loop {
            let Some(insn) = next else { break self.code.push(Item::FallThrough, pc, ordinal) };
            self.code.push(Item::Instruction(insn), pc, ordinal);
            self.core.memory.mark_as_code(pc);
            self.core.memory.mark_as_code(pc + u64::from(insn.len) - 1);
            if ends_block(&insn) {
                break;
            }
            (pc, ordinal) = (pc + u64::from(insn.len), ordinal + 1);
            // What cannot be fetched is reported only if the program gets there.
            let goes_on = ordinal < LONGEST_BLOCK && !self.code.watched.contains(&pc);
            next = if goes_on { self.fetch_before(pc, end) } else { None };
        }
        let Code { threaded, sources, blocks, .. } = &mut self.code;
        for source in &mut sources[first..] {
            let is_instruction = matches!(source.item, Item::Instruction(_));
            source.duties = self.core.duties_at(source.pc).filter(|_| is_instruction);
        }
        threaded.extend(&sources[first..], has_shadows);
        blocks.insert(start, first as u32);
        self.core.memory.code_changed |= sources.len() > MOST_INSTRUCTIONS;
        Ok(first)
    }

    fn forget_code(&mut self) {
        self.overhead += self.code.sources.len() as u64 * TUNING.cost.forgotten_instruction;
        for Source { item, pc, .. } in self.code.sources.drain(..) {
            if let Item::Instruction(insn) = item {
                self.core.memory.unmark_as_code(pc);
                self.core.memory.unmark_as_code(pc + u64::from(insn.len) - 1);
            }
        }
        self.code.threaded = Threaded::default();
        (self.code.schedule, self.core.slow_work) = Default::default();
        self.code.blocks.clear();
        self.code.epoch += 1;
        self.core.memory.code_changed = false;
    }
}

impl analysis::Code for Machine {
    fn instruction(&mut self, pc: u64) -> Option<Insn> {
        self.layout.around(pc).1.filter(|permissions| permissions.execute)?;
        let byte = |at: u64| self.core.memory.byte(pc.wrapping_add(at)).known();
        let low = u16::from_le_bytes([byte(0)?, byte(1)?]);
        let high = if isa::length(low) == 2 { 0 } else { u16::from_le_bytes([byte(2)?, byte(3)?]) };
        isa::decode(u32::from(high) << 16 | u32::from(low))
    }

    fn starts_function(&self, pc: u64) -> bool {
        self.modules.function(pc) == Some(pc)
    }
}
