//! Arguments and variables of unknown length, and noticing when their places matter.
//!
//! Linux lays these strings end to end, so the address of each depends on the lengths of the others.
//! A fork for each combination of lengths would be exact, and mostly a waste: few programs can tell
//! where one string lies from another. So at first the strings are kept *apart*, each in a cell of
//! its own. A path can tell in two ways, and both end it with [`Reason::Layout`]:
//!
//! - it touches a byte before a string or past its terminator, or the place where Linux has them;
//! - it compares or subtracts addresses of two cells.
//!
//! Its inputs then start over with the strings end to end.

use std::ops::Range;
use std::rc::Rc;

use super::access::{Extent, Status};
use super::{Access, Byte, Machine, PAGE, Reason, Step};
use crate::expr::Value;
use crate::isa::{Alu, BinaryOp, Insn, Op, Values, low_mask};
use crate::program::Permissions;

/// The cells. It is mapped, with no permission, on the paths whose strings are apart. Even the low
/// halves of its addresses are rare numbers.
const AREA: Range<u64> = 0x50_9c00_0000..0x50_dc00_0000;
const CELL: u64 = 4 << 20;
/// What a cell has before its bytes. Those are at most 2 MiB.
const MARGIN: u64 = CELL / 4;
pub const MOST_CELLS: usize = ((AREA.end - AREA.start) / CELL) as usize;

/// The low halves of the addresses in all cells: a test that is quick enough for the fast path.
#[derive(Clone, Copy, Default)]
pub struct Cells {
    pub size: u32,
}

impl Cells {
    pub const START: u32 = AREA.start as u32;

    #[inline(always)]
    pub fn exist(self) -> bool {
        self.size != 0
    }

    #[inline(always)]
    pub fn may_hold(self, word: u64) -> bool {
        (word as u32).wrapping_sub(Self::START) < self.size
    }
}

#[derive(Default)]
pub struct Strings {
    /// Where they lie when they are end to end.
    home: Range<u64>,
    /// What each has at the start: one string with unknown bytes, or some known ones.
    cells: Vec<Rc<[Byte]>>,
}

fn start_of(cell: usize) -> u64 {
    AREA.start + cell as u64 * CELL + MARGIN
}

/// Whether the operation may give away the distance between its operands.
pub(super) const fn relates(op: Alu) -> bool {
    matches!(op, Alu::Sub | Alu::SubW | Alu::Slt | Alu::Sltu | Alu::Xor)
}

impl Strings {
    fn spans(&self) -> impl DoubleEndedIterator<Item = Range<u64>> {
        let cells = self.cells.iter().enumerate();
        cells.map(|(cell, bytes)| start_of(cell)..start_of(cell) + bytes.len() as u64)
    }

    /// The cell at `address`, and the offset among its bytes.
    fn find(&self, address: u64) -> Option<(&Rc<[Byte]>, usize)> {
        let cell = (address.checked_sub(AREA.start)? / CELL) as usize;
        let (bytes, offset) = (self.cells.get(cell)?, address.checked_sub(start_of(cell))?);
        (offset < bytes.len() as u64).then_some((bytes, offset as usize))
    }
}

impl Machine {
    /// Gives each its cell, and returns their addresses. Nothing must have run yet.
    pub fn keep_apart(&mut self, home: Range<u64>, cells: Vec<Rc<[Byte]>>) -> Vec<u64> {
        self.map(AREA, Permissions::NONE);
        let starts: Vec<u64> = (0..cells.len()).map(start_of).collect();
        for (&start, bytes) in starts.iter().zip(&cells) {
            self.poke_bytes(start, bytes.iter().copied());
        }
        self.core.cells = Cells { size: (cells.len() as u64 * CELL) as u32 };
        self.strings = Strings { home, cells };
        starts
    }

    /// For a path that is at its start.
    pub fn give_up_cells(&mut self) {
        self.unmap(AREA);
        self.core.hart.has_twin = true;
    }

    #[inline]
    pub fn are_strings_apart(&self) -> bool {
        self.core.cells.exist() && self.mapping(AREA.start).1.is_some()
    }

    pub(super) fn is_area_of_cells(&self, address: u64) -> bool {
        AREA.contains(&address) && self.are_strings_apart()
    }

    /// Start-up code reads the program's name a word at a time, which must not start every path over.
    pub(super) fn is_in_known_cell(&self, address: u64) -> bool {
        self.is_area_of_cells(address)
            && matches!(self.extent(address, Access::Read).status, Status::Allowed)
    }

    /// `plain` is what the mappings say of `address`.
    pub(super) fn among_strings(&self, address: u64, access: Access, plain: Extent) -> Extent {
        let home = &self.strings.home;
        if home.contains(&address) {
            let status = match plain.status {
                _ if self.are_strings_apart() => Status::Astray,
                // Other paths must not find it open.
                Status::Allowed => Status::Tolerated,
                status => status,
            };
            return Extent { range: home.start.max(plain.range.start)..plain.range.end, status };
        }
        if !self.is_area_of_cells(address) {
            let end = if address < home.start { home.start } else { u64::MAX };
            return Extent { range: plain.range.start..plain.range.end.min(end), ..plain };
        }
        let Some((bytes, offset)) = self.strings.find(address) else {
            let start = self.strings.spans().map(|it| it.end).rfind(|&end| end <= address);
            let end = self.strings.spans().map(|it| it.start).find(|&start| start > address);
            let range = start.unwrap_or(AREA.start)..end.unwrap_or(AREA.end);
            return Extent { range, status: Status::Astray };
        };
        // The last before the terminator is unknown, if any is.
        let status = match bytes[bytes.len().saturating_sub(2)] {
            _ if access == Access::Execute => Status::Astray,
            Byte::Of(..) => Status::Terminated,
            Byte::Known(_) => Status::Allowed,
        };
        let start = address - offset as u64;
        Extent { range: start..start + bytes.len() as u64, status }
    }

