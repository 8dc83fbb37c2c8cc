//! Reading, writing and seeking, as every platform's calls need them.

use super::store::known;
use super::{Channel, Description, Device, events, flags};
use crate::expr::Value;
use crate::isa::BinaryOp;
use crate::machine::{Access, Byte, PAGE, Signal};
use crate::os::attributes::Type;
use crate::os::host::HostFile;
use crate::os::host::Stream;
use crate::os::linux::Awaited;
use crate::os::{Bytes, Call, Errno, Failure, Guest, refuse_if, unsupported};

/// The most that Linux transfers in one call.
pub const MOST_AT_ONCE: u64 = 0x7fff_f000;
const LARGEST_OFFSET: u64 = i64::MAX as u64;

#[derive(Clone, Copy)]
pub struct Buffer {
    pub address: u64,
    pub size: Value,
}

impl Description {
    pub fn host_file(&self) -> Call<&HostFile> {
        self.node.place.as_ref().ok_or(Errno::BADF)?.file()
    }

    /// Whether it has an offset to move.
    pub fn can_seek(&self) -> bool {
        match self.channel {
            Channel::Host => self.node.kind == Type::File,
            Channel::Pipe | Channel::Socket | Channel::Object | Channel::Console(_) => false,
            _ => true,
        }
    }
}

impl Guest {
    /// A description that allows the access, and an `offset` if there is one.
    pub(in crate::os) fn usable(
        &self,
        number: u64,
        access: Access,
        offset: Option<u64>,
    ) -> Call<Description> {
        refuse_if(offset.is_some_and(|offset| offset > LARGEST_OFFSET), Errno::INVAL)?;
        let open = self.description(number)?;
        refuse_if(offset.is_some() && !open.can_seek(), Errno::SPIPE)?;
        let is_allowed =
            if access == Access::Read { open.is_readable() } else { open.is_writable() };
        refuse_if(!is_allowed, Errno::BADF)?;
        Ok(open)
    }

    /// The smaller of the two. An unknown count needs a value only if it is that one.
    pub(in crate::os) fn at_most(&mut self, count: Value, available: u64) -> Call {
        Ok(match self.machine.compare(BinaryOp::ULess, count, Value::Known(available))? {
            true => self.machine.concretize(count, "size of a read or write")?,
            false => available,
        })
    }

    /// What a read of `count` bytes would give. Only the host's streams move on by this.
    pub(in crate::os) fn offer(
        &mut self,
        open: &Description,
        count: Value,
        offset: Option<u64>,
    ) -> Call<Bytes> {
        let start = offset.unwrap_or(open.offset);
        let (whole, start) = match &open.channel {
            Channel::Folder(_) => return Err(Errno::ISDIR.into()),
            _ if count == Value::ZERO => return Ok(Bytes::default()),
            Channel::File => return self.offer_file(open, count, start),
            Channel::Socket | Channel::Object => return unsupported("splice from a socket"),
            Channel::Text(text) => (text.clone(), start),
            Channel::Pipe => (self.await_pipe(open)?, 0),
            Channel::Device(Device::Null) | Channel::Console(_) | Channel::Path => {
                Default::default()
            }
            Channel::Device(device) => {
                let count = self.at_most(count, MOST_AT_ONCE)?;
                self.machine.check_room(count)?;
                let is_random = *device == Device::Random;
                return Ok(if is_random { self.random_bytes(count) } else { Bytes::zeros(count) });
            }
            Channel::Host => {
                let (file, count) = (open.host_file()?, self.at_most(count, MOST_AT_ONCE)?);
                let is_ready =
                    || Call::Ok(HostFile::poll(&[(file.clone(), events::IN)], Some(0))? != [0]);
                let is_stream = open.node.place.as_ref().is_some_and(|place| place.is_stream());
                if !is_stream {
                    file.set_nonblocking(open.has(flags::NONBLOCK))?;
                } else if open.has(flags::NONBLOCK) {
                    refuse_if(!is_ready()?, Errno::AGAIN)?;
                } else if self.machine.hart().is_preemptible() && !is_ready()? {
                    return Err(self.wait(Awaited::Host));
                }
                return Ok(offset
                    .map_or_else(|| file.read(count), |at| file.read_at(at, count))?
                    .into());
            }
        };
        let count = self.at_most(count, (whole.len() as u64).saturating_sub(start))?;
        Ok(whole.slice(start as usize..(start + count) as usize))
    }

