//! Chopped symbolic execution: `--skip`.

use crate::expect::{DYNAMIC, STATIC, build, marks};
use crate::support::{Exploration, Workspace};

const CHOPPED: &str = "--all-paths --discharge off";

/// Over all skipped functions.
fn total(found: &Exploration, key: &str) -> u64 {
    let functions = found.summary["skipping"].as_array().unwrap();
    functions.iter().map(|function| function[key].as_u64().unwrap()).sum()
}

/// Explores one of the paper's examples with some options.
fn examples() -> impl Fn(&str, &str) -> Exploration {
    let (workspace, program) = build(&format!("{STATIC} -O1"), "skipping/paper.c");
    move |example, options| {
        let options = format!("--sym-stdin 2 --skip f,first,second,create {options} -- {example}");
        workspace.explore(&program, &options)
    }
}

#[test]
fn a_call_whose_effects_are_unused_or_overwritten_is_never_run() {
    let paper = examples();
    for example in ["unused", "overwritten"] {
        let found = paper(example, CHOPPED);
        assert_eq!([total(&found, "skips"), total(&found, "recoveries")], [1, 0]);
        assert_eq!([found.count("/paths"), total(&found, "slice")], [1, 0]);
        found.assert_unknown("skipped");
    }
}

#[test]
fn a_dependent_load_recovers_only_the_branch_that_it_depends_on() {
    let paper = examples();
    // One path does not load. The other forks on k > 0, and without slicing also on k % 2.
    let sliced = paper("dependent", CHOPPED);
    sliced.only_finding("abort");
    assert_eq!(sliced.count("/paths"), 1 + 2);
    let whole = paper("dependent", &format!("{CHOPPED} --slice off"));
    whole.only_finding("abort");
    assert_eq!(whole.count("/paths"), 1 + 4);
    assert!(total(&sliced, "slice") < total(&whole, "slice"));
}

#[test]
fn a_recovery_keeps_to_the_guiding_constraints_and_to_earlier_recoveries() {
    let paper = examples();
    for example in ["guided", "twice"] {
        let found = paper(example, CHOPPED);
        assert!(total(&found, "recoveries") > 0);
        assert_eq!(found.count("/paths"), 2);
        found.assert_unknown("skipped");
    }
}

#[test]
fn a_recovery_recovers_the_earlier_call_that_it_depends_on() {
    let paper = examples();
    let found = paper("chained", CHOPPED);
    assert_ne!(found.input(found.only_finding("abort"), "stdin")[0], 0);
}

#[test]
fn a_block_from_a_skipped_call_is_the_same_for_every_load() {
    let paper = examples();
    let found = paper("allocated", CHOPPED);
    assert_eq!(found.input(found.only_finding("abort"), "stdin")[0], 7);
}

#[test]
fn a_verdict_is_safe_only_once_the_skipped_code_has_run() {
    let paper = examples();
    paper("guided", "--all-paths").assert_safe();
}

#[test]
fn calls_that_read_free_print_exit_or_nest_hide_no_bug_after_them() {
    let skips = "--sym-stdin 5 --skip consume,release,announce,mark,reject,inner,outer,crash";
    for compiler in [format!("{STATIC} -O0"), format!("{DYNAMIC} -O2")] {
        let (workspace, program) = build(&compiler, "skipping/effects.c");
        let all = marks("skipping/effects.c");
        let chopped = workspace.explore(&program, &format!("{skips} {CHOPPED}"));
        assert_eq!(chopped.marks(), all[1..], "{compiler}");
        assert_eq!((chopped.reasons(), total(&chopped, "unbounded")), (vec!["skipped"], 0));
        for options in ["", "--split-ratio 0", "--split-ratio 1 --jobs 2"] {
            let discharged = workspace.explore(&program, &format!("{skips} {options}"));
            assert_eq!(discharged.marks(), all, "{compiler} {options}");
            assert!(discharged.is_complete());
        }
    }
}

#[test]
fn calls_are_named_by_symbol_line_or_address() {
    let (workspace, program) = build(&format!("{STATIC} -O1"), "skipping/sites.c");
    let paths = |calls: &str| {
        workspace
            .explore(&program, &format!("--sym-stdin 4 {CHOPPED} --skip {calls}"))
            .count("/paths")
    };
    let listing = workspace.execute("riscv64-linux-gnu-objdump", &["-d", &program], b"").text();
    let address = |is_it: fn(&&str) -> bool| {
        let line = listing.lines().filter(|line| line.contains("<tally>")).find(is_it).unwrap();
        format!("0x{}", line.split_whitespace().next().unwrap().trim_end_matches(':'))
    };
    let (function, call) =
        (address(|line| line.ends_with(':')), address(|line| line.contains("jal")));
    assert_eq!([paths("tally"), paths(&function), paths("tally:19,tally:20")], [1, 1, 1]);
    assert_eq!([paths("tally:19"), paths("tally:20"), paths(&call)], [4, 4, 4]);
}

