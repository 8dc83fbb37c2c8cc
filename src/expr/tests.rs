//! Rewriting, ranges and evaluation against plain arithmetic on random terms.

use super::*;
use crate::isa::BinaryOp::*;
use crate::isa::{Alu, Concrete, Values, alu};
use Value::Known;

const OPS: [BinaryOp; 18] = [
    Add,
    Sub,
    Mul,
    MulHigh,
    MulHighUnsigned,
    UDiv,
    URem,
    SDiv,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    Eq,
    ULess,
    SLess,
];

pub fn interesting(rng: &mut fastrand::Rng) -> u64 {
    let near = rng.u64(0..3).wrapping_sub(1);
    match rng.u8(0..8) {
        0 | 1 => rng.u64(0..12),
        2 => rng.u64(0..300),
        3 => rng.u64(0..300).wrapping_neg(),
        4 => (1u64 << rng.u32(0..64)).wrapping_add(near),
        5 => [8, 16, 24, 31, 32, 48, 56, 63, 255, 0xffff][rng.usize(0..10)],
        6 => low_mask(rng.u32(1..33)) << rng.u32(0..32),
        _ => rng.u64(..),
    }
}

/// Random terms, each with its values under some fixed models, computed with no term at all.
pub struct Pool {
    pub terms: Terms,
    pub inputs: Vec<InputId>,
    pub models: Vec<Vec<u64>>,
    pub values: Vec<(Value, Vec<u64>)>,
}

impl Pool {
    pub fn new(domains: &[Domain], models: Vec<Vec<u64>>) -> Self {
        let mut terms = Terms::default();
        let inputs: Vec<_> =
            domains.iter().zip(0..).map(|(&domain, at)| terms.new_input(domain, at)).collect();
        let column = |input: InputId| models.iter().map(|model| model[input.index()]).collect();
        let values = inputs.iter().map(|&i| (Value::Term(terms.input(i)), column(i))).collect();
        Self { terms, inputs, models, values }
    }

    fn random(rng: &mut fastrand::Rng) -> Self {
        let domains: Vec<_> = (0..4)
            .map(|_| match rng.u8(0..4) {
                0 | 1 => Domain::BYTE,
                2 => Domain::new(interesting(rng), interesting(rng), 1),
                _ => Domain::new(interesting(rng), interesting(rng), rng.u64(1..9)),
            })
            .collect();
        let mut member = |&Domain { low, high, step }: &Domain| {
            let last = high.wrapping_sub(low) / step;
            let at = [0, last, rng.u64(0..=last), interesting(rng).min(last)][rng.usize(0..4)];
            low.wrapping_add(at * step)
        };
        let models = (0..24).map(|_| domains.iter().map(&mut member).collect()).collect();
        Self::new(&domains, models)
    }

    pub fn operand(&self, rng: &mut fastrand::Rng, constants: u8) -> (Value, Vec<u64>) {
        if rng.u8(0..10) < constants {
            let constant = interesting(rng);
            return (Known(constant), vec![constant; self.models.len()]);
        }
        let from = if rng.bool() { self.values.len().saturating_sub(2) } else { 0 };
        self.values[rng.usize(from..self.values.len())].clone()
    }

    pub fn binary(
        &mut self,
        op: BinaryOp,
        (a, xs): (Value, Vec<u64>),
        (b, ys): (Value, Vec<u64>),
    ) -> (Value, Vec<u64>) {
        (self.terms.binary(op, a, b), xs.iter().zip(ys).map(|(&x, y)| op.apply(x, y)).collect())
    }

