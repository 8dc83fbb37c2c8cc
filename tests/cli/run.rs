//! `rvase run` behaves as qemu does, unless checks are asked for.

use crate::expect::{ABORTED, DYNAMIC, STATIC, build, source};
use crate::support::Workspace;

#[test]
fn streams_arguments_and_the_exit_code_pass_through() {
    let stdin: Vec<u8> = (0..=255).cycle().take(10_000).collect();
    for compiler in [STATIC, DYNAMIC] {
        let (workspace, program) = build(compiler, "inputs.c");
        let outcome = workspace.rvase(&["run", &program, "--", "echoes", "--two words"], &stdin);
        assert_eq!((outcome.code, outcome.stderr.as_str()), (42, "--two words\n"));
        assert_eq!(outcome.stdout, stdin);
    }
}

#[test]
fn every_bug_ends_as_under_qemu() {
    let (workspace, program) = build(STATIC, "findings.c");
    for stdin in ["aw", "b\r", "c\x0b", "ds", "ed", "fz", "ga", "ht", "ij", "a."].map(str::as_bytes)
    {
        let expected = workspace.qemu(&[&program], stdin).code;
        assert_eq!(workspace.rvase(&["run", &program], stdin).code, expected, "{stdin:?}");
    }
}

#[test]
fn a_check_stops_its_own_kind_of_silent_bug_and_no_other() {
    let (workspace, program) = build(STATIC, "findings.c");
    let bugs = [("heap-overflow", "b\r"), ("use-after-free", "ds"), ("division-by-zero", "fz")];
    for (check, _) in bugs {
        for (kind, stdin) in bugs {
            let outcome = workspace.rvase(&["run", "--check", check, &program], stdin.as_bytes());
            let expected = if kind == check { (ABORTED, true) } else { (0, false) };
            assert_eq!((outcome.code, outcome.stderr.contains(kind)), expected, "{check}, {kind}");
        }
    }
}

#[test]
fn what_cannot_be_run_is_a_failure_by_name() {
    let (workspace, program) = build(STATIC, "unsupported.c");
    let outcome = workspace.rvase(&["run", &program, "--", "other_family"], b"");
    assert!(outcome.code == 1 && outcome.stderr.contains("socket"), "{outcome:?}");
}

#[test]
fn picolibc_prints_and_exits_through_semihosting() {
    let workspace = Workspace::new();
    let text =
        "#include <stdio.h>\nint main(void) { printf(\"%d %.2f\", getchar(), 1.5); return 7; }";
    for crt0 in ["", "--crt0=semihost"] {
        let compiler =
            format!("riscv64-unknown-elf-gcc --specs=picolibc.specs --oslib=semihost {crt0}");
        let program = workspace.compile_text(&compiler, "hello.c", text);
        let outcome = workspace.rvase(&["run", &program], b"A");
        assert_eq!((outcome.code, outcome.text().as_str()), (7, "65 1.50"), "{crt0}");
    }
}

#[test]
fn folders_behave_as_on_linux_in_memory_and_in_a_granted_folder() {
    let real = Workspace::new();
    let program = real.compile("riscv64-linux-gnu-gcc -static", &source("folders.c"));
    let expected = real.qemu(&[&program], b"").stdout;
    assert!(expected.ends_with(b"text 1\n"));

    let workspace = Workspace::new();
    assert_eq!(workspace.rvase(&["run", &program], b"").stdout, expected);
    assert!(!workspace.path("made").exists());
    assert_eq!(workspace.rvase(&["run", "--dir", ".", &program], b"").stdout, expected);
    assert_eq!(std::fs::read(workspace.path("made/final")).unwrap(), b"text");
}
