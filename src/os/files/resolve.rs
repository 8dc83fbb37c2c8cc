//! From a path to a file, as path_resolution(7) has it. A byte of the path may be unknown: the
//! state then forks on whether it is a slash, and on which entry a name equals, but not on its
//! value.

use super::{Node, Realm, Target};
use crate::machine::Step;
use crate::os::attributes::{EXECUTE, Type};
use crate::os::{Bytes, Call, Errno, Failure, Guest, attempt, refuse_if};

const LONGEST_NAME: usize = 255;
const MOST_LINKS: u32 = 40;

#[derive(Clone)]
pub struct Path {
    /// The descriptor of the folder that a relative path starts from; None for the working one.
    pub from: Option<u64>,
    pub text: Bytes,
}

/// What becomes of a symbolic link at the end of a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Follow {
    Always,
    /// Only if a slash comes after it.
    Slash,
    /// The call is about the name, whatever it stands for.
    Never,
    /// As `Always`, for a call that would make a file, and so refuses a slash.
    ToCreate,
}

#[derive(Clone)]
pub enum Last {
    Name(Bytes),
    Dot,
    DotDot,
    /// There is no name: the path is `/`, or ends in a link of `/proc`.
    Nothing,
}

/// The end of a path.
pub struct Spot {
    pub folder: Node,
    pub last: Last,
    pub found: Result<Node, Errno>,
    pub has_slash: bool,
}

impl Spot {
    fn at(node: Node) -> Self {
        Self { folder: node.clone(), last: Last::Nothing, found: Ok(node), has_slash: false }
    }

    pub fn existing(self) -> Call<Node> {
        let node = self.found?;
        refuse_if(self.has_slash && !node.is_folder(), Errno::NOTDIR)?;
        Ok(node)
    }

    /// None if the name is free.
    pub fn occupant(&self) -> Call<Option<Node>> {
        match &self.found {
            Err(Errno::NOENT) => Ok(None),
            found => Ok(Some(found.clone()?)),
        }
    }
}

impl Guest {
    /// The first index from `at` on whose byte is a slash, or is not.
    fn seek_slash(&mut self, text: &Bytes, mut at: usize, is_slash: bool) -> Step<usize> {
        while at < text.len() && self.is_byte(text.at(at), b'/')? != is_slash {
            at += 1;
        }
        Ok(at)
    }

    fn step(&mut self, folder: &Node, name: Bytes) -> Call<(Last, Result<Node, Errno>)> {
        refuse_if(!folder.is_folder(), Errno::NOTDIR)?;
        self.permit(folder, EXECUTE)?;
        Ok(match name.len() {
            1 if self.is_byte(name.at(0), b'.')? => (Last::Dot, Ok(folder.clone())),
            2 if self.is_same(&name, &"..".into())? => (Last::DotDot, Ok(self.parent(folder))),
            ..=LONGEST_NAME => {
                let child = self.child(folder, &name)?;
                (Last::Name(name), child.ok_or(Errno::NOENT))
            }
            _ if self.attributes(folder)?.links == 0 => (Last::Name(name), Err(Errno::NOENT)),
            _ => (Last::Name(name), Err(Errno::NAMETOOLONG)),
        })
    }

    /// Leading slashes count for nothing here. `links` is how many have been followed so far.
    fn walk(&mut self, start: Node, text: &Bytes, follow: Follow, links: &mut u32) -> Call<Spot> {
        let (mut spot, mut at) = (Spot::at(start), self.seek_slash(text, 0, false)?);
        while at < text.len() {
            let (folder, end) = (spot.found?, self.seek_slash(text, at, true)?);
            let (last, found) = self.step(&folder, text.slice(at..end))?;
            at = self.seek_slash(text, end, false)?;
            let has_slash = end < text.len();
            let follow = match follow {
                _ if at < text.len() => Follow::Always,
                Follow::Slash if has_slash => Follow::Always,
                follow => follow,
            };
            let wants_file = follow == Follow::ToCreate && matches!(last, Last::Name(_));
            refuse_if(wants_file && has_slash, Errno::ISDIR)?;
            spot = match (found, follow) {
                (Ok(link), Follow::Always | Follow::ToCreate) if link.kind == Type::Link => {
                    let spot = self.follow(folder, &link, follow, links)?;
                    Spot { has_slash: has_slash || spot.has_slash, ..spot }
                }
                (found, _) => Spot { folder, last, found, has_slash },
            };
        }
        Ok(spot)
    }

    fn follow(&mut self, folder: Node, link: &Node, follow: Follow, links: &mut u32) -> Call<Spot> {
        *links += 1;
        refuse_if(*links > MOST_LINKS, Errno::LOOP)?;
        match self.target(link)? {
            Target::Node(node) => Ok(Spot::at(node)),
            Target::Path(text) => {
                refuse_if(text.is_empty(), Errno::NOENT)?;
                let is_absolute = self.is_byte(text.at(0), b'/')?;
                let start = if is_absolute { self.process.tree.root.clone() } else { folder };
                self.walk(start, &text, follow, links)
            }
        }
    }

    pub(in crate::os) fn folder_of(&self, path: &Path) -> Call<Node> {
        let node = |descriptor| Ok(self.process.descriptors.any(descriptor)?.node.clone());
        path.from.map_or_else(|| Ok(self.process.tree.working.clone()), node)
    }

    /// A path is read as on the host, or else relative to a granted folder.
    pub(super) fn resolve(&mut self, path: &Path, follow: Follow) -> Call<Spot> {
        refuse_if(path.text.is_empty(), Errno::NOENT)?;
        let start = match self.is_byte(path.text.at(0), b'/')? {
            true => self.process.tree.root.clone(),
            false => self.folder_of(path)?,
        };
        let is_unmoved =
            [&self.world.first_folder, &self.process.tree.root].iter().any(|it| it.id == start.id);
        let mut best = attempt(self.walk(start.clone(), &path.text, follow, &mut 0))?;
        let is_missing = |spot: &Result<Spot, Errno>| {
            matches!(spot, Err(Errno::NOENT) | Ok(Spot { found: Err(Errno::NOENT), .. }))
        };
        let is_granted = |spot: &Spot| spot.folder.id.realm == Realm::Granted;
        for grant in self.world.grants.clone().iter().filter(|it| is_unmoved && it.id != start.id) {
            if !is_missing(&best) {
                break;
            }
            let other = attempt(self.walk(grant.clone(), &path.text, follow, &mut 0))?;
            let has_room = best.as_ref().is_ok_and(is_granted);
            if other.as_ref().is_ok_and(|it| is_granted(it) && (it.found.is_ok() || !has_room)) {
                best = other;
            }
        }
        Ok(best?)
    }

    /// The file that a path names.
    pub(in crate::os) fn find(&mut self, path: &Path, follow: Follow) -> Call<Node> {
        let found = self.resolve(path, follow).and_then(Spot::existing);
        if let Err(Failure::Errno(Errno::NOENT)) = found {
            self.note_hidden(path);
        }
        found
    }
}
