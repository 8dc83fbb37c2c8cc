//! The emulated machine: registers, memory and the interpreter, with the checks on them.
//!
//! [`Machine::run`] goes on until there is something to report. An instruction that needs a
//! decision stops *before* it has any effect, and is simply executed again on each side of the
//! fork, where the same question then has only one answer. System calls and library models follow
//! the same rule, so no half-done operation is ever part of a state.

mod access;
mod address;
mod calls;
mod cells;
mod choice;
mod code;
mod compiled;
mod contents;
mod context;
mod coverage;
mod ending;
mod excerpt;
mod execute;
mod float;
mod follow;
mod footprint;
mod hart;
mod heap;
mod inspect;
mod keys;
mod layout;
mod leaks;
mod members;
mod memory;
mod merge;
mod modules;
mod moment;
mod repeat;
mod run;
mod shadow;
mod skip;
mod stacks;
mod strings;
#[cfg(test)]
mod tests;
mod threaded;
mod trace;
mod tripwires;
mod vector;

pub use access::Access;
pub use cells::{Cell, Spot};
pub use choice::{Cause, Fork};
pub use compiled::Compiling;
pub use context::Context;
pub use coverage::{Coverage, Item as Covered};
pub use ending::{Checks, Ending, Fault, Kind, Object, Reason, Signal};
pub use excerpt::{Excerpt, Word};
pub use follow::Following;
pub use footprint::{Touch, words};
pub use hart::Hart;
pub use heap::AREA as HEAP_AREA;
pub use layout::WINDOWS as MAPPING_WINDOWS;
pub use memory::{Byte, PAGE};
pub use merge::{Difference, Location, Merging, Obstacle, differing_parts};
pub use modules::{Module, Modules};
pub use repeat::Picture;
pub use run::{Event, Observer};
pub use shadow::{Proof, Shadow, Tag};
pub use strings::MOST_CELLS;
pub use vector::LENGTHS as VECTOR_LENGTHS;

use crate::decide::Solver;
use crate::expr::TermId;

/// Why an operation did not complete.
pub enum Stop {
    Fork(Box<Fork>),
    End(Box<Ending>),
    /// It depends on this term, which mentions the result of skipped code.
    Needs(TermId, Cause),
    /// A function that may be skipped is about to run or may just have returned, or an input that
    /// is awaited is about to be used.
    Call,
}

impl From<Ending> for Stop {
    fn from(ending: Ending) -> Self {
        Self::End(Box::new(ending))
    }
}

impl From<Reason> for Stop {
    fn from(reason: Reason) -> Self {
        Ending::Incomplete(reason).into()
    }
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Ending::Fault(fault).into()
    }
}

pub type Step<T = ()> = Result<T, Stop>;

pub struct Machine {
    pub solver: Solver,
    pub modules: Modules,
    pub checks: Checks,
    /// What this machine has executed, on any path.
    pub coverage: Coverage,
    /// Whether a misaligned access is a fault, as in selfie's own emulator.
    pub needs_alignment: bool,
    /// Whether the program switches between stacks of its own, and moves them, as Go does.
    pub has_moving_stacks: bool,
    /// Set with such an [`Event::Stopped`], which may hide an [`Event::Paused`].
    pub has_stopped_between_blocks: bool,
    /// Of one vector register.
    pub vector_bytes: u64,
    /// The bytes of guest memory at which a path is given up.
    pub memory_limit: u64,
    pub compiling: Compiling,
    /// Whether paths must be told apart. If not, compiled code does not keep the route.
    pub may_fork: bool,
    /// The [work](crate::tuning) that no count of instructions or questions shows.
    pub overhead: u64,
    pub footprint: footprint::Footprint,
    /// Whether the running path may be in states that no input leads to.
    pub is_widened: bool,
    /// Whether it has passed over code, which might have turned its inputs away.
    pub has_gaps: bool,
    pub following: Option<Following>,
    pub keys: keys::Keys,
    pub tripwires: tripwires::Tripwires,
    core: Box<threaded::Core>,
    code: code::Code,
    layout: layout::Layout,
    heap: heap::Heap,
    strings: strings::Strings,
    journal: Vec<trace::Change>,
    growth: trace::Growth,
}

impl Machine {
    pub fn new(solver: Solver, checks: Checks) -> Self {
        Self {
            solver,
            modules: Modules::default(),
            checks,
            coverage: Coverage::default(),
            needs_alignment: false,
            has_moving_stacks: false,
            has_stopped_between_blocks: false,
            vector_bytes: VECTOR_LENGTHS[0] / 8,
            memory_limit: u64::MAX,
            compiling: Compiling::Nothing,
            may_fork: true,
            overhead: 0,
            footprint: Default::default(),
            is_widened: false,
            has_gaps: false,
            following: None,
            keys: Default::default(),
            tripwires: Default::default(),
            core: Box::default(),
            code: code::Code::default(),
            layout: layout::Layout::default(),
            heap: heap::Heap::default(),
            strings: Default::default(),
            journal: Vec::new(),
            growth: Default::default(),
        }
    }

    /// Has origins and unwritten bits followed, if a check needs them. Nothing must have run yet.
    pub fn keep_shadows(&mut self) {
        let kinds = Kind::SHADOWED.into_iter().chain([Kind::HeapOverflow]);
        self.core.shadows.is_on = kinds.into_iter().any(|kind| self.checks.has(kind));
    }

    #[inline]
    pub fn hart(&self) -> &Hart {
        &self.core.hart
    }

    #[inline]
    pub fn hart_mut(&mut self) -> &mut Hart {
        &mut self.core.hart
    }
}
