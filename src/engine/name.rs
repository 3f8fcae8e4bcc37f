//! The names of the engines. A protocol may offer an engine of its own under any of them.

use crate::base::error::{Error, Result, bad};
use crate::base::text;
use std::fmt;
use std::str::FromStr;

/// A way to run trials. All give the same results; they differ in speed and in what they apply to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// The fastest that applies.
    #[default]
    Auto,
    /// The papers' pseudocode.
    Reference,
    /// Bit planes and vector instructions.
    Packed,
    /// Event by event.
    Sweep,
    /// `Packed` while the ring is crowded, then `Sweep`.
    PackedSweep,
    /// Only the enabled processors.
    Active,
    /// `Packed` while the ring is crowded, then `Active`.
    PackedActive,
    /// `Active` until one processor is enabled, then lap by lap.
    Laps,
    /// Only the messages that arrive and the timers that are due.
    Events,
}

impl Engine {
    const NAMES: [(Self, &str); 9] = [
        (Self::Auto, "auto"),
        (Self::Reference, "reference"),
        (Self::Packed, "packed"),
        (Self::Sweep, "sweep"),
        (Self::PackedSweep, "packed+sweep"),
        (Self::Active, "active"),
        (Self::PackedActive, "packed+active"),
        (Self::Laps, "laps"),
        (Self::Events, "events"),
    ];
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(Self::NAMES.iter().find(|(engine, _)| engine == self).map_or("", |(_, name)| name))
    }
}

impl FromStr for Engine {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::NAMES.iter().find(|(_, known)| known.eq_ignore_ascii_case(name.trim()));
        let known = || text::listed(Self::NAMES.map(|(_, name)| name));
        found.map(|(engine, _)| *engine).ok_or_else(|| bad!("unknown engine `{name}`; choose from {}", known()))
    }
}
