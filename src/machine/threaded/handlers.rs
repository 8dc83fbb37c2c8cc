//! One handler for each kind of entry and for each common pair, all instances of [`perform`].

use super::cursor::Cursor;
use super::{Core, Entry, FUSED, KINDS, Kind, Linkage, STRAIGHT, Threaded};
use crate::expr::Value;
use crate::isa::{self, Alu, Concrete, Reg, Size, low_mask};
use crate::machine::calls::Frame;
use crate::machine::shadow::Tag;

/// Takes the registers that are symbolic or blurred. Returns the entry that the general interpreter must do.
pub(super) type Handler = for<'a> fn(&mut Core, Cursor<'a>, u64, &'a Threaded) -> Cursor<'a>;

/// The instances of a handler for so many rows of eight kinds.
macro_rules! instances {
    ($handler:ident $fixed:tt $($row:literal)*) => {
        [$(instances!(@row $handler $fixed $row 0 1 2 3 4 5 6 7)),*]
    };
    (@row $handler:ident $fixed:tt $row:literal $($column:literal)*) => {
        [$(instances!(@one $handler $fixed { 8 * $row + $column })),*]
    };
    (@one $handler:ident [$($fixed:tt)*] $kind:block) => {
        $handler::<$($fixed)* $kind> as Handler
    };
}

/// By whether the second takes the first's result, then by its kind.
type Pairs = [[[Handler; 8]; FUSED / 8]; 2];

/// By whether they keep shadows.
const fn pairs<const FIRST: usize>() -> [Pairs; 2] {
    [
        [
            instances!(pair [false, false, FIRST,] 0 1 2),
            instances!(pair [false, true, FIRST,] 0 1 2),
        ],
        [instances!(pair [true, false, FIRST,] 0 1 2), instances!(pair [true, true, FIRST,] 0 1 2)],
    ]
}

static SINGLES: [[[Handler; 8]; KINDS.len() / 8]; 2] = [
    instances!(single [false,] 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20),
    instances!(single [true,] 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20),
];

#[rustfmt::skip]
static PAIRS: [[Pairs; 2]; STRAIGHT] = [
    pairs::<0>(), pairs::<1>(), pairs::<2>(), pairs::<3>(),
    pairs::<4>(), pairs::<5>(), pairs::<6>(), pairs::<7>(),
    pairs::<8>(), pairs::<9>(), pairs::<10>(), pairs::<11>(),
    pairs::<12>(), pairs::<13>(), pairs::<14>(), pairs::<15>(),
];

pub(super) fn plain(kind: u8, has_shadows: bool) -> Handler {
    SINGLES[usize::from(has_shadows)].as_flattened()[usize::from(kind)]
}

pub(super) fn fused(
    [first, second]: [u8; 2],
    is_chained: bool,
    has_shadows: bool,
) -> Option<Handler> {
    let seconds =
        &PAIRS.get(usize::from(first))?[usize::from(has_shadows)][usize::from(is_chained)];
    seconds.as_flattened().get(usize::from(second)).copied()
}

fn single<'a, const SHADOWED: bool, const KIND: usize>(
    core: &mut Core,
    at: Cursor<'a>,
    mut symbolic: u64,
    code: &'a Threaded,
) -> Cursor<'a> {
    match perform::<SHADOWED, false, KIND>(core, at, &mut symbolic, &mut Default::default(), code) {
        Some(next) => (next.entry().handler)(core, next, symbolic, code),
        None => fall_back::<SHADOWED, KIND>(core, at, symbolic, code),
    }
}

/// In a chained pair the result goes to the second instruction directly. Reading it back from the
/// register file would take several times as long as the operation itself.
fn pair<'a, const SHADOWED: bool, const CHAINED: bool, const FIRST: usize, const SECOND: usize>(
    core: &mut Core,
    at: Cursor<'a>,
    mut symbolic: u64,
    code: &'a Threaded,
) -> Cursor<'a> {
    let mut result = (0, Tag::NONE);
    let Some(at) = perform::<SHADOWED, false, FIRST>(core, at, &mut symbolic, &mut result, code)
    else {
        return fall_back::<SHADOWED, FIRST>(core, at, symbolic, code);
    };
    match perform::<SHADOWED, CHAINED, SECOND>(core, at, &mut symbolic, &mut result, code) {
        Some(next) => (next.entry().handler)(core, next, symbolic, code),
        None => fall_back::<SHADOWED, SECOND>(core, at, symbolic, code),
    }
}

