//! What each processor adds to the ring's totals, from which every condition is decided.

/// The most things that are counted: a bit of [`Flags`] for each, and one for being enabled.
pub const MOST_COUNTED: usize = Flags::BITS as usize - 1;

/// In message passing, the place among the counts of the messages that are under way.
pub const MESSAGES: usize = 0;

/// The most sums of numbers, besides the counts.
pub const MOST_SUMS: usize = 8;

/// How many of each counted thing a configuration has; then zeros. The description names the first few.
pub type Counts = [u32; Flags::BITS as usize];

/// Bit `k` says whether a processor holds the `k`th thing that is counted.
pub type Flags = u32;

/// The bit of a processor's flags that marks it as enabled.
pub const ENABLED: Flags = 1 << MOST_COUNTED;

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub counts: Counts,
    pub sums: [i64; MOST_SUMS],
}

/// One of the [`Totals`].
#[derive(Clone, Copy)]
pub enum Total {
    Count(usize),
    Sum(usize),
}

impl Totals {
    #[inline(always)]
    pub fn get(&self, total: Total) -> i64 {
        match total {
            Total::Count(what) => self.counts[what].into(),
            Total::Sum(which) => self.sums[which],
        }
    }

    pub fn set(&mut self, total: Total, value: i64) {
        match total {
            Total::Count(what) => self.counts[what] = value as u32,
            Total::Sum(which) => self.sums[which] = value,
        }
    }
}

/// A total that some conditions read. While it lies outside these bounds, they are all false.
#[derive(Clone, Copy)]
pub struct TotalBounds {
    pub total: Total,
    pub least: i64,
    pub most: i64,
}

impl TotalBounds {
    pub fn anywhere(total: Total) -> Self {
        Self { total, least: i64::MIN, most: i64::MAX }
    }

    #[inline(always)]
    pub fn contains(self, total: i64) -> bool {
        (self.least <= total) & (total <= self.most)
    }

    pub fn is_bounded(self) -> bool {
        self.least > i64::MIN || self.most < i64::MAX
    }
}

/// Keeps some counts true when one processor's flags change.
#[inline(always)]
pub fn recount(counts: &mut [u32], before: Flags, after: Flags) {
    for (what, count) in counts.iter_mut().enumerate() {
        *count = *count + (after >> what & 1) - (before >> what & 1);
    }
}

/// A function of the totals. One that is true or false gives 1 or 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    Legitimate,
    Milestone(usize),
    /// The number that a metric takes from the last configuration.
    Final(usize),
    /// One of the description's properties.
    Property(usize),
}
