//! Protocols from outside the crate: the examples, and some with mistakes.

use ringlab::protocol::{About, Dice, Event, MessagePassing, Parameters, Reach, SharedState, View};
use ringlab::{Campaign, Catalog, Engine, Plan};

#[allow(dead_code)]
#[path = "../examples/biased_johnen.rs"]
mod biased_johnen;
#[allow(dead_code)]
#[path = "../examples/impatient.rs"]
mod impatient;

fn catalog() -> Catalog {
    Catalog::default().with_shared_state::<biased_johnen::BiasedJohnen>().with_message_passing::<impatient::Impatient>()
}

#[test]
fn the_examples_equal_the_originals_at_the_papers_parameters_and_differ_elsewhere() {
    let steps = |protocol| Plan::new(protocol, [3]).exact(&catalog()).unwrap()[0].mean;
    for (original, same, other) in [
        ("johnen", "biased-johnen", "biased-johnen:p=0.8"),
        ("higham-myers", "impatient:factor=2", "impatient:factor=1"),
    ] {
        assert!((steps(original) - steps(same)).abs() < 1e-10 && (steps(original) - steps(other)).abs() > 0.01);
        let row =
            Campaign::new([Plan::new(other, [3]).trials(100_000)]).catalog(catalog()).run().unwrap().rows().remove(0);
        assert!((row.mean - steps(other)).abs() < 5.0 * row.se.unwrap(), "{row:?}");
    }
}

/// A processor that disagrees with a neighbour copies one of the two, until all agree.
/// `FAULT` adds a false symmetry, a state that is never drawn, or a panic.
struct Voter<const FAULT: u8>;

impl<const FAULT: u8> SharedState for Voter<FAULT> {
    type State = u8;
    const ABOUT: About = About::new("voter", "").reach(Reach::ReadsBoth);

    fn new(_: usize, _: &mut Parameters) -> ringlab::Result<Self> {
        Ok(Self)
    }

    fn random_state(&self, dice: &mut impl Dice) -> u8 {
        dice.below(3) as u8
    }

    fn enabled(&self, p: &View<u8>) -> bool {
        p.me != p.left || p.me != p.right
    }

    fn act(&self, p: &mut View<u8>, dice: &mut impl Dice) {
        assert!(FAULT != 3);
        p.me = if dice.coin() { p.left } else { p.right } + if FAULT == 2 { 7 } else { 0 };
    }

    fn legitimate(&self, counts: &[u32]) -> bool {
        counts[0] == 0
    }

    fn symmetries(&self, state: u8) -> Vec<u8> {
        vec![if FAULT == 1 { state / 2 } else { (state + 1) % 3 }]
    }
}

#[test]
fn a_protocol_that_reads_both_neighbours_runs_alike_on_both_engines_and_exactly() {
    let catalog = Catalog::default().with_shared_state::<Voter<0>>();
    let plan = Plan::new("voter", [3, 5, 7])
        .schedulers(["central", "distributed", "round-robin", "locally-central"])
        .trials(5000);
    let run = |engine| Campaign::new([plan.clone().engine(engine)]).catalog(catalog.clone()).run().unwrap().rows();
    let rows = run(Engine::Active);
    assert_eq!(rows, run(Engine::Reference));
    for exact in plan.exact(&catalog).unwrap() {
        let row = rows
            .iter()
            .find(|row| (&row.scheduler, row.n, &row.metric) == (&exact.scheduler, exact.n, &exact.metric))
            .unwrap();
        assert!((row.mean - exact.mean).abs() < 5.0 * row.se.unwrap(), "{exact:?}");
    }
}

#[test]
fn a_protocols_mistakes_are_reported() {
    let plan = Plan::new("voter", [4]);
    let solving = |catalog: Catalog| plan.exact(&catalog).unwrap_err().to_string();
    assert!(solving(Catalog::default().with_shared_state::<Voter<1>>()).contains("symmetry 0"));
    assert!(solving(Catalog::default().with_shared_state::<Voter<2>>()).contains("voter"));
    let panicking = Campaign::new([plan.clone()]).catalog(Catalog::default().with_shared_state::<Voter<3>>());
    assert!(panicking.run().unwrap_err().to_string().contains("panicked"));
}

/// Dijkstra's three-state machines, under the name that the gallery has for them.
struct Machines {
    last: usize,
}

