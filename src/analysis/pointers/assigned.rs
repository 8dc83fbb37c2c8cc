//! Whether a function could tell if its frame were not made unwritten.
//!
//! It cannot if no address of the frame gets past the frame's own registers, and every way to a
//! load has stored to all of its bytes. That holds of most functions without arrays.

use bitvec::BitArr;

use super::step::State;
use super::value::Value;
use super::{Function, Solution};
use crate::isa::{Alu, Insn, Op, Reg};

/// A larger frame mostly has an array.
const FRAME_BYTES: usize = 512;

/// A bit for each byte that is surely written, from the top of the frame downwards.
type Written = BitArr!(for FRAME_BYTES, in u64);

impl Solution {
    pub(super) fn writes_before_reading(&self, function: &mut impl Function) -> bool {
        let mut ends = vec![!Written::ZERO; self.blocks.len()];
        loop {
            let mut has_changed = false;
            for (index, (block, [state, _])) in self.blocks.iter().zip(&self.states).enumerate() {
                let first = if index == 0 { Written::ZERO } else { !Written::ZERO };
                let mut written = block.predecessors.iter().fold(first, |all, it| all & ends[it.0]);
                let mut state = state.clone();
                for (pc, insn) in &block.instructions {
                    if note_access(&state, insn, &mut written).is_none() {
                        return false;
                    }
                    state.execute(function, *pc, insn);
                    let Some(sp) = state.get(Reg::SP).frame_offset() else { return false };
                    written[(-sp).clamp(0, FRAME_BYTES as i64) as usize..].fill(false);
                }
                has_changed |= std::mem::replace(&mut ends[index], written) != written;
            }
            if !has_changed {
                return true;
            }
        }
    }
}

/// None if the instruction may read what is not written, or lets an address of the frame out.
fn note_access(state: &State, insn: &Insn, written: &mut Written) -> Option<()> {
    let may_be_frame = |register: Reg| match state.get(register) {
        Value::Mixed => register == Reg::S0,
        value => value.is_on_stack(),
    };
    if may_be_frame(insn.rs2) {
        return None;
    }
    if !may_be_frame(insn.rs1) {
        return Some(());
    }
    let at = state.get(insn.rs1).frame_offset()?.checked_add(insn.imm)?;
    match insn.op {
        Op::AluImm(Alu::Add) if insn.rd == Reg::SP => Some(()),
        // Any other `s0` points to a variable.
        Op::AluImm(Alu::Add) if insn.rd == Reg::S0 && at == 0 => Some(()),
        // Those above the frame are arguments.
        Op::Load(..) | Op::Store(_) if at >= 0 => Some(()),
        Op::Load(size, _) | Op::Store(size) => {
            let end = at.unsigned_abs() as usize;
            let bytes = written.get_mut(end.checked_sub(size.bytes() as usize)?..end)?;
            if let Op::Store(_) = insn.op {
                bytes.fill(true);
            }
            bytes.all().then_some(())
        }
        _ => None,
    }
}
