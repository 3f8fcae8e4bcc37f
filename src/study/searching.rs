//! A search on threads of its own. One trial may outlast the whole time, so the caller waits no longer than that, and takes
//! the best start so far.

use crate::base::error::{Error, Result, bad, require};
use crate::base::limits::pool;
use crate::base::text;
use crate::campaign::{Campaign, Experiment, Plan};
use crate::engine::Engine;
use crate::experiment::{Measure, Request, Setup};
use crate::search::{Arena, Board, Budget, Search, StartSpace};
use crate::store::{Flaw, Flaws, Goal, Results};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::{Duration, Instant};

/// Beyond this, a move of one processor changes the mean by far less than any affordable number of trials can see.
const LARGEST_RING: u64 = 4096;

/// The time that a search gets for its tournament once it is told to stop.
const AFTER_A_STOP: Duration = Duration::from_millis(900);
const POLL: Duration = Duration::from_millis(20);

/// The trials that measure a start are counted from a short pilot, so they may overrun by this share of the whole time.
const OVERRUN: f64 = 0.2;

/// The worst start that a search has found. Its mean is a lower bound on the worst case.
#[non_exhaustive]
pub struct Found {
    /// The configuration, as a start file has it.
    pub configuration: String,
    /// How many configurations were tried, besides those that it began from.
    pub candidates: u64,
    /// The start that the best one was reached from.
    pub from: String,
    /// The fresh trials that should measure it, and when they must be done.
    trials: u64,
    deadline: Option<Instant>,
    pub(crate) experiment: Experiment,
    /// The flaws of the protocol under its scheduler, from any start.
    flaws: Flaws,
}

/// What the caller and the search's threads share.
#[derive(Default)]
struct Shared {
    board: Board,
    /// With the protocol's name in the results, and the seed.
    space: OnceLock<(StartSpace, String, u64)>,
}

impl Campaign {
    /// Searches the ring of a plan of one experiment, whatever its start, with this campaign's catalog and threads. If it is
    /// [stopped](Self::stop_when), it gives the best start so far.
    pub fn search(&self, plan: &Plan, search: &Search) -> Result<Found> {
        plan.check_single()?;
        if let Some(trials) = search.trials {
            Goal::Trials(trials).check()?;
        }
        let time = if let Budget::Time(time) = search.budget { Some(time) } else { None };
        let deadline = time.and_then(|time| Instant::now().checked_add(time));

        let flaws = self.with_plans(vec![plan.clone().starts(["random"])]).inspect()?.flaws;
        let (shared, (sender, ended)) = (Arc::<Shared>::default(), mpsc::channel());
        let own = (self.clone(), plan.clone(), search.clone(), shared.clone());
        let work = move || {
            let (campaign, plan, search, shared) = own;
            sender.send(campaign.search_to_the_end(&plan, &search, &shared, deadline)).ok()
        };
        std::thread::Builder::new()
            .spawn(work)
            .map_err(|error| Error::Failed(format!("cannot start a thread: {error}")))?;
        let trials = self.wait_for(&ended, deadline);
        shared.board.is_over.store(true, Ordering::Relaxed);
        let trials = search.trials.or(trials?).unwrap_or(0);

        if let Some(rule_error) = shared.board.rule_error.get() {
            return Err(rule_error.clone().into());
        }
        let Some((leader, (space, protocol, seed))) = shared.board.leader().zip(shared.space.get()) else {
            self.limits().check_stop()?;
            let time = text::duration(time.unwrap_or_default().as_secs_f64());
            return Err(match shared.space.get() {
                None => bad!(
                    "the scheduler was not solved in {time}; lower n or raise --seconds, or see `exact --start worst`"
                ),
                Some(_) => {
                    bad!("not one trial ended in {time}, and a search needs thousands; lower n, or raise --seconds")
                }
            });
        };
        let overrun = deadline.zip(time).map(|(deadline, time)| deadline + time.mul_f64(OVERRUN));
        Ok(Found {
            configuration: space.text(&leader.ring),
            candidates: shared.board.tried.load(Ordering::Relaxed),
            experiment: Experiment::new(
                space.starting_at(&leader.ring, *seed),
                protocol,
                "found",
                Engine::Auto,
                self.limits(),
            )?,
            from: leader.from,
            flaws,
            trials,
            deadline: overrun.filter(|_| search.trials.is_none()),
        })
    }

    /// What the search gives, unless it is too late.
    fn wait_for(&self, ended: &Receiver<Result<u64>>, mut deadline: Option<Instant>) -> Result<Option<u64>> {
        while deadline.is_none_or(|deadline| Instant::now() < deadline) {
            match ended.recv_timeout(POLL) {
                Ok(trials) => return trials.map(Some),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::Failed("a trial of the search panicked".into()));
                }
                Err(RecvTimeoutError::Timeout) if self.limits().is_stopped() => {
                    deadline = deadline.into_iter().chain([Instant::now() + AFTER_A_STOP]).min();
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        Ok(None)
    }

    /// Gives the trials that should measure the winner.
    fn search_to_the_end(
        &self,
        plan: &Plan,
        search: &Search,
        shared: &Shared,
        deadline: Option<Instant>,
    ) -> Result<u64> {
        let named = plan.protocol(&self.catalog)?;
        let (n, request) = plan.map(|n, request| Ok((n, request)))?.swap_remove(0);
        let request = Request { start: "random", limits: self.limits(), ..request };
        require!(n <= LARGEST_RING, "the search takes rings of up to {LARGEST_RING}; compare named starts with `run`");
        require!(
            request.measure != Measure::Availability,
            "the search is for the longest time, and availability is none; compare starts with `run`"
        );
        let (instance, protocol) = named.on_ring(n)?;
        let (setup, start) = Setup::prepare(&instance, request)?;
        Experiment::new(setup.clone(), &protocol, &start, Engine::Auto, self.limits())?.check_ends()?;
        let space = StartSpace::new(setup);
        let bytes = space.bytes();
        let (space, ..) = shared.space.get_or_init(|| (space, protocol, request.seed));
        let arena = Arena { space, n: n as usize, stop: &self.stop, board: &shared.board };
        let pool = pool(self.threads_for(bytes, "lower n")?)?;
        Ok(pool.install(|| search.run(arena, named.description(), request.seed, deadline)))
    }

    /// Measures the start that a search found, on the plan's own seed, which the search has not used. If the search's time is
    /// too short for that, the results have only a warning.
    pub fn measure(&self, found: &Found) -> Result<Results> {
        self.check_options()?;
        let mut campaign = self.clone();
        campaign.deadline = found.deadline;
        let jobs = vec![(found.experiment.clone(), Goal::Trials(found.trials))];
        let flaws =
            found.flaws.iter().map(|flaw| Flaw { subject: found.experiment.id.subject(), ..flaw.clone() }).collect();
        match (found.trials > 0).then(|| campaign.run_jobs(jobs, &flaws)) {
            // The trials that ended in time are the shorter ones, so their mean would be too low.
            None | Some(Err(Error::Interrupted)) => {
                self.limits().check_stop()?;
                let mut results = Results::default();
                results.warnings.push("no time was left to measure it; raise --seconds, or give --trials".into());
                Ok(results)
            }
            Some(results) => results,
        }
    }
}
