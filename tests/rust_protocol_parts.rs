//! Each part of a Rust protocol's `About` is heeded or refused.

use ringlab::protocol::{About, Dice, Event, MessagePassing, NamedStart, Parameters, SharedState, View};
use ringlab::{Campaign, Catalog, Engine, Measure, Plan};
use std::path::Path;

/// Every processor counts down from 3, and has a token until it is at 0. An `EDIT` of 1 makes it slower, and one of 2 panics
/// at the value 4, which only `random_state` draws.
struct Countdown<const EDIT: u8>;

impl<const EDIT: u8> SharedState for Countdown<EDIT> {
    type State = u8;
    const ABOUT: About = About::new("countdown", "")
        .starts(&[("random", "all at 3")])
        .counts(&["tokens", "high"])
        .milestones(&[("last_token", 0)])
        .milestones(&[("last_high", 1)]);

    fn new(_: usize, _: &mut Parameters) -> ringlab::Result<Self> {
        Ok(Self)
    }

    fn random_state(&self, dice: &mut impl Dice) -> u8 {
        dice.below(5) as u8
    }

    fn start(&self, _: &NamedStart, _: usize, _: &mut impl Dice) -> u8 {
        3
    }

    fn enabled(&self, p: &View<u8>) -> bool {
        p.me > 0
    }

    fn act(&self, p: &mut View<u8>, dice: &mut impl Dice) {
        assert!(EDIT != 2 || p.me < 4, "too high");
        p.me -= u8::from(EDIT != 1 || dice.coin());
    }

    fn holds(&self, what: usize, p: &View<u8>) -> bool {
        usize::from(p.me) > what
    }

    fn legitimate(&self, counts: &[u32]) -> bool {
        counts[0] == 0
    }
}

fn countdown<const EDIT: u8>(plan: Plan) -> Campaign {
    Campaign::new([plan]).catalog(Catalog::default().with_shared_state::<Countdown<EDIT>>())
}

#[test]
fn a_protocols_own_random_start_and_all_its_milestones_are_used() {
    let plan = Plan::new("countdown", [5, 70]).schedulers(["central"]).trials(20);
    let rows = countdown::<0>(plan.clone()).run().unwrap().rows();
    assert_eq!(rows, countdown::<0>(plan.engine(Engine::Reference)).run().unwrap().rows());
    assert!(rows.iter().filter(|row| row.metric == "steps").all(|row| row.mean == 3.0 * row.n as f64));
    assert!(["last_token", "last_high"].iter().all(|metric| rows.iter().any(|row| row.metric == *metric)));
}

#[test]
fn an_edit_is_noticed_without_a_hash_of_the_rules() {
    let (stored, folder) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/format-3-rust"), tempfile::tempdir().unwrap());
    ringlab::merge([&stored], &folder).unwrap();
    for n in [5, 6] {
        let edited = countdown::<1>(Plan::new("countdown", [n])).folder(folder.path());
        assert!(edited.run().unwrap_err().to_string().contains("its rules were edited"));
    }
    countdown::<0>(Plan::new("countdown", [5, 6])).folder(folder.path()).run().unwrap();
}

#[test]
fn a_panic_that_no_trial_meets_fails_a_check_and_is_no_reason_to_change_the_engine() {
    let plan = Plan::new("countdown", [5]).schedulers(["synchronous"]).trials(5);
    let catalog = Catalog::default().with_shared_state::<Countdown<2>>();
    assert!(plan.check(&catalog).unwrap().rows[0].evidence.contains("too high"));
    let packed = plan.engine(Engine::Packed);
    assert!(countdown::<2>(packed.clone()).run().unwrap_err().to_string().contains("give no circuit"));
    countdown::<0>(packed).run().unwrap();
}

/// Two tokens are legitimate, and move in step.
struct Pair;

impl SharedState for Pair {
    type State = bool;
    const ABOUT: About = About::new("pair", "").starts(&[("two", "")]);

    fn new(_: usize, _: &mut Parameters) -> ringlab::Result<Self> {
        Ok(Self)
    }

    fn random_state(&self, dice: &mut impl Dice) -> bool {
        dice.coin()
    }

    fn start(&self, _: &NamedStart, i: usize, _: &mut impl Dice) -> bool {
        i == 0 || i == 3
    }

    fn enabled(&self, p: &View<bool>) -> bool {
        p.me != p.left
    }

    fn act(&self, p: &mut View<bool>, _: &mut impl Dice) {
        p.me = p.left;
    }

    fn holds(&self, _: usize, p: &View<bool>) -> bool {
        p.me
    }

    fn legitimate(&self, counts: &[u32]) -> bool {
        counts[0] == 2
    }
}

#[test]
fn service_time_is_refused_with_several_tokens() {
    let plan = Plan::new("pair", [7]).schedulers(["synchronous"]).starts(["two"]).measure(Measure::Service);
    let refusal = Campaign::new([plan]).catalog(Catalog::default().with_shared_state::<Pair>()).run().unwrap_err();
    assert!(refusal.to_string().contains("here has 2"), "{refusal}");
}

/// Relays messages, and never changes its leaders.
struct Relay<const COUNTS: usize>;

impl<const COUNTS: usize> MessagePassing for Relay<COUNTS> {
    type State = bool;
    type Message = bool;
    const ABOUT: About = About::new("relay", "")
        .counts(["messages", "leaders", "others"].split_at(COUNTS).0)
        .always(&[("few messages", |counts| counts[0] < 3), ("few leaders", |counts| counts[1] < 4)]);

    fn new(_: usize, _: &mut Parameters) -> ringlab::Result<Self> {
        Ok(Self)
    }

    fn random_state(&self, dice: &mut impl Dice) -> bool {
        dice.coin()
    }

    fn random_message(&self, dice: &mut impl Dice) -> Option<bool> {
        dice.coin().then_some(true)
    }

    fn step(&self, state: bool, received: Option<bool>, _: &mut impl Dice) -> (bool, Option<bool>, Event) {
        (state, received, Event::Quiet)
    }

    fn is_leader(&self, state: bool) -> bool {
        state
    }
}

#[test]
fn a_protocol_that_passes_messages_has_its_properties_checked_and_a_third_count_refused() {
    let plan = Plan::new("relay", [3]);
    let checks = plan.check(&Catalog::default().with_message_passing::<Relay<2>>()).unwrap();
    let holds = |property| checks.rows.iter().find(|row| row.property == property).unwrap().holds;
    assert!(!holds("always few messages") && holds("always few leaders"));
    let refusal = plan.check(&Catalog::default().with_message_passing::<Relay<3>>()).err().unwrap();
    assert!(refusal.to_string().contains("two names"), "{refusal}");
}
