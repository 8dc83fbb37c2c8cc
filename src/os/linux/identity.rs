//! The calls about the process and the system. The answers are made up, and tell nothing of the
//! host, except for the user in a run that shares its files.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Calls;
use crate::isa::Size;
use crate::os::attributes::SECOND;
use crate::os::{Call, Errno, Guest, refuse_if, unsupported};

pub const PID: u64 = 4000;
/// Of the shell that started the process, and leads its session.
const PARENT: u64 = 1;
pub const RELEASE: &str = "6.12.0";
/// How much the machine has.
pub const MEMORY: u64 = 1 << 35;
const NONE: u64 = u32::MAX as u64;

/// What a process can say about itself.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Identity {
    name: Option<Vec<u8>>,
    leads_group: bool,
    leads_session: bool,
    niceness: i32,
    /// The settings of `prctl` that only have to be remembered, by the option that reads them.
    settings: BTreeMap<u64, u64>,
    pub(super) terminal: Option<Vec<u8>>,
}

impl Identity {
    /// For the child of a fork.
    pub(super) fn leave_group(&mut self) {
        (self.leads_group, self.leads_session) = (false, false);
    }
}

pub const CALLS: Calls = &[
    ("getpid", |guest| Ok(guest.pid())),
    ("getppid", |guest| {
        let family = &guest.process.family;
        Ok(family.parent.filter(|_| !family.is_independent).unwrap_or(PARENT))
    }),
    ("getpgid", |guest| guest.own_process(0).map(|_| guest.group())),
    ("getsid", |guest| {
        guest
            .own_process(0)
            .map(|_| if guest.process.identity.leads_session { guest.pid() } else { PARENT })
    }),
    ("setpgid", |guest| {
        let group = guest.int(1)?;
        refuse_if((group as i32) < 0, Errno::INVAL)?;
        guest.own_process(0)?;
        refuse_if(
            guest.process.identity.leads_session || ![0, guest.pid(), PARENT].contains(&group),
            Errno::PERM,
        )?;
        identity(guest).leads_group = group != PARENT;
        Ok(0)
    }),
    ("setsid", |guest| {
        refuse_if(guest.process.identity.leads_group, Errno::PERM)?;
        let identity = identity(guest);
        (identity.leads_group, identity.leads_session) = (true, true);
        guest.family().is_independent = true;
        Ok(guest.pid())
    }),
    ("getuid", user),
    ("geteuid", user),
    ("getgid", group),
    ("getegid", group),
    ("getresuid", |guest| user(guest).and_then(|id| report_ids(guest, id))),
    ("getresgid", |guest| group(guest).and_then(|id| report_ids(guest, id))),
    ("setuid", |guest| user(guest).and_then(|id| keep_ids(guest, id, 1))),
    ("setreuid", |guest| user(guest).and_then(|id| keep_ids(guest, id, 2))),
    ("setresuid", |guest| user(guest).and_then(|id| keep_ids(guest, id, 3))),
    ("setgid", |guest| group(guest).and_then(|id| keep_ids(guest, id, 1))),
    ("setregid", |guest| group(guest).and_then(|id| keep_ids(guest, id, 2))),
    ("setresgid", |guest| group(guest).and_then(|id| keep_ids(guest, id, 3))),
    ("getgroups", groups),
    ("capget", |guest| {
        let (header, data) = (guest.argument(0)?, guest.argument(1)?);
        const VERSION: u64 = 0x2008_0522;
        if guest.get_field(header, Size::Word)? != VERSION {
            guest.put_fields(header, Size::Word, &[VERSION])?;
            refuse_if(data != 0, Errno::INVAL)?;
        }
        guest.answer_if_asked(1, &[0; 3])
    }),
    ("getpriority", |guest| {
        prioritised(guest).map(|_| (20 - guest.process.identity.niceness) as u64)
    }),
    ("setpriority", |guest| {
        let (_, niceness) = (prioritised(guest)?, (guest.int(2)? as i32).clamp(-20, 19));
        let is_raised = niceness < guest.process.identity.niceness;
        refuse_if(is_raised && !guest.world.host.user.is_root(), Errno::ACCESS)?;
        identity(guest).niceness = niceness;
        Ok(0)
    }),
    ("prctl", control),
    ("personality", |guest| {
        if matches!(guest.int(0)?, 0 | NONE) { Ok(0) } else { unsupported("personality") }
    }),
    ("uname", |guest| {
        let fields = ["Linux", "rvase", RELEASE, "#1", "riscv64", "(none)"];
        let (address, text) = (guest.argument(0)?, fields.map(|it| format!("{it:\0<65}")).concat());
        guest.copy_out(address, &text.into_bytes().into()).map(|_| 0)
    }),
    ("sysinfo", |guest| {
        let uptime = 1 + guest.machine.hart().clock() / SECOND;
        guest.answer(0, &[uptime, 0, 0, 0, MEMORY, MEMORY, 0, 0, 0, 0, 1, 0, 0, 1])
    }),
    // There is one processor.
    ("sched_getaffinity", |guest| {
        let size = guest.int(1)?;
        refuse_if(size == 0 || size % 8 != 0, Errno::INVAL)?;
        guest.own_process(0).and_then(|_| guest.answer(2, &[1])).map(|_| 8)
    }),
    ("sched_setaffinity", |guest| {
        let (_, mask) = (guest.own_process(0)?, guest.argument(2)?);
        refuse_if(guest.get_field(mask, Size::Byte)? & 1 == 0, Errno::INVAL).map(|()| 0)
    }),
    ("sched_getscheduler", |guest| guest.own_process(0)),
    ("sched_getparam", |guest| {
        let (_, address) = (guest.own_process(0)?, guest.argument(1)?);
        guest.put_fields(address, Size::Word, &[0])
    }),
    ("sched_get_priority_min", |guest| Ok(matches!(guest.int(0)?, 1 | 2).into())),
    ("sched_get_priority_max", |guest| Ok(99 * u64::from(matches!(guest.int(0)?, 1 | 2)))),
    ("getcpu", |guest| {
        for address in [guest.argument(0)?, guest.argument(1)?].into_iter().filter(|&it| it != 0) {
            guest.put_fields(address, Size::Word, &[0])?;
        }
        Ok(0)
    }),
    ("setgroups", |guest| guest.privileged("setgroups")),
    ("sethostname", |guest| guest.privileged("sethostname")),
    ("setdomainname", |guest| guest.privileged("setdomainname")),
    ("clock_settime", |guest| guest.privileged("clock_settime")),
    ("settimeofday", |guest| guest.privileged("settimeofday")),
    ("mount", |guest| guest.privileged("mount")),
    ("umount2", |guest| guest.privileged("umount2")),
    ("pivot_root", |guest| guest.privileged("pivot_root")),
    ("swapon", |guest| guest.privileged("swapon")),
    ("swapoff", |guest| guest.privileged("swapoff")),
    ("reboot", |guest| guest.privileged("reboot")),
    ("syslog", |guest| guest.privileged("syslog")),
    ("init_module", |guest| guest.privileged("init_module")),
    ("finit_module", |guest| guest.privileged("finit_module")),
    ("delete_module", |guest| guest.privileged("delete_module")),
];

