//! The user's code with its coverage, by function and by line of source.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use serde::Serialize;
use serde::ser::{SerializeStruct, Serializer};

use super::sources::is_of_toolchain;
use crate::isa::{self, Insn, Op};
use crate::machine::{Coverage, Module};
use crate::text::{count, counted};

pub struct Instruction {
    pub address: u64,
    pub insn: Insn,
    pub is_covered: bool,
    /// For a branch: whether it has been not taken, and taken.
    pub sides: Option<[bool; 2]>,
}

pub struct Function {
    /// Its address if it has none.
    pub name: String,
    /// The file and line at which it starts.
    pub place: Option<(String, u32)>,
    /// Never empty.
    pub code: Vec<Instruction>,
}

#[derive(Default)]
pub struct Line {
    pub is_covered: bool,
    pub branches: Vec<[bool; 2]>,
}

/// The lines that have code, by their numbers.
pub type File = BTreeMap<u32, Line>;

pub struct Listing {
    pub functions: Vec<Function>,
    pub files: BTreeMap<String, File>,
}

pub fn instructions(program: &Module, coverage: &Coverage) -> impl Iterator<Item = Instruction> {
    let code = program.image.own_code().flat_map(|(start, code)| isa::sweep(start, code));
    code.filter_map(|(address, _, insn)| {
        let has = |taken| coverage.has(address + program.bias, taken);
        let sides = matches!(insn?.op, Op::Branch(_)).then(|| [has(Some(false)), has(Some(true))]);
        Some(Instruction { address, insn: insn?, is_covered: has(None), sides })
    })
}

/// An instruction that was inlined also counts for the line of each call that it stands for.
fn files(program: &Module, coverage: &Coverage) -> BTreeMap<String, File> {
    let (locator, mut files) = (program.image.locator(), hashbrown::HashMap::<_, File>::new());
    for Instruction { address, is_covered, mut sides, .. } in instructions(program, coverage) {
        for (file, number) in locator.lines(address) {
            let line = files.entry(file).or_default().entry(number).or_default();
            line.is_covered |= is_covered;
            line.branches.extend(sides.take());
        }
    }
    files.into_iter().map(|(name, file)| (name.to_owned(), file)).collect()
}

impl Listing {
    pub fn new(program: &Module, coverage: &Coverage) -> Self {
        let (locator, mut functions) = (program.image.locator(), Vec::new());
        let mut current = None;
        for instruction @ Instruction { address, .. } in instructions(program, coverage) {
            let symbol = program.image.symbols.containing(address);
            let start = symbol.map(|it| it.address);
            if current.replace(start) != Some(start) {
                functions.push(Function {
                    name: symbol.map_or_else(|| format!("{address:#x}"), |it| it.display_name()),
                    place: locator.lines(address).last().map(|(file, line)| (file.into(), line)),
                    code: Vec::new(),
                });
            }
            functions.last_mut().expect("one has been begun").code.push(instruction);
        }
        Self { functions, files: files(program, coverage) }
    }
}

/// How many lines with code were covered.
#[derive(Clone, Copy)]
pub struct Lines {
    pub covered: u64,
    pub all: u64,
}

impl Lines {
    /// Of the user's own files. None if there are none.
    pub fn of(program: &Module, coverage: &Coverage) -> Option<Self> {
        Self::of_user(&program.image.has_lines().then(|| files(program, coverage))?)
    }

    pub fn of_user(files: &BTreeMap<String, File>) -> Option<Self> {
        let own = files.iter().filter(|(name, _)| !is_of_toolchain(name));
        Some(Self::count(own.flat_map(|(_, file)| file.values()))).filter(|lines| lines.all > 0)
    }

    pub fn count<'a>(lines: impl Iterator<Item = &'a Line>) -> Self {
        lines.fold(Self { covered: 0, all: 0 }, |Self { covered, all }, line| Self {
            covered: covered + u64::from(line.is_covered),
            all: all + 1,
        })
    }
}

/// The share is rounded down, so that 100% means all.
impl Display for Lines {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { covered, all } = *self;
        write!(
            f,
            "{} of {} ({}%)",
            count(covered),
            counted(all, "line"),
            100 * covered / all.max(1)
        )
    }
}

/// The `coverage` of a summary.
pub struct Totals {
    pub instructions: u64,
    pub branches: u64,
    pub lines: Option<Lines>,
}

impl Serialize for Totals {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut totals = serializer.serialize_struct("Totals", 4)?;
        totals.serialize_field("instructions", &self.instructions)?;
        totals.serialize_field("branches", &self.branches)?;
        totals.serialize_field("lines", &self.lines.map(|it| it.covered))?;
        totals.serialize_field("of_lines", &self.lines.map(|it| it.all))?;
        totals.end()
    }
}
