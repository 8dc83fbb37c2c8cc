//! Generated programs with one planted bug of each kind, against AddressSanitizer and Valgrind on a
//! build for the host.
//!
//! A bug counts if the host's tool reports it at the same level of optimisation. It is found if every
//! setting of the techniques finds it. A finding is false if it has another kind, or if its input does
//! not make the bug live.

mod source;

use std::collections::BTreeMap;
use std::fs;

use crate::seeds;
use crate::support::Workspace;
use source::Bug;

/// Each level, and the percentage of its bugs that must be found.
const LEVELS: [(&str, usize); 2] = [("-O0", 98), ("-O2", 90)];
const COMPILERS: [&str; 2] = [
    "riscv64-linux-gnu-gcc",
    "clang --target=riscv64-linux-gnu -isystem /usr/riscv64-linux-gnu/include",
];
const SETTINGS: [&str; 3] =
    ["", "--merge off --prune off --skip off", "--merge static --prune on --skip auto"];
/// The first byte of input that makes a bug live.
const KEY: u8 = 77;
const VIRTUAL_ALARM: i32 = 128 + 26;

struct Builds {
    workspace: Workspace,
    sanitized: String,
    plain: String,
    guest: String,
}

impl Builds {
    fn new(text: &str, compiler: &str, level: &str, linking: &str) -> Self {
        let workspace = Workspace::new();
        let build = |compiler: &str, name| {
            workspace.compile_text(&format!("{compiler} -g -w {level}"), name, text)
        };
        let (sanitized, plain) =
            (build("gcc -fsanitize=address", "sanitized.c"), build("gcc", "plain.c"));
        fs::rename(build(&format!("{compiler} -c"), "guest.c"), workspace.path("guest.o")).unwrap();
        let guest = workspace.compile(&format!("riscv64-linux-gnu-gcc {linking}"), "guest.o");
        Self { workspace, sanitized, plain, guest }
    }

    fn host_reports(&self, number: usize, bug: &Bug) -> bool {
        let (number, key) = (number.to_string(), KEY.to_string());
        let run = |words: &[&str]| self.workspace.execute(words[0], &words[1..], &[KEY, bug.other]);
        let outcome = match bug.kind {
            "endless-loop" => {
                return run(&[&self.plain, &number, &key, "timed"]).code == VIRTUAL_ALARM;
            }
            "uninitialized" => run(&["valgrind", "-q", &self.plain, &number, &key]),
            _ => run(&[
                "env",
                "ASAN_OPTIONS=detect_stack_use_after_return=1:symbolize=0",
                &self.sanitized,
                &number,
                &key,
            ]),
        };
        outcome.stderr.contains(bug.symptom)
    }

    /// Whether the bug is found. What is reported falsely goes to `wrong`.
    fn finds(&self, number: usize, bug: &Bug, setting: &str, wrong: &mut Vec<String>) -> bool {
        let options = format!(
            "--sym-stdin 2 --check leak,endless-loop --tests findings --max-time 120 {setting} -- {number} {KEY}"
        );
        let found = self.workspace.explore(&self.guest, &options);
        let mut is_found = false;
        for finding in found.summary["findings"].as_array().unwrap() {
            let test = found.out.join(finding["test"].as_str().unwrap());
            let is_live = fs::read(test.join("stdin")).unwrap()[0] == KEY;
            is_found |= is_live && finding["kind"] == bug.kind;
            // An overrun that is missed may go on to do other harm.
            if !is_live || (finding["kind"] != bug.kind && finding["signal"].is_null()) {
                wrong.push(format!("{options}: {} {}", finding["kind"], finding["detail"]));
            }
        }
        is_found
    }
}

#[test]
fn planted_bugs_are_found_as_the_sanitizers_find_them() {
    // By level and kind: how many are found, and how many count.
    let (mut tally, mut wrong) = (BTreeMap::<_, (usize, usize)>::new(), Vec::new());
    for seed in seeds(2) {
        let choice = |bit: u64| (seed >> bit & 1) as usize;
        let (level, compiler) = (LEVELS[choice(0)].0, COMPILERS[choice(1)]);
        let (text, bugs) = source::program(seed);
        let builds = Builds::new(&text, compiler, level, ["-static", ""][choice(2)]);
        for (number, bug) in bugs.iter().enumerate() {
            let (name, mut falsely) =
                (format!("seed {seed} {level} {}, {}", bug.kind, bug.shape), Vec::new());
            let found = SETTINGS.map(|setting| builds.finds(number, bug, setting, &mut falsely));
            wrong.extend(falsely.into_iter().map(|what| format!("{name}: {what}")));
            if builds.host_reports(number, bug) {
                let (finds, counts) = tally.entry((level, bug.kind)).or_default();
                (*finds, *counts) = (*finds + usize::from(found == [true; 3]), *counts + 1);
                if found != [true; 3] {
                    println!("missed: {name}: {found:?}");
                }
            }
        }
    }
    tally.iter().for_each(|((level, kind), (finds, counts))| {
        println!("{level} {kind}: {finds} of {counts}")
    });
    assert!(wrong.is_empty(), "reported falsely:\n{}", wrong.join("\n"));
    for (level, percentage) in LEVELS {
        let rows = tally.iter().filter(|row| row.0.0 == level).map(|row| row.1);
        let (finds, counts) = rows.fold((0, 0), |sum, row| (sum.0 + row.0, sum.1 + row.1));
        assert!(counts >= 8, "the host's tools report only {counts} bugs at {level}");
        assert!(100 * finds >= percentage * counts, "{finds} of {counts} are found at {level}");
    }
}
