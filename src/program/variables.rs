//! Where the program's variables are: globals by their symbols, and locals by DWARF.
//!
//! A local is listed where it lies whole at an offset from its frame base, as one does whose
//! address is taken. Damaged debug information counts as none.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use addr2line::gimli::{self, AttributeValue, DwAt, Operation, Reader, UnitOffset, UnitRef};
use hashbrown::HashMap;

use super::Image;
use super::names::demangle;
use crate::isa::Reg;

/// How many references lead from a variable to its name or size.
pub(super) const LONGEST_CHAIN: u32 = 64;
/// The sections that compilers put variables in. Others may be lists that the linker has gathered,
/// which a program walks from end to end.
const DATA: [&str; 7] = [".data", ".sdata", ".bss", ".sbss", ".rodata", ".srodata", ".data.rel.ro"];
/// Labels that linkers define on any program, and that no program walks from.
const IDLE_LABELS: [&str; 5] =
    ["__global_pointer$", "__DATA_BEGIN__", "__SDATA_BEGIN__", "__BSS_END__", "__TMC_END__"];

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Option<String>,
    /// An address, or for a local an offset from the frame base.
    pub start: i64,
    pub size: u64,
    /// The code in which a local exists. Empty for all of its function.
    pub scope: Vec<Range<u64>>,
}

impl Variable {
    pub fn end(&self) -> i64 {
        self.start.saturating_add_unsigned(self.size)
    }
}

pub struct Locals {
    /// The register that the offsets are from. None for the stack pointer at the call.
    pub base: Option<Reg>,
    pub is_optimised: bool,
    pub variables: Vec<Variable>,
}

/// Each is read when it is first asked for.
#[derive(Default)]
pub(super) struct Variables {
    globals: OnceLock<Vec<Variable>>,
    /// By the entry of their function.
    locals: OnceLock<HashMap<u64, Locals>>,
}

impl Image {
    /// Disjoint, in ascending order.
    pub fn globals(&self) -> &[Variable] {
        self.variables.globals.get_or_init(|| self.find_globals())
    }

    /// Whether any variable has a symbol with a size. A stripped program keeps only those that it
    /// has from a library.
    pub fn has_globals(&self) -> bool {
        let is_stripped = self.symbols.functions().all(|function| function.global);
        self.symbols.data().any(|symbol| symbol.size > 0)
            && !(is_stripped && self.interpreter.is_some())
    }

    /// Of the function that starts at `entry`.
    pub fn locals(&self, entry: u64) -> Option<&Locals> {
        let read = || Debug::new(&self.dwarf()?).map(|debug| debug.functions());
        self.variables.locals.get_or_init(|| read().unwrap_or_default()).get(&entry)
    }

    /// Whether `address` is in the table through which position-independent code finds globals.
    pub fn is_offset_table(&self, address: u64) -> bool {
        self.sections.iter().any(|it| it.name == ".got" && it.addresses.contains(&address))
    }

    fn find_globals(&self) -> Vec<Variable> {
        let sections = self.sections.iter().filter(|section| DATA.contains(&&*section.name));
        let data: Vec<_> = sections.map(|section| section.addresses.clone()).collect();
        let is_data = |address: u64| data.iter().any(|section| section.contains(&address));
        let (mut globals, mut labels) = (Vec::<Variable>::new(), Vec::new());
        for symbol in self.symbols.data().filter(|symbol| is_data(symbol.address)) {
            let (name, start) = (Some(demangle(&symbol.name)), symbol.address as i64);
            let new = Variable { name, start, size: symbol.size, scope: Vec::new() };
            match globals.last_mut() {
                _ if new.size == 0 && IDLE_LABELS.contains(&&*symbol.name) => {}
                _ if new.size == 0 => labels.push(start),
                Some(last) if start < last.end() => {
                    last.size = last.end().max(new.end()).abs_diff(last.start);
                }
                _ => globals.push(new),
            }
        }
        // Start-up code walks from a label such as `__bss_start` over all that follows it.
        if self.libc.is_none() && self.interpreter.is_none() {
            globals.retain(|global| labels.binary_search(&global.start).is_err());
        }
        globals
    }
}

pub(super) struct Debug<'a, R: Reader> {
    dwarf: &'a gimli::Dwarf<R>,
    pub(super) units: Vec<gimli::Unit<R>>,
}

/// An entry, and the index of its unit.
pub(super) type Entry<R> = (usize, gimli::DebuggingInformationEntry<R>);

/// An entry that has code, and may have variables below it.
struct Scope {
    depth: isize,
    function: Option<u64>,
    ranges: Vec<Range<u64>>,
}

impl<'a, R: Reader<Offset = usize>> Debug<'a, R> {
    pub(super) fn new(dwarf: &'a gimli::Dwarf<R>) -> Option<Self> {
        let (mut headers, mut units) = (dwarf.units(), Vec::new());
        while let Some(header) = headers.next().ok()? {
            units.extend(dwarf.unit(header).ok());
        }
        Some(Self { dwarf, units })
    }