fn identity(guest: &mut Guest) -> &mut Identity {
    Rc::make_mut(&mut guest.process.identity)
}

fn user(guest: &mut Guest) -> Call {
    Ok(guest.world.host.user.id.into())
}

fn group(guest: &mut Guest) -> Call {
    Ok(guest.world.host.user.group.into())
}

fn report_ids(guest: &mut Guest, id: u64) -> Call {
    for argument in 0..3 {
        let address = guest.argument(argument)?;
        guest.put_fields(address, Size::Word, &[id])?;
    }
    Ok(0)
}

/// The real, effective and saved ids are one, and only root could make them another.
fn keep_ids(guest: &mut Guest, id: u64, count: u8) -> Call {
    for argument in 0..count {
        match guest.int(argument)? {
            NONE => refuse_if(count == 1, Errno::INVAL)?,
            new if new == id => {}
            _ => return guest.privileged("becoming another user"),
        }
    }
    Ok(0)
}

fn groups(guest: &mut Guest) -> Call {
    let groups: Vec<u64> = guest.world.host.user.other_groups.iter().map(|&it| it.into()).collect();
    let (room, address) = (guest.int(0)? as i32, guest.argument(1)?);
    if room != 0 {
        refuse_if(room < groups.len() as i32, Errno::INVAL)?;
        guest.put_fields(address, Size::Word, &groups)?;
    }
    Ok(groups.len() as u64)
}