    fn offer_file(&mut self, open: &Description, count: Value, start: u64) -> Call<Bytes> {
        self.flush_mappings(&open.node)?;
        self.await_file(open.node.id)?;
        self.world.inputs.note_read_of(open.node.id);
        let end = count.known().map(|count| start.saturating_add(count));
        refuse_if(end.is_some_and(|end| end > LARGEST_OFFSET), Errno::INVAL)?;
        // An unknown length matters only to a read that gets as far as the end.
        let length = match (self.live(&open.node), end) {
            (None, Some(end)) => {
                let length = self.contents(&open.node)?.length();
                let is_short = self.machine.compare(BinaryOp::ULess, length, Value::Known(end))?;
                if is_short { self.length_of(&open.node)? } else { end }
            }
            _ => self.length_of(&open.node)?,
        };
        let count = self.at_most(count, length.saturating_sub(start).min(MOST_AT_ONCE))?;
        self.bytes_of(&open.node, start..start + count)
    }

    /// Moves on past `count` of the bytes that were offered.
    pub(in crate::os) fn accept(
        &mut self,
        number: u64,
        open: &Description,
        count: u64,
    ) -> Call<()> {
        match open.channel {
            _ if count == 0 => {}
            Channel::File | Channel::Text(_) => self.descriptors().get_mut(number)?.offset += count,
            Channel::Pipe => self.drain_pipe(&open.node, count)?,
            _ => {}
        }
        Ok(())
    }

    pub(in crate::os) fn total(&mut self, buffers: &[Buffer]) -> Value {
        buffers.iter().fold(Value::ZERO, |sum, it| self.machine.solver.terms.add(sum, it.size))
    }

    /// Copies as much of `bytes` as the buffers take before the first that is not mapped.
    pub(in crate::os) fn scatter(&mut self, buffers: &[Buffer], bytes: &Bytes) -> Call {
        let (mut parts, mut done) = (Vec::new(), 0);
        for buffer in buffers {
            let wanted = self.at_most(buffer.size, (bytes.len() - done) as u64)?;
            let count = self.mapped_part(buffer.address, wanted, Access::Write)? as usize;
            parts.push((buffer.address, bytes.slice(done..done + count)));
            done += count;
            if (count as u64) < wanted {
                break;
            }
        }
        refuse_if(done == 0 && !bytes.is_empty(), Errno::FAULT)?;
        parts.iter().for_each(|(address, part)| self.place(*address, part));
        Ok(done as u64)
    }

    /// What the buffers hold, up to the first byte that is not mapped.
    pub(in crate::os) fn gather(&mut self, buffers: &[Buffer]) -> Call<Bytes> {
        let mut bytes = Bytes::default();
        for &Buffer { address, size } in buffers {
            let wanted = self.at_most(size, MOST_AT_ONCE - bytes.len() as u64)?;
            let count = self.mapped_part(address, wanted, Access::Read)?;
            self.machine.check_room(count)?;
            self.check_given(address, Value::Known(count))?;
            bytes.append(&self.machine.peek_bytes(address..address + count).collect());
            if count < wanted {
                refuse_if(bytes.is_empty(), Errno::FAULT)?;
                break;
            }
        }
        Ok(bytes)
    }

    /// Reads at `offset`, or else at the description's own, which then moves.
    pub(in crate::os) fn read(
        &mut self,
        number: u64,
        buffers: &[Buffer],
        offset: Option<u64>,
    ) -> Call {
        let (open, count) = (self.usable(number, Access::Read, offset)?, self.total(buffers));
        let bytes = match open.channel {
            Channel::Socket => return Ok(self.receive(&open, buffers, 0)?.count),
            Channel::Object => return self.read_object(&open, buffers),
            _ => self.offer(&open, count, offset)?,
        };
        let done = self.scatter(buffers, &bytes)?;
        self.accept(number, &open, if offset.is_none() { done } else { 0 })?;
        Ok(done)
    }

    /// Writes at `offset`, or else at the description's own, which then moves.
    pub(in crate::os) fn write(
        &mut self,
        number: u64,
        buffers: &[Buffer],
        offset: Option<u64>,
    ) -> Call<Value> {
        let open = self.usable(number, Access::Write, offset)?;
        if matches!(open.channel, Channel::Console(Stream::Error)) && self.listens() {
            self.overhear_buffers(buffers)?;
        }
        // What goes nowhere need not have a known size.
        match open.channel {
            Channel::Console(_) if !self.world.host.shows_output() && !self.is_in_loader() => {
                for buffer in buffers {
                    self.check_buffer(buffer.address, buffer.size, Access::Read)?;
                    self.check_given(buffer.address, buffer.size)?;
                }
            }
            Channel::Device(Device::Null | Device::Zero) => {}
            Channel::Socket => return self.send_buffers(&open, buffers, None, 0),
            _ => {
                let bytes = self.gather(buffers)?;
                return self.send(number, &open, &bytes, offset).map(Value::Known);
            }
        }
        Ok(self.total(buffers))
    }

