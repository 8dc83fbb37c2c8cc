//! Checks of rvase's answers against independent sources: brute force, qemu and known counts.
//!
//! The random tests are seeded. `RVASE_TEST_SEEDS=FIRST..END` gives them other seeds, or more.

#[path = "../support/mod.rs"]
#[allow(dead_code, reason = "each test crate uses a part of it")]
mod support;

mod arguments;
mod benchmarks;
mod calls;
mod compiled;
mod csmith;
mod generated;
mod isa;
mod planted;
mod profile;
mod sequences;
mod tasks;
mod world;

use std::ops::Range;

const ASSEMBLER: &str = "riscv64-linux-gnu-gcc -nostdlib -static -march=rv64gc_zba_zbb_zbs";
const SOLVERS: [&str; 6] = ["auto", "ase-o1", "ase-o2", "pvi", "parti", "baseline"];
/// The layers in front of Boolector.
const LAYERS: [&str; 12] = [
    "known", "svi", "small", "witness", "order", "bounds", "repair", "linear", "boxes", "cache",
    "sweep", "floats",
];

/// The seeds of a random test, which by default tries `count`.
fn seeds(count: u64) -> Range<u64> {
    let Ok(text) = std::env::var("RVASE_TEST_SEEDS") else { return 0..count };
    text.split_once("..")
        .and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?))
        .expect("RVASE_TEST_SEEDS is a range, such as 0..500")
}
