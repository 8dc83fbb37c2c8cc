//! The arguments and locals of a function at one moment, as a debugger finds them.

use addr2line::gimli::{self, AttributeValue, EvaluationResult, Location, Operation, Piece};
use serde::Serialize;

use super::entries::{Debug, Entry, ranges, sole_operation};
use crate::isa::Reg;
use crate::program::Image;
use crate::program::debug::Reader;

const MOST_VARIABLES: usize = 24;
/// A damaged expression may loop.
const MOST_OPERATIONS: u32 = 1000;
/// How much of a variable is read. More would not be shown.
const MOST_BYTES: u64 = 4096;

/// A byte, as far as it is known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cell {
    Byte(u8),
    Unwritten,
    Absent,
}

/// One call in progress.
pub trait Moment {
    /// The stack pointer at the call.
    fn frame(&self) -> u64;

    /// What was added to the image's addresses.
    fn bias(&self) -> u64;

    fn register(&mut self, register: Reg) -> [Cell; 8];

    fn memory(&mut self, address: u64) -> Cell;
}

#[derive(Clone, Debug, Serialize)]
pub struct Binding {
    pub name: String,
    /// In the syntax of C, and shortened.
    pub value: String,
}

/// The function that holds an address.
struct Function<'a> {
    entry: Entry<'a>,
    is_variadic: bool,
    /// The variables in scope: its own, and then those of each call that is inlined there.
    levels: Vec<Vec<Entry<'a>>>,
}

impl Image {
    /// Of the function at index `place` among those that [`Self::locate`] gives for `pc`. Those
    /// that are optimised away are left out, and so are those declared after `line`.
    pub fn bindings(
        &self,
        (pc, place, line): (u64, usize, Option<u32>),
        moment: &mut dyn Moment,
    ) -> Option<Vec<Binding>> {
        let debug = Debug::new(self.dwarf()?);
        let function = (0..debug.units.len()).find_map(|unit| debug.scopes_at(unit, pc))?;
        let base = debug.frame_base(&function, moment);
        let binding = |entry| {
            let (name, kind) = (debug.name(entry)?, debug.type_of(entry)?);
            let is_argument = entry.1.tag() == gimli::DW_TAG_formal_parameter;
            let declared = debug.inherited(entry, gimli::DW_AT_decl_line);
            let declared = declared.and_then(|it| it.1.udata_value());
            let is_later = line.is_some_and(|line| declared > Some(line.into()));
            let is_made_up = debug.inherited(entry, gimli::DW_AT_artificial).is_some();
            (is_argument || !(is_later || is_made_up)).then_some(())?;
            let size = debug.size(&kind, 0)?.min(MOST_BYTES);
            let cells = debug.contents(entry, size, (pc, base), moment)?;
            let value = debug.show(&kind, &cells, moment)?;
            Some(Binding { name, value })
        };
        Some(
            function
                .levels
                .iter()
                .rev()
                .nth(place)?
                .iter()
                .filter_map(binding)
                .take(MOST_VARIABLES)
                .collect(),
        )
    }
}

/// Of up to eight cells, lowest first.
pub(super) fn word(cells: &[Cell]) -> Option<u64> {
    cells.iter().rev().try_fold(0, |word, cell| match cell {
        Cell::Byte(byte) => Some(word << 8 | u64::from(*byte)),
        _ => None,
    })
}

fn cells_of(word: u64) -> Vec<Cell> {
    word.to_le_bytes().map(Cell::Byte).into()
}

fn read(moment: &mut dyn Moment, address: u64, size: u64) -> Vec<Cell> {
    (0..size).map(|at| moment.memory(address.wrapping_add(at))).collect()
}

fn register(moment: &mut dyn Moment, number: gimli::Register) -> Option<[Cell; 8]> {
    Some(moment.register(Reg::all().nth(number.0.into())?))
}

