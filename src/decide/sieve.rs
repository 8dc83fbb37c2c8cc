//! Looking for a witness among all joint values of a question's inputs.
//!
//! Most points fail some short constraint, and then the long ones need not be computed. So the
//! literals are tried in stages, the shortest first, each on the points that the one before has
//! left. How much that saves shows only as it goes, so the points are taken in interleaved batches,
//! and the search gives up as soon as the batches so far say that it would cost too much.

use super::slice::Slice;
use super::small::Grid;
use super::{Answer, Literal, Solver};
use crate::expr::{Circuit, Inputs, LANES, Terms, Value};
use crate::tuning::TUNING;

struct Stage<'a> {
    circuit: Circuit,
    literals: &'a [Literal],
}

impl Stage<'_> {
    /// Keeps the points at which all its literals hold. Returns the work.
    fn sift(&mut self, terms: &Terms, grid: &Grid, points: &mut Vec<u32>) -> u64 {
        let (count, mut kept) = (points.len(), 0);
        for start in (0..count).step_by(LANES) {
            let batch = start..count.min(start + LANES);
            for axis in 0..grid.terms.len() {
                let values = grid.values_at(axis, &points[batch.clone()]);
                self.circuit
                    .variable(axis)
                    .iter_mut()
                    .zip(values)
                    .for_each(|(lane, it)| *lane = it);
            }
            self.circuit.run(terms);
            for (lane, at) in batch.enumerate() {
                let holds = |(output, literal): (usize, &Literal)| {
                    (self.circuit.output(output)[lane] != 0) == literal.holds
                };
                points[kept] = points[at];
                kept += usize::from(self.literals.iter().enumerate().all(holds));
            }
        }
        points.truncate(kept);
        (count.next_multiple_of(LANES) * (self.circuit.steps() + grid.terms.len())) as u64
    }
}

impl Solver {
    fn stage<'a>(&self, literals: &'a [Literal], grid: &Grid) -> Stage<'a> {
        let outputs: Vec<Value> = literals.iter().map(|it| Value::Term(it.term)).collect();
        let circuit = Circuit::new(&self.terms, &outputs, &grid.terms, self.facts.witness.values());
        Stage { circuit, literals }
    }

    /// Tries every joint value of the slice's inputs, keeping nothing.
    pub(super) fn enumerate_all(&self, question: Literal, slice: &Slice) -> Answer {
        let tuning = &TUNING.small;
        let open: Inputs = slice.inputs.iter().copied().filter(|&it| !self.pinned(it)).collect();
        let Some(grid) = self.grid_of_inputs(&open, tuning.entries) else { return Answer::Unknown };
        let constraints = slice.constraints.iter().map(|&at| self.facts.constraint(at).literal);
        let mut literals: Vec<Literal> = [question].into_iter().chain(constraints).collect();
        literals.sort_by_key(|literal| self.terms.size(literal.term));
        let whole = self.stage(&literals, &grid);
        let (points, steps) = (grid.points() as u64, whole.circuit.steps() as u64);
        let allowance = Self::allowance(&whole.circuit, tuning.work);
        let mut stages = vec![whole];
        if points * steps > tuning.work / tuning.unstaged_parts {
            // Each has as many literals as all before it, so shared terms are computed few times.
            let ends = std::iter::successors(Some(1), |end| Some(2 * end));
            let ranges = ends.map(|end| end / 2..literals.len().min(end));
            let ranges = ranges.take_while(|range| !range.is_empty());
            stages = ranges.map(|range| self.stage(&literals[range], &grid)).collect();
        }
        // An odd count keeps no step with an axis of bytes.
        let (batches, mut work) = ((points / tuning.batch) | 1, 0);
        for batch in 0..batches {
            let mut left: Vec<u32> =
                (batch as u32..points as u32).step_by(batches as usize).collect();
            for stage in &mut stages {
                let expected = work + (left.len() * stage.circuit.steps()) as u64;
                if expected * batches > allowance * (batch + 1) {
                    return Answer::Unknown;
                }
                let spent = stage.sift(&self.terms, &grid, &mut left);
                self.note_enumeration(spent);
                work += spent;
            }
            if !left.is_empty() {
                let value = |axis| grid.values_at(axis, &left[..1]);
                return Answer::Feasible(
                    open.iter().copied().zip((0..open.len()).flat_map(value)).collect(),
                );
            }
        }
        Answer::Infeasible
    }
}
