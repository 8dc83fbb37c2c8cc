//! Encodings are checked against the GNU assembler, and results against Rust's own arithmetic.

use std::process::Command;

use super::*;

/// One instruction of each shape, as objdump prints it. `.` is the instruction's own address.
const LISTING: &str = "
    nop; li a0,-5; mv s0,sp; sext.w a5,a5; zext.b a0,a1; not a0,a1; neg a0,a1; seqz a0,a1
    lui a0,0xfffff; lui t0,0x12345; auipc gp,0x80000; addi sp,sp,-496; addi a0,sp,1020
    addiw a0,a0,-32; sltiu a0,a1,2047; andi a2,a2,-17; slli a0,a0,0x3f; srai s1,s1,0x21
    sraiw a0,a1,0x1f; add a0,a0,a1; subw a0,a0,a1; and s0,s0,a5; mulhsu t0,t1,t2; remuw a0,a1,a2
    lb a0,-2048(a1); lhu a0,2(a1); lwu a0,4(a1); lw a0,124(a1); ld a0,248(a1); lw ra,252(sp)
    ld ra,504(sp); sb a0,-1(a1); sw a0,68(a1); sd a0,136(a1); sw ra,132(sp); sd s11,264(sp)
    flw fa0,4(a0); fld fa0,8(a0); fld ft11,328(sp); fsw fa0,4(a0); fsd fs0,200(a0); fsd ft0,8(sp)
    beqz a0,.-254; bnez s1,.+170; bgeu a0,a1,.-4000; blt a0,a1,.+2730; j .-1366; jal .+699050
    ret; jr a5; jalr a5; jalr t0,-4(a0); ecall; ebreak; mret; wfi; fence; fence.i; unimp
    lr.w a0,(a1); sc.d a0,a2,(a1); amoswap.w a0,a2,(a1); amomaxu.d a0,a2,(a1)
    csrr a0,mhartid; csrw mtvec,t0; csrrci a0,mstatus,8; frrm a0; fsflags a1; fscsr a0,a1
    fadd.s fa0,fa1,fa2; fdiv.d fa0,fa1,fa2,rup; fsqrt.d fa0,fa1; fnmsub.s fa0,fa1,fa2,fa3,rmm
    fabs.d fa0,fa1; fsgnjn.s fa0,fa1,fa2; fmax.d fa0,fa1,fa2; fle.s a0,fa1,fa2; fclass.d a0,fa1
    fcvt.wu.d a0,fa0,rtz; fcvt.d.w fa0,a0; fcvt.s.lu fa0,a0; fcvt.s.d fa0,fa1; fcvt.d.s fa0,fa1
    fmv.x.w a0,fa0; fmv.d.x fa0,a0; sh2add.uw a0,a1,a2; slli.uw a0,a1,0x21; zext.w a0,a1
    andn a0,a1,a2; clzw a0,a1; sext.b a0,a1; zext.h a0,a1; roriw a0,a1,0x7; orc.b a0,a1
    rev8 a0,a1; minu a0,a1,a2; bexti a0,a1,0x3f; bclr a0,a1,a2";

fn assemble(march: &str, source: &str) -> Vec<u8> {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("a.s"), format!(".option norelax\n{source}\n")).unwrap();
    let run = |tool: &str, arguments: &[&str]| {
        let mut command = Command::new(format!("riscv64-linux-gnu-{tool}"));
        assert!(command.current_dir(&dir).args(arguments).status().unwrap().success());
    };
    run("as", &[&format!("-march={march}"), "a.s", "-o", "a.o"]);
    run("objcopy", &["-Obinary", "-j.text", "a.o", "a.bin"]);
    std::fs::read(dir.path().join("a.bin")).unwrap()
}

