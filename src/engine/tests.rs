//! Every general engine, on protocols whose trials can be worked out by hand.

use super::cycles::{Cycle, first_cycle};
use crate::experiment::{Measure, Outcome, Request, Setup};
use crate::language::RingFile;
use crate::protocol::Parameters;
use fearless_simd::Level;
use std::sync::Arc;

fn setup(text: &str, ring: &str, request: Request) -> Setup {
    let file = RingFile::parse("t.ring", &format!("protocol t {text}")).unwrap();
    let n = ring.split(' ').count();
    let protocol = file.protocol(n, &mut Parameters::parse(file.description(), "t").unwrap()).unwrap();
    Setup::resolve(&Arc::new(protocol), Request { given: Some(ring), ..request }).unwrap().0
}

fn under(scheduler: &str) -> Request<'_> {
    Request::plain("", scheduler)
}

/// The outcome of trial 0, which every engine must give.
fn outcome(setup: &Setup) -> Outcome {
    let outcomes: Vec<Outcome> = setup.engines().iter().map(|choice| choice.runner(Level::new()).outcome(0)).collect();
    assert!(outcomes.len() > 1 && outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{outcomes:?}");
    outcomes[0].clone()
}

const COUNTDOWN: &str =
    "var x: 0..3 rule x > 0 -> x := x - 1 legitimate all(x == 0) metric one_left = until count(x > 0) == 1";

#[test]
fn steps_moves_rounds_and_milestones_are_counted_by_their_definitions() {
    // Together, 3 0 2 becomes 2 0 1, 1 0 0 and 0 0 0. In turn, processors 2 and 0 alternate, so each round has two steps.
    assert_eq!(outcome(&setup(COUNTDOWN, "3 0 2", under("synchronous"))), Outcome::new(false, &[3, 5, 3, 2]));
    assert_eq!(outcome(&setup(COUNTDOWN, "3 0 2", under("round-robin"))), Outcome::new(false, &[5, 5, 3, 3]));
    assert_eq!(outcome(&setup(COUNTDOWN, "0 0 0", under("central"))), Outcome::new(false, &[0, 0, 0, 0]));
}

#[test]
fn a_trial_is_censored_only_beyond_its_limit() {
    let within = |limit| outcome(&setup(COUNTDOWN, "3 0 2", Request { limit: Some(limit), ..under("synchronous") }));
    assert_eq!(within(3), Outcome::new(false, &[3, 5, 3, 2]));
    assert_eq!(within(2), Outcome::new(true, &[2, 4, 2, 2]));
}

#[test]
fn movers_read_the_configuration_before_the_step() {
    let shifting = setup("var x: 0..2 rule true -> x := left.x legitimate false", "0 1 2", under("synchronous"));
    let mut simulator = shifting.simulator();
    simulator.begin(0);
    simulator.step();
    assert_eq!(simulator.words(), ["2", "0", "1"]);
    assert_eq!(first_cycle(&mut *simulator, 10), Some(Cycle { from: 1, to: 4, is_forced: true }));
    assert!(outcome(&shifting).stuck);
}

#[test]
fn a_deadlock_is_stuck_and_a_value_out_of_range_is_an_error() {
    let deadlock =
        outcome(&setup("var x: 0..3 rule x > 1 -> x := x - 1 legitimate all(x == 0)", "3 1 1", under("central")));
    assert!(deadlock.stuck && deadlock.values[1] == 2 && deadlock.rule_error.is_none(), "{deadlock:?}");
    let overflow =
        outcome(&setup("var x: 0..3 rule x > 0 -> x := x + 1 legitimate false", "0 2 0", under("synchronous")));
    assert!(overflow.rule_error.unwrap().headline().contains("sets x to 4"));
}

#[test]
fn service_times_one_lap_and_n_laps_of_the_token() {
    let dijkstra = "var x: 0..3 rule (x == left.x) == (i == 0) -> x := if i == 0 then (x + 1) mod 4 else left.x
        legitimate count(enabled) == 1";
    let request = Request { measure: Measure::Service, ..under("central") };
    assert_eq!(outcome(&setup(dijkstra, "0 0 0 0", request)), Outcome::new(false, &[4, 16]));
}

#[test]
fn a_timer_fires_when_it_is_due_and_a_message_goes_one_hop_a_step() {
    // Processor 0 times out in step 3 and sends. The message wakes the three others in steps 4, 5 and 6.
    let wave = "var awake: bool timer clock: 5 message on clock -> awake := true; send on message not awake -> awake := true; send
        legitimate all(awake)";
    let ring = "false/3 false/0 false/0 false/0";
    assert_eq!(outcome(&setup(wave, ring, under("synchronous"))), Outcome::new(false, &[6, 4]));
    let window = Request { measure: Measure::Availability, window: Some(10), ..under("synchronous") };
    assert_eq!(outcome(&setup(wave, ring, window)), Outcome::new(false, &[5]));
}
