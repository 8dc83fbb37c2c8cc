//! Intervals, the search and the circuits against the soft-float.

use fastrand::Rng;

use super::interval::{Interval, encoding, number};
use super::propagate;
use crate::decide::{Layer, Literal, Mode, Settings, Solver, Split};
use crate::expr::{Domain, Evaluator, Kind, Node, Value};
use crate::isa::float_tests::{any_number, any_operands, any_operation};
use crate::isa::{BinaryOp, FloatOp, Format, Operation, Rounding, Values, low_mask};

fn seeds(count: u64) -> impl Iterator<Item = Rng> {
    let times: u64 = std::env::var("RVASE_SOAK").map_or(1, |it| it.parse().unwrap());
    (0..count * times).map(Rng::with_seed)
}

fn unknown(solver: &mut Solver, format: Option<Format>) -> Value {
    solver.declare(Domain::new(0, low_mask(format.map_or(64, Format::bits)), 1))
}

fn apply(solver: &mut Solver, op: FloatOp, format: Format, [a, b]: [Value; 2]) -> Value {
    let operation = Operation { op, format, rounding: Rounding::NearestEven };
    solver.terms.rebuild(Kind::Float(operation), [a, b, Value::ZERO])
}

#[test]
fn a_circuit_of_terms_computes_what_its_node_does() {
    for mut rng in seeds(150) {
        let (operation, mut solver) = (any_operation(&mut rng), Solver::new(Settings::default()));
        let inputs = [(); 3].map(|()| unknown(&mut solver, operation.operand_format()));
        // Rewriting does more with a constant.
        let (fixed, is_fixed) = (any_operands(&mut rng, operation)[1], rng.u8(..3) == 0);
        let operands =
            [inputs[0], if is_fixed { Value::Known(fixed) } else { inputs[1] }, inputs[2]];
        let [result, flags] = [Kind::Float(operation), Kind::FloatFlags(operation)]
            .map(|kind| solver.terms.encoded(Node { kind, operands }).unwrap());
        for _ in 0..40 {
            let (mut model, mut evaluator) =
                (any_operands(&mut rng, operation), Evaluator::default());
            model[1] = if is_fixed { fixed } else { model[1] };
            let values = [result, flags].map(|it| evaluator.value(&solver.terms, &model, it));
            assert_eq!(operation.compute(model), values.into(), "{operation:?} of {model:x?}");
        }
    }
}

#[test]
fn boolector_finds_the_one_result_of_an_operation() {
    for mut rng in seeds(20) {
        let operation = any_operation(&mut rng);
        let mut solver = Solver::new(Settings { mode: Mode::Baseline, ..Settings::default() });
        let model = any_operands(&mut rng, operation);
        let operands = model.map(|bits| {
            let input = unknown(&mut solver, operation.operand_format());
            solver.suggest(input, bits);
            let is_fixed = solver.terms.equals(input, bits).term().unwrap();
            solver.assume(solver.witnessed(is_fixed, true));
            input
        });
        let result = solver.terms.rebuild(Kind::Float(operation), operands);
        let is_right = solver.terms.equals(result, operation.compute(model).0);
        let split = solver.split(is_right.term().unwrap());
        assert!(matches!(split, Split::Implied(true)), "{operation:?} of {model:x?}");
    }
}

/// Random comparisons, each taken the way that one model takes it, so that they can all hold.
#[test]
fn intervals_never_refute_what_a_model_satisfies() {
    let mut refuted = 0;
    for mut rng in seeds(4000) {
        let (format, mut solver) =
            (any_operation(&mut rng).format, Solver::new(Settings::default()));
        let mut numbers =
            vec![unknown(&mut solver, Some(format)), unknown(&mut solver, Some(format))];
        numbers.iter().for_each(|&it| solver.suggest(it, any_number(&mut rng, format)));
        let mut literals = Vec::new();
        for _ in 0..12 {
            let mut pick = || match rng.u8(..4) {
                0 => Value::Known(any_number(&mut rng, format)),
                _ => numbers[rng.usize(..numbers.len())],
            };
            let operands = [pick(), pick(), pick()];
            let operation = Operation { format, ..any_operation(&mut rng) };
            let result = solver.terms.rebuild(Kind::Float(operation), operands);
            let near =
                solver.example(operands[0]).wrapping_add_signed(rng.i64(-1..=1) << rng.u32(..26));
            let bound = Value::Known(near & low_mask(format.bits()));
            let pair = if rng.bool() { [operands[0], bound] } else { [bound, operands[0]] };
            let op = [FloatOp::Less, FloatOp::LessEq, FloatOp::Eq][rng.usize(..3)];
            let mut conditions = vec![apply(&mut solver, op, format, pair)];
            if operation.result_format().is_some() {
                numbers.push(result);
            } else {
                let same = solver.example(result);
                conditions.push(solver.terms.binary(BinaryOp::Eq, result, Value::Known(same)));
            }
            for term in conditions.into_iter().filter_map(Value::term) {
                literals.push(
                    Literal::new(&solver.terms, term).on(solver.example(Value::Term(term)) != 0),
                );
            }
        }
        let order = solver.terms.postorder(literals.iter().map(|it| it.term), |_| false);
        assert!(!propagate::refutes(&solver, &literals, &order), "seed {}", rng.get_seed());
        literals.last_mut().into_iter().for_each(|last| last.holds = !last.holds);
        refuted += u32::from(propagate::refutes(&solver, &literals, &order));
    }
    assert!(refuted > 400, "{refuted}");
}

#[test]
fn an_interval_holds_every_result_from_within_its_operands() {
    for mut rng in seeds(30_000) {
        let operation = any_operation(&mut rng);
        let (Some(from), Some(to)) = (operation.operand_format(), operation.result_format()) else {
            continue;
        };
        let (mut operands, is_twice) = (any_operands(&mut rng, operation), rng.u8(..4) == 0);
        let mut intervals = operands.map(|bits| {
            let all = [bits, any_number(&mut rng, from), bits ^ rng.u64(..9)];
            let each = all.map(|bits| Interval::of_bits(from, crate::expr::Range::exactly(bits)));
            each[..rng.usize(1..=3)].iter().copied().reduce(Interval::join).unwrap()
        });
        if is_twice {
            (operands[1], intervals[1]) = (operands[0], intervals[0]);
        }
        let Interval { low, high, has_nan } = Interval::of(operation, intervals, is_twice);
        let result = number(to, operation.compute(operands).0);
        let holds = if result.is_nan() { has_nan } else { (low..=high).contains(&result) };
        assert!(holds, "{operation:?} of {operands:x?} in {intervals:?}");
    }
}

#[test]
fn the_search_solves_an_equation_to_the_last_bit() {
    for format in [Format::Single, Format::Double] {
        let mut solver = Solver::new(Settings::default());
        let [x, y] = [(); 2].map(|()| unknown(&mut solver, Some(format)));
        let [square, product] =
            [[x, x], [x, y]].map(|it| apply(&mut solver, FloatOp::Mul, format, it));
        let sum = apply(&mut solver, FloatOp::Add, format, [square, product]);
        let wanted = Value::Known(encoding(format, 1234.567));
        let equation = apply(&mut solver, FloatOp::Eq, format, [sum, wanted]);
        assert!(matches!(solver.split(equation.term().unwrap()), Split::Both(_)));
        assert_eq!([Layer::Floats, Layer::Smt].map(|layer| solver.queries[layer]), [1, 0]);
    }
}