fn prioritised(guest: &mut Guest) -> Call {
    refuse_if(guest.int(0)? > 2, Errno::INVAL)?;
    guest.own_process(1)
}

fn control(guest: &mut Guest) -> Call {
    const PARENT_DEATH_SIGNAL: u64 = 2;
    const DUMPABLE: u64 = 3;
    const TIMER_SLACK: u64 = 30;
    let option = guest.int(0)?;
    let setting = |guest: &Guest| guest.process.identity.settings.get(&option).copied();
    match option {
        // PR_SET_NAME and PR_GET_NAME
        15 => {
            let address = guest.argument(1)?;
            let name = guest.string_at(address, 15)?;
            let values: Vec<_> =
                name.bytes(0..15).map(|it| guest.machine.assemble(&[it])).collect();
            let name = guest.machine.sample(&values, 8, "name of a process")?;
            identity(guest).name = Some(name.into_iter().map(|byte| byte as u8).collect());
            Ok(0)
        }
        16 => {
            let (address, mut name) = (guest.argument(1)?, guest.process_name());
            name.resize(16, 0);
            guest.copy_out(address, &name.into()).map(|_| 0)
        }
        // Whether it is dumpable, keeps capabilities, gains privileges or has huge pages, and so on.
        1 | 4 | 8 | 29 | 38 | 41 => {
            let (reader, value) =
                (if matches!(option, 4 | 8) { option - 1 } else { option + 1 }, guest.argument(1)?);
            identity(guest).settings.insert(reader, value);
            Ok(0)
        }
        PARENT_DEATH_SIGNAL => {
            let address = guest.argument(1)?;
            guest.put_fields(address, Size::Word, &[setting(guest).unwrap_or(0)])
        }
        DUMPABLE => Ok(setting(guest).unwrap_or(1)),
        TIMER_SLACK => Ok(setting(guest).unwrap_or(50_000)),
        7 | 21 | 39 | 42 => Ok(setting(guest).unwrap_or(0)),
        // PR_CAPBSET_READ
        23 => refuse_if(guest.argument(1)? > 40, Errno::INVAL).map(|()| 1),
        // PR_SET_VMA, which kernels are built without.
        0x5356_4d41 => Err(Errno::INVAL.into()),
        _ => unsupported(format!("prctl {option}")),
    }
}

impl Guest {
    /// The process that an argument names must be this one, as there is no other.
    pub(super) fn own_process(&mut self, argument: u8) -> Call {
        let id = self.int(argument)?;
        let is_own =
            [0, self.pid()].contains(&id) || self.process.threads.all.iter().any(|it| it.id == id);
        refuse_if(!is_own, Errno::SRCH).map(|()| 0)
    }

    pub(super) fn group(&self) -> u64 {
        if self.process.identity.leads_group { self.pid() } else { PARENT }
    }

    /// Something that only root may do.
    pub(super) fn privileged(&self, what: &str) -> Call {
        refuse_if(!self.world.host.user.is_root(), Errno::PERM)?;
        unsupported(what)
    }

    pub(in crate::os) fn process_name(&self) -> Vec<u8> {
        let program = self.world.launch.args[0].rsplit(|&byte| byte == b'/').next();
        let name = self.process.identity.name.as_deref().or(program).unwrap_or_default();
        name.iter().copied().take(15).collect()
    }
}
