//! Waiting until a descriptor is ready.

use super::{Awaited, Calls};
use crate::expr::Value;
use crate::isa::Size;
use crate::machine::Access;
use crate::os::attributes::Time;
use crate::os::files::{Body, Channel, Description, events};
use crate::os::host::HostFile;
use crate::os::{Call, Errno, Guest, refuse_if};

pub const CALLS: Calls = &[("ppoll", poll), ("pselect6", select)];

/// They are reported whether or not they are asked for.
const ALWAYS: u16 = events::ERROR | events::HANG_UP | events::INVALID;

impl Guest {
    /// What a description is ready for, of `wanted`.
    pub(super) fn events(&mut self, open: &Description, wanted: u16) -> Call<u16> {
        let all = match open.channel {
            Channel::Pipe => self.pipe_events(open),
            Channel::Socket => self.socket_events(open.node.id, wanted)?,
            Channel::Object => {
                let is_epoll =
                    matches!(self.process.tree.body(open.node.id), Some(Body::Watches(_)));
                let is_ready = is_epoll && !self.ready_watches(&open.node)?.is_empty();
                if is_ready { events::IN } else { self.object_events(&open.node) }
            }
            Channel::Console(_) => events::OUT,
            Channel::Host => HostFile::poll(&[(open.host_file()?.clone(), wanted)], Some(0))?[0],
            _ => events::IN | events::OUT,
        };
        self.check_unshared(open.node.id, all & (events::HANG_UP | events::ERROR) != 0)?;
        Ok(all & (wanted | ALWAYS))
    }

    /// What could make one of these ready.
    pub(super) fn awaited_among(&self, watched: &[Description]) -> Call<Awaited> {
        let mut awaited = Awaited::Files;
        for open in watched {
            let slots = self.watches(&open.node);
            let inner = slots.keys().map(|key| self.process.descriptors.in_slot(key.1).cloned());
            awaited = match self.awaited_among(&inner.collect::<Call<Vec<_>>>()?)? {
                inner if inner == Awaited::Host || open.is_host_input() => {
                    return Ok(Awaited::Host);
                }
                inner if inner == Awaited::Peer || self.awaits_peer(open.node.id) => Awaited::Peer,
                _ => awaited,
            };
        }
        Ok(awaited)
    }

    /// The events of each descriptor among those `counted` for it, once one has any, or the time is
    /// up. Each is given as its number, the events to ask for, and those that count.
    fn await_events(
        &mut self,
        watched: &[(u64, u16, u16)],
        timeout: Option<u64>,
    ) -> Call<Vec<u16>> {
        let (mut found, mut all) = (Vec::new(), Vec::new());
        for &(number, wanted, counted) in watched {
            let Ok(open) = self.description(number) else {
                found.push(if (number as i32) < 0 { 0 } else { events::INVALID });
                continue;
            };
            found.push(self.events(&open, wanted)? & counted);
            all.push(open);
        }
        if found.iter().all(|&events| events == 0) {
            self.wait_at_most(timeout, self.awaited_among(&all)?)?;
        }
        Ok(found)
    }

    /// A call that has waited says how much time is left.
    fn finish_waiting(&mut self, ready: usize, timeout_argument: u8) -> Call {
        if let Some(left) = self.time_left() {
            crate::os::attempt(self.answer(timeout_argument, &Time::after(left).words()))?.ok();
        }
        Ok(ready as u64)
    }
}

fn poll(guest: &mut Guest) -> Call {
    let (address, count, timeout) = (guest.argument(0)?, guest.int(1)?, guest.duration(2)?);
    guest.wait_with_mask(3)?;
    refuse_if(count > guest.process.limits.descriptors(), Errno::INVAL)?;
    guest.check_buffer(address, Value::Known(8 * count), Access::Write)?;
    let entries = || (0..count).map(|index| address + 8 * index);
    let watch = |at| {
        Ok((guest.given_field(at, Size::Word)?, guest.get_field(at + 4, Size::Half)? as u16, !0))
    };
    let watched: Vec<_> = entries().map(watch).collect::<Call<_>>()?;
    let found = guest.await_events(&watched, timeout)?;
    for (at, &events) in entries().zip(&found) {
        guest.put_fields(at + 6, Size::Half, &[events.into()])?;
    }
    guest.finish_waiting(found.iter().filter(|&&events| events != 0).count(), 2)
}

fn select(guest: &mut Guest) -> Call {
    const SETS: [u16; 3] =
        [events::IN | events::HANG_UP | events::ERROR, events::OUT | events::ERROR, events::URGENT];
    let (count, timeout) = (guest.int(0)?, guest.duration(4)?);
    let [mask] = guest.given(5)?.unwrap_or_default();
    guest.wait_with_mask_at(mask)?;
    refuse_if((count as i32) < 0, Errno::INVAL)?;
    let count = count.min(guest.process.limits.descriptors());
    let (mut watched, mut places, mut words) = (Vec::new(), Vec::new(), Vec::new());
    for (events, argument) in SETS.into_iter().zip(1..) {
        let set = guest.argument(argument)?;
        for first in (0..count).step_by(64).filter(|_| set != 0) {
            let bits = guest.get_field(set.wrapping_add(first / 8), Size::Double)?;
            for number in (first..count.min(first + 64)).filter(|it| bits >> (it % 64) & 1 != 0) {
                guest.description(number)?;
                watched.push((number, events, events));
                places.push(words.len());
            }
            words.push((set + first / 8, 0));
        }
    }
    let found = guest.await_events(&watched, timeout)?;
    for ((&(number, ..), place), &events) in watched.iter().zip(places).zip(&found) {
        words[place].1 |= u64::from(events != 0) << (number % 64);
    }
    for (address, bits) in words {
        guest.put_fields(address, Size::Double, &[bits])?;
    }
    guest.finish_waiting(found.iter().filter(|&&events| events != 0).count(), 4)
}
