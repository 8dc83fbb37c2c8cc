//! What can be read off a program's code without running it.

mod distance;
mod effects;
mod flow;
mod hammock;
mod liveness;
mod order;
mod pointers;

pub use distance::Distances;
pub use effects::{Allocation, Allows, Effects, Extent, Length, Start, Subject, Summary, Until};
pub use flow::{Flow, Flows, Transfer};
pub use hammock::Hammock;
pub use liveness::{Place, is_live};
pub use order::Rank;
pub use pointers::{Address, Base, Function, Pointers, Purpose, Use};

use crate::isa::Insn;

/// The instructions of an address space.
pub trait Code {
    fn instruction(&mut self, pc: u64) -> Option<Insn>;

    /// Whether a symbol says that a function starts at `pc`.
    fn starts_function(&self, pc: u64) -> bool;
}
