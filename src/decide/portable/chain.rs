//! Many lists that share their beginnings, as the paths of a tree do.

use serde::{Deserialize, Serialize};

/// A list, by its last link.
pub type Last = Option<u32>;

/// Each link is the one before it, and an item.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Chains<T>(Vec<(Last, T)>);

impl<T: Copy> Chains<T> {
    /// A list's items, last first.
    pub fn list(&self, last: Last) -> impl Iterator<Item = T> {
        let link = |at: u32| self.0[at as usize];
        std::iter::successors(last.map(link), move |it| it.0.map(link)).map(|it| it.1)
    }

    pub fn items(&self) -> impl Iterator<Item = T> {
        self.0.iter().map(|link| link.1)
    }

    /// Whether these lists exist, and each link follows an earlier one, so that none is a cycle.
    pub fn holds(&self, mut lists: impl Iterator<Item = Last>) -> bool {
        let is_below = |last: Last, end: usize| last.is_none_or(|at| (at as usize) < end);
        self.0.iter().enumerate().all(|(at, link)| is_below(link.0, at))
            && lists.all(|last| is_below(last, self.0.len()))
    }
}

/// The list that was added last: what each item was made from, and its link.
pub struct Previous<K>(Vec<(K, u32)>);

impl<K> Default for Previous<K> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Copy + PartialEq> Previous<K> {
    /// Adds a list, which takes over the links of this one as far as they agree.
    pub fn add<T>(
        &mut self,
        chains: &mut Chains<T>,
        keys: impl Iterator<Item = K>,
        mut item: impl FnMut(K) -> T,
    ) -> Last {
        let mut keys = keys.peekable();
        let shared = self.0.iter().take_while(|(old, _)| keys.next_if_eq(old).is_some()).count();
        self.0.truncate(shared);
        for key in keys {
            chains.0.push((self.last(), item(key)));
            self.0.push((key, chains.0.len() as u32 - 1));
        }
        self.last()
    }

    fn last(&self) -> Last {
        self.0.last().map(|&(_, link)| link)
    }
}
