//! Compiled code against qemu, and against the threaded code.

use serde_json::Value;

use crate::support::{Outcome, RVASE, Workspace, repository};

const GCC: &str = "riscv64-linux-gnu-gcc -w -g -static";

/// Mutation passes its gates one by one.
const GATES: &str = "int main(void) {
    unsigned char text[4] = {0};
    read(0, text, 4);
    if (text[0] == 'j' && text[1] % 16 == 9 && text[2] > 240) abort();
}";

/// With everything compiled at once.
pub fn stressed(workspace: &Workspace, args: &[&str]) -> Outcome {
    workspace.execute("env", &[&["RVASE_STRESS_COMPILER=1", RVASE], args].concat(), b"")
}

/// The program prints what it does under qemu, whatever is compiled.
fn assert_agrees_with_qemu(workspace: &Workspace, program: &str) {
    let expected = workspace.qemu(&[program], b"");
    assert_eq!((expected.code, expected.stdout.is_empty()), (0, false));
    for checks in ["--no-check", "--check"] {
        let args = ["run", checks, "all", "--no-check", "leak", program];
        for actual in [workspace.rvase(&args, b""), stressed(workspace, &args)] {
            assert_eq!((actual.code, &actual.stdout), (0, &expected.stdout), "{}", actual.stderr);
        }
    }
}

#[test]
fn hot_code_that_is_rewritten_runs_as_it_is_now() {
    let workspace = Workspace::new();
    let program =
        workspace.compile(&format!("{GCC} -O2"), &repository("tests/programs/rewrites.c"));
    assert_agrees_with_qemu(&workspace, &program);
}

#[test]
fn hot_floating_point_gives_the_bits_and_flags_that_qemu_does() {
    let workspace = Workspace::new();
    let compiler = format!("{GCC} -O2 -frounding-math -fno-math-errno -lm");
    let program = workspace.compile(&compiler, &repository("tests/programs/rounds.c"));
    assert_agrees_with_qemu(&workspace, &program);
}

/// The summary without its times.
fn timeless(outcome: Outcome) -> Value {
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    let mut summary: Value = serde_json::from_slice(&outcome.stdout).unwrap();
    for pointer in ["/seconds", "/smt_share", "/pruning/seconds"] {
        summary.pointer_mut(pointer).map(Value::take);
    }
    summary
}

#[test]
fn one_seed_gives_one_summary_whatever_is_compiled() {
    let workspace = Workspace::new();
    let case = |name: &str, level: &str| {
        let source = repository(&format!("tests/programs/cases/{name}.c"));
        workspace.compile(&format!("{GCC} {level}"), &source)
    };
    for (command, program, options) in [
        ("explore", repository("selfie-programs/bin/merge_sort_1"), ""),
        ("explore", case("tlv", "-O2"), "--sym-stdin 8"),
        ("explore", case("merge_count", "-O0"), "--sym-stdin 64"),
        ("fuzz", workspace.compile_text(GCC, "gates.c", GATES), "--solve off --exit-on-error"),
    ] {
        let runs = Workspace::new();
        let [off, on, all] = [("off", "off"), ("on", "on"), ("all", "on")].map(|(out, jit)| {
            format!("{command} --json --seed 7 --jit {jit} --out {out} {program} {options}")
        });
        let words = [&off, &on, &all].map(|line| line.split_whitespace().collect::<Vec<_>>());
        let expected = timeless(runs.rvase(&words[0], b""));
        assert!(expected["paths"].as_u64() > Some(1), "{expected:#}");
        assert_eq!(timeless(runs.rvase(&words[1], b"")), expected);
        assert_eq!(timeless(stressed(&runs, &words[2])), expected);
    }
}
