//! Running one input after another on the fast path.
//!
//! Where only stdin or one file varies, each run starts from a snapshot at the first read. That is a
//! node of the trace tree, so a reset undoes only the words that the run wrote. Arguments and a failed
//! allocation are part of how a process starts, so with those each run starts afresh.

use crate::config::Job;
use crate::machine::{Ending, Hart, Machine, Reason, Stop};
use crate::os::{Feed, Guest, Input, Launch, Process, Purpose, StartError, Stdin};
use crate::trail::{NodeId, Tree};
use crate::tuning::TUNING;

pub struct Executor<'a> {
    /// Whether a recursion gets as many steps as it needs to fill the stack.
    pub follows_recursion: bool,
    /// As the latest run left it.
    pub guest: Guest,
    launch: &'a Launch,
    snapshot: Option<Snapshot>,
}

struct Snapshot {
    tree: Tree<Machine>,
    hart: Hart,
    process: Process,
    /// The leaf at which it waits while the guest is elsewhere.
    leaf: Option<NodeId>,
}

fn start(launch: &Launch, input: &Input) -> Result<Guest, StartError> {
    Guest::new(launch, Feed::Given(input.clone()), Purpose::Explore, Default::default())
}

impl Snapshot {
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
    /// Runs up to the snapshot, if that comes within `start_up` steps.
    pub fn new(job: &'a Job, start_up: u64) -> Result<Self, StartError> {
        let (launch, unknowns) = (&job.launch, &job.unknowns);
        let empty = unknowns.seeded(Vec::new());
        let mut guest = start(launch, &empty)?;
        let streams =
            unknowns.files.len() + usize::from(matches!(unknowns.stdin, Stdin::Unknown(_)));
        let mut snapshot = None;
        let has_variable = unknowns.files.iter().any(|(slot, _)| slot.variable().is_some());
        if streams <= 1 && unknowns.args.is_empty() && !has_variable {
            guest.expect_input();
            // A program that reads in a way that is not seen coming is run from its start.
            if !matches!(guest.run(start_up, None), Err(Stop::Call)) || guest.was_stdin_read() {
                guest = start(launch, &empty)?;
            }
            let (hart, process) = (guest.machine.hart().clone(), guest.process.clone());
            snapshot = Some(Snapshot { tree: Tree::default(), hart, process, leaf: None });
        }
        Ok(Self { follows_recursion: false, guest, launch, snapshot })
    }

    /// How the input ends, after how many of at most `most_steps` instructions, and at what cost.
    pub fn run(
        &mut self,
        input: &Input,
        most_steps: u64,
    ) -> Result<(Ending, u64, u64), StartError> {
        self.snapshot.take_if(|_| input.failed_allocation.is_some());
        let mut cost = TUNING.cost.run;
        if let Some(snapshot) = &mut self.snapshot {
            snapshot.restore(&mut self.guest);
            self.guest.supply(input);
        } else {
            let coverage = std::mem::take(&mut self.guest.machine.coverage);
            self.guest = start(self.launch, input)?;
            (self.guest.machine.coverage, cost) = (coverage, TUNING.cost.start);
        }
        let (first, mut depth) =
            (self.guest.machine.hart().steps, self.guest.machine.hart().depth());
        let ending = loop {
            let until = self.guest.machine.hart().steps.saturating_add(most_steps);
            if let Err(Stop::End(ending)) = self.guest.run(until, None) {
                break *ending;
            }
            let before = std::mem::replace(&mut depth, self.guest.machine.hart().depth());
            if !self.follows_recursion || depth < before + TUNING.fuzz.recursion {
                break Ending::Incomplete(Reason::MaxSteps);
            }
        };
        let steps = self.guest.machine.hart().steps - first;
        Ok((ending, steps, cost + steps / TUNING.cost.steps_per_unit))
    }
}
