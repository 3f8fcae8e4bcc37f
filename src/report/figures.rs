//! The figures of a report.

use super::plot::{Marker, Plot, Series};
use crate::import::Observation;
use crate::store::Convergence;
use crate::{Curve, Law, text};
use std::collections::BTreeSet;

/// The most sizes that one figure overlays.
const OVERLAID: usize = 5;

/// A plot, with a word for its file's name and a sentence on how to read it.
pub struct Figure {
    pub kind: &'static str,
    pub caption: &'static str,
    pub plot: Plot,
}

fn figure(
    kind: &'static str,
    caption: &'static str,
    title: String,
    axes: [(&str, bool); 2],
    series: Vec<Series>,
) -> Option<Figure> {
    let [x, y] = axes.map(|(label, logarithmic)| (label.to_string(), logarithmic));
    let drawn = series.iter().any(|series| !series.markers.is_empty() || !series.line.is_empty());
    let including = match kind {
        // A decade below 1 keeps the axis from reaching above it.
        "tails" => vec![0.1],
        _ if y.1 || kind == "exponents" => Vec::new(),
        _ => vec![0.0],
    };
    drawn.then_some(Figure { kind, caption, plot: Plot { title, x, y, including, series } })
}

/// What tells a curve from the others of its protocol.
fn label(curve: &Curve) -> String {
    let names = [&curve.scheduler, &curve.start, &curve.group, &curve.class];
    let names = text::listed(names.into_iter().filter(|name| !name.is_empty()));
    if names.is_empty() { curve.title() } else { names }
}

/// The means and the fitted law, both divided by `unit`.
fn means(curve: &Curve, label: String, unit: impl Fn(f64) -> f64) -> Series {
    let marker = |o: &Observation| {
        let (n, unit) = (o.n as f64, unit(o.n as f64));
        Marker {
            at: (n, o.mean / unit),
            interval: o.interval.map(|(low, high)| (low / unit, high / unit)),
            hollow: o.censored,
        }
    };
    // The line bends only at the fitted sizes and above 32: between smaller ones the corrections mean nothing.
    let sizes = curve.fit.points.windows(2).flat_map(|pair| {
        let (a, b) = (pair[0].n as f64, pair[1].n as f64);
        [a, if a > 32.0 { (a * b).sqrt() } else { a }, b]
    });
    let mut line: Vec<_> =
        sizes.filter_map(|n| Some((n, curve.fit.at(n)? / unit(n)))).filter(|spot| spot.1 > 0.0).collect();
    line.dedup();
    let markers = curve.observations.iter().map(marker).filter(|marker| marker.at.1.is_finite()).collect();
    Series { label, markers, line, band: Vec::new() }
}

/// The figures that compare some curves of one protocol.
pub fn growth(curves: &[Curve]) -> Vec<Figure> {
    let (protocol, metric) = (&curves[0].protocol, &curves[0].metric);
    let title = |what: &str| if protocol.is_empty() { what.into() } else { format!("{protocol}: {what}") };
    let with_law = |curve: &Curve| {
        curve.fit.formula().map_or_else(|| label(curve), |formula| format!("{}: {formula}", label(curve)))
    };
    // A mean of 0 has no place on a logarithmic axis.
    let positive = curves.iter().flat_map(|curve| &curve.observations).all(|o| o.mean > 0.0);
    let bound: Option<Law> = curves[0]
        .fit
        .claim
        .or(curves.iter().filter_map(|curve| curve.fit.law).reduce(|a, b| if b > a { b } else { a }));
    let slopes = |curve: &Curve| {
        let marker = |&(a, b, e): &(u64, u64, crate::Estimate)| Marker {
            at: ((a as f64 * b as f64).sqrt(), e.value),
            interval: Some((e.low, e.high)),
            hollow: false,
        };
        Series {
            label: label(curve),
            markers: curve.fit.local_exponents.iter().map(marker).collect(),
            ..Series::default()
        }
    };
    let size = ("ring size n", true);
    let figures = [
        figure(
            "growth",
            "Means with 95% intervals, where those are larger than the marker, and the fitted laws with their lower-order terms.",
            title(&format!("mean {metric}")),
            [size, (&format!("mean {metric}"), positive)],
            curves.iter().map(|curve| means(curve, with_law(curve), |_| 1.0)).collect(),
        ),
        bound.and_then(|bound| {
            figure(
                "ratio",
                "The means over the claimed bound, or without one over the fastest fitted law. A tight bound levels off above 0.",
                title(&format!("mean {metric} over {bound}")),
                [size, (&format!("mean {metric} / ({bound})"), false)],
                curves.iter().map(|curve| means(curve, label(curve), |n| bound.at(n))).collect(),
            )
        }),
        figure(
            "exponents",
            "The slope on logarithmic axes between successive sizes. For n log n it falls toward 1 as 1 + 1 / ln n.",
            title("local exponents"),
            [size, ("local exponent", false)],
            curves.iter().map(slopes).collect(),
        ),
    ];
    figures.into_iter().flatten().collect()
}

/// Up to [`OVERLAID`] items, evenly spread, with the first and the last.
fn spread<T>(items: Vec<T>) -> Vec<T> {
    let last = items.len().saturating_sub(1);
    let chosen = |place: usize| (0..OVERLAID).any(|k| k * last / (OVERLAID - 1) == place);
    items.into_iter().enumerate().filter(|(place, _)| chosen(*place)).map(|(_, item)| item).collect()
}

fn trials(o: &Observation) -> f64 {
    o.histogram.iter().map(|bin| bin.count as f64).sum()
}

