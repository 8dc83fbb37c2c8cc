//! The part of `/proc` that programs read about themselves. It is made up when it is asked for, and
//! tells nothing of the host. To look for any other file there ends the path as incomplete.

use std::fmt::Write;

use super::{Channel, Id, Node, Realm, Target};
use crate::expr::Value;
use crate::machine::PAGE;
use crate::os::attributes::{Attributes, SECOND, Type};
use crate::os::linux::{EPOCH, MEMORY, PID, RELEASE};
use crate::os::{Bytes, Call, Guest, unsupported};

enum What {
    Folder,
    Link(&'static str),
    Jump(fn(&Guest) -> Node),
    Fixed(&'static str),
    Text(fn(&Guest) -> Bytes),
    Arguments,
}

const OWN: &str = "4000";
const DESCRIPTORS: &str = "4000/fd";
/// The program's own file, which only `exe` leads to.
const PROGRAM: u64 = 1 << 8;
/// The inode of the link for descriptor 0.
const FIRST_DESCRIPTOR: u64 = 1 << 16;

/// A file's inode is its place here, counted from 1.
const FILES: &[(&str, What)] = &[
    ("", What::Folder),
    (OWN, What::Folder),
    (DESCRIPTORS, What::Folder),
    ("4000/cgroup", What::Fixed("0::/\n")),
    ("4000/cmdline", What::Arguments),
    ("4000/comm", What::Text(|guest| text(format!("{}\n", name(guest))))),
    ("4000/cwd", What::Jump(|guest| guest.process.tree.working.clone())),
    ("4000/exe", What::Jump(|_| Node::new(id(PROGRAM), Type::File))),
    ("4000/loginuid", What::Fixed("4294967295")),
    ("4000/maps", What::Text(maps)),
    (
        "4000/mountinfo",
        What::Fixed(
            "1 1 0:42 / / rw,noatime - tmpfs tmpfs rw\n2 1 0:22 / /proc rw - proc proc rw\n",
        ),
    ),
    ("4000/mounts", What::Fixed("tmpfs / tmpfs rw,noatime 0 0\nproc /proc proc rw 0 0\n")),
    ("4000/root", What::Jump(|guest| guest.process.tree.root.clone())),
    ("4000/stat", What::Text(stat)),
    ("4000/statm", What::Fixed("2560 256 128 128 0 2176 0\n")),
    ("4000/status", What::Text(status)),
    ("cpuinfo", What::Text(processor)),
    ("filesystems", What::Fixed("nodev\tproc\nnodev\ttmpfs\n")),
    ("loadavg", What::Fixed("0.00 0.00 0.00 1/1 4000\n")),
    ("meminfo", What::Text(memory)),
    ("mounts", What::Link("self/mounts")),
    ("self", What::Link(OWN)),
    (
        "stat",
        What::Text(|_| {
            let idle = "0 0 0 0 0 0 0 0 0 0";
            text(format!("cpu  {idle}\ncpu0 {idle}\nctxt 0\nbtime {EPOCH}\nprocesses 1\n"))
        }),
    ),
    ("sys", What::Folder),
    ("sys/kernel", What::Folder),
    ("sys/kernel/hostname", What::Fixed("rvase\n")),
    ("sys/kernel/ngroups_max", What::Fixed("65536\n")),
    ("sys/kernel/osrelease", What::Text(|_| text(format!("{RELEASE}\n")))),
    ("sys/kernel/pid_max", What::Fixed("4194304\n")),
    ("sys/net", What::Folder),
    ("sys/net/core", What::Folder),
    ("sys/net/core/somaxconn", What::Fixed("4096\n")),
    ("sys/vm", What::Folder),
    ("sys/vm/overcommit_memory", What::Fixed("0\n")),
    (
        "uptime",
        What::Text(|guest| text(format!("{}.00 0.00\n", guest.machine.hart().clock() / SECOND))),
    ),
    ("version", What::Text(|_| text(format!("Linux version {RELEASE} #1\n")))),
];

fn text(text: String) -> Bytes {
    text.into_bytes().into()
}

fn name(guest: &Guest) -> String {
    String::from_utf8_lossy(&guest.process_name()).into_owned()
}

fn maps(guest: &Guest) -> Bytes {
    let mut lines = String::new();
    for (range, permissions) in guest.machine.all_mappings() {
        let flag = |is_set: bool, letter: char| if is_set { letter } else { '-' };
        let (read, write) = (flag(permissions.read, 'r'), flag(permissions.write, 'w'));
        let (start, end, execute) =
            (range.start & !(PAGE - 1), range.end, flag(permissions.execute, 'x'));
        let name =
            if range.contains(&(guest.machine.hart().stack.end - 1)) { "    [stack]" } else { "" };
        _ = writeln!(
            lines,
            "{start:08x}-{end:08x} {read}{write}{execute}p 00000000 00:00 0 {name}"
        );
    }
    text(lines)
}

fn stat(guest: &Guest) -> Bytes {
    let usage = format!("{}20 0 1 0 0 10485760 256", "0 ".repeat(8));
    text(format!("{PID} ({}) R 1 {PID} {PID} 0 -1 0 {usage}{}\n", name(guest), " 0".repeat(28)))
}

fn status(guest: &Guest) -> Bytes {
    let user = &guest.world.host.user;
    let [user, group] = [user.id, user.group].map(|id| format!("\t{id}").repeat(4));
    text(format!(
        "Name:\t{}\nUmask:\t{:04o}\nState:\tR (running)\nTgid:\t{PID}\nPid:\t{PID}\nPPid:\t1\n\
         TracerPid:\t0\nUid:{user}\nGid:{group}\nVmPeak:\t   10240 kB\nVmSize:\t   10240 kB\n\
         VmHWM:\t    1024 kB\nVmRSS:\t    1024 kB\nThreads:\t1\n",
        name(guest),
        guest.process.tree.umask
    ))
}

fn processor(_: &Guest) -> Bytes {
    let isa = crate::os::linux::isa();
    text(format!("processor\t: 0\nhart\t\t: 0\nisa\t\t: {isa}\nmmu\t\t: sv48\n\n"))
}

fn memory(_: &Guest) -> Bytes {
    let all = ["MemTotal", "MemFree", "MemAvailable"].map(|name| (name, MEMORY >> 10));
    let none = ["Buffers", "Cached", "SwapTotal", "SwapFree", "SReclaimable"].map(|name| (name, 0));
    text(all.iter().chain(&none).map(|(name, size)| format!("{name}: {size:>12} kB\n")).collect())
}

fn id(inode: u64) -> Id {
    Id { realm: Realm::Proc, device: 0x16, inode }
}

pub(super) fn root() -> Node {
    Node::new(id(1), Type::Folder)
}

fn entry(node: &Node) -> Option<&'static (&'static str, What)> {
    FILES.get(node.id.inode as usize - 1).filter(|_| node.id.realm == Realm::Proc)
}

impl Guest {
    pub(super) fn proc_attributes(&self, node: &Node) -> Attributes {
        let mode = match node.kind {
            Type::Link => 0o777,
            _ if node.is_folder() || node.id.inode == PROGRAM => 0o555,
            _ => 0o444,
        };
        let size =
            if node.id.inode == PROGRAM { self.world.launch.program.image.bytes.len() } else { 0 };
        let attributes = self.own_attributes(node.kind, mode);
        Attributes {
            size: Value::Known(size as u64),
            blocks: Value::ZERO,
            block_size: 1024,
            ..attributes
        }
    }

