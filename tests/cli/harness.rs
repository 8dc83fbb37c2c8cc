//! Libraries, stubs and firmware: what runs with no `main` of the user's.

use serde_json::json;

use crate::expect::{ABORTED, SEGFAULTED, build, marks, source};
use crate::support::{Workspace, repository};

const LIBRARY: &str = "riscv64-linux-gnu-gcc -g -w -shared -fPIC";
const FIRMWARE: &str = "riscv64-unknown-elf-gcc -g -nostdlib -ffreestanding -mcmodel=medany -Wl,--no-relax,-N \
    -Wl,--section-start=.init=0x80000000,-Ttext=0x80000100";
const UART: &str = "--mmio 0x10000000:0x100";

#[test]
fn a_librarys_functions_are_called_as_their_signatures_or_the_user_say() {
    let (workspace, library) = build(LIBRARY, "plugin.c");
    let explore = |options: &str| workspace.explore(&library, options);
    let found = [
        explore("--entry record --sym-stdin 4"),
        explore("--entry name --sym-stdin 6"),
        explore("--entry mixed"),
        explore("--entry configure(out:8,i32)"),
        explore("--entry hidden"),
        explore("--entry guarded(5) --stub host_allows"),
        explore("--entry visit(fn:-2,i32)"),
    ];
    assert_eq!(Vec::from_iter(found.iter().flat_map(|it| it.marks())), marks("plugin.c"));
    assert!(found.iter().all(|it| it.is_complete()), "{found:#?}");
    assert_eq!(found[1].summary["scope"]["entry"], "name(str:6)");
    assert_eq!(
        found[5].summary["scope"]["stubs"],
        json!([{"function": "host_allows", "value": null}])
    );
    explore("--entry name(str:3)").assert_safe();
    explore("--entry configure(buf:8,-1)").assert_safe();
    explore("--entry guarded --stub host_allows=1").assert_safe();
    let undefined = workspace.rvase(&["explore", &library, "--entry", "guarded"], b"");
    assert!(undefined.code == 2 && undefined.stderr.contains("or --stub it"), "{undefined:?}");
    let fuzzed =
        workspace.fuzz(&library, "--entry record(buf:4,len) --exit-on-error --max-time 300");
    assert_eq!(fuzzed.input(fuzzed.only_finding("heap-overflow"), "arguments")[..2], *b"M\x04");

    for (found, code) in [
        (&found[0], SEGFAULTED),
        (&found[2], ABORTED),
        (&found[5], SEGFAULTED),
        (&found[6], SEGFAULTED),
    ] {
        let test = found.test_of(&found.findings()[0]);
        assert_eq!(workspace.rvase(&["replay", &test], b"").code, 0);
        let compiler = format!("riscv64-linux-gnu-gcc {library} -Wl,--allow-shlib-undefined");
        let caller = workspace.compile(&compiler, &format!("{test}/call.c"));
        assert_eq!(workspace.qemu(&[&caller], b"").code, code, "{test}");
    }
}

#[test]
fn a_run_calls_a_function_on_known_arguments_and_on_stdin() {
    let (workspace, library) = build(&format!("{LIBRARY} -Wl,-z,now"), "plugin.c");
    let run = |entry, stdin| {
        workspace.rvase(&["run", &library, "--stub", "host_allows=0", "--entry", entry], stdin)
    };
    assert_eq!(run("mixed(2, 0, 0.5, 0, 0, 0, 0, 0, 0, 40)", b"").code, 42);
    assert_eq!(run("record", b"M\x02!").code, i32::from(b'!'));
    assert_eq!(run("name", b"abc").code, i32::from(b'a'));
}

#[test]
fn a_call_that_is_in_doubt_is_refused_with_the_form_to_use() {
    let (workspace, library) = build(LIBRARY, "plugin.c");
    let explore =
        |options: &[&str]| workspace.rvase(&[&["explore", &library], options].concat(), b"");
    explore(&[]).assert_refused("name the function to call with --entry");
    explore(&["--entry", "configure"]).assert_refused("--entry 'configure(out:8,i32)'");
    explore(&["--entry", "recrod"]).assert_refused("did you mean record");
    explore(&["--entry", "name", "--stub", "absent"]).assert_refused("no function `absent`");
}

#[test]
fn a_stub_returns_only_what_its_type_allows_and_a_program_needs_no_main() {
    let text = "_Bool is_open(void) { __builtin_trap(); }
        int divide(int by) { return 100 / (2 - is_open()) + 100 / (by + is_open()); }";
    let workspace = Workspace::new();
    let program =
        workspace.compile_text("riscv64-linux-gnu-gcc -g -static -nostdlib -e 0", "a.c", text);
    workspace.explore(&program, "--entry divide(1) --stub is_open").assert_safe();
    workspace
        .explore(&program, "--entry divide(-1) --stub is_open")
        .only_finding("division-by-zero");
}

