//! Runs one state up to the next branch, jump or join, and queues what comes of it.

use std::iter::repeat_n;

use super::library::Sequel;
use super::set::Set;
use super::state::State;
use super::word::{View, Word};
use super::{Allows, Analysis, Halt, Outcome, Summary};
use crate::isa::{BinaryOp, Cond, Insn, Op, Reg, Values};
use crate::tuning::TUNING;

const MOST_TARGETS: u64 = 64;

/// What is at an address of the code.
#[derive(Clone, Copy)]
pub struct Site {
    insn: Insn,
    summary: Option<Summary>,
    is_writable: bool,
}

impl Analysis<'_> {
    fn site(&mut self, pc: u64) -> Outcome<Site> {
        if let Some(&site) = self.sites.get(&pc) {
            return Ok(site);
        }
        if !self.subject.is_executable(pc) {
            return Err(Halt::Dead);
        }
        let site = Site {
            insn: self.subject.instruction(pc).ok_or(Halt::Lost)?,
            summary: self.subject.function(pc),
            is_writable: self.subject.extent(pc).allows == Allows::Writing,
        };
        self.sites.insert(pc, site);
        Ok(site)
    }

    pub fn advance(&mut self, mut pc: u64, mut state: Box<State>) -> Outcome {
        loop {
            let Site { insn, summary, is_writable } = self.site(pc)?;
            let next = pc.wrapping_add(insn.len.into());
            let is_rewritten = is_writable && !state.memory.overlapping(pc..next).is_empty();
            self.words.work += 1;
            if is_rewritten
                || self.words.work > TUNING.effects.fuel
                || state.memory.cells().len() > TUNING.effects.cells
            {
                return Err(Halt::Lost);
            }
            if let Some(summary) = summary
                && self.summarise(summary, pc, &mut state)? == Sequel::Return
            {
                return self.return_to(self.single(&state, state.get(Reg::RA)), state);
            }
            match insn.op {
                Op::Branch(cond) => return self.branch(pc, &insn, cond, state),
                Op::Jal | Op::Jalr => return self.jump(pc, &insn, state),
                _ => self.execute(pc, &insn, &mut state)?,
            }
            if self.is_stop(next) {
                self.queue(pc, next, state);
                return Ok(());
            }
            pc = next;
        }
    }

    fn branch(&mut self, pc: u64, insn: &Insn, cond: Cond, mut state: Box<State>) -> Outcome {
        let (a, b) = (state.get(insn.rs1), state.get(insn.rs2));
        let op = match cond {
            Cond::Eq | Cond::Ne => BinaryOp::Eq,
            Cond::Lt | Cond::Ge => BinaryOp::SLess,
            Cond::Ltu | Cond::Geu => BinaryOp::ULess,
        };
        let is_taken_if = matches!(cond, Cond::Eq | Cond::Lt | Cond::Ltu);
        let successor = |holds: bool| {
            pc.wrapping_add_signed(if holds == is_taken_if { insn.imm } else { insn.len.into() })
        };
        self.bounds.note(&self.set(&state, a), &self.set(&state, b));
        if let (Word::Known(_), Word::Known(_)) = (a, b)
            && let Word::Known(holds) = self.view(&mut state).binary(op, a, b)
        {
            self.queue(pc, successor(holds != 0), state);
            return Ok(());
        }
        let mut side = |holds: bool| {
            let mut narrowed = state.narrowed.clone();
            View { words: &mut self.words, narrowed: &mut narrowed }.assume(op, a, b, holds)?;
            Some((successor(holds), narrowed))
        };
        let sides = [side(false), side(true)];
        let states = repeat_n(state, sides.iter().flatten().count());
        for ((target, narrowed), mut state) in sides.into_iter().flatten().zip(states) {
            state.narrowed = narrowed;
            self.queue(pc, target, state);
        }
        self.words.work += 2;
        Ok(())
    }

    fn jump(&mut self, pc: u64, insn: &Insn, mut state: Box<State>) -> Outcome {
        let base = if insn.op == Op::Jal { Word::Known(pc) } else { state.get(insn.rs1) };
        let (bases, next) = (self.set(&state, base), pc.wrapping_add(insn.len.into()));
        let target = |base: u64| base.wrapping_add_signed(insn.imm) & !1;
        if insn.is_return() {
            return self.return_to(bases.single().map(target), state);
        }
        if bases.count() > MOST_TARGETS {
            return Err(Halt::Lost);
        }
        state.put(insn.rd, Word::Known(next));
        let mut arms = Vec::new();
        for (value, mut arm) in bases.values().zip(repeat_n(state, bases.count() as usize)) {
            let is_possible = self.subject.is_executable(target(value))
                && self.view(&mut arm).narrow(base, Set::one(value)).is_some();
            arms.extend(is_possible.then_some((target(value), arm)));
        }
        if insn.is_call() {
            return self.call(pc, next, arms);
        }
        arms.into_iter().for_each(|(target, arm)| self.queue(pc, target, arm));
        Ok(())
    }
}
