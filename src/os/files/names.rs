//! Making, removing and moving names.

use super::owner::check_writable;
use super::resolve::{Last, Spot};
use super::sparse::Sparse;
use super::store::known;
use super::tree::Name;
use super::{Body, Follow, Node, Path};
use crate::os::attributes::{EXECUTE, STICKY, Type, WRITE};
use crate::os::{Bytes, Call, Errno, Guest, refuse_if};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Renaming {
    Replace,
    NoReplace,
    Exchange,
}

fn check_same_volume(a: &Node, b: &Node) -> Call<()> {
    refuse_if((a.id.realm, a.id.device) != (b.id.realm, b.id.device), Errno::XDEV)
}

impl Guest {
    pub(super) fn may_create(&mut self, folder: &Node) -> Call<()> {
        refuse_if(self.attributes(folder)?.links == 0, Errno::NOENT)?;
        self.permit(folder, WRITE | EXECUTE)
    }

    fn may_delete(&mut self, folder: &Node, node: &Node, as_folder: bool) -> Call<()> {
        self.permit(folder, WRITE | EXECUTE)?;
        let (parent, own) = (self.attributes(folder)?, self.attributes(node)?);
        let user = &self.world.host.user;
        let is_protected =
            parent.mode & STICKY != 0 && !user.controls(&parent) && !user.controls(&own);
        refuse_if(is_protected, Errno::PERM)?;
        refuse_if(as_folder && !node.is_folder(), Errno::NOTDIR)?;
        refuse_if(!as_folder && node.is_folder(), Errno::ISDIR)
    }

    fn check_not_mounted(&self, folder: &Node, node: &Node) -> Call<()> {
        let name = self.process.tree.name(folder.id, &node.name);
        refuse_if(matches!(name, Some(Name::Mount(_))), Errno::BUSY)
    }

    /// The folder and the name for something new of this type.
    fn vacancy(&mut self, path: &Path, kind: Type) -> Call<(Node, Bytes)> {
        let spot = self.resolve(path, Follow::Never)?;
        let (Last::Name(name), None) = (&spot.last, spot.occupant()?) else {
            return Err(Errno::EXIST.into());
        };
        refuse_if(spot.has_slash && kind != Type::Folder, Errno::NOENT)?;
        check_writable(&spot.folder)?;
        Ok((spot.folder, name.clone()))
    }

    /// A regular file, which comes back ready for writing.
    pub(super) fn make_file(&mut self, folder: &Node, name: &Bytes, mode: u32) -> Call<Node> {
        self.may_create(folder)?;
        let mode = mode & !self.process.tree.umask;
        if let Some(place) = self.live(folder) {
            let file = place.make_file(known(name)?, mode)?;
            return Ok(Node::of_host(folder.id.realm, file).named(folder, name));
        }
        let node = self.make(folder, Type::File, mode, Body::File(Sparse::default()))?;
        self.enter(folder, name, &node)
    }

    /// Anything but a symbolic link. Nobody may make a device.
    pub(in crate::os) fn make_node(&mut self, path: &Path, kind: Type, mode: u32) -> Call {
        let (folder, name) = self.vacancy(path, kind)?;
        if kind == Type::File {
            return self.make_file(&folder, &name, mode).map(|_| 0);
        }
        self.may_create(&folder)?;
        refuse_if(matches!(kind, Type::Character | Type::Block), Errno::PERM)?;
        let mode = mode & !self.process.tree.umask;
        match self.live(&folder) {
            Some(place) if kind == Type::Folder => {
                place.make_folder(known(&name)?, mode)?;
                // The host may have used the number of a folder that was moved and then removed.
                if let Some(new) = self.child(&folder, &name)? {
                    self.tree().forget(new.id);
                }
            }
            Some(place) => place.make_special(known(&name)?, kind, mode)?,
            None => {
                let node = self.make(&folder, kind, mode, Body::None)?;
                self.enter(&folder, &name, &node)?;
            }
        }
        Ok(0)
    }

    pub(in crate::os) fn make_link(&mut self, target: Bytes, path: &Path) -> Call {
        refuse_if(target.is_empty(), Errno::NOENT)?;
        let (folder, name) = self.vacancy(path, Type::Link)?;
        self.may_create(&folder)?;
        if let Some(place) = self.live(&folder) {
            return place.make_link(known(&name)?, known(&target)?).map(|()| 0);
        }
        let node = self.make(&folder, Type::Link, 0o777, Body::Link(target))?;
        self.enter(&folder, &name, &node).map(|_| 0)
    }

    /// Gives a file one more name.
    pub(in crate::os) fn link(&mut self, node: &Node, path: &Path) -> Call {
        let (folder, name) = self.vacancy(path, Type::File)?;
        check_same_volume(node, &folder)?;
        self.may_create(&folder)?;
        refuse_if(node.is_folder(), Errno::PERM)?;
        let is_new = self.process.descriptors.descriptions().any(|it| it.is_linkable(node));
        refuse_if(self.attributes(node)?.links == 0 && !is_new, Errno::NOENT)?;
        match (self.live(&folder), &node.place) {
            (Some(folder), Some(file)) => folder.add_name(known(&name)?, file).map(|()| 0),
            _ => self.enter(&folder, &name, node).map(|_| 0),
        }
    }

