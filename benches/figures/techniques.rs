//! Merging, skipping and pruning, each against its absence.

use std::path::{Path, PathBuf};
use std::{fs, thread};

use crate::measure::{Bench, Run, files, geometric_mean, heading, name, repository, word};

const BUDGET: &str = "--max-time 10";
const ALONE: &str = "--merge off --skip off --loops off --fuzz off";
/// The pruning paper leaves out a program whose coverage is final within 10 of its 300 seconds.
const SATURATED: f64 = 10.0 / 300.0;

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    mean(&values[(values.len() - 1) / 2..=values.len() / 2])
}

/// The sources of a folder of the repository whose names start so, built, each with its options.
fn subjects(bench: &Bench, folder: &str, start: &str) -> Vec<(PathBuf, String)> {
    let sources = files(&repository(folder)).into_iter().filter(|it| name(it).starts_with(start));
    sources.filter_map(|source| bench.case(&source)).collect()
}

pub fn merging(bench: &Bench) {
    let columns =
        ["program", "off ms", "SMT", "static ms", "SMT", "dynamic ms", "SMT", "dynamic / off"];
    heading("Merging", &columns);
    let (mut times, mut calls, mut worst) = (Vec::new(), Vec::new(), 0f64);
    let cases = subjects(bench, "tests/programs/cases", "merge_");
    for (program, options) in subjects(bench, "benches/merging", "").into_iter().chain(cases) {
        let setting = |mode| format!("{BUDGET} --merge {mode} --prune off --skip off {options}");
        let runs = bench.compare(&program, ["off", "static", "dynamic"].map(setting));
        print!("| {} |", name(&program));
        for run in &runs {
            print!(
                " {0}{1:.0} | {0}{2} |",
                run.bound(),
                run.seconds * 1e3,
                run.count("/queries/smt")
            );
        }
        let [off, fixed, dynamic] = runs;
        let less = if off.was_cut_short() { "<" } else { "" };
        println!(" {less}{:.3} |", dynamic.seconds / off.seconds);
        worst = worst.max(dynamic.seconds / off.seconds);
        times.push(dynamic.seconds / fixed.seconds);
        let [fewer, more] = [dynamic, fixed].map(|run| run.count("/queries/smt") as f64);
        calls.extend((more > 0.0).then(|| fewer / more));
    }
    let saved = |ratio: f64| 100.0 * (1.0 - ratio);
    println!(
        "\nDynamic against static: {:.0}% less time on average (geometric mean of the ratios {:.2}), \
         and up to {:.0}% fewer SMT calls. Against off: at worst {worst:.2} times the time.",
        saved(mean(&times)),
        geometric_mean(&times),
        saved(calls.into_iter().fold(1.0, f64::min)),
    );
}

pub fn skipping(bench: &Bench) {
    heading("Skipping", &["to the finding, ms", "no skipping", "named", "named, unsliced", "auto"]);
    for source in files(&repository("tests/programs/cases")) {
        let (Some("skip"), Some(names)) =
            (word(&source, "needs=").as_deref(), word(&source, "skip="))
        else {
            continue;
        };
        let Some((program, options)) = bench.case(&source) else { continue };
        print!("| {} |", name(&program));
        let named = format!("--skip {names}");
        for skip in ["--skip off", &named, &format!("{named} --slice off"), "--skip auto"] {
            let run = bench.explore(
                &program,
                &format!("{BUDGET} --merge off --prune off --exit-on-error {skip} {options}"),
            );
            print!(" {}{:.0} |", run.bound(), run.seconds * 1e3);
        }
        println!();
    }
}

