//! `rvase replay`.

use std::fs;

use crate::expect::{DYNAMIC, STATIC, build, example, read_json};
use crate::support::{Workspace, repository};

#[test]
fn every_test_ends_as_recorded() {
    let (workspace, program) = build(STATIC, "findings.c");
    let found = workspace.explore(&program, "--sym-stdin 2 --tests all --merge off");
    assert_eq!(found.summary["paths"], found.tests().len());
    for test in found.tests() {
        let outcome = workspace.rvase(&["replay", test.to_str().unwrap()], b"");
        assert_eq!(outcome.code, 0, "{outcome:?}");
    }
}

#[test]
fn replay_succeeds_until_the_bug_is_fixed() {
    let workspace = Workspace::new();
    let compile = |size: u32| {
        let text = format!(
            "#include <stdio.h>\n#include <stdlib.h>\n\
             int main(void) {{ char *block = malloc({size}); block[getchar() & 7] = 1; }}"
        );
        workspace.compile_text(DYNAMIC, "program.c", &text)
    };
    let found = workspace.explore(&compile(7), "--sym-stdin 1");
    let test = found.test_of(found.only_finding("heap-overflow"));
    assert_eq!(workspace.rvase(&["replay", &test], b"").code, 0);

    compile(8);
    let outcome = workspace.rvase(&["replay", &test], b"");
    assert!(outcome.code == 1 && outcome.stderr.contains("has changed"), "{outcome:?}");
}

#[test]
fn replay_runs_the_raw_bytes_from_any_folder() {
    let workspace = Workspace::new();
    let found = workspace.explore(&example("password"), "--sym-stdin 4");
    let test = found.test_of(found.only_finding("invalid-access"));
    assert_eq!(Workspace::new().rvase(&["replay", &test], b"").code, 0);
    fs::write(format!("{test}/stdin"), "shut").unwrap();
    assert_eq!(Workspace::new().rvase(&["replay", &test], b"").code, 1);
}

#[test]
fn a_damaged_or_missing_test_is_refused() {
    let workspace = Workspace::new();
    let found = workspace.explore(&example("password"), "--sym-stdin 4");
    let test = found.test_of(found.only_finding("invalid-access"));
    let manifest = format!("{test}/test.json");
    let original = read_json(&manifest);
    let with = |key: &str, value: serde_json::Value| {
        let mut changed = original.clone();
        changed[key] = value;
        changed.to_string()
    };
    for (text, cause) in [
        (String::new(), "damaged"),
        (original.to_string()[..40].to_owned(), "damaged"),
        ("[]".to_owned(), "damaged"),
        (with("checks", ["no-such-check"].into()), "damaged"),
        (with("files", ["../../summary.json"].into()), "damaged"),
        (with("format", 99.into()), "newer"),
        (with("input_args", u64::MAX.into()), "arg1"),
        (with("program", "gone".into()), "gone"),
    ] {
        fs::write(&manifest, text).unwrap();
        workspace.rvase(&["replay", &test], b"").assert_refused(cause);
    }
    workspace.rvase(&["replay", "nowhere"], b"").assert_refused("nowhere");
}

/// `tests/stored` keeps one example of each format that a release has written.
#[test]
fn a_stored_test_of_format_1_replays() {
    let (test, program) =
        (repository("tests/stored/test-format-1"), repository("selfie-programs/bin/password"));
    let outcome = Workspace::new().rvase(&["replay", &test, "--program", &program], b"");
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
}
