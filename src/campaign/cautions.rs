//! A quick check of the smallest rings, so that no mean of a broken protocol comes without a word.

use super::Plan;
use crate::builtin::{CLOSURE, CONVERGENCE, Catalog, Instance, Named, RANGE, examine};
use crate::exact::Options;
use crate::experiment::Request;
use crate::scheduler::Scheduler;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The transitions that the check of one ring may list: some hundredths of a second. They grow geometrically with n.
const QUICK: f64 = 2e5;

/// A ring that cannot be listed is sampled, with so many trials of so many steps.
const SAMPLED_TRIALS: u64 = 50;
const SAMPLED_STEPS: u64 = 2000;

/// For each property or remark, the first thing to be said of it.
type Cautions = BTreeMap<String, String>;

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
        // A ring that passes messages is legitimate only if it stays so.
        if description.is_trusted || description.passes_messages {
            return Vec::new();
        }
        let mut cautions = Cautions::new();
        for scheduler in self.scheduler_names() {
            let scheduler = match scheduler
                .map_or(Ok(Scheduler::default_for(description)), |name| Scheduler::parse(name, description))
            {
                // It has the same steps, and remembers too much to be checked.
                Ok(Scheduler::Bounded(_)) => Scheduler::Central.to_string(),
                Ok(scheduler) => scheduler.to_string(),
                Err(_) => continue,
            };
            // Rules that were compiled in may panic on a ring that nobody asked for.
            catch_unwind(AssertUnwindSafe(|| self.look(&protocol, &scheduler, effort, &mut cautions))).ok();
        }
        cautions.into_values().collect()
    }

    fn look(&self, protocol: &Named, scheduler: &str, effort: f64, cautions: &mut Cautions) {
        if self.sizes.iter().all(|&n| check(protocol, n, scheduler, effort, cautions)) {
            return;
        }
        for n in protocol.sizes_from(0) {
            if !check(protocol, n, scheduler, QUICK, cautions) {
                return sample(protocol, n, scheduler, cautions);
            }
        }
    }
}

fn warning(name: &str, n: u64, scheduler: &str, property: &str, evidence: &str) -> Option<String> {
    let trouble = match property {
        RANGE => "has a bug",
        CLOSURE => "can leave its legitimate set, which is not closed, so reaching that set is no stabilization",
        CONVERGENCE => "does not always converge",
        _ => return None,
    };
    Some(format!("{name} {trouble}. At n = {n} under {scheduler}, {evidence}; see `ringlab check`"))
}

/// Says whether the ring was small enough.
fn check(protocol: &Named, n: u64, scheduler: &str, effort: f64, cautions: &mut Cautions) -> bool {
    let Ok((instance, name)) = protocol.instance(n) else { return false };
    let options = Options { most_transitions: Some(effort), ..Options::default() };
    let examination = instance.has_few_states().then(|| examine(&*instance, Some(scheduler), options).ok());
    let Some(examination) = examination.flatten() else { return false };
    for finding in examination.findings.into_iter().filter(|finding| finding.replay.is_some()) {
        if let Some(warning) = warning(&name, n, scheduler, &finding.property, &finding.evidence) {
            cautions.entry(finding.property).or_insert(warning);
        }
    }
    for remark in examination.remarks {
        cautions.insert(remark.text.clone(), format!("in {name}, {}", remark.text));
    }
    true
}

fn sample(protocol: &Named, n: u64, scheduler: &str, cautions: &mut Cautions) {
    let Ok((instance, name)) = protocol.instance(n) else { return };
    // The optimal adversary would have the ring solved after all.
    let scheduler = if scheduler.starts_with("worst") { "central" } else { scheduler };
    if let Some(evidence) = leak(&*instance, scheduler) {
        cautions.extend(
            warning(&name, n, scheduler, CLOSURE, &evidence)
                .filter(|_| !cautions.contains_key(CLOSURE))
                .map(|text| (CLOSURE.into(), text)),
        );
    }
}

/// A step of some trial that leaves the legitimate set.
fn leak(instance: &dyn Instance, scheduler: &str) -> Option<String> {
    let mut walk = instance.trials(Request::plain("random", scheduler)).ok()?.0.walk();
    (0..SAMPLED_TRIALS).find_map(|trial| {
        walk.begin(trial);
        while walk.time() < SAMPLED_STEPS && !walk.settled() && walk.step() {}
        let was_legitimate = walk.settled();
        let end = walk.time() + SAMPLED_STEPS / 20;
        while walk.time() < end && walk.settled() && walk.step() {}
        (was_legitimate && !walk.settled() && walk.bug().is_none())
            .then(|| format!("step {} of trial {trial} does", walk.time()))
    })
}
