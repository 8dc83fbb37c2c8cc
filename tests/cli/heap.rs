//! The checked heap: what it costs, which allocators it stands in for, and what its findings say.

use serde_json::{Value, json};

use crate::expect::{DYNAMIC, Mark, SEGFAULTED, STATIC, build, marks, read_json};
use crate::findings::{PICOLIBC, assert_scenarios_get_their_marks};
use crate::support::Workspace;

#[test]
fn five_gibibytes_of_freed_blocks_fit_in_little_memory() {
    let (workspace, program) = build(STATIC, "cases/linux/churn_freed_blocks.c");
    let found = workspace.explore(&program, "--sym-stdin 1 --max-memory 128");
    found.only_finding("abort");
    assert!(found.is_complete(), "{:#}", found.summary);
}

#[test]
fn memory_that_is_given_up_after_a_fork_comes_back() {
    let text = r#"#include <stdlib.h>
        #include <string.h>
        #include <sys/mman.h>
        int main(void) {
            volatile int sizes[] = {3000, 300000};
            if (getchar() == 'x') getpid();
            for (int i = 0; i < 40000; i++) free(memset(malloc(sizes[0]), 1, sizes[0]));
            for (char *at = (char *)(1l << 33); at < (char *)(1l << 33) + (400 << 20); at += 1 << 20)
                munmap(memset(mmap(at, sizes[1], 3, MAP_PRIVATE | MAP_ANON, -1, 0), 1, sizes[1]), sizes[1]);
        }"#;
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "churn.c", text);
    workspace.explore(&program, "--sym-stdin 1 --max-memory 100 --all-paths").assert_safe();
    let run = ["run", "--check", "heap-overflow", "--max-memory", "16", &program];
    assert_eq!(workspace.rvase(&run, b"x").code, 0);
}

#[test]
fn a_freed_block_keeps_its_contents_for_a_run_that_tolerates_their_use() {
    let text = "#include <stdlib.h>
        int main(void) { long *p = malloc(64); p[4] = 7; free(p); free(malloc(9)); return p[4]; }";
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "stale.c", text);
    assert_eq!(workspace.qemu(&[&program], b"").code, 7);
    assert_eq!(workspace.rvase(&["run", "--check", "heap-overflow", &program], b"").code, 7);
}

fn functions(backtrace: &Value) -> Vec<&str> {
    let frames = backtrace.as_array().unwrap();
    frames.iter().filter_map(|frame| frame["function"].as_str()).collect()
}

#[test]
fn a_finding_names_its_block_and_where_that_was_allocated_and_freed() {
    let text = "#include <stdlib.h>
        char *make(void) { return malloc(24); }
        void drop(char *p) { free(p); }
        int descend(char *p, int n) { return n ? descend(p, n - 1) : p[5]; }
        int main(void) { char *p = make(); drop(p); return descend(p, 70); }";
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "stale.c", text);
    let found = workspace.explore(&program, "");
    let finding = found.only_finding("use-after-free");
    assert_eq!(finding["object"], json!({"name": null, "size": 24, "offset": 5}));
    assert_eq!(functions(&finding["allocated"])[..3], ["malloc", "make", "main"]);
    assert_eq!(functions(&finding["freed"])[..3], ["free", "drop", "main"]);
    assert_eq!(functions(&finding["backtrace"])[70..72], ["descend", "main"]);
    let shown = workspace.rvase(&["explore", &program], b"").text();
    assert!(shown.contains("in make") && shown.contains("in drop"), "{shown}");
    assert!(shown.contains("recursion") && shown.lines().count() < 25, "{shown}");
}

#[test]
fn an_overflow_that_hardware_notices_too_has_its_signal() {
    let text = "#include <stdlib.h>
        int main(void) { for (volatile char *p = malloc(8);; p++) *p = 1; }";
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "runaway.c", text);
    assert_eq!(workspace.explore(&program, "").only_finding("heap-overflow")["signal"], "SIGSEGV");
    assert_eq!(workspace.qemu(&[&program], b"").code, SEGFAULTED);
}

fn places(marks: Vec<Mark>) -> Vec<(Option<u64>, String)> {
    marks.into_iter().map(|mark| (mark.line, mark.kind)).collect()
}

