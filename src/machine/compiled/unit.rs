//! Compiled code in executable memory, and the ways into it.
//!
//! A unit's pages are written first and made executable after, and never change again. Running it
//! is safe because it touches only the [`Core`], pages that the TLB holds, elements of the arrays
//! that the context names, and what the unit owns.

use std::cell::Cell;
use std::io;
use std::rc::Rc;

use dynasmrt::mmap::{ExecutableBuffer, MutableBuffer};

use super::region::Region;
use crate::machine::threaded::{Core, Threaded};
use crate::tuning::TUNING;

/// A slot of the open-addressed table in which indirect jumps look up their targets.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Target {
    pub pc: u64,
    pub address: usize,
}

impl Target {
    /// No instruction is at an odd address.
    pub const EMPTY: Self = Self { pc: 1, address: 0 };
}

/// Code that can be put at any address. It holds the address of `targets`.
pub struct Assembly {
    /// It starts with a function of the type [`Start`].
    pub bytes: Vec<u8>,
    /// Where each piece of the region starts.
    pub offsets: Vec<usize>,
    /// All empty, and a power of two that exceeds the pieces.
    pub targets: Vec<Target>,
}

/// Runs from an address, and returns the entry at which the threaded code is to go on.
type Start = unsafe extern "C" fn(*mut Core, usize) -> usize;

pub struct Unit {
    memory: ExecutableBuffer,
    _targets: Vec<Target>,
}

/// Where the threaded code can go over to compiled code.
pub struct Door {
    unit: Rc<Unit>,
    address: usize,
    takes_specials: bool,
    /// The instructions that a visit must run to have been worth it.
    toll: i32,
    /// What visits have gained lately. While it is negative, the door is passed by.
    credit: Cell<i32>,
}

/// Makes the code executable, and gives a door for the first entry of each piece.
pub fn doors(region: &Region, code: Assembly, is_tolled: bool) -> io::Result<Vec<(usize, Door)>> {
    let Assembly { bytes, offsets, mut targets } = code;
    let mut memory = MutableBuffer::new(bytes.len())?;
    memory.set_len(bytes.len());
    memory.copy_from_slice(&bytes);
    let memory = memory.make_exec()?;
    let base = memory.as_ptr().expose_provenance();
    let pieces = region.pieces.iter().zip(offsets.into_iter().map(|offset| base + offset));
    for (piece, address) in pieces.clone() {
        let pc = region.code.sources[piece.entries.start].pc;
        if region.code.find(pc) == Some(piece.entries.start) {
            let mut slots = (pc as usize / 2..).map(|slot| slot % targets.len());
            let free = slots.find(|&slot| targets[slot].address == 0).expect("a slot is free");
            targets[free] = Target { pc, address };
        }
    }
    let unit = Rc::new(Unit { memory, _targets: targets });
    let doors = pieces.map(|(piece, address)| {
        // The threaded code has no floating point, so any of that is worth a visit.
        let toll = if is_tolled && !piece.has_floats { TUNING.compiler.toll } else { 0 };
        let (unit, credit) = (unit.clone(), Cell::new(TUNING.compiler.credit));
        let takes_specials = region.extras.has_specials;
        (piece.entries.start, Door { unit, address, takes_specials, toll, credit })
    });
    Ok(doors.collect())
}

impl Door {
    /// Runs compiled code, if that can and should be done. Returns the entry that it left at.
    #[inline]
    pub fn enter(&self, core: &mut Core, code: &Threaded) -> Option<usize> {
        let (tuning, credit) = (&TUNING.compiler, self.credit.get());
        if !self.takes_specials && core.hart.symbolic != 0 {
            return None;
        }
        if credit < 0 {
            self.credit.set(credit + 1);
            return None;
        }
        let fuel = core.fuel + core.reserve;
        core.prepare_context(fuel);
        core.context.code = std::ptr::from_ref(code).expose_provenance();
        // SAFETY: see the module's comment. The context is up to date.
        let end = unsafe {
            let start = std::mem::transmute::<*const u8, Start>(self.unit.memory.as_ptr());
            start(core, self.address)
        };
        core.collect_flags();
        let left = core.context.fuel;
        core.fuel = core.fuel.min(left);
        core.reserve = left - core.fuel;
        core.slow_work += tuning.toll as u64;
        let credit = credit + (fuel - left).min(tuning.credit as u64) as i32 - self.toll;
        self.credit.set(if credit < 0 { -tuning.rest } else { credit.min(tuning.credit) });
        Some(end)
    }
}
