//! Guesses for the fuzzer, where a solver is of no use.
//!
//! No solver undoes a hash. But the inputs that a lookup can find are the keys of its table, and
//! those are in memory: in the slots, or a pointer or two away. So when unknown bytes pick a slot,
//! each text within reach of the table is put in their place.
//!
//! A comparison of strings takes a fork for each letter. But one of its registers points into the
//! whole word, which the fuzzer can then try anywhere.

use hashbrown::HashSet;

use super::{Byte, Machine};
use crate::decide::Assignment;
use crate::expr::{Domain, InputId, Value};
use crate::tuning::TUNING;

#[derive(Default)]
pub struct Keys {
    /// Changes to the witness that are worth a run.
    pub guesses: Vec<Assignment>,
    /// Keys and operands of comparisons that have not been taken yet.
    pub words: Vec<Vec<u8>>,
    /// Each load that has been looked at, with its first and last input.
    lookups: HashSet<(u64, InputId, InputId)>,
    operands: HashSet<u64>,
    pointers: HashSet<u64>,
}

impl Keys {
    /// An unknown value is compared with this one.
    #[inline]
    pub(super) fn note_operand(&mut self, operand: Value) {
        if let Value::Known(word @ 0x100..) = operand
            && self.operands.len() < TUNING.fuzz.words
            && self.operands.insert(word)
        {
            let bits = 64 - word.leading_zeros().max(word.leading_ones().saturating_sub(1));
            let bytes = word.to_le_bytes()[..bits.div_ceil(8) as usize].to_vec();
            self.words.extend([bytes.iter().rev().copied().collect(), bytes]);
        }
    }
}

impl Machine {
    /// At a fork: notes the program's constant texts that the argument registers point into.
    pub fn note_texts(&mut self) {
        let (tuning, memory) = (&TUNING.fuzz, &self.core.memory);
        let is_own = |&it: &u64| self.modules.containing(it).is_some_and(|it| !it.is_system);
        let pointers = (0..6).filter_map(|index| self.core.hart.argument(index).known());
        for pointer in pointers.filter(is_own) {
            if self.keys.pointers.len() >= tuning.pointers || !self.keys.pointers.insert(pointer) {
                continue;
            }
            let byte = |at| memory.byte(at).known();
            let is_letter = |&at: &u64| byte(at).is_some_and(|it| it.is_ascii_graphic());
            let before = (0..pointer).rev().take(tuning.text).take_while(is_letter).count();
            let letters = (pointer - before as u64..).take(tuning.text).take_while(is_letter);
            let text: Vec<u8> = letters.filter_map(byte).collect();
            if text.len() > 1 && byte(pointer - before as u64 + text.len() as u64) == Some(0) {
                self.keys.words.push(text);
            }
        }
    }

    /// A load at `address` may be from any of `slots`, which ascend.
    pub(super) fn guess_keys(&mut self, address: Value, slots: &[u64]) {
        let (tuning, terms) = (&TUNING.fuzz, &self.solver.terms);
        let is_hash = |&term: &_| terms.size(term) >= tuning.hash_size;
        let is_open = self.keys.lookups.len() < tuning.lookups && slots.len() > 1;
        let Some(term) = address.term().filter(is_hash).filter(|_| is_open) else { return };
        let mut inputs = terms.inputs_of(term);
        inputs.retain(|input| terms.domain(*input) == Domain::BYTE);
        let [first, .., last] = inputs[..] else { return };
        if !self.keys.lookups.insert((self.hart().pc, first, last)) {
            return;
        }
        for key in self.texts_near(slots) {
            // A key of another length is taken to end as a string does.
            let bytes = key.iter().chain((key.len() != inputs.len()).then_some(&0));
            let places =
                terms.inputs_from(first).take_while(|&it| terms.domain(it) == Domain::BYTE);
            self.keys.guesses.push(places.zip(bytes.map(|&byte| u64::from(byte))).collect());
            self.keys.words.push(key);
        }
    }

    /// The texts in a table, in what its words point to, and in what that points to.
    fn texts_near(&self, slots: &[u64]) -> Vec<Vec<u8>> {
        let (tuning, stride) = (&TUNING.fuzz, (slots[1] - slots[0]).min(TUNING.fuzz.node));
        let (mut texts, mut seen) = (Vec::new(), HashSet::new());
        let around = |&slot: &u64| (slot.saturating_sub(stride) & !7, 2 * stride);
        let mut places: Vec<(u64, u64)> = slots.iter().take(tuning.words).map(around).collect();
        for _ in 0..3 {
            let mut next = Vec::new();
            for (start, length) in places {
                let byte =
                    |at| Byte::known(self.core.memory.byte(start.wrapping_add(at))).unwrap_or(0);
                let bytes: Vec<u8> = (0..length).map(byte).collect();
                let runs = bytes.split(|byte| !byte.is_ascii_graphic()).filter(|run| run.len() > 1);
                texts.extend(runs.map(<[u8]>::to_vec));
                let words = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
                let is_new = |&word: &u64| word >= super::PAGE && seen.insert(word);
                next.extend(words.filter(is_new).map(|pointer| (pointer, tuning.node)));
            }
            next.truncate(4 * tuning.words);
            places = next;
        }
        let mut known = HashSet::new();
        texts.retain(|text| known.insert(text.clone()));
        texts.sort_by_key(|text| text.len() < tuning.likely_key);
        texts.truncate(tuning.words);
        texts
    }
}
