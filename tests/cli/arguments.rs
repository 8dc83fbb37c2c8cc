//! Command lines of an unknown length, and getting through the parsing of options.

use std::fs;

use serde_json::json;

use crate::expect::{ABORTED, DYNAMIC, STATIC};
use crate::findings::PICOLIBC;
use crate::support::Workspace;

/// Aborts on two arguments of which the last is `x`, if the tables after them are in place.
const COUNTER: &str = r#"
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
int main(int count, char **args, char **variables) {
    if (args[count] || variables != args + count + 1 || strcmp(*variables, "A=b") || getauxval(AT_PAGESZ) != 4096)
        __builtin_trap();
    if (count == 3 && strcmp(args[2], "x") == 0)
        abort();
}"#;

#[test]
fn a_range_of_counts_covers_each_of_them_and_no_other() {
    for compiler in [STATIC, DYNAMIC] {
        let workspace = Workspace::new();
        let program = workspace.compile_text(compiler, "counter.c", COUNTER);
        let explore = |options: &str| workspace.explore(&program, &format!("--env A=b {options}"));
        for options in [
            "--sym-args 0..2:1",
            "--sym-args 2..5:1 --all-paths --prune on",
            "--sym-args 1..4:1 --merge static --jobs 2",
            "--sym-args 2:1",
            "--sym-arg 0 --sym-args 0..3:1",
            "--sym-args 0..1:1 -- fixed",
        ] {
            let found = explore(options);
            let test = found.test_of(found.only_finding("abort"));
            assert!(found.is_complete(), "{options}");
            assert_eq!(workspace.rvase(&["replay", &test], b"").code, 0, "{options}");
        }
        for options in ["--sym-args 0..1:1", "--sym-args 3..5:1", "--sym-args 0..4:0"] {
            explore(options).assert_safe();
        }
    }
}

#[test]
fn the_scope_says_how_many_arguments_may_be_missing() {
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "counter.c", COUNTER);
    let options = "--env A=b --sym-arg 2 --sym-args 0..3:0";
    let scope = &workspace.explore(&program, options).summary["scope"];
    assert_eq!((&scope["args"], &scope["optional_args"]), (&json!([2, 0, 0, 0]), &json!(3)));
    let words: Vec<&str> = ["explore", &program].into_iter().chain(options.split(' ')).collect();
    let inputs = "an argument of up to 2 bytes, 0 to 3 more arguments of up to 0 bytes";
    assert!(workspace.rvase(&words, b"").text().contains(inputs));
}

#[test]
fn work_units_keep_the_count_of_their_paths() {
    let workspace = Workspace::new();
    let text = "int main(int count, char **args) { int sum = 0;\n\
                while (*++args) for (char *at = *args; *at; at++) if (*at == 'x') sum++;\n\
                return sum; }";
    let program = workspace.compile_text(STATIC, "sum.c", text);
    workspace.json(&format!("explore {program} --all-paths --sym-args 0..3:2 --split 2 --out o"));
    for unit in ["o/units/1", "o/units/2"] {
        workspace.json(&format!("explore --resume {unit}"));
    }
    // An argument of up to two bytes has seven paths.
    let joined = workspace.json("report o");
    assert_eq!((&joined["verdict"], &joined["paths"]), (&json!("safe"), &json!(1 + 7 + 49 + 343)));
}

#[test]
fn bad_counts_are_refused() {
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "counter.c", COUNTER);
    for (value, cause) in [("3", "such as 0..3:12"), ("3..1:4", "greater"), ("0..17:4", "0 to 16")]
    {
        let outcome = workspace.rvase(&["explore", &program, "--sym-args", value], b"");
        assert!(outcome.code == 2 && outcome.stderr.contains(cause), "{outcome:?}");
    }
    workspace.rvase(&["fuzz", &program, "--sym-args", "1:4"], b"").assert_refused("explore");
}

/// Each option gets through alone, and the bug takes four of them and no operand.
const TOOL: &str = r#"
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
static const struct option options[] = {
    {"format", 1, 0, 'f'}, {"width", 1, 0, 'w'}, {"reverse", 0, 0, 'r'}, {"quiet", 0, 0, 'q'}, {0}};
