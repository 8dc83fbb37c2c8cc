//! `--seeds`: which files are taken, and that each is run.

use std::os::unix::fs::symlink;

use crate::expect::STATIC;
use crate::support::Workspace;

/// Aborts on a file of three bytes, after some work if the first is `s`. Never ends after an `l`.
const THREE_BYTES: &str = r#"#include <fcntl.h>
    #include <stdlib.h>
    #include <unistd.h>
    int main(int argc, char **argv) {
        char bytes[16];
        int length = read(argc > 1 && argv[1][0] == 'i' ? open(argv[1], O_RDONLY) : 0, bytes, 16);
        if (length != 3) return 0;
        if (bytes[0] == 's') for (volatile int i = 0; i < 10000000; i++) {}
        if (bytes[0] == 'l') for (volatile long i = 0;; i++) {}
        abort();
    }"#;

fn with_seeds(seeds: &[(&str, &str)]) -> (Workspace, String) {
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "a.c", THREE_BYTES);
    seeds.iter().for_each(|(name, bytes)| workspace.write(&format!("seeds/{name}"), bytes));
    (workspace, program)
}

#[test]
fn a_seed_is_run_whatever_its_length_and_the_other_inputs() {
    let (workspace, program) = with_seeds(&[("a", "longer"), ("b", "abc")]);
    for (options, name) in [
        ("-- @@", "files/input"),
        ("--sym-file in:2 --sym-file other:2 --sym-stdin 1 -- @@", "files/in"),
        ("--sym-stdin 5", "stdin"),
        ("--sym-stdin 5 --sym-arg 0 --jobs 2", "stdin"),
    ] {
        let found = workspace.explore(&program, &format!("--seeds seeds {options}"));
        let finding = found.only_finding("abort");
        assert_eq!(found.input(finding, name), b"abc", "{options}");
        assert_eq!(workspace.rvase(&["replay", &found.test_of(finding)], b"").code, 0);
    }
}

#[test]
fn a_slow_seed_is_waited_for_and_an_endless_one_rules_out_safe() {
    let (workspace, program) = with_seeds(&[("a", "longer"), ("b", "slo")]);
    workspace.explore(&program, "--seeds seeds -- @@").only_finding("abort");
    workspace.write("seeds/b", "loo");
    workspace.explore(&program, "--seeds seeds --max-steps 1M -- @@").assert_unknown("max-steps");
}

#[test]
fn a_seed_that_a_stop_leaves_over_is_run_after_it() {
    let (workspace, program) = with_seeds(&[("a", "longer"), ("b", "loo"), ("c", "abc")]);
    let options = "--seeds seeds --max-steps 200M --max-time 1ms --out out";
    let first = workspace.json(&format!("explore {program} {options} -- @@"));
    assert_eq!(first["verdict"], "unknown");
    std::fs::remove_dir_all(workspace.path("seeds")).unwrap();
    assert_eq!(workspace.json("explore --resume out")["verdict"], "bugs");
}

#[test]
fn seeds_are_taken_from_subfolders_and_what_is_left_out_is_named() {
    let (workspace, program) = with_seeds(&[("a", "longer"), (".state/b", "abc")]);
    symlink("..", workspace.path("seeds/.state/up")).unwrap();
    symlink(".", workspace.path("seeds/again")).unwrap();
    symlink("/dev/zero", workspace.path("seeds/endless")).unwrap();
    let outcome = workspace.rvase(&["explore", &program, "--seeds", "seeds", "--", "@@"], b"");
    assert!(outcome.text().starts_with("safe"), "{outcome:?}");
    assert!(["seeds/.state", "seeds/endless"].iter().all(|name| outcome.stderr.contains(name)));

    workspace.write("seeds/deep/er/b", "abc");
    workspace.explore(&program, "--seeds seeds -- @@").only_finding("abort");
    let options = "--seeds seeds --solve off --exit-on-error --max-time 300 -- @@";
    workspace.fuzz(&program, options).only_finding("abort");
}

#[test]
fn an_endless_or_huge_input_is_refused_within_the_memory_budget() {
    let (workspace, program) = with_seeds(&[]);
    (0..8).for_each(|name| workspace.write(&format!("seeds/{name}"), vec![0; 1 << 20]));
    for (option, path, cause) in [
        ("--stdin", "/dev/zero", "--max-memory"),
        ("--seeds", "/dev/zero", "not a regular file"),
        ("--seeds", "seeds", "--max-memory"),
    ] {
        let args = ["explore", &program, "--max-memory", "64", option, path];
        workspace.rvase(&args, b"").assert_refused(cause);
    }
}
