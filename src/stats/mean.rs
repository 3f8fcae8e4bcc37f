//! The intervals of a mean, allowing for skew, and of the ratio of two means over the same trials. docs/running.md explains the
//! methods, and how many trials they need.

use super::interval::student_95;

/// Cochran's rule ("Sampling Techniques") is 25 trials for each unit of squared skewness. It is doubled, since a
/// sample that has missed its tail also understates its skewness.
const TRIALS_PER_SQUARED_SKEWNESS: f64 = 50.0;

/// Counts cannot be negative, so a wide spread is a sign of skew too. This is the skewness taken for each unit of
/// sd / mean; a gamma distribution has 2.
const SKEWNESS_PER_SPREAD: f64 = 1.5;

/// Fewer trials than this say too little about their own shape.
const FEWEST: u64 = 20;

/// Trials that all agree need this many, so that a kind of trial as common as 1 in 30 is unlikely to be unseen.
const FEWEST_ALIKE: u64 = 100;

/// The most by which the long side of an interval is stretched. A sample that asks for more is warned of.
const LONGEST_STRETCH: f64 = 3.0;

/// At least two values; none is negative, unless they are differences.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub count: u64,
    pub mean: f64,
    pub sd: f64,
    pub skewness: f64,
    /// No value can be greater. It may be infinite.
    pub ceiling: f64,
}

impl Sample {
    /// `None` for fewer than two values. They are added in the order given.
    pub fn of(values: &[f64]) -> Option<Self> {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let moment = |power| values.iter().map(|value| (value - mean).powi(power)).sum::<f64>() / count;
        let alike = values.iter().all(|value| *value == values[0]);
        let (variance, skewness) = if alike { (0.0, 0.0) } else { (moment(2), moment(3) / moment(2).powf(1.5)) };
        let sd = (variance * count / (count - 1.0)).sqrt();
        (values.len() > 1).then_some(Self { count: values.len() as u64, mean, sd, skewness, ceiling: f64::INFINITY })
    }

    pub fn se(self) -> f64 {
        self.sd / (self.count as f64).sqrt()
    }

    /// The skewness that the interval allows for: the sample's own, or that which its spread suggests.
    fn feared_skewness(self) -> f64 {
        // The long tail leads away from the nearer bound.
        let from_bound = if 2.0 * self.mean > self.ceiling { self.mean - self.ceiling } else { self.mean };
        let suggested = if self.sd > 0.0 { SKEWNESS_PER_SPREAD * self.sd / from_bound } else { 0.0 };
        if self.skewness.abs() > suggested.abs() { self.skewness } else { suggested }
    }

    fn trials_for_skew(self) -> f64 {
        TRIALS_PER_SQUARED_SKEWNESS * self.feared_skewness().powi(2)
    }

    /// With fewer trials than this, the interval is not to be trusted. More trials may well raise the number.
    pub fn trials_needed(self) -> u64 {
        if self.sd == 0.0 { FEWEST_ALIKE } else { FEWEST.max(self.trials_for_skew().ceil() as u64) }
    }

    /// Half the width of Student's 95% interval. Values that are all alike still leave room for a share of unseen
    /// ones, which are taken to differ by the mean or by 1, whichever is more.
    fn half_width(self) -> f64 {
        if self.sd == 0.0 {
            return unseen_share(self.count) * self.mean.max(1.0);
        }
        self.se() * student_95(self.count - 1)
    }

    /// Student's 95% interval, which knows nothing of skew.
    pub fn symmetric_interval(self) -> (f64, f64) {
        ((self.mean - self.half_width()).max(0.0), self.mean + self.half_width())
    }

    /// The 95% interval: Student's, with the side of the long tail stretched by the share of the trials that skew needs.
    pub fn interval(self) -> (f64, f64) {
        let short = self.half_width();
        let long = short * LONGEST_STRETCH.min(1.0 + self.trials_for_skew() / self.count as f64);
        let (below, above) = if self.feared_skewness() < 0.0 { (long, short) } else { (short, long) };
        ((self.mean - below).max(0.0), (self.mean + above).min(self.ceiling))
    }

    /// For values of either sign that each sum `trials` trials: half the width of a 95% interval, stretched on both
    /// sides for skew.
    pub fn reach_of_a_difference(self, trials: u64) -> f64 {
        if self.sd == 0.0 {
            return unseen_share(trials);
        }
        let for_skew = TRIALS_PER_SQUARED_SKEWNESS * self.skewness.powi(2) / self.count as f64;
        self.half_width() * LONGEST_STRETCH.min(1.0 + for_skew)
    }

    /// The trials that would bring both ends of the interval within `share` of the mean.
    pub fn trials_for_precision(self, share: f64) -> f64 {
        let (low, high) = self.interval();
        let reach = f64::max(self.mean - low, high - self.mean);
        // Equal values have an interval that shrinks as 1 / trials.
        let excess =
            if self.sd == 0.0 { reach / (share * self.mean.max(1.0)) } else { (reach / (share * self.mean)).powi(2) };
        f64::max(self.count as f64 * excess, self.trials_needed() as f64)
    }
}

/// The share of a kind of trial that `trials` trials miss 2.5% of the time.
fn unseen_share(trials: u64) -> f64 {
    -(0.025f64.ln() / trials as f64).exp_m1()
}

/// Trial t is summed in batch t mod this. The sums are exact, so they add in any order, and this many batches cost an
/// interval 0.5% of its width.
const BATCHES: usize = 256;

#[derive(Clone)]
pub struct Pairs {
    sums: Vec<[u128; 2]>,
}

impl Default for Pairs {
    fn default() -> Self {
        Self { sums: vec![[0; 2]; BATCHES] }
    }
}

impl Pairs {
    /// `side` is 0 or 1.
    pub fn record(&mut self, side: usize, trial: u64, value: u64) {
        self.sums[trial as usize % BATCHES][side] += u128::from(value);
    }

    pub fn plus(mut self, other: &Self) -> Self {
        self.sums.as_flattened_mut().iter_mut().zip(other.sums.as_flattened()).for_each(|(own, more)| *own += more);
        self
    }

    pub fn totals(&self) -> [f64; 2] {
        [0, 1].map(|side| self.sums.iter().map(|sums| sums[side]).sum::<u128>() as f64)
    }

    /// Whether the two sides agree in every batch.
    pub fn agree(&self) -> bool {
        self.sums.iter().all(|[a, b]| a == b)
    }

    /// The 95% interval of the first total over the second, of trials `0..trials`. It is made for the logarithm, so that swapping
    /// the sides inverts it.
    pub fn interval(&self, trials: u64) -> Option<(f64, f64)> {
        let [first, second] = self.totals();
        let batches = &self.sums[..trials.min(BATCHES as u64) as usize];
        // What each batch adds to the logarithm of the ratio, to first order.
        let influence = |&[a, b]: &[u128; 2]| (a as f64 / first - b as f64 / second) * batches.len() as f64;
        let influences: Vec<f64> = batches.iter().map(influence).collect();
        let sample = Sample::of(&influences).filter(|_| trials >= FEWEST && first > 0.0 && second > 0.0)?;
        let factor = sample.reach_of_a_difference(trials).exp();
        Some((first / second / factor, first / second * factor))
    }
}
