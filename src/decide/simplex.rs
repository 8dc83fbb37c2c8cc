//! Integer feasibility of small linear systems.
//!
//! This is the general simplex of Dutertre and de Moura. Every variable and every row is a linear
//! form with bounds. As many forms as there are variables are *pinned* (non-basic) at integers, and
//! together they fix a point. A form that is out of bounds there gets pinned at the bound it broke,
//! in exchange for a pinned form that has room to give way. If none has, the system is refuted.
//! The first exchanges are greedy. After them both choices fall on the lowest-numbered form, which
//! is Bland's rule and cannot cycle.
//!
//! Rows outnumber variables and most are never broken, so the tableau holds only the variables, and
//! a row's line of it is computed on demand. Its entries are integers over one denominator, the
//! determinant of the pinned forms, so every division in a pivot is exact (Bareiss). A fractional
//! point is resolved by branch and bound.

use num_integer::gcd;

use crate::tuning::TUNING;
use std::ops::Range;

/// What is known about a system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// [`Simplex::value`] gives integers that satisfy every bound and row.
    Feasible,
    /// No integers do.
    Infeasible,
    /// A number overflowed, or the search for an integer point ran out of budget.
    Unknown,
}

/// A system of bounded integer variables and linear rows. Reuse one to reuse its buffers.
#[derive(Default)]
pub struct Simplex {
    /// The variables first, then the rows.
    forms: Vec<Form>,
    terms: Vec<(usize, i64)>,
    starts: Vec<i128>,
    /// Whether some form's own bounds leave it no value.
    contradictory: bool,
    /// One for each column of the tableau.
    pins: Vec<Pin>,
    /// For each variable, a line of its coefficients on the pins, times `denominator`.
    tableau: Vec<i64>,
    /// For each variable, its value times `denominator`.
    point: Vec<i128>,
    /// Always positive.
    denominator: i64,
    /// The line that the tableau would hold for the form being repaired.
    line: Vec<i64>,
}

/// `low <= sum of terms <= high`.
struct Form {
    terms: Range<usize>,
    low: Option<i128>,
    high: Option<i128>,
}

#[derive(Clone, Copy)]
struct Pin {
    form: usize,
    value: i128,
}

/// A form that is out of bounds.
struct Violation {
    /// The form, at the bound that it broke.
    target: Pin,
    /// The change that would take it there, times the denominator.
    shortfall: i128,
}

impl Simplex {
    /// Forgets every variable and row.
    pub fn clear(&mut self) {
        self.forms.clear();
        self.terms.clear();
        self.starts.clear();
        self.contradictory = false;
    }

    /// Declares a variable in `low..=high` and returns its index. It moves from `start` only when
    /// a row needs it to. All variables come before the first row.
    pub fn variable(&mut self, low: i128, high: i128, start: i128) -> usize {
        let index = self.starts.len();
        assert_eq!(index, self.forms.len(), "a variable was declared after a row");
        self.starts.push(start);
        self.row(&[(index, 1)], Some(low), Some(high));
        index
    }

    /// Requires `low <= sum <= high`, for a sum of variables times coefficients.
    pub fn row(&mut self, terms: &[(usize, i64)], mut low: Option<i128>, mut high: Option<i128>) {
        let first = self.terms.len();
        self.terms.extend_from_slice(terms);
        // The sum is a multiple of the coefficients' gcd, so the bounds round inwards.
        let common =
            i128::from(terms.iter().fold(0, |common, term| gcd(term.1.unsigned_abs(), common)));
        if common > 1 {
            for (_, coefficient) in &mut self.terms[first..] {
                *coefficient = (i128::from(*coefficient) / common) as i64;
            }
            low = low.map(|low| low.div_euclid(common) + i128::from(low % common != 0));
            high = high.map(|high| high.div_euclid(common));
        }
        self.contradictory |= low.zip(high).is_some_and(|(low, high)| low > high);
        self.forms.push(Form { terms: first..self.terms.len(), low, high });
    }

    /// Looks for an integer point, beginning at the variables' starting values.
    pub fn solve(&mut self) -> Outcome {
        if self.contradictory {
            return Outcome::Infeasible;
        }
        let width = self.starts.len();
        self.pins.clear();
        self.pins.extend(self.starts.iter().enumerate().map(|(form, &value)| Pin { form, value }));
        self.tableau.clear();
        self.tableau.resize(width * width, 0);
        self.tableau.iter_mut().step_by(width + 1).for_each(|diagonal| *diagonal = 1);
        self.point.clone_from(&self.starts);
        self.denominator = 1;
        let mut budget = TUNING.ladder.relaxations;
        match self.search(&mut budget) {
            Some(true) => Outcome::Feasible,
            Some(false) => Outcome::Infeasible,
            None => Outcome::Unknown,
        }
    }

    /// The variable's value at the point that [`Self::solve`] found to be feasible.
    pub fn value(&self, variable: usize) -> i128 {
        self.point[variable] / i128::from(self.denominator)
    }

