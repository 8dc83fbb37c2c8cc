//! Csmith's programs have no undefined behaviour, so any finding in one is a false alarm.

use crate::seeds;
use crate::support::Workspace;

const FLAGS: &str = "-g -w -I/usr/include/csmith";

#[test]
fn programs_of_csmith_are_safe_from_both_compilers() {
    let (workspace, mut tried) = (Workspace::new(), 0);
    let assert_safe = |program: &str| {
        let summary = workspace.explore(program, "").summary;
        assert_eq!(summary["verdict"], "safe", "{summary:#}");
    };
    for seed in seeds(3).map(|seed| (seed + 19).to_string()) {
        let options = ["--max-funcs", "5", "--seed", &seed, "--output", "random.c"];
        assert_eq!(workspace.execute("csmith", &options, b"").code, 0);
        let gcc = |level| {
            workspace.compile(&format!("riscv64-linux-gnu-gcc {FLAGS} {level}"), "random.c")
        };
        // Some run for hours.
        let briefly = ["1", "qemu-riscv64", "-L", "/usr/riscv64-linux-gnu", &gcc("-O0")];
        if workspace.execute("timeout", &briefly, b"").code != 0 {
            continue;
        }
        for level in ["-O0", "-O2", "-Os"] {
            println!("csmith {} at {level}", options.join(" "));
            assert_safe(&gcc(level));
            let program = workspace.compile_with_clang(&format!("{FLAGS} {level}"), "random.c");
            assert_safe(&program);
        }
        tried += 1;
    }
    assert!(tried > 0);
}
