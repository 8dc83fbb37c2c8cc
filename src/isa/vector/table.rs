//! Every vector instruction but the loads, the stores and `vsetvl`, as in the specification's
//! listing.

use super::float::Order::{Accumulating, Overwriting, Plain, Reversed};
use super::{Float as F, Integer as I};
use crate::isa::{Alu as A, Cond, FloatOp};
use Action::*;
use Shape::*;

pub struct Row {
    funct6: u8,
    pub name: &'static str,
    /// What the other operand may be: a vector (`v`), a scalar (`x`), or a signed (`i`) or unsigned
    /// (`u`) immediate. With none, the field of `vs1` holds `selector`.
    forms: &'static str,
    selector: u8,
    pub shape: Shape,
    /// Whether `vs2` and the other operand are signed.
    pub signs: [bool; 2],
    pub action: Action,
}

/// The widths of the operands, where they are not that of `vtype`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Same,
    /// The result is twice as wide.
    Widen,
    /// And so is `vs2`.
    Wide,
    /// Only `vs2` is.
    Narrow,
    /// `vs2` is narrower, by this power of two.
    Extend(u8),
    /// The result is a mask.
    Compare,
    /// They all are.
    Masks,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// For each element by itself.
    Int(I),
    Real(F),
    /// The first element of `vs1` with each active one of `vs2` in turn.
    IntFold(A),
    RealFold(FloatOp),
    Gather,
    /// With indices of 16 bits.
    GatherShort,
    SlideUp,
    SlideDown,
    /// These two slide by one, and the scalar fills the gap.
    PushFront,
    PushBack,
    Compress,
    /// Of whole registers.
    Copy,
    /// These two are about the first element.
    ToScalar,
    FromScalar,
    /// How many bits of a mask are set, and which is the first.
    Count,
    First,
    /// A mask of what lies before the first set bit, of that bit, or of both.
    Prefix {
        before: bool,
        at: bool,
    },
    /// For each element, how many bits before it are set.
    Counts,
    Indices,
}

/// What `v0` is to an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Masking {
    Guards,
    Carries,
    Chooses,
    Never,
}

impl Action {
    pub fn gives_scalar(self) -> bool {
        matches!(self, ToScalar | Count | First)
    }

    pub fn reads_destination(self) -> bool {
        match self {
            Int(op) => matches!(op, I::Accumulate(_) | I::Overwrite(_)),
            Real(op) => op.reads_destination(),
            _ => false,
        }
    }
}

impl Row {
    pub fn is_unary(&self) -> bool {
        self.forms.is_empty()
    }

    pub(super) fn has_unsigned_immediate(&self) -> bool {
        self.forms.contains('u')
    }

    pub fn masking(&self) -> Masking {
        match (self.action, self.shape) {
            (Int(I::WithCarry(_) | I::CarryOut(_)), _) => Masking::Carries,
            (Int(I::Merge), _) => Masking::Chooses,
            (Int(_), Masks) | (Compress | Copy | ToScalar | FromScalar, _) => Masking::Never,
            _ => Masking::Guards,
        }
    }
}

/// `field` is that of `vs1`.
pub(super) fn find(funct3: u32, funct6: u8, field: u8) -> Option<&'static Row> {
    let (rows, letters): (&[Row], &[char]) = match funct3 {
        0 => (OPI, &['v']),
        1 => (OPF, &['v']),
        2 => (OPM, &['v']),
        3 => (OPI, &['i', 'u']),
        4 => (OPI, &['x']),
        5 => (OPF, &['x']),
        _ => (OPM, &['x']),
    };
    rows.iter().filter(|row| row.funct6 == funct6).find(|row| match row.is_unary() {
        true => letters == ['v'] && row.selector == field,
        false => row.forms.contains(letters),
    })
}

const U: [bool; 2] = [false, false];
const S: [bool; 2] = [true, true];
const SU: [bool; 2] = [true, false];
const US: [bool; 2] = [false, true];

/// In place of its forms, a unary instruction has its selector in brackets.
macro_rules! rows {
    (@forms [$selector:literal]) => { ("", $selector) };
    (@forms $forms:ident) => { (stringify!($forms), 0) };
    ($($funct6:literal $name:literal $forms:tt $signs:ident $shape:expr, $action:expr;)*) => {
        &[$(Row {
            funct6: $funct6,
            name: $name,
            forms: rows!(@forms $forms).0,
            selector: rows!(@forms $forms).1,
            shape: $shape,
            signs: $signs,
            action: $action,
        },)*]
    };
}

