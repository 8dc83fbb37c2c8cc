//! When to finish subtrees depth first.
//!
//! Hopping about the tree finds bugs sooner, but a path then costs up to six times as much: each hop
//! undoes and redoes a branch, and each waiting path is classed. Where every path is going to be
//! walked, the order gains nothing. So once nothing new is covered, a worker *dives*: it takes a path
//! from its searcher, finishes all below it, and takes the next. It goes on for as long as subtrees
//! do end, and is ever slower to try again where they do not. If the whole tree has no end in sight,
//! paths with a [distinction](crate::engine::Note::distinction) get up to half of the time.

use crate::tuning::TUNING;

/// How a worker stands. Each number only grows.
#[derive(Clone, Copy, Default)]
pub struct Gauge {
    pub spent: u64,
    pub discoveries: u64,
    /// The subtrees that dives have finished.
    pub subtrees: u64,
    /// See [`Account::explored`](crate::engine::Account::explored).
    pub explored: f64,
    /// Whether the searcher has a path with a distinction.
    pub has_promoted: bool,
}

#[derive(Default)]
pub struct Diver {
    /// While it dives: how it stood at the dive's start, or when the tree's end was last in sight.
    start: Option<Gauge>,
    /// How long the latest dive has taken from then on, if it was broken off for having no end.
    length: u64,
    /// When it last saw a discovery, a dive's start, or a sign that the dive will end.
    seen: Gauge,
    /// The work at which the next dive starts.
    next: u64,
    /// How many dives in a row have been mostly in vain.
    failures: u32,
    /// Whether it starts and ends dives all the time, so that a small program tests them too.
    is_stressed: bool,
}

impl Diver {
    pub fn new(is_stressed: bool) -> Self {
        Self { is_stressed, ..Self::default() }
    }

    /// Whether the worker is to dive now.
    pub fn update(&mut self, now: Gauge) -> bool {
        if self.is_stressed {
            return now.spent / TUNING.cost.switch % 8 > 1;
        }
        let tuning = &TUNING.dive;
        let (stall, patience) =
            (now.spent - self.seen.spent, tuning.patience.max(now.spent / tuning.parts));
        match self.start {
            _ if now.discoveries > self.seen.discoveries => {
                (self.start, self.seen) = (None, now);
                self.next = self.next.max(now.spent + tuning.barren * patience);
            }
            None if now.has_promoted && now.spent < self.next + self.length => {}
            None if now.spent >= self.next => {
                (self.start, self.seen, self.length) = (Some(now), now, 0);
            }
            Some(start) if now.spent > tuning.long.max(2 * start.spent) => {
                let goes_on = is_end_in_sight(start, now);
                (self.start, self.length) = (goes_on.then_some(now), now.spent - start.spent);
                self.next = now.spent + patience;
            }
            Some(_) if now.subtrees > self.seen.subtrees => self.seen = now,
            Some(_) if stall > patience && is_end_in_sight(self.seen, now) => self.seen = now,
            Some(start) if stall > patience => {
                let was_in_vain = self.seen.spent.saturating_sub(start.spent) < stall;
                self.failures =
                    if was_in_vain { (self.failures + 1).min(tuning.doublings) } else { 0 };
                (self.start, self.next) = (None, now.spent + (patience << self.failures));
            }
            _ => {}
        }
        self.start.is_some()
    }
}

/// Whether the tree has shrunk fast enough since `before` for all of it to end in time.
fn is_end_in_sight(before: Gauge, now: Gauge) -> bool {
    let (tuning, gained) = (&TUNING.dive, now.explored - before.explored);
    let horizon = tuning.horizon.max(now.spent.saturating_mul(tuning.horizon_factor)) as f64;
    // Deep in an endless tree, both the gain and what is left are lost in rounding.
    gained > 1e-12 && (1.0 - now.explored) * (now.spent - before.spent) as f64 <= gained * horizon
}

#[cfg(test)]
mod tests {
    use super::*;

    const STEP: u64 = 100_000;

    /// The share of a long run that is spent diving, if a step changes the gauge so.
    fn diving_share(step: impl Fn(&mut Gauge, bool)) -> f64 {
        let (mut diver, mut gauge, mut dives) = (Diver::default(), Gauge::default(), 0);
        for _ in 0..10_000 {
            let is_diving = diver.update(gauge);
            gauge.spent += STEP;
            step(&mut gauge, is_diving);
            dives += u32::from(is_diving);
        }
        f64::from(dives) / 10_000.0
    }

    #[test]
    fn it_dives_while_subtrees_end_or_shrink_fast_enough() {
        assert!(diving_share(|gauge, dives| gauge.subtrees += u64::from(dives)) > 0.85);
        assert!(diving_share(|gauge, _| gauge.explored += 1e-4) > 0.99);
    }

    #[test]
    fn promoted_paths_get_a_part_of_the_time_unless_the_end_is_in_sight() {
        let share = |pace: f64| {
            diving_share(move |gauge, dives| {
                gauge.subtrees += u64::from(dives);
                (gauge.explored, gauge.has_promoted) = (gauge.explored + pace, true);
            })
        };
        assert!((0.4..0.8).contains(&share(1e-9)));
        assert!(share(1e-4) > 0.99);
    }

    #[test]
    fn an_endless_subtree_takes_little_of_the_time() {
        assert!(diving_share(|_, _| {}) < 0.1);
        assert!(diving_share(|gauge, _| gauge.explored += 1e-9) < 0.1);
    }

    #[test]
    fn it_does_not_dive_while_the_searcher_covers_new_code() {
        let share = diving_share(|gauge, _| {
            gauge.subtrees += 1;
            gauge.discoveries = gauge.spent / (2 * STEP);
        });
        assert!(share < 0.001);
    }
}
