//! `rvase fuzz`, seeds, and AFL++.

use std::fs;

use crate::expect::{STATIC, build, example, marks, source};
use crate::support::Workspace;

/// With its seed in `seeds`.
fn chunks() -> (Workspace, String) {
    let (workspace, program) = build(&format!("{STATIC} -O1"), "chunks.c");
    let seed = workspace.qemu(&[&program, "seed"], b"").stdout;
    assert_eq!(seed.len(), 4096);
    workspace.write("seeds/valid", seed);
    (workspace, program)
}

#[test]
fn solving_from_a_long_seed_gets_past_a_magic_number_and_a_checksum() {
    let (workspace, program) = chunks();
    let options = "--seeds seeds --exit-on-error --max-time 300";
    for (found, input) in [
        (workspace.fuzz(&program, options), "stdin"),
        (workspace.fuzz(&program, &format!("{options} -- @@")), "files/input"),
        (workspace.explore(&program, options), "stdin"),
    ] {
        assert_eq!(found.marks(), marks("chunks.c"), "{:#}", found.summary);
        let finding = found.only_finding("heap-overflow");
        assert!(found.input(finding, input).windows(4).any(|word| word == b"paLz"));
        assert_eq!(workspace.rvase(&["replay", &found.test_of(finding)], b"").code, 0);
    }
}

#[test]
fn mutation_alone_asks_nothing_and_is_never_safe() {
    let (workspace, program) = chunks();
    let found = workspace.fuzz(&program, "--seeds seeds --solve off --max-time 0.5");
    found.assert_unknown("max-time");
    assert!(found.count("/queries/total") == 0 && found.count("/fuzzing/executions") > 0);
}

#[test]
fn a_crash_is_reported_once_with_its_shortest_input() {
    let workspace = Workspace::new();
    workspace.write("seeds/a", "open, and much that does not matter");
    workspace.write("seeds/b", "open again");
    let found = workspace.fuzz(&example("password"), "--seeds seeds --max-time 1 --jobs 2");
    assert_eq!(found.input(found.only_finding("invalid-access"), "stdin"), b"open");
}

#[test]
fn one_run_leaves_nothing_behind_for_the_next() {
    let text = r#"
        #include <stdio.h>
        #include <stdlib.h>
        static int runs;
        int main(void) {
          char *block = calloc(4, 1);
          int byte = getchar();
          if (runs++ || block[byte & 3]++ || ftell(stdin) > 1) abort();
          free(block);
          return byte == 'x' ? *block : 0;
        }"#;
    let workspace = Workspace::new();
    let found = workspace.fuzz(&workspace.compile_text(STATIC, "once.c", text), "--max-time 1");
    assert_eq!(found.input(found.only_finding("use-after-free"), "stdin"), b"x");
    assert_eq!(found.reasons(), ["max-time"]);
}

#[test]
fn a_fuzzer_is_resumed_with_its_corpus_and_findings() {
    let workspace = Workspace::new();
    let first = workspace.json(&format!("fuzz {} --exit-on-error --out out", example("password")));
    let second = workspace.json("fuzz --resume out --max-time 0.1");
    assert!(first["verdict"] == "bugs" && second["findings"] == first["findings"], "{second:#}");
    let corpus = |summary: &serde_json::Value| summary["fuzzing"]["corpus"].as_u64().unwrap();
    assert!(corpus(&second) >= corpus(&first) && corpus(&first) > 1);
}

#[test]
fn seeds_change_the_order_of_an_exploration_and_not_its_paths() {
    let (workspace, program) = (Workspace::new(), example("password"));
    workspace.write("seeds/a", "opem");
    workspace.write("seeds/b", "zzzz");
    let paths = |options| workspace.explore(&program, options).count("/paths");
    assert_eq!(paths("--all-paths --seeds seeds"), paths("--all-paths --sym-stdin 4"));
    workspace.write("seeds/0", "open");
    assert_eq!(paths("--all-paths --seeds seeds --exit-on-error"), 0, "the seed is run first");
}

#[test]
fn afl_and_rvase_take_each_others_inputs() {
    let (workspace, program) = chunks();
    workspace.execute("afl-clang-fast", &["-O1", &source("chunks.c"), "-o", "native"], b"");
    let afl = |seeds: &str, runs: u32| {
        let settings = "AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 AFL_NO_UI=1 \
                        AFL_NO_AFFINITY=1 AFL_IMPORT_FIRST=1";
        let command =
            format!("{settings} afl-fuzz -M main -i {seeds} -o sync -E {runs} -- ./native");
        let outcome =
            workspace.execute("env", &command.split_whitespace().collect::<Vec<_>>(), b"");
        assert_eq!(outcome.code, 0, "{}", outcome.text());
    };
    afl("seeds", 1);
    // With no seed of its own, only AFL++'s queue can lead it to the bug.
    workspace
        .fuzz(&program, "--afl-sync sync --exit-on-error --max-time 300")
        .only_finding("heap-overflow");
    afl("-", 3000);
    let queue =
        fs::read_dir(workspace.path("sync/main/queue")).unwrap().map(|it| it.unwrap().path());
    let imported: Vec<_> = queue.filter(|it| it.to_string_lossy().contains("sync:rvase")).collect();
    assert!(
        imported.iter().any(|it| fs::read(it).unwrap().windows(4).any(|word| word == b"paLz")),
        "{imported:?}"
    );
}

#[test]
fn bad_seeds_and_options_are_refused() {
    let (workspace, program) = (Workspace::new(), example("password"));
    workspace.write("large/seed", vec![0; 2 << 20]);
    for (option, value, cause) in [
        ("--seeds", "missing", "missing"),
        ("--seeds", "large", "1 MiB"),
        ("--sym-arg", "4", "explore"),
    ] {
        workspace.rvase(&["fuzz", &program, option, value], b"").assert_refused(cause);
    }
}

#[test]
fn a_resumed_fuzzer_keeps_room_for_its_seeds() {
    let workspace = Workspace::new();
    workspace.write("seeds/long", [b'a'; 20_000]);
    let first = workspace.fuzz(&example("password"), "--seeds seeds --max-time 0.1");
    let resumed = workspace.json(&format!("fuzz --resume {} --max-time 0.1", first.out.display()));
    assert!(resumed["scope"]["stdin"][1].as_u64() >= Some(20_000), "{resumed:#}");
    assert_eq!(resumed["scope"], first.summary["scope"]);
}

#[test]
fn a_limit_on_the_length_is_kept_to() {
    let workspace = Workspace::new();
    workspace.write("seeds/full", [b'a'; 16]);
    let found =
        workspace.fuzz(&example("password"), "--seeds seeds --max-length 16 --max-time 0.1");
    assert_eq!(found.count("/scope/stdin/1"), 16);
}

#[test]
fn an_endless_recursion_is_not_taken_for_a_hang() {
    let text = "int getchar(void);
        int dive(int c) { for (volatile int i = 0; i < 8; i++); return c < 128 ? 0 : 1 + dive(c); }
        int main(void) { return dive(getchar()); }";
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "a.c", text);
    let options = "--solve off --max-length 1 --exit-on-error --max-time 300";
    workspace.fuzz(&program, options).only_finding("stack-overflow");
}
