//! One protocol, from its rules to its verdicts: check small rings, sweep large ones, and fit its claims.

use super::claim::{Claim, Judgement, statement};
use crate::base::error::Result;
use crate::base::text::grouped;
use crate::campaign::{Campaign, Plan};
use crate::catalog::NamedProtocol;
use crate::exact::{Options, RANGE};
use crate::experiment::{Identity, Scheduler};
use crate::import::Dataset;
use crate::protocol::{Description, Schedulers};
use crate::stats::Verdict;
use crate::store::{Flaw, FlawKind, Results, Tally};
use crate::study::{Check, Checks, Curve};
use std::collections::BTreeSet;

/// With more starts, none would get enough time for a verdict.
const MOST_STARTS: usize = 3;

/// The transitions that may be listed to see whether a failed check holds against a sweep: as many as a check lists.
const EFFORT_OF_A_CHECK: f64 = 2e7;
/// A censored trial is run again with room for this many moves, before it counts as endless.
const MOVES_OF_A_SECOND_TRY: u64 = 20_000_000;
/// As many as a check takes.
const SMALL_RINGS: usize = 7;

/// Empty lists stand for the usual ones.
pub struct Subject<'a> {
    pub protocol: &'a str,
    pub schedulers: &'a [String],
    pub starts: &'a [String],
    /// The processor time of all the sweeps, as the engines guess it. Nothing is timed, so a second run plans the same trials.
    pub seconds: f64,
}

#[derive(Default)]
pub struct Measured {
    pub results: Results,
    pub dataset: Dataset,
    pub curves: Vec<Curve>,
    pub claims: Vec<Claim>,
    /// For each sweep with a trial that did not end, the failure of convergence on its smallest such ring.
    pub endless: Checks,
}

