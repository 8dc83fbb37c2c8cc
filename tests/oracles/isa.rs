//! The self-checking programs of `riscv-tests/`, and the upstream suite's way of reporting.

use std::fs;

use crate::compiled::stressed;
use crate::support::{Workspace, repository};
use crate::{ASSEMBLER, LAYERS};

/// The name of each source, such as `zba`.
fn names() -> Vec<String> {
    let mut names: Vec<String> = (fs::read_dir(repository("riscv-tests")).unwrap())
        .filter_map(|entry| Some(entry.unwrap().file_name().to_str()?.strip_suffix(".S")?.into()))
        .collect();
    names.sort();
    assert!(!names.is_empty());
    names
}

fn assemble(workspace: &Workspace, name: &str, flags: &str) -> String {
    let source = repository(&format!("riscv-tests/{name}.S"));
    workspace.compile(&format!("{ASSEMBLER} {flags}"), &source)
}

#[test]
fn the_cases_hold_under_qemu() {
    let workspace = Workspace::new();
    for name in names() {
        let program = assemble(&workspace, &name, "");
        assert_eq!(workspace.qemu(&[&program], b"").code, 0, "the failed case of {name}.S");
    }
}

#[test]
fn the_cases_hold_on_known_operands() {
    let workspace = Workspace::new();
    for name in names() {
        let outcome = workspace.rvase(&["run", &assemble(&workspace, &name, "-DSTRICT")], b"");
        assert_eq!(outcome.code, 0, "the failed case of {name}.S\n{}", outcome.stderr);
    }
}

#[test]
fn the_cases_hold_in_compiled_code() {
    let workspace = Workspace::new();
    for name in names() {
        let outcome = stressed(&workspace, &["run", &assemble(&workspace, &name, "-DSTRICT")]);
        assert_eq!(outcome.code, 0, "the failed case of {name}.S\n{}", outcome.stderr);
    }
}

fn check_symbolically(name: &str, options: &str) {
    let workspace = Workspace::new();
    let program = assemble(&workspace, name, "-DSTRICT -DSYMBOLIC");
    let options = format!("{options} --check nonzero-exit --no-check division-by-zero");
    let summary = workspace.explore(&program, &options).summary;
    assert!(summary["verdict"] == "safe" && summary["paths"] == 1, "{name}.S: {summary:#}");
}

#[test]
fn the_cases_hold_on_unknown_operands() {
    for name in names() {
        check_symbolically(&name, "");
    }
}

/// `m.S` is left out: Boolector is slow on its 64-bit multipliers and dividers.
#[test]
fn the_cases_hold_when_boolector_decides_them() {
    let options = LAYERS.map(|layer| format!("--without {layer}")).join(" ");
    for name in names().iter().filter(|&name| name != "m") {
        check_symbolically(name, &options);
    }
}

/// The baseline carries every earlier case into each query, so it gets the short programs.
#[test]
fn the_cases_hold_under_the_baseline() {
    for name in ["zba", "zbs", "zicsr", "zifencei"] {
        check_symbolically(name, "--solver baseline");
    }
}

/// The exit code of `rvase run` on a machine-mode test in which the case `failing` fails.
fn run_in_machine_mode(failing: u32) -> i32 {
    let workspace = Workspace::new();
    let assembler = format!("{ASSEMBLER} -Wl,-Ttext-segment=0x80000000 -DFAILING={failing}");
    let program = workspace.compile(&assembler, &repository("tests/oracles/machine_mode.S"));
    workspace.rvase(&["run", &program], b"").code
}

#[test]
fn a_machine_mode_test_that_passes_exits_with_zero() {
    assert_eq!(run_in_machine_mode(0), 0);
}

#[test]
fn a_machine_mode_test_that_fails_exits_with_the_number_of_the_case() {
    assert_eq!([2, 3, 40].map(run_in_machine_mode), [2, 3, 40]);
}

#[test]
fn a_failed_case_whose_low_byte_is_zero_is_no_pass() {
    assert_ne!(run_in_machine_mode(256), 0);
}
