//! The branches of the user's code that have gone only one way, with the most code behind the other.

use std::collections::BTreeMap;

use hashbrown::HashSet;
use serde::Serialize;

use super::listing::{Instruction, instructions};
use crate::engine::Frame;
use crate::isa::{Op, Reg};
use crate::machine::{Coverage, Module};

const LISTED: usize = 5;
/// So many instructions are counted behind one branch, and behind all.
const MOST_BEHIND: usize = 2000;
const MOST_IN_ALL: usize = 1 << 21;

#[derive(Serialize)]
pub struct Uncovered {
    #[serde(flatten)]
    pub place: Frame,
    /// The uncovered instructions that its other side leads to, by direct jumps and calls.
    pub instructions: usize,
}

fn behind(code: &BTreeMap<u64, Instruction>, start: u64) -> usize {
    let (mut work, mut seen) = (vec![start], HashSet::new());
    while let Some(pc) = work.pop().filter(|_| seen.len() < MOST_BEHIND) {
        let Some(Instruction { insn, .. }) =
            code.get(&pc).filter(|it| !it.is_covered && seen.insert(pc))
        else {
            continue;
        };
        let is_direct = matches!(insn.op, Op::Jal | Op::Branch(_));
        let goes_on = !matches!(insn.op, Op::Jal | Op::Jalr) || insn.rd != Reg::ZERO;
        work.extend(is_direct.then(|| pc.wrapping_add_signed(insn.imm)));
        work.extend(goes_on.then(|| pc + u64::from(insn.len)));
    }
    seen.len()
}

/// The one with the most behind it comes first.
pub fn uncovered(program: &Module, coverage: &Coverage) -> Vec<Uncovered> {
    let code = BTreeMap::from_iter(instructions(program, coverage).map(|it| (it.address, it)));
    let (mut branches, mut counted) = (Vec::new(), 0);
    for &Instruction { address, insn, sides, .. } in code.values() {
        let distance = match sides.filter(|_| counted < MOST_IN_ALL) {
            Some([true, false]) => insn.imm,
            Some([false, true]) => insn.len.into(),
            _ => continue,
        };
        let count = behind(&code, address.wrapping_add_signed(distance));
        counted += count;
        branches.extend((count > 0).then_some((std::cmp::Reverse(count), address)));
    }
    branches.sort_unstable();
    let locator = program.image.locator();
    let placed = |(std::cmp::Reverse(instructions), address)| {
        let place = Frame::new(address, locator.locate(address).swap_remove(0));
        Uncovered { place, instructions }
    };
    branches.into_iter().take(LISTED).map(placed).collect()
}
