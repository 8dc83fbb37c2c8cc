//! The sweep alone, against brute force and against sums whose answer is known.

use crate::decide::{Answer, Literal, Settings, Solver, Split};
use crate::expr::{Domain, Terms, Value, Value::Known};
use crate::isa::{BinaryOp::*, Values};

fn solver(inputs: usize, domain: Domain) -> (Solver, Vec<Value>) {
    let mut solver = Solver::new(Settings::default());
    let inputs = (0..inputs).map(|_| solver.declare(domain)).collect();
    (solver, inputs)
}

/// Returns whether `condition` can hold.
fn assume(solver: &mut Solver, condition: Value) -> bool {
    match condition.term().map(|term| solver.split(term)) {
        None => condition == Value::ONE,
        Some(Split::Implied(side)) => side,
        Some(Split::Both([_, holds])) => {
            solver.assume(holds);
            true
        }
        Some(Split::Undecided(..)) => panic!("timed out"),
    }
}

/// The sweep's verdict on `condition`, with a witness in the order of the inputs.
fn sweep(solver: &mut Solver, condition: Value) -> Option<Option<Vec<u64>>> {
    let question = Literal::new(&solver.terms, condition.term().expect("an open question"));
    match solver.sweep(question, &solver.slice(question)) {
        Answer::Unknown => None,
        Answer::Infeasible => Some(None),
        Answer::Feasible(changes) => {
            let mut model = solver.facts.witness.values().to_vec();
            changes.into_iter().for_each(|(input, value)| model[input.index()] = value);
            Some(Some(model))
        }
    }
}

/// The sum of the weights of the bytes that are `B`, as a merged loop over an `int` builds it.
fn weigh(terms: &mut Terms, bytes: impl Iterator<Item = (Value, u64)>) -> Value {
    bytes.fold(Value::ZERO, |sum, (byte, weight)| {
        let (is_hit, more) = (terms.equals(byte, b'B'.into()), terms.offset(sum, weight));
        let more = terms.sign_extend(more, 32);
        terms.select(is_hit, more, sum)
    })
}

/// One turn of a random loop. Given constants, it is plain arithmetic.
fn turn(terms: &mut Terms, shape: u8, k: u64, state: Value, [x, other]: [Value; 2]) -> Value {
    match shape {
        0 => {
            let (is_hit, more) = (terms.equals(x, k % 3), terms.offset(state, k));
            terms.select(is_hit, more, state)
        }
        1 => {
            let is_less = terms.binary(ULess, x, other);
            terms.add(state, is_less)
        }
        2 => {
            let scaled = terms.scale(state, 3);
            let mixed = terms.binary(Xor, scaled, x);
            terms.extract(mixed, 0, 4)
        }
        3 => {
            let index = terms.add(state, x);
            terms.lookup(index, &[2, 0, k, 1, 5, 3])
        }
        _ => state,
    }
}

#[test]
fn random_loops_agree_with_brute_force() {
    const INPUTS: usize = 6;
    let mut verdicts = [0; 2];
    for seed in 0..150 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut solver, inputs) = solver(INPUTS, Domain::new(0, 2, 1));
        let mut models: Vec<Vec<u64>> = (0..3u64.pow(INPUTS as u32))
            .map(|n| (0..INPUTS as u32).map(|at| n / 3u64.pow(at) % 3).collect())
            .collect();
        for _ in 0..5 {
            let mut turns: Vec<_> = (0..rng.usize(1..=INPUTS))
                .map(|at| (rng.u8(0..5), rng.u64(1..9), [at, rng.usize(0..INPUTS)]))
                .collect();
            if rng.bool() {
                turns.reverse();
            }
            let (op, constant) = ([Eq, ULess][rng.usize(0..2)], Known(rng.u64(0..8)));
            let condition = |terms: &mut Terms, inputs: &[Value]| {
                let end = turns.iter().fold(Value::ZERO, |state, &(shape, k, reads)| {
                    turn(terms, shape, k, state, reads.map(|at| inputs[at]))
                });
                terms.binary(op, end, constant)
            };
            let question = condition(&mut solver.terms, &inputs);
            let mut fitting = models.clone();
            fitting.retain(|model| {
                let inputs: Vec<_> = model.iter().copied().map(Known).collect();
                condition(&mut solver.terms, &inputs) == Value::ONE
            });
            let Some(term) = question.term() else { continue };
            match sweep(&mut solver, question) {
                Some(Some(model)) => assert!(fitting.contains(&model), "seed {seed}"),
                Some(None) => assert!(fitting.is_empty(), "seed {seed}"),
                None => {
                    let inputs = solver.terms.inputs_of(term);
                    assert!(inputs.iter().all(|&input| solver.pinned(input)), "seed {seed}");
                }
            }
            verdicts[usize::from(fitting.is_empty())] += 1;
            if assume(&mut solver, question) {
                models = fitting;
            }
        }
    }
    assert!(verdicts.iter().all(|&count| count > 50), "{verdicts:?}");
}

#[test]
fn a_count_and_a_weighted_sum_of_64_bytes_are_solved_in_either_direction() {
    let weight = |at: usize| at as u64 * 37 % 64;
    // The weights are 0 to 63, so 20 of them add up to 190 at least.
    for (is_backward, total) in [(false, 200), (true, 190), (true, 189)] {
        let (mut solver, bytes) = solver(64, Domain::BYTE);
        let order = || (0..64).map(|at| if is_backward { 63 - at } else { at });
        let count = weigh(&mut solver.terms, order().map(|at| (bytes[at], 1)));
        let sum = weigh(&mut solver.terms, order().map(|at| (bytes[at], weight(at))));
        let [counted, question] =
            [(count, 20), (sum, total)].map(|(x, k)| solver.terms.equals(x, k));
        assert!(assume(&mut solver, counted));
        let hits = sweep(&mut solver, question).expect("it does not give up").map(|model| {
            let hits = (0..64).filter(|&at| model[at] == u64::from(b'B'));
            (hits.clone().count(), hits.map(weight).sum())
        });
        assert_eq!(hits, (total >= 190).then_some((20, total)));
    }
}

#[test]
fn a_mask_that_records_every_input_is_given_up_early() {
    let (mut solver, bytes) = solver(30, Domain::BYTE);
    let mask = weigh(&mut solver.terms, bytes.into_iter().zip((0..).map(|at| 1 << at)));
    let question = solver.terms.equals(mask, 0x1234_5678);
    assert_eq!(sweep(&mut solver, question), None);
    assert!(solver.effort < 512, "{}", solver.effort);
}
