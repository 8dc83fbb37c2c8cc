//! Getting a call's arguments out of the guest, and its results in.

use crate::expr::Value;
use crate::isa::{Size, Values};
use crate::machine::{Access, Ending, Kind, Step, Stop};
use crate::os::files::{Follow, Node, Path};
use crate::os::{Bytes, Call, Errno, Guest, refuse_if};

const WORKING_FOLDER: u64 = -100i32 as u32 as u64;
const LONGEST_PATH: u64 = 4096;

pub const NO_FOLLOW: u64 = 0x100;
pub const EMPTY_PATH: u64 = 0x1000;

/// The first bad byte, if the access failed for want of a mapping and not by a check of ours.
fn unmapped_at(stop: &Stop) -> Option<Option<u64>> {
    let Stop::End(ending) = stop else { return None };
    let Ending::Fault(fault) = &**ending else { return None };
    matches!(fault.kind, Kind::InvalidAccess | Kind::StackOverflow).then_some(fault.address)
}

impl Guest {
    /// An argument of 32 bits. Its upper half does not count, and may be anything.
    pub(in crate::os) fn int(&mut self, index: u8) -> Step<u64> {
        let low = self.machine.solver.terms.extract(self.machine.hart().argument(index), 0, 32);
        self.machine.concretize(low, "argument of a call")
    }

    /// An argument that may have only these bits.
    pub(super) fn flags(&mut self, index: u8, allowed: u64) -> Call {
        let flags = self.int(index)?;
        refuse_if(flags & !allowed != 0, Errno::INVAL)?;
        Ok(flags)
    }

    /// An argument that may not be negative.
    pub(super) fn size(&mut self, index: u8) -> Call {
        let size = self.argument(index)?;
        refuse_if((size as i64) < 0, Errno::INVAL)?;
        Ok(size)
    }

    /// The kernel refuses a buffer that is not mapped. One that overruns its object is a bug.
    pub(in crate::os) fn check_buffer(
        &mut self,
        address: u64,
        length: Value,
        access: Access,
    ) -> Call<()> {
        let checked = self.machine.check_argument(address, length, access);
        checked.map_err(|stop| unmapped_at(&stop).map_or(stop.into(), |_| Errno::FAULT.into()))
    }

    /// Faults if the kernel is given bytes that were never written.
    pub(in crate::os) fn check_given(&mut self, address: u64, length: Value) -> Step {
        self.machine.check_buffer_written(address, length, "is given to a system call")
    }

    /// How many of `length` bytes come before the first that is not mapped.
    pub(in crate::os) fn mapped_part(
        &mut self,
        address: u64,
        length: u64,
        access: Access,
    ) -> Step<u64> {
        let Err(stop) = self.machine.check_argument(address, Value::Known(length), access) else {
            return Ok(length);
        };
        Ok(unmapped_at(&stop).ok_or(stop)?.map_or(0, |end| end - address))
    }

    pub(in crate::os) fn copy_out(&mut self, address: u64, bytes: &Bytes) -> Call {
        self.check_buffer(address, Value::Known(bytes.len() as u64), Access::Write)?;
        self.place(address, bytes);
        Ok(bytes.len() as u64)
    }

    pub(in crate::os) fn copy_in(&mut self, address: u64, length: u64) -> Call<Bytes> {
        self.check_buffer(address, Value::Known(length), Access::Read)?;
        Ok(self.machine.peek_bytes(address..address + length).collect())
    }

    /// Writes a structure whose fields all have one size.
    pub(super) fn put_fields(&mut self, address: u64, size: Size, fields: &[u64]) -> Call {
        let bytes =
            fields.iter().flat_map(|it| it.to_le_bytes().into_iter().take(size.bytes() as usize));
        self.copy_out(address, &bytes.collect::<Vec<u8>>().into()).map(|_| 0)
    }

    /// Writes a structure of words to the pointer in an argument.
    pub(super) fn answer(&mut self, argument: u8, words: &[u64]) -> Call {
        let address = self.argument(argument)?;
        self.put_fields(address, Size::Double, words)
    }

