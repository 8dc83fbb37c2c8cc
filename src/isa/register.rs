//! Registers, numbered so that one array of 64 words holds both register files.

use std::fmt;

macro_rules! registers {
    ($($name:ident)*) => {
        /// An integer register (0 to 31) or a floating-point register (32 to 63), by its name in
        /// the ABI. As an enum, it indexes such an array with no check and no mask.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        #[expect(clippy::upper_case_acronyms)]
        pub enum Reg {
            $($name,)*
        }

        const ALL: [Reg; 64] = [$(Reg::$name,)*];
    };
}

registers! {
    ZERO RA  SP   GP   TP  T0  T1   T2
    S0   S1  A0   A1   A2  A3  A4   A5
    A6   A7  S2   S3   S4  S5  S6   S7
    S8   S9  S10  S11  T3  T4  T5   T6
    FT0  FT1 FT2  FT3  FT4 FT5 FT6  FT7
    FS0  FS1 FA0  FA1  FA2 FA3 FA4  FA5
    FA6  FA7 FS2  FS3  FS4 FS5 FS6  FS7
    FS8  FS9 FS10 FS11 FT8 FT9 FT10 FT11
}

impl Reg {
    /// The integer register named by the low five bits of `n`.
    #[inline]
    pub const fn x(n: u8) -> Reg {
        ALL[n as usize % 32]
    }

    /// The floating-point register named by the low five bits of `n`.
    pub const fn f(n: u8) -> Reg {
        ALL[32 + n as usize % 32]
    }

    #[inline(always)]
    pub const fn index(self) -> usize {
        self as usize
    }

    /// Its place in a set of registers.
    #[inline]
    pub const fn bit(self) -> u64 {
        1 << self.index()
    }

    pub fn all() -> impl Iterator<Item = Reg> {
        ALL.into_iter()
    }

    pub const fn is_argument(self) -> bool {
        matches!(self.index() % 32, 10..=17)
    }

    /// Whether the calling convention has a function leave the register as it was.
    pub const fn is_preserved(self) -> bool {
        matches!(self.index() % 32, 8 | 9 | 18..=27) || matches!(self, Reg::SP | Reg::GP | Reg::TP)
    }

    pub const fn is_float(self) -> bool {
        self.index() >= 32
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
