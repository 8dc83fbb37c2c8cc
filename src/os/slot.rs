//! The ways by which an input of its own name reaches the program.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

/// It is stored, and a file is stored as its bare name.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Slot {
    /// What a peer sends. They are numbered from 1, in the order in which they come.
    Socket(usize),
    /// The value of an environment variable.
    Env(String),
    /// The unknown arguments of `--entry`, end to end.
    #[serde(rename = "/arguments")]
    Arguments,
    #[serde(untagged)]
    File(String),
}

impl Slot {
    pub fn file(&self) -> Option<&str> {
        if let Self::File(name) = self { Some(name) } else { None }
    }

    pub fn variable(&self) -> Option<&str> {
        if let Self::Env(name) = self { Some(name) } else { None }
    }

    pub fn is_socket(&self) -> bool {
        matches!(self, Self::Socket(_))
    }

    /// Where it is kept in a test folder. None if that would be outside it.
    pub fn place(&self) -> Option<PathBuf> {
        let (mut place, name) = match self {
            Self::Socket(_) | Self::Arguments => return Some(self.to_string().into()),
            Self::Env(name) if name.contains(['/', '=']) => return None,
            Self::Env(name) => (PathBuf::from("env"), name),
            Self::File(name) => (PathBuf::from("files"), name),
        };
        for component in Path::new(name).components() {
            match component {
                Component::Normal(part) => place.push(part),
                Component::ParentDir => return None,
                _ => {}
            }
        }
        (place.components().count() > 1).then_some(place)
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Socket(number) => write!(f, "socket{number}"),
            Self::Arguments => f.write_str("arguments"),
            Self::Env(name) => write!(f, "env/{name}"),
            Self::File(name) => f.write_str(name),
        }
    }
}

/// The first of a list of inputs, if a seed stands for it. Otherwise a seed stands for stdin.
pub fn main_of<T>(inputs: &[(Slot, T)]) -> Option<&T> {
    inputs.first().filter(|(slot, _)| slot.variable().is_none()).map(|(_, input)| input)
}
