//! The values of options, as people type them.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::machine::VECTOR_LENGTHS;
use crate::os::{MOST_OPTIONAL_ARGS, MOST_UNKNOWN_BYTES, Region, Slot, number};

/// A number that is not negative, times its unit's factor.
fn quantity(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let unit_start = text.find(|character: char| character.is_alphabetic()).unwrap_or(text.len());
    let (number, unit) = text.split_at(unit_start);
    let (_, factor) = units.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit))?;
    Some(number.trim().parse::<f64>().ok().filter(|&number| number >= 0.0)? * factor)
}

const BYTES: [(&str, f64); 5] =
    [("B", 1.0), ("K", KIB), ("M", MIB), ("G", MIB * KIB), ("T", MIB * MIB)];
const KIB: f64 = 1024.0;
const MIB: f64 = KIB * KIB;

/// `4k`, `4KB` and `4KiB` are all 4096. A bare number is in units of `bare` bytes.
fn bytes(text: &str, bare: f64) -> Option<f64> {
    let text = text.to_ascii_uppercase();
    let short = ["IB", "B"]
        .iter()
        .find_map(|end| text.strip_suffix(end).filter(|it| it.ends_with(char::is_alphabetic)));
    quantity(short.unwrap_or(&text), &[&BYTES[..], &[("", bare)]].concat())
}

/// Also takes sums and words, such as `1h30m` and `5 minutes`.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let units = [("", 1.0), ("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
    match quantity(text, &units) {
        Some(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        None => humantime::parse_duration(text).ok(),
    }
    .ok_or("expected a time such as 90, 0.5s or 5m")
}

/// In bytes.
pub fn memory(text: &str) -> Result<u64, &'static str> {
    let size = bytes(text, MIB).filter(|&size| size >= MIB);
    size.map(|size| size as u64).ok_or("expected a size such as 512 (MiB) or 2GiB")
}

pub fn size(text: &str) -> Result<usize, &'static str> {
    let size = bytes(text, 1.0).filter(|size| size.fract() == 0.0);
    let size = size.ok_or("expected a number of bytes, such as 40 or 4KiB")? as usize;
    Some(size).filter(|&size| size <= MOST_UNKNOWN_BYTES).ok_or("the most is 1048576 bytes")
}

pub fn address(text: &str) -> Result<u64, &'static str> {
    number(text)
        .filter(|&it| it < Region::LIMIT)
        .ok_or("expected an address below 2^38, such as 0x80000000")
}

pub fn region(text: &str) -> Result<Region, &'static str> {
    let (start, size) =
        text.split_once(':').ok_or("expected ADDRESS:SIZE, such as 0x10000000:0x100")?;
    let (address, size) =
        (address(start)?, number(size).or_else(|| Some(bytes(size, 1.0)? as u64)));
    let size = size.filter(|size| (1..=Region::LIMIT - address).contains(size));
    Ok(Region {
        address,
        size: size.ok_or("expected a size such as 0x100 or 64KiB, which ends below 2^38")?,
    })
}

pub fn vector_length(text: &str) -> Result<u64, &'static str> {
    let bits = number(text).filter(|bits| VECTOR_LENGTHS.contains(bits));
    bits.ok_or("expected 128, 256, 512 or 1024")
}

pub fn steps(text: &str) -> Result<u64, &'static str> {
    let digits = text.replace(['_', ','], "");
    let scaled =
        || quantity(&digits, &[("k", 1e3), ("M", 1e6), ("G", 1e9)]).map(|count| count as u64);
    digits.parse().ok().or_else(scaled).ok_or("expected a count such as 5000 or 10M")
}

pub fn sizes(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let (least, most) = text.split_once("..").unwrap_or((text, text));
    Some(size(least)?..=size(most)?)
        .filter(|sizes| !sizes.is_empty())
        .ok_or("MIN is greater than MAX")
}

pub fn arguments(text: &str) -> Result<(RangeInclusive<usize>, usize), String> {
    let (counts, length) = text.split_once(':').ok_or("expected MIN..MAX:N, such as 0..3:12")?;
    let (least, most) = counts.split_once("..").unwrap_or((counts, counts));
    let count = |text: &str| text.trim().parse().ok().filter(|&count| count <= MOST_OPTIONAL_ARGS);
    match count(least).zip(count(most)) {
        None => Err(format!("expected counts from 0 to {MOST_OPTIONAL_ARGS}, such as 0..3:12")),
        Some((least, most)) if least > most => Err("MIN is greater than MAX".into()),
        Some((least, most)) => Ok((least..=most, size(length)?)),
    }
}

pub fn file(text: &str) -> Result<(String, usize), &'static str> {
    let (name, length) = text.rsplit_once(':').ok_or("expected NAME:N, such as input.txt:20")?;
    Slot::File(name.to_owned()).place().ok_or("NAME must name a file, with no `..` in it")?;
    Ok((name.to_owned(), size(length)?))
}

pub fn variable(text: &str) -> Result<(String, usize), &'static str> {
    let (name, length) = text.rsplit_once(':').ok_or("expected NAME:N, such as LEVEL:4")?;
    Slot::Env(name.to_owned())
        .place()
        .ok_or("NAME must be a variable's, with no `=` or `/` in it")?;
    Ok((name.to_owned(), size(length)?))
}

pub fn ratio(text: &str) -> Result<f64, String> {
    let ratio = text.parse().ok().filter(|ratio| (0.0..=1.0).contains(ratio));
    ratio.ok_or_else(|| "expected a number from 0 to 1, such as 0.2".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_sizes_are_read_as_people_type_them() {
        for text in ["90", "90s", "1.5m", "1m30s", "1min 30sec", "90000ms"] {
            assert_eq!(duration(text), Ok(Duration::from_secs(90)), "{text}");
        }
        for text in ["2048", "2GiB", "2g", "2 GB", "2048MiB", "2097152k", "2147483648B"] {
            assert_eq!(memory(text), Ok(2 << 30), "{text}");
        }
        assert_eq!(sizes("0..4KiB"), Ok(0..=4096));
        assert_eq!(["10M", "10,000,000"].map(steps), [Ok(10_000_000); 2]);
        for text in ["", "-1", "1.5", "4x", "2MiB", "inf", "NaN", "4iB"] {
            assert!(size(text).is_err(), "{text}");
        }
    }
}
