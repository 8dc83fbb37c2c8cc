//! Carries out the [`Summary`] of a library model or a system call.

use super::set::Set;
use super::state::State;
use super::word::Word;
use super::{Allows, Analysis, Halt, Length, Outcome, Summary};
use crate::isa::{BinaryOp, Extension, Reg, Size, Values};

const LAST_ERRNO: u64 = 4095;
const LONGEST_FORMAT: u64 = 4096;

/// What follows a summary.
#[derive(PartialEq, Eq)]
pub enum Sequel {
    Return,
    RealCode,
}

impl Analysis<'_> {
    pub fn summarise(&mut self, summary: Summary, pc: u64, state: &mut State) -> Outcome<Sequel> {
        let [first, second, third] = [0, 1, 2].map(|index| state.argument(index));
        let result = match summary {
            Summary::Opaque => return Err(Halt::Lost),
            Summary::Ends => return Err(Halt::Dead),
            Summary::Declines => return Ok(Sequel::RealCode),
            Summary::Returns(result) => self.words.among(result.map_or_else(Set::any, Set::one)),
            Summary::Draws { is_float } => {
                state.uses_system = true;
                if is_float {
                    state.put(Reg::FA0, self.words.among(Set::any()));
                }
                self.words.among(Set::any())
            }
            Summary::Inputs { buffer, length } => {
                let length = match length {
                    Length::Argument(index) => state.argument(index),
                    Length::Bytes(count) => Word::Known(count),
                };
                self.input(state, state.argument(buffer), length)?;
                self.words.among(Set::any())
            }
            Summary::Reads => {
                self.input(state, second, third)?;
                let counts = Set::between(0, self.set(state, third).max());
                self.words.among(counts.union(&Set::between(LAST_ERRNO.wrapping_neg(), u64::MAX)))
            }
            Summary::Writes => self.written(state, second, third),
            Summary::Prints { stream, .. } if !self.is_console(state, stream)? => {
                return Ok(Sequel::RealCode);
            }
            Summary::Prints { format, .. } => {
                format.map_or(Ok(()), |index| self.check_format(state, index))?;
                self.words.among(Set::any())
            }
            Summary::Allocates(_)
                if pc == self.start.refuser && [first, second] == [Word::Known(u64::MAX); 2] =>
            {
                return Ok(Sequel::RealCode);
            }
            Summary::Allocates(allocation) => self.allocate(state, allocation, pc)?,
            Summary::Frees => self.free(state, first).map(|()| Word::Known(0))?,
            Summary::Copies { returns_end } => {
                self.copy(state, first, second, third)?;
                let offset = if returns_end { third } else { Word::Known(0) };
                self.view(state).binary(BinaryOp::Add, first, offset)
            }
            Summary::CopiesString { returns_end } => {
                state.put(Reg::A0, second);
                let length = self.measure(state, None)?;
                let size = self.view(state).binary(BinaryOp::Add, length, Word::Known(1));
                self.copy(state, first, second, size)?;
                let offset = if returns_end { length } else { Word::Known(0) };
                self.view(state).binary(BinaryOp::Add, first, offset)
            }
            Summary::PadsString { returns_end } => {
                let most = self.set(state, third).max();
                self.may_overwrite(state, first, most)?;
                let offset = self.words.among(Set::between(0, if returns_end { most } else { 0 }));
                self.view(state).binary(BinaryOp::Add, first, offset)
            }
            Summary::Fills => self.fill(state, first, second, third).map(|()| first)?,
            Summary::Measures { limit } => self.measure(state, limit)?,
            Summary::Spans => {
                let most = self.measure(state, None).map(|length| self.set(state, length).max())?;
                self.words.among(Set::between(0, most))
            }
            Summary::FindsInString => self.find_in_string(state)?,
            Summary::Finds { limit } => self.find(state, limit)?,
            Summary::Compares => self.words.among(Set::between(-255i64 as u64, 255)),
        };
        state.put(Reg::A0, result);
        Ok(Sequel::Return)
    }

    fn input(&mut self, state: &mut State, buffer: Word, length: Word) -> Outcome {
        state.uses_system = true;
        self.may_overwrite(state, buffer, self.set(state, length).max())
    }

    /// The console takes all that it is given, unless the buffer is not there.
    fn written(&mut self, state: &mut State, buffer: Word, count: Word) -> Word {
        let buffers = self.set(state, buffer);
        let end = buffers.max().saturating_add(self.set(state, count).max());
        let is_there = self.reach(buffers.min(), end, Allows::Reading) == end;
        if is_there { count } else { self.words.among(Set::any()) }
    }

    fn is_console(&mut self, state: &mut State, argument: Option<u8>) -> Outcome<bool> {
        let stream =
            argument.map(|index| self.single(state, state.argument(index)).ok_or(Halt::Lost));
        let Some(places) = self.subject.console(stream.transpose()?) else { return Ok(false) };
        let is_unchanged = |(at, size)| {
            let now = self.load_at(state, at, (size, Extension::Zero));
            now == self.initial(at, (size, Extension::Zero))
        };
        places.into_iter().all(is_unchanged).then_some(true).ok_or(Halt::Lost)
    }

    /// `%n` writes to memory, and the length of a floating-point number is drawn.
    fn check_format(&mut self, state: &mut State, argument: u8) -> Outcome {
        let formats = self.targets(state, (state.argument(argument), 0), Allows::Reading)?;
        if formats.count() > 8 {
            return Err(Halt::Lost);
        }
        formats.values().try_for_each(|format| self.check_text(state, format))
    }

    fn check_text(&mut self, state: &mut State, format: u64) -> Outcome {
        let mut is_conversion = false;
        for offset in 0..LONGEST_FORMAT {
            let byte =
                self.load(state, (Word::Known(format), offset), (Size::Byte, Extension::Zero));
            let byte = byte.ok().and_then(|byte| self.single(state, byte)).ok_or(Halt::Lost)? as u8;
            self.words.work += 1;
            is_conversion = match (is_conversion, byte) {
                (_, 0) => return Ok(()),
                (false, _) => byte == b'%',
                _ if b"-+ #.*0123456789hljzt".contains(&byte) => true,
                _ if b"%cdiuxXops".contains(&byte) => false,
                _ if b"aAeEfFgG".contains(&byte) => {
                    state.uses_system = true;
                    false
                }
                _ => break,
            };
        }
        Err(Halt::Lost)
    }
}
