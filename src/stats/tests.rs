use super::*;

fn distribution(values: impl IntoIterator<Item = (u64, u64)>) -> Distribution {
    let mut recorder = Recorder::default();
    values.into_iter().for_each(|(trial, value)| recorder.record(trial, value));
    recorder.finish()
}

#[test]
fn moments_are_exact_for_huge_values() {
    let huge = distribution((0..1000).map(|trial| (trial, u64::MAX - 1 - trial % 2)));
    assert!((huge.moments.sd().unwrap() - 0.5 * (1000.0f64 / 999.0).sqrt()).abs() < 1e-15);
    assert_eq!((huge.min, huge.max, huge.max_trial), (u64::MAX - 2, u64::MAX - 1, 0));
    assert_eq!(huge.histogram().iter().map(|bin| bin.count).sum::<u64>(), 1000);
}

#[test]
fn parts_add_to_the_whole_in_any_order() {
    let values = |trials: std::ops::Range<u64>| trials.map(|trial| (trial, (trial % 700).pow(3)));
    let mut sum = distribution(values(900..2000));
    sum.add(&distribution(values(0..900)));
    assert_eq!(sum, distribution(values(0..2000)));
    assert_eq!(sum.max_trial, 699);
    for bin in sum.histogram() {
        assert_eq!(bin.count, values(0..2000).filter(|(_, value)| (bin.low..=bin.high).contains(value)).count() as u64);
    }
}

#[test]
fn quantiles_and_tails_are_exact_below_2048_and_bracketed_above() {
    let small = distribution((1..=2000).map(|value| (value, value)));
    assert_eq!([500, 999].map(|q| (small.quantile(q).low, small.quantile(q).high)), [(1000, 1000), (1998, 1998)]);
    assert_eq!(small.exceeding(1990), (10, 10));
    let large = distribution((1..=100_000).map(|value| (value, value)));
    assert_eq!((large.quantile(900).low, large.quantile(900).high), (89_984, 90_047));
    assert_eq!(large.exceeding(90_000), (9953, 10_017));
}

/// Near a million, a bucket is 512 wide.
#[test]
fn skewness_does_not_depend_on_where_the_buckets_end() {
    let symmetric: Vec<u64> = (0..100u64).map(|k| 20 * (k / 10 + k % 10)).collect();
    let low_tail = [vec![0], symmetric.iter().map(|value| value + 700).collect()].concat();
    let far_tail = [vec![20_000; 3], symmetric.repeat(100)].concat();
    for shape in [symmetric, low_tail, far_tail] {
        let exact = Sample::of(&Vec::from_iter(shape.iter().map(|&value| value as f64))).unwrap().skewness;
        for shift in (999_000..999_512).step_by(16) {
            let found = distribution(shape.iter().map(|value| (0, value + shift))).sample(None).unwrap().skewness;
            assert!((found - exact).abs() < 0.3 + 0.1 * exact.abs(), "{found} for {exact}, at {shift}");
        }
    }
}

#[test]
fn one_trial_or_equal_trials_claim_no_false_precision() {
    assert_eq!(distribution([(0, 5)]).sample(None).map(Sample::interval), None);
    let (low, high) = distribution([(0, 8), (1, 8)]).sample(None).unwrap().interval();
    assert!(low < 2.0 && high > 14.0);
    let (low, high) = distribution((0..1000).map(|trial| (trial, 0))).sample(None).unwrap().interval();
    assert!(low == 0.0 && (high - 0.00368).abs() < 1e-5);
}

/// The expected values are SciPy's `t.ppf` and `beta.ppf`.
#[test]
fn quantiles_of_t_and_intervals_of_proportions() {
    for (freedom, t) in [(1, 12.706_205), (9, 2.262_157), (999, 1.962_341), (1000, 1.962_339), (1 << 40, 1.959_964)] {
        assert!((student_95(freedom) - t).abs() < 1e-5, "{freedom}");
    }
    let cases =
        [(0, 10, 0.0, 0.308_497), (3, 10, 0.066_740, 0.652_453), (0, 1 << 40, 0.0, 3.355_016e-12), (1, 1, 0.025, 1.0)];
    for (k, n, low, high) in cases {
        let got = proportion_interval(k, n);
        assert!((got.0 - low).abs() <= 1e-4 * low && (got.1 - high).abs() <= 1e-4 * high, "{k}/{n}: {got:?}");
    }
    let (exact, wilson) = (proportion_interval(1000, 10_000), proportion_interval(1001, 10_000));
    assert!((exact.0 - wilson.0).abs() < 3e-4 && (exact.1 - wilson.1).abs() < 3e-4);
}

#[test]
fn a_lopsided_interval_shows_both_ends() {
    let shown = [(1.81, 2.52), (2.2, 2.8)].map(|(low, high)| Estimate { value: 2.48, low, high }.to_string());
    assert_eq!(shown, ["2.48 [1.81, 2.52]", "2.48 ± 0.32"]);
}
