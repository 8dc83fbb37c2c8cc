//! The programs under test, and what to expect of their exploration.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Exploration, Outcome, Workspace, repository};

pub const STATIC: &str = "riscv64-linux-gnu-gcc -g -w -fno-builtin -static";
pub const DYNAMIC: &str = "riscv64-linux-gnu-gcc -g -w -fno-builtin";

/// Exit codes of a process that a signal killed.
pub const ABORTED: i32 = 128 + 6;
pub const SEGFAULTED: i32 = 128 + 11;

/// A committed executable.
pub fn example(name: &str) -> String {
    repository(&format!("selfie-programs/bin/{name}"))
}

pub fn source(name: &str) -> String {
    repository(&format!("tests/programs/{name}"))
}

/// A new workspace, and a source of `tests/programs` compiled in it.
pub fn build(compiler: &str, name: &str) -> (Workspace, String) {
    let workspace = Workspace::new();
    let program = workspace.compile(compiler, &source(name));
    (workspace, program)
}

pub fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// A finding, as far as a source comment can state it.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark {
    pub line: Option<u64>,
    pub kind: String,
    pub signal: Option<String>,
}

/// The comments `// finds KIND [SIGNAL]` of a source, in order.
pub fn marks(name: &str) -> Vec<Mark> {
    let text = fs::read_to_string(source(name)).unwrap();
    let mark = |(text, line): (&str, u64)| {
        let mut words = text.split_once("// finds ")?.1.split(' ').map(str::to_owned);
        Some(Mark { line: Some(line), kind: words.next()?, signal: words.next() })
    };
    text.lines().zip(1..).filter_map(mark).collect()
}

/// The names that a source defines with `MACRO(name)`, each with its line.
pub fn definitions(name: &str, macro_name: &str) -> Vec<(String, u64)> {
    let text = fs::read_to_string(source(name)).unwrap();
    let definition = |(text, line): (&str, u64)| {
        let (name, _) = text.strip_prefix(macro_name)?.strip_prefix('(')?.split_once(')')?;
        Some((name.to_owned(), line))
    };
    let found: Vec<_> = text.lines().zip(1..).filter_map(definition).collect();
    assert!(!found.is_empty(), "{name} has no {macro_name}");
    found
}

impl Exploration {
    pub fn findings(&self) -> &[Value] {
        self.summary["findings"].as_array().unwrap()
    }

    pub fn kinds(&self) -> Vec<&str> {
        self.findings().iter().map(|finding| finding["kind"].as_str().unwrap()).collect()
    }

    /// The findings, sorted by line.
    pub fn marks(&self) -> Vec<Mark> {
        let mark = |finding: &Value| Mark {
            line: finding["line"].as_u64(),
            kind: finding["kind"].as_str().unwrap().to_owned(),
            signal: finding["signal"].as_str().map(str::to_owned),
        };
        let mut marks: Vec<_> = self.findings().iter().map(mark).collect();
        marks.sort();
        marks
    }

    /// A number in the summary, by its JSON pointer.
    #[track_caller]
    pub fn count(&self, pointer: &str) -> u64 {
        self.summary.pointer(pointer).and_then(Value::as_u64).expect(pointer)
    }

    pub fn is_complete(&self) -> bool {
        self.summary["complete"] == true
    }

    pub fn reasons(&self) -> Vec<&str> {
        let entries = self.summary["incomplete"].as_array().unwrap();
        entries.iter().map(|entry| entry["reason"].as_str().unwrap()).collect()
    }

    /// The folder of every test written, in order.
    pub fn tests(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.out.join("tests")).into_iter().flatten();
        let mut tests: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        tests.sort();
        tests
    }

    pub fn test_of(&self, finding: &Value) -> String {
        self.out.join(finding["test"].as_str().unwrap()).display().to_string()
    }

    /// A file in the test folder of a finding.
    pub fn input(&self, finding: &Value, name: &str) -> Vec<u8> {
        fs::read(Path::new(&self.test_of(finding)).join(name)).unwrap()
    }

    #[track_caller]
    pub fn only_finding(&self, kind: &str) -> &Value {
        assert_eq!(self.kinds(), [kind], "{:#}", self.summary);
        assert_eq!(self.summary["verdict"], "bugs");
        &self.findings()[0]
    }

    #[track_caller]
    pub fn assert_safe(&self) {
        assert!(self.summary["verdict"] == "safe" && self.is_complete(), "{:#}", self.summary);
    }

    #[track_caller]
    pub fn assert_unknown(&self, reason: &str) {
        assert!(self.summary["verdict"] == "unknown" && !self.is_complete(), "{:#}", self.summary);
        assert_eq!(self.reasons(), [reason]);
    }
}

impl Outcome {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    /// Bad input gets exit code 2 and one line that has `cause` in it.
    #[track_caller]
    pub fn assert_refused(&self, cause: &str) {
        let is_one_line = self.stderr.lines().count() == 1 && self.stdout.is_empty();
        assert!(self.code == 2 && is_one_line && self.stderr.contains(cause), "{cause}: {self:?}");
    }
}
