//! Who times out next. Deadlines are queued when they are set and dropped lazily: one is void unless the
//! processor's [`Timer`] still shows it.

use super::bit_tree::BitTree;
use super::slab::{CACHED, prefetch};
use super::timer::{Key, Lines, NEVER, Timer, key, place};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// How many events ahead memory is prefetched. They take about as long as a read from memory.
const LOOKAHEAD: usize = 6;

/// A bucket of the calendar, or a part of a huge one.
struct Piece {
    places: Range<usize>,
    /// Its deadlines' keys. A timer that has been set again since belongs to another queue, and may be anywhere.
    keys: Range<Key>,
    /// It is a whole bucket, in the order of its processors.
    whole: bool,
}

/// The deadlines that the sweep begins with. They are dealt into buckets of lines, and a bucket is sorted only when
/// its time comes, by when most of it is void.
pub struct Calendar<'a> {
    /// A bucket is `1 << shift` lines.
    shift: u32,
    /// A place for each processor. It is free for other use until [`Self::fill`].
    pub processors: &'a mut [u32],
    /// Where each bucket ends in `processors`.
    ends: Vec<u32>,
    /// What is still to be opened, latest first.
    pieces: Vec<Piece>,
    /// The open bucket, latest first, on top of `NEVER`.
    ready: Vec<Key>,
    live: Vec<Key>,
    counts: Vec<u32>,
}

impl<'a> Calendar<'a> {
    /// The most deadlines that are opened at once. Tests use few, to reach that path on small rings.
    const PIECE: usize = if cfg!(test) { 40 } else { 1 << 16 };

    pub fn new(processors: &'a mut [u32]) -> Self {
        Self { shift: 0, processors, ends: vec![], pieces: vec![], ready: vec![], live: vec![], counts: vec![] }
    }

    /// A deadline that will be first soon, or some other key.
    #[inline(always)]
    pub fn upcoming(&self) -> Key {
        self.ready[self.ready.len().saturating_sub(LOOKAHEAD)]
    }

    /// Takes the deadline of every stop, if they have any; all are before line `lines`.
    #[inline(always)]
    pub fn fill(&mut self, stops: Option<&BitTree>, timers: &[Timer], lines: u64) {
        self.ready.clear();
        self.ready.push(NEVER);
        self.pieces.clear();
        let Some(stops) = stops else { return };
        // About as many buckets as lines in each, which keeps both sorts in the cache; at least 128 lines.
        let shift = (lines.ilog2() / 2 + 1).max(7);
        self.shift = shift;
        self.ends.clear();
        self.ends.resize((lines >> shift) as usize + 1, 0);
        let ends = &mut self.ends[..];
        stops.for_each(|i| ends[(first_line(timers, i) >> shift) as usize] += 1);
        to_starts(ends);
        stops.for_each(|i| {
            let end = &mut ends[(first_line(timers, i) >> shift) as usize];
            self.processors[*end as usize] = i as u32;
            *end += 1;
        });
        for (number, &end) in ends.iter().enumerate().rev() {
            let begin = number.checked_sub(1).map_or(0, |before| ends[before]) as usize;
            let first = (number as u64) << shift;
            let (bucket, first) = (&mut self.processors[begin..end as usize], key(first, 0));
            if bucket.len() > Self::PIECE {
                // From `staggered` one bucket holds the whole ring. Sorted, it can be opened a piece at a time.
                let key_of = |&i: &u32| key(first_line(timers, i as usize), i as usize);
                bucket.sort_unstable_by_key(key_of);
                self.pieces.extend(bucket.chunks(Self::PIECE).enumerate().rev().map(|(k, piece)| Piece {
                    places: begin + k * Self::PIECE..begin + k * Self::PIECE + piece.len(),
                    keys: key_of(&piece[0])..key_of(&piece[piece.len() - 1]) + 1,
                    whole: false,
                }));
            } else if !bucket.is_empty() {
                self.pieces.push(Piece {
                    places: begin..end as usize,
                    keys: first..first + key(1 << shift, 0),
                    whole: true,
                });
            }
        }
        self.open(timers);
    }

    #[inline(always)]
    pub fn first(&self) -> Key {
        self.ready[self.ready.len() - 1]
    }

    #[inline(always)]
    pub fn pop(&mut self, timers: &[Timer]) {
        self.ready.pop();
        if self.ready.len() == 1 {
            self.open(timers);
        }
    }

    /// Opens buckets until one has a live deadline. Reading all its timers at once also brings them into the cache.
    fn open(&mut self, timers: &[Timer]) {
        while self.ready.len() == 1
            && let Some(Piece { places, keys, whole }) = self.pieces.pop()
        {
            let bucket = &self.processors[places];
            self.live.resize(bucket.len(), 0);
            let mut count = 0;
            for (index, &i) in bucket.iter().enumerate() {
                prefetch(timers, bucket.get(index + 8 * LOOKAHEAD).map_or(0, |&later| later as usize));
                let timer = timers[i as usize];
                self.live[count] = key(first_line(timers, i as usize), i as usize);
                // Without a branch: each is written, and only a live one is kept.
                let is_in_piece = self.live[count].wrapping_sub(keys.start) < keys.end - keys.start;
                count += usize::from((timer != Timer::VOID) & is_in_piece);
            }

            let (live, width) = (&self.live[..count], 1usize << self.shift);
            // A counting sort pays for its pass over the lines once one in 16 has a deadline.
            if count * 16 < width || !whole {
                self.ready.extend(live);
                self.ready[1..].sort_unstable_by_key(|&key| Reverse(key));
                continue;
            }
            // A counting sort by line; within a line the processors are in order already.
            let slot = |key: Key| place(key).0 as usize & (width - 1);
            self.counts.clear();
            self.counts.resize(width, 0);
            live.iter().for_each(|&key| self.counts[slot(key)] += 1);
            to_starts(&mut self.counts);
            self.ready.resize(count + 1, 0);
            for &key in live {
                self.ready[count - self.counts[slot(key)] as usize] = key;
                self.counts[slot(key)] += 1;
            }
        }
    }
}

