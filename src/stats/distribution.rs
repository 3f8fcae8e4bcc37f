//! Exact integer moments beside an HDR histogram. Both add, in any order, to the same result.

use super::mean::Sample;
use hdrhistogram::Histogram;
use num_bigint::BigUint;
use num_traits::ToPrimitive;
use serde::{Deserialize, Serialize};

/// The count, sum and sum of squares of up to 2^64 values of 64 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Moments {
    pub count: u64,
    sum: u128,
    /// The low 128 bits of the sum of squares, and the rest.
    squares: (u128, u64),
}

impl Moments {
    #[inline]
    pub fn record(&mut self, value: u64) {
        self.add(&Self { count: 1, sum: value.into(), squares: (u128::from(value).pow(2), 0) });
    }

    #[inline]
    pub fn add(&mut self, other: &Self) {
        let (low, carry) = self.squares.0.overflowing_add(other.squares.0);
        self.squares = (low, self.squares.1 + other.squares.1 + u64::from(carry));
        self.count += other.count;
        self.sum += other.sum;
    }

    pub fn mean(&self) -> f64 {
        self.sum as f64 / self.count as f64
    }

    /// The sample standard deviation, which one value does not have. The subtraction is exact.
    pub fn sd(&self) -> Option<f64> {
        let squares = (BigUint::from(self.squares.1) << 128u32) + self.squares.0;
        let (whole, part) = (squares * self.count, BigUint::from(self.sum).pow(2));
        let spread = (self.count > 1 && whole >= part).then(|| whole - part)?.to_f64()?;
        Some((spread / (self.count as f64 * (self.count - 1) as f64)).sqrt())
    }

    /// `None` for a single value. Moments do not show the skewness, which is left at 0.
    pub fn sample(&self) -> Option<Sample> {
        Some(Sample { count: self.count, mean: self.mean(), sd: self.sd()?, skewness: 0.0, ceiling: f64::INFINITY })
    }
}

/// A bar of a histogram: `count` values from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bin {
    /// The least value of the bin.
    pub low: u64,
    /// The greatest.
    pub high: u64,
    /// How many trials fell in it.
    pub count: u64,
}

/// The width of the HDR bucket that holds `value`, at three significant digits.
fn bucket_width(value: u64) -> u64 {
    1 << (value | 1024).ilog2().saturating_sub(10)
}

/// What is known of one metric over some trials, at least one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Distribution {
    pub moments: Moments,
    pub min: u64,
    pub max: u64,
    /// The first trial that has the maximum.
    pub max_trial: u64,
    /// The least value and the count of each HDR bucket that is not empty, in order.
    buckets: Vec<(u64, u64)>,
}

impl Distribution {
    /// The most bins of [`Self::histogram`].
    const BINS: u64 = 64;

