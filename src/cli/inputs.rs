//! From the input options of `explore` and `fuzz` to the known bytes, the seeds and the unknowns.

use std::io::ErrorKind;

use super::explore::Explore;
use super::{Failure, seeds};
use crate::os::{Entry, Slot, Stdin, Unknowns, main_of};
use crate::program::Program;
use crate::{disk, text};

pub const DEFAULT_STDIN: usize = 64;
/// Workers and replays each hold a copy of a known input, and JSON takes four bytes for one.
const COPIES_OF_INPUT: u64 = 16;

/// The argument that stands for the input file, and that file's name.
const PLACEHOLDER: &str = "@@";
const FILE: &str = "input";

impl Explore {
    /// Puts the name of the first `--sym-file` in place of `@@`. If there is none, a file of `size`
    /// bytes is declared.
    pub fn name_input_file(&mut self, size: Option<usize>) -> Result<(), Failure> {
        for arg in &mut self.start.args {
            let Some(text) = arg.to_str().filter(|text| text.contains(PLACEHOLDER)) else {
                continue;
            };
            if self.sym_file.is_empty() {
                self.sym_file.extend(size.map(|size| (FILE.to_owned(), size)));
            }
            if let Some((name, _)) = self.sym_file.first() {
                *arg = text.replace(PLACEHOLDER, name).into();
            } else if text == PLACEHOLDER {
                let advice = "@@ stands for an unknown file; declare one with --sym-file NAME:N";
                return Err(Failure::Usage(advice.to_owned()));
            }
        }
        Ok(())
    }

    /// Whether no option names an input, so that stdin is [`DEFAULT_STDIN`] unknown bytes.
    pub fn has_default_input(&self) -> bool {
        let has_no_stdin = self.sym_stdin.is_none() && self.stdin.is_none() && self.seeds.is_none();
        has_no_stdin && !self.has_arguments() && self.slots().is_empty()
    }

    pub fn has_arguments(&self) -> bool {
        !self.sym_arg.is_empty() || self.sym_args.is_some()
    }

    fn passes_stdin(&self) -> bool {
        self.start.entry.as_ref().is_some_and(|entry| entry.arguments.is_none())
    }

    /// The size that was meant for stdin goes to the strings and buffers of a bare `--entry`.
    pub(super) fn load(&mut self, seeds: &[Vec<u8>]) -> Result<Program, Failure> {
        let (given, was_bare) = (self.sym_stdin.as_ref().map(|it| *it.end()), self.passes_stdin());
        let size = given.or(seeds.iter().map(Vec::len).max()).unwrap_or(DEFAULT_STDIN);
        let program = self.start.load(size)?;
        let mut arguments = self.start.entry.iter().flat_map(Entry::layout);
        if was_bare && arguments.any(|(argument, _)| argument.block_size().is_some()) {
            self.sym_stdin = None;
        }
        Ok(program)
    }

    pub fn slots(&self) -> Vec<(Slot, usize)> {
        let files = self.sym_file.iter().map(|(name, size)| (Slot::File(name.clone()), *size));
        let sockets = self.sym_socket.iter().zip(1..).map(|(size, at)| (Slot::Socket(at), *size));
        let variables = self.sym_env.iter().map(|(name, size)| (Slot::Env(name.clone()), *size));
        let arguments =
            self.start.entry.iter().map(|entry| (Slot::Arguments, entry.unknown_bytes()));
        arguments.filter(|it| it.1 > 0).chain(files).chain(sockets).chain(variables).collect()
    }

    /// The most bytes of `--stdin`, or of all seeds.
    fn room_for_input(&self) -> u64 {
        self.start.max_memory / COPIES_OF_INPUT
    }

    /// The contents of `--stdin`.
    pub fn read_stdin(&self) -> Result<Option<Vec<u8>>, Failure> {
        let Some(path) = &self.stdin else { return Ok(None) };
        disk::read_stream(path, self.room_for_input()).map(Some).map_err(|error| {
            let cause = match error.kind() {
                ErrorKind::FileTooLarge => format!(
                    "it has over {}, and needs {COPIES_OF_INPUT} times its size in memory; \
                     shorten it, or raise --max-memory",
                    text::counted(self.room_for_input(), "byte")
                ),
                _ => format!("{error}; name a readable file"),
            };
            Failure::Usage(format!("--stdin {}: {cause}", path.display()))
        })
    }

    pub fn read_seeds(&self) -> Result<Vec<Vec<u8>>, Failure> {
        self.seeds.as_ref().map_or(Ok(Vec::new()), |it| seeds::read(it, self.room_for_input()))
    }

    /// With seeds and no sizes, stdin has any length from the shortest seed's to the longest's.
    pub fn unknowns(&self, known: Option<Vec<u8>>, seeds: &[Vec<u8>]) -> Result<Unknowns, Failure> {
        let (lengths, files) = (|| seeds.iter().map(Vec::len), self.slots());
        let stdin = match (known, &self.sym_stdin, lengths().min().zip(lengths().max())) {
            (Some(bytes), ..) => Stdin::Known(bytes),
            (_, Some(lengths), _) => Stdin::Unknown(lengths.clone()),
            (.., Some((least, most))) if main_of(&files).is_none() => Stdin::Unknown(least..=most),
            _ if !self.has_arguments() && files.is_empty() => {
                Stdin::Unknown(DEFAULT_STDIN..=DEFAULT_STDIN)
            }
            _ => Stdin::Known(Vec::new()),
        };
        if self.passes_stdin() && self.stdin.is_none() && matches!(stdin, Stdin::Known(_)) {
            let advice = "--entry passes stdin to its function; give its size with --sym-stdin N";
            return Err(Failure::Usage(advice.to_owned()));
        }
        let places: Vec<_> = files.iter().filter_map(|(slot, _)| slot.place()).collect();
        if let Some(place) = places
            .iter()
            .find(|place| places.iter().filter(|other| other.starts_with(place)).count() > 1)
        {
            return Err(Failure::Usage(format!(
                "two --sym-file or --sym-env names would both be {}; rename one",
                place.display()
            )));
        }
        let (counts, length) = self.sym_args.clone().unwrap_or((0..=0, 0));
        let args = [self.sym_arg.clone(), vec![length; *counts.end()]].concat();
        Ok(Unknowns { stdin, args, optional_args: counts.end() - counts.start(), files })
    }
}
