//! The checks can fail: on broken protocols the right claims fall.

use super::broken::{Altered, Tampered};
use super::claim::{Example, Finding, statement};
use super::executions::Variant;
use super::*;
use crate::campaign::Plan;
use crate::catalog::Catalog;
use crate::papers::higham_myers::{Envelope, HighamMyers, Processor};
use crate::papers::johnen::{Johnen, JohnenWeak, Variables};
use crate::protocol::Event;
use crate::stats::Verdict;
use crate::store::Row;

fn fallen(claims: &[Claim]) -> Vec<&str> {
    claims.iter().filter(|claim| claim.verdict == Judgement::Fails).map(|claim| claim.id.as_str()).collect()
}

/// What falls beyond the paper's own errata.
fn higham_myers_faults<P: Variant>(rules: impl Fn(u32) -> P) -> Vec<String> {
    let claims = higham_myers::claims(rules, 3).unwrap();
    assert!(claims.iter().all(|claim| claim.verdict == Judgement::Holds || claim.file.is_some()));
    fallen(&claims)
        .into_iter()
        .filter(|id| !["hm-4.9-proof", "hm-5.1-producer", "hm-7.2"].contains(id))
        .map(Into::into)
        .collect()
}

#[test]
fn of_higham_and_myers_claims_only_the_errata_fall() {
    let claims = higham_myers::claims(HighamMyers::on, 4).unwrap();
    assert_eq!(fallen(&claims), ["hm-4.9-proof", "hm-5.1-producer", "hm-7.2"]);
    let evidence = |id: &str| &claims.iter().find(|claim| claim.id == id).unwrap().evidence;
    assert!(evidence("hm-7.2").contains("4 of the 17") && evidence("hm-5.1-decay").contains("0.7500, 0.7917, 0.7917"));
}

#[test]
fn a_non_producer_timer_of_n_breaks_lemma_4_3() {
    assert_eq!(higham_myers_faults(|n| HighamMyers { patience: n, ..HighamMyers::on(n) }), ["hm-4.3", "hm-dual"]);
}

#[test]
fn timers_that_are_too_long_or_too_short_break_the_other_lemmas() {
    assert_eq!(
        higham_myers_faults(|n| HighamMyers { patience: 4 * n, ..HighamMyers::on(n) }),
        ["hm-4.2", "hm-4.3", "hm-4.8", "hm-4.10-closure", "hm-dual"]
    );
    let long = higham_myers_faults(|n| HighamMyers { lap: n + 1, hops: n + 1, ..HighamMyers::on(n) });
    let short = higham_myers_faults(|n| HighamMyers { lap: n - 1, hops: n - 1, ..HighamMyers::on(n) });
    assert!(long.contains(&"hm-4.1".into()), "{long:?}");
    assert!(["hm-4.4", "hm-4.6", "hm-4.9", "hm-4.10"].iter().all(|id| short.contains(&id.to_string())), "{short:?}");
}

#[test]
fn time_outs_that_add_to_the_wrong_side_break_lemmas_4_5_and_4_7() {
    // A producer that times out resigns as it sends, and so takes two from the producers' lead.
    let resigns = |n| {
        Altered::on(n, |before, _, (after, sent, event)| match event {
            Event::TimeOut if before.producer => (Processor { producer: false, heads: false, ..after }, sent, event),
            _ => (after, sent, event),
        })
    };
    assert!(higham_myers_faults(resigns).contains(&"hm-4.5".into()));
    // An envelope that times out makes a producer and is lost.
    let swallows = |n| {
        Altered::on(n, |_, received, (after, sent, event)| {
            (after, sent.filter(|_| event != Event::TimeOut || received.is_none()), event)
        })
    };
    assert!(higham_myers_faults(swallows).contains(&"hm-4.7".into()));
}

#[test]
fn competitions_that_nobody_loses_break_the_decay() {
    let merciful = |n| {
        Altered::on(n, |before, received, (after, sent, event)| {
            // A loser would have become a non-producer with a count of 2n.
            let count = after.count / 2;
            let spared = (Processor { count, ..before }, received.map(|m| Envelope { count, ..m }), Event::Quiet);
            if event == Event::Loss { spared } else { (after, sent, event) }
        })
    };
    assert!(higham_myers_faults(merciful).contains(&"hm-5.1-decay".into()));
}

#[test]
fn moves_that_spoil_marks_or_colours_break_johnens_closures_and_fairness() {
    let falls = |tamper| {
        let claims = johnen::privileged(|n| Tampered { rules: Johnen::on(n), tamper }, &[3]).unwrap();
        fallen(&claims).into_iter().map(String::from).collect::<Vec<_>>()
    };
    assert_eq!(falls(|_, after| after), [""; 0]);
    // Every mover changes its Mark value, so one without a Mark makes two.
    assert!(falls(|before, after| Variables { mr: 1 - before.mr, ..after }).contains(&"j-l1".into()));
    // Every mover changes its colour, so one without a Token makes two.
    let repaints = falls(|before, after| Variables { c: (before.c + 1) % 3, ..after });
    assert!(["j-tokens", "j-l2"].iter().all(|id| repaints.contains(&id.to_string())), "{repaints:?}");
    // The Token's holder passes on only the Privilege.
    let hoards = falls(|before, after| Variables { pr: after.pr, ..before });
    assert_eq!(hoards, ["j-fair", "j-converges"]);
}

