//! The string functions that search and compare. Libraries go a word at a time, and these a byte at a time.
//!
//! They touch exactly the bytes that C says they do, so an overrun by one is seen and correct code
//! raises no alarm. And each decision is about one byte, which the value sets answer; the word
//! tricks would tie eight inputs together.

use super::{Effect, Model};
use crate::expr::Value;
use crate::isa::{BinaryOp, Size, Values};
use crate::machine::{Access, Step};
use crate::os::Guest;

pub const MODELS: &[(&str, Model)] = &[
    ("strlen", |guest| length(guest, NO_LIMIT)),
    ("strnlen", |guest| length(guest, guest.machine.hart().argument(1))),
    ("strchr", |guest| find_in_string(guest, |_| 0)),
    ("strchrnul", |guest| find_in_string(guest, |end| end)),
    ("memchr", |guest| find(guest, guest.machine.hart().argument(2))),
    ("rawmemchr", |guest| find(guest, NO_LIMIT)),
    ("strspn", |guest| span(guest, true)),
    ("strcspn", |guest| span(guest, false)),
    ("memcmp", compare),
];

/// Where these go a byte at a time, the real code is as exact, and paths can merge inside it.
pub const IF_WORD_WISE: &[(&str, Model)] = &[
    ("strcmp", |guest| compare_strings(guest, NO_LIMIT)),
    ("strncmp", |guest| compare_strings(guest, guest.machine.hart().argument(2))),
];

pub const NO_LIMIT: Value = Value::Known(u64::MAX);

const LONGEST_ALPHABET: u64 = 257;

pub fn known(value: u64) -> Step<Effect> {
    Ok(Effect::Return(Value::Known(value)))
}

fn differs_from(wanted: Value) -> impl Fn([u8; 1]) -> bool {
    move |[byte]| wanted.known().is_some_and(|wanted| wanted != u64::from(byte))
}

impl Guest {
    fn byte_at(&mut self, address: u64, offset: u64) -> Step<Value> {
        self.machine.read_byte(address, offset, Value::ONE)
    }

    pub(super) fn character(&mut self) -> Value {
        self.machine.solver.terms.extract(self.machine.hart().argument(1), 0, 8)
    }

    /// The first offset below `limit` at which `stops` gives something. Where the scan ends is a
    /// turn of the path, as the loop's exit would be. `passes` is a short cut: it is given known
    /// bytes of each string, and must be true only if `stops` would give nothing.
    fn scan<T, const N: usize>(
        &mut self,
        (strings, limit): ([u64; N], Value),
        passes: impl Fn([u8; N]) -> bool,
        mut stops: impl FnMut(&mut Self, u64) -> Step<Option<T>>,
    ) -> Step<(u64, Option<T>)> {
        let (scan, mut found) = (self.machine.scan_key(&strings, limit), None);
        let mut offset = self.machine.scan_start(scan);
        loop {
            self.machine.note_scanned(scan, offset);
            if !self.machine.compare(BinaryOp::ULess, Value::Known(offset), limit)? {
                break;
            }
            if let Value::Known(limit) = limit {
                let bytes = self.machine.plain_bytes(strings, offset);
                let length =
                    bytes.iter().fold(limit - offset, |least, it| least.min(it.len() as u64));
                let passed = (0..length as usize).take_while(|&at| passes(bytes.map(|it| it[at])));
                let passed = passed.count() as u64;
                offset += passed;
                if passed == length && length > 0 {
                    continue;
                }
            }
            found = stops(self, offset)?;
            if found.is_some() {
                break;
            }
            offset += 1;
        }
        self.machine.hart_mut().turn(2 * offset + u64::from(found.is_some()));
        self.machine.hart_mut().steps += offset;
        Ok((offset, found))
    }

    /// The offset of the first byte that equals `wanted`, or else `limit`.
    pub(super) fn position(
        &mut self,
        address: u64,
        wanted: Value,
        limit: Value,
    ) -> Step<(u64, bool)> {
        let (offset, found) =
            self.scan(([address], limit), differs_from(wanted), |guest, offset| {
                let byte = guest.byte_at(address, offset)?;
                Ok(guest.machine.compare(BinaryOp::Eq, byte, wanted)?.then_some(()))
            })?;
        Ok((offset, found.is_some()))
    }

    /// The bytes at `address` up to the first for which `is_last` holds, if all are known and can
    /// be read.
    fn known_bytes(
        &mut self,
        address: u64,
        is_last: impl Fn(&[u8]) -> bool,
    ) -> Step<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        for offset in 0..LONGEST_ALPHABET {
            if !self.machine.surely_allows(address.wrapping_add(offset), Size::Byte, Access::Read) {
                break;
            }
            let Value::Known(byte) = self.byte_at(address, offset)? else { break };
            bytes.push(byte as u8);
            if is_last(&bytes) {
                return Ok(Some(bytes));
            }
        }
        Ok(None)
    }

    /// Looks an unknown character up among known bytes, as programs do in an alphabet. That takes
    /// one fork, where a scan would take one for each letter.
    fn find_letter(
        &mut self,
        address: u64,
        is_last: impl Fn(&[u8]) -> bool,
        otherwise: fn(u64) -> u64,
    ) -> Step<Option<Effect>> {
        let wanted @ Value::Term(_) = self.character() else { return Ok(None) };
        let Some(bytes) = self.known_bytes(address, is_last)? else { return Ok(None) };
        let (mut is_there, mut offsets) = ([0; 256], [0; 256]);
        for (offset, &byte) in bytes.iter().enumerate().rev() {
            (is_there[usize::from(byte)], offsets[usize::from(byte)]) = (1, offset as u64);
        }
        let terms = &mut self.machine.solver.terms;
        let [is_there, offset] = [is_there, offsets].map(|table| terms.lookup(wanted, &table));
        let found = terms.offset(offset, address);
        let is_found = self.machine.decide(is_there)?;
        self.machine.hart_mut().turn(is_found.into());
        let end = address + bytes.len() as u64 - 1;
        Ok(Some(Effect::Return(if is_found { found } else { Value::Known(otherwise(end)) })))
    }
}

