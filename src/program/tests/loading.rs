//! What is refused and why, and which platform the rest is taken for.

use std::path::Path;

use super::{GCC, PICOLIBC, SAMPLE, build, program};
use crate::program::{Libc, Permissions, Platform, Program};

/// The start of every selfie program, which sets `gp` and asks for the break, then a word of data.
const SELFIE_START: [u32; 8] = [0x112b7, 0x828293, 0x28193, 0x513, 0xd600893, 0x73, 0, 0];

/// An executable with one segment, laid out as the ASE artifact's compiler does.
fn ase_binary() -> Vec<u8> {
    let header = [0x1_0102_464c_457f, 0, 0x1_00f3_0002, 0x10000, 64, 0, 0x38_0040_0000_0000, 1];
    let segment = [7 << 32 | 1, 128, 0x10000, 0, 32, 32, 0x1000];
    let words = header.into_iter().chain(segment).chain([24u64]).flat_map(u64::to_le_bytes);
    words.chain(SELFIE_START.into_iter().flat_map(u32::to_le_bytes)).collect()
}

fn patched(mut bytes: Vec<u8>, offset: usize, patch: &[u8]) -> Vec<u8> {
    bytes[offset..][..patch.len()].copy_from_slice(patch);
    bytes
}

#[test]
fn each_unusable_file_is_refused_in_one_line_that_names_the_cause() {
    let with = |offset, patch: &[u8]| patched(ase_binary(), offset, patch);
    let cases = [
        (vec![], "empty"),
        (b"MZ\x90\0".to_vec(), "not an ELF file"),
        (SAMPLE.into(), "source code"),
        (b"#!/bin/sh\n".to_vec(), "script"),
        (b"!<arch>\n".to_vec(), "archive"),
        (ase_binary()[..40].to_vec(), "truncated in its ELF header"),
        (ase_binary()[..100].to_vec(), "truncated in its program headers"),
        (ase_binary()[..140].to_vec(), "truncated in its segment data"),
        (with(4, &[1]), "RV32"),
        (patched(with(5, &[2]), 18, &[0, 243]), "big-endian"),
        (with(16, &[1]), "object file"),
        (with(16, &[4]), "core dump"),
        (patched(with(16, &[3]), 24, &[0; 8]), "shared library"),
        (with(18, &[62]), "x86-64"),
        (with(24, &[0, 0, 2]), "entry point 0x20000"),
        (with(56, &[1, 1]), "257 segments"),
        (with(64, &[4]), "no loadable segment"),
        (with(68, &[6]), "no executable segment"),
        (with(80, &[0xff; 8]), "38-bit"),
        (with(104, &[8]), "larger in the file"),
        (with(108, &[1]), "4 GiB"),
    ];
    for (bytes, cause) in cases {
        let message = Program::parse(bytes).unwrap_err().to_string();
        assert!(message.contains(cause), "{message:?} should mention {cause:?}");
        assert!(message.contains("; ") && !message.contains('\n'), "{message:?}");
    }
}

