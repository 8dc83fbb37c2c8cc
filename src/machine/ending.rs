//! Every way that a path can end.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{EnumMessage, IntoStaticStr, VariantArray};

use super::Proof;
use crate::expr::Value;

#[derive(Clone, Debug)]
pub enum Ending {
    /// The program exited with this status.
    Exit(Value),
    Fault(Fault),
    /// The program itself ruled the path out, by an assumption.
    Excluded,
    /// We cannot say how the path goes on. This is never a bug of the program.
    Incomplete(Reason),
}

impl Ending {
    pub fn proof(&self) -> Option<Proof> {
        if let Self::Fault(fault) = self { fault.proof } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: Kind,
    /// None where hardware would carry on.
    pub signal: Option<Signal>,
    pub detail: String,
    /// For an access to memory that is not mapped so, the first bad byte.
    pub address: Option<u64>,
    pub object: Option<Object>,
    /// For a heap block: the backtraces of the calls that made it and that freed it.
    pub allocated: Vec<u64>,
    pub freed: Vec<u64>,
    /// What a replay must be told, to see this fault.
    pub proof: Option<Proof>,
}

/// The variable or heap block that a fault is about.
#[derive(Clone, Debug, Serialize)]
pub struct Object {
    pub name: Option<String>,
    pub size: u64,
    /// Of the first byte that is at fault.
    pub offset: i64,
}

impl Fault {
    pub fn new(kind: Kind, signal: Option<Signal>, detail: impl Into<String>) -> Self {
        let (address, object, allocated, freed, proof) = Default::default();
        Self { kind, signal, detail: detail.into(), address, object, allocated, freed, proof }
    }
}

/// A kind of bug, and the check that finds it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    EnumMessage,
    IntoStaticStr,
    VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// A read or write that the mappings do not allow
    InvalidAccess,
    /// An access outside a heap block
    HeapOverflow,
    /// An access to a freed block
    UseAfterFree,
    /// A second free, or one of an address that is not a block
    InvalidFree,
    /// An integer division or remainder by zero
    DivisionByZero,
    /// An abort, a failed assertion, or another fatal signal that the program sends itself
    Abort,
    /// An ebreak or unimp instruction
    Trap,
    /// A jump to something that is not code, or a return through an overwritten address
    BadJump,
    /// An access past the end of the stack
    StackOverflow,
    /// An exit status other than 0
    NonzeroExit,
    /// A target, or reach_error
    Reached,
    /// An access outside the stack variable that its pointer came from
    StackBufferOverflow,
    /// An access outside the global variable or constant table that its pointer came from
    GlobalOverflow,
    /// An access to a variable of a call that has returned
    UseAfterReturn,
    /// A never-written value decides a branch, an address, a jump or what a system call gets
    Uninitialized,
    /// memcpy, strcpy or their kin on ranges that overlap
    OverlappingCopy,
    /// A heap block that nothing points to at exit
    Leak,
    /// A state that repeats, with no input left to change it
    EndlessLoop,
}

impl Kind {
    pub(crate) const HEAP: [Self; 3] = [Self::HeapOverflow, Self::UseAfterFree, Self::InvalidFree];
    /// Those that rest on the habits of C compilers.
    pub(crate) const SHADOWED: [Self; 4] = [
        Self::StackBufferOverflow,
        Self::GlobalOverflow,
        Self::UseAfterReturn,
        Self::Uninitialized,
    ];
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.into())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checks(u32);

impl Checks {
    #[inline]
    pub fn has(self, kind: Kind) -> bool {
        self.0 >> kind as u32 & 1 == 1
    }

    /// Whether any of them is about heap blocks.
    pub fn has_heap(self) -> bool {
        let others = [Kind::Leak, Kind::Uninitialized];
        Kind::HEAP.into_iter().chain(others).any(|kind| self.has(kind))
    }

