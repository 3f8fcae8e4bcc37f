//! Where a Mark halts. The one Privilege carries it on for as long as the coins a are 0.

use crate::engine::simd::{Words, mix};
use crate::protocol::right_of;
use crate::random::{Coins, GAMMA};
use fearless_simd::Simd;
use fearless_simd::prelude::*;

/// The laps whose coins are mixed at once. In so many a Mark stays within 64 places, but once in 10^8 times.
const LAPS: usize = 16;

/// Where a Mark is after each number of laps, from 0 on, as one bit of a word; none once it has left the word.
pub type Course = [u64; LAPS + 1];

/// The first step from `t` on whose coin is 1, where coins are addressed by step.
#[inline(always)]
pub fn serial_halt(coins: &Coins, mut t: u64) -> u64 {
    loop {
        let ahead = coins.time_word(0, t / 64) >> (t % 64);
        if ahead != 0 {
            return t + u64::from(ahead.trailing_zeros());
        }
        t = (t | 63) + 1;
    }
}

/// The same where they are addressed by step and processor; the Privilege is at `i` in step `t`. Four at a time, since a
/// branch on each would be a coin flip for the processor too.
#[inline(always)]
pub fn ring_halt(coins: &Coins, mut t: u64, mut i: usize, n: usize) -> u64 {
    loop {
        let mut ahead = 0u32;
        for k in 0..4 {
            ahead |= u32::from(coins.ring_coin(0, t + k, i)) << k;
            i = right_of(i, n);
        }
        if ahead != 0 {
            return t + u64::from(ahead.trailing_zeros());
        }
        t += 4;
    }
}

/// Whether so many Marks are likely to make those laps without meeting. Each gap lasts about its square in laps.
pub fn are_sparse(marks: usize, n: u64) -> bool {
    (marks as u64).saturating_pow(3) <= n * n / LAPS as u64
}

/// Where coins are addressed by step: makes laps until the next may have a meeting, or the `limit` is passed. `turns` has
/// the step in which each Mark's holder moves next.
#[inline(always)]
pub fn serial_laps<S: Simd>(simd: S, coins: &Coins, turns: &mut [u64], courses: &mut Vec<Course>, n: u64, limit: u64) {
    courses.resize(turns.len(), [1; LAPS + 1]);
    let advance = |course: &Course, lap: usize| u64::from(course[lap].trailing_zeros());
    let mut laps = LAPS;
    while laps == LAPS && turns[0] <= limit {
        for (course, &turn) in courses.iter_mut().zip(&*turns) {
            toss_ahead(simd, coins, turn, n, &mut course[1..]);
        }
        for course in &mut *courses {
            // A carry runs through the coins that pass the Mark on, and stops at the first that halts it.
            let mut place = 1;
            for coins in &mut course[1..] {
                place = (!*coins).wrapping_add(place) & *coins;
                *coins = place;
            }
        }
        for (k, course) in courses.iter().enumerate() {
            // The first Mark has made its lap by the time that the last comes up behind it.
            let (next, lead) = if k + 1 < turns.len() { (k + 1, 0) } else { (0, 1) };
            let gap = turns[next] + lead as u64 * n - turns[k];
            if advance(course, LAPS) >= gap.min(64) {
                let room = |lap: usize| (gap + advance(&courses[next], lap + lead)).min(64);
                laps = (0..laps).find(|&lap| advance(course, lap + 1) >= room(lap)).unwrap_or(laps);
            }
        }
        for (turn, course) in turns.iter_mut().zip(&*courses) {
            *turn += laps as u64 * n + advance(course, laps);
        }
    }
}

/// For each lap `ahead`, the 64 coins from the step in which the Privilege comes to where the Mark is now.
#[inline(always)]
fn toss_ahead<S: Simd>(simd: S, coins: &Coins, turn: u64, n: u64, ahead: &mut [u64]) {
    let mut steps = Words::<S>::from_fn(simd, |lap| lap as u64 * n) + turn;
    for ahead in ahead.chunks_exact_mut(Words::<S>::LEN) {
        let (counters, bits) = ((steps >> 6) * GAMMA + coins.origin(0), steps & 63);
        (mix::<S>(counters) >> bits | mix::<S>(counters + GAMMA) << 1 << (bits ^ 63)).store_slice(ahead);
        steps += Words::<S>::LEN as u64 * n;
    }
}
