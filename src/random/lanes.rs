//! Many [`Stream`]s side by side, so that vector instructions advance them all at once.

use super::dice::Probability;
use super::stream::Stream;
use fearless_simd::Simd;
use fearless_simd::prelude::*;

pub const LANES: usize = 64;

/// The multiplier of PCG64 DXSM (O'Neill's PCG, in the variant that NumPy has).
const MULTIPLIER: u64 = 0xDA94_2042_E4DD_58B5;

/// The high word of a product, from the products of halves that vector instructions have.
#[inline(always)]
fn high_product<S: Simd>(a: S::u64s, b: S::u64s) -> S::u64s {
    const HALF: u64 = u32::MAX as u64;
    let ([a0, a1], [b0, b1]) = ([a & HALF, a >> 32], [b & HALF, b >> 32]);
    let middle = a1 * b0 + ((a0 * b0) >> 32);
    a1 * b1 + (middle >> 32) + ((a0 * b1 + (middle & HALF)) >> 32)
}

/// The low word of each of some 128-bit numbers, and then the high one.
type Halves = [[u64; LANES]; 2];

fn set(halves: &mut Halves, lane: usize, number: u128) {
    [halves[0][lane], halves[1][lane]] = [number as u64, (number >> 64) as u64];
}

#[repr(align(64))]
pub struct Streams {
    states: Halves,
    increments: Halves,
}

impl Streams {
    pub fn new() -> Self {
        Self { states: [[0; LANES]; 2], increments: [[0; LANES]; 2] }
    }

    pub fn set(&mut self, lane: usize, stream: &Stream) {
        let [state, increment] = stream.state_and_increment();
        set(&mut self.states, lane, state);
        set(&mut self.increments, lane, increment);
    }

    /// Gives the words of the lanes from `at` on, and takes each state times the `multiplier`, plus its increment.
    #[inline(always)]
    fn words<S: Simd>(&mut self, simd: S, at: usize, multiplier: u128) -> S::u64s {
        let lanes = at..at + S::u64s::LEN;
        let [low, high] = [
            S::u64s::from_slice(simd, &self.states[0][lanes.clone()]),
            S::u64s::from_slice(simd, &self.states[1][lanes.clone()]),
        ];
        let (by_low, by_high) = (S::u64s::splat(simd, multiplier as u64), (multiplier >> 64) as u64);
        let product = low * by_low;
        let sum = product + S::u64s::from_slice(simd, &self.increments[0][lanes.clone()]);
        let above = high * by_low
            + low * by_high
            + high_product::<S>(low, by_low)
            + S::u64s::from_slice(simd, &self.increments[1][lanes.clone()]);
        sum.store_slice(&mut self.states[0][lanes.clone()]);
        sum.simd_lt(product).select(above + 1, above).store_slice(&mut self.states[1][lanes]);
        let mixed = (high ^ high >> 32) * MULTIPLIER;
        (mixed ^ mixed >> 48) * (low | 1)
    }

    /// [`Stream::below`] in each lane.
    #[inline(always)]
    pub fn below<S: Simd>(&mut self, simd: S, bounds: &[u32; LANES], drawn: &mut [u32; LANES]) {
        let mut wide = [0; LANES];
        wide.iter_mut().zip(bounds).for_each(|(wide, &bound)| *wide = bound.into());
        for (k, wide) in wide.chunks_exact_mut(S::u64s::LEN).enumerate() {
            let bounds = S::u64s::from_slice(simd, wide) & u64::from(u32::MAX);
            high_product::<S>(self.words(simd, k * S::u64s::LEN, MULTIPLIER.into()), bounds).store_slice(wide);
        }
        drawn.iter_mut().zip(wide).for_each(|(drawn, wide)| *drawn = wide as u32);
    }
}

/// One stream, made [`LANES`] words ahead: lane `k` has every word whose number is `k` modulo that.
pub struct BufferedStream {
    lanes: Streams,
    words: [u64; LANES],
    /// A bit for each word that is below the `threshold`.
    heads: u64,
    threshold: u64,
    /// The words of the buffer that have been given out, and those that all buffers have had.
    used: usize,
    made: u64,
}

impl BufferedStream {
    /// Its [chances](Self::chances) have the probability `p`.
    pub fn new(stream: &Stream, p: Probability) -> Self {
        let ([mut state, increment], mut lanes, mut leap) = (stream.state_and_increment(), Streams::new(), 0);
        for lane in 0..LANES {
            set(&mut lanes.states, lane, state);
            [state, leap] =
                [state, leap].map(|number: u128| number.wrapping_mul(MULTIPLIER.into()).wrapping_add(increment));
        }
        (0..LANES).for_each(|lane| set(&mut lanes.increments, lane, leap));
        Self { lanes, words: [0; LANES], heads: 0, threshold: p.threshold(), used: LANES, made: 0 }
    }

    pub fn words_drawn(&self) -> u64 {
        self.made + self.used as u64 - LANES as u64
    }

    #[inline(always)]
    fn refill<S: Simd>(&mut self, simd: S) {
        const LEAP: u128 = (MULTIPLIER as u128).wrapping_pow(LANES as u32);
        let mut heads = 0;
        for at in (0..LANES).step_by(S::u64s::LEN) {
            let words = self.lanes.words(simd, at, LEAP);
            words.store_slice(&mut self.words[at..at + S::u64s::LEN]);
            heads |= words.simd_lt(self.threshold).to_bitmask() << at;
        }
        self.heads = heads;
        self.used -= LANES;
        self.made += LANES as u64;
    }

    /// As [`Stream::below`].
    #[inline(always)]
    pub fn below<S: Simd>(&mut self, simd: S, k: usize) -> usize {
        if self.used == LANES {
            self.refill(simd);
        }
        self.used += 1;
        ((u128::from(self.words[self.used - 1]) * k as u128) >> 64) as usize
    }

    /// The lowest `count` bits are as many answers of [`Stream::chance`], up to 64.
    #[inline(always)]
    pub fn chances<S: Simd>(&mut self, simd: S, count: u32) -> u64 {
        let (first, earlier) = (self.used, self.heads);
        self.used += count as usize;
        if self.used > LANES {
            self.refill(simd);
        }
        ((u128::from(self.heads) << 64 | u128::from(earlier)) >> first) as u64
    }
}
