//! The calls that move bytes.

use super::Calls;
use crate::expr::Value;
use crate::isa::Size;
use crate::machine::Access;
use crate::os::attributes::Type;
use crate::os::files::{Buffer, Channel, Description, MOST_AT_ONCE, PIPE_CAPACITY, flags};
use crate::os::{Call, Errno, Guest, refuse_if, unsupported};

/// How a call gives its buffers, and where in the file it acts.
type Buffers = fn(&mut Guest) -> Call<Vec<Buffer>>;
type Offset = fn(&mut Guest) -> Call<Option<u64>>;

pub const WRITES: Calls<Value> = &[
    ("write", |guest| write(guest, one, own)),
    ("writev", |guest| write(guest, many, own)),
    ("pwrite64", |guest| write(guest, one, given)),
    ("pwritev", |guest| write(guest, many, given)),
    ("pwritev2", |guest| write(guest, many, either)),
];

pub const CALLS: Calls = &[
    ("read", |guest| read(guest, one, own)),
    ("readv", |guest| read(guest, many, own)),
    ("pread64", |guest| read(guest, one, given)),
    ("preadv", |guest| read(guest, many, given)),
    ("preadv2", |guest| read(guest, many, either)),
    ("sendfile", send_file),
    ("copy_file_range", copy_range),
    ("splice", splice),
    ("getrandom", |guest| {
        guest.flags(2, 7)?;
        let buffer = Buffer { address: guest.argument(0)?, size: guest.machine.hart().argument(1) };
        let count = guest.at_most(buffer.size, MOST_AT_ONCE)?;
        guest.machine.check_room(count)?;
        let bytes = guest.random_bytes(count);
        guest.scatter(&[buffer], &bytes)
    }),
];

fn one(guest: &mut Guest) -> Call<Vec<Buffer>> {
    Ok(vec![Buffer { address: guest.argument(1)?, size: guest.machine.hart().argument(2) }])
}

fn many(guest: &mut Guest) -> Call<Vec<Buffer>> {
    let (address, count) = (guest.argument(1)?, guest.int(2)?);
    guest.buffers_at(address, count)
}

fn own(_: &mut Guest) -> Call<Option<u64>> {
    Ok(None)
}

fn given(guest: &mut Guest) -> Call<Option<u64>> {
    guest.size(3).map(Some)
}

fn either(guest: &mut Guest) -> Call<Option<u64>> {
    match (guest.argument(3)?, guest.int(5)?) {
        (u64::MAX, 0) => Ok(None),
        (_, 0) => given(guest),
        _ => unsupported("flags for one read or write"),
    }
}

impl Guest {
    /// An array of `struct iovec`.
    pub(super) fn buffers_at(&mut self, address: u64, count: u64) -> Call<Vec<Buffer>> {
        refuse_if(count > 1024, Errno::INVAL)?;
        self.check_buffer(address, Value::Known(16 * count), Access::Read)?;
        let buffer = |index| {
            let at = address + 16 * index;
            let size = self.machine.peek(at + 8, Size::Double);
            refuse_if(size.known().is_some_and(|size| (size as i64) < 0), Errno::INVAL)?;
            self.check_given(at + 8, Value::Known(8))?;
            let address = self.machine.load_argument(at)?;
            Ok(Buffer { address: self.machine.concretize(address, "argument of a call")?, size })
        };
        (0..count).map(buffer).collect()
    }
}

/// The descriptor is checked before the buffers are.
fn request(
    guest: &mut Guest,
    access: Access,
    buffers: Buffers,
    offset: Offset,
) -> Call<(u64, Vec<Buffer>, Option<u64>)> {
    let (number, offset) = (guest.int(0)?, offset(guest)?);
    guest.usable(number, access, offset)?;
    let buffers = buffers(guest)?;
    // No buffer reaches past the end of the address space.
    refuse_if(
        buffers.iter().any(|it| it.size.known().is_some_and(|size| size >> 47 != 0)),
        Errno::FAULT,
    )?;
    Ok((number, buffers, offset))
}

fn read(guest: &mut Guest, buffers: Buffers, offset: Offset) -> Call {
    let (number, buffers, offset) = request(guest, Access::Read, buffers, offset)?;
    guest.read(number, &buffers, offset)
}

fn write(guest: &mut Guest, buffers: Buffers, offset: Offset) -> Call<Value> {
    let (number, buffers, offset) = request(guest, Access::Write, buffers, offset)?;
    guest.write(number, &buffers, offset)
}

/// One end of a copy within the kernel.
struct End {
    number: u64,
    open: Description,
    /// A pointer to the offset to use and update, and that offset.
    offset: Option<(u64, u64)>,
}

