//! Who is enabled in each of 64 trials, and whom its round waits for.
//!
//! A lane's set has a bit for each processor, under a tree of counts that finds the member of any rank. Only fetching a word and putting
//! it back are done lane by lane. The roots and all the arithmetic lie in arrays over the lanes, whose loops the compiler vectorizes.

use crate::base::bits::{FAN, Node, members, ones, select_one};
use crate::random::LANES;
use fearless_simd::Simd;
use fearless_simd::prelude::*;

/// 64 processors of a trial.
#[derive(Clone, Copy, Default)]
struct Word {
    enabled: u64,
    /// For each that is enabled, the parity of the round in which it last moved or became so, as `RoundTracker` has it.
    stamps: u64,
}

impl Word {
    #[inline(always)]
    fn awaited(self, rounds: u64) -> u64 {
        self.enabled & (self.stamps ^ (rounds % 2).wrapping_neg())
    }

    /// Those who have a bit in `affected` are now as `enabled` says, and the `mover` has moved. It gives how many the round no longer
    /// waits for.
    #[inline(always)]
    fn update(&mut self, affected: u64, enabled: u64, mover: u64, rounds: u64) -> u32 {
        let changed = (self.enabled ^ enabled) & affected;
        let (served, awaited) = (changed | mover, self.awaited(rounds));
        self.enabled ^= changed;
        self.stamps = self.stamps & !served | served & (rounds % 2).wrapping_neg();
        (awaited & served).count_ones()
    }
}

/// A number for each lane. Those of idle lanes mean nothing, and may wrap around.
pub type PerLane<T> = [T; LANES];

pub const LANE_NUMBERS: PerLane<u32> = {
    let (mut numbers, mut lane) = ([0; LANES], 0);
    while lane < LANES {
        numbers[lane] = lane as u32;
        lane += 1;
    }
    numbers
};

/// Does `work` for each `busy` lane. Mostly all are, and then the loop is unrolled.
#[inline(always)]
pub fn for_lanes(busy: u64, mut work: impl FnMut(usize)) {
    if busy == u64::MAX {
        for lane in 0..LANES {
            work(lane);
        }
    } else {
        for lane in ones(busy) {
            work(lane);
        }
    }
}

#[repr(C, align(64))]
pub struct EnabledSets {
    pub counts: PerLane<u32>,
    pub rounds: PerLane<u64>,
    awaiting: PerLane<u32>,
    /// The last mover, and how many of the enabled processors are below it.
    pub movers: PerLane<u32>,
    pub ranks: PerLane<u32>,
    // The mover's place in `words`, its bit, and the two halves of its word.
    places: PerLane<u32>,
    bits: PerLane<u64>,
    enabled: PerLane<u64>,
    stamps: PerLane<u64>,
    /// The members under each of the root's `children`. The count of the last is not kept true, since no search needs it.
    roots: [PerLane<u32>; FAN],
    children: usize,
    /// The nodes of all lanes, from the parents of the words up to the children of the roots. Up to n = 1,024 there are none.
    levels: Vec<Vec<Node>>,
    words: Vec<Word>,
    n: usize,
}

impl EnabledSets {
    pub fn new(n: usize, lanes: usize) -> Self {
        let (mut children, mut depth) = (n.div_ceil(64), 0);
        while children > FAN {
            (children, depth) = (children.div_ceil(FAN), depth + 1);
        }
        let width = |level: u32| lanes * children * FAN.pow(level);
        let (narrow, wide) = ([0; LANES], [0; LANES]);
        Self {
            counts: narrow,
            rounds: wide,
            awaiting: narrow,
            movers: narrow,
            ranks: narrow,
            places: narrow,
            bits: wide,
            enabled: wide,
            stamps: wide,
            roots: [narrow; FAN],
            children,
            levels: (0..depth).rev().map(|level| vec![Node::default(); width(level)]).collect(),
            words: vec![Word::default(); width(depth)],
            n,
        }
    }

