//! The calls in which paths fork, and the locations that have been seen to be relevant there.

use std::ops::{Index, IndexMut};

use hashbrown::{HashMap, HashSet};

use super::hash;
use crate::isa::Reg;
use crate::machine::Machine;
use crate::tuning::TUNING;

#[derive(Clone, Copy, PartialEq, Eq, Hash, strum::Display)]
pub enum Location {
    #[strum(to_string = "{0}")]
    Register(Reg),
    /// Those of an aligned word that one load has read.
    #[strum(to_string = "the bytes {mask:#010b} of {word:#x}")]
    Bytes { word: u64, mask: u8 },
}

impl Location {
    /// A hash of it and its value. All unknown values are alike.
    fn read(self, machine: &Machine) -> u64 {
        let value = match self {
            Self::Register(register) => machine.hart().get(register).known().unwrap_or(u64::MAX),
            Self::Bytes { word, mask } => {
                let bytes = machine.word(word);
                let byte = |at: usize| bytes[at].known().filter(|_| mask >> at & 1 == 1);
                u64::from_le_bytes(std::array::from_fn(|at| byte(at).unwrap_or(u8::MAX)))
            }
        };
        hash((self, value))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SiteId(usize);

#[derive(Default)]
pub struct Site {
    /// Those that have had more than one value here, and those that have not, with that value.
    varied: Vec<Location>,
    single: Vec<(Location, Option<u64>)>,
    relevant: HashSet<Location>,
    /// How many samples have come by, and how many paths have started here.
    pub samples: u32,
    pub starts: u32,
}

impl Site {
    /// The nth sample comes after n² paths.
    pub fn is_due(&self) -> bool {
        self.samples.saturating_pow(2) < self.starts
    }

    pub fn add(&mut self, location: Location) {
        if self.relevant.len() < TUNING.sift.locations && self.relevant.insert(location) {
            self.single.push((location, None));
        }
    }

    /// Puts the relevant locations that vary in `values`. Returns how many it has read.
    pub fn read(&mut self, machine: &Machine, values: &mut Vec<(Location, u64)>) -> u64 {
        let has_varied = |(location, first): &mut (Location, Option<u64>)| {
            let value = location.read(machine);
            *first.get_or_insert(value) != value
        };
        for (location, _) in self.single.extract_if(.., has_varied) {
            tracing::debug!(target: "prune", "{location} tells states apart at {:#x}", machine.hart().pc);
            self.varied.push(location);
        }
        values.clear();
        values.extend(self.varied.iter().map(|&location| (location, location.read(machine))));
        self.relevant.len() as u64
    }
}

#[derive(Default)]
pub struct Sites {
    all: Vec<Site>,
    by_calls: HashMap<u64, SiteId>,
}

impl Sites {
    /// That of the calls in progress. Once there are too many, all further ones are the latest.
    pub fn here(&mut self, machine: &Machine) -> SiteId {
        let calls = machine.backtrace().skip(1).take(TUNING.search.frames);
        let key = calls.fold(0, |key, call| hash((key, call)));
        if self.all.len() < TUNING.sift.sites && !self.by_calls.contains_key(&key) {
            self.by_calls.insert(key, SiteId(self.all.len()));
            self.all.push(Site::default());
        }
        self.by_calls.get(&key).copied().unwrap_or(SiteId(self.all.len() - 1))
    }
}

impl Index<SiteId> for Sites {
    type Output = Site;

    fn index(&self, id: SiteId) -> &Site {
        &self.all[id.0]
    }
}

impl IndexMut<SiteId> for Sites {
    fn index_mut(&mut self, id: SiteId) -> &mut Site {
        &mut self.all[id.0]
    }
}