    /// Whether any of them must know just which bytes a string function touches.
    pub fn has_memory(self) -> bool {
        use Kind::{GlobalOverflow, OverlappingCopy, StackBufferOverflow, UseAfterReturn};
        let others = [StackBufferOverflow, GlobalOverflow, UseAfterReturn, OverlappingCopy];
        self.has_heap() || others.into_iter().any(|kind| self.has(kind))
    }

    pub fn iter(self) -> impl Iterator<Item = Kind> {
        Kind::VARIANTS.iter().copied().filter(move |&kind| self.has(kind))
    }
}

impl FromIterator<Kind> for Checks {
    fn from_iter<I: IntoIterator<Item = Kind>>(kinds: I) -> Self {
        Self(kinds.into_iter().fold(0, |bits, kind| bits | 1 << kind as u32))
    }
}

/// A signal, by its number on Linux.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signal(pub u8);

impl Signal {
    pub const ILL: Self = Self(4);
    pub const TRAP: Self = Self(5);
    pub const ABRT: Self = Self(6);
    pub const BUS: Self = Self(7);
    pub const FPE: Self = Self(8);
    pub const SEGV: Self = Self(11);
    pub const PIPE: Self = Self(13);
    pub const XFSZ: Self = Self(25);
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM \
            STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";
        match NAMES.split(' ').nth(usize::from(self.0).wrapping_sub(1)) {
            Some(name) => write!(f, "SIG{name}"),
            None => write!(f, "SIG{}", self.0),
        }
    }
}

/// Why a path was left unfinished. Where there is a text, it names the thing in question.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    MaxTime,
    MaxMemory,
    MaxSteps,
    SolverTimeout,
    Interrupted,
    ExitOnError,
    /// The path was put in a work unit.
    Split,
    /// An unknown value had too many possibilities to follow them all.
    Concretized(String),
    UnsupportedInstruction(String),
    UnsupportedSyscall(String),
    /// Only in the checkpoints of format 1, whose runs followed no handler.
    SignalHandler(String),
    /// Firmware has used an address at which there may be a device.
    UnmappedDevice(String),
    /// The dynamic loader gave up, with this message.
    Loader(String),
    /// A candidate bug whose input did not lead to it when run concretely.
    Unconfirmed(String),
    /// The path went past skipped code, which has not been run in full.
    Skipped,
    /// A decision depends on too long a chain of operations on unknown values.
    TermDepth,
    /// Too many calls have not returned.
    CallDepth,
    /// The path can tell where the arguments lie. A prover starts it over, so no user sees this.
    Layout,
}

impl Reason {
    pub fn name(&self) -> &'static str {
        match self {
            Self::MaxTime => "max-time",
            Self::MaxMemory => "max-memory",
            Self::MaxSteps => "max-steps",
            Self::SolverTimeout => "solver-timeout",
            Self::Interrupted => "interrupted",
            Self::ExitOnError => "exit-on-error",
            Self::Split => "split",
            Self::Concretized(_) => "concretized",
            Self::UnsupportedInstruction(_) => "unsupported-instruction",
            Self::UnsupportedSyscall(_) => "unsupported-syscall",
            Self::SignalHandler(_) => "signal-handler",
            Self::UnmappedDevice(_) => "unmapped-device",
            Self::Loader(_) => "loader",
            Self::Unconfirmed(_) => "unconfirmed",
            Self::Skipped => "skipped",
            Self::TermDepth => "term-depth",
            Self::CallDepth => "call-depth",
            Self::Layout => "layout",
        }
    }

    pub fn detail(&self) -> Option<&str> {
        match self {
            Self::Concretized(what)
            | Self::UnsupportedInstruction(what)
            | Self::UnsupportedSyscall(what)
            | Self::SignalHandler(what)
            | Self::UnmappedDevice(what)
            | Self::Loader(what)
            | Self::Unconfirmed(what) => Some(what),
            _ => None,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())?;
        self.detail().map_or(Ok(()), |detail| write!(f, " ({detail})"))
    }
}
