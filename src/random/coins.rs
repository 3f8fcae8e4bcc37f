//! The coins of the moves: a keyed function of (draw, step, processor), so engines may read them in any order.

use super::boost;
use super::dice::{Dice, Probability, Sealed};

/// SplitMix64's increment (Steele, Lea and Flood, "Fast Splittable Pseudorandom Number Generators").
pub const GAMMA: u64 = 0x9E37_79B9_7F4A_7C15;

/// The multipliers of SplitMix64's mixer.
pub const MIX: [u64; 2] = [0xBF58_476D_1CE4_E5B9, 0x94D0_49BB_1331_11EB];

/// SplitMix64's mixer, a bijection.
#[inline(always)]
pub fn mix(mut z: u64) -> u64 {
    z = (z ^ (z >> 30)).wrapping_mul(MIX[0]);
    z = (z ^ (z >> 27)).wrapping_mul(MIX[1]);
    z ^ (z >> 31)
}

/// 128 bits that stand for a text. Result folders hold these, so they must never change.
pub fn fingerprint(text: &str) -> String {
    let hash = |seed: u64| text.bytes().fold(seed, |hash, byte| mix(hash.wrapping_add(byte.into())));
    format!("{:016x}{:016x}", hash(1), hash(2 << 32))
}

/// All the coins of one trial. Each draw has a SplitMix64 sequence of its own, 64 coins to a word.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coins {
    key: u64,
    /// The words that a step takes, times `GAMMA`. Odd, so that one processor's words over time are a full-period
    /// sequence too.
    stride: u64,
    /// At most one processor moves in a step, so a coin is addressed by its step alone.
    serial: bool,
    /// Every draw of [`Dice::chance`] is a fair coin.
    are_fair: bool,
    /// Where the sequences of draws 0 and 1 begin.
    origins: [u64; 2],
}

impl Coins {
    pub(super) fn new(key: u64, n: usize, serial: bool, are_fair: bool) -> Self {
        let stride = (n.div_ceil(64) as u64 | 1).wrapping_mul(GAMMA);
        Self { key, stride, serial, are_fair, origins: [Self::derive(key, 0), Self::derive(key, 1)] }
    }

    fn derive(key: u64, draw: u32) -> u64 {
        mix(key.wrapping_add(GAMMA.wrapping_mul(u64::from(draw) + 1)))
    }

    /// Word `w` of the ring at step `t` is `mix(origin + t * stride + w * GAMMA)`.
    #[inline(always)]
    pub fn origin(&self, draw: u32) -> u64 {
        self.origins.get(draw as usize).copied().unwrap_or_else(|| Self::derive(self.key, draw))
    }

    /// The origin of a draw is `mix(key + (draw + 1) * GAMMA)`.
    pub fn key(&self) -> u64 {
        self.key
    }

    /// See [`Self::origin`].
    #[inline(always)]
    pub fn stride(&self) -> u64 {
        self.stride
    }

    /// The coins of processors `64 w ..` at step `t`, where several may move.
    #[inline(always)]
    pub fn ring_word(&self, draw: u32, t: u64, w: usize) -> u64 {
        mix(self.origin(draw).wrapping_add(t.wrapping_mul(self.stride)).wrapping_add(GAMMA.wrapping_mul(w as u64)))
    }

    /// The coins of steps `64 w ..`, where one processor moves at a time.
    #[inline(always)]
    pub fn time_word(&self, draw: u32, w: u64) -> u64 {
        mix(self.origin(draw).wrapping_add(GAMMA.wrapping_mul(w)))
    }

    /// The coin of processor `i` at step `t`, where several may move.
    #[inline(always)]
    pub fn ring_coin(&self, draw: u32, t: u64, i: usize) -> bool {
        self.ring_word(draw, t, i / 64) >> (i % 64) & 1 == 1
    }

    /// The dice of processor `i`'s move in step `t`, counted from 1.
    #[inline(always)]
    pub fn of_move(&self, t: u64, i: usize) -> MoveDice<'_> {
        MoveDice { coins: self, t, i, draw: 0 }
    }
}

/// Answers the choices of one move from its coins, in the order of their draws.
pub struct MoveDice<'a> {
    coins: &'a Coins,
    t: u64,
    i: usize,
    draw: u32,
}

impl MoveDice<'_> {
    /// Whether the move has made a random choice.
    #[inline(always)]
    pub fn drew(&self) -> bool {
        self.draw > 0
    }

    /// The coins that the move has used.
    #[inline(always)]
    pub fn used(&self) -> u32 {
        self.draw
    }

    /// These dice, once the move has `used` some coins.
    #[inline(always)]
    pub fn after(self, used: u32) -> Self {
        Self { draw: used, ..self }
    }

    /// The coins are the binary digits of a uniform number; the first that differs from `p`'s decides.
    #[inline]
    fn is_below(&mut self, p: Probability) -> bool {
        let mut digits = p.threshold();
        while digits != 0 {
            let digit = digits >> 63 == 1;
            if self.coin() != digit {
                return digit;
            }
            digits <<= 1;
        }
        false
    }
}

impl Sealed for MoveDice<'_> {}

impl Dice for MoveDice<'_> {
    #[inline(always)]
    fn coin(&mut self) -> bool {
        let draw = self.draw;
        self.draw += 1;
        if self.coins.serial {
            self.coins.time_word(draw, self.t / 64) >> (self.t % 64) & 1 == 1
        } else {
            self.coins.ring_coin(draw, self.t, self.i)
        }
    }

    #[inline]
    fn below(&mut self, k: u32) -> u32 {
        assert!(k > 0, "Dice::below needs a positive bound");
        loop {
            let value = (0..32 - (k - 1).leading_zeros()).fold(0, |value, _| value << 1 | u32::from(self.coin()));
            if value < k {
                return value;
            }
        }
    }

    #[inline]
    fn chance(&mut self, p: Probability) -> bool {
        boost::draw(if self.coins.are_fair { Probability::HALF } else { p }, |p| self.is_below(p))
    }
}
