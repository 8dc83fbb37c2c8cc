//! Compiled code against the threaded code and the interpreter, on random instructions.

use fastrand::Rng;

use super::{Compiling, x64};
use crate::decide::{Settings, Solver};
use crate::expr::{Domain, Value};
use crate::isa::{self, Op, Reg, Size};
use crate::machine::{Checks, Event, Kind, Machine, PAGE, Stop};
use crate::program::Permissions;
use crate::trail::Tree;

/// Half of the programs lie where no address fits in an instruction of the host.
const TEXTS: [u64; 2] = [0x1_0000, 0x3f_0000_0000];
/// It has the end of a page in its middle, and competes with the heap for a slot of the TLB.
const DATA: u64 = 0x101_0000 - BLOCK / 2;
const BLOCK: u64 = 512;
/// No random instruction writes these, or `ra`.
const POINTERS: [Reg; 3] = [Reg::SP, Reg::S0, Reg::S1];

fn word(rng: &mut Rng) -> u64 {
    let edges = [0.0, 1.0, 0.5, 2.5, 3e9, 2147483647.5, 4294967295.5, 1e19, 1e38, 1e-38, 1e308];
    let specials = [f64::MAX, f64::MIN_POSITIVE, f32::MIN_POSITIVE.into(), f64::INFINITY, f64::NAN];
    let numbers = edges.into_iter().chain(specials).chain([rng.f64() * 1000.0; 8]);
    let number = rng.choice(numbers.collect::<Vec<_>>()).unwrap() * [1.0, -1.0][rng.usize(..2)];
    let nudge = [0, 0, 1, u64::MAX][rng.usize(..4)];
    match rng.u8(..8) {
        0 => rng.u64(..),
        1 => nudge,
        2 => (1u64 << [31, 32, 63][rng.usize(..3)]).wrapping_add(nudge),
        3 => rng.i32(..) as u64,
        4 | 5 => number.to_bits().wrapping_add(nudge),
        _ => u64::from((number as f32).to_bits().wrapping_add(nudge as u32)) | u64::MAX << 32,
    }
}

fn jal(rd: u32, offset: i32) -> u32 {
    let bits = |low: u32, count: u32| (offset >> low) as u32 & ((1 << count) - 1);
    bits(20, 1) << 31 | bits(1, 10) << 21 | bits(11, 1) << 20 | bits(12, 8) << 12 | rd << 7 | 0x6f
}

/// One that goes on to the next or, if it is a branch, to the one after that.
fn instruction(rng: &mut Rng) -> u32 {
    const OPCODES: [u32; 21] = [
        0x03, 0x03, 0x07, 0x23, 0x23, 0x27, 0x13, 0x1b, 0x33, 0x33, 0x33, 0x3b, 0x17, 0x37, 0x63,
        0x63, 0x53, 0x53, 0x53, 0x43, 0x73,
    ];
    let opcode = OPCODES[rng.usize(..OPCODES.len())];
    loop {
        let mut bits = rng.u32(..) & !0x7f | opcode;
        if rng.bool() && matches!(opcode, 0x03 | 0x23) {
            bits = bits & !0x7000 | 0x3000;
        }
        let base = POINTERS[rng.usize(..3)].index() as u32;
        let alignment = if rng.u8(..16) == 0 { 1 } else { 1 << (bits >> 12 & 3) };
        let offset = (rng.i32(-64..64) & -alignment) as u32;
        match opcode {
            0x03 | 0x07 => bits = bits & 0x7fff | base << 15 | offset << 20,
            0x23 | 0x27 => {
                bits = bits & 0x1f0_707f | base << 15 | (offset & 31) << 7 | offset >> 5 << 25;
            }
            // `mv`, in its three forms.
            0x13 if rng.bool() => bits &= 0xf_8fff,
            0x33 if rng.u8(..4) == 0 => bits &= [0xf_8fff, 0x1f0_0fff][rng.usize(..2)],
            0x63 => bits = bits & 0x1ff_f07f | 4 << 8,
            // On `fflags`, and often from `zero`.
            0x73 => {
                bits = bits & [0xf_ffff, 0x7fff][rng.usize(..2)] | 1 << 20 | 0x1000 << rng.u8(..2)
            }
            0x43 => bits |= rng.u32(..4) << 2,
            // Unary operations and conversions are named by a small number in place of `rs2`.
            _ if rng.bool() => bits &= !(0x1c << 20),
            _ => {}
        }
        let is_kept = |rd| rd != Reg::RA && !POINTERS.contains(&rd);
        let is_rare = |op| matches!(op, Op::Float(_, _, Some(mode)) if mode as u8 > 1);
        if isa::decode(bits).is_some_and(|it| is_kept(it.rd) && (!is_rare(it.op) || rng.bool())) {
            return bits;
        }
    }
}

