//! Checking one ring under one scheduler: each property, and for one that fails an execution that shows it.

use super::instance::{Explored, Instance};
use crate::engine::{Walk, first_cycle};
use crate::error::Result;
use crate::exact::{Options, Scene, Witness, bug_of_rules, bug_of_starts};
use crate::experiment::Request;
use crate::protocol::{Bug, Condition, GENERAL_METRICS, Promise, Remark, Rules};
use crate::scheduler::Scheduler;
use crate::text;
use std::sync::Arc;

/// Every protocol has these properties, before its own.
pub const RANGE: &str = "range";
pub const DEADLOCK: &str = "deadlock";
pub const CLOSURE: &str = "closure";
pub const CONVERGENCE: &str = "convergence";

/// So many trials are tried for one whose coins show a flaw: a fraction of a second.
const MOST_TRIALS: u64 = 200_000;

/// A trial that is to show a trap is followed for so many steps.
const TRAPPED_STEPS: u64 = 2000;

/// A cycle of more configurations is cut short in the text.
const LONGEST_PATH: usize = 7;

pub struct Examination {
    /// The canonical name.
    pub scheduler: String,
    /// Only `range`, if that fails: then there is no graph.
    pub findings: Vec<Finding>,
    pub remarks: Vec<Remark>,
}

pub struct Finding {
    pub property: String,
    pub evidence: String,
    /// There is one exactly if the property fails.
    pub replay: Option<Replay>,
}

/// A trace that shows a failure.
#[derive(Clone, Debug)]
pub struct Replay {
    /// A configuration as a start file has it, unless the failure is that of a named `start`.
    pub configuration: Option<String>,
    pub start: String,
    /// The rest of the flags of `trace`.
    pub flags: String,
}

struct Examiner<'a> {
    instance: &'a dyn Instance,
    rules: Option<Arc<dyn Rules>>,
    scheduler: Scheduler,
}

/// `scheduler` is by default the worst that the protocol admits, which stands for them all.
pub fn examine(instance: &dyn Instance, scheduler: Option<&str>, options: Options) -> Result<Examination> {
    let protocol = instance.description();
    let scheduler = match scheduler {
        Some(name) => Scheduler::parse(name, protocol)?,
        None => Scheduler::worst_for(protocol),
    };
    let name = scheduler.to_string();
    let explored =
        instance.explore(Request::plain("random", &name), Options { everything: true, checks: true, ..options });
    let few_states = instance.has_few_states();
    let examiner = Examiner { instance, rules: few_states.then(|| instance.rules()).flatten(), scheduler };

    // A graph that was listed whole has had every neighbourhood in it.
    let bug = examiner.rules.as_deref().and_then(|rules| match explored {
        Ok(_) => bug_of_starts(rules),
        Err(_) if has_few_views(rules, options) => bug_of_rules(rules),
        Err(_) => None,
    });
    if let Some((bug, scene)) = bug {
        return Ok(Examination {
            scheduler: name,
            findings: vec![examiner.out_of_range(&bug, scene)?],
            remarks: Vec::new(),
        });
    }
    let explored = explored?;
    Ok(Examination { scheduler: name, findings: examiner.findings(&*explored)?, remarks: examiner.remarks(&*explored) })
}

/// A second's worth, on a ring that can be shown.
fn has_few_views(rules: &dyn Rules, options: Options) -> bool {
    const MOST_VIEWS: f64 = 5e6;
    const LARGEST_RING: usize = 64;
    rules.n() <= LARGEST_RING && rules.shape().view_count(rules.n(), rules.states()) <= options.effort().min(MOST_VIEWS)
}

fn holds(property: &str, evidence: String) -> Finding {
    Finding { property: property.into(), evidence, replay: None }
}

fn shown(walk: &dyn Walk) -> String {
    format!("[{}]", walk.words().join(" "))
}