impl Subject<'_> {
    /// A protocol too large to check is still measured.
    pub fn check(&self, campaign: &Campaign) -> Result<Checks> {
        let catalog = &campaign.catalog;
        let protocol = catalog.named(self.protocol)?;
        // What is wrong with the names, or with the file on some small ring, is no reason to go on.
        protocol.smallest_size()?;
        protocol.sizes_from(0).take(SMALL_RINGS).try_for_each(|n| protocol.on_ring(n).map(drop))?;
        self.plan(protocol.description(), protocol.sizes_from(0).take(SMALL_RINGS).last()).check_names(&protocol)?;
        let plan = Plan::new(self.protocol, []).schedulers(self.schedulers);
        let start = if let [only] = self.starts { Some(only.as_str()) } else { None };
        let checks = plan.check_with(catalog, start, Options { limits: campaign.limits(), ..Options::default() });
        campaign.limits().check_stop()?;
        Ok(checks
            .unwrap_or_else(|why| Checks { notes: vec![format!("no ring was checked: {why}")], ..Checks::default() }))
    }

    fn plan(&self, protocol: &Description, sizes: impl IntoIterator<Item = u64>) -> Plan {
        Plan::new(self.protocol, sizes).schedulers(self.schedulers(protocol)).starts(self.starts(protocol))
    }

    fn starts(&self, protocol: &Description) -> Vec<String> {
        if !self.starts.is_empty() {
            return self.starts.into();
        }
        let names = protocol.drawn_starts().into_iter().map(|start| start.name);
        names.filter(|name| !name.contains(':') && name != "settled").take(MOST_STARTS).collect()
    }

    fn schedulers(&self, protocol: &Description) -> Vec<String> {
        match (self.schedulers, protocol.schedulers) {
            ([], Schedulers::Any) => vec![Scheduler::Synchronous.to_string(), Scheduler::Central.to_string()],
            ([], _) => vec![Scheduler::default_for(protocol).to_string()],
            (given, _) => given.into(),
        }
    }

    /// Runs the sweeps in the campaign's folder, and fits them.
    pub fn measure(&self, campaign: &Campaign, checks: &Checks) -> Result<Measured> {
        let protocol = campaign.catalog.named(self.protocol)?;
        let description = protocol.description();
        let mut measured = Measured::default();
        let has_a_bug = checks.rows.iter().any(|row| row.property == RANGE && !row.holds);
        let plans = if has_a_bug { Vec::new() } else { self.plans(campaign, &protocol)? };
        if plans.is_empty() {
            measured.claims = description.metrics.iter().filter_map(|metric| untested(description, metric)).collect();
            return Ok(measured);
        }
        let mut sweeps = campaign.with_plans(plans);
        let mut inspection = sweeps.inspect()?;
        // A property that fails under some scheduler, or from some configuration, may hold for a sweep's own.
        let failed: BTreeSet<u64> = checks.rows.iter().filter(|row| !row.holds).map(|row| row.n).collect();
        if !failed.is_empty() {
            let again = campaign.with_plans(vec![self.plan(description, failed)]).inspect_within(EFFORT_OF_A_CHECK)?;
            inspection.flaws.extend(again.flaws.iter().cloned());
        }
        sweeps.inspection = Some(inspection.clone());
        measured.results = sweeps.run()?;
        let mut failing = BTreeSet::new();
        for (id, tally) in measured.results.experiments().filter(|(_, tally)| tally.censored > 0) {
            if !failing.contains(&id.subject())
                && let Some(check) = self.endless(campaign, id, tally)?
            {
                inspection.flaws.extend([Flaw::of(id, FlawKind::Convergence, &check.evidence)]);
                measured.endless.rows.push(check);
                failing.insert(id.subject());
            }
        }
        if !failing.is_empty() {
            // No trial is missing, so this only stores the flaws.
            sweeps.inspection = Some(inspection);
            measured.results = sweeps.run()?;
        }
        // The largest rings have few trials on purpose, and the fits weigh them so.
        measured.results.forget_too_few_trials();
        measured.dataset = measured.results.dataset();
        for metric in
            description.metrics.iter().filter(|metric| *metric == "steps" || description.claim(metric).is_some())
        {
            measured.curves.extend(measured.dataset.fit_with(&campaign.catalog, Some(metric), None)?);
        }
        measured.claims = measured.curves.iter().filter_map(claim).collect();

        Ok(measured)
    }

    fn plans(&self, campaign: &Campaign, protocol: &NamedProtocol) -> Result<Vec<Plan>> {
        let (schedulers, starts) = (self.schedulers(protocol.description()), self.starts(protocol.description()));
        let seconds = self.seconds / (schedulers.len() * starts.len()) as f64;
        let mut ladders = Vec::new();
        for scheduler in &schedulers {
            ladders.extend(starts.iter().map(|start| Ladder {
                name: self.protocol,
                protocol,
                scheduler,
                start,
                seconds,
            }));
        }
        Ok(campaign.in_parallel(&ladders, |ladder| ladder.plans(campaign))?.concat())
    }

    /// The failure that an experiment's censored trials show, unless the first was only slow.
    fn endless(&self, campaign: &Campaign, id: &Identity, tally: &Tally) -> Result<Option<Check>> {
        const SHOWN_STEPS: u64 = 1000;
        let (limit, start, trials) = (id.limit, &id.start, grouped(tally.trials()));
        let (trial, what) = match tally.first_stuck.zip(tally.stuck) {
            Some((trial, stuck)) => (trial, format!("is stuck ({} of {trials} in all)", grouped(stuck))),
            None => {
                // A censored trial has the limit as its steps, and no trial has more.
                let trial = tally.metrics[0].max_trial;
                let longer = limit.saturating_mul((MOVES_OF_A_SECOND_TRY / tally.metrics[1].max.max(limit)).max(1));
                let plan =
                    Plan::new(self.protocol, [id.n]).schedulers([&id.scheduler]).starts([start]).max_steps(longer);
                let experiment = plan.experiments(&campaign.catalog, campaign.limits())?.swap_remove(0);
                if !experiment.runner().outcome(trial).censored {
                    return Ok(None);
                }
                (trial, format!("had not ended after {} steps, far more than its sweep led to expect", grouped(longer)))
            }
        };
        let flags = format!(
            "--scheduler {} --trial {trial} --max-steps {limit} --steps {}",
            id.scheduler,
            SHOWN_STEPS.min(10 * id.n)
        );
        Ok(Some(Check::of_trial(id, format!("trial {trial} from {start} {what}"), flags)))
    }
}

fn untested(protocol: &Description, metric: &str) -> Option<Claim> {
    let text = format!("the mean {metric} are {}", protocol.claim(metric)?);
    Some(statement(metric, &protocol.name, &text).judged(Verdict::Inconclusive, "no trials".into()))
}

fn claim(curve: &Curve) -> Option<Claim> {
    let Curve { protocol, scheduler, start, metric, fit, .. } = curve;
    let text = format!("the mean {metric} are O({}) (from {start}, under {scheduler})", fit.claim?);
    let (first, last) = (curve.observations.first()?.n, curve.observations.last()?.n);
    let evidence = format!("mean {metric} {}; n = {first} to {last}", fit.headline());
    let id = format!("{metric}/{scheduler}/{start}");
    Some(statement(&id, protocol, &text).judged(fit.verdict.unwrap_or(Verdict::Inconclusive), evidence))
}

impl Measured {
    pub fn refuted(&self) -> usize {
        self.claims.iter().filter(|claim| claim.verdict == Judgement::Bound(Verdict::Exceeded)).count()
    }
}

/// Sizes are near 2^k and 3 * 2^k / 2, from here.
const SMALLEST: u64 = 8;
const LARGEST: u64 = 1 << 17;

const PILOT_TRIALS: u64 = 8;

/// Fewer trials would leave a size's own error uncertain, and more say nothing new of a law.
const FEWEST_TRIALS: u64 = 64;
const MOST_TRIALS: u64 = 200_000;

/// The fewest trials of the largest ring may take this share of the time.
const SHARE_OF_LARGEST: f64 = 0.15;

