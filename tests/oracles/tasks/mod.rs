//! Random tasks in the style of SV-COMP, each with one assertion that is made to just hold or to just
//! fail. The answer comes from going through all their states in Rust.

mod floats;
mod loops;

use fastrand::Rng;

use crate::seeds;
use crate::support::{RVASE, Workspace, repository};

const PRELUDE: &str = "
_Bool __VERIFIER_nondet_bool(void);
unsigned char __VERIFIER_nondet_uchar(void);
float __VERIFIER_nondet_float(void);
void reach_error(void), run(void);
void _start(void) { run(); __asm__ volatile(\"li a0, 0; li a7, 93; ecall\"); }
";
const FLAGS: &str =
    "-static -nostdlib -fno-pic -mno-relax -fwrapv -ffp-contract=off -fno-math-errno -w";

struct Task {
    source: String,
    is_safe: bool,
}

fn options(rng: &mut Rng) -> String {
    let choices: [&[&str]; 5] = [
        &["--merge off", "--merge static"],
        &["--prune off", "--prune on"],
        &["--search dfs", "--search random-path", "--skip auto"],
        &["--jobs 2", "--validate", "--fuzz off", "--without small,repair"],
        &["--no-check all --check reached"],
    ];
    let pick = |all: &[&'static str]| all.get(rng.usize(..2 * all.len())).copied();
    choices.into_iter().filter_map(pick).collect::<Vec<_>>().join(" ")
}

/// Gives how many tasks were proved safe, and in how many the bug was found.
fn soak(count: u64, generate: fn(&mut Rng) -> Option<Task>) -> [u32; 2] {
    let mut settled = [0; 2];
    for seed in seeds(count) {
        let (mut rng, workspace) = (Rng::with_seed(seed), Workspace::new());
        let Task { source, is_safe } =
            std::iter::repeat_with(|| generate(&mut rng)).flatten().next().unwrap();
        let (level, verifier) =
            (["-O0", "-O2", "-g -O1"][seed as usize % 3], repository("include/verifier.c"));
        let compiler = format!("riscv64-linux-gnu-gcc {level} {FLAGS} {verifier}");
        let program = workspace.compile_text(&compiler, "task.c", &format!("{PRELUDE}{source}"));
        let stress = if rng.u8(..4) == 0 { "RVASE_STRESS_COLLECTOR=1" } else { "" };
        let command = format!(
            "RVASE_STRESS_TEAM=1 {stress} {RVASE} explore {program} --json --tests none --max-time 0.6 \
             --log=turns,loops {}",
            options(&mut rng)
        );
        let outcome = workspace.execute("env", &Vec::from_iter(command.split_whitespace()), b"");
        let context = format!("seed {seed}, {level}, {command}\n{source}");
        assert_eq!(outcome.code, 0, "{context}{}", outcome.stderr);
        let summary: serde_json::Value = serde_json::from_slice(&outcome.stdout).unwrap();
        let [right, wrong] = if is_safe { ["safe", "bugs"] } else { ["bugs", "safe"] };
        assert_ne!(summary["verdict"], wrong, "{context}");
        // Another strategy may find the bug, but a proof must not pass it by.
        let says = |text| outcome.stderr.contains(text);
        assert!(
            is_safe || !says("the closer has accounted") || says("ends in a finding"),
            "{context}"
        );
        settled[usize::from(!is_safe)] += u32::from(summary["verdict"] == right);
    }
    println!("{settled:?} of {} are safe and have bugs", seeds(count).count());
    settled
}

#[test]
fn endless_loops_get_no_wrong_verdict() {
    assert!(soak(12, loops::task).iter().all(|&settled| settled > 0));
}

#[test]
fn endless_loops_over_pointers_get_no_wrong_verdict() {
    assert!(soak(6, loops::task_with_pointers).iter().sum::<u32>() > 0);
}

#[test]
fn floats_get_no_wrong_verdict() {
    assert!(soak(6, floats::task).iter().sum::<u32>() > 0);
}
