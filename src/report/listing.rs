//! The user's code with its coverage, by function and by line of source.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::Joined;
use crate::isa::{self, Insn, Op};

/// The program names its sources, and it is not trusted. So only files like these are read.
const SOURCES: [&str; 14] =
    ["c", "h", "cc", "cpp", "cxx", "hh", "hpp", "s", "S", "rs", "y", "l", "inc", "def"];
const LARGEST_SOURCE: u64 = 4 << 20;

pub struct Instruction {
    pub address: u64,
    pub insn: Insn,
    pub is_covered: bool,
    /// For a branch: whether it has been not taken, and taken.
    pub sides: Option<[bool; 2]>,
    /// Innermost first, where code was inlined.
    pub lines: Vec<(String, u32)>,
}

#[derive(Default)]
pub struct Line {
    pub is_covered: bool,
    pub branches: Vec<[bool; 2]>,
}

pub struct Listing {
    /// By name, or by address where there is none.
    pub functions: Vec<(String, Vec<Instruction>)>,
    pub files: BTreeMap<String, BTreeMap<u32, Line>>,
}

impl Listing {
    pub fn new(joined: &Joined) -> Self {
        let (image, locator) = (&joined.program.image, joined.program.image.locator());
        let mut listing = Self { functions: Vec::new(), files: BTreeMap::new() };
        let code = image.code().into_iter().flat_map(|(start, code)| isa::sweep(start, code));
        let mut function = None;
        for (address, insn) in
            code.filter_map(|(pc, _, insn)| Some((pc, insn?))).filter(|it| image.is_user_code(it.0))
        {
            let symbol = image.symbols.containing(address);
            if function.replace(symbol.map(|it| it.address)) != Some(symbol.map(|it| it.address)) {
                let name =
                    symbol.map_or_else(|| format!("{address:#x}"), |symbol| symbol.display_name());
                listing.functions.push((name, Vec::new()));
            }
            let has = |taken| joined.coverage.has(address + joined.program.bias, taken);
            let instruction = Instruction {
                address,
                insn,
                is_covered: has(None),
                sides: matches!(insn.op, Op::Branch(_))
                    .then(|| [has(Some(false)), has(Some(true))]),
                lines: locator
                    .locate(address)
                    .into_iter()
                    .filter_map(|it| Some((it.file?, it.line?)))
                    .collect(),
            };
            for (depth, (file, number)) in instruction.lines.iter().enumerate() {
                let line =
                    listing.files.entry(file.clone()).or_default().entry(*number).or_default();
                line.is_covered |= instruction.is_covered;
                line.branches.extend(instruction.sides.filter(|_| depth == 0));
            }
            listing.functions.last_mut().expect("one has been begun").1.push(instruction);
        }
        listing
    }
}

impl Joined {
    /// Where the source of this name is, if anywhere.
    pub fn find_source(&self, name: &str) -> Option<PathBuf> {
        let is_source = |path: &PathBuf| {
            path.extension().is_some_and(|extension| SOURCES.iter().any(|it| extension == *it))
                && fs::metadata(path).is_ok_and(|it| it.is_file() && it.len() <= LARGEST_SOURCE)
        };
        let places = self.directories.iter().map(|directory| directory.join(Path::new(name)));
        places.filter_map(|path| path.canonicalize().ok()).find(is_source)
    }
}
