//! The whole ladder against brute force, on random conditions over a few small inputs.

use strum::VariantArray;

use super::*;
use crate::expr::tests::Pool;
use crate::isa::BinaryOp::*;
use crate::trail::Tree;

/// Inputs with few enough joint values to try them all.
fn domains(rng: &mut fastrand::Rng) -> Vec<Domain> {
    let small = |rng: &mut fastrand::Rng| {
        let low = [0, 0, 1, 250, -4i64 as u64, i64::MAX as u64 - 3][rng.usize(0..6)];
        let step = [1, 1, 1, 2, 3][rng.usize(0..5)];
        Domain::new(low, low.wrapping_add(step * rng.u64(1..8)), step)
    };
    match rng.u8(0..8) {
        0 => vec![Domain::BYTE, Domain::BYTE],
        1 | 2 => vec![Domain::BYTE, small(rng)],
        _ => (0..4).map(|_| small(rng)).collect(),
    }
}

fn every_model(domains: &[Domain]) -> Vec<Vec<u64>> {
    domains.iter().fold(vec![vec![]], |models, &Domain { low, high, step }| {
        let values = (0..=high.wrapping_sub(low) / step).map(|at| low.wrapping_add(at * step));
        values
            .flat_map(|value| models.iter().map(move |model| [&model[..], &[value]].concat()))
            .collect()
    })
}

/// A comparison of random terms, mostly of the shapes that the cheap layers are for.
fn condition(pool: &mut Pool, rng: &mut fastrand::Rng) -> (Value, Vec<u64>) {
    match rng.u8(0..6) {
        0 => pool.grow(rng),
        1 => {
            let (a, b) = (pool.operand(rng, 0), pool.operand(rng, 3));
            let sum = pool.binary([Add, Sub][rng.usize(0..2)], a, b);
            pool.values.push(sum);
        }
        _ => {}
    }
    let (a, mut b) = (pool.operand(rng, 0), pool.operand(rng, 0));
    if rng.u8(0..3) == 0 {
        let constant = a.1[rng.usize(0..a.1.len())];
        b = (Value::Known(constant), vec![constant; a.1.len()]);
    }
    let (a, b) = if rng.bool() { (a, b) } else { (b, a) };
    pool.binary([Eq, ULess, ULess, SLess][rng.usize(0..4)], a, b)
}

/// Walks a random tree of paths in random order, keeping for each the models that take it.
fn walk(seed: u64, settings: &Settings, queries: &mut Queries) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let domains = domains(&mut rng);
    let mut pool = Pool::new(&domains, every_model(&domains));
    if domains == [Domain::BYTE; 2] {
        let [(low, xs), (high, ys)] = [0, 1].map(|at| pool.values[at].clone());
        let words = xs.iter().zip(ys).map(|(x, y)| y << 8 | x).collect();
        pool.values.push((pool.terms.concat(high, low, 8), words));
    }
    let conditions: Vec<_> = (0..12).map(|_| condition(&mut pool, &mut rng)).collect();
    let mut solver = Solver::new(settings.clone());
    domains.iter().for_each(|&domain| _ = solver.declare(domain));
    // The same declarations gave the same ids, so the pool's terms can take the solver's place.
    solver.terms = std::mem::take(&mut pool.terms);

    let mut tree = Tree::<Solver>::default();
    let mut models: Vec<usize> = (0..pool.models.len()).collect();
    let mut waiting = Vec::new();
    for _ in 0..60 {
        let (condition, truths) = &conditions[rng.usize(0..conditions.len())];
        let Value::Term(term) = *condition else { continue };
        let (yes, no): (Vec<_>, Vec<_>) = models.iter().partition(|&&model| truths[model] != 0);
        match solver.split(term) {
            Split::Implied(side) => assert!(if side { no } else { yes }.is_empty(), "seed {seed}"),
            Split::Undecided(..) => panic!("seed {seed} timed out"),
            Split::Both([when_false, when_true]) => {
                assert!(!yes.is_empty() && !no.is_empty(), "seed {seed}");
                waiting.push((tree.fork(&mut solver), when_false, no));
                solver.assume(when_true);
                models = yes;
            }
        }
        if !waiting.is_empty() && rng.u8(0..5) == 0 {
            let (leaf, assumption, others) = waiting.swap_remove(rng.usize(0..waiting.len()));
            tree.switch(&mut solver, leaf);
            solver.assume(assumption);
            models = others;
        }
        let witness = solver.facts.witness.values();
        assert!(models.iter().any(|&model| pool.models[model] == witness), "witness, seed {seed}");
        let (value, values) = &pool.values[rng.usize(0..pool.values.len())];
        let (range, candidates) = (solver.range(*value), solver.candidates(*value, 64));
        for value in models.iter().map(|&model| values[model]) {
            assert!(range.contains(value), "range, seed {seed}");
            assert!(candidates.as_ref().is_none_or(|all| all.contains(&value)), "seed {seed}");
        }
    }
    *queries += solver.queries;
}

