//! The scheduler on made-up strategies.

use super::*;

const MILLION: u64 = 1_000_000;

fn automatic() -> Situation {
    let [may_hedge, may_prune, may_discharge, may_fuzz] = [true; 4];
    Situation { may_hedge, may_prune, may_discharge, may_fuzz, ..Situation::default() }
}

/// A strategy that forks every 5,000 steps, and is through its tree after `total` of them.
fn walker(spent: u64, total: u64) -> Progress {
    let (forks, explored) = (spent / 5000, (spent as f64 / total as f64).min(1.0));
    Progress { spent, is_busy: spent < total, forks, explored, ..Progress::default() }
}

/// One that merges every fork again, and so has one path until its end.
fn merger(spent: u64, total: u64) -> Progress {
    Progress { merges: spent / 5000, explored: 0.0, ..walker(spent, total) }
}

/// One that gets nowhere.
fn idler(spent: u64) -> Progress {
    Progress { spent, is_busy: true, barren: spent, ..Progress::default() }
}

struct Play {
    seats: Seats,
    total: u64,
}

impl Play {
    /// Takes turns until a prover ends, the scheduler is done, or `most` work is spent. `model` says
    /// how a role stands after so much work of its own.
    fn new(
        situation: &Situation,
        first: Option<Role>,
        most: u64,
        model: impl Fn(Role, u64) -> Progress,
    ) -> Self {
        let (mut seats, mut total) = (Seats::default(), 0);
        let mut turn = first.map_or_else(|| next(situation, &seats).0, Turn::Start);
        while total < most {
            let (role, spent) = match turn {
                Turn::Start(role) => (role, 0),
                Turn::Run(role) => {
                    let before = seats.progress(role).unwrap();
                    assert!(before.is_busy, "{role} has nothing to do");
                    total += TUNING.schedule.turn;
                    (role, before.spent + TUNING.schedule.turn)
                }
                Turn::Dismiss(_) | Turn::Done => break,
            };
            let progress = model(role, spent);
            seats[role].get_or_insert_default().update(progress);
            if !progress.is_busy && matches!(role, Role::Hedge | Role::Pruner | Role::Discharge) {
                break;
            }
            turn = next(situation, &seats).0;
        }
        Self { seats, total }
    }

    fn exploring(situation: &Situation, model: impl Fn(Role, u64) -> Progress) -> Self {
        Self::new(situation, Some(Role::Main), 4000 * MILLION, model)
    }

    fn share(&self, role: Role) -> f64 {
        self.seats.progress(role).map_or(0.0, |it| it.spent as f64 / self.total as f64)
    }
}

#[test]
fn a_short_run_has_one_strategy() {
    let play = Play::exploring(&automatic(), |_, spent| walker(spent, MILLION / 2));
    assert_eq!(play.share(Role::Main), 1.0);
}

#[test]
fn with_every_technique_off_nothing_joins() {
    let play = Play::exploring(&Situation::default(), |_, spent| merger(spent, 500 * MILLION));
    assert_eq!(play.share(Role::Main), 1.0);
}

#[test]
fn merging_that_never_ends_adds_a_part_to_plain_exploration() {
    for needed in [20, 200, 2000].map(|work| work * MILLION) {
        let play = Play::exploring(&automatic(), |role, spent| match role {
            Role::Main => merger(spent, u64::MAX),
            Role::Hedge => walker(spent, needed),
            _ => idler(spent),
        });
        assert!(!play.seats.progress(Role::Hedge).unwrap().is_busy);
        // Its head start, a sixth of what the hedge needs, and the small shares of two others.
        let most = 4 * MILLION + needed * 125 / 100;
        assert!(play.total < most, "{} for {needed}", play.total);
    }
}

#[test]
fn plain_exploration_that_never_ends_adds_a_part_to_merging() {
    for needed in [5, 20, 200].map(|work| work * MILLION) {
        let play = Play::exploring(&automatic(), |role, spent| match role {
            Role::Main => merger(spent, needed),
            Role::Hedge => walker(spent, u64::MAX),
            _ => idler(spent),
        });
        assert!((play.total as f64) < 1.5 * needed as f64, "{} for {needed}", play.total);
    }
}

#[test]
fn no_strategy_starves_in_a_run_that_gets_nowhere() {
    let play = Play::exploring(&automatic(), |role, spent| match role {
        Role::Main => merger(spent, u64::MAX),
        _ => idler(spent),
    });
    assert!(play.share(Role::Main) > 0.35 && play.share(Role::Hedge) > 0.35);
    assert!((0.01..0.1).contains(&play.share(Role::Pruner)));
    assert!((0.05..0.2).contains(&play.share(Role::Mutator)));
}

