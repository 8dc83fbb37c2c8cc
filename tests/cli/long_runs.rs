//! Runs that are stopped and resumed, or split and joined, against one plain run.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::expect::{STATIC, build, example, read_json};
use crate::support::{RVASE, Workspace, repository};

/// `maze.c` has one path for each choice of a side at each of its bytes, and one more for each bug.
const BYTES: u32 = 9;
const PATHS: u64 = (1 << BYTES) + 2;

fn maze() -> (Workspace, String) {
    build(&format!("{STATIC} -O1"), "maze.c")
}

#[track_caller]
fn assert_whole(summary: &Value, paths: Option<u64>) {
    let findings = summary["findings"].as_array().unwrap();
    let mut kinds: Vec<_> = findings.iter().map(|it| it["kind"].as_str().unwrap()).collect();
    kinds.sort();
    assert!(kinds == ["abort", "invalid-access"] && summary["complete"] == true, "{summary:#}");
    assert!(paths.is_none_or(|paths| summary["paths"] == paths), "{summary:#}");
}

#[test]
fn a_run_that_is_killed_at_random_moments_ends_as_a_plain_one() {
    let (workspace, program) = maze();
    let mut random = fastrand::Rng::with_seed(8);
    // Whether any kill has come between the first checkpoint and the end.
    let mut kills_midway = |options: &str, attempt: u32| {
        let out = format!("out{}-{attempt}", options.len());
        let mut command = format!("explore {program} --sym-stdin {BYTES} {options} --out {out}");
        let mut paths_at_kills = Vec::new();
        while !workspace.path(&out).join("summary.json").exists() {
            let mut rvase = Command::new(RVASE);
            rvase.args(command.split(' ')).args(["--checkpoint-every", "10ms"]);
            rvase.current_dir(workspace.path(".")).stdout(Stdio::null()).stderr(Stdio::null());
            let mut child = rvase.spawn().unwrap();
            while !workspace.path(&out).join("run.json").exists() {
                assert!(child.try_wait().unwrap().is_none());
            }
            let longest = 100 + 20 * paths_at_kills.len() as u64;
            std::thread::sleep(Duration::from_millis(random.u64(..longest)));
            child.kill().unwrap();
            child.wait().unwrap();
            paths_at_kills
                .push(workspace.json(&format!("report {out}"))["paths"].as_u64().unwrap());
            command = format!("explore --resume {out} --jobs {}", random.u8(1..3));
        }
        assert_whole(&read_json(workspace.path(&out).join("summary.json")), Some(PATHS));
        paths_at_kills.iter().any(|paths| (1..PATHS).contains(paths))
    };
    for options in ["--all-paths", "--all-paths --search coverage --jobs 2"] {
        assert!((0..8).any(|attempt| kills_midway(options, attempt)), "{options}");
    }
}

#[test]
fn a_run_goes_on_after_its_budget_with_any_technique() {
    let (workspace, program) = maze();
    let techniques = ["", "--merge static", "--merge off --prune on", "--skip toil", "--skip auto"];
    for (index, options) in ["--all-paths"].into_iter().chain(techniques).enumerate() {
        let start = format!("explore {program} --sym-stdin {BYTES} {options} --out {index}");
        let mut summary = workspace.json(&format!("{start} --exit-on-error"));
        for budget in (1..30).map(|round| 20 * round * round) {
            if summary["incomplete"].as_array().unwrap().iter().any(|it| it["reason"] != "skipped")
            {
                summary =
                    workspace.json(&format!("explore --resume {index} --max-time {budget}ms"));
            }
        }
        // What was skipped before a stop is not discharged after it.
        if options != "--skip toil" {
            assert_whole(&summary, (index == 0).then_some(PATHS));
        }
        assert_eq!(summary["findings"].as_array().unwrap().len(), 2);
        for finding in summary["findings"].as_array().unwrap() {
            let test = format!("{index}/{}", finding["test"].as_str().unwrap());
            assert_eq!(workspace.rvase(&["replay", &test], b"").code, 0);
        }
    }
}

