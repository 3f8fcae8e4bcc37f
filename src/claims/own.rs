//! One protocol, from its rules to its verdicts: check small rings, sweep large ones, and fit its claims.

use super::claim::{Claim, Judgement, statement};
use super::ladder::Ladder;
use crate::builtin::{CONVERGENCE, Named, RANGE};
use crate::exact::Options;
use crate::protocol::{Description, Schedulers};
use crate::scheduler::Scheduler;
use crate::study::converges;
use crate::{Campaign, Checks, Curve, Dataset, Plan, Result, Results, Verdict};

/// With more starts, none would get enough time for a verdict.
const MOST_STARTS: usize = 3;

/// The transitions within which a scheduler is checked for convergence before it is swept.
const QUICK_CHECK: f64 = 1e6;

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
    /// What was left out, and why.
    pub notes: Vec<String>,
}

impl Subject<'_> {
    /// A protocol too large to check is still measured.
    pub fn check(&self, campaign: &Campaign) -> Result<Checks> {
        let plan = Plan::new(self.protocol, []).schedulers(self.schedulers);
        let protocol = plan.protocol(&campaign.catalog)?;
        // What is wrong with the names is no reason to go on.
        let smallest = Plan::new(self.protocol, [protocol.smallest_size()?]).schedulers(self.schedulers);
        smallest.starts(self.starts(protocol.description())).check_names(&protocol)?;
        Ok(plan
            .check(&campaign.catalog)
            .unwrap_or_else(|why| Checks { notes: vec![format!("no ring was checked: {why}")], ..Checks::default() }))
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
        let mut notes = Vec::new();
        if checks.rows.iter().any(|row| row.property == RANGE && !row.holds) {
            return Ok(Measured {
                notes: vec!["nothing is measured while `range` fails".into()],
                ..Measured::default()
            });
        }
        let mut schedulers = self.schedulers(description);
        if self.schedulers.is_empty() {
            schedulers.retain(|scheduler| {
                let hopeless = never_converges(&protocol, scheduler, checks);
                notes.extend(
                    hopeless.then(|| {
                        format!("{scheduler} is not swept: no ring that was checked always converges under it")
                    }),
                );
                !hopeless
            });
        }
        let starts = self.starts(description);
        let seconds = self.seconds / (schedulers.len() * starts.len()) as f64;
        let mut ladders = Vec::new();
        for scheduler in &schedulers {
            ladders.extend(starts.iter().map(|start| Ladder {
                name: self.protocol,
                protocol: &protocol,
                scheduler,
                start,
                seconds,
            }));
        }
        let mut plans = Vec::new();
        for (more, note) in campaign.in_parallel(&ladders, |ladder| ladder.plans(campaign))? {
            plans.extend(more);
            notes.extend(note);
        }
        if plans.is_empty() {
            return Ok(Measured { notes, ..Measured::default() });
        }

        let mut results = campaign.with_plans(plans).run()?;
        // The largest rings have few trials on purpose, and the fits weigh them so.
        results.forget_too_few_trials();
        let dataset = results.dataset();
        let mut curves = Vec::new();
        for metric in
            description.metrics.iter().filter(|metric| *metric == "steps" || description.claim(metric).is_some())
        {
            curves.extend(dataset.fit_with(&campaign.catalog, Some(metric), None)?);
        }
        let claims = curves.iter().filter_map(claim).collect();
        Ok(Measured { results, dataset, curves, claims, notes })
    }
}

/// Whether convergence fails on every ring that was checked, and is checked again under this scheduler.
fn never_converges(protocol: &Named, scheduler: &str, checks: &Checks) -> bool {
    let rings = || checks.rows.iter().filter(|row| row.property == CONVERGENCE);
    let options = Options { most_transitions: Some(QUICK_CHECK), ..Options::default() };
    let under_it = |n| converges(&*protocol.instance(n).ok()?.0, scheduler, options);
    // The largest says the most of the rings to be swept.
    rings().rev().find_map(|row| if row.holds { Some(true) } else { under_it(row.n) }) == Some(false)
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