    /// Whether the byte at `address` is still the unknown one of an argument or a variable. The next
    /// can then be read wherever it is not zero.
    pub fn is_unknown_character(&self, address: u64) -> bool {
        let own = self.strings.find(address).map(|(bytes, offset)| bytes[offset]);
        own.is_some_and(|own| own.term().is_some() && own == self.core.memory.byte(address))
    }

    /// Whether the string at `address` is known to have no terminator before it.
    ///
    /// The byte before says all. A path learns something of a byte only by an access to it, which
    /// has been checked, or in [`Machine::check_unended`], which goes upwards.
    pub(super) fn is_unended(&mut self, address: u64) -> bool {
        let before = self.strings.find(address - 1).and_then(|(bytes, at)| bytes[at].term());
        before.map(Value::Term).is_none_or(|byte| {
            self.footprint.note_value(byte);
            self.solver.range(byte).low > 0 || {
                let is_end = self.solver.terms.equals(byte, 0).term();
                is_end.and_then(|it| self.solver.recall(it)) == Some(false)
            }
        })
    }

    /// Goes on where the string at `address` has no terminator before it.
    fn check_unended(&mut self, address: u64) -> Step {
        let mut sure = address;
        while !self.is_unended(sure) {
            sure -= 1;
        }
        for at in sure..address {
            let byte = self.strings.find(at).and_then(|(bytes, offset)| bytes[offset].term());
            if self.compare(BinaryOp::Eq, byte.map_or(Value::ONE, Value::Term), Value::ZERO)? {
                return Err(Reason::Layout.into());
            }
        }
        Ok(())
    }

    /// The same for each of `length` bytes from `address` on, as far as the string has room.
    pub(super) fn check_string(&mut self, address: u64, length: Value, end: u64) -> Step {
        let most = self.solver.range(length).high.min(end - address);
        self.footprint.note_value(length);
        let first = if length.known().is_some() { most - 1 } else { 0 };
        for offset in first..most {
            if !self.is_unended(address + offset) {
                if !self.compare(BinaryOp::ULess, Value::Known(offset), length)? {
                    break;
                }
                self.check_unended(address + offset)?;
            }
        }
        Ok(())
    }

    /// On a merged path it may be null as well.
    fn is_in_cell(&self, value: Value) -> bool {
        AREA.contains(&self.solver.terms.range(value).high)
    }

    /// The address that `value` is the low half of, if that is near a cell's bytes. A compiler loads
    /// no more than that for a distance that is an `int`.
    fn restored(&self, value: Value) -> Value {
        let whole = value.known().map(|word| AREA.start >> 32 << 32 | word & low_mask(32));
        let is_near = |&at: &u64| {
            self.strings.spans().any(|it| (it.start - PAGE..it.end + PAGE).contains(&at))
        };
        whole.filter(|&at| self.core.cells.may_hold(at)).filter(is_near).map_or(value, Value::Known)
    }

    /// Goes on where the operands are not addresses of two cells.
    fn check_related(&mut self, a: Value, b: Value) -> Step {
        if !((self.is_in_cell(a) || self.is_in_cell(b)) && self.are_strings_apart()) {
            return Ok(());
        }
        let terms = &mut self.solver.terms;
        let inside = [a, b].map(|it| terms.is_within(it, AREA.start, AREA.end - 1));
        let cells = [a, b].map(|it| terms.binary(BinaryOp::UDiv, it, Value::Known(CELL)));
        let is_same = terms.binary(BinaryOp::Eq, cells[0], cells[1]);
        let (both, differs) =
            (terms.binary(BinaryOp::And, inside[0], inside[1]), terms.not(is_same));
        let tells = terms.binary(BinaryOp::And, both, differs);
        if self.decide(tells)? { Err(Reason::Layout.into()) } else { Ok(()) }
    }

    /// Goes on where the instruction says nothing of the distance between two cells. A negated
    /// address is half of a subtraction.
    #[inline(never)]
    pub(super) fn check_operands(&mut self, insn: &Insn, a: Value, b: Value) -> Step {
        let negated = match insn.op {
            Op::Alu(Alu::Sub) if a == Value::ZERO => b,
            Op::AluImm(Alu::Xor) if insn.imm == -1 => a,
            Op::Alu(Alu::SubW) => return self.check_related(self.restored(a), self.restored(b)),
            Op::Alu(op) if relates(op) => return self.check_related(a, b),
            Op::Branch(_) if self.hart().outcome.is_none() => return self.check_related(a, b),
            _ => return Ok(()),
        };
        let tells = self.is_in_cell(negated) && self.are_strings_apart();
        if tells { Err(Reason::Layout.into()) } else { Ok(()) }
    }
}
