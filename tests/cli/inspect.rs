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

#[test]
fn what_is_recognised_in_a_stripped_program_is_what_its_symbols_said() {
    let (workspace, program) = build(&format!("{STATIC} -lm"), "agree_library.c");
    let symbols = workspace.execute("riscv64-linux-gnu-nm", &[&program], b"").text();
    assert_eq!(workspace.execute("riscv64-linux-gnu-strip", &[&program], b"").code, 0);
    let info = workspace.rvase(&["info", &program], b"").text();
    let lines =
        info.lines().filter_map(|line| line.strip_prefix("recognised  0x")?.split_once(' '));
    let recognised: Vec<(&str, &str)> = lines.collect();
    for (address, name) in &recognised {
        let is_it = |line: &str| line.contains(&format!("0{address} ")) && line.contains(name);
        assert!(symbols.lines().any(is_it), "{name} at {address}");
    }
    for name in
        "malloc calloc realloc free memalign strlen strcspn memcmp memcpy memmove".split(' ')
    {
        assert!(recognised.iter().any(|function| function.1 == name), "{name}:\n{info}");
    }
}
