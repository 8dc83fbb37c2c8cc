//! Checked access to memory at known addresses.

use std::fmt;
use std::ops::Range;

use super::heap::Block;
use super::{Byte, Fault, Kind, Machine, PAGE, Reason, Signal, Step, Stop};
use crate::expr::Value;
use crate::isa::{BinaryOp, Reg, Size, Values};
use crate::text::bytes;

/// What a string routine of the C library reads beyond the end of a block, or of known strings in a
/// cell. It is not zero, so a string with no terminator still runs off the end.
const SLACK: Byte = Byte::Known(0xaa);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Execute,
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["read", "write", "jump"][*self as usize])
    }
}

/// A stretch of addresses that all fare alike under one kind of access.
pub(super) struct Extent {
    pub range: Range<u64>,
    pub status: Status,
}

#[derive(Clone, Copy)]
pub(super) enum Status {
    Allowed,
    /// Allowed because a check is off. Another path may have a block here, so it is never opened.
    Tolerated,
    /// Allowed below the block's size, which is unknown.
    Sized(Block),
    /// An unknown [string](super::strings), allowed up to its terminator.
    Terminated,
    /// What lies here depends on the lengths of those.
    Astray,
    Faults(Kind),
}

impl Machine {
    pub(super) fn extent(&self, address: u64, access: Access) -> Extent {
        let heap = self.heap.span();
        if heap.contains(&address) && access != Access::Execute {
            return self.heap_extent(address);
        }
        let (mut range, permissions) = self.layout.around(address);
        if access != Access::Execute && !heap.is_empty() {
            range = if address < heap.start {
                range.start..range.end.min(heap.start)
            } else {
                range.start.max(heap.end)..range.end
            };
        }
        let status = match access {
            Access::Read if permissions.is_some_and(|p| p.read || p.write) => Status::Allowed,
            Access::Write if permissions.is_some_and(|p| p.write) => Status::Allowed,
            Access::Execute if permissions.is_some_and(|p| p.execute) => Status::Allowed,
            Access::Execute => Status::Faults(Kind::BadJump),
            _ => Status::Faults(Kind::InvalidAccess),
        };
        let plain = Extent { range, status };
        if self.core.cells.exist() { self.among_strings(address, access, plain) } else { plain }
    }

    fn heap_extent(&self, address: u64) -> Extent {
        let (span, next) = (self.heap.span(), self.heap.after(address));
        let faults =
            |kind| if self.checks.has(kind) { Status::Faults(kind) } else { Status::Tolerated };
        let previous = self.heap.blocks[..next].last();
        let Some(block) = previous.filter(|block| block.span().contains(&address)) else {
            let start = previous.map_or(span.start, |block| block.span().end);
            let end = self.heap.blocks.get(next).map_or(span.end, |block| block.start);
            return Extent { range: start..end, status: faults(Kind::HeapOverflow) };
        };
        let status = match faults(Kind::HeapOverflow) {
            _ if block.freed => faults(Kind::UseAfterFree),
            _ if block.least == block.most => Status::Allowed,
            Status::Tolerated => Status::Tolerated,
            _ => Status::Sized(*block),
        };
        Extent { range: block.span(), status }
    }

    /// The fault of an access of `length` bytes, whose first bad byte is at `address`.
    pub(super) fn fault(
        &mut self,
        kind: Kind,
        access: Access,
        address: u64,
        length: Value,
    ) -> Fault {
        let what = self.describe(access, length);
        let sp = self.solver.example(self.hart().get(Reg::SP));
        match kind {
            Kind::BadJump => Fault::new(
                kind,
                Some(Signal::SEGV),
                format!("jump to {address:#x}, which is not code"),
            ),
            Kind::InvalidAccess if self.is_past_stack(address, sp) => Fault::new(
                Kind::StackOverflow,
                Some(Signal::SEGV),
                format!("{what} past the end of the stack"),
            ),
            Kind::InvalidAccess => Fault {
                address: Some(address),
                ..Fault::new(kind, Some(Signal::SEGV), format!("{what} at {address:#x}"))
            },
            _ => self.near_block(kind, &what, address),
        }
    }

    pub(super) fn describe(&mut self, access: Access, length: Value) -> String {
        format!("{access} of {}", bytes(self.solver.example(length)))
    }

    fn is_past_stack(&self, address: u64, sp: u64) -> bool {
        let beyond = self.hart().stack.start.saturating_sub(1 << 31)..self.hart().stack.start;
        beyond.contains(&address)
            && (beyond.start..beyond.end + PAGE).contains(&sp)
            && address + PAGE >= sp
    }

    /// The fault of the access `what`, by where `address` lies relative to the closest heap block.
    fn near_block(&mut self, kind: Kind, what: &str, address: u64) -> Fault {
        let first = self.heap.after(address).saturating_sub(1);
        let distance =
            |block: &Block| block.start.abs_diff(address).min(block.span().end.abs_diff(address));
        let around = self.heap.blocks[first..].iter().zip(first..).take(2);
        let (&block, index) = around.min_by_key(|it| distance(it.0)).expect("the heap has a block");
        let (size, offset) =
            (self.solver.example(block.size), address.wrapping_sub(block.start) as i64);
        let detail = format!(
            "{what}, at offset {offset} of a{} heap block of {}",
            if block.freed { " freed" } else { "" },
            bytes(size)
        );
        self.at_block(Fault::new(kind, None, detail), index, address)
    }

