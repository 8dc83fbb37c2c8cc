//! Programs that can tell where their arguments lie, against qemu on every input.

use std::collections::BTreeSet;

use crate::support::Workspace;

/// Each gives a number below 16 from two arguments `a` and `b`, and the environment `A=b`. They tell
/// no characters apart but `x`, zero and the rest.
const PROBES: &[&str] = &[
    "return a + 3 == b;",
    "return b - a;",
    "return (b - a) - strlen(a) + (*environ - args[1] > 6);",
    "return ~(long)a + (long)b;",
    "return *(volatile int *)&args[3] - *(volatile int *)&args[2];",
    "return (a + 2 < b) + 2 * (b + strlen(b) + 1 == *environ);",
    "return kind(a[3]) + 3 * kind(a[0]);",
    "volatile int once = 0; if (*a) once = 1; once = 0; return kind(a[1]) + 3 * kind(a[2]);",
    "char *p = 0, *q = 0; if (*a == 'x') p = a + 2; if (*b == 'x') q = b; return p == q && *a == 'x';",
    "return kind(a[strlen(a) + 1]) + 3 * kind(b[strlen(b) + 1]);",
    "return kind(b[-2]) + 3 * kind(args[1][2]);",
    "char copy[6]; memcpy(copy, a, 6); return kind(copy[5]) + 3 * kind(copy[2]);",
    "return kind(a[(b[0] == 'x') * 4]);",
    "a[2] = 'x'; return kind(b[0]) + 3 * (b[0] && b[1] == 'x');",
    "a[strlen(a)] = ' '; return printf(\"%s\", a);",
    "char *end = (char *)&environ[1]; while (memcmp(end, \"A=b\", 4)) end++; return kind(end[-2]);",
    "char line[99]; return read(open(\"/proc/self/cmdline\", 0), line, 99) - strlen(*args);",
    "int sum = 0; for (int i = 0; i < 3000000; i++) sum += (i == 2900000 ? b : a) == a + 2; return sum;",
];

const TRAP_LINES: u64 = 16;

/// The first argument picks the probe. Its number `n` then traps in line `n + 2`, or with `QUIET` is
/// the exit status.
fn source() -> String {
    let traps = (0..TRAP_LINES).map(|n| format!("if (n == {n}) __builtin_trap();\n"));
    let probes = PROBES.iter().zip('A'..).map(|(it, name)| format!("case '{name}': {{ {it} }}\n"));
    format!(
        "__attribute__((optimize(0))) static void report(int n) {{\n{}}}\n\
         #include <fcntl.h>\n#include <stdio.h>\n#include <string.h>\n#include <unistd.h>\n\
         extern char **environ;\n\
         static int kind(char c) {{ return c == 'x' ? 2 : c != 0; }}\n\
         static int probe(char **args, char *a, char *b) {{ switch (*args[1]) {{\n{}}} }}\n\
         int main(int count, char **args) {{ int n = probe(args, args[2], args[3]);\n\
         #ifndef QUIET\nreport(n);\n#endif\nreturn n; }}\n",
        String::from_iter(traps),
        String::from_iter(probes),
    )
}

#[test]
fn what_a_program_can_tell_of_its_arguments_places_is_as_under_qemu() {
    const WORDS: [&str; 7] = ["", "a", "x", "aa", "ax", "xa", "xx"];
    const OPTIONS: [&str; 5] = [
        "",
        "--merge static",
        "--prune on --search dfs --merge off",
        "--jobs 2 --solver baseline",
        "--no-check uninitialized --no-check heap-overflow --jit off",
    ];
    let (workspace, compiler) = (Workspace::new(), "riscv64-linux-gnu-gcc -g -w -static");
    let quiet = workspace.compile_text(&format!("{compiler} -DQUIET"), "quiet.c", &source());
    let programs = ["-O0", "-O2"].map(|level| {
        workspace.compile_text(&format!("{compiler} {level}"), &format!("at{level}.c"), &source())
    });
    let qemu = workspace.execute("sh", &["-c", "command -v qemu-riscv64"], b"").stdout;
    let qemu = String::from_utf8(qemu).unwrap().trim().to_owned();
    for (index, (probe, name)) in PROBES.iter().zip('A'..).enumerate() {
        let name = name.to_string();
        let status = |(a, b)| {
            let command = ["-i", "A=b", &qemu, &quiet, &name, a, b];
            workspace.execute("env", &command, b"").code as u64
        };
        let inputs = WORDS.into_iter().flat_map(|a| WORDS.map(|b| (a, b)));
        let expected: BTreeSet<u64> = inputs.map(status).collect();
        for (program, options) in programs.iter().cycle().skip(index).zip(OPTIONS) {
            let options = format!("--env A=b --sym-arg 2 --sym-arg 2 {options} -- {name}");
            let found = workspace.explore(program, &options).summary;
            let lines = found["findings"].as_array().unwrap().iter();
            let numbers: BTreeSet<u64> = lines.map(|it| it["line"].as_u64().unwrap() - 2).collect();
            assert_eq!(numbers, expected, "{probe} {program} {options}");
            assert_eq!(found["incomplete"], serde_json::json!([]), "{probe} {program} {options}");
        }
    }
}