    pub fn grow(&mut self, rng: &mut fastrand::Rng) {
        let ((a, xs), (b, ys)) = (self.operand(rng, 1), self.operand(rng, 5));
        let each =
            |f: &dyn Fn(u64, u64) -> u64| xs.iter().zip(&ys).map(|(&x, &y)| f(x, y)).collect();
        let bits = [1, 8, 8, 16, 32, 32, rng.u32(1..64)][rng.usize(0..7)];
        let new = match rng.u8(0..14) {
            0..4 => self.binary(OPS[rng.usize(0..OPS.len())], (a, xs), (b, ys)),
            4 | 5 => self.binary([Add, Sub, Mul][rng.usize(0..3)], (a, xs), (b, ys)),
            6..9 => {
                let op = Alu::ALL[rng.usize(0..Alu::ALL.len())];
                (alu(&mut self.terms, op, a, b), each(&|x, y| alu(&mut Concrete, op, x, y)))
            }
            9 => {
                let low = [0, 8, rng.u32(0..64)][rng.usize(0..3)];
                (self.terms.extract(a, low, bits), each(&|x, _| x >> low & low_mask(bits)))
            }
            10 => (self.terms.sign_extend(a, bits), each(&|x, _| sign_extend(x, bits))),
            11 => {
                let low = self.terms.extract(b, 0, bits);
                (self.terms.concat(a, low, bits), each(&|x, y| x << bits | y & low_mask(bits)))
            }
            12 => {
                let less = self.terms.binary(ULess, a, b);
                (self.terms.select(less, a, b), each(&|x, y| x.min(y)))
            }
            _ => {
                let table: Vec<u64> = (0..rng.usize(1..300)).map(|_| interesting(rng)).collect();
                let entry = |x, _| table.get(x as usize).copied().unwrap_or(0);
                (self.terms.lookup(a, &table), each(&entry))
            }
        };
        self.values.push(new);
    }

    fn assert_last_is_right(&self, seed: u64) {
        let (value, expected) = self.values.last().unwrap();
        let mut evaluator = Evaluator::default();
        for (model, &expected) in self.models.iter().zip(expected) {
            evaluator.forget();
            assert_eq!(evaluator.value(&self.terms, model, *value), expected, "seed {seed}");
            assert!(self.terms.range(*value).contains(expected), "range, seed {seed}");
        }
    }
}

#[test]
fn rewritten_terms_and_their_ranges_agree_with_plain_arithmetic() {
    for seed in 0..12_000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut pool = Pool::random(&mut rng);
        for _ in 0..16 {
            pool.grow(&mut rng);
            pool.assert_last_is_right(seed);
        }
    }
}

#[test]
fn a_circuit_agrees_with_plain_arithmetic() {
    for seed in 0..300 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut pool = Pool::random(&mut rng);
        (0..12).for_each(|_| pool.grow(&mut rng));
        let outputs: Vec<_> = pool.values.iter().map(|(value, _)| *value).collect();
        let variables: Vec<_> = pool.inputs.iter().map(|&i| pool.terms.input(i)).collect();
        let mut circuit = Circuit::new(&pool.terms, &outputs, &variables, &[]);
        for (lane, model) in pool.models.iter().enumerate() {
            model.iter().enumerate().for_each(|(at, &value)| circuit.variable(at)[lane] = value);
        }
        circuit.run(&pool.terms);
        for (at, (_, expected)) in pool.values.iter().enumerate() {
            assert_eq!(&circuit.output(at)[..expected.len()], expected, "seed {seed}");
        }
    }
}

#[test]
fn a_collection_keeps_what_is_marked_and_reuses_the_rest() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut pool = Pool::random(&mut rng);
    for round in 0..200 {
        (0..20).for_each(|_| pool.grow(&mut rng));
        let kept = pool.values.pop().unwrap();
        pool.values.truncate(if round % 4 == 0 { 4 } else { 5 });
        pool.values.push(kept);
        let mut marks = pool.terms.start_marking();
        pool.values.iter().for_each(|(value, _)| value.mark(&mut marks));
        pool.terms.sweep(marks);
        pool.assert_last_is_right(round);
    }
    assert!(pool.terms.capacity() < 1000, "{} slots for 4000 operations", pool.terms.capacity());
}

fn input(terms: &mut Terms, low: i64, high: i64) -> Value {
    let input = terms.new_input(Domain::new(low as u64, high as u64, 1), terms.capacity() as u64);
    Value::Term(terms.input(input))
}

#[test]
fn compiler_idioms_come_back_as_the_plain_operation() {
    let t = &mut Terms::default();
    let x = input(t, 0, 255);
    assert_eq!(alu(t, Alu::AddW, x, Known(7)), t.offset(x, 7));
    assert_eq!(alu(t, Alu::And, x, Known(255)), x);

    let less_one = t.offset(x, u64::MAX);
    let up = alu(t, Alu::Sll, less_one, Known(32));
    assert_eq!(alu(t, Alu::Sra, up, Known(32)), less_one);

    let four = alu(t, Alu::SllW, x, Known(2));
    let five = alu(t, Alu::AddW, four, x);
    assert_eq!(alu(t, Alu::SllW, five, Known(1)), t.scale(x, 10));
}

