//! How many bytes `printf` would write, as a term.
//!
//! Integers, characters, pointers and strings are exact. The length of a floating-point number is
//! left to the real code when nothing in the call is unknown, and is otherwise a new unknown. That
//! allows more than the program can do, so `safe` still holds, and replay weeds out the rest.

use crate::expr::{Domain, Terms, Value};
use crate::isa::{BinaryOp, Reg, Values};
use crate::machine::Step;
use crate::os::Guest;
use crate::program::Libc;

/// A `long double` has at most this many digits before the point.
const LONGEST_FLOAT: u64 = 4940;
const WIDEST: u64 = 1 << 20;

/// Where the next argument is.
#[derive(Clone, Copy)]
pub enum Arguments {
    /// In this argument register, and after the last one on the stack.
    Registers(u8),
    /// This argument register holds a `va_list`.
    List(u8),
    Memory(u64),
}

#[derive(Default)]
struct Conversion {
    has_sign: bool,
    is_alternate: bool,
    width: u64,
    precision: Option<u64>,
    bits: u32,
}

fn at_least(terms: &mut Terms, value: Value, least: u64) -> Value {
    let is_less = terms.binary(BinaryOp::ULess, value, Value::Known(least));
    terms.select(is_less, Value::Known(least), value)
}

/// The number of digits, of which zero has none.
fn digits(terms: &mut Terms, value: Value, base: u64) -> Value {
    let powers: Vec<u64> =
        std::iter::successors(Some(1), |power: &u64| power.checked_mul(base)).collect();
    powers.iter().enumerate().rev().fold(
        Value::Known(powers.len() as u64),
        |more, (count, &power)| {
            let is_less = terms.binary(BinaryOp::ULess, value, Value::Known(power));
            terms.select(is_less, Value::Known(count as u64), more)
        },
    )
}

impl Conversion {
    fn integer(&self, terms: &mut Terms, value: Value, letter: u8) -> Value {
        let (mut magnitude, mut prefix) = (terms.extract(value, 0, self.bits), Value::ZERO);
        if matches!(letter, b'd' | b'i') {
            let signed = terms.sign_extend(value, self.bits);
            let (is_negative, negated) =
                (terms.binary(BinaryOp::SLess, signed, Value::ZERO), terms.scale(signed, u64::MAX));
            magnitude = terms.select(is_negative, negated, signed);
            prefix = if self.has_sign { Value::ONE } else { is_negative };
        }
        let base = match letter {
            b'x' | b'X' => 16,
            b'o' => 8,
            _ => 10,
        };
        let mut count = digits(terms, magnitude, base);
        if self.is_alternate && base == 8 {
            count = terms.offset(count, 1);
        } else if self.is_alternate && base == 16 {
            let is_nonzero = terms.is_nonzero(magnitude);
            prefix = terms.scale(is_nonzero, 2);
        }
        let count = at_least(terms, count, self.precision.unwrap_or(1));
        terms.add(count, prefix)
    }
}

impl Guest {
    fn next_argument(&mut self, arguments: &mut Arguments) -> Step<Value> {
        let address = match *arguments {
            Arguments::Registers(index @ ..8) => {
                *arguments = Arguments::Registers(index + 1);
                return Ok(self.machine.hart().argument(index));
            }
            Arguments::Registers(_) => {
                self.machine.concretize(self.machine.hart().get(Reg::SP), "stack pointer")?
            }
            Arguments::List(index) => self.argument(index)?,
            Arguments::Memory(address) => address,
        };
        *arguments = Arguments::Memory(address.wrapping_add(8));
        self.machine.load_argument(address)
    }

    /// A width or precision: digits, or `*` for a signed argument.
    fn count(&mut self, text: &mut &[u8], arguments: &mut Arguments) -> Step<i64> {
        if let Some(rest) = text.strip_prefix(b"*") {
            *text = rest;
            let value = self.next_argument(arguments)?;
            let value = self.machine.solver.terms.sign_extend(value, 32);
            return Ok(self.machine.concretize(value, "width in a format")? as i64);
        }
        let digits = take_while(text, |byte| byte.is_ascii_digit());
        Ok(digits.iter().fold(0, |count: i64, digit| {
            count.saturating_mul(10).saturating_add((digit - b'0').into())
        }))
    }

