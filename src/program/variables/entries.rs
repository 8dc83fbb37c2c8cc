//! DWARF's entries across units: their names, types and sizes.

use std::ops::Range;

use addr2line::gimli::{self, AttributeValue, DwAt, DwTag, Operation, UnitOffset, UnitRef};

use crate::program::debug::{Reader, units};

/// How many references lead from a variable to its name or size.
pub const LONGEST_CHAIN: u32 = 64;
pub const QUALIFIERS: [DwTag; 4] = [
    gimli::DW_TAG_typedef,
    gimli::DW_TAG_const_type,
    gimli::DW_TAG_volatile_type,
    gimli::DW_TAG_restrict_type,
];

pub struct Debug<'a> {
    dwarf: gimli::Dwarf<Reader<'a>>,
    pub units: Vec<gimli::Unit<Reader<'a>>>,
}

/// An entry, and the index of its unit.
pub type Entry<'a> = (usize, gimli::DebuggingInformationEntry<Reader<'a>>);

impl<'a> Debug<'a> {
    pub fn new(dwarf: gimli::Dwarf<Reader<'a>>) -> Self {
        Self { units: units(&dwarf).collect(), dwarf }
    }

    pub fn unit(&self, index: usize) -> UnitRef<'_, Reader<'a>> {
        self.units[index].unit_ref(&self.dwarf)
    }

    pub fn text(&self, unit: usize, value: AttributeValue<Reader<'a>>) -> Option<String> {
        Some(self.unit(unit).attr_string(value).ok()?.to_string_lossy().into_owned())
    }

    pub fn follow(&self, unit: usize, reference: AttributeValue<Reader<'a>>) -> Option<Entry<'a>> {
        let (unit, offset): (usize, UnitOffset) = match reference {
            AttributeValue::UnitRef(offset) => (unit, offset),
            AttributeValue::DebugInfoRef(offset) => {
                let is_before = |it: &gimli::Unit<Reader<'a>>| it.header.offset().0 <= offset.0;
                let unit = self.units.partition_point(is_before).checked_sub(1)?;
                (unit, offset.to_unit_offset(&self.units[unit].header)?)
            }
            _ => return None,
        };
        Some((unit, self.units[unit].entry(offset).ok()?))
    }

    /// An attribute of the entry, or of the one that it is a copy of.
    pub fn inherited(
        &self,
        entry: &Entry<'a>,
        name: DwAt,
    ) -> Option<(usize, AttributeValue<Reader<'a>>)> {
        let origin = |(unit, entry): &Entry<'a>| {
            self.follow(*unit, entry.attr_value(gimli::DW_AT_abstract_origin)?)
        };
        let mut chain = std::iter::successors(Some(entry.clone()), origin).take(4);
        chain.find_map(|(unit, entry)| Some((unit, entry.attr_value(name)?)))
    }

    pub fn name(&self, entry: &Entry<'a>) -> Option<String> {
        let (unit, name) = self.inherited(entry, gimli::DW_AT_name)?;
        self.text(unit, name)
    }

    pub fn children(&self, (unit, parent): &Entry<'a>) -> Vec<Entry<'a>> {
        let Ok(mut tree) = self.units[*unit].entries_tree(Some(parent.offset())) else {
            return Vec::new();
        };
        let Ok(mut children) = tree.root().map(|root| root.children()) else { return Vec::new() };
        std::iter::from_fn(|| Some((*unit, children.next().ok()??.entry().clone()))).collect()
    }

    /// The type behind its qualifiers and other names.
    pub fn unqualified(&self, kind: &Entry<'a>) -> Option<Entry<'a>> {
        let chain = std::iter::successors(Some(kind.clone()), |it| self.type_of(it));
        chain.take(LONGEST_CHAIN as usize).find(|it| !QUALIFIERS.contains(&it.1.tag()))
    }

    pub fn encoding(&self, kind: &Entry<'a>) -> Option<gimli::DwAte> {
        let AttributeValue::Encoding(encoding) = kind.1.attr_value(gimli::DW_AT_encoding)? else {
            return None;
        };
        Some(encoding)
    }

    pub fn type_of(&self, entry: &Entry<'a>) -> Option<Entry<'a>> {
        let (unit, reference) = self.inherited(entry, gimli::DW_AT_type)?;
        self.follow(unit, reference)
    }

    pub fn size(&self, of: &Entry<'a>, depth: u32) -> Option<u64> {
        if let Some(size) = of.1.attr_value(gimli::DW_AT_byte_size) {
            return size.udata_value();
        }
        let inner = || self.size(&self.type_of(of).filter(|_| depth < LONGEST_CHAIN)?, depth + 1);
        match of.1.tag() {
            gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type => Some(8),
            tag if QUALIFIERS.contains(&tag) => inner(),
            // The size of a vector is rounded up.
            gimli::DW_TAG_array_type if !of.1.has_attr(gimli::DW_AT_GNU_vector) => {
                inner()?.checked_mul(self.elements(of)?)
            }
            _ => None,
        }
    }

    /// None unless every dimension is a constant.
    fn elements(&self, array: &Entry<'a>) -> Option<u64> {
        let dimensions = Some(self.children(array)).filter(|it| !it.is_empty())?;
        dimensions.iter().try_fold(1u64, |elements, (_, dimension)| {
            let number = |name| dimension.attr_value(name)?.udata_value();
            let last = || number(gimli::DW_AT_upper_bound)?.checked_add(1);
            number(gimli::DW_AT_count).or_else(last)?.checked_mul(elements)
        })
    }
}

pub fn ranges<'a>(
    unit: UnitRef<Reader<'a>>,
    entry: &gimli::DebuggingInformationEntry<Reader<'a>>,
) -> gimli::Result<Vec<Range<u64>>> {
    let (mut all, mut ranges) = (unit.die_ranges(entry)?, Vec::new());
    while let Some(range) = all.next()? {
        ranges.push(range.begin..range.end);
    }
    Ok(ranges)
}

pub fn sole_operation<'a>(
    unit: UnitRef<Reader<'a>>,
    value: AttributeValue<Reader<'a>>,
) -> Option<Operation<Reader<'a>>> {
    let mut operations = value.exprloc_value()?.operations(unit.encoding());
    let first = operations.next().ok()??;
    operations.next().ok()?.is_none().then_some(first)
}
