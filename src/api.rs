//! The library's public face: load a program, configure an exploration, run it, read the findings.

use std::ffi::OsStr;
use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::campaign::{self, Checkpoint, Discard};
use crate::config::Job;
use crate::engine::{self, Search};
use crate::machine::Kind;
use crate::os::{Launch, MOST_UNKNOWN_BYTES, Stdin, Unknowns};
use crate::program::Program;
use crate::report::{Summary, Verdict, describe};
use crate::strategy::Techniques;

/// Why a program could not be loaded or explored. It displays the cause and the next step.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// A program, and how to explore it. Until told otherwise it has an empty stdin, the default checks
/// and techniques of `rvase explore`, and no limit on time.
#[derive(Clone)]
#[must_use]
pub struct Explorer(Job);

impl Explorer {
    /// Loads a 64-bit RISC-V executable.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let program =
            Program::load(path).map_err(|error| Error(format!("{}: {error}", path.display())))?;
        let launch = Launch::new(Arc::new(program), path.as_os_str().as_bytes());
        Ok(Self(Job {
            techniques: Techniques::automatic(),
            ..Job::new(launch, Unknowns::default())
        }))
    }

    /// Makes stdin any bytes of any of these lengths.
    pub fn sym_stdin(mut self, lengths: RangeInclusive<usize>) -> Self {
        self.0.unknowns.stdin = Stdin::Unknown(lengths);
        self
    }

    /// Appends an argument of up to `length` unknown bytes. These follow the known arguments.
    pub fn sym_arg(mut self, length: usize) -> Self {
        self.0.unknowns.args.push(length);
        self
    }

    /// Lets the program see a file of `length` unknown bytes.
    pub fn sym_file(mut self, name: impl Into<String>, length: usize) -> Self {
        self.0.unknowns.files.push((name.into(), length));
        self
    }

    /// Appends a known argument.
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.0.launch.args.push(arg.as_ref().as_bytes().to_vec());
        self
    }

    /// Says where a dynamic program's loader and libraries are.
    pub fn sysroot(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.launch.sysroot = Some(folder.into());
        self
    }

    /// Makes it a finding to reach a function, `FILE:LINE` or `0xADDRESS`, and steers towards it.
    pub fn target(mut self, place: impl Into<String>) -> Self {
        self.0.launch.targets.push(place.into());
        self.0.search = Search::Target;
        self
    }

    /// Stops after this time, with the results so far.
    pub fn max_time(mut self, time: Duration) -> Self {
        self.0.max_time = Some(time);
        self
    }

    /// Stops when the whole process holds this many bytes. The default is 4 GiB.
    pub fn max_memory(mut self, bytes: u64) -> Self {
        self.0.launch.memory_limit = bytes;
        self
    }

    /// Explores on this many threads.
    pub fn jobs(mut self, threads: usize) -> Self {
        self.0.jobs = threads.clamp(1, 1024);
        self
    }

    /// Stops at the first finding.
    pub fn exit_on_error(mut self) -> Self {
        self.0.exit_on_error = true;
        self
    }

    /// Explores until every path has ended or a budget is spent. Nothing is written to disk.
    pub fn explore(&self) -> Result<Exploration, Error> {
        if !self.0.unknowns.have_valid_sizes() {
            return Err(Error(format!(
                "an unknown input needs a length from 0 to {MOST_UNKNOWN_BYTES}"
            )));
        }
        let (job, never) = (self.0.clone(), AtomicBool::new(false));
        let results =
            campaign::explore(job, Checkpoint::fresh(), Box::new(Discard), &never, |_| {})
                .map_err(|error| Error(error.to_string()))?;
        let summary = Summary::new(&self.0, &results);
        Ok(Exploration { summary, findings: results.findings.into_iter().map(Finding).collect() })
    }
}

/// What an exploration has shown.
pub struct Exploration {
    summary: Summary,
    findings: Vec<Finding>,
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

    /// The summary that `rvase explore --json` prints, with the counts and the reasons for doubt.
    pub fn to_json(&self) -> String {
        self.summary.to_json()
    }
}

/// A bug, with an input that a concrete run has confirmed. It displays its kind and place.
pub struct Finding(engine::Finding);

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
        self.0.case.input.files.iter().find(|file| file.0 == name).map(|file| &file.1[..])
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&describe(&self.0.case.outcome))
    }
}
