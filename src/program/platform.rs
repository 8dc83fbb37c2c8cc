//! Which environment a program expects. ELF has no field for that, so it is told from what each
//! toolchain leaves behind, in ways that survive stripping.

use std::fmt;

use super::start::Jumps;
use super::{Image, Permissions, elf};
use crate::isa::{self, Alu, Op, Reg};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Platform {
    /// Linux system calls, with or without a C library.
    Linux,
    /// The output of selfie's compiler.
    Selfie,
    /// The output of the older selfie in the ASE artifact, with its calls for symbolic intervals.
    Ase,
    /// Machine mode, with semihosting or a `tohost` word as the only way out.
    BareMetal,
}

impl Platform {
    pub(super) fn detect(image: &Image) -> Platform {
        if image.interpreter.is_some() || image.libc_start().is_some() {
            Platform::Linux
        } else if image.ase_code_length().is_some() {
            Platform::Ase
        } else if image.is_selfie() {
            Platform::Selfie
        } else if image.is_bare_metal() {
            Platform::BareMetal
        } else {
            Platform::Linux
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Platform::Linux => "Linux",
            Platform::Selfie => "selfie",
            Platform::Ase => "ASE",
            Platform::BareMetal => "bare metal",
        })
    }
}

/// Where both generations of selfie put their code, and start.
const SELFIE_ENTRY: u64 = 0x10000;

impl Image {
    /// If this is an ASE binary, how many bytes of its only segment are code. The number stands
    /// between the headers and the segment, which no linker would leave at that offset.
    pub(super) fn ase_code_length(&self) -> Option<usize> {
        let [segment] = &self.segments[..] else { return None };
        let length = elf::words(self.bytes.get(120..)?).next()?;
        let matches = self.has_selfie_headers()
            && (segment.address, segment.physical, segment.file.start) == (SELFIE_ENTRY, 0, 128)
            && segment.permissions == Permissions::ALL
            && (1..=segment.file.len() as u64).contains(&length);
        matches.then_some(length as usize)
    }

    /// selfie's start-up code sets `gp` through `t0`, then asks for the break.
    fn is_selfie(&self) -> bool {
        const BRK: i64 = 214;
        let sets = |rd, rs1, imm| {
            self.walk(self.entry, Jumps::Ignore).take(16).any(|step| {
                let insn = step.insn;
                (insn.op, insn.rd, insn.rs1, insn.imm) == (Op::AluImm(Alu::Add), rd, rs1, imm)
            })
        };
        self.has_selfie_headers() && sets(Reg::x(3), Reg::T0, 0) && sets(Reg::A7, Reg::ZERO, BRK)
    }

    fn has_selfie_headers(&self) -> bool {
        self.entry == SELFIE_ENTRY && self.sections.is_empty() && self.headers.count <= 2
    }

    fn is_bare_metal(&self) -> bool {
        self.is_standalone()
            || self.symbols.get("tohost").is_some()
            || self.starts_like_picolibc()
            || self.starts_in_machine_mode()
            || self.uses_semihosting()
            || self.is_firmware()
    }

    /// It makes no system call, and either sets up its own stack or waits for interrupts.
    fn is_firmware(&self) -> bool {
        let code = || self.code().into_iter().flat_map(|(start, code)| isa::sweep(start, code));
        let has = |op| code().any(|(_, _, insn)| insn.is_some_and(|insn| insn.op == op));
        let sets_stack = |insn: isa::Insn| insn.rd == Reg::SP && insn.rs1 != Reg::SP;
        let mut start = self.walk(self.entry, Jumps::Follow).take(16);
        !self.relocatable
            && !has(Op::Ecall)
            && (start.any(|it| sets_stack(it.insn)) || has(Op::Wfi))
    }

    /// picolibc's first instruction loads `sp`, and its linker script always asks for TLS.
    pub(super) fn starts_like_picolibc(&self) -> bool {
        let mut start = self.walk(self.entry, Jumps::Follow).take(4);
        self.has_thread_locals && start.any(|step| step.insn.rd == Reg::SP && step.target.is_some())
    }

    fn starts_in_machine_mode(&self) -> bool {
        // Bits 8 and 9 of a CSR's number are the least privilege that may touch it.
        self.walk(self.entry, Jumps::Follow).take(256).any(|step| match step.insn.op {
            Op::Csr(..) => step.insn.imm >> 8 & 3 == 3,
            op => op == Op::Mret,
        })
    }

    fn uses_semihosting(&self) -> bool {
        // slli x0,x0,31; ebreak; srai x0,x0,7
        let call = [0x01f0_1013u32, 0x0010_0073, 0x4070_5013].map(u32::to_le_bytes);
        let call = call.as_flattened();
        self.code().iter().any(|(_, code)| code.windows(call.len()).step_by(2).any(|at| at == call))
    }
}
