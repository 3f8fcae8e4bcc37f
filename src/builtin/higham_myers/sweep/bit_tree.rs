//! A set of processors with a fast successor: a 64-ary tree of bits.

use crate::bits::ones;
use bitvec::prelude::*;

/// A subset of `0..n`, and always `n` itself, so that a successor always exists.
pub struct BitTree {
    n: usize,
    /// The leaves, then each level above them; a bit says that the word below it is not 0.
    bits: BitVec<u64, Lsb0>,
    /// The first word of each level.
    levels: Vec<usize>,
}

impl BitTree {
    pub fn new(n: usize) -> Self {
        let mut levels = vec![];
        let mut words = n / 64 + 1;
        let mut total = 0;
        loop {
            levels.push(total);
            total += words;
            if words == 1 {
                return Self { n, bits: bitvec![u64, Lsb0; 0; 64 * total], levels };
            }
            words = words.div_ceil(64);
        }
    }

    /// The words of the members. After changing them, call [`Self::rebuild`].
    pub fn leaves_mut(&mut self) -> &mut [u64] {
        &mut self.bits.as_raw_mut_slice()[..self.n.div_ceil(64)]
    }

    pub fn rebuild(&mut self) {
        self.bits.set(self.n, true);
        let words = self.bits.as_raw_mut_slice();
        for pair in self.levels.windows(2) {
            let (below, above) = words[pair[0]..].split_at_mut(pair[1] - pair[0]);
            for (group, parent) in below.chunks(64).zip(above) {
                *parent = group.iter().rev().fold(0, |bits, &word| bits << 1 | u64::from(word != 0));
            }
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, i: usize) {
        super::slab::prefetch(self.bits.as_raw_slice(), i / 64);
    }

    pub fn contains(&self, i: usize) -> bool {
        self.bits[i]
    }

    /// Calls `visit` on the members below n, in order.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize)) {
        let shape = crate::engine::packed::Layout::of(self.n);
        for (w, &word) in self.bits.as_raw_slice()[..shape.words].iter().enumerate() {
            for bit in ones(word & shape.valid(w)) {
                visit(64 * w + bit);
            }
        }
    }

    #[inline(always)]
    pub fn insert(&mut self, mut i: usize) {
        let words = self.bits.as_raw_mut_slice();
        for level in &self.levels {
            words[level + i / 64] |= 1 << (i % 64);
            i /= 64;
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, mut i: usize) {
        let words = self.bits.as_raw_mut_slice();
        for level in &self.levels {
            let word = &mut words[level + i / 64];
            *word &= !(1 << (i % 64));
            if *word != 0 {
                return;
            }
            i /= 64;
        }
    }

    /// The first processor of the word of `from`, and that word's members from `from` on.
    #[inline(always)]
    pub fn word_from(&self, from: usize) -> (usize, u64) {
        (from / 64 * 64, self.bits.as_raw_slice()[from / 64] & u64::MAX << (from % 64))
    }

    /// The least member that is at least `from`, which is at most n.
    #[inline(always)]
    pub fn next(&self, from: usize) -> usize {
        let words = self.bits.as_raw_slice();
        let ahead = words[from / 64] >> (from % 64);
        if ahead != 0 {
            return from + ahead.trailing_zeros() as usize;
        }
        // The word of `from` is not n's, so at every level there is a later bit.
        let (mut level, mut i) = (1, from / 64 + 1);
        loop {
            let ahead = words[self.levels[level] + i / 64] >> (i % 64);
            if ahead != 0 {
                i += ahead.trailing_zeros() as usize;
                break;
            }
            level += 1;
            i = i / 64 + 1;
        }
        self.levels[..level].iter().rev().fold(i, |i, first| 64 * i + words[first + i].trailing_zeros() as usize)
    }
}
