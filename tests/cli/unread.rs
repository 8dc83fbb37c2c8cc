//! A verdict about an input that the program never reads says so.

use serde_json::{Value, json};

use crate::expect::{DYNAMIC, STATIC, build, example};
use crate::support::{Workspace, repository};

/// Its first argument says what it reads.
const READER: &str = r#"#include <fcntl.h>
    #include <stdio.h>
    #include <string.h>
    #include <sys/mman.h>
    #include <unistd.h>
    volatile long sink;
    int main(int argc, char **argv) {
        char byte;
        sink = strlen(argv[1]);
        switch (argv[1][0]) {
        case 'i': return getchar() == 'x' ? puts("x") : 0;
        case 'b': return sink = argv[3][1];
        case 'l': return sink = strlen(argv[2]);
        case 'p': return puts(argv[3]);
        case 'w': return write(1, argv[2], 1);
        case 'f': return read(open("two", O_RDONLY), &byte, 1);
        case 'm': return *(char *)mmap(0, 1, PROT_READ, MAP_PRIVATE, open("one", O_RDONLY), 0);
        case 'o': return open("one", O_RDONLY);
        }
    }"#;

const INPUTS: [&str; 5] = ["stdin", "arg1", "arg2", "files/one", "files/two"];
const OPTIONS: &str = "--sym-stdin 2 --sym-arg 3 --sym-arg 3 --sym-file one:2 --sym-file two:2";

fn all_but(read: &str) -> Value {
    INPUTS.into_iter().filter(|&name| name != read).collect()
}

#[test]
fn each_input_is_unread_until_a_path_reads_it() {
    let workspace = Workspace::new();
    for compiler in [STATIC, DYNAMIC, &format!("{STATIC} -s")] {
        let program = workspace.compile_text(compiler, "a.c", READER);
        for (action, read) in [
            ("nothing", ""),
            ("open", ""),
            ("input", "stdin"),
            ("length", "arg1"),
            ("write", "arg1"),
            ("byte", "arg2"),
            ("print", "arg2"),
            ("map", "files/one"),
            ("file", "files/two"),
        ] {
            let found = workspace.explore(&program, &format!("{OPTIONS} -- {action}"));
            assert_eq!(found.summary["scope"]["unread"], all_but(read), "{compiler}: {action}");
        }
    }
}

#[test]
fn the_verdict_says_so_and_can_fail_a_build() {
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "a.c", READER);
    for (options, code, end) in [
        ("-- nothing", 20, "; the input was never read (stdin)"),
        ("--sym-stdin 1 --sym-arg 1 -- input", 0, "; part of the input was never read (arg1)"),
        ("--sym-stdin 1 -- input", 0, ""),
    ] {
        let out = format!("out{}", end.len());
        let run = |command: String| workspace.rvase(&command.split(' ').collect::<Vec<_>>(), b"");
        let outcome =
            run(format!("explore {program} --fail-on unread-input --out {out} {options}"));
        let line = format!("safe: no finding, every path explored{end}\n");
        assert!(outcome.code == code && outcome.text().starts_with(&line), "{outcome:?}");
        let report = run(format!("report {out} --fail-on unread-input"));
        assert!(report.code == code && report.text().contains(&format!("folder{end}\n")));
    }
}

#[test]
fn values_that_the_program_draws_are_input_too() {
    let (workspace, program) = build(STATIC, "verifier.c");
    let outcome = workspace.rvase(&["explore", &program, "--fail-on", "unread-input"], b"");
    assert!(outcome.code == 0 && !outcome.text().contains("never read"), "{outcome:?}");
}

#[test]
fn reads_add_up_over_threads_sittings_and_units() {
    let source = r#"#include <unistd.h>
        volatile int sink;
        int main(int argc, char **argv) {
            char in[8];
            int odd = 0;
            read(0, in, 8);
            for (int i = 0; i < 8; i++) if (in[i] & 1) odd++;
            if (odd == 8) sink = argv[2][0];
        }"#;
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "a.c", source);
    let start = format!("explore {program} --all-paths --sym-stdin 8 --sym-arg 1 --sym-arg 1");
    let unread = |command: &str| workspace.json(command)["scope"]["unread"].clone();
    assert_eq!(unread(&format!("{start} --jobs 2 --out whole")), json!(["arg1"]));
    assert_eq!(unread("explore --resume whole"), json!(["arg1"]));

    assert_eq!(unread(&format!("{start} --split 2 --out out")), json!(["arg1", "arg2"]));
    let of_units = [1, 2].map(|unit| unread(&format!("explore --resume out/units/{unit}")));
    assert_ne!(of_units[0], of_units[1]);
    assert_eq!(unread("report out"), json!(["arg1"]));
}

#[test]
fn a_fuzzer_knows_whether_its_input_is_read() {
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "a.c", READER);
    for (options, unread) in [
        ("-- input", json!([])),
        ("-- nothing", json!(["stdin"])),
        ("--sym-file two:4 -- file", json!([])),
        ("-- input @@", json!(["files/input"])),
    ] {
        let found = workspace.fuzz(&program, &format!("--solve off --max-time 0.5 {options}"));
        assert_eq!(found.summary["scope"]["unread"], unread, "{options}");
    }
}

#[test]
fn a_run_that_kept_no_record_of_its_values_is_not_called_unread() {
    let workspace = Workspace::new();
    let (run, program) = (repository("tests/stored/run-format-1"), example("merge_sort_1"));
    let joined =
        workspace.json(&format!("report {run} --program {program} --fail-on unread-input"));
    assert_eq!(joined["scope"]["unread"], json!(["stdin"]));
}
