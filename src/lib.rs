//! rvase is a symbolic emulator for RISC-V binaries: it finds the inputs that crash a program, or
//! shows that there are none. [`Explorer`] does that from Rust; [`main`] is the `rvase` command.
//!
//! ```
//! use rvase::{Explorer, Kind, Verdict};
//!
//! let exploration = Explorer::load("selfie-programs/bin/password")?.sym_stdin(4..=4).explore()?;
//! assert_eq!(exploration.verdict(), Verdict::Bugs);
//!
//! let finding = exploration.findings().next().unwrap();
//! assert_eq!((finding.kind(), finding.stdin()), (Kind::InvalidAccess, &b"open"[..]));
//! # Ok::<(), rvase::Error>(())
//! ```

#![warn(missing_docs)]

// Each module uses only those declared before it. `docs/architecture.md` is a tour of them.

mod text;

mod tuning;

mod disk;

mod isa;

mod program;

mod expr;

mod trail;

mod decide;

mod analysis;

mod machine;

mod os;

mod config;

mod engine;

mod technique;

mod strategy;

mod campaign;

mod report;

mod debugger;

mod table;

mod cli;

mod api;

pub use api::{Error, ErrorKind, Event, Exploration, Explorer, Finding, Progress};
pub use cli::main;
pub use config::{Merge, Prune, Search};
pub use decide::{Layer, Mode as Solver};
pub use machine::Kind;
pub use report::Verdict;

#[cfg(fuzzing)]
pub mod fuzzing;