    /// Whether there is an integer point. Here and below, `None` gives up on the whole system.
    fn search(&mut self, budget: &mut u32) -> Option<bool> {
        *budget = budget.checked_sub(1)?;
        if !self.relax()? {
            return Some(false);
        }
        let denominator = i128::from(self.denominator);
        let is_fraction = |&value: &i128| denominator != 1 && value % denominator != 0;
        let Some(variable) = self.point.iter().position(is_fraction) else { return Some(true) };
        let floor = self.point[variable].div_euclid(denominator);
        let Form { low, high, .. } = self.forms[variable];
        let (down, up) = ((low, Some(floor)), (Some(floor + 1), high));
        for bounds in if self.starts[variable] <= floor { [down, up] } else { [up, down] } {
            (self.forms[variable].low, self.forms[variable].high) = bounds;
            let found = self.search(budget);
            (self.forms[variable].low, self.forms[variable].high) = (low, high);
            if found != Some(false) {
                return found;
            }
        }
        Some(false)
    }

    /// Whether there is a rational point.
    ///
    /// A new branch may leave a pin outside its own bounds. That needs no special case: the pin is
    /// exchanged for itself, and until then it has no room outwards, which keeps refutations valid.
    fn relax(&mut self) -> Option<bool> {
        let mut pivots = 0;
        while let Some(violation) = self.first_violation()? {
            self.express(violation.target.form)?;
            let movable = self.movable_pins(violation.shortfall > 0);
            let choice = if pivots < TUNING.ladder.greedy_pivots {
                movable.max_by_key(|&(_, room)| room)
            } else {
                movable.min_by_key(|&(column, _)| self.pins[column].form)
            };
            let Some((column, _)) = choice else { return Some(false) };
            self.pivot(column, violation)?;
            pivots += 1;
        }
        Some(true)
    }

    fn first_violation(&self) -> Option<Option<Violation>> {
        for (index, form) in self.forms.iter().enumerate() {
            let mut sum = 0i128;
            for &(variable, coefficient) in &self.terms[form.terms.clone()] {
                sum = sum.checked_add(scale(self.point[variable], coefficient)?)?;
            }
            let value = match (form.low, form.high) {
                (Some(low), _) if sum < scale(low, self.denominator)? => low,
                (_, Some(high)) if sum > scale(high, self.denominator)? => high,
                _ => continue,
            };
            let shortfall = scale(value, self.denominator)?.checked_sub(sum)?;
            return Some(Some(Violation { target: Pin { form: index, value }, shortfall }));
        }
        Some(None)
    }

    /// Fills `line` with the form's coefficients on the pins.
    fn express(&mut self, form: usize) -> Option<()> {
        let width = self.pins.len();
        self.line.clear();
        self.line.resize(width, 0);
        for &(variable, coefficient) in &self.terms[self.forms[form].terms.clone()] {
            for (sum, entry) in self.line.iter_mut().zip(&self.tableau[variable * width..]) {
                *sum = sum.checked_add(entry.checked_mul(coefficient)?)?;
            }
        }
        Some(())
    }

    /// The columns whose pin can move `line` the way it must go, with the room that each has.
    fn movable_pins(&self, must_rise: bool) -> impl Iterator<Item = (usize, i128)> {
        let slopes = self.line.iter().enumerate().filter(|&(_, &slope)| slope != 0);
        slopes.filter_map(move |(column, &slope)| {
            let Pin { form, value } = self.pins[column];
            let room = if (slope > 0) == must_rise {
                self.forms[form].high.map_or(i128::MAX, |high| high.saturating_sub(value))
            } else {
                self.forms[form].low.map_or(i128::MAX, |low| value.saturating_sub(low))
            };
            (room > 0).then_some((column, room))
        })
    }

    /// Pins the violated form in place of the one in `column`, and moves the point to match.
    fn pivot(&mut self, column: usize, violation: Violation) -> Option<()> {
        let (old, new) = (self.denominator, self.line[column].checked_abs()?);
        let sign = self.line[column].signum();
        for (entries, value) in self.tableau.chunks_exact_mut(self.pins.len()).zip(&mut self.point)
        {
            let factor = entries[column].checked_mul(sign)?;
            if factor == 0 && new == old {
                continue;
            }
            for (entry, &slope) in entries.iter_mut().zip(&self.line) {
                *entry = entry.checked_mul(new)?.checked_sub(slope.checked_mul(factor)?)?;
            }
            *value = scale(*value, new)?.checked_add(scale(violation.shortfall, factor)?)?;
            if old > 1 {
                entries.iter_mut().filter(|entry| **entry != 0).for_each(|entry| *entry /= old);
                *value /= i128::from(old);
            }
            entries[column] = factor;
        }
        self.pins[column] = violation.target;
        self.denominator = new;
        Some(())
    }
}

