//! The fuzzer's speed, and what solving from a seed adds.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::measure::{Bench, Run, files, geometric_mean, heading, name, repository};

/// How long each fuzzer has for each parser.
const SECONDS: &str = "3";

/// Executions a second of processor time, under AFL++ with a fork server.
fn afl(bench: &Bench, source: &Path, seeds: &Path, flags: &str) -> f64 {
    let program = bench.compile_with("afl-clang-fast", source, flags);
    let out = TempDir::new_in(bench.folder()).expect("a temporary folder");
    let mut fuzzer = Command::new("afl-fuzz");
    let settings = ["NO_UI", "NO_AFFINITY", "SKIP_CPUFREQ", "I_DONT_CARE_ABOUT_MISSING_CRASHES"];
    fuzzer.envs(settings.map(|setting| (format!("AFL_{setting}"), "1")));
    fuzzer.args(["-V", SECONDS, "-G", "4096", "-i"]).arg(seeds).arg("-o").arg(out.path());
    let run = Run::once(fuzzer.arg("--").arg(program));
    let stats = fs::read_to_string(out.path().join("default/fuzzer_stats")).expect("AFL++ has run");
    figure(&stats, "execs_done") / run.cpu_seconds
}

/// The same under libFuzzer, which calls the parser in its own process.
fn libfuzzer(bench: &Bench, source: &Path, seeds: &Path) -> f64 {
    let program = bench.compile_with("clang", source, "-O2 -fsanitize=fuzzer -DLIBFUZZER");
    let corpus = TempDir::new_in(bench.folder()).expect("a temporary folder");
    let options = format!("-max_total_time={SECONDS} -max_len=4096 -print_final_stats=1");
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("exec \"$0\" {options} \"$@\" 2>&1")]);
    let run = Run::once(shell.args([&program, corpus.path(), seeds]));
    figure(&run.stdout, "number_of_executed_units") / run.cpu_seconds
}

/// The number on the line of `key: number`.
fn figure(text: &str, key: &str) -> f64 {
    let number = text.lines().find_map(|line| line.split_once(key)?.1.split(':').nth(1));
    number.and_then(|number| number.trim().parse().ok()).expect("the fuzzer reports it")
}

pub fn throughput(bench: &Bench) {
    let columns = [
        "parser",
        "AFL++",
        "no check",
        "ratio",
        "AFL++ with ASan",
        "all checks",
        "ratio",
        "libFuzzer",
    ];
    heading("Executions a second", &columns);
    let mut ratios = [Vec::new(), Vec::new()];
    let is_source = |path: &&_| Path::extension(path).is_some_and(|it| it == "c");
    for source in files(&repository("benches/parsers")).iter().map(AsRef::as_ref).filter(is_source)
    {
        let seeds = TempDir::new_in(bench.folder()).expect("a temporary folder");
        fs::copy(source.with_extension("seed"), seeds.path().join("seed")).expect("it has a seed");
        print!("| {} |", name(source));
        let pairs = [("-O2", "--no-check all"), ("-O2 -fsanitize=address", "")];
        for ((flags, checks), ratios) in pairs.into_iter().zip(&mut ratios) {
            let theirs = afl(bench, source, seeds.path(), flags);
            let seeds = seeds.path().display();
            let options = format!("--seeds {seeds} --solve off --max-time {SECONDS} {checks}");
            let run = bench.search("fuzz", &bench.compile(source, "-g -O2 -static"), &options).0;
            assert!(run.summary()["verdict"] != "bugs", "{}", name(source));
            let ours = run.count("/fuzzing/executions") as f64 / run.cpu_seconds;
            print!(" {theirs:.0} | {ours:.0} | {:.1} |", ours / theirs);
            ratios.push(ours / theirs);
        }
        println!(" {:.0} |", libfuzzer(bench, source, seeds.path()));
    }
    let [unchecked, checked] = ratios.map(|ratios| geometric_mean(&ratios));
    println!("| geometric mean | | | {unchecked:.1} | | | {checked:.1} | |");
}

pub fn checksum(bench: &Bench) {
    let chunks = bench.compile(&repository("tests/programs/chunks.c"), "-O1 -static");
    let seed = bench.folder().join("seed");
    let printed =
        Command::new("qemu-riscv64").arg(&chunks).arg("seed").output().expect("qemu runs");
    fs::write(&seed, printed.stdout).expect("the folder can be written to");
    let seeds = format!("--seeds {}", seed.display());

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
