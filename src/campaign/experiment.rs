//! An experiment: a protocol, a ring, a scheduler and a start, checked and ready to run, with its types erased.

use super::Exact;
use super::replay::{self, Extent, Trace};
use super::search::{Candidate, Found, Search};
use crate::engine::{Engine, LARGEST_LIMIT, Measure, Outcome, Profiler, Runner, Setup, Simulate, draws_nothing};
use crate::error::{Result, bad, require};
use crate::exact::{self, Solve};
use crate::protocol::{Start, configuration};
use crate::random::mix;
use crate::scheduler::Scheduler;
use crate::store::Identity;
use crate::text;
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// What a user says of an experiment, besides its protocol and size.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub start: &'a str,
    pub scheduler: Option<&'a str>,
    pub measure: Measure,
    pub limit: Option<u64>,
    pub seed: u64,
    pub engine: Engine,
}

/// A protocol on a ring of one size.
pub trait Ring: Send + Sync {
    /// Finds what is wrong with the names in a request.
    fn check(&self, request: Request) -> Result<()>;
    fn prepare(&self, protocol: &str, request: Request) -> Result<Experiment>;
    fn solve(&self, protocol: &str, request: Request) -> Result<Vec<Exact>>;
    fn search(&self, protocol: &str, request: Request, search: &Search) -> Result<Found>;
    fn curve(&self) -> Option<String>;
    /// How many states a processor has.
    fn states(&self) -> u64;
}

/// The trials of one experiment.
pub trait Trials: Send + Sync {
    fn runner(&self, engine: Engine) -> Box<dyn Runner + '_>;
    fn profiler(&self, engine: Engine) -> Profiler<'_>;
    /// See [`draws_nothing`].
    fn draws_nothing(&self, outcome: Outcome) -> bool;
    /// See [`replay::trace`].
    fn trace(&self, trial: u64, extent: Extent, seconds: f64) -> Result<Trace<'_>>;
}

#[derive(Clone)]
pub struct Experiment {
    pub id: Identity,
    pub engine: Engine,
    /// The bytes that each thread needs.
    pub memory: u64,
    /// A guess at the seconds of a trial, for the order of work and until one has been timed.
    pub cost: f64,
    pub trials: Arc<dyn Trials>,
    /// Whether its trials make no random choice; the first thread to finish one finds out.
    pub exact: Arc<OnceLock<bool>>,
}

impl<M: Simulate> Trials for Setup<M> {
    fn runner(&self, engine: Engine) -> Box<dyn Runner + '_> {
        M::runner(self, engine, fearless_simd::Level::new())
    }

    fn profiler(&self, engine: Engine) -> Profiler<'_> {
        M::profiler(self, engine)
    }

    fn draws_nothing(&self, outcome: Outcome) -> bool {
        draws_nothing(self, outcome)
    }

    fn trace(&self, trial: u64, extent: Extent, seconds: f64) -> Result<Trace<'_>> {
        replay::trace(self, trial, extent, seconds)
    }
}

/// 128 bits that stand for a configuration's text.
fn fingerprint(text: &str) -> String {
    let hash = |seed: u64| text.bytes().fold(seed, |hash, byte| mix(hash.wrapping_add(byte.into())));
    format!("{:016x}{:016x}", hash(1), hash(2 << 32))
}

const WORST: &str = "worst";

/// Solves the ring if the scheduler or the start is to be the worst, and puts that one in.
fn with_worst<M: Solve>(mut setup: Setup<M>, worst_start: bool) -> Result<Setup<M>> {
    let worst_scheduler = matches!(setup.scheduler, Scheduler::Worst | Scheduler::WorstCentral);
    if worst_start || worst_scheduler {
        // The adversary must know every configuration, whatever start comes to be used.
        let solution = exact::Solution::new(&setup, true)?;
        if worst_start {
            setup.start = Start::Given(solution.chain.ring(solution.worst_state(0)).into());
        }
        if worst_scheduler {
            setup.adversary = Some(Arc::new(solution.into_policy()));
        }
    }
    Ok(setup)
}

/// The setup that a request names, apart from what is `worst`, and the start's canonical name.
fn resolve<M: Simulate>(model: &Arc<M>, request: Request) -> Result<(Setup<M>, String)> {
    let scheduler = request.scheduler.map(|text| Scheduler::parse(text, &M::ABOUT)).transpose()?;
    let mut setup = Setup::new(model.clone(), scheduler.unwrap_or_else(|| Scheduler::default_for(&M::ABOUT)));
    (setup.measure, setup.seed) = (request.measure, request.seed);
    if let Scheduler::Adversary(name) = &setup.scheduler {
        let adversary =
            model.adversary(name).ok_or_else(|| bad!("{} lists adversary:{name} but lacks it", M::ABOUT.name))?;
        setup.limit = adversary.max_steps().map_or(setup.limit, |limit| limit.clamp(1, LARGEST_LIMIT));
        setup.adversary = Some(adversary.into());
    }
    if request.measure == Measure::Service {
        require!(
            !matches!(setup.scheduler, Scheduler::Worst | Scheduler::WorstCentral),
            "`{}` is the worst scheduler for stabilization, and says nothing of service; try round-robin",
            setup.scheduler
        );
        // Room for n circulations by a token that only wanders.
        let n = model.n() as u64;
        let room = if M::ABOUT.reach == crate::protocol::Reach::ReadsLeft { 2 } else { 4 };
        setup.limit = setup.limit.max(n.saturating_pow(room).saturating_mul(100)).min(LARGEST_LIMIT);
    }
    if let Some(limit) = request.limit {
        require!((1..=LARGEST_LIMIT).contains(&limit), "--max-steps must be from 1 to 2^62, not {limit}");
        setup.limit = limit;
    }
    let name = if let Some(path) = request.start.trim_start().strip_prefix("file:") {
        setup.start = Start::Given(configuration::parse(&**model, &text::read(Path::new(path))?, path)?.into());
        format!("file:{path}")
    } else if request.start.trim().eq_ignore_ascii_case(WORST) {
        WORST.into()
    } else {
        let (start, name) = Start::parse(&**model, request.start)?;
        setup.start = start;
        name
    };
    Ok((setup, name))
}

