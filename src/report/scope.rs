//! What a verdict is about.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::num::NonZero;

use serde::Serialize;

use super::Unread;
use crate::machine::Kind;
use crate::os::{Harness, Heap, Launch, Reads, SCHEDULE, Slot, Source, Stdin, Unknowns};
use crate::text::{self, counted};

#[derive(Serialize)]
pub struct Scope {
    /// The least and the most unknown bytes.
    pub stdin: [usize; 2],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<usize>,
    /// How many of those may be missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub optional_args: Option<NonZero<usize>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, usize>,
    /// The bytes that each peer sends.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sockets: Vec<usize>,
    /// The names of the known variables, and the most bytes of each unknown one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub env: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub sym_env: BTreeMap<String, usize>,
    /// Only if there were threads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<&'static str>,
    pub checks: Vec<Kind>,
    pub unread: Unread,
    #[serde(flatten)]
    pub heap: Heap,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
    #[serde(flatten)]
    pub harness: Harness,
    pub vlen: u64,
    /// Whether the verdict may depend on that.
    #[serde(skip)]
    has_vectors: bool,
}

impl Scope {
    pub fn new(unknowns: &Unknowns, launch: &Launch, reads: &Reads) -> Self {
        let mut unread = Unread::default();
        unread.add_run(unknowns, reads);
        let named = |name: fn(&Slot) -> Option<&str>| {
            let all = unknowns.files.iter();
            all.filter_map(|(slot, size)| Some((name(slot)?.to_owned(), *size))).collect()
        };
        let names = launch.env.iter().filter_map(|entry| entry.split(|&byte| byte == b'=').next());
        Self {
            stdin: match &unknowns.stdin {
                Stdin::Known(_) => [0, 0],
                Stdin::Unknown(lengths) => [*lengths.start(), *lengths.end()],
            },
            args: unknowns.args.clone(),
            optional_args: NonZero::new(unknowns.optional_args),
            files: named(Slot::file),
            sockets: unknowns.files.iter().filter(|it| it.0.is_socket()).map(|it| it.1).collect(),
            env: names.map(|name| String::from_utf8_lossy(name).into_owned()).collect(),
            sym_env: named(Slot::variable),
            schedule: reads.has(Source::Schedule).then_some(SCHEDULE),
            checks: launch.checks.iter().collect(),
            unread,
            heap: launch.heap.clone(),
            entry: launch.entry.clone(),
            harness: launch.harness.clone(),
            vlen: launch.vlen,
            has_vectors: launch.program.image.declares("v"),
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
        let optional = self.optional_args.map_or(0, NonZero::get);
        let (always, perhaps) = self.args.split_at(self.args.len() - optional);
        let args = always.iter().map(|&most| format!("an argument of up to {}", bytes(most)));
        let args = args.chain(perhaps.first().map(|&most| {
            let more = if always.is_empty() { "argument" } else { "more argument" };
            format!("0 to {} of up to {}", counted(optional as u64, more), bytes(most))
        }));
        let files = self
            .files
            .iter()
            .map(|(name, &size)| format!("{} of {}", text::line(name), bytes(size)));
        let sockets = self.sockets.iter().map(|&size| format!("a peer that sends {}", bytes(size)));
        let variables = (self.sym_env.iter())
            .map(|(name, &most)| format!("${} of up to {}", text::line(name), bytes(most)));
        let inputs: Vec<String> =
            stdin.into_iter().chain(args).chain(files).chain(sockets).chain(variables).collect();
        match inputs[..] {
            [] if self.entry.is_some() && !self.unread.is_everything() => {
                "those of the call".into()
            }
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
        rows.extend(self.entry.as_ref().map(|entry| ("entry", text::line(entry))));
        rows.extend(self.harness.stubs.iter().map(|stub| ("stub", stub.to_string())));
        rows.extend(self.harness.mmio.iter().map(|device| ("device", device.to_string())));
        rows.extend(self.has_vectors.then(|| ("vectors", format!("{} bits", self.vlen))));
        if self.heap.alloc_may_fail {
            rows.push(("heap", "any one allocation may fail".into()));
        }
        for named in &self.heap.allocator {
            let (function, role) = (text::line(&named.function), <&str>::from(named.role));
            rows.push(("heap", format!("{function} is taken for {role}")));
        }
        rows.extend((!self.env.is_empty()).then(|| ("env", text::line(&self.env.join(", ")))));
        rows.extend(self.schedule.map(|schedule| ("threads", schedule.to_owned())));
        rows.push(("fixed", "time, randomness and initial memory".into()));
        rows
    }
}

impl Display for Scope {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.rows().iter().try_for_each(|(label, text)| writeln!(f, "  {label:<7} {text}"))
    }
}
