//! The strategies on one piece of work. They explore the same inputs, each on a machine of its own,
//! and do what the [scheduler](super::schedule) says.

use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use super::ledger::Standing;
use super::proof::Proofs;
use super::schedule::{self, Left, Role, Seat, Seats, Situation, Turn};
use crate::config::{Choosing, Merge, Prune, Search, Switch};
use crate::engine::{Error, Shared, Unfinished};
use crate::machine::Reason;
use crate::os::Input;
use crate::strategy::fuzz::{Exchange, Mutator, Solver};
use crate::strategy::{Finder, Method, Proof, Prover, Settled, Strategy, Tally, Work};
use crate::technique::loops::Closer;
use crate::tuning::TUNING;

/// A strategy with its authority.
enum Member<'a> {
    Exhaustive(Box<Prover<'a>>),
    FindingsOnly(Box<dyn Strategy + 'a>),
}

impl<'a> Member<'a> {
    fn strategy(&mut self) -> &mut (dyn Strategy + 'a) {
        match self {
            Self::Exhaustive(prover) => &mut **prover,
            Self::FindingsOnly(strategy) => &mut **strategy,
        }
    }

    fn retire(self) -> Result<(), Error> {
        match self {
            Self::Exhaustive(prover) => prover.retire(),
            Self::FindingsOnly(strategy) => strategy.retire(),
        }
    }
}

pub struct Team<'a> {
    shared: &'a Shared,
    work: &'a Work,
    thread: usize,
    /// By role.
    members: [Option<Member<'a>>; Role::COUNT],
    seats: Seats,
    situation: Situation,
    /// The seeds that have had no worker yet.
    seeds: &'a [Input],
    exchange: Exchange,
    /// Of the members that are gone.
    retired: Tally,
    /// Another prover than the main one, if its account of the work is the one that counts.
    winner: Option<Role>,
    proofs: Proofs<'a>,
    /// The latest turn, so that the log need not repeat it.
    logged: Option<(Turn, &'static str)>,
}

/// Whether every exploration that comes to such a path leaves it, and so would a concrete run.
fn is_inevitable(reason: &Reason) -> bool {
    !matches!(
        reason,
        Reason::SolverTimeout
            | Reason::Concretized(_)
            | Reason::Unconfirmed(_)
            | Reason::TermDepth
            | Reason::MaxMemory
            | Reason::MaxTime
            | Reason::Skipped
            | Reason::Layout
    )
}

fn left(unfinished: &Unfinished) -> Left {
    let is_sampled = |reason: &Reason| !is_inevitable(reason) && *reason != Reason::Skipped;
    Left {
        has_skipped: unfinished.contains_key(&Reason::Skipped),
        has_sampled: unfinished.keys().any(is_sampled),
    }
}

impl<'a> Team<'a> {
    /// With no prover. It is the whole of `fuzz`, and follows an exploration that has left inputs.
    pub fn fuzzing(
        shared: &'a Shared,
        proof: &'a OnceLock<Proof>,
        work: &'a Work,
        thread: usize,
    ) -> Self {
        let (job, config) = (&shared.job, &shared.job.config);
        let (asked, is_on) = (&config.techniques, |switch| switch == Switch::On);
        let situation = Situation {
            is_fuzz: job.is_fuzz(),
            may_hedge: asked.merge == Merge::Dynamic,
            may_prune: match asked.prune {
                Prune::Auto => true,
                // The main prover then does.
                Prune::On => config.search != Search::Dfs,
                Prune::Off => false,
            },
            may_discharge: is_on(asked.skip.discharging),
            may_close: is_on(asked.loops) && Closer::can_keep(job.launch.checks),
            may_fuzz: is_on(asked.fuzzing),
            may_solve: config.may_solve(),
            is_merge_named: asked.is_merge_named,
            is_prune_named: asked.prune == Prune::On,
            is_skip_named: asked.skip.choosing == Choosing::Always,
            is_depth_first: config.search == Search::Dfs,
            is_stressed: job.sitting.stress_team,
            has_deadline: job.sitting.max_time.is_some(),
            left: left(&shared.book().unfinished),
            ..Situation::default()
        };
        let (members, seats, exchange, retired, winner, logged) = Default::default();
        let seeds = &[];
        Self {
            shared,
            work,
            thread,
            members,
            seats,
            situation,
            seeds,
            exchange,
            retired,
            winner,
            proofs: Proofs::new(proof),
            logged,
        }
    }

    pub fn exploring(
        shared: &'a Shared,
        proof: &'a OnceLock<Proof>,
        work: &'a Work,
        thread: usize,
    ) -> Result<Self, Error> {
        let mut team = Self::fuzzing(shared, proof, work, thread);
        if work.conditions.is_everything() {
            team.seeds = &shared.job.seeds;
        }
        team.start(Role::Main)?;
        Ok(team)
    }

    fn prover(&self, role: Role) -> Option<&Prover<'a>> {
        match &self.members[role as usize] {
            Some(Member::Exhaustive(prover)) => Some(prover),
            _ => None,
        }
    }

    fn prover_mut(&mut self, role: Role) -> Option<&mut Prover<'a>> {
        match &mut self.members[role as usize] {
            Some(Member::Exhaustive(prover)) => Some(prover),
            _ => None,
        }
    }

    fn recruit(&mut self, role: Role) -> Result<Member<'a>, Error> {
        let (shared, work, exchange) = (self.shared, self.work, self.exchange.clone());
        let draw = shared.job.config.seed ^ (self.thread << 32 | self.seeds.len()) as u64;
        let prover = |method, seed| {
            Prover::new(shared, work, method, seed).map(|it| Member::Exhaustive(Box::new(it)))
        };
        Ok(Member::FindingsOnly(match role {
            Role::Main => {
                let is_short = self.seeds.first().is_some_and(|seed| !Finder::is_long(seed));
                let seed = is_short.then(|| self.seeds.split_off_first()).flatten();
                return prover(Method::AsAsked, seed.cloned());
            }
            Role::Hedge => return prover(Method::Unmerged, None),
            Role::Pruner => return prover(Method::Pruned, None),
            Role::Discharge => return prover(Method::Unskipped, None),
            Role::Closer => return prover(Method::Inductive, None),
            Role::Probe => Box::new(Finder::probe(shared, work)?),
            Role::Scout => {
                let selector = self.prover_mut(Role::Main).and_then(Prover::selector);
                let chosen = selector.map(|it| it.take_chosen()).unwrap_or_default();
                Box::new(Finder::scout(shared, work, &chosen)?)
            }
            Role::Seeded => {
                let seed = self.seeds.split_off_first().expect("a seed was waiting");
                Box::new(Finder::seeded(shared, seed.clone(), draw)?)
            }
            Role::Mutator => Box::new(Mutator::new(shared, exchange, self.thread)?),
            Role::Solver => Box::new(Solver::new(shared, exchange, draw)),
        }))
    }

    /// In place of any that has the role.
    fn start(&mut self, role: Role) -> Result<(), Error> {
        self.dismiss(role)?;
        let mut member = self.recruit(role)?;
        self.seats[role] = Some(Seat::after(self.seats[role].as_ref()));
        self.seats[role].iter_mut().for_each(|seat| seat.update(member.strategy().progress()));
        self.members[role as usize] = Some(member);
        Ok(())
    }

    /// Its seat stays taken, by one who is not busy.
    fn dismiss(&mut self, role: Role) -> Result<(), Error> {
        let Some(mut member) = self.members[role as usize].take() else { return Ok(()) };
        self.seats[role].iter_mut().for_each(|seat| seat.progress.is_busy = false);
        self.retired += &member.strategy().report();
        member.retire()
    }

    fn observe(&mut self) {
        for (role, member) in Role::all().zip(&mut self.members) {
            if let (Some(seat), Some(member)) = (&mut self.seats[role], member) {
                seat.update(member.strategy().progress());
            }
        }
        if let Some(main) = self.prover_mut(Role::Main) {
            let has_new_calls = main.selector().is_some_and(|selector| selector.has_news());
            self.situation.left = left(main.account().unfinished());
            self.situation.has_new_calls = has_new_calls;
        }
        self.situation.has_seeds = !self.seeds.is_empty();
        let book = self.shared.book();
        self.situation.has_findings = !book.findings.is_empty();
        self.situation.is_input_unread = book.reads.is_empty();
        self.situation.is_crowded = self.shared.is_crowded.load(Ordering::Relaxed);
    }

    /// Does the next thing. False if there is none.
    pub fn take_turn(&mut self) -> Result<bool, Error> {
        let goes_on = self.winner.is_none() && !self.shared.is_stopped() && self.act()?;
        if !goes_on {
            self.proofs.conclude(self.shared);
        }
        Ok(goes_on)
    }

    fn act(&mut self) -> Result<bool, Error> {
        self.observe();
        self.proofs.update(self.shared, self.seats.spent());
        if self.proofs.get().is_some() {
            return Ok(false);
        }
        let (turn, why) = schedule::next(&self.situation, &self.seats);
        if self.logged.replace((turn, why)) != Some((turn, why))
            && self.members.iter().any(Option::is_some)
        {
            tracing::debug!(target: "turns", "{turn}: {why} ({})", self.seats);
        }
        match turn {
            Turn::Start(role) => self.start(role)?,
            Turn::Dismiss(role) => self.dismiss(role)?,
            Turn::Run(role) => self.run(role)?,
            Turn::Done => return Ok(false),
        }
        Ok(true)
    }

    fn run(&mut self, role: Role) -> Result<(), Error> {
        let (shared, sitting) = (self.shared, &self.shared.job.sitting);
        let strategy = self.members[role as usize].as_mut().expect("it is busy").strategy();
        let is_stepwise = sitting.stress_team || sitting.split_at.is_some();
        let until = strategy.spent() + if is_stepwise { 0 } else { TUNING.schedule.turn };
        loop {
            strategy.advance()?;
            if !strategy.is_busy() || strategy.spent() >= until || shared.wants_attention() {
                break;
            }
        }
        let needed = strategy.needed_calls();
        if let Some(selector) = self.prover_mut(Role::Main).and_then(Prover::selector) {
            needed.into_iter().for_each(|entry| selector.note_needed(entry));
        }
        if let Some(Member::Exhaustive(prover)) = &self.members[role as usize] {
            self.proofs.take_from(prover, self.seats.spent());
        }
        let is_rival = !matches!(role, Role::Main | Role::Closer);
        let settled = self.prover(role).filter(|_| is_rival).and_then(Prover::settle);
        if settled.is_some_and(|it| it.unfinished().keys().all(is_inevitable)) {
            tracing::debug!(target: "turns", "{role} has accounted for every input first");
            self.winner = Some(role);
        }
        Ok(())
    }

    /// The prover whose open paths stand for the work: the one that has come furthest.
    fn leader(&self) -> Role {
        let account = |role| self.prover(role).map(Prover::account);
        match (self.winner, account(Role::Main), account(Role::Hedge)) {
            (Some(winner), ..) => winner,
            (_, Some(main), Some(hedge))
                if main.open() > 0
                    && hedge.open() > 0
                    && hedge.unfinished().keys().all(is_inevitable)
                    && hedge.explored() > main.explored().max(TUNING.schedule.worth_keeping) =>
            {
                Role::Hedge
            }
            _ => Role::Main,
        }
    }

    pub fn open(&self) -> u64 {
        self.prover(self.leader()).map_or(0, |leader| leader.account().open())
    }

    /// Gives away what is to be explored again, and some more if a thread has no work.
    pub fn hand_over(&mut self, mut give: impl FnMut(Work)) {
        self.prover_mut(Role::Main).into_iter().flat_map(Prover::take_retries).for_each(&mut give);
        if self.shared.is_work_wanted.load(Ordering::Relaxed) && self.open() > 0 {
            self.prover_mut(self.leader()).and_then(Prover::spare).into_iter().for_each(give);
        }
    }

    /// Provers walk the same paths again, so the count of paths is that of one of them.
    pub fn standing(&mut self) -> Standing {
        let mut standing = Standing { tally: self.retired.clone(), ..Standing::default() };
        self.members.iter_mut().flatten().for_each(|it| standing.tally += &it.strategy().report());
        if let Some(leader) = self.prover(self.leader()) {
            standing.open = leader.account().open();
            standing.unfinished = leader.account().unfinished().clone();
            let rivals = [Role::Main, Role::Hedge].into_iter().filter(|_| standing.open > 0);
            let counts = rivals.filter_map(|role| self.prover(role)).map(Prover::paths);
            standing.tally.work.paths = counts.fold(leader.paths(), u64::max);
            standing.ahead = standing.tally.work.paths - leader.paths();
        }
        if self.proofs.get().is_some() {
            standing = Standing { tally: standing.tally, ..Standing::default() };
        }
        standing
    }

    /// All that is yet to be explored.
    pub fn remaining(&mut self) -> Vec<Work> {
        self.prover_mut(self.leader()).map_or(Vec::new(), Prover::remaining)
    }

    pub fn settle(&self) -> Option<Settled> {
        match self.proofs.get() {
            Some(proof) => Some(proof.settle()),
            None => self.prover(self.leader())?.settle(),
        }
    }

    pub fn disband(self) -> Result<(), Error> {
        self.members.into_iter().rev().flatten().try_for_each(Member::retire)
    }
}
