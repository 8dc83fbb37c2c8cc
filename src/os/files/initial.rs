//! The files and descriptors that a process starts with.
//!
//! A granted folder is mounted where it is on the host, so that a path means the same to the user
//! and to the guest. The folders on the way there are in memory, and hold nothing else.

use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path as HostPath, PathBuf};

use super::open::DEVICES;
use super::sparse::Sparse;
use super::tree::{Inode, Name};
use super::{Body, Channel, Follow, Node, Path, Realm, flags, proc};
use crate::expr::Value;
use crate::os::attributes::{Attributes, Type};
use crate::os::host::{Place, Stream};
use crate::os::{Bytes, Call, Errno, Guest, Source, attempt};

/// The working folder if nothing is granted.
const HOME: &str = "/home/user";
const LIBRARY_FOLDERS: [&str; 4] = ["usr/lib", "usr/lib64", "lib", "lib64"];
const DEVICE_LINKS: [(&str, &str); 4] = [
    ("fd", "/proc/self/fd"),
    ("stdin", "/proc/self/fd/0"),
    ("stdout", "/proc/self/fd/1"),
    ("stderr", "/proc/self/fd/2"),
];

fn bytes_of(path: impl AsRef<std::ffi::OsStr>) -> Bytes {
    path.as_ref().as_bytes().to_vec().into()
}

impl Guest {
    pub(in crate::os) fn set_up_files(&mut self) -> Call<()> {
        self.tree().umask = self.world.host.umask;
        self.mount_root()?;
        self.mount_libraries()?;
        self.mount_grants()?;
        let working = match &self.world.launch.working_folder {
            _ if self.world.grants.is_empty() => None,
            Some(stored) => Some(stored.clone()),
            None => std::env::current_dir().ok(),
        };
        let working = self.way_to(working.as_deref().unwrap_or(HostPath::new(HOME)))?;
        (self.tree().working, self.world.first_folder) = (working.clone(), working);
        self.open_streams()?;
        for (index, (name, bytes)) in self.world.inputs.files.clone().into_iter().enumerate() {
            let Some(name) = name.file() else { continue };
            let node = self.add_file(name, bytes)?;
            self.world.inputs.nodes.insert(node.id, Source::File(index));
        }
        Ok(())
    }

    /// An entry in memory, even if its folder is the host's.
    fn add(&mut self, folder: &Node, name: Bytes, attributes: Attributes, body: Body) -> Node {
        let is_live = self.live(folder).is_some();
        let tree = self.tree();
        let node = tree.make(if is_live { tree.root.id } else { folder.id }, attributes, body);
        if let Some(parent) = tree.inodes.get_mut(&folder.id) {
            parent.attributes.links += u64::from(node.is_folder());
        }
        tree.enter(folder, &name, &node, if is_live { Name::Mount } else { Name::Of })
    }

    fn add_link(&mut self, folder: &Node, name: Bytes, target: Bytes) {
        let size = Value::Known(target.len() as u64);
        let attributes = Attributes { size, ..Attributes::new(Type::Link, 0o777, self.date()) };
        self.add(folder, name, attributes, Body::Link(target));
    }

    /// A file that is there from the start, in place of whatever had its name.
    fn add_file(&mut self, name: &str, bytes: Bytes) -> Call<Node> {
        let (folder, name) = self.way_to_entry(HostPath::new(name))?;
        let attributes = self.own_attributes(Type::File, 0o644);
        Ok(self.add(&folder, name, attributes, Body::File(Sparse::new(bytes, None))))
    }

    /// The folder at `path`. It and any on the way are made if they are missing.
    fn way_to(&mut self, path: &HostPath) -> Call<Node> {
        let mut folder = self.process.tree.working.clone();
        for component in path.components() {
            folder = match component {
                Component::RootDir => self.process.tree.root.clone(),
                Component::ParentDir => self.parent(&folder),
                Component::Normal(name) => self.way_into(&folder, bytes_of(name))?,
                _ => folder,
            };
        }
        Ok(folder)
    }

    fn way_into(&mut self, folder: &Node, name: Bytes) -> Call<Node> {
        let mut found = self.child(folder, &name).ok().flatten();
        if let Some(link) = found.take_if(|node| node.kind == Type::Link) {
            let path = Path { from: None, text: self.process.tree.path(&link) };
            found = attempt(self.resolve(&path, Follow::Always))?.and_then(|it| it.found).ok();
        }
        let attributes = self.own_attributes(Type::Folder, 0o755);
        let found = found.filter(Node::is_folder);
        Ok(found.unwrap_or_else(|| self.add(folder, name, attributes, Body::None)))
    }

    fn way_to_entry(&mut self, path: &HostPath) -> Call<(Node, Bytes)> {
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(Errno::INVAL)?;
        Ok((self.way_to(folder)?, bytes_of(name)))
    }

