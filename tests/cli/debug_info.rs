//! Debug information in each of the forms that toolchains give it, and demangled names.

use std::fs;

use crate::support::Workspace;

const GCC: &str = "riscv64-linux-gnu-gcc -O2 -g -w";
const OBJCOPY: &str = "riscv64-linux-gnu-objcopy";

/// `hit` and `never` have symbols, but run only where they are inlined, and `never` not even there.
const SOURCE: &str = r#"#include <stdio.h>
#include <unistd.h>
volatile int sink;
static inline __attribute__((always_inline)) void hit(int x) { sink = x; putchar('h'); sink = x + 1; }
static inline __attribute__((always_inline)) void never(int x) { sink = x; putchar('n'); sink = x + 2; }
void (*volatile keep[2])(int) = {hit, never};
int main(void) {
    unsigned char in[2] = "";
    read(0, in, 2);
    putchar('s');
    if (sink == 7) never(in[1]);
    if (in[0] == 'x') hit(in[1]);
    return putchar('e');
}"#;

fn built(script: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("src/a.c", SOURCE);
    shell(&workspace, script);
    workspace
}

#[track_caller]
fn shell(workspace: &Workspace, script: &str) {
    let outcome = workspace.execute("sh", &["-ec", script], b"");
    assert_eq!(outcome.code, 0, "{script}: {outcome:?}");
}

/// Moves all symbols and debug information of `a` to the file `to`.
fn separate(to: &str) -> String {
    format!("mkdir -p $(dirname {to}); {OBJCOPY} --only-keep-debug a {to}; {OBJCOPY} -S a")
}

fn with_link(to: &str) -> String {
    let link = format!("{OBJCOPY} --add-gnu-debuglink={to} a");
    format!("{GCC} src/a.c -o a -static -Wl,--build-id=none; {}; {link}", separate(to))
}

/// A split unit with the right lengths, which the assembler cannot write.
fn split_after_linking() -> String {
    format!(
        "{GCC} -gsplit-dwarf -S src/a.c; sed -i 's/dwo,\"e\"/dwo,\"\"/' a.s; {GCC} -g0 a.s -o a
         {OBJCOPY} --extract-dwo a a.dwo; {OBJCOPY} --strip-dwo a"
    )
}

#[test]
fn a_split_units_lengths_are_used_only_if_they_agree_with_the_symbols() {
    let info = |script: &str| built(script).rvase(&["info", "a"], b"").text();
    assert!(info(&split_after_linking()).contains("lines       yes\n"));
    let relaxed = info(&format!("{GCC} -gsplit-dwarf src/a.c -o a"));
    assert!(relaxed.contains("only where inlined code starts"), "{relaxed}");
}

#[test]
fn an_inlined_target_is_found_wherever_the_debug_information_is() {
    let gcc = |flags: &str| format!("{GCC} src/a.c -o a {flags}");
    let by_id = gcc("-Wl,--build-id=0xab0123456789; ");
    for script in [
        gcc("-gz=zlib"),
        gcc("-gz=zlib-gnu"),
        gcc(&format!("; {OBJCOPY} --compress-debug-sections=zstd a")),
        gcc("-gsplit-dwarf"),
        gcc("-gsplit-dwarf -gdwarf-4 -static"),
        gcc("-gsplit-dwarf -gz"),
        split_after_linking(),
        gcc("-gsplit-dwarf; llvm-dwp *.dwo -o a.dwp; rm *.dwo"),
        gcc("-gsplit-dwarf -gdwarf-4; llvm-dwp *.dwo -o a.dwp; rm *.dwo"),
        with_link("symbols"),
        with_link(".debug/a.dbg"),
        by_id.clone() + &separate(".build-id/ab/0123456789.debug"),
        by_id + &separate("usr/lib/debug/.build-id/ab/0123456789.debug"),
        gcc("; cp a b; dwz -m common.debug a b"),
    ] {
        let workspace = built(&script);
        let found = workspace.explore("a", "--sym-stdin 2 --target hit");
        assert_eq!(found.kinds(), ["reached"], "{script}");
        let finding = &found.findings()[0];
        assert_eq!(found.input(finding, "stdin")[0], b'x', "{script}");
        assert!(finding["file"] == "src/a.c" && finding["line"] == 4, "{script}: {finding}");
        let caller = finding["backtrace"].as_array().unwrap().iter().find(|it| it["line"] == 12);
        assert!(finding["function"] == "hit" && caller.unwrap()["function"] == "main", "{script}");
        let missed = workspace.explore("a", "--sym-stdin 2 --target never");
        assert_eq!(missed.summary["verdict"], "safe", "{script}");
    }
}

#[test]
fn a_stripped_library_gets_its_lines_and_is_named_without_a_soname() {
    let workspace = Workspace::new();
    workspace.write("lib.c", "static void deep(int *at) { *at = 1; }\nvoid api(void) { deep(0); }");
    workspace.write("main.c", "void api(void); int main(void) { api(); }");
    let library = format!("{GCC} -O0 -shared -fPIC lib.c -o a; {}", separate("lib/libb.so.debug"));
    let link = format!("{GCC} main.c -Llib -lb -Wl,-rpath,$PWD/lib -o main");
    shell(&workspace, &format!("{library}; mv a lib/libb.so; {link}"));
    let found = workspace.explore("main", "--dir lib");
    let finding = found.only_finding("invalid-access");
    let place = ["function", "file", "library"].map(|key| &finding[key]);
    assert_eq!(place, ["deep", "lib.c", "libb.so"]);
}

