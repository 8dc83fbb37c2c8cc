//! A program that has been started, and whose functions can be called one by one.

use std::sync::Arc;

use crate::expr::Value;
use crate::isa::Reg;
use crate::machine::{Ending, Fault, Hart, Kind, Machine, PAGE, Step, Stop};
use crate::os::models::{Effect, Model};
use crate::os::{Console, Feed, Guest, Input, Launch, Process, Purpose};
use crate::program::{Permissions, Program};
use crate::trail::{NodeId, Tree};

/// How many instructions the start-up code may take, and one call.
const START_UP: u64 = 20_000_000;
const CALL: u64 = 10_000;
/// More than any machine has, and no address.
pub const HUGE: u64 = 1 << 62;
const THREAD_POINTER: Reg = Reg::x(4);

pub struct Bench {
    pub guest: Guest,
    /// The registers that a call starts with.
    hart: Hart,
    /// What the argument registers hold that a call does not set, and the temporaries.
    pub junk: u64,
    /// The stack pointer of a call, above which there is room for arguments.
    pub scratch: u64,
    /// How many instructions a call may take.
    pub patience: u64,
    /// Where a call returns to.
    home: u64,
    process: Process,
    tree: Tree<Machine>,
    snapshot: NodeId,
}

fn stop(_: &mut Guest) -> Step<Effect> {
    Err(Ending::Excluded.into())
}

impl Bench {
    /// Runs up to `main`, or where that is not known, until the library has its thread pointer.
    pub fn new(program: &Program) -> Option<Self> {
        let (launch, feed) = (
            Launch::unchecked(Arc::new(program.clone()), b"program"),
            Feed::Given(Input::default()),
        );
        let purpose = Purpose::Replay(Console::Discard);
        let mut guest = Guest::new(&launch, feed, purpose, Default::default()).ok()?;
        let bias = guest.machine.modules.program().bias;
        if let Some(main) = program.image.main() {
            guest.install(main + bias, stop);
            drop(guest.run(START_UP, None));
            (guest.machine.hart().pc == main + bias).then_some(())?;
        }
        while guest.machine.hart().get(THREAD_POINTER) == Value::ZERO {
            let steps = Some(guest.machine.hart().steps).filter(|&steps| steps < START_UP)?;
            guest.run(steps + 1, None).ok()?;
        }
        let home = program.image.entry + bias;
        guest.install(home, stop);
        guest.machine.checks = [Kind::HeapOverflow].into_iter().collect();
        guest.world.models.libc = program.image.stripped_libc();
        let (mut hart, process, mut tree) =
            (guest.machine.hart().clone(), guest.process.clone(), Tree::default());
        let scratch = hart.get(Reg::SP).known()?.checked_sub(16)?;
        hart.set(Reg::RA, Value::Known(home));
        let snapshot = tree.fork(&mut guest.machine);
        Some(Self {
            guest,
            hart,
            junk: HUGE,
            scratch,
            patience: CALL,
            home,
            process,
            tree,
            snapshot,
        })
    }

    /// Takes back all that the calls so far have done.
    pub fn reset(&mut self) {
        let (machine, left) = (&mut self.guest.machine, self.tree.current());
        self.tree.switch(machine, self.snapshot);
        self.tree.remove(left);
        self.snapshot = self.tree.fork(machine);
        self.guest.process = self.process.clone();
    }

    /// From now on a call faults if it is not pure: if it changes a global, as `printf` does, which
    /// else is `strlen`, or consults the locale, as `strcoll` does, which else is `strcmp`.
    pub fn isolate(&mut self) {
        self.reset();
        self.hart.set(THREAD_POINTER, Value::ZERO);
        let machine = &mut self.guest.machine;
        let program = machine.modules.program().clone();
        for data in program.image.segments.iter().filter(|segment| segment.permissions.write) {
            let start = data.address + program.bias;
            let pages = start & !(PAGE - 1)..(start + data.size).next_multiple_of(PAGE);
            machine.map(pages, Permissions { write: false, ..data.permissions });
        }
        self.tree.remove(self.snapshot);
        self.snapshot = self.tree.fork(machine);
    }

    /// Has `model` stand in for the function at `address`, or with None, lets that run again.
    pub fn replace(&mut self, address: u64, model: Option<Model>) {
        self.guest.install(address, model.unwrap_or(|_| Ok(Effect::Decline)));
    }

    pub fn prepare(&mut self, arguments: &[u64]) {
        let hart = self.guest.machine.hart_mut();
        hart.clone_from(&self.hart);
        hart.set(Reg::SP, Value::Known(self.scratch));
        for number in (5..=7).chain(10..=17).chain(28..=31) {
            hart.set(Reg::x(number), Value::Known(self.junk));
        }
        for (&argument, number) in arguments.iter().zip(10..) {
            hart.set(Reg::x(number), Value::Known(argument));
        }
    }

    /// What the function returns, or else its fault, if that is why it does not.
    pub fn attempt(&mut self, function: u64, arguments: &[u64]) -> Result<u64, Option<Box<Fault>>> {
        self.prepare(arguments);
        self.guest.machine.resume_at(function);
        let Err(Stop::End(ending)) = self.guest.run(self.hart.steps + self.patience, None) else {
            return Err(None);
        };
        let hart = self.guest.machine.hart();
        let is_back = hart.pc == self.home && hart.get(Reg::SP) == Value::Known(self.scratch);
        match *ending {
            Ending::Fault(fault) => Err(Some(Box::new(fault))),
            _ => hart.get(Reg::A0).known().filter(|_| is_back).ok_or(None),
        }
    }

    pub fn call(&mut self, function: u64, arguments: &[u64]) -> Option<u64> {
        self.attempt(function, arguments).ok()
    }
}
