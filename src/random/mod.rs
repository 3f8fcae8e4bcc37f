//! A trial's coins and generators. Changing anything here changes what every seed means.

mod boost;
mod coins;
mod dice;
mod draw_trees;
mod enumerate;
mod rate;
mod script;
mod stream;
mod transit;

pub use dice::{Dice, Probability};

pub(crate) use boost::Boost;
pub(crate) use coins::{Coins, GAMMA, MIX, fingerprint, mix};
pub(crate) use draw_trees::DrawTrees;
pub(crate) use enumerate::{outcomes, outcomes_within, values_within};
pub(crate) use rate::Rate;
pub(crate) use script::{Draw, Script, first_draws};
pub(crate) use stream::{Sampler, Stream, TrialKey};
pub(crate) use transit::Transit;

#[cfg(test)]
mod tests;
