//! The ways to cover many paths without walking each.

pub mod chop;
pub mod merge;
pub mod prune;

pub use chop::{Counts as SkipCounts, Plan};
pub use merge::{Merge, Refusal};
