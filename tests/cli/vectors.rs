//! Programs that are built for RVA23.

use crate::expect::{STATIC, build, marks};
use crate::support::{RVA23, Workspace};

pub fn compiler(level: &str) -> String {
    format!("clang-19 --target=riscv64-linux-gnu -march={RVA23} -fuse-ld=lld-19 -static -w {level}")
}

fn vectors() -> (Workspace, String) {
    build(&compiler("-g -O2"), "vectors.c")
}

#[test]
fn checks_see_the_active_elements_and_no_others() {
    let (workspace, program) = vectors();
    for bits in [128, 512] {
        let explore =
            |name| workspace.explore(&program, &format!("--vlen {bits} --sym-stdin 3 -- {name}"));
        let found = ["string_without_end", "masked_store", "loop_past_array", "unwritten_element"]
            .map(explore);
        assert_eq!(Vec::from_iter(found.iter().flat_map(|it| it.marks())), marks("vectors.c"));
        assert!(found.iter().all(|it| it.is_complete() && it.summary["scope"]["vlen"] == bits));
        assert!(found[1].input(&found[1].findings()[0], "stdin")[0] >= 0x80);
        ["safe_string", "safe_masked_store", "safe_loop"]
            .map(explore)
            .iter()
            .for_each(|it| it.assert_safe());
    }
}

#[test]
fn a_program_is_told_of_its_processor_what_qemu_tells() {
    let (workspace, program) = vectors();
    let ours = workspace.rvase(&["run", "--vlen", "256", &program, "--", "processor"], b"");
    assert_eq!(ours.text(), workspace.new_qemu(256, &[&program, "processor"], b"").text());
    assert!(ours.text().ends_with(" 64 -1 32\n"), "{ours:?}");
}

#[test]
fn info_names_the_instructions_and_calls_that_are_not_supported() {
    let (workspace, program) = build(STATIC, "unsupported.c");
    let text = workspace.rvase(&["info", &program], b"").text();
    let lines = Vec::from_iter(text.lines().filter(|line| line.starts_with("unsupported")));
    assert!(
        lines[0].contains("instructions: 0x0c00700b at")
            && lines[0].ends_with("in custom_instruction")
    );
    assert!(lines[1].contains("execve") && !lines[1].contains("openat"), "{text}");
}
