//! The vector extension, with Zvbb and Zvfhmin.
//!
//! An instruction is kept as its encoding, because what it does to its registers depends on `vtype`.
//! `table` says what each one is, and `integer` and `float` what it makes of one element.

mod float;
mod integer;
mod table;
mod text;

pub use float::{Float, Order, float};
pub use integer::{Element, Integer, integer};
pub use table::{Action, Masking, Row, Shape};

use super::decode::Bits;
use super::{Insn, Op, Reg, Size, sign_extend};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Vector(Bits);

pub enum Operation {
    /// `vsetvl` and its kin. What is not given here is in `rs1` and `rs2`.
    Configure {
        length: Option<u64>,
        vtype: Option<u64>,
    },
    Transfer(Transfer),
    Compute(&'static Row, Source),
}

impl Operation {
    /// Whether `vl` and `vtype` mean nothing to it.
    pub fn is_of_whole_registers(&self) -> bool {
        match self {
            Self::Transfer(transfer) => transfer.pattern == Pattern::Whole,
            Self::Compute(row, _) => row.action == Action::Copy,
            Self::Configure { .. } => false,
        }
    }
}

/// A load or a store, at the address in `rs1`.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub is_store: bool,
    pub pattern: Pattern,
    /// Of the indices if there are any, and else of the data.
    pub size: Size,
    /// How many values of each element lie together in memory. Each goes to a group of its own.
    pub fields: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    Unit,
    /// It stops short of a fault, unless that is the first element's.
    FaultOnlyFirst,
    /// `rs2` bytes apart.
    Strided,
    /// At the offsets in `vs2`.
    Indexed {
        is_ordered: bool,
    },
    /// `fields` registers, whatever `vl` and `vtype` are.
    Whole,
    Mask,
}

/// The operand that is not `vs2`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    None,
    Vector(u8),
    /// `rs1`.
    Scalar,
    Immediate(u64),
}

/// A value of `vtype` that we support. The policies for the tail and for inactive elements need no
/// place here: to leave those undisturbed satisfies them all.
#[derive(Clone, Copy)]
pub struct Type {
    pub size: Size,
    /// The binary logarithm of the number of registers in a group.
    pub grouping: i32,
}

impl Type {
    /// The bit that stands for any other value.
    pub const ILLEGAL: u64 = 1 << 63;

    pub fn new(vtype: u64) -> Option<Self> {
        let (size, grouping) =
            (*Size::ALL.get(vtype as usize >> 3 & 7)?, sign_extend(vtype, 3) as i32);
        (vtype < 256 && size as i32 - grouping <= 3).then_some(Self { size, grouping })
    }

    /// `VLMAX`, for registers of so many bytes.
    pub fn capacity(self, bytes: u64) -> u64 {
        bytes << (self.grouping + 3) >> (self.size as u32 + 3)
    }
}

pub(super) fn decode(b: Bits) -> Option<Insn> {
    let (vector, none) = (Vector(b), Reg::ZERO);
    let (rd, rs1, rs2) = match vector.parse()? {
        Operation::Configure { length, vtype } => {
            (b.x(7), length.map_or(b.x(15), |_| none), vtype.map_or(b.x(20), |_| none))
        }
        Operation::Transfer(Transfer { pattern: Pattern::Strided, .. }) => (none, b.x(15), b.x(20)),
        Operation::Transfer(_) => (none, b.x(15), none),
        Operation::Compute(row, source) => {
            let scalar = |low| if vector.is_float() { b.f(low) } else { b.x(low) };
            let rd = if row.action.gives_scalar() { scalar(7) } else { none };
            (rd, if source == Source::Scalar { scalar(15) } else { none }, none)
        }
    };
    Some(Insn::new(Op::Vector(vector), rd, rs1, rs2, 0))
}

impl Vector {
    pub fn operation(self) -> Operation {
        self.parse().expect("it has been decoded")
    }

    /// The destination, or the source of a store.
    pub fn vd(self) -> u8 {
        self.0.at(11, 7) as u8
    }

    pub fn vs2(self) -> u8 {
        self.0.at(24, 20) as u8
    }

