//! The operations that round, as integer operations: a circuit, with no branch on a value.
//!
//! Each computes its result exactly, but for a *sticky* lowest bit that stands for all that was cut
//! off, and rounds once. The soft-float in [`rounded`](super::rounded) shares no code with this, and
//! the tests compare the two.

mod number;
mod word;

use std::cell::RefCell;

use super::{FloatOp, Format, Integer, Operation, Rounding, flag};
use crate::isa::{BinaryOp, Values};
use number::{Exact, Number, rounds_up};
use word::{Long, Word};

/// Below that of any product, so that a zero is always the lesser part of a sum.
const ZERO_EXPONENT: i64 = -4000;

/// What takes the place of an exact result. An infinity has the sign of that.
struct Special<'a, V: Values> {
    is_invalid: Word<'a, V>,
    is_infinite: Word<'a, V>,
    divides_by_zero: Word<'a, V>,
}

/// The result and the raised flags.
pub fn rounded<V: Values>(
    v: &mut V,
    operation: Operation,
    operands: [V::Value; 3],
) -> (V::Value, V::Value) {
    let domain = RefCell::new(v);
    let [result, flags] = compute(operation, operands.map(|value| Word::new(&domain, value)));
    (result.value, flags.value)
}

fn compute<'a, V: Values>(operation: Operation, words: [Word<'a, V>; 3]) -> [Word<'a, V>; 2] {
    let Operation { op, format, rounding } = operation;
    let no = words[0].constant(0);
    let from = operation.operand_format().unwrap_or(format);
    let numbers = words.map(|bits| Number::new(from, bits));
    let used = &numbers[..op.arity()];
    let has_nan = used.iter().fold(no, |any, number| any | number.is_nan);
    let signals = used.iter().fold(no, |any, number| any | number.is_signalling);
    let [a, b, c] = numbers;
    let special =
        |is_invalid, is_infinite| Special { is_invalid, is_infinite, divides_by_zero: no };
    let (exact, Special { is_invalid, is_infinite, divides_by_zero }) = match op {
        FloatOp::ToInteger(to) => return to_integer(a, to, rounding),
        FloatOp::FromInteger(from) => return from_integer(words[0], from, format, rounding),
        FloatOp::Convert(_) => (a.exact.normalised(), special(no, a.is_infinite)),
        FloatOp::Add | FloatOp::Sub => sum(a, negated(b, op == FloatOp::Sub), rounding),
        FloatOp::Mul => {
            let (product, is_invalid) = product(a, b);
            (product.exact, special(is_invalid, product.is_infinite))
        }
        FloatOp::Div => quotient(a, b),
        FloatOp::Sqrt => {
            let is_negative = a.exact.sign & !a.is_zero & !a.is_nan;
            (root(a.exact.normalised()), special(is_negative, a.is_infinite))
        }
        _ => {
            let a = negated(a, matches!(op, FloatOp::NegMulSub | FloatOp::NegMulAdd));
            let c = negated(c, matches!(op, FloatOp::MulSub | FloatOp::NegMulAdd));
            fused(a, b, c, rounding)
        }
    };
    let is_invalid = is_invalid | signals;
    let sign = exact.sign << (i64::from(format.bits()) - 1);
    let [magnitude, flags] = exact.rounded(format, rounding);
    let (is_nan, nan) = (has_nan | is_invalid, format.canonical_nan() as i64);
    let raised = is_invalid.pick(flag::INVALID as i64, 0)
        | divides_by_zero.pick(flag::DIVIDE_BY_ZERO as i64, 0);
    [
        is_nan.pick(nan, sign | is_infinite.pick(format.infinity() as i64, magnitude)),
        (is_nan | is_infinite).pick(raised, flags),
    ]
}

fn negated<V: Values>(mut number: Number<V>, is_negated: bool) -> Number<V> {
    number.exact.sign = number.exact.sign ^ i64::from(is_negated);
    number
}

/// The significands have one width. That of the number with the greater exponent is normalised.
fn sum<'a, V: Values>(
    a: Number<'a, V>,
    b: Number<'a, V>,
    rounding: Rounding,
) -> (Exact<'a, V>, Special<'a, V>) {
    let (x, y) = (&a.exact, &b.exact);
    // One bit for the carry. After a shift that loses bits, at most one more cancels.
    let width = x.significand.width + 4;
    let [first, second] = [x, y].map(|it| it.significand.shifted(3, width));
    let swaps = x.exponent.below(y.exponent) | (x.exponent.is(y.exponent) & first.below(&second));
    let (exponent, least) =
        (swaps.pick(y.exponent, x.exponent), swaps.pick(x.exponent, y.exponent));
    let lesser = first.or_else(swaps, &second).aligned(exponent - least);
    let subtracts = x.sign ^ y.sign;
    let significand = second.or_else(swaps, &first).plus(&lesser, subtracts);
    let cancels = subtracts & significand.is_zero();
    let finite = cancels.pick(i64::from(rounding == Rounding::Down), swaps.pick(y.sign, x.sign));
    let sign = a.is_infinite.pick(x.sign, b.is_infinite.pick(y.sign, finite));
    let special = Special {
        is_invalid: a.is_infinite & b.is_infinite & subtracts,
        is_infinite: a.is_infinite | b.is_infinite,
        divides_by_zero: sign.constant(0),
    };
    (Exact { sign, exponent: exponent + 1, significand }.normalised(), special)
}