#[test]
fn disassembly_gives_back_what_was_assembled_with_and_without_compression() {
    const PC: u64 = 0x10_0000;
    for march in ["rv64g_zba_zbb_zbs", "rv64gc_zba_zbb_zbs"] {
        let mut code = assemble(march, LISTING);
        code.extend([0, 0]);
        let mut offset = 0;
        for line in LISTING.trim().split([';', '\n']).map(str::trim) {
            let bits = u32::from_le_bytes(*code[offset..].first_chunk().unwrap());
            let insn = decode(bits).unwrap_or_else(|| panic!("{line} does not decode"));
            let expected = match line.rsplit_once('.').map(|(head, n)| (head, n.parse::<i64>())) {
                Some((head, Ok(distance))) => format!("{head}{:#x}", PC as i64 + distance),
                _ => line.into(),
            };
            assert_eq!(disassemble(&insn, PC), expected);
            assert_eq!(insn.len, length(bits as u16));
            offset += usize::from(insn.len);
        }
    }
}

#[test]
fn reserved_encodings_are_refused() {
    let reserved = [
        (0x0000_0004, "c.addi4spn by zero"),
        (0x0000_6101, "c.addi16sp by zero"),
        (0x0000_6501, "c.lui of zero"),
        (0x0000_8002, "c.jr to x0"),
        (0x0000_4002, "c.lwsp into x0"),
        (0x0205_151b, "slliw by 32"),
        (0x00c5_d553, "fadd.s with rounding mode 5"),
        (0x06c5_8553, "fadd.q"),
        (0x10c5_a52f, "lr.w with a second source"),
        (0x1205_6087, "a vector load of elements wider than 64 bits"),
        (0xffff_ffff, "all ones"),
    ];
    for (bits, what) in reserved {
        assert_eq!(decode(bits), None, "{what}");
    }
}

/// Words at and around the edges of each width, and a few without any pattern.
fn samples() -> Vec<u64> {
    let edges = [0, 1, 5, 7, 8, 15, 31, 32, 33, 63].map(|bit| 1u64 << bit);
    let around = edges.into_iter().flat_map(|edge| [edge - 1, edge, edge.wrapping_neg(), !edge]);
    around.chain([0x0123_4567_89ab_cdef, 0xfe00_ba00_0054_0010, 0x9e37_79b9_7f4a_7c15]).collect()
}