impl End {
    fn new(guest: &mut Guest, argument: u8, offset: Option<u8>) -> Call<Self> {
        let number = guest.int(argument)?;
        let open = guest.description(number)?;
        let pointer = offset.map(|it| guest.argument(it)).transpose()?.filter(|&it| it != 0);
        let offset = pointer.map(|it| guest.get_field(it, Size::Double)).transpose()?;
        Ok(Self { number, open, offset: pointer.zip(offset) })
    }

    fn offset(&self) -> Option<u64> {
        self.offset.map(|(_, offset)| offset)
    }

    fn check(&self, guest: &Guest, access: Access) -> Call<()> {
        guest.usable(self.number, access, None)?;
        guest.usable(self.number, access, self.offset()).map(drop)
    }
}

fn copy(guest: &mut Guest, from: &End, to: &End, count: Value) -> Call {
    // A long copy may be cut short, and into a pipe it is.
    let most = match to.open.channel {
        Channel::Pipe => (PIPE_CAPACITY - guest.buffered(&to.open.node).len() as u64).max(1),
        _ => 1 << 26,
    };
    let count = Value::Known(guest.at_most(count, most)?);
    let bytes = guest.offer(&from.open, count, from.offset())?;
    let done = guest.send(to.number, &to.open, &bytes, to.offset())?;
    guest.accept(from.number, &from.open, if from.offset.is_some() { 0 } else { done })?;
    for (pointer, offset) in [from.offset, to.offset].into_iter().flatten() {
        guest.put_fields(pointer, Size::Double, &[offset + done])?;
    }
    Ok(done)
}

fn send_file(guest: &mut Guest) -> Call {
    let from = End::new(guest, 1, Some(2))?;
    from.check(guest, Access::Read)?;
    let to = End::new(guest, 0, None)?;
    to.check(guest, Access::Write)?;
    let is_file =
        from.open.node.kind == Type::File && !matches!(from.open.channel, Channel::Text(_));
    let appends = to.open.has(flags::APPEND) && to.open.node.kind != Type::Pipe;
    refuse_if(!is_file || appends, Errno::INVAL)?;
    if from.open.node.id == to.open.node.id {
        return unsupported("sendfile within one file");
    }
    copy(guest, &from, &to, guest.machine.hart().argument(3))
}

fn copy_range(guest: &mut Guest) -> Call {
    let (from, to) = (End::new(guest, 0, Some(1))?, End::new(guest, 2, Some(3))?);
    guest.flags(5, 0)?;
    let [source, target] = [&from.open.node, &to.open.node];
    refuse_if(source.is_folder() || target.is_folder(), Errno::ISDIR)?;
    refuse_if(source.kind != Type::File || target.kind != Type::File, Errno::INVAL)?;
    let is_allowed =
        from.open.is_readable() && to.open.is_writable() && !to.open.has(flags::APPEND);
    refuse_if(!is_allowed, Errno::BADF)?;
    refuse_if(source.id.device != target.id.device, Errno::XDEV)?;
    from.check(guest, Access::Read)?;
    to.check(guest, Access::Write)?;
    let count = guest.machine.hart().argument(4);
    if source.id == target.id {
        let [start, other] = [&from, &to].map(|end| end.offset().unwrap_or(end.open.offset));
        let available = guest.length_of(source)?.saturating_sub(start);
        refuse_if(start.abs_diff(other) < guest.at_most(count, available)?, Errno::INVAL)?;
    }
    copy(guest, &from, &to, count)
}

fn splice(guest: &mut Guest) -> Call {
    const NONBLOCK: u64 = 2;
    let count = guest.machine.hart().argument(4);
    if count == Value::ZERO {
        return Ok(0);
    }
    let hints = guest.flags(5, 15)?;
    let (mut from, mut to) = (End::new(guest, 0, Some(1))?, End::new(guest, 2, Some(3))?);
    from.check(guest, Access::Read)?;
    to.check(guest, Access::Write)?;
    let [source, target] = [&from.open.node, &to.open.node];
    let has_pipe = source.kind == Type::Pipe || target.kind == Type::Pipe;
    let appends = to.open.has(flags::APPEND) && target.kind != Type::Pipe;
    refuse_if(!has_pipe || appends || source.id == target.id || source.is_folder(), Errno::INVAL)?;
    if hints & NONBLOCK != 0 {
        [&mut from, &mut to].into_iter().for_each(|end| end.open.flags |= flags::NONBLOCK);
    }
    copy(guest, &from, &to, count)
}
