//! The accesses of a piece that lie near one base, as in a frame or a struct, share one look into
//! the TLB. Each still tests its own word's flags.
//!
//! A group that misses, is misaligned or straddles two pages gets a page whose flags are all closed,
//! so each of its accesses is assisted.
//!
//! Only a frame's loads, of which unoptimised code largely consists, have their flags tested together.
//! If that ever fails, the next unit tests them one by one.

use super::Emitter;
use crate::isa::{Alu, Reg, Size};
use crate::machine::PAGE;
use crate::machine::memory::geometry::{FLAGS, STOPS_LOAD};
use crate::machine::threaded::Kind;

const ANCHORS: i32 = field!(context.anchors);

/// The most words that a group spans.
pub const SPAN: usize = 32;

#[derive(Clone, Copy)]
struct Member {
    entry: usize,
    /// The fields that hold the page of the group's first word, and that word's number.
    anchor: i32,
    /// From that word.
    offset: i32,
    /// Whether it is a load whose flags have been tested.
    is_cleared: bool,
}

#[derive(Default)]
pub struct Groups {
    members: Vec<Member>,
    count: i32,
    /// The anchor that is in `rcx` and `rdx`.
    in_hand: Option<i32>,
}

impl Groups {
    /// `rcx` or `rdx` is about to change.
    pub fn put_down(&mut self) {
        self.in_hand = None;
    }

    pub fn is_in_hand(&self) -> bool {
        self.in_hand.is_some()
    }

    pub fn is_cleared(&self, entry: usize) -> bool {
        self.member(entry).is_some_and(|member| member.is_cleared)
    }

    fn member(&self, entry: usize) -> Option<Member> {
        self.members.iter().find(|member| member.entry == entry).copied()
    }
}

struct Access {
    entry: usize,
    /// From the base as it is at the first access.
    offset: i64,
    size: Size,
}

