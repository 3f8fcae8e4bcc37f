//! What some rules do at one processor in a synchronous step, as a circuit over the bits of its state.

use super::gates::{Gates, Signal};
use super::number::Number;
use crate::ir::layout::Digit;
use crate::ir::totals::Total;
use crate::random::{Dice, first_draws};
use std::ops::Range;

pub struct StepCircuit {
    pub gates: Gates,
    /// The [planes](super::Planes) of the state after the step.
    pub next: Vec<Signal>,
    /// Whether the step's move counts toward each of the metrics that count moves.
    pub tags: Vec<Signal>,
    /// `enabled`, `counts` and `sums` are of the configuration before the step.
    pub enabled: Signal,
    pub counts: Vec<Signal>,
    pub sums: Vec<Number>,
    /// True wherever the rules would meet an error. All else then means nothing.
    pub rule_error: Signal,
}

impl StepCircuit {
    /// What the processor adds to a total.
    pub fn summand(&self, total: Total) -> Number {
        match total {
            Total::Count(what) => self.counts[what].into(),
            Total::Sum(which) => self.sums[which].clone(),
        }
    }
}

/// The most states whose codes are looked up, and stay in the first-level cache. Others are worked out by division.
const MOST_LISTED: u64 = 1 << 11;

/// Each bit of a state's *code* has a plane.
#[derive(Clone)]
pub struct Planes {
    /// Each digit, with its planes.
    pub digits: Vec<(Digit, Range<usize>)>,
    codes: Vec<u64>,
}

impl Planes {
    /// Any digits would do. Those that a random state is drawn by are the protocol's variables, and so give few gates.
    pub fn of(states: u64, any_state: &dyn Fn(&mut dyn Dice) -> u64) -> Option<Self> {
        let mut radices: Vec<u64> = first_draws(&|dice| _ = any_state(dice)).map(u64::from).collect();
        if radices.iter().try_fold(1u64, |product, &radix| product.checked_mul(radix)) != Some(states) {
            radices = vec![states];
        }
        let (mut stride, mut count) = (states, 0);
        let digit = |values: u64| {
            let first = count;
            stride /= values;
            count += values.next_power_of_two().ilog2() as usize;
            (Digit { low: 0, values, stride }, first..count)
        };
        let mut planes = Self { digits: radices.into_iter().map(digit).collect(), codes: Vec::new() };
        if count > u64::BITS as usize {
            return None;
        }
        planes.codes = (0..states.min(MOST_LISTED)).map(|state| planes.code(state)).collect();
        Some(planes)
    }

    pub fn count(&self) -> usize {
        self.digits.last().map_or(0, |(_, planes)| planes.end)
    }

    #[inline(always)]
    pub fn code(&self, state: u64) -> u64 {
        let worked_out = || self.digits.iter().map(|(digit, planes)| digit.rank(state) << planes.start).sum();
        self.codes.get(state as usize).copied().unwrap_or_else(worked_out)
    }

    pub fn state(&self, code: u64) -> u64 {
        let part =
            |(digit, planes): &(Digit, Range<usize>)| (code >> planes.start) % (1 << planes.len()) * digit.stride;
        self.digits.iter().map(part).sum()
    }
}
