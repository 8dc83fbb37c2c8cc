//! The extensions that RVA23 adds, against LLVM's disassembler and against qemu.
//!
//! The instructions that are run are random bits, of which qemu says which are legal. So neither
//! test has a list of instructions that could share a mistake with the decoder.

use std::fmt::Write;

use fastrand::Rng;

use crate::support::{RVA23, Workspace, repository};
use crate::{ASSEMBLER, seeds};

/// As in `profile.c`.
const STATE: usize = 1920;
const POOL: usize = 2048;
const NOP: u32 = 0x13;

/// Every value of the fields that tell instructions apart, with a few of those that name registers.
fn encodings() -> Vec<u32> {
    let mut all = Vec::new();
    for (top, funct3) in (0..128).flat_map(|top| (0..8).map(move |funct3| (top, funct3))) {
        let word = |opcode: u32, [rd, rs1, rs2]: [u32; 3]| {
            top << 25 | rs2 << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode
        };
        for field in 0..32 {
            all.extend([[8, field, 16], [3, field, 0]].map(|it| word(0x57, it)));
            all.extend(
                [0x07, 0x27, 0x53].map(|opcode| word(opcode, [8 + field % 3, field ^ 5, field])),
            );
            all.extend((funct3 == 4).then(|| word(0x73, [9, 10, field])));
            all.extend((top == 0 && funct3 == 2).then(|| word(0x0f, [0, 10, field])));
        }
        all.extend((top == 7).then(|| word(0x33, [5, 6, 7])));
    }
    all.extend((0..32).map(|index| 0xf010_0453 | index << 15));
    all.extend([0x00d0_0073, 0x01d0_0073, 0x0205_6013, 0xfe15_6013, 0x0035_6013]);
    all.extend((0x8000..0xa000).filter(|half| half & 3 == 0 || half & 0x1c43 == 0x1c41));
    all.extend((1..16).step_by(2).map(|rd| 0x6001 | rd << 7));
    // LLVM reads `fcvtmod` with the rounding modes that the specification reserves, too.
    all.retain(|word| word & 0xfff0_007f != 0xc280_0053 || word >> 12 & 7 == 1);
    all
}

/// Only the text matters in which the two syntaxes differ.
fn plain(text: &str) -> String {
    let (name, operands) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
    let operand = |word: &str| match word.trim() {
        word if name.starts_with("fli") => {
            word.parse::<f32>().map_or(word.into(), |it| it.to_string())
        }
        word => match word
            .trim_start_matches('-')
            .strip_prefix("0x")
            .map(|it| it.split_at(it.find('(').unwrap_or(it.len())))
        {
            Some((digits, rest)) => format!(
                "{}{}{rest}",
                &word[..usize::from(word.starts_with('-'))],
                i64::from_str_radix(digits, 16).unwrap()
            ),
            None => word.to_owned(),
        },
    };
    let operands = operands.split(',').map(operand).filter(|it| it != "dyn" && !it.is_empty());
    format!("{name} {}", Vec::from_iter(operands).join(","))
}

#[test]
fn the_decoder_agrees_with_llvm_on_every_encoding() {
    let (workspace, words) = (Workspace::new(), encodings());
    let mut source = String::from(".globl _start\n_start:\n");
    for word in &words {
        writeln!(source, ".{}byte {word}", if word & 3 == 3 { 4 } else { 2 }).unwrap();
    }
    let program = workspace.compile_text(&format!("{ASSEMBLER} -s"), "all.s", &source);
    let listing = |aliases: &str| {
        let features =
            RVA23.split('_').skip(1).fold("--mattr=+v".to_owned(), |all, it| all + ",+" + it);
        let listing = workspace.execute(
            "llvm-objdump-19",
            &["-d", "--no-show-raw-insn", &features, aliases, &program],
            b"",
        );
        let text = String::from_utf8(listing.stdout).unwrap();
        Vec::from_iter(
            text.lines()
                .filter_map(|line| Some(plain(line.split_once(": ")?.1.split_once('\t')?.1))),
        )
    };
    let (exact, aliased) = (listing("-Mno-aliases"), listing("-z"));
    let ours = String::from_utf8(workspace.rvase(&["disasm", &program], b"").stdout).unwrap();
    let ours = Vec::from_iter(ours.lines().filter_map(|line| Some(plain(line.get(21..)?))));
    assert_eq!([exact.len(), aliased.len(), ours.len()], [words.len(); 3]);
    let differs = |&at: &usize| {
        let theirs = [&exact[at], &aliased[at]].map(|it| {
            it.replace("<unknown>", "(unknown)").replace("andi", "zext.b").replace(",255", "")
        });
        !theirs.contains(&ours[at]) && ![&exact[at], &aliased[at]].contains(&&ours[at])
    };
    let wrong = (0..words.len())
        .filter(differs)
        .map(|at| format!("{:#x}: {} for {}", words[at], ours[at], exact[at]));
    let wrong = Vec::from_iter(wrong);
    assert!(
        wrong.is_empty(),
        "{} differ: {:#?}",
        wrong.len(),
        Vec::from_iter(wrong.iter().step_by(wrong.len().div_ceil(40)))
    );
    assert!(ours.iter().filter(|it| it.starts_with('v')).count() > 30_000);
}

