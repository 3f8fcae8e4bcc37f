//! Who times out next. Deadlines are queued when they are set and dropped lazily: one is void unless the
//! processor's [`Timer`] still shows it.

use super::bit_tree::BitTree;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

/// A cell of space-time as `line << 28 | processor`, which sorts in the order of the sweep. The 36 bits of a line hold
/// 274 n on the largest ring; a trial that long has a probability below 2^-100.
pub type Key = u64;

pub const NEVER: Key = u64::MAX;

#[inline(always)]
pub fn key(line: u64, i: usize) -> Key {
    line << 28 | i as u64
}

#[inline(always)]
pub fn place(key: Key) -> (u64, usize) {
    (key >> 28, (key & ((1 << 28) - 1)) as usize)
}

/// A processor's deadline, as 30 bits of its line, and its role. Live deadlines span fewer than 2^30 lines.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Timer(pub u32);

impl Timer {
    pub const VOID: Self = Self(0);
    pub const WATCHED: u32 = 1;
    pub const TAILS: u32 = 2;

    #[inline(always)]
    pub fn producer(line: u64, heads: bool) -> Self {
        Self((line as u32) << 2 | Self::TAILS | u32::from(heads))
    }

    /// A non-producer that may really time out.
    #[inline(always)]
    pub fn watched(line: u64) -> Self {
        Self((line as u32) << 2 | Self::WATCHED)
    }

    #[inline(always)]
    pub fn role(self) -> u32 {
        self.0 & 3
    }

    /// The line, if it is below 2^30, as all are in the first 3n steps.
    #[inline(always)]
    pub fn early_line(self) -> u64 {
        u64::from(self.0 >> 2)
    }

    #[inline(always)]
    pub fn shows(self, line: u64) -> bool {
        (self.role() != 0) & (self.0 >> 2 == (line as u32) << 2 >> 2)
    }
}

/// The deadlines that the sweep begins with. They are dealt into buckets of lines, and a bucket is sorted only when
/// its time comes, by when most of it is void.
#[derive(Default)]
pub struct Calendar {
    /// A bucket is `1 << shift` lines.
    shift: u32,
    processors: Vec<u32>,
    /// Where each bucket ends in `processors`.
    ends: Vec<u32>,
    opened: usize,
    /// The open bucket, latest first, on top of `NEVER`.
    ready: Vec<Key>,
    live: Vec<Key>,
    counts: Vec<u32>,
}

impl Calendar {
    /// Takes the deadline of every stop; all are before line `lines`.
    #[inline(always)]
    pub fn fill(&mut self, stops: &BitTree, timers: &[Timer], lines: u64) {
        let shift = (lines.ilog2() / 2 + 1).max(7);
        (self.shift, self.opened) = (shift, 0);
        self.ends.clear();
        self.ends.resize((lines >> shift) as usize + 1, 0);
        let ends = &mut self.ends[..];
        stops.for_each(|i| ends[(timers[i].early_line() >> shift) as usize] += 1);
        self.processors.resize(to_starts(ends), 0);
        stops.for_each(|i| {
            let end = &mut ends[(timers[i].early_line() >> shift) as usize];
            self.processors[*end as usize] = i as u32;
            *end += 1;
        });
        self.ready.clear();
        self.ready.push(NEVER);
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
        while self.ready.len() == 1 && self.opened < self.ends.len() {
            let begin = self.opened.checked_sub(1).map_or(0, |before| self.ends[before]);
            let bucket = &self.processors[begin as usize..self.ends[self.opened] as usize];
            self.live.resize(bucket.len(), 0);
            let mut count = 0;
            for &i in bucket {
                let timer = timers[i as usize];
                self.live[count] = key(timer.early_line(), i as usize);
                count += usize::from((timer != Timer::VOID) & (timer.early_line() >> self.shift == self.opened as u64));
            }
            self.opened += 1;
            let (live, width) = (&self.live[..count], 1usize << self.shift);
            if count * 16 < width {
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

/// Turns counts into the places where their runs begin, and gives the total.
#[inline(always)]
fn to_starts(counts: &mut [u32]) -> usize {
    counts.iter_mut().fold(0, |total, count| total + std::mem::replace(count, total)) as usize
}

/// The deadlines of producers that have sent during the sweep. They are born in order.
#[derive(Default)]
pub struct Renewals {
    queue: VecDeque<Key>,
    /// How many at the front were live when last looked at.
    sifted: usize,
}

impl Renewals {
    const BATCH: usize = 128;

    pub fn clear(&mut self) {
        self.queue.clear();
        self.sifted = 0;
    }

    #[inline(always)]
    pub fn push(&mut self, key: Key, timers: &[Timer]) {
        if self.queue.len() == self.queue.capacity() {
            self.make_room(timers);
        }
        self.queue.push_back(key);
    }

    /// Each producer has one live deadline, so dropping the void ones bounds the queue by the ring.
    #[cold]
    fn make_room(&mut self, timers: &[Timer]) {
        if self.queue.len() >= timers.len() / 2 {
            self.queue.retain(|&key| timers[place(key).1].shows(place(key).0));
            self.sifted = 0;
        }
        self.queue
            .reserve_exact((self.queue.len() / 2).max(timers.len() / 2 - self.queue.len().min(timers.len() / 2)) + 64);
    }

    #[inline(always)]
    pub fn first(&self) -> Key {
        self.queue.front().copied().unwrap_or(NEVER)
    }

    /// Drops the first deadline. Now and then it sifts the next batch, without a branch on each.
    #[inline(always)]
    pub fn pop(&mut self, timers: &[Timer]) {
        self.queue.pop_front();
        if self.sifted > 0 {
            self.sifted -= 1;
            return;
        }
        let front = self.queue.as_mut_slices().0;
        let batch = front.len().min(Self::BATCH);
        let mut void = batch;
        for index in (0..batch).rev() {
            let key = front[index];
            front[void - 1] = key;
            void -= usize::from(timers[place(key).1].shows(place(key).0));
        }
        self.queue.drain(..void);
        self.sifted = batch - void;
    }
}

/// The few deadlines of non-producers that are set during the sweep.
pub type Watches = BinaryHeap<Reverse<Key>>;
