//! Programs explored through their C library agree with qemu, and what cannot be followed is named.

use crate::expect::{DYNAMIC, STATIC, build, definitions};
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
        ("thread", "unsupported-syscall", "clone"),
        ("process", "unsupported-syscall", "clone"),
        ("network", "unsupported-syscall", "socket"),
        ("unknown_call", "unsupported-syscall", "4321"),
        ("protected_block", "unsupported-syscall", "mprotect"),
        ("pending_output", "unsupported-syscall", "redirection of stdout with output pending"),
        ("lost_output", "unsupported-syscall", "close of stdout"),
        ("changed_shared_file", "unsupported-syscall", "mapped as shared"),
        ("reread_mapping", "unsupported-syscall", "madvise"),
        ("vector_instruction", "unsupported-instruction", "c007057"),
        ("signal_handler", "signal-handler", "SIGSEGV"),
        ("wide_float", "concretized", "floating-point"),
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
