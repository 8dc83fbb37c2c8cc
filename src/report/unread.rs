//! The declared inputs that no path has read, in one run or in several.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use crate::os::{Reads, Source, Unknowns};
use crate::text;

/// It is written as the list of their names.
#[derive(Default)]
pub struct Unread {
    /// Each declared input, and whether it was read.
    inputs: BTreeMap<(Source, String), bool>,
    has_drawn_values: bool,
}

impl Unread {
    pub fn add_run(&mut self, unknowns: &Unknowns, reads: &Reads) {
        for (source, name) in unknowns.sources() {
            *self.inputs.entry((source, name)).or_default() |= reads.has(source);
        }
        self.has_drawn_values |= reads.has(Source::Values);
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.inputs.iter().filter(|(_, was_read)| !**was_read).map(|((_, name), _)| name.as_str())
    }

    pub fn has_stdin(&self) -> bool {
        self.names().next() == Some("stdin")
    }

    /// Whether no path has read anything unknown.
    pub fn is_everything(&self) -> bool {
        !self.has_drawn_values && self.inputs.values().all(|was_read| !was_read)
    }

    /// The end of the verdict's line. A program that draws its values has no need of stdin.
    pub fn warning(&self) -> String {
        let names: Vec<&str> = self.names().collect();
        let listed = text::line(&names.join(", "));
        match names[..] {
            [] => String::new(),
            ["stdin"] if self.has_drawn_values => String::new(),
            _ if self.is_everything() => format!("; the input was never read ({listed})"),
            _ => format!("; part of the input was never read ({listed})"),
        }
    }
}

impl Serialize for Unread {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.names())
    }
}
