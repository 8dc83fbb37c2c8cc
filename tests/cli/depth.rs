//! However deep a program makes its terms or its calls, the path ends by a stated limit.

use crate::expect::{STATIC, build};
use crate::support::Workspace;

fn deep() -> (Workspace, String) {
    build(&format!("{STATIC} -O1"), "deep.c")
}

#[test]
fn a_decision_on_a_term_past_the_limit_ends_the_path() {
    let (workspace, program) = deep();
    workspace.explore(&program, "-- peels 510000").assert_unknown("term-depth");
}

#[test]
fn a_term_past_the_limit_does_no_harm_while_nothing_depends_on_it() {
    let (workspace, program) = deep();
    let found = workspace.explore(&program, "-- hashes_and_forgets 350000");
    found.only_finding("abort");
    assert!(found.is_complete());
}

#[test]
fn calls_that_never_return_are_followed_up_to_the_limit() {
    let (workspace, program) = deep();
    workspace.explore(&program, "-- calls_without_returning 1000000").only_finding("abort");
    workspace.explore(&program, "-- calls_without_returning 1100000").assert_unknown("call-depth");
}
