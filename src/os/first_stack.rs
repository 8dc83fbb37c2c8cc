//! The stack that a process starts with: its arguments, its environment and `auxv`.
//!
//! Strings of unknown length are [kept apart](crate::machine::Machine::keep_apart) until a path can
//! tell. Only then does it fork on their lengths.

use std::ops::Range;
use std::rc::Rc;

use super::load::STACK_SIZE;
use super::{Guest, Source, StartError};
use crate::expr::Value;
use crate::isa::{BinaryOp, Reg, Size};
use crate::machine::{Byte, MOST_CELLS, PAGE, Step};
use crate::program::Permissions;

/// The least room for the environment, which lies between the arguments and the stack's end. A real
/// process has about that much.
const ENVIRONMENT: u64 = 2 * PAGE;
const MOST_ARGUMENTS: u64 = 2 << 20;

const AT_RANDOM: u64 = 25;
const AT_EXECFN: u64 = 31;
const RANDOM: &[u8; 16] = b"\x3c\xa7\x19\x5e\xd2\x84\x6b\xf1\x0d\x97\x42\xe8\x75\xbb\x2a\xc6";

/// With its terminator.
type Text = Vec<Byte>;

/// Bare metal has none.
#[derive(Default)]
pub struct FirstStack {
    /// Where `argc` and the tables behind it end. The random bytes and the strings follow.
    end: u64,
    auxv: Vec<(u64, u64)>,
    /// Where each of [`Guest::strings`] starts, while they are kept apart.
    starts: Vec<u64>,
    /// The same for [`Guest::slots`].
    pub slots: Rc<[Range<u64>]>,
}

fn known(text: &[u8]) -> impl Iterator<Item = Byte> {
    text.iter().copied().map(Byte::Known)
}

fn terminated(bytes: impl IntoIterator<Item = Byte>) -> Text {
    bytes.into_iter().chain([Byte::Known(0)]).collect()
}

fn is_known(text: &Text) -> bool {
    text.iter().all(|byte| byte.known().is_some())
}

/// Where each starts if they lie end to end.
fn starts(first: u64, strings: &[Text]) -> impl Iterator<Item = u64> {
    strings.iter().scan(first, |at, it| Some(std::mem::replace(at, *at + it.len() as u64)))
}

impl Guest {
    /// The running path's `argv`, each with room for its greatest length.
    fn arguments(&self) -> Vec<Text> {
        let (fixed, extra) = (&self.world.launch.args, &self.world.inputs.args);
        let extra = extra[..extra.len() - self.process.missing_args].iter().cloned();
        fixed.iter().map(|arg| terminated(known(arg))).chain(extra.map(terminated)).collect()
    }

    /// Each `NAME=VALUE`. The unknown ones come first, and hide a known one of the same name.
    fn environment(&self) -> Vec<Text> {
        let (mut entries, mut fixed) = (Vec::new(), self.world.launch.env.clone());
        for (_, name, value) in self.world.inputs.variables() {
            let start = format!("{name}=").into_bytes();
            fixed.retain(|entry| !entry.starts_with(&start));
            entries.push(terminated(known(&start).chain(value.bytes(0..usize::MAX))));
        }
        entries.into_iter().chain(fixed.iter().map(|entry| terminated(known(entry)))).collect()
    }

    /// The arguments, the environment, and the program's name once more, for `AT_EXECFN`.
    fn strings(&self) -> Vec<Text> {
        let name = terminated(self.world.launch.args.iter().take(1).flat_map(|it| known(it)));
        [self.arguments(), self.environment(), vec![name]].concat()
    }

    /// Cuts each at its first zero, on a path of its own for each combination of lengths.
    fn measure(&mut self, mut strings: Vec<Text>) -> Step<Vec<Text>> {
        for string in &mut strings {
            for (at, byte) in string.iter().enumerate() {
                if let Some(term) = byte.term()
                    && self.machine.compare(BinaryOp::Eq, Value::Term(term), Value::ZERO)?
                {
                    *string = terminated(string.drain(..at));
                    break;
                }
            }
        }
        Ok(strings)
    }

    /// The running path's `argv`. It forks on their count and their lengths.
    pub(super) fn measured_arguments(&mut self) -> Step<Vec<Text>> {
        self.count_arguments()?;
        let args = self.measure(self.arguments())?;
        (0..self.world.inputs.args.len()).for_each(|at| self.world.inputs.note(Source::Arg(at)));
        Ok(args)
    }

