//! A relevant location set with its values and constraints, and whether a state matches it.

use super::constants::{ConstantSet, Constants};
use super::relevant::{Cell, Relevant};
use crate::decide::{InputSet, Literal};
use crate::expr::{Marks, Roots, Value};
use crate::isa::Reg;
use crate::machine::{Hart, Machine, Tag};
use crate::os::Process;

/// A state at a point where a record will be made, apart from its memory.
pub struct Point {
    pub context: u64,
    pub hart: Hart,
    pub code_epoch: u64,
    process: Process,
    heap: u64,
    /// How many literals the path had assumed.
    assumed: usize,
}

impl Point {
    pub fn new(machine: &Machine, process: &Process) -> Self {
        Self {
            context: machine.context(),
            hart: machine.hart().clone(),
            code_epoch: machine.code_epoch(),
            process: process.clone(),
            heap: machine.heap_digest(),
            assumed: machine.solver.assumed(),
        }
    }
}

impl Roots for Point {
    fn mark(&self, marks: &mut Marks) {
        self.hart.mark(marks);
        self.process.mark(marks);
    }
}

pub struct Record {
    pub registers: Vec<(Reg, Value)>,
    /// Of those registers.
    tags: Vec<Tag>,
    lessons: Option<u64>,
    /// The only registers that may be unwritten, and the bytes that must not be.
    written: Option<(u64, Vec<(u64, u8)>)>,
    /// In ascending order.
    pub memory: Vec<(u64, Cell)>,
    literals: Vec<Literal>,
    inputs: InputSet,
    heap: Option<u64>,
    /// With the clock.
    process: Option<(Process, u64)>,
    constants: ConstantSet,
    /// How many paths a state that matches stands for.
    pub paths: f64,
}

impl Record {
    /// The machine is on a path through `point`.
    pub fn new(point: &Point, relevant: &Relevant, paths: f64, machine: &Machine) -> Self {
        let is_relevant =
            |register: &Reg| (relevant.registers | Reg::SP.bit()) & register.bit() != 0;
        let registers: Vec<_> =
            Reg::all().filter(is_relevant).map(|it| (it, point.hart.get(it))).collect();
        let mut inputs = relevant.inputs.clone();
        for term in registers.iter().filter_map(|(_, value)| value.term()) {
            inputs.add(&machine.solver.terms.inputs_of(term));
        }
        let mut memory: Vec<_> =
            relevant.memory.iter().map(|(&word, &cell)| (word, cell)).collect();
        memory.sort_unstable_by_key(|&(word, _)| word);
        Self {
            tags: registers.iter().map(|&(register, _)| point.hart.tag(register)).collect(),
            lessons: relevant.lessons.then(|| point.hart.lessons()),
            written: (relevant.written.as_ref()).map(|bytes| {
                (point.hart.blurred(), bytes.iter().map(|(&word, &mask)| (word, mask)).collect())
            }),
            registers,
            memory,
            literals: machine.solver.literals_about(&mut inputs, point.assumed),
            inputs,
            heap: relevant.heap.then_some(point.heap),
            process: relevant.process.then(|| (point.process.clone(), point.hart.clock())),
            constants: relevant.constants.clone(),
            paths,
        }
    }

    pub fn bytes(&self) -> usize {
        let lists = size_of_val(&self.registers[..]) + size_of_val(&self.memory[..]);
        let lists = lists + self.written.as_ref().map_or(0, |it| size_of_val(&it.1[..]));
        size_of::<Self>() + lists + size_of_val(&self.literals[..]) + self.constants.bytes()
    }

    /// Whether each input of the state does what some input did here before. The context is equal.
    pub fn matches(&self, machine: &mut Machine, process: &Process, constants: &Constants) -> bool {
        let hart = machine.hart();
        self.registers.iter().all(|&(register, value)| hart.get(register) == value)
            && self.registers.iter().zip(&self.tags).all(|(it, &tag)| hart.tag(it.0) == tag)
            && self.lessons.is_none_or(|lessons| lessons == hart.lessons())
            && self.written.as_ref().is_none_or(|(blurred, bytes)| {
                hart.blurred() & !blurred == 0
                    && bytes.iter().all(|&(word, mask)| machine.is_written(word, mask))
            })
            && self.heap.is_none_or(|heap| heap == machine.heap_digest())
            && self.memory.iter().all(|(word, cell)| cell.is_at(machine, *word))
            && constants
                .late_among(&self.constants)
                .all(|late| late.cell(machine).is_at(machine, late.word))
            && self
                .process
                .as_ref()
                .is_none_or(|(was, clock)| was == process && *clock == hart.clock())
            && self.literals.iter().all(|&literal| machine.solver.implies(literal))
    }

    /// What the future of a state that matches depends on: the paper's slicing across paths.
    pub fn relevant(&self, machine: &Machine, constants: &Constants) -> Relevant {
        let mut relevant = Relevant {
            registers: self.registers.iter().fold(0, |set, (register, _)| set | register.bit()),
            memory: self.memory.iter().copied().collect(),
            constants: self.constants.clone(),
            inputs: self.inputs.clone(),
            heap: self.heap.is_some(),
            process: self.process.is_some(),
            lessons: self.lessons.is_some(),
            written: self.written.as_ref().map(|(_, bytes)| bytes.iter().copied().collect()),
            is_unknown: false,
        };
        // This path may have written such a word, and then what it wrote matters.
        for late in constants.late_among(&self.constants) {
            relevant.add_cell(late.word, late.cell(machine));
            relevant.constants.set(late.number, false);
        }
        relevant
    }
}

impl Roots for Record {
    fn mark(&self, marks: &mut Marks) {
        self.registers.iter().for_each(|(_, value)| value.mark(marks));
        self.memory.iter().for_each(|(_, cell)| cell.mark(marks));
        self.literals.mark(marks);
        self.process.iter().for_each(|(process, _)| process.mark(marks));
    }
}
