//! Programs with known answers. The first line of each in `tests/programs/cases` says how to run it
//! and what is true.

use std::collections::HashMap;
use std::fs;

use crate::expect::source;
use crate::support::Workspace;

struct Case {
    path: String,
    words: HashMap<String, String>,
}

impl Case {
    /// The cases that have `key`.
    fn all_with(key: &str) -> Vec<Self> {
        Self::all_in("cases", key)
    }

    fn all_in(folder: &str, key: &str) -> Vec<Self> {
        let read = |path: String| {
            let text = fs::read_to_string(&path).unwrap();
            let words = text.lines().next().unwrap().split(' ').filter_map(|w| w.split_once('='));
            Self { path, words: words.map(|(key, value)| (key.into(), value.into())).collect() }
        };
        let paths = fs::read_dir(source(folder))
            .unwrap()
            .map(|it| it.unwrap().path().display().to_string());
        let mut cases: Vec<_> = paths.filter(|path| path.ends_with(".c")).map(read).collect();
        cases.retain(|case| case.words.contains_key(key));
        cases.sort_by(|left, right| left.path.cmp(&right.path));
        assert!(!cases.is_empty());
        cases
    }

    fn input_options(&self) -> String {
        match ["stdin", "arg", "file"].map(|key| self.words.get(key)) {
            [Some(size), ..] => format!("--sym-stdin {size}"),
            [_, Some(size), _] => format!("--sym-arg {size}"),
            [.., size] => format!("--sym-file input:{} -- input", size.unwrap()),
        }
    }
}

/// `options` gives those to explore a case with, or None to leave it out.
fn check_verdicts(folder: &str, optimisation: &str, options: impl Fn(&Case) -> Option<String>) {
    let workspace = Workspace::new();
    for (options, case) in
        Case::all_in(folder, "expect").iter().filter_map(|it| Some((options(it)?, it)))
    {
        println!("{} {optimisation} {options}", case.path);
        let compiler = format!("riscv64-linux-gnu-gcc -static {optimisation}");
        let program = workspace.compile(&compiler, &case.path);
        let common = "--no-check division-by-zero --exit-on-error --max-time 300";
        let found =
            workspace.explore(&program, &format!("{common} {options} {}", case.input_options()));
        if case.words["expect"] == "safe" {
            found.assert_safe();
        } else {
            assert_eq!(found.summary["verdict"], "bugs", "{:#}", found.summary);
            let stdin = found.input(&found.findings()[0], "stdin");
            assert!(workspace.qemu(&[&program], &stdin).code > 128, "{:#}", found.summary);
        }
    }
}

fn check_both_levels(options: impl Fn(&Case) -> Option<String>) {
    ["-O0", "-O2"]
        .into_iter()
        .for_each(|optimisation| check_verdicts("cases", optimisation, &options));
}

fn check_kinds(linking: &str) {
    let workspace = Workspace::new();
    for case in Case::all_with("kind") {
        println!("{}", case.path);
        let compiler = format!("riscv64-linux-gnu-gcc -g -O1 {linking}");
        let program = workspace.compile(&compiler, &case.path);
        let explored =
            workspace.explore(&program, &format!("--exit-on-error {}", case.input_options()));
        let fuzzed = (!case.words.contains_key("arg")).then(|| {
            let file = if case.words.contains_key("file") { "-- @@" } else { "" };
            workspace.fuzz(&program, &format!("--exit-on-error --max-time 300 {file}"))
        });
        for found in [explored].into_iter().chain(fuzzed) {
            let finding = found.only_finding(&case.words["kind"]);
            assert!(case.path.ends_with(finding["file"].as_str().unwrap()), "{finding:#}");
        }
    }
}

#[test]
fn cases_get_their_verdict_with_no_options() {
    check_both_levels(|_| Some(String::new()));
}

#[test]
fn cases_about_floats_and_hashes_get_their_verdict() {
    check_verdicts("cases/solving", "-O2 -fno-math-errno", |_| Some(String::new()));
}

#[test]
fn cases_about_linux_get_their_verdict() {
    let is_plain = |case: &Case| !case.words.contains_key("build") && !case.path.contains("churn");
    check_verdicts("cases/linux", "-O2 -w", |case| is_plain(case).then(String::new));
}

#[test]
fn cases_that_need_no_technique_get_their_verdict_with_none() {
    check_both_levels(|case| {
        (!case.words.contains_key("needs")).then(|| "--merge off --prune off --skip off".to_owned())
    });
}

#[test]
fn cases_about_merging_get_their_verdict_in_both_modes() {
    for mode in ["static", "dynamic"] {
        check_both_levels(|case| {
            case.path.contains("/merge_").then(|| format!("--all-paths --merge {mode}"))
        });
    }
}

#[test]
fn cases_about_skipping_get_their_verdict_with_their_functions_skipped() {
    check_both_levels(|case| {
        Some(format!("--merge off --prune off --skip {}", case.words.get("skip")?))
    });
}

#[test]
fn cases_about_skipping_get_their_verdict_with_automatic_skipping() {
    check_both_levels(|case| {
        case.words.get("skip").map(|_| "--merge off --prune off --skip auto".to_owned())
    });
}

#[test]
fn cases_about_pruning_get_their_verdict_with_it() {
    check_both_levels(|case| {
        case.path.contains("/prune_").then(|| "--all-paths --prune on".to_owned())
    });
}

#[test]
fn cases_about_memory_get_their_answer_at_their_place() {
    check_places("cases/memory");
}

fn check_places(folder: &str) {
    let workspace = Workspace::new();
    for (case, flags) in
        Case::all_in(folder, "stdin").iter().flat_map(|it| [(it, "-O0 -static"), (it, "-O2")])
    {
        println!("{} {flags}", case.path);
        let program =
            workspace.compile(&format!("riscv64-linux-gnu-gcc -g -w {flags}"), &case.path);
        let more = case.words.get("options").map_or(String::new(), |it| it.replace(',', " "));
        let found = workspace.explore(&program, &format!("{more} {}", case.input_options()));
        let Some(kind) = case.words.get("kind") else {
            found.assert_safe();
            continue;
        };
        let function = &found.only_finding(kind)["function"];
        assert!(case.words.get("in").is_none_or(|name| function == name), "{function}");
    }
}

#[test]
fn cases_about_the_world_get_their_answer_at_their_place() {
    check_places("cases/world");
}

#[test]
fn cases_that_are_built_for_rva23_get_their_verdict() {
    let workspace = Workspace::new();
    for case in Case::all_with("expect").iter().filter(|it| !it.words.contains_key("needs")) {
        let program = workspace.compile(&crate::vectors::compiler("-O3"), &case.path);
        let options =
            format!("--no-check division-by-zero --exit-on-error {}", case.input_options());
        let found = workspace.explore(&program, &options);
        match found.findings().first() {
            // One case is safe only as gcc allocates its registers.
            Some(finding) => {
                let real = workspace.new_qemu(128, &[&program], &found.input(finding, "stdin"));
                assert!(real.code > 128, "{}: {:#}", case.path, found.summary);
            }
            None => assert!(found.is_complete() && case.words["expect"] == "safe", "{}", case.path),
        }
    }
}

#[test]
fn static_cases_get_their_kind_of_bug() {
    check_kinds("-static");
}

#[test]
fn dynamic_cases_get_their_kind_of_bug() {
    check_kinds("");
}