    /// Whether it reads `v0`: mostly as a mask, and else as carries or as a choice.
    pub fn is_masked(self) -> bool {
        self.0.at(25, 25) == 0
    }

    /// Whether it is arithmetic in the floating-point half of the encodings.
    pub fn is_float(self) -> bool {
        self.0.funct3() & 3 == 1
    }

    pub(super) fn extension(self) -> &'static str {
        let name = self.mnemonic();
        let zvbb = ["vandn", "vbrev", "vrev8", "vclz", "vctz", "vcpop.v", "vrol", "vror", "vwsll"];
        if zvbb.iter().any(|start| name.starts_with(start)) { "zvbb" } else { "v" }
    }

    fn parse(self) -> Option<Operation> {
        let b = self.0;
        let configure = |length, vtype: Option<u32>| {
            Some(Operation::Configure { length, vtype: vtype.map(u64::from) })
        };
        match (b.at(6, 0), b.funct3(), b.at(31, 25)) {
            (0x57, 7, ..0x40) => configure(None, Some(b.at(30, 20))),
            (0x57, 7, 0x40) => configure(None, None),
            (0x57, 7, 0x60..) => configure(Some(b.at(19, 15).into()), Some(b.at(29, 20))),
            (0x57, 7, _) => None,
            (0x57, ..) => self.computation(),
            _ => self.transfer().map(Operation::Transfer),
        }
    }

    fn transfer(self) -> Option<Transfer> {
        let b = self.0;
        let (is_store, fields) = (b.at(5, 5) == 1, b.at(31, 29) as u8 + 1);
        let size = Size::ALL[b.at(13, 12) as usize];
        let (is_plain, is_bytes) = (!self.is_masked(), size == Size::Byte);
        let is_group = fields.is_power_of_two() && self.vd().is_multiple_of(fields);
        let pattern = match (b.at(28, 26), self.vs2()) {
            (0, 0x00) => Pattern::Unit,
            (0, 0x08) if is_plain && is_group && (is_bytes || !is_store) => Pattern::Whole,
            (0, 0x0b) if is_plain && is_bytes && fields == 1 => Pattern::Mask,
            (0, 0x10) if !is_store => Pattern::FaultOnlyFirst,
            (2, _) => Pattern::Strided,
            (mode @ (1 | 3), _) => Pattern::Indexed { is_ordered: mode == 3 },
            _ => return None,
        };
        Some(Transfer { is_store, pattern, size, fields })
    }

    fn computation(self) -> Option<Operation> {
        let (b, field) = (self.0, self.0.at(19, 15) as u8);
        let row = table::find(b.funct3(), b.at(31, 26) as u8, field)?;
        let source = match b.funct3() {
            _ if row.is_unary() => Source::None,
            0..=2 => Source::Vector(field),
            // Only a rotation needs a sixth bit.
            3 if row.name == "vror" => {
                Source::Immediate(b.unsigned(&[(26, 26), (19, 15)], 0) as u64)
            }
            3 if row.has_unsigned_immediate() => Source::Immediate(field.into()),
            3 => Source::Immediate(sign_extend(field.into(), 5)),
            _ => Source::Scalar,
        };
        let is_valid = match row.action {
            Action::Copy => {
                let is_aligned = |register: u8| register.is_multiple_of(field + 1);
                matches!(field, 0 | 1 | 3 | 7) && is_aligned(self.vd()) && is_aligned(self.vs2())
            }
            _ => self.vs2() == 0 || self.reads_vs2(row),
        };
        let is_allowed = match row.masking() {
            Masking::Never => !self.is_masked(),
            Masking::Carries => self.is_masked() || row.shape == Shape::Compare,
            Masking::Guards | Masking::Chooses => true,
        };
        (is_valid && is_allowed).then_some(Operation::Compute(row, source))
    }

    /// A merge with no mask is a move.
    pub fn reads_vs2(self, row: &Row) -> bool {
        let moves = row.masking() == Masking::Chooses && !self.is_masked();
        !moves && !matches!(row.action, Action::FromScalar | Action::Indices)
    }
}
