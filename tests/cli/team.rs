//! Several strategies on one program: the fuzzer inside `explore`, dives, and the log.

use std::fs;

use crate::expect::{ABORTED, STATIC, example, read_json, source};
use crate::support::Workspace;

/// With these options, no question about floats is answered.
const HELPLESS: &str = "--without floats --solver-timeout 0";

/// It aborts for one in some dozen pairs of the floats in `v`.
fn with_floats(workspace: &Workspace, reading: &str) -> String {
    let text = format!(
        "#include <rvase.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n\
         int main(int count, char **args) {{ float v[2] = {{0}}; {reading}\n\
           float product = (v[0] + 1) * (v[1] + 1); int bits; memcpy(&bits, &product, 4);\n\
           if (product > 1 && product < 1e9 && bits % 7 == 3) abort(); }}"
    );
    workspace.compile_text(STATIC, "floats.c", &text)
}

#[test]
fn the_fuzzer_takes_over_where_exploration_has_had_to_give_up() {
    let workspace = Workspace::new();
    let program = with_floats(&workspace, "fread(v, 4, 2, stdin);");
    let options = &format!("--sym-stdin 8 --max-time 120 --exit-on-error {HELPLESS}");
    workspace.explore(&program, &format!("{options} --fuzz off")).assert_unknown("solver-timeout");
    let found = workspace.explore(&program, options);
    let input = found.input(found.only_finding("abort"), "stdin");
    assert!(input.len() == 8 && !found.is_complete());
    assert_eq!(workspace.qemu(&[&program], &input).code, ABORTED);
}

#[test]
fn the_fuzzer_reaches_every_kind_of_input() {
    for (reading, inputs) in [
        ("strncpy((char *)v, args[1], 8);", "--sym-arg 8"),
        (
            "fread(v, 4, 1, stdin); fread(v + 1, 4, 1, fopen(\"f\", \"r\"));",
            "--sym-stdin 4 --sym-file f:4",
        ),
        ("rvase_bytes(\"v\", v, 8);", ""),
    ] {
        let workspace = Workspace::new();
        let program = with_floats(&workspace, reading);
        let found = workspace
            .explore(&program, &format!("{inputs} --max-time 120 --exit-on-error {HELPLESS}"));
        assert!(found.count("/fuzzing/executions") > 0, "{inputs}");
        let test = found.test_of(found.only_finding("abort"));
        assert_eq!(workspace.rvase(&["replay", &test], b"").code, 0, "{inputs}");
    }
}

#[test]
fn the_fuzzer_keeps_to_the_declared_lengths_and_proves_nothing() {
    let workspace = Workspace::new();
    let reading = "char more[9]; if (fread(more, 1, 9, stdin) != 8) abort();\n\
                   memcpy(v, more, 8); if (v[0] * v[1] > 7) puts(\"more\"); return 0;";
    let found = workspace.explore(
        &with_floats(&workspace, reading),
        &format!("--sym-stdin 8 --max-time 1 {HELPLESS}"),
    );
    assert!(found.summary["verdict"] == "unknown" && found.summary["seconds"].as_f64() > Some(0.9));
}

#[test]
fn a_run_that_no_input_could_take_further_ends_at_once() {
    let workspace = Workspace::new();
    let text = "#include <stdio.h>\n#include <unistd.h>\n\
                int main(void) { if (getchar() == 'x') syscall(280, 0, 0, 0); }";
    let found = workspace.explore(&workspace.compile_text(STATIC, "a.c", text), "--max-time 600");
    found.assert_unknown("unsupported-syscall");
    assert!(found.summary["fuzzing"].is_null());
}

#[test]
fn the_fuzzer_keeps_one_input_for_each_function_that_hangs_and_none_for_a_slow_one() {
    let text = r#"
        #include <stdio.h>
        static volatile long turns;
        void counting(void) { for (;;) turns++; }
        void idling(void) { for (;;) {} }
        void slow(void) { while (turns < 1500000) turns++; __builtin_trap(); }
        int main(void) {
          int byte = getchar();
          if (byte == 'c') counting();
          if (byte == 'i') idling();
          if (byte == 's') slow();
        }"#;
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "a.c", text);
    let fuzz = format!("fuzz {program} --max-length 1 --solve off --max-time 1 --out out");
    let mut summary = workspace.json(&fuzz);
    for _ in 0..60 {
        if summary["fuzzing"]["hangs"] == 2 && summary["verdict"] == "bugs" {
            break;
        }
        summary = workspace.json("fuzz --resume out --max-time 2");
    }
    assert_eq!(summary["findings"][0]["function"], "slow");
    let hangs = fs::read_dir(workspace.path("out/hangs")).unwrap().map(|it| it.unwrap().path());
    let replayed = hangs.inspect(|hang| {
        assert_eq!(workspace.rvase(&["replay", hang.to_str().unwrap()], b"").code, 0)
    });
    let mut inputs: Vec<_> = replayed.map(|hang| fs::read(hang.join("stdin")).unwrap()).collect();
    inputs.sort();
    assert_eq!(inputs, [b"c", b"i"]);
}

