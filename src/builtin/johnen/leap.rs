//! Sixteen synchronous steps of a Mark that has no other near it, in the moving frame.
//!
//! The coins of those steps are mixed in vectors. Where the Mark goes depends on them alone, so that is found first; the
//! colours then change only in the steps in which it stays on its processor, and so slips a cell.

use super::cell::{COLOUR, PRIVILEGE, Walker, slip};
use crate::bits::ones;
use crate::engine::packed::{Layout, Words, mix};
use crate::random::{Coins, GAMMA};
use fearless_simd::{Simd, prelude::*, u8x16};

pub const LEAP: usize = 16;

/// What a slip does, by the walker's colour, the coin b, whether it acts, and the colour that it finds.
const SLIPS: [Slip; 64] = {
    let mut slips = [Slip { left_behind: 0, colour: 0, gain: 0 }; 64];
    let mut k = 0;
    while k < 64 {
        let (colour, b, acts, found) = (k >> 4, k & 8 != 0, k & PRIVILEGE != 0, k & COLOUR);
        let (left_behind, colour) = slip(colour, acts, b, found);
        slips[k as usize] =
            Slip { left_behind, colour: colour << 4, gain: (left_behind != 0) as i8 - (found != 0) as i8 };
        k += 1;
    }
    slips
};

#[derive(Clone, Copy)]
#[repr(align(4))]
struct Slip {
    left_behind: u8,
    /// In its place in the next index.
    colour: u8,
    /// Of the cells that show a colour.
    gain: i8,
}

/// What the cells that show a colour have gained: in the end, and summed over the beginnings of the steps.
#[derive(Default)]
pub struct Gain {
    pub last: i64,
    pub summed: i64,
}

/// Makes the steps after step `t`. The `window` has the cells that the walker can reach, and its own last.
#[inline(always)]
pub fn leap<S: Simd>(
    simd: S,
    (coins, n, t): (&Coins, usize, u64),
    walker: &mut Walker,
    window: &mut [u8; LEAP + 1],
    all_are_privileged: bool,
    gain: &mut Gain,
) {
    let [a, b] = tosses(simd, coins, n, t, walker.processor as usize);
    // The top bit says whether the walker's cell lacks a Privilege; those of the cells behind follow.
    let lacking = || (u8x16::from_slice(simd, &window[1..]) & PRIVILEGE).simd_eq(0).to_bitmask() << (64 - LEAP);
    let mut waits = if all_are_privileged { 0 } else { lacking() };
    let (mut stays, mut advance) = (0u64, 0);
    for (k, a) in a.into_iter().enumerate() {
        let stay = a >> advance & 1 | waits >> 63;
        stays |= stay << k;
        waits <<= stay;
        advance += 1 - stay;
    }

    let (mut colour, mut privilege) = (walker.colour << 4, window[LEAP]);
    for (slipped, k) in ones(stays).enumerate().take(LEAP) {
        let (b, found) = ((b[k % LEAP] >> (k - slipped) & 1) as u8, window[LEAP - 1 - slipped]);
        let slip = SLIPS[usize::from(colour | b << 3 | privilege | found & COLOUR) % SLIPS.len()];
        window[LEAP - slipped] = privilege | slip.left_behind;
        colour = slip.colour;
        privilege = found & PRIVILEGE;
        gain.last += i64::from(slip.gain);
        gain.summed += i64::from(slip.gain) * (LEAP - 1 - k) as i64;
    }
    window[advance as usize] = privilege;
    walker.colour = colour >> 4;
    walker.cell -= (LEAP as u64 - advance) as u32;
    let processor = walker.processor + advance as u32;
    walker.processor = processor.min(processor.wrapping_sub(n as u32));
}

/// The coins a and b of each step after step `t`: bit `k` is that of the processor `k` places on from `first`.
#[inline(always)]
fn tosses<S: Simd>(simd: S, coins: &Coins, n: usize, t: u64, first: usize) -> [[u64; LEAP]; 2] {
    let (layout, lanes) = (Layout::of(n), Words::<S>::LEN);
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
