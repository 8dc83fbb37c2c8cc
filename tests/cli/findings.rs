//! Every kind of finding, with its place, signal and backtrace, from every toolchain.

use std::fs;

use serde_json::Value;

use crate::expect::{DYNAMIC, Mark, STATIC, build, definitions, marks, source};
use crate::support::{Exploration, Workspace};

pub const PICOLIBC: &str = "riscv64-unknown-elf-gcc -g --specs=picolibc.specs --oslib=semihost";

fn explore_findings(workspace: &Workspace, program: &str) -> Exploration {
    let found = workspace.explore(program, "--sym-stdin 2");
    assert!(found.is_complete(), "{:#}", found.summary);
    found
}

fn callers(finding: &Value) -> Vec<&str> {
    let frames = finding["backtrace"].as_array().unwrap();
    frames.iter().filter_map(|frame| frame["function"].as_str()).collect()
}

/// Each input must end under qemu by the signal that its finding names, or by none.
fn assert_qemu_agrees(workspace: &Workspace, program: &str, found: &Exploration) {
    for finding in found.findings() {
        let expected = match finding["signal"].as_str() {
            None => 0,
            Some("SIGTRAP") => 128 + 5,
            Some("SIGABRT") => 128 + 6,
            Some("SIGSEGV") => 128 + 11,
            Some(other) => panic!("unexpected {other}"),
        };
        let code = workspace.qemu(&[program], &found.input(finding, "stdin")).code;
        assert_eq!(code, expected, "{finding:#}");
    }
}

fn assert_finds_every_kind(workspace: &Workspace, program: &str) {
    let found = explore_findings(workspace, program);
    assert_eq!(found.marks(), marks("findings.c"));
    for finding in found.findings() {
        assert!(finding["file"].as_str().unwrap().ends_with("findings.c"), "{finding:#}");
        let expected = [finding["function"].as_str().unwrap(), "main"];
        assert!(callers(finding).windows(2).any(|pair| pair == expected), "{finding:#}");
    }
    assert_qemu_agrees(workspace, program, &found);
}

#[test]
fn every_kind_is_found_in_a_static_program() {
    let (workspace, program) = build(STATIC, "findings.c");
    assert_finds_every_kind(&workspace, &program);
}

#[test]
fn every_kind_is_found_in_an_optimised_and_hardened_dynamic_program() {
    let compiler = "riscv64-linux-gnu-gcc -g -O2 -D_FORTIFY_SOURCE=2 -fstack-protector-all";
    let (workspace, program) = build(compiler, "findings.c");
    assert_finds_every_kind(&workspace, &program);
}

#[test]
fn every_kind_is_found_in_a_program_from_clang() {
    // gcc links, because clang takes the bare-metal gcc for the Linux one when both are installed.
    let clang =
        "clang --target=riscv64-linux-gnu -isystem /usr/riscv64-linux-gnu/include -g -O1 -c";
    let (workspace, object) = build(clang, "findings.c");
    fs::rename(object, workspace.path("findings.o")).unwrap();
    for linker in [STATIC, DYNAMIC] {
        assert_finds_every_kind(&workspace, &workspace.compile(linker, "findings.o"));
    }
}

#[test]
fn every_kind_is_found_on_bare_metal() {
    let places = |marks: Vec<Mark>| -> Vec<_> {
        marks.into_iter().map(|mark| (mark.line, mark.kind)).collect()
    };
    for flags in ["", "--crt0=semihost -O2 -march=rv64imac -mabi=lp64"] {
        let (workspace, program) = build(&format!("{PICOLIBC} {flags}"), "findings.c");
        let found = explore_findings(&workspace, &program);
        assert_eq!(places(found.marks()), places(marks("findings.c")), "{flags}");
    }
}

#[test]
fn a_stripped_program_keeps_every_check() {
    for compiler in [DYNAMIC, STATIC] {
        let (workspace, program) = build(&format!("{compiler} -s"), "findings.c");
        let found = explore_findings(&workspace, &program);
        let mut expected = marks("findings.c");
        expected.iter_mut().for_each(|mark| mark.line = None);
        expected.sort();
        assert_eq!(found.marks(), expected, "{compiler}");
        assert!(found.findings().iter().all(|finding| finding["function"].is_null()));
        assert_qemu_agrees(&workspace, &program, &found);
    }
}

