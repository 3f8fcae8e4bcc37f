//! A small part of the bench of `fit`.

mod bench;

use bench::{HELD_OUT, Rates, TUNED};

#[test]
fn verdicts_are_rarely_wrong_and_mostly_decisive_and_intervals_cover() {
    let rates = TUNED.iter().chain(HELD_OUT).map(|family| family.rates(24)).fold(Rates::default(), |a, b| a + b);
    let [wrong, right, wrong_law, constant, exponent] = rates.0.map(|rate| rate.percent());
    assert!(wrong <= 1.0 && right >= 70.0 && wrong_law <= 3.0 && constant >= 90.0 && exponent >= 90.0, "{rates:?}");
}
