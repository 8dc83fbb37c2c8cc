//! State merging. The counts for the paper's examples follow from its text: a branch on unknown
//! values asks two questions, one for each side, and a branch on concrete values asks none.

use crate::expect::{ABORTED, STATIC, build, example, marks, source};
use crate::support::{Exploration, Workspace, repository};

const FREESTANDING: &str = "riscv64-linux-gnu-gcc -O0 -static -nostdlib -mno-relax";

/// Finished paths, merges, active forks and questions.
fn counts(found: &Exploration) -> [u64; 4] {
    ["/paths", "/merging/merges", "/merging/active_forks", "/queries/total"]
        .map(|it| found.count(it))
}

fn paper(name: &str, mode: &str) -> Exploration {
    let (workspace, program) =
        build(&format!("{FREESTANDING} -DEXAMPLE={name}"), "merging/paper.c");
    let found = workspace.explore(&program, &format!("--all-paths --merge {mode}"));
    found.assert_safe();
    found
}

#[test]
fn the_two_arms_of_abs_become_one_state() {
    assert_eq!(counts(&paper("absolute", "off")), [2, 0, 0, 2]);
    assert_eq!(counts(&paper("absolute", "static")), [1, 1, 0, 2]);
    assert_eq!(counts(&paper("absolute", "dynamic")), [1, 1, 0, 2]);
}

#[test]
fn a_flag_that_decides_the_next_branch_is_kept_concrete() {
    assert_eq!(counts(&paper("f1", "off")), [2, 0, 0, 2]);
    // Merged at once, the flag costs a passive fork.
    assert_eq!(counts(&paper("f1", "static")), [1, 2, 0, 4]);
    let dynamic = paper("f1", "dynamic");
    assert_eq!(counts(&dynamic), [1, 1, 0, 2]);
    assert!(dynamic.count("/merging/refusals/deciding") > 0);
}

#[test]
fn paths_merge_after_the_flag_is_used_and_share_the_call_that_follows() {
    assert_eq!(counts(&paper("f2", "off")), [4, 0, 0, 6]);
    assert_eq!(counts(&paper("f2", "static")), [1, 3, 0, 6]);
    assert_eq!(counts(&paper("f2", "dynamic")), [1, 2, 0, 4]);
}

#[test]
fn paths_share_a_call_and_are_then_forked_actively_with_no_query() {
    assert_eq!(counts(&paper("f3", "off")), [4, 0, 0, 6]);
    assert_eq!(counts(&paper("f3", "static")), [1, 3, 0, 6]);
    assert_eq!(counts(&paper("f3", "dynamic")), [1, 3, 1, 4]);
}

#[test]
fn a_member_that_a_later_constraint_rules_out_is_not_forked_off() {
    assert_eq!(counts(&paper("excluded_member", "dynamic")), [2, 2, 0, 7]);
}

#[test]
fn seventy_five_matches_in_a_hundred_bytes_are_found_in_one_state() {
    let workspace = Workspace::new();
    for flags in ["-O0", "-O2", "-O2 -s"] {
        let matches = repository("benches/merging/matches.c");
        let program = workspace.compile(&format!("{STATIC} {flags}"), &matches);
        let found = workspace.explore(&program, "--sym-stdin 100 --merge dynamic --max-time 300");
        let stdin = found.input(found.only_finding("abort"), "stdin");
        assert_eq!(stdin.iter().filter(|&&byte| byte == b'B').count(), 75);
        assert_eq!(workspace.qemu(&[&program], &stdin).code, ABORTED);
        assert!(found.is_complete() && found.count("/paths") == 2, "{:#}", found.summary);
    }
}

#[test]
fn merging_hides_no_bug_that_depends_on_the_path_taken() {
    for flags in ["-O0", "-O2"] {
        let (workspace, program) = build(&format!("{STATIC} {flags}"), "merging/hazards.c");
        for mode in ["static", "dynamic", "dynamic --jobs 2"] {
            let found = workspace.explore(
                &program,
                &format!("--sym-stdin 8 --no-check uninitialized --merge {mode}"),
            );
            assert_eq!(found.marks(), marks("merging/hazards.c"), "{flags} {mode}");
            assert!(found.is_complete() && found.count("/merging/merges") > 0);
            for reason in ["heap", "system"] {
                assert!(found.count(&format!("/merging/refusals/{reason}")) > 0, "{reason}");
            }
        }
    }
}

#[test]
fn paths_that_leave_by_different_tail_calls_merge_at_the_return() {
    let workspace = Workspace::new();
    for flags in ["-O2", "-O2 -s"] {
        let program = workspace.compile(&format!("{STATIC} {flags}"), &source("merging/tail.c"));
        let found = workspace.explore(&program, "--sym-stdin 40 --max-time 300");
        found.only_finding("abort");
        assert!(found.is_complete() && found.count("/paths") <= 4, "{:#}", found.summary);
    }
}

#[test]
fn selfie_binaries_are_merged_too() {
    let found = Workspace::new().explore(&example("outer_product"), "--merge static");
    found.assert_safe();
    assert!(found.count("/paths") < 100, "of 15,625: {:#}", found.summary);
}

#[test]
fn a_merged_value_that_would_have_to_be_sampled_is_explored_unmerged() {
    for flags in ["-O0", "-O2"] {
        let (workspace, program) = build(&format!("{STATIC} {flags}"), "merging/sampled.c");
        for mode in ["static", "dynamic"] {
            let options = format!("--sym-stdin 12 --sym-file U:1 --merge {mode}");
            let found = workspace.explore(&program, &options);
            assert_eq!(found.marks(), marks("merging/sampled.c"), "{flags} {mode}");
            assert!(found.is_complete(), "{:#}", found.summary);
        }
    }
}

#[test]
fn where_merging_hurts_the_unmerged_paths_give_the_verdict() {
    let found = Workspace::new().explore(&example("heap_sort_1"), "--merge dynamic --max-time 300");
    found.assert_safe();
    assert!(found.count("/merging/merges") > 0 && found.count("/paths") >= 275);
}
