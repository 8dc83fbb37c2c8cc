//! A file, as it was reached under one of its names.

use std::ops::Deref;
use std::rc::Rc;

use crate::expr::{Marks, Roots};
use crate::os::Bytes;
use crate::os::attributes::Type;
use crate::os::host::Place;

/// A file system of the guest's. No name can be moved from one to another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Realm {
    Memory,
    Proc,
    /// The sysroot's library folders, which are read-only.
    Library,
    Granted,
    /// Pipes, standard streams and whatever else is in no folder.
    Apart,
}

/// An inode.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    pub realm: Realm,
    pub device: u64,
    pub inode: u64,
}

#[derive(Clone)]
pub struct Entry {
    pub id: Id,
    pub kind: Type,
    pub name: Bytes,
    /// Where it was found. The tree overrules this for a folder that was made or moved.
    pub folder: Option<Node>,
    /// The host's file that it is, or started as.
    pub place: Option<Place>,
}

#[derive(Clone)]
pub struct Node(Rc<Entry>);

impl From<Entry> for Node {
    fn from(entry: Entry) -> Self {
        Self(Rc::new(entry))
    }
}

impl Deref for Node {
    type Target = Entry;

    fn deref(&self) -> &Entry {
        &self.0
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        let folder = |node: &Self| node.folder.as_ref().map(|folder| folder.id);
        (self.id, &self.name, folder(self)) == (other.id, &other.name, folder(other))
    }
}

impl Eq for Node {}

impl Roots for Node {
    fn mark(&self, marks: &mut Marks) {
        self.name.mark(marks);
        self.folder.mark(marks);
    }
}

impl Node {
    /// One that is not the host's, and has no name yet.
    pub fn new(id: Id, kind: Type) -> Self {
        Entry { id, kind, name: Bytes::default(), folder: None, place: None }.into()
    }

    pub fn of_host(realm: Realm, place: Place) -> Self {
        let found = place.found();
        let id = Id { realm, device: found.device, inode: found.inode };
        Self::new(id, found.attributes.kind).at(place)
    }

    pub fn is_folder(&self) -> bool {
        self.kind == Type::Folder
    }

    pub fn at(&self, place: Place) -> Self {
        Entry { place: Some(place), ..Entry::clone(self) }.into()
    }

    /// As [`Self::named`], for a folder whose depth is bounded.
    pub fn within(&self, folder: &Self, name: &Bytes) -> Self {
        Entry { name: name.clone(), folder: Some(folder.clone()), ..Entry::clone(self) }.into()
    }

    pub fn named(&self, folder: &Self, name: &Bytes) -> Self {
        // Folders in memory can nest without end, so they form no chain.
        let folder = (!self.is_folder() || self.place.is_some()).then(|| folder.clone());
        Entry { name: name.clone(), folder, ..Entry::clone(self) }.into()
    }
}
