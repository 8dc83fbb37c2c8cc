//! Ordinary results are checked against the host's arithmetic, and the corners against IEEE 754
//! and the RISC-V specification.

use super::FloatOp::*;
use super::Rounding::*;
use super::flag::*;
use super::*;

const NAN: u64 = 0x7ff8_0000_0000_0000;
const SIGNALLING: f64 = f64::from_bits(0x7ff0_0000_0000_0001);
const ULP: f64 = f64::EPSILON;

fn double(op: FloatOp, rounding: Rounding, operands: &[f64]) -> (u64, u64) {
    let operands = [0, 1, 2].map(|n| operands.get(n).map_or(0, |x| x.to_bits()));
    float(op, Format::Double, rounding, operands)
}

fn boxed(x: f32) -> u64 {
    0xffff_ffff_0000_0000 | u64::from(x.to_bits())
}

#[test]
fn arithmetic_agrees_with_the_host_when_rounding_to_nearest() {
    let magnitudes = [0.0, 5e-324, 1e-310, 1e-40, 0.1, 1.0, 2.0, 3.0, 1e30, f64::MAX, 1.0 / 0.0];
    let samples: Vec<f64> = magnitudes.into_iter().flat_map(|x| [x, -x]).collect();
    for (&a, &b) in samples.iter().flat_map(|a| samples.iter().map(move |b| (a, b))) {
        let (x, y) = (a as f32, b as f32);
        let cases = [
            (Add, a + b, x + y),
            (Sub, a - b, x - y),
            (Mul, a * b, x * y),
            (Div, a / b, x / y),
            (Sqrt, a.sqrt(), x.sqrt()),
            (MulSub, a.mul_add(b, -a), x.mul_add(y, -x)),
        ];
        for (op, wide, narrow) in cases {
            let expected = if wide.is_nan() { NAN } else { wide.to_bits() };
            assert_eq!(double(op, NearestEven, &[a, b, a]).0, expected, "{op:?} {a} {b}");
            let expected = if narrow.is_nan() { 0xffff_ffff_7fc0_0000 } else { boxed(narrow) };
            let result = float(op, Format::Single, NearestEven, [x, y, x].map(boxed));
            assert_eq!(result.0, expected, "{op:?} {x} {y}");
        }
        for (op, holds) in [(Eq, a == b), (Less, a < b), (LessEq, a <= b)] {
            assert_eq!(double(op, NearestEven, &[a, b]), (holds.into(), 0), "{op:?} {a} {b}");
        }
    }
}

#[test]
fn the_host_answers_only_where_no_other_flag_is_raised() {
    let ordinary = [0.0, 0.1, 1.0 - ULP / 2.0, 3.0, 1e-20, 1e-160, 1e30, f64::INFINITY, SIGNALLING];
    let edges =
        [f64::MAX, f64::MIN_POSITIVE, f32::MAX.into(), f32::MIN_POSITIVE.into(), 1.0 - 6e-8];
    let samples: Vec<f64> = ordinary.into_iter().chain(edges).flat_map(|x| [x, -x]).collect();
    let (mut rng, mut answers) = (fastrand::Rng::with_seed(0), 0);
    for op in [Add, Sub, Mul, Div, Sqrt, MulAdd, MulSub, NegMulSub, NegMulAdd].repeat(1000) {
        let numbers = [(); 3].map(|()| samples[rng.usize(..samples.len())]);
        let (wide, narrow) = (numbers.map(f64::to_bits), numbers.map(|x| boxed(x as f32)));
        // The last are singles that are not boxed.
        for (format, operands) in
            [(Format::Double, wide), (Format::Single, narrow), (Format::Single, wide)]
        {
            assert_eq!(float_on_host(op, format, operands, !INEXACT), None);
            if let Some(result) = float_on_host(op, format, operands, INEXACT) {
                let (expected, flags) = float(op, format, NearestEven, operands);
                assert_eq!((result, flags & !INEXACT), (expected, 0), "{op:?} {operands:x?}");
                answers += 1;
            }
        }
    }
    assert!(answers > 5000);
}

