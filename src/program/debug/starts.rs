//! What a split unit whose lengths are lost still tells of inlining: where each stretch starts.

use addr2line::gimli::{self, AttributeValue, DebuggingInformationEntry, RawRngListEntry, UnitRef};
use hashbrown::HashMap;

use super::Reader;
use crate::program::lines::file_path;

/// An inlined call refers to a definition, and that to a declaration.
const MOST_REFERENCES: usize = 8;

type Entry<'a> = DebuggingInformationEntry<Reader<'a>>;

/// A call that was inlined.
pub struct Call {
    /// Of the function that was called, and mangled if it can be.
    pub name: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The inlined call that this one lies in.
    outer: Option<usize>,
}

#[derive(Default)]
pub struct Starts {
    calls: Vec<Call>,
    /// The innermost call of which a stretch starts at the address.
    innermost: HashMap<u64, usize>,
}

impl Starts {
    pub fn new(unit: UnitRef<Reader>, skeleton: UnitRef<Reader>) -> gimli::Result<Self> {
        let (mut starts, mut entries) = (Self::default(), unit.entries());
        let mut open: Vec<(isize, usize)> = Vec::new();
        while let Some(entry) = entries.next_dfs()? {
            open.truncate(open.partition_point(|&(depth, _)| depth < entry.depth()));
            if entry.tag() != gimli::DW_TAG_inlined_subroutine {
                continue;
            }
            let number = |name| entry.attr(name)?.udata_value();
            let file = number(gimli::DW_AT_call_file).and_then(|index| {
                let header = skeleton.line_program.as_ref()?.header();
                file_path(skeleton, header, header.file(index)?).ok()
            });
            let index = starts.calls.len();
            starts.calls.push(Call {
                name: name_of(unit, entry.clone()).unwrap_or_default(),
                file: file.map(|path| path.to_string_lossy().into_owned()),
                line: number(gimli::DW_AT_call_line).map(|line| line as u32),
                outer: open.last().map(|&(_, outer)| outer),
            });
            starts.innermost.extend(addresses(unit, entry)?.into_iter().map(|at| (at, index)));
            open.push((entry.depth(), index));
        }
        Ok(starts)
    }

    /// Innermost first.
    pub fn at(&self, address: u64) -> impl Iterator<Item = &Call> {
        let innermost = self.innermost.get(&address).map(|&index| &self.calls[index]);
        std::iter::successors(innermost, |call| Some(&self.calls[call.outer?]))
    }
}

fn addresses<'a>(unit: UnitRef<Reader<'a>>, entry: &Entry<'a>) -> gimli::Result<Vec<u64>> {
    let mut starts = Vec::new();
    if let Some(start) = entry.attr_value(gimli::DW_AT_low_pc) {
        starts.extend(unit.attr_address(start)?);
    } else if unit.header.version() < 5 {
        // These lists are in the image, and so they are right.
        let mut ranges = unit.die_ranges(entry)?;
        while let Some(range) = ranges.next()? {
            starts.push(range.begin);
        }
    } else if let Some(list) = entry.attr_value(gimli::DW_AT_ranges)
        && let Some(offset) = unit.attr_ranges_offset(list)?
    {
        let mut ranges = unit.raw_ranges(offset)?;
        while let Some(range) = ranges.next()? {
            starts.push(match range {
                RawRngListEntry::StartxEndx { begin, end } => {
                    match [unit.address(begin)?, unit.address(end)?] {
                        [begin, end] if begin < end => begin,
                        _ => continue,
                    }
                }
                RawRngListEntry::BaseAddressx { addr: begin }
                | RawRngListEntry::StartxLength { begin, .. } => unit.address(begin)?,
                _ => continue,
            });
        }
    }
    Ok(starts)
}

fn name_of<'a>(unit: UnitRef<Reader<'a>>, mut entry: Entry<'a>) -> Option<String> {
    let mut name = None;
    for _ in 0..MOST_REFERENCES {
        let text = |attribute| unit.attr_string(entry.attr_value(attribute)?).ok();
        name = text(gimli::DW_AT_linkage_name).or(name).or(text(gimli::DW_AT_name));
        let origin = entry.attr_value(gimli::DW_AT_abstract_origin);
        match origin.or(entry.attr_value(gimli::DW_AT_specification)) {
            Some(AttributeValue::UnitRef(offset)) => entry = unit.entry(offset).ok()?,
            _ => break,
        }
    }
    Some(name?.to_string_lossy().into_owned())
}
