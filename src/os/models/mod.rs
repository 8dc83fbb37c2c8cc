//! Functions that are carried out here instead of in the guest.
//!
//! A model takes over at the function's first instruction, and only for a C library that is known
//! by its symbols. It may decline, and then the real code runs.

mod allocator;
mod copies;
mod endings;
mod format;
mod library;
mod logging;
mod panics;
mod recognise;
mod strings;
mod summaries;
mod targets;
mod verifier;

pub use recognise::functions as recognised;

use hashbrown::{HashMap, HashSet};

use super::{Guest, Purpose, StartError};
use crate::analysis::Summary;
use crate::expr::Value;
use crate::machine::{Ending, Kind, Module, Step, Stop};
use crate::program::{Libc, Platform};
use crate::tuning::TUNING;

pub enum Effect {
    Return(Value),
    /// Goes on at another function, with the arguments as they are now.
    TailCall(u64),
    Decline,
}

pub type Model = fn(&mut Guest) -> Step<Effect>;

#[derive(Default)]
pub struct Models {
    by_address: HashMap<u64, Model>,
    summaries: HashMap<u64, Summary>,
    libc: Option<Libc>,
    /// The library's own `calloc`, or else its `malloc`, to which a request too large is left.
    pub(super) refuser: u64,
    /// The functions of `--allocator`.
    own_allocator: HashSet<u64>,
    /// Whether blocks may also come from code that has no model.
    has_foreign_blocks: bool,
    /// Where `stdout` and `stderr` are stored.
    streams: [u64; 2],
    /// Whether the program can tell if a stream has been used for bytes yet.
    sees_orientation: bool,
    indirect: Vec<library::Indirect>,
    targets: Vec<u64>,
    /// The targets that the program lacks, and that are looked for in each library of the user's.
    library_targets: Vec<String>,
}

impl Models {
    /// What happens in place of the function at `address`.
    pub fn summary(&self, address: u64) -> Option<Summary> {
        self.summaries.get(&address).copied()
    }
}

impl Guest {
    /// Installs a model that is never skipped.
    pub(super) fn install(&mut self, address: u64, model: Model) {
        self.install_with(address, model, Summary::Opaque);
    }

    fn install_with(&mut self, address: u64, model: Model, summary: Summary) {
        self.world.models.by_address.insert(address, model);
        self.world.models.summaries.insert(address, summary);
        self.machine.watch(address);
    }

    /// Sets up what concerns the program's own functions.
    pub(super) fn watch_program(&mut self) -> Result<(), StartError> {
        let program = self.machine.modules.program().clone();
        if self.world.purpose != Purpose::Run {
            for symbol in program.image.symbols.functions() {
                if let Some(model) = verifier::model(&symbol.name) {
                    let summary = summaries::of(&symbol.name);
                    self.install_with(symbol.address + program.bias, model, summary);
                }
            }
        }
        if self.world.launch.program.platform == Platform::BareMetal {
            endings::of_bare_metal(&program)
                .into_iter()
                .for_each(|(at, model)| self.install(at, model));
        }
        if self.machine.checks.has(Kind::Abort) && self.world.purpose != Purpose::Run {
            panics::of(&program).into_iter().for_each(|(at, model)| self.install(at, model));
        }
        self.model_own_allocator(&program)?;
        self.watch_targets(&program)?;
        self.prepare_stubs(&program)?;
        self.prepare_entry(&program)
    }

    /// Where output is wanted, the real code prints. The model then is asked only about shadows. Unwritten values
    /// would otherwise wait in a buffer and be blamed on whatever flushes it.
    fn carry_out(&mut self, model: Model) -> Step<Effect> {
        let effect = model(self).and_then(|effect| match effect {
            Effect::Return(_) => self
                .machine
                .check_consulted("is an argument of a library function")
                .map(|()| effect),
            _ => Ok(effect),
        });
        let is_real = self.world.purpose != Purpose::Explore
            && matches!(
                self.world.models.summary(self.machine.hart().pc),
                Some(Summary::Prints { .. })
            );
        match effect {
            Err(Stop::End(ending)) if matches!(&*ending, Ending::Fault(it) if Kind::SHADOWED.contains(&it.kind)) => {
                Err(Stop::End(ending))
            }
            _ if is_real => {
                self.process.has_skipped_output = false;
                Ok(Effect::Decline)
            }
            effect => effect,
        }
    }

    pub(super) fn run_model(&mut self) -> Step {
        let model = self.world.models.by_address.get(&self.machine.hart().pc).copied();
        self.machine.hart().take_consulted();
        self.machine.overhead += TUNING.cost.model;
        match model.map_or(Ok(Effect::Decline), |model| self.carry_out(model))? {
            Effect::Return(result) => {
                self.machine.hart_mut().steps += 1;
                return self.machine.return_from_call(result);
            }
            Effect::TailCall(address) => {
                self.machine.resume_at(address);
                if self.world.models.by_address.contains_key(&address)
                    && !self.targets().contains(&address)
                {
                    self.machine.pass_watch();
                }
            }
            Effect::Decline => self.machine.pass_watch(),
        }
        Ok(())
    }
}

pub(super) fn no_function(program: &Module, name: &str) -> StartError {
    let similar = program.image.symbols.similar(name);
    StartError::NoFunction { name: name.to_owned(), similar }
}

/// A function's name or its `0x` address.
pub(super) fn function(program: &Module, name: &str) -> Result<u64, StartError> {
    let Some(digits) = name.strip_prefix("0x") else {
        let demangled = || Some(program.image.entries_of(name).next()? + program.bias);
        return program.symbol(name).or_else(demangled).ok_or_else(|| no_function(program, name));
    };
    let is_code = |address: &u64| {
        program
            .image
            .code()
            .iter()
            .any(|(start, code)| (*start..start + code.len() as u64).contains(address))
    };
    // An address is as in the file, or as a finding gives it.
    let address = u64::from_str_radix(digits, 16).ok();
    let unbiased = address
        .into_iter()
        .flat_map(|address| [address, address.wrapping_sub(program.bias)])
        .find(is_code);
    unbiased
        .map(|address| address + program.bias)
        .ok_or_else(|| StartError::NoCode(name.to_owned()))
}
