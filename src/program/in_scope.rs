//! The arguments and locals that are in scope at an instruction, and where their values are.

use addr2line::gimli::{self, AttributeValue, EvaluationResult, Location, Reader, Value};

use super::variables::{Debug, Entry, ranges};
use super::{Image, Target, Type};

const MOST_OPERATIONS: u32 = 200;

/// A function's frame, as far as it is still known.
pub trait Activation {
    /// By DWARF's number, which is ours too.
    fn register(&self, number: u16) -> Option<u64>;

    fn memory(&self, address: u64, size: u8) -> Option<u64>;

    /// The stack pointer at its call.
    fn caller_stack(&self) -> Option<u64>;
}

#[derive(Clone, Copy)]
pub enum Whereabouts {
    At(u64),
    Is(u64),
}

pub struct InScope {
    pub name: String,
    pub own: Type,
    /// If it is an array of bytes, how many.
    pub bytes: Option<u64>,
    pub whereabouts: Whereabouts,
}

impl Image {
    /// Those of the function that is so many inlined calls out from the innermost at `pc`. One whose
    /// value is gone is left out.
    pub fn in_scope(&self, pc: u64, level: usize, frame: &impl Activation) -> Option<Vec<InScope>> {
        let dwarf = self.dwarf()?;
        let debug = Debug::new(&dwarf)?;
        let mut functions = (0..debug.units.len()).find_map(|unit| debug.functions_at(unit, pc))?;
        let (unit, outermost) = &functions[0][0];
        let base = outermost.attr_value(gimli::DW_AT_frame_base);
        let base = base.and_then(|base| debug.evaluate(*unit, base, pc, None, frame));
        let base = base.map(|(Whereabouts::At(base) | Whereabouts::Is(base))| base);
        let entries = functions.swap_remove(functions.len().checked_sub(level + 1)?);
        Some(entries[1..].iter().filter_map(|it| debug.in_scope(it, pc, base, frame)).collect())
    }
}

impl<R: Reader<Offset = usize>> Debug<'_, R> {
    /// For the function at `pc` and each that is inlined there: its entry, and then its variables.
    fn functions_at(&self, unit: usize, pc: u64) -> Option<Vec<Vec<Entry<R>>>> {
        let (mut entries, mut functions) = (self.units[unit].entries(), Vec::<Vec<_>>::new());
        // The depth of each scope that holds `pc` and is still open, and its function.
        let mut open: Vec<(isize, usize)> = Vec::new();
        while let Some(entry) = entries.next_dfs().ok()? {
            open.retain(|&(depth, _)| depth < entry.depth());
            if open.is_empty() && !functions.is_empty() {
                break;
            }
            let parent = open.last().filter(|it| it.0 + 1 == entry.depth()).map(|it| it.1);
            let holds = || {
                ranges(self.unit(unit), entry)
                    .is_ok_and(|all| all.iter().any(|it| it.contains(&pc)))
            };
            match (entry.tag(), parent) {
                (gimli::DW_TAG_subprogram, None) | (gimli::DW_TAG_inlined_subroutine, Some(_))
                    if holds() =>
                {
                    open.push((entry.depth(), functions.len()));
                    functions.push(vec![(unit, entry.clone())]);
                }
                (gimli::DW_TAG_lexical_block, Some(function)) if holds() => {
                    open.push((entry.depth(), function))
                }
                (gimli::DW_TAG_formal_parameter | gimli::DW_TAG_variable, Some(function)) => {
                    functions[function].push((unit, entry.clone()));
                }
                _ => {}
            }
        }
        (!functions.is_empty()).then_some(functions)
    }

    fn in_scope(
        &self,
        entry: &Entry<R>,
        pc: u64,
        base: Option<u64>,
        frame: &impl Activation,
    ) -> Option<InScope> {
        let whereabouts = match entry.1.attr_value(gimli::DW_AT_const_value) {
            Some(it) => Whereabouts::Is(it.udata_value().or(it.sdata_value().map(|it| it as u64))?),
            None => {
                self.evaluate(entry.0, entry.1.attr_value(gimli::DW_AT_location)?, pc, base, frame)?
            }
        };
        let array = self.plain_type(entry).0.filter(|it| it.1.tag() == gimli::DW_TAG_array_type);
        let is_of_bytes = |array: &Entry<R>| {
            self.plain_type(array)
                .0
                .is_some_and(|it| matches!(self.target(&it), Target::Text | Target::Bytes))
        };
        let bytes = array.filter(is_of_bytes).and_then(|array| self.size(&array, 0));
        Some(InScope { name: self.name(entry)?, own: self.classify(entry), bytes, whereabouts })
    }

    fn evaluate(
        &self,
        unit: usize,
        location: AttributeValue<R>,
        pc: u64,
        base: Option<u64>,
        frame: &impl Activation,
    ) -> Option<Whereabouts> {
        let unit = self.unit(unit);
        let expression = location.exprloc_value().or_else(|| {
            let mut list = unit.attr_locations(location).ok()??;
            let mut places = std::iter::from_fn(|| list.next().ok()?);
            Some(places.find(|it| (it.range.begin..it.range.end).contains(&pc))?.data)
        })?;
        let mut evaluation = expression.evaluation(unit.encoding());
        evaluation.set_max_iterations(MOST_OPERATIONS);
        let mut state = evaluation.evaluate();
        loop {
            state = match state.ok()? {
                EvaluationResult::Complete => break,
                EvaluationResult::RequiresFrameBase => evaluation.resume_with_frame_base(base?),
                EvaluationResult::RequiresCallFrameCfa => {
                    evaluation.resume_with_call_frame_cfa(frame.caller_stack()?)
                }
                EvaluationResult::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(Value::Generic(frame.register(register.0)?))
                }
                EvaluationResult::RequiresMemory { address, size, .. } => {
                    evaluation.resume_with_memory(Value::Generic(frame.memory(address, size)?))
                }
                _ => return None,
            };
        }
        match &evaluation.result()[..] {
            [gimli::Piece { size_in_bits: None, location, .. }] => match *location {
                Location::Address { address } => Some(Whereabouts::At(address)),
                Location::Register { register } => frame.register(register.0).map(Whereabouts::Is),
                Location::Value { value } => value.to_u64(u64::MAX).ok().map(Whereabouts::Is),
                _ => None,
            },
            _ => None,
        }
    }
}