/// Moving a term needs no solver, and neither does a first write. Anything else leaves.
#[cold]
#[inline(never)]
fn fall_back<'a, const SHADOWED: bool, const KIND: usize>(
    core: &mut Core,
    at: Cursor<'a>,
    symbolic: u64,
    code: &'a Threaded,
) -> Cursor<'a> {
    let (kind, entry) = (const { KINDS[KIND] }, at.entry());
    let is_call = matches!(kind, Kind::Direct(Linkage::Call) | Kind::Indirect(Linkage::Call));
    if is_call && core.calls.journal(core.hart.depth) {
        return single::<SHADOWED, KIND>(core, at, symbolic, code);
    }
    core.settle(symbolic);
    if move_anything::<SHADOWED>(kind, core, entry).is_none() {
        return at;
    }
    let special = core.hart.symbolic | core.hart.blurred;
    if symbolic & entry.reads | special & entry.rd.bit() != 0 {
        code.note_awkward(entry);
    }
    // SAFETY: the kinds that `move_value` accepts fall through.
    let next = unsafe { at.next() };
    (next.entry().handler)(core, next, special, code)
}

/// A load, store or move that needs no solver and no check. It makes and moves no page.
#[inline(always)]
pub(super) fn move_anything<const SHADOWED: bool>(
    kind: Kind,
    core: &mut Core,
    entry: &Entry,
) -> Option<()> {
    if let Kind::Load(size, _) | Kind::Store(size) = kind {
        let address = core.hart.get(entry.rs1).known()?.wrapping_add(entry.word);
        core.memory.recall(address);
        if SHADOWED && core.shadows.ends_in_word(core.hart.tag(entry.rs1), address) {
            let closed = core.memory.open_word(address)?;
            let moved = move_tagged(kind, core, entry, core.hart.tag(entry.rs2));
            core.memory.close_word(address, closed);
            return moved;
        }
        // What the TLB happens to hold must leave no trace in the written bits.
        if let (false, Kind::Store(_), Value::Known(word)) =
            (SHADOWED, kind, core.hart.get(entry.rs2))
            && core.memory.store_fast(address, size, word).is_some()
        {
            return Some(());
        }
    }
    match SHADOWED {
        true => move_tagged(kind, core, entry, core.hart.tag(entry.rs2)),
        false => move_value(kind, core, entry),
    }
}

impl Core {
    /// Only `special` registers are still symbolic or blurred. The others have been overwritten.
    #[inline(always)]
    pub fn settle(&mut self, special: u64) {
        self.hart.symbolic &= special;
        self.hart.blurred &= special;
    }
}

/// [`move_value`] with shadows. `stored` is the tag of what a store stores.
#[inline(always)]
pub(super) fn move_tagged(kind: Kind, core: &mut Core, entry: &Entry, stored: Tag) -> Option<()> {
    let (first, second) = (core.hart.tag(entry.rs1), core.hart.tag(entry.rs2));
    let address = core.hart.registers[entry.rs1.index()].wrapping_add(entry.word);
    let tag = match kind {
        Kind::Store(size) if size == Size::Double || !stored.is_blur() => {
            core.admits(first, address, size)?;
            let shadow = core.shadows.of_word(stored)?;
            move_value(kind, core, entry)?;
            if size == Size::Double && stored != Tag::NONE {
                core.memory.set_shadow(address, shadow);
            }
            return Some(());
        }
        Kind::Load(size, _) => {
            core.admits(first, address, size)?;
            core.memory.loaded_tag(address, size)?
        }
        Kind::Store(_) => return None,
        _ if entry.rs1 == Reg::ZERO => second,
        _ => first,
    };
    move_value(kind, core, entry).map(|()| core.hart.set_tag(entry.rd, tag))
}

#[inline(always)]
fn move_value(kind: Kind, Core { hart, memory, .. }: &mut Core, entry: &Entry) -> Option<()> {
    let address = || Some(hart.get(entry.rs1).known()?.wrapping_add(entry.word));
    let result = match kind {
        Kind::Store(size) => return memory.store_if_open(address()?, size, hart.get(entry.rs2)),
        Kind::Load(Size::Double, _) => match memory.load_whole_term(address()?) {
            Some(term) => Value::Term(term),
            None => Value::Known(memory.load_fast(address()?, Size::Double)?),
        },
        Kind::Load(size, extension) => {
            let raw = memory.load_known_part(address()?, size)?;
            Value::Known(isa::extend(&mut Concrete, raw, size, extension))
        }
        Kind::AluImm(Alu::Add) if entry.word == 0 => hart.get(entry.rs1),
        Kind::Alu(Alu::Add) if entry.rs1 == Reg::ZERO => hart.get(entry.rs2),
        Kind::Alu(Alu::Add) if entry.rs2 == Reg::ZERO => hart.get(entry.rs1),
        _ => return None,
    };
    hart.set(entry.rd, result);
    Some(())
}

