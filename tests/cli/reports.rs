//! `rvase report`, with each format read by the tool that it is meant for.

use std::fs;

use serde_json::Value;

use crate::expect::{STATIC, build, example, read_json};
use crate::support::Workspace;

const SOURCE: &str = r#"#include <unistd.h>
__attribute__((noinline)) static int upper(const char *text) {
  int count = 0;
  for (int i = 0; i < 4; i++)
    if (text[i] >= 'a') count++;
  return count;
}
int main(void) {
  char text[4];
  read(0, text, 4);
  if (text[0] > 200 && text[0] < 100)
    return 2;
  if (upper(text) == 1 && text[1] * 3 == 297)
    *(volatile int *)0 = 1;
  return 0;
}
"#;

/// `SOURCE` explored into `out`, and reported with these options.
fn reported(options: &str) -> Workspace {
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "my text.c", SOURCE);
    let explore = ["explore", &program, "--sym-stdin", "4", "--all-paths", "--out", "out"];
    assert_eq!(workspace.rvase(&explore, b"").code, 0);
    let (joined, own) = (
        workspace.json(&format!("report out {options}")),
        read_json(workspace.path("out/summary.json")),
    );
    for key in ["verdict", "complete", "scope", "paths", "coverage", "queries"] {
        assert_eq!(joined[key], own[key]);
    }
    workspace
}

fn text(workspace: &Workspace, name: &str) -> String {
    fs::read_to_string(workspace.path(name)).unwrap()
}

/// The page as Chromium has understood it.
fn rendered(workspace: &Workspace, page: &str) -> String {
    let is_root = workspace.execute("id", &["-u"], b"").text().trim() == "0";
    let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
                 --disable-background-networking --disable-component-update --user-data-dir=browser";
    let url = format!("file://{}", workspace.path(page).display());
    let args = quiet
        .split_whitespace()
        .chain(is_root.then_some("--no-sandbox"))
        .chain(["--dump-dom", &url]);
    let outcome = workspace.execute("chromium", &args.collect::<Vec<_>>(), b"");
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    outcome.text()
}

#[test]
fn the_page_shows_the_finding_the_coverage_and_what_to_skip() {
    let page = rendered(&reported("--html page.html"), "page.html");
    for part in [
        "invalid-access in main",
        "rvase replay out/tests/",
        r#"<tr class="miss"><td>12</td>"#,
        r#"<tr class="hit"><td>5</td>"#,
        "--skip upper",
        "<svg",
        "<th>svi</th>",
    ] {
        assert!(page.contains(part), "{part} is not in:\n{page}");
    }
    assert!(!page.contains("src=") && !page.contains("href="));
}

#[test]
fn hostile_symbols_sources_and_inputs_stay_text_in_every_report() {
    let source = "#include <unistd.h>\n\
        /* </td><script>document.title = 'taken'</script> \x1b[2J */\n\
        __attribute__((noinline)) void crash(void) { *(volatile int *)0 = 1; }\n\
        int main(void) { char text[12]; read(0, text, 12);\n\
          if (!__builtin_memcmp(text, \"<script>\\033[2J\", 12)) crash(); }";
    let workspace = Workspace::new();
    let program = workspace.compile_text(STATIC, "<img src=x>.c", source);
    let rename = ["--redefine-sym", "crash=<script>x</script>\x1b[2J", &program];
    assert_eq!(workspace.execute("riscv64-linux-gnu-objcopy", &rename, b"").code, 0);
    for (out, strips) in [("lines", false), ("symbols", true)] {
        if strips {
            workspace.execute("riscv64-linux-gnu-strip", &["--strip-debug", &program], b"");
        }
        workspace.rvase(
            &["explore", &program, "--sym-stdin", "12", "--tests", "findings", "--out", out],
            b"",
        );
        let report = ["report", out, "--html", "page.html", "--lcov", "lcov", "--sarif", "sarif"];
        let printed = workspace.rvase(&report, b"").text();
        let trace =
            workspace.rvase(&["replay", "--trace", &format!("{out}/tests/000001")], b"").text();
        let page = rendered(&workspace, "page.html");
        assert!(
            page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("<img"),
            "{page}"
        );
        assert!(trace.contains("call <script>x"), "{trace}");
        for output in [printed, trace, page, text(&workspace, "lcov"), text(&workspace, "sarif")] {
            assert!(!output.contains('\x1b'), "{output}");
        }
    }
}

#[test]
fn a_finding_comes_first_with_its_source_its_block_and_its_input() {
    let source = "#include <stdlib.h>\r\n#include <unistd.h>\r\nint main(void) {\r\n\
        char in, *block = malloc(1);\r\n\r\n\r\n\r\n\r\nread(0, &in, 1);\r\nif (in == 'x') block[1] = 0;\r\n}";
    let workspace = Workspace::new();
    workspace.compile_text(STATIC, "a.c", source);
    workspace.json("explore a --sym-stdin 1 --out out");
    workspace.json("report out --html page.html");
    let page = text(&workspace, "page.html");
    let mut rest = &page[..];
    for part in [
        "heap-overflow in main at a.c:10",
        r#"<tr class="here"><td>10</td><td>if (in == 'x') block[1] = 0;</td>"#,
        "1 byte; the fault is at offset 1",
        "&quot;x&quot;",
        r#"<tr class="here"><td>4</td>"#,
        "stdin of exactly 1 byte<",
        "Your code",
        "Library code",
        "__libc_start_main",
    ] {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("{part} is not next in:\n{rest}")).1;
    }
}

