//! Generated sequences of calls on files and mappings, against the host's kernel through qemu.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::seeds;
use crate::support::{Workspace, repository};

/// How many sequences one process makes.
const BATCH: usize = 100;

/// What the program prints under qemu, in an empty folder. Unless it shares the host's files, a
/// guest of rvase is an ordinary user, and root would be refused nothing.
fn under_qemu(program: &str, args: &[&str], is_ordinary: bool) -> String {
    let workspace = Workspace::new();
    let folder = workspace.path("");
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
    fs::copy(program, workspace.path("calls")).unwrap();
    let mut qemu = Command::new("qemu-riscv64");
    if is_ordinary && fs::metadata(&folder).unwrap().uid() == 0 {
        qemu.uid(1000).gid(1000);
    }
    let output = qemu.current_dir(folder).arg("calls").args(args).output().unwrap();
    assert!(output.status.success(), "{}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

/// `ours` gets a fresh folder, the program and its first and last seed.
fn compare(is_ordinary: bool, ours: impl Fn(&Workspace, &str, &str, &str) -> String) {
    let built = Workspace::new();
    let source = repository("tests/programs/calls.c");
    let program = built.compile("riscv64-linux-gnu-gcc -O1 -static", &source);
    let seeds = seeds(200);
    for first in seeds.clone().step_by(BATCH) {
        let [first, end] = [first, seeds.end.min(first + BATCH as u64)].map(|it| it.to_string());
        let expected = under_qemu(&program, &["both", &first, &end], is_ordinary);
        let found = ours(&Workspace::new(), &program, &first, &end);
        for (found, expected) in found.split("sequence").zip(expected.split("sequence")) {
            let same = found.lines().zip(expected.lines()).take_while(|(a, b)| a == b).count();
            let [found, expected] = [found, expected].map(|it| it.lines().take(same + 1));
            assert!(
                found.clone().eq(expected.clone()),
                "sequence{}\nbut rvase: {:?}",
                expected.collect::<Vec<_>>().join("\n"),
                found.last()
            );
        }
        assert_eq!(found.len(), expected.len());
    }
}

fn output(workspace: &Workspace, args: &[&str]) -> String {
    let outcome = workspace.rvase(args, b"");
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    String::from_utf8(outcome.stdout).unwrap()
}

#[test]
fn calls_on_files_in_memory_agree_with_linux() {
    compare(true, |workspace, program, first, end| {
        output(workspace, &["run", program, "--", "both", first, end])
    });
}

#[test]
fn calls_on_granted_files_agree_with_linux() {
    compare(false, |workspace, program, first, end| {
        output(workspace, &["run", program, "--dir", ".", "--", "both", first, end])
    });
}

#[test]
fn changes_in_memory_to_granted_files_agree_with_linux() {
    compare(true, |workspace, program, first, end| {
        assert_eq!(workspace.qemu(&[program, "prepare", first, end], b"").code, 0);
        let options = format!("--dir . --tests all -- play {first} {end}");
        let found = workspace.explore(program, &options);
        output(workspace, &["replay", found.out.join("tests/000001").to_str().unwrap()])
    });
}
