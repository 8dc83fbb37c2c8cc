//! Running one input after another on the fast path.
//!
//! Each run starts from a snapshot, taken just before the program first looks at any input. That is
//! a node of the trace tree, so a reset undoes only the words that the run wrote. Start-up code reads
//! `argc`, so each count of arguments has a machine of its own. An input with a failed allocation
//! starts afresh.

use hashbrown::HashMap;

use crate::config::Job;
use crate::machine::{Ending, Hart, Machine, Reason, Stop};
use crate::os::{Feed, Guest, Input, Process, Purpose, StartError, Unknowns};
use crate::trail::{NodeId, Tree};
use crate::tuning::TUNING;

pub struct Executor<'a> {
    /// Whether a recursion gets as many steps as it needs to fill the stack.
    pub follows_recursion: bool,
    job: &'a Job,
    /// The most steps before a snapshot.
    start_up: u64,
    /// By the count of arguments. None is for the runs that start afresh.
    guests: HashMap<Option<usize>, Guest>,
    snapshots: HashMap<usize, Snapshot>,
    latest: Option<usize>,
}

struct Snapshot {
    tree: Tree<Machine>,
    hart: Hart,
    process: Process,
    /// The leaf at which it waits while the guest is elsewhere.
    leaf: Option<NodeId>,
}

fn start(job: &Job, feed: Feed) -> Result<Guest, StartError> {
    Guest::new(&job.launch, feed, Purpose::Explore, Default::default())
}

/// For how many of `most` steps the program surely reads no argument or variable. Only a read of
/// unknown bytes is noticed.
fn steps_before_strings(job: &Job, count: usize, most: u64) -> Result<u64, StartError> {
    let args = job.unknowns.args[..count].to_vec();
    let unknowns = Unknowns { args, optional_args: 0, ..job.unknowns.clone() };
    let mut guest = start(job, Feed::Unknown(unknowns))?;
    loop {
        let steps = guest.machine.hart().steps;
        let result = guest.run(steps + TUNING.fuzz.start_up_slice, None);
        if steps >= most || result.is_err() || !guest.take_reads().is_empty() {
            return Ok(steps);
        }
    }
}

/// A guest with so many arguments that has run for as long as no input makes a difference.
fn started(job: &Job, count: usize, mut most: u64) -> Result<Guest, StartError> {
    let (unknowns, mut blank) = (&job.unknowns, job.unknowns.seeded(Vec::new()));
    blank.args = unknowns.args[..count].iter().map(|&size| vec![0; size]).collect();
    let mut has_strings = count > 0;
    for ((slot, size), (_, bytes)) in unknowns.files.iter().zip(&mut blank.files) {
        if slot.variable().is_some() {
            (*bytes, has_strings) = (vec![0; *size], true);
        }
    }
    if has_strings {
        most = steps_before_strings(job, count, most)?;
    }
    let mut guest = start(job, Feed::Given(blank.clone()))?;
    guest.expect_input();
    // A program that reads in a way that is not seen coming is run from its start.
    match guest.run(most, None) {
        Ok(()) | Err(Stop::Call) if guest.take_reads().is_empty() => Ok(guest),
        _ => start(job, Feed::Given(blank)),
    }
}

impl Snapshot {
    fn of(guest: &Guest) -> Self {
        let (hart, process) = (guest.machine.hart().clone(), guest.process.clone());
        Self { tree: Tree::default(), hart, process, leaf: None }
    }

    fn restore(&mut self, guest: &mut Guest) {
        let machine = &mut guest.machine;
        if let Some(leaf) = self.leaf {
            let left = self.tree.current();
            self.tree.switch(machine, leaf);
            self.tree.remove(left);
        }
        self.leaf = Some(self.tree.fork(machine));
        (*machine.hart_mut(), guest.process) = (self.hart.clone(), self.process.clone());
    }
}

impl<'a> Executor<'a> {
    pub fn new(job: &'a Job, start_up: u64) -> Self {
        let (guests, snapshots, latest) = Default::default();
        Self { follows_recursion: false, job, start_up, guests, snapshots, latest }
    }

    /// As the latest run has left it.
    pub fn guest(&mut self) -> &mut Guest {
        self.guests.get_mut(&self.latest).expect("an input has been run")
    }

    pub fn guests(&self) -> impl Iterator<Item = &Guest> {
        self.guests.values()
    }

    /// Makes a guest ready to run `input`, and gives the cost of that.
    fn prepare(&mut self, input: &Input) -> Result<u64, StartError> {
        self.latest = input.failed_allocation.is_none().then_some(input.args.len());
        let Some(count) = self.latest else {
            let mut guest = start(self.job, Feed::Given(input.clone()))?;
            guest.machine.coverage =
                self.guests.remove(&None).map(|old| old.machine.coverage).unwrap_or_default();
            self.guests.insert(None, guest);
            return Ok(TUNING.cost.start);
        };
        if !self.snapshots.contains_key(&count) {
            let guest = started(self.job, count, self.start_up)?;
            self.snapshots.insert(count, Snapshot::of(&guest));
            self.guests.insert(self.latest, guest);
        }
        let both = self.guests.get_mut(&self.latest).zip(self.snapshots.get_mut(&count));
        let (guest, snapshot) = both.expect("they are made together");
        snapshot.restore(guest);
        guest.supply(input);
        Ok(TUNING.cost.run)
    }

    /// How the input ends, after how many of at most `most_steps` instructions, and at what cost.
    pub fn run(
        &mut self,
        input: &Input,
        most_steps: u64,
    ) -> Result<(Ending, u64, u64), StartError> {
        let (cost, follows_recursion) = (self.prepare(input)?, self.follows_recursion);
        let guest = self.guest();
        let (first, mut depth) = (guest.machine.hart().steps, guest.machine.hart().depth());
        let ending = loop {
            let until = guest.machine.hart().steps.saturating_add(most_steps);
            if let Err(Stop::End(ending)) = guest.run(until, None) {
                break *ending;
            }
            let before = std::mem::replace(&mut depth, guest.machine.hart().depth());
            if !follows_recursion || depth < before + TUNING.fuzz.recursion {
                break Ending::Incomplete(Reason::MaxSteps);
            }
        };
        let steps = guest.machine.hart().steps - first;
        let cost = cost + std::mem::take(&mut guest.machine.overhead);
        Ok((ending, steps, cost + steps * TUNING.cost.fuzzed_step))
    }
}
