//! Overflows of variables, dead frames and unwritten values, from both compilers.

use std::fs;

use crate::expect::{definitions, source};
use crate::support::{Exploration, Workspace};

const SOURCES: [&str; 2] = ["bounds.c", "unwritten.c"];

fn gcc(workspace: &Workspace, flags: &str, name: &str) -> String {
    workspace.compile(&format!("riscv64-linux-gnu-gcc -w {flags}"), &source(name))
}

fn explore(workspace: &Workspace, program: &str, options: &str, scenario: &str) -> Exploration {
    workspace.explore(program, &format!("--sym-stdin 4 {options} -- {scenario}"))
}

/// Each scenario must get the finding that is marked in it, and no other. An optimiser may count a
/// load as part of the line that returns it.
fn assert_marks(workspace: &Workspace, program: &str, name: &str, options: &str) {
    let text = fs::read_to_string(source(name)).unwrap();
    let (mut lines, mut wrong) = (Vec::from_iter(text.lines().zip(1u64..)), Vec::new());
    for (scenario, start) in definitions(name, "SCENARIO").into_iter().rev() {
        let own = lines.split_off(start as usize - 1);
        let mark =
            own.iter().find_map(|&(text, line)| Some((text.split_once("// finds ")?.1, line)));
        let found = explore(workspace, program, options, &scenario);
        let is_right = match (mark, found.findings()) {
            (None, []) => true,
            (Some((mark, line)), [finding]) => {
                let mut words = mark.split(' ');
                finding["kind"].as_str() == words.next()
                    && finding["object"]["name"].as_str() == words.next()
                    && (finding["line"] == line || finding["line"] == line + 1)
            }
            _ => false,
        };
        if !is_right || !found.is_complete() {
            let details =
                found.findings().iter().map(|it| format!("{} {}", it["line"], it["detail"]));
            wrong.push(format!("{scenario}: {:?} {:?}", Vec::from_iter(details), found.reasons()));
        }
    }
    assert!(wrong.is_empty(), "{name} {options}:\n{}", wrong.join("\n"));
}

fn assert_marks_from_gcc(flags: &str, options: &[&str]) {
    let workspace = Workspace::new();
    for name in SOURCES {
        let program = gcc(&workspace, flags, name);
        options.iter().for_each(|options| assert_marks(&workspace, &program, name, options));
    }
}

#[test]
fn unoptimised_code_gets_its_findings_with_each_technique() {
    let techniques = ["--merge off --prune off", "--merge static", "--merge dynamic", "--prune on"];
    assert_marks_from_gcc("-g -O0 -static", &techniques);
}

#[test]
fn optimised_code_gets_its_findings() {
    assert_marks_from_gcc("-g -O2", &[""]);
    assert_marks_from_gcc("-g -Os -static -fno-pie -fno-omit-frame-pointer", &["--merge static"]);
}

#[test]
fn code_from_clang_gets_its_findings() {
    let workspace = Workspace::new();
    for (name, level) in SOURCES.into_iter().flat_map(|name| [(name, "-O0"), (name, "-O2")]) {
        let program = workspace.compile_with_clang(&format!("-g -w {level}"), &source(name));
        assert_marks(&workspace, &program, name, "");
    }
}

#[test]
fn a_finding_gives_the_size_of_the_object_and_the_offset() {
    let workspace = Workspace::new();
    let program = gcc(&workspace, "-g -O2", "bounds.c");
    let expected = [
        ("indexes_one_past_a_local", 32, 32),
        ("indexes_one_before_a_local", 32, -4),
        ("indexes_one_past_a_constant_table", 12, 12),
        ("copies_too_much", 10, 10),
        ("reaches_another_block", 16, 1000),
    ];
    for (scenario, size, offset) in expected {
        let found = explore(&workspace, &program, "", scenario);
        let object = &found.findings()[0]["object"];
        assert!(object["size"] == size && object["offset"] == offset, "{scenario}: {object}");
    }
}

/// In optimised code, one input cannot tell `table[8]` from the first element of its neighbour.
#[test]
fn what_took_several_inputs_to_see_is_fuzzed_and_replayed() {
    let workspace = Workspace::new();
    let (program, scenario) = (gcc(&workspace, "-g -O2", "bounds.c"), "indexes_one_past_a_global");
    let fuzzed = workspace.fuzz(&program, &format!("--exit-on-error --max-time 300 -- {scenario}"));
    for found in [explore(&workspace, &program, "", scenario), fuzzed] {
        let finding = found.only_finding("global-overflow");
        assert_eq!(found.input(finding, "stdin")[0] % 9, 8);
        let replayed = workspace.rvase(&["replay", &found.test_of(finding)], b"");
        assert!(replayed.stderr.contains("offset 32 of `table`"), "{replayed:?}");
    }
}

