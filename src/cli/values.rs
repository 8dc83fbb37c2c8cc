//! The values of options, as people type them.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::report::file_place;

/// The most unknown bytes of one input.
const MOST_BYTES: usize = 1 << 20;

/// A positive number and its unit's factor.
fn quantity(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let unit_start = text.find(|character: char| character.is_alphabetic()).unwrap_or(text.len());
    let (number, unit) = text.split_at(unit_start);
    let (_, factor) = units.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit))?;
    Some(number.trim().parse::<f64>().ok().filter(|&number| number >= 0.0)? * factor)
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds =
        quantity(text, &[("", 1.0), ("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)]);
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected a time such as 90, 0.5s or 5m")
}

/// In bytes.
pub fn memory(text: &str) -> Result<u64, &'static str> {
    let units = [
        ("", 1.0),
        ("M", 1.0),
        ("MB", 1.0),
        ("MiB", 1.0),
        ("G", 1024.0),
        ("GB", 1024.0),
        ("GiB", 1024.0),
    ];
    let mebibytes = quantity(text, &units)
        .filter(|&size| size >= 1.0)
        .ok_or("expected a size such as 512 (MiB) or 2GiB")?;
    Ok((mebibytes * f64::from(1 << 20)) as u64)
}

pub fn size(text: &str) -> Result<usize, &'static str> {
    let size = text.parse().map_err(|_| "expected a number of bytes")?;
    Some(size).filter(|&size| size <= MOST_BYTES).ok_or("the most is 1048576 bytes")
}

pub fn sizes(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let (least, most) = text.split_once("..").unwrap_or((text, text));
    Some(size(least)?..=size(most)?)
        .filter(|sizes| !sizes.is_empty())
        .ok_or("MIN is greater than MAX")
}

pub fn file(text: &str) -> Result<(String, usize), &'static str> {
    let (name, length) = text.rsplit_once(':').ok_or("expected NAME:N, such as input.txt:20")?;
    file_place(name).ok_or("NAME must name a file, with no `..` in it")?;
    Ok((name.to_owned(), size(length)?))
}

pub fn ratio(text: &str) -> Result<f64, String> {
    let ratio = text.parse().ok().filter(|ratio| (0.0..=1.0).contains(ratio));
    ratio.ok_or_else(|| "expected a number from 0 to 1, such as 0.2".to_owned())
}