#[test]
fn merging_that_leaves_most_paths_apart_gets_little() {
    let play = Play::exploring(&automatic(), |role, spent| match role {
        Role::Main => Progress { merges: 1, explored: 0.0, ..walker(spent, u64::MAX) },
        _ => idler(spent),
    });
    assert!((0.05..0.2).contains(&play.share(Role::Main)));
}

#[test]
fn merging_that_leaves_most_paths_apart_gets_more_while_it_is_ahead() {
    let share = |needed: u64| {
        let play = Play::exploring(&automatic(), |role, spent| match role {
            Role::Main => Progress { merges: 1, ..walker(spent, needed * MILLION) },
            Role::Hedge => walker(spent, 1000 * MILLION),
            _ => idler(spent),
        });
        play.share(Role::Main)
    };
    assert!(share(50) > 0.6 && share(2000) < 0.15);
}

#[test]
fn a_pruner_that_saves_paths_gets_most_of_the_time() {
    let play = Play::exploring(&automatic(), |role, spent| match role {
        Role::Pruner => Progress { accounted: spent as f64, ..walker(spent, 100 * MILLION) },
        _ => walker(spent, u64::MAX),
    });
    assert!(play.share(Role::Pruner) > 0.6);
}

#[test]
fn a_pruner_gets_little_while_the_paths_still_cover_new_code() {
    let play = Play::exploring(&automatic(), |role, spent| match role {
        Role::Pruner => Progress { accounted: spent as f64, ..walker(spent, u64::MAX) },
        _ => Progress { discoveries: spent / MILLION, ..walker(spent, u64::MAX) },
    });
    assert!((0.1..0.25).contains(&play.share(Role::Pruner)));
}

#[test]
fn closing_loops_gets_a_good_part_of_a_long_run_only_while_it_may_prove_something() {
    let share = |closer: fn(Progress) -> Progress| {
        let model = |role, spent| match role {
            Role::Closer => closer(idler(spent)),
            _ => Progress { forks: 1, ..idler(spent) },
        };
        Play::exploring(&Situation { may_close: true, ..automatic() }, model).share(Role::Closer)
    };
    assert!(share(|it| Progress { loops: 1, ..it }) > 0.25);
    assert!((0.01..0.05).contains(&share(|it| it)));
    assert_eq!(share(|it| Progress { loops: 1, has_given_up: true, ..it }), 0.0);
}

#[test]
fn the_closer_joins_early_only_if_the_paths_get_ever_longer() {
    let share = |longest: fn(u64) -> u64| {
        let model = |_, spent| Progress { longest: longest(spent), ..walker(spent, 80 * MILLION) };
        Play::exploring(&Situation { may_close: true, ..Situation::default() }, model)
            .share(Role::Closer)
    };
    assert!(share(|spent| spent / 100) > 0.01 && share(|_| 5000) == 0.0);
}

#[test]
fn a_computation_of_some_seconds_with_no_fork_loses_little_to_the_closer() {
    let play = Play::exploring(&Situation { may_close: true, ..automatic() }, |role, spent| {
        let computing = Progress { forks: 0, depth: spent, ..walker(spent, 3000 * MILLION) };
        if role == Role::Main { computing } else { Progress { loops: 1, ..idler(spent) } }
    });
    assert!(play.share(Role::Main) > 0.9 && play.share(Role::Closer) > 0.0);
}

#[test]
fn the_fuzzer_gets_up_to_half_while_it_covers_more() {
    let play = Play::exploring(&automatic(), |role, spent| match role {
        Role::Mutator => Progress { discoveries: spent / MILLION, ..idler(spent) },
        _ => walker(spent, u64::MAX),
    });
    assert!((0.4..0.55).contains(&play.share(Role::Mutator)));
}

#[test]
fn a_fuzzer_that_covers_nothing_takes_little_of_a_long_run_that_will_end() {
    let play = Play::exploring(&automatic(), |role, spent| match role {
        Role::Main => walker(spent, 3800 * MILLION),
        _ => idler(spent),
    });
    assert!(play.share(Role::Mutator) < 0.02);
}

#[test]
fn the_fuzzer_has_its_share_of_a_run_that_always_seems_nearly_done() {
    let play = Play::new(&automatic(), Some(Role::Main), 20_000 * MILLION, |role, spent| {
        let explored = 1.0 - 1.0 / (1 + spent / MILLION) as f64;
        match role {
            Role::Main => Progress { explored, ..walker(spent, u64::MAX) },
            _ => idler(spent),
        }
    });
    assert!(play.share(Role::Mutator) > 0.15);
}

