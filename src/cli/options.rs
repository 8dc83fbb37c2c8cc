//! The options that say how a program is started, shared by `explore` and `run`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use clap::builder::{OsStringValueParser, TypedValueParser};

use super::{Failure, load, values};
use crate::config::Switch;
use crate::machine::{Checks, Compiling};
use crate::os::{
    Entry, Harness, Heap, Launch, Named, Region, Selection, StartError, Stub, infer_entry,
};
use crate::program::{Opening, Program};

#[derive(Args)]
pub struct Start {
    /// A 64-bit RISC-V executable; with --entry, a shared library too
    #[arg(index = 1, required = true)]
    pub program: Option<PathBuf>,
    /// Arguments for the program
    #[arg(index = 2, last = true)]
    pub args: Vec<OsString>,
    /// Let the program read beneath DIR (in `run`, write too)
    #[arg(long = "dir", value_name = "DIR", help_heading = "Environment")]
    pub dirs: Vec<PathBuf>,
    /// Set a variable; with no VALUE, pass on ours
    #[arg(long, value_name = "NAME[=VALUE]", help_heading = "Environment")]
    #[arg(value_parser = OsStringValueParser::new().try_map(named))]
    env: Vec<OsString>,
    /// Where a dynamic program's loader and libraries are [default: the system's cross sysroot]
    #[arg(long, value_name = "DIR", help_heading = "Environment")]
    pub sysroot: Option<PathBuf>,
    /// The bits of a vector register
    #[arg(long, value_name = "BITS", default_value = "128", value_parser = values::vector_length, help_heading = "Environment")]
    vlen: u64,
    /// In place of main, call F(data, size) on stdin, or a call such as 'F(buf:16,len,u32)'
    #[arg(long, value_name = "CALL", help_heading = "Harness")]
    pub entry: Option<Entry>,
    /// Let calls of F only return VALUE, or an unknown value
    #[arg(long = "stub", value_name = "F[=VALUE]", help_heading = "Harness")]
    stubs: Vec<Stub>,
    /// A device: each read gives a new unknown value, and writes are dropped
    #[arg(long, value_name = "ADDRESS:SIZE", value_parser = values::region, help_heading = "Harness")]
    mmio: Vec<Region>,
    /// More memory, for firmware whose file does not name it
    #[arg(long, value_name = "ADDRESS:SIZE", value_parser = values::region, help_heading = "Harness")]
    ram: Vec<Region>,
    /// PROGRAM is a raw image, which lies and starts here
    #[arg(long, value_name = "ADDRESS", value_parser = values::address, help_heading = "Harness")]
    load_address: Option<u64>,
    /// Turn a check on. In `run` all are off; elsewhere only leak, endless-loop and nonzero-exit are
    #[arg(long = "check", value_name = "KIND", value_delimiter = ',', help_heading = "Checks")]
    checks: Vec<Selection>,
    /// Turn a check off. A named kind wins over `all`
    #[arg(long = "no-check", value_name = "KIND", value_delimiter = ',', help_heading = "Checks")]
    no_checks: Vec<Selection>,
    /// Check the blocks of the program's own malloc, free, calloc and realloc
    #[arg(long, value_name = "ROLE=F", value_delimiter = ',', help_heading = "Checks")]
    allocator: Vec<Named>,
    /// Stop at this much memory
    #[arg(long, value_name = "MiB", default_value = "4096", value_parser = values::memory, help_heading = "Budgets")]
    pub max_memory: u64,
    /// Give up a path after this many instructions
    #[arg(long, value_name = "N", value_parser = values::steps, help_heading = "Budgets")]
    max_steps: Option<u64>,
    #[command(flatten)]
    pub jit: Jit,
}

#[derive(Args)]
#[group(skip)]
pub struct Jit {
    /// Compile hot code for the host. No result depends on it
    #[arg(long, value_name = "SWITCH", default_value = "on")]
    jit: Switch,
}

impl Jit {
    pub fn compiling(&self) -> Compiling {
        Compiling::when(self.jit == Switch::On)
    }
}

fn named(entry: OsString) -> Result<OsString, &'static str> {
    let has_name = entry.as_bytes().first().is_some_and(|&first| first != b'=');
    has_name.then_some(entry).ok_or("expected NAME or NAME=VALUE, such as LC_ALL=C")
}

impl Start {
    /// Empty only with `--resume`, which puts the stored options in place of these.
    pub fn program(&self) -> &Path {
        self.program.as_deref().unwrap_or(Path::new(""))
    }

    /// Also fills in a bare `--entry`, whose strings and buffers get `size` bytes.
    pub(super) fn load(&mut self, size: usize) -> Result<Program, Failure> {
        let opening = Opening { needs_start: self.entry.is_none(), address: self.load_address };
        let program = load(self.program(), opening)?;
        self.entry =
            self.entry.take().map(|entry| infer_entry(&program, entry, size)).transpose()?;
        Ok(program)
    }

    pub fn max_steps(&self) -> u64 {
        self.max_steps.unwrap_or(u64::MAX)
    }

    /// With those of the chosen checks that can work on the program, and a note if some cannot.
    pub fn launch(
        &self,
        program: Program,
        defaults: Checks,
        alloc_may_fail: bool,
    ) -> Result<(Launch, Option<String>), StartError> {
        let mut launch = Launch {
            sysroot: self.sysroot.clone(),
            dirs: self.dirs.clone(),
            heap: Heap { allocator: self.allocator.clone(), alloc_may_fail },
            entry: self.entry.as_ref().map(Entry::to_string),
            harness: Harness {
                stubs: self.stubs.clone(),
                mmio: self.mmio.clone(),
                ram: self.ram.clone(),
                load_address: self.load_address,
            },
            vlen: self.vlen,
            memory_limit: self.max_memory,
            compiling: self.jit.compiling(),
            ..Launch::unchecked(Arc::new(program), self.program().as_os_str().as_bytes())
        };
        launch.args.extend(self.args.iter().map(|arg| arg.as_bytes().to_vec()));
        for entry in &self.env {
            let ours = || Some([entry.as_bytes(), std::env::var_os(entry)?.as_bytes()].join(&b'='));
            let entry =
                entry.as_bytes().contains(&b'=').then(|| entry.as_bytes().to_vec()).or_else(ours);
            entry.into_iter().for_each(|entry| launch.set_variable(entry));
        }
        launch.validate_heap()?;
        let wanted = Selection::apply(defaults, &self.checks, &self.no_checks);
        launch.set_checks(wanted);
        let note = launch.note_on_checks(wanted, &self.checks);
        Ok((launch, note))
    }
}
