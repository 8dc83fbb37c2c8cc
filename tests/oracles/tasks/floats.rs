//! An expression of one float, which has too many values for a table and few enough to try.

use fastrand::Rng;

use super::Task;

const VALUES: u32 = 70_000;

/// As C, and its value for each of `xs`.
fn expression(rng: &mut Rng, depth: u32, xs: &[f32]) -> (String, Vec<f32>) {
    if depth == 0 {
        let constant = rng.i32(-300..300) as f32 / [1.0, 7.0, 1e3, 1e-30][rng.usize(..4)];
        return match rng.u8(..3) {
            0 => (format!("({constant:e}f)"), vec![constant; xs.len()]),
            _ => ("x".into(), xs.to_vec()),
        };
    }
    let right = rng.u32(..depth);
    let [(a, left), (b, right)] = [depth - 1, right].map(|depth| expression(rng, depth, xs));
    let (text, function): (_, fn(f32, f32) -> f32) = match rng.u8(..10) {
        0 | 1 => (format!("({a} + {b})"), |a, b| a + b),
        2 => (format!("({a} - {b})"), |a, b| a - b),
        3 | 4 => (format!("({a} * {b})"), |a, b| a * b),
        5 => (format!("({a} / {b})"), |a, b| a / b),
        6 => (format!("__builtin_sqrtf(__builtin_fabsf({a}))"), |a, _| a.abs().sqrt()),
        7 => (format!("__builtin_fmaf({a}, 3, -{b})"), |a, b| a.mul_add(3.0, -b)),
        8 => {
            (format!("(float)({a} * 0.1 + {b})"), |a, b| (f64::from(a) * 0.1 + f64::from(b)) as f32)
        }
        _ => (format!("({a} < {b} ? {a} : -{b})"), |a, b| if a < b { a } else { -b }),
    };
    (text, left.into_iter().zip(right).map(|(a, b)| function(a, b)).collect())
}

pub fn task(rng: &mut Rng) -> Option<Task> {
    let first = [1.0f32, 1.995, 1e-38, 3e18, 1234.5][rng.usize(..5)].to_bits();
    let xs: Vec<f32> = (first..first + VALUES).map(f32::from_bits).collect();
    let (text, values) = expression(rng, 2, &xs);
    let (some, most) =
        (values[rng.usize(..values.len())], values.iter().copied().reduce(f32::max)?);
    let (op, bound, fails): (_, _, fn(&f32, &f32) -> bool) = match rng.u8(..4) {
        0 => ("==", some, f32::eq),
        1 => ("==", some.next_up(), f32::eq),
        2 => (">=", most, f32::ge),
        _ => (">", most, f32::gt),
    };
    let (low, high) = (xs[0], xs[xs.len() - 1]);
    let source = format!(
        "void run(void) {{\nfloat x = __VERIFIER_nondet_float();\n\
         if (x >= {low:e}f && x <= {high:e}f && {text} {op} {bound:e}f) reach_error();\n}}\n"
    );
    bound.is_finite().then(|| Task { source, is_safe: !values.iter().any(|it| fails(it, &bound)) })
}
