//! Places in space-time, and a processor's deadline.

/// A cell of space-time as `line << 28 | processor`, which sorts in the order of the sweep. The 36 bits of a line hold
/// 274 n on the largest ring; a trial that long has a probability below 2^-100.
pub type Key = u64;

pub const NEVER: Key = u64::MAX;

/// The bits of a key that hold the processor.
const PROCESSOR_BITS: u32 = 28;

#[inline(always)]
pub fn key(line: u64, i: usize) -> Key {
    line << PROCESSOR_BITS | i as u64
}

/// The line and the processor.
#[inline(always)]
pub fn place(key: Key) -> (u64, usize) {
    (key >> PROCESSOR_BITS, (key & ((1 << PROCESSOR_BITS) - 1)) as usize)
}

/// A processor's deadline, as 30 bits of its line, and its role. Live deadlines span fewer than 2^30 lines.
#[derive(Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Timer(pub u32);

impl Timer {
    pub const VOID: Self = Self(0);

    // The roles, in the two lowest bits. A producer with heads has 3.
    const WATCHED: u32 = 1;
    const TAILS: u32 = 2;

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
    fn role(self) -> u32 {
        self.0 & 3
    }

    #[inline(always)]
    pub fn is_watched(self) -> bool {
        self.role() == Self::WATCHED
    }

    /// Whether this is a producer with tails, and the envelope has heads. Both are coin flips, so they are tested in
    /// one comparison and cost one wrong guess of a branch at most: an envelope with tails sets a bit that no role has.
    #[inline(always)]
    pub fn loses_to(self, heads: bool) -> bool {
        self.role() | (u32::from(!heads) << 2) == Self::TAILS
    }

    /// The line, if it is below 2^30, as all are in the first 3n steps.
    #[inline(always)]
    pub fn early_line(self) -> u64 {
        u64::from(self.0 >> 2)
    }

    /// Whether a deadline on this line is still the timer's own. Only the 30 bits that it keeps are compared.
    #[inline(always)]
    pub fn shows(self, line: u64) -> bool {
        (self.role() != 0) & (self.0 >> 2 == (line as u32) << 2 >> 2)
    }
}