    fn mount(&mut self, at: &HostPath, realm: Realm, real: &HostPath) -> Call<Node> {
        let node = Node::of_host(realm, Place::root(real)?);
        let (folder, name) = self.way_to_entry(at)?;
        Ok(self.tree().enter(&folder, &name, &node, Name::Mount))
    }

    fn mount_root(&mut self) -> Call<()> {
        let now = self.date();
        let folder = |mode| Attributes::new(Type::Folder, mode, now);
        let (mut root, top) = (self.process.tree.root.clone(), HostPath::new("/"));
        if self.world.host.grants.iter().any(|grant| grant.real == top) {
            root = Node::of_host(Realm::Granted, Place::root(top)?);
        } else {
            let inode = Inode { attributes: folder(0o755), body: Body::None };
            self.tree().inodes.insert_mut(root.id, inode);
            self.add(&root, "tmp".into(), folder(0o1777), Body::None);
        }
        let dev = self.add(&root, "dev".into(), folder(0o755), Body::None);
        self.add(&dev, "shm".into(), folder(0o1777), Body::None);
        for (name, special, _) in DEVICES {
            let device = Attributes { special, ..Attributes::new(Type::Character, 0o666, now) };
            self.add(&dev, name.into(), device, Body::None);
        }
        for (name, target) in DEVICE_LINKS {
            self.add_link(&dev, name.into(), target.into());
        }
        self.tree().enter(&root, &"proc".into(), &proc::root(), Name::Mount);
        self.tree().root = root;
        Ok(())
    }

    fn mount_libraries(&mut self) -> Call<()> {
        let Some(sysroot) = self.world.host.sysroot.clone() else { return Ok(()) };
        let mut mounted: Vec<(PathBuf, PathBuf)> = Vec::new();
        for name in LIBRARY_FOLDERS {
            // Packages that are unpacked by hand lack the links from /lib into /usr.
            let places = [sysroot.join(name), sysroot.join("usr").join(name)];
            let mut reals = places.into_iter().filter_map(|place| place.canonicalize().ok());
            let Some(real) = reals.find(|real| real.starts_with(&sysroot) && real.is_dir()) else {
                continue;
            };
            let at = HostPath::new("/").join(name);
            if let Some((_, first)) = mounted.iter().find(|(other, _)| *other == real) {
                let (folder, name) = self.way_to_entry(&at)?;
                self.add_link(&folder, name, bytes_of(first));
            } else {
                self.mount(&at, Realm::Library, &real)?;
                mounted.push((real, at));
            }
        }
        Ok(())
    }

    fn mount_grants(&mut self) -> Call<()> {
        let grants = self.world.host.grants.clone();
        let mut outermost_first: Vec<&PathBuf> = grants.iter().map(|grant| &grant.real).collect();
        outermost_first.sort();
        for real in outermost_first {
            let reached = self.way_to(real)?;
            if reached.id.realm != Realm::Granted || reached.place.is_none() {
                self.mount(real, Realm::Granted, real)?;
            }
        }
        for grant in &grants {
            let node = self.way_to(&grant.real)?;
            self.world.grants.push(node);
            if grant.named != grant.real
                && let Ok((folder, name)) = self.way_to_entry(&grant.named)
                && self.child(&folder, &name)?.is_none()
            {
                self.add_link(&folder, name, bytes_of(&grant.real));
            }
        }
        Ok(())
    }

    /// A run has the host's. Otherwise stdin is a file, and the other two are pipes.
    fn open_streams(&mut self) -> Call<()> {
        for stream in Stream::ALL {
            let (node, channel, flags) = match self.world.inputs.stdin.clone() {
                None => {
                    let file = stream.open()?;
                    let [reads, writes, appends] = file.mode()?;
                    let flags = u64::from(writes) << u8::from(reads);
                    let node = Node::of_host(Realm::Apart, Place::of_stream(file)?);
                    (node, Channel::Host, flags | if appends { flags::APPEND } else { 0 })
                }
                Some(bytes) if stream == Stream::In => {
                    let contents = Sparse::new(bytes, self.world.inputs.stdin_length);
                    let attributes = self.own_attributes(Type::File, 0o644);
                    let node = self.tree().make_apart(attributes, Body::File(contents));
                    self.world.inputs.nodes.insert(node.id, Source::Stdin);
                    (node, Channel::File, flags::LARGE_FILE)
                }
                Some(_) => {
                    let attributes = self.own_attributes(Type::Pipe, 0o600);
                    let node = self.tree().make_apart(attributes, Body::None);
                    self.world.consoles.push(node.id);
                    (node, Channel::Console(stream), flags::WRITE_ONLY)
                }
            };
            self.attach(node, channel, flags)?;
        }
        // Others hold these open too.
        self.tree().orphans.clear();
        Ok(())
    }
}
