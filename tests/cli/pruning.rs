//! Pruning of redundant states: `--prune on`.

use crate::expect::{STATIC, build, marks};

#[test]
fn no_kind_of_dependence_is_overlooked() {
    for flags in ["-O0 -DSIDE=0", "-O0 -DSIDE=1", "-O2 -DSIDE=0", "-O2 -DSIDE=1"] {
        let (workspace, program) = build(&format!("{STATIC} {flags}"), "pruning/dependences.c");
        let whole = workspace.explore(&program, "--sym-stdin 6 --all-paths");
        for search in ["dfs", "coverage", "random-path --jobs 2"] {
            let options = format!("--sym-stdin 6 --all-paths --prune on --search {search}");
            let found = workspace.explore(&program, &options);
            assert_eq!(found.marks(), marks("pruning/dependences.c"), "{flags} {search}");
            assert_eq!(found.summary["coverage"], whole.summary["coverage"], "{flags} {search}");
            assert!(found.is_complete());
            assert!(search != "dfs" || found.count("/paths") < whole.count("/paths"));
        }
    }
}

#[test]
fn a_branch_stops_being_relevant_once_its_arms_are_covered() {
    for flags in ["-O0", "-O1"] {
        let (workspace, program) = build(&format!("{STATIC} {flags}"), "pruning/counter.c");
        let found =
            workspace.explore(&program, "--sym-stdin 40 --all-paths --prune on --max-time 300");
        found.assert_safe();
        assert!(found.count("/paths") + found.count("/pruning/pruned") < 1000, "of 2^40");
    }
}

#[test]
fn under_another_search_than_depth_first_a_prover_beside_it_prunes() {
    let (workspace, program) = build(&format!("{STATIC} -O2"), "cases/prune_irrelevant_safe.c");
    let found = workspace.explore(&program, "--sym-stdin 52 --merge off --prune on --max-time 300");
    found.assert_safe();
    assert!(found.count("/pruning/pruned") > 0 && found.count("/pruning/bytes") > 0);
}

#[test]
fn past_its_memory_bound_pruning_stops_following_and_loses_nothing() {
    let (workspace, program) = build(&format!("{STATIC} -O0"), "pruning/long.c");
    let explore = |memory| {
        let options = format!("--sym-stdin 4 --all-paths --prune on --max-memory {memory}");
        let found = workspace.explore(&program, &options);
        found.only_finding("abort");
        assert!(found.is_complete(), "{:#}", found.summary);
        (found.count("/instructions"), found.count("/pruning/bytes"))
    };
    let (roomy, tight) = (explore(4096), explore(96));
    assert!(tight.0 > roomy.0 && tight.1 < 32 << 20, "{roomy:?} {tight:?}");
}

#[test]
fn paths_that_were_only_sampled_prune_nothing() {
    for side in [0, 1] {
        let (workspace, program) = build(&format!("{STATIC} -DSIDE={side}"), "pruning/sampled.c");
        workspace.explore(&program, "--sym-stdin 6 --all-paths --prune on").only_finding("abort");
    }
}
