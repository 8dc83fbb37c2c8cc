//! Reading and changing inodes and names, wherever they are kept. Nothing here checks a rule.

use std::rc::Rc;

use hashbrown::HashSet;

use super::tree::{Body, Inode, Name};
use super::{Id, Node, Realm, Tree};
use crate::expr::Value;
use crate::isa::{BinaryOp, Values};
use crate::machine::PAGE;
use crate::os::attributes::{Attributes, Listed, SET_GROUP, Type};
use crate::os::host::Place;
use crate::os::{Bytes, Call, Errno, Guest, unsupported};

/// Where a symbolic link leads.
pub enum Target {
    Path(Bytes),
    /// Straight to a file, which may have no name, as the links of `/proc` do.
    Node(Node),
}

/// Only a run has live files, and nothing in it is unknown.
pub(super) fn known(bytes: &Bytes) -> Call<&[u8]> {
    bytes.known().map_or_else(|| unsupported("unknown bytes for the host"), Ok)
}

impl Guest {
    pub(in crate::os) fn tree(&mut self) -> &mut Tree {
        Rc::make_mut(&mut self.process.tree)
    }

    /// The host's file, if that is where changes to `node` go.
    pub(in crate::os) fn live<'a>(&self, node: &'a Node) -> Option<&'a Place> {
        node.place.as_ref().filter(|_| self.world.host.is_live() && node.id.realm != Realm::Library)
    }

    pub(in crate::os) fn attributes(&mut self, node: &Node) -> Call<Attributes> {
        self.await_file(node.id)?;
        let Some(Inode { attributes, body }) = self.process.tree.inodes.get(&node.id) else {
            return match (self.live(node), &node.place) {
                (Some(place), _) => place.attributes(),
                (None, Some(place)) => Ok(self.world.host.attributes(place)),
                (None, None) => Ok(self.proc_attributes(node)),
            };
        };
        let Body::File(contents) = body else { return Ok(*attributes) };
        let terms = &mut self.machine.solver.terms;
        let pages =
            contents.unknown_length.map_or(Value::Known(contents.stored_pages()), |length| {
                let rounded = terms.offset(length, PAGE - 1);
                terms.extract(rounded, 12, 52)
            });
        let blocks = terms.binary(BinaryOp::Mul, pages, Value::Known(PAGE / 512));
        Ok(Attributes { size: contents.length(), blocks, ..*attributes })
    }

    /// The inode in memory, about to be changed. One of the host's is copied there first.
    pub(super) fn change(&mut self, node: &Node) -> Call<&mut Inode> {
        self.await_file(node.id)?;
        self.machine.check_room(self.process.tree.footprint())?;
        if !self.process.tree.inodes.contains_key(&node.id) {
            let attributes = self.attributes(node)?;
            self.tree().inodes.insert_mut(node.id, Inode { attributes, body: Body::None });
        }
        let now = self.date();
        let inode = self.tree().inodes.get_mut(&node.id).ok_or(Errno::NOENT)?;
        inode.attributes.changed = now;
        Ok(inode)
    }

    pub(in crate::os) fn target(&mut self, link: &Node) -> Call<Target> {
        let text = match (self.process.tree.body(link.id), &link.place) {
            (Some(Body::Link(target)), _) => return Ok(Target::Path(target.clone())),
            (_, Some(place)) => place.read_link()?,
            _ => return self.proc_target(link),
        };
        // A link within the sysroot may spell out where that is on the host.
        let root = self.world.host.sysroot.as_ref().filter(|_| link.id.realm == Realm::Library);
        let within = root.and_then(|root| text.strip_prefix(root.as_os_str().as_encoded_bytes()));
        let within = within.filter(|rest| rest.starts_with(b"/"));
        Ok(Target::Path(within.unwrap_or(&text).to_vec().into()))
    }

    /// The entry that the host or `/proc` has, whatever has been done to it in memory.
    fn original_child(&mut self, folder: &Node, name: &Bytes) -> Call<Option<Node>> {
        let Some(text) = name.known() else { return Ok(None) };
        let of_host = |place| Node::of_host(folder.id.realm, place);
        let child = match (self.live(folder), &folder.place) {
            (Some(place), _) => place.child(text)?.map(of_host),
            (None, Some(place)) => self.world.host.child(place, text)?.map(of_host),
            (None, None) => return self.proc_child(folder, text),
        };
        Ok(child.map(|child| child.named(folder, name)))
    }

    /// The path forks on each entry that an unknown name may equal, and once more for all the
    /// other names together.
    pub(in crate::os) fn child(&mut self, folder: &Node, name: &Bytes) -> Call<Option<Node>> {
        let tree = self.process.tree.clone();
        let entered = tree.name(folder.id, name);
        if let Some(node) = entered.and_then(Name::node) {
            return Ok(Some(node.clone()));
        }
        if name.known().is_none() {
            for other in self.listing(folder)? {
                if !is_dots(&other.name) && self.is_same(name, &other.name)? {
                    return self.child(folder, &other.name);
                }
            }
            return self.proc_miss(folder, b"");
        }
        if tree.has_terms {
            for (text, other) in tree.names(folder.id, Bytes::Unknown(Rc::default())) {
                if self.is_same(name, text)? {
                    return Ok(other.node().cloned());
                }
            }
        }
        if entered.is_some() { Ok(None) } else { self.original_child(folder, name) }
    }

    pub(in crate::os) fn parent(&self, folder: &Node) -> Node {
        self.process.tree.home(folder).map_or(folder, |(parent, _)| parent).clone()
    }

    /// With `.` and `..`.
    pub(in crate::os) fn listing(&mut self, folder: &Node) -> Call<Vec<Listed>> {
        let line = |name: &Bytes, node: &Node| Listed {
            name: name.clone(),
            kind: node.kind,
            inode: node.id.inode,
        };
        let parent = self.parent(folder);
        let mut lines = match (self.live(folder), &folder.place) {
            (Some(place), _) => place.list()?,
            (None, Some(place)) => self.world.host.listing(place)?.to_vec(),
            (None, None) => {
                let dots = [line(&".".into(), folder), line(&"..".into(), &parent)];
                let children = self.proc_children(folder);
                dots.into_iter().chain(children.iter().map(|it| line(&it.name, it))).collect()
            }
        };
        let tree = &self.process.tree;
        lines.retain(|line| tree.name(folder.id, &line.name).is_none());
        for line in lines.iter_mut().filter(|line| line.name.known() == Some(b"..")) {
            line.inode = parent.id.inode;
        }
        let entered = tree.names(folder.id, Bytes::default());
        lines.extend(entered.filter_map(|(text, name)| Some(line(text, name.node()?))));
        Ok(lines)
    }

    pub(super) fn is_empty(&mut self, folder: &Node) -> Call<bool> {
        let has_names = (self.process.tree.names(folder.id, Bytes::default()))
            .any(|(_, name)| name.node().is_some());
        // The host checks its own folders as it removes them.
        let is_settled = has_names || folder.place.is_none() || self.live(folder).is_some();
        if is_settled {
            return Ok(!has_names);
        }
        Ok(self.listing(folder)?.iter().all(|line| is_dots(&line.name)))
    }

    /// A new inode of the user's for `folder`, with no name yet.
    pub(super) fn make(&mut self, folder: &Node, kind: Type, mode: u32, body: Body) -> Call<Node> {
        let parent = self.attributes(folder)?;
        let mut new = Attributes::new(kind, mode, self.date()).owned_by(&self.world.host.user);
        new.links -= 1;
        if parent.mode & SET_GROUP != 0 {
            new.group = parent.group;
            new.mode |= if kind == Type::Folder { SET_GROUP } else { 0 };
        }
        if let Body::Link(target) = &body {
            new.size = Value::Known(target.len() as u64);
        }
        Ok(self.tree().make(folder.id, new, body))
    }

    /// Notes that `node` has gained or lost a name in `folder`.
    fn count_name(&mut self, folder: &Node, node: &Node, change: i64) -> Call<()> {
        let parent = &mut self.change(folder)?.attributes;
        parent.modified = parent.changed;
        if node.is_folder() {
            parent.links = parent.links.saturating_add_signed(change).max(2);
        }
        let own = &mut self.change(node)?.attributes;
        own.links = own.links.saturating_add_signed(change);
        Ok(())
    }

    /// In memory.
    pub(super) fn enter(&mut self, folder: &Node, name: &Bytes, node: &Node) -> Call<Node> {
        self.count_name(folder, node, 1)?;
        self.tree().keep(node.id);
        Ok(self.tree().enter(folder, name, node, Name::Of))
    }

    /// In memory.
    pub(super) fn withdraw(&mut self, folder: &Node, node: &Node) -> Call<()> {
        self.count_name(folder, node, -1)?;
        let hides = self.original_child(folder, &node.name)?.is_some();
        self.tree().withdraw(folder, &node.name, hides);
        Ok(())
    }

    /// After a node has lost a name for good.
    pub(super) fn abandon(&mut self, node: &Node) -> Call<()> {
        if self.live(node).is_none() {
            let attributes = &mut self.change(node)?.attributes;
            if node.is_folder() || attributes.links == 0 {
                attributes.links = 0;
                self.tree().abandon(node.id);
                self.release();
            }
        }
        Ok(())
    }

    /// Frees the inodes that have no name, and are neither open nor mapped.
    pub(in crate::os) fn release(&mut self) {
        let process = &self.process;
        if process.tree.orphans.is_empty() {
            return;
        }
        let nodes = process.descriptors.descriptions().map(|description| &description.node);
        let held: HashSet<Id> = (nodes.chain([&process.tree.working]))
            .flat_map(|node| {
                process.tree.ancestry(node).take(if node.is_folder() { !0 } else { 1 })
            })
            .map(|node| node.id)
            .collect();
        let is_held = |id: &Id| held.contains(id) || process.mappings.has(*id);
        let (kept, freed): (Vec<Id>, Vec<Id>) =
            process.tree.orphans.iter().copied().partition(is_held);
        if !freed.is_empty() {
            self.tree().orphans = kept;
            freed.into_iter().for_each(|id| self.tree().forget(id));
        }
    }
}

fn is_dots(name: &Bytes) -> bool {
    matches!(name.known(), Some(b"." | b".."))
}
