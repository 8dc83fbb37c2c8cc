//! A plain RV64IM interpreter for the generated programs. It shares no code with rvase.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

/// The programs are linked at 0x10000. Their stack takes the top of this one flat memory.
const STACK: Range<u64> = 0x3_0000..0x4_0000;
const READ: u64 = 63;
const EXIT: u64 = 93;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    Exit(u8),
    /// A kind of finding, and the address of the instruction.
    Fault(&'static str, u64),
}

/// What all 65,536 inputs do between them.
pub struct Behaviour {
    pub paths: usize,
    pub faults: BTreeSet<(&'static str, u64)>,
    pub coverage: Coverage,
}

/// How many instructions, and how many directions of branches.
pub type Coverage = [u64; 2];

pub struct Interpreter {
    memory: Vec<u8>,
    /// Each segment, and whether it may be written.
    segments: Vec<(Range<u64>, bool)>,
    entry: u64,
    /// The eight bytes that were at each stored address, to put back after a run.
    overwritten: Vec<(u64, u64)>,
    /// The branch outcomes and indirect targets of the latest run, and where it ended.
    pub path: Vec<u32>,
    /// By instruction: whether it has run, been a branch not taken, and been one taken.
    covered: Vec<[bool; 3]>,
}

fn word(bytes: &[u8], at: u64) -> u64 {
    u64::from_le_bytes(bytes[at as usize..at as usize + 8].try_into().unwrap())
}

impl Interpreter {
    pub fn load(elf: &[u8]) -> Self {
        let mut memory = vec![0; STACK.end as usize + 8];
        let mut segments = vec![(STACK, true)];
        for header in (0..word(elf, 56) & 0xffff).map(|index| word(elf, 32) + 56 * index) {
            let [kind, offset, start, _, stored, size] =
                [0, 8, 16, 24, 32, 40].map(|field| word(elf, header + field));
            if kind as u32 == 1 {
                assert!(start + size <= STACK.start, "the program is too large");
                memory[start as usize..][..stored as usize]
                    .copy_from_slice(&elf[offset as usize..][..stored as usize]);
                segments.push((start..start + size, kind >> 32 & 2 != 0));
            }
        }
        let (overwritten, path) = Default::default();
        let covered = vec![[false; 3]; STACK.start as usize / 4];
        Self { memory, segments, entry: word(elf, 24), overwritten, path, covered }
    }

    /// What the runs since the last call have covered.
    pub fn take_coverage(&mut self) -> Coverage {
        let count = |at: usize| self.covered.iter().filter(|marks| marks[at]).count() as u64;
        let coverage = [count(0), count(1) + count(2)];
        self.covered.fill([false; 3]);
        coverage
    }

    /// Runs every input, unless there turn out to be more than `most_paths`.
    pub fn enumerate(&mut self, most_paths: usize) -> Option<Behaviour> {
        let (mut paths, mut faults) = (HashSet::new(), BTreeSet::new());
        let mut previous = Vec::new();
        for input in 0..=u16::MAX {
            if let Ending::Fault(kind, pc) = self.run(input.to_le_bytes()) {
                faults.insert((kind, pc));
            }
            if input == 0 || self.path != previous {
                previous.clone_from(&self.path);
                paths.insert(self.path.clone());
            }
            if paths.len() > most_paths {
                return None;
            }
        }
        Some(Behaviour { paths: paths.len(), faults, coverage: self.take_coverage() })
    }

    pub fn run(&mut self, input: [u8; 2]) -> Ending {
        while let Some((at, old)) = self.overwritten.pop() {
            self.memory[at as usize..][..8].copy_from_slice(&old.to_le_bytes());
        }
        self.path.clear();
        let (mut x, mut pc) = ([0; 32], self.entry);
        x[2] = STACK.end;
        loop {
            self.covered[pc as usize / 4][0] = true;
            match self.step(&mut x, pc, input) {
                Ok(next) => (pc, x[0]) = (next, 0),
                Err(ending) => {
                    self.path.push(pc as u32);
                    return ending;
                }
            }
        }
    }

