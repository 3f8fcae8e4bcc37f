//! A set of processors that finds its k-th member, and takes or drops one, in O(log n).

use crate::bits::ones;
use std::hint::select_unpredictable;

/// So many counts fill a cache line, and are compared or changed all at once.
const FAN: usize = 16;

/// For each child, the members under the children before it.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Node([u32; FAN]);

#[derive(Clone)]
pub struct RankedSet {
    words: Vec<u64>,
    /// From the parents of the words up to the root.
    levels: Vec<Vec<Node>>,
    len: usize,
}

impl RankedSet {
    /// Of some different processors on a ring of `n`.
    pub fn of(n: usize, members: &[usize]) -> Self {
        let mut words = vec![0u64; n.div_ceil(64)];
        members.iter().for_each(|i| words[i / 64] |= 1 << (i % 64));
        let mut levels = Vec::new();
        let mut counts: Vec<u32> = words.iter().map(|word| word.count_ones()).collect();
        while counts.len() > 1 {
            let node = |children: &[u32]| Node(std::array::from_fn(|k| children.iter().take(k).sum()));
            levels.push(counts.chunks(FAN).map(node).collect());
            counts = counts.chunks(FAN).map(|children| children.iter().sum()).collect();
        }
        Self { words, levels, len: members.len() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// In ring order.
    pub fn members(&self) -> impl Iterator<Item = usize> {
        self.words.iter().enumerate().flat_map(|(w, &word)| ones(word).map(move |bit| 64 * w + bit))
    }

    /// Adds processor `i`, or drops it if it is a member.
    pub fn toggle(&mut self, i: usize) {
        let mut child = i / 64;
        self.words[child] ^= 1 << (i % 64);
        let gain = if self.words[child] >> (i % 64) & 1 == 1 { 1 } else { -1 };
        self.len = self.len.wrapping_add_signed(gain as isize);
        for level in &mut self.levels {
            let (Node(before), place) = (&mut level[child / FAN], (child % FAN) as i32);
            *before = std::array::from_fn(|k| before[k].wrapping_add_signed(if k as i32 > place { gain } else { 0 }));
            child /= FAN;
        }
    }

    /// How many members are below `i`.
    pub fn rank(&self, i: usize) -> usize {
        let mut child = i / 64;
        let mut rank = (self.words[child] & ((1 << (i % 64)) - 1)).count_ones();
        for level in &self.levels {
            rank += level[child / FAN].0[child % FAN];
            child /= FAN;
        }
        rank as usize
    }

    /// The member that has this rank.
    pub fn select(&self, rank: usize) -> usize {
        let (mut rank, mut place) = (rank as u32, 0);
        for level in self.levels.iter().rev() {
            let Node(before) = &level[place];
            let child = before.iter().map(|&before| u32::from(before <= rank)).sum::<u32>() as usize - 1;
            rank -= before[child];
            place = place * FAN + child;
        }
        let (word, mut bit) = (self.words[place], 0);
        for width in [32, 16, 8, 4, 2, 1] {
            let lower = (word >> bit & ((1 << width) - 1)).count_ones();
            bit += select_unpredictable(rank >= lower, width, 0);
            rank -= select_unpredictable(rank >= lower, lower, 0);
        }
        64 * place + bit
    }
}
