//! What exploration knows about a path, beside the guest's own state.

use std::any::Any;

use crate::expr::{Marks, Roots};
use crate::machine::Reason;

#[derive(Clone, Default)]
pub struct Path {
    /// Whether it has covered something that no test does.
    pub covers_new: bool,
    /// Whether it takes the sides that its witness does, which is then a seed.
    pub follows_seed: bool,
    /// Its part of the worker's tree, if each fork halves that.
    pub share: f64,
    pub notes: Notes,
}

/// What a technique remembers about one path. A fork gives each side a copy.
///
/// The methods are all that the engine and the other techniques can learn from it.
pub trait Note: Any + CloneNote {
    /// Whether code has been left out, so that the path's inputs may really go another way.
    fn has_gaps(&self) -> bool {
        false
    }

    /// Why the path's end would not account for its inputs.
    fn doubt(&self) -> Option<Reason> {
        None
    }

    /// Whether the state stands for several paths, which would each be simpler alone.
    fn is_compound(&self) -> bool {
        false
    }

    /// Whether the path waits aside, and not with the searcher.
    fn waits_aside(&self) -> bool {
        false
    }

    /// If the waiting path is unlike all before it: a class of the paths that differ in the same way.
    fn distinction(&self) -> Option<u64> {
        None
    }

    /// Whether the path may not become one with a path that has these notes.
    fn keeps_apart_from(&self, _: &Notes) -> bool {
        false
    }

    /// Lists the terms that it holds.
    fn mark(&self, _: &mut Marks) {}
}

pub trait CloneNote {
    fn clone_note(&self) -> Box<dyn Note>;
}

impl<T: Note + Clone> CloneNote for T {
    fn clone_note(&self) -> Box<dyn Note> {
        Box::new(self.clone())
    }
}

/// At most one of each type.
#[derive(Default)]
pub struct Notes(Vec<Box<dyn Note>>);

impl Clone for Notes {
    fn clone(&self) -> Self {
        Self(self.0.iter().map(|note| note.as_ref().clone_note()).collect())
    }
}

impl Notes {
    pub fn get<T: Note>(&self) -> Option<&T> {
        self.0.iter().find_map(|note| (note.as_ref() as &dyn Any).downcast_ref())
    }

    /// Starts with the default, if the path has no such note.
    pub fn edit<T: Note + Default>(&mut self) -> &mut T {
        let at = self.0.iter().position(|note| (note.as_ref() as &dyn Any).is::<T>());
        let note = match at {
            Some(at) => &mut self.0[at],
            None => self.0.push_mut(Box::new(T::default())),
        };
        (note.as_mut() as &mut dyn Any).downcast_mut().expect("it was found by its type")
    }

    pub fn has_gaps(&self) -> bool {
        self.0.iter().any(|note| note.has_gaps())
    }

    pub fn doubt(&self) -> Option<Reason> {
        self.0.iter().find_map(|note| note.doubt())
    }

    pub fn is_compound(&self) -> bool {
        self.0.iter().any(|note| note.is_compound())
    }

    pub fn waits_aside(&self) -> bool {
        self.0.iter().any(|note| note.waits_aside())
    }

    pub fn distinction(&self) -> Option<u64> {
        self.0.iter().find_map(|note| note.distinction())
    }

    pub fn may_join(&self, other: &Self) -> bool {
        let bars = |a: &Self, b: &Self| a.0.iter().any(|note| note.keeps_apart_from(b));
        !bars(self, other) && !bars(other, self)
    }
}

impl Roots for Notes {
    fn mark(&self, marks: &mut Marks) {
        self.0.iter().for_each(|note| note.mark(marks));
    }
}
