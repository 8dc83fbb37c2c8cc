//! What the guest sees of files, and what the user is told about it.

use std::fs;

use crate::expect::{STATIC, build};
use crate::support::{RVASE, Workspace};

fn with_file() -> (Workspace, String) {
    let (workspace, program) = build(STATIC, "files.c");
    workspace.write("data/in", "host");
    (workspace, program)
}

#[test]
fn rmdir_leaves_a_file_alone() {
    const NOT_A_FOLDER: i32 = 20;
    let (workspace, program) = with_file();
    let args = ["run", &program, "--dir", ".", "--", "removes_a_folder", "data/in"];
    assert_eq!(workspace.rvase(&args, b"").code, NOT_A_FOLDER);
    assert!(workspace.path("data/in").is_file());
}

#[test]
fn a_note_names_a_hidden_file_and_the_option_that_shows_it() {
    let (workspace, program) = with_file();
    let notes = |name| workspace.rvase(&["run", &program, "--", "opens", name], b"").stderr;
    assert!(notes("data/in").contains("data/in, which it cannot see; pass --dir data\n"));
    assert_eq!(notes("data/missing"), "");
    let explored = workspace.rvase(&["explore", &program, "--", "opens", "data/in"], b"");
    assert!((explored.text() + &explored.stderr).contains("pass --dir data"), "{explored:?}");
    workspace.explore(&program, "--dir data -- opens data/in").only_finding("abort");
}

#[test]
fn a_path_is_also_read_relative_to_a_granted_folder() {
    let (workspace, program) = with_file();
    for path in ["in", "/in", workspace.path("data/in").to_str().unwrap()] {
        workspace.explore(&program, &format!("--dir data -- opens {path}")).only_finding("abort");
    }
}

#[test]
fn an_unknown_name_finds_a_granted_file_and_replays_from_anywhere() {
    let (workspace, program) = with_file();
    let found = workspace.explore(&program, "--dir . --sym-arg 7 --exit-on-error -- opens_a_file");
    let finding = found.only_finding("abort");
    assert!(found.input(finding, "arg1").ends_with(b"in"));
    assert_eq!(Workspace::new().rvase(&["replay", &found.test_of(finding)], b"").code, 0);
}

#[test]
fn unknown_names_are_explored_to_the_end() {
    let (workspace, program) = with_file();
    let options = "--sym-arg 3 --sym-arg 3 -- creates_one_and_finds_another";
    workspace.explore(&program, options).assert_safe();
}

#[test]
fn a_hole_costs_nothing() {
    let (workspace, program) = with_file();
    let found = workspace.explore(&program, "--sym-stdin 1 --max-memory 200 -- writes_far_apart");
    assert_eq!(found.input(found.only_finding("abort"), "stdin"), b"x");
}

#[test]
fn a_run_keeps_what_was_written_to_a_shared_mapping() {
    let (workspace, program) = with_file();
    let args = ["run", &program, "--dir", ".", "--", "writes_through_a_mapping", "data/in"];
    assert_eq!(workspace.rvase(&args, b"").code, 0);
    assert_eq!(fs::read(workspace.path("data/in")).unwrap(), b"post");
}

#[test]
fn a_run_seeks_in_its_stdin_but_gets_no_further_through_it() {
    let (workspace, program) = with_file();
    workspace.write("data/secret", "");
    let shell = |script| workspace.execute("sh", &["-c", script, RVASE, &program], b"");
    let seeks = r#"{ "$0" run "$1" -- prints_the_end_of_stdin; cat; } < data/in"#;
    assert_eq!(shell(seeks).text(), "ohst");
    for script in [
        r#""$0" run "$1" -- changes_its_stdin < data/in"#,
        r#""$0" run "$1" -- looks_into_stdin < data"#,
    ] {
        assert!(shell(script).stderr.contains("standard stream"), "{script}");
    }
}