#[test]
fn a_failed_heuristic_decides_nothing_and_an_endless_wait_never_holds() {
    let verdicts =
        [[2.0, 1.5], [1.5, 2.0], [f64::INFINITY; 2]].map(|ratios| service::linear_in_k(Verdict::Tight, &ratios));
    assert_eq!(verdicts, [Verdict::Tight, Verdict::Inconclusive, Verdict::Inconclusive]);

    let holds = |most| {
        let example = Example::of_states(&Johnen::on(3), &[Variables::default(); 3], "run", "");
        matches!(service::slowest_takes(most, 9, example), Finding::Holds(_))
    };
    assert_eq!([Some(9), Some(6), Some(12), None].map(holds), [true, false, false, false]);
    // With M = 3 a ring of 3 can lose its last Privilege.
    assert!(fallen(&service::privileged(|n| Johnen { n, m: 3 }, 3)).contains(&"j-slow"));
}

#[test]
fn of_johnens_claims_only_the_errata_fall() {
    assert_eq!(fallen(&johnen::privileged(Johnen::on, &[3, 4]).unwrap()), [""; 0]);
    let claims = service::privileged(Johnen::on, 6);
    assert_eq!(fallen(&claims), ["j-synchronous-first", "j-slow"]);
    for (claim, worst) in claims.iter().zip(["3, 6, 10, 15", "2, 3, 4, 5", "12, 52, 83, 191"]) {
        assert!(claim.evidence.ends_with(worst), "{claim:?}");
    }
}

#[test]
fn an_m_that_divides_n_loses_the_mark_and_deadlocks() {
    let claims = johnen::privileged(|n| Johnen { n, m: 2 }, &[4]).unwrap();
    assert_eq!(fallen(&claims), ["j-marks", "j-deadlock", "j-privileges", "j-converges"]);
    assert!(fallen(&service::privileged(|n| Johnen { n, m: 3 }, 3)).contains(&"j-service"));
    assert_eq!(
        fallen(&space::johnen(|n| Johnen { n, m: 2 + n.ilog2() as u8 })),
        ["j-m-odd", "j-m-2520", "j-m-average"]
    );
}

#[test]
fn without_privileges_an_unfair_scheduler_wins() {
    assert_eq!(fallen(&johnen::privileged(JohnenWeak::on, &[3, 4]).unwrap()), ["j-converges"]);
    let claims = service::privileged(JohnenWeak::on, 4);
    assert!(["j-wait", "j-wait-moves", "j-service"].iter().all(|id| fallen(&claims).contains(id)));
}

#[test]
fn sampled_and_counted_claims_can_fall_too() {
    assert!(!space::logarithmic(&[2, 4, 8, 16].map(|n| (n, 1 << n))).0);
    assert_eq!(fallen(&space::higham_myers(HighamMyers::on)), [""; 0]);
    let plan = Plan::new("johnen-weak", [9]).schedulers(["bounded:1"]);
    let verdicts =
        [plan.clone(), plan.max_steps(20)].map(|plan| johnen::bounded_convergence(&plan.run().unwrap().rows()).verdict);
    assert_eq!(verdicts, [Judgement::Holds, Judgement::Fails]);

    let (about, plan) = (statement("", "", ""), Plan::new("herman:p=0.3:form=pass", [7]));
    assert_eq!(
        classics::solved(about, plan.clone(), &Catalog::default(), &[48.0 / 7.0], 3).unwrap().verdict,
        Judgement::Fails
    );
    let rows = plan.starts(["gaps:2:2:3"]).trials(100_000).run().unwrap().rows();
    assert_eq!(classics::sampled(about, &[&rows[0]], 48.0 / 7.0).verdict, Judgement::Fails);

    let results = Plan::new("johnen", [15, 31, 63, 127, 255]).schedulers(["central"]).trials(2000).run().unwrap();
    let verdict = |claim: &str| {
        let curves = results.dataset().fit(None, claim.parse().ok()).unwrap();
        let claims = growth::johnen_claims(&curves, &results.rows());
        claims.into_iter().find(|claim| claim.id == "j-time-central").unwrap().verdict
    };
    assert_eq!([verdict("n^2"), verdict("n^4")], [Verdict::Exceeded, Verdict::Loose].map(Judgement::Bound));
}

#[test]
fn the_claims_about_delays_can_fall() {
    let rows = |plan: Plan| plan.starts(["producers"]).trials(300).run().unwrap().rows();
    let steps = |rows: &'_ [Row]| rows.iter().filter(|row| row.metric == "steps").cloned().collect::<Vec<_>>();
    let hurried = steps(&rows(Plan::new("higham-myers-async", [24]).schedulers(["delay:4"]).max_steps(500)));
    assert_eq!(asynchronous::converges(&Vec::from_iter(&hurried)).verdict, Judgement::Fails);

    // A time-out of D^2 makes the steps grow so too.
    let patient =
        |d: u64| Plan::new(&format!("higham-myers-async:timeout={}", d * d), [24]).schedulers([format!("delay:{d}")]);
    let slow: Vec<_> = (3..=9).flat_map(|k| steps(&rows(patient(1 << k)))).collect();
    assert_eq!(asynchronous::converges(&Vec::from_iter(&slow)).verdict, Judgement::Holds);
    assert_eq!(asynchronous::over_delays(&Vec::from_iter(&slow)).unwrap().verdict, Judgement::Bound(Verdict::Exceeded));
}