    /// Passes on what is known of them.
    fn overhear_buffers(&mut self, buffers: &[Buffer]) -> Call<()> {
        for &Buffer { address, size } in buffers {
            let end = address.saturating_add(size.known().unwrap_or(0).min(PAGE));
            let text: Vec<u8> =
                self.machine.peek_bytes(address..end).map_while(Byte::known).collect();
            self.overhear(&text)?;
        }
        Ok(())
    }

    pub(in crate::os) fn send(
        &mut self,
        number: u64,
        open: &Description,
        bytes: &Bytes,
        offset: Option<u64>,
    ) -> Call {
        let sent = match open.channel {
            Channel::Device(Device::Full) => Err(Errno::NOSPC.into()),
            Channel::Object => self.write_object(open, bytes),
            _ if bytes.is_empty() => Ok(0),
            Channel::Socket => return self.send_bytes(open, bytes, None, 0),
            Channel::File => self.send_to_file(number, open, bytes, offset),
            Channel::Pipe => return self.fill_pipe(open, bytes),
            Channel::Host => match offset {
                Some(offset) => open.host_file()?.write_at(offset, known(bytes)?),
                None => open.host_file()?.write(known(bytes)?),
            },
            Channel::Console(stream) if self.world.host.shows_output() => {
                stream.open()?.write(known(bytes)?)
            }
            Channel::Console(_) => {
                let message = &mut self.world.loader_message;
                message.extend(bytes.known().unwrap_or_default());
                message.truncate(1024);
                Ok(bytes.len() as u64)
            }
            _ => Ok(bytes.len() as u64),
        };
        if let Err(Failure::Errno(Errno::PIPE)) = sent {
            self.raise(Signal::PIPE);
        }
        sent
    }

    fn send_to_file(
        &mut self,
        number: u64,
        open: &Description,
        bytes: &Bytes,
        offset: Option<u64>,
    ) -> Call {
        let start = offset.unwrap_or(open.offset);
        refuse_if(start + bytes.len() as u64 > LARGEST_OFFSET, Errno::INVAL)?;
        let start = if open.has(flags::APPEND) { self.length_of(&open.node)? } else { start };
        let room = self.process.limits.file_size().saturating_sub(start);
        if room == 0 {
            return self.refuse_size();
        }
        let done = self.write_file(&open.node, start, &bytes.slice(0..room as usize))?;
        if offset.is_none() {
            self.descriptors().get_mut(number)?.offset = start + done;
        }
        Ok(done)
    }

    /// `whence` is numbered as in lseek(2).
    pub(in crate::os) fn seek(&mut self, number: u64, offset: i64, whence: u64) -> Call {
        let open = self.description(number)?;
        refuse_if(whence > 4, Errno::INVAL)?;
        let (base, offset) = match (&open.channel, whence) {
            (Channel::Host, _) => return open.host_file()?.seek(offset, whence),
            (Channel::Device(_) | Channel::Object, _) => return Ok(0),
            _ if !open.can_seek() => return Err(Errno::SPIPE.into()),
            (_, 0) => (0, offset),
            (_, 1) => (open.offset, offset),
            (Channel::File, 2) => (self.length_of(&open.node)?, offset),
            (Channel::File, _) => (self.find_in_file(&open.node, offset as u64, whence == 4)?, 0),
            _ => return Err(Errno::INVAL.into()),
        };
        let offset = base.checked_add_signed(offset).filter(|&offset| offset <= LARGEST_OFFSET);
        let offset = offset.ok_or(Errno::INVAL)?;
        if offset != open.offset {
            self.descriptors().get_mut(number)?.offset = offset;
        }
        Ok(offset)
    }

    /// The same bytes in every run.
    pub(in crate::os) fn random_bytes(&mut self, count: u64) -> Bytes {
        // Stored tests depend on these bytes, so no library's next release may change them.
        let byte = |at: u64| {
            let mixed = at.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 56) as u8
        };
        let bytes: Vec<u8> = (1..=count).map(|at| byte(self.process.random + at)).collect();
        self.process.random += count;
        bytes.into()
    }
}
