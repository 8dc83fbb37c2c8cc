//! Closing loops: proofs about endless paths, and bugs that no proof may pass by.

use crate::expect::{STATIC, build};
use crate::support::{RVASE, Workspace};

#[test]
fn loops_with_no_end_are_proved_safe() {
    let all = ["protocol", "counted", "two_ways_round"];
    for (flags, jobs, scenarios) in [("-O0", 1, &all[..]), ("-O2", 2, &all[..2])] {
        let (workspace, program) = build(&format!("{STATIC} {flags}"), "endless.c");
        for scenario in scenarios {
            let options = format!("--max-time 60 --jobs {jobs} -- {scenario}");
            let found = workspace.explore(&program, &options);
            found.assert_safe();
            assert!(
                found.count("/loops/repeated") + found.count("/loops/closed") > 0,
                "{scenario}"
            );
        }
        workspace
            .explore(&program, "--max-time 0.2 --loops off -- protocol")
            .assert_unknown("max-time");
    }
}

#[test]
fn a_bug_after_a_million_turns_takes_no_fork_for_each() {
    let (workspace, program) = build(STATIC, "endless.c");
    let found = workspace.explore(&program, "--max-time 60 --exit-on-error --fuzz off -- late_bug");
    let values = found.input(found.only_finding("abort"), "values");
    assert!(values == 1_000_000u64.to_le_bytes() && found.count("/queries/total") < 1_000_000);
}

#[test]
fn a_sum_that_is_wrong_for_every_large_count_is_found_by_a_long_replay() {
    let text = "#include <stdlib.h>\n#include <unistd.h>\nint main(void) {
        unsigned n, sum = 0; read(0, &n, 4); n >>= 1;
        for (unsigned at = 0; at < n; at++) sum += 3 * at;
        if (sum != 3 * n * (n - 1) / 2) abort(); }";
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "sum.c", text);
    let found =
        workspace.explore(&program, "--sym-stdin 4 --max-time 60 --exit-on-error --fuzz off");
    found.only_finding("abort");
    // The first count that fails is 37,838.
    assert!(found.count("/paths") < 30_000, "{:#}", found.summary);
}

#[test]
fn a_scan_of_unknown_bytes_goes_on_where_it_has_forked() {
    let text = "#include <string.h>\n#include <unistd.h>\nchar a[3001], b[8] = \"ab\";\n\
                int main(void) { read(0, a, 3000); if (strlen(a) == 2999) return *(int *)strlen(b + 2); }";
    let workspace = Workspace::new();
    let found = workspace
        .explore(&workspace.compile_text(STATIC, "a.c", text), "--sym-stdin 3000 --all-paths");
    let input = found.input(found.only_finding("invalid-access"), "stdin");
    assert_eq!(
        (found.count("/paths"), input.iter().position(|&byte| byte == 0)),
        (3001, Some(2999))
    );
}

/// Another strategy may find the bug first, so the log must tell.
#[test]
fn the_closer_proves_nothing_of_a_loop_with_a_bug() {
    let (workspace, program) = build(STATIC, "endless.c");
    for scenario in ["hidden_use", "creeping_index", "written_late"] {
        let options = "--all-paths --loops on --max-time 0.7 --log=turns,loops --";
        let words = ["RVASE_STRESS_TEAM=1", RVASE, "explore", &program].into_iter();
        let words: Vec<_> = words.chain(options.split(' ')).chain([scenario]).collect();
        let log = workspace.execute("env", &words, b"").stderr;
        assert!(
            log.contains("ends in a finding") || !log.contains("closer has accounted"),
            "{log}"
        );
    }
}

#[test]
fn trial_division_of_an_unknown_number_has_a_path_for_each_prime() {
    let text = "#include <unistd.h>\nint main(void) { unsigned x; read(0, &x, 4);
        for (unsigned n = 2; n < 1000; n++) if (x % n == 0) return 0; return 1; }";
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "primes.c", text);
    let found = workspace.explore(&program, "--sym-stdin 4 --all-paths --max-time 60");
    found.assert_safe();
    assert_eq!(found.count("/paths"), 168 + 1);
}
