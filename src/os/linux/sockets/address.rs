//! Socket addresses, as the bytes of a `struct sockaddr`. A port or a host may be unknown.

use crate::isa::Size;
use crate::machine::Step;
use crate::os::{Bytes, Call, Errno, Guest, refuse_if};

pub const UNIX: u64 = 1;
pub const INET: u64 = 2;
pub const INET6: u64 = 10;
/// Where the ports start that the kernel picks, and those that peers come from.
const FIRST_PICKED: u16 = 32_768;
const FIRST_OF_PEERS: u16 = 61_000;

/// Where the host's address lies.
fn host(family: u64) -> std::ops::Range<usize> {
    if family == INET { 4..8 } else { 8..24 }
}

/// Of a socket that has none.
pub fn any(family: u64) -> Bytes {
    let mut address = vec![
        0;
        if family == UNIX {
            2
        } else if family == INET {
            16
        } else {
            28
        }
    ];
    address[0] = family as u8;
    address.into()
}

pub fn with_port(mut address: Bytes, port: u16) -> Bytes {
    address.write(2, &port.to_be_bytes().to_vec().into());
    address
}

pub fn port(address: &Bytes) -> Bytes {
    address.slice(2..4)
}

fn is_wildcard(family: u64, address: &Bytes) -> bool {
    address.slice(host(family)).known().is_some_and(|bytes| bytes.iter().all(|&byte| byte == 0))
}

/// With the loopback address in place of "any".
pub fn specific(family: u64, mut address: Bytes) -> Bytes {
    match family {
        INET if is_wildcard(family, &address) => address.write(4, &vec![127, 0, 0, 1].into()),
        INET6 if is_wildcard(family, &address) => address.write(23, &vec![1].into()),
        _ => {}
    }
    address
}

pub fn of_peer(family: u64, index: u32) -> Bytes {
    match family {
        UNIX => any(UNIX),
        _ => with_port(specific(family, any(family)), FIRST_OF_PEERS + (index % 4096) as u16),
    }
}

/// Of a Unix socket, unless it has none or an abstract one.
pub fn path(address: &Bytes) -> Option<Bytes> {
    (address.len() > 2 && address.at(2).known() != Some(0))
        .then(|| address.slice(2..address.len() - 1))
}

impl Guest {
    /// The address of `length` bytes at `at`, without its padding.
    pub(super) fn address_at(&mut self, family: u64, at: u64, length: u64) -> Call<Bytes> {
        let mut address = any(family);
        refuse_if(length > 128 || length < address.len().min(24) as u64, Errno::INVAL)?;
        let wrong = if family == UNIX { Errno::INVAL } else { Errno::AFNOSUPPORT };
        refuse_if(self.get_field(at, Size::Half)? != family, wrong)?;
        if family != UNIX {
            for part in [2..4, host(family)] {
                address
                    .write(part.start, &self.copy_in(at + part.start as u64, part.len() as u64)?);
            }
        } else if length > 2 {
            let path = self.string_at(at + 2, length - 2)?;
            let is_abstract = path.is_empty();
            address.append(&if is_abstract { self.copy_in(at + 2, length - 2)? } else { path });
            address.append(&Bytes::zeros((!is_abstract).into()));
        }
        self.tree().has_terms |= address.known().is_none();
        Ok(address)
    }

    /// The address that an argument points to, with its length in the next.
    pub(super) fn given_address(&mut self, family: u64, argument: u8) -> Call<Bytes> {
        let (at, length) = (self.argument(argument)?, self.int(argument + 1)?);
        self.address_at(family, at, length)
    }

    /// Writes as much as fits of `bytes`, and its whole length to `length_at`.
    pub(super) fn report_sized(&mut self, at: u64, length_at: u64, bytes: &Bytes) -> Call {
        let room = self.given_field(length_at, Size::Word)?;
        refuse_if((room as i32) < 0, Errno::INVAL)?;
        self.copy_out(at, &bytes.slice(0..room as usize))?;
        self.put_fields(length_at, Size::Word, &[bytes.len() as u64])
    }

    /// To where an argument points, unless that is null, with its length where the next does.
    pub(super) fn report_address(&mut self, argument: u8, address: &Bytes) -> Call {
        match self.argument(argument)? {
            0 => Ok(0),
            at => {
                let length_at = self.argument(argument + 1)?;
                self.report_sized(at, length_at, address)
            }
        }
    }

    pub(super) fn pick_port(&mut self, address: Bytes) -> Bytes {
        let ports = &mut self.process.network.ports;
        *ports = (*ports + 1) % (FIRST_OF_PEERS - FIRST_PICKED);
        with_port(address, FIRST_PICKED + *ports)
    }

    /// Whether what is sent to `target` reaches a socket of the internet that is bound to `local`.
    pub(super) fn reaches(&mut self, target: (u64, &Bytes), local: (u64, &Bytes)) -> Step<bool> {
        let [wanted, own] = [target, local].map(|(family, address)| address.slice(host(family)));
        let is_here = is_wildcard(target.0, target.1)
            || wanted
                .known()
                .is_some_and(|it| it[0] == 127 || it.iter().rev().skip(1).all(|&it| it == 0));
        Ok(self.is_same(&port(target.1), &port(local.1))?
            && match is_wildcard(local.0, local.1) {
                true => is_here && local.0 >= target.0,
                false => {
                    local.0 == target.0
                        && (is_wildcard(target.0, target.1) || self.is_same(&wanted, &own)?)
                }
            })
    }
}
