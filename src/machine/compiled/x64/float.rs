//! Floating point on the host's unit.
//!
//! When rounding to nearest, x86 gives the same numbers as RISC-V and raises the same flags: both
//! detect tininess after rounding. They differ in the bits of a NaN and in conversions out of range.
//! Those cases are left to the interpreter, and whatever the host has raised by then, the
//! interpreter raises too.

use super::{Emitter, Place, RAX, RDX, slot};
use crate::isa::{self, CsrOp, CsrSource, FloatOp, Format, Insn, Integer, Reg, Rounding};
use crate::machine::compiled::formula::{Formula, Operand};

const MAY_FLOAT: i32 = field!(context.may_float);
const IS_FLOATING: i32 = field!(context.is_floating);
const STATUS: i32 = field!(context.status);
const FLAGS: i32 = field!(context.flags);

/// `mxcsr` with no flag raised, no exception enabled, and rounding to nearest.
pub const CLEAN_STATUS: u32 = 0x1f80;
/// How many values its flags can have.
pub const STATUS_FLAGS: u32 = 64;

/// The bits of `fflags` for those of `mxcsr`.
pub fn guest_flags(status: u32) -> u64 {
    // Inexact, underflow, overflow, division by zero, invalid.
    let bits = [5, 4, 3, 2, 0].into_iter().enumerate();
    bits.fold(0, |flags, (guest, host)| flags | u64::from(status >> host & 1) << guest)
}

/// The instruction for a format other than half.
macro_rules! scalar {
    ($emitter:ident, $format:expr, $single:ident | $double:ident $($operands:tt)*) => {
        match $format {
            Format::Single => x64!($emitter ; $single $($operands)*),
            _ => x64!($emitter ; $double $($operands)*),
        }
    };
}