/// `value * factor`. Most values fit in 64 bits, and then the product needs no overflow check.
#[inline]
fn scale(value: i128, factor: i64) -> Option<i128> {
    match i64::try_from(value) {
        Ok(narrow) => Some(i128::from(narrow) * i128::from(factor)),
        Err(_) => value.checked_mul(factor.into()),
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::{Outcome, Simplex};

    type Row = (Vec<(usize, i64)>, Option<i128>, Option<i128>);

    fn sum(terms: &[(usize, i64)], point: &[i128]) -> i128 {
        terms.iter().map(|&(variable, factor)| point[variable] * i128::from(factor)).sum()
    }

    fn satisfies(rows: &[Row], point: &[i128]) -> bool {
        rows.iter().all(|(terms, low, high)| {
            (low.unwrap_or(i128::MIN)..=high.unwrap_or(i128::MAX)).contains(&sum(terms, point))
        })
    }

    /// Solves for variables in `low..=high`, and checks the point if there is one.
    fn solve(
        simplex: &mut Simplex,
        (low, high): (i128, i128),
        starts: &[i128],
        rows: &[Row],
    ) -> Outcome {
        simplex.clear();
        let variables: Vec<_> =
            starts.iter().map(|&start| simplex.variable(low, high, start)).collect();
        rows.iter().for_each(|(terms, low, high)| simplex.row(terms, *low, *high));
        let outcome = simplex.solve();
        if outcome == Outcome::Feasible {
            let point: Vec<_> = variables.iter().map(|&variable| simplex.value(variable)).collect();
            assert!(point.iter().all(|value| (low..=high).contains(value)), "{point:?}");
            assert!(satisfies(rows, &point), "{rows:?} {point:?}");
        }
        outcome
    }

    /// A row that the point satisfies or narrowly misses. It may repeat a variable, or have none.
    fn row_near(point: &[i128], largest: i64, miss: i128, rng: &mut Rng) -> Row {
        let terms: Vec<_> = (0..rng.usize(..7))
            .map(|_| (rng.usize(..point.len()), rng.i64(-largest..=largest)))
            .collect();
        let value = sum(&terms, point) + rng.i128(-miss..=miss);
        let (low, high) = (value - rng.i128(0..3), value + rng.i128(0..3));
        (terms, rng.bool().then_some(low), rng.bool().then_some(high))
    }

    #[test]
    fn small_systems_agree_with_brute_force_and_are_rarely_unknown() {
        let (mut rng, mut simplex) = (Rng::with_seed(1), Simplex::default());
        let mut counts = [0; 3];
        for _ in 0..20_000 {
            // A distant origin takes the arithmetic beyond 64 bits.
            let (width, origin) = (rng.u32(1..=4), if rng.bool() { -2 } else { 1 << 90 });
            let point = |code: u32| -> Vec<i128> {
                (0..width).map(|digit| origin + i128::from(code / 5u32.pow(digit) % 5)).collect()
            };
            let (centre, start, largest) = (point(rng.u32(..)), point(rng.u32(..)), rng.i64(1..=7));
            let rows: Vec<_> =
                (0..rng.usize(..8)).map(|_| row_near(&centre, largest, 3, &mut rng)).collect();
            let outcome = solve(&mut simplex, (origin, origin + 4), &start, &rows);
            if outcome == Outcome::Infeasible {
                assert!(
                    !(0..5u32.pow(width)).any(|code| satisfies(&rows, &point(code))),
                    "{rows:?}"
                );
            }
            counts[outcome as usize] += 1;
        }
        let [feasible, infeasible, unknown] = counts;
        assert!(feasible > 5000 && infeasible > 5000 && unknown < 20, "{counts:?}");
    }

    #[test]
    fn a_planted_point_among_twenty_variables_is_never_refuted() {
        let (mut rng, mut simplex) = (Rng::with_seed(2), Simplex::default());
        let mut unknown = 0;
        for _ in 0..500 {
            let planted: Vec<_> = (0..20).map(|_| rng.i128(1..=50)).collect();
            let rows: Vec<_> = (0..60).map(|_| row_near(&planted, 1, 0, &mut rng)).collect();
            let outcome = solve(&mut simplex, (1, 50), &[1; 20], &rows);
            assert_ne!(outcome, Outcome::Infeasible, "{rows:?}");
            unknown += u32::from(outcome == Outcome::Unknown);
        }
        assert!(unknown < 10, "{unknown}");
    }

    #[test]
    fn a_variable_that_no_row_moves_keeps_its_start() {
        let mut simplex = Simplex::default();
        solve(&mut simplex, (1, 50), &[7, 20], &[(vec![(1, 1)], Some(23), None)]);
        assert_eq!((simplex.value(0), simplex.value(1)), (7, 23));
    }

    #[test]
    fn parity_refutes_a_row_over_huge_ranges() {
        let odd = (vec![(0, 2), (1, -4)], Some(1), Some(1));
        assert_eq!(
            solve(&mut Simplex::default(), (0, 1 << 64), &[0, 0], &[odd]),
            Outcome::Infeasible
        );
    }

    #[test]
    fn overflow_is_unknown() {
        let row = (vec![(0, i64::MAX), (1, i64::MIN)], Some(0), None);
        let outcome = solve(&mut Simplex::default(), (0, 1 << 99), &[1 << 99; 2], &[row]);
        assert_eq!(outcome, Outcome::Unknown);
    }
}
