//! How a program is started, apart from its input.

use std::path::PathBuf;
use std::sync::Arc;

use strum::VariantArray;

use super::{Feed, Guest, Input};
use crate::machine::{Checks, Kind, Module};
use crate::program::{Platform, Program};

#[derive(Clone)]
pub struct Launch {
    pub program: Arc<Program>,
    /// `argv`, from the program's name on. The input may add more.
    pub args: Vec<Vec<u8>>,
    pub sysroot: Option<PathBuf>,
    /// The folders of the host that the program may see.
    pub dirs: Vec<PathBuf>,
    /// The function to call on the input, in place of `main`.
    pub entry: Option<String>,
    /// Functions, source lines or addresses at which the path ends as `reached`.
    pub targets: Vec<String>,
    pub checks: Checks,
    pub memory_limit: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Output is discarded, and so need not be formatted.
    Explore,
    Replay(super::Console),
    /// On the host's own streams, and with leave to write in the granted folders.
    Run,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(
        "cannot find the loader {0} of this dynamic program; install libc6-riscv64-cross, pass \
         --sysroot DIR, or link with -static"
    )]
    NoLoader(String),
    #[error("cannot use the loader {0}: {1}")]
    BadLoader(String, crate::program::LoadError),
    #[error("{option} {}: {cause}; name an existing folder", .path.display())]
    BadFolder { option: &'static str, path: PathBuf, cause: std::io::Error },
    #[error("the program has no function `{name}`{}", hint(.similar))]
    NoFunction { name: String, similar: Vec<String> },
    #[error("`{name}` is inlined, so it has no call to skip; compile with -fno-inline{}", near(.similar))]
    Inlined { name: String, similar: Vec<String> },
    #[error("the program has no call at {0}; check the line, and compile with -g")]
    NoCall(String),
    #[error("the program has no code at {0}; check the line or address, and compile with -g")]
    NoCode(String),
    #[error("the arguments take more than 2 MiB; pass large inputs on stdin or in a file")]
    ArgumentsTooLong,
}

fn hint(similar: &[String]) -> String {
    match similar {
        [] => "; it may be inlined or stripped (`rvase info` lists the functions)".into(),
        _ => near(similar),
    }
}

fn near(similar: &[String]) -> String {
    if similar.is_empty() {
        String::new()
    } else {
        format!("; did you mean {}?", similar.join(", "))
    }
}

impl Launch {
    /// In bytes. It is the default of `--max-memory` too.
    pub const DEFAULT_MEMORY: u64 = 4 << 30;

    /// With no arguments but its `name`, and those of the default checks that can work.
    pub fn new(program: Arc<Program>, name: &[u8]) -> Self {
        let can_work = |kind: &Kind| !Kind::HEAP.contains(kind) || Self::can_check_heap(&program);
        Self {
            checks: Self::default_checks(&program).filter(can_work).collect(),
            program,
            args: vec![name.to_vec()],
            sysroot: None,
            dirs: Vec::new(),
            entry: None,
            targets: Vec::new(),
            memory_limit: Self::DEFAULT_MEMORY,
        }
    }

    /// The program where it is loaded.
    pub fn module(&self) -> Result<Module, StartError> {
        let guest =
            Guest::new(self, Feed::Given(Input::default()), Purpose::Explore, Default::default())?;
        Ok(guest.machine.modules.program().clone())
    }

    /// Whether the program's allocator is one that the checked heap can stand in for.
    pub fn can_check_heap(program: &Program) -> bool {
        let image = &program.image;
        let is_dynamic = image.interpreter.is_some() && image.symbols.get("malloc").is_none();
        is_dynamic || image.library_function("malloc").is_some()
    }

    /// The checks that are on unless the user says otherwise.
    pub fn default_checks(program: &Program) -> impl Iterator<Item = Kind> {
        let is_selfie = program.platform == Platform::Selfie;
        let all = Kind::VARIANTS.iter().copied();
        all.filter(move |&kind| match kind {
            Kind::NonzeroExit => is_selfie,
            Kind::Leak | Kind::EndlessLoop => false,
            _ => true,
        })
    }
}
