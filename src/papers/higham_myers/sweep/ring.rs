//! The events of a trial, line by line.

use super::bit_tree::BitTree;
use super::deadlines::{Calendar, Renewals, Watches};
use super::slab::{CACHED, prefetch};
use super::timer::{Flight, Key, Lines, NEVER, Timer, Traveller, key, place};
use super::totals::Counters;
use crate::experiment::{Outcome, Profile, checkpoints_before};
use crate::random::Coins;
use std::cmp::Reverse;
use std::collections::VecDeque;

/// The timers in a cache line of 64 bytes. An envelope seldom travels further than four such lines before it stops.
const TIMERS_IN_A_LINE: usize = 16;
const LINES_AHEAD: usize = 4;

/// The lines are numbered anew after this many times n. The last watch ends before line 4n.
const LAST_LINE: u64 = 6;

/// The places in the queue of renewals for each producer that the prelude leaves. Fewer would be sifted too often.
const ROOM_PER_PRODUCER: usize = 2;

/// The ring on the current line.
pub struct SweepRing<'a> {
    pub n: usize,
    /// The steps of the prelude.
    pub prelude: u64,
    /// Which counters the protocol has. Without the first kind nothing times out, and without the second no non-producer does.
    pub counters: u8,
    pub coins: Coins,
    pub lines: Lines,
    /// The current line.
    pub now: u64,
    /// The producers and the watched non-producers. Only their timers, and void ones, are ever read.
    pub stops: BitTree<'a>,
    pub timers: &'a mut [Timer],
    pub flights: VecDeque<Flight>,
    pub calendar: Calendar<'a>,
    pub renewals: Renewals<'a>,
    pub watches: Watches,
    pub totals: Counters,
    /// What the envelopes and the producers gain up to each checkpoint from the one before; empty if nobody asks.
    pub gains: &'a mut Profile,
}

