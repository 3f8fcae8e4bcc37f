//! Bit planes: one for each flag, 64 processors to a word, so that a step is boolean algebra and a shift.
//!
//! A vector holds the same word of several trials, one to a lane, and a lane whose trial ends takes up the next.
//! Each kernel is written once; `fearless_simd` compiles it for every instruction set and picks one at run time.

mod synchronous;
mod words;

pub use synchronous::{BYTES_PER_PROCESSOR, Census, Kernel, Underway, drive};
pub use words::{
    Gatherer, Layout, MOST_LANES, Words, blend, coins, from_the_left, lanes, mix, splat, with_bit_instructions,
};