#[test]
fn a_stripped_program_for_bare_metal_has_its_heap_checked() {
    let (workspace, program) = build(&format!("{PICOLIBC} -s"), "findings.c");
    let found = workspace.explore(&program, "--sym-stdin 2");
    for kind in ["heap-overflow", "use-after-free", "invalid-free"] {
        assert!(found.kinds().contains(&kind), "{kind}: {:#}", found.summary);
    }
}

#[test]
fn new_and_delete_are_checked() {
    for linking in ["", "-static"] {
        let (workspace, program) =
            build(&format!("riscv64-linux-gnu-g++ -g -w {linking}"), "operators.cpp");
        let found = workspace.explore(&program, "--sym-stdin 1 --check leak");
        assert_eq!(places(found.marks()), places(marks("operators.cpp")), "{linking}");
    }
}

#[test]
fn the_programs_own_allocator_is_checked_once_it_is_named() {
    let (workspace, program) = build(STATIC, "pool.c");
    let option = "--allocator malloc=pool_get,free=pool_put";
    let found = workspace.explore(&program, &format!("--sym-stdin 1 {option}"));
    assert_eq!(found.marks(), marks("pool.c"));
    assert_eq!(
        found.summary["scope"]["allocator"][1],
        json!({"role": "free", "function": "pool_put"})
    );
    assert_eq!(workspace.rvase(&["replay", &found.test_of(&found.findings()[0])], b"").code, 0);
    let run = |option: &str, program: &str| {
        workspace.rvase(&["run", "--check", "all", "--allocator", option, program], b"o")
    };
    assert!(run("malloc=pool_get", &program).stderr.contains("heap-overflow in main"));
    run("malloc=pool_gte", &program).assert_refused("did you mean pool_get");
    assert!(run("new=pool_get", &program).stderr.contains("ROLE is malloc, free"));
    let (_workspace, inlined) = build(&format!("{STATIC} -O2"), "pool.c");
    run("malloc=pool_get", &inlined).assert_refused("inlined");
}

#[test]
fn lost_blocks_are_found_where_they_were_allocated() {
    assert_scenarios_get_their_marks(STATIC, "lost.c", "--check leak");
    assert_scenarios_get_their_marks(
        DYNAMIC,
        "lost.c",
        "--check leak --merge off --prune on --skip auto",
    );
}

#[test]
fn any_one_allocation_may_fail_on_request() {
    let text = r#"#include <errno.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        int main(void) {
            puts("its buffer does not count");
            char *a = malloc(1), *b = a ? a : calloc(1, 1), *c = getchar() == 'x' ? strdup("") : b;
            if (!b || (!a && errno != ENOMEM)) abort();
            *c = 0;
        }"#;
    let workspace = Workspace::new();
    for compiler in [STATIC, DYNAMIC] {
        let program = workspace.compile_text(compiler, "fails.c", text);
        workspace.explore(&program, "--sym-stdin 1").assert_safe();
        let explored = workspace.explore(&program, "--sym-stdin 1 --alloc-may-fail");
        assert!(explored.is_complete() && explored.summary["scope"]["alloc_may_fail"] == true);
        let fuzzed = workspace.fuzz(&program, "--alloc-may-fail --exit-on-error --max-time 300");
        for found in [explored, fuzzed] {
            let test = found.test_of(found.only_finding("invalid-access"));
            assert_eq!(found.findings()[0]["signal"], "SIGSEGV");
            assert_eq!(read_json(format!("{test}/test.json"))["failed_allocation"], 2);
            assert_eq!(workspace.rvase(&["replay", &test], b"").code, 0);
        }
    }
}

#[test]
fn a_folder_goes_on_with_the_checks_that_it_was_made_under() {
    let (workspace, program) = build(STATIC, "overlaps.c");
    let found = workspace.explore(&program, "--sym-stdin 1 --max-time 0");
    // As an earlier release wrote it: the same command, and fewer checks.
    let path = found.out.join("run.json");
    let mut manifest = read_json(&path);
    manifest["template"]["checks"] = json!(["invalid-access", "heap-overflow"]);
    std::fs::write(path, manifest.to_string()).unwrap();
    let resumed = workspace.json(&format!("explore --resume {}", found.out.display()));
    assert_eq!(resumed["scope"]["checks"], manifest["template"]["checks"]);
    assert_eq!(resumed["verdict"], "safe");
}