#[test]
fn only_regular_files_of_a_sane_size_are_read() {
    let dir = tempfile::tempdir().unwrap();
    let refusal = |path: &Path| Program::load(path).unwrap_err().to_string();
    let huge = dir.path().join("huge");
    assert!(refusal(&huge).contains("cannot read"));
    std::fs::File::create(&huge).unwrap().set_len(2 << 30).unwrap();
    assert!(refusal(&huge).contains("1 GiB"));
    assert!(refusal(dir.path()).contains("directory"));
    let fifo = dir.path().join("fifo");
    assert!(std::process::Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    assert!(refusal(&fifo).contains("pipe"));
}

#[test]
fn damaged_section_headers_only_lose_the_symbols() {
    let intact = program(&format!("{GCC} -static"), SAMPLE).image;
    let damaged = Program::parse(patched(intact.bytes.clone(), 40, &[0xff; 8])).unwrap().image;
    assert!(damaged.symbols.is_empty());
    assert_eq!((damaged.main(), &damaged.segments), (intact.main(), &intact.segments));
}

#[test]
fn a_damaged_byte_anywhere_causes_no_panic() {
    let bytes = build(&format!("{GCC} -O2 -g"), SAMPLE);
    for offset in (0..bytes.len()).step_by(7) {
        let Ok(Program { image, .. }) = Program::parse(patched(bytes.clone(), offset, &[0xff]))
        else {
            continue;
        };
        image.is_user_code(image.entry);
        image.line_addresses("sample.c", 6);
        assert!(!image.locate(image.main().unwrap_or(0)).is_empty());
    }
}

#[test]
fn the_two_generations_of_selfie_are_told_apart_by_their_layout() {
    let ase = Program::parse(ase_binary()).unwrap();
    assert_eq!(ase.platform, Platform::Ase);
    assert_eq!(ase.image.code(), [(0x10000, &ase_binary()[128..152])]);
    assert_eq!(ase.image.extensions(), ["i"]);
    let read_and_execute = patched(ase_binary(), 68, &[5]);
    assert_eq!(Program::parse(read_and_execute).unwrap().platform, Platform::Selfie);
}

#[test]
fn a_bare_metal_segment_without_flags_allows_everything() {
    let read_mhartid =
        patched(ase_binary(), 128, &[0xf140_2573u32; 4].map(u32::to_le_bytes).concat());
    let image = Program::parse(patched(read_mhartid, 68, &[0])).unwrap().image;
    assert_eq!(image.segments[0].permissions, Permissions::ALL);
}

#[test]
fn a_freestanding_program_is_for_linux_unless_it_shows_otherwise() {
    let cases = [
        ("-s", "li a7,93; ecall", Platform::Linux),
        ("-s", "la sp,_start; rdcycle a0; frflags a0; ecall", Platform::Linux),
        ("-s", "la sp,_start; 1: j 1b", Platform::BareMetal),
        ("-s", "j 1f; unimp; 1: csrr a0,mhartid", Platform::BareMetal),
        ("-s", "ret; .option norvc; slli x0,x0,31; ebreak; srai x0,x0,7", Platform::BareMetal),
        ("", "ret; tohost: .dword 0", Platform::BareMetal),
    ];
    for (flags, code, platform) in cases {
        let command = format!("{GCC} -nostdlib -static -Wl,-N {flags}");
        let built = program(&command, &format!("asm(\".globl _start; _start: {code}\");"));
        assert_eq!(built.platform, platform, "{code}");
        assert!(
            built.image.is_user_code(built.image.entry) && built.image.stripped_libc().is_none()
        );
    }
}

#[test]
fn the_c_library_is_known_only_where_its_code_and_symbols_are() {
    let cases = [
        (GCC, "", Platform::Linux, None, false),
        (GCC, "-s", Platform::Linux, None, false),
        (GCC, "-static", Platform::Linux, Some(Libc::Glibc), false),
        (GCC, "-static -s", Platform::Linux, None, true),
        (PICOLIBC, "", Platform::BareMetal, Some(Libc::Picolibc), false),
        (PICOLIBC, "-s", Platform::BareMetal, None, true),
    ];
    for (compiler, flags, platform, libc, stripped) in cases {
        let built = program(&format!("{compiler} {flags}"), SAMPLE);
        let found = (built.platform, built.image.libc, built.image.stripped_libc().is_some());
        assert_eq!(found, (platform, libc, stripped), "{compiler} {flags}");
    }
}

#[test]
fn a_dynamic_program_names_its_loader_and_its_extensions() {
    let image = program(&format!("{GCC} -march=rv64gc_zbb"), SAMPLE).image;
    assert_eq!(image.interpreter.as_deref(), Some("/lib/ld-linux-riscv64-lp64d.so.1"));
    assert!(image.relocatable && !image.executable_stack);
    assert_eq!(image.headers.address, 64);
    assert_eq!(image.segments[0].permissions.to_string(), "r-x");
    assert_eq!(image.extensions()[..6], ["i", "m", "a", "f", "d", "c"]);
    assert!(image.extensions().contains(&"zbb".into()));
}

#[test]
fn programs_can_be_shared_between_threads() {
    fn shareable<T: Send + Sync>() {}
    shareable::<Program>();
}
