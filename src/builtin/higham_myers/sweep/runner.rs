//! The engine's buffers, and a trial from its prelude to its end.

use super::bit_tree::BitTree;
use super::deadlines::{Calendar, Renewals, Watches};
use super::prelude::Prelude;
use super::ring::Ring;
use super::slab::Slab;
use super::timer::{Key, Timer};
use super::totals::Totals;
use crate::builtin::higham_myers::rules::HighamMyers;
use crate::engine::Runner;
use crate::engine::packed::with_bit_instructions;
use crate::experiment::{Outcome, Profile, Setup};
use crate::protocol::Passing;
use crate::random::Coins;
use fearless_simd::Level;
use std::{collections::VecDeque, ops::Range};

/// A timer and a place in the calendar of 4 bytes each, 13 that renewals and waiting envelopes share, and the planes.
const BYTES_PER_PROCESSOR: u64 = 24;

/// The prelude's inputs, and the queues of a small ring.
const FIXED_BYTES: u64 = 1 << 16;

pub struct Sweep<'a> {
    setup: &'a Setup<Passing<HighamMyers>>,
    level: Level,
    prelude: Prelude,
    timers: Slab<Timer>,
    processors: Slab<u32>,
    keys: Slab<Key>,
}

impl<'a> Sweep<'a> {
    /// An upper estimate, in bytes.
    pub fn memory(n: u64) -> u64 {
        BYTES_PER_PROCESSOR * n + FIXED_BYTES
    }

    /// The first `prelude` steps, or as many as is possible, are made on bit planes.
    pub fn new(setup: &'a Setup<Passing<HighamMyers>>, level: Level, prelude: u64) -> Self {
        let n = setup.model.n;
        let prelude = Prelude::new(n, prelude.min(n as u64).min(setup.limit));
        Self {
            setup,
            level,
            prelude,
            timers: Slab::new(n),
            processors: Slab::new(n),
            keys: Slab::new(Renewals::capacity(n)),
        }
    }
}

impl Runner for Sweep<'_> {
    fn run(&mut self, trials: Range<u64>, sink: &mut dyn FnMut(u64, Outcome)) {
        self.run_noting(trials, &mut [], sink);
    }
}

impl Sweep<'_> {
    /// Runs a trial, and notes its counts. The prelude must be one step, since its events are not dated.
    pub fn profile(&mut self, trial: u64, profile: &mut Profile) -> Outcome {
        let mut found = Outcome::default();
        profile.fill([0; 2]);
        self.run_noting(trial..trial + 1, profile, &mut |_, outcome| found = outcome);
        profile[0] = self.prelude.first_counts();
        for k in 2..profile.len() {
            profile[k] = [0, 1].map(|what| profile[k][what].wrapping_add(profile[k - 1][what]));
        }
        found
    }

    fn run_noting(&mut self, trials: Range<u64>, gains: &mut Profile, sink: &mut dyn FnMut(u64, Outcome)) {
        let (setup, n) = (self.setup, self.setup.model.n);
        let ring = &mut Ring {
            n,
            prelude: self.prelude.steps,
            coins: Coins::default(),
            stops: BitTree::new(n),
            timers: self.timers.as_mut_slice(),
            flights: VecDeque::with_capacity(n),
            calendar: Calendar::new(self.processors.as_mut_slice()),
            renewals: Renewals::new(self.keys.as_mut_slice()),
            watches: Watches::new(),
            totals: Totals::default(),
            gains,
        };
        for trial in trials {
            let key = setup.key(trial);
            ring.coins = key.coins(false);
            ring.totals = Totals { limit: setup.limit, ..Totals::default() };
            ring.flights.clear();
            ring.watches.clear();
            fearless_simd::dispatch!(self.level, simd => self.prelude.run(simd, setup, key, ring));
            sink(
                trial,
                with_bit_instructions(
                    self.level,
                    #[inline(always)]
                    || ring.sweep(),
                ),
            );
        }
    }
}
