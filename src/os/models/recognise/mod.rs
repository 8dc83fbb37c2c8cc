//! Finding the C library's functions in a stripped static program, by what they do.
//!
//! Each address that may start a function is called on a [bench](bench::Bench), and is taken for
//! `malloc` or `strlen` if it behaves so in every trial. That holds for any version of a library and
//! any compiler, which byte patterns would not.

mod allocator;
mod bench;
mod strings;

use std::collections::BTreeSet;

use crate::isa::{self, Alu, Op, Reg, Size};
use crate::machine::Machine;
use crate::program::Program;
use bench::Bench;

/// The name of a model, and the address of a function that it can stand in for.
type Found = (&'static str, u64);

/// Ten times what all of glibc has. A program with more is not tried.
const MOST_CANDIDATES: usize = 50_000;

/// At the addresses that the file has. Empty unless the program is static and stripped.
pub fn functions(program: &Program) -> &[Found] {
    program.image.recognised.get_or_init(|| search(program).unwrap_or_default())
}

fn search(program: &Program) -> Option<Vec<Found>> {
    program.image.stripped_libc()?;
    let mut bench = Bench::new(program)?;
    let machine = &mut bench.guest.machine;
    let (mut candidates, bias) = (candidates(machine), machine.modules.program().bias);
    // Without `main`, nothing tells the library's code from the user's.
    let knows_library = program.image.main().is_some();
    candidates.retain(|&address| !knows_library || !machine.modules.is_user_code(address));
    if candidates.len() > MOST_CANDIDATES {
        return None;
    }
    let mut found = allocator::find(&mut bench, &candidates, knows_library);
    if knows_library {
        found.extend(strings::find(&mut bench, &candidates));
    }
    Some(found.into_iter().map(|(name, address)| (name, address - bias)).collect())
}

/// The addresses in the code that are called, jumped to from another function, or kept as pointers.
fn candidates(machine: &mut Machine) -> Vec<u64> {
    let program = machine.modules.program().clone();
    let code = program.image.code();
    let (mut starts, mut jumps, mut upper) = (BTreeSet::new(), Vec::new(), [None; 64]);
    for (pc, _, insn) in
        code.iter().flat_map(|&(start, code)| isa::sweep(start + program.bias, code))
    {
        let Some(insn) = insn else { continue };
        let sum = upper[insn.rs1.index()].map(|upper: u64| upper.wrapping_add_signed(insn.imm));
        let target = if insn.op == Op::Jal { Some(pc.wrapping_add_signed(insn.imm)) } else { sum };
        match insn.op {
            Op::Jal | Op::Jalr if insn.rd == Reg::ZERO => jumps.extend(target.map(|to| (pc, to))),
            Op::Jal | Op::Jalr | Op::AluImm(Alu::Add) => starts.extend(target),
            _ => {}
        }
        upper[insn.rd.index()] = match insn.op {
            Op::Auipc => Some(pc.wrapping_add_signed(insn.imm)),
            Op::Lui => Some(insn.imm as u64),
            _ => None,
        };
    }
    for data in program.image.segments.iter().filter(|segment| segment.permissions.write) {
        let first = (data.address + program.bias).next_multiple_of(8);
        let slots = (first..first + data.file.len() as u64).step_by(8);
        starts.extend(slots.filter_map(|slot| machine.peek(slot, Size::Double).known()));
    }
    jumps.retain(|&(from, to)| starts.range(from.min(to)..from.max(to)).next().is_some());
    starts.extend(jumps.into_iter().map(|(_, to)| to));
    let is_code = |address: &u64| {
        let offset = |start: u64| address.wrapping_sub(start + program.bias);
        address.is_multiple_of(2) && code.iter().any(|it| offset(it.0) < it.1.len() as u64)
    };
    starts.into_iter().filter(is_code).collect()
}
