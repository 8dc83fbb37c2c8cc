//! The summary, the output folder and the exit codes of `explore`.

use std::collections::BTreeSet;
use std::fs;

use serde_json::json;

use crate::expect::{STATIC, build, example, read_json};
use crate::support::Workspace;

#[test]
fn the_summary_has_the_documented_keys_and_is_also_stored() {
    let workspace = Workspace::new();
    let found = workspace.explore(&example("password"), "--sym-stdin 4");
    let (summary, finding) = (&found.summary, found.only_finding("invalid-access"));
    assert_eq!(read_json(found.out.join("summary.json")), *summary);
    assert_eq!(summary["format"], 1);
    assert_eq!((&summary["complete"], &summary["incomplete"]), (&json!(true), &json!([])));
    assert_eq!(summary["scope"]["stdin"], json!([4, 4]));
    // A mismatch at each of the four letters, and the match.
    assert_eq!(summary["paths"], 5);
    assert!(summary["seconds"].is_number());
    for count in ["/instructions", "/queries/svi", "/coverage/instructions", "/coverage/branches"] {
        assert!(summary.pointer(count).unwrap().as_u64().unwrap() > 0, "{count}");
    }
    assert_eq!(summary["queries"]["smt"], 0);
    let queries = summary["queries"].as_object().unwrap();
    let layers = queries.iter().filter(|(layer, _)| *layer != "total");
    assert_eq!(queries["total"], layers.map(|(_, count)| count.as_u64().unwrap()).sum::<u64>());

    assert!(finding["pc"].as_str().unwrap().starts_with("0x"));
    assert!(finding["file"].as_str().unwrap().ends_with("password.c"));
    assert!(finding["test"].as_str().unwrap().starts_with("tests/"));
    assert_eq!((&finding["function"], &finding["signal"]), (&json!("main"), &json!("SIGSEGV")));
    assert_eq!(found.input(finding, "stdin"), b"open");
}

#[test]
fn safe_is_printed_beside_its_scope() {
    let args = ["explore", &example("password"), "--sym-stdin", "3"];
    let text = Workspace::new().rvase(&args, b"").text();
    for part in ["safe", "3", "stdin", "invalid-access"] {
        assert!(text.contains(part), "{part} is not in:\n{text}");
    }
}

#[test]
fn the_default_input_is_64_bytes_and_a_note_says_so() {
    let outcome = Workspace::new().rvase(&["explore", &example("password"), "--json"], b"");
    let summary: serde_json::Value = serde_json::from_slice(&outcome.stdout).unwrap();
    assert_eq!(summary["scope"]["stdin"], json!([64, 64]));
    assert!(outcome.stderr.contains("64 unknown bytes"), "{outcome:?}");
}

#[test]
fn the_tests_option_chooses_which_inputs_are_written() {
    let (workspace, program) = build(STATIC, "inputs.c");
    let count = |program: &str, options: &str| workspace.explore(program, options).tests().len();
    let branching =
        |tests| count(&program, &format!("--sym-stdin 6 --all-paths {tests} -- branches_widely"));
    assert_eq!(branching("--tests all"), 64);
    assert!((1..64).contains(&branching("--tests coverage")));
    assert_eq!(branching(""), branching("--tests coverage"));
    assert_eq!(branching("--tests findings"), 0);
    assert_eq!(count(&example("password"), "--tests findings"), 1);

    let found = workspace.explore(&example("password"), "--tests none");
    assert!(found.tests().is_empty() && found.only_finding("invalid-access")["test"].is_null());
}

#[test]
fn the_inputs_of_all_paths_take_different_paths() {
    let (workspace, program) = build(STATIC, "inputs.c");
    let found =
        workspace.explore(&program, "--sym-stdin 6 --all-paths --tests all -- branches_widely");
    let turns = |stdin: Vec<u8>| stdin.iter().map(|&byte| byte > 100).collect::<Vec<_>>();
    let paths: BTreeSet<_> =
        found.tests().iter().map(|test| turns(fs::read(test.join("stdin")).unwrap())).collect();
    assert_eq!(paths.len(), 64);
}

#[test]
fn a_folder_that_holds_anything_is_never_overwritten() {
    let workspace = Workspace::new();
    workspace.write("taken/summary.json", "mine");
    for out in ["taken", "taken/summary.json"] {
        workspace.rvase(&["explore", &example("password"), "--out", out], b"").assert_refused(out);
    }
    assert_eq!(fs::read(workspace.path("taken/summary.json")).unwrap(), b"mine");
    assert_eq!(fs::read_dir(workspace.path("taken")).unwrap().count(), 1);
}

