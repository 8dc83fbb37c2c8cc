//! The user's code with its coverage, by function and by line of source.

use std::collections::BTreeMap;

use super::Joined;
use crate::isa::{self, Insn, Op};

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