#[test]
fn a_call_that_is_not_there_is_refused_with_the_reason() {
    let (workspace, program) = build(&format!("{STATIC} -O1"), "skipping/sites.c");
    let skip = |calls| workspace.rvase(&["explore", &program, "--skip", calls], b"");
    skip("taly").assert_refused("did you mean tally");
    skip("is_high").assert_refused("`is_high` is inlined");
    skip("tally:3").assert_refused("no call at tally:3");
    skip("0x8").assert_refused("no code at 0x8");
    assert!(!workspace.path("rvase-out-0").exists() && !workspace.path("rvase-out-1").exists());
}

#[test]
fn with_a_target_a_call_that_cannot_lead_there_is_skipped_automatically() {
    let (workspace, program) = build(&format!("{STATIC} -O1"), "cases/chop_independent.c");
    let options = "--sym-stdin 48 --merge off --skip auto --exit-on-error --max-time 300";
    let found = workspace.explore(&program, &format!("{options} --target chop_independent.c:29"));
    found.only_finding("reached");
    assert_eq!(found.summary["skipping"][0]["function"], "tally");
}

#[test]
fn no_bug_is_lost_to_inputs_that_skipped_code_turns_away() {
    for flags in ["-O0", "-O2"] {
        let (workspace, program) = build(&format!("{STATIC} {flags}"), "skipping/rejected.c");
        let found =
            workspace.explore(&program, &format!("--sym-stdin 8 --skip limit,compute {CHOPPED}"));
        assert_eq!(found.marks(), marks("skipping/rejected.c"), "{flags}");
        assert_eq!(found.reasons(), ["skipped"]);
    }
}

#[test]
fn a_path_that_is_endless_only_for_what_it_skipped_does_not_stall_the_run() {
    let (workspace, program) = build(&format!("{STATIC} -O1"), "skipping/endless.c");
    workspace
        .explore(&program, "--sym-stdin 1 --all-paths --skip check --max-time 300")
        .assert_safe();
}

const PARSER: &str = "int noise(const char *in) { int n = 0; for (int at = 0; at < 3; at++) if (in[at] > 9) n++; return n; }
    static int deep(void) { return 7; }
    int parse(const char *in) {
        noise(in + 1);
        return in[0] == 'k' ? deep() : 0;
    }";
const CALLER: &str = "long read(int, void *, long); int parse(const char *);
    int main(void) { char in[4] = {0}; read(0, in, 4); return parse(in); }";

#[test]
fn functions_and_lines_of_a_shared_library_can_be_skipped_and_aimed_at() {
    let workspace = Workspace::new();
    workspace.compile_text(&format!("{DYNAMIC} -O0 -shared -fPIC"), "libparser.so.c", PARSER);
    let here = workspace.path("").display().to_string();
    let link = format!("{DYNAMIC} -O0 -L. -lparser -Wl,-rpath,{here}");
    let program = workspace.compile_text(&link, "main.c", CALLER);
    let explore =
        |options| workspace.explore(&program, &format!("--dir . --sym-stdin 4 {options}"));
    assert_eq!(explore(CHOPPED.to_owned()).count("/paths"), 16);
    for call in ["noise", "noise:4"] {
        assert_eq!(explore(format!("{CHOPPED} --skip {call}")).count("/paths"), 2);
    }
    for place in ["deep", "libparser.so.c:2"] {
        let found = explore(format!("--target {place}"));
        let finding = found.only_finding("reached");
        assert!(finding["function"] == "deep" && found.input(finding, "stdin")[0] == b'k');
    }
    for option in ["--skip", "--target"] {
        let refused = workspace.rvase(&["explore", &program, "--dir", ".", option, "absent"], b"");
        refused.assert_refused("no function `absent`");
    }
}

#[test]
fn a_run_that_has_ended_with_skipped_code_is_discharged_when_it_is_resumed() {
    let workspace = Workspace::new();
    // The skipped call takes longer than a discharge is given at the end of so short a run.
    let text = "long read(int, void *, long); volatile long sink;
        void slow(char in) { for (long at = 0; at < 20000000; at++) sink = at; if (in == 1) sink = 0; }
        int main(void) { char in; read(0, &in, 1); slow(in); return 0; }";
    let program = workspace.compile_text(&format!("{STATIC} -O0"), "slow.c", text);
    let first = workspace.json(&format!("explore {program} --sym-stdin 1 --skip slow --out run"));
    assert_eq!(first["incomplete"][0]["reason"], "skipped");
    assert_eq!(workspace.json("explore --resume run --max-time 0")["verdict"], "unknown");
    let last = workspace.json("explore --resume run");
    assert!(
        last["verdict"] == "safe" && last["skipping"][0]["skips"].as_u64() <= Some(0),
        "{last:#}"
    );
}