/// Words of every size that lie at the edges of integers and of floating-point numbers.
fn pool(rng: &mut Rng) -> Vec<u8> {
    let mut bytes = Vec::new();
    while bytes.len() < POOL + STATE {
        let size: usize = [1, 2, 4, 4, 8, 8][rng.usize(..6)];
        let (bits, exponent) = (8 * size as u32, [2, 5, 8, 11][size.ilog2() as usize]);
        let fraction = bits - 1 - exponent;
        let word = |rng: &mut Rng| {
            let (sign, bias) = (rng.u64(..2) << (bits - 1), (1 << (exponent - 1)) - 1);
            let digits = rng.u64(..1 << fraction) >> rng.u32(..=fraction) << rng.u32(..3)
                & ((1 << fraction) - 1);
            match rng.u8(..8) {
                0 => rng.u64(..),
                1 | 2 => rng.u64(..40),
                3 => sign.wrapping_add_signed(rng.i64(-2..2)),
                4 => {
                    sign | [0, 1, 2 * bias - 1, 2 * bias, 2 * bias + 1][rng.usize(..5)] << fraction
                        | digits
                }
                _ => {
                    sign | (bias + rng.u64(..34)).saturating_sub(2) << fraction
                        | digits << rng.u32(..fraction) & ((1 << fraction) - 1)
                }
            }
        };
        for _ in 0..rng.usize(1..4) {
            let part = [0; 8].map(|_| word(rng).to_le_bytes()[..size].to_vec()).concat();
            // Some are narrow numbers in their boxes.
            let is_boxed = size > 1 && rng.u8(..3) == 0;
            bytes.extend((0..8).map(|at| if is_boxed && at >= size { 0xff } else { part[at] }));
        }
    }
    bytes.truncate(POOL + STATE);
    bytes
}

/// It names only the scalar registers that `profile.c` keeps.
fn instruction(rng: &mut Rng) -> u32 {
    let [x, y, z] = [(); 3].map(|()| rng.u32(11..15));
    let [vd, vs1, vs2] = [(); 3].map(|()| rng.u32(..32) & !((1 << rng.u32(..5).min(3)) - 1));
    let (top, funct3, any) = (rng.u32(..128), rng.u32(..8), rng.u32(..32));
    let word = |top: u32, rs2: u32, rs1: u32, funct3: u32, rd: u32, opcode: u32| {
        top << 25 | rs2 << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode
    };
    let narrow = |low: u32| 0x0001_0000 | low | (x - 8) << 2;
    match rng.u8(..32) {
        0..4 => {
            let mode = [0, 0, 0, 1, 2, 3][rng.usize(..6)];
            let second = [[0, 0, 8, 11, 16][rng.usize(..5)], vs2, [y, 0][rng.usize(..2)], vs2]
                [mode as usize];
            let top = [0, top >> 4][rng.usize(..2)] << 4 | mode << 1 | top & 1;
            word(top, second, 10, [0, 5, 6, 7][rng.usize(..4)], vd, [0x07, 0x27][rng.usize(..2)])
        }
        4..8 => word(
            [0x24, 0x24, 0x26, 0x28][rng.usize(..4)] | top & 1,
            vs2 * rng.u32(..8).min(1),
            any % 24,
            rng.u32(1..3),
            vd,
            0x57,
        ),
        8 => word(
            0x20 | top & 1,
            vs2 * rng.u32(..2),
            [0, 16, 17, y][if funct3 > 3 { 3 } else { rng.usize(..3) }],
            [1, 2, 5, 6][funct3 as usize / 2],
            x,
            0x57,
        ),
        9 => word(
            [0x05, 0x08, 0x08, 0x14, 0x18, 0x1c, 0x1e][rng.usize(..7)] << 2 | (top % 3),
            [any % 9, z][rng.usize(..2)],
            y,
            funct3,
            x,
            0x53,
        ),
        10 => [
            word(7, z, y, 5 | funct3 & 2, x, 0x33),
            word(0x78 | top & 1, 1, any, 0, x, 0x53),
            word(0x61, 8, y, 1, x, 0x53),
            word(0x40 | top & 0x27, any | 28, y, 4, x, 0x73),
            word(0, any, 10, 1, x, 0x07),
            word(0, x, 10, 1, any, 0x27),
            word(0, any % 5, 10, 2, 0, 0x0f),
            word([0, 0x60][rng.usize(..2)] | top & 7, any, y, 7, x, 0x57),
            narrow(0x8100 | top << 10 & 0xc00 | any << 5 & 0x60),
            narrow(0x9c41 | (y - 8) << 7),
            0x0001_9c61 | (y - 8) << 7 | funct3 << 2,
        ][rng.usize(..11)],
        _ if top >> 1 == 0x10 || funct3 == 7 => instruction(rng),
        _ => word(top, vs2, [vs1, vs1, vs1, any, y, y, y][funct3 as usize], funct3, vd, 0x57),
    }
}

