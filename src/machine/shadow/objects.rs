//! The variables of one frame or one module, and what a constant says about which of them is meant.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use crate::analysis::{Address, Pointers};
use crate::isa::Reg;
use crate::program::{Image, Locals, Variable};

/// Some bytes, by their offset from the base of their home.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Span {
    pub start: i64,
    pub size: u64,
}

impl Span {
    pub fn of(variable: &Variable) -> Self {
        Self { start: variable.start, size: variable.size }
    }

    pub fn between(range: Range<i64>) -> Self {
        Self { start: range.start, size: range.end.abs_diff(range.start) }
    }

    pub fn end(self) -> i64 {
        self.start.wrapping_add_unsigned(self.size)
    }

    pub fn contains(self, offset: i64) -> bool {
        (offset.wrapping_sub(self.start) as u64) < self.size
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.contains(other.start) || other.contains(self.start)
    }
}

/// The variables of a function, by their offsets from the stack pointer at its call.
pub struct Frame {
    pub variables: Vec<Variable>,
    /// All of it below the saved registers.
    pub whole: Span,
    pub is_optimised: bool,
    /// The constants of the addresses that the function makes, in ascending order.
    mentions: Vec<i64>,
    /// Where each store at a constant offset ends.
    stored_ends: Vec<i64>,
    /// For gcc: where the variables end.
    top: Option<i64>,
}

impl Frame {
    pub fn new(pointers: &Pointers, locals: Option<&Locals>, bias: u64) -> Self {
        let base = locals.and_then(|locals| match locals.base {
            None => Some(0),
            Some(Reg::SP) => Some(pointers.locals.start),
            Some(Reg::S0) => pointers.frame_pointer,
            Some(_) => None,
        });
        let mut variables = base.and(locals).map_or(Vec::new(), |it| it.variables.clone());
        for Variable { start, scope, .. } in &mut variables {
            *start += base.unwrap_or(0);
            for range in scope {
                *range = range.start.wrapping_add(bias)..range.end.wrapping_add(bias);
            }
        }
        variables.retain(|it| pointers.locals.start <= it.start && it.end() <= 0);
        let is_optimised =
            pointers.frame_pointer.is_none() || locals.is_none_or(|it| it.is_optimised);
        let top = locals.filter(|it| it.base.is_none()).map(|_| pointers.locals.end & !15);
        if is_optimised {
            widen_shared(&mut variables, pointers);
            let end = top.unwrap_or(pointers.locals.end);
            widen_over_gaps(
                &mut variables,
                pointers,
                pointers.canary.map_or(end, |it| it.min(end)),
            );
        }
        let mut mentions: Vec<_> =
            pointers.uses.iter().filter_map(|it| it.frame_constant()).collect();
        mentions.sort_unstable();
        // clang saves no register in a leaf, and gcc may put a variable among those that it saves.
        let end = variables.iter().map(Variable::end).fold(pointers.locals.end, i64::max);
        let whole = Span::between(pointers.locals.start.min(end)..end);
        let stored_ends = pointers.stored_ends.clone();
        Self { variables, whole, is_optimised, mentions, stored_ends, top }
    }

    fn is_step(&self, offset: i64) -> bool {
        self.top.is_some_and(|top| top.wrapping_sub(offset) % 4096 == 0)
    }
}

fn is_in_scope(variable: &Variable, pc: u64) -> bool {
    variable.scope.is_empty() || variable.scope.iter().any(|range| range.contains(&pc))
}

