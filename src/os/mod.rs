//! What a program runs on: Linux, selfie, the ASE engine or bare metal, behind one trait.
//!
//! A [`Guest`] is a machine with its operating system. What differs between paths is in
//! [`Process`], which is small and copied on write; what they share is in `World`.

mod attributes;
mod bare_metal;
mod bytes;
mod call;
mod checks;
mod effects;
mod files;
mod first_stack;
mod harness;
mod host;
mod input;
mod last_words;
mod launch;
mod linux;
mod load;
mod models;
mod named;
mod reads;
mod seeds;
mod selfie;
mod skipped;
mod slot;
mod support;
mod watchdog;

pub use checks::{Heap, Named, Selection};
pub use harness::{Argument, Entry, Harness, Region, Stub, infer_entry, number};
pub use host::Console;
pub use input::{Feed, Input, MOST_OPTIONAL_ARGS, MOST_UNKNOWN_BYTES, NamedValue, Stdin, Unknowns};
pub use launch::{Launch, Purpose, StartError};
pub use linux::SCHEDULE;
pub use models::recognised;
pub use reads::{Reads, Source};
pub use skipped::Skippable;
pub use slot::{Slot, main_of};
pub use support::Unsupported;

use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};

use bytes::Bytes;
use call::{Call, Errno, Failure, attempt, refuse_if, unsupported};

use crate::decide::{self, Solver};
use crate::expr::{Marks, Roots, TermId, Value};
use crate::isa::{self, Insn, Values};
use crate::machine::{
    Ending, Event, Fault, Kind, Machine, Observer, Reason, Signal, Step, Stop, Touch,
};
use crate::program::{Language, Platform, Type};
use crate::tuning::TUNING;

trait Os {
    /// Loads the program and sets the registers that it starts with.
    fn start(&self, guest: &mut Guest) -> Result<(), StartError>;

    fn system_call(&self, guest: &mut Guest) -> Step;

    fn breakpoint(&self, _: &mut Guest) -> Step {
        Err(breakpoint().into())
    }

    fn privileged(&self, guest: &mut Guest, insn: &Insn) -> Step {
        Err(unsupported_instruction(guest, insn))
    }

    /// What becomes of a fault. The path goes on only if the program catches it.
    fn deliver(&self, _: &mut Guest, fault: Fault) -> Step {
        Err(fault.into())
    }
}

fn breakpoint() -> Fault {
    Fault::new(Kind::Trap, Some(Signal::TRAP), "breakpoint instruction")
}

fn unsupported_instruction(guest: &Guest, insn: &Insn) -> Stop {
    Reason::UnsupportedInstruction(isa::disassemble(insn, guest.machine.hart().pc)).into()
}

/// One path's side of the operating system.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Process {
    program_break: u64,
    /// How many random bytes have been handed out.
    random: u64,
    /// How many unknowns the path has drawn; in a replay, how many bytes of values it has used.
    drawn: usize,
    /// Whether the real `stdout` would hold bytes in its buffer that were never formatted here.
    has_skipped_output: bool,
    /// Whether the program has registered conversions of its own for `printf`.
    has_extended_printf: bool,
    /// How many allocations there have been of those that may fail.
    allocations: u64,
    /// How many of the extra arguments the path has been started without.
    missing_args: usize,
    /// Where it has those and its unknown variables, if they are no longer kept apart.
    moved_slots: Option<Rc<[Range<u64>]>>,
    /// The resolver of a modelled indirect function, while that runs.
    resolver: Option<u64>,
    /// Mentions each piece of skipped code that may have changed the process.
    unsettled: Option<TermId>,
    values: input::Draws,
    tree: Rc<files::Tree>,
    descriptors: Rc<files::Descriptors>,
    mappings: Rc<linux::Mappings>,
    limits: Rc<linux::Limits>,
    identity: Rc<linux::Identity>,
    signals: Rc<linux::Signals>,
    threads: Rc<linux::Threads>,
    timers: Rc<linux::Timers>,
    family: Rc<linux::Family>,
    network: linux::Network,
    due: linux::Due,
    /// The latest that has begun.
    panic: Option<Rc<linux::Caught>>,
    machine_mode: Rc<bare_metal::Registers>,
    watchdog: watchdog::Watchdog,
}

impl Process {
    /// Whether both have had the same start-up, which the places of the arguments are chosen before.
    pub fn has_started_like(&self, other: &Self) -> bool {
        self.missing_args == other.missing_args && self.moved_slots == other.moved_slots
    }

    /// How many unknown values the path has drawn.
    pub fn drawn(&self) -> u64 {
        self.drawn as u64
    }

    /// Without what only says where the path has been.
    pub fn apart_from_draws(&self) -> Self {
        let (drawn, values, watchdog) = Default::default();
        Self { drawn, values, watchdog, ..self.clone() }
    }

