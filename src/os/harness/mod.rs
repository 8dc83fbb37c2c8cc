//! What stands in for the parts of a program that are not there: its caller, functions that are
//! stubbed, and devices.

mod call;
mod devices;
mod entry;
mod infer;
mod stubs;

pub use call::{Argument, Entry};
pub(super) use entry::LIBRARY_START;
pub use infer::infer_entry;

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Its field names are a format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Harness {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stubs: Vec<Stub>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mmio: Vec<Region>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ram: Vec<Region>,
    /// Of a raw image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load_address: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stub {
    pub function: String,
    /// None for an unknown one.
    pub value: Option<i64>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Region {
    pub address: u64,
    pub size: u64,
}

/// Decimal or `0x`, and perhaps negative.
pub fn number(text: &str) -> Option<u64> {
    let text = text.trim().to_ascii_lowercase().replace('_', "");
    let (digits, is_negative) = text.strip_prefix('-').map_or((&*text, false), |rest| (rest, true));
    let magnitude = match digits.strip_prefix("0x") {
        _ if digits == "null" => Ok(0),
        Some(digits) => u64::from_str_radix(digits, 16),
        None => digits.parse(),
    };
    magnitude.ok().map(|it| if is_negative { it.wrapping_neg() } else { it })
}

impl FromStr for Stub {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (function, value) =
            text.rsplit_once('=').map_or((text, None), |(it, value)| (it, Some(value)));
        let value = value.map(|it| number(it).ok_or("expected F or F=NUMBER, such as check_sum=1"));
        Ok(Self { function: function.trim().into(), value: value.transpose()?.map(|it| it as i64) })
    }
}

impl fmt::Display for Stub {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let value = self.value.map_or("anything".into(), |value| value.to_string());
        write!(f, "{} returns {value}", crate::text::line(&self.function))
    }
}

impl Region {
    /// Where the address space of a program's own memory ends.
    pub const LIMIT: u64 = 1 << 38;

    pub fn addresses(self) -> Range<u64> {
        self.address.min(Self::LIMIT)..self.address.saturating_add(self.size).min(Self::LIMIT)
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:#x}:{:#x}", self.address, self.size)
    }
}
