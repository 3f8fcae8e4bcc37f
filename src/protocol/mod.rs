//! Protocols: the two traits that define one, and the rules, starts and legitimacy of each built-in one.
//!
//! A protocol knows nothing of engines. It implements [`SharedState`] or [`MessagePassing`], and is added to a
//! [`Catalog`](crate::Catalog).

mod about;
pub(crate) mod bcd;
pub(crate) mod bgj;
pub(crate) mod configuration;
pub(crate) mod dijkstra;
pub(crate) mod herman;
pub(crate) mod higham_myers;
pub(crate) mod israeli_jalfon;
pub(crate) mod johnen;
mod johnen_adversaries;
mod message_passing;
mod parameters;
mod shared_state;
mod start;

pub use crate::random::{Dice, Probability};
pub use about::{About, Reach, Schedulers};
pub use message_passing::{Event, MessagePassing};
pub use parameters::Parameters;
pub use shared_state::{Adversary, SharedState, View};
pub use start::NamedStart;

pub(crate) use about::Counts;
pub(crate) use message_passing::Passing;
pub(crate) use shared_state::Shared;
pub(crate) use start::Start;

use crate::{Result, random::Sampler};
use std::{fmt::Debug, hash::Hash};

/// A small plain value: a processor's state, or a message. Every type with these derives has it.
pub trait Value: Copy + Eq + Hash + Debug + Send + Sync + 'static {}

impl<T: Copy + Eq + Hash + Debug + Send + Sync + 'static> Value for T {}

/// A protocol of either model on a ring of one size. A configuration is a slice of cells.
pub(crate) trait Model: Sized + Send + Sync + 'static {
    type Cell: Value;
    const ABOUT: About;
    const SHARED_STATE: bool;

    fn new(n: usize, parameters: &mut Parameters) -> Result<Self>;
    fn n(&self) -> usize;
    /// The metrics of stabilization; the first is `steps`.
    fn metrics() -> Vec<&'static str>;
    fn max_steps(&self) -> u64;
    fn curve(&self) -> Option<String>;
    /// How many states a processor has.
    fn states(&self) -> u64;
    fn adversary(&self, name: &str) -> Option<Box<dyn Adversary<Self::Cell>>>;
    fn random_cell(&self, dice: &mut impl Dice) -> Self::Cell;
    /// A cell that differs from `cell` in one part, drawn anew.
    fn vary(&self, cell: Self::Cell, dice: &mut impl Dice) -> Self::Cell;
    fn check_start(&self, start: &NamedStart) -> Result<()>;
    /// Hands the cells of a named start to `put`, from processor 0 on. `put` may draw too.
    fn draw_named(&self, start: &NamedStart, dice: &mut Sampler, put: impl FnMut(usize, Self::Cell, &mut Sampler));
    /// Bit `k` says whether processor `i` holds the `k`th thing that is counted.
    fn holdings(&self, ring: &[Self::Cell], i: usize) -> u8;
    /// Whether the protocol is defined on this configuration.
    fn admits(&self, ring: &[Self::Cell]) -> bool {
        !Self::ABOUT.needs_a_token || (0..ring.len()).any(|i| self.holdings(ring, i) & 1 == 1)
    }
    fn show(&self, cell: Self::Cell) -> String;
    /// The inverse of `show`, in any letter case. An error says what the values are.
    fn reader(&self) -> impl FnMut(&str) -> std::result::Result<Self::Cell, String>;
}

/// The processor to the left of `i`.
#[inline(always)]
pub(crate) fn left_of(i: usize, n: usize) -> usize {
    if i == 0 { n - 1 } else { i - 1 }
}

/// The processor to the right of `i`.
#[inline(always)]
pub(crate) fn right_of(i: usize, n: usize) -> usize {
    if i + 1 == n { 0 } else { i + 1 }
}

/// M: the smallest integer above 1 that does not divide `n`, which must be positive.
pub fn smallest_non_divisor(n: usize) -> u8 {
    (2..=u8::MAX).find(|&m| !n.is_multiple_of(usize::from(m))).unwrap_or(u8::MAX)
}
