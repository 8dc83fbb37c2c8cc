//! The options that have a few values. A variant's name is its value on the command line and in
//! `run.json`, and its documentation is its help.

use serde::{Deserialize, Serialize};
use strum::{EnumMessage, IntoStaticStr, VariantArray};

macro_rules! choices {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[derive(EnumMessage, IntoStaticStr, VariantArray)]
        #[strum(serialize_all = "kebab-case")]
        #[serde(rename_all = "kebab-case")]
        $item
    )*};
}

choices! {
    /// The order in which paths are explored.
    #[non_exhaustive]
    pub enum Search {
        /// As coverage, and depth first while that covers nothing new and subtrees come to an end
        Auto,
        /// Depth first: the fastest way through every path, but one endless path stalls it
        Dfs,
        /// Breadth first, by the number of forks
        Bfs,
        /// Down the tree of forks by coin tosses
        RandomPath,
        /// Towards new coverage, the program's before its libraries', in turn with random-path
        Coverage,
        /// Towards the nearest --target, in turn with coverage
        Target,
    }

    /// Whether paths that meet become one.
    #[non_exhaustive]
    pub enum Merge {
        /// Keep every path apart
        Off,
        /// Merge wherever paths meet, and never fork them again
        Static,
        /// Merge where it pays, and fork again where a merged value decides a branch or an address
        Dynamic,
    }

    /// Whether a path that can do nothing new is dropped.
    #[non_exhaustive]
    pub enum Prune {
        /// Once the run is long, and with more of the time the more it saves
        Auto,
        /// From the start, and in every exploration that is depth first
        On,
        /// Never
        Off,
    }

    /// When rvase itself chooses calls to skip.
    pub enum Choosing {
        Never,
        /// With little of the time, unless that covers something new
        WhileItPays,
        /// With half of the time
        Always,
    }

    pub enum Tests {
        /// One input for each finding
        Findings,
        /// Also one for each path that covers something new
        Coverage,
        /// One for every path
        All,
        /// No inputs
        None,
    }

    #[derive(Default)]
    pub enum Switch {
        On,
        #[default]
        Off,
    }
}

impl From<bool> for Switch {
    fn from(is_on: bool) -> Self {
        if is_on { Self::On } else { Self::Off }
    }
}
