//! Generated programs under random combinations of options.

use fastrand::Rng;

use super::subject::{Promise, Subject, was_cut_short};
use super::{SEARCHES, source};
use crate::{LAYERS, SOLVERS, seeds};

const COMPILERS: [&str; 2] =
    ["riscv64-linux-gnu-gcc", "clang --target=riscv64-linux-gnu -fuse-ld=lld"];
const LEVELS: [&str; 3] = ["-O0", "-O2", "-Os"];
const COMBINATIONS: usize = 3;
/// In the first two, a question on trial in the difference bounds contradicts a value set. In the
/// third, a team ends with a proof while another thread has work. In the last, a slice passes over the
/// bound of a jump table.
const RARE: [u64; 4] = [1089, 3360, 1345, 3040];

/// Half of the time the default, and else one of the values.
fn option(rng: &mut Rng, name: &str, values: &[&str]) -> String {
    if rng.bool() {
        String::new()
    } else {
        format!("{name} {} ", values[rng.usize(..values.len())])
    }
}

fn combination(rng: &mut Rng) -> (String, Promise) {
    let skip = option(rng, "--skip", &["auto", "off", "f0", "f1,f2", "f0,f1,f2,auto", "run"]);
    let stop = option(rng, "", &["--exit-on-error", "--split 3", "", ""]);
    let command = [
        option(rng, "", &["RVASE_STRESS_COLLECTOR=1"]),
        // These programs are over before any helper would start.
        if rng.u8(..4) > 0 { "RVASE_STRESS_TEAM=1 ".into() } else { String::new() },
        format!("rvase explore --sym-stdin 2 --max-time 5 --seed {} {skip}{stop}", rng.u16(..)),
        option(rng, "", &["--all-paths", "--validate", "--slice off", "--discharge off"]),
        option(rng, "--merge", &["off", "static", "dynamic"]),
        option(rng, "--prune", &["off", "on", "auto"]),
        option(rng, "--loops", &["off", "on"]),
        option(rng, "--fuzz", &["off", "on"]),
        option(rng, "--search", &SEARCHES),
        option(rng, "--solver", &SOLVERS),
        option(rng, "--without", &[&LAYERS[..], &["small"; 8]].concat()),
        option(rng, "--jobs", &["2", "3"]),
    ];
    let named =
        ["f0", "f1", "f2"].into_iter().filter(|name| skip.contains(name) || skip.contains("run"));
    let skipped: Vec<_> = named.chain(skip.contains("run").then_some("run")).collect();
    let promise = match (skipped.is_empty(), stop.trim().is_empty()) {
        (false, _) => Promise::FindingsOutside(skipped),
        (true, false) => Promise::Verdict,
        (true, true) => Promise::Results,
    };
    (command.concat(), promise)
}

#[test]
fn random_combinations_of_options_agree_with_brute_force() {
    let (mut programs, mut cut_short, mut failures) = (0, 0, Vec::new());
    for seed in seeds(36).chain(RARE) {
        let compiler = format!("{} {}", COMPILERS[seed as usize % 2], LEVELS[seed as usize % 3]);
        // Other programs than those of the fixed combinations.
        let (source, mut rng) = (source::program(seed + (1 << 32)), Rng::with_seed(seed));
        let Some(mut subject) = Subject::build(&source, &compiler) else { continue };
        programs += 1;
        for (command, promise) in [(); COMBINATIONS].map(|()| combination(&mut rng)) {
            let command =
                format!("{}{command}", ["", "RVASE_STRESS_COMPILER=1 "][seed as usize / 6 % 2]);
            match subject.check(&command, &promise) {
                Ok(summary) => cut_short += usize::from(was_cut_short(&summary)),
                Err(difference) => {
                    let kept = subject.keep(&format!("soak-{seed}"));
                    failures.push(format!("{command} {kept}\n    {difference}"));
                }
            }
        }
    }
    println!("{programs} programs, {cut_short} runs out of time, {} failures", failures.len());
    // With layers switched off, a few products are too hard for Boolector.
    assert!(programs > 3 * cut_short && failures.is_empty(), "{}", failures.join("\n"));
}