const OPI: &[Row] = rows! {
    0x00 "vadd"         vxi U Same,    Int(I::Alu(A::Add));
    0x01 "vandn"        vx  U Same,    Int(I::Alu(A::Andn));
    0x02 "vsub"         vx  U Same,    Int(I::Alu(A::Sub));
    0x03 "vrsub"        xi  U Same,    Int(I::SubtractFrom);
    0x04 "vminu"        vx  U Same,    Int(I::Alu(A::Minu));
    0x05 "vmin"         vx  S Same,    Int(I::Alu(A::Min));
    0x06 "vmaxu"        vx  U Same,    Int(I::Alu(A::Maxu));
    0x07 "vmax"         vx  S Same,    Int(I::Alu(A::Max));
    0x09 "vand"         vxi U Same,    Int(I::Alu(A::And));
    0x0a "vor"          vxi U Same,    Int(I::Alu(A::Or));
    0x0b "vxor"         vxi U Same,    Int(I::Alu(A::Xor));
    0x0c "vrgather"     vxu U Same,    Gather;
    0x0e "vrgatherei16" v   U Same,    GatherShort;
    0x0e "vslideup"     xu  U Same,    SlideUp;
    0x0f "vslidedown"   xu  U Same,    SlideDown;
    0x10 "vadc"         vxi U Same,    Int(I::WithCarry(A::Add));
    0x11 "vmadc"        vxi U Compare, Int(I::CarryOut(A::Add));
    0x12 "vsbc"         vx  U Same,    Int(I::WithCarry(A::Sub));
    0x13 "vmsbc"        vx  U Compare, Int(I::CarryOut(A::Sub));
    0x14 "vror"         vxu U Same,    Int(I::Rotate(A::Ror));
    0x15 "vror"         u   U Same,    Int(I::Rotate(A::Ror));
    0x15 "vrol"         vx  U Same,    Int(I::Rotate(A::Rol));
    0x17 "vmerge"       vxi U Same,    Int(I::Merge);
    0x18 "vmseq"        vxi U Compare, Int(I::Test(Cond::Eq));
    0x19 "vmsne"        vxi U Compare, Int(I::Test(Cond::Ne));
    0x1a "vmsltu"       vx  U Compare, Int(I::Test(Cond::Ltu));
    0x1b "vmslt"        vx  S Compare, Int(I::Test(Cond::Lt));
    0x1c "vmsleu"       vxi U Compare, Int(I::TestReversed(Cond::Geu));
    0x1d "vmsle"        vxi S Compare, Int(I::TestReversed(Cond::Ge));
    0x1e "vmsgtu"       xi  U Compare, Int(I::TestReversed(Cond::Ltu));
    0x1f "vmsgt"        xi  S Compare, Int(I::TestReversed(Cond::Lt));
    0x20 "vsaddu"       vxi U Same,    Int(I::Saturating(A::Add));
    0x21 "vsadd"        vxi S Same,    Int(I::Saturating(A::Add));
    0x22 "vssubu"       vx  U Same,    Int(I::Saturating(A::Sub));
    0x23 "vssub"        vx  S Same,    Int(I::Saturating(A::Sub));
    0x25 "vsll"         vxu U Same,    Int(I::ShiftLeft);
    0x27 "vsmul"        vx  S Same,    Int(I::FractionalProduct);
    0x27 "vmv"          u   U Same,    Copy;
    0x28 "vsrl"         vxu U Same,    Int(I::ShiftRight);
    0x29 "vsra"         vxu SU Same,   Int(I::ShiftRight);
    0x2a "vssrl"        vxu U Same,    Int(I::Scale);
    0x2b "vssra"        vxu SU Same,   Int(I::Scale);
    0x2c "vnsrl"        vxu U Narrow,  Int(I::ShiftRight);
    0x2d "vnsra"        vxu SU Narrow, Int(I::ShiftRight);
    0x2e "vnclipu"      vxu U Narrow,  Int(I::Clip);
    0x2f "vnclip"       vxu SU Narrow, Int(I::Clip);
    0x30 "vwredsumu"    v   U Widen,   IntFold(A::Add);
    0x31 "vwredsum"     v   S Widen,   IntFold(A::Add);
    0x35 "vwsll"        vxu U Widen,   Int(I::ShiftLeft);
};

