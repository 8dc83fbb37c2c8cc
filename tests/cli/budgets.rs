//! Spending a budget, or an interrupt, ends cleanly with the results so far.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::expect::{STATIC, build, example, read_json};
use crate::support::{Exploration, Workspace};

#[test]
fn max_time_ends_an_endless_search() {
    let found = Workspace::new().explore(&example("spin"), "--max-time 0.2");
    assert_eq!((found.reasons(), found.is_complete()), (vec!["max-time"], false));
}

#[test]
fn max_time_ends_a_long_solver_call() {
    let (workspace, program) = build(STATIC, "inputs.c");
    let options = "--sym-stdin 8 --solver baseline --solver-timeout 1h --max-time 0.3 -- factors";
    workspace.explore(&program, options).assert_unknown("max-time");
}

#[test]
fn max_steps_gives_up_one_path_and_keeps_the_others() {
    let found = Workspace::new().explore(&example("spin"), "--max-steps 5000 --search dfs");
    found.only_finding("invalid-access");
    assert_eq!((found.reasons(), found.is_complete()), (vec!["max-steps"], false));
}

#[test]
fn max_memory_stops_a_program_that_fills_memory() {
    let (workspace, program) = build(STATIC, "hostile.c");
    workspace.explore(&program, "--max-memory 100 -- fills_memory").assert_unknown("max-memory");
}

#[test]
fn max_memory_stops_states_terms_and_heap_blocks() {
    let (workspace, program) = build(&format!("{STATIC} -O1"), "deep.c");
    for options in [
        "--sym-stdin 300 --all-paths --search bfs -- forks",
        "-- hashes_and_forgets 1000000000",
        "-- allocates",
    ] {
        let found = workspace.explore(&program, &format!("--max-memory 64 {options}"));
        assert_eq!(found.reasons(), ["max-memory"], "{options}");
    }
    assert_eq!(workspace.fuzz(&program, "--max-memory 64 -- allocates").reasons(), ["max-memory"]);
    let args =
        ["run", &program, "--check", "heap-overflow", "--max-memory", "64", "--", "allocates"];
    let outcome = workspace.rvase(&args, b"");
    assert!(outcome.code == 1 && outcome.stderr.contains("max-memory"), "{outcome:?}");
}

/// Its gates alone would take more memory than the run has.
#[test]
fn a_solver_timeout_stops_a_question_while_it_is_turned_into_gates() {
    let (workspace, program) = build(&format!("{STATIC} -O1"), "deep.c");
    let options = "--solver-timeout 0.1 --max-memory 1000 --loops off -- divides 5000";
    assert_eq!(workspace.explore(&program, options).reasons(), ["solver-timeout"]);
}

#[test]
fn a_question_that_the_end_of_a_run_cuts_short_is_asked_again_on_resuming() {
    let (workspace, program) = build(&format!("{STATIC} -O1"), "deep.c");
    let stopped = workspace.explore(&program, "--max-memory 64 -- divides 5000");
    assert_eq!(stopped.reasons(), ["max-memory"]);
    let resume = format!("explore --resume {} --max-time 0.3", stopped.out.display());
    let resumed = Exploration { summary: workspace.json(&resume), out: stopped.out };
    assert_eq!(resumed.reasons(), ["max-time"]);
}

#[test]
fn a_thread_that_does_not_stop_in_time_loses_no_finding() {
    let (workspace, program) = build(&format!("{STATIC} -O1"), "deep.c");
    let found = workspace.explore(&program, "--max-time 1 -- chases 1000000");
    let summary = workspace.json(&format!("report {}", found.out.display()));
    let reported = Exploration { summary, out: found.out.clone() };
    assert_eq!((reported.kinds(), reported.reasons()), (found.kinds(), vec!["unexplored"]));
}

#[test]
fn a_solver_timeout_is_never_safe() {
    let (workspace, program) = build(STATIC, "inputs.c");
    let options = "--sym-stdin 8 --solver baseline --solver-timeout 0.05 -- factors";
    workspace.explore(&program, options).assert_unknown("solver-timeout");
}

#[test]
fn an_interrupt_keeps_the_results() {
    for signal in ["INT", "TERM"] {
        let workspace = Workspace::new();
        let out = workspace.path("out");
        let mut child = Command::new(env!("CARGO_BIN_EXE_rvase"))
            .args(["explore", &example("spin"), "--max-time", "600", "--out"])
            .arg(&out)
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().starts_with("found")));
        workspace.execute("sh", &["-c", &format!("kill -{signal} {}", child.id())], b"");
        assert_eq!(child.wait().unwrap().code(), Some(0));

        let found = Exploration { summary: read_json(out.join("summary.json")), out };
        assert_eq!(found.reasons(), ["interrupted"]);
        assert_eq!(found.input(found.only_finding("invalid-access"), "stdin")[0], b'*');
    }
}

/// Boolector cannot invert the hash, and would try for longer than the run lasts.
#[test]
fn a_hard_question_hides_neither_a_bug_behind_it_nor_a_seed_that_crashes() {
    let text = "#include <unistd.h>
        int main(void) {
            static unsigned char bytes[64];
            unsigned long a = 7, b = 11;
            read(0, bytes, sizeof bytes);
            for (int i = 0; i < 64; i++)
                a = (a ^ bytes[i] ^ b >> 31) * 0x100000001b3, b = (b + a) * (a >> 29 | 1);
            if (a == 0x1234567812345678 && b == 5)
                return 1;
            return 100 / (bytes[0] - 'A');
        }";
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "a.c", text);
    workspace.write("seeds/1", [b'B'; 64]);
    workspace.write("seeds/2", [b'A'; 64]);
    for options in ["", "--seeds seeds --all-paths"] {
        let budgets = "--exit-on-error --solver-timeout 1h --max-time 120";
        workspace
            .explore(&program, &format!("{budgets} {options}"))
            .only_finding("division-by-zero");
    }
}
