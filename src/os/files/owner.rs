//! Who may do what to a file, and the calls that change that.

use super::{Node, Realm};
use crate::os::attributes::{SET_GROUP, Stamp, Type, WRITE};
use crate::os::{Call, Errno, Guest, refuse_if};

pub(super) fn check_writable(node: &Node) -> Call<()> {
    refuse_if(node.id.realm == Realm::Library, Errno::ROFS)
}

impl Guest {
    pub(in crate::os) fn permit(&mut self, node: &Node, wanted: u32) -> Call<()> {
        if wanted & WRITE != 0 && matches!(node.kind, Type::File | Type::Folder | Type::Link) {
            check_writable(node)?;
        }
        // The host may have rules of its own, such as access lists.
        let is_allowed = match self.live(node).and_then(|place| place.permits(wanted)) {
            Some(is_allowed) => is_allowed,
            None => {
                let attributes = self.attributes(node)?;
                self.world.host.user.may(wanted, &attributes)
            }
        };
        refuse_if(
            !is_allowed || (wanted & WRITE != 0 && node.id.realm == Realm::Proc),
            Errno::ACCESS,
        )
    }

    fn check_control(&mut self, node: &Node) -> Call<()> {
        check_writable(node)?;
        let attributes = self.attributes(node)?;
        let is_allowed = self.world.host.user.controls(&attributes) && node.id.realm != Realm::Proc;
        refuse_if(!is_allowed, Errno::PERM)
    }

    pub(in crate::os) fn set_mode(&mut self, node: &Node, mode: u32) -> Call {
        if let Some(place) = self.live(node) {
            return place.set_mode(mode).map(|()| 0);
        }
        refuse_if(node.kind == Type::Link, Errno::OPNOTSUPP)?;
        self.check_control(node)?;
        let user = self.world.host.user.clone();
        let attributes = &mut self.change(node)?.attributes;
        let is_member = user.is_root() || user.is_in(attributes.group);
        attributes.mode = if is_member { mode } else { mode & !SET_GROUP };
        Ok(0)
    }

    pub(in crate::os) fn set_owner(&mut self, node: &Node, new: [Option<u32>; 2]) -> Call {
        let [owner, group] = new;
        if let Some(place) = self.live(node) {
            return place.set_owner(owner, group).map(|()| 0);
        }
        check_writable(node)?;
        if new != [None; 2] {
            self.check_control(node)?;
        }
        let (old, user) = (self.attributes(node)?, self.world.host.user.clone());
        let (owner, group) = (owner.unwrap_or(old.user), group.unwrap_or(old.group));
        let gives_away = owner != old.user || (group != old.group && !user.is_in(group));
        refuse_if(gives_away && !user.is_root(), Errno::PERM)?;
        let attributes = &mut self.change(node)?.attributes;
        (attributes.user, attributes.group) = (owner, group);
        if !node.is_folder() {
            attributes.drop_privileges();
        }
        Ok(0)
    }

    /// The times of access and of modification.
    pub(in crate::os) fn set_times(&mut self, node: &Node, stamps: [Stamp; 2]) -> Call {
        if let Some(place) = self.live(node) {
            return place.set_times(stamps).map(|()| 0);
        }
        match self.check_control(node) {
            // Whoever may write a file may say that it has just been written.
            Err(_) if stamps == [Stamp::Now; 2] => self.permit(node, WRITE)?,
            control => control?,
        }
        let attributes = &mut self.change(node)?.attributes;
        let now = attributes.changed;
        for (time, stamp) in
            [&mut attributes.accessed, &mut attributes.modified].into_iter().zip(stamps)
        {
            match stamp {
                Stamp::Keep => {}
                Stamp::Now => *time = now,
                Stamp::At(given) => *time = given,
            }
        }
        Ok(0)
    }
}
