//! Where the program's variables are: globals by their symbols, and locals by DWARF.
//!
//! A local is listed where it lies whole at an offset from its frame base, as one does whose
//! address is taken. Damaged debug information counts as none.

pub(super) mod entries;
mod labels;
mod locals;
mod show;
mod values;

pub use labels::Limit;
pub use values::{Binding, Cell, Moment};

use std::ops::Range;
use std::sync::OnceLock;

use hashbrown::HashMap;

use super::Image;
use super::names::demangle;
use crate::isa::Reg;
use entries::Debug;

/// The sections that compilers put variables in. Others may be lists that the linker has gathered,
/// which a program walks from end to end.
const DATA: [&str; 7] = [".data", ".sdata", ".bss", ".sbss", ".rodata", ".srodata", ".data.rel.ro"];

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
    labels: OnceLock<Vec<i64>>,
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
        let read = || self.dwarf().map(|dwarf| Debug::new(dwarf).functions());
        self.variables.locals.get_or_init(|| read().unwrap_or_default()).get(&entry)
    }

    /// Whether `address` is in the table through which position-independent code finds globals.
    pub fn is_offset_table(&self, address: u64) -> bool {
        self.sections.iter().any(|it| it.name == ".got" && it.addresses.contains(&address))
    }

    fn data_sections(&self) -> impl Iterator<Item = Range<u64>> {
        let sections = self.sections.iter().filter(|section| DATA.contains(&&*section.name));
        sections.map(|section| section.addresses.clone())
    }

    fn find_globals(&self) -> Vec<Variable> {
        let data: Vec<_> = self.data_sections().collect();
        let is_data = |address: u64| data.iter().any(|section| section.contains(&address));
        let mut globals = Vec::<Variable>::new();
        for symbol in self.symbols.data().filter(|it| it.size > 0 && is_data(it.address)) {
            let (name, start) = (Some(demangle(&symbol.name)), symbol.address as i64);
            let new = Variable { name, start, size: symbol.size, scope: Vec::new() };
            match globals.last_mut() {
                Some(last) if start < last.end() => {
                    last.size = last.end().max(new.end()).abs_diff(last.start);
                }
                _ => globals.push(new),
            }
        }
        globals
    }
}
