//! The ways to spend a slice of work.

pub mod fuzz;
pub mod role;

pub use fuzz::Fuzz;
pub use role::{Prune, Techniques};