#[test]
fn eight_units_under_gnu_parallel_add_up_to_a_plain_run() {
    let (workspace, program) = maze();
    let (recipe, bytes) = (repository("scripts/cluster/parallel.sh"), BYTES.to_string());
    let command = [&format!("RVASE={RVASE}"), &recipe, "8", "out", &program];
    let options = ["--all-paths", "--sym-stdin", &bytes];
    let outcome = workspace.execute("env", &[&command[..], &options].concat(), b"");
    assert!(outcome.code == 0 && outcome.text().contains("bugs: 2 findings"), "{outcome:?}");
    assert_whole(&workspace.json("report out"), Some(PATHS));
    let paths_of =
        |unit| read_json(workspace.path(format!("out/units/{unit}/summary.json")))["paths"].clone();
    assert!((1..=8).all(|unit| paths_of(unit) != 0));

    workspace.execute("cp", &["-r", "out/units/3", "copy"], b"");
    assert_whole(&workspace.json("report out copy out/units/5"), Some(PATHS));
}

#[test]
fn units_need_nothing_beside_them_and_only_all_of_them_are_safe() {
    let (workspace, program) = maze();
    let split =
        workspace.json(&format!("explore {program} --all-paths --sym-stdin 7 --split 2 --out out"));
    assert_eq!(split["verdict"], "unknown");
    fs::rename(workspace.path("out/units"), workspace.path("away")).unwrap();
    fs::remove_file(program).unwrap();
    let reasons = |folders: &str| {
        let joined = workspace.json(&format!("report {folders}"));
        assert_eq!(joined["verdict"], "unknown", "{joined:#}");
        joined["incomplete"].to_string()
    };

    assert_eq!(workspace.json("explore --resume away/1")["verdict"], "unknown");
    assert!(reasons("away/1 away/1 out").contains("missing-unit"));
    assert!(reasons("away/1 away/2 out").contains("unexplored"));
    let task = [
        &format!("RVASE={RVASE}"),
        "SLURM_ARRAY_TASK_ID=2",
        &repository("scripts/cluster/slurm.sh"),
        "away",
    ];
    assert_eq!(workspace.execute("env", &task, b"").code, 0);
    assert!(reasons("away/1 away/2").contains("missing-unit"));
    let joined = workspace.json("report out away/1 away/2");
    assert!(joined["verdict"] == "safe" && joined["paths"] == 1 << 7, "{joined:#}");
}

#[test]
fn a_changed_program_or_a_damaged_folder_is_not_resumed() {
    let workspace = Workspace::new();
    fs::copy(example("spin"), workspace.path("program")).unwrap();
    workspace.json("explore program --max-time 0.05 --out out");
    let resume = || workspace.rvase(&["explore", "--resume", "out", "--max-time", "0.05"], b"");
    for name in ["out/checkpoint", "out/run.json"] {
        let whole = fs::read(workspace.path(name)).unwrap();
        workspace.write(name, &whole[..whole.len() - 9]);
        resume().assert_refused("damaged");
        workspace.write(name, whole);
    }
    assert_eq!(resume().code, 0);
    fs::copy(example("password"), workspace.path("program")).unwrap();
    resume().assert_refused("hash");
    workspace.rvase(&["explore", "--resume", "nowhere"], b"").assert_refused("nowhere");
}

/// Writes to /dev/full fail as they do on a full disk.
#[test]
fn a_full_disk_is_an_error_that_leaves_a_folder_to_go_on_from() {
    let (workspace, program) = maze();
    workspace.json(&format!(
        "explore {program} --all-paths --sym-stdin {BYTES} --exit-on-error --out out"
    ));
    let before = workspace.json("report out");
    std::os::unix::fs::symlink("/dev/full", workspace.path("out/.draft")).unwrap();
    let outcome = workspace.rvase(&["explore", "--resume", "out"], b"");
    assert!(outcome.code == 1 && outcome.stderr.contains("No space left"), "{outcome:?}");
    assert_eq!(workspace.json("report out"), before);
    assert_whole(&workspace.json("explore --resume out"), Some(PATHS));
}