    /// A child of a root has 2 to this power words under it.
    #[inline(always)]
    fn shift(&self) -> u32 {
        FAN.ilog2() * self.levels.len() as u32
    }

    #[inline(always)]
    fn words_of_a_lane(&self) -> usize {
        self.children << self.shift()
    }

    /// Begins a trial in which these are `enabled`.
    #[inline(always)]
    pub fn load(&mut self, lane: usize, enabled: &[u64], counts: &mut Vec<i32>) {
        let len = self.words_of_a_lane();
        counts.clear();
        for (word, enabled) in
            self.words[lane * len..][..len].iter_mut().zip(enabled.iter().copied().chain(std::iter::repeat(0)))
        {
            *word = Word { enabled, stamps: 0 };
            counts.push(enabled.count_ones() as i32);
        }
        for level in &mut self.levels {
            level[lane * counts.len() / FAN..]
                .iter_mut()
                .zip(counts.chunks(FAN))
                .for_each(|(node, counts)| *node = Node::over(counts));
            *counts = counts.chunks(FAN).map(|counts| counts.iter().sum()).collect();
        }
        self.roots.iter_mut().zip(&*counts).for_each(|(root, &count)| root[lane] = count as u32);
        self.counts[lane] = counts.iter().sum::<i32>() as u32;
        (self.rounds[lane], self.awaiting[lane], self.movers[lane], self.ranks[lane]) = (0, 0, 0, 0);
    }

    pub fn awaited(&self, lane: usize) -> Vec<usize> {
        let words = &self.words[lane * self.words_of_a_lane()..][..self.words_of_a_lane()];
        members(words.iter().map(|word| word.awaited(self.rounds[lane]))).collect()
    }

    /// Begins a step, whose movers are the enabled processors of the `ranks`.
    #[inline(always)]
    pub fn begin_step<S: Simd>(&mut self, simd: S, busy: u64) {
        let (mut rest, mut places, len) = ([0; LANES], [0; LANES], S::u32s::LEN);
        for at in (0..LANES).step_by(len) {
            let load = |lanes: &PerLane<u32>| S::u32s::from_slice(simd, &lanes[at..at + len]);
            let (rank, mut before) = (load(&self.ranks), S::u32s::splat(simd, 0));
            let (mut rank_there, mut place) = (rank, load(&LANE_NUMBERS) * self.children as u32);
            for root in &self.roots[..self.children - 1] {
                before += load(root);
                let is_past = before.simd_le(rank);
                (rank_there, place) = (is_past.select(rank - before, rank_there), is_past.select(place + 1, place));
            }
            rank_there.store_slice(&mut rest[at..at + len]);
            place.store_slice(&mut places[at..at + len]);
        }
        for level in self.levels.iter().rev() {
            for lane in ones(busy) {
                let (child, rank) = level[places[lane] as usize].descend(rest[lane] as i32);
                (places[lane], rest[lane]) = (places[lane] * FAN as u32 + child as u32, rank as u32);
            }
        }
        let words = &self.words[..];
        for_lanes(
            busy,
            #[inline(always)]
            |lane| {
                let Word { enabled, stamps } = words[places[lane] as usize];
                (self.enabled[lane], self.stamps[lane], self.bits[lane]) =
                    (enabled, stamps, select_one(simd, enabled, rest[lane]));
            },
        );
        let len = self.words_of_a_lane() as u32;
        for lane in 0..LANES {
            let (w, count, awaiting) = (
                places[lane].wrapping_sub(len.wrapping_mul(LANE_NUMBERS[lane])),
                self.counts[lane],
                self.awaiting[lane],
            );
            self.movers[lane] = w.wrapping_mul(64) | self.bits[lane].wrapping_sub(1).count_ones();
            self.rounds[lane] += u64::from(awaiting == 0);
            self.awaiting[lane] = awaiting | count & u32::from(awaiting == 0).wrapping_neg();
        }
        self.places = places;
    }

