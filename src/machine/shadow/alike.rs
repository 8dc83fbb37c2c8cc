//! Branches on unwritten values whose two ways come to the same.
//!
//! An optimiser may test the conditions of `is_set && value > 0` in either order, since neither has
//! an effect. So before such a branch is reported, both ways are followed to their first effect.

use super::undefined::{Bits, Undefined};
use crate::analysis::{self, Code, Place};
use crate::expr::Value;
use crate::isa::{self, Op, Reg, Values};
use crate::machine::{Machine, Step, Touch};

/// How many instructions all the ways may have between them.
const FUEL: u32 = 96;

#[derive(Clone)]
struct Way {
    pc: u64,
    registers: [Bits; 64],
    /// The instructions that it has passed, with the registers before each.
    past: Vec<(u64, [Bits; 64])>,
}

impl Machine {
    /// Whether all ways on from the branch at `pc` meet, with no effect and the same live registers.
    pub(super) fn acts_alike(&mut self) -> Step<bool> {
        self.footprint.note(|| Touch::Unknown);
        let mut registers = Reg::all().map(|register| self.bits(register));
        let registers = std::array::from_fn(|_| registers.next().expect("there are 64"));
        let (mut open, mut ended) =
            (vec![Way { pc: self.hart().pc, registers, past: vec![] }], vec![]);
        for _ in 0..FUEL {
            let Some(mut way) = open.pop() else { break };
            way.past.push((way.pc, way.registers));
            match self.advance(&mut way)?[..] {
                [] => ended.push(way),
                [pc] if way.past.len() < FUEL as usize / 4 => open.push(Way { pc, ..way }),
                [one, other] => open.extend([one, other].map(|pc| Way { pc, ..way.clone() })),
                _ => ended.push(way),
            }
        }
        let Some(first) = ended.first().filter(|_| open.is_empty()) else { return Ok(false) };
        let return_to = self.caller().map(|(return_to, _)| return_to);
        Ok(first.past[1..].iter().any(|(pc, own)| {
            ended.iter().all(|way| {
                way.past[1..].iter().find(|step| step.0 == *pc).is_some_and(|(_, other)| {
                    let mut differing =
                        Reg::all().filter(|it| own[it.index()] != other[it.index()]);
                    !differing
                        .any(|it| analysis::is_live(self, *pc, return_to, Place::Register(it)))
                })
            })
        }))
    }

    /// Executes one instruction of a way, and says where that may lead. Nowhere, if it has an effect.
    fn advance(&mut self, way: &mut Way) -> Step<Vec<u64>> {
        let Some(insn) = self.instruction(way.pc) else { return Ok(Vec::new()) };
        let [a, b] = [insn.rs1, insn.rs2].map(|register| way.registers[register.index()]);
        let (next, target) = (way.pc + u64::from(insn.len), way.pc.wrapping_add_signed(insn.imm));
        let domain = &mut Undefined(&mut self.solver.terms);
        let constant = domain.constant(insn.imm as u64);
        let result = match (insn.op, a) {
            (Op::Alu(op), _) => isa::alu(domain, op, a, b),
            (Op::AluImm(op), _) => isa::alu(domain, op, a, constant),
            (Op::Lui, _) => constant,
            (Op::Auipc, _) => domain.constant(target),
            (Op::Jal, _) if insn.rd == Reg::ZERO => return Ok(vec![target]),
            (Op::Branch(cond), _) => {
                let Bits { value, unwritten } = isa::condition(domain, cond, a, b);
                let is_open = self.decide(unwritten)?;
                return Ok(match is_open {
                    true => vec![next, target],
                    false => vec![if self.decide(value)? { target } else { next }],
                });
            }
            (
                Op::Load(size, extension),
                Bits { value: Value::Known(base), unwritten: Value::ZERO },
            ) if self.is_readable(base.wrapping_add_signed(insn.imm)) => {
                let at = base.wrapping_add_signed(insn.imm);
                let (value, shade) = (self.peek(at, size), self.loaded_shade(at, size));
                let raw = Bits { value, unwritten: shade.unwritten };
                isa::extend(&mut Undefined(&mut self.solver.terms), raw, size, extension)
            }
            _ => return Ok(Vec::new()),
        };
        if insn.rd != Reg::ZERO {
            way.registers[insn.rd.index()] = result;
        }
        Ok(vec![next])
    }
}
