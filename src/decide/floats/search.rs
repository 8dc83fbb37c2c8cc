//! Looking for a witness by descent (after Fu and Su's XSat).
//!
//! Encodings order as their numbers do, so a comparison that fails has a distance: how many numbers
//! lie between its operands. Each round tries many changes to the best point so far, and keeps the
//! one that leaves the least distance. It is guesswork, and the caller checks what it finds.

use fastrand::Rng;

use super::interval::{encoding, number};
use crate::decide::derive::bytes_of;
use crate::decide::repair::nearest;
use crate::decide::{Assignment, Literal, Set, Solver};
use crate::expr::{Circuit, InputId, Kind, LANES, TermId, Value};
use crate::isa::{BinaryOp, Format, low_mask};
use crate::tuning::TUNING;

/// An input, or a word of input bytes.
struct Variable {
    term: TermId,
    /// Lowest first.
    inputs: Vec<InputId>,
    set: Set,
    bits: u32,
}

struct Search<'a> {
    solver: &'a Solver,
    literals: &'a [Literal],
    variables: Vec<Variable>,
    /// The constants that floating-point operations have for operands.
    constants: Vec<f64>,
    /// For each literal: its truth, and its two operands.
    circuit: Circuit,
    rng: Rng,
}

/// `order` has all the terms of the literals, operands first.
pub fn witness(solver: &Solver, literals: &[Literal], order: &[TermId]) -> Option<Assignment> {
    let (terms, tuning) = (&solver.terms, &TUNING.floats);
    let variables = variables(solver, order);
    let outputs = literals.iter().flat_map(|literal| {
        let [a, b, _] = terms.node(literal.term).operands;
        [Value::Term(literal.term), a, b]
    });
    let leaves: Vec<TermId> = variables.iter().map(|it| it.term).collect();
    let model = solver.facts.witness.values();
    let circuit = Circuit::new(terms, &outputs.collect::<Vec<_>>(), &leaves, model);
    let value =
        |it: &Variable| it.inputs.iter().rev().fold(0, |all, at| all << 8 | model[at.index()]);
    let start: Vec<u64> = variables.iter().map(value).collect();
    let work = LANES * (circuit.steps() + variables.len() + literals.len());
    let rounds =
        if variables.is_empty() { 0 } else { tuning.search_rounds.min(tuning.work / work) };
    let (constants, rng) = (constants(solver, order), Rng::with_seed(order.len() as u64));
    let mut search = Search { solver, literals, variables, constants, circuit, rng };
    let (mut best, mut least, mut stalled) = (start.clone(), f64::INFINITY, 0);
    for _ in 0..rounds {
        terms.note_visits(work / 2);
        let (point, distance) = search.improve(&best);
        if distance == 0.0 {
            return Some(search.assignment(&point));
        }
        stalled = if distance < least { 0 } else { stalled + 1 };
        if stalled > tuning.patience {
            best = search.changed(&start, start.len());
            (least, stalled) = (f64::INFINITY, 0);
        } else if distance <= least {
            (best, least) = (point, distance);
        }
    }
    None
}

fn variables(solver: &Solver, order: &[TermId]) -> Vec<Variable> {
    let mut taken = hashbrown::HashSet::new();
    let variable = |&term: &TermId| {
        let input = solver.terms.as_input(term).map(|input| vec![input]);
        let inputs = input.or_else(|| Some(bytes_of(&solver.terms, term)?.to_vec()))?;
        let range = solver.terms.range(Value::Term(term));
        let bits = range.unsigned_bits().min(range.signed_bits());
        let set = solver.facts.set(term).cloned().unwrap_or(Set::range(0, low_mask(bits)));
        let is_new = !inputs.iter().any(|input| taken.contains(input));
        taken.extend(inputs.iter().copied().filter(|_| is_new));
        (is_new && set.as_single().is_none()).then_some(Variable { term, inputs, set, bits })
    };
    // A word comes after its bytes.
    order.iter().rev().filter_map(variable).collect()
}

