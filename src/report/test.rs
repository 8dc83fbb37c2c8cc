//! A test folder: the raw bytes of one input, and `test.json`, which says how to run it.

use std::path::{self, Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::caller::Caller;
use super::stored::{self, ReadError, read_file};
use crate::engine::{Case, Outcome};
use crate::machine::{Kind, Proof, VECTOR_LENGTHS};
use crate::os::{Harness, Heap, Input, Launch, NamedValue, Slot};
use crate::program::{Opening, Program};
use crate::text;

const FORMAT: u32 = 1;
const MANIFEST: &str = "test.json";

/// A word of a command line. It is stored as a string if it is UTF-8.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Argument {
    Text(String),
    Bytes(Vec<u8>),
}

impl From<&[u8]> for Argument {
    fn from(bytes: &[u8]) -> Self {
        str::from_utf8(bytes)
            .map_or(Self::Bytes(bytes.to_vec()), |text| Self::Text(text.to_owned()))
    }
}

impl Argument {
    pub fn bytes(&self) -> Vec<u8> {
        match self {
            Self::Text(text) => text.clone().into_bytes(),
            Self::Bytes(bytes) => bytes.clone(),
        }
    }
}

/// A program's hash in hexadecimal. It is computed when first needed: many runs write no test.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
struct Fingerprint(Arc<LazyLock<String, Box<dyn FnOnce() -> String + Send>>>);

impl Fingerprint {
    fn new(compute: impl FnOnce() -> String + Send + 'static) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(compute))))
    }
}

impl From<String> for Fingerprint {
    fn from(digits: String) -> Self {
        Self::new(|| digits)
    }
}

impl From<Fingerprint> for String {
    fn from(fingerprint: Fingerprint) -> Self {
        LazyLock::force(&fingerprint.0).clone()
    }
}

/// The contents of `test.json`. Its field names are a format.
#[derive(Clone, Serialize, Deserialize)]
pub struct Test {
    format: u32,
    pub program: PathBuf,
    sha256: Fingerprint,
    /// `argv` without the arguments in `arg1`, `arg2`, …
    args: Vec<Argument>,
    /// How many of those there are.
    input_args: usize,
    files: Vec<Slot>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    env: Vec<Argument>,
    sysroot: Option<PathBuf>,
    dirs: Vec<PathBuf>,
    /// Where the program starts, if it has any of those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    working_folder: Option<PathBuf>,
    entry: Option<String>,
    targets: Vec<String>,
    pub checks: Vec<Kind>,
    #[serde(flatten)]
    heap: Heap,
    #[serde(flatten)]
    harness: Harness,
    #[serde(default = "least_vector_length")]
    vlen: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    failed_allocation: Option<u64>,
    values: Vec<NamedValue>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    proof: Option<Proof>,
    pub steps: u64,
    pub ending: Outcome,
}

fn least_vector_length() -> u64 {
    VECTOR_LENGTHS[0]
}

fn sha256(program: &Program) -> String {
    text::hex(&Sha256::digest(&program.image.bytes))
}

impl Test {
    /// What all tests of one run have in common.
    pub fn template(launch: &Launch, program: &Path) -> Self {
        // JSON cannot hold a path that is not UTF-8, so such a test needs `replay --program`.
        let absolute = |path: &Path| {
            PathBuf::from(
                path::absolute(path).unwrap_or(path.to_owned()).to_string_lossy().into_owned(),
            )
        };
        let loaded = launch.program.clone();
        Self {
            format: FORMAT,
            program: absolute(program),
            sha256: Fingerprint::new(move || sha256(&loaded)),
            args: launch.args.iter().map(|arg| Argument::from(&arg[..])).collect(),
            input_args: 0,
            env: launch.env.iter().map(|entry| Argument::from(&entry[..])).collect(),
            files: Vec::new(),
            sysroot: launch.sysroot.as_deref().map(absolute),
            dirs: launch.dirs.iter().map(|dir| absolute(dir)).collect(),
            working_folder: (!launch.dirs.is_empty())
                .then(|| absolute(launch.working_folder.as_deref().unwrap_or(Path::new(".")))),
            entry: launch.entry.clone(),
            targets: launch.targets.clone(),
            checks: launch.checks.iter().collect(),
            heap: launch.heap.clone(),
            harness: launch.harness.clone(),
            vlen: launch.vlen,
            failed_allocation: None,
            values: Vec::new(),
            proof: None,
            steps: 0,
            ending: Outcome::Excluded,
        }
    }