#[test]
fn a_static_pie_has_its_lines() {
    // Debian 12's glibc has no start-up file for a static PIE, so this one is freestanding.
    let compiler = "riscv64-linux-gnu-gcc -g -nostdlib -pie -Wl,--no-dynamic-linker,--no-relax";
    let text = "#include <rvase.h>\nvoid _start(void) {\n\
                if (rvase_int(0, 0, 9) == 4)\n*(volatile int *)8 = 1;\n\
                __asm__(\"li a7, 93; ecall\"); }";
    let workspace = Workspace::new();
    let program = workspace.compile_text(compiler, "pie.c", text);
    assert!(workspace.rvase(&["info", &program], b"").text().contains("position-independent"));
    let found = workspace.explore(&program, "");
    assert_eq!(found.only_finding("invalid-access")["line"], 4);
    assert_qemu_agrees(&workspace, &program, &found);
}

#[test]
fn a_check_that_is_off_is_neither_reported_nor_in_scope() {
    let (workspace, program) = build(STATIC, "findings.c");
    for Mark { kind, .. } in marks("findings.c") {
        let found = workspace.explore(&program, &format!("--sym-stdin 2 --no-check {kind}"));
        let mut expected = marks("findings.c");
        expected.retain(|mark| mark.kind != kind);
        assert_eq!(found.marks(), expected, "{kind}");
        assert!(!found.summary["scope"]["checks"].to_string().contains(&kind), "{kind}");
    }
}

#[test]
fn a_nonzero_exit_of_a_linux_program_is_a_finding_only_on_request() {
    let (workspace, program) = build(STATIC, "inputs.c");
    workspace.explore(&program, "--sym-stdin 1 -- echoes text").assert_safe();
    let found = workspace.explore(&program, "--sym-stdin 1 --check nonzero-exit -- echoes text");
    assert!(found.only_finding("nonzero-exit")["signal"].is_null());
}

#[test]
fn endless_recursion_is_a_stack_overflow() {
    let (workspace, program) = build(STATIC, "hostile.c");
    let found = workspace.explore(&program, "-- recurses");
    assert_eq!(found.marks(), marks("hostile.c"));
    assert!(callers(&found.findings()[0]).len() < 1000);
}

/// Explores each scenario of a source, which must get the marked findings and no others.
pub fn assert_scenarios_get_their_marks(compiler: &str, name: &str, options: &str) {
    let (workspace, program) = build(compiler, name);
    let (mut unclaimed, mut wrong) = (marks(name), Vec::new());
    for (scenario, start) in definitions(name, "SCENARIO").into_iter().rev() {
        let expected =
            unclaimed.split_off(unclaimed.partition_point(|mark| mark.line < Some(start)));
        let found = workspace.explore(&program, &format!("--sym-stdin 4 {options} -- {scenario}"));
        if found.marks() != expected || !found.is_complete() {
            wrong.push(format!(
                "{scenario}: {:?}, incomplete {:?}",
                found.marks(),
                found.reasons()
            ));
        }
    }
    assert!(wrong.is_empty(), "{name}:\n{}", wrong.join("\n"));
}

#[test]
fn everyday_mistakes_are_found_in_a_static_program() {
    assert_scenarios_get_their_marks(STATIC, "ordinary.c", "");
}

#[test]
fn everyday_mistakes_are_found_in_a_dynamic_program() {
    assert_scenarios_get_their_marks(DYNAMIC, "ordinary.c", "");
}

#[test]
fn summaries_of_the_library_hide_no_crash() {
    assert_scenarios_get_their_marks(STATIC, "subtle.c", "");
}

