//! The gallery against values from brute-force programs that share no code with ringlab.

use super::{Lab, number};

fn worst_means(lab: &Lab, arguments: &str) -> Vec<f64> {
    let rows = lab.table(&format!("worst {arguments}"));
    assert!(rows.iter().all(|row| row["bound"] == "exact"), "{rows:?}");
    rows.iter().map(|row| number(row, "mean")).collect()
}

#[test]
fn dijkstras_four_states_are_slower_as_guarded_commands() {
    let lab = Lab::new();
    let worst = |name| worst_means(&lab, &format!("{name} -n 3..8 --scheduler worst:central --budget 1e7"));
    let (any, first) = (worst("dijkstra-4-any"), worst("dijkstra-4"));
    assert_eq!(any, [2.0, 7.0, 13.0, 21.0, 31.0, 43.0]);
    assert!(first.iter().zip(&any).all(|(first, any)| first <= any) && first != any, "{first:?}");
}

#[test]
fn hoepman_orients_odd_rings_only() {
    let lab = Lab::new();
    let (status, text, _) = lab.output("check hoepman:even=true -n 3..6");
    assert!(status == Some(1) && text.contains("fails  convergence, at n = 4, 6, and not at 3, 5"), "{text}");
    assert!(text.contains("holds  closure, at n = 3 to 6"), "{text}");
    assert_eq!(worst_means(&lab, "hoepman -n 3,5 --budget 1e7"), [7.0, 18.0]);
}

#[test]
fn the_elections_send_the_messages_that_their_analyses_give() {
    let lab = Lab::new();
    let worst = |name| worst_means(&lab, &format!("{name} -n 2..6 --metric messages --budget 1e7"));
    let formula = |extra: u32| Vec::from_iter((2..=6u32).map(|n| f64::from(2 * n * n.ilog2() + extra * n)));
    assert_eq!((worst("peterson"), worst("franklin")), (formula(1), formula(2)));
    // On a ring of two, the larger probe is answered on both sides, and then goes round both ways: 4 + 2 + 4.
    let found = worst("hirschberg-sinclair");
    assert!(
        found[0] == 10.0
            && (2..).zip(&found).all(|(n, &most)| most <= 8.0 * f64::from(n) * (1.0 + f64::from(n).log2()))
    );
}

#[test]
fn every_election_ends_with_one_leader_under_delays() {
    let lab = Lab::new();
    for name in ["peterson", "franklin", "hirschberg-sinclair", "itai-rodeh"] {
        lab.run(&format!("check {name} -n 2..4"));
        let rows = lab.table(&format!("run {name} -n 33 --scheduler synchronous,delay:9 --trials 200"));
        assert!(rows.len() == 4 && rows.iter().all(|row| row["censored"] == "0"), "{rows:?}");
    }
    // The order of messages on a link decides whom Franklin's processors hear, and delays do not change that.
    let rows = lab.table("run franklin -n 33 --scheduler synchronous,delay:9 --trials 200");
    assert_eq!(rows[1]["mean"], rows[3]["mean"]);
}

#[test]
fn counter_flushing_needs_enough_values() {
    let lab = Lab::new();
    lab.run("check counter-flushing -n 2");
    assert_eq!(lab.output("check counter-flushing:k=1 -n 2").0, Some(1));
}