int main(int count, char **args) {
    int is_long = 0, is_reversed = 0, is_quiet = 0, width = 80;
    for (int option; (option = getopt_long(count, args, "w:", options, 0)) != -1;) {
        if (option == 'f' && strcmp(optarg, "columns") == 0) is_long = 1;
        else if (option == 'w') width = atoi(optarg);
        else if (option == 'r') is_reversed = 1;
        else if (option == 'q') is_quiet = 1;
        else return 1;
    }
    if (optind == count && is_long && is_reversed && is_quiet && width != 80)
        abort();
}"#;

#[test]
fn options_that_each_get_through_are_tried_together() {
    let workspace = Workspace::new();
    let program = workspace.compile_text(DYNAMIC, "tool.c", TOOL);
    let found = workspace.explore(&program, "--sym-args 0..4:16 --exit-on-error --max-time 100");
    let test = found.test_of(found.only_finding("abort"));
    let script = "for file in \"$1\"/arg?; do IFS= read -rd '' arg <\"$file\"; all+=(\"$arg\"); done\n\
                  exec qemu-riscv64 -L /usr/riscv64-linux-gnu \"$0\" \"${all[@]}\"";
    assert_eq!(workspace.execute("bash", &["-c", script, &program, &test], b"").code, ABORTED);
    for test in found.tests() {
        let replay = workspace.rvase(&["replay", test.to_str().unwrap()], b"");
        assert_eq!(replay.code, 0, "{}", fs::read_to_string(test.join("test.json")).unwrap());
    }
}

/// Any count of `x` may seem to abort, by the length of a printed number. Only the last to be explored does.
const PRINTED_FLOAT: &str = r#"
#include <stdio.h>
#include <stdlib.h>
int main(int count, char **args) {
    int length = 0;
    while (args[1][length] == 'x')
        length++;
    for (volatile int i = 0; i < 12000000; i++) {}
    if (printf("%f", (double)args[1][length]) == 50 || length == 0)
        abort();
}"#;

#[test]
fn inputs_that_do_not_replay_hide_no_later_one_that_does() {
    let workspace = Workspace::new();
    let program = workspace.compile_text(&format!("{STATIC} -O0"), "float.c", PRINTED_FLOAT);
    workspace.explore(&program, "--sym-arg 12 --all-paths").only_finding("abort");
}

#[test]
fn a_program_that_cannot_tell_where_its_arguments_lie_does_not_fork_on_their_lengths() {
    let text = "#include <stdio.h>\n\
                int main(int count, char **args) { while (*++args) puts(*args); return *args[-1] == 'x' ? 3 : 4; }";
    for compiler in [STATIC, DYNAMIC] {
        let workspace = Workspace::new();
        let program = workspace.compile_text(&format!("{compiler} -O0"), "first.c", text);
        let found = workspace.explore(&program, "--sym-args 4:1000 --env A=b --all-paths");
        found.assert_safe();
        assert!(found.count("/queries/svi") < 10, "{}", found.summary);
    }
}

#[test]
fn bare_metal_has_the_arguments_after_a_short_one() {
    let workspace = Workspace::new();
    let text = "int main(int count, char **args) {\n\
                if (count == 3 && !args[1][1] && args[2][0] == 'x') __builtin_trap(); }";
    let program = workspace.compile_text(&format!("{PICOLIBC} --crt0=semihost"), "short.c", text);
    let found = workspace.explore(&program, "--sym-arg 2 --sym-arg 1");
    found.only_finding("trap");
    assert!(found.is_complete());
}

#[test]
fn a_library_that_reads_whole_words_sees_the_next_argument() {
    let workspace = Workspace::new();
    let text = "#define _GNU_SOURCE\n#include <string.h>\n\
                int main(int count, char **args) { char *a = args[1];\n\
                if (strlen(a) == 9 && a[8] == 'a' && memrchr(a, 'x', 16) == a + 10) __builtin_trap(); }";
    let program = workspace.compile_text(STATIC, "words.c", text);
    assert_ne!(workspace.qemu(&[&program, "aaaaaaaaa", "xaaaaa"], b"").code, 0);
    workspace.explore(&program, "--sym-arg 12 --sym-arg 6 --fuzz off").only_finding("trap");
}