#[test]
fn a_word_split_into_bytes_is_put_together_again() {
    let t = &mut Terms::default();
    let x = input(t, 0, -1);
    let whole = (0..8).rev().fold(Value::ZERO, |high, at| {
        let (high, byte) = (alu(t, Alu::Sll, high, Known(8)), t.extract(x, 8 * at, 8));
        alu(t, Alu::Or, high, byte)
    });
    assert_eq!(whole, x);
}

#[test]
fn the_bytes_of_a_word_give_one_term_in_any_order() {
    let t = &mut Terms::default();
    let bytes = [(); 4].map(|()| input(t, 0, 255));
    let orders = (0..256).map(|digits: usize| [0, 2, 4, 6].map(|at| digits >> at & 3));
    let mut words = Vec::new();
    for order in orders.filter(|order| (0..4).all(|at| order.contains(&at))) {
        words.push(order.into_iter().fold(Value::ZERO, |word, at| {
            let shifted = alu(t, Alu::Sll, bytes[at], Known(8 * at as u64));
            let field = t.sign_extend(shifted, 32);
            alu(t, Alu::Or, word, field)
        }));
    }
    assert_eq!(words, [words[0]; 24]);
}

#[test]
fn multiplication_by_a_reciprocal_comes_back_as_division() {
    let t = &mut Terms::default();
    let x = input(t, 0, -1);
    let high = alu(t, Alu::Mulhu, x, Known(0xcccc_cccc_cccc_cccd));
    let tenth = alu(t, Alu::Srl, high, Known(3));
    assert_eq!(tenth, t.binary(UDiv, x, Known(10)));
    let tens = t.scale(tenth, 10);
    assert_eq!(t.subtract(x, tens), t.binary(URem, x, Known(10)));

    let y = input(t, i32::MIN.into(), i32::MAX.into());
    let product = alu(t, Alu::Mul, y, Known(0x6666_6667));
    let (floor, sign) = (alu(t, Alu::Sra, product, Known(34)), alu(t, Alu::Sra, y, Known(63)));
    assert_eq!(alu(t, Alu::SubW, floor, sign), t.binary(SDiv, y, Known(10)));
}

#[test]
fn nearly_right_reciprocals_keep_their_own_meaning() {
    let models: Vec<_> = (-600..600).map(|x: i64| vec![x as u64, x.unsigned_abs()]).collect();
    for seed in 0..1500 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let domains = [Domain::new(-600i64 as u64, 600, 1), Domain::new(0, 600, 1)];
        let mut pool = Pool::new(&domains, models.clone());
        let (op, extra) = [(Mul, 0), (MulHigh, 64), (MulHighUnsigned, 64)][rng.usize(0..3)];
        let shift = if op == Mul { rng.u64(4..20) } else { rng.u64(0..4) };
        let magic = ((1u128 << (shift + extra)) / rng.u128(17..40)) as u64 + rng.u64(0..3);
        let constant = |k: u64| (Known(k), vec![k; models.len()]);
        let x = pool.values[rng.usize(0..2)].clone();
        let product = pool.binary(op, x.clone(), constant(magic));
        let floor = pool.binary(AShr, product, constant(shift));
        let sign = pool.binary(AShr, x, constant(63));
        let quotient = pool.binary(Sub, floor, sign);
        pool.values.push(quotient);
        pool.assert_last_is_right(seed);
    }
}

/// A test's thread has a small stack, which one call for each layer would overflow.
#[test]
fn rewriting_does_not_recurse_as_deep_as_the_term() {
    let mut terms = Terms::default();
    let input = terms.new_input(Domain::new(0, u64::MAX, 1), 0);
    let (mut value, mut expected) = (Value::Term(terms.input(input)), 9u64);
    for _ in 0..50_000 {
        let sum = terms.offset(value, 3);
        value = terms.binary(Xor, sum, Known(0x55));
        expected = (expected + 3) ^ 0x55;
    }
    let is_expected = terms.equals(value, expected);
    let under = |input| Evaluator::default().value(&terms, &[input], is_expected);
    assert_eq!([9, 10].map(under), [1, 0]);
}

#[test]
fn a_range_is_narrowed_only_by_what_leaves_it_a_value() {
    let digits = Range::wrapped(0, 9).tightened();
    assert_eq!(digits.narrowed(Range::wrapped(9, 20)).single(), Some(9));
    let odd = Range { ones: 1, ..Range::ANY };
    assert_eq!(digits.narrowed(Range::wrapped(10, 20)), digits);
    assert_eq!(Range::exactly(4).narrowed(odd), Range::exactly(4));
}
