//! The parameters and the result of a function, as its debug information has them.

use addr2line::gimli::{self, AttributeValue};

use super::Image;
use super::variables::entries::{Debug, Entry, LONGEST_CHAIN, QUALIFIERS, ranges};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Type {
    Void,
    Bool,
    Integer {
        bits: u32,
        is_signed: bool,
    },
    Float {
        bits: u32,
    },
    Pointer {
        to: Target,
        is_const: bool,
    },
    /// A structure, or anything else that does not fit a register.
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Target {
    /// `char`.
    Text,
    /// `void`, or a byte that is declared signed or unsigned.
    Bytes,
    Function,
    /// With its size, if it has one.
    Other(Option<u64>),
}

pub struct Signature {
    /// With their names.
    pub parameters: Vec<(String, Type)>,
    pub result: Type,
}

impl Image {
    /// Of the function that starts at `entry`.
    pub fn signature(&self, entry: u64) -> Option<Signature> {
        let debug = Debug::new(self.dwarf()?);
        (0..debug.units.len()).find_map(|unit| debug.signature(&debug.function_at(unit, entry)?))
    }
}

impl<'a> Debug<'a> {
    fn function_at(&self, unit: usize, address: u64) -> Option<Entry<'a>> {
        // An assembler describes its functions, but knows nothing of their parameters.
        let mut entries = self.units[unit].entries();
        let language = entries.next_dfs().ok()??.attr_value(gimli::DW_AT_language);
        if matches!(language, Some(AttributeValue::Language(gimli::DW_LANG_Mips_Assembler))) {
            return None;
        }
        while let Some(entry) = entries.next_dfs().ok()? {
            let starts_there = || {
                ranges(self.unit(unit), entry)
                    .is_ok_and(|all| all.iter().any(|it| it.start == address))
            };
            if entry.tag() == gimli::DW_TAG_subprogram && starts_there() {
                return Some((unit, entry.clone()));
            }
        }
        None
    }

    fn signature(&self, function: &Entry<'a>) -> Option<Signature> {
        let origin = function.1.attr_value(gimli::DW_AT_abstract_origin);
        let function =
            origin.and_then(|it| self.follow(function.0, it)).unwrap_or(function.clone());
        let mut parameters = Vec::new();
        for entry in self.children(&function) {
            match entry.1.tag() {
                gimli::DW_TAG_formal_parameter => {
                    parameters.push((self.name(&entry).unwrap_or_default(), self.classify(&entry)));
                }
                gimli::DW_TAG_unspecified_parameters => {
                    parameters.push(("...".into(), Type::Other))
                }
                _ => {}
            }
        }
        let declared = function.1.attr_value(gimli::DW_AT_specification);
        let declared = declared.and_then(|it| self.follow(function.0, it)).unwrap_or(function);
        // With `-g1` no function has a type, nor is any marked as prototyped.
        let has_types = !parameters.is_empty()
            || [gimli::DW_AT_type, gimli::DW_AT_prototyped]
                .into_iter()
                .any(|it| declared.1.has_attr(it));
        has_types.then(|| Signature { parameters, result: self.classify(&declared) })
    }

    /// The type of `entry` without its aliases and qualifiers, and whether `const` was among them.
    fn plain_type(&self, entry: &Entry<'a>) -> (Option<Entry<'a>>, bool) {
        let chain = std::iter::successors(self.type_of(entry), |it| self.type_of(it));
        let mut is_const = false;
        let plain = (chain.take(LONGEST_CHAIN as usize))
            .inspect(|it| is_const |= it.1.tag() == gimli::DW_TAG_const_type)
            .find(|it| !QUALIFIERS.contains(&it.1.tag()));
        (plain, is_const)
    }

    fn classify(&self, entry: &Entry<'a>) -> Type {
        let Some(own) = self.plain_type(entry).0 else { return Type::Void };
        let bits =
            self.size(&own, 0).filter(|size| [1, 2, 4, 8].contains(size)).map(|it| 8 * it as u32);
        let encoding = self.encoding(&own).unwrap_or(gimli::DW_ATE_signed);
        match (own.1.tag(), bits) {
            (gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type, _) => {
                let (target, is_const) = self.plain_type(&own);
                Type::Pointer { to: target.map_or(Target::Bytes, |it| self.target(&it)), is_const }
            }
            (gimli::DW_TAG_base_type | gimli::DW_TAG_enumeration_type, Some(bits)) => {
                match encoding {
                    gimli::DW_ATE_boolean => Type::Bool,
                    gimli::DW_ATE_float if bits >= 32 => Type::Float { bits },
                    gimli::DW_ATE_float | gimli::DW_ATE_complex_float => Type::Other,
                    gimli::DW_ATE_signed | gimli::DW_ATE_signed_char => {
                        Type::Integer { bits, is_signed: true }
                    }
                    _ => Type::Integer { bits, is_signed: false },
                }
            }
            _ => Type::Other,
        }
    }

    fn target(&self, of: &Entry<'a>) -> Target {
        match (of.1.tag(), self.size(of, 0)) {
            _ if self.name(of).is_some_and(|name| name == "char") => Target::Text,
            (gimli::DW_TAG_subroutine_type, _) => Target::Function,
            (gimli::DW_TAG_base_type, Some(1)) => Target::Bytes,
            (_, size) => Target::Other(size),
        }
    }
}