    /// Writes `case` as a new test folder, with this as its template.
    pub fn write(&self, case: &Case, folder: &Path) -> io::Result<()> {
        let Input { stdin, args, files, values, .. } = &case.input;
        fs::create_dir(folder)?;
        // `rvase.h` reads its values from stdin when it has nothing else.
        fs::write(
            folder.join("stdin"),
            if case.was_stdin_read || values.is_empty() { stdin } else { values },
        )?;
        if !values.is_empty() {
            fs::write(folder.join("values"), values)?;
        }
        for (arg, number) in args.iter().zip(1..) {
            fs::write(folder.join(format!("arg{number}")), arg)?;
        }
        for (name, bytes) in files {
            let place = folder.join(name.place().ok_or(io::ErrorKind::InvalidFilename)?);
            place.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(place, bytes)?;
        }
        let is_finding = matches!(case.outcome, Outcome::Fault { .. });
        if let Some(caller) = Caller::new(self.entry.as_deref(), case).filter(|_| is_finding) {
            fs::write(folder.join("call.c"), caller.source(&self.harness.stubs))?;
        }
        fs::write(folder.join(MANIFEST), serde_json::to_string_pretty(&self.of(case))? + "\n")
    }

    /// The test of `case`, with this as its template.
    pub fn of(&self, case: &Case) -> Self {
        Self {
            input_args: case.input.args.len(),
            files: case.input.files.iter().map(|(name, _)| name.clone()).collect(),
            failed_allocation: case.input.failed_allocation,
            values: case.values.clone(),
            proof: case.input.proof,
            steps: case.steps,
            ending: case.outcome.clone(),
            ..self.clone()
        }
    }

    /// Whether it ends in a fault that was checked for.
    pub fn is_of_finding(&self) -> bool {
        matches!(&self.ending, Outcome::Fault { kind, .. } if self.checks.contains(kind))
    }

    pub fn read(folder: &Path) -> Result<(Self, Input), ReadError> {
        let read = |name: &Path| {
            read_file(&folder.join(name))
                .map_err(|error| ReadError::Unreadable(folder.join(name), error))
        };
        let damaged = |cause: String| ReadError::Damaged(folder.join(MANIFEST), cause);
        let bytes = read(MANIFEST.as_ref())?;
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let test: Self = stored::parse(&folder.join(MANIFEST), json, FORMAT)?;
        test.validate().map_err(|cause| damaged(cause.into()))?;
        let file = |name: &Slot| {
            let place = name
                .place()
                .ok_or_else(|| damaged(format!("the file {name} is outside the test")))?;
            Ok((name.clone(), read(&place)?))
        };
        let input = Input {
            proof: test.proof,
            stdin: read("stdin".as_ref())?,
            args: (1..=test.input_args)
                .map(|number| read(format!("arg{number}").as_ref()))
                .collect::<Result<_, _>>()?,
            failed_allocation: test.failed_allocation,
            files: test.files.iter().map(file).collect::<Result<_, _>>()?,
            values: if test.values.is_empty() {
                Vec::new()
            } else {
                read("values".as_ref()).unwrap_or_default()
            },
        };
        Ok((test, input))
    }

    pub(super) fn validate(&self) -> Result<(), &'static str> {
        if self.args.is_empty() {
            return Err("`args` lacks the program's name");
        }
        if VECTOR_LENGTHS.contains(&self.vlen) { Ok(()) } else { Err("`vlen` is impossible") }
    }

    /// How its program is loaded.
    pub fn opening(&self) -> Opening {
        Opening { needs_start: self.entry.is_none(), address: self.harness.load_address }
    }

    pub fn sha256(&self) -> &str {
        &self.sha256.0
    }

    pub fn values(&self) -> &[NamedValue] {
        &self.values
    }

    /// Whether the test was made with this very build.
    pub fn is_of(&self, program: &Program) -> bool {
        **self.sha256.0 == sha256(program)
    }

    pub fn launch(&self, program: impl Into<Arc<Program>>, memory_limit: u64) -> Launch {
        Launch {
            program: program.into(),
            args: self.args.iter().map(Argument::bytes).collect(),
            env: self.env.iter().map(Argument::bytes).collect(),
            sysroot: self.sysroot.clone(),
            dirs: self.dirs.clone(),
            working_folder: self.working_folder.clone(),
            entry: self.entry.clone(),
            targets: self.targets.clone(),
            checks: self.checks.iter().copied().collect(),
            heap: self.heap.clone(),
            harness: self.harness.clone(),
            vlen: self.vlen,
            memory_limit,
            compiling: Default::default(),
        }
    }
}
