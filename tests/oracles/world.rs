//! Random programs that pass a byte through threads, signals, pipes and sockets, against qemu on all
//! 256 inputs.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;

use crate::seeds;
use crate::support::{RVASE, Workspace};

const PRELUDE: &str = include_str!("carriers.h");
const OPTIONS: [&str; 8] = [
    "",
    "--all-paths",
    "--all-paths --merge static",
    "--all-paths --merge dynamic --jobs 2",
    "--all-paths --prune on",
    "--skip auto --prune on --merge dynamic",
    "--jobs 2 --search random-path",
    "--all-paths --split 2",
];

/// Consecutive seeds go through all the carriers.
fn program(seed: u64) -> String {
    let names =
        PRELUDE.lines().filter_map(|line| line.strip_prefix("static byte by_")?.split_once('('));
    let carriers: Vec<&str> = names.map(|(name, _)| name).collect();
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut text = format!("{PRELUDE}static int run(byte value) {{\n");
    for step in 0..4 {
        let turn = if step < 2 { 2 * seed as usize + step } else { rng.usize(..carriers.len()) };
        let (carrier, [a, b, c]) = (carriers[turn % carriers.len()], [(); 3].map(|()| rng.u8(..)));
        let (mask, compared) = (b | c, ["value", "(byte)(value + trace)"][rng.usize(..2)]);
        writeln!(text, "if (value < {a}) value = by_{carrier}(value + {b}); else value ^= {c};")
            .unwrap();
        writeln!(
            text,
            "value = by_{carrier}(value);\nCHECK(({compared} & {mask}) != {})",
            a & mask
        )
        .unwrap();
    }
    text + "return 0;\n}\n"
}

fn check(seed: u64) {
    let workspace = Workspace::new();
    let compiler = [
        "riscv64-linux-gnu-gcc -g -w -O0 -static",
        "riscv64-linux-gnu-gcc -g -w -O2 -fno-crossjumping -fno-tree-tail-merge",
    ];
    let program = workspace.compile_text(compiler[seed as usize % 2], "world.c", &program(seed));
    let expected = String::from_utf8(workspace.qemu(&[&program, "1"], b"").stdout).unwrap();
    let lines: Vec<u64> =
        expected.lines().map(|it| it.split(' ').next().unwrap().parse().unwrap()).collect();
    assert_eq!(lines.len(), 256, "seed {seed}");
    let run = workspace.rvase(&["run", &program, "--", "51"], b"");
    let expected = String::from_iter(expected.split_inclusive('\n').step_by(51));
    assert_eq!(String::from_utf8_lossy(&run.stdout), expected, "seed {seed}: {}", run.stderr);

    let options = OPTIONS[(seed + seed / 8) as usize % OPTIONS.len()];
    let command = format!(
        "RVASE_STRESS_TEAM=1 {RVASE} explore --json --sym-stdin 1 --out out {options} {program}"
    );
    let explored = workspace.execute("env", &command.split_whitespace().collect::<Vec<_>>(), b"");
    let mut summary: serde_json::Value =
        serde_json::from_slice(&explored.stdout).expect(&explored.stderr);
    if summary["incomplete"].to_string().contains("split") {
        (1..=2)
            .for_each(|unit| drop(workspace.json(&format!("explore --resume out/units/{unit}"))));
        summary = workspace.json("report out out/units/1 out/units/2");
    }
    let context = format!("seed {seed} with {options}: {summary}");
    assert_eq!(summary["complete"], true, "{context}");
    let mut found = BTreeSet::new();
    for finding in summary["findings"].as_array().unwrap() {
        let test = finding["test"].as_str().unwrap();
        let stdin = fs::read(workspace.path("out").join(test).join("stdin"));
        let stdin = stdin.or_else(|_| fs::read(workspace.path(test).join("stdin"))).unwrap();
        assert_eq!(finding["line"], lines[usize::from(stdin[0])], "{stdin:?}, {context}");
        found.insert(finding["line"].as_u64().unwrap());
    }
    assert_eq!(found, lines.into_iter().filter(|&line| line != 0).collect(), "{context}");
}

#[test]
fn static_programs_with_a_world_agree_with_qemu() {
    seeds(6).filter(|seed| seed % 2 == 0).for_each(check);
}

#[test]
fn dynamic_programs_with_a_world_agree_with_qemu() {
    seeds(6).filter(|seed| seed % 2 == 1).for_each(check);
}