impl Emitter<'_> {
    /// From here on, what the host raises is the guest's.
    fn start_floating(&mut self) {
        if !std::mem::replace(&mut self.known.is_floating, true) {
            let (exit, done, clean) = (self.exit(), self.label(), self.routines.clean_status);
            let start = self.aside(move |it| {
                x64!(it
                    ; cmp BYTE [rbp + MAY_FLOAT], 0 ; je =>exit
                    ; vldmxcsr [=>clean]
                    ; mov BYTE [rbp + IS_FLOATING], 1
                    ; jmp =>done
                );
            });
            x64!(self ; cmp BYTE [rbp + IS_FLOATING], 0 ; je =>start ; =>done);
        }
    }

    /// Notes the flags before other code can raise any.
    pub(super) fn save_status(&mut self) {
        let done = self.label();
        x64!(self ; cmp BYTE [rbp + IS_FLOATING], 0 ; je =>done ; vstmxcsr [rbp + STATUS] ; =>done);
    }

    pub(super) fn restore_status(&mut self) {
        let done = self.label();
        x64!(self ; cmp BYTE [rbp + IS_FLOATING], 0 ; je =>done ; vldmxcsr [rbp + STATUS] ; =>done);
    }

    /// Reads or replaces `fflags`, as compilers do around each quiet comparison.
    pub(super) fn exchange_flags(&mut self, insn: Insn, op: CsrOp, source: CsrSource) {
        let bits = match source {
            CsrSource::Register => self.place(insn.rs1),
            CsrSource::Immediate(bits) => Place::Constant(bits.into()),
        };
        if op != CsrOp::Write && bits != Place::Constant(0) {
            return self.leave();
        }
        self.require_plain(insn.rs1.bit());
        self.start_floating();
        self.known.groups.put_down();
        let routines = self.routines;
        x64!(self
            ; vstmxcsr [rbp + STATUS]
            ; mov eax, [rbp + STATUS]
            ; and eax, STATUS_FLAGS as i32 - 1
            ; lea rcx, [=>routines.guest_flags]
            ; movzx ecx, BYTE [rcx + rax]
            ; mov rax, [rbp + FLAGS]
            ; or rax, rcx
        );
        if op == CsrOp::Write {
            // Clearing the host's flags is slow, and mostly they are all written back.
            let done = self.label();
            let clear =
                self.aside(move |it| x64!(it ; vldmxcsr [=>routines.clean_status] ; jmp =>done));
            self.load(RDX, bits);
            x64!(self
                ; and edx, 31
                ; mov [rbp + FLAGS], rdx
                ; not edx
                ; test ecx, edx ; jnz =>clear
                ; =>done
            );
        }
        self.set(insn.rd, Place::Host(RAX));
        self.clear_tag(insn.rd);
    }

    pub(super) fn float(
        &mut self,
        insn: Insn,
        op: FloatOp,
        format: Format,
        mode: Option<Rounding>,
    ) {
        use FloatOp::*;
        let truncates = matches!((op, mode), (ToInteger(_), Some(Rounding::TowardZero)));
        let is_directed = op.rounds() && mode.is_some_and(|mode| mode != Rounding::NearestEven);
        if (is_directed && !truncates) || format == Format::Half || op == Convert(Format::Half) {
            return self.leave();
        }
        self.require_plain(insn.rs1.bit() | insn.rs2.bit() | insn.rs3.bit());
        if op.rounds() || mode.is_none() {
            self.start_floating();
        }
        match op {
            Eq | Less | LessEq => self.compare_floats(insn, op, format),
            ToInteger(to) => self.round_to_integer(insn, format, to, truncates),
            FromInteger(from) => self.convert_integer(insn, format, from),
            Add | Sub | Mul | Div | Sqrt | Convert(_) | MulAdd | MulSub | NegMulSub | NegMulAdd => {
                self.float_arithmetic(insn, op, format);
            }
            _ => self.float_bits(insn, op, format),
        }
        self.clear_tag(insn.rd);
    }

    fn float_bits(&mut self, insn: Insn, op: FloatOp, format: Format) {
        let (mut formula, operands) = (Formula::default(), [insn.rs1, insn.rs2, insn.rs3]);
        let bits = isa::float_bits(&mut formula, op, format, operands.map(Into::into));
        let Some((result, flags)) = bits.filter(|_| formula.fits()) else { return self.leave() };
        if flags != Operand::Constant(0) {
            self.start_floating();
            let flags = self.evaluate(&formula, flags, RAX);
            self.load(RAX, flags);
            x64!(self ; or [rbp + FLAGS], rax);
        }
        self.assign(insn.rd, &formula, result);
    }

    /// Puts the registers in `xmm0` and on. A single that is not boxed is a NaN, so it leaves.
    fn float_operands(&mut self, registers: &[Reg], format: Format) {
        for (&register, to) in registers.iter().zip(0u8..) {
            let (from, exit) = (slot(register), self.exit());
            if format == Format::Single {
                x64!(self ; cmp DWORD [rbp + from + 4], -1 ; jne =>exit);
            }
            x64!(self ; vmovq Rx(to), QWORD [rbp + from]);
        }
    }

    /// Takes it from `xmm0`.
    fn float_result(&mut self, register: Reg, format: Format) {
        if format == Format::Single {
            let nan_box = self.routines.nan_box;
            x64!(self ; vorps xmm0, xmm0, [=>nan_box]);
        }
        x64!(self ; vmovq QWORD [rbp + slot(register)], xmm0);
        self.make_plain(register);
    }

    fn float_arithmetic(&mut self, insn: Insn, op: FloatOp, format: Format) {
        use FloatOp::*;
        let (count, from) = match op {
            Convert(from) => (1, from),
            Sqrt => (1, format),
            Add | Sub | Mul | Div => (2, format),
            _ => (3, format),
        };
        self.float_operands(&[insn.rs1, insn.rs2, insn.rs3][..count], from);
        match op {
            Add => scalar!(self, format, vaddss | vaddsd xmm0, xmm0, xmm1),
            Sub => scalar!(self, format, vsubss | vsubsd xmm0, xmm0, xmm1),
            Mul => scalar!(self, format, vmulss | vmulsd xmm0, xmm0, xmm1),
            Div => scalar!(self, format, vdivss | vdivsd xmm0, xmm0, xmm1),
            Sqrt => scalar!(self, format, vsqrtss | vsqrtsd xmm0, xmm0, xmm0),
            MulAdd => scalar!(self, format, vfmadd213ss | vfmadd213sd xmm0, xmm1, xmm2),
            MulSub => scalar!(self, format, vfmsub213ss | vfmsub213sd xmm0, xmm1, xmm2),
            NegMulSub => scalar!(self, format, vfnmadd213ss | vfnmadd213sd xmm0, xmm1, xmm2),
            NegMulAdd => scalar!(self, format, vfnmsub213ss | vfnmsub213sd xmm0, xmm1, xmm2),
            _ => scalar!(self, format, vcvtsd2ss | vcvtss2sd xmm0, xmm0, xmm0),
        }
        let exit = self.exit();
        scalar!(self, format, vucomiss | vucomisd xmm0, xmm0 ; jp =>exit);
        self.float_result(insn.rd, format);
    }

    fn compare_floats(&mut self, insn: Insn, op: FloatOp, format: Format) {
        self.start_floating();
        self.float_operands(&[insn.rs1, insn.rs2], format);
        let exit = self.exit();
        scalar!(self, format, vucomiss | vucomisd xmm1, xmm0 ; jp =>exit);
        match op {
            FloatOp::Eq => x64!(self ; sete al),
            FloatOp::Less => x64!(self ; seta al),
            _ => x64!(self ; setae al),
        }
        x64!(self ; movzx eax, al);
        self.set(insn.rd, Place::Host(RAX));
    }

    /// The range is tested first, since the host would call inexact what is only invalid.
    fn round_to_integer(&mut self, insn: Insn, format: Format, to: Integer, truncates: bool) {
        let (limit, is_signed): (f32, _) = match to {
            Integer::I32 => ((1u32 << 31) as f32, true),
            Integer::U32 => ((1u64 << 32) as f32, false),
            Integer::I64 => ((1u64 << 63) as f32, true),
            Integer::U64 => ((1u64 << 63) as f32, false),
        };
        // A magnitude below it rounds to one within the range. Encodings order as magnitudes do.
        let limit = limit.next_down();
        let exit = self.exit();
        self.float_operands(&[insn.rs1], format);
        let (limit, sign) = match format {
            Format::Single => (limit.to_bits().into(), 31),
            _ => (f64::from(limit).to_bits(), 63),
        };
        self.load(RAX, self.place(insn.rs1));
        if format == Format::Single {
            x64!(self ; mov eax, eax);
        }
        if is_signed {
            x64!(self ; btr rax, BYTE sign);
        }
        self.compare(Place::Host(RAX), Place::Constant(limit));
        x64!(self ; jae =>exit);
        match truncates {
            true => scalar!(self, format, vcvttss2si | vcvttsd2si rax, xmm0),
            false => scalar!(self, format, vcvtss2si | vcvtsd2si rax, xmm0),
        }
        if to == Integer::U32 {
            x64!(self ; movsxd rax, eax);
        }
        self.set(insn.rd, Place::Host(RAX));
    }

    fn convert_integer(&mut self, insn: Insn, format: Format, from: Integer) {
        let exit = self.exit();
        self.load(RAX, self.place(insn.rs1));
        match from {
            Integer::I32 => x64!(self ; movsxd rax, eax),
            Integer::U32 => x64!(self ; mov eax, eax),
            Integer::U64 => x64!(self ; test rax, rax ; js =>exit),
            Integer::I64 => {}
        }
        x64!(self ; vxorps xmm0, xmm0, xmm0);
        scalar!(self, format, vcvtsi2ss | vcvtsi2sd xmm0, xmm0, rax);
        self.float_result(insn.rd, format);
    }
}
