//! Places in space-time: a processor's deadline, an envelope on its way along a line, and one that waits for its next.

/// A cell of space-time as `line << 30 | processor`, which sorts in the order of the sweep. The 34 bits of a line hold 17 n
/// on the largest ring, and the sweep numbers its lines anew before they pass 10 n.
pub type Key = u64;

pub const NEVER: Key = u64::MAX;

/// The bits of a key that hold the processor.
const PROCESSOR_BITS: u32 = 30;

#[inline(always)]
pub fn key(line: u64, i: usize) -> Key {
    line << PROCESSOR_BITS | i as u64
}

/// The line and the processor.
#[inline(always)]
pub fn place(key: Key) -> (u64, usize) {
    (key >> PROCESSOR_BITS, (key & ((1 << PROCESSOR_BITS) - 1)) as usize)
}

/// A processor's role, and the low bits of the step in which it times out.
///
/// A producer has its lowest bit set, then its flip, and then 30 bits of a step that is at most n ahead. A watched
/// non-producer has 31 bits for one that is at most 2n ahead, and those are never all 0.
#[derive(Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Timer(pub u32);

impl Timer {
    pub const VOID: Self = Self(0);

    const PRODUCER: u32 = 1;
    const HEADS: u32 = 2;

    /// A watched step is kept as a number from 1 to this.
    const WATCHED_STEPS: u64 = (1 << 31) - 1;

    #[inline(always)]
    pub fn producer(step: u64, heads: bool) -> Self {
        Self((step as u32) << 2 | (u32::from(heads) * Self::HEADS) | Self::PRODUCER)
    }

    /// A non-producer that may really time out. It is watched only in the first 3n steps.
    #[inline(always)]
    pub fn watched(step: u64) -> Self {
        Self((if step > Self::WATCHED_STEPS { step - Self::WATCHED_STEPS } else { step } as u32) << 1)
    }

    /// Whether it is the timer of a watched non-producer. It must not be void.
    #[inline(always)]
    pub fn is_watched(self) -> bool {
        self.0 & Self::PRODUCER == 0
    }

    /// Whether this producer has tails, and the envelope heads. Both are coin flips, so they are tested in one comparison
    /// and cost one wrong guess of a branch at most.
    #[inline(always)]
    pub fn loses_to(self, heads: bool) -> bool {
        self.0 & Self::HEADS | u32::from(!heads) == 0
    }

    /// The step, if it is one that the prelude has set.
    #[inline(always)]
    pub fn early_step(self) -> u64 {
        u64::from(self.0 >> (1 + (self.0 & Self::PRODUCER)))
    }

    /// A producer's step, given one that is not later.
    pub fn step(self, now: u64) -> u64 {
        now + u64::from((self.0 & !3).wrapping_sub((now as u32) << 2) >> 2)
    }

    /// Whether it is still that of a producer who times out in this step.
    #[inline(always)]
    pub fn is_renewed_for(self, step: u64) -> bool {
        self.0 | Self::HEADS == Self::producer(step, true).0
    }

    /// Whether a deadline in this step is still the timer's own.
    #[inline(always)]
    pub fn shows(self, step: u64) -> bool {
        self.is_renewed_for(step) | (self == Self::watched(step))
    }
}

/// Line 0 crosses processor 0 in step `lag`, modulo 2^64.
#[derive(Clone, Copy)]
pub struct Lines {
    pub lag: u64,
}

impl Lines {
    /// Until they are numbered anew.
    #[inline(always)]
    pub fn first(n: usize) -> Self {
        Self { lag: (n as u64).wrapping_neg() }
    }

    /// The line of processor `i` in step `t`.
    #[inline(always)]
    pub fn line(self, t: u64, i: usize) -> u64 {
        t.wrapping_sub(self.lag).wrapping_sub(i as u64)
    }

    /// The step in which a line crosses processor `i`.
    #[inline(always)]
    pub fn time(self, line: u64, i: usize) -> u64 {
        (line + i as u64).wrapping_add(self.lag)
    }
}

/// An envelope on its way.
#[derive(Clone, Copy)]
pub struct Traveller {
    /// The next processor that it reaches.
    pub next: usize,
    /// The processor at which its count is 1, counted on past n - 1.
    pub expiry: usize,
    pub heads: bool,
    /// The envelope is one of the start's own, which no producer has sent.
    pub original: bool,
}

impl Traveller {
    /// The envelope that producer `i` has just sent, with a count of n.
    #[inline(always)]
    pub fn sent_by(i: usize, n: usize, heads: bool) -> Self {
        Self { next: i + 1, expiry: i + n, heads, original: false }
    }
}

/// An envelope that waits for its line, in 8 bytes. It is at processor 0, unless the prelude left it further on.
///
/// From the top: 31 bits of its line, which is at most n ahead; 30 of its count; and the flags.
#[derive(Clone, Copy)]
pub struct Flight(u64);

impl Flight {
    const HEADS: u64 = 1;
    const ORIGINAL: u64 = 2;
    const WATCH_AFTER: u64 = 4;
    const COUNT_SHIFT: u32 = 3;
    const LINE_SHIFT: u32 = 33;

    #[inline(always)]
    pub fn new(line: u64, count: usize, heads: bool, original: bool) -> Self {
        let flags = (u64::from(original) * Self::ORIGINAL) | (u64::from(heads) * Self::HEADS);
        Self(line << Self::LINE_SHIFT | (count as u64) << Self::COUNT_SHIFT | flags)
    }

    /// Its line, given one that is not later.
    #[inline(always)]
    pub fn line(self, now: u64) -> u64 {
        now + (self.0.wrapping_sub(now << Self::LINE_SHIFT) >> Self::LINE_SHIFT)
    }

    /// Numbers the lines anew, from line `first` on.
    pub fn renumber(&mut self, first: u64) {
        self.0 = self.0.wrapping_sub(first << Self::LINE_SHIFT);
    }

    /// The envelope as it reaches processor `i`.
    #[inline(always)]
    pub fn arriving_at(self, i: usize) -> Traveller {
        let count = ((self.0 % (1 << Self::LINE_SHIFT)) >> Self::COUNT_SHIFT) as usize;
        let (heads, original) = (self.0 & Self::HEADS != 0, self.0 & Self::ORIGINAL != 0);
        Traveller { next: i, expiry: i + count - 1, heads, original }
    }

    /// Asks for processor 0 to be watched once this envelope has passed it.
    pub fn ask_for_watch(&mut self) {
        self.0 |= Self::WATCH_AFTER;
    }

    #[inline(always)]
    pub fn asks_for_watch(self) -> bool {
        self.0 & Self::WATCH_AFTER != 0
    }
}
