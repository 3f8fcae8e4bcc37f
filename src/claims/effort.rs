//! How much `verify` does.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effort {
    Quick,
    Full,
}

impl Effort {
    pub fn name(self) -> &'static str {
        self.pick("quick", "full")
    }

    /// The processor seconds for the sweeps of one protocol: about a minute on two cores, and about twenty.
    pub fn seconds(self) -> u64 {
        self.pick(70, 2200)
    }

    pub(super) fn pick<T>(self, quick: T, full: T) -> T {
        if self == Self::Quick { quick } else { full }
    }
}
