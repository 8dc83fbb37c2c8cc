//! The ways to declare what is unknown.

use std::fs;

use serde_json::json;

use crate::expect::{ABORTED, DYNAMIC, STATIC, build, marks, read_json};
use crate::support::Workspace;

#[test]
fn unknown_arguments_follow_the_fixed_ones_and_may_be_shorter() {
    let (workspace, program) = build(STATIC, "inputs.c");
    let found = workspace.explore(&program, "--sym-arg 4 --sym-arg 2 -- two_arguments fixed");
    let finding = found.only_finding("abort");
    assert_eq!(found.input(finding, "arg1"), b"-x");
    assert_eq!(found.input(finding, "arg2"), b"");
    assert_eq!(workspace.rvase(&["replay", &found.test_of(finding)], b"").code, 0);
    workspace.explore(&program, "--sym-arg 1 --sym-arg 2 -- two_arguments fixed").assert_safe();
}

#[test]
fn an_unknown_file_is_saved_under_its_name() {
    let (workspace, program) = build(STATIC, "inputs.c");
    let found = workspace.explore(&program, "--sym-file in/data:4 -- file ./in/data");
    let finding = found.only_finding("abort");
    assert_eq!(found.input(finding, "files/in/data"), b"R\0V\n");
    assert_eq!(workspace.rvase(&["replay", &found.test_of(finding)], b"").code, 0);
    workspace.explore(&program, "--sym-file in/data:5 -- file in/data").assert_safe();
}

#[test]
fn a_range_of_stdin_sizes_covers_each_of_them_and_no_other() {
    let (workspace, program) = build(STATIC, "inputs.c");
    let explore = |size| workspace.explore(&program, &format!("--sym-stdin {size} -- three_bytes"));
    for sizes in ["0..3", "3..6", "1..5", "3"] {
        let found = explore(sizes);
        assert_eq!(found.input(found.only_finding("abort"), "stdin").len(), 3, "{sizes}");
    }
    for sizes in ["0..2", "4..6", "4", "0"] {
        explore(sizes).assert_safe();
    }
    assert_eq!(explore("1..5").summary["scope"]["stdin"], json!([1, 5]));
}

#[test]
fn stdin_can_come_from_a_file() {
    let (workspace, program) = build(STATIC, "inputs.c");
    workspace.write("given", "abc");
    let found = workspace.explore(&program, "--stdin given -- three_bytes");
    assert_eq!(found.input(found.only_finding("abort"), "stdin"), b"abc");
    assert_eq!(found.summary["paths"], 1);
}

#[test]
fn a_dynamic_program_loads_its_own_library_from_the_sysroot() {
    let (workspace, library) = build(&format!("{DYNAMIC} -shared -fPIC"), "findings.c");
    workspace.write("root/lib/libfindings.so", fs::read(library).unwrap());
    for name in ["ld-linux-riscv64-lp64d.so.1", "libc.so.6"] {
        let bytes = fs::read(format!("/usr/riscv64-linux-gnu/lib/{name}")).unwrap();
        workspace.write(&format!("root/lib/{name}"), bytes);
    }
    let program =
        workspace.compile_text(&format!("{DYNAMIC} -Lroot/lib -lfindings"), "empty.c", "");
    let found = workspace.explore(&program, "--sym-stdin 2 --sysroot root");
    assert_eq!(found.marks(), marks("findings.c"));
    assert_eq!(workspace.rvase(&["replay", &found.test_of(&found.findings()[0])], b"").code, 0);
}

#[test]
fn an_entry_function_gets_a_block_of_exactly_the_input_size() {
    for compiler in [STATIC, DYNAMIC] {
        let (workspace, program) = build(compiler, "inputs.c");
        let found = workspace.explore(&program, "--entry parse --sym-stdin 0..4");
        let finding = found.only_finding("heap-overflow");
        let data = found.input(finding, "stdin");
        assert_eq!(found.marks(), marks("inputs.c"));
        assert!(data[0] == b'L' && usize::from(data[1] & 3) >= data.len(), "{data:?}");
        assert_eq!(workspace.rvase(&["replay", &found.test_of(finding)], b"").code, 0);
        workspace.explore(&program, "--entry parse --sym-stdin 4").assert_safe();
    }
}

#[test]
fn named_inputs_keep_to_their_ranges_and_replay_under_qemu() {
    for compiler in [STATIC, "riscv64-linux-gnu-gcc -g -O2"] {
        let (workspace, program) = build(compiler, "named_inputs.c");
        let found = workspace.explore(&program, "--sym-stdin 1");
        let finding = found.only_finding("abort");
        assert!(found.is_complete());
        assert_eq!(found.marks(), marks("named_inputs.c"));
        let values = [&(-7i64).to_le_bytes()[..], &40u64.to_le_bytes(), b"ok"].concat();
        assert_eq!(found.input(finding, "values"), values);

        let test = found.test_of(finding);
        let named = read_json(format!("{test}/test.json"))["values"].to_string();
        assert!(["\"x\"", "\"stride\"", "\"key\""].iter().all(|name| named.contains(name)));
        let script = r#"ulimit -c 0
            exec qemu-riscv64 -L /usr/riscv64-linux-gnu "$0" < "$1/stdin" 9< "$1/values""#;
        assert_eq!(workspace.execute("sh", &["-c", script, &program, &test], b"").code, ABORTED);
        assert_eq!(workspace.rvase(&["replay", &test], b"").code, 0);
    }
}

#[test]
fn verifier_functions_give_inputs_of_their_type_and_reach_error_is_a_finding() {
    let (workspace, program) = build(STATIC, "verifier.c");
    let found = workspace.explore(&program, "");
    assert_eq!(found.marks(), marks("verifier.c"));
    assert!(found.is_complete());
    assert_eq!(workspace.rvase(&["replay", &found.test_of(&found.findings()[0])], b"").code, 0);
}

#[test]
fn an_unknown_input_that_cannot_reach_the_program_is_pointed_out() {
    let text = r#"#include <stdio.h>
        int check(char *data, size_t size) { return 0; }
        int main(int argc, char **argv) {
            FILE *file = fopen(argv[1], "r");
            return file ? 100 / (fgetc(file) - 'x') : 0;
        }"#;
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "a.c", text);
    workspace.write("seeds/a", "a");
    for options in ["--sym-file in:1 -- @@", "--seeds seeds -- @@"] {
        workspace.explore(&program, options).only_finding("division-by-zero");
    }
    let unread = workspace.explore(&program, "--sym-file in:1 -- other");
    assert!(unread.summary["notes"].to_string().contains("no decision depended"));
    workspace.rvase(&["explore", &program, "--", "@@"], b"").assert_refused("--sym-file");
    let args = ["explore", &program, "--entry", "check", "--sym-arg", "2"];
    workspace.rvase(&args, b"").assert_refused("--sym-stdin");
}
