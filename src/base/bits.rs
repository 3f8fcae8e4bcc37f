//! Sets of small numbers as bits.

use fearless_simd::Simd;

/// The positions of the ones in a word, in order.
#[inline(always)]
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then_some(word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

/// The positions of the ones in some words, in order.
pub fn members(words: impl Iterator<Item = u64>) -> impl Iterator<Item = usize> {
    words.enumerate().flat_map(|(w, word)| ones(word).map(move |bit| 64 * w + bit))
}

/// Spreads the lowest `bits` over the ones of `mask`.
#[inline(always)]
pub fn deposit<S: Simd>(simd: S, bits: u64, mask: u64) -> u64 {
    let one_by_one = || ones(mask).enumerate().fold(0, |word, (k, place)| word | (bits >> k & 1) << place);
    deposit_at_once(simd, bits, mask).unwrap_or_else(one_by_one)
}

/// The one of `word` that has `rank` ones below it, alone.
#[inline(always)]
pub fn select_one<S: Simd>(simd: S, word: u64, rank: u32) -> u64 {
    deposit_at_once(simd, 1 << (rank % 64), word).unwrap_or_else(|| 1 << nth_one(word, rank.into()))
}

/// [`deposit`], if the processor has an instruction for it.
#[inline(always)]
fn deposit_at_once<S: Simd>(simd: S, bits: u64, mask: u64) -> Option<u64> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        fearless_simd::kernel!(
            #[inline(always)]
            fn pdep(avx2: Avx2, bits: u64, mask: u64) -> u64 {
                std::arch::x86_64::_pdep_u64(bits, mask)
            }
        );
        return Some(pdep(avx2, bits, mask));
    }
    let _ = (simd, bits, mask);
    None
}

/// The children of a node. Their counts fill a cache line, and are compared or changed all at once.
pub const FAN: usize = 16;

/// For each child, the members under the children before it.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Node([i32; FAN]);

impl Node {
    /// The node over children that have these numbers of members.
    pub fn over(children: &[i32]) -> Self {
        Self(std::array::from_fn(|k| children.iter().take(k).sum()))
    }

    #[inline(always)]
    pub fn add(&mut self, child: usize, gain: i32) {
        for (k, before) in (0..).zip(&mut self.0) {
            *before += if k > child as i32 { gain } else { 0 };
        }
    }

    /// The child under which the member of this `rank` lies, and its rank there.
    #[inline(always)]
    pub fn descend(&self, rank: i32) -> (usize, i32) {
        let mut reached = 0;
        for &before in &self.0 {
            reached += u32::from(before <= rank);
        }
        let child = (reached as usize - 1) % FAN;
        (child, rank - self.0[child])
    }
}

#[derive(Clone)]
pub struct RankedSet {
    words: Vec<u64>,
    /// From the parents of the words up to the root.
    levels: Vec<Vec<Node>>,
    len: usize,
}

