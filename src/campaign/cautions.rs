//! A quick check of the smallest rings, so that no mean of a broken protocol comes without a word.

use super::Plan;
use crate::builtin::{CLOSURE, CONVERGENCE, Catalog, Inquiry, Instance, Named, RANGE, examine};
use crate::exact::Options;
use crate::experiment::Request;
use crate::protocol::Description;
use crate::scheduler::Scheduler;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The transitions that the check of one ring may list: some hundredths of a second. They grow geometrically with n.
const QUICK: f64 = 2e5;

/// From one start they need not, so no more rings than these are tried.
const MOST_RINGS: usize = 12;

/// A ring that cannot be listed is sampled for about so long. A trial gets so many steps to become legitimate, and is then
/// followed for so many more.
const SAMPLED_SECONDS: f64 = 0.1;
const STEPS_BEFORE: u64 = 2000;
const STEPS_AFTER: u64 = 100;
const MOST_SAMPLED_TRIALS: u64 = 50;

/// No ring with delays can be listed, so this many of the smallest are sampled.
const DELAYED_RINGS: usize = 4;

impl Plan {
    /// What a check of the smallest rings finds wrong with the protocol: a legitimate set that is not closed, no
    /// convergence, a value out of range. It takes a fraction of a second, and [`Plan::run`] gives the same warnings.
    pub fn cautions(&self, catalog: &Catalog) -> Vec<String> {
        self.cautions_within(catalog, QUICK)
    }

    /// The plan's own sizes get this `effort`. If they can all be checked, no others are.
    pub(crate) fn cautions_within(&self, catalog: &Catalog, effort: f64) -> Vec<String> {
        let Ok(protocol) = self.protocol(catalog) else { return Vec::new() };
        let description = protocol.description();
        // The solver would list every state and message of a compiled protocol, however many they are.
        if description.is_trusted || (description.passes_messages && !description.is_of_a_file()) {
            return Vec::new();
        }
        let mut starts: Vec<_> = self.starts.iter().map(|start| own_start(description, start)).collect();
        // Every configuration includes what any start reaches.
        if starts.contains(&None) {
            starts = vec![None];
        }
        let mut inspector = Inspector { protocol: &protocol, cautions: BTreeMap::new() };
        for scheduler in self.scheduler_names().into_iter().filter_map(|name| checkable(description, name)) {
            for &start in &starts {
                let inquiry = Inquiry { scheduler: Some(&scheduler), start, options: Options::default() };
                // Rules that were compiled in may panic on a ring that nobody asked for.
                catch_unwind(AssertUnwindSafe(|| inspector.look(&self.sizes, inquiry, effort))).ok();
            }
        }
        for (scheduler, start) in
            self.scheduler_names().into_iter().flatten().flat_map(|name| starts.iter().map(move |&start| (name, start)))
        {
            if Scheduler::parse(scheduler, description).is_ok_and(|scheduler| scheduler.longest_delay() > 1) {
                let inquiry = Inquiry { scheduler: Some(scheduler), start, options: Options::default() };
                protocol.sizes_from(0).take(DELAYED_RINGS).for_each(|n| inspector.sample(n, inquiry));
            }
        }
        inspector.cautions.into_values().collect()
    }
}

/// A start of the protocol's own may never reach a flaw, as unique identifiers never reach equal ones.
fn own_start<'a>(protocol: &'a Description, name: &str) -> Option<&'a str> {
    protocol.starts.iter().map(|start| start.name.as_str()).find(|own| own.eq_ignore_ascii_case(name.trim()))
}

fn checkable(protocol: &Description, name: Option<&str>) -> Option<String> {
    match name.map_or(Ok(Scheduler::default_for(protocol)), |name| Scheduler::parse(name, protocol)).ok()? {
        // It has the same steps, and remembers too much to be checked.
        Scheduler::Bounded(_) => Some(Scheduler::Central.to_string()),
        // Messages that all take one step are a case of any delay.
        Scheduler::Delay(_) => Some(Scheduler::Synchronous.to_string()),
        scheduler => Some(scheduler.to_string()),
    }
}

struct Inspector<'a> {
    protocol: &'a Named,
    /// For each property or remark, the first thing to be said of it.
    cautions: BTreeMap<String, String>,
}

impl Inspector<'_> {
    fn look(&mut self, sizes: &[u64], inquiry: Inquiry, effort: f64) {
        if sizes.len() <= MOST_RINGS && sizes.iter().all(|&n| self.check(n, inquiry.within(effort))) {
            return;
        }
        if let Some(n) = self.protocol.sizes_from(0).take(MOST_RINGS).find(|&n| !self.check(n, inquiry.within(QUICK))) {
            self.sample(n, inquiry);
        }
    }

    fn sample(&mut self, n: u64, inquiry: Inquiry) {
        if let Ok((instance, name)) = self.protocol.instance(n)
            && let Some(evidence) = leak(&*instance, inquiry)
        {
            self.warn(&name, n, inquiry, CLOSURE, &evidence);
        }
    }

    /// Says whether the ring was small enough.
    fn check(&mut self, n: u64, inquiry: Inquiry) -> bool {
        let Ok((instance, name)) = self.protocol.instance(n) else { return false };
        let Some(Ok(examination)) = instance.has_few_states().then(|| examine(&*instance, inquiry)) else {
            return false;
        };
        for finding in examination.findings.iter().filter(|finding| finding.replay.is_some()) {
            self.warn(&name, n, inquiry, &finding.property, &finding.evidence);
        }
        for remark in examination.remarks_on_metrics {
            self.cautions.insert(remark.text.clone(), format!("in {name}, {}", remark.text));
        }
        true
    }

    fn warn(&mut self, name: &str, n: u64, inquiry: Inquiry, property: &str, evidence: &str) {
        let trouble = match property {
            RANGE => "has a bug",
            CLOSURE => "can leave its legitimate set, which is not closed, so reaching that set is no stabilization",
            CONVERGENCE => "does not always converge",
            _ => return,
        };
        let scheduler = inquiry.scheduler.unwrap_or_default();
        let command = if scheduler.to_lowercase().contains("delay") { "trace" } else { "check" };
        let warning = format!("{name} {trouble}. At n = {n} under {scheduler}, {evidence}; see `ringlab {command}`");
        self.cautions.entry(property.into()).or_insert(warning);
    }
}

/// A step of some trial that leaves the legitimate set.
fn leak(instance: &dyn Instance, inquiry: Inquiry) -> Option<String> {
    // The optimal adversary would have the ring solved after all.
    let scheduler = inquiry.scheduler.map(|name| if name.starts_with("worst") { "central" } else { name })?;
    let (trials, _) = instance.trials(Request::plain(inquiry.start.unwrap_or("random"), scheduler)).ok()?;
    let mut walk = trials.walk();
    let slowness = u64::from(trials.scheduler().longest_delay());
    let mut steps_left = (SAMPLED_SECONDS / trials.seconds_per_move()) as u64 / walk.n() as u64;
    for trial in 0..MOST_SAMPLED_TRIALS {
        walk.begin(trial);
        while walk.time() < (STEPS_BEFORE * slowness).min(steps_left) && !walk.settled() && walk.step() {}
        let was_legitimate = walk.settled();
        let end = walk.time() + (STEPS_AFTER * slowness).min(steps_left);
        while walk.time() < end && walk.settled() && walk.step() {}
        if was_legitimate && !walk.settled() && walk.bug().is_none() {
            return Some(format!("step {} of trial {trial} does", walk.time()));
        }
        steps_left = steps_left.checked_sub(walk.time())?;
    }
    None
}
