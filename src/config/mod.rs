//! What the user has asked for, as plain data. The command line, the library and `run.json` all
//! build it.
//!
//! A [`Config`] stays with a run for its whole life. A [`Sitting`] is chosen anew each time that the
//! run is resumed. A [`Job`] is both, with the program that they are about.

mod choices;
mod job;

pub use choices::{Choosing, Merge, Prune, Search, Switch, Tests};
pub use job::{Job, Length};

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::decide;

/// How a program is explored. It is stored, so its names are a format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Config {
    pub solver: decide::Settings,
    pub search: Search,
    pub techniques: Techniques,
    /// Of every random choice.
    pub seed: u64,
    pub tests: Tests,
    /// The instructions after which a path is given up.
    pub max_steps: u64,
    /// Makes it a run of the fuzzer alone, which proves nothing.
    pub fuzz: Option<Fuzz>,
}

/// What is done besides walking each path.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Techniques {
    pub merge: Merge,
    /// Whether the user has named the mode, so that merging may have most of the time.
    pub is_merge_named: bool,
    pub skip: Skip,
    pub prune: Prune,
    /// Whether one more prover closes loops. A run that is older than that goes on without.
    #[serde(default)]
    pub loops: Switch,
    /// Whether the fuzzer and the probe look for bugs where exploration cannot get through.
    pub fuzzing: Switch,
    /// The share of turns for the paths that a technique has set aside.
    pub split_ratio: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skip {
    /// Each is `FUNCTION`, `FUNCTION:LINE` or `0xADDRESS`.
    pub calls: Vec<String>,
    pub choosing: Choosing,
    pub slicing: Switch,
    pub discharging: Switch,
}

/// The options that `fuzz` has beyond those of `explore`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fuzz {
    pub solving: Switch,
    pub afl_sync: Option<PathBuf>,
}

/// The budgets and circumstances of one process's part in a run.
#[derive(Clone)]
pub struct Sitting {
    pub jobs: usize,
    pub max_time: Option<Duration>,
    pub exit_on_error: bool,
    /// The least time between checkpoints, if the sink is to be given any.
    pub checkpoint_every: Option<Duration>,
    /// Stops at this many open paths, which are to be dealt out.
    pub split_at: Option<u64>,
    /// Collects terms after every fork, to flush out a holder that does not list its roots.
    pub stress_collector: bool,
    /// Starts every strategy at once, so that a small program tests them too.
    pub stress_team: bool,
    /// Whether the process ends after it, so that its memory need not be freed.
    pub ends_process: bool,
}

impl Default for Config {
    /// As `explore` has it with no option.
    fn default() -> Self {
        Self {
            solver: decide::Settings::default(),
            search: Search::Auto,
            techniques: Techniques::automatic(),
            seed: 0,
            tests: Tests::Coverage,
            max_steps: u64::MAX,
            fuzz: None,
        }
    }
}

impl Config {
    /// Whether the fuzzer's inputs may be followed with their bytes unknown.
    pub fn may_solve(&self) -> bool {
        self.fuzz.as_ref().is_none_or(|fuzz| fuzz.solving == Switch::On)
    }

    /// Walks every path, depth first.
    pub fn all_paths() -> Self {
        Self { search: Search::Dfs, techniques: Techniques::none(), ..Self::default() }
    }

    /// Refuses what no command line could have given.
    pub fn validate(&self) -> Result<(), &'static str> {
        match (0.0..=1.0).contains(&self.techniques.split_ratio) {
            true => Ok(()),
            false => Err("the split ratio must be from 0 to 1"),
        }
    }
}

impl Techniques {
    pub fn none() -> Self {
        let (slicing, discharging) = (Switch::On, Switch::On);
        Self {
            merge: Merge::Off,
            is_merge_named: false,
            skip: Skip { calls: Vec::new(), choosing: Choosing::Never, slicing, discharging },
            prune: Prune::Off,
            loops: Switch::Off,
            fuzzing: Switch::Off,
            split_ratio: 0.2,
        }
    }

    /// All of them, each as far as it pays.
    pub fn automatic() -> Self {
        let mut all =
            Self { merge: Merge::Dynamic, prune: Prune::Auto, fuzzing: Switch::On, ..Self::none() };
        (all.skip.choosing, all.loops) = (Choosing::WhileItPays, Switch::On);
        all
    }
}

impl Skip {
    /// Takes the values of `--skip`: calls, `auto` and `off`. With none, nothing changes.
    pub fn name(&mut self, values: &[String]) {
        let is_call = |value: &&String| !matches!(value.as_str(), "auto" | "off");
        self.calls = values.iter().filter(is_call).cloned().collect();
        if values.iter().any(|value| value == "auto") {
            self.choosing = Choosing::Always;
        } else if !values.is_empty() {
            self.choosing = Choosing::Never;
        }
    }
}

impl Default for Sitting {
    /// One thread, no limit on time, and no checkpoint.
    fn default() -> Self {
        Self {
            jobs: 1,
            max_time: None,
            exit_on_error: false,
            checkpoint_every: None,
            split_at: None,
            stress_collector: false,
            stress_team: false,
            ends_process: false,
        }
    }
}
