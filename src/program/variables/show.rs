//! The bytes of a variable as text, by its type.

use addr2line::gimli::{self, AttributeValue, DwAt};

use super::entries::{Debug, Entry};
use super::values::{Cell, Moment, word};
use crate::isa::{low_mask, sign_extend};
use crate::text;

/// How many elements or members are shown of one aggregate, and how many aggregates deep.
const MOST_PARTS: usize = 8;
const DEEPEST: u32 = 2;
const LONGEST_STRING: usize = 40;
const UNWRITTEN: &str = "never written";

fn number(entry: &Entry, name: DwAt) -> Option<u64> {
    entry.1.attr_value(name)?.udata_value()
}

/// Up to the first zero. Dots follow unless that was seen, or there are no more cells.
fn string(cells: impl Iterator<Item = Cell>) -> Option<String> {
    let mut bytes = Vec::new();
    for cell in cells.take_while(|&cell| cell != Cell::Byte(0)) {
        match cell {
            Cell::Byte(byte) if bytes.len() < LONGEST_STRING => bytes.push(byte),
            _ => return (!bytes.is_empty()).then(|| text::quoted(&bytes) + "…"),
        }
    }
    Some(text::quoted(&bytes))
}

fn braced(mut parts: impl Iterator<Item = String>) -> String {
    let mut shown: Vec<String> = parts.by_ref().take(MOST_PARTS).collect();
    shown.extend(parts.next().map(|_| "…".to_owned()));
    format!("{{{}}}", shown.join(", "))
}

impl<'a> Debug<'a> {
    /// None if nothing of it is known.
    pub(super) fn show(
        &self,
        kind: &Entry<'a>,
        cells: &[Cell],
        moment: &mut dyn Moment,
    ) -> Option<String> {
        self.show_within(0, kind, cells, moment)
    }

    fn show_within(
        &self,
        depth: u32,
        kind: &Entry<'a>,
        cells: &[Cell],
        moment: &mut dyn Moment,
    ) -> Option<String> {
        let kind = self.unqualified(kind)?;
        if cells.iter().all(|&cell| cell == Cell::Absent) {
            return None;
        }
        match kind.1.tag() {
            _ if !cells.iter().any(|cell| matches!(cell, Cell::Byte(_))) => Some(UNWRITTEN.into()),
            gimli::DW_TAG_array_type => self.show_array(depth, &kind, cells, moment),
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => {
                let members = self.children(&kind).into_iter().filter(|it| {
                    it.1.tag() == gimli::DW_TAG_member && !it.1.has_attr(gimli::DW_AT_declaration)
                });
                let shown = members.filter_map(|member| {
                    let value = self.show_member(depth, &member, cells, moment)?;
                    let name = self.name(&member).map(|name| text::line(&name) + " = ");
                    Some(name.unwrap_or_default() + &value)
                });
                Some(if depth < DEEPEST { braced(shown) } else { "{…}".into() })
            }
            _ if cells.contains(&Cell::Unwritten) => Some(UNWRITTEN.into()),
            _ if cells.len() > 8 => None,
            _ => self.show_scalar(&kind, word(cells)?, 8 * cells.len() as u32, moment),
        }
    }

    fn show_array(
        &self,
        depth: u32,
        array: &Entry<'a>,
        cells: &[Cell],
        moment: &mut dyn Moment,
    ) -> Option<String> {
        let element = self.type_of(array)?;
        let size = self.size(&element, 0).filter(|&size| size > 0)? as usize;
        // Bytes that follow a zero are no string's, unless they are all blank.
        let mut rest = cells.iter().skip_while(|&&cell| cell != Cell::Byte(0));
        let is_text = self.is_character(&element) && rest.all(|it| !matches!(it, Cell::Byte(1..)));
        let text = is_text.then(|| string(cells.iter().copied())).flatten();
        let shown = cells.chunks_exact(size).map(|cells| {
            self.show_within(depth + 1, &element, cells, moment).unwrap_or("?".into())
        });
        text.or_else(|| Some(if depth < DEEPEST { braced(shown) } else { "{…}".into() }))
    }