fn length(guest: &mut Guest, limit: Value) -> Step<Effect> {
    let address = guest.argument(0)?;
    known(guest.position(address, Value::ZERO, limit)?.0)
}

fn find(guest: &mut Guest, limit: Value) -> Step<Effect> {
    let (address, wanted) = (guest.argument(0)?, guest.character());
    let is_last = |bytes: &[u8]| limit == Value::Known(bytes.len() as u64);
    if limit.known().is_some_and(|limit| (1..=LONGEST_ALPHABET).contains(&limit))
        && let Some(effect) = guest.find_letter(address, is_last, |_| 0)?
    {
        return Ok(effect);
    }
    let (offset, is_found) = guest.position(address, wanted, limit)?;
    known(if is_found { address + offset } else { 0 })
}

/// `otherwise` makes the result from the address of the terminator.
fn find_in_string(guest: &mut Guest, otherwise: fn(u64) -> u64) -> Step<Effect> {
    let (address, wanted) = (guest.argument(0)?, guest.character());
    if let Some(effect) = guest.find_letter(address, |bytes| bytes.ends_with(&[0]), otherwise)? {
        return Ok(effect);
    }
    let passes = |byte| byte != [0] && differs_from(wanted)(byte);
    let (offset, is_found) = guest.scan(([address], NO_LIMIT), passes, |guest, offset| {
        let byte = guest.byte_at(address, offset)?;
        if guest.machine.compare(BinaryOp::Eq, byte, wanted)? {
            return Ok(Some(true));
        }
        Ok(guest.machine.compare(BinaryOp::Eq, byte, Value::ZERO)?.then_some(false))
    })?;
    guest.machine.hart_mut().turn((is_found == Some(true)).into());
    known(if is_found == Some(true) { address + offset } else { otherwise(address + offset) })
}

/// How many bytes in a row are `inside` the set, or else outside it.
fn span(guest: &mut Guest, inside: bool) -> Step<Effect> {
    let (address, set) = (guest.argument(0)?, guest.argument(1)?);
    let mut members = Vec::new();
    loop {
        let member = guest.byte_at(set, members.len() as u64)?;
        if guest.machine.compare(BinaryOp::Eq, member, Value::ZERO)? {
            break;
        }
        members.push(member);
    }
    members.extend((!inside).then_some(Value::ZERO));
    let are_known = members.iter().all(|member| member.known().is_some());
    let passes =
        |[byte]: [u8; 1]| are_known && members.contains(&Value::Known(byte.into())) == inside;
    let (offset, _) = guest.scan(([address], NO_LIMIT), passes, |guest, offset| {
        let (byte, terms) = (guest.byte_at(address, offset)?, &mut guest.machine.solver.terms);
        let is_member = members.iter().fold(Value::ZERO, |any, &member| {
            let same = terms.binary(BinaryOp::Eq, byte, member);
            terms.binary(BinaryOp::Or, any, same)
        });
        Ok((guest.machine.decide(is_member)? != inside).then_some(()))
    })?;
    known(offset)
}

fn compare(guest: &mut Guest) -> Step<Effect> {
    let (left, right) = (guest.argument(0)?, guest.argument(1)?);
    // Both objects must be as long as is claimed, even if they differ in their first byte.
    for address in [left, right] {
        guest.machine.check_bounds(address, 0, guest.machine.hart().argument(2), Access::Read)?;
        if guest.machine.is_heap(address) {
            guest.machine.check(address, guest.machine.hart().argument(2), Access::Read)?;
        }
    }
    let length = guest.machine.hart().argument(2);
    let (_, difference) = guest.scan(
        ([left, right], length),
        |[a, b]| a == b,
        |guest, offset| {
            let (a, b) = (guest.byte_at(left, offset)?, guest.byte_at(right, offset)?);
            let same = guest.machine.compare(BinaryOp::Eq, a, b)?;
            Ok((!same).then(|| guest.machine.solver.terms.subtract(a, b)))
        },
    )?;
    Ok(Effect::Return(difference.unwrap_or(Value::ZERO)))
}

fn compare_strings(guest: &mut Guest, limit: Value) -> Step<Effect> {
    let (left, right) = (guest.argument(0)?, guest.argument(1)?);
    let passes = |[a, b]: [u8; 2]| a == b && a != 0;
    let (_, difference) = guest.scan(([left, right], limit), passes, |guest, offset| {
        let (a, b) = (guest.byte_at(left, offset)?, guest.byte_at(right, offset)?);
        if !guest.machine.compare(BinaryOp::Eq, a, b)? {
            return Ok(Some(guest.machine.solver.terms.subtract(a, b)));
        }
        let byte = if a.known().is_some() { a } else { b };
        Ok(guest.machine.compare(BinaryOp::Eq, byte, Value::ZERO)?.then_some(Value::ZERO))
    })?;
    Ok(Effect::Return(difference.unwrap_or(Value::ZERO)))
}