#[test]
fn the_users_lines_are_counted_as_lcov_counts_them_and_the_scope_is_printed() {
    let workspace = reported("--lcov lcov.info");
    let (coverage, lcov) =
        (&read_json(workspace.path("out/summary.json"))["coverage"], text(&workspace, "lcov.info"));
    // Lines 2 to 16 have code, but for a declaration. Only `return 2` never runs.
    assert!(coverage["of_lines"] == 14 && coverage["lines"] == 13, "{coverage}");
    assert!(lcov.contains("LF:14\nLH:13\n"), "{lcov}");
    let printed = workspace.rvase(&["report", "out"], b"").text();
    for line in ["  inputs  stdin of exactly 4 bytes\n", "  checks  inv", "13 of 14 lines (92%)"] {
        assert!(printed.contains(line), "{printed}");
    }
    let coverage = &workspace.explore(&example("merge_sort_1"), "").summary["coverage"];
    assert_eq!([coverage.get("lines"), coverage.get("of_lines")], [Some(&Value::Null); 2]);
}

#[test]
fn genhtml_accepts_the_lcov_file() {
    let workspace = reported("--lcov lcov.info");
    let lcov = text(&workspace, "lcov.info");
    for record in ["DA:5,1", "DA:12,0", "DA:14,1", "FNDA:1,upper"] {
        assert!(lcov.lines().any(|line| line == record), "{record} is not in:\n{lcov}");
    }
    let outcome =
        workspace.execute("genhtml", &["--branch-coverage", "lcov.info", "-o", "html"], b"");
    assert!(outcome.code == 0 && outcome.text().contains("2 of 2 functions"), "{outcome:?}");
}

#[test]
fn the_sarif_has_what_its_schema_requires() {
    let sarif = read_json(reported("--sarif findings.sarif").path("findings.sarif"));
    let (driver, results) = (&sarif["runs"][0]["tool"]["driver"], &sarif["runs"][0]["results"]);
    assert!(sarif["version"] == "2.1.0" && driver["name"] == "rvase");
    assert!(
        results[0]["ruleId"] == "invalid-access" && driver["rules"][0]["id"] == "invalid-access"
    );
    assert!(results[0]["message"]["text"].is_string() && results[1].is_null());
    let place = &results[0]["locations"][0]["physicalLocation"];
    assert!(place["artifactLocation"]["uri"].as_str().unwrap().ends_with("my%20text.c"));
    assert_eq!(place["region"]["startLine"], 14);
}

#[test]
fn z3_finds_the_crash_input_in_its_path_condition() {
    let workspace = reported("--smt2 conditions");
    let summary = read_json(workspace.path("out/summary.json"));
    let number = summary["findings"][0]["test"].as_str().unwrap().trim_start_matches("tests/");
    let script = text(&workspace, &format!("conditions/test{number}.smt2"));
    let ask = |script: &str| workspace.execute("z3", &["-in"], script.as_bytes()).text();
    assert!(ask(&script).starts_with("sat") && !ask(&script).contains("error"), "{}", ask(&script));
    let before_check = script.split("(check-sat)").next().unwrap();
    // 297 is three times 99.
    assert_eq!(
        ask(&format!("{before_check}(assert (distinct stdin_1 (_ bv99 64)))(check-sat)")),
        "unsat\n"
    );
    assert_eq!(ask(&format!("{before_check}(assert (= stdin_2 (_ bv33 64)))(check-sat)")), "sat\n");
}

#[test]
fn a_test_comp_suite_lists_the_drawn_values() {
    let (workspace, program) = build(STATIC, "verifier.c");
    let found = workspace.explore(&program, "--tests findings");
    workspace.json(&format!("report {} --test-comp suite", found.out.display()));
    let (case, test) =
        (text(&workspace, "suite/test000001.xml"), read_json(found.tests()[0].join("test.json")));
    let inputs: Vec<_> =
        case.split("<input>").skip(1).map(|it| it.split_once("</input>").unwrap().0).collect();
    let values: Vec<_> =
        test["values"].as_array().unwrap().iter().map(|it| it["value"].as_str().unwrap()).collect();
    assert!(
        inputs == values && !inputs.is_empty() && case.contains("coversError=\"true\""),
        "{case}"
    );
    assert!(text(&workspace, "suite/metadata.xml").contains(test["sha256"].as_str().unwrap()));
}

#[test]
fn a_trace_shows_the_calls_and_branches_before_a_finding() {
    let workspace = reported("");
    let test = read_json(workspace.path("out/summary.json"))["findings"][0]["test"].clone();
    let trace = workspace
        .rvase(&["replay", "--trace", &format!("out/{}", test.as_str().unwrap())], b"")
        .text();
    let lines: Vec<&str> = trace.lines().collect();
    assert!(
        lines.iter().any(|line| line.contains("call upper") && line.ends_with(".c:13")),
        "{trace}"
    );
    assert!(
        lines.iter().any(|line| line.starts_with("  branch") && line.ends_with(".c:5")),
        "{trace}"
    );
    assert!(lines.last().unwrap().starts_with("branch") && trace.ends_with(".c:13\n"), "{trace}");
}

#[test]
fn folders_of_different_programs_are_not_joined() {
    let workspace = Workspace::new();
    for name in ["password", "divide"] {
        workspace.json(&format!("explore {} --out {name}", example(name)));
    }
    workspace.rvase(&["report", "password", "divide"], b"").assert_refused("hash");
    workspace.rvase(&["report", "."], b"").assert_refused("not an output folder");
    assert_eq!(workspace.rvase(&["report", "divide", "--fail-on", "findings"], b"").code, 10);
}