/// Normalised and twice as wide, with whether it is zero times infinity.
fn product<'a, V: Values>(a: Number<'a, V>, b: Number<'a, V>) -> (Number<'a, V>, Word<'a, V>) {
    let (x, y) = (a.exact.normalised(), b.exact.normalised());
    let width = x.significand.width;
    let [left, right] = [&x, &y].map(|it| it.significand.bits(0, width));
    let halves = [left * right, left.apply(BinaryOp::MulHighUnsigned, right)];
    let exact = Exact {
        sign: x.sign ^ y.sign,
        exponent: x.exponent + y.exponent + 1,
        significand: Long::new(&halves, 2 * width),
    };
    let (is_zero, is_nan) = (a.is_zero | b.is_zero, a.is_nan | b.is_nan);
    let is_infinite = (a.is_infinite | b.is_infinite) & !is_nan;
    let exact = exact.normalised_within(1);
    (Number { exact, is_zero, is_infinite, is_nan, ..a }, is_zero & is_infinite)
}

fn fused<'a, V: Values>(
    a: Number<'a, V>,
    b: Number<'a, V>,
    c: Number<'a, V>,
    rounding: Rounding,
) -> (Exact<'a, V>, Special<'a, V>) {
    let ((mut product, is_invalid), width) = (product(a, b), c.exact.significand.width);
    let mut addend = Number { exact: c.exact.normalised(), ..c };
    addend.exact.significand = addend.exact.significand.shifted(width, 2 * width);
    for number in [&mut product, &mut addend] {
        number.exact.exponent = number.is_zero.pick(ZERO_EXPONENT, number.exact.exponent);
    }
    let (exact, special) = sum(product, addend, rounding);
    (exact, Special { is_invalid: special.is_invalid | is_invalid, ..special })
}

/// Long division, a bit at a time.
fn quotient<'a, V: Values>(a: Number<'a, V>, b: Number<'a, V>) -> (Exact<'a, V>, Special<'a, V>) {
    let (x, y) = (a.exact.normalised(), b.exact.normalised());
    let width = x.significand.width;
    let [mut rest, divisor] = [&x, &y].map(|it| it.significand.bits(0, width));
    let mut digits = rest.constant(0);
    for _ in 0..width + 2 {
        let fits = !rest.below(divisor);
        digits = digits << 1 | fits;
        rest = fits.pick(rest - divisor, rest).bits(0, width) << 1;
    }
    let digits = b.is_infinite.pick(0, digits << 1 | !rest.is(0));
    let significand = Long::new(&[digits], width + 3);
    let exact = Exact { sign: x.sign ^ y.sign, exponent: x.exponent - y.exponent, significand };
    let special = Special {
        is_invalid: (a.is_zero & b.is_zero) | (a.is_infinite & b.is_infinite),
        is_infinite: a.is_infinite | b.is_zero,
        divides_by_zero: b.is_zero & !(a.is_zero | a.is_infinite | a.is_nan),
    };
    (exact.normalised_within(1), special)
}

/// Of a normalised number, a bit for each two of its own.
fn root<V: Values>(Exact { sign, exponent, significand }: Exact<V>) -> Exact<V> {
    let width = significand.width;
    let [even, odd] = [0, 1].map(|by| significand.shifted(by, width + 1));
    let radicand = odd.or_else(exponent.bits(0, 1), &even);
    let (mut digits, mut rest) = (sign.constant(0), sign.constant(0));
    for step in 0..=width {
        let (next, trial) = (rest << 2 | radicand.bits(width - 1 - 2 * step, 2), digits << 2 | 1);
        let fits = !next.below(trial);
        (digits, rest) = (digits << 1 | fits, fits.pick(next - trial, next).bits(0, step + 2));
    }
    let significand = Long::new(&[digits << 1 | !rest.is(0)], width + 2);
    Exact { sign, exponent: exponent.apply(BinaryOp::AShr, 1), significand }
}

fn to_integer<'a, V: Values>(a: Number<'a, V>, to: Integer, mode: Rounding) -> [Word<'a, V>; 2] {
    let (Exact { sign, exponent, significand }, (least, greatest)) = (a.exact, to.range());
    let bits = i64::from(to.bits());
    let is_huge = !exponent.below(bits);
    let fixed = significand.jammed(bits + 2 - significand.width, bits + 2);
    let fixed = fixed.aligned(is_huge.pick(0, sign.constant(bits - 1) - exponent));
    let magnitude = fixed.bits(2, bits) + rounds_up(mode, sign, &fixed);
    let limit = sign.pick(-least as i64, greatest as i64);
    let is_invalid = is_huge | limit.apply(BinaryOp::ULess, magnitude);
    let nearest = (sign & !a.is_nan).pick(least as i64, greatest as i64);
    let result = is_invalid.pick(nearest, sign.pick(sign.constant(0) - magnitude, magnitude));
    let inexact = fixed.bits(0, 2).is(0).pick(0, flag::INEXACT as i64);
    [result.extended(bits), is_invalid.pick(flag::INVALID as i64, inexact)]
}

fn from_integer<V: Values>(
    word: Word<V>,
    from: Integer,
    format: Format,
    rounding: Rounding,
) -> [Word<V>; 2] {
    let bits = i64::from(from.bits());
    let sign = word.bits(bits - 1, 1) & i64::from(from.range().0 < 0);
    let significand = Long::new(&[sign.pick(word.constant(0) - word, word)], bits);
    let exact = Exact { sign, exponent: word.constant(bits - 1), significand };
    let [magnitude, flags] = exact.normalised().rounded(format, rounding);
    [sign << (i64::from(format.bits()) - 1) | magnitude, flags]
}
