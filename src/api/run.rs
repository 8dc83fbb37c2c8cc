//! Running what an [`Explorer`] describes.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering;

use super::{Error, Event, Exploration, Explorer, Finding, Progress};
use crate::campaign::{self, Checkpoint, Results};
use crate::config::{Job, Search};
use crate::engine::Discard;
use crate::machine::VECTOR_LENGTHS;
use crate::os::{Entry, MOST_OPTIONAL_ARGS, MOST_UNKNOWN_BYTES, Slot, Stdin, main_of};
use crate::report::Summary;

impl Explorer {
    fn job(&self) -> Result<Job, Error> {
        let Self { mut launch, mut unknowns, mut config, sitting, search, seeds, length, .. } =
            self.clone();
        for named in &self.allocator {
            launch.heap.allocator.push(named.parse().map_err(Error::bad_option)?);
        }
        unknowns.files.sort_by_key(|(slot, _)| (slot.variable().is_some(), slot.is_socket()));
        let entry = launch.entry.as_deref().map(str::parse::<Entry>).transpose();
        if let Some(bytes @ 1..) = entry.map_err(Error::bad_option)?.map(|it| it.unknown_bytes()) {
            unknowns.files.insert(0, (Slot::Arguments, bytes));
        }
        if !VECTOR_LENGTHS.contains(&launch.vlen) {
            return Err(Error::bad_option("a vector register has 128, 256, 512 or 1024 bits"));
        }
        launch.validate_heap().map_err(Error::running)?;
        launch.set_checks(self.checks);
        let lengths = || seeds.iter().map(Vec::len);
        if let Some((least, most)) = lengths().min().zip(lengths().max())
            && main_of(&unknowns.files).is_none()
        {
            match &unknowns.stdin {
                Stdin::Known(bytes) if bytes.is_empty() => {
                    unknowns.stdin = Stdin::Unknown(least..=most)
                }
                Stdin::Known(_) => {
                    return Err(Error::bad_option("a seed cannot stand for a known stdin"));
                }
                Stdin::Unknown(_) => {}
            }
        }
        if let Some(length) = length {
            let has_known_stdin = matches!(&unknowns.stdin, Stdin::Known(it) if !it.is_empty());
            if has_known_stdin
                || !unknowns.args.is_empty()
                || unknowns.files.iter().filter(|it| it.0.file().is_some()).count() > 1
            {
                return Err(Error::bad_option("the fuzzer alone has one input, stdin or a file"));
            }
            length.apply(&mut unknowns, &seeds);
        }
        if unknowns.optional_args > MOST_OPTIONAL_ARGS {
            return Err(Error::bad_option(format!(
                "at most {MOST_OPTIONAL_ARGS} arguments can be optional"
            )));
        }
        if !unknowns.have_valid_sizes() || lengths().any(|length| length > MOST_UNKNOWN_BYTES) {
            return Err(Error::bad_option(format!(
                "an unknown input needs a length from 0 to {MOST_UNKNOWN_BYTES}"
            )));
        }
        config.validate().map_err(Error::bad_option)?;
        config.search = match (search, launch.targets.is_empty()) {
            (Some(Search::Target), true) => {
                return Err(Error::bad_option("a search for a target needs one"));
            }
            (None, false) => Search::Target,
            _ => search.unwrap_or(config.search),
        };
        Ok(Job::new(launch, unknowns, config, sitting).map_err(Error::running)?.with_seeds(seeds))
    }

    /// Explores until every path has ended or a budget is spent. Nothing is written to disk.
    pub fn explore(&self) -> Result<Exploration, Error> {
        self.explore_with(|_| ControlFlow::Continue(()))
    }

    /// The same, and tells `listen` of progress and findings, on the calling thread. If that breaks,
    /// the run stops with the results so far, and it hears no more.
    ///
    /// ```
    /// use std::ops::ControlFlow;
    /// use rvase::{Event, Explorer};
    ///
    /// // One of its paths never ends.
    /// let explorer = Explorer::load("selfie-programs/bin/spin")?.sym_stdin(1..=1);
    /// let exploration = explorer.explore_with(|event| match event {
    ///     Event::Progress(progress) if progress.elapsed.as_millis() > 50 => ControlFlow::Break(()),
    ///     _ => ControlFlow::Continue(()),
    /// })?;
    /// assert!(!exploration.is_complete());
    /// # Ok::<(), rvase::Error>(())
    /// ```
    pub fn explore_with(
        &self,
        mut listen: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<Exploration, Error> {
        let (job, mut findings, mut is_listening) = (self.job()?, Vec::new(), true);
        let mut goes_on = |so_far: &Results| {
            let known = findings.len();
            findings.extend(so_far.findings[known..].iter().cloned().map(Finding));
            let new = findings[known..].iter().map(Event::Finding);
            let mut events = new.chain([Event::Progress(Progress::new(so_far))]);
            is_listening = is_listening && events.try_for_each(&mut listen).is_continue();
            is_listening && !self.cancel.load(Ordering::Relaxed)
        };
        let from = Checkpoint::start_of(&job);
        let results = campaign::explore(job.clone(), from, Box::new(Discard), &mut goes_on)
            .map_err(Error::running)?;
        goes_on(&results);
        let (summary, progress) = (Summary::new(&job, &results), Progress::new(&results));
        Ok(Exploration { summary, findings, progress })
    }
}
