//! Johnen's claims about waiting and service time, and her Figure 1.

use super::claim::{Claim, Example, Finding, Judgement, extent, select, statement};
use super::johnen::ProcessorBits;
use super::schedules::{Rule, Schedules};
use super::space;
use super::sweep::Effort;
use crate::base::law::Law;
use crate::base::text;
use crate::campaign::Plan;
use crate::experiment::Measure;
use crate::papers::johnen::{Johnen, JohnenWeak, Sstc};
use crate::stats::{Fit, Point, Verdict, fit};
use crate::store::Row;

pub fn plans(effort: Effort) -> Vec<Plan> {
    // Odd, so that M = 2.
    let sizes = |largest: u32| (3..=largest).map(|k| (1u64 << k) - 1);
    let plan = |protocol, n: u64| {
        Plan::new(protocol, [n]).measure(Measure::Service).trials((effort.pick(2000, 40_000) / n).max(4))
    };
    // n - 2 Privileges are the most that last on an odd ring. Round-robin then leaves nothing to chance that matters.
    let in_turn = |n| plan("johnen", n).schedulers(["round-robin"]).starts([format!("privileges:{}", n - 2)]).trials(2);
    let bounded = |n| plan("johnen-weak", n).schedulers(["bounded:2"]).starts(["settled"]);
    sizes(effort.pick(10, 13))
        .map(in_turn)
        .chain(sizes(effort.pick(9, 12)).map(|n| plan("johnen", n)))
        .chain(sizes(effort.pick(9, 10)).map(bounded))
        .collect()
}

/// Whether the most that `gain` can add up to while the Token advances `places` is within `bound`.
fn within<const P: bool>(
    all: &Schedules<P>,
    places: usize,
    gain: impl Fn(ProcessorBits) -> u64,
    bound: usize,
    flags: &str,
) -> Finding {
    match all.longest(places, gain) {
        (Some(most), _) if most <= bound as u64 => Finding::Holds(most.to_string()),
        (most, ring) => {
            let most = most.map_or("unbounded".into(), |most| most.to_string());
            Finding::Fails(
                format!("it can be {most}, against {bound}"),
                Some(Example::of_states(&all.rules, &ring, "run", flags)),
            )
        }
    }
}

/// Whether the slowest circulation takes the steps `claimed`; `most` is `None` if it never ends.
pub fn slowest_takes(most: Option<u64>, claimed: u64, example: Example) -> Finding {
    match most {
        Some(most) if most == claimed => Finding::Holds(String::new()),
        Some(most) => Finding::Fails(format!("the slowest takes {most}, not {claimed}"), Some(example)),
        None => Finding::Fails("the Token can wait for ever".into(), Some(example)),
    }
}

/// The verdict on a bound that is linear in k, from that in n and the worst cases over k at some growing k. Ratios
/// that do not grow are only a sign of linearity, so ratios that do grow leave the question open.
pub fn linear_in_k(in_n: Verdict, ratios: &[f64]) -> Verdict {
    let seems_linear = ratios.is_sorted_by(|a, b| a >= b) && ratios.iter().all(|ratio| ratio.is_finite());
    if seems_linear || in_n == Verdict::Exceeded { in_n } else { Verdict::Inconclusive }
}

/// The exhaustive claims about SSTC, with `rules` in its place.
pub fn privileged<const P: bool>(rules: impl Fn(usize) -> Sstc<P>, largest: usize) -> Vec<Claim> {
    let under = |rule| (3..=largest).map(|n| Schedules::new(rules(n), rule)).collect::<Vec<_>>();
    let unfair = under(Rule::Unfair);
    let synchronous = under(Rule::Synchronous);
    let in_turn = under(Rule::RoundRobin);
    let on = |id, source, text, all: &[Schedules<P>], check: &dyn Fn(&Schedules<P>, usize) -> Finding| {
        statement(id, source, text)
            .exhaustive("the worst cases are", all.iter().map(|all| (all.rules.n, check(all, all.rules.n))))
    };
    let replay = "--measure service --trials 1";
    let slowly = "--measure service --trials 1 --scheduler round-robin";
    vec![
        on("j-wait", "section 3", "in SSTC the Token's holder waits at most N(N-1)/2 steps", &unfair, &|all, n| {
            within(all, 1, |movers| u64::from(movers & 1 == 0), n * (n - 1) / 2, slowly)
        }),
        on("j-wait-moves", "section 3", "meanwhile another processor moves at most N times", &unfair, &|all, n| {
            let moves_of = |i: usize| move |movers: ProcessorBits| u64::from(movers & 1 == 0 && movers >> i & 1 == 1);
            within(all, 1, moves_of((1..n).max_by_key(|&i| all.longest(1, moves_of(i)).0).unwrap_or(1)), n, slowly)
        }),
        on(
            "j-service",
            "section 3",
            "N circulations of SSTC take at most 3N^3 steps under any scheduler",
            &unfair,
            &|all, n| within(all, n * n, |_| 1, 3 * n.pow(3), slowly),
        ),
        on(
            "j-synchronous-first",
            "section 3",
            "a synchronous circulation of SSTC takes N steps (the first one too)",
            &synchronous,
            &|all, n| within(all, n, |_| 1, n, replay),
        ),
        on(
            "j-synchronous-later",
            "section 3, repaired",
            "once the Token has moved, a synchronous circulation of SSTC takes N steps",
            &synchronous,
            &|all, _| {
                Finding::unless(
                    all.halting().map(|ring| Example::of_states(&all.rules, &ring, "run", replay)),
                    "it can have to wait again",
                )
            },
        ),
        on(
            "j-slow",
            "section 3",
            "with the Privileges served in turn, a circulation takes N^2 steps",
            &in_turn,
            &|all, n| {
                let (most, ring) = all.longest(n, |_| 1);
                slowest_takes(most, (n * n) as u64, Example::of_states(&all.rules, &ring, "run", slowly))
            },
        ),
    ]
}

