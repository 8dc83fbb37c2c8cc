//! What a program is told of its processor: the RVA23U64 profile.

use super::Calls;
use crate::isa::{CACHE_BLOCK, Size};
use crate::os::{Call, Errno, Guest, refuse_if, unsupported};

pub const CALLS: Calls = &[("riscv_hwprobe", probe), ("riscv_flush_icache", |_| Ok(0))];

const LETTERS: &str = "imafdcv";
/// Each with its bit in the answer of `riscv_hwprobe`.
#[rustfmt::skip]
const EXTENSIONS: [(&str, u32); 29] = [
    ("zicbom", 55), ("zicboz", 6), ("zicntr", 50), ("zicond", 35), ("zihintntl", 29),
    ("zihintpause", 36), ("zimop", 42), ("zaamo", 56), ("zalrsc", 57), ("zawrs", 48), ("zfa", 32),
    ("zfhmin", 28), ("zca", 43), ("zcb", 44), ("zcd", 45), ("zcmop", 47), ("zba", 3), ("zbb", 4),
    ("zbs", 5), ("zkt", 16), ("zvbb", 17), ("zve32f", 38), ("zve32x", 37), ("zve64d", 41),
    ("zve64f", 40), ("zve64x", 39), ("zvfhmin", 31), ("zvkb", 19), ("zvkt", 26),
];
/// Those that Linux does not report. Most promise something, and add no instruction.
const OTHERS: &str = "b zicsr zifencei zicbop zihpm zmmul zic64b ziccamoa ziccif zicclsm ziccrse za64rs \
    za128rs supm zvl32b zvl64b zvl128b";

/// `AT_HWCAP`.
pub fn letters() -> u64 {
    LETTERS.bytes().fold(0, |set, letter| set | 1 << (letter - b'a'))
}

/// As `/proc/cpuinfo` has it.
pub fn isa() -> String {
    EXTENSIONS
        .iter()
        .fold(format!("rv64{LETTERS}_zicsr_zifencei"), |all, (name, _)| all + "_" + name)
}

pub fn has_extension(name: &str) -> bool {
    let mut names = EXTENSIONS.iter().map(|it| it.0).chain(OTHERS.split_whitespace());
    (name.len() == 1 && LETTERS.contains(name)) || names.any(|it| it == name)
}

fn answer(key: u64) -> Option<u64> {
    /// F and D, C, and V.
    const FIRST_THREE: u64 = 7;
    const FAST: u64 = 3;
    Some(match key {
        // The vendor, the architecture and the implementation have no number.
        0..=2 => 0,
        3 => 1,
        4 => EXTENSIONS.iter().fold(FIRST_THREE, |set, (_, bit)| set | 1 << bit),
        // Misaligned accesses: in general, scalar, and vector.
        5 | 9 | 10 => FAST,
        6 | 12 => CACHE_BLOCK,
        // The highest address, and the frequency of `time`.
        7 => (1 << 47) - 1,
        8 => 1_000_000_000,
        _ => return None,
    })
}

fn probe(guest: &mut Guest) -> Call {
    let (pairs, count, flags) = (guest.argument(0)?, guest.argument(1)?, guest.int(4)?);
    refuse_if(flags > 1, Errno::INVAL)?;
    if flags != 0 || count > 4096 {
        return unsupported("riscv_hwprobe for a set of processors, or of over 4096 keys");
    }
    for pair in (0..count).map(|index| pairs.wrapping_add(16 * index)) {
        let key = guest.get_field(pair, Size::Double)?;
        guest.put_fields(pair, Size::Double, &answer(key).map_or([u64::MAX, 0], |it| [key, it]))?;
    }
    Ok(0)
}
