//! The Rust library.

use std::time::Duration;

use rvase::{Explorer, Kind, Verdict};

use crate::expect::{STATIC, build, example};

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
fn bad_input_is_an_error_that_names_its_cause() {
    let cause = |explorer: Explorer| explorer.explore().err().unwrap().to_string();
    assert!(Explorer::load("missing").err().unwrap().to_string().contains("missing"));
    let password = Explorer::load(example("password")).unwrap();
    assert!(cause(password.clone().sym_arg(usize::MAX)).contains("length"));
    assert!(cause(password.target("next_bite")).contains("next_byte"));
}
