//! From a finding to its fix: `minimize`, `retest`, and a finding's identity across builds.

use std::fs;

use serde_json::Value;

use crate::expect::{STATIC, example, read_json};
use crate::support::{Workspace, repository};

const THREE_BUGS: &str = "#include <stdlib.h>
#include <unistd.h>
volatile int sink;
void first(void) { *(volatile int *)24 = 1; }
void second(void) {
    *(volatile int *)8 = 2;
    sink = 0;
}
void third(void) { volatile char *volatile block = malloc(4); block[4] = 3; }
int main(void) {
    char in = 0;
    read(0, &in, 1);
    if (in == '1') first();
    if (in == '2') second();
    if (in == '3') third();
}";

fn explored(options: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.compile_text(STATIC, "a.c", THREE_BUGS);
    workspace.json(&format!("explore a --sym-stdin 1 --out out {options}"));
    workspace
}

/// The exit code, and the result for the findings in `first`, `second` and `third`.
fn retest(workspace: &Workspace, options: &[&str]) -> (i32, String) {
    let outcome = workspace.rvase(&[&["retest", "out", "--json"], options].concat(), b"");
    let mut json: Value = serde_json::from_slice(&outcome.stdout).expect(&outcome.stderr);
    assert_eq!(json["format"], 1);
    let rows = json["tests"].as_array_mut().unwrap();
    rows.sort_by_key(|row| row["before"]["line"].as_u64());
    (outcome.code, Vec::from_iter(rows.iter().map(|row| row["result"].as_str().unwrap())).join(" "))
}

#[test]
fn retest_tells_fixed_same_and_different_apart() {
    let workspace = explored("--tests all");
    assert_eq!(retest(&workspace, &[]), (10, "same same same".into()));
    let (fix_first, fix_third) = (("*(volatile int *)24 = 1;", ""), ("malloc(4)", "malloc(5)"));
    let second = "*(volatile int *)8 = 2;";
    for (flags, edits, expected) in [
        (
            "-O2",
            &[("volatile int sink;", "\n\nint pad(void) {}\nvolatile int sink;")][..],
            "same same same",
        ),
        ("", &[fix_first, (second, "sink = 1;\n    *(volatile int *)8 = 2;")], "fixed same same"),
        ("", &[fix_third, (second, "abort();")], "same different fixed"),
        ("", &[(second, "first();")], "same different same"),
        ("", &[(second, ""), ("sink = 0;", "sink = *(volatile int *)16;")], "same different same"),
        ("", &[(second, "for (;;) sink++;")], "same different same"),
        ("", &[fix_first, fix_third, (second, "")], "fixed fixed fixed"),
    ] {
        let source = edits.iter().fold(THREE_BUGS.to_owned(), |it, (a, b)| it.replace(a, b));
        workspace.compile_text(&format!("{STATIC} {flags}"), "a.c", &source);
        let code = if expected == "fixed fixed fixed" { 0 } else { 10 };
        assert_eq!(retest(&workspace, &[]), (code, expected.into()), "{source}");
    }
}

#[test]
fn retest_needs_no_tests_and_is_not_fooled_by_a_build_that_cannot_be_checked() {
    let workspace = explored("--tests none");
    fs::rename(workspace.path("a"), workspace.path("b")).unwrap();
    assert_eq!(retest(&workspace, &["--program", "b"]), (10, "same same same".into()));
    workspace.rvase(&["retest", "out"], b"").assert_refused("cannot read");
    workspace.rvase(&["retest", "."], b"").assert_refused("not an output folder");

    let own =
        "char pool[64]; void *malloc(unsigned long size) { return pool; } void free(void *it) {}";
    let source = THREE_BUGS.replace("volatile int sink;", &format!("volatile int sink; {own}"));
    workspace.compile_text("riscv64-linux-gnu-gcc -g -w", "a.c", &source);
    workspace.rvase(&["retest", "out"], b"").assert_refused("cannot retest a heap-overflow");
}

#[test]
fn retest_takes_stored_folders_of_each_format() {
    let workspace = Workspace::new();
    for folder in ["folder-without-run", "folder-without-run/tests", "test-format-1"] {
        let folder = repository(&format!("tests/stored/{folder}"));
        let outcome = workspace.rvase(&["retest", &folder, "--program", &example("password")], b"");
        let is_same = outcome.text().ends_with("1 finding: 0 fixed, 1 same, 0 different\n");
        assert!(outcome.code == 10 && is_same, "{outcome:?}");
    }
    let none = workspace.json(&format!("retest {}", repository("tests/stored/run-format-1")));
    assert_eq!(none["tests"], serde_json::json!([]));
}

