//! What one path keeps in memory of the file system. The maps are persistent, so a fork copies
//! nothing and a change copies little.

use std::rc::Rc;

use rpds::RedBlackTreeMap;

use super::sparse::Sparse;
use super::{Id, Node, Realm, Socket, Watches};
use crate::expr::{Marks, Roots};
use crate::os::Bytes;
use crate::os::attributes::{Attributes, Type};

/// No host numbers its own inodes this high.
const AMONG_THE_HOSTS: u64 = 1 << 62;
/// About how much of the host's memory an inode or a name takes.
const OVERHEAD: u64 = 512;

#[derive(Clone, PartialEq, Eq)]
pub enum Body {
    /// There is none, or it is still the host's.
    None,
    File(Sparse),
    Link(Bytes),
    /// What has been written and not yet read.
    Pipe(Bytes),
    Socket(Rc<Socket>),
    /// Of `eventfd`, `timerfd`, `signalfd` and `epoll`.
    Counter {
        count: u64,
        is_semaphore: bool,
    },
    Expirations(u64),
    Signals(u64),
    Watches(Rc<Watches>),
}

impl Body {
    pub fn footprint(&self) -> u64 {
        match self {
            Self::File(contents) => contents.footprint(),
            Self::Link(target) => target.footprint(),
            _ => 0,
        }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct Inode {
    /// The size of a file is its body's, if it has one.
    pub attributes: Attributes,
    pub body: Body,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Name {
    Of(Node),
    /// Another file system starts here.
    Mount(Node),
    /// It hides an entry of the host's.
    Removed,
}

impl Name {
    pub fn node(&self) -> Option<&Node> {
        match self {
            Self::Of(node) | Self::Mount(node) => Some(node),
            Self::Removed => None,
        }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct Tree {
    pub root: Node,
    pub working: Node,
    pub umask: u32,
    pub(super) inodes: RedBlackTreeMap<Id, Inode>,
    /// By folder. They overrule the host's.
    names: RedBlackTreeMap<(Id, Bytes), Name>,
    /// The parent and name of each folder that was made or moved.
    homes: RedBlackTreeMap<Id, (Node, Bytes)>,
    /// The inodes with no name. Each lasts while something holds it.
    pub(super) orphans: Vec<Id>,
    made: u64,
    /// The footprint of the bodies.
    pub(super) stored: u64,
    /// Whether a name or a body has ever had an unknown byte put in it.
    pub has_terms: bool,
}

impl Default for Tree {
    fn default() -> Self {
        let root = Node::new(Id { realm: Realm::Memory, device: 0x2a, inode: 1 }, Type::Folder);
        Self {
            working: root.clone(),
            root,
            umask: 0,
            inodes: RedBlackTreeMap::new(),
            names: RedBlackTreeMap::new(),
            homes: RedBlackTreeMap::new(),
            orphans: Vec::new(),
            made: 1,
            stored: 0,
            has_terms: false,
        }
    }
}

impl Tree {
    pub fn footprint(&self) -> u64 {
        self.stored + OVERHEAD * (self.inodes.size() + self.names.size()) as u64
    }

    /// A new inode with no name, on the file system of `beside`.
    pub fn make(&mut self, beside: Id, attributes: Attributes, body: Body) -> Node {
        self.made += 1;
        let is_hosted = matches!(beside.realm, Realm::Granted | Realm::Library | Realm::Proc);
        let id = Id { inode: self.made + if is_hosted { AMONG_THE_HOSTS } else { 0 }, ..beside };
        self.has_terms |= matches!(body, Body::Link(Bytes::Unknown(_)));
        self.stored += body.footprint();
        self.inodes.insert_mut(id, Inode { attributes, body });
        Node::new(id, attributes.kind)
    }

    /// A new inode that is in no folder, and lasts as long as it is open.
    pub fn make_apart(&mut self, attributes: Attributes, body: Body) -> Node {
        let node = self.make(Id { realm: Realm::Apart, device: 0xe, inode: 0 }, attributes, body);
        self.orphans.push(node.id);
        node
    }

    pub fn body(&self, id: Id) -> Option<&Body> {
        self.inodes.get(&id).map(|inode| &inode.body)
    }

    pub fn body_mut(&mut self, id: Id) -> Option<&mut Body> {
        self.inodes.get_mut(&id).map(|inode| &mut inode.body)
    }

    /// The inode lasts, whether or not it is open.
    pub fn keep(&mut self, id: Id) {
        self.orphans.retain(|&other| other != id);
    }

    /// From now on it lasts only while it is open.
    pub fn abandon(&mut self, id: Id) {
        self.orphans.push(id);
    }

    pub fn name(&self, folder: Id, name: &Bytes) -> Option<&Name> {
        self.names.get(&(folder, name.clone()))
    }

    /// A folder's names, from `first` on.
    pub fn names(&self, folder: Id, first: Bytes) -> impl Iterator<Item = (&Bytes, &Name)> {
        let names = self.names.range((folder, first)..).take_while(move |(key, _)| key.0 == folder);
        names.map(|((_, text), name)| (text, name))
    }

    /// Returns the node under its new name.
    pub fn enter(
        &mut self,
        folder: &Node,
        text: &Bytes,
        node: &Node,
        name: fn(Node) -> Name,
    ) -> Node {
        let node = node.named(folder, text);
        self.has_terms |= text.known().is_none();
        self.names.insert_mut((folder.id, text.clone()), name(node.clone()));
        self.rehome(&node, folder);
        node
    }

    pub fn rehome(&mut self, node: &Node, folder: &Node) {
        if node.is_folder() {
            self.homes.insert_mut(node.id, (folder.clone(), node.name.clone()));
        }
    }

    pub fn withdraw(&mut self, folder: &Node, text: &Bytes, hides: bool) {
        match (hides, (folder.id, text.clone())) {
            (true, key) => self.names.insert_mut(key, Name::Removed),
            (false, key) => _ = self.names.remove_mut(&key),
        }
    }

    /// The folder that a node is or was in, and its name there.
    pub fn home<'a>(&'a self, node: &'a Node) -> Option<(&'a Node, &'a Bytes)> {
        let moved = self.homes.get(&node.id).map(|(folder, name)| (folder, name));
        moved.or(node.folder.as_ref().map(|folder| (folder, &node.name)))
    }

    /// The node and the folders above it.
    pub fn ancestry<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Node> {
        std::iter::successors(Some(node), |node| self.home(node).map(|(folder, _)| folder))
    }

    pub fn path(&self, node: &Node) -> Bytes {
        let names: Vec<&Bytes> =
            self.ancestry(node).filter_map(|node| Some(self.home(node)?.1)).collect();
        let mut path = Bytes::from(if names.is_empty() { "/" } else { "" });
        for name in names.into_iter().rev() {
            path.append(&"/".into());
            path.append(name);
        }
        path
    }

    pub(super) fn forget(&mut self, id: Id) {
        self.stored -= self.body(id).map_or(0, Body::footprint);
        self.inodes.remove_mut(&id);
        self.homes.remove_mut(&id);
    }
}

impl Roots for Tree {
    fn mark(&self, marks: &mut Marks) {
        if !self.has_terms {
            return;
        }
        self.working.mark(marks);
        self.names.values().filter_map(Name::node).for_each(|node| node.mark(marks));
        for (folder, name) in self.homes.values() {
            folder.mark(marks);
            name.mark(marks);
        }
        for inode in self.inodes.values() {
            match &inode.body {
                Body::File(contents) => contents.mark(marks),
                Body::Link(bytes) | Body::Pipe(bytes) => bytes.mark(marks),
                Body::Socket(socket) => socket.mark(marks),
                _ => {}
            }
        }
    }
}
