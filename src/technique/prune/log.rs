//! The dynamic dependence graph of one stretch of a path, as a list of what each step read and
//! wrote.

use std::ops::Range;
use std::rc::Rc;

use crate::analysis::Hammock;
use crate::expr::{Marks, Roots};
use crate::isa::{Insn, Op, Reg};
use crate::machine::{Kind, Machine, Touch};

/// The registers that every system call and model may read without asking for an argument.
const LINKAGE: u64 = Reg::RA.bit() | Reg::SP.bit();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// What it touches matters only if what it writes does.
    Plain,
    /// All that it touches matters: it decides where the path goes, or may end it.
    Deciding,
    /// The same, and it consults the process and the heap.
    Event,
    /// It marks the end of the `n`th hammock.
    Closes(u32),
}

#[derive(Clone, Copy)]
pub struct Step {
    pub class: Class,
    pub writes: Reg,
    /// The registers that flow into what it writes, and those that a check is made on.
    pub sources: u64,
    pub checked: u64,
    /// The index of its first touch. They last until the next step's.
    pub touches: u32,
}

/// One run through a hammock.
pub struct Passage {
    pub hammock: Rc<Hammock>,
    /// The index of the branch's step.
    pub first: usize,
    /// What it may access, whichever way it goes.
    pub accesses: Vec<Reach>,
}

pub struct Reach {
    pub range: Range<u64>,
    pub is_store: bool,
    /// Whether those bytes were written before the branch.
    pub is_written: bool,
}

#[derive(Default)]
pub struct Log {
    pub steps: Vec<Step>,
    pub touches: Vec<Touch>,
    pub passages: Vec<Passage>,
}

impl Log {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.steps[..]) + size_of_val(&self.touches[..]) + 128 * self.passages.len()
    }

    /// Completes the latest step with what the machine has noted since.
    pub fn settle(&mut self, machine: &mut Machine) {
        machine.footprint.take(&mut self.touches);
        let consulted = machine.hart().take_consulted();
        self.steps.last_mut().into_iter().for_each(|step| step.checked |= consulted);
    }

    pub fn push(&mut self, class: Class, writes: Reg, sources: u64, checked: u64) {
        self.steps.push(Step {
            class,
            writes,
            sources,
            checked,
            touches: self.touches.len() as u32,
        });
    }

    /// The terms in these registers will be decided on.
    fn note_terms(&mut self, machine: &Machine, registers: &[Reg]) {
        let terms = registers.iter().filter_map(|&register| machine.hart().get(register).term());
        self.touches.extend(terms.map(Touch::Term));
    }

    pub fn add_instruction(&mut self, machine: &Machine, insn: &Insn) {
        let all = [insn.rs1, insn.rs2, insn.rs3];
        let is_checked = machine.checks.has(Kind::DivisionByZero);
        let (class, checked): (Class, &[Reg]) = match insn.op {
            Op::Alu(op) if op.divisor_bits().is_some() && is_checked => (Class::Plain, &all[1..2]),
            Op::Load(..) | Op::Store(_) => (Class::Plain, &all[..1]),
            Op::Alu(_) | Op::AluImm(_) | Op::Lui | Op::Auipc | Op::Float(..) => (Class::Plain, &[]),
            _ => (Class::Deciding, &all),
        };
        let set = |registers: &[Reg]| registers.iter().fold(0, |set, it| set | it.bit());
        self.push(class, insn.rd, set(&all), set(checked));
        // Floating point on terms is tabulated over the values that the path allows.
        self.note_terms(machine, if let Op::Float(..) = insn.op { &all } else { checked });
        if let Op::Csr(..) = insn.op {
            self.touches.push(Touch::Unknown);
        }
    }

    pub fn add_event(&mut self, number: Option<Reg>) {
        self.push(Class::Event, Reg::ZERO, 0, LINKAGE | number.map_or(0, Reg::bit));
    }

    /// Takes back the latest step, which has stopped with no effect.
    pub fn retract(&mut self) {
        if let Some(step) = self.steps.pop() {
            let touches = self.touches.split_off(step.touches as usize);
            if touches.iter().any(|touch| matches!(touch, Touch::Unknown)) {
                self.push(Class::Deciding, Reg::ZERO, 0, 0);
                self.touches.push(Touch::Unknown);
            }
        }
    }

    /// The latest step has ended the path, so everything that it looked at matters.
    pub fn end(&mut self) {
        if let Some(step) = self.steps.last_mut() {
            (step.class, step.writes) = (Class::Event, Reg::ZERO);
        }
    }

    /// The latest step was an exit whose status nobody checks.
    pub fn end_quietly(&mut self) {
        self.retract();
        self.push(Class::Deciding, Reg::ZERO, 0, Reg::A7.bit());
    }
}

impl Roots for Log {
    fn mark(&self, marks: &mut Marks) {
        self.touches.mark(marks);
    }
}