#[test]
fn diving_walks_the_same_paths() {
    let workspace = Workspace::new();
    let (program, apart) = (example("min_max"), "--merge off --prune off --skip off --tests none");
    for jobs in ["1", "2"] {
        let words = ["explore", &program, "--json", "--log=paths", "--jobs", jobs];
        let outcome =
            workspace.rvase(&[&words[..], &apart.split(' ').collect::<Vec<_>>()].concat(), b"");
        let summary: serde_json::Value = serde_json::from_slice(&outcome.stdout).unwrap();
        assert!(summary["paths"] == 3u64.pow(9) && summary["complete"] == true, "{summary:#}");
        assert!(outcome.stderr.contains("dive"));
    }
}

#[test]
fn the_log_says_what_was_decided_and_why_on_the_topics_that_are_named() {
    let workspace = Workspace::new();
    let log = |case: &str, options: &str| {
        let program =
            workspace.compile(&format!("{STATIC} -O1"), &source(&format!("cases/{case}.c")));
        let words = ["explore", &program, "--exit-on-error", "--json"].into_iter();
        let outcome = workspace.rvase(&words.chain(options.split(' ')).collect::<Vec<_>>(), b"");
        assert!(
            serde_json::from_slice::<serde_json::Value>(&outcome.stdout).is_ok(),
            "{outcome:?}"
        );
        outcome.stderr
    };
    let merging = log("merge_count", "--sym-stdin 64 --log");
    assert!(merging.contains("merge: merged at 0x") && merging.contains("turns: run main: "));
    let pruning = log("prune_irrelevant_safe", "--sym-stdin 52 --all-paths --prune on --log=prune");
    assert!(pruning.contains("prune: pruned at 0x") && !pruning.contains("turns:"));
    let skipping = log("chop_malloc", "--sym-stdin 4 --skip make_list --log=skip");
    assert!(skipping.contains("skipped a call of make_list") && skipping.contains("went back"));
    assert!(!log("merge_count", "--sym-stdin 64").contains("merge:"));
}

#[test]
fn a_run_goes_on_from_its_configuration_and_not_from_its_command_line() {
    let workspace = Workspace::new();
    let program = example("password");
    workspace.json(&format!(
        "explore {program} --sym-stdin 4 --all-paths --solver baseline --max-time 0 --out out"
    ));
    let mut run = read_json(workspace.path("out/run.json"));
    run["command"] = serde_json::json!(["no", "command"]);
    workspace.write("out/run.json", run.to_string());
    let resumed = workspace.json("explore --resume out --solver baseline");
    assert!(resumed["paths"] == 5 && resumed["queries"]["smt"] == resumed["queries"]["total"]);

    run["config"]["search"] = "sideways".into();
    workspace.write("out/run.json", run.to_string());
    workspace.rvase(&["explore", "--resume", "out"], b"").assert_refused("configuration");
}

#[test]
fn a_folder_of_format_1_is_migrated_with_its_options_and_its_checks() {
    let workspace = Workspace::new();
    workspace.execute(
        "cp",
        &["-r", &crate::support::repository("tests/stored/run-format-1"), "old"],
        b"",
    );
    let (before, program) = (read_json(workspace.path("old/run.json")), example("merge_sort_1"));
    workspace
        .rvase(&["explore", "--resume", "old", "--merge", "static", &program], b"")
        .assert_refused("--merge");
    let resumed = workspace.json(&format!("explore --resume old --tests none --out new {program}"));
    assert_eq!(resumed["scope"]["checks"], before["template"]["checks"]);
    let after = read_json(workspace.path("new/run.json"));
    let config = &after["config"];
    assert!(after["format"] == 2 && config["search"] == "dfs" && config["tests"] == "none");
    assert!(config["techniques"]["merge"] == "off" && after["id"] == before["id"]);
    assert_eq!(workspace.json("explore --resume new")["paths"], 300);
}
