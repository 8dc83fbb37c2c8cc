//! Whether a register or a stack slot will be read before it is written.
//!
//! It trusts the calling convention and gives up early, so the answer is advice: merging uses it to
//! tell the differences that matter, and keeps the others all the same.

use hashbrown::HashSet;

use super::Code;
use super::flow::Transfer;
use crate::isa::{Alu, Insn, Op, Reg};
use crate::tuning::TUNING;

/// A slot this close above an address that is taken may be part of that object.
const OBJECT: i64 = 64;
/// What an unknown callee is taken to read.
const LIKELY_ARGUMENTS: [Reg; 4] = [Reg::A0, Reg::A1, Reg::A2, Reg::FA0];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Register(Reg),
    /// A byte of the current frame: its offset from `sp`, and from `s0` if that points into it.
    Slot(i64, Option<i64>),
}

/// Which function the search has come to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Level {
    Caller,
    Own,
    Callee,
}

enum Use {
    Read,
    Written,
    /// The place as it is known after the instruction.
    Neither(Place),
}

impl Place {
    fn used_by(self, insn: &Insn) -> Use {
        let (from_sp, from_s0) = match self {
            Self::Register(register) if [insn.rs1, insn.rs2, insn.rs3].contains(&register) => {
                return Use::Read;
            }
            Self::Register(register) if insn.op == Op::Ecall && register.is_argument() => {
                return Use::Read;
            }
            Self::Register(register) if insn.rd == register => return Use::Written,
            Self::Register(_) => return Use::Neither(self),
            Self::Slot(from_sp, from_s0) => (from_sp, from_s0),
        };
        let offset = match insn.rs1 {
            Reg::SP => Some(from_sp),
            Reg::S0 => from_s0,
            _ => None,
        };
        let covers = |bytes: i64| offset.is_some_and(|at| (0..bytes).contains(&(at - insn.imm)));
        match insn.op {
            Op::Load(size, _) if covers(size.bytes() as i64) => Use::Read,
            Op::Store(size) if covers(size.bytes() as i64) => Use::Written,
            Op::AluImm(Alu::Add) if (insn.rd, insn.rs1) == (Reg::SP, Reg::SP) => {
                match from_sp - insn.imm {
                    ..0 => Use::Written,
                    moved => Use::Neither(Self::Slot(moved, from_s0)),
                }
            }
            Op::AluImm(Alu::Add) if insn.rd != Reg::SP && covers(OBJECT) => Use::Read,
            _ => Use::Neither(self),
        }
    }
}

/// From `pc` on, in a function that returns to `return_to`.
pub fn is_live(code: &mut impl Code, pc: u64, return_to: Option<u64>, place: Place) -> bool {
    let (mut work, mut seen) = (vec![(pc, Level::Own, place)], HashSet::new());
    while let Some((pc, level, place)) = work.pop() {
        let Some(insn) = code.instruction(pc).filter(|_| seen.insert(pc)) else { continue };
        let place = match place.used_by(&insn) {
            Use::Written => continue,
            Use::Neither(place) if seen.len() < TUNING.flow.liveness => place,
            _ => return true,
        };
        let next = (pc + u64::from(insn.len), level, place);
        match (Transfer::of(code, pc, &insn), place) {
            (Transfer::Next, _) => work.push(next),
            (Transfer::Branch(target), _) => work.extend([(target, level, place), next]),
            (Transfer::Jump(Some(target)), _) => work.push((target, level, place)),
            (Transfer::Call(callee), Place::Register(register)) if !register.is_preserved() => {
                match callee.filter(|_| register.is_argument()) {
                    Some(callee) => work.push((callee, Level::Callee, place)),
                    None if LIKELY_ARGUMENTS.contains(&register) => return true,
                    None => {}
                }
            }
            (Transfer::Call(_), _) => work.push(next),
            (Transfer::Jump(None), Place::Register(register)) if !register.is_preserved() => {
                if LIKELY_ARGUMENTS.contains(&register) {
                    return true;
                }
            }
            (Transfer::Jump(None), _) => return true,
            (Transfer::Return, Place::Register(register)) => match (level, return_to) {
                (Level::Own, Some(caller)) => work.push((caller, Level::Caller, place)),
                (Level::Callee, _) => {}
                _ if register.is_preserved() || matches!(register, Reg::A0 | Reg::FA0) => {
                    return true;
                }
                _ => {}
            },
            (Transfer::Return | Transfer::Trap, _) => {}
        }
    }
    false
}
