//! `sweep`: Higham-Myers at a cost that follows its competitions and time-outs, of which a trial has O(n).
//!
//! Cell (step t, processor i) lies on *line* `t - i + n`. An envelope keeps to its line until it passes processor
//! n - 1, and goes on n lines later. A cell depends only on its left neighbour on the same line and on itself one line
//! earlier, so taking the lines in order, each from left to right, respects causality.
//!
//! Non-producers are not touched as an envelope passes, because the next one nearly always comes in time. The
//! exceptions are *watched*; docs/engines.md shows that they are the only ones.

mod bit_tree;
mod deadlines;
mod prelude;
mod slab;

pub use prelude::LONGEST as LONGEST_PRELUDE;

use super::{Outcome, Profile, Runner, Setup, checkpoints_before, with_bit_instructions};
use crate::protocol::{Passing, higham_myers::HighamMyers};
use crate::random::Coins;
use bit_tree::BitTree;
use deadlines::{Calendar, Key, NEVER, Renewals, Timer, Watches, key, place};
use fearless_simd::Level;
use prelude::Prelude;
use slab::{CACHED, Slab, prefetch};
use std::{cmp::Reverse, collections::VecDeque, ops::Range};

/// An envelope that waits for its line. It is at processor 0, unless the prelude left it further on.
#[derive(Clone, Copy)]
struct Flight {
    /// The low bits of the line, which is less than 2^32 lines ahead.
    line: u32,
    /// The count, above the flags.
    rest: u32,
}

impl Flight {
    const HEADS: u32 = 1;
    /// One of the start's own, which no producer has sent.
    const ORIGINAL: u32 = 2;
    /// Processor 0 is to be watched once this one has passed it.
    const WATCH_AFTER: u32 = 4;

    #[inline(always)]
    fn new(line: u64, count: usize, heads: bool, original: bool) -> Self {
        Self {
            line: line as u32,
            rest: (count as u32) << 3 | (u32::from(original) * Self::ORIGINAL) | u32::from(heads),
        }
    }
}

/// The metrics, kept in a form that does not depend on the order of events.
#[derive(Clone, Copy, Default)]
struct Books {
    limit: u64,
    /// The latest disturbance.
    steps: u64,
    /// An envelope is sent in every step from its birth to before its death: deaths less births, modulo 2^64.
    messages: u64,
    timeouts: u64,
    producers: u64,
    envelopes: u64,
}

impl Books {
    fn hand_over(&mut self, steps: u64, envelopes: u64) {
        (self.envelopes, self.messages) = (envelopes, self.messages.wrapping_sub(envelopes * (steps + 1)));
    }

    #[inline(always)]
    fn time_out(&mut self, t: u64, new_producer: bool, new_envelope: bool) {
        self.steps = self.steps.max(t);
        self.timeouts += u64::from(t <= self.limit);
        self.producers += u64::from(new_producer);
        if new_envelope {
            self.envelopes += 1;
            self.messages = self.messages.wrapping_sub(t.min(self.limit + 1));
        }
    }

    #[inline(always)]
    fn loss(&mut self, t: u64) {
        self.steps = self.steps.max(t);
        (self.producers, self.envelopes) = (self.producers - 1, self.envelopes - 1);
        self.messages = self.messages.wrapping_add(t.min(self.limit + 1));
    }

    fn outcome(self) -> Outcome {
        let steps = self.steps.min(self.limit);
        let messages = self.messages.wrapping_add(self.envelopes.wrapping_mul(steps + 1));
        Outcome { censored: self.steps > self.limit, stuck: false, values: [steps, messages, self.timeouts, 0] }
    }
}

