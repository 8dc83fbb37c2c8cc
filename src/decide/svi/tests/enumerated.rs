//! Every operation against plain enumeration at 8 bits.

use fastrand::Rng;

use super::{Set, assert_well_formed, every_rule, on_byte};

/// The slow twin of a set: one flag for each byte.
#[derive(Clone, Copy, PartialEq)]
struct Flags([bool; 256]);

impl Flags {
    fn has(&self, x: u8) -> bool {
        self.0[usize::from(x)]
    }

    fn members(&self) -> impl Iterator<Item = u8> + Clone {
        (0..=255).filter(|&x| self.has(x))
    }
}

fn flags(members: impl IntoIterator<Item = u8>) -> Flags {
    let mut flags = Flags([false; 256]);
    members.into_iter().for_each(|x| flags.0[usize::from(x)] = true);
    flags
}

fn walk(low: u8, high: u8, stride: u8) -> impl Iterator<Item = u8> {
    (0..=high.wrapping_sub(low)).step_by(stride.max(1).into()).map(move |x| low.wrapping_add(x))
}

fn holds_exactly(set: &Set<8>, expected: impl IntoIterator<Item = u8>) -> bool {
    assert_well_formed(set);
    flags(set.values().map(|x| x as u8)) == flags(expected)
}

/// One wrapped interval, several overlaid, or scattered values.
fn any_set(rng: &mut Rng) -> (Set<8>, Flags) {
    let mut interval = || {
        let (low, span) = (rng.u8(..), rng.u8(..) >> rng.u8(..8).saturating_sub(3));
        let stride = [1, 1, 1 << rng.u8(..8), rng.u8(..8), rng.u8(..)][rng.usize(..5)];
        (low, low.wrapping_add(span), stride)
    };
    let parts = [interval(), interval(), interval()];
    let members = match rng.u8(..16) {
        0 => flags(0..=255),
        1 => flags((0..rng.u8(..40)).map(|_| rng.u8(..))),
        2..6 => flags(parts.into_iter().flat_map(|(low, high, stride)| walk(low, high, stride))),
        _ => {
            let (low, high, stride) = parts[0];
            let set = Set::strided(low.into(), high.into(), stride.into());
            return (set, flags(walk(low, high, stride)));
        }
    };
    (Set::from_sorted(members.members().map(u64::from)), members)
}

#[test]
fn a_strided_set_holds_what_a_walk_visits() {
    for (low, high) in (0..=255).flat_map(|low| (0..=255).map(move |high| (low, high))) {
        for stride in [0, 1, 2, 7, 100, 255] {
            let set = Set::strided(low.into(), high.into(), stride.into());
            assert!(holds_exactly(&set, walk(low, high, stride)), "{low} {high} {stride}");
        }
    }
}

#[test]
fn queries_and_cuts_agree_with_enumeration() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..40_000 {
        let ((set, members), (other, others)) = (any_set(&mut rng), any_set(&mut rng));
        let (a, b) = (rng.u8(..), rng.u8(..));
        let list: Vec<u64> = members.members().map(u64::from).collect();
        assert_eq!(set.values().collect::<Vec<_>>(), list);
        assert_eq!((set.count(), set.is_empty()), (list.len() as u64, list.is_empty()));
        assert_eq!(set.as_single(), (list.len() == 1).then(|| list[0]));
        if let (Some(&min), Some(&max)) = (list.first(), list.last()) {
            assert_eq!((set.min(), set.max()), (min, max));
        }
        assert_eq!(set.contains(a.into()), members.has(a));
        assert_eq!(set.at_least(a.into()), list.iter().copied().find(|&x| x >= a.into()));
        assert_eq!(set.at_most(a.into()), list.iter().copied().rfind(|&x| x <= a.into()));

        let inside = walk(a, b, 1).filter(|&x| members.has(x));
        assert!(holds_exactly(&set.within(a.into(), b.into()), inside), "{set:?} {a} {b}");
        assert!(holds_exactly(&set.without(a.into()), members.members().filter(|&x| x != a)));
        let both = members.members().filter(|&x| others.has(x));
        assert_eq!(set.overlaps(&other), both.clone().next().is_some());
        assert!(holds_exactly(&set.intersect(&other), both), "{set:?} {other:?}");
    }
}

#[test]
fn a_rule_computes_what_byte_arithmetic_does() {
    for rule in (0..256).flat_map(|k| every_rule(k, k as u32)) {
        for x in 0..=255 {
            assert_eq!(rule.apply::<8>(x.into()), u64::from(on_byte(rule, x)), "{rule:?} {x}");
        }
    }
}

/// Any set of bytes fits in the limit on intervals, so no rule has a reason to decline.
#[test]
fn every_rule_is_exact_in_both_directions() {
    let mut rng = Rng::with_seed(2);
    for rule in (0..256).flat_map(|k| every_rule(k, k as u32 % 10)) {
        for _ in 0..80 {
            let ((set, members), (allowed, wanted)) = (any_set(&mut rng), any_set(&mut rng));
            let results = members.members().map(|x| on_byte(rule, x));
            let image = set.forward(rule);
            assert!(image.is_some_and(|image| holds_exactly(&image, results)), "{rule:?} {set:?}");
            let kept = members.members().filter(|&x| wanted.has(on_byte(rule, x)));
            let found = set.backward(rule, &allowed);
            let exact = found.is_some_and(|found| holds_exactly(&found, kept));
            assert!(exact, "{rule:?} {set:?} {allowed:?}");
        }
    }
}

#[test]
fn the_pieces_of_a_sum_are_known_beforehand() {
    let sixteens = Set::<64>::strided(0, 160, 16);
    for (last_digit, pieces) in [(0, 1), (9, 11), (15, 1)] {
        let digits = Set::strided(0, last_digit, 1);
        assert_eq!(sixteens.pieces_of_sum(&digits), pieces);
        assert_eq!(sixteens.sum(&digits).unwrap().intervals().len() as u64, pieces);
    }
}

#[test]
fn sums_and_differences_are_exact() {
    let mut rng = Rng::with_seed(3);
    let mut answered = 0;
    for _ in 0..20_000 {
        let ((left, xs), (right, ys)) = (any_set(&mut rng), any_set(&mut rng));
        let ys: Vec<u8> = ys.members().collect();
        let pairs = xs.members().flat_map(|x| ys.iter().map(move |&y| (x, y)));
        if let Some(sum) = left.sum(&right) {
            let expected = pairs.clone().map(|(x, y)| x.wrapping_add(y));
            assert!(holds_exactly(&sum, expected), "{left:?} + {right:?}");
            answered += 1;
        }
        if let Some(difference) = left.difference(&right) {
            let expected = pairs.map(|(x, y)| x.wrapping_sub(y));
            assert!(holds_exactly(&difference, expected), "{left:?} - {right:?}");
        }
    }
    assert!(answered > 10_000, "{answered}");
}
