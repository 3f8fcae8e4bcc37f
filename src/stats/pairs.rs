//! The ratio of two means over the same trials, with a paired interval. docs/running.md explains the method.

use super::mean::Sample;

/// Trial t is summed in batch t mod this. The sums are exact, so they add in any order, and so many cost an interval 0.5% of its width.
const BATCHES: usize = 256;

/// Fewer trials say too little about their own shape.
const FEWEST: u64 = 20;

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
