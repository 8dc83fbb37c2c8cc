//! What a verdict is about.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::Unread;
use crate::machine::Kind;
use crate::os::{Heap, Launch, Reads, Stdin, Unknowns};
use crate::text::{self, counted};

#[derive(Serialize)]
pub struct Scope {
    /// The least and the most unknown bytes.
    pub stdin: [usize; 2],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<usize>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, usize>,
    pub checks: Vec<Kind>,
    pub unread: Unread,
    #[serde(flatten)]
    pub heap: Heap,
}

impl Scope {
    pub fn new(unknowns: &Unknowns, launch: &Launch, reads: &Reads) -> Self {
        let mut unread = Unread::default();
        unread.add_run(unknowns, reads);
        Self {
            stdin: match &unknowns.stdin {
                Stdin::Known(_) => [0, 0],
                Stdin::Unknown(lengths) => [*lengths.start(), *lengths.end()],
            },
            args: unknowns.args.clone(),
            files: unknowns.files.iter().cloned().collect(),
            checks: launch.checks.iter().collect(),
            unread,
            heap: launch.heap.clone(),
        }
    }

    fn inputs(&self) -> String {
        let bytes = |count: usize| counted(count as u64, "byte");
        let stdin = match self.stdin {
            [_, 0] => None,
            _ if self.unread.has_stdin() => None,
            [least, most] if least == most => Some(format!("stdin of exactly {}", bytes(most))),
            [least, most] => Some(format!("stdin of {least} to {}", bytes(most))),
        };
        let args = self.args.iter().map(|&most| format!("an argument of up to {}", bytes(most)));
        let files = self
            .files
            .iter()
            .map(|(name, &size)| format!("{} of {}", text::line(name), bytes(size)));
        let inputs: Vec<String> = stdin.into_iter().chain(args).chain(files).collect();
        match inputs[..] {
            [] if self.unread.is_everything() => "nothing unknown".into(),
            [] => "only those that the program declares".into(),
            _ => inputs.join(", "),
        }
    }

    /// In words, each under its label.
    pub fn rows(&self) -> Vec<(&'static str, String)> {
        let checks: Vec<String> = self.checks.iter().map(ToString::to_string).collect();
        let mut rows = vec![
            ("inputs", self.inputs()),
            ("checks", if checks.is_empty() { "none".to_owned() } else { checks.join(", ") }),
        ];
        if self.heap.alloc_may_fail {
            rows.push(("heap", "any one allocation may fail".into()));
        }
        for named in &self.heap.allocator {
            let (function, role) = (text::line(&named.function), <&str>::from(named.role));
            rows.push(("heap", format!("{function} is taken for {role}")));
        }
        rows.push(("fixed", "time, randomness and initial memory".into()));
        rows
    }
}

impl Display for Scope {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.rows().iter().try_for_each(|(label, text)| writeln!(f, "  {label:<7} {text}"))
    }
}
