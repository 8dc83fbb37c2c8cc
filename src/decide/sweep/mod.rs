//! Many small inputs that meet only in a few running values: counters, sums, checksums, states.
//!
//! The inputs are taken one at a time. Those taken so far matter to the rest only through the terms
//! that are still needed, so it is enough to keep the distinct combinations of those terms' values,
//! each with one way to reach it. This is dynamic programming, and it is exact: 64 counted bytes
//! have 2^512 assignments, and 65 counts.

mod plan;
#[cfg(test)]
mod tests;

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use super::slice::Slice;
use super::{Answer, Assignment, Literal, Solver};
use crate::expr::{Circuit, InputId, LANES, TermId, Value};
use crate::tuning::TUNING;
use plan::{Plan, Stage, Step};

/// Distinct combinations of some terms' values.
struct Table {
    terms: Vec<TermId>,
    /// Row after row.
    cells: Vec<u64>,
    /// For each row, the first pair of rows that gave it, as `left * right.len() + right`.
    origins: Vec<u32>,
}

impl Table {
    /// The one combination of no terms.
    fn unit() -> Self {
        Self { terms: Vec::new(), cells: Vec::new(), origins: vec![0] }
    }

    fn of_values(term: TermId, cells: Vec<u64>) -> Self {
        Self { terms: vec![term], origins: vec![0; cells.len()], cells }
    }

    fn len(&self) -> usize {
        self.origins.len()
    }

    fn row(&self, index: usize) -> &[u64] {
        &self.cells[index * self.terms.len()..][..self.terms.len()]
    }

    /// Adds `row` unless `index`, which lists the rows so far, has it.
    fn insert(&mut self, index: &mut HashTable<u32>, row: &[u64], origin: usize) {
        let hash = |row: &[u64]| FixedState::default().hash_one(row);
        if index.find(hash(row), |&at| self.row(at as usize).iter().eq(row)).is_none() {
            index.insert_unique(hash(row), self.len() as u32, |&at| hash(self.row(at as usize)));
            self.cells.extend_from_slice(row);
            self.origins.push(origin as u32);
        }
    }
}

/// How the rows after one stage came about.
struct Link {
    input: InputId,
    /// One value of the input for each way in which the rest can tell its values apart.
    classes: Vec<u64>,
    origins: Vec<u32>,
}

struct Sweep<'a> {
    solver: &'a Solver,
    inputs: usize,
    spent: usize,
    allowance: usize,
}

impl Sweep<'_> {
    fn run(&mut self, stages: impl Iterator<Item = Stage>) -> Option<Answer> {
        let Solver { terms, facts, .. } = self.solver;
        let (mut frontier, mut links) = (Table::unit(), Vec::new());
        for Stage { input, alone, together } in stages {
            let before = self.spent;
            let values = facts.set_of_input(terms, input).values().collect();
            let values = Table::of_values(terms.input(input), values);
            let classes = self.join(&Table::unit(), &values, alone)?;
            let next = self.join(&frontier, &classes, together)?;
            if next.len() == 0 {
                return Some(Answer::Infeasible);
            }
            let classes = classes.origins.iter().map(|&at| values.cells[at as usize]).collect();
            links.push(Link { input, classes, origins: next.origins.clone() });
            let left = self.inputs - links.len();
            if self.is_hopeless(self.spent - before, [frontier.len(), next.len()], left) {
                return None;
            }
            frontier = next;
        }
        Some(Answer::Feasible(trace_back(&links)))
    }

    /// Whether the stages that are `left` would exceed the allowance, if each added as many rows as
    /// the last, which took `work`.
    fn is_hopeless(&self, work: usize, [old, new]: [usize; 2], left: usize) -> bool {
        let mean_rows = new + new.saturating_sub(old) * left / 2;
        let to_come = (work / old * mean_rows).saturating_mul(left);
        self.spent > TUNING.sweep.first_work && to_come > self.allowance - self.spent
    }

    /// What `step` keeps, over every pair of a left and a right row that passes its checks.
    fn join(&mut self, left: &Table, right: &Table, Step { checks, keeps }: Step) -> Option<Table> {
        let Solver { terms, facts, .. } = self.solver;
        let outputs = keeps.iter().copied().chain(checks.iter().map(|check| check.term));
        let outputs: Vec<Value> = outputs.map(Value::Term).collect();
        let variables = [&left.terms[..], &right.terms].concat();
        let mut circuit = Circuit::new(terms, &outputs, &variables, facts.witness.values());
        let work =
            LANES * (circuit.steps() + variables.len() + outputs.len() + TUNING.sweep.lookup_work);
        let pairs = left.len() * right.len();
        if pairs.div_ceil(LANES) * work > self.allowance - self.spent {
            return None;
        }

        let width = keeps.len();
        let mut table = Table { terms: keeps, cells: Vec::new(), origins: Vec::new() };
        let (mut index, mut row) = (HashTable::with_capacity(left.len()), vec![0; width]);
        let mut rows = (0..left.len()).flat_map(|a| (0..right.len()).map(move |b| (a, b)));
        for start in (0..pairs).step_by(LANES) {
            for (lane, (a, b)) in rows.by_ref().take(LANES).enumerate() {
                for (variable, &cell) in left.row(a).iter().chain(right.row(b)).enumerate() {
                    circuit.variable(variable)[lane] = cell;
                }
            }
            circuit.run(terms);
            self.spent += work;
            for lane in 0..LANES.min(pairs - start) {
                let output = |at: usize| circuit.output(at)[lane];
                if checks.iter().zip(width..).all(|(check, at)| (output(at) != 0) == check.holds) {
                    row.iter_mut().enumerate().for_each(|(at, cell)| *cell = output(at));
                    table.insert(&mut index, &row, start + lane);
                }
            }
            if table.len() > TUNING.sweep.few_rows + left.len() * 3 / 2 {
                return None;
            }
            if width == 0 && table.len() == 1 {
                break;
            }
        }
        Some(table)
    }
}

/// The inputs that lead to the first row after the last stage.
fn trace_back(links: &[Link]) -> Assignment {
    let mut row = 0;
    let choose = |Link { input, classes, origins }: &Link| {
        let pair = origins[row] as usize;
        row = pair / classes.len();
        (*input, classes[pair % classes.len()])
    };
    links.iter().rev().map(choose).collect()
}

impl Solver {
    pub(super) fn sweep(&mut self, question: Literal, slice: &Slice) -> Answer {
        let count = |&input: &InputId| self.facts.set_of_input(&self.terms, input).count();
        let inputs = slice.inputs.iter().filter(|&input| count(input) > 1).count();
        if inputs > TUNING.sweep.inputs
            || slice.inputs.iter().any(|input| count(input) > TUNING.sweep.values)
        {
            return Answer::Unknown;
        }
        let constraints = slice.constraints.iter().map(|&at| self.facts.constraint(at).literal);
        let literals: Vec<Literal> = constraints.chain([question]).collect();
        let plan = Plan::new(&self.terms, &literals, |input| !self.pinned(input));
        let allowance = TUNING.sweep.work.min(TUNING.sweep.work_per_square * inputs * inputs);
        let mut sweep = Sweep { solver: self, inputs, spent: 0, allowance };
        let answer = sweep.run(plan.stages());
        self.effort += (sweep.spent / TUNING.sweep.work_per_effort) as u64;
        match answer {
            Some(Answer::Feasible(model)) => self.try_model(question, &model),
            answer => answer.unwrap_or(Answer::Unknown),
        }
    }
}