impl Experiment {
    /// The profile of this experiment, as an experiment of its own, so that it resumes, shards and merges as one.
    pub fn profile(&self, counts: &[&str]) -> Self {
        let (profile, metrics) =
            (counts.iter().take(2).map(|&name| name.into()).collect(), self.id.metrics[..1].into());
        // Only `sweep` with its shortest prelude dates every event, and that keeps more deadlines.
        Self {
            id: Identity { profile, metrics, ..self.id.clone() },
            memory: self.memory.max(64 * self.id.n),
            ..self.clone()
        }
    }

    /// `start` is the start's name in the results.
    pub fn new<M: Simulate>(protocol: &str, setup: Setup<M>, start: String, engine: Engine) -> Result<Self> {
        let id = Identity {
            protocol: protocol.into(),
            scheduler: setup.scheduler.to_string(),
            start,
            seed: setup.seed,
            measure: setup.measure,
            profile: Vec::new(),
            n: setup.model.n() as u64,
            limit: setup.limit,
            configuration: match &setup.start {
                Start::Given(ring) => fingerprint(&configuration::show(&*setup.model, ring)),
                _ => String::new(),
            },
            metrics: setup.metrics().into_iter().map(String::from).collect(),
        };
        let engines = M::engines(&setup);
        require!(
            engine == Engine::Auto || engines.contains(&engine),
            "engine {engine} does not apply to {id}; those that do are auto, {}",
            text::listed(&engines)
        );
        let (engine, n) = (if engine == Engine::Auto { engines[0] } else { engine }, id.n as f64);
        let cost = 1e-7
            + match engine {
                Engine::Sweep | Engine::PackedSweep => 5e-8 * n,
                // Some schedulers keep many Privileges alive.
                _ if matches!(setup.scheduler, Scheduler::RoundRobin | Scheduler::Adversary(_)) => 1e-9 * n * n * n,
                _ => 1e-9 * n * n,
            };
        Ok(Self { id, engine, memory: M::memory(&setup, engine), cost, trials: Arc::new(setup), exact: Arc::default() })
    }
}

impl<M: Simulate + Solve> Ring for Arc<M> {
    fn check(&self, request: Request) -> Result<()> {
        if request.start.trim_start().starts_with("file:") {
            return Ok(());
        }
        resolve(self, request).map(drop)
    }

    fn solve(&self, protocol: &str, request: Request) -> Result<Vec<Exact>> {
        require!(
            request.measure == Measure::Stabilization,
            "only stabilization is solved exactly; sample service with `run`"
        );
        let (setup, start) = resolve(self, request)?;
        let worst = start == WORST;
        let solution = exact::Solution::new(&setup, worst)?;
        let (protocol, scheduler, n) = (protocol.to_string(), setup.scheduler.to_string(), self.n() as u64);
        let row = |exact::Answer { metric, mean, sd, error, ring }| Exact {
            protocol: protocol.clone(),
            scheduler: scheduler.clone(),
            start: start.clone(),
            n,
            metric: String::from(metric),
            mean,
            sd,
            error,
            states: solution.chain.states() as u64,
            configuration: Option::map(ring, |ring: Vec<M::Cell>| configuration::show(&**self, &ring)),
        };
        Ok(solution.answers().into_iter().map(row).collect())
    }

    fn search(&self, protocol: &str, request: Request, search: &Search) -> Result<Found> {
        let (setup, _) = resolve(self, Request { start: "random", ..request })?;
        let setup = with_worst(setup, false)?;
        let (Candidate { ring, from, .. }, candidates) = search.run(&setup)?;
        let text = configuration::show(&**self, &ring);
        let trials = search.trials.unwrap_or_else(|| search.trials_to_measure(&setup, &ring));
        let setup = Setup { start: Start::Given(ring.into()), ..setup };
        Ok(Found {
            text,
            candidates,
            from,
            trials,
            experiment: Experiment::new(protocol, setup, "found".into(), Engine::Auto)?,
        })
    }

    fn states(&self) -> u64 {
        M::states(self)
    }

    fn prepare(&self, protocol: &str, request: Request) -> Result<Experiment> {
        let (setup, start) = resolve(self, request)?;
        Experiment::new(protocol, with_worst(setup, start == WORST)?, start, request.engine)
    }

    fn curve(&self) -> Option<String> {
        M::curve(self)
    }
}
