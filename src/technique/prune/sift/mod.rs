//! The paper's relevant search: paths that differ in what uncovered code depends on go first.
//!
//! A record must account for every path below it, and so each of those must be followed. To steer
//! the search a guess will do. A few paths are [sampled](sample) to learn which locations decide
//! uncovered branches, and all others run at full speed. At a fork a state is *distinct* if the
//! question is new there, alone or with the values of those locations. Distinct states are classed by
//! what is [new](News), so that a flag gets as many turns as a counter with a thousand values.
//!
//! This is advice only. A state that is not distinct waits longer, and is never dropped.

mod sample;
mod site;

use std::hash::{BuildHasher, Hash};
use std::mem;
use std::time::Instant;

use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashSet};

use super::Counts;
use crate::config::{Job, Prune};
use crate::engine::{Advice, Forking, Frontier, Note, Path, Technique, Watch};
use crate::expr::Value;
use crate::machine::{Ending, Machine};
use crate::tuning::TUNING;
use sample::Sample;
use site::{Location, SiteId, Sites};

fn hash(of: impl Hash) -> u64 {
    FixedState::default().hash_one(of)
}

/// What sets a state apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum News {
    /// A question that has not been asked in these calls.
    Question(SiteId),
    /// A value that no state has had.
    Value(Location),
    /// A value that no state has had at this question.
    Both(Location),
    /// Values that no state has had together at this question.
    Joint(SiteId),
}

#[derive(Clone, Copy, Default)]
struct Standing {
    /// While it waits: where it was forked off, and its class if it is distinct.
    site: Option<SiteId>,
    class: Option<u64>,
    /// How many more forks in a row may bring nothing new. None if it is not to be deferred.
    credit: Option<u32>,
    is_sampled: bool,
}

impl Note for Standing {
    fn distinction(&self) -> Option<u64> {
        self.class
    }
}

#[derive(Default)]
pub struct Sifter {
    /// The worker's work before which it does nothing.
    start: u64,
    /// Otherwise the paths that the searcher takes for reasons of its own run to their ends. Many
    /// bugs lie where a loop has gone round and round with nothing new.
    defers_all: bool,
    sites: Sites,
    /// Hashes of the questions, the values, and their pairs.
    seen: HashSet<u64>,
    /// How often each has been news.
    frequencies: HashMap<News, u32>,
    sample: Sample,
    sampled_steps: u64,
    compared: u64,
    values: Vec<(Location, u64)>,
    pub counts: Counts,
}

impl Sifter {
    pub fn new(job: &Job) -> Self {
        let is_named = job.config.techniques.prune == Prune::On;
        let start = match is_named {
            _ if job.sitting.stress_team => 0,
            true => TUNING.sift.named_start,
            false => TUNING.sift.start,
        };
        Self { start, defers_all: is_named, ..Self::default() }
    }

    fn is_idle(&self, frontier: &Frontier) -> bool {
        frontier.spent < self.start || !frontier.takes_turns()
    }

    fn end_sample(&mut self, machine: &Machine) {
        if self.sample.is_running() {
            let started = Instant::now();
            self.sample.end(machine, &mut self.sites);
            self.counts.time += started.elapsed();
        }
    }

    /// Whether a path that starts at `site` is to be a sample. The sites that have had the fewest
    /// need the least time to spare.
    fn wants_sample(&mut self, site: SiteId, spent: u64) -> bool {
        let earned = spent / TUNING.sift.parts / TUNING.cost.followed_step;
        let reserve = TUNING.sift.reserve * u64::from(self.sites[site].samples.min(3));
        self.sites[site].starts += 1;
        self.sites[site].is_due() && earned > self.sampled_steps + reserve
    }

    /// Of all that is new in `keys`, that which has been news least often.
    fn rarest(&mut self, keys: impl Iterator<Item = (News, u64)>) -> Option<(u32, u64)> {
        let new = keys.filter(|&(_, key)| self.seen.insert(key)).map(|(news, _)| {
            let frequency = self.frequencies.entry(news).or_default();
            *frequency += 1;
            (*frequency, hash(news))
        });
        new.min()
    }

