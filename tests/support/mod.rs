//! What every integration test needs: a temporary folder, the cross compilers, `rvase` and qemu.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

pub const RVASE: &str = env!("CARGO_BIN_EXE_rvase");

/// The mandatory extensions of the profile that add instructions, as `-march` takes them.
pub const RVA23: &str =
    "rv64gcv_zba_zbb_zbs_zicbom_zicbop_zicboz_zicond_zimop_zcmop_zcb_zfa_zfhmin_zawrs_zvbb_zvfhmin";

/// Turns a hang into a failure. No test comes near it.
const PATIENCE: Duration = Duration::from_secs(600);

/// The absolute path of a file in the repository.
pub fn repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// How a process ended.
#[derive(Debug)]
pub struct Outcome {
    /// The exit code, or 128 plus the signal, as a shell reports it.
    pub code: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// The results of `rvase explore`.
#[derive(Debug)]
pub struct Exploration {
    pub summary: Value,
    pub out: PathBuf,
}

/// A temporary folder. Commands run inside it, so tests name its files by relative paths.
pub struct Workspace(TempDir);

impl Workspace {
    pub fn new() -> Self {
        Self(TempDir::new().expect("a temporary folder"))
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Runs a compiler command line such as `riscv64-linux-gnu-gcc -static -O2` on `source`, a C or
    /// assembly file. Returns the program's absolute path, which is named after the source.
    pub fn compile(&self, compiler: &str, source: &str) -> String {
        let program = self.path(Path::new(source).file_stem().unwrap()).display().to_string();
        let include = repository("include");
        let mut words = compiler.split_whitespace();
        let tool = words.next().unwrap();
        // The flags follow the source so that they can name libraries.
        let args: Vec<&str> =
            [source, "-I", &include, "-o", &program].into_iter().chain(words).collect();
        let outcome = self.execute(tool, &args, b"");
        assert_eq!(outcome.code, 0, "{compiler} {source}:\n{}", outcome.stderr);
        program
    }

    /// gcc links, because clang takes the bare-metal gcc for the Linux one when both are installed.
    pub fn compile_with_clang(&self, flags: &str, source: &str) -> String {
        let clang = "clang --target=riscv64-linux-gnu -isystem /usr/riscv64-linux-gnu/include -c";
        let object = self.compile(&format!("{clang} {flags}"), source);
        fs::rename(&object, format!("{object}.o")).unwrap();
        self.compile("riscv64-linux-gnu-gcc", &format!("{object}.o"))
    }

    /// Writes `text` to the file `name`, whose extension gives the language, and compiles it.
    pub fn compile_text(&self, compiler: &str, name: &str, text: &str) -> String {
        self.write(name, text);
        self.compile(compiler, name)
    }

    pub fn execute(&self, tool: &str, args: &[&str], stdin: &[u8]) -> Outcome {
        use std::os::unix::process::ExitStatusExt;

        let output = Command::new(tool)
            .args(args)
            .current_dir(self.0.path())
            .write_stdin(stdin)
            .timeout(PATIENCE)
            .output()
            .unwrap_or_else(|error| {
                panic!("cannot run {tool}: {error}; scripts/test.sh installs the test tools")
            });
        Outcome {
            code: output.status.code().unwrap_or_else(|| 128 + output.status.signal().unwrap()),
            stdout: output.stdout,
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    pub fn rvase(&self, args: &[&str], stdin: &[u8]) -> Outcome {
        self.execute(RVASE, args, stdin)
    }

    /// Runs `rvase explore --json --out FRESH_FOLDER PROGRAM OPTIONS`, which must exit with 0.
    /// `options` is split at white space and may end with `-- ARGS`.
    pub fn explore(&self, program: &str, options: &str) -> Exploration {
        self.search("explore", program, options)
    }

    pub fn fuzz(&self, program: &str, options: &str) -> Exploration {
        self.search("fuzz", program, options)
    }

    fn search(&self, command: &str, program: &str, options: &str) -> Exploration {
        let out = tempfile::Builder::new().prefix("out-").tempdir_in(self.0.path()).unwrap().keep();
        let start = [command, "--out", out.to_str().unwrap(), program];
        Exploration {
            summary: self.summary(start.into_iter().chain(options.split_whitespace())),
            out,
        }
    }

    /// What `rvase COMMAND_LINE` prints with `--json`. It must exit with 0.
    pub fn json(&self, command_line: &str) -> Value {
        self.summary(command_line.split_whitespace())
    }

    fn summary<'a>(&self, words: impl Iterator<Item = &'a str>) -> Value {
        let mut args: Vec<&str> = words.collect();
        args.insert(1, "--json");
        let outcome = self.rvase(&args, b"");
        assert_eq!(outcome.code, 0, "rvase {}:\n{}", args.join(" "), outcome.stderr);
        serde_json::from_slice(&outcome.stdout).expect("stdout holds the summary alone")
    }

    /// Runs a static program under a qemu that has [`RVA23`], with vectors of so many bits.
    pub fn new_qemu(&self, bits: u32, command: &[&str], stdin: &[u8]) -> Outcome {
        let fetched = repository("target/tools/qemu-riscv64");
        let qemu = if Path::new(&fetched).exists() { &fetched } else { "qemu-riscv64" };
        let script = format!(r#"ulimit -c 0; exec "$0" -cpu rva23u64,vlen={bits} "$@""#);
        self.execute("sh", &[&["-c", &script, qemu], command].concat(), stdin)
    }

    /// Runs a program, static or dynamic, under qemu. `command` is the program and its arguments.
    pub fn qemu(&self, command: &[&str], stdin: &[u8]) -> Outcome {
        // With no limit, a crashing guest would leave two core files.
        let script = r#"ulimit -c 0; exec qemu-riscv64 -L /usr/riscv64-linux-gnu "$@""#;
        self.execute("sh", &[&["-c", script, "sh"], command].concat(), stdin)
    }
}
