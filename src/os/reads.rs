//! Which of the unknown inputs any path has read. A verdict says little about the others.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::files::Id;
use super::input::Inputs;
use super::{Guest, Stdin, Unknowns};

/// One of the program's unknown inputs. Arguments and files are numbered from 0, as declared.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Stdin,
    Arg(usize),
    /// Also a socket or a variable.
    File(usize),
    /// Those that the program draws.
    Values,
    /// Stands for all but stdin, in a run that kept no record of them.
    Unrecorded,
    /// Not an input, but the verdict depends on it once there is a second thread.
    Schedule,
}

/// The inputs that have been read.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "StoredReads")]
pub struct Reads(BTreeSet<Source>);

#[derive(Deserialize)]
#[serde(untagged)]
enum StoredReads {
    Sources(BTreeSet<Source>),
    /// Format 1 of the checkpoint.
    WasStdinRead(bool),
}

impl From<StoredReads> for Reads {
    fn from(stored: StoredReads) -> Self {
        match stored {
            StoredReads::Sources(sources) => Self(sources),
            StoredReads::WasStdinRead(was_read) => Self::unrecorded(was_read),
        }
    }
}

impl Reads {
    pub fn unrecorded(was_stdin_read: bool) -> Self {
        let stdin = was_stdin_read.then_some(Source::Stdin);
        Self(stdin.into_iter().chain([Source::Unrecorded]).collect())
    }

    pub fn has(&self, source: Source) -> bool {
        self.0.contains(&source)
            || (![Source::Stdin, Source::Schedule].contains(&source)
                && self.0.contains(&Source::Unrecorded))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn extend(&mut self, sources: impl IntoIterator<Item = Source>) {
        self.0.extend(sources);
    }
}

impl Unknowns {
    /// Each input that has an unknown byte, with its name in a test folder.
    pub fn sources(&self) -> impl Iterator<Item = (Source, String)> {
        let stdin = match &self.stdin {
            Stdin::Known(_) => 0,
            Stdin::Unknown(lengths) => *lengths.end(),
        };
        let args = (self.args.iter().enumerate())
            .map(|(at, &size)| (Source::Arg(at), format!("arg{}", at + 1), size));
        let files = (self.files.iter().enumerate()).map(|(at, (name, size))| {
            (Source::File(at), name.place().unwrap_or_default().display().to_string(), *size)
        });
        let all = [(Source::Stdin, "stdin".to_owned(), stdin)].into_iter().chain(args).chain(files);
        all.filter(|&(.., size)| size > 0).map(|(source, name, _)| (source, name))
    }
}

impl Inputs {
    pub(super) fn note(&mut self, source: Source) {
        if self.read.0.insert(source) {
            self.newly_read.push(source);
        }
    }

    /// The program reads or maps the file `node`, which may be one of its inputs.
    pub(super) fn note_read_of(&mut self, node: Id) {
        if let Some(&source) = self.nodes.get(&node) {
            self.note(source);
        }
    }
}

impl Guest {
    /// Whether any path has read stdin.
    pub fn was_stdin_read(&self) -> bool {
        self.world.inputs.read.has(Source::Stdin)
    }

    /// The inputs that have been read for the first time since the last call.
    pub fn take_reads(&mut self) -> Vec<Source> {
        let mut sources = std::mem::take(&mut self.world.inputs.newly_read);
        let inputs = &self.world.inputs;
        let wired = || {
            (0..inputs.args.len())
                .map(Source::Arg)
                .chain(inputs.variables().map(|it| Source::File(it.0)))
        };
        sources.extend(
            self.machine.tripwires.take_tripped().into_iter().filter_map(|at| wired().nth(at)),
        );
        sources
    }
}