    fn show_member(
        &self,
        depth: u32,
        member: &Entry<'a>,
        cells: &[Cell],
        moment: &mut dyn Moment,
    ) -> Option<String> {
        let kind = self.type_of(member)?;
        let Some(bits) = number(member, gimli::DW_AT_bit_size) else {
            let start = number(member, gimli::DW_AT_data_member_location).unwrap_or(0);
            let own = cells.get(start as usize..)?.get(..self.size(&kind, 0)? as usize)?;
            return self.show_within(depth + 1, &kind, own, moment);
        };
        // Before DWARF 4, and still in clang, bits are counted from the top of their unit.
        let first = number(member, gimli::DW_AT_data_bit_offset).or_else(|| {
            let unit = number(member, gimli::DW_AT_data_member_location).unwrap_or(0);
            let end = unit.checked_add(number(member, gimli::DW_AT_byte_size)?)?.checked_mul(8)?;
            end.checked_sub(number(member, gimli::DW_AT_bit_offset)?)?.checked_sub(bits)
        })?;
        (1..=64 - first % 8).contains(&bits).then_some(())?;
        let own =
            cells.get(first as usize / 8..)?.get(..(first % 8 + bits).div_ceil(8) as usize)?;
        let value = word(own)? >> (first % 8) & low_mask(bits as u32);
        self.show_scalar(&self.unqualified(&kind)?, value, bits as u32, moment)
    }

    fn show_scalar(
        &self,
        kind: &Entry<'a>,
        value: u64,
        bits: u32,
        moment: &mut dyn Moment,
    ) -> Option<String> {
        let signed = sign_extend(value, bits) as i64;
        Some(match (kind.1.tag(), self.encoding(kind)) {
            (gimli::DW_TAG_enumeration_type, encoding) => {
                let is_it = |it: &Entry| match it.1.attr_value(gimli::DW_AT_const_value) {
                    Some(AttributeValue::Sdata(own)) => own == signed,
                    own => own.and_then(|it| it.udata_value()) == Some(value),
                };
                let name =
                    self.children(kind).into_iter().find(is_it).and_then(|it| self.name(&it));
                let is_unsigned = encoding == Some(gimli::DW_ATE_unsigned);
                name.map(|name| text::line(&name)).unwrap_or(if is_unsigned {
                    value.to_string()
                } else {
                    signed.to_string()
                })
            }
            (gimli::DW_TAG_base_type, Some(gimli::DW_ATE_float)) if bits == 32 => {
                format!("{:?}", f32::from_bits(value as u32))
            }
            (gimli::DW_TAG_base_type, Some(gimli::DW_ATE_float)) => {
                (bits == 64).then(|| format!("{:?}", f64::from_bits(value)))?
            }
            (gimli::DW_TAG_base_type, Some(gimli::DW_ATE_boolean)) if value < 2 => {
                (value == 1).to_string()
            }
            (gimli::DW_TAG_base_type, Some(gimli::DW_ATE_signed | gimli::DW_ATE_signed_char)) => {
                signed.to_string()
            }
            (gimli::DW_TAG_base_type, Some(gimli::DW_ATE_complex_float)) => return None,
            (gimli::DW_TAG_base_type, _) => value.to_string(),
            _ if value == 0 => "NULL".into(),
            _ => {
                let is_text = self.type_of(kind).is_some_and(|it| self.is_character(&it));
                let cells = (0..).map(|at| moment.memory(value.wrapping_add(at)));
                let text = is_text.then(|| string(cells)).flatten();
                format!("{value:#x}{}", text.map_or(String::new(), |text| format!(" {text}")))
            }
        })
    }

    fn is_character(&self, kind: &Entry<'a>) -> bool {
        let encoding = self.unqualified(kind).and_then(|kind| self.encoding(&kind));
        matches!(encoding, Some(gimli::DW_ATE_signed_char | gimli::DW_ATE_unsigned_char))
    }
}
