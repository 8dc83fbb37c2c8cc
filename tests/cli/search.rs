//! The order of exploration, seeds and targets.

use std::fs;

use crate::expect::{DYNAMIC, STATIC, build, example, marks};
use crate::support::Workspace;

const SEARCHES: [&str; 4] = ["dfs", "bfs", "random-path", "coverage"];

#[test]
fn every_search_walks_the_same_paths_to_the_same_findings() {
    let (workspace, program) = build(STATIC, "findings.c");
    let explore = |options: &str| {
        let found = workspace.explore(&program, &format!("--sym-stdin 2 --all-paths {options}"));
        assert_eq!(found.marks(), marks("findings.c"), "{options}");
        assert!(found.is_complete(), "{options}");
        found.summary["paths"].clone()
    };
    let paths = explore("");
    for search in SEARCHES {
        assert_eq!(explore(&format!("--search {search} --seed 7")), paths, "{search}");
    }
    assert_eq!(explore("--jobs 2"), paths);
}

#[test]
fn one_seed_gives_one_result() {
    let (workspace, program) = build(STATIC, "findings.c");
    let result = |search: &str, seed: u32| {
        let options = format!("--sym-stdin 2 --tests all --seed {seed} --search {search}");
        let mut found = workspace.explore(&program, &options);
        found.summary["seconds"].take();
        let inputs: Vec<_> =
            found.tests().iter().map(|test| fs::read(test.join("stdin")).unwrap()).collect();
        (found.summary, inputs)
    };
    for search in SEARCHES {
        assert_eq!(result(search, 5), result(search, 5), "{search}");
    }
    assert_ne!(result("random-path --merge off", 5), result("random-path --merge off", 6));
}

#[test]
fn breadth_first_and_random_searches_get_past_an_endless_path() {
    let workspace = Workspace::new();
    for search in ["bfs", "random-path"] {
        let options = format!("--search {search} --exit-on-error");
        workspace.explore(&example("spin"), &options).only_finding("invalid-access");
    }
}

#[test]
fn a_target_is_a_function_a_line_or_an_address() {
    let line = marks("findings.c").iter().find(|mark| mark.kind == "trap").unwrap().line.unwrap();
    for compiler in [STATIC, DYNAMIC] {
        let (workspace, program) = build(compiler, "findings.c");
        let symbols = workspace.execute("riscv64-linux-gnu-nm", &[&program], b"").text();
        let symbol = symbols.lines().find(|line| line.ends_with(" breakpoint")).unwrap();
        for (target, prefix) in [
            ("breakpoint".to_owned(), "h"),
            (format!("findings.c:{line}"), "ht"),
            (format!("0x{} --search dfs", &symbol[..16]), "h"),
        ] {
            let found = workspace.explore(&program, &format!("--sym-stdin 2 --target {target}"));
            let reached: Vec<_> =
                found.findings().iter().filter(|finding| finding["kind"] == "reached").collect();
            let [finding] = reached[..] else { panic!("{target}: {:#}", found.summary) };
            assert_eq!(finding["function"], "breakpoint");
            assert!(found.input(finding, "stdin").starts_with(prefix.as_bytes()), "{target}");
        }
    }
}

#[test]
fn a_target_that_no_input_reaches_is_safe() {
    let (workspace, program) = build(STATIC, "inputs.c");
    let options = "--sym-stdin 6 --search target --target parse -- branches_widely";
    workspace.explore(&program, options).assert_safe();
}

#[test]
fn a_target_is_reached_where_it_was_inlined() {
    let text = "#include <unistd.h>
        volatile int hits;
        void goal(void) { hits++; }
        int main(void) { char byte; if (read(0, &byte, 1) == 1 && byte == 7) goal(); }";
    let workspace = Workspace::new();
    let program = workspace.compile_text("riscv64-linux-gnu-gcc -O2 -g -static", "inlined.c", text);
    let found = workspace.explore(&program, "--sym-stdin 1 --target goal");
    assert_eq!(found.input(found.only_finding("reached"), "stdin"), [7]);
}

#[test]
fn two_jobs_share_paths_that_draw_different_inputs() {
    let text = "#include <rvase.h>
        int main(void) {
            int sum = 0;
            for (int round = 0; round < 5; round++) {
                long most = rvase_int(0, 0, 9) > 5 ? 100 : 200;
                if (most == 100 ? rvase_int(0, 0, 100) > 5 : rvase_int(0, 0, 200) > 5) sum++;
            }
            return sum;
        }";
    let workspace = Workspace::new();
    let program = workspace.compile_text("riscv64-linux-gnu-gcc -static", "draws.c", text);
    let found = workspace.explore(&program, "--all-paths --tests none --jobs 2");
    found.assert_safe();
    assert_eq!(found.summary["paths"], 4u64.pow(5));
}