/// A trial is censored beyond this many times the pilot's mean, so that one that never ends costs little.
const PATIENCE: f64 = 200.0;
const LEAST_LIMIT: f64 = 1e4;

/// A single mover shifts part of the list of the enabled processors.
const SECONDS_PER_ENABLED: f64 = 2e-10;

pub struct Ladder<'a> {
    /// What a plan calls the protocol.
    pub name: &'a str,
    pub protocol: &'a NamedProtocol,
    pub scheduler: &'a str,
    pub start: &'a str,
    pub seconds: f64,
}

/// What a pilot found of one size.
#[derive(Clone, Copy)]
struct Rung {
    n: u64,
    steps: f64,
    seconds: f64,
}

impl Ladder<'_> {
    fn plan(&self, n: u64, mean_steps: f64) -> Plan {
        let limit = (PATIENCE * mean_steps).max(LEAST_LIMIT) as u64;
        Plan::new(self.name, [n]).schedulers([self.scheduler]).starts([self.start]).max_steps(limit)
    }

    /// Sizes that the protocol takes, and that lie on one curve. Odd ones come first, as most protocols take those.
    fn sizes(&self) -> Vec<u64> {
        let curve = |n: u64| self.protocol.on_ring(n).ok().map(|(instance, _)| instance.curve.clone());
        let targets = (SMALLEST.ilog2()..=LARGEST.ilog2()).flat_map(|k| [1 << k, 3 << (k - 1)]);
        let mut sizes: Vec<u64> = Vec::new();
        for target in targets.filter(|&target| target <= LARGEST) {
            let is_alike = |&n: &u64| sizes.first().is_none_or(|&first| curve(n) == curve(first));
            let found = self.protocol.sizes_from(target - 1).take_while(|&n| n < target + target / 4).find(is_alike);
            sizes.extend(found.filter(|n| !sizes.contains(n)));
        }
        sizes
    }

    /// A plan for each size. If a trial of a pilot is censored, the sweep ends with that pilot, so that the results have it.
    pub fn plans(&self, campaign: &Campaign) -> Result<Vec<Plan>> {
        let mut rungs: Vec<Rung> = Vec::new();
        let mut halt = None;
        for n in self.sizes() {
            // Steps are taken to grow no faster than n^4 from one size to the next, and work as it last did.
            let expected_steps =
                rungs.last().map_or((n as f64).powi(3), |last| last.steps * (n as f64 / last.n as f64).powi(4));
            let expected_seconds = match rungs[..] {
                [.., before, _, last] => last.seconds * (last.seconds / before.seconds).max(1.0).sqrt(),
                _ => 0.0,
            };
            if expected_seconds * FEWEST_TRIALS as f64 > SHARE_OF_LARGEST * self.seconds {
                break;
            }
            match self.pilot(campaign, n, expected_steps)? {
                Ok(rung) => rungs.push(rung),
                Err(there) => {
                    halt = Some(there);
                    break;
                }
            }
        }
        // Each size gets an equal share of the time that the smaller ones have left.
        let mut left = self.seconds;
        let mut plans = Vec::new();
        for (k, rung) in rungs.iter().enumerate() {
            let affordable = left / (rungs.len() - k) as f64 / rung.seconds;
            let trials = (affordable as u64).clamp(FEWEST_TRIALS, MOST_TRIALS);
            left -= trials as f64 * rung.seconds;
            plans.push(self.plan(rung.n, rung.steps).trials(trials));
        }
        plans.extend(halt);
        Ok(plans)
    }

    /// Trials go one by one, so that only one has to reach the limit. If one does, it gives the plan of those so far.
    fn pilot(&self, campaign: &Campaign, n: u64, expected_steps: f64) -> Result<std::result::Result<Rung, Plan>> {
        let plan = self.plan(n, expected_steps / 10.0);
        let experiment = plan.experiments(&campaign.catalog, campaign.limits())?.swap_remove(0);
        // Where messages are passed, they stand for the moves, and there is no serial scheduler to need the rounds.
        let [mut steps, mut moves, mut rounds] = [0.0; 3];
        let mut runner = experiment.runner();
        for trial in 0..PILOT_TRIALS {
            let found = runner.outcome(trial);
            found.check(trial, &experiment.id)?;
            if found.censored {
                return Ok(Err(plan.trials(trial + 1)));
            }
            steps += found.values[0] as f64 / PILOT_TRIALS as f64;
            moves += found.values[1] as f64 / PILOT_TRIALS as f64;
            rounds += found.values.get(2).map_or(0.0, |&rounds| rounds as f64) / PILOT_TRIALS as f64;
        }
        // A round has about a move for each processor that is enabled.
        let crowding = if experiment.setup.scheduler.serial() { moves / rounds.max(1.0) } else { 0.0 };
        let seconds_per_move = experiment.setup.protocol.seconds_per_move() + SECONDS_PER_ENABLED * crowding;
        // Drawing and examining a processor of the start costs about a move.
        Ok(Ok(Rung { n, steps, seconds: (moves + n as f64) * seconds_per_move }))
    }
}