#[test]
fn stored_folders_of_each_format_open() {
    let (workspace, program) = (Workspace::new(), example("password"));
    workspace.execute("cp", &["-r", &repository("tests/stored"), "."], b"");
    let joined = workspace.json(&format!("report stored/folder-without-run --program {program}"));
    assert!(joined["verdict"] == "bugs" && joined["complete"] == true, "{joined:#}");

    let resumed = workspace
        .json(&format!("explore --resume stored/run-format-1 {}", example("merge_sort_1")));
    assert!(resumed["paths"] == 300 && resumed["complete"] == true, "{resumed:#}");
}

#[test]
fn a_finding_that_no_longer_replays_is_not_forgotten() {
    let workspace = Workspace::new();
    let source = r#"#include <stdio.h>
        #include <stdlib.h>
        int main(void) { if (fgetc(fopen("data/key", "r")) == 'a' && getchar() == 'x') abort(); }"#;
    let program = workspace.compile_text(STATIC, "a.c", source);
    workspace.write("data/key", "a");
    let found = workspace.json(&format!("explore {program} --sym-stdin 1 --dir data --out out"));
    assert!(found["verdict"] == "bugs" && found["complete"] == true, "{found:#}");

    workspace.write("data/key", "b");
    assert_eq!(workspace.json("report out")["incomplete"][0]["reason"], "unconfirmed");
    workspace.rvase(&["explore", "--resume", "out"], b"").assert_refused("no longer replays");
    workspace.write("data/key", "a");
    assert_eq!(workspace.json("report out")["verdict"], "bugs");
}

#[test]
fn a_folder_that_has_lost_files_is_not_safe() {
    let (workspace, program) = maze();
    let options = "--sym-stdin 7 --all-paths --split 2 --tests all --out split";
    workspace.json(&format!("explore {program} {options}"));
    workspace.json("explore --resume split/units/1");
    fs::remove_file(workspace.path("split/units/1/run.json")).unwrap();
    workspace.rvase(&["report", "split/units/1"], b"").assert_refused("run.json");

    let found = workspace.json(&format!("explore {} --out bugs", example("password")));
    fs::remove_file(workspace.path("bugs/run.json")).unwrap();
    let test = found["findings"][0]["test"].as_str().unwrap();
    fs::remove_dir_all(workspace.path("bugs").join(test)).unwrap();
    assert_eq!(workspace.json("report bugs")["verdict"], "unknown");
}

#[test]
fn a_run_is_not_resumed_under_other_options() {
    let (workspace, program) = (Workspace::new(), example("spin"));
    let first = format!("explore {program} --sym-stdin 4 --max-time 0.05 --out out");
    workspace.json(&first);
    for (options, cause) in
        [("--target main", "--target"), ("--sym-stdin 5", "--sym-stdin"), ("-- x", "arguments")]
    {
        let command = format!("explore --resume out {options}");
        workspace.rvase(&command.split(' ').collect::<Vec<_>>(), b"").assert_refused(cause);
    }
    let again = workspace.json(&format!("{first} --resume out --solver-timeout 60"));
    assert_eq!(again["incomplete"][0]["reason"], "max-time");
}

/// Merged, it is one path.
const SORT: &str = "#include <unistd.h>
    int main(void) {
        static unsigned char a[8];
        read(0, a, sizeof a);
        for (int i = 0; i < 8; i++)
            for (int j = 1; j < 8 - i; j++)
                if (a[j - 1] > a[j]) { int t = a[j]; a[j] = a[j - 1]; a[j - 1] = t; }
        for (int j = 1; j < 8; j++)
            if (a[j - 1] > a[j]) __builtin_trap();
    }";

#[test]
fn a_program_that_merges_is_split_into_units_that_all_have_work() {
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "a.c", SORT);
    workspace.json(&format!("explore {program} --sym-stdin 8 --split 3 --out out"));
    for unit in 1..=3 {
        let left = workspace.json(&format!("report out/units/{unit}"))["incomplete"].to_string();
        assert!(left.contains("unexplored"), "{left}");
    }
}

#[test]
fn a_run_that_goes_on_in_another_folder_exports_its_earlier_findings() {
    let workspace = Workspace::new();
    workspace.json(&format!("explore {} --tests findings --out old", example("password")));
    workspace.json("explore --resume old --out new");
    for folder in ["old", "new"] {
        workspace.json(&format!("report {folder} --ktest {folder}-ktest"));
        assert_eq!(fs::read_dir(workspace.path(format!("{folder}-ktest"))).unwrap().count(), 1);
    }
}

