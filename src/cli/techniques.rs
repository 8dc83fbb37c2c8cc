//! The options that choose among merging, skipping, pruning, closing loops and fuzzing.

use clap::Args;

use super::values;
use crate::config::{Merge, Prune, Switch, Techniques};

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// Merge paths where they meet [default: dynamic; off with --all-paths]
    #[arg(long, value_name = "HOW", help_heading = "Techniques")]
    merge: Option<Merge>,
    /// Drop a path that can do nothing that others have not done [default: auto; off with
    /// --all-paths]
    #[arg(long, value_name = "WHEN", help_heading = "Techniques")]
    prune: Option<Prune>,
    /// Run these calls only when their results are needed: FUNCTION, FUNCTION:LINE, 0xADDRESS, auto
    /// or off [default: auto, while it pays; off with --all-paths]
    #[arg(long = "skip", value_name = "CALLS", value_delimiter = ',', help_heading = "Techniques")]
    skips: Vec<String>,
    /// Whether to close loops by repeated states and invariants, which can prove endless paths safe
    /// [default: on; off with --all-paths]
    #[arg(long, value_name = "SWITCH", help_heading = "Techniques")]
    loops: Option<Switch>,
    /// Whether to fuzz too, while that pays and where exploration has to give up [default: on; off
    /// with --all-paths]
    #[arg(long = "fuzz", value_name = "SWITCH", help_heading = "Techniques")]
    fuzzing: Option<Switch>,
    /// Whether a recovery runs only the branches that the needed result depends on
    #[arg(long, value_name = "SWITCH", default_value = "on", help_heading = "Techniques")]
    slice: Switch,
    /// Whether to try at the end to run all that was skipped, which a `safe` verdict needs
    #[arg(
        long,
        value_name = "SWITCH",
        default_value = "on",
        hide_short_help = true,
        help_heading = "Techniques"
    )]
    discharge: Switch,
    /// The share of turns for paths inside a skipped call, and for those that seem redundant
    #[arg(long, value_name = "RATIO", default_value = "0.2", value_parser = values::ratio, help_heading = "Techniques")]
    split_ratio: f64,
}

impl Options {
    /// Changes the `default` by the options that are named.
    pub fn resolve(&self, default: Techniques) -> Techniques {
        let mut skip = default.skip;
        skip.name(&self.skips);
        (skip.slicing, skip.discharging) = (self.slice, self.discharge);
        Techniques {
            merge: self.merge.unwrap_or(default.merge),
            is_merge_named: self.merge.is_some(),
            skip,
            prune: self.prune.unwrap_or(default.prune),
            loops: self.loops.unwrap_or(default.loops),
            fuzzing: self.fuzzing.unwrap_or(default.fuzzing),
            split_ratio: self.split_ratio,
        }
    }
}
