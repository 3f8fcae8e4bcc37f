//! A step of Higham-Myers on one word of bit planes, for `packed` and for the prelude of `sweep`.

use crate::engine::simd::{Words, blend};
use fearless_simd::Simd;

/// The producers and their flips, and the envelopes about to be received and theirs.
#[derive(Clone, Copy)]
pub struct BitPlanes<S: Simd> {
    pub producer: Words<S>,
    pub heads: Words<S>,
    pub envelope: Words<S>,
    pub envelope_heads: Words<S>,
}

/// What happened in a step; `renewed` are those who flipped a coin and sent it.
pub struct Events<S: Simd> {
    pub killed: Words<S>,
    pub timed_out: Words<S>,
    pub renewed: Words<S>,
}

impl<S: Simd> BitPlanes<S> {
    /// Algorithm 1, given whose counter is 1. Afterwards the envelopes are those sent, and still to be shifted.
    #[inline(always)]
    pub fn step(&mut self, processor_due: Words<S>, envelope_due: Words<S>, coins: Words<S>) -> Events<S> {
        let competing = self.producer & self.envelope;
        let relayed = !self.producer & self.envelope;
        let killed = competing & self.envelope_heads & !self.heads;
        let timed_out = (relayed & envelope_due) | (!self.envelope & processor_due);
        let renewed = timed_out | (competing ^ killed);
        self.producer = (self.producer ^ killed) | timed_out;
        self.heads = blend::<S>(renewed, coins, self.heads);
        self.envelope = renewed | relayed;
        self.envelope_heads = blend::<S>(renewed, coins, self.envelope_heads);
        Events { killed, timed_out, renewed }
    }
}