    pub(super) fn unit(&self, index: usize) -> UnitRef<'_, R> {
        self.units[index].unit_ref(self.dwarf)
    }

    fn functions(&self) -> HashMap<u64, Locals> {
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
                        locals
                            .variables
                            .extend(places.into_iter().filter_map(|it| self.variable(&entry, it)));
                    }
                }
                _ => {}
            }
        }
        Ok(functions)
    }

    /// gcc lists its options. clang describes the calls of optimised functions only.
    fn frame(
        unit: UnitRef<R>,
        entry: &gimli::DebuggingInformationEntry<R>,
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
        entry: &Entry<R>,
        scope: &[Range<u64>],
        base: Option<Reg>,
    ) -> Option<Vec<(i64, Vec<Range<u64>>)>> {
        let (unit, location) = (self.unit(entry.0), entry.1.attr_value(gimli::DW_AT_location)?);
        if let Some(Operation::FrameOffset { offset }) = sole_operation(unit, location.clone()) {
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

    fn variable(
        &self,
        entry: &Entry<R>,
        (offset, scope): (i64, Vec<Range<u64>>),
    ) -> Option<Variable> {
        let size =
            self.size(&self.type_of(entry)?, 0).filter(|size| (1..1 << 40).contains(size))?;
        let name = self.inherited(entry, gimli::DW_AT_name);
        let name = name.and_then(|(unit, name)| self.text(unit, name));
        let start = i64::from(i32::try_from(offset).ok()?);
        Some(Variable { name, start, size, scope })
    }

    pub(super) fn text(&self, unit: usize, value: AttributeValue<R>) -> Option<String> {
        Some(self.unit(unit).attr_string(value).ok()?.to_string_lossy().ok()?.into_owned())
    }

    pub(super) fn follow(&self, unit: usize, reference: AttributeValue<R>) -> Option<Entry<R>> {
        let (unit, offset): (usize, UnitOffset) = match reference {
            AttributeValue::UnitRef(offset) => (unit, offset),
            AttributeValue::DebugInfoRef(offset) => {
                let is_before = |it: &gimli::Unit<R>| it.header.offset().0 <= offset.0;
                let unit = self.units.partition_point(is_before).checked_sub(1)?;
                (unit, offset.to_unit_offset(&self.units[unit].header)?)
            }
            _ => return None,
        };
        Some((unit, self.units[unit].entry(offset).ok()?))
    }

    /// An attribute of the entry, or of the one that it is a copy of.
    pub(super) fn inherited(
        &self,
        entry: &Entry<R>,
        name: DwAt,
    ) -> Option<(usize, AttributeValue<R>)> {
        let origin = |(unit, entry): &Entry<R>| {
            self.follow(*unit, entry.attr_value(gimli::DW_AT_abstract_origin)?)
        };
        let mut chain = std::iter::successors(Some(entry.clone()), origin).take(4);
        chain.find_map(|(unit, entry)| Some((unit, entry.attr_value(name)?)))
    }

    pub(super) fn type_of(&self, entry: &Entry<R>) -> Option<Entry<R>> {
        let (unit, reference) = self.inherited(entry, gimli::DW_AT_type)?;
        self.follow(unit, reference)
    }

    pub(super) fn size(&self, of: &Entry<R>, depth: u32) -> Option<u64> {
        if let Some(size) = of.1.attr_value(gimli::DW_AT_byte_size) {
            return size.udata_value();
        }
        let inner = || self.size(&self.type_of(of).filter(|_| depth < LONGEST_CHAIN)?, depth + 1);
        match of.1.tag() {
            gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type => Some(8),
            gimli::DW_TAG_typedef
            | gimli::DW_TAG_const_type
            | gimli::DW_TAG_volatile_type
            | gimli::DW_TAG_restrict_type => inner(),
            // The size of a vector is rounded up.
            gimli::DW_TAG_array_type if !of.1.has_attr(gimli::DW_AT_GNU_vector) => {
                inner()?.checked_mul(self.elements(of)?)
            }
            _ => None,
        }
    }

    /// None unless every dimension is a constant.
    fn elements(&self, (unit, array): &Entry<R>) -> Option<u64> {
        let mut tree = self.units[*unit].entries_tree(Some(array.offset())).ok()?;
        let (mut dimensions, mut elements) = (tree.root().ok()?.children(), None);
        while let Some(dimension) = dimensions.next().ok()? {
            let number = |name| dimension.entry().attr_value(name)?.udata_value();
            let last = || number(gimli::DW_AT_upper_bound)?.checked_add(1);
            let count = number(gimli::DW_AT_count).or_else(last)?;
            elements = Some(count.checked_mul(elements.unwrap_or(1))?);
        }
        elements
    }
}

pub(super) fn ranges<R: Reader>(
    unit: UnitRef<R>,
    entry: &gimli::DebuggingInformationEntry<R>,
) -> gimli::Result<Vec<Range<u64>>> {
    let (mut all, mut ranges) = (unit.die_ranges(entry)?, Vec::new());
    while let Some(range) = all.next()? {
        ranges.push(range.begin..range.end);
    }
    Ok(ranges)
}

fn sole_operation<R: Reader>(unit: UnitRef<R>, value: AttributeValue<R>) -> Option<Operation<R>> {
    let mut operations = value.exprloc_value()?.operations(unit.encoding());
    let first = operations.next().ok()??;
    operations.next().ok()?.is_none().then_some(first)
}
