//! Bad files and bad options get exit code 2 and their cause.

use std::fs;

use crate::expect::{DYNAMIC, build, example, source};
use crate::support::Workspace;

fn assert_every_command_refuses(workspace: &Workspace, file: &str, cause: &str) {
    for command in ["explore", "run", "info", "disasm"] {
        workspace.rvase(&[command, file], b"").assert_refused(cause);
    }
    assert!(!workspace.path("rvase-out-1").exists());
}

fn word(bytes: &[u8], at: usize) -> usize {
    u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap()) as usize
}

#[test]
fn files_that_are_not_programs_are_refused() {
    let (workspace, elf) = (Workspace::new(), fs::read(example("password")).unwrap());
    for (bytes, cause) in [
        (&b""[..], "empty"),
        (&elf[..30], "truncated"),
        (&elf[..100], "truncated"),
        (&elf[..500], "truncated"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\0", "ELF"),
    ] {
        workspace.write("file", bytes);
        assert_every_command_refuses(&workspace, "file", cause);
    }
    assert_every_command_refuses(&workspace, &source("findings.c"), "gcc");
    assert_every_command_refuses(&workspace, "missing", "missing");
    fs::create_dir(workspace.path("sub")).unwrap();
    assert_every_command_refuses(&workspace, "sub", "sub");
}

#[test]
fn programs_for_other_machines_and_object_files_are_refused() {
    let workspace = Workspace::new();
    for (compiler, cause) in [
        ("clang --target=x86_64-linux-gnu -fuse-ld=lld -nostdlib -static", "x86"),
        ("riscv64-unknown-elf-gcc -march=rv32i -mabi=ilp32 -nostdlib", "32"),
        ("riscv64-linux-gnu-gcc -c", "object"),
    ] {
        let program = workspace.compile_text(compiler, "start.c", "void _start(void) {}");
        assert_every_command_refuses(&workspace, &program, cause);
    }
}

#[test]
fn absurd_segments_are_refused() {
    const PT_LOAD: u8 = 1;
    let (address, file_size, memory_size) = (16, 32, 40);
    let (workspace, elf) = (Workspace::new(), fs::read(example("password")).unwrap());
    let header = (word(&elf, 32)..).step_by(56).find(|&at| elf[at] == PT_LOAD).unwrap();
    for (field, value) in [
        (memory_size, 1 << 60),
        (memory_size, u64::MAX),
        (file_size, u64::MAX),
        (address, u64::MAX - 8),
    ] {
        let mut bytes = elf.clone();
        bytes[header + field..][..8].copy_from_slice(&u64::to_le_bytes(value));
        workspace.write("file", bytes);
        assert_every_command_refuses(&workspace, "file", "segment");
    }
}

#[test]
fn bad_options_are_refused_by_name() {
    let (workspace, program) = (Workspace::new(), example("password"));
    for (options, cause) in [
        ("--frobnicate", "--frobnicate"),
        ("--sym-stdin many", "--sym-stdin"),
        ("--sym-stdin 5..2", "--sym-stdin"),
        ("--sym-stdin 99999999999", "--sym-stdin"),
        ("--sym-file name", "NAME:N"),
        ("--sym-file ../name:4", "--sym-file"),
        ("--sym-file name:4 --sym-file name:5", "--sym-file"),
        ("--stdin missing", "missing"),
        ("--stdin missing --sym-stdin 4", "--sym-stdin"),
        ("--solver z3", "ase-o2"),
        ("--check typos", "heap-overflow"),
        ("--max-time soon", "--max-time"),
        ("--max-memory 0", "--max-memory"),
        ("--jobs 0", "--jobs"),
        ("--dir missing", "missing"),
        ("--target next_bite", "next_byte"),
        ("--target password.c:9999", "password.c:9999"),
        ("--target 0x1", "0x1"),
        ("--entry missing", "missing"),
    ] {
        let args: Vec<_> = ["explore", &program].into_iter().chain(options.split(' ')).collect();
        let outcome = workspace.rvase(&args, b"");
        assert!(outcome.code == 2 && outcome.stderr.contains(cause), "{options}: {outcome:?}");
        assert!(!workspace.path("rvase-out-1").exists(), "{options}");
    }
}

#[test]
fn a_sysroot_without_the_loader_is_refused() {
    let (workspace, program) = build(DYNAMIC, "findings.c");
    workspace.rvase(&["explore", &program, "--sysroot", "."], b"").assert_refused("--sysroot");
}

#[test]
fn a_program_whose_library_is_missing_is_not_safe() {
    let (workspace, program) = build(DYNAMIC, "findings.c");
    let loader = "lib/ld-linux-riscv64-lp64d.so.1";
    let bytes = fs::read(format!("/usr/riscv64-linux-gnu/{loader}")).unwrap();
    workspace.write(&format!("root/{loader}"), bytes);
    let outcome = workspace.rvase(&["explore", &program, "--sysroot", "root"], b"");
    assert!(!outcome.text().contains("safe") && outcome.stderr.contains("libc.so"), "{outcome:?}");
}
