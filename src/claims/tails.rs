//! How the two papers' tails fall. Both bound only a mean.

use super::claim::{Claim, statement};
use crate::base::error::Result;
use crate::base::text;
use crate::campaign::{Campaign, Plan};
use crate::experiment::Threshold;
use crate::stats::Verdict;
use crate::study::{RareTail, Splitting};

/// Evenly spaced multiples of the mean.
const MULTIPLES: [f64; 3] = [2.0, 4.0, 6.0];

/// An exponential tail falls as far in the second span as in the first, and a power law 0.58 times as far.
const STEADY: f64 = 0.8;

pub fn claims(campaign: &Campaign) -> Result<Vec<Claim>> {
    // From `random`, Johnen's tail bends where a rare and slow kind of trial takes over; `one-privilege` has only the slow kind.
    let cases =
        [("hm-tail", Plan::new("higham-myers", [64])), ("j-tail", Plan::new("johnen", [15]).starts(["one-privilege"]))];
    let splitting = Splitting::new(MULTIPLES.map(Threshold::Means));
    cases.into_iter().map(|(id, plan)| Ok(judge(id, &campaign.with_plans(vec![plan]).rare(&splitting)?))).collect()
}

fn judge(id: &str, tails: &[RareTail]) -> Claim {
    let claim = statement(
        id,
        "beyond the paper",
        "the probability of a long stabilization falls exponentially with its length",
    );
    let [first, middle, last] = tails else {
        return claim.judged(Verdict::Inconclusive, "the thresholds coincide".into());
    };
    if tails.iter().any(|tail| tail.interval.is_none()) {
        return claim.judged(Verdict::Inconclusive, "the population collapsed".into());
    }
    let decades = |near: &RareTail, far: &RareTail| (near.probability / far.probability).log10();
    let tenfold = (last.threshold - middle.threshold) as f64 / decades(middle, last);
    let evidence = format!(
        "by splitting at n = {}, from {} under {}: {} times the mean are exceeded with probability {}; tenfold less for each {} steps more",
        first.n,
        first.start,
        first.scheduler,
        text::listed(MULTIPLES),
        text::listed(tails.iter().map(with_interval)),
        text::significant(tenfold, 2)
    );
    claim.decided(decades(middle, last) > STEADY * decades(first, middle), evidence)
}

fn with_interval(tail: &RareTail) -> String {
    let (low, high) = tail.interval.unwrap_or_default();
    format!("{:.2e} [{low:.2e}, {high:.2e}]", tail.probability)
}

#[cfg(test)]
mod tests {
    use super::super::claim::Judgement;
    use super::*;

    #[test]
    fn a_power_law_is_not_called_exponential() {
        let verdict = |law: fn(f64) -> f64| {
            let tail = |times: f64| RareTail {
                protocol: String::new(),
                scheduler: String::new(),
                start: String::new(),
                is_solved: false,
                n: 9,
                threshold: 10 * times as u64,
                probability: law(times),
                interval: Some((0.0, 1.0)).filter(|_| law(times) > 0.0),
            };
            judge("hm-tail", &MULTIPLES.map(tail)).verdict
        };
        assert_eq!(verdict(|t| (-t).exp()), Judgement::Holds);
        assert_eq!(verdict(|t| t.powi(-6)), Judgement::Fails);
        assert_eq!(verdict(|_| 0.0), Judgement::Bound(Verdict::Inconclusive));
    }
}
