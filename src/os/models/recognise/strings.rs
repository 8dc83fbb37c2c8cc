//! The trials for the string functions: a function must do just what a model does, on samples that
//! tell each of them from its relatives.

use super::Found;
use super::bench::{Bench, HUGE};
use crate::machine::Byte;
use crate::os::models::{Effect, Model, copies, strings};

const SAMPLES: usize = 200;
const STEPS_PER_BYTE: u64 = 32;
/// The room for each of a sample's two strings, and for those of the long one, which passes the
/// limits that a library puts on names and paths.
const HALF: usize = 128;
const LONG: usize = 5000;
/// Letters of both cases, digits, a high byte and the terminator.
const ALPHABET: &[u8] = b"aaAbbc019 \xe9\0";

struct Sample {
    memory: Vec<u8>,
    arguments: [u64; 3],
    junk: u64,
}

/// What a call returns, and leaves in memory.
type Outcome = (u64, Vec<Byte>);

impl Sample {
    /// Two strings with a common start, and a length. The second argument is the second string, a
    /// place in the first, or a number.
    fn new(rng: &mut fastrand::Rng, scratch: u64, index: usize) -> Self {
        let mut letter = |_| ALPHABET[rng.usize(..ALPHABET.len())];
        let mut memory: Vec<u8> = (0..2 * HALF).map(&mut letter).collect();
        let (first, second) = (rng.usize(16..32), HALF + rng.usize(..16));
        memory.copy_within(first..first + rng.usize(..12), second);
        if index % 4 == 1 {
            (memory[second], memory[second + 1]) = (memory[first] ^ 0x20, memory[first + 1]);
        }
        (memory[HALF - 1], memory[2 * HALF - 1]) = (0, 0);
        let other = match index % 8 {
            2 | 4 => memory[first + rng.usize(..12)].into(),
            6 => rng.u64(..8),
            7 => scratch + first as u64 - rng.u64(1..16),
            _ => scratch + second as u64,
        };
        let length = if rng.bool() { rng.u64(..12) } else { rng.u64(..80) };
        let junk = if rng.bool() { HUGE } else { 0 };
        Self { memory, arguments: [scratch + first as u64, other, length], junk }
    }

    /// Two strings of `half - 1` letters, but for one `special` byte, and that differ at their end.
    fn plain(scratch: u64, half: usize, special: u8) -> Self {
        let mut memory = vec![b'a'; 2 * half];
        (memory[2], memory[half + 2]) = (special, special);
        (memory[half - 2], memory[half - 1], memory[2 * half - 1]) = (b'b', 0, 0);
        Self { memory, arguments: [scratch, scratch + half as u64, half as u64], junk: HUGE }
    }
}

impl Bench {
    fn outcome(
        &mut self,
        sample: &Sample,
        run: impl FnOnce(&mut Self) -> Option<u64>,
    ) -> Option<Outcome> {
        self.reset();
        (self.junk, self.patience) =
            (sample.junk, STEPS_PER_BYTE * sample.memory.len().max(2 * HALF) as u64);
        self.guest.machine.poke_slice(self.scratch, &sample.memory);
        let result = run(self)?;
        Some((
            result,
            self.guest
                .machine
                .peek_bytes(self.scratch..self.scratch + sample.memory.len() as u64)
                .collect(),
        ))
    }

    /// None where the arguments make no sense for the model, so that anything may happen.
    fn expected(&mut self, sample: &Sample, model: Model) -> Option<Outcome> {
        self.outcome(sample, |bench| {
            bench.prepare(&sample.arguments);
            let Ok(Effect::Return(result)) = model(&mut bench.guest) else { return None };
            result.known()
        })
    }
}

pub fn find(bench: &mut Bench, candidates: &[u64]) -> Vec<Found> {
    bench.isolate();
    bench.scratch -= 2 * LONG.next_multiple_of(8) as u64;
    let (mut rng, scratch) = (fastrand::Rng::with_seed(0), bench.scratch);
    let mut samples: Vec<_> =
        (0..SAMPLES).map(|index| Sample::new(&mut rng, scratch, index)).collect();
    // A function may stop at any one byte.
    samples.extend((1..=u8::MAX).map(|special| Sample::plain(scratch, 8, special)));
    samples.push(Sample::plain(scratch, LONG, b'a'));
    // `rawmemchr` looks until it finds, which no sample bounds.
    let models = [strings::MODELS, strings::IF_WORD_WISE, copies::MODELS].concat();
    let mut expectations = |&(name, model): &(&'static str, Model)| {
        let outcomes: Vec<_> = samples.iter().map(|it| bench.expected(it, model)).collect();
        (name, outcomes)
    };
    let models: Vec<_> =
        models.iter().filter(|it| it.0 != "rawmemchr").map(&mut expectations).collect();
    let identify = |&function: &u64| {
        let mut fitting: Vec<_> = models.iter().collect();
        for (index, sample) in samples.iter().enumerate() {
            if fitting.iter().any(|(_, outcomes)| outcomes[index].is_some()) {
                let real = bench.outcome(sample, |bench| bench.call(function, &sample.arguments));
                fitting
                    .retain(|(_, outcomes)| outcomes[index].is_none() || outcomes[index] == real);
            }
        }
        // A `memmove` passes for `memcpy` too, and comes after it.
        Some((fitting.last()?.0, function))
    };
    candidates.iter().filter_map(identify).collect()
}
