//! What releases have promised: the trials that each seed gives, and a program that uses the public items which the manual and the
//! crate's documentation lead to. A change that fails here needs an upgrade step in the changelog.

use ringlab::protocol::{
    About, Adversary, Dice, Event, MessagePassing, NamedStart, Parameters, Probability, Reach, Schedulers, SharedState,
    Value, View, smallest_non_divisor,
};
use ringlab::{
    Campaign, Catalog, Curve, Dataset, Engine, Error, Estimate, Exact, Fit, Law, Measure, Plan, Point, Progress,
    Result, Results, Row, Verdict, fit, merge, parse_sizes,
};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

const TRIALS: u64 = 16;

fn pinned(protocol: &str, scheduler: &str, start: &str, n: u64) -> Plan {
    Plan::new(protocol, [n]).schedulers([scheduler]).starts([start]).trials(TRIALS).seed(5).max_steps(200_000)
}

/// The sum of each metric over the trials.
fn sums(rows: &[Row]) -> String {
    rows.iter().map(|row| (row.mean * TRIALS as f64).to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn every_built_in_protocol_gives_the_released_trials() {
    type Pin = (String, String, String, u64, Measure, u64, String);
    let mut pins = csv::Reader::from_reader(&include_bytes!("data/pinned-trials.csv")[..]);
    for pin in pins.deserialize::<Pin>().map(std::result::Result::unwrap) {
        let (protocol, scheduler, start, n, measure, censored, expected) = &pin;
        let rows = pinned(protocol, scheduler, start, *n).measure(*measure).run().unwrap().rows();
        assert_eq!((rows[0].censored, &sums(&rows)), (*censored, expected), "{pin:?}");
    }
}

/// A colouring that has every method of the trait, and draws in every way.
struct Colouring {
    colours: u32,
    eager: Probability,
}

struct Last;

impl Adversary<u32> for Last {
    fn pick(&self, _: &[u32], enabled: &[usize], picked: &mut Vec<usize>) {
        picked.extend(enabled.last());
    }

    fn max_steps(&self) -> Option<u64> {
        Some(1000)
    }
}

impl SharedState for Colouring {
    type State = u32;
    const ABOUT: About = About::new("colouring", "no two neighbours alike")
        .bound("n")
        .smallest(3)
        .parameters(&[("colours", ""), ("eager", ""), ("scale", ""), ("form", "")])
        .starts(&[("settled", ""), ("all:K", "")])
        .adversaries(&[("last", "")])
        .counts(&["clashes", "zeros"])
        .milestones(&[("one_clash", 0)])
        .schedulers(Schedulers::Any)
        .reach(Reach::ReadsBoth)
        .distinguished();

    fn new(n: usize, parameters: &mut Parameters) -> Result<Self> {
        let _: (Option<f64>, Option<&'static str>) = (parameters.number("scale")?, parameters.word("form", &["a"])?);
        let colours = parameters.count("colours")?.unwrap_or(3 + u64::from(smallest_non_divisor(n))) as u32;
        let eager = parameters.probability("eager")?.or(Probability::new(0.7)).unwrap_or(Probability::HALF);
        Ok(Self { colours, eager })
    }

    fn random_state(&self, dice: &mut impl Dice) -> u32 {
        dice.below(self.colours)
    }

    fn enabled(&self, p: &View<u32>) -> bool {
        p.me == p.left || (p.me == p.right && !p.distinguished)
    }

    fn act(&self, p: &mut View<u32>, dice: &mut impl Dice) {
        if dice.chance(self.eager) || dice.coin() {
            p.me = dice.below(self.colours);
        }
    }

    fn holds(&self, what: usize, p: &View<u32>) -> bool {
        p.me == if what == 0 { p.left } else { 0 }
    }

    fn legitimate(&self, counts: &[u32]) -> bool {
        counts[0] == 0
    }

    fn start(&self, start: &NamedStart, i: usize, _: &mut impl Dice) -> u32 {
        let name = start.name();
        if name == "all" {
            start.numbers()[0] as u32
        } else if i == 0 {
            2
        } else {
            i as u32 % 2
        }
    }

    fn check_start(&self, start: &NamedStart) -> Result<()> {
        match start.numbers() {
            [k] if *k >= self.colours.into() => Err(Error::Input("no such colour".into())),
            _ => Ok(()),
        }
    }

    fn symmetries(&self, _: u32) -> Vec<u32> {
        Vec::new()
    }

    fn show(&self, state: u32) -> String {
        format!("c{state}")
    }

    fn adversary(&self, _: &str) -> Option<Box<dyn Adversary<u32>>> {
        Some(Box::new(Last))
    }

    fn max_steps(&self, n: u64) -> u64 {
        1000 * n
    }

    fn curve(&self) -> Option<String> {
        Some(format!("{} colours", self.colours))
    }
}

/// Leaders draw one of three numbers, and lose to a greater one.
struct Election;

impl MessagePassing for Election {
    type State = Option<u32>;
    type Message = u32;
    const ABOUT: About = About::new("election", "").starts(&[("all", "")]).counts(&["ballots", "candidates"]);

    fn new(_: usize, _: &mut Parameters) -> Result<Self> {
        Ok(Self)
    }

    fn random_state(&self, dice: &mut impl Dice) -> Option<u32> {
        dice.coin().then(|| dice.below(3))
    }

    fn random_message(&self, dice: &mut impl Dice) -> Option<u32> {
        self.random_state(dice)
    }

    fn step(&self, own: Option<u32>, got: Option<u32>, dice: &mut impl Dice) -> (Option<u32>, Option<u32>, Event) {
        match own.zip(got) {
            Some((own, got)) if got > own => (None, None, Event::Loss),
            Some(_) => {
                let number = Some(dice.below(3));
                (number, number, Event::Quiet)
            }
            None => (own, got, Event::Quiet),
        }
    }

    fn is_leader(&self, state: Option<u32>) -> bool {
        state.is_some()
    }

    fn quiet_steps(&self, n: u64) -> u64 {
        n
    }

    fn stuck(&self, leaders: u32, messages: u32) -> bool {
        leaders != messages || leaders == 0
    }

    fn inert(&self, leaders: u32, messages: u32) -> bool {
        leaders.min(messages) == 0
    }

    fn start(&self, _: &NamedStart, _: usize, dice: &mut impl Dice) -> (Option<u32>, Option<u32>) {
        let number = Some(dice.below(3));
        (number, number)
    }

    fn check_start(&self, _: &NamedStart) -> Result<()> {
        Ok(())
    }

    fn show(&self, state: Option<u32>) -> String {
        state.map_or("out".into(), |number| number.to_string())
    }

    fn show_message(&self, message: u32) -> String {
        message.to_string()
    }

    fn max_steps(&self, n: u64) -> u64 {
        1000 * n
    }
}

fn catalog() -> Catalog {
    Catalog::default().with_shared_state::<Colouring>().with_message_passing::<Election>()
}

#[test]
fn protocols_of_ones_own_give_the_released_trials_and_exact_values() {
    let cases = [
        ("colouring", "synchronous", "random", "70 716 70 55; 0.917188663 of 1296"),
        ("colouring:colours=3:eager=0.2", "central", "all:1", "2638 2638 98 2537; 9.156346749 of 65"),
        ("colouring", "adversary:last", "faults:9", "140 140 19 113; 0.950980392 of 573"),
        ("election", "synchronous", "all", "1560 9249 0; 4.756128487 of 147"),
    ];
    for (protocol, scheduler, start, expected) in cases {
        let rows = Campaign::new([pinned(protocol, scheduler, start, 67)]).catalog(catalog()).run().unwrap().rows();
        let Exact { mean, states, .. } =
            pinned(protocol, scheduler, &start.replace('9', "2"), 4).exact(&catalog()).unwrap()[0];
        assert_eq!(format!("{}; {mean:.9} of {states}", sums(&rows)), expected);
    }
}

#[test]
fn a_program_that_names_each_released_item_still_works() {
    fn is_a_value(_: impl Value) {}
    fn is_shareable<T: Clone + Send + Sync>(_: &T) {}
    is_a_value((View::at(&[1u8, 2, 3], 0).left, Event::TimeOut, Probability::HALF.value() as u8));
    let _: About = About::new("", "").needs_a_token().schedulers(Schedulers::Synchronous).reach(Reach::ReadsLeft);
    let _ = (Schedulers::OneAtATime, Reach::WritesBoth);
    let _: fn(Catalog) -> std::process::ExitCode = ringlab::cli::main;
    let engines = [Engine::Auto, Engine::Reference, Engine::Packed, Engine::Sweep, Engine::PackedSweep];
    for engine in engines.into_iter().chain([Engine::Active, Engine::PackedActive, Engine::Laps]) {
        assert_eq!(engine.to_string().parse::<Engine>().unwrap(), engine);
    }

    let scratch = tempfile::tempdir().unwrap();
    let [shard, whole] = ["shard", "whole"].map(|name| scratch.path().join(name));
    let plan = Plan::new("higham-myers", parse_sizes("2^4..2^11").unwrap()).starts(["staggered"]).precision(0.1);
    let plan = plan.trials(3000).measure(Measure::Stabilization).engine(Engine::default()).profile(false);
    let campaign = Campaign::new([plan.clone()]).threads(2).memory(1 << 30).folder(&shard).raw(false).shard(0, 1);
    let campaign =
        campaign.on_progress(|Progress { done, total, fraction, left, .. }| _ = (done, total, fraction, left));
    let ran: Results = campaign.run().unwrap();
    is_shareable(&(plan.clone(), campaign, ran.clone(), catalog()));
    assert_eq!(merge([&shard], &whole).unwrap().rows(), Results::open(&whole).unwrap().rows());
    let stopped = Campaign::new([plan.trials(1 << 30)]).stop_when(Arc::new(AtomicBool::new(true))).run();
    assert!(matches!(stopped, Err(Error::Interrupted)) && ran.warnings().is_empty());
    assert!(!matches!(
        Results::open("nowhere"),
        Ok(_) | Err(Error::Failed(_) | Error::Io { action: _, source: _, .. })
    ));

    let row = ran.rows().remove(0);
    let Row { protocol, scheduler, start, n, metric, seed, censored, sd, se, interval, .. } = row.clone();
    assert_eq!([protocol, scheduler, start, metric], ["higham-myers", "synchronous", "staggered", "steps"]);
    assert!((n, seed, censored) == (16, 0, 0) && se < sd && interval.is_some_and(|(low, high)| low < high));
    let Row { min, quantiles: [median, ..], resolution, max, max_trial, .. } = row;
    assert!(min <= median && median < max && resolution == 1 && max_trial < 3000);

    let law: Law = "n log n".parse().unwrap();
    let dataset = Dataset::open(&whole, None).unwrap();
    let Curve { protocol, scheduler, start, metric, class, fit: found, .. } =
        dataset.fit(None, None).unwrap().remove(0);
    assert_eq!([protocol, scheduler, start, metric, class], ["higham-myers", "synchronous", "staggered", "steps", ""]);
    let points: Vec<Point> = found.points.iter().map(|&Point { n, mean, se, .. }| Point::new(n, mean, se)).collect();
    assert!(dataset.warnings().is_empty() && fit(&points, Some(law)).at(64.0).unwrap() > law.at(64.0));
    let Fit { law: best, constant, exponent, claim, verdict, local_exponents, notes, .. } = found;
    let (Estimate { value, low, high, .. }, _): (_, Vec<String>) = (constant.unwrap(), notes);
    assert!(low < value && value < high && exponent.is_some() && local_exponents[0].0 == 16);
    assert!((best, claim, verdict) == (Some(law), Some(law), Some(Verdict::Tight)) && law < "n^2".parse().unwrap());
    assert_eq!([Verdict::Loose, Verdict::Exceeded, Verdict::Inconclusive].map(|v| v.to_string().len()), [5, 8, 12]);
    assert!(ran.dataset().fit(Some("messages"), None).is_ok() && Fit::default().law.is_none());

    let solved = Plan::new("higham-myers", [2]).starts(["worst"]).exact(&Catalog::default()).unwrap().remove(0);
    let Exact { protocol, scheduler, start, n, metric, mean, sd, error, configuration, .. } = solved;
    assert_eq!([protocol, scheduler, start, metric], ["higham-myers", "synchronous", "worst", "steps"]);
    assert!(n == 2 && (mean - 7.0).abs() <= error && sd.is_none() && configuration.is_some());
}