fn walks(settings: Settings, count: u64) -> Queries {
    let mut queries = Queries::default();
    let count = count * std::env::var("RVASE_SOAK").map_or(1, |factor| factor.parse().unwrap());
    (0..count).for_each(|seed| walk(seed, &settings, &mut queries));
    queries
}

#[test]
fn every_layer_of_auto_answers_and_agrees_with_brute_force() {
    let mut queries = walks(Settings::default(), 300);
    // Enumeration would leave nothing for the layers after it.
    queries += walks(Settings { without: vec![Layer::Small], ..Settings::default() }, 150);
    queries +=
        walks(Settings { without: vec![Layer::Small, Layer::Sweep], ..Settings::default() }, 150);
    // These conditions have no floating point, which has tests of its own.
    for &layer in Layer::VARIANTS.iter().filter(|it| ![Layer::Boxes, Layer::Floats].contains(it)) {
        assert!(queries[layer] > 0, "{layer:?} never answered");
    }
}

#[test]
fn no_layer_depends_on_another_to_be_right() {
    for &layer in Layer::VARIANTS {
        walks(Settings { without: vec![layer, Layer::Small], ..Settings::default() }, 30);
    }
}

#[test]
fn the_papers_configurations_agree_with_brute_force_and_use_only_their_layers() {
    for &mode in Mode::VARIANTS.iter().filter(|&&mode| mode != Mode::Auto) {
        let queries = walks(Settings { mode, ..Settings::default() }, 100);
        assert_eq!(queries[Layer::Svi] > 0, mode != Mode::Baseline);
        assert_eq!(queries[Layer::Boxes] > 0, matches!(mode, Mode::AseO1 | Mode::AseO2));
        assert_eq!(
            queries.total(),
            queries[Layer::Svi] + queries[Layer::Boxes] + queries[Layer::Smt]
        );
    }
}

/// The example of the paper's section VI, under O2: a box answers `x < y`, but only the SMT solver
/// can show a side that lies outside the box.
#[test]
fn a_box_proves_feasibility_and_leaves_the_rest_to_boolector() {
    use crate::isa::Values;
    let mut solver = Solver::new(Settings { mode: Mode::AseO2, ..Settings::default() });
    let [x, y] = [(); 2].map(|()| solver.declare(Domain::new(10, 20, 1)));
    let mut take = |op, a, b| {
        let condition = solver.terms.binary(op, a, b).term().unwrap();
        let Split::Both([_, holds]) = solver.split(condition) else { panic!("both are feasible") };
        solver.assume(holds);
        [Layer::Svi, Layer::Boxes, Layer::Smt].map(|layer| solver.queries[layer])
    };
    assert_eq!(take(ULess, x, Value::Known(16)), [2, 0, 0]);
    assert_eq!(take(ULess, x, y), [2, 2, 0]);
    assert_eq!(take(ULess, Value::Known(13), x), [2, 3, 1]);
}

#[test]
fn a_side_that_a_box_has_answered_is_exported_with_a_witness_of_its_own() {
    use crate::isa::Values;
    let mut solver = Solver::new(Settings { mode: Mode::AseO2, ..Settings::default() });
    let [x, y] = [(); 2].map(|()| solver.declare(Domain::new(10, 20, 1)));
    let condition = solver.terms.binary(ULess, x, y).term().unwrap();
    let Split::Both([_, holds]) = solver.split(condition) else { panic!("both are feasible") };
    let mut exporter = Exporter::default();
    exporter.add(&solver, Some(&holds), false);

    let mut other = Solver::new(Settings::default());
    let [x, y] = [(); 2].map(|()| other.declare(Domain::new(10, 20, 1)));
    other.import(&exporter.finish(), 0);
    assert!(other.example(x) < other.example(y));
}