impl RankedSet {
    /// The set of `members`, which are below `n` and in rising order.
    pub fn of(n: usize, members: &[usize]) -> Self {
        let mut words = vec![0u64; n.div_ceil(64)];
        for together in members.chunk_by(|a, b| a / 64 == b / 64) {
            words[together[0] / 64] = together.iter().fold(0, |word, i| word | 1 << (i % 64));
        }
        let mut levels = Vec::new();
        let mut counts: Vec<i32> = words.iter().map(|word| word.count_ones() as i32).collect();
        while counts.len() > 1 {
            levels.push(counts.chunks(FAN).map(Node::over).collect());
            counts = counts.chunks(FAN).map(|children| children.iter().sum()).collect();
        }
        Self { words, levels, len: members.len() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// In ring order.
    pub fn members(&self) -> impl Iterator<Item = usize> {
        members(self.words.iter().copied())
    }

    /// Adds processor `i`, or drops it if it is a member.
    pub fn toggle(&mut self, i: usize) {
        let mut child = i / 64;
        self.words[child] ^= 1 << (i % 64);
        let gain = if self.words[child] >> (i % 64) & 1 == 1 { 1 } else { -1 };
        self.len = self.len.wrapping_add_signed(gain as isize);
        for level in &mut self.levels {
            level[child / FAN].add(child % FAN, gain);
            child /= FAN;
        }
    }

    /// How many members are below `i`.
    pub fn rank(&self, i: usize) -> usize {
        let mut child = i / 64;
        let mut rank = (self.words[child] & ((1 << (i % 64)) - 1)).count_ones() as i32;
        for level in &self.levels {
            rank += level[child / FAN].0[child % FAN];
            child /= FAN;
        }
        rank as usize
    }

    /// The member that has this rank.
    pub fn select(&self, rank: usize) -> usize {
        let (mut rank, mut place) = (rank as i32, 0);
        for level in self.levels.iter().rev() {
            let (child, rank_there) = level[place].descend(rank);
            (place, rank) = (place * FAN + child, rank_there);
        }
        64 * place + nth_one(self.words[place], rank as u64)
    }
}

/// The position of the one that has `rank` ones below it, as in Vigna, "Broadword Implementation of Rank/Select Queries".
fn nth_one(word: u64, rank: u64) -> usize {
    const BYTES: u64 = u64::MAX / 255;
    // The ones in each two bits, in each four, and then in each byte and all below it.
    let twos = word - (word >> 1 & (0x55 * BYTES));
    let fours = (twos & (0x33 * BYTES)) + (twos >> 2 & (0x33 * BYTES));
    let sums = ((fours + (fours >> 4)) & (0x0F * BYTES)).wrapping_mul(BYTES);
    // A byte keeps its top bit if its sum is above the rank.
    let above = ((sums | (0x80 * BYTES)) - (rank + 1) * BYTES) & (0x80 * BYTES);
    let first = above.trailing_zeros() - 7;
    let (mut byte, skipped) = (word >> first, rank - (sums << 8 >> first & 0xFF));
    for k in 0..7 {
        byte &= byte - u64::from(k < skipped);
    }
    (first + byte.trailing_zeros()) as usize
}

/// A set of the processors of a ring, with a bit for each.
#[derive(Clone, Default)]
pub struct ProcessorSet(Vec<u64>);

impl ProcessorSet {
    /// Makes it the empty set of a ring of `n`.
    pub fn clear(&mut self, n: usize) {
        self.0.clear();
        self.0.resize(n.div_ceil(64), 0);
    }

    #[inline(always)]
    pub fn set(&mut self, i: usize, is_member: bool) {
        let word = &mut self.0[i / 64];
        *word = *word & !(1 << (i % 64)) | u64::from(is_member) << (i % 64);
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    pub fn intersect(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= other);
    }

    /// Replaces `list` by the members, in ring order.
    #[inline(always)]
    pub fn list(&self, list: &mut Vec<usize>) {
        list.clear();
        for (k, &word) in self.0.iter().enumerate() {
            ones(word).for_each(|bit| list.push(64 * k + bit));
        }
    }

    /// The first member to the right of `i`, round the ring. `i` itself comes last.
    #[inline(always)]
    pub fn right_of(&self, i: usize) -> Option<usize> {
        let (own, words) = (i / 64, &self.0);
        let first = |k: usize, word: u64| (word != 0).then(|| 64 * k + word.trailing_zeros() as usize);
        first(own, words[own] & !1 << (i % 64))
            .or_else(|| (own + 1..words.len()).chain(0..=own).find_map(|k| first(k, words[k])))
    }

    /// The first member to the left of `i`, round the ring. `i` itself comes last.
    #[inline(always)]
    pub fn left_of(&self, i: usize) -> Option<usize> {
        let (own, words) = (i / 64, &self.0);
        let last = |k: usize, word: u64| (word != 0).then(|| 64 * k + word.ilog2() as usize);
        last(own, words[own] & ((1 << (i % 64)) - 1))
            .or_else(|| (own..words.len()).chain(0..own).rev().find_map(|k| last(k, words[k])))
    }
}
