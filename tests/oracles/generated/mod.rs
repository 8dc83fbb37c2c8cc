//! Random C programs over two input bytes, against running all 65,536 inputs.

mod interpreter;
mod soak;
mod source;
mod subject;

use serde_json::Value;

use crate::{LAYERS, SOLVERS, seeds};
use subject::{Promise, Subject};

const COMPILERS: [&str; 4] = [
    "riscv64-linux-gnu-gcc -O0",
    "riscv64-linux-gnu-gcc -O2",
    "clang --target=riscv64-linux-gnu -fuse-ld=lld -O0",
    "clang --target=riscv64-linux-gnu -fuse-ld=lld -O2",
];

const SEARCHES: [&str; 4] = ["dfs", "bfs", "random-path", "coverage"];

/// The command lines that walk every path of the program of `seed`. Over consecutive seeds they
/// rotate through the solvers, the search orders and the layers.
fn solver_commands(seed: u64) -> [String; 5] {
    let turn = seed as usize;
    let explore = |shift: usize, options: &str| {
        let search = SEARCHES[(turn / 5 + shift) % SEARCHES.len()];
        format!("rvase explore --all-paths --sym-stdin 2 --search {search} --seed {seed} {options}")
    };
    let (paper, layer) = (SOLVERS[1 + turn % 5], LAYERS[turn / 4 % LAYERS.len()]);
    let stressed = ["auto", "ase-o2", "auto"][turn % 3];
    // Enumeration settles nearly everything about two bytes, so it hides the layers behind it.
    let second_layer = ["", "--without small"][turn / 2 % 2];
    [
        explore(0, ""),
        explore(1, &format!("--solver {paper}")),
        explore(2, "--without small --validate"),
        explore(3, &format!("--without {layer} {second_layer} --jobs 2")),
        format!("RVASE_STRESS_COLLECTOR=1 {}", explore(4, &format!("--solver {stressed}"))),
    ]
}

/// Each technique alone, and then together.
fn technique_commands(seed: u64) -> Vec<(String, Promise)> {
    let turn = (seed / 4) as usize;
    let explore = |shift: usize, options: &str| {
        let search = SEARCHES[(turn + shift) % SEARCHES.len()];
        let stress = ["", "RVASE_STRESS_COLLECTOR=1"][(turn + shift) % 2];
        let more = ["", "--jobs 2", "--without small --validate"][(turn + shift) % 3];
        format!(
            "{stress} rvase explore --all-paths --sym-stdin 2 --search {search} --seed {seed} {more} {options}"
        )
    };
    let skipped = [&["f0", "f1", "f2"][..], &["f0", "run"], &["f1", "f2"]][turn % 3];
    // The other functions count as skipped code where `run` calls them.
    let inside = || {
        Promise::FindingsOutside(if !skipped.contains(&"run") {
            skipped.to_vec()
        } else {
            vec!["f0", "f1", "f2", "run"]
        })
    };
    let skip = format!("--skip {}", skipped.join(","));
    let slice = ["on", "on", "on", "off"][turn / 3 % 4];
    vec![
        (explore(0, "--merge static"), Promise::Results),
        (explore(1, "--merge dynamic"), Promise::Results),
        (
            explore(2, &format!("--merge dynamic --solver {}", SOLVERS[1 + turn % 5])),
            Promise::Results,
        ),
        (explore(3, &format!("{skip} --discharge off --slice {slice}")), inside()),
        (explore(4, &format!("{skip} --merge dynamic --prune on")), inside()),
        (explore(0, "--prune on"), Promise::Results),
        (explore(1, "--prune on"), Promise::Results),
        (explore(2, "--prune on --merge dynamic"), Promise::Results),
    ]
}

/// Checks the seeds that fall to one of the compilers.
fn agrees_with_brute_force(compiler: usize) {
    let (mut failures, mut summaries) = (Vec::new(), Vec::new());
    for seed in seeds(48).filter(|&seed| seed as usize % COMPILERS.len() == compiler) {
        let source = source::program(seed);
        let Some(mut subject) = Subject::build(&source, COMPILERS[compiler]) else { continue };
        let walks = solver_commands(seed).map(|command| (command, Promise::Paths));
        for (command, promise) in walks.into_iter().chain(technique_commands(seed)) {
            match subject.check(&command, &promise) {
                Ok(summary) => summaries.push(summary),
                Err(difference) => {
                    let kept = subject.keep(&format!("generated-{seed}"));
                    failures.push(format!("{command} {kept}\n    {difference}"));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    for (technique, counter) in [
        ("merging", "merges"),
        ("skipping", "skips"),
        ("skipping", "recoveries"),
        ("pruning", "pruned"),
    ] {
        let has_counted = |summary: &Value| {
            let counts = &summary[technique];
            let all = counts.as_array().map_or(std::slice::from_ref(counts), Vec::as_slice);
            all.iter().any(|counts| counts[counter] != 0)
        };
        assert!(summaries.iter().any(has_counted), "no program has any {counter}");
    }
}

#[test]
fn programs_from_gcc_agree_with_brute_force() {
    agrees_with_brute_force(0);
}

#[test]
fn optimised_programs_from_gcc_agree_with_brute_force() {
    agrees_with_brute_force(1);
}

#[test]
fn programs_from_clang_agree_with_brute_force() {
    agrees_with_brute_force(2);
}

#[test]
fn optimised_programs_from_clang_agree_with_brute_force() {
    agrees_with_brute_force(3);
}