    /// For the false and the true side of a fork: its class, if it is distinct.
    fn classes(&mut self, machine: &Machine, site: SiteId, condition: Value) -> [Option<u64>; 2] {
        if self.seen.len() > TUNING.sift.memory {
            self.seen.clear();
        }
        let mut values = mem::take(&mut self.values);
        self.compared += self.sites[site].read(machine, &mut values);
        let alone = self.rarest(values.iter().map(|it| (News::Value(it.0), it.1)));
        let joint = values.iter().fold(0, |sum, it| sum ^ it.1);
        let mut callers = machine.backtrace().take(TUNING.search.frames);
        let caller = callers.find(|&pc| machine.modules.is_user_code(pc));
        let condition = machine.solver.terms.structural_hash(condition);
        let classes = [false, true].map(|side| {
            let question = hash((machine.hart().pc, caller, condition, side));
            let pairs = values.iter().map(|it| (News::Both(it.0), hash((question, it.1))));
            let whole =
                [(News::Question(site), question), (News::Joint(site), hash((question, joint)))];
            let rarest = self.rarest(pairs.chain(whole));
            rarest.into_iter().chain(alone).min().map(|(_, class)| class)
        });
        self.values = values;
        classes
    }
}

impl Technique for Sifter {
    fn inspects(&mut self, frontier: &mut Frontier) -> Advice {
        if frontier.path.notes.get::<Standing>().is_none() && !self.sample.is_running() {
            return Advice::Run;
        }
        let (is_idle, spent) = (self.is_idle(frontier), frontier.spent);
        let standing: &mut Standing = frontier.path.notes.edit();
        if !standing.is_sampled || self.sample.is_full() {
            self.end_sample(&frontier.guest.machine);
        }
        if let Some(site) = standing.site.take()
            && !is_idle
            && self.wants_sample(site, spent)
        {
            self.sample.pass(site);
        }
        (standing.class, standing.is_sampled) = (None, self.sample.is_running());
        if standing.is_sampled || standing.credit.take_if(|left| *left == 0).is_none() || is_idle {
            return Advice::Run;
        }
        let pc = frontier.guest.machine.hart().pc;
        tracing::debug!(target: "prune", "deferred at {pc:#x}: its latest forks brought nothing new");
        self.counts.deferred += 1;
        Advice::Defer
    }

    fn watches(&mut self, machine: &mut Machine, _: &Path) -> Option<Watch<'_>> {
        let observer = Some(&mut self.sample).filter(|sample| sample.is_running())?;
        machine.footprint.is_on = true;
        Some(Watch { observer, most_steps: u64::MAX, step_cost: TUNING.cost.followed_step })
    }

    fn ran(&mut self, Frontier { guest, .. }: &mut Frontier, steps: u64) -> bool {
        if self.sample.is_running() {
            self.sampled_steps += steps;
            self.sample.settle(&mut guest.machine);
            guest.machine.footprint.is_on = false;
        }
        self.sample.is_full()
    }

    fn forks(&mut self, frontier: &mut Frontier, Forking { other, condition, side, .. }: Forking) {
        if self.is_idle(frontier) {
            return;
        }
        let machine = &frontier.guest.machine;
        let site = self.sites.here(machine);
        if self.sample.is_running() {
            self.sample.pass(site);
        }
        let classes = self.classes(machine, site, condition);
        let (class, full) = (classes[usize::from(side)], TUNING.sift.credit);
        let credit = (class.is_some() || self.defers_all).then_some(full);
        *other.notes.edit() = Standing { site: Some(site), class, credit, is_sampled: false };
        let is_distinct = classes[usize::from(!side)].is_some();
        if let Some(left) = &mut frontier.path.notes.edit::<Standing>().credit {
            *left = if is_distinct { full } else { left.saturating_sub(1) };
        }
    }

    fn loses(&mut self, machine: &mut Machine, _: &mut Path) {
        self.end_sample(machine);
    }

    fn ends(&mut self, frontier: &mut Frontier, _: &Ending) {
        self.end_sample(&frontier.guest.machine);
    }

    fn spent(&self) -> u64 {
        self.compared * TUNING.cost.compared_word
    }
}
