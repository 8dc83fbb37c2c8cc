//! A relevant location set with its values and constraints, and whether a state matches it.

use hashbrown::{HashMap, HashSet};

use super::relevant::{Cell, Relevant};
use crate::decide::{InputSet, Literal};
use crate::expr::{Marks, Roots, Value};
use crate::isa::Reg;
use crate::machine::{Hart, Machine, Word};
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

/// The paper's single-valued locations. Most of what a path reads has never been written since the
/// first fork, on any path, so records leave it out.
#[derive(Default)]
pub struct Constants {
    varied: HashSet<u64>,
    left_out: HashSet<u64>,
    /// Words that some record has left out and that were written after all, as they were before.
    late: Vec<(u64, Word)>,
}

impl Constants {
    pub fn update(&mut self, machine: &mut Machine) {
        for (word, before) in machine.newly_varied() {
            self.varied.insert(word);
            if self.left_out.remove(&word) {
                self.late.push((word, before));
            }
        }
    }

    fn keeps(&mut self, word: u64) -> bool {
        let is_varied = self.varied.contains(&word);
        if !is_varied {
            self.left_out.insert(word);
        }
        is_varied
    }
}

impl Roots for Constants {
    fn mark(&self, marks: &mut Marks) {
        self.late.iter().for_each(|(_, word)| word.mark(marks));
    }
}

pub struct Record {
    pub registers: Vec<(Reg, Value)>,
    /// In ascending order.
    pub memory: Vec<(u64, Cell)>,
    literals: Vec<Literal>,
    inputs: InputSet,
    heap: Option<u64>,
    /// With the clock.
    process: Option<(Process, u64)>,
    /// How many words were late when it was made. Those after them must be as they were.
    late: usize,
}

impl Record {
    /// The machine is on a path through `point`.
    pub fn new(
        point: &Point,
        relevant: &Relevant,
        machine: &Machine,
        constants: &mut Constants,
    ) -> Self {
        let is_relevant =
            |register: &Reg| (relevant.registers | Reg::SP.bit()) & register.bit() != 0;
        let registers: Vec<_> =
            Reg::all().filter(is_relevant).map(|it| (it, point.hart.get(it))).collect();
        let mut inputs = relevant.inputs.clone();
        for term in registers.iter().filter_map(|(_, value)| value.term()) {
            inputs.add(&machine.solver.terms.inputs_of(term));
        }
        let cells = relevant.memory.iter().map(|(&word, &cell)| (word, cell));
        let mut memory: Vec<_> = cells.filter(|&(word, _)| constants.keeps(word)).collect();
        memory.sort_unstable_by_key(|&(word, _)| word);
        Self {
            registers,
            memory,
            literals: machine.solver.literals_about(&mut inputs, point.assumed),
            inputs,
            heap: relevant.heap.then_some(point.heap),
            process: relevant.process.then(|| (point.process.clone(), point.hart.clock())),
            late: constants.late.len(),
        }
    }

    pub fn bytes(&self) -> usize {
        let lists = size_of_val(&self.registers[..]) + size_of_val(&self.memory[..]);
        size_of::<Self>() + lists + size_of_val(&self.literals[..])
    }

    /// Whether each input of the state does what some input did here before. The context is equal.
    pub fn matches(&self, machine: &mut Machine, process: &Process, constants: &Constants) -> bool {
        let hart = machine.hart();
        self.registers.iter().all(|&(register, value)| hart.get(register) == value)
            && self.heap.is_none_or(|heap| heap == machine.heap_digest())
            && self.memory.iter().all(|(word, cell)| cell.agrees_with(&machine.word(*word)))
            && constants.late[self.late..].iter().all(|(word, was)| machine.word(*word) == *was)
            && self
                .process
                .as_ref()
                .is_none_or(|(was, clock)| was == process && *clock == hart.clock())
            && self.literals.iter().all(|&literal| machine.solver.implies(literal))
    }

    /// What the future of a state that matches depends on: the paper's slicing across paths.
    pub fn relevant(&self, constants: &Constants) -> Relevant {
        let mut relevant = Relevant {
            registers: self.registers.iter().fold(0, |set, (register, _)| set | register.bit()),
            memory: self.memory.iter().copied().collect::<HashMap<_, _>>(),
            inputs: self.inputs.clone(),
            heap: self.heap.is_some(),
            process: self.process.is_some(),
            is_unknown: false,
        };
        for &(word, bytes) in &constants.late[self.late..] {
            relevant.add_cell(word, Cell { mask: u8::MAX, bytes });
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
