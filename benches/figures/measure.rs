//! Building programs, and timing whole processes.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::Value;
use tempfile::TempDir;
use wait4::Wait4;

/// A short run is repeated until this much time has passed, and the median is taken.
const SECONDS_OF_REPEATS: f64 = 1.0;
const MOST_REPEATS: usize = 21;

pub struct Run {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub mebibytes: f64,
    pub stdout: String,
}

impl Run {
    pub fn once(command: &mut Command) -> Self {
        let started = Instant::now();
        let spawned =
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut child = spawned.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let mut stdout = Vec::new();
        child
            .stdout
            .take()
            .expect("it is piped")
            .read_to_end(&mut stdout)
            .expect("a pipe can be read");
        let usage = child.wait4().expect("the child can be waited for").rusage;
        Self {
            seconds: started.elapsed().as_secs_f64(),
            cpu_seconds: (usage.utime + usage.stime).as_secs_f64(),
            mebibytes: usage.maxrss as f64 / f64::from(1 << 20),
            stdout: String::from_utf8_lossy(&stdout).into_owned(),
        }
    }

    /// The median run of each of several commands. They take turns, so that all meet the same load.
    pub fn medians<const N: usize>(mut run: impl FnMut(usize) -> Self) -> [Self; N] {
        let mut all: [Vec<Self>; N] = std::array::from_fn(|_| Vec::new());
        let wants_more = |runs: &[Self]| {
            let seconds: f64 = runs.iter().map(|run| run.seconds).sum();
            seconds < SECONDS_OF_REPEATS
        };
        for _ in 0..MOST_REPEATS {
            for (index, runs) in all.iter_mut().enumerate().filter(|(_, runs)| wants_more(runs)) {
                runs.push(run(index));
            }
        }
        all.map(|mut runs| {
            runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
            runs.swap_remove(runs.len() / 2)
        })
    }

    pub fn median(mut run: impl FnMut() -> Self) -> Self {
        let [median] = Self::medians(|_| run());
        median
    }

    pub fn summary(&self) -> Value {
        serde_json::from_str(&self.stdout).expect("rvase prints a summary")
    }

    pub fn count(&self, pointer: &str) -> u64 {
        self.summary().pointer(pointer).and_then(Value::as_u64).expect("the summary has this count")
    }

    pub fn was_cut_short(&self) -> bool {
        self.stdout.contains("\"max-time\"")
    }

    /// What to write before a figure that the budget has cut short.
    pub fn bound(&self) -> &'static str {
        if self.was_cut_short() { ">" } else { "" }
    }
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn name(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The value of `key` in the first line of a source, which says how to run it.
pub fn word(source: &Path, key: &str) -> Option<String> {
    let text = fs::read_to_string(source).ok()?;
    text.lines().next()?.split(' ').find_map(|word| word.strip_prefix(key)).map(str::to_owned)
}

/// The files of a folder, in order.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let entries =
        fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut files: Vec<_> =
        entries.flatten().map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    files.sort();
    files
}

/// Starts a section with a table of these columns.
pub fn heading(title: &str, columns: &[&str]) {
    println!(
        "\n## {title}\n\n| {} |\n|---|{}",
        columns.join(" | "),
        "--:|".repeat(columns.len() - 1)
    );
}

pub struct Bench(TempDir);

impl Bench {
    pub fn new() -> Self {
        Self(TempDir::new().expect("a temporary folder"))
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    fn build(&self, command: &mut Command, name: &str) -> PathBuf {
        assert!(
            command.status().is_ok_and(|status| status.success()),
            "{command:?} failed; scripts/test.sh installs the tools"
        );
        self.0.path().join(name)
    }

    pub fn compile(&self, source: &Path, flags: &str) -> PathBuf {
        self.compile_with("riscv64-linux-gnu-gcc", source, flags)
    }

    pub fn compile_with(&self, compiler: &str, source: &Path, flags: &str) -> PathBuf {
        let (mut gcc, name) = (Command::new(compiler), name(source));
        gcc.env("AFL_QUIET", "1");
        self.build(
            gcc.arg(source).args(flags.split(' ')).arg("-o").arg(self.0.path().join(&name)),
            &name,
        )
    }

    /// An ASE benchmark at another size.
    pub fn resized(&self, name: &str, sizes: &str) -> PathBuf {
        let mut script = Command::new(repository("scripts/build-programs.sh"));
        self.build(script.arg(self.0.path()).arg(name).args(sizes.split(' ')), name)
    }

    /// A program that is built as its first line says, and the options that the line gives.
    pub fn case(&self, source: &Path) -> Option<(PathBuf, String)> {
        let word = |key| word(source, key);
        let input = (word("stdin=").map(|size| format!("--sym-stdin {size}")))
            .or(word("arg=").map(|size| format!("--sym-arg {size}")))
            .or(word("file=").map(|size| format!("--sym-file input:{size} -- input")))?;
        let (flags, checks) = if word("kind=").is_some() {
            ("-O1", "")
        } else {
            ("-O2", "--no-check division-by-zero")
        };
        Some((self.compile(source, &format!("-w -static {flags}")), format!("{checks} {input}")))
    }

    /// One run, and its output folder.
    pub fn search(&self, command: &str, program: &Path, options: &str) -> (Run, TempDir) {
        let out = TempDir::new_in(self.0.path()).expect("a temporary folder");
        let mut rvase = Command::new(env!("CARGO_BIN_EXE_rvase"));
        rvase.args([command, "--json", "--tests", "none", "--out"]).args([out.path(), program]);
        (Run::once(rvase.args(options.split_whitespace())), out)
    }

    /// The program under each of several sets of options.
    pub fn compare<const N: usize>(&self, program: &Path, options: [String; N]) -> [Run; N] {
        Run::medians(|index| self.search("explore", program, &options[index]).0)
    }

    pub fn explore(&self, program: &Path, options: &str) -> Run {
        Run::median(|| self.search("explore", program, options).0)
    }
}
