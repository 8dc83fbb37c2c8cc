//! One handler for each kind of entry and for each common pair, all instances of [`perform`].

use super::cursor::Cursor;
use super::{Core, Entry, FUSED, KINDS, Kind, Linkage, STRAIGHT, Threaded};
use crate::expr::Value;
use crate::isa::{self, Alu, Concrete, Reg, Size, low_mask};
use crate::machine::calls::Frame;

/// Takes the registers that are symbolic. Returns the entry that the general interpreter must do.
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

const fn pairs<const FIRST: usize>() -> Pairs {
    [instances!(pair [false, FIRST,] 0 1 2), instances!(pair [true, FIRST,] 0 1 2)]
}

static SINGLES: [[Handler; 8]; KINDS.len() / 8] =
    instances!(single [] 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);

#[rustfmt::skip]
static PAIRS: [Pairs; STRAIGHT] = [
    pairs::<0>(), pairs::<1>(), pairs::<2>(), pairs::<3>(),
    pairs::<4>(), pairs::<5>(), pairs::<6>(), pairs::<7>(),
    pairs::<8>(), pairs::<9>(), pairs::<10>(), pairs::<11>(),
    pairs::<12>(), pairs::<13>(), pairs::<14>(), pairs::<15>(),
];

pub(super) fn plain(kind: u8) -> Handler {
    SINGLES.as_flattened()[usize::from(kind)]
}

pub(super) fn fused(first: u8, second: u8, is_chained: bool) -> Option<Handler> {
    let seconds = &PAIRS.get(usize::from(first))?[usize::from(is_chained)];
    seconds.as_flattened().get(usize::from(second)).copied()
}

fn single<'a, const KIND: usize>(
    core: &mut Core,
    at: Cursor<'a>,
    mut symbolic: u64,
    code: &'a Threaded,
) -> Cursor<'a> {
    match perform::<false, KIND>(core, at, &mut symbolic, &mut 0, code) {
        Some(next) => (next.entry().handler)(core, next, symbolic, code),
        None => fall_back::<KIND>(core, at, symbolic, code),
    }
}

/// In a chained pair the result goes to the second instruction directly. Reading it back from the
/// register file would take several times as long as the operation itself.
fn pair<'a, const CHAINED: bool, const FIRST: usize, const SECOND: usize>(
    core: &mut Core,
    at: Cursor<'a>,
    mut symbolic: u64,
    code: &'a Threaded,
) -> Cursor<'a> {
    let mut result = 0;
    let Some(at) = perform::<false, FIRST>(core, at, &mut symbolic, &mut result, code) else {
        return fall_back::<FIRST>(core, at, symbolic, code);
    };
    match perform::<CHAINED, SECOND>(core, at, &mut symbolic, &mut result, code) {
        Some(next) => (next.entry().handler)(core, next, symbolic, code),
        None => fall_back::<SECOND>(core, at, symbolic, code),
    }
}

/// Moving a term needs no solver, and neither does a first write. Anything else leaves.
#[cold]
#[inline(never)]
fn fall_back<'a, const KIND: usize>(
    core: &mut Core,
    at: Cursor<'a>,
    symbolic: u64,
    code: &'a Threaded,
) -> Cursor<'a> {
    core.hart.symbolic = symbolic;
    if move_value(const { KINDS[KIND] }, core, at.entry()).is_none() {
        return at;
    }
    // SAFETY: the kinds that `move_value` accepts fall through.
    let next = unsafe { at.next() };
    (next.entry().handler)(core, next, core.hart.symbolic, code)
}

#[inline(always)]
fn move_value(kind: Kind, Core { hart, memory, .. }: &mut Core, entry: &Entry) -> Option<()> {
    let address = || Some(hart.get(entry.rs1).known()?.wrapping_add(entry.word));
    let result = match kind {
        Kind::Store(size) => return memory.store_if_open(address()?, size, hart.get(entry.rs2)),
        Kind::Load(Size::Double, _) => Value::Term(memory.load_whole_term(address()?)?),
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
fn perform<'a, const CHAINED: bool, const KIND: usize>(
    core: &mut Core,
    at: Cursor<'a>,
    symbolic: &mut u64,
    latest: &mut u64,
    code: &'a Threaded,
) -> Option<Cursor<'a>> {
    let (kind, entry) = (const { KINDS[KIND] }, at.entry());
    let reads = !matches!(kind, Kind::Constant | Kind::Direct(_) | Kind::Nothing);
    if reads && entry.reads & *symbolic != 0 {
        return None;
    }
    let (a, b) = (core.hart.registers[entry.rs1.index()], core.hart.registers[entry.rs2.index()]);
    let (a, b) = match kind {
        _ if !CHAINED => (a, b),
        Kind::Store(_) => (a, *latest),
        _ => (*latest, b),
    };
    // SAFETY: the kind falls through.
    let following = kind.falls_through().then(|| unsafe { at.next() });
    let return_to = entry.word.wrapping_add(entry.length.into());
    let (result, next) = match kind {
        Kind::Alu(op) if op.divisor_bits().is_some_and(|bits| b & low_mask(bits) == 0) => {
            return None;
        }
        Kind::Alu(op) => (isa::alu(&mut Concrete, op, a, b), following),
        Kind::AluImm(op) => (isa::alu(&mut Concrete, op, a, entry.word), following),
        Kind::Constant => (entry.word, following),
        Kind::Load(size, extension) => {
            let raw = core.memory.load_fast(a.wrapping_add(entry.word), size)?;
            (isa::extend(&mut Concrete, raw, size, extension), following)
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
    (core.hart.registers[entry.rd.index()], *latest) = (result, result);
    *symbolic &= !(1 << entry.rd.index());
    next
}

/// Pays for the block that ends here, and returns the one linked to its exit.
#[inline(always)]
fn leave<'a>(core: &mut Core, at: Cursor<'a>, exit: usize) -> Option<Cursor<'a>> {
    let next = at.follow(exit)?;
    core.fuel = core.fuel.checked_sub(at.entry().count.into())?;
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