#[test]
fn a_fingerprint_outlives_a_rebuild_and_tells_findings_apart() {
    let workspace = Workspace::new();
    let source = THREE_BUGS.replace("    char in = 0;", "char in = 0;").replace(
        "    if (in == '3') third();",
        "if (in == '3') third();\nif (in == '4') *(volatile int *)0 = 4;\nif (in == '5') *(volatile int *)0 = 5;",
    );
    let prints = |name: &str, flags: &str, padding: &str| {
        workspace.compile_text(&format!("{STATIC} {flags}"), name, &(padding.to_owned() + &source));
        let found = workspace.explore("a", "--sym-stdin 1");
        workspace.json(&format!("report {} --sarif sarif", found.out.display()));
        let sarif = read_json(workspace.path("sarif"));
        let mut prints = Vec::new();
        for (finding, result) in
            found.findings().iter().zip(sarif["runs"][0]["results"].as_array().unwrap())
        {
            assert_eq!(finding["fingerprint"], result["partialFingerprints"]["rvase/v1"]);
            prints.push((finding["fingerprint"].to_string(), found.input(finding, "stdin")));
        }
        std::collections::BTreeMap::from_iter(prints)
    };
    let before = prints("a.c", "", "");
    assert_eq!(before.len(), 5);
    assert_eq!(prints("moved/a.c", "-O1", "\n\nint more(void) { return 1; }\n"), before);
}

const PARSER: &str = r#"#include <stdio.h>
#include <string.h>
int main(int argc, char **argv) {
    static char text[8192];
    size_t size = fread(text, 1, sizeof text, argc > 2 ? fopen(argv[1], "r") : stdin);
    if (size < 4) __builtin_trap();
    if (argc > 2 && !strchr(argv[2], '-')) return 0;
    for (size_t at = 3; at + 2 < size && !memcmp(text, "HDR", 3); at++)
        if (text[at] == '<' && text[at + 2] == '>') *(volatile int *)0 = 1;
}"#;

#[test]
fn minimize_leaves_the_bytes_that_matter() {
    let workspace = Workspace::new();
    workspace.compile_text(STATIC, "a.c", PARSER);
    let mut noise: Vec<u8> = (0..4096u32).map(|at| 128 + (at * at % 127) as u8).collect();
    noise[..3].copy_from_slice(b"HDR");
    noise[2777..2780].copy_from_slice(b"<x>");
    for (options, name) in
        [("--sym-stdin 6", "stdin"), ("--sym-file in:6 --sym-arg 1 -- @@", "files/in")]
    {
        let found = workspace.explore("a", options);
        let test = found.test_of(found.only_finding("invalid-access"));
        fs::write(format!("{test}/{name}"), &noise).unwrap();
        fs::write(format!("{test}/arg1"), "some-thing").unwrap();
        let small = format!("small/{}", name.len());
        let outcome = workspace.rvase(&["minimize", &test, "--out", &small], b"");
        assert!(outcome.code == 0 && outcome.stderr.is_empty(), "{outcome:?}");
        let read = |name: &str| fs::read(workspace.path(format!("{small}/{name}")));
        assert_eq!(read(name).unwrap(), b"HDR<\0>");
        assert_eq!(read("arg1").ok(), (name != "stdin").then(|| b"-".into()));
        assert_eq!(workspace.rvase(&["replay", &small], b"").code, 0);
        assert_eq!(fs::read(format!("{test}/{name}")).unwrap(), noise);
        workspace.rvase(&["minimize", &test, "--out", &small], b"").assert_refused("in use");
    }
}

#[test]
fn minimize_lowers_drawn_values_and_wants_a_bug_that_is_still_there() {
    let source = "unsigned __VERIFIER_nondet_uint(void) { return 0; }
        int main(void) {
            unsigned idle = __VERIFIER_nondet_uint(), size = __VERIFIER_nondet_uint();
            if (size >= 100) __builtin_trap();
        }";
    let workspace = Workspace::new();
    workspace.compile_text(STATIC, "a.c", source);
    let found = workspace.explore("a", "--tests all");
    let test = found.test_of(found.only_finding("trap"));
    fs::write(format!("{test}/values"), [77u64, 250].map(u64::to_le_bytes).concat()).unwrap();
    assert_eq!(workspace.rvase(&["minimize", &test, "--out", "small"], b"").code, 0);
    let values = &read_json(workspace.path("small/test.json"))["values"];
    assert!(values[0]["value"] == "0" && values[1]["value"] == "100", "{values}");

    let passing = found.tests().into_iter().find(|it| it.to_str() != Some(&test)).unwrap();
    let outcome = workspace.rvase(&["minimize", passing.to_str().unwrap(), "--out", "no"], b"");
    outcome.assert_refused("the test of a finding");
    workspace.compile_text(STATIC, "a.c", "int main(void) {}");
    let outcome = workspace.rvase(&["minimize", &test, "--out", "no"], b"");
    assert!(outcome.code == 1 && !workspace.path("no").exists(), "{outcome:?}");
}