/// A function, and then an endless loop that calls it both ways. Returns the loop's start too.
fn program(rng: &mut Rng) -> (Vec<u32>, u64) {
    const NOP: u32 = 0x13;
    let mut stretch = |code: &mut Vec<u32>| {
        code.extend((0..rng.usize(1..20)).map(|_| instruction(rng)).chain([NOP]));
    };
    let mut code = Vec::new();
    // `addi sp, sp, -16`, and later the opposite and `ret`.
    stretch(&mut code);
    code.extend([0xff01_0113]);
    stretch(&mut code);
    code.extend([0x0101_0113, 0x8067]);
    let start = code.len() as i32;
    stretch(&mut code);
    code.push(jal(1, -4 * code.len() as i32));
    stretch(&mut code);
    // `auipc ra, 0` and `jalr ra, offset(ra)`.
    code.extend([0x97, (4 * code.len() as u32).wrapping_neg() << 20 | 0x80e7]);
    stretch(&mut code);
    code.push(jal(0, 4 * (start - code.len() as i32)));
    (code, 4 * start as u64)
}

/// What can be seen of the machine and of `blocks`.
fn picture(machine: &Machine, blocks: &[u64]) -> String {
    let hart = machine.hart();
    let words = blocks.iter().flat_map(|&start| (start..start + BLOCK).step_by(8));
    let memory = &machine.core.memory;
    let words: Vec<_> = words.map(|at| (memory.word(at), memory.shadow(at))).collect();
    let shadows = (hart.symbolic, hart.blurred, hart.tags);
    let covered = (machine.coverage.instructions, machine.coverage.branches);
    let route = machine.may_fork.then_some(hart.route);
    let place = (machine.backtrace().collect::<Vec<_>>(), hart.steps, route, covered);
    format!("{place:x?}\n{:?}\n{:x?}\n{shadows:x?}\n{words:x?}", hart.float_flags, hart.registers)
}