    /// `unlink`, or `rmdir`.
    pub(in crate::os) fn remove(&mut self, path: &Path, as_folder: bool) -> Call {
        let Spot { folder, last, found, has_slash } = self.resolve(path, Follow::Never)?;
        match last {
            Last::Name(_) => check_writable(&folder)?,
            _ if !as_folder => return Err(Errno::ISDIR.into()),
            Last::Dot => return Err(Errno::INVAL.into()),
            Last::DotDot => return Err(Errno::NOTEMPTY.into()),
            Last::Nothing => return Err(Errno::BUSY.into()),
        }
        let node = found.inspect_err(|_| self.note_hidden(path))?;
        if has_slash && !as_folder {
            return Err(if node.is_folder() { Errno::ISDIR } else { Errno::NOTDIR }.into());
        }
        self.may_delete(&folder, &node, as_folder)?;
        self.check_not_mounted(&folder, &node)?;
        refuse_if(as_folder && !self.is_empty(&node)?, Errno::NOTEMPTY)?;
        match self.live(&folder) {
            Some(place) => place.remove(known(&node.name)?, node.kind)?,
            None => self.withdraw(&folder, &node)?,
        }
        self.abandon(&node).map(|()| 0)
    }

    pub(in crate::os) fn rename(&mut self, old: &Path, new: &Path, how: Renaming) -> Call {
        let (from, to) = (self.resolve(old, Follow::Never)?, self.resolve(new, Follow::Never)?);
        check_same_volume(&from.folder, &to.folder)?;
        refuse_if(!matches!(from.last, Last::Name(_)), Errno::BUSY)?;
        let Last::Name(name) = &to.last else {
            return Err(if how == Renaming::NoReplace { Errno::EXIST } else { Errno::BUSY }.into());
        };
        check_writable(&from.folder)?;
        let node = from.found.clone().inspect_err(|_| self.note_hidden(old))?;
        let other = to.occupant()?;
        let name = other.as_ref().map_or(name, |other| &other.name);
        if !self.may_rename([&from, &to], &node, other.as_ref(), how)? {
            return Ok(0);
        }
        let (from, to) = (&from.folder, &to.folder);
        if let (Some(source), Some(target)) = (self.live(from), self.live(to)) {
            source.rename(known(&node.name)?, target, known(name)?, how == Renaming::Exchange)?;
        } else {
            self.withdraw(from, &node)?;
            other.iter().try_for_each(|other| self.withdraw(to, other))?;
        }
        self.settle_in(to, name, from, &node)?;
        match &other {
            Some(other) if how == Renaming::Exchange => {
                self.settle_in(from, &node.name, to, other)?
            }
            Some(other) => self.abandon(other)?,
            None => {}
        }
        Ok(0)
    }

    /// False if there is nothing to do.
    fn may_rename(
        &mut self,
        [from, to]: [&Spot; 2],
        node: &Node,
        other: Option<&Node>,
        how: Renaming,
    ) -> Call<bool> {
        let exchanges = how == Renaming::Exchange;
        refuse_if(how == Renaming::NoReplace && other.is_some(), Errno::EXIST)?;
        refuse_if(exchanges && other.is_none(), Errno::NOENT)?;
        // What the new name must stand for, if it ends in a slash or is in use.
        let successor = other.filter(|_| exchanges).unwrap_or(node);
        refuse_if(to.has_slash && !successor.is_folder(), Errno::NOTDIR)?;
        refuse_if(from.has_slash && !node.is_folder(), Errno::NOTDIR)?;
        let tree = &self.process.tree;
        let holds =
            |outer: &Node, spot: &Spot| tree.ancestry(&spot.folder).any(|it| it.id == outer.id);
        refuse_if(holds(node, to), Errno::INVAL)?;
        let inside_out = if exchanges { Errno::INVAL } else { Errno::NOTEMPTY };
        refuse_if(other.is_some_and(|other| holds(other, from)), inside_out)?;
        if other.is_some_and(|other| other.id == node.id) {
            return Ok(false);
        }
        self.may_delete(&from.folder, node, node.is_folder())?;
        match other {
            Some(other) => self.may_delete(&to.folder, other, successor.is_folder())?,
            None => self.may_create(&to.folder)?,
        }
        // A folder that gets another parent has its `..` rewritten.
        for moved in [node, successor].into_iter().filter(|moved| moved.is_folder()) {
            if from.folder.id != to.folder.id {
                self.permit(moved, WRITE)?;
            }
        }
        self.check_not_mounted(&from.folder, node)?;
        if let Some(other) = other {
            self.check_not_mounted(&to.folder, other)?;
            refuse_if(!exchanges && other.is_folder() && !self.is_empty(other)?, Errno::NOTEMPTY)?;
        }
        Ok(true)
    }

    /// Completes a move from `former` into `folder`. Whatever has the file open goes along.
    fn settle_in(&mut self, folder: &Node, name: &Bytes, former: &Node, node: &Node) -> Call<()> {
        let live = self.live(folder);
        let moved = |node: &Node| -> Call<Node> {
            let place = live.zip(node.place.as_ref());
            let place =
                place.map(|(folder, place)| place.moved(folder, known(name)?)).transpose()?;
            Ok(place.map_or_else(|| node.clone(), |place| node.at(place)).named(folder, name))
        };
        match live {
            Some(_) => self.tree().rehome(&moved(node)?, folder),
            None => _ = self.enter(folder, name, node)?,
        }
        let is_same = |other: &Node| {
            other.id == node.id
                && other.name == node.name
                && other.folder.as_ref().is_none_or(|folder| folder.id == former.id)
        };
        for description in self.descriptors().descriptions_mut().filter(|it| is_same(&it.node)) {
            description.node = moved(&description.node)?;
        }
        Ok(())
    }
}
