//! The roles in a team, and how far the holder of each has come.

use std::fmt;
use std::ops::{Index, IndexMut};

use strum::VariantArray;

use crate::strategy::Progress;
use crate::tuning::TUNING;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    /// The prover with the techniques that the user has asked for.
    Main,
    /// A prover that never merges, in case merging is what holds the main one up.
    Hedge,
    /// A prover that prunes.
    Pruner,
    /// A prover that runs in full what the main one skips.
    Discharge,
    /// A prover that closes loops.
    Closer,
    /// A finder that gives up a hard question at once, to see what lies behind it.
    Probe,
    /// A finder that skips the calls that fork and cover nothing.
    Scout,
    /// A finder that starts from a seed.
    Seeded,
    /// The fuzzer's two halves.
    Mutator,
    Solver,
}

impl Role {
    pub const COUNT: usize = Self::VARIANTS.len();

    pub fn all() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied()
    }
}

#[derive(Clone, Default)]
pub struct Seat {
    pub progress: Progress,
    /// Of those who had the role before.
    pub earlier: Total,
    /// The most steps that one of its paths has been seen to have.
    reach: u64,
    /// The last two times that its work had doubled.
    marks: [Mark; 2],
}

#[derive(Clone, Copy, Default)]
struct Mark {
    spent: u64,
    explored: f64,
    discoveries: u64,
    reach: u64,
    /// [`Seat::expected_work`] at the time.
    forecast: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Total {
    pub spent: u64,
    pub discoveries: u64,
}

impl Seat {
    /// For the next holder of a role.
    pub fn after(before: Option<&Self>) -> Self {
        Self { earlier: before.map(Self::total).unwrap_or_default(), ..Self::default() }
    }

    pub fn update(&mut self, progress: Progress) {
        let Progress { spent, explored, depth, longest, discoveries, .. } = progress;
        self.reach = self.reach.max(depth).max(longest);
        self.progress = progress;
        if spent > 2 * self.marks[1].spent {
            self.marks[0] = self.marks[1];
            let (reach, forecast) = (self.reach, self.expected_work());
            self.marks[1] = Mark { spent, explored, discoveries, reach, forecast };
        }
    }

    /// The work that it will have needed at its end, at its recent pace. Its first pace says little:
    /// the paths that end at once have the greatest shares.
    pub fn expected_work(&self) -> f64 {
        let (Progress { spent, explored, .. }, before) = (self.progress, self.marks[0]);
        let (left, gained) = (1.0 - explored, explored - before.explored);
        match gained > 0.0 {
            true => spent as f64 + left * (spent - before.spent) as f64 / gained,
            false => f64::INFINITY,
        }
    }

    /// Whether it should have ended by now, as it seemed at half its work or less. A lopsided tree
    /// always seems nearly done.
    pub fn is_overdue(&self) -> bool {
        self.progress.spent as f64 > self.marks[0].forecast
    }

    /// Whether it has covered something while its work has at least doubled.
    pub fn is_covering(&self) -> bool {
        self.progress.discoveries > self.marks[0].discoveries
    }

    /// Whether its paths get ever longer. Those of a program with bounded loops soon stop to.
    pub fn is_deepening(&self) -> bool {
        let before = self.marks[0].reach as f64;
        before > 0.0 && self.reach as f64 > TUNING.schedule.deepening * before
    }

    pub fn total(&self) -> Total {
        let Self { progress, earlier, .. } = self;
        Total {
            spent: earlier.spent + progress.spent,
            discoveries: earlier.discoveries + progress.discoveries,
        }
    }
}

/// By role. None for one that nobody has had.
#[derive(Clone, Default)]
pub struct Seats([Option<Seat>; Role::COUNT]);

impl Seats {
    /// By all.
    pub fn spent(&self) -> u64 {
        self.0.iter().flatten().map(|seat| seat.total().spent).sum()
    }

    pub fn progress(&self, role: Role) -> Option<&Progress> {
        self[role].as_ref().map(|seat| &seat.progress)
    }
}

impl Index<Role> for Seats {
    type Output = Option<Seat>;

    fn index(&self, role: Role) -> &Self::Output {
        &self.0[role as usize]
    }
}

impl IndexMut<Role> for Seats {
    fn index_mut(&mut self, role: Role) -> &mut Self::Output {
        &mut self.0[role as usize]
    }
}

impl fmt::Display for Seats {
    /// Each one's work in millions of units, and how much of its tree it has explored.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let describe = |role| {
            let seat = self[role].as_ref()?;
            let (work, explored) = (seat.total().spent as f64 / 1e6, seat.progress.explored);
            Some(format!("{role} {work:.1}M {:.1}%", 100.0 * explored))
        };
        f.write_str(&Role::all().filter_map(describe).collect::<Vec<_>>().join(", "))
    }
}
