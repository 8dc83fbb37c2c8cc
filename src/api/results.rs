//! What an exploration tells its caller, as it goes and at its end.

use std::time::Duration;

use crate::campaign::Results;
use crate::engine;
use crate::machine::Kind;
use crate::os::Slot;
use crate::report::{Summary, Verdict, describe};

/// What [`Explorer::explore_with`](super::Explorer::explore_with) reports.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// How the run stands. It comes many times a second.
    Progress(Progress),
    /// A new finding. Each comes once.
    Finding(&'a Finding),
}

/// How far an exploration has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Since it started.
    pub elapsed: Duration,
    /// The paths that have run to their end.
    pub paths: u64,
    /// The paths that have yet to.
    pub open_paths: u64,
    /// The distinct instructions that have been executed.
    pub covered_instructions: u64,
    /// The inputs that the fuzzer has run.
    pub executions: u64,
}

impl Progress {
    pub(super) fn new(results: &Results) -> Self {
        Self {
            elapsed: results.elapsed,
            paths: results.tally.work.paths,
            open_paths: results.open,
            covered_instructions: results.covered_instructions,
            executions: results.tally.executions,
        }
    }
}

/// What an exploration has shown.
pub struct Exploration {
    pub(super) summary: Summary,
    pub(super) findings: Vec<Finding>,
    pub(super) progress: Progress,
}

impl Exploration {
    /// Whether there are bugs, provably none, or neither is known.
    pub fn verdict(&self) -> Verdict {
        self.summary.verdict
    }

    /// Whether every value of the declared inputs is accounted for.
    pub fn is_complete(&self) -> bool {
        self.summary.complete
    }

    /// The bugs, in the order in which they were found.
    pub fn findings(&self) -> impl ExactSizeIterator<Item = &Finding> {
        self.findings.iter()
    }

    /// The checks that were in force. One that cannot work on the program is not among them.
    pub fn checks(&self) -> &[Kind] {
        &self.summary.scope.checks
    }

    /// The counts at its end.
    pub fn progress(&self) -> Progress {
        self.progress
    }

    /// The summary that `rvase explore --json` prints, with the counts and the reasons for doubt.
    pub fn to_json(&self) -> String {
        self.summary.to_json()
    }
}

/// A bug, with an input that a concrete run has confirmed. It displays its kind and place.
pub struct Finding(pub(super) engine::Finding);

impl Finding {
    /// Which check has failed.
    pub fn kind(&self) -> Kind {
        self.0.kind
    }

    /// The innermost function of the program's own, if it has a symbol.
    pub fn function(&self) -> Option<&str> {
        self.0.place.function.as_deref()
    }

    /// The source file and line, if the program was compiled with `-g`.
    pub fn source(&self) -> Option<(&str, u32)> {
        self.0.place.file.as_deref().zip(self.0.place.line)
    }

    /// The bytes on stdin.
    pub fn stdin(&self) -> &[u8] {
        &self.0.case.input.stdin
    }

    /// The arguments of [`Explorer::sym_arg`], in order.
    pub fn args(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.0.case.input.args.iter().map(Vec::as_slice)
    }

    /// The contents of a file of [`Explorer::sym_file`].
    pub fn file(&self, name: &str) -> Option<&[u8]> {
        self.slot(&Slot::File(name.to_owned()))
    }

    /// The unknown arguments of a call, end to end.
    pub fn arguments(&self) -> Option<&[u8]> {
        let files = &self.0.case.input.files;
        files.iter().find(|(slot, _)| *slot == Slot::Arguments).map(|(_, bytes)| &bytes[..])
    }

    /// What a peer of [`Explorer::sym_socket`] sends. They are numbered from 1.
    pub fn socket(&self, number: usize) -> Option<&[u8]> {
        self.slot(&Slot::Socket(number))
    }

    /// The value of a variable of [`Explorer::sym_env`].
    pub fn variable(&self, name: &str) -> Option<&[u8]> {
        self.slot(&Slot::Env(name.to_owned()))
    }

    fn slot(&self, slot: &Slot) -> Option<&[u8]> {
        self.0.case.input.files.iter().find(|file| file.0 == *slot).map(|file| &file.1[..])
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&describe(&self.0.case.outcome))
    }
}