/// The outline of a histogram over values divided by `unit`, in wider bins if the trials are few.
fn outline(o: &Observation, unit: f64) -> Vec<(f64, f64)> {
    let (first, last) = (o.histogram[0], o.histogram[o.histogram.len() - 1]);
    let total = trials(o);
    let fine = (first.high - first.low) as f64 + 1.0;
    let span = last.high.saturating_sub(first.low) as f64 + 1.0;
    // As in Rice's rule, the bins grow in number with the cube root of the trials.
    let wanted_bins = (3.0 * total.cbrt()).clamp(4.0, 64.0);
    let width = fine * (span / fine / wanted_bins).ceil();

    let mut counts = vec![0.0; (span / width).ceil() as usize];
    let end = counts.len() - 1;
    for bin in &o.histogram {
        let place = (bin.low.saturating_sub(first.low) as f64 / width) as usize;
        counts[place.min(end)] += bin.count as f64;
    }
    let edge = |k: usize| (first.low as f64 - 0.5 + k as f64 * width) / unit;
    let density = |count: f64| count / total * unit / width;
    let tops = counts.iter().enumerate().flat_map(|(k, &count)| [k, k + 1].map(|k| (edge(k), density(count))));
    [(edge(0), 0.0)].into_iter().chain(tops).chain([(edge(counts.len()), 0.0)]).collect()
}

/// The share of trials that reach each value, which is divided by `unit`. It is level across empty bins.
fn survival(o: &Observation, unit: f64) -> Vec<(f64, f64)> {
    let total = trials(o);
    let mut left = trials(o);
    let mut line = Vec::new();
    let mut next = o.histogram[0].low;
    for bin in &o.histogram {
        line.extend([next, bin.low].map(|value| (value as f64 / unit, left / total)));
        next = bin.high.saturating_add(1);
        left -= bin.count as f64;
    }
    line.dedup();
    line
}

/// A line of one point would not show, so it gets a marker.
fn line_or_point(label: String, line: Vec<(f64, f64)>) -> Series {
    let markers = line.iter().filter(|_| line.len() == 1).map(|&at| Marker { at, interval: None, hollow: false });
    Series { label, markers: markers.collect(), line, band: Vec::new() }
}

/// The histograms and the tails of one curve.
pub fn distributions(curve: &Curve) -> Vec<Figure> {
    // The spike of a censored size at the limit would flatten all the others.
    let all_censored = curve.observations.iter().all(|o| o.censored);
    let known: Vec<&Observation> =
        curve.observations.iter().filter(|o| trials(o) > 0.0 && o.censored == all_censored).collect();
    // Sizes with few trials are mostly noise, and are shown only if there are no others.
    let plenty = known.iter().map(|o| trials(o)).fold(0.0, f64::max).min(1000.0);
    let chosen = spread(known.into_iter().filter(|o| trials(o) >= plenty).collect());
    let scaled = chosen.iter().all(|o| o.mean > 0.0);
    let unit = |o: &Observation| if scaled { o.mean } else { 1.0 };
    let label = |o: &Observation| format!("n = {}{}", text::grouped(o.n), if o.censored { " (censored)" } else { "" });
    let tail = |o: &&Observation| line_or_point(label(o), survival(o, unit(o)));
    let x = if scaled { format!("{} / mean", curve.metric) } else { curve.metric.clone() };
    // Trials that all agree have no density, only a value.
    let alike = chosen.iter().all(|o| o.histogram[0].low == o.histogram[o.histogram.len() - 1].high);
    let shape = |o: &Observation| if alike { vec![(o.mean / unit(o), 1.0)] } else { outline(o, unit(o)) };
    let histograms = chosen.iter().map(|o| line_or_point(label(o), shape(o))).collect();
    let figures = [
        figure(
            "histograms",
            "Histograms, scaled by their means so that different sizes overlay.",
            curve.title(),
            [(&x, false), (if alike { "share of trials" } else { "density" }, false)],
            histograms,
        ),
        figure(
            "tails",
            "The share of trials that are at least so long. A straight line is an exponential tail; the last few trials are noise.",
            curve.title(),
            [(&x, false), ("tail probability", true)],
            chosen.iter().map(tail).collect(),
        ),
    ];
    figures.into_iter().flatten().collect()
}

/// The counts against time of some sizes of one protocol, scheduler and start.
pub fn convergence(profiles: &[Convergence]) -> Option<Figure> {
    let sizes: Vec<_> = profiles.chunk_by(|a, b| a.n == b.n).collect();
    // The smallest ring, the largest and one between.
    let shown = BTreeSet::from([0, sizes.len() / 2, sizes.len() - 1]);
    let series = |profile: &Convergence| {
        // Step 0 has no place on a logarithmic axis, and neither has a count of 0.
        let points = profile
            .points
            .iter()
            .filter(|point| point.1 > 0.0)
            .map(|&(t, mean, interval)| (t as f64 + 1.0, mean, interval));
        let label = format!("{}, n = {}", profile.series.metric, text::grouped(profile.n));
        let line = line_or_point(label, points.clone().map(|(t, mean, _)| (t, mean)).collect());
        Series { band: points.filter_map(|(t, _, interval)| Some((t, interval?))).collect(), ..line }
    };
    let names = &profiles[0].series;
    figure(
        "convergence",
        "Mean counts against time, with 95% bands. A trial that has stabilized keeps its last counts.",
        text::listed([&names.protocol, &names.scheduler, &names.start]),
        [("step + 1", true), ("mean count", true)],
        shown.into_iter().flat_map(|place| sizes[place].iter().map(series)).collect(),
    )
}
