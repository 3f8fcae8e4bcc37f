//! Envelopes: one on its way along a line, and one that waits for its next.

/// An envelope on its way.
#[derive(Clone, Copy)]
pub struct Traveller {
    /// The next processor that it reaches.
    pub next: usize,
    /// The processor at which its count is 1, counted on past n - 1.
    pub expiry: usize,
    pub heads: bool,
    /// It is one of the start's own, which no producer has sent.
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