    /// The process of two paths as one, if they have had the same effects.
    pub fn joined(&self, other: &Self) -> Option<Self> {
        // A path that may have skipped output is treated with the same care as one that has.
        let has_skipped_output = self.has_skipped_output || other.has_skipped_output;
        let [this, other] = [self, other].map(|it| Self { has_skipped_output, ..it.clone() });
        // What one of them has been through says nothing of the other.
        (this == other).then(|| Self { watchdog: Default::default(), ..this })
    }
}

impl Roots for Process {
    fn mark(&self, marks: &mut Marks) {
        self.tree.mark(marks);
        self.descriptors.mark(marks);
        self.threads.mark(marks);
        self.panic.iter().for_each(|panic| panic.context.mark(marks));
        self.watchdog.mark(marks);
        self.unsettled.map(Value::Term).mark(marks);
    }
}

/// What all paths share.
struct World {
    launch: Launch,
    purpose: Purpose,
    inputs: input::Inputs,
    first_stack: first_stack::FirstStack,
    host: host::Host,
    models: models::Models,
    /// The function of `--entry`, and its call.
    entry: Option<(u64, Entry)>,
    /// By the address of the function.
    stubs: HashMap<u64, Stub>,
    result_types: HashMap<u64, Option<Type>>,
    /// The functions that may be skipped, and the addresses that their recoveries return to.
    intercepted: HashSet<u64>,
    /// Where the program break starts.
    heap_start: u64,
    /// The libraries that have been mapped. Each keeps its address on every path.
    libraries: Vec<files::Id>,
    /// The folders of `--dir`, in the order given.
    grants: Vec<files::Node>,
    /// The working folder that the program started in.
    first_folder: files::Node,
    /// The pipes that stand for stdout and stderr, outside a run.
    consoles: Vec<files::Id>,
    /// The missing files that have been looked for on the host, for a note.
    looked_for: HashSet<PathBuf>,
    /// What the dynamic loader has printed.
    loader_message: Vec<u8>,
    /// The end of stderr.
    last_words: Vec<u8>,
    notes: Vec<String>,
}

pub struct Guest {
    pub machine: Machine,
    pub process: Process,
    world: World,
    os: &'static dyn Os,
}

impl Guest {
    pub fn new(
        launch: &Launch,
        feed: Feed,
        purpose: Purpose,
        settings: decide::Settings,
    ) -> Result<Self, StartError> {
        let os: &dyn Os = match launch.program.platform {
            Platform::Linux => &linux::Linux,
            Platform::Selfie => &selfie::Selfie,
            Platform::Ase => &selfie::Ase,
            Platform::BareMetal => &bare_metal::BareMetal,
        };
        let mut machine = Machine::new(Solver::new(settings), launch.checks);
        (machine.memory_limit, machine.vector_bytes) = (launch.memory_limit, launch.vlen / 8);
        (machine.compiling, machine.may_fork) =
            (launch.compiling, matches!(feed, Feed::Unknown(_)));
        machine.has_moving_stacks = launch.program.image.language() == Language::Go;
        if launch.has_shadows() {
            machine.keep_shadows();
        }
        if let Feed::Given(input) = &feed {
            machine.assume_proof(input.proof);
        }
        if purpose != Purpose::Explore || launch.checks.has(Kind::Leak) {
            machine.remember_allocations();
        }
        let process = Process::default();
        let world = World {
            inputs: input::Inputs::new(feed, launch, &mut machine.solver),
            first_stack: Default::default(),
            host: host::Host::new(launch, purpose)?,
            launch: launch.clone(),
            purpose,
            models: models::Models::default(),
            entry: None,
            stubs: HashMap::new(),
            result_types: HashMap::new(),
            intercepted: HashSet::new(),
            heap_start: 0,
            libraries: Vec::new(),
            grants: Vec::new(),
            first_folder: process.tree.root.clone(),
            consoles: Vec::new(),
            looked_for: HashSet::new(),
            loader_message: Vec::new(),
            last_words: Vec::new(),
            notes: Vec::new(),
        };
        let mut guest = Self { machine, process, world, os };
        guest.set_up_files().map_err(|_| StartError::NoFiles)?;
        os.start(&mut guest)?;
        guest.map_devices();
        guest.watch_program()?;
        guest.watch_args();
        Ok(guest)
    }

