//! The checks can fail: on broken protocols the right claims fall.

use super::claim::statement;
use super::*;
use crate::protocol::higham_myers::HighamMyers;
use crate::protocol::johnen::{Johnen, JohnenWeak};
use crate::{Catalog, Plan};

fn fallen(claims: &[Claim]) -> Vec<&str> {
    claims.iter().filter(|claim| claim.verdict == "fails").map(|claim| claim.id.as_str()).collect()
}

/// What falls beyond the paper's own errata.
fn higham_myers_faults(rules: impl Fn(u32) -> HighamMyers) -> Vec<String> {
    let claims = higham_myers::claims(rules, 3).unwrap();
    assert!(claims.iter().all(|claim| claim.verdict == "holds" || claim.file.is_some()));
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
    let long = higham_myers_faults(|n| HighamMyers { lap: n + 1, ..HighamMyers::on(n) });
    let short = higham_myers_faults(|n| HighamMyers { lap: n - 1, ..HighamMyers::on(n) });
    assert!(long.contains(&"hm-4.1".into()), "{long:?}");
    assert!(["hm-4.4", "hm-4.6", "hm-4.9", "hm-4.10"].iter().all(|id| short.contains(&id.to_string())), "{short:?}");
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
    assert_eq!(fallen(&johnen::privileged(JohnenWeak::on, &[3, 4]).unwrap()), ["j-privileges", "j-converges"]);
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
    assert_eq!(verdicts, ["holds", "fails"]);

    let (about, plan) = (statement("", "", ""), Plan::new("herman:p=0.3:form=pass", [7]));
    assert_eq!(classics::solved(about, plan.clone(), &Catalog::default(), &[48.0 / 7.0], 3).unwrap().verdict, "fails");
    let rows = plan.starts(["gaps:2:2:3"]).trials(100_000).run().unwrap().rows();
    assert_eq!(classics::sampled(about, &[&rows[0]], 48.0 / 7.0).verdict, "fails");

    let results = Plan::new("johnen", [15, 31, 63, 127, 255]).schedulers(["central"]).trials(2000).run().unwrap();
    let verdict = |claim: &str| {
        let curves = results.dataset().fit(None, claim.parse().ok()).unwrap();
        growth::claims("johnen", &curves, &results.rows()).remove(1).verdict
    };
    assert_eq!([verdict("n^2"), verdict("n^4")], ["exceeded", "loose"]);
}