/// Where two scopes share a slot and end in the same code, a compiler keeps one copy of that code.
/// So a variable whose scope is entered from the side takes in those that it shares with.
fn widen_shared(variables: &mut [Variable], pointers: &Pointers) {
    let spans: Vec<Span> = variables.iter().map(Span::of).collect();
    for variable in variables {
        let is_side_entry = |(head, ends): &(u64, Vec<u64>)| {
            is_in_scope(variable, *head) && ends.iter().any(|&end| !is_in_scope(variable, end))
        };
        let own = Span::of(variable);
        let sharing = spans.iter().filter(|other| other.overlaps(own));
        let (start, end) = sharing.fold((own.start, own.end()), |(start, end), other| {
            (start.min(other.start), end.max(other.end()))
        });
        if (start, end) != (own.start, own.end()) && pointers.joins.iter().any(is_side_entry) {
            (variable.start, variable.size) = (start, end.abs_diff(start));
        }
    }
}

/// A temporary has no debug information, and may share the slot of a smaller variable that is not in
/// use yet. That leaves more room above the variable than alignment does, or a store into the room.
fn widen_over_gaps(variables: &mut [Variable], pointers: &Pointers, top: i64) {
    let spans: Vec<Span> = variables.iter().map(Span::of).collect();
    for variable in variables {
        let end = variable.end();
        // A gap that a variable of another scope lies over starts where that ends.
        let sharing = spans.iter().filter(|it| it.overlaps(Span::of(variable)));
        let slot_end = sharing.map(|it| it.end()).fold(end, i64::max);
        let next =
            spans.iter().filter(|it| it.end() > slot_end).map(|it| it.start).fold(top, i64::min);
        let is_used = pointers.stored_ends.iter().any(|&it| slot_end < it && it <= next);
        if next - slot_end >= 8 || is_used {
            variable.size = next.abs_diff(variable.start);
        }
    }
}

#[derive(Clone)]
pub enum Home {
    /// As it is at an instruction.
    Frame(Rc<Frame>, u64),
    /// With its bias.
    Module(Arc<Image>, u64),
}

/// Which other objects than the named one an address may be meant for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rivals {
    None,
    /// It may be the end of this one.
    Before(Span),
    /// Its constant may be anything.
    Any,
}

/// What the code says about the object of an address.
#[derive(Clone, Copy)]
pub struct Evidence {
    pub constant: i64,
    pub named: Option<Span>,
    /// Whether a constant is the very start of that. One that is inside may belong to a neighbour.
    pub is_start: bool,
    pub rivals: Rivals,
}

impl Home {
    /// Those that overlap `range`. Locals of different scopes may overlap each other.
    pub fn variables(&self, range: Range<i64>) -> impl Iterator<Item = &Variable> {
        let (near, pc) = match self {
            Self::Frame(frame, pc) => (&frame.variables[..], *pc),
            Self::Module(image, _) => {
                let all = image.globals();
                let all = &all[..all.partition_point(|it| it.start < range.end)];
                (&all[all.partition_point(|it| it.end() <= range.start)..], 0)
            }
        };
        let overlaps = move |it: &&Variable| it.start < range.end && range.start < it.end();
        near.iter().filter(overlaps).filter(move |it| is_in_scope(it, pc))
    }

    pub fn variable_at(&self, offset: i64) -> Option<Span> {
        self.variables(offset..offset.saturating_add(1)).map(Span::of).max_by_key(|it| it.size)
    }

    pub fn name(&self, span: Span) -> Option<String> {
        self.variables(span.start..span.end()).find(|it| Span::of(it) == span)?.name.clone()
    }

    pub fn whole(&self) -> Option<Span> {
        match self {
            Self::Frame(frame, _) => Some(frame.whole),
            Self::Module(..) => None,
        }
    }

    /// The bytes around `offset` that belong to no variable.
    pub fn gap_at(&self, offset: i64) -> Span {
        const REACH: i64 = 1 << 48;
        let (low, high) = (offset.saturating_sub(REACH), offset.saturating_add(REACH));
        let (start, end) = match self {
            Self::Frame(frame, _) if frame.whole.contains(offset) => {
                (frame.whole.start, frame.whole.end())
            }
            Self::Frame(frame, _) if offset < frame.whole.start => (low, frame.whole.start),
            Self::Frame(frame, _) => (frame.whole.end(), high),
            Self::Module(..) => (low, high),
        };
        let (below, above) = match self {
            Self::Frame(..) => (
                self.variables(start..offset).map(Variable::end).max(),
                self.variables(offset..end).map(|it| it.start).min(),
            ),
            Self::Module(image, _) => {
                let (below, above) = image
                    .globals()
                    .split_at(image.globals().partition_point(|it| it.start <= offset));
                (below.last().map(Variable::end), above.first().map(|it| it.start))
            }
        };
        Span::between(below.unwrap_or(start)..above.unwrap_or(end))
    }

