//! The stretches of the paths that have not all ended yet, as a tree.
//!
//! A stretch ends in a point, from which one or two others go on. When the last of those is done,
//! the point's set is sound and becomes a record, and the stretch itself is sliced and freed. So
//! the graph follows the frontier.

use super::Pruner;
use super::log::Log;
use super::record::{Point, Record};
use super::relevant::Relevant;
use crate::expr::{Marks, Roots};
use crate::machine::Machine;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct StretchId(usize);

#[derive(Default)]
pub struct Stretch {
    parent: Option<StretchId>,
    pub log: Log,
    point: Option<Box<Point>>,
    /// How many stretches go on from the point and are not done.
    open: u32,
    /// Of those that are.
    relevant: Relevant,
    paths: f64,
}

#[derive(Default)]
pub struct Graph {
    stretches: Vec<Stretch>,
    free: Vec<StretchId>,
    /// Of the logs that are not being written.
    pub bytes: usize,
}

impl std::ops::Index<StretchId> for Graph {
    type Output = Stretch;

    fn index(&self, id: StretchId) -> &Stretch {
        &self.stretches[id.0]
    }
}

impl std::ops::IndexMut<StretchId> for Graph {
    fn index_mut(&mut self, id: StretchId) -> &mut Stretch {
        &mut self.stretches[id.0]
    }
}

const STRETCH_BYTES: usize = size_of::<Stretch>() + size_of::<Point>();

impl Graph {
    pub fn add(&mut self, parent: Option<StretchId>) -> StretchId {
        let id = self.free.pop().unwrap_or_else(|| {
            self.stretches.push(Stretch::default());
            StretchId(self.stretches.len() - 1)
        });
        self[id].parent = parent;
        parent.into_iter().for_each(|parent| self[parent].open += 1);
        self.bytes += STRETCH_BYTES;
        id
    }

    pub fn edit(&mut self, id: StretchId, edit: impl FnOnce(&mut Log)) {
        self.bytes -= self[id].log.bytes();
        edit(&mut self[id].log);
        self.bytes += self[id].log.bytes();
    }

    pub fn close(&mut self, id: StretchId, point: Point) {
        self[id].point = Some(Box::new(point));
    }

    fn remove(&mut self, id: StretchId) -> Stretch {
        self.free.push(id);
        self.bytes -= STRETCH_BYTES + self[id].log.bytes();
        std::mem::take(&mut self[id])
    }
}

impl Roots for Graph {
    fn mark(&self, marks: &mut Marks) {
        for stretch in &self.stretches {
            stretch.log.mark(marks);
            stretch.relevant.mark(marks);
            stretch.point.iter().for_each(|point| point.mark(marks));
        }
    }
}

impl Pruner {
    /// A stretch has no more future than `relevant` depends on. The machine is on a path through
    /// it, unless that is unknown. That future has so many `paths`.
    pub(super) fn complete(
        &mut self,
        mut id: StretchId,
        (mut relevant, mut paths): (Relevant, f64),
        machine: &mut Machine,
    ) {
        self.counts.accounted += paths;
        self.refresh(machine);
        loop {
            let Stretch { parent, log, .. } = self.graph.remove(id);
            let Some(parent) = parent else { return };
            if !self.graph[parent].relevant.is_unknown {
                relevant.slice(&log, machine, &mut self.constants);
                self.graph[parent].relevant.absorb(relevant);
            }
            self.graph[parent].open -= 1;
            self.graph[parent].paths += paths;
            paths = self.graph[parent].paths;
            if self.graph[parent].open > 0 {
                return;
            }
            (id, relevant) = (parent, std::mem::take(&mut self.graph[parent].relevant));
            self.record(id, &relevant, machine);
        }
    }

    fn record(&mut self, id: StretchId, relevant: &Relevant, machine: &mut Machine) {
        if relevant.is_unknown {
            return;
        }
        let point = self.graph[id].point.as_ref().expect("a stretch with a future has a point");
        if point.code_epoch == self.code_epoch {
            let record = Record::new(point, relevant, self.graph[id].paths, machine);
            self.records.insert(point.hart.pc, point.context, record);
            self.counts.records += 1;
        }
    }
}
