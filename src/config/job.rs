//! A configuration together with its program.

use super::{Config, Merge, Search, Sitting, Switch};
use crate::analysis::Distances;
use crate::machine::Module;
use crate::os::{
    Feed, Guest, Input, Launch, MOST_UNKNOWN_BYTES, Purpose, Skippable, StartError, Stdin,
    Unknowns, main_of,
};
use crate::tuning::TUNING;

/// How long the inputs of `fuzz` may be.
#[derive(Clone, Copy)]
pub struct Length {
    pub bytes: usize,
    /// Whether that is raised to leave the longest seed room to grow, or only to hold it.
    may_grow: bool,
}

impl Length {
    /// From the most that the user has `named`, or else the size of a `declared` input.
    pub fn new(named: Option<usize>, declared: Option<usize>) -> Self {
        let bytes = named.or(declared).unwrap_or(TUNING.fuzz.longest).max(1);
        Self { bytes, may_grow: named.is_none() }
    }

    /// Makes the first file or socket, or else stdin, the main input, and gives it this length.
    pub fn apply(self, unknowns: &mut Unknowns, seeds: &[Vec<u8>]) {
        let longest_seed = seeds.iter().map(Vec::len).max().unwrap_or(0);
        let room = if self.may_grow { longest_seed / 4 } else { 0 };
        let longest = self.bytes.max(longest_seed + room).min(MOST_UNKNOWN_BYTES);
        match main_of(&unknowns.files) {
            None => unknowns.stdin = Stdin::Unknown(0..=longest),
            Some(_) => (unknowns.stdin, unknowns.files[0].1) = (Stdin::default(), longest),
        }
    }
}

#[derive(Clone)]
pub struct Job {
    pub launch: Launch,
    pub unknowns: Unknowns,
    pub config: Config,
    pub sitting: Sitting,
    /// Inputs whose paths are followed first.
    pub seeds: Vec<Input>,
    /// The calls that the configuration names, as found in the program.
    pub skipped: Vec<Skippable>,
    /// The addresses of the targets, and the program with the libraries that may lead to them.
    targets: Vec<u64>,
    modules: Vec<Module>,
}

impl Job {
    /// With no seed. Fails unless the program can start, and has every place that is named.
    pub fn new(
        launch: Launch,
        unknowns: Unknowns,
        mut config: Config,
        sitting: Sitting,
    ) -> Result<Self, StartError> {
        let feed = Feed::Given(Input::default());
        let mut guest = Guest::new(&launch, feed, Purpose::Explore, Default::default())?;
        let mut skipped = Vec::new();
        for call in &config.techniques.skip.calls {
            skipped.extend(guest.skippable(call)?);
        }
        guest.load_targets()?;
        let (targets, all) = (guest.targets().to_vec(), &guest.machine.modules);
        let modules = [all.program()].into_iter().chain(all.libraries()).cloned().collect();
        if sitting.split_at.is_some() {
            // Merged paths would never become enough to deal out, and the rest is for the units.
            config.search = Search::Bfs;
            let techniques = &mut config.techniques;
            (techniques.merge, techniques.fuzzing) = (Merge::Off, Switch::Off);
            techniques.loops = Switch::Off;
        }
        Ok(Self { launch, unknowns, config, sitting, seeds: Vec::new(), skipped, targets, modules })
    }

    /// Each seed stands for the first unknown file, or else for stdin.
    pub fn with_seeds(self, seeds: Vec<Vec<u8>>) -> Self {
        Self { seeds: seeds.into_iter().map(|bytes| self.unknowns.seeded(bytes)).collect(), ..self }
    }

    pub fn distances(&self) -> Distances {
        Distances::new(self.modules.iter().map(|it| (&*it.image, it.bias)), &self.targets)
    }

    /// Whether it is a run of the fuzzer alone.
    pub fn is_fuzz(&self) -> bool {
        self.config.fuzz.is_some()
    }

    pub fn is_late(&self) -> bool {
        self.config.solver.is_late()
    }
}