impl Machines {
    fn next_state(&self, p: &View<u8>) -> Option<u8> {
        let next = |state: u8| (state + 1) % 3;
        match p.place {
            0 => (p.right == next(p.me)).then_some((p.me + 2) % 3),
            top if top == self.last => (p.left == p.right && p.me != next(p.left)).then_some(next(p.left)),
            _ => [p.left, p.right].contains(&next(p.me)).then_some(next(p.me)),
        }
    }
}

impl SharedState for Machines {
    type State = u8;
    const ABOUT: About = About::new("dijkstra-3", "")
        .reach(Reach::ReadsBoth)
        .numbered()
        .always(&[("some token", |counts| counts[0] > 0), ("few tokens", |counts| counts[0] < 3)]);

    fn new(n: usize, _: &mut Parameters) -> ringlab::Result<Self> {
        Ok(Self { last: n - 1 })
    }

    fn random_state(&self, dice: &mut impl Dice) -> u8 {
        dice.below(3) as u8
    }

    fn enabled(&self, p: &View<u8>) -> bool {
        self.next_state(p).is_some()
    }

    fn act(&self, p: &mut View<u8>, _: &mut impl Dice) {
        p.me = self.next_state(p).unwrap();
    }
}

#[test]
fn a_protocol_in_rust_knows_its_place_and_is_checked_and_warned_of() {
    let (catalog, plan) = (Catalog::default().with_shared_state::<Machines>(), Plan::new("dijkstra-3", [4]));
    let checks = plan.check(&catalog).unwrap();
    let failed: Vec<_> = checks.rows.iter().filter(|row| !row.holds).map(|row| row.property.as_str()).collect();
    assert_eq!(failed, ["always few tokens"]);
    assert!(checks.rows[5].configuration().is_some() && plan.cautions(&catalog).is_empty());

    let careless = Catalog::default()
        .with_ring("protocol dijkstra-3 var x: bool rule true -> x := not x legitimate all(x)")
        .unwrap();
    let results = Campaign::new([plan.trials(2)]).catalog(careless).run().unwrap();
    assert!(results.warnings().iter().any(|warning| warning.contains("not closed")));
    let leaky = Plan::new("voter", [4]).check(&Catalog::default().with_shared_state::<Voter<2>>()).unwrap();
    assert!(!leaky.hold() && leaky.rows[0].evidence.contains("never draws"));
}

/// The example, whose leader or message now and then vanishes without a word.
struct Careless<const LEADER: bool>(impatient::Impatient);

impl<const LEADER: bool> MessagePassing for Careless<LEADER> {
    type State = impatient::State;
    type Message = (bool, u32);
    const ABOUT: About = About::new("careless", "");

    fn new(n: usize, parameters: &mut Parameters) -> ringlab::Result<Self> {
        impatient::Impatient::new(n, parameters).map(Self)
    }

    fn random_state(&self, dice: &mut impl Dice) -> Self::State {
        self.0.random_state(dice)
    }

    fn random_message(&self, dice: &mut impl Dice) -> Option<Self::Message> {
        self.0.random_message(dice)
    }

    fn step(
        &self,
        state: Self::State,
        received: Option<Self::Message>,
        dice: &mut impl Dice,
    ) -> (Self::State, Option<Self::Message>, Event) {
        match self.0.step(state, received, dice) {
            (_, sent, Event::Quiet) if LEADER && dice.below(20) == 0 => (impatient::State::N(1), sent, Event::Quiet),
            (state, _, Event::Quiet) if !LEADER && dice.below(20) == 0 => (state, None, Event::Quiet),
            step => step,
        }
    }

    fn is_leader(&self, state: Self::State) -> bool {
        self.0.is_leader(state)
    }
}

#[test]
fn a_count_that_changes_without_a_disturbance_is_an_error_and_no_mean() {
    let error = |catalog: Catalog| {
        let plan = Plan::new("careless", [3]);
        assert!(plan.exact(&catalog).unwrap()[0].mean.is_infinite());
        Campaign::new([plan]).catalog(catalog).run().unwrap_err().to_string()
    };
    let leaders = error(Catalog::default().with_message_passing::<Careless<true>>());
    let messages = error(Catalog::default().with_message_passing::<Careless<false>>());
    assert!(leaders.starts_with("in step ") && leaders.contains("the leaders of careless go from"), "{leaders}");
    assert!(messages.contains("the messages of careless go from") && messages.contains("met in trial"), "{messages}");
}