/// Runs a random program in short stretches, each from new registers. Returns what each left, and
/// whether any of it was compiled.
fn history(seed: u64, checks: Checks, compiling: Compiling) -> (Vec<String>, bool) {
    let rng = &mut Rng::with_seed(seed);
    let mut machine = Machine::new(Solver::new(Settings::default()), checks);
    machine.keep_shadows();
    (machine.compiling, machine.may_fork) = (compiling, rng.bool());
    let ((code, start), text) = (program(rng), TEXTS[rng.usize(..2)]);
    machine.map(text..text + PAGE, Permissions::ALL);
    machine.poke_slice(text, &code.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>());
    machine.map(DATA..DATA + BLOCK, Permissions::READ_WRITE);
    machine.resume_at(text + start);
    let mut blocks = vec![(DATA, Default::default())];
    for _ in 0..2 {
        let block = machine.allocate(Value::Known(BLOCK - rng.u64(..8)), BLOCK, 16).unwrap();
        blocks.push((block, machine.origin_of_result(Value::Known(block))));
    }
    let starts: Vec<u64> = blocks.iter().map(|block| block.0).collect();
    // Code that was compiled before there was a term meets one too.
    let first_term = rng.usize(..3) * 20;
    let (mut tree, mut pictures) = (Tree::<Machine>::default(), Vec::new());
    for round in 0..60 {
        for register in Reg::all().filter(|&register| register != Reg::RA) {
            machine.hart_mut().set(register, Value::Known(word(rng)));
            if machine.core.shadows.is_on && rng.u8(..4) == 0 {
                machine.hart_mut().set_tag(register, blocks[rng.usize(1..3)].1);
            }
        }
        for (register, &(block, origin)) in POINTERS.into_iter().zip(&blocks) {
            let offset = 8 * rng.u64(4..BLOCK / 8 - 4) + u64::from(rng.u8(..32) == 0);
            machine.hart_mut().set(register, Value::Known(block + offset));
            // With another block's origin, the flags allow what the origin does not.
            let origin = if rng.u8(..16) == 0 { blocks[rng.usize(..3)].1 } else { origin };
            if machine.core.shadows.is_on {
                machine.hart_mut().set_tag(register, origin);
            }
            for _ in 0..4 {
                machine.poke(
                    block + 8 * rng.u64(..BLOCK / 8),
                    Size::Double,
                    Value::Known(word(rng)),
                );
            }
        }
        machine.hart_mut().float_flags = Value::ZERO;
        machine.hart_mut().rounding = if rng.u8(..8) == 0 { rng.u64(..8) } else { 0 };
        if round >= first_term && rng.u8(..3) == 0 {
            let unknown = machine.solver.declare_nth(Domain::new(1, 2, 1), 0);
            for _ in 0..rng.u8(..8) {
                machine
                    .hart_mut()
                    .set(rng.choice(Reg::all().skip(10).collect::<Vec<_>>()).unwrap(), unknown);
                let size = [Size::Double, Size::Double, Size::Byte][rng.usize(..3)];
                machine.poke(starts[rng.usize(..3)] + 8 * rng.u64(..BLOCK / 8), size, unknown);
            }
        }
        if rng.u8(..8) == 0 {
            tree.fork(&mut machine);
        }
        let until =
            machine.hart().steps + if rng.bool() { rng.u64(1..20) } else { rng.u64(1..300) };
        while machine.hart().steps < until {
            match machine.run(until, None) {
                Ok(Event::Paused) => break,
                Err(Stop::End(ending)) => pictures.push(format!("{ending:?}")),
                _ => pictures.push(format!("stopped at {:x}", machine.hart().pc)),
            }
            machine.retire(4);
        }
        pictures.push(picture(&machine, &starts));
    }
    // Every first write has been journalled.
    for leaf in tree.leaves() {
        tree.switch(&mut machine, leaf);
        pictures.push(picture(&machine, &starts));
    }
    (pictures, machine.code.schedule.extent > 0 && machine.compiling == Compiling::Everything)
}

fn compare(checks: Checks) {
    let rounds = std::env::var("RVASE_SOAK").map_or(1, |it| it.parse().unwrap());
    for seed in 0..40 * rounds {
        let (expected, _) = history(seed, checks, Compiling::Nothing);
        let (actual, was_compiled) = history(seed, checks, Compiling::Everything);
        assert_eq!(was_compiled, x64::is_host());
        for (expected, actual) in expected.iter().zip(&actual) {
            expected.lines().zip(actual.lines()).for_each(|(a, b)| assert_eq!(a, b, "seed {seed}"));
        }
        assert_eq!(expected.len(), actual.len(), "seed {seed}");
    }
}

#[test]
fn compiled_code_leaves_the_state_that_the_interpreter_does() {
    compare([Kind::DivisionByZero].into_iter().collect());
}

#[test]
fn compiled_code_leaves_the_shadows_that_the_interpreter_does() {
    compare(Kind::SHADOWED.into_iter().chain(Kind::HEAP).collect());
}
