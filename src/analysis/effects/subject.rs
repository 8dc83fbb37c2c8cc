//! What the analysis needs to know of the guest.

use std::ops::Range;
use std::rc::Rc;

use crate::analysis::Flow;
use crate::expr::{self, Value};
use crate::isa::{Insn, Reg, Size};

/// A guest that stands still.
pub trait Subject {
    fn register(&self, register: Reg) -> Value;

    /// The bytes at `address`, zero-extended, with no check.
    fn peek(&mut self, address: u64, size: Size) -> Value;

    /// Bounds that hold on the current path.
    fn range(&self, value: Value) -> expr::Range;

    /// If `value` is a choice, as between the pointers of merged paths: a range for each arm.
    fn arms(&self, value: Value) -> Vec<expr::Range>;

    fn extent(&self, address: u64) -> Extent;

    /// The starts of the live heap blocks from `low` to `high`.
    fn blocks(&self, low: u64, high: u64) -> Vec<u64>;

    fn is_executable(&self, address: u64) -> bool;

    fn instruction(&mut self, pc: u64) -> Option<Insn>;

    /// As [`Flows::of`](crate::analysis::Flows::of).
    fn flow(&mut self, entry: u64, pc: u64) -> Rc<Flow>;

    /// What happens in place of the function at `pc`.
    fn function(&self, pc: u64) -> Option<Summary>;

    /// `arguments` are the first three, where they are certain.
    fn system_call(&self, number: u64, arguments: [Option<u64>; 3]) -> Summary;

    fn breakpoint(&self) -> Summary;

    /// If the C stream, or else `stdout`, leads to the console: the places that say so.
    fn console(&mut self, stream: Option<u64>) -> Option<Vec<(u64, Size)>>;
}

pub struct Start {
    pub pc: u64,
    /// A guess at the entry of the current function.
    pub entry: u64,
    pub return_to: Option<u64>,
    pub stack: Range<u64>,
    /// The least size that the allocator refuses.
    pub too_large: u64,
    /// The function whose real code does the refusing, when both its arguments are all ones.
    pub refuser: u64,
}

/// A stretch of addresses that all fare alike.
pub struct Extent {
    pub range: Range<u64>,
    pub allows: Allows,
    /// Whether it is one heap block.
    pub is_block: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Allows {
    Nothing,
    Reading,
    Writing,
}

/// What a library model or a system call does. A `u8` is the index of an argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Summary {
    /// Anything, or something that must not be skipped.
    Opaque,
    /// The path ends.
    Ends,
    /// It only returns this, or if None, anything.
    Returns(Option<u64>),
    /// It returns a new unknown, or changes the process in another way.
    Draws {
        is_float: bool,
    },
    /// As `Draws`, and it may fill a buffer, which may be null.
    Inputs {
        buffer: u8,
        length: Length,
    },
    /// The `read` call.
    Reads,
    /// The `write` call, on the console.
    Writes,
    /// If the stream is the console it only returns something, and otherwise the real code runs.
    Prints {
        stream: Option<u8>,
        format: Option<u8>,
    },
    /// The real code runs.
    Declines,
    Allocates(Allocation),
    Frees,
    Copies {
        returns_end: bool,
    },
    /// It copies a string, and returns its start or its end.
    CopiesString {
        returns_end: bool,
    },
    /// It fills as many bytes as its third argument says from a string, and returns a pointer there.
    PadsString {
        returns_end: bool,
    },
    Fills,
    /// It returns the length of a string.
    Measures {
        limit: Option<u8>,
    },
    /// It returns the length of a prefix of a string.
    Spans,
    /// It returns null, or a pointer into a string.
    FindsInString,
    /// It returns null, or a pointer to a byte.
    Finds {
        limit: Option<u8>,
    },
    Compares,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Length {
    Argument(u8),
    Bytes(u64),
}

/// By the function whose arguments it takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Allocation {
    Malloc,
    Calloc,
    Realloc,
    Memalign,
}
