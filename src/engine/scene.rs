//! The bytes of a finding's input that lead to it.

use std::collections::BTreeMap;

use super::concrete;
use crate::os::{Input, Launch, StartError};

/// A longer run is not followed again, with its input unknown.
const MOST_STEPS: u64 = 1 << 22;
const MOST_BYTES: usize = 1 << 14;

/// For each input, by its name in a test folder: the first and last offset of each stretch of bytes
/// that the path depends on.
pub type Relevant = BTreeMap<String, Vec<[usize; 2]>>;

/// Whatever the other bytes are, the program takes the same path. None if that is not worked out.
pub fn relevant(
    launch: &Launch,
    input: &Input,
    steps: u64,
) -> Result<Option<Relevant>, StartError> {
    let streams = input.args.iter().chain(input.files.iter().map(|it| &it.1));
    let bytes = input.stdin.len() + streams.map(Vec::len).sum::<usize>();
    if steps > MOST_STEPS || !(2..=MOST_BYTES).contains(&bytes) {
        return Ok(None);
    }
    let (guest, has_faulted) = concrete::follow(launch, input, 2 * steps + MOST_BYTES as u64)?;
    let stretches = |offsets: Vec<usize>| {
        offsets.chunk_by(|a, b| a + 1 == *b).map(|it| [it[0], it[it.len() - 1]]).collect()
    };
    let inputs = guest.constrained_bytes().into_iter().filter(|(_, offsets)| !offsets.is_empty());
    Ok(has_faulted.then(|| inputs.map(|(name, offsets)| (name, stretches(offsets))).collect()))
}