    /// None if the real code has to run: for a format that is unknown, unusual, or has `%n`.
    pub(super) fn formatted_length(
        &mut self,
        format: u64,
        mut arguments: Arguments,
    ) -> Step<Option<Value>> {
        let Value::Known(length) = self.string_length(format, u64::MAX)? else { return Ok(None) };
        let Some(text) = self
            .machine
            .peek_bytes(format..format + length)
            .map(|byte| byte.known())
            .collect::<Option<Vec<u8>>>()
        else {
            return Ok(None);
        };
        let (mut text, mut total, mut is_known) = (&text[..], Value::ZERO, true);
        // The least and the most that the floating-point numbers take.
        let mut floats = (0, 0);
        loop {
            let plain = take_while(&mut text, |byte| byte != b'%').len();
            total = self.machine.solver.terms.offset(total, plain as u64);
            if text.split_off_first().is_none() {
                break;
            }
            let Some((conversion, letter)) = self.conversion(&mut text, &mut arguments)? else {
                return Ok(None);
            };
            let value =
                if letter == b'%' { Value::ZERO } else { self.next_argument(&mut arguments)? };
            is_known &= value.known().is_some();
            if b"aAeEfFgG".contains(&letter) {
                let most = LONGEST_FLOAT + conversion.precision.unwrap_or(6) + conversion.width;
                floats = (floats.0 + conversion.width.max(1), floats.1 + most);
                continue;
            }
            let Some(length) = self.converted_length(&conversion, letter, value)? else {
                return Ok(None);
            };
            is_known &= length.known().is_some();
            let length = at_least(&mut self.machine.solver.terms, length, conversion.width);
            total = self.machine.solver.terms.add(total, length);
        }
        if floats.1 > 0 {
            if is_known {
                return Ok(None);
            }
            let length = self.draw(Domain::new(floats.0, floats.1, 1), 8)?;
            total = self.machine.solver.terms.add(total, length);
        }
        Ok(Some(total))
    }

    /// What follows a `%`, up to and with its letter.
    fn conversion(
        &mut self,
        text: &mut &[u8],
        arguments: &mut Arguments,
    ) -> Step<Option<(Conversion, u8)>> {
        let flags = take_while(text, |byte| b"-+ #0".contains(&byte));
        let mut conversion = Conversion {
            has_sign: flags.contains(&b'+') || flags.contains(&b' '),
            is_alternate: flags.contains(&b'#'),
            width: self.count(text, arguments)?.unsigned_abs(),
            ..Conversion::default()
        };
        if let Some(rest) = text.strip_prefix(b".") {
            *text = rest;
            conversion.precision = self.count(text, arguments)?.try_into().ok();
        }
        conversion.bits = match take_while(text, |byte| b"hljzt".contains(&byte)) {
            b"" => 32,
            b"h" => 16,
            b"hh" => 8,
            _ => 64,
        };
        let is_modest = conversion.width.max(conversion.precision.unwrap_or(0)) < WIDEST;
        Ok(text.split_off_first().filter(|_| is_modest).map(|&letter| (conversion, letter)))
    }

    fn converted_length(
        &mut self,
        conversion: &Conversion,
        letter: u8,
        value: Value,
    ) -> Step<Option<Value>> {
        let (terms, is_plain) = (&mut self.machine.solver.terms, conversion.bits == 32);
        Ok(Some(match letter {
            b'%' if conversion.width == 0 => Value::ONE,
            b'c' if is_plain => Value::ONE,
            b'd' | b'i' | b'u' | b'x' | b'X' | b'o' => conversion.integer(terms, value, letter),
            b'p' if self.world.models.libc == Some(Libc::Glibc) && !conversion.has_sign => {
                let hex = Conversion { is_alternate: true, bits: 64, ..*conversion }
                    .integer(terms, value, b'x');
                let is_null = terms.equals(value, 0);
                terms.select(is_null, Value::Known("(nil)".len() as u64), hex)
            }
            b's' if is_plain => match self.machine.concretize(value, "string in a format")? {
                0 => return Ok(None),
                address => self.string_length(address, conversion.precision.unwrap_or(u64::MAX))?,
            },
            _ => return Ok(None),
        }))
    }
}

fn take_while<'a>(text: &mut &'a [u8], keeps: impl Fn(u8) -> bool) -> &'a [u8] {
    let (taken, rest) = text.split_at(text.iter().take_while(|&&byte| keeps(byte)).count());
    *text = rest;
    taken
}
