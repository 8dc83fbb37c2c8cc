//! The fuzzer's speed, and what solving from a seed adds.

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::measure::{Bench, heading, name, repository};

const STARTS: u32 = 200;

pub fn fuzzing(bench: &Bench) {
    let chunks = bench.compile(&repository("tests/programs/chunks.c"), "-O1 -static");
    let seed = bench.folder().join("seed");
    let printed =
        Command::new("qemu-riscv64").arg(&chunks).arg("seed").output().expect("qemu runs");
    fs::write(&seed, printed.stdout).expect("the folder can be written to");
    let seeds = format!("--seeds {}", seed.display());

    heading("Executions a second", &["program", "a qemu for each", "fuzz --solve off", "ratio"]);
    let cases = ["tlv", "cmd"].map(|case| repository(&format!("tests/programs/cases/{case}.c")));
    let short = bench.folder().join("short");
    fs::write(&short, "s 3\nm48").expect("the folder can be written to");
    let others = cases.iter().map(|source| (bench.compile(source, "-w -O1 -static"), &short));
    for (program, input) in [(chunks.clone(), &seed)].into_iter().chain(others) {
        let started = Instant::now();
        for _ in 0..STARTS {
            let stdin = File::open(input).expect("it was written above");
            let mut qemu = Command::new("qemu-riscv64");
            qemu.arg(&program).stdin(stdin).stdout(Stdio::null()).stderr(Stdio::null());
            qemu.status().expect("qemu runs");
        }
        let theirs = f64::from(STARTS) / started.elapsed().as_secs_f64();
        let options = format!("--seeds {} --solve off --max-time 3", input.display());
        let run = bench.search("fuzz", &program, &options).0;
        let ours = run.count("/fuzzing/executions") as f64 / run.seconds;
        println!("| {} | {theirs:.0} | {ours:.0} | {:.0} |", name(&program), ours / theirs);
    }

    heading("A bug behind a checksum", &["command", "s to the finding"]);
    for (title, command, options) in [
        ("fuzz --seeds", "fuzz", seeds.clone()),
        ("explore --seeds", "explore", seeds.clone()),
        ("fuzz --seeds --solve off", "fuzz", format!("{seeds} --solve off")),
        ("explore --sym-stdin 4096", "explore", "--sym-stdin 4096".to_owned()),
    ] {
        let run =
            bench.search(command, &chunks, &format!("{options} --exit-on-error --max-time 60")).0;
        let bound = if run.summary()["verdict"] == "bugs" { "" } else { ">" };
        println!("| `{title}` | {bound}{:.1} |", run.seconds);
    }
}
