//! Mutating a whole input, and staying among the declared ones: a finding outside them would be
//! about a question that the user has not asked.

use fastrand::Rng;

use super::arguments;
use super::mutate::{change_draws, mutate, place};
use super::words::Words;
use crate::config::Job;
use crate::os::{Input, Reads, Source, Stdin, Unknowns, main_of};
use crate::tuning::TUNING;

/// One string of bytes of an input, and the lengths that it may have. Each argument stands for the
/// whole command line.
#[derive(Clone, Copy)]
pub struct Stream<'a> {
    unknowns: &'a Unknowns,
    source: Source,
    least: usize,
    most: usize,
}

/// The streams that are worth changing: in `explore`, those that some path has read.
pub fn streams<'a>(job: &'a Job, reads: &Reads) -> Vec<Stream<'a>> {
    let unknowns = &job.unknowns;
    let stream = |source| {
        let (least, most) = match (source, &unknowns.stdin) {
            (Source::Stdin, Stdin::Unknown(lengths)) => lengths.clone().into_inner(),
            (Source::File(at), _) if job.is_fuzz() || unknowns.files[at].0.variable().is_some() => {
                (0, unknowns.files[at].1)
            }
            (Source::File(at), _) => (unknowns.files[at].1, unknowns.files[at].1),
            _ => (0, TUNING.fuzz.longest),
        };
        Stream { unknowns, source, least, most }
    };
    let declared = unknowns.sources().map(|(source, _)| source);
    match job.is_fuzz() {
        true => declared.map(stream).collect(),
        false => declared.chain([Source::Values]).filter(|&it| reads.has(it)).map(stream).collect(),
    }
}

impl Stream<'_> {
    /// Changes this stream of `input`, perhaps with pieces of `other`'s or with one of the `words`.
    pub fn mutate(self, rng: &mut Rng, input: &mut Input, other: &Input, words: &Words) {
        let (bytes, other, is_string) = match self.source {
            Source::Arg(_) => {
                return arguments::vary(rng, &mut input.args, &other.args, (self.unknowns, words));
            }
            Source::Stdin => (&mut input.stdin, &other.stdin, false),
            Source::File(at) => {
                let (slot, bytes) = &mut input.files[at];
                (bytes, &other.files[at].1, slot.variable().is_some())
            }
            _ if rng.bool() => {
                return change_draws(rng, &mut input.values, &other.values, self.most);
            }
            _ => (&mut input.values, &other.values, false),
        };
        match rng.choice(&words.all).filter(|_| rng.u32(..TUNING.fuzz.word_parts) == 0) {
            Some(word) => place(rng, bytes, word, self.most),
            None => mutate(rng, bytes, other, self.most),
        }
        bytes.resize(bytes.len().max(self.least), 0);
        if let (true, Some(end)) = (is_string, bytes.iter().position(|&it| it == 0)) {
            bytes.truncate(end);
        }
    }
}

/// The input to start from if there is no other: zeros.
pub fn first_input(job: &Job) -> Input {
    let (unknowns, most) = (&job.unknowns, job.unknowns.longest_main());
    let bytes = match (&unknowns.stdin, main_of(&unknowns.files).is_none()) {
        _ if job.is_fuzz() => vec![0; TUNING.fuzz.first_input.min(most)],
        (Stdin::Known(bytes), true) => bytes.clone(),
        _ => vec![0; most],
    };
    unknowns.seeded(bytes)
}