#[test]
fn an_exploration_solves_from_mutants_for_as_long_as_both_cover_something() {
    let share = |mutated, solved| {
        let situation = Situation { may_solve: true, ..automatic() };
        let play = Play::exploring(&situation, |role, spent| match role {
            Role::Mutator => Progress { discoveries: mutated, stalled: spent, ..idler(spent) },
            Role::Solver => Progress { discoveries: solved, ..idler(spent) },
            _ => idler(spent),
        });
        play.share(Role::Solver) / play.share(Role::Mutator)
    };
    assert!(share(0, 0) == 0.0 && (0.01..0.3).contains(&share(1, 0)));
    assert!((0.9..1.1).contains(&share(1, 100)));
}

#[test]
fn the_closer_has_a_try_at_paths_that_were_given_up_before_it_joined() {
    let left = Left { has_sampled: true, has_skipped: false };
    let play =
        Play::exploring(&Situation { may_close: true, left, ..automatic() }, |role, spent| {
            if role == Role::Main { walker(spent, MILLION / 2) } else { idler(spent) }
        });
    assert!(play.share(Role::Closer) > 0.5 && play.total < 20 * MILLION);
}

#[test]
fn the_fuzzer_stays_out_while_no_input_is_read() {
    let situation = Situation { is_input_unread: true, ..automatic() };
    assert_eq!(Play::exploring(&situation, |_, spent| idler(spent)).share(Role::Mutator), 0.0);
}

#[test]
fn the_fuzzer_takes_over_what_time_is_left_where_it_could_find_something() {
    let (most, left) = (1000 * MILLION, Left { has_sampled: true, has_skipped: false });
    let work = |situation| Play::new(&situation, None, most, |_, spent| idler(spent)).total;
    let timed = Situation { has_deadline: true, left, ..automatic() };
    assert_eq!(work(timed.clone()), most);
    assert_eq!(work(Situation { left: Left::default(), ..timed.clone() }), 0);
    assert_eq!(work(Situation { may_fuzz: false, ..timed.clone() }), 0);
    assert!((1..most / 10).contains(&work(Situation { has_findings: true, ..timed.clone() })));
    assert!((1..most / 10).contains(&work(Situation { has_deadline: false, ..timed })));
}

#[test]
fn solving_has_half_of_the_time_once_mutation_has_stalled() {
    let situation = Situation { is_fuzz: true, may_solve: true, ..Situation::default() };
    let share = |stalled: fn(u64) -> u64| {
        let model = |_, spent| Progress { stalled: stalled(spent), ..idler(spent) };
        Play::new(&situation, None, 500 * MILLION, model).share(Role::Solver)
    };
    assert_eq!(share(|_| 0), 0.0);
    assert!((0.45..0.55).contains(&share(|spent| spent)));
}

#[test]
fn skipped_code_is_run_for_a_while_or_for_the_time_that_is_left() {
    let model =
        |role, spent| if role == Role::Main { walker(spent, MILLION / 2) } else { idler(spent) };
    let situation =
        Situation { left: Left { has_skipped: true, has_sampled: false }, ..automatic() };
    let work = |situation| Play::new(&situation, Some(Role::Main), 100 * MILLION, model).total;
    assert!((5 * MILLION..20 * MILLION).contains(&work(situation.clone())));
    assert_eq!(work(Situation { has_deadline: true, ..situation }), 100 * MILLION);
}

#[test]
fn a_hard_question_gives_the_mutator_and_the_probe_the_next_turns() {
    let play = Play::new(&automatic(), Some(Role::Main), 400 * MILLION, |role, spent| Progress {
        is_stuck: role == Role::Main,
        ..idler(spent)
    });
    assert_eq!([Role::Mutator, Role::Probe].map(|role| play.share(role)), [0.25, 0.75]);
}

#[test]
fn when_memory_is_short_the_gambles_go_and_the_provers_stay() {
    let (situation, mut seats) = (Situation { is_crowded: true, ..automatic() }, Seats::default());
    Role::all().for_each(|role| seats[role].get_or_insert_default().update(idler(MILLION)));
    let mut dismissed = Vec::new();
    while let (Turn::Dismiss(role), _) = next(&situation, &seats) {
        seats[role].iter_mut().for_each(|seat| seat.progress.is_busy = false);
        dismissed.push(role);
    }
    let gambles = [Role::Pruner, Role::Closer, Role::Probe, Role::Scout, Role::Seeded];
    assert_eq!(dismissed, [&gambles[..], &[Role::Solver]].concat());
}
