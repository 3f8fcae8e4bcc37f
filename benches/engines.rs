//! Each engine beside `reference`, on one thread, in trials and in processor-steps a second.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use ringlab::{Campaign, Engine, Engine::*, Plan};
use std::time::{Duration, Instant};

/// Protocol, scheduler, start, n, and the engines besides `reference`.
const CASES: &[(&str, &str, &str, u64, &[Engine])] = &[
    ("higham-myers", "synchronous", "random", 64, &[Packed, Sweep, PackedSweep]),
    ("higham-myers", "synchronous", "random", 1024, &[Packed, Sweep, PackedSweep]),
    ("higham-myers", "synchronous", "producers", 1024, &[Packed, Sweep, PackedSweep]),
    ("johnen-weak", "synchronous", "random", 63, &[Packed, Active, PackedActive]),
    ("johnen", "synchronous", "random", 255, &[Packed, Active, PackedActive]),
    ("johnen", "central", "random", 255, &[Active, Laps]),
    ("johnen", "central", "one-privilege", 255, &[Active, Laps]),
    ("herman", "synchronous", "random", 63, &[Packed, Active]),
];

fn engines(criterion: &mut Criterion) {
    for &(protocol, scheduler, start, n, engines) in CASES {
        let plan = Plan::new(protocol, [n]).schedulers([scheduler]).starts([start]);
        let mean_steps = plan.clone().trials(4000).run().expect("the case is valid").rows()[0].mean;
        let mut group = criterion.benchmark_group(format!("{protocol} {scheduler} {start} n={n}"));
        group.sample_size(10).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
        // An iteration is a trial; each sample is one run of that many, as a user would make it.
        for (unit, elements) in [("trials", 1), ("processor-steps", (mean_steps * n as f64) as u64)] {
            group.throughput(Throughput::Elements(elements));
            for &engine in [Reference].iter().chain(engines) {
                group.bench_function(BenchmarkId::new(engine.to_string(), unit), |bencher| {
                    bencher.iter_custom(|trials| {
                        let campaign = Campaign::new([plan.clone().engine(engine).trials(trials)]).threads(1);
                        let began = Instant::now();
                        campaign.run().expect("the engine applies");
                        began.elapsed()
                    });
                });
            }
        }
        group.finish();
    }
}

criterion_group!(benches, engines);
criterion_main!(benches);
