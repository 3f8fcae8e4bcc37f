//! Each engine beside `reference`, on one thread, in trials and in processor-steps a second, and as a ratio.

use ringlab::{Campaign, Engine, Engine::*, Plan};
use std::time::{Duration, Instant};

/// Protocol, scheduler, start, n, and the engines besides `reference`.
const CASES: &[(&str, &str, &str, u64, &[Engine])] = &[
    ("higham-myers", "synchronous", "random", 64, &[Packed, Sweep, PackedSweep]),
    ("higham-myers", "synchronous", "random", 1024, &[Packed, Sweep, PackedSweep]),
    ("higham-myers", "synchronous", "producers", 1024, &[Packed, Sweep, PackedSweep]),
    ("my-higham-myers", "synchronous", "random", 1024, &[Events]),
    ("higham-myers-async", "delay:4", "producers", 256, &[Events]),
    ("chang-roberts", "synchronous", "random", 1024, &[Events]),
    ("johnen-weak", "synchronous", "random", 63, &[Packed, Active, PackedActive]),
    ("johnen", "synchronous", "random", 255, &[Packed, Active, PackedActive]),
    ("johnen", "central", "random", 255, &[Active, Laps]),
    ("johnen", "central", "one-privilege", 255, &[Active, Laps]),
    ("herman", "synchronous", "random", 63, &[Packed, Active]),
    ("unison", "synchronous", "random", 1001, &[Packed, Columns, Active]),
    ("labels", "central", "random", 255, &[Columns, Active]),
    ("mis", "distributed", "random", 1001, &[Columns, Active]),
];

/// A run must last so long for its set-up not to count, and the best of so many is taken, since noise only slows one.
const LONG_ENOUGH: Duration = Duration::from_millis(300);
const RUNS: usize = 3;

/// The trials a second, and the steps of a trial.
fn rate(plan: &Plan) -> (f64, f64) {
    let run = |trials: u64| {
        let campaign = Campaign::new([plan.clone().trials(trials)]).threads(1);
        let began = Instant::now();
        let steps = campaign.run().expect("the engine applies").rows()[0].mean;
        (began.elapsed(), steps)
    };
    let mut trials = 1;
    while run(trials).0 < LONG_ENOUGH {
        trials *= 2;
    }
    let (time, steps) = (0..RUNS).map(|_| run(trials)).min_by_key(|run| run.0).expect("there are runs");
    (trials as f64 / time.as_secs_f64(), steps)
}

fn main() {
    for &(protocol, scheduler, start, n, engines) in CASES {
        println!("{protocol}, {scheduler}, {start}, n = {n}");
        let plan = Plan::new(protocol, [n]).schedulers([scheduler]).starts([start]);
        let mut slowest = None;
        for &engine in [Reference].iter().chain(engines) {
            let (trials, steps) = rate(&plan.clone().engine(engine));
            let processor_steps = trials * steps * n as f64;
            let ratio = processor_steps / *slowest.get_or_insert(processor_steps);
            println!("  {engine:14}{trials:12.0} trials/s {processor_steps:10.2e} processor-steps/s {ratio:8.1}x");
        }
    }
}
