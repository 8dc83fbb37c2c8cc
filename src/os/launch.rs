//! How a program is started, apart from its input.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Feed, Guest, Harness, Heap, Input};
use crate::machine::{Checks, Compiling, Module, VECTOR_LENGTHS};
use crate::program::Program;

#[derive(Clone)]
pub struct Launch {
    pub program: Arc<Program>,
    /// `argv`, from the program's name on. The input may add more.
    pub args: Vec<Vec<u8>>,
    /// Each `NAME=VALUE` of the environment. The input may add more.
    pub env: Vec<Vec<u8>>,
    pub sysroot: Option<PathBuf>,
    /// The folders of the host that the program may see.
    pub dirs: Vec<PathBuf>,
    /// Where the program starts if it is granted any folder. None for where we are.
    pub working_folder: Option<PathBuf>,
    /// The [call](super::Entry) to make in place of `main`.
    pub entry: Option<String>,
    /// Functions, source lines or addresses at which the path ends as `reached`.
    pub targets: Vec<String>,
    pub checks: Checks,
    pub heap: Heap,
    pub harness: Harness,
    /// The bits of a vector register.
    pub vlen: u64,
    pub memory_limit: u64,
    pub compiling: Compiling,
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
    #[error(
        "`{0}` is also inlined or cloned, so --allocator cannot replace every call; compile with -O0, or mark it noipa"
    )]
    InlinedAllocator(String),
    #[error("`{0}` is inlined, so --stub cannot replace every call; compile with -fno-inline")]
    InlinedStub(String),
    #[error("the compiler has changed the parameters of `{0}`; compile with -O0, or export it")]
    Specialised(String),
    #[error("{0}")]
    BadEntry(String),
    #[error(
        "`{function}` does not say what to pass for {what}; give the call, such as --entry '{form}'"
    )]
    Signature { function: String, what: String, form: String },
    #[error("--alloc-may-fail cannot work: {0}")]
    NothingCanFail(&'static str),
    #[error(
        "the arguments and variables take more than 2 MiB; pass large inputs on stdin or in a file"
    )]
    ArgumentsTooLong,
    #[error("cannot open the program's folders and streams; check --dir and --sysroot")]
    NoFiles,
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
    /// Takes `NAME=VALUE`, and replaces any earlier value.
    pub fn set_variable(&mut self, entry: Vec<u8>) {
        let name = entry.split_inclusive(|&byte| byte == b'=').next().unwrap_or_default();
        self.env.retain(|earlier| !earlier.starts_with(name));
        self.env.push(entry);
    }

    /// In bytes. It is the default of `--max-memory` too.
    pub const DEFAULT_MEMORY: u64 = 4 << 30;

    /// With no arguments but its `name`, and those of the default checks that can work.
    pub fn new(program: Arc<Program>, name: &[u8]) -> Self {
        let mut launch = Self::unchecked(program, name);
        launch.set_checks(Self::default_checks(&launch.program));
        launch
    }

    /// The same, with no checks.
    pub fn unchecked(program: Arc<Program>, name: &[u8]) -> Self {
        Self {
            program,
            args: vec![name.to_vec()],
            env: Vec::new(),
            sysroot: None,
            dirs: Vec::new(),
            working_folder: None,
            entry: None,
            targets: Vec::new(),
            checks: Checks::default(),
            heap: Heap::default(),
            harness: Harness::default(),
            vlen: VECTOR_LENGTHS[0],
            memory_limit: Self::DEFAULT_MEMORY,
            compiling: Compiling::default(),
        }
    }

    /// The program where it is loaded.
    pub fn module(&self) -> Result<Module, StartError> {
        let guest =
            Guest::new(self, Feed::Given(Input::default()), Purpose::Explore, Default::default())?;
        Ok(guest.machine.modules.program().clone())
    }
}