#[test]
fn the_default_folder_is_the_first_free_one() {
    let workspace = Workspace::new();
    workspace.write("rvase-out-2/mine", "");
    for _ in 0..2 {
        assert_eq!(workspace.rvase(&["explore", &example("password")], b"").code, 0);
    }
    let has_summary = |n| workspace.path(format!("rvase-out-{n}/summary.json")).exists();
    assert_eq!([1, 2, 3].map(has_summary), [true, false, true]);
}

#[test]
fn fail_on_turns_results_into_exit_codes() {
    let (workspace, program) = (Workspace::new(), example("password"));
    for (options, code) in [
        ("--fail-on findings", 10),
        ("--fail-on incomplete", 0),
        ("--fail-on findings --fail-on incomplete --sym-stdin 3", 0),
        ("--fail-on findings --max-steps 5", 0),
        ("--fail-on incomplete --max-steps 5", 20),
        ("--fail-on findings --fail-on incomplete --max-steps 5", 20),
    ] {
        let args: Vec<_> = ["explore", &program].into_iter().chain(options.split(' ')).collect();
        assert_eq!(workspace.rvase(&args, b"").code, code, "{options}");
    }
}

#[test]
fn exit_on_error_stops_at_the_first_finding() {
    let (workspace, program) = build(STATIC, "findings.c");
    let found = workspace.explore(&program, "--sym-stdin 2 --exit-on-error");
    assert_eq!((found.findings().len(), found.is_complete()), (1, false));
}

#[test]
fn terminal_escapes_in_symbols_and_inputs_stay_text() {
    let workspace = Workspace::new();
    let text = r#"
        #include <stdio.h>
        void ESCAPEHERE(void) {
            if (getchar() == 27 && getchar() == 0x9b)
                *(volatile int *)0 = 1;
        }
        int main(void) { ESCAPEHERE(); }"#;
    let program = workspace.compile_text("riscv64-linux-gnu-gcc -g", "ESCAPEHERE.c", text);
    let mut bytes = fs::read(program).unwrap();
    while let Some(at) = bytes.windows(10).position(|window| window == b"ESCAPEHERE") {
        bytes[at..at + 10].copy_from_slice("\x1b[2J\u{9b}1m\x07\r".as_bytes());
    }
    workspace.write("program", bytes);

    for command in [
        "explore program --sym-stdin 2 --tests findings --out out",
        "replay out/tests/000001",
        "run program",
        "info program",
        "disasm program",
    ] {
        let outcome = workspace.rvase(&command.split(' ').collect::<Vec<_>>(), b"\x1b\x9b");
        let shown = String::from_utf8(outcome.stdout).unwrap() + &outcome.stderr;
        assert!(shown.contains("[2J"), "{command}:\n{shown}");
        assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{command}: {shown:?}");
    }
}

#[test]
fn coverage_over_time_rises_to_that_of_the_summary() {
    let workspace = Workspace::new();
    let found = workspace.explore(&example("password"), "--sym-stdin 4");
    let text = fs::read_to_string(found.out.join("coverage.csv")).unwrap();
    let row = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect::<Vec<f64>>();
    let rows: Vec<_> = text.lines().skip(1).map(row).collect();
    assert!(text.starts_with("seconds,instructions,branches\n") && rows.len() > 1);
    assert!(rows.is_sorted_by(|earlier, later| earlier.iter().zip(later).all(|(a, b)| a <= b)));
    let totals = ["/coverage/instructions", "/coverage/branches"].map(|it| found.count(it) as f64);
    assert_eq!(rows[rows.len() - 1][1..], totals);
}

#[test]
fn an_unfinished_run_names_the_branch_with_the_most_code_behind_it() {
    let text = "volatile int n; void rare(void) { n++; n++; n++; n++; }
        int main(void) {
            if (n == 1) n++;
            if (n == 2) rare();
            for (;;) n += 4;
        }";
    let workspace = Workspace::new();
    let program = workspace.compile_text("riscv64-linux-gnu-gcc -g -static", "a.c", text);
    let found = workspace.explore(&program, "--max-steps 100000 --all-paths");
    let lines = found.summary["uncovered"].as_array().unwrap().iter().map(|it| &it["line"]);
    assert_eq!(Vec::from_iter(lines), [4, 3]);
}
