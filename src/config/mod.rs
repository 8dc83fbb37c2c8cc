//! What the user has asked for.

use std::time::Duration;

use strum::{EnumMessage, IntoStaticStr, VariantArray};

use crate::decide;
use crate::engine::Search;
use crate::os::{Input, Launch, Unknowns};
use crate::strategy::{Fuzz, Techniques};

#[derive(Clone, Copy, PartialEq, Eq, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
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

#[derive(Clone, Copy, Default, PartialEq, Eq, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Switch {
    On,
    #[default]
    Off,
}

#[derive(Clone)]
pub struct Job {
    pub launch: Launch,
    pub unknowns: Unknowns,
    pub solver: decide::Settings,
    pub search: Search,
    pub techniques: Techniques,
    pub seed: u64,
    pub tests: Tests,
    pub jobs: usize,
    pub max_time: Option<Duration>,
    pub max_steps: u64,
    pub exit_on_error: bool,
    /// Inputs whose paths are followed first.
    pub seeds: Vec<Input>,
    pub fuzz: Option<Fuzz>,
    /// The least time between checkpoints, if the sink is to be given any.
    pub checkpoint_every: Option<Duration>,
    /// Stops at this many open paths, which are to be dealt out.
    pub split_at: Option<u64>,
    /// Collects terms after every fork, to flush out a holder that does not list its roots.
    pub stress_collector: bool,
    /// Starts every helper at once, so that a small program tests them too.
    pub stress_team: bool,
    /// Whether the process ends after it, so that its memory need not be freed.
    pub ends_process: bool,
}

impl Job {
    /// With no technique and no budget.
    pub fn new(launch: Launch, unknowns: Unknowns) -> Self {
        Self {
            launch,
            unknowns,
            solver: decide::Settings::default(),
            search: Search::Coverage,
            techniques: Techniques::default(),
            seed: 0,
            tests: Tests::None,
            jobs: 1,
            max_time: None,
            max_steps: u64::MAX,
            exit_on_error: false,
            seeds: Vec::new(),
            fuzz: None,
            checkpoint_every: None,
            split_at: None,
            stress_collector: false,
            stress_team: false,
            ends_process: false,
        }
    }

    pub fn is_late(&self) -> bool {
        self.solver.is_late()
    }
}