    /// Empty for a folder that is not of `/proc`.
    pub(super) fn proc_children(&self, folder: &Node) -> Vec<Node> {
        let Some(&(path, _)) = entry(folder) else { return Vec::new() };
        let child =
            |inode, kind, name: &str| Node::new(id(inode), kind).within(folder, &name.into());
        if path == DESCRIPTORS {
            let link =
                |number| child(FIRST_DESCRIPTOR + number, Type::Link, &u64::to_string(&number));
            return self.process.descriptors.numbers().map(link).collect();
        }
        let children = FILES.iter().zip(1..).skip(1).filter_map(|((other, what), inode)| {
            let (parent, name) = other.rsplit_once('/').unwrap_or(("", other));
            let kind = match what {
                What::Folder => Type::Folder,
                What::Link(_) | What::Jump(_) => Type::Link,
                What::Fixed(_) | What::Text(_) | What::Arguments => Type::File,
            };
            (parent == path).then(|| child(inode, kind, name))
        });
        children.collect()
    }

    pub(super) fn proc_child(&self, folder: &Node, name: &[u8]) -> Call<Option<Node>> {
        let found = self.proc_children(folder).into_iter().find(|it| it.name.known() == Some(name));
        found.map_or_else(|| self.proc_miss(folder, name), |node| Ok(Some(node)))
    }

