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
#[derive(Clone, Copy)]
pub struct Flight {
    /// The low bits of the line, which is less than 2^32 lines ahead.
    line: u32,
    /// The count, above the flags.
    rest: u32,
}

impl Flight {
    const HEADS: u32 = 1;
    const ORIGINAL: u32 = 2;
    const WATCH_AFTER: u32 = 4;
    const FLAG_BITS: u32 = 3;

    #[inline(always)]
    pub fn new(line: u64, count: usize, heads: bool, original: bool) -> Self {
        let flags = (u32::from(original) * Self::ORIGINAL) | (u32::from(heads) * Self::HEADS);
        Self { line: line as u32, rest: (count as u32) << Self::FLAG_BITS | flags }
    }

    /// Its line, given one that is not later.
    #[inline(always)]
    pub fn line(self, now: u64) -> u64 {
        now + u64::from(self.line.wrapping_sub(now as u32))
    }

    /// The envelope as it reaches processor `i`.
    #[inline(always)]
    pub fn arriving_at(self, i: usize) -> Traveller {
        let count = (self.rest >> Self::FLAG_BITS) as usize;
        let (heads, original) = (self.rest & Self::HEADS != 0, self.rest & Self::ORIGINAL != 0);
        Traveller { next: i, expiry: i + count - 1, heads, original }
    }

    /// Asks for processor 0 to be watched once this envelope has passed it.
    pub fn ask_for_watch(&mut self) {
        self.rest |= Self::WATCH_AFTER;
    }

    #[inline(always)]
    pub fn asks_for_watch(self) -> bool {
        self.rest & Self::WATCH_AFTER != 0
    }
}
