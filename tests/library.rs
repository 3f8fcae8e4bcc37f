//! What the library has beyond running plans: single trials, traces, the search, reports, tables, and format 2.

use ringlab::protocol::{About, Dice, Parameters, SharedState, View};
use ringlab::{Campaign, Catalog, Cell, Curve, Diagram, Engine, Law, Plan, Report, Results, Search, Table, merge};
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

fn csv(table: &Table) -> String {
    let mut bytes = Vec::new();
    table.write_csv(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn cases() -> impl Iterator<Item = Plan> {
    let johnen = ["synchronous", "central", "bounded:2", "locally-central", "round-robin"];
    let johnen = johnen.map(|scheduler| Plan::new("johnen", [9]).schedulers([scheduler]).starts(["zeros"]));
    johnen.into_iter().chain([Plan::new("higham-myers", [9]).starts(["staggered"])])
}

#[test]
fn a_single_trial_and_its_trace_are_those_of_a_run() {
    let catalog = Catalog::default();
    for plan in cases() {
        let row = plan.clone().trials(50).run().unwrap().rows().remove(0);
        let ending = plan.trial(&catalog, row.max_trial).unwrap().stabilize();
        assert_eq!((&ending.metrics[0], ending.censored), (&("steps".into(), row.max), false));
        let trace = plan.trace(&catalog, row.max_trial, Some(row.max)).unwrap();
        assert_eq!(trace.ending(), &ending);
        assert_eq!(trace.counts().rows[row.max as usize][..3], [row.max, 1, 1].map(Cell::Whole));
        assert!(csv(&trace.configurations().unwrap()).ends_with("<- legitimate\n"));
        assert_ne!(Diagram::of(&trace).svg(), Diagram::following(&trace).svg());
    }
    let long = Plan::new("dijkstra", [5000]).schedulers(["round-robin"]).trace(&catalog, 0, None).unwrap();
    assert!(long.ending().metrics[0].1 == 12_497_498 && long.configurations().is_err());
    assert!(Plan::new("herman", [1_000_001]).trace(&catalog, 0, Some(1)).is_err());
    let refusal = Plan::new("johnen", [5, 7]).trial(&catalog, 0).err().unwrap();
    assert!(refusal.to_string().contains("2 experiments"));
}

#[test]
fn branch_0_is_the_trial_itself_and_other_forks_go_their_own_ways() {
    for plan in cases() {
        let mut trial = plan.trial(&Catalog::default(), 3).unwrap();
        (0..3).for_each(|_| assert!(trial.step()));
        let end_of = |branch| trial.fork(branch).stabilize().metrics;
        assert_eq!(trial.fork(7).configuration(), trial.configuration());
        assert_eq!(end_of(7), end_of(7));
        assert!((0..20).map(end_of).collect::<BTreeSet<_>>().len() > 5);
        let same = end_of(0);
        assert_eq!(same, trial.stabilize().metrics);
    }
}

#[test]
fn forks_of_one_start_have_its_exact_mean() {
    const FORKS: u64 = 4000;
    let plan = Plan::new("johnen", [5]).schedulers(["central"]).starts(["zeros"]);
    let exact = plan.exact(&Catalog::default()).unwrap().remove(0);
    let trial = plan.trial(&Catalog::default(), 0).unwrap();
    let mean = (0..FORKS).map(|branch| trial.fork(branch).stabilize().metrics[0].1 as f64).sum::<f64>() / FORKS as f64;
    assert!((mean - exact.mean).abs() < 5.0 * exact.sd.unwrap() / (FORKS as f64).sqrt(), "{mean} {exact:?}");
}

#[test]
fn a_corrupted_ring_stabilizes_again() {
    for plan in cases() {
        let mut trial = plan.trial(&Catalog::default(), 0).unwrap();
        trial.stabilize();
        let (settled, time) = (trial.configuration(), trial.time());
        (0..9).for_each(|processor| trial.corrupt(processor).unwrap());
        assert!(trial.configuration() != settled && trial.corrupt(9).is_err());
        assert!(trial.stabilize().metrics[0].1 > time && trial.counts()[..2].iter().all(|count| count.1 == 1));
    }
}

#[test]
fn a_fault_never_takes_the_last_token_of_a_protocol_that_needs_one() {
    for number in 0..20 {
        let mut trial = Plan::new("israeli-jalfon", [3]).trial(&Catalog::default(), number).unwrap();
        (0..3).for_each(|processor| trial.corrupt(processor).unwrap());
        assert!(!trial.stabilize().censored);
    }
}

#[test]
fn the_search_finds_a_start_near_the_worst() {
    let (plan, campaign) = (Plan::new("israeli-jalfon", [6]), Campaign::new([]));
    let search = Search::for_trials(100_000).named_starts(false).solver(false).measured_on(500);
    let case = campaign.worst(&plan, &search).unwrap().cases.remove(0);
    let row = case.row.as_ref().unwrap();
    assert!(case.configuration() == "1 1 1 1 1 1" && !case.is_exact);
    assert!(row.trials == 500 && (row.mean - 15.0).abs() < 5.0 * row.se.unwrap());
}

/// Five colours, each of which is counted; a processor that differs from its left neighbour copies it half the time.
struct Copycat<const REVISION: u8>;

impl<const REVISION: u8> SharedState for Copycat<REVISION> {
    type State = u8;
    const ABOUT: About = About::new("copycat", "")
        .bound("n^3")
        .counts(&["a", "b", "c", "d", "e"])
        .milestones(&[("last_a", 0), ("last_b", 1), ("last_e", 4)])
        .rules(if REVISION == 1 { "first" } else { "second" });

    fn new(_: usize, _: &mut Parameters) -> ringlab::Result<Self> {
        Ok(Self)
    }

    fn random_state(&self, dice: &mut impl Dice) -> u8 {
        dice.below(5) as u8
    }

    fn enabled(&self, p: &View<u8>) -> bool {
        p.me != p.left
    }

    fn act(&self, p: &mut View<u8>, dice: &mut impl Dice) {
        if dice.coin() {
            p.me = p.left;
        }
    }

    fn holds(&self, what: usize, p: &View<u8>) -> bool {
        usize::from(p.me) == what
    }

    fn legitimate(&self, counts: &[u32]) -> bool {
        counts.iter().filter(|&&count| count > 0).count() == 1
    }

    fn curve(&self) -> Option<String> {
        Some("five colours".into())
    }
}

fn copycat<const REVISION: u8>() -> Catalog {
    Catalog::default().with_shared_state::<Copycat<REVISION>>()
}

#[test]
fn a_protocol_of_ones_own_is_listed_fitted_against_its_bound_and_reported() {
    let catalog = copycat::<1>();
    assert_eq!(catalog.protocols().last().unwrap().metrics.len(), 6);
    assert!(csv(&catalog.table()).contains("metrics,copycat,,\"steps, moves, rounds, last_a, last_b, last_e\""));
    let plan = Plan::new("copycat", [4, 8, 16, 32, 64]).trials(200).profile(true);
    let results = Campaign::new([plan.clone()]).catalog(catalog.clone()).run().unwrap();
    assert!(csv(&results.profiles()).contains("copycat,synchronous,random,64,b,"));

    let dataset = results.dataset();
    let curves = dataset.fit_with(&catalog, None, None).unwrap();
    let claim: Law = curves[0].fit.claim.unwrap();
    assert!((claim.power(), claim.logs()) == (3.0, 0) && dataset.fit(None, None).unwrap()[0].fit.claim.is_none());
    assert!(csv(&Curve::table(&curves)).contains("n^3,loose,five colours"));
    let folder = tempfile::tempdir().unwrap();
    let page = Report::new("mine", &dataset, &curves).table("Summary", results.summary()).write(&folder).unwrap();
    assert!(fs::read_to_string(page).unwrap().contains("last_e"));
    let trace = Plan::new("copycat", [16]).trace(&catalog, 0, None).unwrap();
    assert!(Diagram::of(&trace).svg().contains(">e</text>"));
}

fn format_of(folder: &Path) -> u64 {
    let marker: serde_json::Value = serde_json::from_slice(&fs::read(folder.join("ringlab.json")).unwrap()).unwrap();
    marker["format"].as_u64().unwrap()
}

/// The campaign that made tests/data/format-2.
fn stored_campaign(trials: u64, catalog: Catalog, folder: &Path) -> Campaign {
    Campaign::new([Plan::new("copycat", [5]).trials(trials)]).catalog(catalog).folder(folder).raw(true)
}

#[test]
fn a_folder_refuses_other_rules_of_the_same_name() {
    let folder = tempfile::tempdir().unwrap();
    stored_campaign(12, copycat::<1>(), folder.path()).run().unwrap();
    for n in [4, 5, 6] {
        let edited = Campaign::new([Plan::new("copycat", [n])]).catalog(copycat::<2>()).folder(folder.path());
        assert!(edited.run().unwrap_err().to_string().contains("different rules"));
    }
}

#[test]
fn a_stored_folder_of_format_2_opens_whole_and_resumes() {
    let (stored, copy) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/format-2"), tempfile::tempdir().unwrap());
    merge([&stored], &copy).unwrap();
    assert_eq!((format_of(&stored), format_of(copy.path())), (2, 3));
    for file in ["trials.csv", "histogram.csv"] {
        assert_eq!(fs::read(stored.join(file)).unwrap(), fs::read(copy.path().join(file)).unwrap(), "{file}");
    }
    stored_campaign(40, copycat::<1>(), copy.path()).run().unwrap();
    let fresh = Plan::new("copycat", [5]).trials(40).engine(Engine::Reference);
    let fresh = Campaign::new([fresh]).catalog(copycat::<1>()).run().unwrap();
    assert_eq!(Results::open(&copy).unwrap().rows(), fresh.rows());
}

#[test]
fn of_two_precisions_for_one_experiment_the_tighter_is_met() {
    let trials = |shares: &[f64]| {
        let plans = shares.iter().map(|&share| Plan::new("herman", [7]).precision(share));
        Campaign::new(plans).run().unwrap().rows()[0].trials
    };
    assert!(trials(&[0.01]) > trials(&[0.1]));
    assert_eq!(trials(&[0.1, 0.01]), trials(&[0.01]));
}