/// The verdicts on each law, from the exact worst cases of N circulations of the weak protocol.
fn weak_bounded(claimed: [Law; 2]) -> [(Verdict, String); 2] {
    let (sizes, bounds) = ([9, 13, 17, 25, 33, 49, 65, 81, 97, 127], [1, 2, 4, 8]);
    let worst = |n: usize, k| {
        Schedules::new(JohnenWeak::on(n), Rule::Bounded(k))
            .longest(n * n, |_| 1)
            .0
            .map_or(f64::INFINITY, |most| most as f64)
    };
    let points = sizes.map(|n| Point::new(n as u64, worst(n, 1), 0.0));
    let ratios = bounds.map(|k| worst(9, k) / (81.0 * f64::from(k)));
    claimed.map(|law| {
        let in_n = fit(&points, Some(law));
        let evidence = format!(
            "exhaustive with one mover a step: for k = 1 the worst case on n = 9 to 127 is {}; at n = 9 and k = {} it is {} times k N^2",
            in_n.law_or_exponent(),
            text::listed(bounds),
            text::listed(ratios.map(|ratio| format!("{ratio:.2}")))
        );
        (linear_in_k(in_n.verdict.unwrap_or(Verdict::Inconclusive), &ratios), evidence)
    })
}

/// The law of some rows' means.
pub fn fitted(rows: &[&Row], claimed: Option<Law>) -> Fit {
    let uncensored = rows.iter().filter(|row| row.censored == 0);
    let points: Vec<_> = uncensored.filter_map(|row| Some(Point::new(row.n, row.mean, row.se?))).collect();
    fit(&points, claimed)
}

fn measured(rows: &[&Row], claimed: Law) -> (Verdict, String) {
    let fit = fitted(rows, Some(claimed));
    (fit.verdict.unwrap_or(Verdict::Inconclusive), format!("mean steps {}; {}", fit.law_or_exponent(), extent(rows)))
}

pub fn claims(effort: Effort, rows: &[Row]) -> Vec<Claim> {
    let in_turn = |metric: &str| {
        let mut own: Vec<&Row> =
            rows.iter().filter(|r| r.start.starts_with("privileges:") && r.metric == metric).collect();
        own.sort_by_key(|row| row.n);
        own
    };
    let power = |power| Law::new(power, 0);
    let judged = |id, source, text, (verdict, evidence): (Verdict, String)| {
        statement(id, source, text).judged(verdict, evidence)
    };
    let row = |memory: String, under: &str, (verdict, evidence): (Verdict, String)| {
        (verdict, format!("{memory}; {under}: {evidence}"))
    };
    let synchronous = select(rows, ["johnen", "synchronous", "random", "n_circulations_steps"]);
    let bounded = select(rows, ["johnen-weak", "bounded:2", "settled", "n_circulations_steps"]);
    let weak_bits = space::odd_ring_bits(JohnenWeak::on(3));
    let bits = space::odd_ring_bits(Johnen::on(3));

    let weak_synchronous = (3..=9)
        .map(|n| (n, within(&Schedules::new(JohnenWeak::on(n), Rule::Synchronous), n, |_| 1, n, "--measure service")));
    let [figure, prose] = weak_bounded([power(2.0), power(1.0)]);
    let mut claims = privileged(Johnen::on, effort.pick(7, 9));
    claims.extend([
        judged(
            "j-slow-order",
            "section 3, repaired",
            "with N - 2 Privileges served in turn, a circulation takes O(N^2) steps",
            measured(&in_turn("circulation_steps"), power(2.0)),
        ),
        statement("j-weak-synchronous", "section 3", "a synchronous circulation of SSTC_Weak takes N steps")
            .exhaustive("the worst cases are", weak_synchronous),
        judged(
            "j-weak-service",
            "Figure 1",
            "N circulations of SSTC_Weak take O(k N^2) steps under a k-bounded scheduler",
            figure,
        ),
        judged("j-weak-service-text", "section 1", "N circulations of SSTC_Weak take O(k N) steps", prose),
        judged(
            "j-figure-weak",
            "Figure 1",
            "row SSTC_Weak, k-bounded: N circulations in O(k N^2) steps",
            row(weak_bits, "under bounded:2", measured(&bounded, power(2.0))),
        ),
        judged(
            "j-figure-synchronous",
            "Figure 1",
            "row SSTC, synchronous: N circulations in N steps",
            row(bits.clone(), "from random", measured(&synchronous, power(1.0))),
        ),
        judged(
            "j-figure-unfair",
            "Figure 1",
            "row SSTC, unfair: N circulations in 3N^3 steps",
            row(bits, "N - 2 Privileges in turn", measured(&in_turn("n_circulations_steps"), power(3.0))),
        ),
    ]);
    // A bound that is exceeded is shown so by the first trial of its largest ring.
    for (id, command) in [
        ("j-weak-service-text", "johnen-weak -n 127 --scheduler bounded:2 --start settled"),
        ("j-figure-synchronous", "johnen -n 127"),
    ] {
        if let Some(claim) =
            claims.iter_mut().find(|claim| claim.id == id && claim.verdict == Judgement::Bound(Verdict::Exceeded))
        {
            claim.evidence += &format!("; replay: ringlab run {command} --measure service --trials 1");
        }
    }
    claims
}
