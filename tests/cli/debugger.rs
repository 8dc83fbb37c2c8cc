//! `replay --gdb`, driven by gdb itself.

use crate::support::{RVASE, Workspace};

const PROGRAM: &str = r#"#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
static int limit = 3;
static volatile long spent;
static void *widen(void *by) {
    limit += *(unsigned char *)by == 'w';
    return NULL;
}
int main(void) {
    unsigned char key = 0;
    char *name = malloc(4);
    pthread_t thread;
    read(0, &key, 1);
    pthread_create(&thread, NULL, widen, &key);
    pthread_join(thread, NULL);
    while (spent < 50000) spent++;
    name[limit] = 0;
}
"#;

/// Each of `commands` must print its text, in order.
fn drive(linking: &str, commands: &[(&str, &str)]) {
    let workspace = Workspace::new();
    let program =
        workspace.compile_text(&format!("riscv64-linux-gnu-gcc -g -w {linking}"), "a.c", PROGRAM);
    let found = workspace.explore(&program, "--sym-stdin 1");
    let test = found.test_of(found.only_finding("heap-overflow"));
    let mut script = format!(
        "set sysroot /usr/riscv64-linux-gnu\ntarget remote | {RVASE} replay --gdb - {test}\n"
    );
    script.extend(commands.iter().map(|(command, _)| format!("echo ==>\n{command}\n")));
    workspace.write("script", script);
    let outcome = workspace.execute(
        "sh",
        &["-c", "gdb-multiarch -nx -batch -x script $0 2>&1", &program],
        b"",
    );
    let text = outcome.text();
    assert!(outcome.code == 0 && text.contains("rvase: heap-overflow in main"), "{text}");
    assert_eq!(text.split("==>").count(), commands.len() + 1, "{text}");
    for ((command, expected), said) in commands.iter().zip(text.split("==>").skip(1)) {
        assert!(said.contains(expected), "{command} should say {expected}:\n{text}");
    }
}

#[test]
fn gdb_stops_at_a_silent_overflow_and_runs_back_to_the_write_that_caused_it() {
    for linking in ["-static", ""] {
        drive(
            linking,
            &[
                ("continue", "name[limit] = 0;"),
                ("print limit", "= 4"),
                ("watch limit", "Hardware watchpoint"),
                ("reverse-continue", "Old value = 4\nNew value = 3"),
                ("frame", "limit += "),
                ("print *(char *)by", "'w'"),
                ("info threads", "2 "),
                ("continue", "Old value = 3\nNew value = 4"),
                ("continue", "SIGABRT"),
            ],
        );
    }
}

#[test]
fn gdb_breaks_and_steps_in_both_directions() {
    drive(
        "-static",
        &[
            ("break 14", "Breakpoint 1"),
            ("continue", "read(0, &key, 1);"),
            ("next", "pthread_create"),
            ("print key", "'w'"),
            ("reverse-next", "read(0, &key, 1);"),
            ("print key", "= 0"),
            ("continue", "SIGABRT"),
            ("reverse-continue", "Breakpoint 1"),
            ("reverse-continue", "No more reverse-execution history"),
        ],
    );
}
