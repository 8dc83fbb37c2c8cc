//! The options that say how a program is started, shared by `explore` and `run`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;

use super::values;
use crate::machine::Kind;
use crate::os::Launch;
use crate::program::Program;

#[derive(Args)]
pub struct Start {
    /// A 64-bit RISC-V executable
    #[arg(index = 1, required = true)]
    pub program: Option<PathBuf>,
    /// Arguments for the program
    #[arg(index = 2, last = true)]
    pub args: Vec<OsString>,
    /// Let the program read beneath DIR (in `run`, write too)
    #[arg(long = "dir", value_name = "DIR", help_heading = "Environment")]
    pub dirs: Vec<PathBuf>,
    /// Where a dynamic program's loader and libraries are [default: the system's cross sysroot]
    #[arg(long, value_name = "DIR", help_heading = "Environment")]
    pub sysroot: Option<PathBuf>,
    /// Turn a check on
    #[arg(long = "check", value_name = "KIND", value_delimiter = ',', help_heading = "Checks")]
    pub checks: Vec<Kind>,
    /// Stop at this much memory
    #[arg(long, value_name = "MiB", default_value = "4096", value_parser = values::memory, help_heading = "Budgets")]
    pub max_memory: u64,
    /// Give up a path after this many instructions
    #[arg(long, value_name = "N", value_parser = values::steps, help_heading = "Budgets")]
    max_steps: Option<u64>,
}

impl Start {
    /// Empty only with `--resume`, which puts the stored options in place of these.
    pub fn program(&self) -> &Path {
        self.program.as_deref().unwrap_or(Path::new(""))
    }

    pub fn max_steps(&self) -> u64 {
        self.max_steps.unwrap_or(u64::MAX)
    }

    /// With those of `checks` that can work on the program, and a note if some cannot.
    pub fn launch(&self, program: Program, mut checks: Vec<Kind>) -> (Launch, Option<String>) {
        let mut note = None;
        if !Launch::can_check_heap(&program) {
            let is_asked = self.checks.iter().any(|kind| Kind::HEAP.contains(kind));
            let is_missed =
                checks.iter().any(|kind| Kind::HEAP.contains(kind)) && has_heap(&program);
            note = (is_asked || is_missed)
                .then(|| format!("heap checks are off: {}", why_no_heap_checks(&program)));
            checks.retain(|kind| !Kind::HEAP.contains(kind));
        }
        let args = [self.program().as_os_str()]
            .into_iter()
            .chain(self.args.iter().map(OsString::as_os_str));
        let launch = Launch {
            program: Arc::new(program),
            args: args.map(|arg| arg.as_bytes().to_vec()).collect(),
            sysroot: self.sysroot.clone(),
            dirs: self.dirs.clone(),
            entry: None,
            targets: Vec::new(),
            checks: checks.into_iter().collect(),
            memory_limit: self.max_memory,
        };
        (launch, note)
    }
}

/// Whether the user is likely to expect heap checks.
fn has_heap(program: &Program) -> bool {
    let image = &program.image;
    let has_libc = image.libc.is_some() || image.interpreter.is_some();
    image.stripped_libc().is_some() || (has_libc && image.symbols.get("malloc").is_some())
}

pub fn why_no_heap_checks(program: &Program) -> &'static str {
    match &program.image {
        image if image.stripped_libc().is_some() => {
            "the program is stripped, so its allocator cannot be found; keep its symbols or link it dynamically"
        }
        image if image.symbols.get("malloc").is_some() => "the program has an allocator of its own",
        _ => "the program has no known allocator",
    }
}