    #[inline(always)]
    fn step(&mut self, x: &mut [u64; 32], pc: u64, input: [u8; 2]) -> Result<u64, Ending> {
        let code = word(&self.memory, pc) as u32;
        let bits = |low: u32, count: u32| u64::from(code >> low & ((1 << count) - 1));
        let sign_from = |bit: u32| ((code as i32 as i64 >> 31) << bit) as u64;
        let (a, b) = (x[bits(15, 5) as usize], x[bits(20, 5) as usize]);
        let (funct, imm) = (bits(12, 3), sign_from(11) | bits(20, 11));
        let fault = |kind| Ending::Fault(kind, pc);
        let (is_narrow, is_alternate) = (bits(3, 1) == 1, bits(30, 1) == 1);
        let mut next = pc + 4;
        x[bits(7, 5) as usize] = match code & 0x7f {
            0x37 => sign_from(31) | bits(12, 19) << 12,
            0x17 => pc.wrapping_add(sign_from(31) | bits(12, 19) << 12),
            0x13 | 0x1b => integer(funct, funct == 5 && is_alternate, is_narrow, a, imm),
            0x33 | 0x3b if bits(25, 1) == 0 => integer(funct, is_alternate, is_narrow, a, b),
            0x33 | 0x3b => multiply(funct, is_narrow, a, b).ok_or(fault("division-by-zero"))?,
            0x03 => {
                let (at, size) = (a.wrapping_add(imm), 1 << (funct & 3));
                if !self.allows(at, size, false) {
                    return Err(fault("invalid-access"));
                }
                let spare = 64 - 8 * size;
                let high = word(&self.memory, at) << spare;
                if funct < 4 { (high as i64 >> spare) as u64 } else { high >> spare }
            }
            0x23 => {
                let (at, size) = (a.wrapping_add(imm & !31 | bits(7, 5)), 1 << funct);
                if !self.allows(at, size, true) {
                    return Err(fault("invalid-access"));
                }
                self.store(at, size, b);
                return Ok(next);
            }
            0x63 => {
                let holds = match funct >> 1 {
                    0 => a == b,
                    2 => (a as i64) < b as i64,
                    _ => a < b,
                };
                let taken = holds != (funct & 1 == 1);
                self.path.push(taken.into());
                self.covered[pc as usize / 4][1 + usize::from(taken)] = true;
                let offset = sign_from(12) | bits(7, 1) << 11 | bits(25, 6) << 5 | bits(8, 4) << 1;
                return Ok(if taken { pc.wrapping_add(offset) } else { next });
            }
            0x6f => {
                let low = bits(12, 8) << 12 | bits(20, 1) << 11 | bits(21, 10) << 1;
                next = pc.wrapping_add(sign_from(20) | low);
                pc + 4
            }
            0x67 => {
                next = a.wrapping_add(imm) & !1;
                self.path.push(next as u32);
                pc + 4
            }
            0x73 if code != 0x73 => return Err(fault("trap")),
            0x73 if x[17] == EXIT => return Err(Ending::Exit(x[10] as u8)),
            0x73 if x[17] == READ => {
                self.store(x[11], 2, u16::from_le_bytes(input).into());
                x[10] = 2;
                return Ok(next);
            }
            _ => panic!("unexpected instruction {code:#010x} at {pc:#x}"),
        };
        Ok(next)
    }

    fn allows(&self, at: u64, size: u64, writes: bool) -> bool {
        self.segments.iter().any(|(range, is_writable)| {
            range.contains(&at) && at + size <= range.end && (*is_writable || !writes)
        })
    }

    fn store(&mut self, at: u64, size: u64, value: u64) {
        let (old, mask) = (word(&self.memory, at), u64::MAX >> (64 - 8 * size));
        self.overwritten.push((at, old));
        self.memory[at as usize..][..8]
            .copy_from_slice(&(old & !mask | value & mask).to_le_bytes());
    }
}

/// The operand of a W instruction, or its result, as a full word.
fn widen(value: u64, is_narrow: bool, is_signed: bool) -> u64 {
    match (is_narrow, is_signed) {
        (false, _) => value,
        (true, true) => value as i32 as u64,
        (true, false) => value as u32 as u64,
    }
}

#[inline(always)]
fn integer(funct: u64, is_alternate: bool, is_narrow: bool, a: u64, b: u64) -> u64 {
    let shift = b & if is_narrow { 31 } else { 63 };
    let result = match (funct, is_alternate) {
        (0, false) => a.wrapping_add(b),
        (0, true) => a.wrapping_sub(b),
        (1, _) => a << shift,
        (2, _) => ((a as i64) < b as i64).into(),
        (3, _) => (a < b).into(),
        (4, _) => a ^ b,
        (5, false) => widen(a, is_narrow, false) >> shift,
        (5, true) => (widen(a, is_narrow, true) as i64 >> shift) as u64,
        (6, _) => a | b,
        _ => a & b,
    };
    widen(result, is_narrow, true)
}

/// None for a division by zero.
fn multiply(funct: u64, is_narrow: bool, a: u64, b: u64) -> Option<u64> {
    let [a, b] = [a, b].map(|operand| widen(operand, is_narrow, funct & 1 == 0));
    let (signed_a, signed_b) = (i128::from(a as i64), i128::from(b as i64));
    let result = match funct {
        0 => a.wrapping_mul(b),
        1 => ((signed_a * signed_b) >> 64) as u64,
        2 => ((signed_a * i128::from(b)) >> 64) as u64,
        3 => ((u128::from(a) * u128::from(b)) >> 64) as u64,
        4 => signed_a.checked_div(signed_b)? as u64,
        5 => a.checked_div(b)?,
        6 => signed_a.checked_rem(signed_b)? as u64,
        _ => a.checked_rem(b)?,
    };
    Some(widen(result, is_narrow, true))
}
