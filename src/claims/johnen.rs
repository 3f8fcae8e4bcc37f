//! Johnen's invariants and convergence, checked on every configuration, every set of movers and every coin.

use super::claim::{Claim, Example, Finding, extent, never_converges, statement, worst};
use super::sweep::Effort;
use crate::base::error::Result;
use crate::campaign::Plan;
use crate::exact::{CLOSURE, Chain, CheckOptions, DEADLOCK, ModelCheck, Options, RANGE, Replay, model_check};
use crate::experiment::{Movers, Scheduler, Setup};
use crate::papers::johnen::{Johnen, JohnenWeak, PRIVILEGES, TOKENS, Variables};
use crate::protocol::{SharedState, SharedStateAdapter, View, right_of};
use crate::random::outcomes;
use crate::store::Row;
use std::sync::Arc;

/// Some processors, as bits; so no ring here has more than 128.
pub type ProcessorBits = u128;

fn tokens(rules: &impl SharedState<State = Variables>, ring: &[Variables]) -> ProcessorBits {
    (0..ring.len()).map(|i| ProcessorBits::from(rules.holds(TOKENS, &View::at(ring, i))) << i).sum()
}

/// Calls `visit` with the movers and the result of every step from `ring` whose movers are in `allowed`, as bits.
pub fn for_each_step(
    rules: &impl SharedState<State = Variables>,
    ring: &[Variables],
    allowed: ProcessorBits,
    visit: &mut dyn FnMut(ProcessorBits, &[Variables]),
) {
    fn choose(
        moves: &[(usize, Vec<Variables>)],
        next: &mut [Variables],
        movers: ProcessorBits,
        visit: &mut dyn FnMut(ProcessorBits, &[Variables]),
    ) {
        let Some(((i, outcomes), rest)) = moves.split_first() else {
            return if movers != 0 {
                visit(movers, next)
            };
        };
        let before = next[*i];
        for &outcome in outcomes {
            next[*i] = outcome;
            choose(rest, next, movers | 1 << i, visit);
        }
        next[*i] = before;
        choose(rest, next, movers, visit);
    }
    let able = (0..ring.len()).filter(|&i| allowed >> i & 1 == 1 && rules.enabled(&View::at(ring, i)));
    let moves_of = |i: usize| {
        let moved = outcomes(|dice| {
            let mut p = View::at(ring, i);
            rules.act(&mut p, dice);
            p.me
        });
        (i, moved.into_iter().map(|(state, _)| state).collect())
    };
    let moves: Vec<_> = able.map(moves_of).collect();
    choose(&moves, &mut ring.to_vec(), 0, visit);
}