#[test]
fn a_named_kind_wins_over_all() {
    let (workspace, program) = build(STATIC, "inputs.c");
    let checks = |options: &str| {
        let found = workspace.explore(&program, &format!("--sym-stdin 1 {options} -- logs"));
        serde_json::from_value::<Vec<String>>(found.summary["scope"]["checks"].clone()).unwrap()
    };
    assert_eq!(checks("--check trap,leak --no-check all"), ["trap", "leak"]);
    let most = checks("--no-check trap --check all");
    assert!(most.contains(&"endless-loop".into()) && !most.contains(&"trap".into()));
}

#[test]
fn a_state_that_repeats_is_an_endless_loop() {
    assert_scenarios_get_their_marks(STATIC, "loops.c", "--check endless-loop");
}

#[test]
fn an_endless_loop_is_a_finding_only_on_request_and_in_every_command() {
    let (workspace, program) = build(STATIC, "loops.c");
    let found = workspace.explore(&program, "--sym-stdin 1 --tests all -- spins");
    found.assert_safe();
    assert_eq!(found.tests().len(), 2);
    for test in found.tests() {
        assert_eq!(workspace.rvase(&["replay", test.to_str().unwrap()], b"").code, 0);
    }
    let options = "--check endless-loop --solve off --exit-on-error --max-time 300 -- spins";
    workspace.fuzz(&program, options).only_finding("endless-loop");
    let run =
        |option| workspace.rvase(&["run", option, "--max-steps=9M", &program, "--", "spins"], b"x");
    assert!(run("--check=endless-loop").stderr.contains("endless-loop in spins"));
    assert!(run("--check=trap").stderr.contains("max-steps"));
}

#[test]
fn a_finding_shows_its_source_its_variables_and_the_bytes_that_matter() {
    let text = "#include <string.h>
        __attribute__((noinline)) int share(const char *name, int total, signed char parts) {
            char label[4] = \"ab\";
            int later, *to_it = &later;
            return total / (parts + 3) + strlen(name) + label[0];
        }
        int main(void) {
            char in[6];
            return read(0, in, 6) == 6 && in[0] == 'x' && in[1] == 'y' ? share(\"cake\", 12, in[4]) : 0;
        }";
    let workspace = Workspace::new();
    workspace.write("a.c", text);
    for is_clang in [false, true] {
        let program = match is_clang {
            true => workspace.compile_with_clang("-g -w", "a.c"),
            false => workspace.compile("riscv64-linux-gnu-gcc -g -w -static", "a.c"),
        };
        let shown = workspace.rvase(&["explore", &program, "--sym-stdin", "6"], b"").text();
        for part in [
            "  matters stdin at 0-1, 4\n",
            "  > 5                 return total / (parts + 3)",
            " \"cake\"\n          total = 12\n          parts = -3\n",
            "label = \"ab\"\n          later = never written\n",
        ] {
            assert!(shown.contains(part), "{part} is not in:\n{shown}");
        }
    }
}

#[test]
fn variables_have_the_values_that_the_source_gives_them() {
    let (workspace, file) = (Workspace::new(), source("variables.c"));
    for (is_clang, level) in [(false, "-O0"), (false, "-O2"), (true, "-O0"), (true, "-O2")] {
        let program = match is_clang {
            true => workspace.compile_with_clang(&format!("-g {level}"), &file),
            false => workspace.compile(&format!("riscv64-linux-gnu-gcc -g {level}"), &file),
        };
        let found = workspace.explore(&program, "--sym-stdin 6");
        let variables =
            found.only_finding("stack-buffer-overflow")["variables"].as_array().unwrap();
        let value = |name| variables.iter().find(|it| it["name"] == name)?["value"].as_str();
        let shape = value("shape").unwrap();
        assert!(shape.starts_with("{sides = {3, -4, 5}, tilt = -7, label = 0x"), "{shape}");
        assert!(shape.ends_with(" \"kite\", mood = CROSS}"), "{shape}");
        let values = ["length", "ratio", "is_open", "blank", "line"].map(value);
        assert_eq!(values, ["5", "0.25", "true", "never written", "\"ab\""].map(Some), "{level}");
        assert_eq!(value("later"), None);
    }
}
