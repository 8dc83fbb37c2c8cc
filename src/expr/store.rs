//! The arena of terms, and what is known of each one from its shape alone.

use std::cell::Cell;
use std::hash::BuildHasher;
use std::rc::Rc;

use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashSet, HashTable};
use smallvec::{SmallVec, smallvec};

use super::{Domain, InputId, Kind, Node, Range, TableId, TermId, Value};
use crate::isa::{self, Alu, BinaryOp, Concrete, Cond, Values};

/// Some inputs, in ascending order.
pub type Inputs = SmallVec<[InputId; 4]>;

/// How many recent requests are remembered with their rewritten result.
const RECENT: usize = 1 << 11;
/// The deepest term that anything is decided about.
const DEEPEST: u32 = 1_000_000;
/// How many rewrites may be under way inside each other. A rule that peels one layer off a term
/// would otherwise recurse as deep as the guest has built it.
const MOST_NESTED: u32 = 256;
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

pub(super) struct Term {
    pub node: Node,
    range: Range,
    /// A hash of the structure, the same in every run.
    pub hash: u64,
    /// The number of nodes when written out as a tree; saturates.
    size: u16,
    /// The number of operations on the longest way down.
    depth: u32,
    /// Whether it mentions a lazy value.
    pub is_lazy: bool,
    /// The inputs that the term mentions, unless there are more than fit inline.
    inputs: Option<Inputs>,
}

/// A node or an instruction with up to two operands, as plain words. No request is all zeros.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Request(u64, u64, u64);

impl Request {
    #[inline(always)]
    fn new(node: &Node) -> Self {
        let (family, detail) = match node.kind {
            Kind::Binary(op) => (0, op as u32),
            Kind::Extract { low, bits } => (1, low << 8 | bits),
            Kind::SignExtend(bits) => (2, bits),
            Kind::Concat(bits) => (3, bits),
            _ => unreachable!("only these are rewritten through the cache"),
        };
        Self::of(family, detail, node.operands[0], node.operands[1])
    }

    #[inline(always)]
    fn of(family: u32, detail: u32, a: Value, b: Value) -> Self {
        let word = |operand| match operand {
            Value::Known(word) => (0, word),
            Value::Term(term) => (1, TermId::index(term) as u64),
        };
        let ((a_tag, a), (b_tag, b)) = (word(a), word(b));
        Self(u64::from(detail << 5 | family << 2 | a_tag << 1 | b_tag), a, b)
    }

    #[inline(always)]
    fn slot(self) -> usize {
        let mixed = self.1.wrapping_mul(GOLDEN).rotate_left(32) ^ self.2 ^ self.0 << 24;
        (mixed.wrapping_mul(GOLDEN) >> (64 - RECENT.ilog2())) as usize
    }
}

#[derive(Clone)]
pub(super) struct Table {
    pub entries: Rc<[u64]>,
    range: Range,
    hash: u64,
}

#[derive(Default)]
pub struct Terms {
    pub(super) terms: Vec<Term>,
    pub(super) free: Vec<TermId>,
    pub(super) interned: HashTable<TermId>,
    pub(super) inputs: Vec<(TermId, Domain, u64)>,
    pub(super) tables: Vec<Option<Table>>,
    pub(super) free_tables: Vec<TableId>,
    pub(super) table_ids: HashMap<Rc<[u64]>, TableId>,
    /// Loops ask for the same terms on path after path, so most rewriting can be skipped.
    pub(super) recent: Vec<(Request, Value)>,
    /// Terms and table entries made since the last collection.
    pub(super) made: usize,
    visits: Cell<u64>,
    /// The rewrites that are under way.
    nested: u32,
    /// Lazy values made so far.
    pub(super) lazy: u64,
    pub(super) has_floats: bool,
}

impl Terms {
    /// `ordinal` and the domain are what tell the input from others, in a structural hash and on
    /// another machine. Its id would not do: that depends on which paths were explored before.
    pub fn new_input(&mut self, domain: Domain, ordinal: u64) -> InputId {
        let input = InputId(self.inputs.len() as u32);
        let node = Node::unary(Kind::Input(input), Value::ZERO);
        let term = self.insert(
            node,
            FixedState::default().hash_one((domain, ordinal)),
            Range::of_domain(domain),
        );
        self.inputs.push((term, domain, ordinal));
        input
    }

    pub fn ordinal(&self, input: InputId) -> u64 {
        self.inputs[input.index()].2
    }

    /// This one and those that were made after it, as the bytes of a stream are.
    pub fn inputs_from(&self, first: InputId) -> impl Iterator<Item = InputId> {
        (first.0..self.inputs.len() as u32).map(InputId)
    }