    /// Faults if `length` bytes at `address`, which is inside the block's span, pass its size.
    pub(super) fn check_size(
        &mut self,
        block: Block,
        address: Value,
        length: Value,
        access: Access,
    ) -> Step {
        let terms = &mut self.solver.terms;
        let offset = terms.offset(address, block.start.wrapping_neg());
        let end = terms.add(offset, length);
        let is_huge = self.compare(BinaryOp::ULess, Value::Known(block.most), length)?;
        if is_huge || self.compare(BinaryOp::ULess, block.size, end)? {
            let first_bad = self.solver.example(block.size).max(self.solver.example(offset));
            return Err(self
                .fault(Kind::HeapOverflow, access, block.start + first_bad, length)
                .into());
        }
        Ok(())
    }

    /// Ends the path if guest memory, with `more` bytes, would pass its limit.
    pub fn check_room(&self, more: u64) -> Step {
        let used =
            self.core.memory.footprint() + self.heap.footprint() + self.core.shadows.footprint();
        let fits = used.saturating_add(more) <= self.memory_limit;
        if fits { Ok(()) } else { Err(Reason::MaxMemory.into()) }
    }

    /// Faults unless all `length` bytes from `address` on allow the access.
    pub fn check(&mut self, address: u64, length: Value, access: Access) -> Step {
        self.check_room(0)?;
        if access == Access::Read {
            self.trip(address, length.known().unwrap_or(1));
        }
        self.core.memory.recall(address);
        let is_open = |length| self.core.memory.are_open(address, length, access == Access::Write);
        if access != Access::Execute && length.known().is_some_and(is_open) {
            return Ok(());
        }
        let mut at = address;
        while self.compare(BinaryOp::ULess, Value::Known(at - address), length)? {
            let Extent { range, status } = self.extent(at, access);
            match status {
                Status::Faults(kind) => return Err(self.fault(kind, access, at, length).into()),
                Status::Sized(block) => {
                    self.open(at, block.start..block.start + block.least, access);
                    return self.check_size(block, Value::Known(at), length, access);
                }
                Status::Terminated => self.check_string(address, length, range.end)?,
                Status::Astray => return Err(Reason::Layout.into()),
                Status::Allowed if access != Access::Execute => {
                    self.open(at, range.clone(), access);
                }
                _ => {}
            }
            at = range.end;
        }
        Ok(())
    }

    fn open(&mut self, address: u64, range: Range<u64>, access: Access) {
        let is_watched = self.starts_unwritten(address);
        self.core.memory.open(address, range, access == Access::Write, is_watched);
    }

    /// Whether a byte can be read, whatever the inputs are.
    pub fn is_readable(&self, address: u64) -> bool {
        self.core.memory.is_open(address, Size::Byte, false)
            || match self.extent(address, Access::Read).status {
                Status::Allowed | Status::Tolerated => true,
                Status::Sized(block) => address - block.start < block.least,
                Status::Terminated | Status::Astray | Status::Faults(_) => false,
            }
    }

    #[inline]
    fn check_word(&mut self, address: u64, size: Size, access: Access) -> Step {
        self.core.memory.recall(address);
        if self.core.memory.is_open(address, size, access == Access::Write) {
            return Ok(());
        }
        self.check(address, Value::Known(size.bytes()), access)?;
        self.check_alignment(Value::Known(address), size, access)
    }

    pub(super) fn check_alignment(&mut self, address: Value, size: Size, access: Access) -> Step {
        if self.needs_alignment {
            let excess =
                self.solver.terms.binary(BinaryOp::And, address, Value::Known(size.bytes() - 1));
            if self.compare(BinaryOp::ULess, Value::ZERO, excess)? {
                let detail = format!("misaligned {access} at {:#x}", self.solver.example(address));
                return Err(Fault::new(Kind::InvalidAccess, None, detail).into());
            }
        }
        Ok(())
    }

    /// The bytes at `address`, zero-extended.
    #[inline]
    pub fn load(&mut self, address: Value, size: Size) -> Step<Value> {
        let address = match address {
            Value::Known(address) => address,
            Value::Term(_) => return self.load_anywhere(address, size),
        };
        match self.check_word(address, size, Access::Read) {
            Ok(()) => Ok(self.peek(address, size)),
            Err(_) if self.may_read_slack(address, size) => self.load_with_slack(address),
            Err(stop) => Err(stop),
        }
    }

    /// Correct string code reads the whole aligned word that a string ends in.
    fn may_read_slack(&self, address: u64, size: Size) -> bool {
        // In a stripped program for bare metal, the library's code passes for the user's.
        let is_all_alike = || {
            let image = &self.modules.program().image;
            image.stripped_libc().is_some() && image.main().is_none()
        };
        size == Size::Double
            && address.is_multiple_of(8)
            && (self.is_heap(address) || self.is_in_known_cell(address))
            && (!self.modules.is_user_code(self.hart().pc) || is_all_alike())
    }

    fn load_with_slack(&mut self, address: u64) -> Step<Value> {
        self.note_read(address, 8);
        let mut bytes = [SLACK; 8];
        for (byte, at) in bytes.iter_mut().zip(address..) {
            match self.check(at, Value::ONE, Access::Read) {
                Ok(()) => *byte = self.core.memory.byte(at),
                Err(Stop::End(_)) if at > address => break,
                Err(stop) => return Err(stop),
            }
        }
        Ok(self.assemble(&bytes))
    }

    #[inline]
    pub fn store(&mut self, address: Value, size: Size, value: Value) -> Step {
        let Value::Known(address) = address else {
            return self.store_anywhere(address, size, value);
        };
        self.check_word(address, size, Access::Write)?;
        self.poke(address, size, value);
        Ok(())
    }
}
