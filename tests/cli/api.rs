//! The Rust library.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use rvase::{ErrorKind, Event, Explorer, Kind, Layer, Merge, Prune, Search, Solver, Verdict};
use serde_json::Value;

use crate::expect::{STATIC, build, example};
use crate::support::{Workspace, repository};

#[test]
fn each_kind_of_input_reaches_a_finding() {
    let (workspace, program) = build(STATIC, "cases/argdiv.c");
    let found = Explorer::load(&program).unwrap().sym_arg(6).exit_on_error().explore().unwrap();
    let finding = found.findings().next().unwrap();
    assert!(
        finding.kind() == Kind::DivisionByZero && finding.source().unwrap().0.ends_with("argdiv.c")
    );
    workspace.write("arg", finding.args().next().unwrap());
    let run = "\"$0\" run \"$1\" --check division-by-zero -- \"$(cat arg)\"";
    let outcome = workspace.execute("bash", &["-c", run, crate::support::RVASE, &program], b"");
    assert!(outcome.stderr.contains(&finding.to_string()), "{outcome:?}");

    let text = "#include <stdio.h>\nint main(int count, char **args) {\n\
                if (fgetc(fopen(args[1], \"r\")) == 'x') __builtin_trap(); }";
    let explorer = Explorer::load(workspace.compile_text(STATIC, "file.c", text)).unwrap();
    let found = explorer.arg("in").sym_file("in", 1).jobs(2).explore().unwrap();
    assert_eq!(found.findings().map(|it| it.file("in")).collect::<Vec<_>>(), [Some(&b"x"[..])]);
}

#[test]
fn the_verdict_follows_the_inputs_and_the_budget() {
    let password = Explorer::load(example("password")).unwrap();
    let verdict = |explorer: Explorer| explorer.explore().unwrap().verdict();
    assert_eq!(verdict(password.clone().sym_stdin(0..=3)), Verdict::Safe);
    assert_eq!(verdict(password.clone().sym_stdin(0..=3).target("main")), Verdict::Bugs);
    let spin = Explorer::load(example("spin")).unwrap().sym_stdin(1..=1);
    let found = spin.max_time(Duration::from_millis(50)).explore().unwrap();
    assert!(!found.is_complete() && found.to_json().contains("max-time"));
}

#[test]
fn optional_arguments_follow_the_others_whichever_is_named_first() {
    let workspace = Workspace::new();
    let text = "int main(int count, char **args) {\n\
                if (count == 3 && args[1][0] && args[1][1] && args[2][0]) __builtin_trap(); }";
    let explorer = Explorer::load(workspace.compile_text(STATIC, "count.c", text)).unwrap();
    let found = explorer.optional_args(3, 1).sym_arg(2).explore().unwrap();
    let lengths: Vec<usize> = found.findings().next().unwrap().args().map(<[u8]>::len).collect();
    assert_eq!(lengths, [2, 1]);
}

#[test]
fn bad_input_is_an_error_that_names_its_cause() {
    let cause = |explorer: Explorer| explorer.explore().err().unwrap().to_string();
    assert!(Explorer::load("missing").err().unwrap().to_string().contains("missing"));
    let password = Explorer::load(example("password")).unwrap();
    assert!(cause(password.clone().sym_arg(usize::MAX)).contains("length"));
    assert!(cause(password.clone().optional_args(17, 1)).contains("at most 16"));
    assert!(cause(password.target("next_bite")).contains("next_byte"));
}

#[test]
fn errors_can_be_matched_on() {
    let loading = |path: &str| Explorer::load(path).err().unwrap().kind();
    assert_eq!(loading("missing"), ErrorKind::Unreadable(std::io::ErrorKind::NotFound));
    assert_eq!(loading(&repository("README.md")), ErrorKind::BadProgram);
    let password = || Explorer::load(example("password")).unwrap();
    for (explorer, kind) in [
        (password().target("nowhere"), ErrorKind::NoSuchPlace),
        (password().skip(["nothing"]), ErrorKind::NoSuchPlace),
        (password().dir("missing"), ErrorKind::BadFolder),
        (password().split_ratio(f64::NAN), ErrorKind::BadOption),
        (password().search(Search::Target), ErrorKind::BadOption),
        (password().allocator("mallok=get"), ErrorKind::BadOption),
        (password().stdin("known").seed_input("seed"), ErrorKind::BadOption),
        (password().sym_arg(1).fuzz_only(8, true), ErrorKind::BadOption),
    ] {
        assert_eq!(explorer.explore().err().map(|error| error.kind()), Some(kind));
    }
}

#[test]
fn the_library_and_the_command_line_do_the_same_under_the_same_options() {
    let (workspace, program) = (Workspace::new(), example("small/bubble_sort_all"));
    let explorer = || Explorer::load(&program).unwrap();
    let mut seen = BTreeSet::new();
    for (explorer, options) in [
        (explorer(), ""),
        (explorer().all_paths(), "--all-paths"),
        (explorer().merge(Merge::Static).validate(), "--merge static --validate"),
        (explorer().all_paths().prune(Prune::On), "--all-paths --prune on"),
        (explorer().all_paths().solver(Solver::AseO2), "--all-paths --solver ase-o2"),
        (explorer().all_paths().without(Layer::Order), "--all-paths --without order"),
        (explorer().max_steps(50).no_check(Kind::Trap), "--max-steps 50 --no-check trap"),
        (
            explorer().check(Kind::EndlessLoop).search(Search::Bfs).seed(7),
            "--check endless-loop --search bfs --seed 7",
        ),
    ] {
        let own: Value = serde_json::from_str(&explorer.explore().unwrap().to_json()).unwrap();
        let theirs = workspace.explore(&program, &format!("--tests none {options}")).summary;
        let gist = |it: &Value| {
            format!(
                "{:?}",
                [
                    &it["paths"],
                    &it["queries"],
                    &it["merging"],
                    &it["pruning"]["records"],
                    &it["scope"]["checks"]
                ]
            )
        };
        assert_eq!(gist(&own), gist(&theirs), "{options}");
        assert!(seen.insert(gist(&own)), "{options} has changed nothing");
    }
}

#[test]
fn seeds_and_the_fuzzer_alone_find_the_bug() {
    let password = || Explorer::load(example("password")).unwrap().exit_on_error();
    for (explorer, input) in [
        (password().seed_input("open up"), &b"open up"[..]),
        (password().fuzz_only(16, true), b"open"),
    ] {
        assert_eq!(explorer.explore().unwrap().findings().next().unwrap().stdin(), input);
    }
}

#[test]
fn a_listener_hears_each_finding_once_and_a_run_can_be_cancelled() {
    let mut heard = Vec::new();
    let password = Explorer::load(example("password")).unwrap().sym_stdin(4..=4);
    let found = password.explore_with(|event| {
        if let Event::Finding(finding) = event {
            heard.push(finding.stdin().to_vec());
        }
        ControlFlow::Continue(())
    });
    assert!(found.unwrap().is_complete() && heard == [b"open"]);

    let spin = Explorer::load(example("spin")).unwrap().sym_stdin(1..=1);
    let stopped = spin.explore_with(|event| match event {
        Event::Progress(progress) if progress.paths > 0 => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    });
    assert!(stopped.unwrap().to_json().contains("interrupted"));
    let flag = Arc::new(AtomicBool::new(false));
    let run = thread::spawn({
        let spin = spin.cancel_on(flag.clone());
        move || spin.explore().unwrap().is_complete()
    });
    flag.store(true, Ordering::Relaxed);
    assert!(!run.join().unwrap());
}