#[test]
fn each_mode_breaks_a_tie_its_own_way() {
    let modes = [NearestEven, TowardZero, Down, Up, NearestAway];
    let rounded = |x| modes.map(|mode| double(ToInteger(Integer::I64), mode, &[x]).0 as i64);
    assert_eq!(rounded(2.5), [2, 2, 2, 3, 3]);
    assert_eq!(rounded(-2.5), [-2, -2, -3, -2, -3]);
}

#[test]
fn a_square_root_is_inexact_only_if_it_was_rounded() {
    assert_eq!(double(Sqrt, Up, &[6.25]), (2.5f64.to_bits(), 0));
    assert_eq!(double(Sqrt, Down, &[1.0 + ULP]), (1f64.to_bits(), INEXACT));
    assert_eq!(double(Sqrt, Up, &[1.0 + ULP]), ((1.0 + ULP).to_bits(), INEXACT));
}

#[test]
fn overflow_is_raised_even_if_the_result_rounds_to_a_finite_number() {
    let largest = f64::MAX.to_bits();
    assert_eq!(double(Mul, TowardZero, &[f64::MAX, 2.0]), (largest, OVERFLOW | INEXACT));
    assert_eq!(double(Add, TowardZero, &[f64::MAX, 1.0]), (largest, INEXACT));
}

#[test]
fn tininess_is_judged_after_rounding_with_an_unbounded_exponent() {
    let least = f64::MIN_POSITIVE;
    let tiny = double(Mul, NearestEven, &[least, 1.0 - ULP / 2.0]);
    assert_eq!(tiny, (least.to_bits(), UNDERFLOW | INEXACT));
    let almost = double(Mul, NearestEven, &[least * (1.0 + ULP), 1.0 - ULP]);
    assert_eq!(almost, (least.to_bits(), INEXACT));
}

#[test]
fn only_signalling_nans_are_invalid_unless_they_are_ordered() {
    assert_eq!(double(Add, Up, &[-f64::NAN, 1.0]), (NAN, 0));
    assert_eq!(double(Add, Up, &[1.0, SIGNALLING]), (NAN, INVALID));
    assert_eq!(double(Eq, Up, &[f64::NAN, f64::NAN]), (0, 0));
    assert_eq!(double(LessEq, Up, &[f64::NAN, 1.0]), (0, INVALID));
}

#[test]
fn infinity_times_zero_is_invalid_even_with_a_quiet_addend() {
    assert_eq!(double(MulAdd, Up, &[f64::INFINITY, 0.0, f64::NAN]), (NAN, INVALID));
}

#[test]
fn minimum_and_maximum_order_the_zeros_and_skip_nans() {
    assert_eq!(double(Min, Up, &[0.0, -0.0]), ((-0f64).to_bits(), 0));
    assert_eq!(double(Max, Up, &[0.0, -0.0]), (0, 0));
    assert_eq!(double(Max, Up, &[SIGNALLING, 1.0]), (1f64.to_bits(), INVALID));
    assert_eq!(double(Min, Up, &[-f64::NAN, -f64::NAN]), (NAN, 0));
}

#[test]
fn conversions_to_integers_saturate() {
    let convert = |to, x| double(ToInteger(to), TowardZero, &[x]);
    assert_eq!(convert(Integer::I32, -f64::NAN), (0x7fff_ffff, INVALID));
    assert_eq!(convert(Integer::I64, -1e300), (1 << 63, INVALID));
    assert_eq!(convert(Integer::U32, 4294967295.5), (u64::MAX, INEXACT));
    assert_eq!(convert(Integer::U64, -0.5), (0, INEXACT));
    assert_eq!(convert(Integer::U64, -1.0), (0, INVALID));
}

