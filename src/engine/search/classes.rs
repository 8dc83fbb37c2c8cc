//! Waiting paths in classes, so that a class with a million members gets no more turns than a
//! class with one (after Bucur, Kinder and Candea's class-uniform path analysis).

use std::hash::Hash;

use hashbrown::HashMap;

use crate::trail::NodeId;
use crate::tuning::TUNING;

struct Class<K> {
    key: K,
    members: Vec<NodeId>,
    turns: u64,
    /// Its position among the classes that have members.
    position: usize,
}

pub struct Classes<K> {
    classes: Vec<Class<K>>,
    by_key: HashMap<K, usize>,
    occupied: Vec<usize>,
    /// Each leaf's class, and its position among the members.
    places: Vec<Option<(usize, usize)>>,
}

impl<K> Default for Classes<K> {
    fn default() -> Self {
        Self { classes: vec![], by_key: HashMap::new(), occupied: vec![], places: vec![] }
    }
}

impl<K: Copy + Eq + Hash> Classes<K> {
    pub fn insert(&mut self, leaf: NodeId, key: K) {
        let index = *self.by_key.entry(key).or_insert(self.classes.len());
        if index == self.classes.len() {
            self.classes.push(Class { key, members: Vec::new(), turns: 0, position: 0 });
        }
        let class = &mut self.classes[index];
        if class.members.is_empty() {
            class.position = self.occupied.len();
            self.occupied.push(index);
        }
        self.places.resize(self.places.len().max(leaf.index() + 1), None);
        self.places[leaf.index()] = Some((index, class.members.len()));
        class.members.push(leaf);
    }

    pub fn is_empty(&self) -> bool {
        self.occupied.is_empty()
    }

    pub fn key_of(&self, leaf: NodeId) -> Option<K> {
        self.places[leaf.index()].map(|(index, _)| self.classes[index].key)
    }

    /// Counts as a turn of the leaf's class.
    pub fn remove(&mut self, leaf: NodeId) {
        let place = self.places.get_mut(leaf.index()).and_then(Option::take);
        let Some((index, position)) = place else { return };
        let class = &mut self.classes[index];
        class.turns += 1;
        class.members.swap_remove(position);
        if let Some(moved) = class.members.get(position) {
            self.places[moved.index()] = Some((index, position));
        }
        if class.members.is_empty() {
            let position = class.position;
            self.occupied.swap_remove(position);
            if let Some(&moved) = self.occupied.get(position) {
                self.classes[moved].position = position;
            }
        }
    }

    /// A member of one of the classes that have had the fewest turns.
    pub fn neglected(&self, rng: &mut fastrand::Rng) -> Option<NodeId> {
        let drawn = (0..TUNING.search.draws).filter_map(|_| rng.choice(&self.occupied));
        let class = drawn.map(|&index| &self.classes[index]).min_by_key(|class| class.turns)?;
        member(&class.members, rng)
    }

    /// A member of the class with the least cost, given its key and its turns so far.
    pub fn cheapest(
        &self,
        rng: &mut fastrand::Rng,
        cost: impl Fn(K, u64) -> u64,
    ) -> Option<NodeId> {
        let classes = self.occupied.iter().map(|&index| &self.classes[index]);
        member(&classes.min_by_key(|class| cost(class.key, class.turns))?.members, rng)
    }
}

/// The newest half of the time: it builds on what the search has just achieved.
fn member(members: &[NodeId], rng: &mut fastrand::Rng) -> Option<NodeId> {
    if rng.bool() { members.last().copied() } else { rng.choice(members).copied() }
}
