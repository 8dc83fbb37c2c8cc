//! Programs with random damage are refused or handled, in bounded time and memory.
//! `RVASE_MUTANTS=N` tries N of them.

use std::ops::Range;
use std::process::{Command, Stdio};
use std::{env, fs};

use fastrand::Rng;
use wait4::Wait4;

use crate::expect::{DYNAMIC, STATIC, example};
use crate::support::{RVASE, Workspace};

const MUTANTS: u64 = 60;
const EXPLORE: &str =
    "explore mutant --out out --sym-stdin 2 --max-steps 300000 --max-time 0.2 --max-memory 128";
/// Far above those budgets. They turn a hang into exit code 137, and spare the machine a blow-up.
const CAPS: &str = r#"ulimit -v 8000000; exec timeout -s KILL 60 "$@" 2>stderr"#;
const MOST_RESIDENT: u64 = 512 << 20;

/// It ends in a bug on one path, so that the debug information is read.
const HOSTED: &str = "#include <stdlib.h>
    #include <unistd.h>
    static inline __attribute__((always_inline)) void mark(char *at) { if (*at == 7) abort(); }
    int main(void) { char *block = malloc(4); read(0, block, 2); mark(block + (*block & 7)); }";
const FREESTANDING: &str = r#"char bytes[2];
    static long call(long number, long first) {
        register long a0 asm("a0") = first, a1 asm("a1") = (long)bytes, a2 asm("a2") = 2;
        register long a7 asm("a7") = number;
        asm volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
        return a0;
    }
    void _start(void) { call(63, 0); call(93, *bytes > 9 ? 100 / bytes[1] : 0); }"#;

fn originals(workspace: &Workspace) -> [Vec<u8>; 5] {
    let build = |compiler, text| fs::read(workspace.compile_text(compiler, "a.c", text)).unwrap();
    [
        build("riscv64-linux-gnu-gcc -g -static -nostdlib -mno-relax", FREESTANDING),
        build(STATIC, HOSTED),
        build(DYNAMIC, HOSTED),
        build(
            "riscv64-unknown-elf-gcc -g --specs=picolibc.specs --oslib=semihost",
            &HOSTED.replace("read(0, block, 2)", "*block = 7"),
        ),
        fs::read(example("password")).unwrap(),
    ]
}

/// The headers, the section table, each section, and the whole: a small one is hit as often as any.
fn region(elf: &[u8], random: &mut Rng) -> Range<usize> {
    let field = |at: usize, size: usize| {
        elf[at..at + size].iter().rev().fold(0, |word, &byte| word << 8 | usize::from(byte))
    };
    let (table, sections) = (field(40, 8), field(60, 2));
    let region = match random.u8(..6) {
        0 => 0..field(32, 8) + 56 * field(56, 2),
        1 => table..table + 64 * sections,
        2 => 0..elf.len(),
        _ if sections == 0 => 0..elf.len(),
        _ => {
            let header = table + 64 * random.usize(..sections);
            field(header + 24, 8)..field(header + 24, 8) + field(header + 32, 8)
        }
    };
    if region.is_empty() || region.end > elf.len() { 0..elf.len() } else { region }
}

fn mutant(elf: &[u8], random: &mut Rng) -> Vec<u8> {
    let (mut bytes, region) = (elf.to_vec(), region(elf, random));
    for _ in 0..1 << random.u8(..4) {
        let at = random.usize(region.clone());
        match random.u8(..4) {
            0 => bytes[at] ^= 1 << random.u8(..8),
            1 | 2 => bytes[at] = random.u8(..),
            _ => {
                let size = 2 << random.u8(..3);
                let edge = (1u64 << random.u8(..64)).wrapping_sub(random.u64(..3));
                let word = [0, u64::MAX, edge, edge][random.usize(..4)].to_le_bytes();
                let field = bytes[at / size * size..].iter_mut().take(size);
                field.zip(word).for_each(|(old, new)| *old = new);
            }
        }
    }
    if random.u8(..32) == 0 {
        bytes.truncate(random.usize(..elf.len()));
    }
    bytes
}

/// The exit code, or what went wrong.
fn attempt(workspace: &Workspace, command: &str) -> Result<i32, String> {
    fs::remove_dir_all(workspace.path("out")).ok();
    let mut shell = Command::new("sh");
    shell.args(["-c", CAPS, "sh", RVASE]).args(command.split(' '));
    shell.current_dir(workspace.path(".")).stdin(Stdio::null()).stdout(Stdio::null());
    let ended = shell.spawn().and_then(Wait4::wait4).unwrap();
    let (status, resident) = (ended.status, ended.rusage.maxrss);
    let stderr = fs::read_to_string(workspace.path("stderr")).unwrap();
    let is_clean = resident <= MOST_RESIDENT && !stderr.contains("panicked");
    let code = status.code().filter(|code| is_clean && matches!(code, 0 | 2));
    code.ok_or_else(|| format!("{command}: {status}, {} MiB, {stderr}", resident >> 20))
}

#[test]
fn damage_anywhere_in_a_program_is_refused_or_explored() {
    let count = env::var("RVASE_MUTANTS").map_or(MUTANTS, |count| count.parse().unwrap());
    let workspace = Workspace::new();
    let (originals, mut refused, mut failed) = (originals(&workspace), 0, Vec::new());
    for (seed, elf) in (0..count).zip(originals.iter().cycle()) {
        let bytes = mutant(elf, &mut Rng::with_seed(seed));
        workspace.write("mutant", &bytes);
        let codes = [EXPLORE, "info mutant", "disasm mutant"].map(|it| attempt(&workspace, it));
        refused += u64::from(codes[0] == Ok(2));
        if let Some(failure) = codes.into_iter().find_map(Result::err) {
            let kept = format!("{}/mutant-{seed}", env!("CARGO_TARGET_TMPDIR"));
            fs::write(&kept, bytes).unwrap();
            println!("{kept}: {failure}");
            failed.push(seed);
        }
    }
    println!("{count} mutants, {refused} refused, {} failed", failed.len());
    assert!(failed.is_empty(), "{failed:?}");
    assert!(0 < refused && refused < count / 2, "the damage should reach the loader, and pass it");
}
