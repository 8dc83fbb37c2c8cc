//! Which extensions of the instruction set a program was built for.

use super::image::first_insn;
use super::{Image, elf};

/// The extensions that the decoder knows, in the canonical order.
const DECODED: [&str; 21] = [
    "i", "m", "a", "f", "d", "c", "v", "zicbom", "zicboz", "zicond", "zicsr", "zifencei", "zimop",
    "zawrs", "zfa", "zfhmin", "zcmop", "zba", "zbb", "zbs", "zvbb",
];

impl Image {
    /// The extensions, in lower case and without versions: those that `.riscv.attributes` declares,
    /// or else those met in the code. Data among the code can add to the latter.
    pub fn extensions(&self) -> Vec<String> {
        self.declared_extensions().unwrap_or_else(|| self.decoded_extensions())
    }

    pub fn declares(&self, extension: &str) -> bool {
        self.declared_extensions().is_some_and(|all| all.iter().any(|it| it == extension))
    }

    /// From a string such as `rv64i2p1_m2p0_zicsr2p0`, which follows its tag, 5.
    fn declared_extensions(&self) -> Option<Vec<String>> {
        const START: &[u8] = b"\x05rv64";
        let attributes = self.section(".riscv.attributes");
        let start = attributes.windows(START.len()).position(|at| at == START)?;
        let list = elf::string(attributes, start + START.len())?;
        Some(list.split('_').map(|extension| without_version(extension).into()).collect())
    }

    fn decoded_extensions(&self) -> Vec<String> {
        let mut seen = [false; DECODED.len()];
        for (_, mut code) in self.code() {
            while code.len() >= 2 {
                let insn = first_insn(code);
                // Zeros between functions are padding, not compressed instructions.
                if let Some(insn) = insn.filter(|_| !code.starts_with(&[0, 0])) {
                    for (seen, name) in seen.iter_mut().zip(DECODED) {
                        *seen |= name == insn.extension() || (name == "c" && insn.len == 2);
                    }
                }
                code = &code[insn.map_or(2, |insn| insn.len.into())..];
            }
        }
        DECODED.iter().zip(seen).filter(|&(_, seen)| seen).map(|(&name, _)| name.into()).collect()
    }
}

/// `zve32x` from `zve32x1p0`.
fn without_version(extension: &str) -> &str {
    let is_digit = |c: char| c.is_ascii_digit();
    let major = extension.trim_end_matches(is_digit).strip_suffix('p');
    major.filter(|rest| rest.ends_with(is_digit)).unwrap_or(extension).trim_end_matches(is_digit)
}
