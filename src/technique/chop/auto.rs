//! Choosing what to skip, from where the unskipped paths fork.
//!
//! With a target, that is the outermost call that cannot lead there. Without one, it is the
//! innermost call of the program's that goes on forking and covers nothing new.

use hashbrown::HashMap;

use crate::analysis::Distances;
use crate::engine::{Forking, Frontier, Technique};
use crate::machine::Machine;
use crate::os::{Guest, Skippable};
use crate::text;
use crate::tuning::TUNING;

pub struct Selector {
    distances: Option<Distances>,
    main: Option<u64>,
    /// Whether one fork is enough.
    is_eager: bool,
    forks: u64,
    /// By a function's entry: its sampled forks since the last new coverage.
    barren: HashMap<u64, u32>,
    chosen: Vec<Skippable>,
    /// Functions that were recovered too often to be worth skipping.
    needed: Vec<u64>,
    has_news: bool,
}

impl Selector {
    pub fn new(guest: &Guest, is_eager: bool) -> Self {
        let (program, targets) = (guest.machine.modules.program(), guest.targets());
        let (barren, chosen, needed) = Default::default();
        Self {
            distances: (!targets.is_empty())
                .then(|| Distances::new([(&*program.image, program.bias)], targets)),
            main: program.image.main().map(|main| main + program.bias),
            is_eager,
            forks: 0,
            barren,
            chosen,
            needed,
            has_news: false,
        }
    }

    pub fn note_needed(&mut self, entry: u64) {
        if !self.needed.contains(&entry) {
            tracing::debug!(target: "skip", "gave up {entry:#x}: most of its calls are needed");
            self.needed.push(entry);
            self.chosen.retain(|function| function.entry != entry);
        }
    }

    fn note_fork(&mut self, machine: &mut Machine) {
        self.forks += 1;
        let Some(entry) = (self.is_eager || self.forks.is_multiple_of(TUNING.skip.sample))
            .then(|| self.culprit(machine))
            .flatten()
        else {
            return;
        };
        let barren = self.barren.entry(entry).or_default();
        *barren += 1;
        let enough = if self.distances.is_some() {
            TUNING.skip.barren_with_target
        } else {
            TUNING.skip.barren
        };
        if (*barren >= enough || self.is_eager)
            && self.chosen.iter().all(|function| function.entry != entry)
        {
            let name = machine.modules.locate(entry).pop().and_then(|place| place.function);
            let name = name.unwrap_or_else(|| format!("{entry:#x}"));
            let shown = text::line(&name);
            tracing::debug!(target: "skip", "chose {shown}: it goes on forking, and gets nowhere");
            self.chosen.push(Skippable { name, entry, sites: None });
            self.has_news = true;
        }
    }

    /// The function that the fork is blamed on.
    fn culprit(&self, machine: &mut Machine) -> Option<u64> {
        let callers: Vec<u64> = machine.backtrace().skip(1).take(TUNING.skip.callers).collect();
        let levels: Vec<usize> =
            (0..callers.len()).filter(|&it| machine.modules.is_user_code(callers[it])).collect();
        let mut entries = (levels.into_iter().filter_map(|level| machine.entry_of(level)))
            .filter(|&entry| Some(entry) != self.main);
        let is_open = |entry: &u64| !self.needed.contains(entry);
        match &self.distances {
            Some(distances) => {
                entries.filter(|&it| !distances.leads_there(it)).filter(is_open).last()
            }
            None => entries.next().filter(is_open),
        }
    }

    /// Whether more is chosen than when it was last [taken](Self::take_chosen).
    pub fn has_news(&self) -> bool {
        self.has_news
    }

    pub fn take_chosen(&mut self) -> Vec<Skippable> {
        self.has_news = false;
        self.chosen.clone()
    }
}

impl Technique for Selector {
    fn forks(&mut self, frontier: &mut Frontier, _: Forking) {
        self.note_fork(&mut frontier.guest.machine);
    }

    fn covered_new(&mut self) {
        if self.distances.is_none() {
            self.barren.clear();
        }
    }
}
