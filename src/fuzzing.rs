//! What the targets in `fuzz/` call. Each takes any bytes, uses what it can read from them as the
//! commands would, and must neither panic nor hang.

use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use crate::decide::{Settings, Solver, Split};
use crate::engine::concrete::Run;
use crate::expr::Domain;
use crate::isa;
use crate::os::{Console, Feed, Guest, Input, Launch, Purpose};
use crate::program::Program;
use crate::report::{self, Folder, Joined, Listing, Test, export};

const STEPS: u64 = 2000;
const MEMORY_LIMIT: u64 = 256 << 20;

/// A copy of `tests/stored` for this process, in which a target replaces one file.
static STORED: LazyLock<PathBuf> = LazyLock::new(|| {
    let copy = repository(&format!("fuzz/target/stored-{}", std::process::id()));
    let mut command = std::process::Command::new("cp");
    assert!(
        command.arg("-r").args([&repository("tests/stored"), &copy]).status().unwrap().success()
    );
    copy
});

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn example(name: &str) -> PathBuf {
    repository("selfie-programs/bin").join(name)
}

fn stored_with(folder: &str, name: &str, bytes: &[u8]) -> PathBuf {
    fs::write(STORED.join(folder).join(name), bytes).unwrap();
    STORED.join(folder)
}

/// Runs for a moment. The guest is shown no folder of the host, whatever the bytes have named.
fn start(launch: &Launch, input: Input) {
    let launch = Launch { dirs: Vec::new(), sysroot: None, ..launch.clone() };
    let run = Run::new(&launch, Feed::Given(input), Purpose::Replay(Console::Discard), STEPS);
    black_box(run.map(|mut run| run.outcome()).ok());
}

fn report(folder: PathBuf, program: &str) {
    if let Ok(joined) = Joined::read(&[folder], Some(&example(program))) {
        black_box((joined.to_json(), report::sarif(&joined)));
        black_box(report::page(&joined, &Listing::new(&joined)));
    }
}

/// The bytes are an ELF file.
pub fn loader(bytes: &[u8]) {
    let Ok(program) = Program::parse(bytes.to_vec()) else { return };
    let image = program.image.clone();
    black_box((image.extensions(), image.main(), image.line_addresses("a.c", 3)));
    let locator = image.locator();
    for function in image.symbols.functions().take(32) {
        black_box((function.display_name(), image.is_user_code(function.address)));
        black_box(locator.locate(function.address));
    }
    for (start, code) in image.code() {
        black_box(isa::sweep(start, code).take(256).count());
    }
    let launch = Launch {
        checks: Launch::default_checks(&program),
        heap: Default::default(),
        program: Arc::new(program),
        args: vec![b"program".to_vec()],
        sysroot: None,
        dirs: Vec::new(),
        entry: None,
        targets: Vec::new(),
        memory_limit: MEMORY_LIMIT,
    };
    start(&launch, Input::default());
}

/// The first four bytes are the address of the rest.
pub fn decoder(bytes: &[u8]) {
    let Some((start, code)) = bytes.split_first_chunk() else { return };
    let mut covered = 0;
    for (pc, bytes, insn) in isa::sweep(u32::from_le_bytes(*start).into(), code) {
        covered += bytes.len();
        if let Some(insn) = insn {
            assert_eq!(usize::from(insn.len), bytes.len());
            assert!(!isa::disassemble(&insn, pc).is_empty());
        }
    }
    assert!(code.len() - covered < 4, "only a cut-off instruction is left out");
}

/// Of a stored test.
pub fn test_json(bytes: &[u8]) {
    if let Ok((test, input)) = Test::read(&stored_with("test-format-1", "test.json", bytes)) {
        let launch = test.launch(Program::load(&example("password")).unwrap(), MEMORY_LIMIT);
        black_box((export::ktest(&test, &input, &launch), export::test_comp_case(&test)));
        black_box(report::describe(&test.ending));
        start(&launch, input);
    }
}

/// Of a stored run.
pub fn run_json(bytes: &[u8]) {
    let folder = stored_with("run-format-1", "run.json", bytes);
    if let Ok(manifest) = Folder::open(&folder).manifest() {
        let program = Program::load(&example("merge_sort_1")).unwrap();
        let launch = manifest.template.launch(program, MEMORY_LIMIT);
        let feed = Feed::Unknown(manifest.unknowns);
        black_box(Guest::new(&launch, feed, Purpose::Explore, Settings::default()).ok());
        report(folder, "merge_sort_1");
    }
}

/// The bytes are what follows the first line, whose hash no fuzzer would guess.
pub fn checkpoint(body: &[u8]) {
    let folder = stored_with("run-format-1", "checkpoint", &report::with_heading(body));
    let Ok(checkpoint) = Folder::open(&folder).checkpoint() else { return };
    for conditions in checkpoint.work.iter().map(|work| &work.conditions) {
        for index in 0..conditions.len().min(8) {
            let timeout = Duration::from_millis(100);
            let mut solver = Solver::new(Settings { timeout, ..Settings::default() });
            solver.import(conditions, index);
            // The input that the stored run draws, so that the question meets its conditions.
            let input = solver.declare_nth(Domain::new(0, 600, 1), 1);
            let question = solver.terms.equals(input, 200).term().unwrap();
            if let Split::Both([_, side]) = solver.split(question) {
                solver.assume(side);
            }
        }
    }
    report(folder, "merge_sort_1");
}

/// Of a folder with no `run.json`.
pub fn summary(bytes: &[u8]) {
    report(stored_with("folder-without-run", "summary.json", bytes), "password");
}