impl<'a> Debug<'a> {
    fn scopes_at(&self, index: usize, pc: u64) -> Option<Function<'a>> {
        let (unit, mut function) = (self.unit(index), None::<Function>);
        let mut entries = unit.entries();
        // The depth and the level of each entry that holds `pc`.
        let mut open = Vec::new();
        while let Some(entry) = entries.next_dfs().ok()? {
            let depth = entry.depth();
            let holds =
                || ranges(unit, entry).ok().map(|all| all.iter().any(|it| it.contains(&pc)));
            let Some(function) = &mut function else {
                if entry.tag() == gimli::DW_TAG_subprogram && holds()? {
                    let (entry, levels) = ((index, entry.clone()), vec![Vec::new()]);
                    function = Some(Function { entry, is_variadic: false, levels });
                    open.push((depth, 0));
                } else if depth == 0 && !holds()? {
                    return None;
                }
                continue;
            };
            while open.pop_if(|scope| scope.0 >= depth).is_some() {}
            let Some(&(parent, level)) = open.last() else { break };
            match entry.tag() {
                _ if depth != parent + 1 => {}
                gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter => {
                    function.levels[level].push((index, entry.clone()));
                }
                gimli::DW_TAG_unspecified_parameters => function.is_variadic = true,
                gimli::DW_TAG_lexical_block if holds()? => open.push((depth, level)),
                gimli::DW_TAG_inlined_subroutine if holds()? => {
                    open.push((depth, function.levels.len()));
                    function.levels.push(Vec::new());
                }
                _ => {}
            }
        }
        function
    }

    fn frame_base(&self, function: &Function<'a>, moment: &mut dyn Moment) -> Option<u64> {
        let (unit, entry) = &function.entry;
        match sole_operation(self.unit(*unit), entry.attr_value(gimli::DW_AT_frame_base)?)? {
            Operation::CallFrameCFA => Some(moment.frame()),
            // That is where the frame pointer points, even if a callee has put it away.
            Operation::Register { register: gimli::Register(8) } if !function.is_variadic => {
                Some(moment.frame())
            }
            Operation::Register { register: number } => word(&register(moment, number)?),
            _ => None,
        }
    }

    fn contents(
        &self,
        entry: &Entry<'a>,
        size: u64,
        (pc, base): (u64, Option<u64>),
        moment: &mut dyn Moment,
    ) -> Option<Vec<Cell>> {
        let mut cells = Vec::new();
        if let Some((_, constant)) = self.inherited(entry, gimli::DW_AT_const_value) {
            let signed = || Some(constant.sdata_value()? as u64);
            cells = cells_of(constant.udata_value().or_else(signed)?);
        } else {
            for piece in self.pieces(entry, (pc, base), moment)? {
                let bits = piece.size_in_bits.unwrap_or(8 * size);
                (bits.is_multiple_of(8) && piece.bit_offset.is_none()).then_some(())?;
                let length = (bits / 8).min(size.saturating_sub(cells.len() as u64));
                let mut part = match piece.location {
                    Location::Address { address } => read(moment, address, length),
                    Location::Register { register: number } => register(moment, number)?.into(),
                    Location::Value { value } => cells_of(value.to_u64(u64::MAX).ok()?),
                    Location::Bytes { value } => value.iter().copied().map(Cell::Byte).collect(),
                    _ => Vec::new(),
                };
                part.resize(length as usize, Cell::Absent);
                cells.append(&mut part);
            }
        }
        cells.resize(size as usize, Cell::Absent);
        Some(cells)
    }

    fn pieces(
        &self,
        entry: &Entry<'a>,
        (pc, base): (u64, Option<u64>),
        moment: &mut dyn Moment,
    ) -> Option<Vec<Piece<Reader<'a>>>> {
        let unit = self.unit(entry.0);
        let expression = match entry.1.attr_value(gimli::DW_AT_location)? {
            AttributeValue::Exprloc(expression) => expression,
            list => {
                let mut places = unit.attr_locations(list).ok()??;
                let mut places = std::iter::from_fn(|| places.next().ok()?);
                places.find(|it| (it.range.begin..it.range.end).contains(&pc))?.data
            }
        };
        let mut evaluation = expression.evaluation(unit.encoding());
        evaluation.set_max_iterations(MOST_OPERATIONS);
        let mut state = evaluation.evaluate();
        loop {
            use EvaluationResult::*;
            state = match state.ok()? {
                Complete => return Some(evaluation.result()),
                RequiresFrameBase => evaluation.resume_with_frame_base(base?),
                RequiresCallFrameCfa => evaluation.resume_with_call_frame_cfa(moment.frame()),
                RequiresRegister { register: number, base_type: gimli::UnitOffset(0) } => {
                    let value = word(&register(moment, number)?)?;
                    evaluation.resume_with_register(gimli::Value::Generic(value))
                }
                RequiresMemory { address, size, base_type: gimli::UnitOffset(0), .. } => {
                    let value = word(&read(moment, address, size.into()))?;
                    evaluation.resume_with_memory(gimli::Value::Generic(value))
                }
                RequiresRelocatedAddress(address) => {
                    evaluation.resume_with_relocated_address(address.wrapping_add(moment.bias()))
                }
                RequiresIndexedAddress { index, relocate: true } => {
                    let address = unit.address(index).ok()?.wrapping_add(moment.bias());
                    evaluation.resume_with_indexed_address(address)
                }
                _ => return None,
            };
        }
    }
}
