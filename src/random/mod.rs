//! A trial's coins and generators. Changing anything here changes what every seed means.

mod coins;
mod dice;
mod enumerate;
mod script;
mod stream;

pub use dice::{Dice, Probability};

pub(crate) use coins::{Coins, GAMMA, MIX, fingerprint, mix};
pub(crate) use enumerate::{outcomes, outcomes_within};
pub(crate) use script::{Draw, Script};
pub(crate) use stream::{Sampler, Stream, TrialKey};

#[cfg(test)]
mod tests;
