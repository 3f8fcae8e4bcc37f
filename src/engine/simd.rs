//! Bit planes: one for each flag, 64 processors to a word, so that a step is boolean algebra and a shift.
//!
//! A vector holds the same word of several trials, one to a lane, and a lane whose trial ends takes up the next.
//! Each kernel is written once; `fearless_simd` compiles it for every instruction set and picks one at run time.

use crate::random::{GAMMA, MIX};
use fearless_simd::prelude::*;
use fearless_simd::{Level, Simd};

/// The widest vector of words that the instruction set has.
pub type Words<S> = <S as Simd>::u64s;

/// The most lanes that any instruction set has.
pub const MOST_LANES: usize = 8;

#[inline(always)]
pub fn splat<S: Simd>(simd: S, word: u64) -> Words<S> {
    Words::<S>::splat(simd, word)
}

/// The bits of `yes` where `mask` has ones, and those of `no` elsewhere.
#[inline(always)]
pub fn blend<S: Simd>(mask: Words<S>, yes: Words<S>, no: Words<S>) -> Words<S> {
    (mask & yes) | (!mask & no)
}

/// What each processor of a word sees of `plane` on its left. `carry` brings that bit from the word before, and takes it
/// on to the next.
#[inline(always)]
pub fn from_the_left<S: Simd>(plane: Words<S>, carry: &mut Words<S>, valid: Words<S>) -> Words<S> {
    ((plane << 1) | std::mem::replace(carry, plane >> 63)) & valid
}

/// [`crate::random::mix`] in every lane.
#[inline(always)]
pub fn mix<S: Simd>(mut z: Words<S>) -> Words<S> {
    z = (z ^ (z >> 30)) * MIX[0];
    z = (z ^ (z >> 27)) * MIX[1];
    z ^ (z >> 31)
}

/// The coins of word `w`, given the counter of word 0.
#[inline(always)]
pub fn coins<S: Simd>(counter: Words<S>, w: usize) -> Words<S> {
    mix::<S>(counter + GAMMA.wrapping_mul(w as u64))
}

/// How a ring lies in words.
#[derive(Clone, Copy)]
pub struct WordLayout {
    pub words: usize,
    /// The bit of the last word that is processor n - 1.
    pub last_bit: u32,
}

impl WordLayout {
    pub fn of(n: usize) -> Self {
        Self { words: n.div_ceil(64), last_bit: ((n - 1) % 64) as u32 }
    }

    /// The highest bit of word `w` that is a processor.
    #[inline(always)]
    pub fn top(self, w: usize) -> u32 {
        if w + 1 == self.words { self.last_bit } else { 63 }
    }

    /// The bits of word `w` that are processors.
    #[inline(always)]
    pub fn valid(self, w: usize) -> u64 {
        if w < self.words { u64::MAX >> (63 - self.top(w)) } else { 0 }
    }
}

/// Gathers up to eight flags of each processor, as they come in ring order, into words.
pub struct FlagPacker<const PLANES: usize> {
    /// A byte for each processor of the word, with a bit for each flag.
    bytes: [u8; 64],
    last: usize,
}

impl<const PLANES: usize> FlagPacker<PLANES> {
    pub fn new(n: usize) -> Self {
        Self { bytes: [0; 64], last: n - 1 }
    }

    /// Gives word `i / 64` of every plane if processor `i` completes it.
    #[inline(always)]
    pub fn push(&mut self, i: usize, flags: [bool; PLANES]) -> Option<[u64; PLANES]> {
        self.bytes[i % 64] = flags.into_iter().rfold(0, |byte, flag| 2 * byte + u8::from(flag));
        (i % 64 == 63 || i == self.last).then(|| self.take())
    }

    #[inline(never)]
    fn take(&mut self) -> [u64; PLANES] {
        // Times this, the lowest bits of eight bytes lie side by side in the highest.
        const LOWEST_BITS: u64 = u64::MAX / 255;
        const SIDE_BY_SIDE: u64 = 0x0102_0408_1020_4080;
        let eights: [u64; 8] = bytemuck::cast(std::mem::replace(&mut self.bytes, [0; 64]));
        let flags =
            |eight: u64, plane: usize| (u64::from_le(eight) >> plane & LOWEST_BITS).wrapping_mul(SIDE_BY_SIDE) >> 56;
        std::array::from_fn(|plane| eights.into_iter().rfold(0, |word, eight| word << 8 | flags(eight, plane)))
    }
}

/// The lanes of this instruction set.
pub fn lanes(level: Level) -> usize {
    fn of<S: Simd>(_: S) -> usize {
        Words::<S>::LEN
    }
    fearless_simd::dispatch!(level, simd => of(simd))
}

/// Runs scalar `work`, which must be inlined, with the bit instructions that came with AVX2 if the processor has them.
#[inline(always)]
pub fn with_bit_instructions<T>(level: Level, work: impl FnOnce() -> T) -> T {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let Some(avx2) = level.as_avx2() {
        return Simd::vectorize(avx2, work);
    }
    let _ = level;
    work()
}