/// The id, the place in the paper, the statement, and the properties of `check` that say it. Without any, it is fairness.
type Invariant = (&'static str, &'static str, &'static str, &'static [&'static str]);

const INVARIANTS: [Invariant; 7] = [
    (
        "marks",
        "Observation 2.1",
        "there is a Mark, and Marks never increase",
        &["always marks >= 1", "nonincreasing marks"],
    ),
    // In a legitimate configuration, the Mark's holder is enabled, or a Privilege's where there are those.
    ("deadlock", "Observation 2.1", "some processor is always enabled", &[DEADLOCK, "always privileges >= 1"]),
    ("l1", "Observation 2.1", "L1, one Mark, is closed", &["closed marks == 1"]),
    (
        "tokens",
        "Observation 2.2",
        "in L1 there is a Token, and Tokens never increase",
        &["always marks != 1 or tokens >= 1", "nonincreasing tokens, once marks == 1"],
    ),
    ("l2", "Observation 2.2", "L2, one Mark and one Token, is closed", &[CLOSURE]),
    ("fair", "abstract", "circulation is 1-fair: in L2 the Token goes one place right when its holder moves", &[]),
    (
        "privileges",
        "section 3",
        "there is a Privilege, and Privileges never increase",
        &["always privileges >= 1", "nonincreasing privileges"],
    ),
];

/// All the configurations of a ring of `n` under a scheduler.
fn explore<P: SharedState>(adapter: &SharedStateAdapter<P>, n: usize, scheduler: Scheduler) -> Result<Chain> {
    Chain::of(&Setup::new(Arc::new(adapter.protocol(n)), scheduler), Options::EVERYTHING)
}

/// Whether, in L2, every step leaves the Token where it is or moves it one place right with its holder's move.
fn fairness<P: SharedState<State = Variables>>(rules: P, n: usize) -> Result<Finding> {
    let adapter = SharedStateAdapter::new(rules);
    let (rules, chain) = (&*adapter.rules, explore(&adapter, n, Scheduler::Central)?);
    let is_unfair = |ring: &Vec<Variables>| {
        let holder = tokens(rules, ring).trailing_zeros() as usize;
        let mut unfair = false;
        for_each_step(rules, ring, ProcessorBits::MAX, &mut |movers, next| {
            let heir = if movers >> holder & 1 == 1 { right_of(holder, n) } else { holder };
            unfair |= tokens(rules, next) != 1 << heir;
        });
        unfair
    };
    let legitimate = (0..chain.graph.states()).filter(|&state| chain.graph.is_legitimate(state));
    let states = |state| chain.ring(state).iter().map(|cell| adapter.states.value(cell.state)).collect();
    let ring = legitimate.map(states).find(is_unfair);
    Ok(Finding::unless(
        ring.map(|ring| Example::of_states(rules, &ring, "trace", "--scheduler distributed --steps 1")),
        "some step breaks it",
    ))
}

/// What `check` has found of these properties.
fn checked(model_check: &ModelCheck, protocol: &str, n: usize, properties: &[&str]) -> Finding {
    let mut findings = model_check
        .findings
        .iter()
        .filter(|finding| finding.property == RANGE || properties.contains(&&*finding.property));
    match findings.find_map(|finding| Some((&finding.evidence, finding.replay.as_ref()?))) {
        None => Finding::Holds(String::new()),
        Some((evidence, Replay { configuration, flags, .. })) => Finding::Fails(
            evidence.clone(),
            configuration
                .clone()
                .zip(flags.as_ref())
                .map(|(ring, flags)| Example::of_text(protocol, n, ring, "trace", flags)),
        ),
    }
}

/// The invariants of the protocol that `rules` makes, with ids that begin with `prefix`. One without Privileges has none
/// of those.
fn invariants<P: SharedState<State = Variables>>(
    rules: &impl Fn(usize) -> P,
    sizes: &[usize],
    prefix: &str,
) -> Result<Vec<Claim>> {
    let count = INVARIANTS.len() - usize::from(P::ABOUT.counts.len() <= PRIVILEGES);
    let mut findings: Vec<Vec<(usize, Finding)>> = (0..count).map(|_| Vec::new()).collect();
    for &n in sizes {
        let instance = Arc::new(SharedStateAdapter::new(rules(n)).protocol(n));
        let model_check = model_check(&instance, CheckOptions::default())?;
        for (findings, (.., properties)) in findings.iter_mut().zip(INVARIANTS) {
            let finding = if properties.is_empty() {
                fairness(rules(n), n)?
            } else {
                checked(&model_check, P::ABOUT.name, n, properties)
            };
            findings.push((n, finding));
        }
    }
    let name = if prefix == "j" { "SSTC" } else { "SSTC_Weak" };
    let claim = |((id, source, text, _), findings): (Invariant, _)| {
        statement(&format!("{prefix}-{id}"), source, &format!("{name}: {text}")).exhaustive("", findings)
    };
    Ok(INVARIANTS.into_iter().zip(findings).map(claim).collect())
}

/// The claims about SSTC, with `rules` in its place.
pub fn privileged<P: SharedState<State = Variables>>(
    rules: impl Fn(usize) -> P,
    sizes: &[usize],
) -> Result<Vec<Claim>> {
    let converges = |&n: &usize| {
        let chain = explore(&SharedStateAdapter::new(rules(n)), n, Scheduler::Worst(Movers::Any))?;
        Ok(match worst(&chain, "--scheduler worst --steps 12")? {
            (mean, _) if mean.is_finite() => (n, Finding::Holds(format!("{mean:.4}"))),
            (_, example) => (n, Finding::Fails("a scheduler can prevent it".into(), Some(example))),
        })
    };
    let convergence = statement("j-converges", "section 3", "SSTC converges with probability 1 under every scheduler")
        .exhaustive("the worst expected steps are", sizes.iter().map(converges).collect::<Result<Vec<_>>>()?);
    Ok([invariants(&rules, sizes, "j")?, vec![convergence]].concat())
}

const BOUNDED: [&str; 3] = ["bounded:1", "bounded:2", "bounded:4"];

pub fn plans(effort: Effort) -> Vec<Plan> {
    let bounded = |sizes: &[u64], trials| {
        Plan::new("johnen-weak", sizes.iter().copied()).starts(["zeros"]).schedulers(BOUNDED).trials(trials)
    };
    vec![
        bounded(&[5, 9, 17, 33, 65], effort.pick(1000, 50_000)),
        // The local exponent dips to 1.8 near n = 50 and then rises toward 2, so small rings alone would mislead the fit.
        bounded(effort.pick(&[129, 257, 513][..], &[129, 257, 513, 1025]), effort.pick(150, 1000)),
    ]
}

pub fn bounded_convergence(rows: &[Row]) -> Claim {
    let rows: Vec<&Row> = rows
        .iter()
        .filter(|r| r.protocol == "johnen-weak" && r.metric == "steps" && BOUNDED.contains(&&*r.scheduler))
        .collect();
    let censored: u64 = rows.iter().map(|row| row.censored).sum();
    let mut evidence =
        format!("sampled under {}: {censored} of {} failed to converge", BOUNDED.join(", "), extent(&rows));
    if let Some(Row { n, scheduler, start, max_trial, .. }) = rows.iter().find(|row| row.censored > 0) {
        evidence += &format!(
            "; replay: ringlab trace johnen-weak -n {n} --scheduler {scheduler} --start {start} --trial {max_trial}"
        );
    }
    statement("j-weak-bounded", "section 2", "SSTC_Weak converges under a k-bounded scheduler")
        .decided(censored == 0 && !rows.is_empty(), evidence)
}

pub fn claims(effort: Effort, rows: &[Row]) -> Result<Vec<Claim>> {
    let weak_sizes = effort.pick(&[3, 4, 5, 7][..], &[3, 4, 5, 6, 7]);
    let starved = |&n: &usize| {
        let chain = explore(&SharedStateAdapter::new(JohnenWeak::on(n)), n, Scheduler::Worst(Movers::One))?;
        Ok((n, never_converges(&chain, "--scheduler worst:central")?))
    };
    let unfair =
        statement("j-weak-unfair", "section 1", "an unfair scheduler can keep SSTC_Weak from converging (n >= 4)")
            .exhaustive("", weak_sizes[1..].iter().map(starved).collect::<Result<Vec<_>>>()?);
    let weak = invariants(&JohnenWeak::on, weak_sizes, "j-weak")?;
    Ok([weak, vec![bounded_convergence(rows), unfair], privileged(Johnen::on, effort.pick(&[3, 4, 5], &[3, 4, 5, 7]))?]
        .concat())
}
