//! The solver and the model checker, on protocols that can be solved by hand.

use super::chain::Chain;
use super::model_check::{CLOSURE, CONVERGENCE, CheckOptions, DEADLOCK, RANGE, model_check};
use super::options::Options;
use super::solution::{Answer, Solution};
use super::survival::Survival;
use crate::base::limits::Limits;
use crate::experiment::Request;
use crate::language::RingFile;
use crate::protocol::{Parameters, Protocol};
use std::sync::Arc;

fn protocol(text: &str, n: usize) -> Arc<Protocol> {
    let file = RingFile::parse("t.ring", &format!("protocol t {text}")).unwrap();
    Arc::new(file.protocol(n, &mut Parameters::parse(file.description(), "t").unwrap()).unwrap())
}

fn chain(text: &str, ring: &str, scheduler: &str) -> Chain {
    let request = Request { given: Some(ring), ..Request::plain("", scheduler) };
    Chain::explore(&protocol(text, ring.split(' ').count()), request, Options::default()).unwrap()
}

/// The answer for the steps.
fn steps(chain: &Chain) -> Answer {
    Solution::of(&chain.graph).unwrap().answers().swap_remove(0)
}

fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-12, "{found} against {expected}");
}

/// Each processor at 1 tosses a coin until it shows 0.
const TOSSING: &str = "var x: 0..1 rule x == 1 -> x := random(0..1) legitimate all(x == 0)";

#[test]
fn one_coin_takes_a_geometric_number_of_steps() {
    let chain = chain(TOSSING, "1 0 0", "central");
    assert_close(steps(&chain).mean, 2.0);
    assert_close(steps(&chain).sd.unwrap(), 2f64.sqrt());
    let solution = Solution::of(&chain.graph).unwrap();
    let mut survival = Survival::of(&solution);
    survival.advance_to(10, Limits::default()).unwrap();
    assert_close(survival.tail(), 0.5f64.powi(10));
}

#[test]
fn each_scheduler_gives_two_coins_their_own_mean() {
    // In turn the times add, and together the longer counts. `distributed` moves either or both with chance 1/3 each, so its mean m
    // is 1 + (2/3) (m/2 + 1) + (1/3) (m/4 + 1).
    for (scheduler, mean) in [
        ("central", 4.0),
        ("round-robin", 4.0),
        ("synchronous", 8.0 / 3.0),
        ("distributed", 24.0 / 7.0),
        ("worst", 4.0),
    ] {
        assert_close(steps(&chain(TOSSING, "1 1 0", scheduler)).mean, mean);
    }
}

#[test]
fn the_worst_start_is_found_among_all_configurations_up_to_rotation() {
    let chain =
        Chain::explore(&protocol(TOSSING, 3), Request::plain("random", "central"), Options::EVERYTHING).unwrap();
    let worst = steps(&chain);
    assert_close(worst.mean, 6.0);
    assert_eq!((chain.graph.states(), chain.text(worst.state.unwrap())), (4, "1 1 1".into()));
}

#[test]
fn a_scheduler_that_can_starve_a_processor_makes_the_mean_infinite() {
    let starving = "var x: 0..1 rule x == 1 -> x := 0 rule true -> skip legitimate all(x == 0)";
    assert_close(steps(&chain(starving, "1 0 0", "central")).mean, 3.0);
    assert!(steps(&chain(starving, "1 0 0", "worst:central")).mean.is_infinite());
}

#[test]
fn a_message_that_survives_half_its_hops_takes_two_steps() {
    let fading = "message on message -> if chance(1/2) { send } legitimate messages == 0";
    let answers = Solution::of(&chain(fading, "_>_ _ _", "synchronous").graph).unwrap().answers();
    assert_close(answers[0].mean, 2.0);
    assert_close(answers[1].mean, 1.0);
}

#[test]
fn a_check_names_exactly_the_properties_that_fail() {
    let failures = |rules: &str| {
        let protocol = protocol(&format!("var x: 0..2 {rules} legitimate all(x == 0)"), 3);
        let findings = model_check(&protocol, CheckOptions::default()).unwrap().findings;
        Vec::from_iter(findings.into_iter().filter(|finding| finding.replay.is_some()).map(|finding| finding.property))
    };
    assert_eq!(failures("rule x > 0 -> x := x - 1"), [""; 0]);
    assert_eq!(failures("rule x > 0 -> x := x + 1"), [RANGE]);
    assert_eq!(failures("rule x > 1 -> x := 0"), [DEADLOCK, CONVERGENCE]);
    assert_eq!(failures("rule x > 0 -> x := 3 - x"), [CONVERGENCE]);
    assert_eq!(failures("rule x > 0 -> x := 0 rule left.x == 0 and right.x == 0 -> x := random(0..1)")[0], CLOSURE);
}
