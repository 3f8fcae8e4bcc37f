//! Johnen's invariants and convergence, checked on every configuration, every set of movers and every coin.

use super::claim::{Example, Finding, extent, statement};
use super::worst::{never_converges, worst};
use super::{Claim, Effort};
use crate::builtin::johnen::{Johnen, JohnenWeak, MARKS, PRIVILEGES, TOKENS, Variables};
use crate::exact::{Chain, Options};
use crate::experiment::Setup;
use crate::protocol::{Shared, SharedState, View, right_of};
use crate::random::outcomes;
use crate::scheduler::Scheduler;
use crate::{Plan, Result, Row};
use std::sync::Arc;

/// Some processors, as bits; so no ring here has more than 128.
pub type Set = u128;

/// Who holds Tokens, Marks and Privileges, as bits. Whoever is enabled counts as privileged.
type Holders = [Set; 3];

fn holders(rules: &impl SharedState<State = Variables>, ring: &[Variables]) -> Holders {
    let bits =
        |has: &dyn Fn(&View<Variables>) -> bool| (0..ring.len()).map(|i| Set::from(has(&View::at(ring, i))) << i).sum();
    [bits(&|p| rules.holds(TOKENS, p)), bits(&|p| rules.holds(MARKS, p)), bits(&|p| rules.enabled(p))]
}

