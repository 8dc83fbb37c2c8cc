//! The ELF images in the address space: the program first, then its loader and libraries.

use std::ops::Range;
use std::sync::Arc;

use crate::program::{Image, Place};

#[derive(Clone)]
pub struct Module {
    pub image: Arc<Image>,
    /// What was added to the image's addresses when it was loaded.
    pub bias: u64,
    /// The loader and the toolchain's libraries hold none of the user's code.
    pub is_system: bool,
    span: Range<u64>,
}

impl Module {
    pub fn new(image: Arc<Image>, bias: u64) -> Self {
        let start = image.segments.iter().map(|segment| segment.address).min().unwrap_or(0);
        let end =
            image.segments.iter().map(|segment| segment.address + segment.size).max().unwrap_or(0);
        Self { image, bias, is_system: false, span: start + bias..end + bias }
    }

    pub fn of_system(self, is_system: bool) -> Self {
        Self { is_system, ..self }
    }

    pub fn end(&self) -> u64 {
        self.span.end
    }

    pub fn symbol(&self, name: &str) -> Option<u64> {
        Some(self.image.symbols.get(name)?.address.wrapping_add(self.bias))
    }
}

#[derive(Clone, Default)]
pub struct Modules(Vec<Module>);

impl Modules {
    /// Whether the module is new.
    pub fn add(&mut self, module: Module) -> bool {
        let is_new = self.0.iter().all(|other| other.span != module.span);
        self.0.extend(is_new.then_some(module));
        is_new
    }

    pub fn program(&self) -> &Module {
        &self.0[0]
    }

    /// Those of the user's, in the order of loading.
    pub fn libraries(&self) -> impl Iterator<Item = &Module> {
        self.0[1..].iter().filter(|module| !module.is_system)
    }

    /// The address of a symbol, as the dynamic loader would resolve it.
    pub fn symbol(&self, name: &str) -> Option<u64> {
        self.0.iter().find_map(|module| module.symbol(name))
    }

    pub fn is_user_code(&self, address: u64) -> bool {
        let module = self.containing(address).filter(|module| !module.is_system);
        module.is_some_and(|module| module.image.is_user_code(address - module.bias))
    }

    /// The same, but for the templates and generic functions of a standard library.
    pub fn is_users_source(&self, address: u64) -> bool {
        let module = self.containing(address).filter(|module| !module.is_system);
        module.is_some_and(|module| module.image.is_users_source(address - module.bias))
    }

    /// The start of the function that a symbol puts `address` in.
    pub fn function(&self, address: u64) -> Option<u64> {
        let module = self.containing(address)?;
        Some(module.image.symbols.containing(address - module.bias)?.address + module.bias)
    }

    pub fn containing(&self, address: u64) -> Option<&Module> {
        self.0.iter().find(|module| module.span.contains(&address))
    }

    /// The name of the library that holds `address`. None in the program, and outside all files.
    pub fn library(&self, address: u64) -> Option<String> {
        let module = self.0[1..].iter().find(|module| module.span.contains(&address))?;
        Some(module.image.library_name())
    }

    /// The source of `address`, innermost inlined function first. Never empty.
    pub fn locate(&self, address: u64) -> Vec<Place> {
        match self.containing(address) {
            Some(module) => module.image.locate(address - module.bias),
            None => vec![Place::default()],
        }
    }
}
