//! A guest harms nothing, and ends with a clear outcome.

use std::fs;
use std::os::unix::fs::symlink;

use crate::expect::{ABORTED, STATIC, build};
use crate::support::{RVASE, Workspace};

/// A folder `granted` with a file and links in it, beside a file `secret`.
fn with_granted_folder() -> (Workspace, String) {
    let (workspace, program) = build(STATIC, "hostile.c");
    for name in ["granted/public", "granted-too/secret", "secret"] {
        workspace.write(name, "host");
    }
    for (target, link) in [("../secret", "link"), ("..", "up"), ("../new", "dangling")] {
        symlink(target, workspace.path("granted").join(link)).unwrap();
    }
    (workspace, program)
}

fn ways_out(workspace: &Workspace, name: &str) -> Vec<String> {
    let absolute = workspace.path("").display().to_string();
    ["", "../", "granted/../", "granted/up/", "up/", "granted-too/", &absolute]
        .map(|prefix| format!("{prefix}{name}"))
        .into()
}

#[test]
fn only_granted_files_can_be_read() {
    let (workspace, program) = with_granted_folder();
    let run = |path: &str| {
        workspace.rvase(&["run", &program, "--dir", "granted", "--", "reads", path], b"").code
    };
    let explore =
        |path: &str| workspace.explore(&program, &format!("--dir granted -- reads {path}"));
    workspace.explore(&program, "-- reads granted/public").assert_safe();
    explore("granted/public").only_finding("abort");
    assert_eq!(run("granted/public"), ABORTED);
    for path in ways_out(&workspace, "secret").iter().map(String::as_str).chain(["granted/link"]) {
        explore(path).assert_safe();
        assert_eq!(run(path), 0, "{path}");
    }
}

#[test]
fn a_run_changes_files_only_beneath_its_folder() {
    let (workspace, program) = with_granted_folder();
    let run = |action: &str, path: &str| {
        workspace.rvase(&["run", &program, "--dir", "granted", "--", action, path], b"").code
    };
    assert_eq!(run("writes", "granted/made"), 0);
    assert_eq!(fs::read(workspace.path("granted/made")).unwrap(), b"guest");
    assert_eq!(run("removes", "granted/made"), 0);
    assert!(!workspace.path("granted/made").exists());

    let links = vec!["granted/link".to_owned(), "granted/dangling".to_owned()];
    for path in [ways_out(&workspace, "secret"), ways_out(&workspace, "new"), links].concat() {
        run("writes", &path);
        run("removes", &path);
        for secret in ["secret", "granted-too/secret"] {
            assert_eq!(fs::read(workspace.path(secret)).unwrap(), b"host", "{path}");
        }
    }
    assert!(!workspace.path("new").exists());
}

#[test]
fn exploration_and_replay_never_write_to_the_host() {
    let (workspace, program) = with_granted_folder();
    for action in ["writes granted/public", "writes granted/made", "removes granted/public"] {
        let found = workspace.explore(&program, &format!("--dir granted --tests all -- {action}"));
        found.assert_safe();
        assert_eq!(workspace.rvase(&["replay", found.tests()[0].to_str().unwrap()], b"").code, 0);
        assert_eq!(fs::read(workspace.path("granted/public")).unwrap(), b"host");
        assert!(!workspace.path("granted/made").exists());
    }
}

#[test]
fn mapping_a_terabyte_costs_no_memory() {
    let (workspace, program) = build(STATIC, "hostile.c");
    workspace.explore(&program, "--max-memory 100 -- maps_a_terabyte").assert_safe();
}

#[test]
fn filling_memory_or_a_file_ends_at_the_memory_budget() {
    let (workspace, program) = build(STATIC, "hostile.c");
    workspace.explore(&program, "--max-memory 50 -- fills_a_file").assert_unknown("max-memory");
    assert!(!workspace.path("large").exists());
    let outcome =
        workspace.rvase(&["run", &program, "--max-memory", "50", "--", "fills_memory"], b"");
    assert!(outcome.code == 1 && outcome.stderr.contains("max-memory"), "{outcome:?}");
}

#[test]
fn endless_printing_is_not_shown_and_ends_at_a_budget() {
    let (workspace, program) = build(STATIC, "hostile.c");
    workspace
        .explore(&program, "--max-steps 200000 -- prints_for_ever")
        .assert_unknown("max-steps");
}

#[test]
fn endless_printing_in_a_run_ends_when_its_reader_leaves() {
    let (workspace, program) = build(STATIC, "hostile.c");
    let script = r#"{ "$0" run "$1" -- prints_for_ever; echo $? >&2; } | head -n 1"#;
    let outcome =
        workspace.execute("sh", &["-c", script, env!("CARGO_BIN_EXE_rvase"), &program], b"");
    let killed_by_sigpipe = format!("{}\n", 128 + 13);
    assert_eq!((outcome.text(), outcome.stderr), ("more\n".to_owned(), killed_by_sigpipe));
}

#[test]
fn the_solvers_take_no_options_from_the_environment() {
    let workspace = Workspace::new();
    let source = "int main(void) { unsigned a[2]; read(0, a, 8);
        if (a[0] > 1 && a[1] > 1 && a[0] < 65536 && a[1] < 65536 && a[0] * a[1] == 1022117) abort(); }";
    let program = workspace.compile_text(STATIC, "a.c", source);
    let tests_with = |out: &str, variables: &[&str]| {
        let options = ["--json", "--sym-stdin", "8", "--solver", "baseline", "--tests", "all"];
        let command = [variables, &[RVASE, "explore", &program, "--out", out], &options].concat();
        let outcome = workspace.execute("env", &command, b"");
        let summary: serde_json::Value = serde_json::from_slice(&outcome.stdout).unwrap();
        assert!(summary["verdict"] == "bugs" && summary["queries"]["smt"] != 0, "{outcome:?}");
        let input = |test| std::fs::read(workspace.path(format!("{out}/tests/{test:06}/stdin")));
        (1..).map_while(|test| input(test).ok()).collect::<Vec<_>>()
    };
    let variables = [
        "BTORVERBOSITY=2",
        "BTORAPITRACE=trace",
        "BTORENGINE=3",
        "CADICAL_PHASE=0",
        "CADICAL_FORCEPHASE=1",
        "CADICAL_LUCKY=0",
        "CADICAL_API_TRACE=trace",
    ];
    assert_eq!(tests_with("set", &variables), tests_with("plain", &[]));
    assert!(!workspace.path("trace").exists());
}
