//! What each processor adds to the ring's totals, from which every condition is decided.

use super::about::Reach;
use super::ring::View;

/// The most things that are counted: a bit of [`Flags`] for each, and one for being enabled.
pub const COUNTED: usize = Flags::BITS as usize - 1;

/// The most sums of numbers, besides the counts.
pub const SUMMED: usize = 8;

/// How many of each counted thing a configuration has; then zeros. The description names the first few.
pub type Counts = [u32; Flags::BITS as usize];

/// Bit `k` says whether a processor holds the `k`th thing that is counted.
pub type Flags = u32;

/// The bit of a processor's flags that marks it as enabled.
pub const ENABLED: Flags = 1 << COUNTED;

/// Bit `k` says that a move counts toward the `k`th of the metrics that count moves.
pub type Tags = u16;

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub counts: Counts,
    pub sums: [i64; SUMMED],
}

/// One of the [`Totals`].
#[derive(Clone, Copy)]
pub enum Total {
    Count(usize),
    Sum(usize),
}

impl Totals {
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
    /// One of the description's properties.
    Property(usize),
}

/// What the inner loops of the state model ask at every step. For a compiled protocol it folds to constants.
#[derive(Clone, Copy)]
pub struct Shape {
    pub reach: Reach,
    /// Whether processor 0 knows that it is, and whether each knows its number.
    pub distinguished: bool,
    pub numbered: bool,
    /// How many things are counted, and how many summed.
    pub counts: usize,
    pub sums: usize,
    /// The metrics after steps, moves and rounds: first so many milestones, then so many that count some moves.
    pub milestones: usize,
    pub move_counts: usize,
}

impl Shape {
    /// Processor `i` with its neighbours, and what it may know of its place.
    #[inline(always)]
    pub fn view<S: Copy>(self, ring: &[S], i: usize) -> View<S> {
        self.placed(View::at(ring, i), i)
    }

    /// The same states, as processor `i` sees them.
    #[inline(always)]
    pub fn placed<S>(self, p: View<S>, i: usize) -> View<S> {
        View { distinguished: self.distinguished && i == 0, place: if self.numbered { i } else { 0 }, ..p }
    }

    /// Whether turning the ring changes nothing.
    pub fn is_anonymous(self) -> bool {
        !self.distinguished && !self.numbered
    }

    /// How many different views a ring of `n` has, whose processors have so many `states`.
    pub fn view_count(self, n: usize, states: u64) -> f64 {
        self.places(n) as f64 * self.views_of_one(states)
    }

    /// How many one processor has.
    pub fn views_of_one(self, states: u64) -> f64 {
        (states as f64).powi(if self.reach == Reach::ReadsLeft { 2 } else { 3 })
    }

    /// Each of a ring's views, with the first processor that has it.
    pub fn views(self, n: usize, states: u64) -> impl Iterator<Item = (usize, View<u64>)> {
        (0..self.places(n)).flat_map(move |i| self.views_at(i, states).map(move |p| (i, p)))
    }

    /// Those of processor `i`. A right neighbour that is not read is in state 0.
    pub fn views_at(self, i: usize, states: u64) -> impl Iterator<Item = View<u64>> {
        let rights = if self.reach == Reach::ReadsLeft { 1 } else { states };
        (0..self.views_of_one(states) as u64).map(move |index| {
            let (rest, right) = (index / rights, index % rights);
            self.placed(View { left: rest / states, me: rest % states, right, distinguished: false, place: 0 }, i)
        })
    }

    /// How many processors the rules can tell apart.
    pub fn places(self, n: usize) -> usize {
        if self.numbered { n } else { 1 + usize::from(self.distinguished) }
    }
}
