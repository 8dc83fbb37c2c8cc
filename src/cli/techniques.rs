//! The options that choose among merging, skipping and pruning.

use clap::Args;

use super::values;
use crate::config::Switch;
use crate::os::{Guest, StartError};
use crate::strategy::{Prune, Techniques};
use crate::technique::{Merge, Plan};

const AUTOMATIC: &str = "auto";
const OFF: &str = "off";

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
    /// The share of turns for paths inside a skipped call, and for those likely to be pruned
    #[arg(long, value_name = "RATIO", default_value = "0.2", value_parser = values::ratio, help_heading = "Techniques")]
    split_ratio: f64,
}

impl Options {
    pub fn resolve(&self, guest: &mut Guest, all_paths: bool) -> Result<Techniques, StartError> {
        let mut functions = Vec::new();
        for name in self.skips.iter().filter(|name| *name != AUTOMATIC && *name != OFF) {
            functions.extend(guest.skippable(name)?);
        }
        let is_skip_chosen = self.skips.iter().any(|name| name == AUTOMATIC);
        let default = if all_paths { Techniques::default() } else { Techniques::automatic() };
        Ok(Techniques {
            merge: self.merge.unwrap_or(default.merge),
            is_merge_chosen: self.merge.is_some(),
            is_skip_chosen,
            prune: self.prune.unwrap_or(default.prune),
            skip: Plan {
                functions,
                is_automatic: is_skip_chosen
                    || (self.skips.is_empty() && default.skip.is_automatic),
                slicing: self.slice,
                discharging: self.discharge,
                split_ratio: self.split_ratio,
            },
        })
    }
}
