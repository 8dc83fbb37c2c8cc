//! What `report` takes from the host, and the details of what it gives to other tools.

use std::fs;
use std::os::unix::fs::symlink;

use crate::expect::{DYNAMIC, STATIC, read_json};
use crate::support::Workspace;

#[test]
fn a_page_shows_only_sources_beneath_the_folders_that_the_user_chose() {
    let (workspace, elsewhere) = (Workspace::new(), Workspace::new());
    elsewhere.write("lib/private.c", "/* not for the page */\n");
    let (root, private) = (elsewhere.path(""), elsewhere.path("lib/private.c"));
    symlink(&private, workspace.path("link.c")).unwrap();
    symlink(&root, workspace.path("linked")).unwrap();
    let climbing = format!("../{}/lib/private.c", root.file_name().unwrap().display());
    let names = [private.to_str().unwrap(), &climbing, "link.c", "linked/lib/private.c"];
    for (name, out) in names.into_iter().chain(["/moved/lib/private.c"]).zip(1..) {
        let source = format!("#line 1 \"{name}\"\nint main(void) {{ return 0; }}");
        let (program, out) = (workspace.compile_text(STATIC, "a.c", &source), format!("out{out}"));
        workspace.json(&format!("explore {program} --out {out}"));
        let shows = |more: &[&str]| {
            let outcome = workspace.rvase(&[&["report", &out, "--html", "p"], more].concat(), b"");
            let is_shown = fs::read_to_string(workspace.path("p")).unwrap().contains("not for the");
            assert_ne!(is_shown, outcome.stderr.contains("--source"), "{outcome:?}");
            is_shown
        };
        assert!(!shows(&[]) && shows(&["--source", root.to_str().unwrap()]), "{name}");
    }
    let outcome = workspace.rvase(&["report", "out1", "--source", "absent"], b"");
    assert!(outcome.code == 2 && outcome.stderr.contains("existing folder"), "{outcome:?}");
}

fn take<'a>(bytes: &mut &'a [u8], count: usize) -> &'a [u8] {
    bytes.split_off(..count).unwrap()
}

fn number(bytes: &mut &[u8]) -> usize {
    u32::from_be_bytes(take(bytes, 4).try_into().unwrap()) as usize
}

fn string(bytes: &mut &[u8]) -> String {
    let length = number(bytes);
    String::from_utf8_lossy(take(bytes, length)).into_owned()
}

#[test]
fn a_ktest_file_declares_each_object_in_the_order_that_klee_takes_them() {
    let source = r#"#include <fcntl.h>
        #include <string.h>
        #include <unistd.h>
        int main(int argc, char **argv) {
            char in[3] = "", file[4] = "";
            read(0, in, 2);
            read(open(argv[1], O_RDONLY), file, 3);
            if (!strcmp(in, "in") && !strcmp(file, "abc") && !strcmp(argv[2], "x")) __builtin_trap();
        }"#;
    let workspace = Workspace::new();
    workspace.compile_text(STATIC, "a.c", source);
    let inputs = "--sym-stdin 2 --sym-arg 2 --sym-file data:3";
    workspace.json(&format!("explore a {inputs} --tests findings --out out -- @@"));
    workspace.json("report out --ktest k");
    let file = fs::read(workspace.path("k/test000001.ktest")).unwrap();
    let rest = &mut file.strip_prefix(b"KTEST\0\0\0\x03").unwrap();
    let args: Vec<_> = (0..number(rest)).map(|_| string(rest)).collect();
    assert_eq!(args.join(" "), "a A --sym-arg 1 --sym-files 1 3 --sym-stdin 2");
    assert_eq!([number(rest), number(rest), number(rest)], [0, 0, 5]);
    assert_eq!([string(rest), string(rest)], ["arg00", "x\0"]);
    for (name, contents) in [("A_data", "abc"), ("stdin", "in")] {
        let status = format!("{name}_stat");
        assert_eq!([string(rest), string(rest), string(rest)], [name, contents, &status]);
        assert_eq!(number(rest), 144);
        assert_eq!(usize::from(take(rest, 144)[48]), contents.len());
    }
    assert!(rest.is_empty());
}

#[test]
fn a_test_comp_suite_has_floats_as_numbers() {
    let source = "float __VERIFIER_nondet_float(void) { return 0; }
        double __VERIFIER_nondet_double(void) { return 0; }
        int __VERIFIER_nondet_int(void) { return 0; }
        void reach_error(void) {}
        int main(void) {
            if (__VERIFIER_nondet_float() == 0.1f && __VERIFIER_nondet_int() == -7
                && __VERIFIER_nondet_double() == -2.5e-300 && __VERIFIER_nondet_float() > 3.4028235e38f)
                reach_error();
        }";
    let workspace = Workspace::new();
    workspace.compile_text(STATIC, "a.c", source);
    workspace.json("explore a --tests findings --out out");
    workspace.json("report out --test-comp suite");
    let case = fs::read_to_string(workspace.path("suite/test000001.xml")).unwrap();
    let inputs = case.split("<input>").skip(1).map(|it| it.split_once('<').unwrap().0);
    assert_eq!(inputs.collect::<Vec<_>>(), ["0.1", "-7", "-2.5e-300", "inf"]);
}

#[test]
fn a_frame_in_a_library_is_given_under_that_librarys_name() {
    let workspace = Workspace::new();
    let program = workspace.compile_text(DYNAMIC, "a.c", "int main(void) { abort(); }");
    workspace.json(&format!("explore {program} --out out"));
    workspace.json("report out --sarif sarif");
    let sarif = read_json(workspace.path("sarif"));
    let frames = sarif["runs"][0]["results"][0]["stacks"][0]["frames"].as_array().unwrap();
    let of = |name: &str| {
        let found = frames.iter().find(|it| it["location"]["logicalLocations"][0]["name"] == name);
        found.unwrap()["location"]["physicalLocation"].clone()
    };
    assert_eq!(of("_start")["artifactLocation"]["uri"], format!("file://{program}"));
    assert_eq!(of("abort")["artifactLocation"]["uri"], "libc.so.6");
    let address = format!("{:x}", of("abort")["address"]["absoluteAddress"].as_u64().unwrap());
    let args = ["-fe", "/usr/riscv64-linux-gnu/lib/libc.so.6", &address];
    assert!(workspace.execute("riscv64-linux-gnu-addr2line", &args, b"").text().contains("abort"));
}
