//! `rvase info` and `rvase disasm`.

use crate::expect::{DYNAMIC, STATIC, build, example};
use crate::support::Workspace;

fn info_line(compiler: &str, topic: &str) -> String {
    let (workspace, program) = build(compiler, "findings.c");
    let text = workspace.rvase(&["info", &program], b"").text();
    text.lines().find(|line| line.starts_with(topic)).unwrap_or_default().to_owned()
}

#[test]
fn info_names_the_platform_and_the_functions() {
    let text = Workspace::new().rvase(&["info", &example("password")], b"").text();
    for part in ["Linux", "static", "i m c", "next_byte", "division-by-zero"] {
        assert!(text.contains(part), "{part} is not in:\n{text}");
    }
    assert!(info_line(DYNAMIC, "linking").contains("ld-linux-riscv64"));
}

#[test]
fn info_says_when_the_heap_cannot_be_checked() {
    assert!(info_line(&format!("{STATIC} -s"), "checks").contains("heap-overflow"));
    let text = "void *malloc(unsigned long size) { return 0; } int main(void) {}";
    let workspace = Workspace::new();
    let program = workspace.compile_text(DYNAMIC, "own.c", text);
    let info = workspace.rvase(&["info", &program], b"").text();
    assert!(!info.contains("heap-overflow") && info.contains("--allocator"), "{info}");
    let found = workspace.explore(&program, "");
    assert!(!found.summary["scope"]["checks"].to_string().contains("heap-overflow"));
    assert!(found.summary["notes"].to_string().contains("allocator of its own"));
}

#[test]
fn disasm_has_the_functions_addresses_and_encodings_of_objdump() {
    let (workspace, program) = (Workspace::new(), example("password"));
    let columns = |listing: String| -> Vec<String> {
        let lines = listing.lines().filter(|line| line.starts_with([' ', '0']));
        lines.map(|line| line.split_whitespace().take(2).collect()).collect()
    };
    let expected = workspace.execute("riscv64-linux-gnu-objdump", &["-d", &program], b"").text();
    let listing = workspace.rvase(&["disasm", &program], b"").text();
    assert!(listing.contains("ecall"));
    assert_eq!(columns(listing), columns(expected));
}

#[test]
fn a_listing_ends_quietly_when_its_reader_leaves() {
    let (workspace, program) = build(STATIC, "findings.c");
    let args = ["-c", r#""$0" disasm "$1" | head -n 3"#, env!("CARGO_BIN_EXE_rvase"), &program];
    assert_eq!(workspace.execute("sh", &args, b"").stderr, "");
}
