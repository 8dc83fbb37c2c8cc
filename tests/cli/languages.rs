//! Parsers in Rust, Go and Zig, with their runtimes.

use crate::expect::{marks, source};
use crate::support::Workspace;

/// `command` builds `parser` from the source. `messages` are those of its panics, in the order of
/// their lines, and `fixes` mend them.
fn check(ending: &str, command: &str, messages: [&str; 2], fixes: [(&str, &str); 2]) {
    let (workspace, name) = (Workspace::new(), format!("languages/parser.{ending}"));
    let explore = |text: &str| {
        workspace.write(&format!("parser.{ending}"), text);
        let built = workspace.execute("sh", &["-c", command], b"");
        assert_eq!(built.code, 0, "{built:?}");
        workspace.explore("parser", "--sym-stdin 3 --max-time 300")
    };
    let text = std::fs::read_to_string(source(&name)).unwrap();
    let found = explore(&text);
    assert!(found.is_complete() && found.marks() == marks(&name), "{:#}", found.summary);
    let mut findings = found.findings().to_vec();
    findings.sort_by_key(|finding| finding["line"].as_u64());
    for (finding, message) in findings.iter().zip(messages) {
        assert!(finding["function"].as_str().unwrap().contains("parse"), "{finding:#}");
        assert!(finding["detail"].as_str().unwrap().contains(message), "{finding:#}");
        let real = workspace.qemu(&["parser"], &found.input(finding, "stdin"));
        assert!(real.code > 1 && real.stderr.contains(message), "{real:?}");
    }
    assert!(!found.summary["scope"]["checks"].to_string().contains("uninitialized"));
    explore(&fixes.iter().fold(text, |text, (old, new)| text.replace(old, new))).assert_safe();
}

#[test]
fn a_rust_panic_is_a_finding_unless_it_is_caught() {
    let command = "rustc -g -O --target riscv64gc-unknown-linux-gnu -C linker=riscv64-linux-gnu-gcc parser.rs";
    let messages = ["the len is 4 but the index is 4", "on a `None` value"];
    check("rs", command, messages, [("<= 4", "< 4"), ("hexdigit", "digit")]);
}

#[test]
fn a_go_panic_is_a_finding_unless_it_is_recovered() {
    let command = "GOOS=linux GOARCH=riscv64 GOCACHE=$PWD/cache go build parser.go";
    let messages = ["index out of range [4] with length 4", "integer divide by zero"];
    check("go", command, messages, [("<= 4", "< 4"), ("!= 1", "!= 0")]);
}

#[test]
#[ignore = "Debian has no Zig; with zig on the path, run it by name with --ignored"]
fn a_zig_panic_is_a_finding() {
    let command = "zig build-exe parser.zig -target riscv64-linux -O ReleaseSafe";
    check(
        "zig",
        command,
        ["index 4, len 4", "integer overflow"],
        [("<= 4", "< 4"), ("<= 56", "< 56")],
    );
}
