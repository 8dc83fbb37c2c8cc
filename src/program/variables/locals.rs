//! The places of each function's locals in its frame.

use std::collections::BTreeMap;
use std::ops::Range;

use addr2line::gimli::{self, AttributeValue, Operation, UnitRef};
use hashbrown::HashMap;

use super::entries::{Debug, Entry, ranges, sole_operation};
use super::{Locals, Variable};
use crate::isa::Reg;
use crate::program::debug::Reader;

/// An entry that has code, and may have variables below it.
struct Scope {
    depth: isize,
    function: Option<u64>,
    ranges: Vec<Range<u64>>,
}

impl<'a> Debug<'a> {
    pub fn functions(&self) -> HashMap<u64, Locals> {
        let read = |unit| self.functions_of(unit).unwrap_or_default();
        (0..self.units.len()).flat_map(read).collect()
    }

    fn functions_of(&self, index: usize) -> gimli::Result<HashMap<u64, Locals>> {
        let (unit, mut functions) = (self.unit(index), HashMap::<u64, Locals>::new());
        let (mut entries, mut scopes) = (unit.entries(), Vec::<Scope>::new());
        let mut producer = String::new();
        while let Some(entry) = entries.next_dfs()? {
            let depth = entry.depth();
            while scopes.pop_if(|scope| scope.depth >= depth).is_some() {}
            let function = scopes.last().and_then(|scope| scope.function);
            match entry.tag() {
                gimli::DW_TAG_compile_unit => {
                    let text = entry.attr_value(gimli::DW_AT_producer);
                    producer = text.and_then(|it| self.text(index, it)).unwrap_or_default();
                }
                gimli::DW_TAG_subprogram => {
                    let start = ranges(unit, entry)?.first().map(|range| range.start);
                    let locals = start.zip(Self::frame(unit, entry, &producer));
                    let function = locals.as_ref().map(|&(start, _)| start);
                    functions.extend(locals);
                    scopes.push(Scope { depth, function, ranges: Vec::new() });
                }
                gimli::DW_TAG_lexical_block | gimli::DW_TAG_inlined_subroutine => {
                    let ranges = ranges(unit, entry)?;
                    if !ranges.is_empty() {
                        scopes.push(Scope { depth, function, ranges });
                    }
                }
                gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter => {
                    if let Some(locals) = function.and_then(|it| functions.get_mut(&it)) {
                        let scope = &scopes[scopes.len() - 1].ranges;
                        let entry = (index, entry.clone());
                        let places = self.places(&entry, scope, locals.base).unwrap_or_default();
                        let wholes = places.into_iter().filter_map(|it| self.variable(&entry, it));
                        let pieces = locals.base.and_then(|_| self.pieces_in_frame(&entry, scope));
                        locals.variables.extend(wholes.chain(pieces.into_iter().flatten()));
                    }
                }
                _ => {}
            }
        }
        Ok(functions)
    }

    /// gcc lists its options. clang describes the calls of optimised functions only.
    fn frame(
        unit: UnitRef<Reader<'a>>,
        entry: &gimli::DebuggingInformationEntry<Reader<'a>>,
        producer: &str,
    ) -> Option<Locals> {
        let base = match sole_operation(unit, entry.attr_value(gimli::DW_AT_frame_base)?)? {
            Operation::CallFrameCFA => None,
            Operation::Register { register } => Some(Reg::x(register.0 as u8)),
            _ => return None,
        };
        let is_optimised = if producer.starts_with("GNU C") && producer.contains(" -m") {
            producer.split(' ').rfind(|word| word.starts_with("-O")).is_some_and(|it| it != "-O0")
        } else {
            let calls = [gimli::DW_AT_call_all_calls, gimli::DW_AT_GNU_all_call_sites];
            !producer.contains("clang version") || calls.into_iter().any(|it| entry.has_attr(it))
        };
        Some(Locals { base, is_optimised, variables: Vec::new() })
    }

    /// The offsets at which a variable is in the frame, each with the code for which that holds.
    /// clang gives a list of places even for some whose address is taken.
    fn places(
        &self,
        entry: &Entry<'a>,
        scope: &[Range<u64>],
        base: Option<Reg>,
    ) -> Option<Vec<(i64, Vec<Range<u64>>)>> {
        let (unit, location) = (self.unit(entry.0), entry.1.attr_value(gimli::DW_AT_location)?);
        if let Some(Operation::FrameOffset { offset }) = sole_operation(unit, location) {
            return Some(vec![(offset, scope.to_vec())]);
        }
        let (base, mut list) = (base?.index() as u16, unit.attr_locations(location).ok()??);
        let mut places = BTreeMap::<i64, Vec<Range<u64>>>::new();
        while let Some(place) = list.next().ok()? {
            if let Some(Operation::RegisterOffset { register, offset, .. }) =
                sole_operation(unit, AttributeValue::Exprloc(place.data))
                && register.0 == base
            {
                places.entry(offset).or_default().push(place.range.begin..place.range.end);
            }
        }
        Some(places.into_iter().collect())
    }

    /// The parts of a variable that clang has given slots of their own.
    fn pieces_in_frame(&self, entry: &Entry<'a>, scope: &[Range<u64>]) -> Option<Vec<Variable>> {
        let expression = entry.1.attr_value(gimli::DW_AT_location)?.exprloc_value()?;
        let mut operations = expression.operations(self.unit(entry.0).encoding());
        let (mut pieces, mut previous) = (Vec::new(), None);
        while let Some(operation) = operations.next().ok()? {
            if let (Some(Operation::FrameOffset { offset }), Operation::Piece { size_in_bits, .. }) =
                (previous, operation)
                && (8..1 << 40).contains(&size_in_bits)
            {
                let (start, size) = (i32::try_from(offset).ok()?.into(), size_in_bits.div_ceil(8));
                pieces.push(Variable { name: self.name(entry), start, size, scope: scope.into() });
            }
            previous = Some(operation);
        }
        Some(pieces)
    }

    fn variable(
        &self,
        entry: &Entry<'a>,
        (offset, scope): (i64, Vec<Range<u64>>),
    ) -> Option<Variable> {
        let size =
            self.size(&self.type_of(entry)?, 0).filter(|size| (1..1 << 40).contains(size))?;
        let start = i64::from(i32::try_from(offset).ok()?);
        Some(Variable { name: self.name(entry), start, size, scope })
    }
}
