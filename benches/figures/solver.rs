//! The ladder: as a whole, and with one layer off.

use std::fs;
use std::path::{Path, PathBuf};

use crate::measure::{Bench, files, geometric_mean, heading, name, repository, word};

const LAYERS: [&str; 10] =
    ["known", "svi", "small", "witness", "order", "bounds", "repair", "linear", "cache", "sweep"];

/// A program of `tests/programs/cases` that needs no technique.
fn case(bench: &Bench, source: &Path) -> Option<(PathBuf, String)> {
    word(source, "needs=").is_none().then(|| bench.case(source))?
}

pub fn libc(bench: &Bench) {
    heading(
        "C programs",
        &[
            "to the first finding, or the end",
            "baseline queries",
            "baseline ms",
            "auto ms",
            "ratio",
        ],
    );
    let mut ratios = Vec::new();
    for source in files(&repository("tests/programs/cases")) {
        let Some((program, options)) = case(bench, &source) else { continue };
        let plain = "--merge off --prune off --skip off --exit-on-error --max-time 30";
        let setting = |solver| format!("{plain} --solver {solver} {options}");
        let [baseline, auto] = bench.compare(&program, ["baseline", "auto"].map(setting));
        let (queries, ratio, more) =
            (baseline.count("/queries/smt"), baseline.seconds / auto.seconds, baseline.bound());
        let [slow, fast] = [baseline, auto].map(|run| run.seconds * 1e3);
        println!(
            "| {} | {more}{queries} | {more}{slow:.1} | {fast:.1} | {more}{ratio:.1} |",
            name(&source)
        );
        ratios.push((queries, ratio));
    }
    for (title, least) in [("all", 0), ("those with 100 queries or more", 100)] {
        let chosen: Vec<f64> = ratios
            .iter()
            .filter(|(queries, _)| *queries >= least)
            .map(|&(_, ratio)| ratio)
            .collect();
        println!(
            "\nGeometric mean over {title} ({}): {:.1}",
            chosen.len(),
            geometric_mean(&chosen)
        );
    }
}

pub fn layers(bench: &Bench) {
    heading(
        "Slowdown with one layer off, and the SMT calls that this adds",
        &[&["program", "all on, ms", "SMT calls"], &LAYERS[..]].concat(),
    );
    let benchmarks = [
        "heap_sort_3",
        "merge_sort_all",
        "dijkstra",
        "bellman_ford",
        "linear_find",
        "gcd",
        "dirname",
    ];
    let benchmarks =
        benchmarks.map(|name| (repository("selfie-programs/bin").join(name), String::new()));
    let cases = ["argdiv", "text_strtol", "switch_table", "mulh_divconst"];
    let cases = cases
        .into_iter()
        .filter_map(|name| case(bench, &repository(&format!("tests/programs/cases/{name}.c"))));
    let own =
        [("ranges", 20), ("texture", 16), ("request", 10), ("tally", 48)].map(|(name, size)| {
            let source = repository(&format!("benches/{name}.c"));
            (bench.compile(&source, "-static -O2"), format!("--sym-stdin {size}"))
        });
    for (program, options) in benchmarks.into_iter().chain(cases).chain(own) {
        let setting = |index: usize| {
            let without = index.checked_sub(1).map(|at| format!("--without {}", LAYERS[at]));
            format!("--all-paths --max-time 5 {} {options}", without.unwrap_or_default())
        };
        let [all, others @ ..] =
            bench.compare::<{ LAYERS.len() + 1 }>(&program, std::array::from_fn(setting));
        let calls = all.count("/queries/smt");
        print!("| {} | {:.0} | {calls} |", name(&program), all.seconds * 1e3);
        for without in others {
            print!(" {}{:.1}", without.bound(), without.seconds / all.seconds);
            match without.count("/queries/smt").saturating_sub(calls) {
                0 => print!(" |"),
                more => print!(" (+{more}) |"),
            }
        }
        println!();
    }
}

pub fn benchmarks(bench: &Bench) {
    heading("The benchmarks under auto", &["benchmark", "paths", "SMT calls", "s", "MiB"]);
    let expected = fs::read_to_string(repository("selfie-programs/paths.tsv"))
        .expect("it is in the repository");
    for row in expected.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>()) {
        let run = bench.explore(&repository("selfie-programs/bin").join(row[0]), "--all-paths");
        assert_eq!(run.count("/paths").to_string(), row[1], "{}", row[0]);
        println!(
            "| {} | {} | {} | {:.3} | {:.0} |",
            row[0],
            row[1],
            run.count("/queries/smt"),
            run.seconds,
            run.mebibytes
        );
    }
}
