//! What a register holds, as far as it matters to addresses: a base, a constant, and perhaps more.

use crate::isa::{Reg, Size};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Base {
    /// The stack pointer at the call.
    Frame,
    /// Zero, for an address made from `pc` or `gp`.
    Image,
    /// Zero, for one made by `lui`. It may as well be a large number.
    Absolute,
}

/// What has been added to an address, besides constants.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Addend {
    Nothing,
    Index,
    /// The steps of the loop that has this block for its head, and keeps it in this register.
    Steps(u32, Reg),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Address {
    pub base: Base,
    /// The sum of the constants.
    pub at: i64,
    /// That sum when the addend came in. Compilers add constants both before and after.
    pub first: i64,
    pub addend: Addend,
}

impl Address {
    pub fn exact(base: Base, at: i64) -> Self {
        Self { base, at, first: at, addend: Addend::Nothing }
    }

    pub fn is_exact(self) -> bool {
        self.addend == Addend::Nothing
    }

    pub fn offset(self, by: i64) -> Self {
        let at = self.at.wrapping_add(by);
        Self { at, first: if self.is_exact() { at } else { self.first }, ..self }
    }

    /// Whether both are about one variable. Equal sums are not enough: `a[i]` and `b[i - 8]`.
    pub fn is_like(self, other: Self, is_one: impl Fn(Self, Self) -> bool) -> bool {
        let agree = |a: Self, b: Self| a.at == b.at || is_one(a, b);
        agree(self, other)
            && agree(Self { at: self.first, ..self }, Self { at: other.first, ..other })
    }

    pub fn indexed(self) -> Self {
        if self.is_exact() { Self { addend: Addend::Index, ..self } } else { self }
    }
}

/// A jump table, if a value that was read from it is jumped to.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Table {
    pub start: u64,
    pub entry: Size,
    pub is_relative: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Value {
    /// A call has left nothing of use here.
    Dead,
    /// The caller's value of a register that must be preserved.
    Saved,
    /// The stack protector's secret.
    Canary,
    Constant(i64),
    /// No address that this function has made. The number is the constant that was last added.
    Other(i64),
    /// One of two numbers. Added to an address, it may choose between two variables.
    Choice,
    Entry(Table),
    Address(Address),
    /// On some ways here, an address that this function has made.
    Mixed,
    /// An address in what `alloca` has taken.
    Dynamic,
    /// Perhaps the distance from one variable to another.
    Distance,
}

pub const OTHER: Value = Value::Other(0);

impl Value {
    pub fn frame_offset(self) -> Option<i64> {
        match self {
            Self::Address(it) if it.base == Base::Frame && it.is_exact() => Some(it.at),
            _ => None,
        }
    }

    pub fn is_on_stack(self) -> bool {
        matches!(self, Self::Dynamic | Self::Address(Address { base: Base::Frame, .. }))
    }

    /// Whether it is surely made from an address.
    fn is_address(self) -> bool {
        match self {
            Self::Address(address) => address.base != Base::Absolute,
            _ => matches!(self, Self::Mixed | Self::Dynamic),
        }
    }

    /// The same, for an operand beside which there is an address.
    fn as_number(self) -> Self {
        match self {
            Self::Address(it) if it.base == Base::Absolute && it.is_exact() => {
                Self::Constant(it.at)
            }
            Self::Address(it) if it.base == Base::Absolute => OTHER,
            _ => self,
        }
    }

    pub fn offset(self, by: i64) -> Self {
        match self {
            Self::Constant(value) => Self::Constant(value.wrapping_add(by)),
            Self::Address(address) => Self::Address(address.offset(by)),
            Self::Mixed | Self::Dynamic | Self::Distance | Self::Choice => self,
            Self::Entry(_) | Self::Other(_) if by == 0 => self,
            _ => Self::Other(by),
        }
    }

    pub fn add(self, other: Self) -> Self {
        let is_base = |it: Self| it.is_address() || matches!(it, Self::Address(_));
        let (base, other) = match self.is_address() || !is_base(other) {
            true => (self, other),
            false => (other, self),
        };
        match (base, other.as_number()) {
            (Self::Constant(by), it) | (it, Self::Constant(by)) => it.offset(by),
            (Self::Distance, _) | (_, Self::Distance) => Self::Distance,
            (_, other) if other.is_address() => Self::Distance,
            (Self::Address(address), Self::Entry(table)) if table.start == address.at as u64 => {
                Self::Entry(Table { is_relative: true, ..table })
            }
            (Self::Address(_), Self::Choice) => {
                if base.is_address() {
                    Self::Mixed
                } else {
                    OTHER
                }
            }
            (Self::Address(address), _) => Self::Address(address.indexed()),
            (Self::Mixed | Self::Dynamic, _) => base,
            _ => OTHER,
        }
    }

    pub fn subtract(self, other: Self) -> Self {
        match (self, other.as_number()) {
            (_, Self::Constant(by)) => self.offset(by.wrapping_neg()),
            (Self::Address(a), Self::Address(b)) if a.is_exact() && b.is_exact() => {
                Self::Constant(a.at.wrapping_sub(b.at))
            }
            (Self::Address(a), Self::Address(b)) if (a.base, a.at) == (b.base, b.at) => OTHER,
            (_, other) if other.is_address() => Self::Distance,
            (Self::Constant(_), _) => OTHER.add(other.as_number().forget()),
            (_, other) => self.add(other.forget()),
        }
    }

    /// Of a number, only whether it is a distance or a choice.
    pub fn forget(self) -> Self {
        if matches!(self, Self::Distance | Self::Choice) { self } else { OTHER }
    }

    /// The value where two ways meet. `is_one` says whether two addresses are in one variable.
    pub fn join(self, other: Self, is_one: impl Fn(Address, Address) -> bool) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Dead, it) | (it, Self::Dead) => it,
            (Self::Distance, _) | (_, Self::Distance) => Self::Distance,
            (Self::Dynamic, it) | (it, Self::Dynamic) if it.is_on_stack() => Self::Dynamic,
            (Self::Address(a), Self::Address(b)) if a.base == b.base => {
                let is_one_walk = matches!(a.addend, Addend::Steps(..)) && a.addend == b.addend;
                let least = if a.at <= b.at { a } else { b };
                match is_one_walk || a.is_like(b, is_one) {
                    true if a.addend == b.addend => Self::Address(least.indexed()),
                    true => Self::Address(Address { addend: Addend::Index, ..least }),
                    false => Self::Mixed,
                }
            }
            _ if self.is_address() || other.is_address() => Self::Mixed,
            _ => OTHER,
        }
    }
}
