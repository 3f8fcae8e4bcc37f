//! What befalls the messages of a trial. Like a coin, it is addressed by step and sender, so engines may ask in any order.

use super::coins::{GAMMA, mix};
use super::rate::Rate;
use super::stream::TrialKey;

#[derive(Clone, Copy, Debug, Default)]
pub struct Transit {
    n: u64,
    /// Where the two SplitMix64 sequences begin.
    delays: u64,
    losses: u64,
}

impl Transit {
    pub fn of(key: TrialKey) -> Self {
        Self { n: key.n as u64, delays: key.part(10), losses: key.part(11) }
    }

    #[inline(always)]
    fn word(&self, origin: u64, t: u64, i: usize) -> u64 {
        mix(origin.wrapping_add(GAMMA.wrapping_mul(t.wrapping_mul(self.n).wrapping_add(i as u64))))
    }

    /// The delay of what processor `i` sends in step `t`: uniform in `1..=longest`.
    #[inline(always)]
    pub fn delay(&self, t: u64, i: usize, longest: u32) -> u64 {
        1 + ((u128::from(self.word(self.delays, t, i)) * u128::from(longest)) >> 64) as u64
    }

    #[inline(always)]
    pub fn is_lost(&self, t: u64, i: usize, rate: Rate) -> bool {
        rate.hits(self.word(self.losses, t, i))
    }
}
