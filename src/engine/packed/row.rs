//! The words that one operation of a circuit works on.

use crate::engine::simd::Words;
use bytemuck::{Pod, Zeroable};
use fearless_simd::Simd;
use fearless_simd::prelude::*;

/// Enough that choosing the operation costs little, and few enough that a circuit's rows stay in the first-level cache.
pub const ROW: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct WordRow(pub [u64; ROW]);

impl WordRow {
    pub const ZERO: Self = Self([0; ROW]);

    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S, at: usize) -> Words<S> {
        vector(simd, &self.0, at)
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, at: usize, words: Words<S>) {
        words.store_slice(&mut self.0[at..][..Words::<S>::LEN]);
    }
}

#[inline(always)]
pub fn vector<S: Simd>(simd: S, words: &[u64], at: usize) -> Words<S> {
    Words::<S>::from_slice(simd, &words[at..][..Words::<S>::LEN])
}

/// Where the vectors begin that hold the first so many `words` of a row.
#[inline(always)]
pub fn vectors<S: Simd>(words: usize) -> impl Iterator<Item = usize> {
    (0..ROW / Words::<S>::LEN).map(|k| k * Words::<S>::LEN).take_while(move |&at| at < words)
}
