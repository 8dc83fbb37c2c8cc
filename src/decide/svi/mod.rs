//! Strided value intervals (SVI): exact sets of machine words.
//!
//! ⟨a, b, s⟩ is a, a + s, … up to b. An interval that wraps around the word is stored as two that
//! do not, so a [`Set`] is a sorted list in which each interval ends before the next begins.
//!
//! A set never approximates. An operation gives exactly the possible values, or `None` when it
//! cannot do so in a few hundred intervals, and the question then moves up the ladder. Some regular
//! sets are out of reach, because their intervals would interleave: `x % 10 == 1` is one interval
//! over any range, but `x % 10 < 2` needs one for every ten values.

mod arithmetic;
mod bitwise;
mod divide;
mod interval;
mod orbit;
mod rule;
mod set;
mod sum;
#[cfg(test)]
mod tests;
mod union;

pub use interval::Interval;
pub use rule::Rule;
pub use set::Set;
pub use union::MAX_INTERVALS;
