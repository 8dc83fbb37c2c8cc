//! What `execve` does: the program and its loader in memory, and the first stack.

use std::sync::Arc;

use crate::machine::PAGE;
use crate::os::attributes::Type;
use crate::os::files::{Follow, Path};
use crate::os::harness::LIBRARY_START;
use crate::os::{Call, Errno, Guest, StartError, load, refuse_if};
use crate::program::Image;

const PIE_BASE: u64 = 0x2a_aaaa_a000;
const LOADER_BASE: u64 = 0x3e_0000_0000;
const STACK_TOP: u64 = 0x3f_ffff_f000;
const LARGEST_STACK: u64 = 2 << 30;

impl Guest {
    fn read_loader(&mut self, path: &str) -> Call<Vec<u8>> {
        let node = self.find(&Path { from: None, text: path.into() }, Follow::Always)?;
        refuse_if(node.kind != Type::File, Errno::ACCESS)?;
        let (node, _) = self.open_existing(node, 0)?;
        let length = self.length_of(&node)?;
        Ok(self.bytes_of(&node, 0..length)?.known().unwrap_or_default().to_vec())
    }

    pub(super) fn start_linux(&mut self) -> Result<(), StartError> {
        let image = self.world.launch.program.image.clone();
        let bias = if image.relocatable { PIE_BASE } else { 0 };
        self.load_program(bias, load::pages);
        let mut loader_base = 0;
        if let Some(path) = &image.interpreter {
            let bytes = self.read_loader(path).map_err(|_| StartError::NoLoader(path.clone()))?;
            let loader =
                Image::parse(bytes).map_err(|error| StartError::BadLoader(path.clone(), error))?;
            let loader = Arc::new(loader);
            loader_base = LOADER_BASE;
            self.load(&loader, loader_base, load::pages);
            self.machine.resume_at(loader_base.wrapping_add(loader.entry));
        }
        let ((headers, count), entry) = match self.world.launch.program.is_library {
            true => (self.pose_as_program(), LIBRARY_START),
            false => {
                let headers = (image.headers.address.wrapping_add(bias), image.headers.count);
                (headers, image.entry.wrapping_add(bias))
            }
        };
        let [user, group] = [self.world.host.user.id, self.world.host.user.group].map(u64::from);
        let auxv = [
            (3, headers),                      // AT_PHDR
            (4, 56),                           // AT_PHENT
            (5, count),                        // AT_PHNUM
            (6, PAGE),                         // AT_PAGESZ
            (7, loader_base),                  // AT_BASE
            (9, entry),                        // AT_ENTRY
            (11, user),                        // AT_UID
            (12, user),                        // AT_EUID
            (13, group),                       // AT_GID
            (14, group),                       // AT_EGID
            (16, super::processor::letters()), // AT_HWCAP
            (17, 100),                         // AT_CLKTCK
            (23, 0),                           // AT_SECURE
        ];
        self.build_stack(STACK_TOP, &auxv)
    }

    /// The first thread's stack, as far as there is room for it.
    pub(super) fn grow_stack(&mut self, limit: u64) {
        let (old, permissions) = self.machine.mapping(STACK_TOP - load::STACK_SIZE);
        let added = STACK_TOP - limit.min(LARGEST_STACK) / PAGE * PAGE..old.start;
        if let Some(permissions) =
            permissions.filter(|_| !added.is_empty() && self.machine.is_unmapped(&added))
        {
            self.machine.map(added.clone(), permissions);
            let stack = &mut self.machine.hart_mut().stack;
            stack.start = if stack.end == STACK_TOP { added.start } else { stack.start };
        }
    }

    /// The loader prints and exits only when it cannot go on, which says nothing of the program.
    pub(in crate::os) fn is_in_loader(&self) -> bool {
        let modules = &self.machine.modules;
        let loader = modules.containing(self.machine.hart().pc).filter(|it| it.bias == LOADER_BASE);
        // musl's is the C library too, and loads under this one function.
        let is_loading =
            |stage| self.machine.backtrace().any(|pc| modules.function(pc) == Some(stage));
        loader.is_some_and(|loader| loader.symbol("__dls3").is_none_or(is_loading))
    }
}
