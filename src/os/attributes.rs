//! What `stat` says of a file, wherever it is stored.

use crate::expr::Value;

/// Numbered as in a folder's entries. The type bits of a mode are the same, twelve places up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    /// An object that only descriptors can refer to.
    Anonymous = 0,
    Pipe = 1,
    Character = 2,
    Folder = 4,
    Block = 6,
    File = 8,
    Link = 10,
    Socket = 12,
}

impl Type {
    pub fn of_mode(mode: u32) -> Option<Self> {
        use Type::*;
        let named = [Pipe, Character, Folder, Block, File, Link, Socket];
        named.into_iter().find(|&kind| kind as u32 == mode >> 12 & 15)
    }
}

pub const SECOND: u64 = 1_000_000_000;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Time {
    pub seconds: i64,
    pub nanoseconds: u64,
}

impl Time {
    pub fn after(nanoseconds: u64) -> Self {
        Self { seconds: (nanoseconds / SECOND) as i64, nanoseconds: nanoseconds % SECOND }
    }

    pub fn words(self) -> [u64; 2] {
        [self.seconds as u64, self.nanoseconds]
    }
}

/// What to do with one of a file's times.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stamp {
    Keep,
    Now,
    At(Time),
}

pub const SET_USER: u32 = 0o4000;
pub const SET_GROUP: u32 = 0o2000;
pub const STICKY: u32 = 0o1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Attributes {
    pub kind: Type,
    /// The twelve bits of permission.
    pub mode: u32,
    pub user: u32,
    pub group: u32,
    pub links: u64,
    pub size: Value,
    /// Of 512 bytes.
    pub blocks: Value,
    pub block_size: u64,
    /// Which device a special file stands for.
    pub special: u64,
    pub accessed: Time,
    pub modified: Time,
    pub changed: Time,
    pub born: Option<Time>,
}

impl Attributes {
    /// Of an empty file of root's with one name.
    pub fn new(kind: Type, mode: u32, now: Time) -> Self {
        let is_folder = kind == Type::Folder;
        Self {
            kind,
            mode,
            user: 0,
            group: 0,
            links: 1 + u64::from(is_folder),
            size: Value::Known(if is_folder { 4096 } else { 0 }),
            blocks: Value::Known(if is_folder { 8 } else { 0 }),
            block_size: 4096,
            special: 0,
            accessed: now,
            modified: now,
            changed: now,
            born: Some(now),
        }
    }

    pub fn owned_by(self, user: &User) -> Self {
        Self { user: user.id, group: user.group, ..self }
    }

    /// A write or a new owner takes away the right to run as someone else.
    pub fn drop_privileges(&mut self) {
        self.mode &= !if self.mode & 0o010 == 0 { SET_USER } else { SET_USER | SET_GROUP };
    }
}

/// A line of a folder's listing.
#[derive(Clone, PartialEq, Eq)]
pub struct Listed {
    pub name: super::Bytes,
    pub kind: Type,
    pub inode: u64,
}

pub const READ: u32 = 4;
pub const WRITE: u32 = 2;
pub const EXECUTE: u32 = 1;

#[derive(Clone)]
pub struct User {
    pub id: u32,
    pub group: u32,
    pub other_groups: Vec<u32>,
}

impl User {
    pub fn ordinary() -> Self {
        Self { id: 1000, group: 1000, other_groups: Vec::new() }
    }

    pub fn is_root(&self) -> bool {
        self.id == 0
    }

    pub fn is_in(&self, group: u32) -> bool {
        group == self.group || self.other_groups.contains(&group)
    }

    pub fn controls(&self, file: &Attributes) -> bool {
        self.is_root() || file.user == self.id
    }

    /// `wanted` is a sum of [`READ`], [`WRITE`] and [`EXECUTE`].
    pub fn may(&self, wanted: u32, file: &Attributes) -> bool {
        let granted = match () {
            _ if self.is_root() && (file.kind == Type::Folder || file.mode & 0o111 != 0) => 7,
            _ if self.is_root() => READ | WRITE,
            _ if file.user == self.id => file.mode >> 6,
            _ if self.is_in(file.group) => file.mode >> 3,
            _ => file.mode,
        };
        wanted & !granted == 0
    }
}