const OPM: &[Row] = rows! {
    0x00 "vredsum"     v    U Same,      IntFold(A::Add);
    0x01 "vredand"     v    U Same,      IntFold(A::And);
    0x02 "vredor"      v    U Same,      IntFold(A::Or);
    0x03 "vredxor"     v    U Same,      IntFold(A::Xor);
    0x04 "vredminu"    v    U Same,      IntFold(A::Minu);
    0x05 "vredmin"     v    S Same,      IntFold(A::Min);
    0x06 "vredmaxu"    v    U Same,      IntFold(A::Maxu);
    0x07 "vredmax"     v    S Same,      IntFold(A::Max);
    0x08 "vaaddu"      vx   U Same,      Int(I::Halved(A::Add));
    0x09 "vaadd"       vx   S Same,      Int(I::Halved(A::Add));
    0x0a "vasubu"      vx   U Same,      Int(I::Halved(A::Sub));
    0x0b "vasub"       vx   S Same,      Int(I::Halved(A::Sub));
    0x0e "vslide1up"   x    U Same,      PushFront;
    0x0f "vslide1down" x    U Same,      PushBack;
    0x10 "vmv.s.x"     x    U Same,      FromScalar;
    0x10 "vmv.x.s"     [0]  S Same,      ToScalar;
    0x10 "vcpop.m"     [16] U Masks,     Count;
    0x10 "vfirst.m"    [17] U Masks,     First;
    0x12 "vzext.vf8"   [2]  U Extend(3), Int(I::Keep);
    0x12 "vsext.vf8"   [3]  S Extend(3), Int(I::Keep);
    0x12 "vzext.vf4"   [4]  U Extend(2), Int(I::Keep);
    0x12 "vsext.vf4"   [5]  S Extend(2), Int(I::Keep);
    0x12 "vzext.vf2"   [6]  U Extend(1), Int(I::Keep);
    0x12 "vsext.vf2"   [7]  S Extend(1), Int(I::Keep);
    0x12 "vbrev8.v"    [8]  U Same,      Int(I::Reverse { bits: true, bytes: false });
    0x12 "vrev8.v"     [9]  U Same,      Int(I::Reverse { bits: false, bytes: true });
    0x12 "vbrev.v"     [10] U Same,      Int(I::Reverse { bits: true, bytes: true });
    0x12 "vclz.v"      [12] U Same,      Int(I::LeadingZeros);
    0x12 "vctz.v"      [13] U Same,      Int(I::TrailingZeros);
    0x12 "vcpop.v"     [14] U Same,      Int(I::Alu(A::Cpop));
    0x14 "vmsbf.m"     [1]  U Masks,     Prefix { before: true, at: false };
    0x14 "vmsof.m"     [2]  U Masks,     Prefix { before: false, at: true };
    0x14 "vmsif.m"     [3]  U Masks,     Prefix { before: true, at: true };
    0x14 "viota.m"     [16] U Same,      Counts;
    0x14 "vid.v"       [17] U Same,      Indices;
    0x17 "vcompress"   v    U Same,      Compress;
    0x18 "vmandn"      v    U Masks,     Int(I::Alu(A::Andn));
    0x19 "vmand"       v    U Masks,     Int(I::Alu(A::And));
    0x1a "vmor"        v    U Masks,     Int(I::Alu(A::Or));
    0x1b "vmxor"       v    U Masks,     Int(I::Alu(A::Xor));
    0x1c "vmorn"       v    U Masks,     Int(I::Alu(A::Orn));
    0x1d "vmnand"      v    U Masks,     Int(I::Negated(A::And));
    0x1e "vmnor"       v    U Masks,     Int(I::Negated(A::Or));
    0x1f "vmxnor"      v    U Masks,     Int(I::Negated(A::Xor));
    0x20 "vdivu"       vx   U Same,      Int(I::Alu(A::Divu));
    0x21 "vdiv"        vx   S Same,      Int(I::Alu(A::Div));
    0x22 "vremu"       vx   U Same,      Int(I::Alu(A::Remu));
    0x23 "vrem"        vx   S Same,      Int(I::Alu(A::Rem));
    0x24 "vmulhu"      vx   U Same,      Int(I::HighProduct(A::Mulhu));
    0x25 "vmul"        vx   U Same,      Int(I::Alu(A::Mul));
    0x26 "vmulhsu"     vx   SU Same,     Int(I::HighProduct(A::Mulhsu));
    0x27 "vmulh"       vx   S Same,      Int(I::HighProduct(A::Mulh));
    0x29 "vmadd"       vx   U Same,      Int(I::Overwrite(A::Add));
    0x2b "vnmsub"      vx   U Same,      Int(I::Overwrite(A::Sub));
    0x2d "vmacc"       vx   U Same,      Int(I::Accumulate(A::Add));
    0x2f "vnmsac"      vx   U Same,      Int(I::Accumulate(A::Sub));
    0x30 "vwaddu"      vx   U Widen,     Int(I::Alu(A::Add));
    0x31 "vwadd"       vx   S Widen,     Int(I::Alu(A::Add));
    0x32 "vwsubu"      vx   U Widen,     Int(I::Alu(A::Sub));
    0x33 "vwsub"       vx   S Widen,     Int(I::Alu(A::Sub));
    0x34 "vwaddu"      vx   U Wide,      Int(I::Alu(A::Add));
    0x35 "vwadd"       vx   S Wide,      Int(I::Alu(A::Add));
    0x36 "vwsubu"      vx   U Wide,      Int(I::Alu(A::Sub));
    0x37 "vwsub"       vx   S Wide,      Int(I::Alu(A::Sub));
    0x38 "vwmulu"      vx   U Widen,     Int(I::Alu(A::Mul));
    0x3a "vwmulsu"     vx   SU Widen,    Int(I::Alu(A::Mul));
    0x3b "vwmul"       vx   S Widen,     Int(I::Alu(A::Mul));
    0x3c "vwmaccu"     vx   U Widen,     Int(I::Accumulate(A::Add));
    0x3d "vwmacc"      vx   S Widen,     Int(I::Accumulate(A::Add));
    0x3e "vwmaccus"    x    SU Widen,    Int(I::Accumulate(A::Add));
    0x3f "vwmaccsu"    vx   US Widen,    Int(I::Accumulate(A::Add));
};