    /// Lays out `argc`, `argv`, the environment and `auxv` as Linux does, below `top`.
    pub(super) fn build_stack(&mut self, top: u64, auxv: &[(u64, u64)]) -> Result<(), StartError> {
        let execute = self.world.launch.program.image.executable_stack;
        self.machine.hart_mut().stack = top - STACK_SIZE..top;
        self.machine.map(top - STACK_SIZE..top, Permissions { execute, ..Permissions::READ_WRITE });

        let (strings, fixed) = (self.strings(), self.world.launch.args.len());
        let (args, rest) = strings.split_at(fixed + self.world.inputs.args.len());
        // Rounding up keeps the stack where it is when a replay has shorter arguments.
        let room = |strings: &[Text]| {
            strings.iter().map(|it| it.len() as u64).sum::<u64>().next_multiple_of(PAGE)
        };
        let room = room(args) + room(rest).max(ENVIRONMENT);
        if room + 8 * strings.len() as u64 > MOST_ARGUMENTS {
            return Err(StartError::ArgumentsTooLong);
        }
        let end = top - room - RANDOM.len() as u64;
        self.machine.poke_slice(end, RANDOM);
        self.machine.hart_mut().set(Reg::SP, Value::Known(end));

        let is_given = self.world.inputs.missing_args.is_none() && strings.iter().all(is_known);
        let starts = match is_given {
            true => self.poke_strings(top - room, &strings),
            false => self.keep_apart(top - room..top, &strings, fixed..args.len()),
        };
        let (slots, auxv) = (self.slots(&strings, &starts), auxv.to_vec());
        self.world.first_stack = FirstStack { end, auxv, starts, slots };
        if is_given {
            self.push_tables(&self.world.first_stack.starts.clone());
        }
        Ok(())
    }

    /// Where the running path has the bytes of each extra argument, and then of each unknown
    /// variable's value, with their terminators. A missing argument has none.
    fn slots(&self, strings: &[Text], starts: &[u64]) -> Rc<[Range<u64>]> {
        let (fixed, count) = (self.world.launch.args.len(), self.count_of_arguments());
        let span = |at: usize, name: usize| {
            starts[at] + name as u64..starts[at] + strings[at].len() as u64
        };
        let missing = (0..self.process.missing_args).map(|_| starts[count]..starts[count]);
        let names = self.world.inputs.variables().map(|(_, name, _)| name.len() + 1);
        let values = names.zip(count..).map(|(name, at)| span(at, name));
        (fixed..count).map(|at| span(at, 0)).chain(missing).chain(values).collect()
    }

    /// Writes them end to end, and gives where each starts.
    fn poke_strings(&mut self, first: u64, strings: &[Text]) -> Vec<u64> {
        self.machine.poke_bytes(first, strings.iter().flatten().copied());
        starts(first, strings).collect()
    }

    /// Known neighbours share a cell, unless they are `extra` arguments, which may be missing. With
    /// more than there are cells for, each path starts with them end to end.
    fn keep_apart(&mut self, home: Range<u64>, strings: &[Text], extra: Range<usize>) -> Vec<u64> {
        let is_alone = |at: &usize| extra.contains(at) || !is_known(&strings[*at]);
        let indices = Vec::from_iter(0..strings.len());
        let groups = indices.chunk_by(|a, b| !is_alone(a) && !is_alone(b));
        let groups: Vec<&[Text]> = groups.map(|it| &strings[it[0]..][..it.len()]).collect();
        if groups.len() > MOST_CELLS {
            return starts(home.start, strings).collect();
        }
        let cells = groups.iter().map(|group| Rc::from(group.concat())).collect();
        let firsts = self.machine.keep_apart(home, cells).into_iter();
        firsts.zip(groups).flat_map(|(first, group)| starts(first, group)).collect()
    }

    /// `starts` are those of the running path's [`Guest::strings`].
    fn push_tables(&mut self, starts: &[u64]) {
        let FirstStack { end, auxv, .. } = &self.world.first_stack;
        let (&name, starts) = starts.split_last().expect("the program's name is the last");
        let (argv, envp) = starts.split_at(self.count_of_arguments());
        let auxv = auxv.iter().copied().chain([(AT_RANDOM, *end), (AT_EXECFN, name), (0, 0)]);
        let auxv: Vec<u64> = auxv.flat_map(<[u64; 2]>::from).collect();
        let words = [&[argv.len() as u64], argv, &[0], envp, &[0], &auxv].concat();
        let sp = (end - 8 * words.len() as u64) & !15;
        for (word, at) in words.into_iter().zip((sp..).step_by(8)) {
            self.machine.poke(at, Size::Double, Value::Known(word));
        }
        self.machine.hart_mut().set(Reg::SP, Value::Known(sp));
    }

    fn count_of_arguments(&self) -> usize {
        self.world.launch.args.len() + self.world.inputs.args.len() - self.process.missing_args
    }

    /// Goes on with a path of its own for each count of arguments.
    fn count_arguments(&mut self) -> Step {
        if let Some(missing) = self.world.inputs.missing_args {
            self.process.missing_args =
                self.machine.concretize(missing, "count of arguments")? as usize;
        }
        Ok(())
    }

    /// Lays a wire on each extra argument and unknown variable. Where those are unknown, so are the
    /// tables, and the first instruction waits for them.
    pub(super) fn watch_args(&mut self) {
        self.machine.lay_wires(self.world.first_stack.slots.clone());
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
        if !self.lacks_tables() {
            return Ok(());
        }
        self.count_arguments()?;
        let mut starts = self.world.first_stack.starts.clone();
        if self.machine.are_strings_apart() {
            let count = self.count_of_arguments();
            starts.drain(count..count + self.process.missing_args);
        } else {
            let strings = self.measure(self.strings())?;
            starts = self.poke_strings(self.world.first_stack.end + RANDOM.len() as u64, &strings);
            let slots = self.slots(&strings, &starts);
            self.process.moved_slots = Some(slots.clone());
            self.machine.lay_wires(slots);
        }
        self.push_tables(&starts);
        Ok(())
    }
}