impl Examiner<'_> {
    fn findings(&self, explored: &dyn Explored) -> Result<Vec<Finding>> {
        let (protocol, graph) = (self.instance.description(), explored.graph());
        let legitimate = (0..graph.states()).filter(|&state| graph.is_legitimate(state)).count();
        let [all, others, legitimate] =
            [graph.states(), graph.states() - legitimate, legitimate].map(|count| text::grouped(count as u64));
        let everywhere = format!("in all {all} configurations, up to symmetry");
        let decide = |property: &str, evidence: String, witness: Option<Witness>, show: Show| match witness {
            None => Ok(holds(property, evidence)),
            Some(Witness { start, steps }) => self.fails(property, &explored.text(start), steps, show),
        };

        let mut findings = vec![
            holds(RANGE, everywhere.clone()),
            decide(
                DEADLOCK,
                format!("none among the {others} that are not legitimate"),
                graph.deadlock(protocol.passes_messages),
                &stuck,
            )?,
            decide(CLOSURE, format!("no step leaves the {legitimate} that are legitimate"), graph.leak(), &leaves)?,
            decide(CONVERGENCE, "with probability 1, from each".into(), graph.trap(), &never_converges)?,
        ];
        for (k, property) in protocol.properties.iter().enumerate() {
            let show = |walk: &mut dyn Walk, steps| self.breaks(k, property.promise, walk, steps);
            findings.push(decide(&property.name, everywhere.clone(), graph.breach(k, property.promise), &show)?);
        }
        Ok(findings)
    }

    fn remarks(&self, explored: &dyn Explored) -> Vec<Remark> {
        let Some(rules) = &self.rules else { return Vec::new() };
        let protocol = rules.description();
        let is_cut_short = |&k: &usize| explored.graph().fails_when_legitimate(protocol.properties.len() + k);
        let remark = |k: usize| {
            let metric = &protocol.metrics[GENERAL_METRICS + k];
            let text =
                format!("{metric} stops counting when the ring is legitimate, though its condition may be false then");
            Remark { text, example: None }
        };
        (0..rules.shape().milestones).filter(is_cut_short).map(remark).collect()
    }

    /// The scheduler of a replay. An optimal adversary knows only how to delay convergence; a random scheduler makes each
    /// of its choices in some trial.
    fn replayer(&self, property: &str) -> String {
        match self.scheduler {
            Scheduler::Worst if property != CONVERGENCE => "distributed".into(),
            Scheduler::WorstCentral if property != CONVERGENCE => "central".into(),
            _ => self.scheduler.to_string(),
        }
    }

    /// The first trial of a request that `show` has something to say of: that, and the flags of its trace.
    fn replay(&self, request: Request, steps: u64, show: Show) -> Result<(Option<String>, String)> {
        let mut walk = self.instance.trials(request)?.0.walk();
        let scheduler = request.scheduler.unwrap_or_default();
        for trial in 0..MOST_TRIALS {
            walk.begin(trial);
            if let Some((evidence, steps)) = show(&mut *walk, steps) {
                let trial = if trial > 0 { format!(" --trial {trial}") } else { String::new() };
                return Ok((Some(evidence), format!("--scheduler {scheduler}{trial} --steps {steps}")));
            }
        }
        Ok((None, format!("--scheduler {scheduler} --steps {}", steps + 1)))
    }

    /// The finding of a flaw that some execution from `configuration` comes to after so many `steps`.
    fn fails(&self, property: &str, configuration: &str, steps: u64, show: Show) -> Result<Finding> {
        let scheduler = self.replayer(property);
        let request = Request { given: Some(configuration), ..Request::plain("", &scheduler) };
        let (evidence, flags) = self.replay(request, steps, show)?;
        let evidence = evidence.unwrap_or_else(|| format!("from [{configuration}], with coins that few trials have"));
        let replay = Replay { configuration: Some(configuration.into()), start: String::new(), flags };
        Ok(Finding { property: property.into(), evidence, replay: Some(replay) })
    }

    fn out_of_range(&self, bug: &Bug, scene: Scene) -> Result<Finding> {
        let meets_a_bug = |walk: &mut dyn Walk, _| {
            walk.step();
            walk.bug().map(|_| (String::new(), 1))
        };
        let replay = match scene {
            Scene::Ring(states) => {
                let words: Vec<_> =
                    states.into_iter().filter_map(|state| Some(self.rules.as_ref()?.show(state))).collect();
                self.fails(RANGE, &words.join(" "), 0, &meets_a_bug)?.replay
            }
            Scene::Start(start) => {
                let start = start.to_string();
                let flags = self.replay(Request::plain(&start, &self.replayer(RANGE)), 0, &meets_a_bug)?.1;
                Some(Replay { configuration: None, start, flags })
            }
        };
        Ok(Finding { property: RANGE.into(), evidence: bug.headline().into(), replay })
    }

    fn breaks(&self, k: usize, promise: Promise, walk: &mut dyn Walk, steps: u64) -> Option<(String, u64)> {
        let value = |walk: &dyn Walk| self.rules.as_ref()?.evaluate(Condition::Property(k), &walk.totals()).ok();
        walk.advance_to(steps);
        let (before, from) = (value(walk)?, shown(walk));
        if promise.is_broken_by(before) {
            return Some((format!("it is false in {from}"), steps));
        }
        walk.step();
        let after = value(walk)?;
        let how = if promise.is_of_a_number() {
            format!("it rises from {before} to {after}")
        } else {
            "it turns false".into()
        };
        promise
            .is_broken_between(before, after)
            .then(|| (format!("{how} in the step {from} -> {}", shown(walk)), steps + 1))
    }
}

/// Follows a trial for so many steps and perhaps more. If it then shows a flaw, gives the evidence and the steps to trace.
type Show<'a> = &'a dyn Fn(&mut dyn Walk, u64) -> Option<(String, u64)>;

fn stuck(walk: &mut dyn Walk, steps: u64) -> Option<(String, u64)> {
    walk.advance_to(steps);
    Some((format!("{} is not legitimate, and nothing can happen there", shown(walk)), steps + 1))
}

fn leaves(walk: &mut dyn Walk, steps: u64) -> Option<(String, u64)> {
    walk.advance_to(steps);
    let from = walk.settled().then(|| shown(walk))?;
    walk.step();
    (!walk.settled()).then(|| (format!("the step {from} -> {} leaves the legitimate set", shown(walk)), steps + 1))
}

fn never_converges(walk: &mut dyn Walk, steps: u64) -> Option<(String, u64)> {
    let (mut again, mut further) = (walk.fork(0), walk.fork(0));
    let end = steps + TRAPPED_STEPS;
    while further.time() < end && !further.settled() && further.step() {}
    if further.settled() {
        return None;
    }
    let never = format!("{} never becomes legitimate", shown(walk));
    let Some(cycle) = first_cycle(walk, end) else {
        let how = if further.time() < end { ": it gets stuck" } else { "" };
        return Some((never + how, further.time().min(steps + LONGEST_PATH as u64) + 1));
    };
    let mut path = Vec::new();
    for t in cycle.from..=cycle.to {
        again.advance_to(t);
        path.push(shown(&*again));
    }
    if path.len() > 2 {
        path.dedup();
    }
    if path.len() > LONGEST_PATH {
        path.splice(LONGEST_PATH - 2..path.len() - 1, [format!("({} more)", path.len() + 1 - LONGEST_PATH)]);
    }
    let how = if cycle.is_forced { ": it goes round the cycle" } else { ", whatever the coins; one of its cycles is" };
    Some((format!("{never}{how} {}", path.join(" -> ")), cycle.to))
}
