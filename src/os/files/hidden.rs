//! Notes for the user on what the program could not see or keep, with the `--dir` that would help.
//! The guest learns nothing from them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path as HostPath, PathBuf};

use super::{Node, Path, Realm};
use crate::os::Guest;

/// The host's would be wrong for the guest.
const NOT_TO_GRANT: [&str; 5] = ["/etc/ld.so", "/proc", "/sys", "/dev", "/lib"];
const MOST_LOOKED_FOR: usize = 4096;

impl Guest {
    /// What the user would call a path of the guest's.
    fn on_host(&self, path: &Path) -> Option<PathBuf> {
        let as_path = |text: &[u8]| PathBuf::from(OsStr::from_bytes(text));
        let folder = self.folder_of(path).ok()?;
        let [start, folder] =
            [&self.world.first_folder, &folder].map(|it| self.process.tree.path(it));
        let whole = as_path(folder.known()?).join(as_path(path.text.known()?));
        let start = as_path(start.known()?);
        Some(whole.strip_prefix(start).map_or(whole.clone(), HostPath::to_owned))
    }

    /// Where a file of the sysroot or of a granted folder is on the host.
    pub fn host_path(&self, file: &Node) -> Option<PathBuf> {
        let path = self.process.tree.path(file);
        let path = HostPath::new(OsStr::from_bytes(path.known()?));
        match file.place.as_ref().map(|_| file.id.realm)? {
            Realm::Library => {
                let (root, path) =
                    (self.world.host.sysroot.as_ref()?, path.strip_prefix("/").ok()?);
                [root.join(path), root.join("usr").join(path)].into_iter().find(|it| it.exists())
            }
            _ => Some(path.to_owned()),
        }
    }

    fn is_granted(&self, real: &HostPath) -> bool {
        self.world.host.grants.iter().any(|grant| real.starts_with(&grant.real))
    }

    pub(super) fn note_hidden(&mut self, path: &Path) {
        if self.world.looked_for.len() == MOST_LOOKED_FOR || self.is_in_loader() {
            return;
        }
        let Some(path) = self.on_host(path) else { return };
        let is_foreign = |start: &&str| path.as_os_str().as_bytes().starts_with(start.as_bytes());
        if NOT_TO_GRANT.iter().any(is_foreign) || !self.world.looked_for.insert(path.clone()) {
            return;
        }
        let Some(real) = path.canonicalize().ok().filter(|real| !self.is_granted(real)) else {
            return;
        };
        let option = |file: &HostPath| {
            let is_folder = file.is_dir() && !file.is_symlink();
            let folder = if is_folder { Some(file) } else { file.parent() };
            let folder = folder.filter(|folder| !folder.as_os_str().is_empty());
            format!(" --dir {}", folder.unwrap_or(HostPath::new(".")).display())
        };
        // A link needs the folder that it leads to as well.
        let options =
            option(&path) + &if path.is_symlink() { option(&real) } else { String::new() };
        let path = path.display();
        self.note(format!("the program looked for {path}, which it cannot see; pass{options}"));
    }

    pub(in crate::os) fn note_listing(&mut self, folder: &Node) {
        if folder.id == self.world.first_folder.id && self.world.grants.is_empty() {
            self.note(
                "the program listed its working folder, which is not yours; pass --dir .".into(),
            );
        }
    }

    pub(super) fn note_written(&mut self, node: &Node) {
        if self.world.host.is_live() && node.id.realm == Realm::Memory {
            let path = Path { from: None, text: self.process.tree.path(node) };
            if let Some(path) = self.on_host(&path) {
                self.note(format!(
                    "{} is written in memory only; pass --dir to keep it",
                    path.display()
                ));
            }
        }
    }
}
