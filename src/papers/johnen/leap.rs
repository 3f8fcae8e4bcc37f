//! Sixteen synchronous steps of a Mark that has no other near it, in the moving frame.
//!
//! The coins of those steps are mixed in vectors. Where the Mark goes depends on them alone, so that is found first; the
//! colours then change only in the steps in which it stays on its processor, and so slips a cell.

use super::variables::{COLOUR, PRIVILEGE, Walker, slip};
use crate::base::bits::ones;
use crate::engine::simd::{WordLayout, Words, mix};
use crate::random::{Coins, GAMMA};
use fearless_simd::prelude::*;
use fearless_simd::{Simd, u8x16};

pub const LEAP: usize = 16;

/// What a slip does, by the coin b, whether the walker acts, and the colour that it finds. There are eight bits for each of
/// its own colours, so that looking the word up need not wait for that.
const SLIPS: [u32; 16] = {
    let mut slips = [0; 16];
    let mut k = 0;
    while k < 48 {
        let (own, b, acts, found) = (k / 16, k & 8 != 0, k & PRIVILEGE != 0, k & COLOUR);
        let (left_behind, colour) = slip(own, acts, b, found);
        let gain = 1 + (left_behind != 0) as u8 - (found != 0) as u8;
        slips[k as usize % 16] |= ((left_behind | (colour * 8) & NEXT | gain << GAIN_SHIFT) as u32) << (8 * own);
        k += 1;
    }
    slips
};

/// The eight bits of an entry of `SLIPS` have the colour that is left behind; eight times the walker's next; and 1 more
/// than the cells that show a colour gain.
const NEXT: u8 = 24;
const GAIN_SHIFT: u32 = 6;

/// What the cells that show a colour have gained: in the end, and summed over the beginnings of the steps.
#[derive(Default)]
pub struct Gain {
    pub last: i64,
    pub summed: i64,
}

/// Where a walker goes in a leap.
#[derive(Clone, Copy)]
pub struct Path {
    /// A bit for each step in which it stays on its processor, and so slips.
    stays: u64,
    /// The coins b, as [`tosses`] gives them.
    b: [u64; LEAP],
}

impl Path {
    pub const NONE: Self = Self { stays: 0, b: [0; LEAP] };

    /// For the steps after step `t`. The `window` has the cells that the walker can reach, and its own last.
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        (coins, n, t): (&Coins, usize, u64),
        processor: u32,
        window: &[u8; LEAP + 1],
        all_are_privileged: bool,
    ) {
        let [a, b] = tosses(simd, coins, n, t, processor as usize);
        // Bit 15 says whether the walker's cell has a Privilege, and the lower ones do of the cells behind.
        let privileges = || (u8x16::from_slice(simd, &window[1..]) & PRIVILEGE).simd_ne(0).to_bitmask();
        let privileges = if all_are_privileged { u64::MAX } else { privileges() };
        // One bit says how far it has advanced. In the other steps so far it has slipped.
        let (mut place, mut stays) = (1u64, 0u64);
        for (k, a) in a.into_iter().enumerate() {
            let goes_on = !a & privileges >> (LEAP - 1 - k) & place;
            stays |= u64::from(goes_on == 0) << k;
            place += goes_on;
        }
        *self = Self { stays, b };
    }

    /// Takes the walker along it, on a ring of `n`.
    #[inline(always)]
    pub fn follow(&self, n: u32, walker: &mut Walker, window: &mut [u8; LEAP + 1], gain: &mut Gain) {
        let (mut colour, mut privilege) = (8 * u32::from(walker.colour), window[LEAP]);
        for (slipped, k) in (0..LEAP).zip(ones(self.stays)) {
            let (b, found) = (self.b[k % LEAP] >> (k - slipped) & 1, window[LEAP - 1 - slipped]);
            let slip = SLIPS[b as usize * 8 + usize::from((privilege | found & COLOUR) % 8)] >> colour;
            window[LEAP - slipped] = privilege | slip as u8 & COLOUR;
            colour = slip & u32::from(NEXT);
            privilege = found & PRIVILEGE;
            let gained = i64::from(slip as u8 >> GAIN_SHIFT) - 1;
            gain.last += gained;
            gain.summed += gained * (LEAP - 1 - k) as i64;
        }
        let slips = self.stays.count_ones();
        window[LEAP - slips as usize] = privilege;
        walker.colour = colour as u8 / 8;
        walker.cell -= slips;
        let processor = walker.processor + LEAP as u32 - slips;
        walker.processor = processor.min(processor.wrapping_sub(n));
    }
}

/// The coins a and b of each step after step `t`: bit `k` is that of the processor `k` places on from `first`.
#[inline(always)]
fn tosses<S: Simd>(simd: S, coins: &Coins, n: usize, t: u64, first: usize) -> [[u64; LEAP]; 2] {
    let (layout, lanes) = (WordLayout::of(n), Words::<S>::LEN);
    let steps = Words::<S>::from_fn(simd, |lane| coins.stride().wrapping_mul(lane as u64));
    let mut tosses = [[0; LEAP]; 2];
    let (mut w, mut bit, mut known) = (first / 64, first as u32 % 64, 0);
    while known < LEAP as u32 {
        for (draw, tosses) in (0..).zip(&mut tosses) {
            for (t, tosses) in (t + 1..).step_by(lanes).zip(tosses.chunks_exact_mut(lanes)) {
                let counter = coins.origin(draw).wrapping_add(t.wrapping_mul(coins.stride()));
                let words = mix::<S>(steps + counter.wrapping_add(GAMMA.wrapping_mul(w as u64))) & layout.valid(w);
                (Words::<S>::from_slice(simd, tosses) | words >> bit << known).store_slice(tosses);
            }
        }
        known += layout.top(w) + 1 - bit;
        w = if w + 1 == layout.words { 0 } else { w + 1 };
        bit = 0;
    }
    tosses
}