fn constants(solver: &Solver, order: &[TermId]) -> Vec<f64> {
    let mut constants = vec![0.0, 1.0, f64::INFINITY, f64::NAN];
    for node in order.iter().map(|&term| solver.terms.node(term)) {
        if let Kind::Float(operation) = node.kind
            && let Some(format) = operation.operand_format()
        {
            let known = node.operands[..operation.op.arity()].iter().filter_map(|it| it.known());
            constants.extend(known.map(|bits| number(format, bits)));
        }
    }
    constants
}

/// A number's place among all numbers, or None for a NaN.
fn rank(format: Format, bits: u64) -> Option<i64> {
    let magnitude = bits & (format.sign_bit() - 1);
    let rank = if bits & format.sign_bit() == 0 { magnitude as i64 } else { -(magnitude as i64) };
    (magnitude <= format.infinity()).then_some(rank)
}

impl Search<'_> {
    /// The best of a batch of points near `from`, with its distance.
    fn improve(&mut self, from: &[u64]) -> (Vec<u64>, f64) {
        let mut points: Vec<_> =
            (0..LANES).map(|lane| self.changed(from, 1 + lane % 4 / 3)).collect();
        for (lane, point) in points.iter().enumerate() {
            point.iter().enumerate().for_each(|(at, &it)| self.circuit.variable(at)[lane] = it);
        }
        self.circuit.run(&self.solver.terms);
        let distances = (0..LANES).map(|lane| (lane, self.distance(lane)));
        let (lane, distance) = distances.min_by(|a, b| a.1.total_cmp(&b.1)).expect("it has lanes");
        (points.swap_remove(lane), distance)
    }

    fn changed(&mut self, from: &[u64], changes: usize) -> Vec<u64> {
        let (mut point, rng) = (from.to_vec(), &mut self.rng);
        for _ in 0..changes {
            let index = rng.usize(..point.len());
            let Variable { set, bits, .. } = &self.variables[index];
            let format = if *bits > 32 { Format::Double } else { Format::Single };
            let (scale, constant) =
                (rng.u32(..*bits), self.constants[rng.usize(..self.constants.len())]);
            let step = rng.u64(1..=1 << scale);
            let value = match rng.u8(..16) {
                0..5 => point[index].wrapping_add(step),
                5..10 => point[index].wrapping_sub(step),
                10 => point[index] ^ format.sign_bit(),
                11 => point[rng.usize(..point.len())],
                12 => encoding(format, constant),
                13 => encoding(format, constant * (4.0 * rng.f64() - 2.0)),
                14 => encoding(format, rng.i32(-16..=16).into()),
                _ => step,
            };
            point[index] = nearest(set, value);
        }
        point
    }

    /// Each literal that fails counts with the logarithm of its distance, so that none outweighs
    /// the others.
    fn distance(&self, lane: usize) -> f64 {
        let of = |(index, literal): (usize, &Literal)| {
            let [truth, a, b] = [0, 1, 2].map(|at| self.circuit.output(3 * index + at)[lane]);
            let gap = match self.solver.terms.node(literal.term).kind {
                _ if (truth != 0) == literal.holds => return 0.0,
                Kind::Float(it) => (rank(it.format, a).zip(rank(it.format, b)))
                    .map_or(u64::MAX, |(a, b)| a.abs_diff(b)),
                Kind::Binary(BinaryOp::Eq | BinaryOp::SLess) => (a as i64).abs_diff(b as i64),
                Kind::Binary(BinaryOp::ULess) => a.abs_diff(b),
                _ => u64::MAX,
            };
            (gap as f64 + 2.0).ln()
        };
        self.literals.iter().enumerate().map(of).sum()
    }

    fn assignment(&self, point: &[u64]) -> Assignment {
        let mut assignment = Assignment::new();
        for (Variable { inputs, .. }, &value) in self.variables.iter().zip(point) {
            match inputs[..] {
                [input] => assignment.push((input, value)),
                _ => assignment
                    .extend(inputs.iter().copied().zip(value.to_le_bytes().map(u64::from))),
            }
        }
        assignment
    }
}