    /// Ends the step. `now` has a bit for each processor from `left` places left of the mover to `right` places right of it, which says
    /// whether that is enabled.
    #[inline(always)]
    pub fn end_step(&mut self, now: &PerLane<u64>, [left, right]: [u32; 2], busy: u64) {
        let (n, window, shift) = (self.n as u32, (2 << (left + right)) - 1, self.shift());
        let (mut gains, mut children, mut crossing) = ([0; LANES], [0; LANES], 0);
        for lane in 0..LANES {
            let (mover, bit, before) = (self.movers[lane], self.bits[lane], self.enabled[lane]);
            let at = u64::from(mover % 64);
            // The bits of a window that fall in the mover's word, and on the ring.
            let placed = |bits: u64| (bits >> left << at) | (bits << (63 - left) << 1) >> 1 >> (63 - at);
            let affected =
                placed(window & u64::MAX >> (63 - n.wrapping_sub(mover).wrapping_add(left).wrapping_sub(1).min(63)));
            let mut word = Word { enabled: before, stamps: self.stamps[lane] };
            let served = word.update(affected, placed(now[lane]), bit, self.rounds[lane]);
            (self.enabled[lane], self.stamps[lane]) = (word.enabled, word.stamps);
            let gain = |mask: u64| (word.enabled & mask).count_ones().wrapping_sub((before & mask).count_ones());
            (gains[lane], children[lane]) = (gain(u64::MAX), mover >> 6 >> shift);
            self.awaiting[lane] = self.awaiting[lane].wrapping_sub(served);
            self.counts[lane] = self.counts[lane].wrapping_add(gains[lane]);
            self.ranks[lane] = self.ranks[lane].wrapping_add(gain(bit.wrapping_sub(1)));
            crossing |= u64::from(affected.count_ones() <= left + right) << lane;
        }
        for (child, root) in (0..).zip(&mut self.roots[..self.children - 1]) {
            for lane in 0..LANES {
                root[lane] = root[lane].wrapping_add(if children[lane] == child { gains[lane] } else { 0 });
            }
        }
        let words = &mut self.words[..];
        for_lanes(
            busy,
            #[inline(always)]
            |lane| words[self.places[lane] as usize] = Word { enabled: self.enabled[lane], stamps: self.stamps[lane] },
        );
        for (level, shift) in self.levels.iter_mut().zip((0..).step_by(FAN.ilog2() as usize)) {
            for lane in ones(busy) {
                let place = self.places[lane] as usize >> shift;
                level[place / FAN].add(place % FAN, gains[lane] as i32);
            }
        }
        for lane in ones(busy & crossing) {
            for k in (0..=left + right).filter(|&k| k != left) {
                let i = self.movers[lane] + n + k - left;
                let i = i.min(i.wrapping_sub(n)).min(i.wrapping_sub(2 * n));
                self.set(lane, i, now[lane] >> k & 1 == 1);
            }
        }
    }

    /// In the step at hand, processor `i` of a lane has become enabled or disabled, or has stayed so.
    #[inline(always)]
    fn set(&mut self, lane: usize, i: u32, is_enabled: bool) {
        let (mut place, bit) = (lane * self.words_of_a_lane() + i as usize / 64, 1 << (i % 64));
        let word = &mut self.words[place];
        let gain = i32::from(is_enabled) - i32::from(word.enabled & bit != 0);
        self.awaiting[lane] -= word.update(bit, bit * u64::from(is_enabled), 0, self.rounds[lane]);
        self.counts[lane] = self.counts[lane].wrapping_add_signed(gain);
        self.ranks[lane] = self.ranks[lane].wrapping_add_signed(gain * i32::from(i < self.movers[lane]));
        for level in &mut self.levels {
            level[place / FAN].add(place % FAN, gain);
            place /= FAN;
        }
        let root = &mut self.roots[place - lane * self.children][lane];
        *root = root.wrapping_add_signed(gain);
    }
}