/// Calls `visit` with the movers and the result of every step from `ring` whose movers are in `allowed`, as bits.
pub fn for_each_step(
    model: &Shared<impl SharedState<State = Variables>>,
    ring: &[Variables],
    allowed: Set,
    visit: &mut dyn FnMut(Set, &[Variables]),
) {
    fn choose(
        moves: &[(usize, Vec<Variables>)],
        next: &mut [Variables],
        movers: Set,
        visit: &mut dyn FnMut(Set, &[Variables]),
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
    let able = (0..ring.len()).filter(|&i| allowed >> i & 1 == 1 && model.rules.enabled(&View::at(ring, i)));
    let moves_of = |i: usize| {
        let moved = outcomes(|dice| {
            let mut p = View::at(ring, i);
            model.rules.act(&mut p, dice);
            p.me
        });
        (i, moved.into_iter().map(|(state, _)| state).collect())
    };
    let moves: Vec<_> = able.map(moves_of).collect();
    choose(&moves, &mut ring.to_vec(), 0, visit);
}

/// A step, as the invariants see it. A deadlock is a step in which nobody moves.
struct Step {
    n: usize,
    before: Holders,
    movers: Set,
    after: Holders,
}

impl Step {
    fn count(&self, what: usize) -> (u32, u32) {
        (self.before[what].count_ones(), self.after[what].count_ones())
    }

    /// There is at least one, and they do not increase.
    fn keeps(&self, what: usize) -> bool {
        self.count(what).0 >= self.count(what).1.max(1)
    }

    fn in_l2(&self) -> bool {
        self.count(MARKS).0 == 1 && self.count(TOKENS).0 == 1
    }

    fn is_fair(&self) -> bool {
        let holder = self.before[TOKENS].trailing_zeros() as usize;
        self.after[TOKENS] == 1 << if self.movers >> holder & 1 == 1 { right_of(holder, self.n) } else { holder }
    }
}

/// The id, the place in the paper, the statement, and its test.
type Invariant = (&'static str, &'static str, &'static str, fn(&Step) -> bool);

const INVARIANTS: [Invariant; 7] = [
    ("marks", "Observation 2.1", "there is a Mark, and Marks never increase", |s| s.keeps(MARKS)),
    ("deadlock", "Observation 2.1", "some processor is always enabled", |s| s.movers != 0),
    ("l1", "Observation 2.1", "L1, one Mark, is closed", |s| s.count(MARKS).0 != 1 || s.count(MARKS).1 == 1),
    ("tokens", "Observation 2.2", "in L1 there is a Token, and Tokens never increase", |s| {
        s.count(MARKS).0 != 1 || s.keeps(TOKENS)
    }),
    ("l2", "Observation 2.2", "L2, one Mark and one Token, is closed", |s| {
        !s.in_l2() || (s.count(MARKS).1, s.count(TOKENS).1) == (1, 1)
    }),
    ("fair", "abstract", "circulation is 1-fair: in L2 the Token goes one place right when its holder moves", |s| {
        !s.in_l2() || s.is_fair()
    }),
    ("privileges", "section 3", "there is a Privilege, and Privileges never increase", |s| s.keeps(PRIVILEGES)),
];

/// A protocol on a ring, and all its configurations under a scheduler.
type Explored<P> = (Arc<Shared<P>>, Chain<<P as SharedState>::State>);

fn explore<P: SharedState>(rules: P, n: usize, scheduler: Scheduler) -> Result<Explored<P>> {
    let setup = Setup::new(Arc::new(Shared::new(rules, n)), scheduler);
    let chain = Chain::of_states(&setup, Options::EVERYTHING)?;
    Ok((setup.model, chain))
}

/// The first `count` invariants of the protocol that `rules` makes, with ids that begin with `prefix`.
fn invariants<P: SharedState<State = Variables>>(
    rules: &impl Fn(usize) -> P,
    sizes: &[usize],
    prefix: &str,
    count: usize,
) -> Result<Vec<Claim>> {
    let mut findings: Vec<Vec<(usize, Finding)>> = INVARIANTS.iter().map(|_| Vec::new()).collect();
    for &n in sizes {
        let (model, chain) = explore(rules(n), n, Scheduler::Central)?;
        let model = &*model;
        let mut broken: [Option<usize>; INVARIANTS.len()] = Default::default();
        for state in 0..chain.graph.states() {
            let ring = chain.ring(state);
            let before = holders(&model.rules, &ring);
            let mut test = |movers: Set, next: &[Variables]| {
                let step = Step { n, before, movers, after: holders(&model.rules, next) };
                broken
                    .iter_mut()
                    .zip(INVARIANTS)
                    .filter(|(_, invariant)| !invariant.3(&step))
                    .for_each(|(at, _)| _ = at.get_or_insert(state));
            };
            match before[PRIVILEGES] {
                0 => test(0, &ring),
                enabled => for_each_step(model, &ring, enabled, &mut test),
            }
        }
        for (findings, state) in findings.iter_mut().zip(broken) {
            let example = state
                .map(|state| Example::new(model, &chain.ring(state), "trace", "--scheduler distributed --steps 1"));
            findings.push((n, Finding::unless(example, "some step breaks it")));
        }
    }
    let name = if prefix == "j" { "SSTC" } else { "SSTC_Weak" };
    let claim = |((id, source, text, _), findings): (Invariant, _)| {
        statement(&format!("{prefix}-{id}"), source, &format!("{name}: {text}")).exhaustive("", findings)
    };
    Ok(INVARIANTS.into_iter().zip(findings).take(count).map(claim).collect())
}

/// The claims about SSTC, with `rules` in its place.
pub fn privileged<P: SharedState<State = Variables>>(
    rules: impl Fn(usize) -> P,
    sizes: &[usize],
) -> Result<Vec<Claim>> {
    let converges = |&n: &usize| {
        let (model, chain) = explore(rules(n), n, Scheduler::Worst)?;
        Ok(match worst(&*model, &chain, "--scheduler worst --steps 12")? {
            (mean, _) if mean.is_finite() => (n, Finding::Holds(format!("{mean:.4}"))),
            (_, example) => (n, Finding::Fails("a scheduler can prevent it".into(), Some(example))),
        })
    };
    let convergence = statement("j-converges", "section 3", "SSTC converges with probability 1 under every scheduler")
        .exhaustive("the worst expected steps are", sizes.iter().map(converges).collect::<Result<Vec<_>>>()?);
    Ok([invariants(&rules, sizes, "j", INVARIANTS.len())?, vec![convergence]].concat())
}

const BOUNDED: [&str; 3] = ["bounded:1", "bounded:2", "bounded:4"];

pub fn plans(effort: Effort) -> Vec<Plan> {
    vec![
        Plan::new("johnen-weak", [5, 9, 17, 33, 65])
            .starts(["zeros"])
            .schedulers(BOUNDED)
            .trials(effort.pick(1000, 50_000)),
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
        let (model, chain) = explore(JohnenWeak::on(n), n, Scheduler::WorstCentral)?;
        Ok((n, never_converges(&*model, &chain, "--scheduler worst:central")?))
    };
    let unfair =
        statement("j-weak-unfair", "section 1", "an unfair scheduler can keep SSTC_Weak from converging (n >= 4)")
            .exhaustive("", weak_sizes[1..].iter().map(starved).collect::<Result<Vec<_>>>()?);
    let weak = invariants(&JohnenWeak::on, weak_sizes, "j-weak", INVARIANTS.len() - 1)?;
    Ok([weak, vec![bounded_convergence(rows), unfair], privileged(Johnen::on, effort.pick(&[3, 4, 5], &[3, 4, 5, 7]))?]
        .concat())
}
