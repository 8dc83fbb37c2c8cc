//! The local analysis: what the next piece of code would make of a merge.
//!
//! A merge turns *exclusive concrete values*, which are known on one path or on each, into terms.
//! If one that is known on each decides a branch or an address before anything else happens, the
//! paths would be forked again at once, so they are merged *after* that instead. If a call or an
//! unrelated branch comes first, they share that work and stay merged *until* the value is needed.

use std::ops::Range;

use crate::analysis::Code;
use crate::isa::{self, Concrete, Op, Reg, Size};
use crate::machine::{Location, Machine};
use crate::tuning::TUNING;

/// What a register or a stored value would be in the merged state.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Guess {
    Common(u64),
    Exclusive,
    Unknown,
}

/// Follows the code from where the machine stands, for as long as its way is plain.
pub fn is_about_to_decide(machine: &mut Machine, exclusive: &[Location]) -> bool {
    if exclusive.is_empty() {
        return false;
    }
    let guess = |known: Option<u64>| known.map_or(Guess::Unknown, Guess::Common);
    let mut registers: Vec<Guess> =
        Reg::all().map(|register| guess(machine.hart().get(register).known())).collect();
    let span = |address: u64, size: Size| address..address.saturating_add(size.bytes());
    let mut stores: Vec<(Range<u64>, Guess)> = Vec::new();
    for &location in exclusive {
        match location {
            Location::Register(register) => registers[register.index()] = Guess::Exclusive,
            Location::Memory(address, size) => stores.push((span(address, size), Guess::Exclusive)),
        }
    }
    let mut pc = machine.hart().pc;
    for _ in 0..TUNING.merge.foresight {
        let Some(insn) = machine.instruction(pc).filter(|insn| !insn.is_call()) else { break };
        let (a, b, imm) =
            (registers[insn.rs1.index()], registers[insn.rs2.index()], insn.imm as u64);
        let mut next = pc + u64::from(insn.len);
        let result = match (insn.op, a, b) {
            (Op::Branch(_) | Op::Load(..) | Op::Store(_) | Op::Jalr, Guess::Exclusive, _)
            | (Op::Branch(_), _, Guess::Exclusive) => return true,
            (Op::Branch(cond), Guess::Common(a), Guess::Common(b)) => {
                if isa::condition(&mut Concrete, cond, a, b) != 0 {
                    next = pc.wrapping_add(imm);
                }
                Guess::Unknown
            }
            (Op::Jal, ..) => Guess::Common(std::mem::replace(&mut next, pc.wrapping_add(imm))),
            (Op::Jalr, Guess::Common(a), _) => {
                Guess::Common(std::mem::replace(&mut next, a.wrapping_add(imm) & !1))
            }
            (Op::Branch(_) | Op::Jalr | Op::Ecall | Op::Ebreak | Op::Unimp, ..) => break,
            (Op::Store(size), Guess::Common(a), value) => {
                stores.push((span(a.wrapping_add(imm), size), value));
                Guess::Unknown
            }
            (Op::Load(size, extension), Guess::Common(a), _) => {
                let read = span(a.wrapping_add(imm), size);
                let overlaps =
                    |it: &&(Range<u64>, _)| it.0.start < read.end && read.start < it.0.end;
                match stores.iter().rfind(overlaps) {
                    Some(&(_, stored)) => stored,
                    None => guess(
                        (machine.peek(read.start, size).known())
                            .map(|raw| isa::extend(&mut Concrete, raw, size, extension)),
                    ),
                }
            }
            (Op::Lui, ..) => Guess::Common(imm),
            (Op::Auipc, ..) => Guess::Common(pc.wrapping_add(imm)),
            (Op::AluImm(op), Guess::Common(a), _) => {
                Guess::Common(isa::alu(&mut Concrete, op, a, imm))
            }
            (Op::Alu(op), Guess::Common(a), Guess::Common(b)) => {
                Guess::Common(isa::alu(&mut Concrete, op, a, b))
            }
            (_, Guess::Exclusive, _) | (_, _, Guess::Exclusive) => Guess::Exclusive,
            _ => Guess::Unknown,
        };
        if insn.rd != Reg::ZERO {
            registers[insn.rd.index()] = result;
        }
        pc = next;
    }
    false
}
