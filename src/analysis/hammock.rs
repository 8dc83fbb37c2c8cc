//! The code that one branch controls, where it is simple enough to be known in full.
//!
//! Every way from the branch to the end is walked, so the result does not rest on the graph that
//! suggested the end. There is no loop, call or division on any of them, and each address is a
//! constant away from a register as it was at the branch. So whichever way a path goes, it comes to
//! the end, and can fail only by one of the listed accesses.

use super::Code;
use crate::isa::{Alu, Op, Reg, Size};
use crate::tuning::TUNING;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Access {
    pub base: Reg,
    pub offset: u64,
    pub size: Size,
    pub is_store: bool,
}

#[derive(Default)]
pub struct Hammock {
    pub end: u64,
    /// Each with whether it is a branch.
    pub instructions: Vec<(u64, bool)>,
    /// One bit for each register that some way reads, and that some way writes.
    pub reads: u64,
    pub writes: u64,
    pub accesses: Vec<Access>,
}

/// For each integer register: a register at the branch and what has been added to it.
type Sums = [Option<(Reg, u64)>; 32];

impl Hammock {
    pub fn new(code: &mut impl Code, branch: u64, end: u64) -> Option<Self> {
        let mut hammock = Self { end, ..Self::default() };
        let start: Sums = std::array::from_fn(|index| Some((Reg::x(index as u8), 0)));
        let mut ways = vec![(branch, start)];
        for _ in 0..TUNING.flow.hammock {
            let Some((pc, mut sums)) = ways.pop() else { return Some(hammock) };
            let insn = code.instruction(pc)?;
            let (imm, following) = (insn.imm as u64, pc + u64::from(insn.len));
            let sum = sums[insn.rs1.index() % 32].map(|(base, by)| (base, by.wrapping_add(imm)));
            let (mut result, mut next) = (None, [Some(following), None]);
            match insn.op {
                Op::Lui => result = Some((Reg::ZERO, imm)),
                Op::Auipc => result = Some((Reg::ZERO, pc.wrapping_add(imm))),
                Op::AluImm(Alu::Add) => result = sum,
                Op::Alu(op) | Op::AluImm(op) if op.divisor_bits().is_none() => {}
                Op::Load(size, _) | Op::Store(size) => {
                    let ((base, offset), is_store) = (sum?, matches!(insn.op, Op::Store(_)));
                    add(&mut hammock.accesses, Access { base, offset, size, is_store });
                }
                Op::Branch(_) => next[1] = Some(pc.wrapping_add(imm)),
                Op::Jal if insn.rd == Reg::ZERO => next[0] = Some(pc.wrapping_add(imm)),
                _ => return None,
            }
            add(&mut hammock.instructions, (pc, next[1].is_some()));
            hammock.reads |= insn.rs1.bit() | insn.rs2.bit();
            if insn.rd != Reg::ZERO {
                hammock.writes |= insn.rd.bit();
                sums.get_mut(insn.rd.index()).into_iter().for_each(|sum| *sum = result);
            }
            ways.extend(next.into_iter().flatten().filter(|&to| to != end).map(|to| (to, sums)));
        }
        None
    }
}

fn add<T: PartialEq>(set: &mut Vec<T>, item: T) {
    if !set.contains(&item) {
        set.push(item);
    }
}
