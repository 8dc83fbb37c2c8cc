//! What a program has that would end a path as unsupported, as far as its file shows.

use std::collections::BTreeSet;

use super::linux;
use crate::isa::{self, Alu, Op, Reg};
use crate::program::{Platform, Program};

/// The C library's functions that start another program.
const STARTERS: &str =
    "system popen posix_spawn posix_spawnp execl execlp execle execv execvp execvpe";

pub struct Unsupported {
    /// Among those that the file declares.
    pub extensions: Vec<String>,
    /// The address and the bits of each. Data among the code looks like these too.
    pub instructions: Vec<(u64, u32)>,
    /// The program need not ever make them, since a C library holds many.
    pub calls: BTreeSet<&'static str>,
}

impl Unsupported {
    pub fn of(Program { image, platform, .. }: &Program) -> Self {
        let (mut instructions, mut numbers, mut latest) = (Vec::new(), BTreeSet::new(), None);
        for (pc, bytes, insn) in
            image.code().into_iter().flat_map(|(at, code)| isa::sweep(at, code))
        {
            match insn {
                None => instructions
                    .push((pc, bytes.iter().rev().fold(0, |bits, &it| bits << 8 | u32::from(it)))),
                Some(insn) if insn.op == Op::Ecall => numbers.extend(latest),
                Some(insn) if insn.rd == Reg::A7 => {
                    let is_constant = matches!(insn.op, Op::AluImm(Alu::Add | Alu::AddW))
                        && insn.rs1 == Reg::ZERO;
                    latest = is_constant.then_some(insn.imm as u64);
                }
                Some(_) => {}
            }
        }
        let missing = linux::missing_calls().take_while(|_| *platform == Platform::Linux);
        let missing = missing
            .filter(|(number, name)| numbers.contains(number) || image.import(name).is_some());
        let starters = STARTERS.split(' ').filter(|name| image.import(name).is_some());
        let mut extensions = image.extensions();
        extensions.retain(|name| !linux::has_extension(name));
        Self { extensions, instructions, calls: missing.map(|it| it.1).chain(starters).collect() }
    }
}