/// Executes the entry and returns the next, or returns None having changed nothing. `KIND` must be
/// the entry's own.
#[inline]
fn perform<'a, const SHADOWED: bool, const CHAINED: bool, const KIND: usize>(
    core: &mut Core,
    at: Cursor<'a>,
    symbolic: &mut u64,
    latest: &mut (u64, Tag),
    code: &'a Threaded,
) -> Option<Cursor<'a>> {
    let (kind, entry) = (const { KINDS[KIND] }, at.entry());
    let reads = !matches!(kind, Kind::Constant | Kind::Direct(_) | Kind::Nothing);
    if reads && entry.reads & *symbolic != 0 {
        return None;
    }
    let operand = |it: Reg| (core.hart.registers[it.index()], core.hart.tags[it.index()]);
    let (a, b) = (operand(entry.rs1), operand(entry.rs2));
    let ((a, origin), (b, second)) = match kind {
        _ if !CHAINED => (a, b),
        Kind::Store(_) => (a, *latest),
        _ => (*latest, b),
    };
    let [by_first, by_second] = const { KINDS[KIND].may_relate() };
    if (by_first && core.cells.may_hold(a)) || (by_second && core.cells.may_hold(b)) {
        return None;
    }
    // SAFETY: the kind falls through.
    let following = const { KINDS[KIND].falls_through() }.then(|| unsafe { at.next() });
    let return_to = entry.word.wrapping_add(entry.length.into());
    let mut tag = match kind {
        Kind::Alu(op) if SHADOWED => core.shadows.derive(op, [origin, second], [a, b]),
        Kind::AluImm(op) if SHADOWED => {
            core.shadows.derive(op, [origin, Tag::NONE], [a, entry.word])
        }
        _ => Tag::NONE,
    };
    let (result, next) = match kind {
        Kind::Alu(op) if op.divisor_bits().is_some_and(|bits| b & low_mask(bits) == 0) => {
            return None;
        }
        Kind::Alu(op) => (isa::alu(&mut Concrete, op, a, b), following),
        Kind::AluImm(op) => (isa::alu(&mut Concrete, op, a, entry.word), following),
        Kind::Constant => (entry.word, following),
        Kind::Load(size, extension) => {
            let address = a.wrapping_add(entry.word);
            let raw;
            (raw, tag) = match SHADOWED {
                true => core
                    .admits(origin, address, size)
                    .and(core.memory.load_tagged(address, size))?,
                false => (core.memory.load_fast(address, size)?, tag),
            };
            (isa::extend(&mut Concrete, raw, size, extension), following)
        }
        Kind::Store(size) if SHADOWED => {
            let address = a.wrapping_add(entry.word);
            core.admits(origin, address, size)?;
            return core.memory.store_tagged(address, size, b, second).and(following);
        }
        Kind::Store(size) => {
            return core.memory.store_fast(a.wrapping_add(entry.word), size, b).and(following);
        }
        Kind::Branch(cond) if isa::condition(&mut Concrete, cond, a, b) == 0 => {
            return leave(core, at, 0).inspect(|_| core.hart.go_straight());
        }
        Kind::Branch(_) => return leave(core, at, 1).inspect(|_| core.hart.turn(entry.word)),
        Kind::Direct(Linkage::Call) => (return_to, Some(call(core, at, *symbolic, return_to)?)),
        Kind::Direct(_) => return leave(core, at, 0),
        Kind::Indirect(linkage) => {
            let target = a.wrapping_add_signed(entry.offset.into()) & !1;
            let next = code.jump(target)?;
            // The link is not followed, but it says that the block is covered.
            match linkage {
                Linkage::None => leave(core, at, 0)?,
                Linkage::Call => call(core, at, *symbolic, return_to)?,
                Linkage::Return if core.hart.depth <= core.floor => return None,
                Linkage::Return if core.calls.expected(core.hart.depth)? != target => return None,
                Linkage::Return => leave(core, at, 0).inspect(|_| core.hart.depth -= 1)?,
            };
            core.hart.turn(target);
            if linkage != Linkage::Call {
                return Some(next);
            }
            (return_to, Some(next))
        }
        Kind::Nothing => return following,
        Kind::Defer => return None,
    };
    (core.hart.registers[entry.rd.index()], *latest) = (result, (result, tag));
    if SHADOWED {
        core.hart.tags[entry.rd.index()] = tag;
    }
    *symbolic &= !(1 << entry.rd.index());
    next
}

/// Pays for the block that ends here, and returns the one linked to its exit.
#[inline(always)]
fn leave<'a>(core: &mut Core, at: Cursor<'a>, exit: usize) -> Option<Cursor<'a>> {
    let next = at.follow(exit)?;
    core.fuel = core.fuel.checked_sub(at.entry().count.into())?;
    at.entry().warm();
    Some(next)
}

#[inline(always)]
fn call<'a>(core: &mut Core, at: Cursor<'a>, symbolic: u64, return_to: u64) -> Option<Cursor<'a>> {
    if symbolic >> Reg::SP.index() & 1 == 1 {
        return None;
    }
    let frame =
        Frame { return_to, sp: core.hart.registers[Reg::SP.index()], length: at.entry().length };
    // A frame above the depth means nothing, so this is no effect yet.
    core.calls.put_fast(core.hart.depth, frame)?;
    leave(core, at, 0).inspect(|_| core.hart.depth += 1)
}
