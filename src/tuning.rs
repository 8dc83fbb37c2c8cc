//! Every heuristic's number, with its reason.
//!
//! None of them bears on what is correct: each trades time or memory for something else. The
//! limits that users can meet, and facts about formats or hardware, are where they are used.
//!
//! *Work* is counted in units of about 4 ns, and *effort* in the units of
//! [`Solver::effort`](crate::decide::Solver::effort). Neither depends on the clock.

use std::time::Duration;

macro_rules! table {
    ($($(#[$about:meta])* $group:ident: $Group:ident {
        $($(#[$reason:meta])+ $name:ident: $type:ty = $value:expr,)*
    })*) => {
        pub struct Tuning {
            $($(#[$about])* pub $group: $Group,)*
        }

        $($(#[$about])* pub struct $Group {
            $($(#[$reason])+ pub $name: $type,)*
        })*

        pub const TUNING: Tuning = Tuning { $($group: $Group { $($name: $value,)* },)* };
    };
}

table! {
    /// The work that each kind of operation counts as. The figures are from timing the benchmarks.
    cost: Cost {
        /// Loading the program into a new guest.
        start: u64 = 200_000,
        /// So many instructions on the fast path are one unit. Most of them are compiled.
        steps_per_unit: u64 = 3,
        /// An instruction of a mutant, whose runs are too short and too varied for that.
        fuzzed_step: u64 = 1,
        /// Entering the interpreter, beyond the instructions that it then runs.
        run: u64 = 1000,
        /// An instruction while other paths wait to be merged with this one.
        observed_step: u64 = 12,
        /// An instruction that pruning logs.
        followed_step: u64 = 40,
        /// Making and filing one of its records.
        record: u64 = 3000,
        /// Each word of a record that a state is compared with.
        compared_word: u64 = 6,
        /// A step of the may-write analysis.
        abstract_step: u64 = 30,
        /// A question that `known` or `svi` answers.
        set_query: u64 = 100,
        /// Any other question, beyond its effort.
        query: u64 = 500,
        /// Going to a path elsewhere in the tree.
        switch: u64 = 3000,
        /// Each node on the way there. It tells only where paths are thousands of forks long.
        node: u64 = 40,
        /// Each word that is undone on the way, with one that is redone.
        undone_word: u64 = 3,
        /// Decoding an instruction again, after the way has led past the loading of a library.
        forgotten_instruction: u64 = 40,
        /// A system call.
        system_call: u64 = 400,
        /// The call of a model.
        model: u64 = 60,
        /// A merge, or its refusal.
        meeting: u64 = 4000,
        /// A stop at the head of a loop.
        loop_head: u64 = 8000,
        /// Each word of memory that is looked at there.
        sketched_word: u64 = 250,
        /// One unit of effort.
        solver_effort: u64 = 1000,
        /// A second of waiting for Boolector.
        second: u64 = 200_000_000,
    }

    /// Whose turn it is. A share is of the work of the provers that walk the paths.
    schedule: Schedule {
        /// A turn is long enough to warm the caches, and short beside any run that has a team.
        turn: u64 = 200_000,
        /// Most small programs are done within this, and so pay for no second strategy.
        head_start: u64 = 1_000_000,
        /// Merging has this much to itself, if it keeps the paths few.
        tame_start: u64 = 3_000_000,
        /// The same if the user has named it: enough for an easy question to the SMT solver too.
        named_start: u64 = 7_000_000,
        /// Its share for each merge that it has made for each path that it has left open.
        tame: f64 = 0.5,
        /// The most of that. Merging that keeps the paths few is likely to be far ahead.
        tame_ratio: f64 = 4.0,
        /// Past this much it is likely to be stuck in the solver, and has no more than the hedge.
        tame_work: u64 = 400_000_000,
        /// Its share if it leaves most paths apart, or is not expected to finish first.
        wild_share: f64 = 1.0 / 8.0,
        /// Its share while it has got further than the hedge with that.
        leading_share: f64 = 1.0 / 3.0,
        /// The pruner joins after so much, since following a program's start-up is dear.
        prune_start: u64 = 12_000_000,
        /// What the pruner has before it must save something.
        prune_trial: u64 = 300_000,
        /// Its share for each time that it accounts for paths as fast as walking them does. It is
        /// low since its paths, being deep, are the cheap ones.
        prune_share: f64 = 1.0 / 4.0,
        /// Its greatest share. The bugs may lie far from where it digs.
        most_prune_share: f64 = 3.0,
        /// The same while merging keeps the paths few, and so saves at least as many, or while the
        /// paths still cover new code.
        tame_prune_share: f64 = 1.0 / 4.0,
        /// The scout joins after so much.
        scout_start: u64 = 20_000_000,
        /// The mutator joins after so much.
        fuzz_start: u64 = 80_000_000,
        /// It may spend so many times what its latest discovery took.
        fuzz_credit: u64 = 4,
        /// Past this much, about ten seconds, the paths may never end, and bugs are all there is to get.
        late_fuzz: f64 = 2.5e9,
        /// Its least share from then on, unless their end is in sight.
        late_fuzz_share: f64 = 1.0 / 4.0,
        /// What a strategy with a small share gets before a hard question is asked again.
        stuck_trial: u64 = 100_000_000,
        /// The closer joins after so much, if the paths get ever longer.
        close_start: u64 = 20_000_000,
        /// Most proofs of a single loop take less than this.
        close_trial: f64 = 12e6,
        /// The closer's share until it has had that.
        close_trial_share: f64 = 1.0 / 8.0,
        /// Past this much, about half a second, it is then likely that they have no end.
        long_run: f64 = 100e6,
        /// If they do not get longer, the closer waits so many times as long for all that.
        shallow_delay: f64 = 10.0,
        /// They do if the longest has grown so much while the work has at least doubled.
        deepening: f64 = 1.25,
        /// Its share of the work from then on, if it has met a loop that it can work on.
        close_share: f64 = 1.0,
        /// The same while no path has forked or drawn a value.
        lone_close_share: f64 = 1.0 / 32.0,
        /// How long the others may go on after its proof, to make tests of what it has covered.
        after_proof: u64 = 100_000_000,
        /// Below so many forks, there is nothing for pruning to save.
        few_forks: u64 = 64,
        /// The share of a strategy that does not pay.
        idle_share: f64 = 1.0 / 64.0,
        /// What a finder earns each time that it covers something.
        reward: u64 = 2_000_000,
        /// The most that the fuzzer's halves earn so. A small program has few things to cover.
        most_reward: u64 = 20_000_000,
        /// What a scout has before it must cover something.
        scout_trial: u64 = 2_000_000,
        /// Merging is worth finishing if it is expected to need this part of what the hedge will.
        hedged: f64 = 1.0 / 6.0,
        /// How much of its tree a hedge must have finished, for a checkpoint to give up the merged
        /// paths.
        worth_keeping: f64 = 1.0 / 1024.0,
        /// What a seed gets while others wait.
        seed: u64 = 100_000_000,
        /// What a probe gets before the hard question is asked again: a few of its own.
        probe: u64 = 400_000_000,
        /// Its share after that.
        probe_share: f64 = 1.0 / 4.0,
        /// What a discharge may spend beyond twice what the chopped paths did.
        discharge: u64 = 10_000_000,
        /// Its share while they run. The user has said where the time should go.
        discharge_share: f64 = 1.0 / 8.0,
        /// How long the fuzzer goes on in vain after an exploration, unless there is time to use.
        last_trial: u64 = 40_000_000,
        /// Under `RVASE_STRESS_TEAM`, enough for any strategy to finish first now and then.
        stressed_share: f64 = 4.0,
    }

    /// How long the SMT solver may keep other strategies waiting.
    patience: Patience {
        /// For one question of a gamble, and at first for one of a prover's. Easy ones take
        /// milliseconds.
        first: Duration = Duration::from_secs(1),
        /// For one question of the probe, which is there to get past them.
        probe: Duration = Duration::from_millis(250),
        /// For one question of the closer, which asks dozens in one go.
        induction: Duration = Duration::from_millis(500),
        /// What others may do before a merged path first calls the SMT solver.
        first_call: u64 = 500_000,
        /// The effort after which it pauses, and waits for them again.
        allowance: u64 = 2000,
        /// Or one of so many parts of all its effort, since a question climbs the ladder again.
        allowance_parts: u64 = 4,
    }

    /// One worker's loop.
    worker: Worker {
        /// How many instructions a path runs before the searcher is asked again.
        slice: u64 = 100_000,
        /// How often a resumed worker starts on another of its stored paths, lest the open ones be
        /// endless.
        slices_per_start: u64 = 8,
        /// With so many open paths it starts on none.
        crowded_frontier: u64 = 1 << 14,
        /// How many boxes of resumed states are kept for later forks.
        spare_states: usize = 8,
        /// So many forks are each put down to their place, which takes a backtrace.
        counted_forks: u64 = 1024,
        /// After that one in so many is. It is prime, so that it keeps step with no loop.
        fork_sample: u64 = 61,
        /// How many inputs are replayed for one place before the rest count as unconfirmed.
        replays: u64 = 8,
        /// So much work earns one more: some ten times what a replay takes.
        work_per_replay: u64 = 20_000_000,
        /// How many bytes of values a replay may draw past those that it has. A finding's has them all.
        missing_values: usize = 1 << 16,
        /// How much further than its path an input is run, in the hope that it ends.
        test_steps: u64 = 20_000_000,
        /// How many inputs are tried to make a crash input plainer.
        minimising_runs: u64 = 450,
        /// How many instructions they may take in all: about a second.
        minimising_steps: u64 = 300_000_000,
    }

    /// Which path runs next.
    search: Search {
        /// A path makes way after so many forks, so that a loop that forks starves no other.
        forks_per_slice: u32 = 256,
        /// Or at its next fork after so much effort.
        effort_per_slice: u64 = 400,
        /// The most effort that cheap paths must pay off before a costly one runs again.
        most_debt: u64 = 2000,
        /// How often a costly path is put back before one is taken all the same.
        redraws: usize = 12,
        /// For so many turns the search keeps to one count of arguments. Another lies behind a start-up
        /// of its own, and the way there takes as long as hundreds of paths.
        stay: u64 = 2048,
        /// How often it draws for such a path.
        near_draws: usize = 64,
        /// How many classes are drawn to find one that has had few turns.
        draws: usize = 4,
        /// How many callers are searched for the user's code.
        frames: usize = 32,
        /// How far from a target it counts to finish the current function and go on in its caller.
        return_distance: u32 = 50,
    }

    /// Finishing subtrees depth first.
    dive: Dive {
        /// How long a dive goes on with no sign that it will end.
        patience: u64 = 300_000,
        /// Or one of so many parts of all work so far, if that is more.
        parts: u64 = 16,
        /// After new coverage the searcher has so many times that, to follow it up.
        barren: u64 = 2,
        /// How often the wait for the next dive doubles, while dives fail.
        doublings: u32 = 4,
        /// Past this much, a dive with no end in sight is broken off whenever the work has doubled.
        long: u64 = 50_000_000,
        /// A tree is worth finishing if that is expected to take this much: about ten seconds.
        horizon: u64 = 2_000_000_000,
        /// Or so many times the work so far.
        horizon_factor: u64 = 16,
    }

    /// Merging. Gains and losses are in work.
    merge: Merge {
        /// How many instructions a path runs while others wait for it, before they are asked
        /// whether they still do.
        slice: u64 = 10_000,
        /// What a group may spend from one merge to the next. Paths that meet later rarely fit.
        patience: u64 = 40_000,
        /// What it may spend in all, since the searcher has no say meanwhile.
        life: u64 = 20_000_000,
        /// What a fork or a merge counts against that.
        group_fork: u64 = 100,
        /// What a refusal does.
        group_refusal: u64 = 400,
        /// What a unit of effort does. It is little, since paths that are let go rarely meet again.
        group_effort: u64 = 2,
        /// How many partners are tried for one path, the nearest in the tree first.
        partners: usize = 3,
        /// How many instructions ahead a merged value may be seen to decide something.
        foresight: usize = 48,
        /// What a merge costs its place.
        merge_loss: f64 = 1500.0,
        /// What a fork saves for each path that shares it, or costs if it takes a merge apart.
        fork_gain: f64 = 500.0,
        /// What a unit of effort on a merged path costs. It is dear, since hard questions get
        /// harder.
        effort_loss: f64 = 10_000.0,
        /// What a place may lose before it is given up.
        credit: f64 = 100_000.0,
        /// The effort before any is counted: about a second. Savings come later than costs, paths
        /// that were left apart rarely meet again, and the hedge runs in the meantime.
        grace: u64 = 250_000,
        /// How many of a fork's sides are held before their merges are counted against them.
        trials: u64 = 4,
        /// How many more each merge earns it.
        trials_per_merge: u64 = 3,
        /// A fork that has run out of them is tried again at each power of two from here.
        first_retrial: u64 = 256,
    }

    /// Skipping.
    skip: Skip {
        /// The most snapshots on one path. Later calls run as they are.
        snapshots: u32 = 1 << 12,
        /// After how many calls an automatically chosen function is given up, if most are
        /// recovered.
        trials: u64 = 32,
        /// About how many abstract steps an analysis takes before it loses track.
        failed_analysis: u64 = 20_000,
        /// One fork in so many is looked at, since that takes a backtrace.
        sample: u64 = 8,
        /// How many such forks in a row, with no new coverage, make a function a choice.
        barren: u32 = 32,
        /// With a target, a call that cannot lead there needs next to no evidence.
        barren_with_target: u32 = 2,
        /// How many callers are looked at.
        callers: usize = 32,
    }

    /// The analysis of what skipped code may write. Past each number it is coarser, or gives up.
    effects: Effects {
        /// The abstract steps after which it gives up.
        fuel: u64 = 80_000,
        /// To write placeholders to more bytes than this would cost more than skipping saves.
        bytes: u64 = 256 << 10,
        /// How often a loop is unrolled: enough for one whose count is a byte.
        rounds: u32 = 300,
        /// The same for a loop that has been seen to be long, or when fuel is short.
        few_rounds: u32 = 2,
        /// For this many rounds of widening, the words that branches have compared are guesses too.
        hopeful_rounds: u32 = 4,
        /// How far past its object a pointer may be when its loop comes round.
        overshoot: u64 = 64,
        /// The most elements that are kept apart. Each join costs a step for each.
        array: usize = 32,
        /// Copies and joins of a greater overlay would take longer than the fuel accounts for.
        cells: usize = 4096,
        /// Up to this many bytes are copied with their values, or searched.
        string: u64 = 1024,
        /// How many operations a bound is passed back through.
        narrowing: u32 = 5,
        /// Up to this many addresses are read one by one: a table by a byte, and some more.
        loads: u64 = 512,
        /// Up to this many are written one by one. Each makes a cell.
        stores: u64 = 64,
    }

    /// What is read off the code.
    flow: Flow {
        /// How many instructions are searched before a place counts as live.
        liveness: usize = 600,
        /// How many instructions all the ways from a branch may have, for pruning to leave it out.
        hammock: u32 = 256,
        /// How many times a graph is rebuilt for a new target of an indirect jump.
        targets: usize = 64,
        /// How many calls deep a function is searched for a return.
        return_depth: u32 = 4,
        /// How many instructions far.
        return_search: usize = 512,
    }

    /// Pruning.
    prune: Prune {
        /// A path that passes this many points with no fork is left to the fast path.
        points_without_fork: u32 = 512,
        /// So is one that takes this many steps with no point.
        stretch: usize = 1 << 18,
        /// So is one in so many calls, since its context is a hash of them all.
        depth: usize = 256,
        /// A stretch this long gets a point at its next call, return or jump, so that a path need
        /// not run all the way to a fork, or to its end, to be matched.
        steps_per_point: usize = 512,
        /// A leaf of the index is split when it has this many records.
        leaf: usize = 4,
        /// Of records that no location tells apart, only so many of the latest are kept.
        crowded_leaf: usize = 32,
        /// A pruner that the user has not asked for has one of so many parts of the memory for
        /// pruning.
        trial_memory_parts: usize = 4,
    }

    /// The relevant search.
    sift: Sift {
        /// A worker starts on it after so much work. Until then small trees end sooner without it.
        start: u64 = 40_000_000,
        /// The same if the user has named pruning.
        named_start: u64 = 2_000_000,
        /// Samples take one of so many parts of its work at most.
        parts: u64 = 10,
        /// The most bytes of a sample's log: some 40,000 steps.
        sample: usize = 2 << 20,
        /// The steps that must be left for others, for each sample that a site has had, up to three.
        reserve: u64 = 20_000,
        /// A distinct path makes way after so many forks in a row with nothing new.
        credit: u32 = 2,
        /// The most sites, and the most relevant locations of each, since a fork reads them all.
        sites: usize = 4096,
        /// See `sites`.
        locations: usize = 256,
        /// Past so many hashes, what has been seen is forgotten.
        memory: usize = 1 << 21,
    }

    /// Closing loops.
    loops: Loops {
        /// With more words written since the first fork, each turn costs too much to compare.
        words: usize = 4096,
        /// The most calls around a loop, since they are hashed at each turn.
        calls: usize = 64,
        /// The most widenings on one path, and loops that it keeps track of.
        depth: u64 = 16,
        /// How many states of the files and descriptors are told apart at a time.
        processes: usize = 16,
        /// A loop that changes more values is filling an array.
        variables: usize = 24,
        /// Up to so many variables are compared in pairs. So many conditions are paired with a fault's.
        pairs: usize = 6,
        /// The most conditions, and claims, that invariants are guessed from.
        hints: usize = 24,
        /// The most guesses from one state. Most proofs take under ten.
        guesses: u32 = 48,
        /// After so many questions have timed out, the other invariants are dropped unasked.
        undecided: u32 = 1,
        /// The greatest coefficient of an equation. Larger ones come from a step that varies.
        coefficient: u64 = 1 << 12,
        /// When all guesses have failed, a loop is widened again after so many times the turns.
        unrolling: u64 = 8,
        /// A fault behind a widened loop is replayed if it may take under 2 to this power of turns.
        replayed_bits: u32 = 24,
        /// Once a loop has been unrolled, a replay has so many times its turns. Round counts are the
        /// likeliest to be right by chance.
        far: u64 = 419,
        /// How far past its bound the last turn of that replay may step.
        last_step: u64 = 64,
    }

    /// The fuzzer, and seeds.
    fuzz: Fuzz {
        /// The longest mutant, unless the user or a seed says otherwise.
        longest: usize = 4096,
        /// The size of the input to start from if there is no seed.
        first_input: usize = 64,
        /// After so much work with no new coverage, solving is the better bet.
        stall: u64 = 10_000_000,
        /// A run is cut off after so many steps.
        hang: u64 = 5_000_000,
        /// Or after so many times the slowest seed's. It is a hang if as many times more do not end
        /// it.
        hang_factor: u64 = 10,
        /// By how many calls the stack must have grown, for a run to be taken for a recursion and
        /// go on.
        recursion: usize = 1000,
        /// The most steps of a seed, unless the user has set a limit. An endless one must not take
        /// the run.
        seed_steps: u64 = 1 << 30,
        /// The most of a seed that an exploration will cover anyway.
        covered_seed_steps: u64 = 20_000_000,
        /// Past so many bytes, a seed is followed with few questions.
        long_seed: usize = 128,
        /// What the solver first spends on an input.
        solving: u64 = 20_000_000,
        /// And on each of its bytes.
        solving_per_byte: u64 = 50_000,
        /// That doubles each time that it has been through all inputs, so many times.
        most_doublings: u32 = 8,
        /// How many of the paths that it leaves open are run concretely.
        open_paths: usize = 2048,
        /// How many inputs an exploration passes on for each reason to give up, before ever fewer.
        leads: u64 = 32,
        /// All that it passes on may take one of so many parts of the memory.
        memory_parts: u64 = 32,
        /// The most keys from one table, and operands of comparisons from one machine.
        words: usize = 256,
        /// One of so many mutations puts such a word into an input.
        word_parts: u32 = 8,
        /// An address of fewer operations is an index, and no hash.
        hash_size: usize = 12,
        /// How many lookups are searched for keys. A checksum has one for each byte.
        lookups: usize = 16,
        /// The bytes behind a pointer that are searched for a key, or for another pointer.
        node: u64 = 48,
        /// Shorter texts come last, since most are parts of numbers.
        likely_key: usize = 4,
        /// How many inputs are drawn to find one that has had little time.
        draws: usize = 6,
        /// So many times as much goes to one that was the first to cover the user's code.
        own_weight: u64 = 4,
        /// Start-up code runs in slices of so many steps, to see where it first reads an argument.
        start_up_slice: u64 = 256,
        /// How many addresses are looked at for a text that the input is compared with.
        pointers: usize = 1 << 14,
        /// The longest such text.
        text: usize = 32,
        /// How often AFL++'s queues are read.
        sync: Duration = Duration::from_millis(500),
    }

    /// The calling thread.
    run: Run {
        /// How often budgets are looked at and progress is shown.
        tick: Duration = Duration::from_millis(20),
        /// How long threads have to stop by themselves.
        grace: Duration = Duration::from_millis(500),
        /// How long they have to write out their paths, once they have stopped.
        export: Duration = Duration::from_secs(5),
        /// What the last checkpoint takes for each open path. A run stops so much before `--max-
        /// time`.
        save_path: Duration = Duration::from_micros(2),
        /// By how many bytes, at least, threads that were told to stop may pass the memory budget.
        overrun: u64 = 32 << 20,
        /// The time between checkpoints is at least so many times what the last one took.
        checkpoint_parts: u32 = 30,
        /// A work unit gets many open paths, since the subtrees below them differ in size.
        paths_per_unit: u64 = 32,
    }

    /// The cheap layers. Past each number a layer does not know, and the next is asked.
    ladder: Ladder {
        /// Past this size of a question, a repair that fails costs more than an enumeration.
        deep: usize = 64,
        /// Past this, the size of a term as a tree says little about its size as a graph.
        large: usize = 4096,
        /// How many numbers with the wanted remainder are tried, from zero and from the witness.
        members: u64 = 32,
        /// How many nodes one derivation of a value set may visit.
        derive_nodes: u32 = 48,
        /// How many pairs of intervals a sum of two sets may take. Each digit of a number multiplies
        /// them, and the sum is derived anew for every question.
        sum_pairs: usize = 16,
        /// Or whose gaps leave so many pieces, as those of `16 * x + digit` do.
        sum_pieces: u64 = 64,
        /// How many visits of a term each interval of a sum takes as long as.
        visits_per_interval: usize = 16,
        /// How many `bounds` looks at. Below them, ranges that hold on every path stand in.
        bounds_nodes: u32 = 96,
        /// How many nodes of one operand are looked at for a sum.
        relation_nodes: u32 = 128,
        /// Larger coefficients come from hashing, not from arithmetic that is meant as such.
        coefficient: i64 = 1 << 24,
        /// How many constraints are mended before giving up.
        repair_rounds: u32 = 6,
        /// How many nodes one push may visit.
        repair_nodes: u32 = 96,
        /// The most variables of a linear problem, whose tableau is dense.
        linear_atoms: usize = 64,
        /// Only this many of the newest constraints are used.
        linear_rows: usize = 192,
        /// The most relaxations that branch and bound may try.
        relaxations: u32 = 128,
        /// How many pivots of a relaxation release the pin with the most room, before Bland's rule
        /// applies.
        greedy_pivots: u64 = 32,
        /// How many refutations and models are kept for one question, newest first.
        cached_answers: usize = 8,
        /// The cache starts afresh when it knows this many questions.
        cached_questions: usize = 1 << 15,
    }

    /// Enumeration. Its work is in operations on one value.
    small: Small {
        /// The most values of one input that a condition is evaluated on.
        values: u64 = 1 << 10,
        /// The most joint values that are enumerated or tabulated: those of two bytes.
        entries: u64 = 1 << 16,
        /// What one enumeration may cost: about one easy SMT call. Products and quotients make that
        /// call dearer, and raise the allowance.
        work: u64 = 1 << 20,
        /// What a table may cost. It is more, since it saves many questions.
        table_work: u64 = 1 << 23,
        /// Each product or quotient allows so many times as much more.
        hard_step: u64 = 4,
        /// Up to so many of them.
        hard_steps: u64 = 16,
        /// An enumeration of less than one of so many parts of the allowance is not worth staging.
        unstaged_parts: u64 = 16,
        /// About how many points are tried before the cost of the rest is estimated.
        batch: u64 = 2048,
        /// The work that takes as long as visiting a term.
        work_per_visit: u64 = 4,
        /// The most joint values for which truths are kept as bitsets.
        space_points: u64 = 1 << 10,
        /// How many such spaces are kept.
        spaces: usize = 16,
        /// How many values each may hold: 2 MiB.
        space_values: usize = 1 << 18,
    }

    /// Dynamic programming. Its work is in operations on one value.
    sweep: Sweep {
        /// The most inputs of one question.
        inputs: usize = 1 << 12,
        /// The most values of one input.
        values: u64 = 1 << 10,
        /// What looking for a row costs.
        lookup_work: usize = 8,
        /// A question may cost this times the square of its inputs, since few inputs are easy for
        /// SAT too.
        work_per_square: usize = 1 << 15,
        /// And at most this.
        work: usize = 1 << 29,
        /// Until this much is spent, the growth so far says little about the growth to come.
        first_work: usize = 1 << 20,
        /// The work that counts as one unit of effort.
        work_per_effort: usize = 1 << 11,
        /// A table may always reach this many rows. Beyond it, growth by over a half is
        /// exponential.
        few_rows: usize = 1 << 12,
    }

    /// Floating point, before it goes to Boolector as a circuit.
    floats: Floats {
        /// How often intervals go up through the terms. Each time they pass one more comparison.
        rounds: u32 = 4,
        /// The most rounds of a search. One round gains a few bits of a number.
        search_rounds: usize = 256,
        /// What it may cost, in operations on one value: less than the easiest circuit does.
        work: usize = 1 << 21,
        /// After so many rounds with no gain it starts from elsewhere.
        patience: u32 = 12,
    }

    /// Boolector.
    smt: Smt {
        /// It never frees a term, and must assign all that it has seen to find a model. So an
        /// instance is replaced once most of its terms, and so many more, have nothing to do with
        /// the question.
        spare_terms: usize = 200,
        /// How often that is looked at, since it takes a walk over the terms.
        calls_between_reviews: u32 = 16,
        /// The effort of a call.
        call: u64 = 10,
        /// Of a conflict in the SAT solver.
        conflict: u64 = 5,
        /// Of translating a term.
        new_term: u64 = 8,
        /// How many terms from earlier calls cost one unit.
        old_terms: u64 = 16,
    }

    /// Looking for a state that repeats. Steps are counted from a path's last fork.
    watchdog: Watchdog {
        /// The steps before the first look at a path that asks many questions. A loop over terms is
        /// slow, and gets slower as they grow.
        first_look: u64 = 1 << 10,
        /// How many questions those are.
        many_questions: u64 = 32,
        /// The steps before the first look at any other path.
        patience: u64 = 1 << 16,
        /// One in so many steps is taken block by block, which is far slower.
        share: u64 = 1024,
        /// The same with the `endless-loop` check on, where finding one is the point.
        share_if_checked: u64 = 128,
        /// The fewest steps of a look: a few laps of a small loop.
        shortest_look: u64 = 256,
        /// How many words of the stack are compared before all of memory is: a small frame.
        glance: u64 = 16,
        /// How often one look may read all of memory in vain.
        most_pictures: u32 = 8,
        /// How many bytes it may read however short the path is. A dynamic program has fewer.
        small_memory: u64 = 4 << 20,
        /// How many more for each step, so that reading costs less than running has.
        bytes_per_step: u64 = 16,
    }

    /// The compiling tier. *Slow work* is instructions that the threaded code has run, at about
    /// 2 ns each.
    compiler: Compiler {
        /// A block is hot once it has run so often. Start-up code mostly runs once.
        heat: u16 = 8,
        /// The slow work between looks at what is hot. A short run never gets to the first.
        pause: u64 = 100_000,
        /// And so much more for each decoded instruction, since a look goes over them all.
        look: u64 = 10,
        /// The slow work that pays for compiling one instruction. It is several times the cost,
        /// because a few more hot blocks may gain nothing.
        price: u64 = 400,
        /// It bounds a unit to some tens of MiB.
        most_instructions: usize = 1 << 17,
        /// Going to compiled code and back costs as much as it saves on so many instructions.
        toll: i32 = 12,
        /// How far good visits make up for later bad ones.
        credit: i32 = 256,
        /// A door that has run out of credit is passed by so many times.
        rest: i32 = 64,
    }
}
