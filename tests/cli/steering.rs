//! How soon the search comes to a bug, counted in paths. These tests rest on the order of paths, which
//! `RVASE_STRESS_COLLECTOR` changes.

use crate::expect::{STATIC, build};

#[test]
fn each_target_of_a_jump_table_costs_about_one_path() {
    let (workspace, program) = build(&format!("{STATIC} -O1"), "switch.c");
    for seed in 0..3 {
        let alone = "--merge off --prune off --fuzz off --exit-on-error";
        let found = workspace.explore(&program, &format!("--sym-stdin 32 {alone} --seed {seed}"));
        found.only_finding("abort");
        assert!(found.count("/paths") < 2 * 96, "{seed}");
    }
}

#[test]
fn states_that_differ_in_what_uncovered_code_depends_on_go_first() {
    let (workspace, program) = build(&format!("{STATIC} -O0"), "pruning/dials.c");
    let alone = "--sym-stdin 24 --merge off --fuzz off --loops off --exit-on-error --max-time 120";
    for options in ["--seed 0", "--seed 1", "--seed 0 --prune on", "--seed 1 --prune on"] {
        let found = workspace.explore(&program, &format!("{alone} {options}"));
        found.only_finding("abort");
        // With `--prune off` both seeds need over 40,000.
        assert!(
            found.count("/paths") < 10_000 && found.count("/pruning/deferred") > 0,
            "{options}"
        );
    }
}