    /// Offsets around `at` about which [`Self::of_pointer`] says the same.
    pub fn alike(&self, at: i64) -> Span {
        let around = self.variable_at(at).unwrap_or_else(|| self.gap_at(at));
        match around.contains(at) && around.start != at {
            true => Span { start: around.start + 1, size: around.size - 1 },
            false => Span { start: at, size: 1 },
        }
    }

    /// The bytes without a name around `offset`, if the function takes an address among them: a
    /// temporary, or a variable that the debug information leaves out.
    pub fn nameless_at(&self, offset: i64) -> Option<Span> {
        let Self::Frame(frame, _) = self else { return None };
        let gap = Some(self.gap_at(offset)).filter(|_| frame.whole.contains(offset))?;
        let first = frame.mentions.partition_point(|&constant| constant < gap.start);
        gap.contains(*frame.mentions.get(first)?).then_some(gap)
    }

    /// For a pointer that the program itself can see, and that is therefore in its object or at
    /// the end of it.
    pub fn of_pointer(&self, at: i64) -> Option<Evidence> {
        let before = || self.variable_at(at.wrapping_sub(1));
        let (named, rivals) = match (self.variable_at(at), self.whole()) {
            (Some(named), _) if named.start == at => {
                let before = before().or_else(|| self.nameless_at(at - 1)).or_else(|| {
                    let is_filled =
                        matches!(self, Self::Frame(it, _) if it.stored_ends.contains(&at));
                    is_filled.then(|| self.gap_at(at - 1))
                });
                (Some(named), before.map_or(Rivals::None, Rivals::Before))
            }
            (Some(named), _) => (Some(named), Rivals::None),
            _ if before().is_some() => (None, Rivals::Any),
            (_, whole) => (Some(whole.filter(|whole| whole.contains(at))?), Rivals::None),
        };
        let is_start = named.is_some_and(|named| named.start == at);
        Some(Evidence { constant: at, named, is_start, rivals })
    }

    /// For an address with an index. `address` is relative to this home.
    pub fn of_indexed(&self, address: Address, is_optimised: bool) -> Option<Evidence> {
        let Address { at, first, .. } = address;
        let starting = |at| self.variable_at(at).filter(|variable| variable.start == at);
        // gcc indexes from the top of the variables, or from whole pages below it, and adds the rest
        // of the offset afterwards.
        let is_in_steps =
            matches!(self, Self::Frame(frame, _) if frame.is_step(first)) && at != first;
        if !is_optimised && !is_in_steps {
            return self.of_pointer(first);
        }
        if !is_optimised && starting(first).is_none() && self.variable_at(at).is_some() {
            return Some(Evidence { rivals: Rivals::None, ..self.of_pointer(at)? });
        }
        let (named, is_start) = match (starting(at), starting(first)) {
            (Some(_), Some(_)) if at < first => (None, false),
            (Some(named), _) => (Some(named), true),
            (_, Some(named)) if at < named.end() && self.whole().is_some() => (Some(named), true),
            (_, Some(named)) if named.contains(at) => (Some(named), true),
            _ => (self.variable_at(at), false),
        };
        let evidence = Evidence { constant: at, named, is_start, rivals: Rivals::Any };
        match self {
            Self::Frame(frame, _) if frame.variables.is_empty() => self.of_pointer(at),
            Self::Module(image, _) if image.globals().is_empty() => None,
            _ => Some(evidence),
        }
    }
}
