//! Damage to the files that rvase has written gets exit code 2 and its cause, even where the file
//! is still JSON of the right shape and has the right hash.

use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::expect::{example, read_json};
use crate::support::{Workspace, repository};

const RUN: &str = "stored/run-format-1";
const OLD: &str = "stored/folder-without-run";

fn stored() -> Workspace {
    let workspace = Workspace::new();
    workspace.execute("cp", &["-r", &repository("tests/stored"), "."], b"");
    workspace
}

fn changed(original: &Value, pointer: &str, value: Value) -> String {
    let mut changed = original.clone();
    *changed.pointer_mut(pointer).expect(pointer) = value;
    changed.to_string()
}

#[track_caller]
fn assert_run_is_refused(workspace: &Workspace, cause: &str) {
    let program = example("merge_sort_1");
    workspace.rvase(&["explore", "--resume", RUN, &program], b"").assert_refused(cause);
    workspace.rvase(&["report", RUN, "--program", &program], b"").assert_refused(cause);
}

#[test]
fn a_checkpoint_with_the_right_hash_and_an_impossible_body_is_refused() {
    let (workspace, name) = (stored(), format!("{RUN}/checkpoint"));
    let text = fs::read_to_string(workspace.path(&name)).unwrap();
    let original: Value = serde_json::from_str(text.split_once('\n').unwrap().1).unwrap();
    let kind = "steps/1/Operation/0";
    let conditions = [
        ("steps/0/Input/0/step", json!(0), "domain"),
        ("steps/1/Operation/1/1/Term", json!(1), "earlier step"),
        ("steps/1/Operation/1/1/Term", json!(999), "earlier step"),
        (kind, json!({"Input": 7}), "kind"),
        (kind, json!({"Lookup": 7}), "kind"),
        (kind, json!("Lazy"), "kind"),
        (kind, json!({"Extract": {"low": 70, "bits": 1}}), "width"),
        (kind, json!({"SignExtend": 0}), "width"),
        (kind, json!({"Concat": 64}), "width"),
        (kind, json!("Select"), "boolean"),
        (kind, json!({"Binary": "Add"}), "boolean"),
        ("literals/2/0", json!(2), "link"),
        ("literals/2/1/0", json!(999), "link"),
        ("ends/0/0", json!(999), "link"),
        ("ends/0/1", json!(999), "link"),
        ("witnesses/0/1/0", json!(1), "no input"),
        ("witnesses/0/1/1", json!(601), "domain"),
        ("witnesses/0/1/1", json!(149), "does not satisfy"),
    ];
    let conditions = conditions.map(|it| (format!("/work/0/conditions/{}", it.0), it.1, it.2));
    let counts = [
        ("/paths", json!(u64::MAX), "count"),
        ("/queries/svi", json!(u64::MAX), "count"),
        ("/incomplete", json!([["max-steps", u64::MAX]]), "count"),
        ("/seconds", json!(1.8e19), "time"),
    ];
    let counts = counts.map(|it| (it.0.to_owned(), it.1, it.2));
    for (pointer, value, cause) in conditions.into_iter().chain(counts) {
        let body = changed(&original, &pointer, value);
        let hash: String = Sha256::digest(&body).iter().map(|byte| format!("{byte:02x}")).collect();
        workspace.write(&name, format!("rvase checkpoint 1 {hash}\n{body}"));
        assert_run_is_refused(&workspace, cause);
    }
}

#[test]
fn a_run_that_no_command_line_could_have_started_is_refused() {
    let (workspace, name) = (stored(), format!("{RUN}/run.json"));
    let original = read_json(workspace.path(&name));
    for (pointer, value, cause) in [
        ("/units", json!(u64::MAX), "units"),
        ("/unit", json!(3), "units"),
        ("/unknowns/stdin/unknown/end", json!(1u64 << 40), "size"),
        ("/unknowns/stdin/unknown/start", json!(65), "size"),
        ("/unknowns/args", json!([u64::MAX]), "size"),
        ("/unknowns/files", json!([["../name", 1]]), "name"),
        ("/template/args", json!([]), "args"),
    ] {
        workspace.write(&name, changed(&original, pointer, value));
        assert_run_is_refused(&workspace, cause);
    }
}

#[test]
fn a_damaged_summary_of_a_folder_without_a_run_is_refused() {
    let (workspace, name) = (stored(), format!("{OLD}/summary.json"));
    let original = read_json(workspace.path(&name));
    for text in [
        "{".to_owned(),
        "[]".to_owned(),
        changed(&original, "/complete", json!(false)),
        changed(&original, "/queries/svi", json!(u64::MAX)),
    ] {
        workspace.write(&name, text);
        let outcome = workspace.rvase(&["report", OLD, "--program", &example("password")], b"");
        outcome.assert_refused("summary.json is damaged");
    }
}

#[test]
fn a_fifo_in_place_of_a_file_is_not_waited_for() {
    for (folder, name, command) in [
        (RUN, "run.json", "report"),
        (RUN, "checkpoint", "report"),
        ("stored/test-format-1", "test.json", "replay"),
        ("stored/test-format-1", "stdin", "replay"),
    ] {
        let (workspace, path) = (stored(), format!("{folder}/{name}"));
        fs::remove_file(workspace.path(&path)).unwrap();
        workspace.execute("mkfifo", &[&path], b"");
        workspace.rvase(&[command, folder], b"").assert_refused("not a regular file");
    }
}
