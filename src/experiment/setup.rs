//! Everything that decides a trial but its number.

use super::{Identity, Measure};
use crate::error::{Result, bad, require};
use crate::protocol::{Adversary, Description, Model, Reach, Start, configuration};
use crate::random::{TrialKey, fingerprint};
use crate::scheduler::{Picker, Scheduler};
use crate::text;
use std::{path::Path, sync::Arc};

/// Leaves room above every count of steps, so that sums of a few of them cannot overflow.
const LARGEST_LIMIT: u64 = 1 << 62;

/// Engines may pack a processor's number into 28 bits.
pub const LARGEST_RING: usize = 250_000_000;

/// Far more than any machine runs, and few enough to be exact in an `f64`.
pub const MOST_TRIALS: u64 = 1_000_000_000_000_000;

/// The default limit of service is this many times the usual steps of n circulations.
const SERVICE_PATIENCE: u64 = 100;

/// What a user says of an experiment, besides its protocol and size.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub start: &'a str,
    /// A configuration as a start file has it, which takes the place of `start`.
    pub given: Option<&'a str>,
    pub scheduler: Option<&'a str>,
    pub measure: Measure,
    pub limit: Option<u64>,
    pub seed: u64,
}

impl<'a> Request<'a> {
    /// Stabilization, with seed 0 and the default limit.
    pub fn plain(start: &'a str, scheduler: &'a str) -> Self {
        Self { start, given: None, scheduler: Some(scheduler), measure: Measure::default(), limit: None, seed: 0 }
    }

    /// Whether the start is the worst, which only the solver can find.
    pub fn has_worst_start(&self) -> bool {
        self.start.trim().eq_ignore_ascii_case("worst")
    }

    /// The path of a start that is in a file.
    pub fn start_file(&self) -> Option<&str> {
        self.start.trim_start().strip_prefix("file:")
    }

    fn scheduler(&self, protocol: &Description) -> Result<Scheduler> {
        let Some(text) = self.scheduler else { return Ok(Scheduler::default_for(protocol)) };
        let scheduler = Scheduler::parse(text, protocol)?;
        require!(
            self.measure != Measure::Service || !scheduler.is_worst(),
            "`{scheduler}` is the worst scheduler for stabilization, and says nothing of service; try round-robin"
        );
        Ok(scheduler)
    }

    /// The limit, given the `usual` one of stabilization.
    fn limit(&self, protocol: &Description, n: u64, usual: u64) -> Result<u64> {
        if let Some(limit) = self.limit {
            require!((1..=LARGEST_LIMIT).contains(&limit), "--max-steps must be from 1 to 2^62, not {limit}");
            return Ok(limit);
        }
        // A token that wanders takes the square of the n^2 places that it has to advance.
        let circulations = n.saturating_pow(if protocol.reach == Reach::ReadsLeft { 2 } else { 4 });
        let service = if self.measure == Measure::Service { circulations.saturating_mul(SERVICE_PATIENCE) } else { 0 };
        Ok(usual.max(service).clamp(1, LARGEST_LIMIT))
    }
}

pub struct Setup<M: Model> {
    pub model: Arc<M>,
    pub start: Start<M::Cell>,
    pub scheduler: Scheduler,
    pub adversary: Option<Arc<dyn Adversary<M::Cell>>>,
    pub measure: Measure,
    /// A trial of more steps is censored. At least 1 and at most 2^62.
    pub limit: u64,
    pub seed: u64,
}

impl<M: Model> Setup<M> {
    /// The start `random` under `scheduler`, with seed 0 and the default limit.
    pub fn new(model: Arc<M>, scheduler: Scheduler) -> Self {
        let limit = model.max_steps().clamp(1, LARGEST_LIMIT);
        Self { model, start: Start::Random, scheduler, adversary: None, measure: Measure::default(), limit, seed: 0 }
    }

    /// The setup that a request names, apart from what is `worst`, and the start's canonical name.
    pub fn resolve(model: Arc<M>, request: Request) -> Result<(Self, String)> {
        let (protocol, n) = (model.description(), model.n() as u64);
        let scheduler = request.scheduler(protocol)?;
        let mut adversary = None;
        if let Scheduler::Adversary(name) = &scheduler {
            let found =
                model.adversary(name).ok_or_else(|| bad!("{} lists adversary:{name} but lacks it", protocol.name))?;
            adversary = Some(Arc::from(found));
        }
        let usual = adversary.as_deref().and_then(Adversary::max_steps).unwrap_or_else(|| model.max_steps());
        let limit = request.limit(protocol, n, usual)?;
        let (start, name) = if let Some(text) = request.given {
            (Start::Given(configuration::parse(&*model, text, "the example")?.into()), "given".into())
        } else if let Some(path) = request.start_file() {
            let ring = configuration::parse(&*model, &text::read(Path::new(path))?, path)?;
            (Start::Given(ring.into()), format!("file:{path}"))
        } else if request.has_worst_start() {
            (Start::Random, "worst".into())
        } else {
            Start::parse(&*model, request.start)?
        };
        Ok((Self { model, start, scheduler, adversary, measure: request.measure, limit, seed: request.seed }, name))
    }

    #[inline]
    pub fn key(&self, trial: u64) -> TrialKey {
        TrialKey::new(self.seed, self.model.n(), trial)
    }

    pub fn picker(&self) -> Picker<M::Cell> {
        Picker::new(self.scheduler.clone(), self.adversary.clone())
    }

    /// `protocol` and `start` are their names in the results.
    pub fn identity(&self, protocol: &str, start: &str) -> Identity {
        let description = self.model.description();
        Identity {
            protocol: protocol.into(),
            scheduler: self.scheduler.to_string(),
            start: start.into(),
            seed: self.seed,
            measure: self.measure,
            profile: Vec::new(),
            n: self.model.n() as u64,
            limit: self.limit,
            configuration: match &self.start {
                Start::Given(ring) => fingerprint(&configuration::show(&*self.model, ring)),
                _ => String::new(),
            },
            metrics: self.measure.metrics(description),
            rules: description.rules.clone(),
            environment: String::new(),
        }
    }
}

impl<M: Model> Clone for Setup<M> {
    fn clone(&self) -> Self {
        let (model, adversary) = (self.model.clone(), self.adversary.clone());
        Self { model, start: self.start.clone(), scheduler: self.scheduler.clone(), adversary, ..*self }
    }
}