    pub fn add(&mut self, other: &Self) {
        self.moments.add(&other.moments);
        self.min = self.min.min(other.min);
        if (other.max, self.max_trial) > (self.max, other.max_trial) {
            self.max = other.max;
            self.max_trial = other.max_trial;
        }
        // A stable sort merges the two runs in linear time.
        self.buckets.extend(&other.buckets);
        self.buckets.sort_by_key(|bucket| bucket.0);
        self.buckets.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
            next.0 == kept.0
        });
        self.buckets.shrink_to_fit();
    }

    /// Whether this can be the distribution of `count` trials.
    pub fn is_of(&self, count: u64) -> bool {
        let total = self.buckets.iter().try_fold(0u64, |total, bucket| total.checked_add(bucket.1));
        self.moments.count == count && total == Some(count) && self.min <= self.max
    }

    /// The buckets, cut to the values that occurred.
    fn bins(&self) -> impl Iterator<Item = Bin> {
        let cut = |&(low, count): &(u64, u64)| Bin {
            low: low.max(self.min),
            high: (low | (bucket_width(low) - 1)).min(self.max),
            count,
        };
        self.buckets.iter().map(cut)
    }

    /// The bucket of the least value that at least `per_mille` thousandths of the trials do not exceed.
    pub fn quantile(&self, per_mille: u64) -> Bin {
        let rank = (u128::from(self.moments.count) * u128::from(per_mille)).div_ceil(1000);
        let mut seen = 0;
        let found = self.bins().find(|bin| {
            seen += u128::from(bin.count);
            seen >= rank
        });
        found.unwrap_or(Bin { low: self.max, high: self.max, count: 0 })
    }

    /// How many values certainly exceed `threshold`, and how many may.
    pub fn exceeding(&self, threshold: u64) -> (u64, u64) {
        let count = |edge: fn(&Bin) -> u64| self.bins().filter(|bin| edge(bin) > threshold).map(|bin| bin.count).sum();
        (u64::max(count(|bin| bin.low), (self.max > threshold).into()), count(|bin| bin.high))
    }

    /// Bins of one width, a power of two, so that each is a whole number of buckets. Empty ones are left out.
    pub fn histogram(&self) -> Vec<Bin> {
        let mut width = bucket_width(self.max);
        while self.max / width - self.min / width >= Self::BINS {
            width *= 2;
        }
        let groups = self.buckets.chunk_by(|a, b| a.0 / width == b.0 / width);
        let bin = |group: &[(u64, u64)]| Bin {
            low: group[0].0 & !(width - 1),
            high: group[0].0 | (width - 1),
            count: group.iter().map(|bucket| bucket.1).sum(),
        };
        groups.map(bin).collect()
    }

    /// `None` for a single trial. No value can be above the `ceiling`, if there is one.
    pub fn sample(&self, ceiling: Option<u64>) -> Option<Sample> {
        let ceiling = ceiling.map_or(f64::INFINITY, |ceiling| ceiling as f64);
        let sample = self.moments.sample()?;
        let width = bucket_width(sample.mean as u64);
        let is_hidden = width > 1 && sample.sd > 0.0 && sample.sd < width as f64;
        let skewness = if is_hidden { self.skewness_of_edges(sample) } else { self.skewness_of_middles() };
        Some(Sample { skewness, ceiling, ..sample })
    }

    /// For values that spread over less than a bucket, whose middles would show only where the buckets happen to end.
    /// Each value counts with the distance from the mean that it certainly has, which is exact for the two extremes.
    fn skewness_of_edges(&self, Sample { count, mean, sd, .. }: Sample) -> f64 {
        let cube = |value: f64| ((value - mean) / sd).powi(3);
        let inner = |bin: Bin| {
            let extremes = u64::from(bin.low == self.min) + u64::from(bin.high == self.max);
            bin.count.saturating_sub(extremes) as f64 * cube(mean.max(bin.low as f64).min(bin.high as f64))
        };
        (cube(self.min as f64) + cube(self.max as f64) + self.bins().map(inner).sum::<f64>()) / count as f64
    }

    /// The third standardized moment, from the buckets; 0 if the values are all alike.
    fn skewness_of_middles(&self) -> f64 {
        let middle = |bin: &Bin| (bin.low as f64 + bin.high as f64) / 2.0;
        let average = |of: &dyn Fn(f64) -> f64| {
            self.bins().map(|bin| of(middle(&bin)) * bin.count as f64).sum::<f64>() / self.moments.count as f64
        };
        let mean = average(&|value| value);
        let variance = average(&|value| (value - mean).powi(2));
        if self.buckets.len() > 1 { average(&|value| (value - mean).powi(3)) / variance.powf(1.5) } else { 0.0 }
    }
}

/// Takes in the values of one metric, in constant time and memory.
pub struct Recorder {
    histogram: Histogram<u64>,
    moments: Moments,
    min: u64,
    max: (u64, std::cmp::Reverse<u64>),
}

impl Default for Recorder {
    fn default() -> Self {
        let histogram = Histogram::new(3).expect("three digits are a valid precision");
        Self { histogram, moments: Moments::default(), min: u64::MAX, max: (0, std::cmp::Reverse(u64::MAX)) }
    }
}

impl Recorder {
    #[inline]
    pub fn record(&mut self, trial: u64, value: u64) {
        self.histogram.record(value).expect("the histogram grows to hold any value");
        self.moments.record(value);
        self.min = self.min.min(value);
        self.max = self.max.max((value, std::cmp::Reverse(trial)));
    }

    /// The values recorded, of which there must be some.
    pub fn finish(self) -> Distribution {
        let Self { histogram, moments, min, max } = self;
        let buckets =
            histogram.iter_recorded().map(|b| (histogram.lowest_equivalent(b.value_iterated_to()), b.count_at_value()));
        Distribution { moments, min, max: max.0, max_trial: max.1.0, buckets: buckets.collect() }
    }
}