impl Emitter<'_> {
    /// If the current access has a group, puts its page in `rcx` and the number of its first word
    /// in `rdx`, and returns the access's offset from there.
    pub(super) fn take_group(&mut self, base: Reg) -> Option<i32> {
        if self.known.groups.member(self.at).is_none() {
            let (first, accesses) = self.group(base)?;
            self.anchor(base, first, &accesses);
        }
        let Member { anchor, offset, .. } = self.known.groups.member(self.at)?;
        if self.known.groups.in_hand.replace(anchor) != Some(anchor) {
            x64!(self ; mov rcx, [rbp + anchor] ; mov rdx, [rbp + anchor + 8]);
        }
        Some(offset)
    }

    /// The accesses from here on that go through `base`, while that only moves by constants.
    fn accesses(&self, base: Reg) -> Vec<Access> {
        let (mut accesses, mut moved) = (Vec::new(), 0);
        for entry in self.at..self.end {
            let Some(insn) = self.region.instruction(entry) else { break };
            let kind = self.region.code.threaded.kind(entry);
            if let Kind::Load(size, _) | Kind::Store(size) = kind
                && insn.rs1 == base
                && self.known.groups.member(entry).is_none()
            {
                accesses.push(Access { entry, offset: moved + insn.imm, size });
            }
            match kind {
                _ if insn.rd != base => {}
                Kind::AluImm(Alu::Add) if insn.rs1 == base => moved += insn.imm,
                _ => break,
            }
        }
        accesses
    }

    /// The current access and those that can share with it, and the offset of their first word.
    fn group(&self, base: Reg) -> Option<(i64, Vec<Access>)> {
        let mut accesses = self.accesses(base);
        let own = accesses.first()?.offset;
        // Where words begin is a guess, which the code then tests.
        let is_frame = base == Reg::SP || (base == Reg::S0 && own < 0);
        let word = accesses.iter().find(|it| it.size == Size::Double).map(|it| it.offset);
        let boundary = word.or(is_frame.then_some(0))?;
        let word_of = |offset: i64| offset - (offset - boundary).rem_euclid(8);
        let (mut first, mut last) = (word_of(own), word_of(own));
        accesses.retain(|Access { offset, size, .. }| {
            let wider = (first.min(word_of(*offset)), last.max(word_of(*offset)));
            let is_aligned = (offset - boundary) % size.bytes() as i64 == 0;
            let fits = is_aligned && wider.1 - wider.0 < 8 * SPAN as i64;
            (first, last) = if fits { wider } else { (first, last) };
            fits
        });
        (accesses.len() > 1 && accesses[0].entry == self.at).then_some((first, accesses))
    }

    /// The entries of the loads among `accesses` that nothing from here on can give a term.
    fn plain_loads(&self, accesses: &[Access]) -> Vec<usize> {
        let threaded = &self.region.code.threaded;
        let is_load = |at: usize| matches!(threaded.kind(at), Kind::Load(..));
        let may_store_term =
            |at: usize| matches!(threaded.kind(at), Kind::Store(_)) && threaded.is_awkward(at);
        let end = (self.at..self.end).find(|&at| may_store_term(at)).unwrap_or(self.end);
        let entries = accesses.iter().map(|access| access.entry);
        entries.filter(|&at| at < end && is_load(at) && !threaded.is_awkward(at)).collect()
    }

    fn anchor(&mut self, base: Reg, first: i64, accesses: &[Access]) {
        let is_hopeful =
            matches!(base, Reg::SP | Reg::S0) && !self.region.code.threaded.is_awkward(self.at);
        let cleared = if is_hopeful { self.plain_loads(accesses) } else { Vec::new() };
        let groups = &mut self.known.groups;
        let anchor = ANCHORS + 16 * groups.count;
        let member = |&Access { entry, offset, .. }: &Access| Member {
            entry,
            anchor,
            offset: (offset - first) as i32,
            is_cleared: cleared.contains(&entry),
        };
        groups.count += 1;
        groups.members.extend(accesses.iter().map(member));
        let last_word = accesses.iter().map(|it| member(it).offset / 8).max().unwrap_or(0);
        let (found, closed) = (self.label(), self.routines.closed);
        let miss = self.aside(move |it| {
            x64!(it ; lea rcx, [=>closed] ; sub rcx, FLAGS ; xor edx, edx ; jmp =>found);
        });
        self.address(base, first);
        self.translate(Size::Double, miss);
        if last_word > 0 {
            x64!(self ; cmp edx, PAGE as i32 / 8 - last_word ; jae =>miss);
        }
        x64!(self ; =>found ; mov [rbp + anchor], rcx ; mov [rbp + anchor + 8], rdx);
        self.known.groups.in_hand = Some(anchor);
        let mut stops = vec![0; last_word as usize + 1];
        for member in accesses.iter().map(member).filter(|member| member.is_cleared) {
            stops[member.offset as usize / 8] = STOPS_LOAD;
        }
        self.clear_words(&mut stops);
    }

    /// Leaves if any word of the group in hand has any of its `stops`. One test serves four words.
    fn clear_words(&mut self, stops: &mut [u8]) {
        let (mut awkward, leave) = (None, self.routines.leave);
        while let Some(word) = stops.iter().position(|&flags| flags != 0) {
            let awkward =
                *awkward.get_or_insert_with(|| self.assist(self.routines.note_awkward, leave));
            let word = stops.len().checked_sub(4).map_or(word, |last| word.min(last));
            let at = FLAGS + word as i32;
            match stops[word..].first_chunk_mut().map(std::mem::take) {
                Some(four) => x64!(self ; test DWORD [rcx + rdx + at], i32::from_le_bytes(four)),
                None => {
                    x64!(self ; test BYTE [rcx + rdx + at], std::mem::take(&mut stops[word]) as i8)
                }
            }
            x64!(self ; jnz =>awkward);
        }
    }
}