/// The ring on the current line.
struct Ring<'a> {
    n: usize,
    /// The steps of the prelude.
    prelude: u64,
    coins: Coins,
    /// The producers and the watched non-producers. Only their timers, and void ones, are ever read.
    stops: BitTree,
    timers: &'a mut [Timer],
    flights: VecDeque<Flight>,
    calendar: Calendar<'a>,
    renewals: Renewals<'a>,
    watches: Watches,
    books: Books,
    /// What the envelopes and the producers gain up to each checkpoint from the one before; empty if nobody asks.
    gains: &'a mut Profile,
}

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
        24 * n + (1 << 16)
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
            books: Books::default(),
            gains,
        };
        for trial in trials {
            let key = setup.key(trial);
            (ring.coins, ring.books) = (key.coins(false), Books { limit: setup.limit, ..Books::default() });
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

impl Ring<'_> {
    /// Fetches what an envelope that sets out from a coming deadline will meet.
    #[inline(always)]
    fn anticipate(&self, deadline: Key) {
        if self.n > CACHED {
            let i = place(deadline).1;
            self.stops.prefetch(i);
            [0, 16, 32, 48].into_iter().for_each(|ahead| prefetch(self.timers, i + ahead));
        }
    }

    #[inline(always)]
    fn line(&self, t: u64, i: usize) -> u64 {
        t + (self.n - i) as u64
    }

    #[inline(always)]
    fn time(&self, line: u64, i: usize) -> u64 {
        line - (self.n - i) as u64
    }

    /// Where the first waiting envelope is, given the current line.
    #[inline(always)]
    fn first_flight(&self, now: u64) -> Key {
        self.flights.front().map_or(NEVER, |flight| {
            let line = now + u64::from(flight.line.wrapping_sub(now as u32));
            key(line, self.line(self.prelude + 1, 0).saturating_sub(line) as usize)
        })
    }

    #[inline(always)]
    fn sweep(&mut self) -> Outcome {
        let n = self.n;
        self.calendar.fill(&self.stops, self.timers, 3 * n as u64 + self.prelude + 2);
        self.renewals.clear(self.flights.len());
        self.note(1, [self.books.envelopes as i32, self.books.producers as i32]);
        let (mut books, mut now) = (self.books, 0);
        let horizon = self.line(books.limit, 0);
        loop {
            let (flight, calendar, renewal) = (self.first_flight(now), self.calendar.first(), self.renewals.first());
            let deadline = calendar.min(renewal).min(self.watches.peek().map_or(NEVER, |first| first.0));
            let (line, i) = place(flight.min(deadline));
            now = line;
            // Events come out of time order, but none on a later line is within the limit.
            if line > horizon && books.steps > books.limit {
                return books.outcome();
            }
            let wrapped = if flight <= deadline {
                let Flight { rest, .. } = self.flights.pop_front().expect("its key is not NEVER");
                let (heads, original) = (rest & Flight::HEADS != 0, rest & Flight::ORIGINAL != 0);
                let wrapped = self.travel(&mut books, line, i, i + (rest >> 3) as usize - 1, heads, original);
                if rest & Flight::WATCH_AFTER != 0 {
                    self.watch(0, line + 2 * n as u64);
                }
                wrapped
            } else {
                let timer = self.timers[i];
                if deadline == calendar {
                    self.calendar.pop(self.timers);
                    self.anticipate(self.calendar.upcoming());
                } else if deadline == renewal {
                    self.renewals.pop(self.timers);
                    self.anticipate(self.renewals.upcoming());
                } else {
                    self.watches.pop();
                }
                if !timer.shows(line) {
                    continue;
                }
                self.time_out(&mut books, self.time(line, i), timer.role() == Timer::WATCHED, true);
                let heads = self.send(line, i);
                self.travel(&mut books, line, i + 1, i + n, heads, false)
            };
            // The only envelope has passed every processor, and carries the flip of the only producer.
            if wrapped && i == 0 && books.producers == 1 && books.envelopes == 1 {
                return books.outcome();
            }
        }
    }

    #[inline(always)]
    fn note(&mut self, t: u64, [envelopes, producers]: [i32; 2]) {
        if !self.gains.is_empty()
            && let Some(gains) = self.gains.get_mut(checkpoints_before(t))
        {
            *gains = [gains[0].wrapping_add_signed(envelopes), gains[1].wrapping_add_signed(producers)];
        }
    }

    #[inline(always)]
    fn time_out(&mut self, books: &mut Books, t: u64, new_producer: bool, new_envelope: bool) {
        books.time_out(t, new_producer, new_envelope);
        self.note(t, [new_envelope.into(), new_producer.into()]);
    }

    /// Processor `i` flips a coin and sends it.
    #[inline(always)]
    fn send(&mut self, line: u64, i: usize) -> bool {
        let (heads, due) = (self.coins.ring_coin(0, self.time(line, i), i), line + self.n as u64);
        self.timers[i] = Timer::producer(due, heads);
        self.renewals.push(key(due, i), self.timers);
        heads
    }

    /// Takes an envelope along its line, from processor `from`, until it dies or wraps; says whether it wrapped.
    /// Its count is 1 at `expiry`.
    #[inline(always)]
    fn travel(
        &mut self,
        books: &mut Books,
        line: u64,
        mut from: usize,
        mut expiry: usize,
        mut heads: bool,
        mut original: bool,
    ) -> bool {
        let n = self.n;
        // The stops of the current word that lie ahead; no change to the ring adds one before the envelope.
        let (mut base, mut ahead) = self.stops.word_from(from);
        loop {
            if ahead == 0 {
                (base, ahead) = self.stops.word_from(self.stops.next(from));
            }
            let mut i = base + ahead.trailing_zeros() as usize;
            if i > expiry {
                i = expiry;
                self.stops.insert(i);
                self.time_out(books, self.time(line, i), true, false);
            } else if i == n {
                self.flights.push_back(Flight::new(line + n as u64, expiry + 1 - n, heads, original));
                return true;
            } else {
                ahead &= ahead - 1;
                let timer = self.timers[i];
                if timer.role() == Timer::WATCHED {
                    if i < expiry {
                        self.forget(i);
                        from = i + 1;
                        continue;
                    }
                    self.time_out(books, self.time(line, i), true, false);
                } else if timer.role() | (u32::from(!heads) << 2) == Timer::TAILS {
                    self.forget(i);
                    books.loss(self.time(line, i));
                    self.note(self.time(line, i), [-1, -1]);
                    if original {
                        self.watch_after_silence(i, timer);
                    }
                    return false;
                }
            }
            heads = self.send(line, i);
            (from, expiry, original) = (i + 1, i + n, false);
        }
    }

    #[inline(always)]
    fn forget(&mut self, i: usize) {
        self.stops.remove(i);
        self.timers[i] = Timer::VOID;
    }

    /// One of the start's envelopes has killed producer `i`. No producer stands behind that envelope, so if `i` has
    /// ever sent, its right neighbour may now wait in vain.
    fn watch_after_silence(&mut self, i: usize, timer: Timer) {
        let (n, due) = (self.n as u64, self.time(timer.early_line(), i));
        if due <= n {
            return;
        }
        if i + 1 < self.n {
            self.watch(i + 1, timer.early_line() + n);
        } else if due - n < self.prelude {
            self.watch(0, timer.early_line() + 2 * n);
        } else if let Some(last_sent) = self.flights.back_mut() {
            last_sent.rest |= Flight::WATCH_AFTER;
        }
    }

    #[cold]
    fn watch(&mut self, i: usize, line: u64) {
        if !self.stops.contains(i) {
            self.stops.insert(i);
            self.timers[i] = Timer::watched(line);
            self.watches.push(Reverse(key(line, i)));
        }
    }
}