#[test]
fn classes_run_from_minus_infinity_to_quiet_nan() {
    let infinity = f64::INFINITY;
    let members =
        [-infinity, -1.0, -1e-310, -0.0, 0.0, 1e-310, 1.0, infinity, SIGNALLING, f64::NAN];
    for (bit, x) in members.into_iter().enumerate() {
        assert_eq!(double(Classify, Up, &[x]), (1 << bit, 0));
    }
}

#[test]
fn a_single_without_its_box_is_a_nan_to_all_but_moves() {
    let single = |op| float(op, Format::Single, Up, [0xbf80_0000; 3]).0;
    assert_eq!(single(SignNegate), 0xffff_ffff_ffc0_0000);
    assert_eq!(single(Add), 0xffff_ffff_7fc0_0000);
    assert_eq!(single(MoveToInteger), 0xffff_ffff_bf80_0000);
}

/// Every operation that rounds, and some that do not.
pub fn any_operation(rng: &mut fastrand::Rng) -> Operation {
    let integer = [Integer::I32, Integer::U32, Integer::I64, Integer::U64][rng.usize(..4)];
    let (to, from) = (ToInteger(integer), FromInteger(integer));
    let (format, other) = if rng.bool() {
        (Format::Single, Format::Double)
    } else {
        (Format::Double, Format::Single)
    };
    let rounded =
        [Add, Sub, Mul, Div, Sqrt, MulAdd, MulSub, NegMulSub, NegMulAdd, Convert(other), to, from];
    let ops = [&rounded[..], &[Min, Max, SignCopy, SignNegate, SignXor, Eq, Less, LessEq]].concat();
    Operation {
        op: ops[rng.usize(..ops.len())],
        format,
        rounding: Rounding::from_bits(rng.u64(..8)).unwrap_or(NearestEven),
    }
}

/// Most are near an end of the exponents, near 1 or near an integer's limit, and have long runs of
/// equal bits, since that is where ties and carries are.
pub fn any_number(rng: &mut fastrand::Rng, format: Format) -> u64 {
    let (size, top) = (format.fraction_bits(), format.infinity() >> format.fraction_bits());
    let near = [0, 0, top, top / 2, top / 2, top / 2 + 31, top / 2 + 63, top / 4, rng.u64(..top)];
    let spread = [0, 2, 2, i64::from(size) + 3][rng.usize(..4)];
    let field = near[rng.usize(..9)].saturating_add_signed(rng.i64(-spread..=spread)).min(top);
    let mut run = || low_mask(rng.u32(..=size));
    let fraction = [0, u64::MAX, run() ^ run(), run() ^ !run(), rng.u64(..)][rng.usize(..5)];
    (u64::from(rng.bool()) * format.sign_bit()) | (field << size) | (fraction & low_mask(size))
}

pub fn any_operands(rng: &mut fastrand::Rng, operation: Operation) -> [u64; 3] {
    let Some(format) = operation.operand_format() else {
        let bits = rng.u64(..) >> rng.u32(..64) << rng.u32(..40) ^ low_mask(rng.u32(..=64));
        return [if rng.bool() { bits } else { bits.wrapping_neg() }, 0, 0];
    };
    let [a, b, mut c] = [(); 3].map(|()| any_number(rng, format));
    if rng.bool() {
        // The sum then cancels.
        let product = Operation { op: Mul, format, ..operation }.compute([a, b, 0]).0;
        c = product ^ rng.u64(..4) ^ (c & format.sign_bit());
    }
    [a, b, c]
}

#[test]
fn the_circuits_and_the_host_agree_with_the_soft_float() {
    let times: u64 = std::env::var("RVASE_SOAK").map_or(1, |it| it.parse().unwrap());
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..30_000 * times {
        let operation = any_operation(&mut rng);
        let operands = any_operands(&mut rng, operation);
        let expected = operation.compute(operands);
        let encoded = operation.encode(&mut Concrete, operands);
        assert_eq!(encoded, expected, "{operation:?} of {operands:x?}");
        assert_eq!(operation.result(operands), expected.0, "{operation:?} of {operands:x?}");
    }
}