#[derive(Clone, Debug)]
struct Trial {
    code: [u32; 4],
    /// `vtype`, the length, `fcsr`, `vcsr`, and where in the pool its operands are.
    setting: [u64; 5],
}

fn input(pool: &[u8], trials: &[Trial]) -> Vec<u8> {
    let bytes = |it: &Trial| {
        [it.code.map(u32::to_le_bytes).concat(), it.setting.map(u64::to_le_bytes).concat()].concat()
    };
    [&(trials.len() as u64).to_le_bytes(), pool, &Vec::from_iter(trials.iter().flat_map(bytes))]
        .concat()
}

fn check(seed: u64, bits: u32) {
    let (workspace, mut rng) = (Workspace::new(), Rng::with_seed(seed));
    let compiler = "riscv64-linux-gnu-gcc -O1 -static -march=rv64gcv";
    let (program, pool) =
        (workspace.compile(compiler, &repository("tests/oracles/profile.c")), pool(&mut rng));
    let qemu = |mode: &str, trials: &[Trial]| {
        workspace.new_qemu(bits, &[&program, mode], &input(&pool, trials)).stdout
    };
    let legal = |trials: Vec<Trial>| {
        let ran = qemu("try", &trials);
        assert_eq!(ran.len(), trials.len());
        Vec::from_iter(trials.into_iter().zip(ran).filter(|it| it.1 == 1).map(|it| it.0))
    };
    let trial = |_| {
        let vtype = [0, 1, 2, 2, 3, 3][rng.usize(..6)] << 3
            | [0, 0, 0, 1, 2, 3, 5, 6, 7][rng.usize(..9)]
            | rng.u64(..4) << 6;
        let length = [rng.u64(..5), rng.u64(..20), 1000][rng.usize(..3)];
        let setting =
            [vtype, length, rng.u64(..5) << 5, rng.u64(..4) << 1, 8 * rng.u64(..POOL as u64 / 8)];
        Trial { code: [instruction(&mut rng), NOP, NOP, NOP], setting }
    };
    let mut trials = legal((0..24_000).map(trial).collect());
    let joined = |group: &[Trial]| Trial {
        code: std::array::from_fn(|at| group[at].code[0]),
        ..group[0].clone()
    };
    trials.extend(legal(trials.chunks_exact(4).map(joined).collect()));
    assert!(trials.len() > 4000, "only {} are legal", trials.len());

    let (expected, vlen) = (qemu("run", &trials), bits.to_string());
    let run =
        workspace.rvase(&["run", "--vlen", &vlen, &program, "--", "run"], &input(&pool, &trials));
    for (trial, (ours, theirs)) in
        trials.iter().zip(run.stdout.chunks_exact(STATE).zip(expected.chunks(STATE)))
    {
        if let Some(at) = (0..STATE).find(|&at| ours[at] != theirs[at]) {
            let [ours, theirs] = [ours, theirs].map(|state| &state[at & !7..][..8]);
            panic!(
                "seed {seed}, {trial:x?}: byte {at} is in {ours:x?}, but {theirs:x?} under qemu"
            );
        }
    }
    assert_eq!(run.stdout.len(), expected.len(), "seed {seed}: {}", run.stderr);

    let some = Vec::from_iter(trials.into_iter().step_by(60));
    workspace.write("stdin", [input(&pool, &some), qemu("run", &some)].concat());
    let options = format!(
        "--vlen {bits} --stdin stdin --all-paths --no-check all --check nonzero-exit -- check"
    );
    let summary = workspace.explore(&program, &options).summary;
    assert!(summary["verdict"] == "safe" && summary["paths"] == 1, "seed {seed}: {summary:#}");
}

#[test]
fn instructions_agree_with_qemu_on_short_vectors() {
    seeds(1).for_each(|seed| check(seed, 128));
}

#[test]
fn instructions_agree_with_qemu_on_longer_vectors() {
    seeds(1).for_each(|seed| check(!seed, 256));
}
