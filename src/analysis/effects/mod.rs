//! What a piece of code may write, by abstract execution from the state that the guest is in.
//!
//! A binary has no types for a points-to analysis to lean on, but here its arguments and memory are
//! at hand. So the piece is run on bounds in place of values. Both sides of an undecided branch are
//! followed and joined where they meet, calls are followed with their exact return address, and
//! loops are unrolled for as long as that is affordable, and then widened.
//!
//! The result covers every path that comes to the end of the piece. Paths that fault, trap or exit
//! do not. One thing is assumed: a pointer into a heap block, plus an index with no known bound,
//! stays in that block.

mod address;
mod allocation;
mod arithmetic;
mod control;
mod execute;
mod fresh;
mod join;
mod library;
mod loops;
mod memory;
mod narrow;
mod overlay;
mod piece;
mod report;
mod schedule;
mod set;
mod state;
mod strings;
mod subject;
#[cfg(test)]
mod tests;
mod widen;
mod word;

pub use subject::{Allocation, Allows, Extent, Length, Start, Subject, Summary};

use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use crate::expr::{TermId, Value};
use crate::isa::Reg;
use memory::Load;
use word::Word;

/// Where the piece ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    /// The current function returns.
    Return,
    /// Control comes to this address in the current frame, after at least one instruction.
    Reaches(u64),
}

#[derive(Clone, Debug)]
pub struct Effects {
    /// Those that may end up different, each with its value if that is certain.
    pub registers: Vec<(Reg, Option<u64>)>,
    /// Likewise, disjoint and ascending. The stack below the final `sp` is left out, and so are the
    /// blocks that the piece allocates.
    pub memory: Vec<(Range<u64>, Option<Vec<u8>>)>,
    /// The existing heap blocks that may be freed or reallocated.
    pub frees: Vec<u64>,
    /// Whether it may read input, draw values, or change the process otherwise. Printing to the
    /// console does not count.
    pub uses_system: bool,
    pub changes_float_flags: bool,
    /// How many abstract steps were spent.
    pub work: u64,
}

/// Why a state goes no further.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Halt {
    /// None of its paths does.
    Dead,
    /// It may do anything, which ends the analysis.
    Lost,
}

type Outcome<T = ()> = Result<T, Halt>;

struct Analysis<'a> {
    subject: &'a mut dyn Subject,
    start: Start,
    until: Until,
    words: word::Words,
    terms: HashMap<TermId, Word>,
    /// Terms of the real memory, as loads have extended them.
    loaded: HashMap<(Value, Load), Word>,
    /// What a load from any of these unwritten addresses may give.
    tables: HashMap<(piece::Piece, Load), set::Set>,
    sites: HashMap<u64, control::Site>,
    /// By slot, the greatest size of a block that the piece allocates.
    blocks: Vec<u64>,
    frames: Vec<schedule::Frame>,
    /// The heads of the loops that unrolling has not seen the end of.
    long_loops: HashSet<u64>,
    widenings: u32,
    bounds: widen::Bounds,
}

impl Effects {
    /// None if the analysis loses track or runs out of fuel, or no path comes to the end.
    pub fn of(subject: &mut dyn Subject, start: Start, until: Until) -> Option<Self> {
        let spare = subject.extent(fresh::AREA.start);
        if spare.allows != Allows::Nothing || spare.range.end < fresh::AREA.end {
            return None;
        }
        let mut analysis = Analysis {
            subject,
            start,
            until,
            words: word::Words::default(),
            terms: HashMap::new(),
            loaded: HashMap::new(),
            tables: HashMap::new(),
            sites: HashMap::with_capacity(64),
            blocks: vec![0],
            frames: Vec::new(),
            long_loops: HashSet::new(),
            widenings: 0,
            bounds: widen::Bounds::default(),
        };
        let first = analysis.first_state();
        let mut last = analysis.run(first.clone()).ok()?;
        analysis.report(&first, &mut last)
    }
}
