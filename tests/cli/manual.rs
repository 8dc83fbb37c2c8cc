//! What the README and the tutorial show, and the help that the command gives.

use std::fs;
use std::path::Path;

use crate::expect::{STATIC, build, example};
use crate::support::{RVASE, Workspace, repository};

/// The lines of each code block of a page, with its language.
fn blocks(page: &str) -> Vec<(&str, Vec<&str>)> {
    let texts = page.split("```").skip(1).step_by(2).filter_map(|text| text.split_once('\n'));
    texts.map(|(language, body)| (language, body.lines().collect())).collect()
}

/// Whether `line` is what `shown` shows, in which `…` stands for anything.
fn shows(shown: &str, line: &str) -> bool {
    let Some((start, rest)) = shown.split_once('…') else { return shown == line };
    let ends =
        |line: &str| (0..=line.len()).filter_map(|at| line.get(at..)).any(|end| shows(rest, end));
    line.strip_prefix(start).is_some_and(ends)
}

/// Runs each `$` line in order. It must succeed, and print the lines that follow it among others.
fn follow(page: &str, bin: &Path) {
    let (workspace, page) = (Workspace::new(), fs::read_to_string(repository(page)).unwrap());
    for folder in ["examples", "include", "selfie-programs"] {
        std::os::unix::fs::symlink(repository(folder), workspace.path(folder)).unwrap();
    }
    // cargo works in the checkout, and installs the debug build, which saves minutes.
    let (checkout, target) = (repository(""), Path::new(env!("CARGO_TARGET_TMPDIR")).join(".."));
    let prelude = format!(
        "exec 2>&1; ulimit -c 0; PATH=\"{}:$PATH\"; root=$PWD\n\
         cargo() (cd '{checkout}' && command cargo \"$@\" --debug --root \"$root\" --target-dir '{}')",
        bin.display(),
        target.display(),
    );
    let mut output = String::new();
    for (language, lines) in blocks(&page) {
        assert!(language == "console" || lines == ["scripts/test.sh"], "nothing runs {lines:?}");
        for line in lines.into_iter().filter(|line| language == "console" && !line.is_empty()) {
            if let Some(command) = line.strip_prefix("$ ") {
                let outcome =
                    workspace.execute("bash", &["-c", &format!("{prelude}\n{command}")], b"");
                // The compiler names a source by its full path.
                output = outcome.text().replace(&workspace.path("").display().to_string(), "");
                assert_eq!(outcome.code, 0, "{command}:\n{output}");
            } else {
                assert!(output.lines().any(|it| shows(line, it)), "{line} is not in:\n{output}");
            }
        }
    }
    assert!(!output.is_empty());
}

#[test]
#[ignore = "its cargo install would replace the executable under the other tests; test.sh runs it alone"]
fn the_commands_of_the_readme_do_what_it_shows() {
    follow("README.md", Path::new("bin"));
}

#[test]
fn the_commands_of_the_tutorial_do_what_it_shows() {
    follow("docs/tutorial.md", Path::new(RVASE).parent().unwrap());
}

#[test]
fn the_commands_for_a_task_of_sv_comp_do_what_its_page_shows() {
    follow("docs/sv-comp.md", Path::new(RVASE).parent().unwrap());
}

#[test]
fn bash_completes_an_option() {
    let script = format!(
        "source <({RVASE} completions bash); COMP_WORDS=(rvase explore --sym-st); COMP_CWORD=2\n\
         _rvase rvase --sym-st explore; echo \"${{COMPREPLY[@]}}\""
    );
    assert_eq!(Workspace::new().execute("bash", &["-c", &script], b"").text(), "--sym-stdin\n");
}

#[test]
fn the_manual_page_and_the_docs_have_every_option() {
    let workspace = Workspace::new();
    let page = workspace.rvase(&["man"], b"").text().replace("\\-", "-");
    let read = |name| fs::read_to_string(repository(&format!("docs/{name}.md"))).unwrap();
    let docs = ["reference", "fuzzing", "runs", "ci"].map(read).concat();
    assert!(page.contains(".TH rvase 1"));
    for command in ["explore", "fuzz", "report", "replay", "retest", "minimize", "run", "table"] {
        let help = workspace.rvase(&[command, "--help"], b"").text();
        let options = help.lines().filter_map(|line| line.trim_start().split([' ', '[']).next());
        for option in options.filter(|word| word.starts_with("--")) {
            assert!(page.contains(option) && docs.contains(option), "{command} {option}");
        }
    }
}

#[test]
fn a_closed_pipe_is_no_failure_and_a_pipe_gets_no_escapes() {
    let (workspace, program) = (Workspace::new(), example("password"));
    for command in [
        "explore $0",
        "disasm $0",
        "info $0",
        "table gcd --solver auto",
        "man",
        "completions zsh",
        "--help",
    ] {
        let closed = format!("exec > >(:); wait $!; {RVASE} {command}");
        let outcome = workspace.execute("bash", &["-c", &closed, &program], b"");
        assert!(outcome.code == 0 && !outcome.stderr.contains("panic"), "{command}: {outcome:?}");
        let outcome =
            workspace.execute("bash", &["-c", &format!("{RVASE} {command}"), &program], b"");
        assert!(!(outcome.text() + &outcome.stderr).contains(['\x1b', '\r']), "{command}");
    }
}

#[test]
fn a_run_with_no_verdict_says_where_the_time_went_and_what_to_try() {
    let (workspace, program) = build(STATIC, "cases/chop_independent.c");
    let options = ["explore", &program, "--sym-stdin", "48", "--all-paths", "--max-time", "1"];
    let text = workspace.rvase(&options, b"").text();
    for shown in
        ["  time    …% in Boolector…", "  forks   …% in tally at …", "  try     --skip tally…"]
    {
        assert!(text.lines().any(|line| shows(shown, line)), "{shown} is not in:\n{text}");
    }
    let endless = workspace.compile_text(
        STATIC,
        "endless.c",
        "int main(void) { for (volatile long i = 0;; i++); }",
    );
    let open = workspace.explore(&endless, "--loops off --max-time 0.1");
    assert!(open.summary["advice"][0].as_str().unwrap().starts_with("--max-steps"));
    let closed = workspace.rvase(&["explore", &endless], b"");
    assert!(closed.text().starts_with("safe") && !closed.stderr.contains("assumptions"));
}

#[test]
fn the_package_holds_every_file_that_the_build_reads() {
    let (workspace, manifest) = (Workspace::new(), repository("Cargo.toml"));
    let args = ["package", "--list", "--allow-dirty", "--locked", "--manifest-path", &manifest];
    let listed = String::from_utf8(workspace.execute(env!("CARGO"), &args, b"").stdout).unwrap();
    let folders = ["src", "selfie-programs/bin"].map(repository);
    let found = workspace.execute("find", &[&folders[0], &folders[1], "-type", "f"], b"").stdout;
    let packaged: Vec<String> = listed.lines().map(repository).collect();
    let found = String::from_utf8(found).unwrap();
    let missing: Vec<_> =
        found.lines().filter(|file| !packaged.iter().any(|it| it == file)).collect();
    assert!(missing.is_empty() && !found.is_empty(), "{missing:?}");
}
