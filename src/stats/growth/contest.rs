//! The rival laws, fitted to the same means and compared.

use super::formula::{Formula, PRICE, Purpose, formulas};
use super::point::Target;
use super::power::Powers;
use super::verdict::Verdict;
use crate::law::Law;
use crate::stats::{Estimate, Z95};

/// A law whose score is this much above the best one's is out: three standard deviations.
const MARGIN: f64 = 9.0;

/// An interval takes in the formulas within this of the best, so also those with two more terms than it needs.
const INTERVAL_WINDOW: f64 = 2.0 * PRICE;

/// Laws whose slopes differ by no more than this can pass for each other on a few sizes.
const NEAR: f64 = 0.5;

/// Every half power up to n^8, with and without a logarithm; log² n and n log² n; the claim and its neighbours.
fn rivals(claim: Option<Law>) -> Vec<Law> {
    let mut laws: Vec<Law> =
        (0..=16).flat_map(|halves| [0, 1].map(|logs| Law::new(f64::from(halves) / 2.0, logs))).collect();
    laws.extend([Law::new(0.0, 2), Law::new(1.0, 2)]);
    for law in claim.iter().flat_map(|claim| (-1..=1).map(|more| Law::new(claim.power, claim.logs + more))) {
        if law.logs >= 0 && !laws.contains(&law) {
            laws.push(law);
        }
    }
    laws
}

pub struct Contest<'a> {
    targets: &'a [Target],
    /// The best formula of each rival within the margin, best first; never empty.
    plausible: Vec<Formula>,
    /// The other rivals that are not ruled out, because too few sizes were left to test the best formula.
    untested: Vec<Law>,
    /// The free powers of n, if one of them beats every rival even after paying for its exponent.
    free: Option<Powers>,
}

impl<'a> Contest<'a> {
    /// `None` if the means are so wild that no law can be held against them.
    pub fn new(targets: &'a [Target], claim: Option<Law>) -> Option<Self> {
        let (middle, last) = (targets[targets.len() / 2], targets[targets.len() - 1]);
        let slope = (last.mean / middle.mean).ln() / (last.n / middle.n).ln();
        // The likeliest go first, since a good score found early cuts the other searches short.
        let mut rivals = rivals(claim);
        rivals.sort_by(|a, b| (a.slope(last.n) - slope).abs().total_cmp(&(b.slope(last.n) - slope).abs()));

        let mut plausible = Vec::new();
        let mut best = f64::INFINITY;
        for &law in &rivals {
            if let Some(formula) = formulas(targets, law, Purpose::Verdict, 0.0, best + MARGIN).into_iter().next() {
                best = best.min(formula.score);
                plausible.push(formula);
            }
        }
        plausible.retain(|formula| formula.score <= best + MARGIN);
        plausible.sort_by(|a, b| a.score.total_cmp(&b.score));

        let free = Powers::near(targets, Law::new(slope, 0), Purpose::Verdict, MARGIN);
        let free = free.filter(|free| free.best().score + PRICE < best);
        let winner = plausible.first()?;
        let is_near = |law: &Law| (law.slope(last.n) - winner.law.slope(last.n)).abs() <= NEAR;
        let is_new = |law: &Law| plausible.iter().all(|formula| formula.law != *law);
        let untested =
            rivals.into_iter().filter(|law| !winner.is_tested(targets) && is_near(law) && is_new(law)).collect();
        Some(Self { targets, plausible, untested, free })
    }

    /// The formula that fits best of all.
    pub fn best(&self) -> &Formula {
        self.free.as_ref().map_or(&self.plausible[0], Powers::best)
    }

    /// The rivals that fit about as well as any, best first.
    pub fn plausible(&self) -> Vec<Law> {
        self.plausible.iter().map(|formula| formula.law).chain(self.untested.iter().copied()).collect()
    }

    pub fn won_by_free_power(&self) -> bool {
        self.free.is_some()
    }

    /// A verdict that every plausible law agrees with. A free power can so block one, and never gives one alone.
    pub fn verdict(&self, claim: Law) -> Verdict {
        let free = self.free.iter().flat_map(|free| &free.formulas);
        let laws: Vec<Law> = free.map(|formula| formula.law).chain(self.plausible()).collect();
        if laws.iter().all(|law| *law == claim) {
            Verdict::Tight
        } else if laws.iter().all(|law| *law < claim) {
            Verdict::Loose
        } else if laws.iter().all(|law| *law > claim) {
            Verdict::Exceeded
        } else {
            Verdict::Inconclusive
        }
    }

    /// The power of n beside the best law's logarithms. Its interval holds that of each rival that is not ruled out.
    pub fn exponent(&self) -> Option<Estimate> {
        let powers = Powers::near(self.targets, self.best().law, Purpose::Interval, INTERVAL_WINDOW)?;
        let (low, high) = powers.bounds?;
        let value = self.free.as_ref().unwrap_or(&powers).best().law.power;
        let possible = self.plausible.iter().filter(|rival| rival.score <= self.best().score + PRICE + INTERVAL_WINDOW);
        let others = possible.map(|rival| rival.law.power).chain([value]);
        Some(others.fold(Estimate { value, low, high }, |exponent, power| exponent.including(power, power)))
    }

    /// The law with its constant, if it is settled: the only plausible rival, or a power that no rival shares.
    pub fn settled(&self, exponent: Option<Estimate>) -> Option<(Law, Estimate)> {
        let best = self.best();
        let powers = match (&self.free, exponent) {
            _ if !self.untested.is_empty() => return None,
            (None, _) if self.plausible.len() == 1 => vec![best.law.power],
            (Some(_), Some(exponent)) if !self.plausible.iter().any(|rival| exponent.contains(rival.law.power)) => {
                vec![best.law.power, exponent.low, exponent.high]
            }
            _ => return None,
        };
        let mut constant = Estimate::normal(best.constant, best.error);
        for power in powers {
            let all =
                formulas(self.targets, Law { power, ..best.law }, Purpose::Interval, INTERVAL_WINDOW, f64::INFINITY);
            for formula in &all {
                // A formula near the edge of the window leaves it as soon as its constant strays.
                let room = all[0].score + INTERVAL_WINDOW - formula.score;
                let reach = formula.error * room.max(0.0).sqrt().min(Z95);
                constant = constant.including(formula.constant - reach, formula.constant + reach);
            }
        }
        Some((best.law, Estimate { low: constant.low.max(0.0), ..constant }))
    }
}