/// The line of a deadline that the prelude has set.
#[inline(always)]
fn first_line(timers: &[Timer], i: usize) -> u64 {
    Lines::first(timers.len()).line(timers[i].early_step(), i)
}

/// Whether a producer's deadline still stands.
#[inline(always)]
fn is_live(key: Key, timers: &[Timer], lines: Lines) -> bool {
    let (line, i) = place(key);
    timers[i].is_renewed_for(lines.time(line, i))
}

/// Turns counts into the places where their runs begin.
#[inline(always)]
fn to_starts(counts: &mut [u32]) {
    let mut total = 0;
    for count in counts {
        total += std::mem::replace(count, total);
    }
}

/// The deadlines of producers that have sent during the sweep. They are born in order.
pub struct Renewals<'a> {
    /// The queue is `keys[head..tail]`, and `keys[tail]` is `NEVER`.
    keys: &'a mut [Key],
    /// How much of `keys` is in use.
    room: usize,
    head: usize,
    tail: usize,
    /// The deadlines before this place were live when last looked at.
    sifted: usize,
}

impl<'a> Renewals<'a> {
    /// The deadlines that are sifted at once. Their keys fill a kilobyte of the stack.
    const BATCH: usize = 128;

    /// Making room in fewer places would cost more than their memory.
    pub const LEAST_ROOM: usize = 1 << 16;

    /// The places to set aside. Each producer has one live deadline, so the ring bounds the queue.
    pub fn capacity(n: usize) -> usize {
        (n / 8 * 13).max((8 * n).min(Self::LEAST_ROOM))
    }

    pub fn new(keys: &'a mut [Key]) -> Self {
        Self { room: 0, keys, head: 0, tail: 0, sifted: 0 }
    }

    /// A deadline that will be first soon, or some other key.
    #[inline(always)]
    pub fn upcoming(&self) -> Key {
        self.keys[self.tail.min(self.head + LOOKAHEAD)]
    }

    /// Empties the queue, and lets it grow to `room` places before it makes room.
    pub fn clear(&mut self, room: usize) {
        self.room = room.min(self.keys.len());
        self.keys[0] = NEVER;
        self.head = 0;
        self.tail = 0;
        self.sifted = 0;
    }

    #[inline(always)]
    pub fn push(&mut self, key: Key, timers: &[Timer], lines: Lines) {
        if self.tail + 2 > self.room {
            self.make_room(timers, lines);
        }
        self.keys[self.tail..self.tail + 2].copy_from_slice(&[key, NEVER]);
        self.tail += 1;
    }

    /// Moves the queue to the front. If that would gain little it drops the void deadlines too, which costs more.
    #[cold]
    fn make_room(&mut self, timers: &[Timer], lines: Lines) {
        let mut kept = self.tail - self.head;
        if self.head > self.room / 8 {
            self.keys.copy_within(self.head..self.tail, 0);
        } else {
            kept = 0;
            for index in self.head..self.tail {
                prefetch(timers, place(self.keys[self.tail.min(index + 8 * LOOKAHEAD)]).1);
                let key = self.keys[index];
                self.keys[kept] = key;
                kept += usize::from(is_live(key, timers, lines));
            }
        }
        self.head = 0;
        self.tail = kept;
        self.sifted = 0;
        self.room = self.room.max(kept + kept / 16 + 2);
    }

    #[inline(always)]
    pub fn first(&self) -> Key {
        self.keys[self.head]
    }

    /// Numbers the lines anew, from line `first` on.
    pub fn renumber(&mut self, first: u64) {
        self.keys[self.head..self.tail].iter_mut().for_each(|deadline| *deadline -= key(first, 0));
    }

    /// Drops the first deadline. Now and then it sifts the next batch, without a branch on each.
    #[inline(always)]
    pub fn pop(&mut self, timers: &[Timer], lines: Lines) {
        self.head += 1;
        if self.head >= self.sifted {
            self.sifted = self.tail.min(self.head + Self::BATCH);
            let next = &self.keys[self.sifted..self.tail.min(self.sifted + Self::BATCH)];
            if timers.len() > CACHED {
                next.iter().for_each(|&key| prefetch(timers, place(key).1));
            }
            let batch = &mut self.keys[self.head..self.sifted];
            let mut live = [0; Self::BATCH];
            let mut count = 0;
            for &key in &*batch {
                live[count % Self::BATCH] = key;
                count += usize::from(is_live(key, timers, lines));
            }
            let void = batch.len() - count;
            batch[void..].copy_from_slice(&live[..count]);
            self.head += void;
        }
    }
}

/// The few deadlines of non-producers that are set during the sweep.
pub type Watches = BinaryHeap<Reverse<Key>>;
