//! Measures every figure of `docs/performance.md` in one run, and prints them as Markdown.
//!
//! `cargo bench -- [SECTION…] [--peer EXECUTABLE --peer-programs DIR] [--programs DIR --seconds S]`

mod checks;
mod engine;
mod fuzzing;
mod measure;
mod peer;
mod solver;
mod techniques;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Section {
    /// Concrete execution against qemu, and the cost of a trivial program
    Speed,
    /// Time and memory with and without the checks that need shadows
    Checks,
    /// Time per path and memory as the paths grow ninefold
    Scaling,
    /// Two jobs against one
    Jobs,
    /// `auto` against `baseline` on C programs
    Libc,
    /// What each layer contributes
    Layers,
    /// Time and SMT calls with no merging, static merging and dynamic merging
    Merging,
    /// The time to a finding with and without skipping
    Skipping,
    /// The pruning paper's measures, on our programs or on --programs
    Pruning,
    /// The default against the best single technique
    Default,
    /// The fuzzer's executions a second against those of AFL++ and libFuzzer
    Throughput,
    /// The time to a bug behind a checksum
    Fuzzing,
    /// The benchmarks under `auto`; with --peer, side by side with the ASE authors' engine
    Benchmarks,
}

#[derive(Parser)]
struct Options {
    /// What to measure [default: everything]
    sections: Vec<Section>,
    /// The ASE authors' engine, already built
    #[arg(long, value_name = "EXECUTABLE", requires = "peer_programs")]
    peer: Option<PathBuf>,
    /// A folder of binaries from its compiler
    #[arg(long, value_name = "DIR", requires = "peer")]
    peer_programs: Option<PathBuf>,
    /// For `pruning`: a folder of executables, each with its options in a file NAME.options
    #[arg(long, value_name = "DIR")]
    programs: Option<PathBuf>,
    /// For `pruning`: the time for each run
    #[arg(long, value_name = "S", default_value_t = 5.0)]
    seconds: f64,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let options = Options::parse();
    let bench = measure::Bench::new();
    let is_wanted =
        |section: &&Section| options.sections.is_empty() || options.sections.contains(section);
    for section in Section::value_variants().iter().filter(is_wanted) {
        match (section, &options.peer, &options.peer_programs) {
            (Section::Speed, ..) => engine::speed(&bench),
            (Section::Checks, ..) => checks::checks(&bench),
            (Section::Scaling, ..) => engine::scaling(&bench),
            (Section::Jobs, ..) => engine::jobs(&bench),
            (Section::Libc, ..) => solver::libc(&bench),
            (Section::Layers, ..) => solver::layers(&bench),
            (Section::Merging, ..) => techniques::merging(&bench),
            (Section::Skipping, ..) => techniques::skipping(&bench),
            (Section::Default, ..) => techniques::default(&bench),
            (Section::Throughput, ..) => fuzzing::throughput(&bench),
            (Section::Fuzzing, ..) => fuzzing::checksum(&bench),
            (Section::Pruning, ..) => {
                techniques::pruning(&bench, options.programs.as_deref(), options.seconds)
            }
            (Section::Benchmarks, Some(peer), Some(programs)) => {
                peer::compare(&bench, peer, programs)
            }
            (Section::Benchmarks, ..) => solver::benchmarks(&bench),
        }
    }
}
