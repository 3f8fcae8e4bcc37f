//! Who is whose neighbour, and what a processor sees of its neighbours.

use std::collections::VecDeque;
use std::fmt::Debug;
use std::hash::Hash;

/// A small plain value: a processor's state, or a message. Every type with these derives has it.
pub trait Value: Copy + Eq + Hash + Debug + Send + Sync + 'static {}

impl<T: Copy + Eq + Hash + Debug + Send + Sync + 'static> Value for T {}

/// How the processors are connected. Code that works only on rings matches on [`Self::Ring`].
#[derive(Clone, Copy)]
pub enum Topology {
    /// Processor `i` lies between `i - 1` and `i + 1`, modulo `n`.
    Ring { n: usize },
}

impl Topology {
    #[inline(always)]
    pub fn n(self) -> usize {
        let Self::Ring { n } = self;
        n
    }

    /// The neighbours of processor `i`. They are also the only others whose rules can read it.
    #[inline(always)]
    pub fn neighbours(self, i: usize) -> impl Iterator<Item = usize> {
        let Self::Ring { n } = self;
        [left_of(i, n), right_of(i, n)].into_iter()
    }

    /// For each processor, how far it is from the nearest of some `sources`.
    pub fn distances(self, sources: &[usize]) -> Vec<u32> {
        let (mut distances, mut queue) = (vec![u32::MAX; self.n()], VecDeque::from_iter(sources.iter().copied()));
        sources.iter().for_each(|&i| distances[i] = 0);
        while let Some(i) = queue.pop_front() {
            for j in self.neighbours(i) {
                if distances[j] == u32::MAX {
                    distances[j] = distances[i] + 1;
                    queue.push_back(j);
                }
            }
        }
        distances
    }

    /// The processors whose guards can change when `i` and its neighbours are written. Some may come more than once.
    #[inline(always)]
    pub fn affected_by(self, i: usize) -> impl Iterator<Item = usize> {
        let Self::Ring { n } = self;
        let (left, right) = (left_of(i, n), right_of(i, n));
        [left_of(left, n), left, i, right, right_of(right, n)].into_iter()
    }
}

/// A processor and its neighbours, as they were before the step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct View<S> {
    /// The left neighbour's state.
    pub left: S,
    /// The processor's own state.
    pub me: S,
    /// The right neighbour's state; it may be used only if [`About::reach`](super::About::reach) says so.
    pub right: S,
    /// Whether this is processor 0 of a protocol that is [`distinguished`](super::About::distinguished).
    pub distinguished: bool,
    /// The processor's number, if the protocol is [`numbered`](super::About::numbered); otherwise 0.
    pub place: usize,
}

impl<S: Copy> View<S> {
    /// Processor `i` of an anonymous ring.
    #[inline(always)]
    pub fn at(ring: &[S], i: usize) -> Self {
        let n = ring.len();
        Self { left: ring[left_of(i, n)], me: ring[i], right: ring[right_of(i, n)], distinguished: false, place: 0 }
    }

    /// This view, with other values in place of the states.
    pub(crate) fn map<T>(self, change: impl FnMut(S) -> T) -> View<T> {
        let [left, me, right] = [self.left, self.me, self.right].map(change);
        View { left, me, right, distinguished: self.distinguished, place: self.place }
    }
}

impl View<u64> {
    /// Processor `i` where messages are passed: it sees no neighbour.
    #[inline(always)]
    pub(crate) fn alone(i: usize, state: u64) -> Self {
        Self { left: 0, me: state, right: 0, distinguished: false, place: i }
    }
}

/// The processor to the left of `i`.
#[inline(always)]
pub fn left_of(i: usize, n: usize) -> usize {
    if i == 0 { n - 1 } else { i - 1 }
}

/// The processor to the right of `i`.
#[inline(always)]
pub fn right_of(i: usize, n: usize) -> usize {
    if i + 1 == n { 0 } else { i + 1 }
}

/// M: the smallest integer above 1 that does not divide `n`, which must be positive.
pub fn smallest_non_divisor(n: usize) -> u8 {
    (2..=u8::MAX).find(|&m| !n.is_multiple_of(usize::from(m))).unwrap_or(u8::MAX)
}