const OPF: &[Row] = rows! {
    0x00 "vfadd"             vx   U Same,    Real(F::Op(FloatOp::Add, Plain));
    0x01 "vfredusum"         v    U Same,    RealFold(FloatOp::Add);
    0x02 "vfsub"             vx   U Same,    Real(F::Op(FloatOp::Sub, Plain));
    0x03 "vfredosum"         v    U Same,    RealFold(FloatOp::Add);
    0x04 "vfmin"             vx   U Same,    Real(F::Op(FloatOp::Min, Plain));
    0x05 "vfredmin"          v    U Same,    RealFold(FloatOp::Min);
    0x06 "vfmax"             vx   U Same,    Real(F::Op(FloatOp::Max, Plain));
    0x07 "vfredmax"          v    U Same,    RealFold(FloatOp::Max);
    0x08 "vfsgnj"            vx   U Same,    Real(F::Op(FloatOp::SignCopy, Plain));
    0x09 "vfsgnjn"           vx   U Same,    Real(F::Op(FloatOp::SignNegate, Plain));
    0x0a "vfsgnjx"           vx   U Same,    Real(F::Op(FloatOp::SignXor, Plain));
    0x0e "vfslide1up"        x    U Same,    PushFront;
    0x0f "vfslide1down"      x    U Same,    PushBack;
    0x10 "vfmv.s.f"          x    U Same,    FromScalar;
    0x10 "vfmv.f.s"          [0]  U Same,    ToScalar;
    0x12 "vfcvt.xu.f.v"      [0]  U Same,    Real(F::ToInteger);
    0x12 "vfcvt.x.f.v"       [1]  S Same,    Real(F::ToInteger);
    0x12 "vfcvt.f.xu.v"      [2]  U Same,    Real(F::FromInteger);
    0x12 "vfcvt.f.x.v"       [3]  S Same,    Real(F::FromInteger);
    0x12 "vfcvt.rtz.xu.f.v"  [6]  U Same,    Real(F::Truncate);
    0x12 "vfcvt.rtz.x.f.v"   [7]  S Same,    Real(F::Truncate);
    0x12 "vfwcvt.xu.f.v"     [8]  U Widen,   Real(F::ToInteger);
    0x12 "vfwcvt.x.f.v"      [9]  S Widen,   Real(F::ToInteger);
    0x12 "vfwcvt.f.xu.v"     [10] U Widen,   Real(F::FromInteger);
    0x12 "vfwcvt.f.x.v"      [11] S Widen,   Real(F::FromInteger);
    0x12 "vfwcvt.f.f.v"      [12] U Widen,   Real(F::Convert);
    0x12 "vfwcvt.rtz.xu.f.v" [14] U Widen,   Real(F::Truncate);
    0x12 "vfwcvt.rtz.x.f.v"  [15] S Widen,   Real(F::Truncate);
    0x12 "vfncvt.xu.f.w"     [16] U Narrow,  Real(F::ToInteger);
    0x12 "vfncvt.x.f.w"      [17] S Narrow,  Real(F::ToInteger);
    0x12 "vfncvt.f.xu.w"     [18] U Narrow,  Real(F::FromInteger);
    0x12 "vfncvt.f.x.w"      [19] S Narrow,  Real(F::FromInteger);
    0x12 "vfncvt.f.f.w"      [20] U Narrow,  Real(F::Convert);
    0x12 "vfncvt.rod.f.f.w"  [21] U Narrow,  Real(F::ConvertToOdd);
    0x12 "vfncvt.rtz.xu.f.w" [22] U Narrow,  Real(F::Truncate);
    0x12 "vfncvt.rtz.x.f.w"  [23] S Narrow,  Real(F::Truncate);
    0x13 "vfsqrt.v"          [0]  U Same,    Real(F::Op(FloatOp::Sqrt, Plain));
    0x13 "vfrsqrt7.v"        [4]  U Same,    Real(F::Op(FloatOp::ReciprocalRoot, Plain));
    0x13 "vfrec7.v"          [5]  U Same,    Real(F::Op(FloatOp::Reciprocal, Plain));
    0x13 "vfclass.v"         [16] U Same,    Real(F::Op(FloatOp::Classify, Plain));
    0x17 "vfmerge"           x    U Same,    Int(I::Merge);
    0x18 "vmfeq"             vx   U Compare, Real(F::Op(FloatOp::Eq, Plain));
    0x19 "vmfle"             vx   U Compare, Real(F::Op(FloatOp::LessEq, Plain));
    0x1b "vmflt"             vx   U Compare, Real(F::Op(FloatOp::Less, Plain));
    0x1c "vmfne"             vx   U Compare, Real(F::NotEqual);
    0x1d "vmfgt"             x    U Compare, Real(F::Op(FloatOp::Less, Reversed));
    0x1f "vmfge"             x    U Compare, Real(F::Op(FloatOp::LessEq, Reversed));
    0x20 "vfdiv"             vx   U Same,    Real(F::Op(FloatOp::Div, Plain));
    0x21 "vfrdiv"            x    U Same,    Real(F::Op(FloatOp::Div, Reversed));
    0x24 "vfmul"             vx   U Same,    Real(F::Op(FloatOp::Mul, Plain));
    0x27 "vfrsub"            x    U Same,    Real(F::Op(FloatOp::Sub, Reversed));
    0x28 "vfmadd"            vx   U Same,    Real(F::Op(FloatOp::MulAdd, Overwriting));
    0x29 "vfnmadd"           vx   U Same,    Real(F::Op(FloatOp::NegMulAdd, Overwriting));
    0x2a "vfmsub"            vx   U Same,    Real(F::Op(FloatOp::MulSub, Overwriting));
    0x2b "vfnmsub"           vx   U Same,    Real(F::Op(FloatOp::NegMulSub, Overwriting));
    0x2c "vfmacc"            vx   U Same,    Real(F::Op(FloatOp::MulAdd, Accumulating));
    0x2d "vfnmacc"           vx   U Same,    Real(F::Op(FloatOp::NegMulAdd, Accumulating));
    0x2e "vfmsac"            vx   U Same,    Real(F::Op(FloatOp::MulSub, Accumulating));
    0x2f "vfnmsac"           vx   U Same,    Real(F::Op(FloatOp::NegMulSub, Accumulating));
    0x30 "vfwadd"            vx   U Widen,   Real(F::Op(FloatOp::Add, Plain));
    0x31 "vfwredusum"        v    U Widen,   RealFold(FloatOp::Add);
    0x32 "vfwsub"            vx   U Widen,   Real(F::Op(FloatOp::Sub, Plain));
    0x33 "vfwredosum"        v    U Widen,   RealFold(FloatOp::Add);
    0x34 "vfwadd"            vx   U Wide,    Real(F::Op(FloatOp::Add, Plain));
    0x36 "vfwsub"            vx   U Wide,    Real(F::Op(FloatOp::Sub, Plain));
    0x38 "vfwmul"            vx   U Widen,   Real(F::Op(FloatOp::Mul, Plain));
    0x3c "vfwmacc"           vx   U Widen,   Real(F::Op(FloatOp::MulAdd, Accumulating));
    0x3d "vfwnmacc"          vx   U Widen,   Real(F::Op(FloatOp::NegMulAdd, Accumulating));
    0x3e "vfwmsac"           vx   U Widen,   Real(F::Op(FloatOp::MulSub, Accumulating));
    0x3f "vfwnmsac"          vx   U Widen,   Real(F::Op(FloatOp::NegMulSub, Accumulating));
};