#[test]
fn a_folder_has_one_writer_at_a_time() {
    let workspace = Workspace::new();
    let start = ["explore", &example("spin"), "--max-time", "600", "--out", "out"];
    let mut first = Command::new(RVASE);
    first.args(start).current_dir(workspace.path(".")).stdout(Stdio::null()).stderr(Stdio::null());
    let mut first = first.spawn().unwrap();
    while !workspace.path("out/run.json").exists() {
        assert!(first.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(5));
    }
    let resume = ["explore", "--resume", "out", "--max-time", "0.05"];
    let (second, report) =
        (workspace.rvase(&resume, b""), workspace.rvase(&["report", "out"], b""));
    first.kill().unwrap();
    first.wait().unwrap();
    second.assert_refused("another rvase");
    assert_eq!((report.code, workspace.rvase(&resume, b"").code), (0, 0));
}

#[test]
fn a_unit_that_is_half_written_counts_as_missing() {
    let (workspace, program) = maze();
    workspace.json(&format!("explore {program} --all-paths --sym-stdin 7 --split 2 --out out"));
    workspace.json("explore --resume out/units/1");
    workspace.json("explore --resume out/units/2");
    for name in ["run.json", "checkpoint"].map(|name| format!("out/units/2/{name}")) {
        let whole = fs::read(workspace.path(&name)).unwrap();
        for part in [None, Some(&whole[..whole.len() / 2])] {
            fs::remove_file(workspace.path(&name)).ok();
            part.inspect(|part| workspace.write(&name, part));
            let outcome = workspace.rvase(&["report", "out"], b"");
            assert!(outcome.text().contains("missing-unit (unit 2 of 2)"), "{outcome:?}");
            assert!(outcome.code == 0 && outcome.stderr.contains("out/units/2"), "{outcome:?}");
            assert_eq!(workspace.rvase(&["explore", "--resume", "out/units/2"], b"").code, 2);
        }
        workspace.write(&name, whole);
    }
    assert_eq!(workspace.json("report out")["verdict"], "safe");
}

#[test]
fn deleted_tests_keep_their_numbers_and_those_of_findings_come_back() {
    let (workspace, program) = maze();
    let options = format!("--all-paths --sym-stdin {BYTES} --tests all --exit-on-error --out out");
    let first = workspace.json(&format!("explore {program} {options}"));
    let names = || -> Vec<String> {
        let tests = fs::read_dir(workspace.path("out/tests")).unwrap();
        tests.map(|test| format!("tests/{}", test.unwrap().file_name().display())).collect()
    };
    let (before, test) = (names(), first["findings"][0]["test"].as_str().unwrap());
    let stdin = || fs::read(workspace.path(format!("out/{test}/stdin"))).unwrap();
    let input = stdin();
    fs::remove_dir_all(workspace.path("out/tests")).unwrap();
    assert_eq!(workspace.json("report out")["findings"][0]["test"], Value::Null);

    assert_whole(&workspace.json("explore --resume out"), Some(PATHS));
    assert_eq!(
        names().into_iter().filter(|name| before.contains(name)).collect::<Vec<_>>(),
        [test]
    );
    assert_eq!(stdin(), input);
}

/// Merging gains nothing here, so the unmerged paths soon outnumber those that a checkpoint keeps.
#[test]
fn a_report_counts_the_paths_that_the_run_did() {
    let source = "#include <unistd.h>
        int main(void) {
            unsigned char in[48];
            unsigned long hash = 1;
            read(0, in, sizeof in);
            for (int i = 0; i < 48; i++)
                if (in[i] & 1) hash = hash * hash + 3; else hash = hash * 31 + i;
            if (hash == 0x123456789abcdef) __builtin_trap();
        }";
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "a.c", source);
    let start = format!("explore {program} --sym-stdin 48 --search dfs --out out");
    for command in [&start, "explore --resume out"] {
        let summary = workspace.json(&format!("{command} --max-time 2"));
        assert_eq!(workspace.json("report out")["paths"], summary["paths"]);
    }
}
