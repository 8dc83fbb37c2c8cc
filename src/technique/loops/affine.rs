//! The linear equations among a loop's variables (after Karr).
//!
//! Each is a row of coefficients whose product with every step that a turn has been seen to make is
//! zero. So it is a sum that the loop does not change.

use num_integer::gcd;

use crate::tuning::TUNING;

#[derive(Clone)]
pub struct Equations(pub Vec<Vec<i64>>);

impl Equations {
    /// That no variable changes.
    pub fn strongest(variables: usize) -> Self {
        let row = |own: usize| (0..variables).map(|at| i64::from(at == own)).collect();
        Self((0..variables).map(row).collect())
    }

    /// Keeps the combinations of rows that `step` leaves unchanged.
    pub fn admit(&mut self, step: &[i64]) {
        let product = |row: &[i64]| -> i128 {
            row.iter().zip(step).map(|(&a, &b)| i128::from(a) * i128::from(b)).sum()
        };
        let broken = (0..self.0.len()).filter(|&at| product(&self.0[at]) != 0);
        let Some(at) = broken.min_by_key(|&at| product(&self.0[at]).abs()) else { return };
        let pivot = self.0.remove(at);
        let combined = |row: &Vec<i64>| {
            let (own, other) = (product(&pivot), product(row));
            let entry = |(&a, &b): (&i64, &i64)| own * i128::from(a) - other * i128::from(b);
            let row: Vec<i128> = row.iter().zip(&pivot).map(entry).collect();
            let divisor = row.iter().fold(0, |divisor, &entry| gcd(divisor, entry)).max(1);
            let is_small = |entry: &i64| entry.unsigned_abs() <= TUNING.loops.coefficient;
            row.iter().map(|it| i64::try_from(it / divisor).ok().filter(is_small)).collect()
        };
        self.0 = self.0.iter().filter_map(combined).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_kinds_of_step_leave_one_equation_of_three_variables() {
        let mut equations = Equations::strongest(3);
        [[1, 1, 2], [1, 2, 1], [2, 3, 3]].iter().for_each(|step| equations.admit(step));
        assert!(equations.0 == [[3, -1, -1]] || equations.0 == [[-3, 1, 1]]);
    }
}
