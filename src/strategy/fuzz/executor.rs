//! Running one input after another on the fast path, each from a snapshot at the first read.
//!
//! The snapshot is a node of the trace tree, so a reset undoes only the words that the run wrote.

use crate::machine::{Ending, Hart, Machine, Reason, Stop};
use crate::os::{Feed, Guest, Input, Launch, Process, Purpose, StartError};
use crate::trail::{NodeId, Tree};

/// How long a program may run before it first looks at its input.
const START_UP: u64 = 1 << 30;
/// By how many calls the stack must have grown, for a run to be taken for a recursion.
const RECURSION: usize = 1000;

pub struct Executor {
    /// Whether a recursion gets as many steps as it needs to fill the stack.
    pub follows_recursion: bool,
    /// As the latest run left it.
    pub guest: Guest,
    tree: Tree<Machine>,
    hart: Hart,
    process: Process,
    /// The leaf at which the snapshot waits while the guest is elsewhere.
    snapshot: Option<NodeId>,
}

impl Executor {
    /// Runs up to the snapshot. `empty` has no bytes: it says if the input is stdin or a file.
    pub fn new(launch: &Launch, empty: &Input) -> Result<Self, StartError> {
        let start =
            || Guest::new(launch, Feed::Given(empty.clone()), Purpose::Explore, Default::default());
        let mut guest = start()?;
        guest.expect_input();
        // A program that reads in a way that is not seen coming is run from its start.
        if !matches!(guest.run(START_UP, None), Err(Stop::Call)) || guest.was_stdin_read() {
            guest = start()?;
        }
        let (hart, process) = (guest.machine.hart().clone(), guest.process.clone());
        Ok(Self {
            follows_recursion: false,
            guest,
            tree: Tree::default(),
            hart,
            process,
            snapshot: None,
        })
    }

    /// How the input ends, and after how many of at most `most_steps` instructions.
    pub fn run(&mut self, input: &[u8], most_steps: u64) -> (Ending, u64) {
        let machine = &mut self.guest.machine;
        if let Some(snapshot) = self.snapshot {
            let left = self.tree.current();
            self.tree.switch(machine, snapshot);
            self.tree.remove(left);
        }
        self.snapshot = Some(self.tree.fork(machine));
        (*machine.hart_mut(), self.guest.process) = (self.hart.clone(), self.process.clone());
        self.guest.supply(input.to_vec());
        let mut depth = self.hart.depth();
        let ending = loop {
            let until = self.guest.machine.hart().steps.saturating_add(most_steps);
            if let Err(Stop::End(ending)) = self.guest.run(until, None) {
                break *ending;
            }
            let before = std::mem::replace(&mut depth, self.guest.machine.hart().depth());
            if !self.follows_recursion || depth < before + RECURSION {
                break Ending::Incomplete(Reason::MaxSteps);
            }
        };
        (ending, self.guest.machine.hart().steps - self.hart.steps)
    }
}