#[test]
fn a_constraint_on_a_word_keeps_the_pinned_inputs_that_it_mentions() {
    use crate::isa::Values;
    let without = vec![Layer::Repair, Layer::Small, Layer::Linear, Layer::Sweep];
    let mut solver = Solver::new(Settings { without, ..Settings::default() });
    let [low, high, offset] = [(); 3].map(|()| solver.declare(Domain::BYTE));
    let terms = &mut solver.terms;
    let word = terms.concat(high, low, 8);
    let (sum, square) = (terms.add(word, offset), terms.binary(Mul, low, low));
    let conditions = [terms.equals(offset, 200), terms.binary(ULess, sum, Value::Known(210))];
    let question = terms.binary(Eq, square, high);
    let too_large = terms.binary(ULess, Value::Known(81), square);
    for condition in conditions.into_iter().chain([terms.not(question)]) {
        let Split::Both([_, holds]) = solver.split(condition.term().unwrap()) else { panic!() };
        solver.assume(holds);
    }
    // The word is below 10, so its square is at most 81.
    assert!(matches!(solver.split(too_large.term().unwrap()), Split::Implied(false)));
}

#[test]
#[should_panic(expected = "validation failed")]
fn validation_catches_a_wrong_refutation() {
    use crate::isa::Values;
    let mut solver = Solver::new(Settings { validate: true, ..Settings::default() });
    let x = solver.declare(Domain::BYTE);
    let wrong = Some(Rc::new(Set::range(0, 9)));
    solver.facts.record(facts::Change::Set(x.term().unwrap(), wrong));
    let condition = solver.terms.binary(ULess, x, Value::Known(100));
    solver.split(condition.term().unwrap());
}

/// Takes the side on which `condition` holds, which must be one of two.
fn take(solver: &mut Solver, condition: Value) {
    let Split::Both([_, holds]) = solver.split(condition.term().unwrap()) else { panic!() };
    solver.assume(holds);
}

#[test]
fn the_bound_on_a_word_reaches_the_pieces_of_its_bytes() {
    use crate::isa::Values;
    let mut solver = Solver::new(Settings::default());
    let [low, high] = [(); 2].map(|()| solver.declare(Domain::BYTE));
    let factor = solver.declare(Domain::new(0, 100_000, 1));
    let terms = &mut solver.terms;
    let word = terms.concat(high, low, 8);
    let (is_small, half) =
        (terms.binary(ULess, word, Value::Known(4096)), terms.extract(word, 1, 15));
    let product = terms.binary(Mul, half, factor);
    let [impossible, possible] =
        [0, 1].map(|less| terms.binary(ULess, Value::Known(2047 * 100_000 - less), product));
    take(&mut solver, is_small);
    assert!(matches!(solver.split(impossible.term().unwrap()), Split::Implied(false)));
    assert_eq!([Layer::Bounds, Layer::Smt].map(|layer| solver.queries[layer]), [1, 0]);
    take(&mut solver, possible);
}

#[test]
fn repair_mends_a_choice_without_undoing_the_value_that_it_has_set() {
    use crate::isa::Values;
    let mut solver = Solver::new(Settings::default());
    let [index, value] = [(); 2].map(|()| solver.declare(Domain::new(0, 1 << 40, 1)));
    let terms = &mut solver.terms;
    let is_overwritten = terms.equals(index, 201);
    let cell = terms.select(is_overwritten, Value::ZERO, value);
    for condition in [terms.equals(cell, 0), terms.equals(value, 0x5107)] {
        take(&mut solver, condition);
    }
    assert_eq!((solver.example(index), solver.queries[Layer::Smt]), (201, 0));
}

#[test]
fn a_question_that_is_paused_again_and_again_gets_the_answer_of_arithmetic() {
    use crate::isa::Values;
    // The first is 4099 times 8191, and the second is prime.
    for (number, has_factors) in [(33_574_909, true), (33_554_467, false)] {
        let mut solver = Solver::new(Settings::default());
        let [a, b] = [(); 2].map(|()| solver.declare(Domain::new(2, 1 << 13, 1)));
        let product = solver.terms.binary(Mul, a, b);
        let question = solver.terms.equals(product, number).term().unwrap();
        let mut splits = std::iter::repeat_with(|| {
            solver.allowance = Some(50);
            (solver.split(question), solver.has_put_off)
        });
        assert!(matches!(splits.next(), Some((Split::Undecided(..), true))));
        let (split, _) = splits.find(|(_, is_paused)| !is_paused).unwrap();
        match split {
            Split::Both([_, holds]) if has_factors => solver.assume(holds),
            Split::Implied(false) if !has_factors => continue,
            _ => panic!("a wrong answer for {number}"),
        }
        assert_eq!(solver.example(a) * solver.example(b), number);
    }
}