    /// For a name that `folder` does not list. It is empty if it is unknown.
    pub(super) fn proc_miss(&self, folder: &Node, name: &[u8]) -> Call<Option<Node>> {
        let is_process = !name.is_empty() && name.iter().all(u8::is_ascii_digit);
        match entry(folder) {
            None | Some((DESCRIPTORS, _)) => Ok(None),
            Some(("", _)) if is_process => Ok(None),
            Some((path, _)) => {
                let path = format!("/proc/{path}/{}", String::from_utf8_lossy(name));
                unsupported(path.replace("//", "/").replace(OWN, "self"))
            }
        }
    }

    pub(super) fn proc_target(&self, link: &Node) -> Call<Target> {
        Ok(match entry(link) {
            Some((_, What::Link(target))) => Target::Path((*target).into()),
            Some((_, What::Jump(to))) => Target::Node(to(self)),
            _ => {
                let number = link.id.inode.wrapping_sub(FIRST_DESCRIPTOR);
                Target::Node(self.process.descriptors.any(number)?.node.clone())
            }
        })
    }

    pub(super) fn proc_text(&mut self, file: &Node) -> Call<Bytes> {
        Ok(match entry(file) {
            Some((_, What::Fixed(text))) => (*text).into(),
            Some((_, What::Text(make))) => make(self),
            Some((_, What::Arguments)) => {
                self.measured_arguments()?.into_iter().flatten().collect()
            }
            _ => self.world.launch.program.image.bytes.to_vec().into(),
        })
    }

    pub(super) fn open_proc(&mut self, file: Node) -> Call<(Node, Channel)> {
        // It may show the arguments.
        self.await_input()?;
        let text = entry(&file).map(|_| self.proc_text(&file)).transpose()?;
        Ok((file, text.map_or(Channel::File, Channel::Text)))
    }

    /// What a link of `/proc` that leads straight to `node` reads as.
    pub(in crate::os) fn describe(&mut self, node: &Node) -> Call<Bytes> {
        let inode = node.id.inode;
        if node.id == id(PROGRAM) {
            return Ok(self.program_path());
        }
        if node.id.realm == Realm::Apart && node.folder.is_none() {
            return Ok(text(match node.kind {
                Type::Pipe => format!("pipe:[{inode}]"),
                Type::Socket => format!("socket:[{inode}]"),
                _ => format!("anon_inode:[{inode}]"),
            }));
        }
        let mut path = self.process.tree.path(node);
        if self.attributes(node)?.links == 0 {
            path.append(&" (deleted)".into());
        }
        Ok(path)
    }

    /// The loader finds the libraries beside a program by this.
    fn program_path(&self) -> Bytes {
        use std::os::unix::ffi::{OsStrExt, OsStringExt};
        let as_path = |bytes| std::path::Path::new(std::ffi::OsStr::from_bytes(bytes));
        let working = self.process.tree.path(&self.world.first_folder);
        let path =
            as_path(working.known().unwrap_or_default()).join(as_path(&self.world.launch.args[0]));
        let real = (!self.world.grants.is_empty()).then(|| path.canonicalize().ok()).flatten();
        real.unwrap_or_else(|| path.components().collect()).into_os_string().into_vec().into()
    }
}