#[test]
fn a_work_unit_takes_the_debug_files_along() {
    for script in [with_link("symbols"), format!("{GCC} src/a.c -o a -gsplit-dwarf")] {
        let workspace = built(&script);
        workspace.json("explore a --sym-stdin 2 --target hit --split 1 --out out");
        shell(&workspace, "rm -f a symbols *.dwo");
        let found = workspace.explore("out/units/1/program", "--sym-stdin 2 --target hit");
        found.only_finding("reached");
    }
}

#[test]
fn debug_information_that_is_absent_or_of_another_build_is_named() {
    let split = format!("{GCC} -c src/a.c -gsplit-dwarf; {GCC} a.o -o a");
    let linked = with_link("symbols").replace("-S a", "-g a");
    for (script, cause) in [
        (format!("{GCC} -g0 src/a.c -o a"), "compile with -g"),
        (format!("{split}; rm a.dwo"), "a.dwo is missing"),
        (format!("{split}; {GCC} -O0 -Dsink=other -c src/a.c -gsplit-dwarf"), "a.dwo is missing"),
        (format!("{linked}; echo >>symbols"), "symbols is missing"),
        (format!("{linked}; rm symbols; mkfifo symbols"), "symbols is missing"),
    ] {
        let found = built(&script).explore("a", "--sym-stdin 2 --target hit");
        assert!(found.summary["notes"].to_string().contains(cause), "{script}: {found:?}");
    }
}

#[test]
fn a_program_cannot_name_just_any_file_as_its_debug_file() {
    let lacks = |workspace: &Workspace, program: &str| {
        let info = workspace.rvase(&["info", program], b"").text();
        assert!(info.contains("is missing") && !info.contains("debug file  "), "{info}");
    };
    let workspace = built(&format!("{GCC} -c src/a.c -gsplit-dwarf; {GCC} a.o -o a"));
    shell(&workspace, "mv a.dwo private; ln -s private a.dwo");
    lacks(&workspace, "a");

    let workspace = built(&with_link("xxxprivate"));
    let mut bytes = fs::read(workspace.path("a")).unwrap();
    let at = bytes.windows(10).position(|it| it == b"xxxprivate").unwrap();
    bytes[at..at + 3].copy_from_slice(b"../");
    workspace.write("bin/a", bytes);
    shell(&workspace, "mv xxxprivate private");
    lacks(&workspace, "bin/a");
    shell(&workspace, "ln -s ../private bin/private");
    lacks(&workspace, "bin/a");
}

const CLASSES: &str = r#"#include <unistd.h>
volatile int sink;
#define APART __attribute__((noinline))
namespace shop {
struct Store {
    APART void put(int x) { sink = x; }
    APART void put(const char *x) { sink = *x; }
    void inlined(int x) { sink = x; sink = 1; }
    APART void read(int x) { sink = x + 2; }
};
template <class T> APART void wrap(T x) { sink = x + 3; }
namespace { struct Local { void hide(int x) { sink = x; sink = 4; } }; }
static APART void crash(int x) { *(volatile int *)(long)x = 1; }
}
int main() {
    char in[1];
    shop::Store store;
    read(0, in, 1);
    if (in[0] == 'i') store.put(sink);
    if (in[0] == 's') store.put(in);
    if (in[0] == 'n') store.inlined(sink);
    if (in[0] == 'w') shop::wrap<long>(sink);
    if (in[0] == 'h') shop::Local().hide(sink);
    if (in[0] == 'r') store.read(sink);
    if (in[0] == 'c') shop::crash(sink);
}"#;

#[test]
fn functions_of_cpp_go_by_their_qualified_names() {
    let workspace = Workspace::new();
    for flags in ["-g0", "-g"] {
        workspace.compile_text(&format!("riscv64-linux-gnu-g++ -O2 -w {flags}"), "a.cc", CLASSES);
        let found = workspace.explore("a", "--sym-stdin 1 --skip Store::put");
        let finding = found.only_finding("invalid-access");
        assert!(finding["function"] == "shop::crash", "{finding}");
        assert_eq!(finding["backtrace"][0]["function"], "shop::crash");
        assert!(found.count("/skipping/0/skips") > 0);
    }
    for (target, inputs) in [
        ("put", "is"),
        ("shop::Store::put(int)", "i"),
        ("_ZN4shop5Store3putEi", "i"),
        ("Store::inlined", "n"),
        ("_ZN4shop5Store7inlinedEi", "n"),
        ("wrap", "w"),
        ("shop::wrap<long>", "w"),
        ("Local::hide", "h"),
        ("Store::read", "r"),
    ] {
        let options = format!("--sym-stdin 1 --no-check invalid-access --target {target}");
        let found = workspace.explore("a", &options);
        let mut first: Vec<u8> =
            found.findings().iter().map(|it| found.input(it, "stdin")[0]).collect();
        first.sort();
        assert_eq!(first, inputs.as_bytes(), "{target}");
    }
    let outcome = workspace.rvase(&["explore", "a", "--target", "tore::put"], b"");
    outcome.assert_refused("did you mean shop::Store::put");
}
