//! The stack that a process starts with: its arguments, its environment and `auxv`.

use std::ops::Range;

use super::load::STACK_SIZE;
use super::{Guest, StartError};
use crate::expr::Value;
use crate::isa::{Reg, Size};
use crate::machine::{Byte, PAGE, Step};
use crate::program::Permissions;

/// The least room for the environment, which lies between the arguments and the stack's end. A real
/// process has about that much.
const ENVIRONMENT: u64 = 2 * PAGE;
const MOST_ARGUMENTS: u64 = 2 << 20;

const AT_RANDOM: u64 = 25;
const AT_EXECFN: u64 = 31;

/// Bare metal has none.
#[derive(Default)]
pub struct FirstStack {
    /// Where `argc` and the tables behind it end.
    end: u64,
    argv: Vec<u64>,
    /// The null after `argv`, the environment and `auxv`.
    tables: Vec<u64>,
    /// The bytes of each extra argument, and then of each unknown variable's value.
    pub slots: Vec<Range<u64>>,
}

fn known(text: &[u8]) -> Vec<Byte> {
    text.iter().copied().map(Byte::Known).collect()
}

impl Guest {
    /// The running path's `argv`.
    pub(super) fn arguments(&self) -> Vec<Vec<Byte>> {
        let (fixed, extra) = (&self.world.launch.args, &self.world.inputs.args);
        let extra = &extra[..extra.len() - self.process.missing_args];
        fixed.iter().map(|arg| known(arg)).chain(extra.iter().cloned()).collect()
    }

    /// Each `NAME=VALUE`. The unknown ones come first, and hide a known one of the same name.
    fn environment(&self) -> Vec<Vec<Byte>> {
        let (mut entries, mut fixed) = (Vec::new(), self.world.launch.env.clone());
        for (_, name, value) in self.world.inputs.variables() {
            let start = format!("{name}=").into_bytes();
            fixed.retain(|entry| !entry.starts_with(&start));
            entries.push(known(&start).into_iter().chain(value.bytes(0..usize::MAX)).collect());
        }
        entries.into_iter().chain(fixed.iter().map(|entry| known(entry))).collect()
    }

    /// Writes them end to end, and gives the bytes of each.
    fn poke_strings(&mut self, mut at: u64, strings: Vec<Vec<Byte>>) -> Vec<Range<u64>> {
        let poke = |string: Vec<Byte>| {
            let place = at..at + string.len() as u64;
            self.machine.poke_bytes(at, string);
            at = place.end + 1;
            place
        };
        strings.into_iter().map(poke).collect()
    }

    /// Lays out `argc`, `argv`, the environment and `auxv` as Linux does, below `top`.
    pub(super) fn build_stack(&mut self, top: u64, auxv: &[(u64, u64)]) -> Result<(), StartError> {
        let execute = self.world.launch.program.image.executable_stack;
        self.machine.hart_mut().stack = top - STACK_SIZE..top;
        self.machine.map(top - STACK_SIZE..top, Permissions { execute, ..Permissions::READ_WRITE });

        let (args, variables) = (self.arguments(), self.environment());
        // Rounding up keeps the stack where it is when a replay has shorter arguments.
        let room = |strings: &[Vec<Byte>]| {
            strings.iter().map(|it| it.len() as u64 + 1).sum::<u64>().next_multiple_of(PAGE)
        };
        let (strings, environment) = (room(&args), room(&variables).max(ENVIRONMENT));
        if strings + environment + 8 * (args.len() + variables.len()) as u64 > MOST_ARGUMENTS {
            return Err(StartError::ArgumentsTooLong);
        }
        let first = top - environment - strings;
        let random = first - 16;
        self.machine.poke_slice(
            random,
            b"\x3c\xa7\x19\x5e\xd2\x84\x6b\xf1\x0d\x97\x42\xe8\x75\xbb\x2a\xc6",
        );
        let args = self.poke_strings(first, args);
        let variables = self.poke_strings(top - environment, variables);

        let auxv = auxv.iter().copied().chain([(AT_RANDOM, random), (AT_EXECFN, first), (0, 0)]);
        let envp = variables.iter().map(|it| it.start).chain([0]);
        let values = (self.world.inputs.variables().zip(&variables))
            .map(|((_, name, _), entry)| entry.start + name.len() as u64 + 1..entry.end);
        self.world.first_stack = FirstStack {
            end: random,
            argv: args.iter().map(|it| it.start).collect(),
            tables: [0].into_iter().chain(envp).chain(auxv.flat_map(<[u64; 2]>::from)).collect(),
            slots: args[self.world.launch.args.len()..].iter().cloned().chain(values).collect(),
        };
        match self.world.inputs.missing_args {
            Some(_) => self.machine.hart_mut().set(Reg::SP, Value::Known(random)),
            None => self.push_tables(),
        }
        Ok(())
    }

    fn push_tables(&mut self) {
        let FirstStack { end, argv, tables, .. } = &self.world.first_stack;
        let argv = &argv[..argv.len() - self.process.missing_args];
        let words = [&[argv.len() as u64], argv, tables].concat();
        let sp = (end - 8 * words.len() as u64) & !15;
        for (word, at) in words.into_iter().zip((sp..).step_by(8)) {
            self.machine.poke(at, Size::Double, Value::Known(word));
        }
        self.machine.hart_mut().set(Reg::SP, Value::Known(sp));
    }

    /// Goes on with a path of its own for each count of arguments.
    pub(super) fn count_arguments(&mut self) -> Step {
        if let Some(missing) = self.world.inputs.missing_args {
            self.process.missing_args =
                self.machine.concretize(missing, "count of arguments")? as usize;
        }
        Ok(())
    }

    /// Lays a wire on each extra argument and unknown variable. Where the count of arguments is
    /// unknown, so is the place of `argc`, and the first instruction waits for the choice.
    pub(super) fn watch_args(&mut self) {
        for slot in self.world.first_stack.slots.clone() {
            self.machine.tripwires.lay(slot);
        }
        if self.lacks_tables() {
            self.machine.watch(self.machine.hart().pc);
        }
    }

    fn lacks_tables(&self) -> bool {
        let (hart, end) = (self.machine.hart(), self.world.first_stack.end);
        hart.steps == 0 && !self.is_bare_metal() && hart.get(Reg::SP) == Value::Known(end)
    }

    /// At a watched instruction, which may be the first.
    pub(super) fn finish_stack(&mut self) -> Step {
        if self.lacks_tables() {
            self.count_arguments()?;
            self.push_tables();
        }
        Ok(())
    }
}