    /// The same, unless the pointer is null.
    pub(super) fn answer_if_asked(&mut self, argument: u8, words: &[u64]) -> Call {
        if self.argument(argument)? == 0 { Ok(0) } else { self.answer(argument, words) }
    }

    pub(super) fn get_field(&mut self, address: u64, size: Size) -> Call {
        self.check_buffer(address, Value::Known(size.bytes()), Access::Read)?;
        let value = self.machine.peek(address, size);
        Ok(self.machine.concretize(value, "argument of a call")?)
    }

    pub(super) fn get_words<const N: usize>(&mut self, address: u64) -> Call<[u64; N]> {
        let mut words = [0; N];
        for (word, index) in words.iter_mut().zip(0..) {
            *word = self.get_field(address.wrapping_add(8 * index), Size::Double)?;
        }
        Ok(words)
    }

    /// A field that always counts, so that it must have been written.
    pub(super) fn given_field(&mut self, address: u64, size: Size) -> Call {
        let value = self.get_field(address, size)?;
        self.check_given(address, Value::Known(size.bytes()))?;
        Ok(value)
    }

    /// The structure that an argument points to, unless that is null. All of it counts.
    pub(super) fn given<const N: usize>(&mut self, argument: u8) -> Call<Option<[u64; N]>> {
        let (address, words) = (self.argument(argument)?, self.given_in_part(argument)?);
        if words.is_some() {
            self.check_given(address, Value::Known(8 * N as u64))?;
        }
        Ok(words)
    }

    pub(super) fn given_in_part<const N: usize>(&mut self, argument: u8) -> Call<Option<[u64; N]>> {
        let address = self.argument(argument)?;
        (address != 0).then(|| self.get_words(address)).transpose()
    }

    /// Up to `limit` bytes of a string, on a path of its own for each length.
    pub(super) fn string_at(&mut self, address: u64, limit: u64) -> Call<Bytes> {
        let mut string = Vec::new();
        for at in address..address.saturating_add(limit) {
            self.machine.check_bounds(address, at - address, Value::ONE, Access::Read)?;
            let byte = self.copy_in(at, 1)?.at(0);
            self.check_given(at, Value::ONE)?;
            if self.is_byte(byte, 0)? {
                break;
            }
            string.push(byte);
        }
        Ok(string.into_iter().collect())
    }

    /// The path at `address`, from the working folder.
    pub(in crate::os) fn path_at(&mut self, address: u64) -> Call<Path> {
        let text = self.string_at(address, LONGEST_PATH)?;
        refuse_if(text.len() as u64 == LONGEST_PATH, Errno::NAMETOOLONG)?;
        Ok(Path { from: None, text })
    }

    pub(in crate::os) fn path(&mut self, argument: u8) -> Call<Path> {
        let address = self.argument(argument)?;
        self.path_at(address)
    }

    /// A descriptor in one argument, and a path from there in the next.
    pub(super) fn path_from(&mut self, argument: u8) -> Call<Path> {
        let from = Some(self.int(argument)?).filter(|&from| from != WORKING_FOLDER);
        Ok(Path { from, ..self.path(argument + 1)? })
    }

    /// The file that the first two arguments name, under [`NO_FOLLOW`] and [`EMPTY_PATH`].
    pub(super) fn file_at(&mut self, flags: u64) -> Call<Node> {
        let path = self.path_from(0)?;
        match flags & NO_FOLLOW {
            _ if flags & EMPTY_PATH != 0 && path.text.is_empty() => self.folder_of(&path),
            0 => self.find(&path, Follow::Always),
            _ => self.find(&path, Follow::Slash),
        }
    }

    /// The file whose path is the first argument.
    pub(super) fn file_named(&mut self, follow: Follow) -> Call<Node> {
        let path = self.path(0)?;
        self.find(&path, follow)
    }

    /// The file whose descriptor is the first argument.
    pub(super) fn open_file(&mut self) -> Call<Node> {
        let number = self.int(0)?;
        Ok(self.description(number)?.node)
    }

    /// The same, or one that the descriptor only names.
    pub(super) fn held_file(&mut self) -> Call<Node> {
        let number = self.int(0)?;
        Ok(self.process.descriptors.any(number)?.node.clone())
    }
}
