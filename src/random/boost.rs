//! Importance sampling of rare draws: a `chance` near 0 or 1 comes out its unlikely way more often, and the trial's weight makes
//! up for that. Only splitting asks for it.

use super::dice::Probability;
use std::cell::Cell;

/// An outcome is rare if its probability is below one in this many.
const ONE_IN: u64 = 64;

thread_local! {
    /// It is not a part of the dice, so that the engines' loops carry nothing for it.
    static BOOST: Cell<Option<Boost>> = const { Cell::new(None) };
}

/// How to draw during one stretch of a trial, and what was drawn there.
#[derive(Clone, Copy, Default)]
pub struct Boost {
    /// The rare outcomes that a stretch is to have on average.
    wanted: f64,
    /// The draws with a rare outcome that it is expected to make, and those that it has made.
    expected_draws: u64,
    pub draws: u64,
    /// The probability of its answers, over the probability with which they were drawn.
    pub likelihood_ratio: f64,
    /// How many boosted outcomes it had, and a hash of their probabilities that does not depend on their order.
    pub outcomes: u32,
    pub hash: u64,
}

impl Boost {
    /// Does `work` on this thread, such that it has about `wanted` rare outcomes in `expected_draws`, or more if those are
    /// likely enough by themselves.
    pub fn during<T>(wanted: f64, expected_draws: u64, work: impl FnOnce() -> T) -> (T, Self) {
        BOOST.set(Some(Self { wanted, expected_draws, likelihood_ratio: 1.0, ..Self::default() }));
        let result = work();
        (result, BOOST.take().unwrap_or_default())
    }
}

/// True with probability `p`, unless a boost applies. `unbiased` draws with any probability that it is given.
#[inline(always)]
pub(super) fn draw(p: Probability, unbiased: impl FnOnce(Probability) -> bool) -> bool {
    if p.threshold().min(!p.threshold()) >= u64::MAX / ONE_IN { unbiased(p) } else { draw_rare(p, unbiased) }
}

fn draw_rare(p: Probability, unbiased: impl FnOnce(Probability) -> bool) -> bool {
    let Some(mut boost) = BOOST.get() else { return unbiased(p) };
    boost.draws += 1;
    let rare_answer = p.value() < 0.5;
    let rare = if rare_answer { p.value() } else { 1.0 - p.value() };
    // More draws than were expected get less and less, so that trials without a rare outcome remain.
    let boosted = boost.wanted / boost.expected_draws.max(boost.draws) as f64;
    let answer = match Probability::new(boosted).filter(|_| boosted > rare) {
        None => unbiased(p),
        Some(q) if unbiased(q) => {
            boost.likelihood_ratio *= rare / q.value();
            boost.outcomes += 1;
            boost.hash = boost.hash.wrapping_add(p.threshold());
            rare_answer
        }
        Some(q) => {
            boost.likelihood_ratio *= (1.0 - rare) / (1.0 - q.value());
            !rare_answer
        }
    };
    BOOST.set(Some(boost));
    answer
}