/// The time to a verdict: the first finding, or the end of a program that has none.
pub fn default(bench: &Bench) {
    const SINGLE: [(&str, &str); 5] = [
        ("none", "--all-paths --search coverage"),
        ("static", "--all-paths --search coverage --merge static"),
        ("dynamic", "--all-paths --search coverage --merge dynamic"),
        ("prune", "--all-paths --prune on"),
        ("skip auto", "--all-paths --search coverage --skip auto"),
    ];
    heading("The default", &["program", "best single setting", "its ms", "default ms", "ratio"]);
    let ase = files(&repository("selfie-programs/bin")).into_iter();
    let is_benchmark =
        |it: &PathBuf| !repository(&format!("selfie-programs/bugs/{}.c", name(it))).exists();
    let mut programs =
        [subjects(bench, "benches/merging", ""), subjects(bench, "tests/programs/cases", "")]
            .concat();
    programs.extend(ase.filter(is_benchmark).map(|program| (program, String::new())));
    let mut ratios = Vec::new();
    for (program, options) in programs {
        let explore = |setting: &str, budget: f64| {
            let all = format!("--max-time {budget} --exit-on-error {setting} {options}");
            bench.search("explore", &program, &all).0
        };
        let time = |run: &Run| match run.summary()["verdict"] == "unknown" {
            true => f64::INFINITY,
            false => run.seconds,
        };
        // A setting that takes longer than the default cannot raise the ratio above 1.
        let budget = 1.2 * explore("", 60.0).seconds;
        let [default, singles @ ..] = Run::medians::<6>(|index| match index.checked_sub(1) {
            Some(single) => explore(SINGLE[single].1, budget),
            None => explore("", 60.0),
        });
        let default = time(&default);
        let times = singles.iter().map(time).zip(SINGLE.map(|(title, _)| title));
        let (best, title) = times
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .filter(|best| best.0.is_finite())
            .unwrap_or((default, "default"));
        println!(
            "| {} | {title} | {:.0} | {:.0} | {:.2} |",
            name(&program),
            best * 1e3,
            default * 1e3,
            default / best
        );
        ratios.push(default / best);
    }
    let worst = ratios.iter().copied().fold(0.0, f64::max);
    println!(
        "\nOver {} programs: geometric mean {:.2}, at worst {worst:.2}",
        ratios.len(),
        geometric_mean(&ratios)
    );
}

/// One run's coverage over time.
struct Curve {
    /// Seconds, and instructions covered by then.
    points: Vec<(f64, u64)>,
    /// When it had no path left.
    end: Option<f64>,
}

impl Curve {
    fn measure(bench: &Bench, program: &Path, options: &str) -> Self {
        let (run, out) = bench.search("explore", program, options);
        let text = fs::read_to_string(out.path().join("coverage.csv")).expect("rvase writes it");
        let point = |line: &str| {
            let mut cells = line.split(',');
            Some((cells.next()?.parse().ok()?, cells.next()?.parse().ok()?))
        };
        let is_stopped = run.was_cut_short() || run.stdout.contains("\"max-memory\"");
        Self {
            points: text.lines().filter_map(point).collect(),
            end: (!is_stopped).then_some(run.seconds),
        }
    }

    fn covered(&self) -> u64 {
        self.points.last().map_or(0, |&(_, covered)| covered)
    }

    fn time_to(&self, covered: u64) -> f64 {
        self.points.iter().find(|point| point.1 >= covered).map_or(0.0, |&(seconds, _)| seconds)
    }
}

pub fn pruning(bench: &Bench, folder: Option<&Path>, seconds: f64) {
    let programs: Vec<(PathBuf, String)> = match folder {
        Some(folder) => (files(folder).into_iter().filter(|file| file.extension().is_none()))
            .filter_map(|it| {
                Some((it.clone(), fs::read_to_string(it.with_extension("options")).ok()?))
            })
            .collect(),
        None => [("benches/merging", ""), ("tests/programs/cases", "prune_")]
            .into_iter()
            .flat_map(|(folder, start)| subjects(bench, folder, start))
            .collect(),
    };
    let columns = [
        "program",
        "covered, off",
        "on",
        "s to the lesser, off",
        "on",
        "speed-up",
        "s to the end, off",
        "on",
    ];
    heading("Pruning", &columns);
    let mut speed_ups = Vec::new();
    for (program, options) in programs {
        // Side by side, so that both meet the same load.
        let [off, on] = thread::scope(|scope| {
            let measure = |switch: &str| {
                let all = format!("--max-time {seconds} {ALONE} --prune {switch} {options}");
                let program = &program;
                scope.spawn(move || Curve::measure(bench, program, &all))
            };
            ["off", "on"].map(measure).map(|run| run.join().expect("a run does not panic"))
        });
        let common = off.covered().min(on.covered());
        let times = [&off, &on].map(|curve| curve.time_to(common));
        let is_saturated =
            [&off, &on].iter().all(|it| it.time_to(it.covered()) <= seconds * SATURATED);
        speed_ups.extend((!is_saturated).then(|| times[0] / times[1]));
        let speed_up =
            if is_saturated { "saturated".into() } else { format!("{:.2}", times[0] / times[1]) };
        let ends = [&off, &on].map(|it| it.end.map_or("no".into(), |end| format!("{end:.2}")));
        println!(
            "| {} | {} | {} | {:.2} | {:.2} | {speed_up} | {} | {} |",
            name(&program),
            off.covered(),
            on.covered(),
            times[0],
            times[1],
            ends[0],
            ends[1],
        );
    }
    if !speed_ups.is_empty() {
        let (count, mean) = (speed_ups.len(), mean(&speed_ups));
        println!(
            "\nOver the {count} that do not saturate: median {:.2}, mean {mean:.2}",
            median(&mut speed_ups)
        );
    }
}