impl SweepRing<'_> {
    /// Queues the deadlines that the prelude has left.
    #[inline(always)]
    pub fn begin(&mut self) {
        // No first deadline is more than 2n steps away, and a line lies up to n after its step.
        let deadlines = (self.counters > 0).then_some(&self.stops);
        self.calendar.fill(deadlines, self.timers, 3 * self.n as u64 + self.prelude + 2);
        // Only the room that is used takes memory, and what the waiting envelopes need is taken from it.
        let room =
            (Renewals::capacity(self.n) - self.flights.len()).min(ROOM_PER_PRODUCER * self.totals.producers as usize);
        self.renewals.clear(room.max(Renewals::LEAST_ROOM));
        self.note(1, [self.totals.envelopes as i32, self.totals.producers as i32]);
        self.now = 0;
    }

    /// Takes the events in order, until the outcome is known. If it is not censored, then the only envelope has just come
    /// round to processor 0; to sweep again is to follow it for another lap.
    #[inline(always)]
    pub fn sweep(&mut self) -> Outcome {
        let n = self.n as u64;
        // Copies stay in registers.
        let (mut totals, mut now) = (self.totals, self.now);
        let mut alarm = 0;
        loop {
            let flight = self.first_flight(now);
            let (calendar, renewal) = (self.calendar.first(), self.renewals.first());
            let watch = self.watches.peek().map_or(NEVER, |first| first.0);
            let deadline = calendar.min(renewal).min(watch);
            let (line, i) = place(flight.min(deadline));
            if line > alarm {
                std::hint::cold_path();
                // Events come out of time order, but none on this line or a later one is before this step.
                let is_past_limit = line >= n && self.lines.time(line, 0) > totals.limit;
                if flight.min(deadline) == NEVER || (is_past_limit && totals.late > 0) {
                    break;
                }
                if now > LAST_LINE * n {
                    now -= self.renumber();
                    alarm = 0;
                    continue;
                }
                alarm = line + n;
            }
            now = line;
            let wrapped = if flight <= deadline {
                self.land(&mut totals, line, i)
            } else {
                let (timer, t) = (self.timers[i], self.lines.time(line, i));
                self.drop_deadline(deadline, calendar, renewal);
                if !timer.shows(t) {
                    continue;
                }
                self.time_out(&mut totals, t, timer.is_watched(), true);
                let sent = self.send(line, i);
                self.travel(&mut totals, line, sent)
            };
            // The only envelope has passed every processor, and carries the flip of the only producer.
            if wrapped && i == 0 && totals.producers == 1 && totals.envelopes == 1 {
                break;
            }
        }
        self.totals = totals;
        self.now = now;
        totals.outcome()
    }

    /// The step in which the first waiting envelope reaches processor 0, once the prelude's lines have passed.
    pub fn next_arrival(&self) -> u64 {
        self.lines.time(place(self.first_flight(self.now)).0, 0)
    }

    /// Takes some lines off every number, and says how many. The calendar and the watches are empty by now, and no line is
    /// left so early that it could be taken for one of the prelude's.
    fn renumber(&mut self) -> u64 {
        let first = (LAST_LINE - 3) * self.n as u64;
        self.renewals.renumber(first);
        self.flights.iter_mut().for_each(|flight| flight.renumber(first));
        self.lines.lag = self.lines.lag.wrapping_add(first);
        first
    }

    /// Where the first waiting envelope is, given the current line.
    #[inline(always)]
    fn first_flight(&self, now: u64) -> Key {
        self.flights.front().map_or(NEVER, |flight| {
            let line = flight.line(now);
            // Only on the lines that the prelude's last step cuts does an envelope begin beyond processor 0.
            key(line, Lines::first(self.n).line(self.prelude + 1, 0).saturating_sub(line) as usize)
        })
    }

    /// Takes the first waiting envelope along its line, from processor `i`; says whether it wrapped.
    #[inline(always)]
    fn land(&mut self, totals: &mut Counters, line: u64, i: usize) -> bool {
        let flight = self.flights.pop_front().expect("its key is not NEVER");
        let wrapped = self.travel(totals, line, flight.arriving_at(i));
        if flight.asks_for_watch() {
            self.watch(0, line + 2 * self.n as u64);
        }
        wrapped
    }

    /// Takes a deadline out of its queue, given the first ones of two of them.
    #[inline(always)]
    fn drop_deadline(&mut self, deadline: Key, calendar: Key, renewal: Key) {
        if deadline == calendar {
            self.calendar.pop(self.timers);
            self.anticipate(self.calendar.upcoming());
        } else if deadline == renewal {
            self.renewals.pop(self.timers, self.lines);
            self.anticipate(self.renewals.upcoming());
        } else {
            self.watches.pop();
        }
    }

    /// Fetches what an envelope that sets out from a coming deadline will meet.
    #[inline(always)]
    fn anticipate(&self, deadline: Key) {
        if self.n > CACHED {
            let (_, i) = place(deadline);
            self.stops.prefetch(i);
            (0..LINES_AHEAD).for_each(|ahead| prefetch(self.timers, i + ahead * TIMERS_IN_A_LINE));
        }
    }

    /// Takes an envelope along its line until it dies or wraps; says whether it wrapped.
    #[inline(always)]
    fn travel(&mut self, totals: &mut Counters, line: u64, mut envelope: Traveller) -> bool {
        let n = self.n;
        // The stops of the current word that lie ahead; no change to the ring adds one before the envelope.
        let (mut base, mut ahead) = self.stops.word_from(envelope.next);
        loop {
            if ahead == 0 {
                (base, ahead) = self.stops.word_after(base);
            }
            // The tree has a stop at n, so there always is one.
            let mut i = base + ahead.trailing_zeros() as usize;
            if i > envelope.expiry {
                // Line 15: the envelope times out before the stop, and makes a producer.
                i = envelope.expiry;
                self.stops.insert(i);
                self.time_out(totals, self.lines.time(line, i), true, false);
            } else if i == n {
                let count = envelope.expiry + 1 - n;
                self.flights.push_back(Flight::new(line + n as u64, count, envelope.heads, envelope.original));
                return true;
            } else {
                // Clears the lowest bit, which is this stop.
                ahead &= ahead - 1;
                let timer = self.timers[i];
                if timer.is_watched() {
                    if i < envelope.expiry {
                        // Line 19: it is passed on, and the processor needs no more watching.
                        self.forget(i);
                        envelope.next = i + 1;
                        continue;
                    }
                    // Line 15 again.
                    self.time_out(totals, self.lines.time(line, i), true, false);
                } else if timer.loses_to(envelope.heads) {
                    // Line 13: producer and message killed.
                    self.forget(i);
                    totals.loss(self.lines.time(line, i));
                    self.note(self.lines.time(line, i), [-1, -1]);
                    if envelope.original && self.counters > 1 {
                        self.watch_after_silence(i, timer.step(self.lines.time(line, i)));
                    }
                    return false;
                }
            }
            // Line 10, or what follows a time-out.
            envelope = self.send(line, i);
        }
    }

    /// Processor `i` flips a coin and sends it.
    #[inline(always)]
    fn send(&mut self, line: u64, i: usize) -> Traveller {
        let (t, n) = (self.lines.time(line, i), self.n as u64);
        let heads = self.coins.ring_coin(0, t, i);
        self.timers[i] = Timer::producer(t + n, heads);
        if self.counters > 0 {
            self.renewals.push(key(line + n, i), self.timers, self.lines);
        }
        Traveller::sent_by(i, self.n, heads)
    }

    #[inline(always)]
    fn time_out(&mut self, totals: &mut Counters, t: u64, new_producer: bool, new_envelope: bool) {
        totals.time_out(t, new_producer, new_envelope);
        self.note(t, [new_envelope.into(), new_producer.into()]);
    }

    /// Notes for the profile what the envelopes and the producers gain in step `t`.
    #[inline(always)]
    fn note(&mut self, t: u64, [envelopes, producers]: [i32; 2]) {
        if !self.gains.is_empty()
            && let Some(gains) = self.gains.get_mut(checkpoints_before(t))
        {
            *gains = [gains[0].wrapping_add_signed(envelopes), gains[1].wrapping_add_signed(producers)];
        }
    }

    /// Processor `i` is an unwatched non-producer from now on.
    #[inline(always)]
    fn forget(&mut self, i: usize) {
        self.stops.remove(i);
        self.timers[i] = Timer::VOID;
    }

    /// One of the start's envelopes has killed producer `i`. No producer stands behind that envelope, so if `i` has
    /// ever sent, its right neighbour may now wait in vain. It was `due` to time out in that step.
    fn watch_after_silence(&mut self, i: usize, due: u64) {
        let (n, line) = (self.n as u64, self.lines.line(due, i));
        let has_sent = due > n;
        if !has_sent {
            return;
        }
        if i + 1 < self.n {
            self.watch(i + 1, line + n);
        } else if due - n < self.prelude {
            // Its last envelope crossed the seam within the prelude.
            self.watch(0, line + 2 * n);
        } else if let Some(last_sent) = self.flights.back_mut() {
            // Its last envelope has yet to pass processor 0, which would end the watch.
            last_sent.ask_for_watch();
        }
    }

    /// Non-producer `i` times out on `line`, unless an envelope passes it first.
    #[cold]
    fn watch(&mut self, i: usize, line: u64) {
        if !self.stops.contains(i) {
            self.stops.insert(i);
            self.timers[i] = Timer::watched(self.lines.time(line, i));
            self.watches.push(Reverse(key(line, i)));
        }
    }
}
