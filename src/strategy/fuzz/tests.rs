//! Mutants stay among the declared inputs, and a run from a snapshot ends as one from the start.

use std::process::Command;
use std::sync::Arc;

use fastrand::Rng;

use super::executor::Executor;
use super::scope;
use super::words::Words;
use crate::config::{Config, Job, Sitting};
use crate::engine::concrete::Run;
use crate::machine::Ending;
use crate::os::{Input, Launch, Reads, Slot, Stdin, Unknowns};
use crate::program::Program;

/// Its status is a hash of all its inputs, read in the order that `FIRST` says.
const HASHER: &str = r#"
#include <stdio.h>
#include <stdlib.h>
static unsigned hash;
static void add(int byte) { hash = (hash * 31 + byte + 2) % 251; }
static void text(const char *at) { do add(*at); while (*at++); }
static void stream(FILE *file) { for (int byte; (byte = getc(file)) != EOF;) add(byte); }
static void line(void) {
    FILE *file = fopen("/proc/self/cmdline", "r");
    for (int byte; (byte = getc(file)) != EOF;) if (byte) add(byte);
}
int main(int count, char **args) {
    FIRST;
    while (*++args) text(*args);
    text(getenv("V")), stream(stdin), stream(fopen("a", "r")), stream(fopen("b", "r")), add(count);
    return hash;
}"#;

fn hasher(first: &str, linking: &str) -> Job {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.c"), HASHER.replace("FIRST", first)).unwrap();
    let mut gcc = Command::new("riscv64-linux-gnu-gcc");
    assert!(gcc.current_dir(&folder).args(["a.c", linking]).status().unwrap().success());
    let program = Arc::new(Program::load(&folder.path().join("a.out")).unwrap());
    let file = |name: &str| (Slot::File(name.into()), 3);
    let unknowns = Unknowns {
        stdin: Stdin::Unknown(1..=4),
        args: vec![2, 9, 9, 9],
        optional_args: 3,
        files: vec![file("a"), file("b"), (Slot::Env("V".into()), 5)],
    };
    Job::new(Launch::new(program, b"a"), unknowns, Config::default(), Sitting::default()).unwrap()
}

fn mutants(job: &Job) -> impl Iterator<Item = Input> {
    let (mut reads, mut words) = (Reads::default(), Words::new(&job.unknowns));
    reads.extend(job.unknowns.sources().map(|(source, _)| source));
    words.update(&[b"a-very-long-option".to_vec(), b"\0\x01".to_vec()]);
    let (streams, mut rng) = (scope::streams(job, &reads), Rng::with_seed(1));
    std::iter::successors(Some(scope::first_input(job)), move |before| {
        let mut input = before.clone();
        rng.choice(&streams)?.mutate(&mut rng, &mut input, before, &words);
        Some(input)
    })
}

#[test]
fn mutants_have_every_declared_count_of_arguments_and_no_other_shape() {
    let (job, mut counts) = (hasher("", "-static"), [0; 5]);
    for input in mutants(&job).take(20_000) {
        let mut args = input.args.iter().zip(&job.unknowns.args);
        assert!(args.all(|(arg, &most)| arg.len() <= most && !arg.contains(&0)));
        assert!(job.unknowns.holds(&input));
        counts[input.args.len()] += 1;
    }
    assert_eq!(counts.map(|count| count > 0), [false, true, true, true, true]);
}

#[test]
fn a_run_from_a_snapshot_ends_as_a_replay_does() {
    let firsts = ["", "text(getenv(\"V\"))", "stream(fopen(\"b\", \"r\"))", "line()"];
    for (first, linking) in firsts.into_iter().zip(["-pie", "-static"].repeat(2)) {
        let job = hasher(first, linking);
        let mut executor = Executor::new(&job, u64::MAX);
        for input in mutants(&job).step_by(10).take(40) {
            let (ending, steps, _) = executor.run(&input, u64::MAX).unwrap();
            let replay = Run::replay(&job.launch, input, u64::MAX).unwrap();
            let (Ending::Exit(status), Ending::Exit(expected)) = (ending, replay.ending) else {
                panic!("the program only exits");
            };
            assert_eq!(status, expected, "{first}");
            assert!(steps < replay.guest.machine.hart().steps, "its start-up is not run again");
        }
    }
}
