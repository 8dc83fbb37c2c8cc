//! The interpreter, the trace and the workers.

use std::process::Command;

use crate::measure::{Bench, Run, files, geometric_mean, heading, name, repository};

/// Of three pairs of runs, the one with the middle ratio. A shared machine's speed drifts.
fn middle_pair(mut measure: impl FnMut() -> (Run, Run)) -> (Run, Run) {
    let mut pairs = [(); 3].map(|()| measure());
    pairs.sort_by(|a, b| (a.0.seconds / a.1.seconds).total_cmp(&(b.0.seconds / b.1.seconds)));
    let [_, middle, _] = pairs;
    middle
}

pub fn speed(bench: &Bench) {
    let columns = [
        "program",
        "million instructions",
        "qemu s",
        "`run`",
        "`explore`, no check",
        "`explore`",
        "`run --jit off`",
    ];
    heading("Concrete execution, as a share of qemu's speed", &columns);
    let mut shares = [const { Vec::new() }; 4];
    let sources = files(&repository("benches/speed"));
    for source in [repository("benches/compute.c")].into_iter().chain(sources) {
        let program = bench.compile(&source, "-g -O2 -static -lm");
        let run = |options: &[&str]| {
            let mut rvase = Command::new(env!("CARGO_BIN_EXE_rvase"));
            Run::once(rvase.arg("run").args(options).arg(&program))
        };
        let [qemu, ours @ ..] = Run::medians::<5>(|index| match index {
            0 => Run::once(Command::new("qemu-riscv64").arg(&program)),
            1 => run(&[]),
            2 => bench.search("explore", &program, "--no-check all").0,
            3 => bench.search("explore", &program, "").0,
            _ => run(&["--jit", "off"]),
        });
        let [compiled, unchecked, checked, threaded] = &ours;
        assert!(compiled.stdout == qemu.stdout && threaded.stdout == qemu.stdout);
        assert!([unchecked, checked].iter().all(|run| run.summary()["verdict"] == "safe"));
        let millions = unchecked.count("/instructions") / 1_000_000;
        print!("| {} | {millions} | {:.2} |", name(&source), qemu.cpu_seconds);
        for (run, shares) in ours.iter().zip(&mut shares) {
            shares.push(qemu.cpu_seconds / run.cpu_seconds);
            print!(" {:.2} |", qemu.cpu_seconds / run.cpu_seconds);
        }
        println!();
    }
    let means = shares.map(|shares| format!(" {:.2} |", geometric_mean(&shares)));
    println!("| geometric mean | | |{}", means.concat());

    heading("A trivial program", &["program", "ms", "MiB"]);
    let report = |title: &str, run: Run| {
        println!("| {title} | {:.1} | {:.0} |", run.seconds * 1e3, run.mebibytes)
    };
    report(
        "freestanding, with a finding",
        bench.explore(&repository("selfie-programs/bin/password"), ""),
    );
    for (title, flags) in [("static glibc", "-O2 -static"), ("dynamic glibc", "-O2")] {
        report(title, bench.explore(&bench.compile(&repository("benches/empty.c"), flags), ""));
    }
}

pub fn scaling(bench: &Bench) {
    heading("Scaling", &["merge_sort_all", "paths", "µs per path", "MiB"]);
    for n in [8, 9] {
        let run = bench.explore(
            &bench.resized("merge_sort_all", &format!("N={n} MAX={}", 2 * n)),
            "--all-paths",
        );
        let paths = run.count("/paths");
        println!(
            "| n = {n} | {paths} | {:.2} | {:.1} |",
            run.seconds * 1e6 / paths as f64,
            run.mebibytes
        );
    }
}

pub fn jobs(bench: &Bench) {
    heading("Two jobs", &["benchmark", "paths", "1 job s", "2 jobs s", "speed-up"]);
    let rows = [
        ("merge_sort_all", "N=10 MAX=20"),
        ("heap_sort_3", "N=80 MAX=160"),
        ("insertion_sort_3", "N=60 MAX=120"),
    ];
    for (name, sizes) in rows {
        let program = bench.resized(name, sizes);
        let (one, two) = middle_pair(|| {
            [1, 2].map(|jobs| bench.explore(&program, &format!("--all-paths --jobs {jobs}"))).into()
        });
        let paths = one.count("/paths");
        assert_eq!(paths, two.count("/paths"));
        println!(
            "| {name} {sizes} | {paths} | {:.2} | {:.2} | {:.2} |",
            one.seconds,
            two.seconds,
            one.seconds / two.seconds
        );
    }
}