#[test]
fn firmware_gives_its_bug_with_the_bytes_to_send_and_is_safe_once_that_is_fixed() {
    let (workspace, source) =
        (Workspace::new(), std::fs::read_to_string(repository("examples/uart.c")).unwrap());
    for level in ["-O0", "-O2 -fno-aggressive-loop-optimizations"] {
        let compiler = format!("{FIRMWARE} {level}");
        let firmware = workspace.compile_text(&compiler, "uart.c", &source);
        let blind = workspace.explore(&firmware, "");
        blind.assert_unknown("unmapped-device");
        assert!(blind.summary["incomplete"].to_string().contains("--mmio 0x10000000:0x1000"));
        let shown = workspace
            .rvase(&["explore", &firmware, "--mmio", "0x10000000:256", "--exit-on-error"], b"")
            .text();
        assert!(
            shown.starts_with("global-overflow in serve") && shown.contains("0x10000000 \"S"),
            "{shown}"
        );
        let fixed = workspace.compile_text(&compiler, "uart.c", &source.replace("<= 4", "< 4"));
        workspace.explore(&fixed, &format!("{UART} --max-time 300")).assert_safe();
    }
}

#[test]
fn start_up_code_walks_from_a_label_and_the_variable_there_keeps_its_bounds() {
    let (workspace, script) = (Workspace::new(), source("startup.ld"));
    let compilers = [
        "riscv64-unknown-elf-gcc -fno-aggressive-loop-optimizations",
        "clang --target=riscv64 -fuse-ld=lld -mno-relax",
    ];
    for (compiler, level) in compilers.iter().flat_map(|it| ["-O0", "-O2"].map(|to| (it, to))) {
        let explore = |way: usize, bug: usize| {
            let flags = "-g -w -nostdlib -ffreestanding";
            let command = format!("{compiler} {flags} {level} -T {script} -DWAY={way} -DBUG={bug}");
            let firmware = workspace.compile(&command, &source("startup.c"));
            workspace.explore(&firmware, UART)
        };
        (0..6).for_each(|way| explore(way, 0).assert_safe());
        // Unrolled, the first is a constant index past a global, which is not checked.
        let is_unrolled = (*compiler, level) == (compilers[1], "-O2");
        for (bug, name) in [(1, "zeroed"), (2, "given")].into_iter().skip(is_unrolled.into()) {
            assert_eq!(explore(bug, bug).only_finding("global-overflow")["object"]["name"], name);
        }
    }
}

#[test]
fn a_raw_image_runs_at_its_load_address_and_its_finding_replays() {
    let text =
        ".globl _start\n_start: li a0, 0x10000000; lw a1, 4(a0); li a2, 0x1234; bne a1, a2, 1f
        la a3, pointer; ld a3, 0(a3); sw a1, 0(a3)\n1: j 1b\n.balign 8\npointer: .dword 0";
    let workspace = Workspace::new();
    let program =
        workspace.compile_text("riscv64-unknown-elf-gcc -nostdlib -Wl,--no-relax", "image.s", text);
    assert_eq!(
        workspace
            .execute("riscv64-unknown-elf-objcopy", &["-O", "binary", &program, "raw"], b"")
            .code,
        0
    );
    let found = workspace.explore("raw", &format!("--load-address 0x80000000 {UART}"));
    let test = found.test_of(found.only_finding("invalid-access"));
    assert!(
        found.is_complete() && found.findings()[0]["pc"].as_str().unwrap().starts_with("0x8000")
    );
    assert_eq!(found.input(&found.findings()[0], "values"), 0x1234u64.to_le_bytes());
    assert_eq!(workspace.rvase(&["replay", &test], b"").code, 0);
    assert_eq!(workspace.json(&format!("report {}", found.out.display()))["verdict"], "bugs");
}

#[test]
fn the_rust_library_makes_a_typed_call_with_a_stub() {
    let (_workspace, library) = build(LIBRARY, "plugin.c");
    let explorer = rvase::Explorer::load_for_call(library, "guarded(u8)").unwrap();
    let found = explorer.clone().stub("host_allows", Some(77)).explore().unwrap();
    assert_eq!(Vec::from_iter(found.findings().map(|it| it.kind())), [rvase::Kind::InvalidAccess]);
    let found = explorer.entry("hidden(u8)").explore().unwrap();
    assert_eq!(found.findings().next().unwrap().arguments(), Some(&b"k"[..]));
}