fn native(op: Alu, a: u64, b: u64) -> u64 {
    let (sa, sb, wa, wb) = (a as i64, b as i64, a as u32, b as u32);
    let word = |result: u32| result as i32 as u64;
    let bit = 1 << (b % 64);
    match op {
        Alu::CzeroEqz => a * u64::from(b != 0),
        Alu::CzeroNez => a * u64::from(b == 0),
        Alu::Add => a.wrapping_add(b),
        Alu::Sub => a.wrapping_sub(b),
        Alu::Sll => a.wrapping_shl(wb),
        Alu::Slt => (sa < sb).into(),
        Alu::Sltu => (a < b).into(),
        Alu::Xor => a ^ b,
        Alu::Srl => a.wrapping_shr(wb),
        Alu::Sra => sa.wrapping_shr(wb) as u64,
        Alu::Or => a | b,
        Alu::And => a & b,
        Alu::AddW => word(wa.wrapping_add(wb)),
        Alu::SubW => word(wa.wrapping_sub(wb)),
        Alu::SllW => word(wa.wrapping_shl(wb)),
        Alu::SrlW => word(wa.wrapping_shr(wb)),
        Alu::SraW => (wa as i32).wrapping_shr(wb) as u64,
        Alu::Mul => a.wrapping_mul(b),
        Alu::Mulh => ((sa as i128 * sb as i128) >> 64) as u64,
        Alu::Mulhsu => ((sa as i128 * b as i128) >> 64) as u64,
        Alu::Mulhu => ((a as u128 * b as u128) >> 64) as u64,
        Alu::MulW => word(wa.wrapping_mul(wb)),
        Alu::Div => (sa as i128).checked_div(sb.into()).unwrap_or(-1) as u64,
        Alu::Divu => a.checked_div(b).unwrap_or(u64::MAX),
        Alu::Rem => (sa as i128).checked_rem(sb.into()).unwrap_or(sa.into()) as u64,
        Alu::Remu => a.checked_rem(b).unwrap_or(a),
        Alu::DivW | Alu::RemW if wb == 0 => word(if op == Alu::DivW { u32::MAX } else { wa }),
        Alu::DivW => (wa as i32).wrapping_div(wb as i32) as u64,
        Alu::RemW => (wa as i32).wrapping_rem(wb as i32) as u64,
        Alu::DivuW => word(wa.checked_div(wb).unwrap_or(u32::MAX)),
        Alu::RemuW => word(wa.checked_rem(wb).unwrap_or(wa)),
        Alu::Sh1Add => b.wrapping_add(a << 1),
        Alu::Sh2Add => b.wrapping_add(a << 2),
        Alu::Sh3Add => b.wrapping_add(a << 3),
        Alu::AddUw => b.wrapping_add(wa.into()),
        Alu::Sh1AddUw => b.wrapping_add(u64::from(wa) * 2),
        Alu::Sh2AddUw => b.wrapping_add(u64::from(wa) * 4),
        Alu::Sh3AddUw => b.wrapping_add(u64::from(wa) * 8),
        Alu::SllUw => u64::from(wa).wrapping_shl(wb),
        Alu::Andn => a & !b,
        Alu::Orn => a | !b,
        Alu::Xnor => !(a ^ b),
        Alu::Clz => a.leading_zeros().into(),
        Alu::ClzW => wa.leading_zeros().into(),
        Alu::Ctz => a.trailing_zeros().into(),
        Alu::CtzW => wa.trailing_zeros().into(),
        Alu::Cpop => a.count_ones().into(),
        Alu::CpopW => wa.count_ones().into(),
        Alu::Max => sa.max(sb) as u64,
        Alu::Maxu => a.max(b),
        Alu::Min => sa.min(sb) as u64,
        Alu::Minu => a.min(b),
        Alu::SextB => a as i8 as u64,
        Alu::SextH => a as i16 as u64,
        Alu::ZextH => a as u16 as u64,
        Alu::Rol => a.rotate_left(wb),
        Alu::RolW => word(wa.rotate_left(wb)),
        Alu::Ror => a.rotate_right(wb),
        Alu::RorW => word(wa.rotate_right(wb)),
        Alu::OrcB => u64::from_le_bytes(a.to_le_bytes().map(|byte| byte.min(1) * 0xff)),
        Alu::Rev8 => a.swap_bytes(),
        Alu::Bclr => a & !bit,
        Alu::Bext => (a & bit != 0).into(),
        Alu::Binv => a ^ bit,
        Alu::Bset => a | bit,
    }
}

#[test]
fn integer_operations_agree_with_native_arithmetic() {
    for op in Alu::ALL {
        for a in samples() {
            for b in samples() {
                assert_eq!(alu(&mut Concrete, op, a, b), native(op, a, b), "{op:?} {a:#x} {b:#x}");
            }
        }
    }
}

#[test]
fn branches_tell_signed_from_unsigned() {
    let conditions = [Cond::Eq, Cond::Ne, Cond::Lt, Cond::Ge, Cond::Ltu, Cond::Geu];
    let taken = |a, b| conditions.map(|cond| condition(&mut Concrete, cond, a, b));
    assert_eq!(taken(u64::MAX, 1), [0, 1, 1, 0, 0, 1]);
    assert_eq!(taken(7, 7), [1, 0, 0, 1, 0, 1]);
}

#[test]
fn loads_fill_the_register_as_their_extension_says() {
    let load = |size, extension| extend(&mut Concrete, 0x8000, size, extension);
    assert_eq!(load(Size::Half, Extension::Zero), 0x8000);
    assert_eq!(load(Size::Half, Extension::Sign), 0xffff_ffff_ffff_8000);
    assert_eq!(load(Size::Word, Extension::NanBox), 0xffff_ffff_0000_8000);
}

#[test]
fn word_atomics_ignore_the_upper_half_of_their_operand() {
    let stored = |op, operand| amo(&mut Concrete, op, Size::Word, 5, operand) as u32;
    assert_eq!(stored(Amo::Minu, 0x1_0000_0002), 2);
    assert_eq!(stored(Amo::Min, 0x8000_0000), 0x8000_0000);
    assert_eq!(stored(Amo::Maxu, 0x8000_0000), 0x8000_0000);
}
