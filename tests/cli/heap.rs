//! The checked heap: what it costs, which allocators it stands in for, and what its findings say.

use crate::expect::{STATIC, build};
use crate::support::Workspace;

#[test]
fn five_gibibytes_of_freed_blocks_fit_in_little_memory() {
    let (workspace, program) = build(STATIC, "cases/linux/churn_freed_blocks.c");
    let found = workspace.explore(&program, "--sym-stdin 1 --max-memory 128");
    let test = found.test_of(found.only_finding("abort"));
    assert!(found.is_complete(), "{:#}", found.summary);
    assert_eq!(workspace.rvase(&["replay", "--max-memory", "16", &test], b"").code, 0);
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
