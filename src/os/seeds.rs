//! Concrete inputs beside unknown ones: as the witness that a path starts with, or put in place
//! just before the program first looks at its input.

use super::files::Id;
use super::{Guest, Input, Source, Stdin, Unknowns, main_of};
use crate::expr::{TermId, Value};
use crate::machine::{Byte, Step, Stop};

impl Input {
    /// The bytes that a seed file stands for: those of the first file or socket, or else of stdin.
    pub fn main(&self) -> &[u8] {
        main_of(&self.files).unwrap_or(&self.stdin)
    }

    pub fn main_mut(&mut self) -> &mut Vec<u8> {
        if main_of(&self.files).is_some() { &mut self.files[0].1 } else { &mut self.stdin }
    }

    /// Unknowns of the same sizes.
    pub fn shape(&self) -> Unknowns {
        Unknowns {
            stdin: Stdin::Unknown(self.stdin.len()..=self.stdin.len()),
            args: self.args.iter().map(Vec::len).collect(),
            optional_args: 0,
            files: self.files.iter().map(|(name, bytes)| (name.clone(), bytes.len())).collect(),
        }
    }
}

impl Unknowns {
    /// Whether a [seed](Self::seeded) is one of the inputs as it stands.
    pub fn holds(&self, seed: &Input) -> bool {
        let mut pairs = self.files.iter().zip(&seed.files);
        let fits = match &self.stdin {
            Stdin::Known(bytes) => *bytes == seed.stdin,
            Stdin::Unknown(lengths) => lengths.contains(&seed.stdin.len()),
        };
        fits && pairs.all(|((slot, size), (_, bytes))| {
            bytes.len() == *size || (bytes.len() < *size && slot.variable().is_some())
        })
    }

    /// The input that a seed file stands for. Any other unknown bytes are zeros.
    pub fn seeded(&self, bytes: Vec<u8>) -> Input {
        let mut input = Input {
            stdin: match &self.stdin {
                Stdin::Known(known) => known.clone(),
                Stdin::Unknown(lengths) => vec![0; *lengths.start()],
            },
            args: vec![Vec::new(); *self.arg_counts().start()],
            files: (self.files.iter())
                .map(|(slot, size)| (slot.clone(), vec![0; slot.variable().map_or(*size, |_| 0)]))
                .collect(),
            ..Input::default()
        };
        *input.main_mut() = bytes;
        input
    }
}

impl Guest {
    /// The unknown bytes of stdin, of each argument and of each file.
    fn streams(&self) -> Vec<(String, Vec<Byte>)> {
        let inputs = &self.world.inputs;
        let stdin = inputs.stdin.iter().flat_map(|stdin| stdin.bytes(0..usize::MAX)).collect();
        let args = inputs.args.iter().zip(1..).map(|(bytes, n)| (format!("arg{n}"), bytes.clone()));
        let files = (inputs.files.iter().zip(1..)).map(|((_, contents), n)| {
            (format!("file{n}"), contents.bytes(0..usize::MAX).collect())
        });
        [("stdin".to_owned(), stdin)].into_iter().chain(args).chain(files).collect()
    }

    /// Makes `seed` the witness, as far as it fits the unknowns.
    pub fn suggest(&mut self, seed: &Input) {
        let files = seed.files.iter().map(|it| &it.1);
        let missing = vec![Vec::new(); self.world.inputs.args.len() - seed.args.len()];
        let given = [&seed.stdin].into_iter().chain(&seed.args).chain(&missing).chain(files);
        for ((_, unknown), bytes) in self.streams().into_iter().zip(given) {
            for (term, &byte) in unknown.into_iter().filter_map(Byte::term).zip(bytes) {
                self.machine.solver.suggest(Value::Term(term), byte.into());
            }
        }
        if let Some(length) = self.world.inputs.stdin_length {
            self.machine.solver.suggest(length, seed.stdin.len() as u64);
        }
        if let Some(count) = self.world.inputs.missing_args {
            self.machine.solver.suggest(count, missing.len() as u64);
        }
        if let Some((failing, number)) =
            self.world.inputs.failing_allocation.zip(seed.failed_allocation)
        {
            self.machine.solver.suggest(failing, number);
        }
        self.world.inputs.suggested = seed.values.iter().rev().copied().collect();
    }

    /// For each input, by its name in a test folder, the offsets that the path's condition is about.
    pub fn constrained_bytes(&self) -> Vec<(String, Vec<usize>)> {
        let terms: hashbrown::HashSet<TermId> =
            self.machine.solver.constrained().into_iter().collect();
        let (mut streams, files) = (self.streams(), &self.world.inputs.files);
        for ((name, _), (slot, _)) in streams.iter_mut().rev().zip(files.iter().rev()) {
            *name = slot.place().unwrap_or_default().display().to_string();
        }
        let offsets = |bytes: Vec<Byte>| {
            (0..bytes.len())
                .filter(|&at| bytes[at].term().is_some_and(|it| terms.contains(&it)))
                .collect()
        };
        streams.into_iter().map(|(name, bytes)| (name, offsets(bytes))).collect()
    }

    /// A symbol for each input: `stdin_0`, `arg1_0`, `file1_0`, `value_0` and so on.
    pub fn input_names(&self) -> Vec<(TermId, String)> {
        let streams = self.streams().into_iter();
        let terms =
            streams.map(|(name, bytes)| (name, bytes.into_iter().filter_map(Byte::term).collect()));
        let all: Vec<(String, Vec<TermId>)> =
            terms.chain([("value".into(), self.drawn_terms().collect())]).collect();
        let named = all.iter().flat_map(|(name, terms)| {
            terms.iter().enumerate().map(move |(at, &term)| (term, format!("{name}_{at}")))
        });
        named.collect()
    }

    /// Makes a run stop with [`Stop::Call`] before it first depends on stdin, a file or a peer, or
    /// draws a value.
    pub fn expect_input(&mut self) {
        self.world.inputs.is_awaited = true;
    }

    /// Takes another input, with as many arguments. The path must not have depended on its own yet,
    /// whose arguments and variables must be zeros, and no shorter.
    pub fn supply(&mut self, input: &Input) {
        let inputs = &mut self.world.inputs;
        (inputs.is_awaited, inputs.given) = (false, Some(input.values.clone()));
        inputs.give(input);
        for (file, source) in inputs.nodes.clone() {
            let inputs = &self.world.inputs;
            let bytes = match source {
                Source::File(at) => inputs.files[at].1.clone(),
                _ => inputs.stdin.clone().expect("it has just been given"),
            };
            self.replace_input(file, bytes);
        }
        let variables = input.files.iter().filter(|it| it.0.variable().is_some()).map(|it| &it.1);
        for (string, slot) in input.args.iter().chain(variables).zip(&*self.world.first_stack.slots)
        {
            self.machine.poke_slice(slot.start, string);
        }
    }

    /// The program is about to learn something of an input.
    pub(super) fn await_input(&self) -> Step {
        if self.world.inputs.is_awaited { Err(Stop::Call) } else { Ok(()) }
    }

    pub(super) fn await_file(&self, file: Id) -> Step {
        let inputs = &self.world.inputs;
        if inputs.is_awaited && inputs.nodes.contains_key(&file) { Err(Stop::Call) } else { Ok(()) }
    }
}
