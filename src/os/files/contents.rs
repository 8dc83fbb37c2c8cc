//! The contents of regular files, wherever they are kept.

use std::ops::Range;

use super::sparse::Sparse;
use super::store::known;
use super::{Body, Node};
use crate::expr::Value;
use crate::os::{Bytes, Call, Errno, Guest};

impl Guest {
    /// Of a file that is not live.
    pub(super) fn contents(&mut self, node: &Node) -> Call<Sparse> {
        self.await_file(node.id)?;
        let base = match (self.process.tree.body(node.id), &node.place) {
            (Some(Body::File(contents)), _) => return Ok(contents.clone()),
            (_, Some(place)) => self.world.host.contents(place)?,
            _ => self.proc_text(node)?,
        };
        Ok(Sparse::new(base, None))
    }

    /// Where a file ends, on a path of its own for each place that it can.
    pub(in crate::os) fn length_of(&mut self, node: &Node) -> Call {
        let length = match self.live(node) {
            Some(place) => place.attributes()?.size,
            None => self.contents(node)?.length(),
        };
        match length {
            Value::Known(length) => Ok(length),
            unknown => Ok(self.machine.sample(&[unknown], u32::MAX, "file length")?[0]),
        }
    }

    /// `range` lies within the file.
    pub(in crate::os) fn bytes_of(&mut self, node: &Node, range: Range<u64>) -> Call<Bytes> {
        self.machine.check_room(range.end - range.start)?;
        self.world.inputs.note_read_of(node.id);
        match self.live(node) {
            Some(place) => Ok(place.file()?.read_at(range.start, range.end - range.start)?.into()),
            None => Ok(self.contents(node)?.read(range)),
        }
    }

    /// Copies `range`, which lies within the file, into memory that is zero.
    pub(in crate::os) fn load_file(
        &mut self,
        address: u64,
        node: &Node,
        range: Range<u64>,
    ) -> Call<()> {
        self.world.inputs.note_read_of(node.id);
        let pieces = match self.live(node) {
            Some(_) => vec![(range.start, self.bytes_of(node, range.clone())?)],
            None => self.contents(node)?.pieces(range.clone()),
        };
        self.machine.check_room(pieces.iter().map(|(_, piece)| piece.footprint()).sum())?;
        pieces.iter().for_each(|(at, piece)| self.place(address + (at - range.start), piece));
        Ok(())
    }

    fn edit(&mut self, node: &Node, edit: impl FnOnce(&mut Sparse)) -> Call<()> {
        let (length, mut contents) = (self.length_of(node)?, self.contents(node)?);
        let (before, is_root) = (contents.footprint(), self.world.host.user.is_root());
        // With one holder fewer, the pages need not be copied.
        self.change(node)?.body = Body::None;
        contents.truncate(length);
        edit(&mut contents);
        let tree = self.tree();
        tree.stored = tree.stored - before + contents.footprint();
        let inode = tree.inodes.get_mut(&node.id).ok_or(Errno::NOENT)?;
        inode.body = Body::File(contents);
        inode.attributes.modified = inode.attributes.changed;
        if !is_root {
            inode.attributes.drop_privileges();
        }
        Ok(())
    }

    /// It leaves the file's mappings as they are.
    pub(in crate::os) fn store_bytes(&mut self, node: &Node, offset: u64, bytes: &Bytes) -> Call {
        if let Some(place) = self.live(node) {
            return place.file()?.write_at(offset, known(bytes)?);
        }
        self.tree().has_terms |= bytes.known().is_none();
        self.edit(node, |contents| contents.write(offset, bytes))?;
        Ok(bytes.len() as u64)
    }

    pub(in crate::os) fn write_file(&mut self, node: &Node, offset: u64, bytes: &Bytes) -> Call {
        let changed = offset..offset + bytes.len() as u64;
        self.with_mappings(node, changed, |guest| guest.store_bytes(node, offset, bytes))
    }

    pub(in crate::os) fn truncate(&mut self, node: &Node, length: u64) -> Call {
        if length > self.process.limits.file_size() && length > self.length_of(node)? {
            return self.refuse_size();
        }
        self.with_mappings(node, length..length + 1, |guest| {
            match guest.live(node) {
                Some(place) => place.file()?.truncate(length)?,
                None => guest.edit(node, |contents| contents.truncate(length))?,
            }
            Ok(0)
        })
    }

    /// The first offset from `offset` on that is in a hole, or that is not.
    pub(in crate::os) fn find_in_file(&mut self, node: &Node, offset: u64, hole: bool) -> Call {
        self.flush_mappings(node)?;
        if let Some(place) = self.live(node) {
            return place.file()?.seek(offset as i64, 3 + u64::from(hole));
        }
        let (length, contents) = (self.length_of(node)?, self.contents(node)?);
        let found = match hole {
            _ if offset >= length => None,
            true => Some(contents.next_hole(offset).min(length)),
            false => contents.next_data(offset).filter(|&at| at < length),
        };
        Ok(found.ok_or(Errno::NXIO)?)
    }

    /// Gives an input file these bytes in place of its own.
    pub(in crate::os) fn replace_input(&mut self, id: super::Id, bytes: Bytes) {
        if let Some(inode) = self.tree().inodes.get_mut(&id) {
            inode.body = Body::File(Sparse::new(bytes, None));
        }
    }
}