    /// Runs until the path forks or ends, has about reached `until` steps, or is paused by the
    /// observer.
    pub fn run(&mut self, until: u64, observer: Option<&mut (dyn Observer + '_)>) -> Step {
        self.run_watched(until, observer)
            .inspect_err(|_| self.process.watchdog = Default::default())
    }

    fn run_watched(&mut self, until: u64, mut observer: Option<&mut (dyn Observer + '_)>) -> Step {
        while self.machine.hart().steps < until {
            let pc = self.machine.hart().pc;
            let (pc, result) = if self.process.due != linux::Due::Nothing {
                (pc, self.attend())
            } else if self.machine.hart().steps >= self.process.watchdog.due()
                && let Some(spin) = self.spin()
            {
                (pc, spin)
            } else {
                let slice_end = self.machine.hart().slice_end;
                let pause = until.min(self.process.watchdog.due()).min(slice_end);
                let event = self.machine.run(pause, observer.as_deref_mut());
                if self.machine.hart().is_preemptible() {
                    // What the path goes on to do depends on where it is interrupted.
                    self.machine.footprint.note(|| Touch::Unknown);
                }
                event.iter().for_each(|event| self.tell_watchdog(event));
                if let (Some(observer), Ok(event)) = (&mut observer, &event) {
                    observer.handles(&mut self.machine, event);
                }
                match event {
                    Ok(Event::Stopped) => {
                        // The schedule must not depend on where an observer stops.
                        if std::mem::take(&mut self.machine.has_stopped_between_blocks) {
                            self.preempt_if_due();
                        }
                        break;
                    }
                    event => (self.machine.hart().pc, event.and_then(|event| self.handle(event))),
                }
            };
            result.or_else(|stop| match stop {
                Stop::End(ending) => match *ending {
                    Ending::Fault(fault) if self.serve_device(&fault)? => Ok(()),
                    Ending::Fault(fault) => self.os.deliver(self, fault),
                    ending => Err(ending.into()),
                },
                stop => Err(stop),
            })?;
            let observer = observer.as_deref_mut().filter(|_| self.machine.hart().pc != pc);
            if observer.is_some_and(|observer| observer.arrives(&mut self.machine)) {
                break;
            }
        }
        Ok(())
    }

    /// Some if the running thread repeats itself. That ends the path, unless another thread or a
    /// timer may release it.
    fn spin(&mut self) -> Option<Step> {
        let endless = self.look_for_repeat().err()?;
        self.process.watchdog = Default::default();
        let is_shared = self.machine.hart().is_preemptible();
        let is_released = if is_shared { self.leave_spinning() } else { Ok(false) };
        Some(is_released.and_then(|is_released| if is_released { Ok(()) } else { Err(endless) }))
    }

    fn handle(&mut self, event: Event) -> Step {
        match event {
            Event::Paused | Event::Stopped => {
                self.preempt_if_due();
                Ok(())
            }
            Event::SystemCall => self.system_call(),
            Event::Breakpoint => self.settle().and_then(|()| self.os.breakpoint(self)),
            Event::Privileged(insn) => self.os.privileged(self, &insn),
            Event::Watched if self.is_intercepted() => Err(Stop::Call),
            Event::Watched => self.finish_stack().and_then(|()| self.run_model()),
        }
    }

    fn system_call(&mut self) -> Step {
        let number =
            self.machine.concretize(self.machine.hart().get(isa::Reg::A7), "system call number")?;
        self.machine.hart().take_consulted();
        self.machine.overhead += TUNING.cost.system_call;
        self.settle_before(number)?;
        match self.header_call(number)? {
            Some(result) => self.finish_call(result),
            None => self.os.system_call(self),
        }
    }

    fn finish_call(&mut self, result: Value) -> Step {
        self.machine.check_consulted("is an argument of a system call")?;
        self.machine.hart_mut().set(isa::Reg::A0, result);
        self.machine.retire(4);
        Ok(())
    }

    /// The `index`th argument of a call, on a path of its own for each value.
    fn argument(&mut self, index: u8) -> Step<u64> {
        self.machine.concretize(self.machine.hart().argument(index), "argument of a call")
    }

    /// Ends the path with the low byte of `code` as its status.
    fn exit(&mut self, code: Value) -> Stop {
        if let Err(stop) = self.machine.check_consulted("is the exit status") {
            return stop;
        }
        let status = self.machine.solver.terms.extract(code, 0, 8);
        if self.machine.checks.has(Kind::Leak)
            && let Err(stop) = self.machine.check_leaks(self.process.threads.contexts())
        {
            return stop;
        }
        if !self.machine.checks.has(Kind::NonzeroExit) {
            return Ending::Exit(status).into();
        }
        let failed = self.machine.solver.terms.is_nonzero(status);
        match self.machine.decide(failed) {
            Ok(false) => Ending::Exit(Value::ZERO).into(),
            Ok(true) => {
                let detail = format!("exit status {}", self.machine.solver.example(status));
                Fault::new(Kind::NonzeroExit, None, detail).into()
            }
            Err(fork) => fork,
        }
    }

    fn note(&mut self, note: String) {
        if self.world.notes.len() < 8 && !self.world.notes.contains(&note) {
            self.world.notes.push(note);
        }
    }

    pub fn is_bare_metal(&self) -> bool {
        self.world.launch.program.platform == Platform::BareMetal
    }

    /// What the user should know about how the program was treated.
    pub fn notes(&self) -> &[String] {
        &self.world.notes
    }
}
