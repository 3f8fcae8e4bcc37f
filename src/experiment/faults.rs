//! Faults that keep coming.

use crate::base::error::{Result, bad};
use crate::base::text;
use crate::random::{Rate, Stream, TrialKey};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Every kind of fault, with a line of help.
pub const FAULTS: [(&str, &str); 2] = [
    ("corrupt:R", "before each step, with probability R, one processor is redrawn as in the start `random`"),
    ("loss:R", "each message that is sent is lost with probability R"),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Faults {
    pub corrupt: Rate,
    pub loss: Rate,
}

impl Faults {
    /// Reads a list such as `corrupt:0.01,corrupt:0.1,loss:1e-3`: each of its rates of corruption with each of its rates of
    /// loss. A bare rate is of the kind before it, and `none` is a ring without faults.
    pub fn parse_all<'a>(items: impl IntoIterator<Item = &'a str>) -> Result<Vec<Self>> {
        let mut rates = [Vec::new(), Vec::new()];
        let mut last_kind = None;
        let mut all = Vec::new();
        for item in items.into_iter().flat_map(|item| item.split(',')).map(|item| item.trim().to_lowercase()) {
            let (kind, rate) = match item.split_once(':').map(|(kind, rate)| (kind.trim(), rate)) {
                None if item == "none" => {
                    all.push(Self::default());
                    continue;
                }
                Some(("corrupt", rate)) => (Some(0), rate),
                Some(("loss", rate)) => (Some(1), rate),
                // `0,5` is a decimal comma more often than it is two rates.
                None if item.contains(['.', 'e']) && item.parse::<f64>().is_ok() => (last_kind, &item[..]),
                _ => (None, ""),
            };
            let kind = kind.ok_or_else(|| bad!("unknown fault `{item}`; write it like corrupt:0.01 or loss:1e-4"))?;
            let rate = Rate::parse(rate)
                .ok_or_else(|| bad!("the rate in `{item}` must be 0, or a probability from 1e-12 to 1, like 0.01"))?;
            rates[kind].push(rate);
            last_kind = Some(kind);
        }
        if last_kind.is_some() || all.is_empty() {
            let [corrupt, loss] = rates.map(|rates| if rates.is_empty() { vec![Rate::default()] } else { rates });
            all.extend(corrupt.iter().flat_map(|&corrupt| loss.iter().map(move |&loss| Self { corrupt, loss })));
        }
        all.sort();
        all.dedup();
        Ok(all)
    }

    pub fn is_none(self) -> bool {
        self == Self::default()
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { corrupt, loss } = self;
        match (corrupt.is_zero(), loss.is_zero()) {
            (true, true) => f.write_str("none"),
            (false, true) => write!(f, "corrupt:{corrupt}"),
            (true, false) => write!(f, "loss:{loss}"),
            (false, false) => write!(f, "corrupt:{corrupt},loss:{loss}"),
        }
    }
}

/// What a trial of availability is exposed to, and for how many steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Environment {
    pub window: u64,
    pub faults: Faults,
}

impl Environment {
    pub const COLUMNS: [&str; 2] = ["faults", "window"];

    /// What those columns of a table hold, if they are ours.
    pub fn read([faults, window]: [&str; 2]) -> Option<Self> {
        // Most tables have no such columns, and have many rows.
        let window = Some(window).filter(|window| !window.is_empty())?;
        // pandas writes a column that has gaps as 200.0.
        let window = text::count(window).ok().filter(|&window| window > 0)?;
        let [faults] = Faults::parse_all([faults]).ok()?[..] else { return None };
        Some(Self { faults, window })
    }
}

impl fmt::Display for Environment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "faults {}, window {}", self.faults, self.window)
    }
}

/// The corruptions of one trial, for ever: the steps that have been made when each strikes, and the processor.
#[derive(Clone)]
pub struct FaultTimes {
    stream: Stream,
    rate: Rate,
    n: usize,
    earliest: u64,
}

impl FaultTimes {
    pub fn new(key: TrialKey, rate: Rate, n: usize) -> Self {
        Self { stream: key.fault_times(), rate, n, earliest: 0 }
    }
}

impl Iterator for FaultTimes {
    type Item = (u64, usize);

    fn next(&mut self) -> Option<(u64, usize)> {
        if self.rate.is_zero() {
            return None;
        }
        let time = self.earliest + self.rate.misses(&mut self.stream);
        self.earliest = time + 1;
        Some((time, self.stream.below(self.n)))
    }
}
