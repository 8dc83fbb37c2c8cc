//! The checked heap: what it costs, which allocators it stands in for, and what its findings say.

use serde_json::{Value, json};

use crate::expect::{SEGFAULTED, STATIC, build};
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
