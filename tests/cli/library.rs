//! Programs explored through their C library agree with qemu, and what cannot be followed is named.

use crate::expect::{ABORTED, DYNAMIC, STATIC, build, definitions, marks, source};
use crate::support::Workspace;

/// The protocol is that of `tests/programs/agree.h`.
fn assert_agrees_with_qemu(name: &str) {
    for compiler in [STATIC, DYNAMIC] {
        let (workspace, program) = build(&format!("{compiler} -O1 -lm"), name);
        for (subject, _) in definitions(name, "SUBJECT") {
            assert_eq!(workspace.qemu(&[&program, &subject, "record"], b"").code, 0, "{subject}");
            let found = workspace.explore(&program, &format!("--sym-stdin 1 --dir . -- {subject}"));
            let agrees = found.kinds() == ["trap"] && found.is_complete();
            assert!(agrees, "{subject}, by {compiler}: {:#}", found.summary);
        }
    }
}

#[test]
fn string_functions_agree_with_qemu_and_raise_no_false_alarm() {
    assert_agrees_with_qemu("agree_strings.c");
}

#[test]
fn printing_returns_what_it_does_under_qemu() {
    assert_agrees_with_qemu("agree_printf.c");
}

#[test]
fn parsing_sorting_allocation_and_floating_point_agree_with_qemu() {
    assert_agrees_with_qemu("agree_library.c");
}

#[test]
fn logging_unknown_values_does_not_multiply_paths() {
    for compiler in [STATIC, DYNAMIC, "riscv64-linux-gnu-gcc -O2 -D_FORTIFY_SOURCE=2"] {
        let (workspace, program) = build(compiler, "inputs.c");
        let found = workspace.explore(&program, "--sym-stdin 11 -- logs");
        found.assert_safe();
        assert_eq!(found.summary["paths"], 1, "{compiler}");
    }
}

#[test]
fn a_function_of_the_program_is_not_mistaken_for_its_namesake_in_the_library() {
    let text = "int getchar(void);
                int puts(const char *text) { return 100 / (*text - 'p'); }
                int main(void) { char text[] = {getchar(), 0}; return puts(text); }";
    let workspace = Workspace::new();
    for compiler in [STATIC, DYNAMIC] {
        let program = workspace.compile_text(compiler, "namesake.c", text);
        let found = workspace.explore(&program, "--sym-stdin 1");
        assert_eq!(found.only_finding("division-by-zero")["function"], "puts");
    }
}

#[test]
fn what_cannot_be_followed_is_incomplete_by_name() {
    let (workspace, program) = build(STATIC, "unsupported.c");
    for (scenario, reason, detail) in [
        ("other_program", "unsupported-syscall", "execve"),
        ("waiting_parent", "unsupported-syscall", "waiting for a process"),
        ("other_family", "unsupported-syscall", "socket of family 16"),
        ("unknown_call", "unsupported-syscall", "4321"),
        ("protected_block", "unsupported-syscall", "mprotect"),
        ("pending_output", "unsupported-syscall", "redirection of stdout with output pending"),
        ("lost_output", "unsupported-syscall", "close of stdout"),
        ("mirrored_file", "unsupported-syscall", "two mappings"),
        ("other_proc_file", "unsupported-syscall", "/proc/self/oom_score"),
        ("limited_memory", "unsupported-syscall", "limit"),
        ("many_mappings", "unsupported-syscall", "mappings"),
        ("custom_instruction", "unsupported-instruction", "c00700b"),
        ("wide_argument", "concretized", "argument of a call"),
    ] {
        let found = workspace.explore(&program, &format!("--sym-stdin 4 -- {scenario}"));
        found.assert_unknown(reason);
        let named = found.summary["incomplete"][0]["detail"].as_str().unwrap();
        assert!(named.contains(detail), "{scenario}: {named}");
    }
}

#[test]
fn a_character_is_looked_up_in_an_alphabet_with_one_fork() {
    let text = r#"#include <stdio.h>
        #include <string.h>
        int main(void) {
            const char *digits = "0123456789abcdef", *at;
            long number = 0;
            for (int i = 0; i < 6 && (at = strchr(digits, getchar())); i++)
                number = 17 * number + (at - digits);
            return 100 / (number - 17 * 17 * 17 * 17 * 17 * 12 - 15);
        }"#;
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "a.c", text);
    let found = workspace.explore(&program, "--sym-stdin 6 --all-paths");
    assert_eq!(found.input(found.only_finding("division-by-zero"), "stdin"), b"c0000f");
    // One ends at each character, one after the last, and one in the bug.
    assert_eq!(found.count("/paths"), 8);
}

#[test]
fn printing_is_left_to_the_library_where_the_program_could_tell() {
    for name in ["printf_handler.c", "wide_after_printf.c"] {
        for compiler in [STATIC, DYNAMIC] {
            let (workspace, program) = build(compiler, &format!("cases/linux/{name}"));
            let found = workspace.explore(&program, "--sym-stdin 1");
            let stdin = found.input(found.only_finding("abort"), "stdin");
            assert_eq!(workspace.qemu(&[&program], &stdin).code, ABORTED, "{name}");
        }
    }
}

/// Compiles with a copy of the static C library that has the functions of `newer_libc.c`.
fn with_newer_libc(workspace: &Workspace) -> String {
    let object =
        workspace.compile("riscv64-linux-gnu-gcc -c -O2 -fno-builtin", &source("newer_libc.c"));
    let script =
        "cp /usr/riscv64-linux-gnu/lib/libc.a . && riscv64-linux-gnu-strip -g $0 -o newer.o &&
        riscv64-linux-gnu-ar d libc.a memcpy.o strcmp.o && riscv64-linux-gnu-ar r libc.a newer.o";
    assert_eq!(workspace.execute("sh", &["-c", script, &object], b"").code, 0);
    format!("{STATIC} -L.")
}

#[test]
fn an_indirect_memcpy_and_a_word_wise_strcmp_are_exact_to_the_byte() {
    let workspace = Workspace::new();
    let compiler = with_newer_libc(&workspace);
    let program = workspace.compile(&compiler, &source("cases/linux/new_glibc_memcpy.c"));
    let found = workspace.explore(&program, "--sym-stdin 1");
    let detail = found.only_finding("heap-overflow")["detail"].as_str().unwrap();
    assert!(detail.starts_with("read of 24 bytes, at offset 20"), "{detail}");
    let text = r#"#include <stdlib.h>
        #include <string.h>
        #include <unistd.h>
        int main(void) { char *p = calloc(3, 1); read(0, p, 3); return strcmp(p, strdup("abc")); }"#;
    let program = workspace.compile_text(&compiler, "unended.c", text);
    let found = workspace.explore(&program, "--sym-stdin 3");
    assert_eq!(found.input(found.only_finding("heap-overflow"), "stdin"), b"abc");
}

#[test]
fn a_copy_between_overlapping_ranges_is_a_finding_or_else_runs_the_real_code() {
    for compiler in [STATIC, DYNAMIC] {
        let (workspace, program) = build(compiler, "overlaps.c");
        let found = workspace.explore(&program, "--sym-stdin 1");
        assert_eq!(found.marks(), marks("overlaps.c"));
        for finding in found.findings() {
            let stdin = found.input(finding, "stdin");
            let run = |check| workspace.rvase(&["run", "--check", check, &program], &stdin);
            assert_eq!(run("overlapping-copy").code, ABORTED);
            assert_eq!(run("heap-overflow").stdout, workspace.qemu(&[&program], &stdin).stdout);
        }
    }
}
