//! `epoll`, and the descriptors that exist to be waited for.

use std::rc::Rc;

use super::Calls;
use crate::expr::Value;
use crate::isa::Size;
use crate::machine::Access;
use crate::os::files::{Body, Channel, Node, Watch, Watches, flags};
use crate::os::{Call, Errno, Guest, refuse_if, unsupported};

const ADD: u64 = 1;
const DELETE: u64 = 2;
const MODIFY: u64 = 3;
const ONE_SHOT: u32 = 1 << 30;
const ON_EDGE: u32 = 1 << 31;
const USUAL: u64 = flags::NONBLOCK | flags::CLOSE_ON_EXEC;

pub const CALLS: Calls = &[
    ("epoll_create1", |guest| {
        let flags = guest.flags(0, flags::CLOSE_ON_EXEC)?;
        guest.open_object(Body::Watches(Rc::default()), flags)
    }),
    ("epoll_ctl", control),
    ("epoll_pwait", |guest| {
        let milliseconds = u64::try_from(guest.int(3)? as i32).ok();
        wait(guest, milliseconds.map(|it| it * 1_000_000))
    }),
    ("epoll_pwait2", |guest| guest.duration(3).and_then(|timeout| wait(guest, timeout))),
    ("eventfd2", |guest| {
        let (count, flags) = (guest.int(0)?, guest.flags(1, USUAL | 1)?);
        guest.open_object(Body::Counter { count, is_semaphore: flags & 1 != 0 }, flags & USUAL)
    }),
    ("signalfd4", |guest| {
        let ([set], flags) = (guest.given(1)?.ok_or(Errno::FAULT)?, guest.flags(3, USUAL)?);
        let number = guest.int(0)?;
        if number as i32 == -1 {
            return guest.open_object(Body::Signals(set), flags);
        }
        let node = guest.open_file()?;
        refuse_if(
            !matches!(guest.process.tree.body(node.id), Some(Body::Signals(_))),
            Errno::INVAL,
        )?;
        guest.set_body(&node, Body::Signals(set));
        Ok(number)
    }),
];

fn instance(guest: &mut Guest) -> Call<(Node, Rc<Watches>)> {
    let node = guest.open_file()?;
    let Some(Body::Watches(watches)) = guest.process.tree.body(node.id).cloned() else {
        return Err(Errno::INVAL.into());
    };
    Ok((node, watches))
}

fn control(guest: &mut Guest) -> Call {
    let (operation, number, address) = (guest.int(1)?, guest.int(2)?, guest.argument(3)?);
    let (_, target) = (guest.open_file()?, guest.description(number)?);
    let is_always_ready =
        matches!(target.channel, Channel::File | Channel::Folder(_) | Channel::Device(_));
    refuse_if(
        is_always_ready || (target.channel == Channel::Host && target.can_seek()),
        Errno::PERM,
    )?;
    let (node, mut watches) = instance(guest)?;
    refuse_if(node.id == target.node.id || !(ADD..=MODIFY).contains(&operation), Errno::INVAL)?;
    if let Some(Body::Watches(inner)) = guest.process.tree.body(target.node.id) {
        let is_epoll = |file| matches!(guest.process.tree.body(file), Some(Body::Watches(_)));
        if inner.values().any(|watch| is_epoll(watch.file)) {
            return unsupported("epoll three deep");
        }
    }
    let key = (number, guest.process.descriptors.slot(number)?);
    refuse_if(watches.contains_key(&key) && operation == ADD, Errno::EXIST)?;
    refuse_if(!watches.contains_key(&key) && operation != ADD, Errno::NOENT)?;
    if operation == DELETE {
        Rc::make_mut(&mut watches).remove(&key);
    } else {
        let events = guest.given_field(address, Size::Word)? as u32;
        // The data are a union, of which the program may have written only a part.
        guest.check_buffer(address, Value::Known(16), Access::Read)?;
        let data = guest.machine.peek(address + 8, Size::Double);
        let data = guest.machine.concretize(data, "data for epoll")?;
        let watch = Watch { file: target.node.id, events, data, is_armed: true };
        Rc::make_mut(&mut watches).insert(key, watch);
    }
    guest.set_body(&node, Body::Watches(watches));
    Ok(0)
}

impl Guest {
    /// Those of an instance that have something to report, with their events.
    pub(super) fn ready_watches(&mut self, instance: &Node) -> Call<Vec<((u64, usize), u16)>> {
        let mut ready = Vec::new();
        for (&key, watch) in self.watches(instance).iter() {
            let open = self.process.descriptors.in_slot(key.1)?.clone();
            let events = self.events(&open, watch.events as u16)?;
            // Nothing tells us when a signal or the host's input has come.
            let is_untold = open.channel == Channel::Host
                || matches!(self.process.tree.body(watch.file), Some(Body::Signals(_)));
            let is_armed = is_untold || self.watches(instance)[&key].is_armed;
            ready.extend(
                (events != 0 && is_armed && watch.events != ONE_SHOT).then_some((key, events)),
            );
        }
        Ok(ready)
    }
}

fn wait(guest: &mut Guest, timeout: Option<u64>) -> Call {
    let (address, room) = (guest.argument(1)?, guest.int(2)? as i32);
    refuse_if(room <= 0, Errno::INVAL)?;
    let ((node, _), open) = (instance(guest)?, super::descriptors::first(guest)?);
    guest.wait_with_mask(4)?;
    let mut ready = guest.ready_watches(&node)?;
    if ready.is_empty() {
        let awaited = guest.awaited_among(&[open])?;
        return guest.wait_at_most(timeout, awaited).map(|()| 0);
    }
    ready.truncate(room as usize);
    let mut watches = guest.watches(&node);
    for (&(key, events), at) in ready.iter().zip((address..).step_by(16)) {
        let Some(watch) = Rc::make_mut(&mut watches).get_mut(&key) else { continue };
        guest.put_fields(at, Size::Double, &[events.into(), watch.data])?;
        watch.is_armed = watch.events & ON_EDGE == 0;
        if watch.events & ONE_SHOT != 0 {
            watch.events = ONE_SHOT;
        }
    }
    guest.set_body(&node, Body::Watches(watches));
    Ok(ready.len() as u64)
}
