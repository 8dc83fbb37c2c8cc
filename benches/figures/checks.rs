//! What it costs to follow origins and unwritten bits.

use std::path::Path;

use crate::measure::{Bench, geometric_mean, heading, repository};

/// The checks that need shadows. Without them the heap is still checked for use after `free`.
const WITHOUT: &str =
    "--no-check stack-buffer-overflow,global-overflow,use-after-return,uninitialized,heap-overflow";

pub fn checks(bench: &Bench) {
    let columns = ["program", "s without", "s with", "ratio", "MiB without", "MiB with", "ratio"];
    heading("The cost of the checks", &columns);
    let (mut times, mut sizes) = (Vec::new(), Vec::new());
    let mut row = |title: &str, program: &Path, options: &str| {
        let [off, on] = bench.compare(program, [WITHOUT, ""].map(|it| format!("{it} {options}")));
        assert!(on.summary()["complete"] == true && off.summary()["complete"] == true, "{title}");
        let (time, size) = (on.cpu_seconds / off.cpu_seconds, on.mebibytes / off.mebibytes);
        println!(
            "| {title} | {:.2} | {:.2} | {time:.2} | {:.0} | {:.0} | {size:.2} |",
            off.cpu_seconds, on.cpu_seconds, off.mebibytes, on.mebibytes
        );
        times.push(time);
        sizes.push(size);
    };
    let plain = "--merge off --prune off --skip off";
    let programs = [
        ("benches/compute.c", String::new()),
        ("benches/records.c", String::new()),
        ("tests/programs/cases/tlv.c", format!("--sym-stdin 20 {plain}")),
        ("tests/programs/cases/ini.c", format!("--sym-file input:7 {plain} -- input")),
        ("tests/programs/cases/merge_loop_safe.c", "--sym-stdin 64".to_owned()),
        ("tests/programs/cases/prune_irrelevant_safe.c", "--sym-stdin 64".to_owned()),
    ];
    for (source, options) in programs {
        for level in ["-O0", "-O2"] {
            let program = bench.compile(&repository(source), &format!("-w -g -static {level}"));
            row(&format!("{} {level}", crate::measure::name(&program)), &program, &options);
        }
    }
    println!(
        "| geometric mean | | | {:.2} | | | {:.2} |",
        geometric_mean(&times),
        geometric_mean(&sizes)
    );
}
