//! Where the guest's registers are, and which of them are special: symbolic or blurred.

use super::{Emitter, Label};
use crate::isa::Reg;
use crate::machine::compiled::region::Region;

pub const RAX: u8 = 0;
pub const RCX: u8 = 1;
pub const RDX: u8 = 2;

/// Where a word is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Host(u8),
    Field(i32),
    Constant(u64),
}

/// Whether an instruction can hold it.
pub fn is_narrow(word: u64) -> bool {
    i32::try_from(word as i64).is_ok()
}

/// The register's place in the hart.
pub fn slot(register: Reg) -> i32 {
    field!(hart.registers) + 8 * register.index() as i32
}

/// The host register of each guest register that has one.
pub fn homes(region: &Region) -> [Option<u8>; 64] {
    let spare = [(13, region.extras.has_specials), (15, region.extras.has_route)];
    let spare = spare.into_iter().filter(|&(_, is_taken)| !is_taken).map(|(host, _)| host);
    let mut homes = [None; 64];
    for (register, home) in
        region.busiest.iter().zip([3, 6, 7, 8, 9, 10, 11, 12].into_iter().chain(spare))
    {
        homes[register.index()] = Some(home);
    }
    homes
}

impl Emitter<'_> {
    pub(super) fn place(&self, register: Reg) -> Place {
        match self.homes[register.index()] {
            _ if register == Reg::ZERO => Place::Constant(0),
            Some(home) => Place::Host(home),
            None => Place::Field(slot(register)),
        }
    }

    /// The host register in which to compute a new value for `register`.
    pub(super) fn destination(&self, register: Reg) -> u8 {
        self.homes[register.index()].unwrap_or(RAX)
    }

    /// It leaves the host's flags alone.
    pub(super) fn load(&mut self, to: u8, from: Place) {
        if to == RCX || to == RDX {
            self.known.groups.put_down();
        }
        match from {
            Place::Host(from) if from == to => {}
            Place::Host(from) => x64!(self ; mov Rq(to), Rq(from)),
            Place::Field(field) => x64!(self ; mov Rq(to), [rbp + field]),
            Place::Constant(word) if word >> 32 == 0 => x64!(self ; mov Rd(to), word as i32),
            Place::Constant(word) => x64!(self ; mov Rq(to), QWORD word as i64),
        }
    }

    pub(super) fn in_host(&mut self, place: Place, spare: u8) -> u8 {
        let host = if let Place::Host(host) = place { host } else { spare };
        self.load(host, place);
        host
    }

    /// It may use `rax`.
    pub(super) fn store(&mut self, field: i32, from: Place) {
        match from {
            Place::Constant(word) if is_narrow(word) => {
                x64!(self ; mov QWORD [rbp + field], word as i32);
            }
            _ => {
                let from = self.in_host(from, RAX);
                x64!(self ; mov [rbp + field], Rq(from));
            }
        }
    }

    /// Writes the word alone.
    pub(super) fn put(&mut self, register: Reg, from: Place) {
        match self.place(register) {
            Place::Host(home) => self.load(home, from),
            Place::Field(field) => self.store(field, from),
            Place::Constant(_) => {}
        }
    }

    /// Gives the register a concrete word.
    pub(super) fn set(&mut self, register: Reg, from: Place) {
        self.put(register, from);
        self.make_plain(register);
    }

    pub(super) fn make_plain(&mut self, register: Reg) {
        match register.index() {
            _ if self.is_plain(register.bit()) => {}
            bit @ ..31 => x64!(self ; and r13, !(1 << bit)),
            bit => x64!(self ; btr r13, BYTE bit as i8),
        }
        self.known.plain |= register.bit();
    }

    /// Puts `base + offset` in `rax`.
    pub(super) fn address(&mut self, base: Reg, offset: i64) {
        let (base, offset) = (self.in_host(self.place(base), RAX), offset as i32);
        x64!(self ; lea rax, [Rq(base) + offset]);
    }

    /// Whether none of the registers can be special here.
    pub(super) fn is_plain(&self, registers: u64) -> bool {
        registers & !self.known.plain == 0
    }

    /// Whether the current entry is to move terms. Any other leaves when it meets one.
    pub(super) fn expects_terms(&self) -> bool {
        self.extras.has_specials && self.region.code.threaded.is_awkward(self.at)
    }

    pub(super) fn may_be_special(&mut self, register: Reg) {
        self.known.plain &= !register.bit();
    }

    pub(super) fn jump_if_special(&mut self, registers: u64, to: Label) {
        let doubtful = registers & !self.known.plain;
        if doubtful as u32 != 0 {
            x64!(self ; test r13d, doubtful as i32 ; jnz =>to);
        }
        let mut floats = doubtful >> 32 << 32;
        while floats != 0 {
            x64!(self ; bt r13, BYTE floats.trailing_zeros() as i8 ; jc =>to);
            floats &= floats - 1;
        }
    }

    /// Leaves if any of the registers is special.
    pub(super) fn require_plain(&mut self, registers: u64) {
        if !self.is_plain(registers) {
            let exit = self.exit();
            self.jump_if_special(registers, exit);
            self.known.plain |= registers;
        }
    }
}