    /// Whether every path has the input from the start. Those come first, and count down.
    pub fn is_declared(&self, input: InputId) -> bool {
        self.ordinal(input) == !(input.index() as u64)
    }

    pub fn declared(&self) -> impl Iterator<Item = InputId> {
        (0..self.inputs.len() as u32).map(InputId).take_while(|&input| self.is_declared(input))
    }

    pub fn find_input(&self, domain: Domain, ordinal: u64) -> Option<TermId> {
        self.interned
            .find(FixedState::default().hash_one((domain, ordinal)), |&term| {
                self.as_input(term)
                    .is_some_and(|input| self.inputs[input.index()] == (term, domain, ordinal))
            })
            .copied()
    }

    #[inline]
    pub fn input(&self, input: InputId) -> TermId {
        self.inputs[input.index()].0
    }

    pub fn domain(&self, input: InputId) -> Domain {
        self.inputs[input.index()].1
    }

    /// How many nodes walks over large terms have visited, at about 15 ns each.
    pub fn visits(&self) -> u64 {
        self.visits.get()
    }

    pub fn note_visits(&self, count: usize) {
        self.visits.update(|visits| visits + count as u64);
    }

    /// One more than the highest id in use.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.terms.len()
    }

    #[inline]
    pub fn node(&self, term: TermId) -> &Node {
        &self.terms[term.index()].node
    }

    #[inline]
    pub fn as_input(&self, term: TermId) -> Option<InputId> {
        match self.node(term).kind {
            Kind::Input(input) => Some(input),
            _ => None,
        }
    }

    /// Bounds that hold on every path.
    #[inline]
    pub fn range(&self, value: Value) -> Range {
        match value {
            Value::Known(value) => Range::exactly(value),
            Value::Term(term) => self.terms[term.index()].range,
        }
    }

    pub fn structural_hash(&self, value: Value) -> u64 {
        match value {
            Value::Known(value) => value,
            Value::Term(term) => self.terms[term.index()].hash,
        }
    }

    /// The number of nodes when written out as a tree, up to 65,535.
    #[inline]
    pub fn size(&self, term: TermId) -> usize {
        self.terms[term.index()].size.into()
    }

    #[inline]
    pub fn is_too_deep(&self, term: TermId) -> bool {
        self.terms[term.index()].depth > DEEPEST
    }

    pub fn inputs_of(&self, term: TermId) -> Inputs {
        if let Some(inputs) = &self.terms[term.index()].inputs {
            return Inputs::from_slice(inputs);
        }
        let mut found = Inputs::new();
        let (mut seen, mut work) = (HashSet::new(), vec![term]);
        while let Some(term) = work.pop() {
            match &self.terms[term.index()].inputs {
                Some(inputs) => found.extend_from_slice(inputs),
                None => work.extend(self.node(term).children().filter(|&c| seen.insert(c))),
            }
        }
        self.note_visits(2 * seen.len());
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Every term under `roots` once, operands first. It does not look inside a leaf.
    pub fn postorder(
        &self,
        roots: impl IntoIterator<Item = TermId>,
        is_leaf: impl Fn(TermId) -> bool,
    ) -> Vec<TermId> {
        let (mut order, mut seen) = (Vec::new(), HashSet::new());
        let mut work: Vec<(TermId, bool)> = roots.into_iter().map(|root| (root, false)).collect();
        while let Some((term, expanded)) = work.pop() {
            if expanded {
                order.push(term);
            } else if !is_leaf(term) && seen.insert(term) {
                work.push((term, true));
                work.extend(self.node(term).children().map(|child| (child, false)));
            }
        }
        // Each node goes through a hash table here, and through another in the caller.
        self.note_visits(8 * order.len());
        order
    }

    pub fn table(&self, table: TableId) -> &[u64] {
        &self.table_info(table).entries
    }

    fn table_info(&self, table: TableId) -> &Table {
        self.tables[table.0 as usize].as_ref().expect("a live term keeps its table")
    }

    /// `entries[index]`, or 0 past the end.
    pub fn lookup(&mut self, index: Value, entries: &[u64]) -> Value {
        if let Value::Known(index) = index {
            return Value::Known(entries.get(index as usize).copied().unwrap_or(0));
        }
        let table = match self.table_ids.get(entries) {
            Some(&table) => table,
            None => self.new_table(entries),
        };
        self.intern(Node::unary(Kind::Lookup(table), index))
    }

    fn new_table(&mut self, entries: &[u64]) -> TableId {
        let ranges = entries.iter().map(|&entry| Range::exactly(entry));
        let table = Table {
            entries: entries.into(),
            range: ranges.reduce(Range::join).unwrap_or(Range::exactly(0)),
            hash: FixedState::default().hash_one(entries),
        };
        let id = self.free_tables.pop().unwrap_or_else(|| {
            self.tables.push(None);
            TableId(self.tables.len() as u32 - 1)
        });
        self.made += entries.len() / 16;
        self.table_ids.insert(table.entries.clone(), id);
        self.tables[id.0 as usize] = Some(table);
        id
    }

    /// The range of `node`, given its operands'.
    pub fn range_of(&self, node: &Node, operands: [Range; 3]) -> Range {
        match node.kind {
            Kind::Lookup(table) => {
                let Table { entries, range, .. } = self.table_info(table);
                match operands[0].single() {
                    Some(index) => Range::exactly(self.apply(node.kind, [index, 0, 0])),
                    None if operands[0].high < entries.len() as u64 => *range,
                    None => range.join(Range::exactly(0)),
                }
            }
            kind => Range::of(kind, operands),
        }
    }

    fn hash_of(&self, node: &Node) -> u64 {
        let operands = node.operands.map(|operand| self.structural_hash(operand));
        match node.kind {
            Kind::Lookup(table) => {
                FixedState::default().hash_one((self.table_info(table).hash, operands))
            }
            kind => FixedState::default().hash_one((kind, operands)),
        }
    }

    /// The term for `node` as it stands, or a constant if its range allows just one value.
    pub(super) fn intern(&mut self, node: Node) -> Value {
        let hash = self.hash_of(&node);
        if let Some(&term) = self.interned.find(hash, |&term| *self.node(term) == node) {
            return Value::Term(term);
        }
        let range = self.range_of(&node, node.operands.map(|operand| self.range(operand)));
        match range.single() {
            Some(value) => Value::Known(value),
            None => Value::Term(self.insert(node, hash, range)),
        }
    }

    fn insert(&mut self, node: Node, hash: u64, range: Range) -> TermId {
        let children = || node.children().map(|child| &self.terms[child.index()]);
        let size = children().fold(1, |size: u16, child| size.saturating_add(child.size));
        let depth = children().map(|child| child.depth + 1).max().unwrap_or(0);
        let inputs = match node.kind {
            Kind::Input(input) => Some(smallvec![input]),
            _ => {
                children().try_fold(Inputs::new(), |all, child| union(all, child.inputs.as_ref()?))
            }
        };
        let is_lazy = node.kind == Kind::Lazy || children().any(|child| child.is_lazy);
        let term = Term { node, range, hash, size, depth, is_lazy, inputs };
        let id = match self.free.pop() {
            Some(id) => {
                self.terms[id.index()] = term;
                id
            }
            None => {
                self.terms.push(term);
                TermId(self.terms.len() as u32 - 1)
            }
        };
        self.made += 1;
        self.interned.insert_unique(hash, id, |id| self.terms[id.index()].hash);
        id
    }

    /// Folds or rewrites `node`, unless that was done lately.
    #[inline(always)]
    fn make(&mut self, node: Node, rewrite: impl FnOnce(&mut Self) -> Value) -> Value {
        if let [Value::Known(a), Value::Known(b), Value::Known(c)] = node.operands {
            return Value::Known(self.apply(node.kind, [a, b, c]));
        }
        self.recall(Request::new(&node)).unwrap_or_else(|| self.make_anew(node, rewrite))
    }

    #[inline(always)]
    fn recall(&self, request: Request) -> Option<Value> {
        match self.recent.get(request.slot()) {
            Some((asked, value)) if *asked == request => Some(*value),
            _ => None,
        }
    }

    #[inline]
    fn remember(&mut self, request: Request, work: impl FnOnce(&mut Self) -> Value) -> Value {
        let value = work(self);
        self.recent.resize(RECENT, (Request::default(), Value::ZERO));
        self.recent[request.slot()] = (request, value);
        value
    }

    /// [`isa::alu`], with one look into the cache for all its nodes.
    #[inline(always)]
    pub fn alu(&mut self, op: Alu, a: Value, b: Value) -> Value {
        self.recall(Request::of(4, op as u32, a, b)).unwrap_or_else(|| self.alu_anew(op, a, b))
    }

    #[inline(never)]
    fn alu_anew(&mut self, op: Alu, a: Value, b: Value) -> Value {
        match (a, b) {
            (Value::Known(a), Value::Known(b)) => Value::Known(isa::alu(&mut Concrete, op, a, b)),
            _ => self.remember(Request::of(4, op as u32, a, b), |terms| isa::alu(terms, op, a, b)),
        }
    }

    /// The same for [`isa::condition`].
    #[inline(always)]
    pub fn condition(&mut self, cond: Cond, a: Value, b: Value) -> Value {
        if let (Value::Known(a), Value::Known(b)) = (a, b) {
            return Value::Known(isa::condition(&mut Concrete, cond, a, b));
        }
        let request = Request::of(5, cond as u32, a, b);
        self.recall(request)
            .unwrap_or_else(|| self.remember(request, |it| isa::condition(it, cond, a, b)))
    }

    #[inline(never)]
    fn make_anew(&mut self, node: Node, rewrite: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.nested == MOST_NESTED {
            return self.intern(node);
        }
        self.nested += 1;
        let value = self.remember(Request::new(&node), rewrite);
        self.nested -= 1;
        value
    }

    /// `high << bits | low`, where `low` fits in `bits` bits.
    pub fn concat(&mut self, high: Value, low: Value, bits: u32) -> Value {
        let node = Node { kind: Kind::Concat(bits), operands: [high, low, Value::ZERO] };
        self.make(node, |terms| terms.rewrite_concat(high, low, bits))
    }

    /// An operation of `kind` on other operands.
    pub fn rebuild(&mut self, kind: Kind, [a, b, c]: [Value; 3]) -> Value {
        match kind {
            Kind::Input(input) => Value::Term(self.input(input)),
            Kind::Binary(op) => self.binary(op, a, b),
            Kind::Extract { low, bits } => self.extract(a, low, bits),
            Kind::SignExtend(bits) => self.sign_extend(a, bits),
            Kind::Concat(bits) => {
                let low = self.extract(b, 0, bits);
                self.concat(a, low, bits)
            }
            Kind::Select => self.select(a, b, c),
            Kind::Float(_) | Kind::FloatFlags(_) => self.float_node(kind, [a, b, c]),
            Kind::Lazy => self.intern(Node { kind, operands: [a, b, c] }),
            Kind::Lookup(table) => self.lookup(a, &self.table_info(table).entries.clone()),
        }
    }

    /// `roots`, with the second of each pair in place of the first.
    pub fn substitute(&mut self, roots: &[TermId], pairs: &[(Value, Value)]) -> Vec<Value> {
        let mut new: HashMap<Value, Value> = pairs.iter().copied().collect();
        for term in self.postorder(roots.iter().copied(), |it| new.contains_key(&Value::Term(it))) {
            let Node { kind, operands: old } = *self.node(term);
            let operands = old.map(|operand| new.get(&operand).copied().unwrap_or(operand));
            let value =
                if operands == old { Value::Term(term) } else { self.rebuild(kind, operands) };
            new.insert(Value::Term(term), value);
        }
        roots.iter().map(|&root| new[&Value::Term(root)]).collect()
    }

    /// The operands of `value`, if it is a term with this operation.
    #[inline]
    pub fn operands(&self, value: Value, op: BinaryOp) -> Option<(Value, Value)> {
        let node = self.node(value.term()?);
        (node.kind == Kind::Binary(op)).then_some((node.operands[0], node.operands[1]))
    }

    /// Like [`Terms::operands`], when the second operand is a constant.
    #[inline]
    pub fn with_constant(&self, value: Value, op: BinaryOp) -> Option<(Value, u64)> {
        let (a, b) = self.operands(value, op)?;
        Some((a, b.known()?))
    }

    pub(super) fn shape(&self, value: Value) -> Option<(Kind, [Value; 3])> {
        let node = self.node(value.term()?);
        Some((node.kind, node.operands))
    }

    /// The operands of a commutative operation in their canonical order, a constant last.
    pub(super) fn sorted(&self, a: Value, b: Value) -> (Value, Value) {
        let key = |value: Value| (value.known().is_some(), self.structural_hash(value));
        if key(a) <= key(b) { (a, b) } else { (b, a) }
    }
}

fn union(mut all: Inputs, more: &Inputs) -> Option<Inputs> {
    for &input in more {
        if let Err(at) = all.binary_search(&input) {
            if all.len() == all.inline_size() {
                return None;
            }
            all.insert(at, input);
        }
    }
    Some(all)
}

impl Values for Terms {
    type Value = Value;

    fn constant(&mut self, value: u64) -> Value {
        Value::Known(value)
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.make(Node::binary(op, a, b), |terms| terms.rewrite_binary(op, a, b))
    }

    fn extract(&mut self, value: Value, low: u32, bits: u32) -> Value {
        let bits = bits.min(64 - low);
        if bits == 64 {
            return value;
        }
        let node = Node::unary(Kind::Extract { low, bits }, value);
        self.make(node, |terms| terms.rewrite_extract(value, low, bits))
    }

    fn sign_extend(&mut self, value: Value, bits: u32) -> Value {
        if self.range(value).signed_bits() <= bits {
            return value;
        }
        let node = Node::unary(Kind::SignExtend(bits), value);
        self.make(node, |terms| terms.rewrite_sign_extend(value, bits))
    }

    fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.rewrite_select(condition, then, otherwise)
    }
}