#[test]
fn a_run_is_checked_only_on_request() {
    let workspace = Workspace::new();
    let cases = [
        ("bounds.c", "indexes_one_past_a_local", "stack-buffer-overflow", 8),
        ("bounds.c", "reads_a_dead_frame", "use-after-return", b'r'),
        ("unwritten.c", "branches_on_a_local", "uninitialized", b'u'),
    ];
    for (name, scenario, kind, byte) in cases {
        let program = gcc(&workspace, "-g -O0", name);
        let run = |options: &[&str], byte: u8| {
            workspace.rvase(&[&["run"], options, &[&program, "--", scenario]].concat(), &[byte])
        };
        assert!(run(&["--check", kind], byte).stderr.contains(kind));
        assert_eq!(run(&["--check", kind], 1).stderr + &run(&[], byte).stderr, "");
    }
}

#[test]
fn without_symbols_a_frame_is_one_object() {
    let workspace = Workspace::new();
    let text = "#include <unistd.h>
        __attribute__((noipa)) void clear(char *out, int count) { while (count--) *out++ = 1; }
        int main(void) { unsigned char n; char a[16], b[16]; read(0, &n, 1); clear(a, n & LIMIT); clear(b, 16); }";
    for level in ["-O0", "-O2"] {
        let explore = |limit: u32| {
            let compiler =
                format!("riscv64-linux-gnu-gcc -s -w -fno-builtin {level} -DLIMIT={limit}");
            workspace.explore(&workspace.compile_text(&compiler, "frame.c", text), "--sym-stdin 1")
        };
        let found = explore(127);
        assert!(found.only_finding("stack-buffer-overflow")["object"]["name"].is_null());
        let checks = found.summary["scope"]["checks"].as_array().unwrap();
        assert!(!checks.contains(&"global-overflow".into()), "{checks:?}");
        explore(15).assert_safe();
    }
}

#[test]
fn a_skipped_call_is_recovered_for_what_it_leaves_unwritten() {
    let workspace = Workspace::new();
    let program = gcc(&workspace, "-g -O0 -static", "unwritten.c");
    let found = explore(&workspace, &program, "--skip set_if", "branches_on_a_local");
    assert_eq!(found.input(found.only_finding("uninitialized"), "stdin")[0], b'u');
}

#[test]
fn unoptimised_code_shows_a_constant_index_past_a_global() {
    let workspace = Workspace::new();
    workspace.write("past.c", "int a[4] = {1}, b[4] = {2}; int main(void) { return a[3] + a[4]; }");
    for flags in ["-g -w", "-g -w -fno-pie -static"] {
        let program = workspace.compile(&format!("riscv64-linux-gnu-gcc {flags}"), "past.c");
        let found = workspace.explore(&program, "");
        assert_eq!(found.only_finding("global-overflow")["object"]["offset"], 16);
    }
}

/// With no symbols, a function that is jumped to looks like a part of the one that jumps.
#[test]
fn variable_arguments_behind_a_tail_call_are_no_variables_of_the_caller() {
    let text = "#include <stdarg.h>\n#include <stdio.h>\n#define F __attribute__((noipa))\n\
                F void say(const char *format, ...) {\n\
                    va_list list; va_start(list, format); vsnprintf(0, 0, format, list); }\n\
                F void greet(int c) { putchar(c); say(\"%d %d %d %d %d %d %d\", c, 2, 3, 4, 5, 6, 7); }\n\
                int main(void) { greet(1); return 0; }";
    let workspace = Workspace::new();
    let program = workspace.compile_text("riscv64-linux-gnu-gcc -s -O2", "list.c", text);
    workspace.explore(&program, "--sym-stdin 1").assert_safe();
}

#[test]
fn a_tail_call_does_not_shrink_a_frame() {
    let workspace = Workspace::new();
    let text = "#define APART __attribute__((noipa))
        APART long clear(volatile char *out, long count) { while (count--) out[count] = 1; return 0; }
        APART long saves(long a, long b, long c, long d, long e, long f) {
            clear(0, 0); return clear(0, a) + clear(0, b) + clear(0, c) + clear(0, d) + e * f; }
        APART long fills(long count) { { char line[64]; clear(line, count); } return saves(0, 0, 0, 0, 0, 0); }
        int main(void) { return fills(64); }";
    let program = workspace.compile_text("riscv64-linux-gnu-gcc -s -O2", "tail.c", text);
    workspace.explore(&program, "").assert_safe();
}
