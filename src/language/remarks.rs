//! What `check` notes of a file's rules: one that never runs, and two whose order matters.

use crate::protocol::{Checked, Dice, Remark, Rules, View};
use crate::random::outcomes_within;
use std::collections::BTreeSet;

/// A few seconds' worth of guards. Beyond that, nothing is said.
const MOST_GUARDS: f64 = 3e7;

/// Effects that can fall in more ways are not compared.
const MOST_PATHS: u64 = 256;

/// Chances that agree to so many bits are the same but for rounding.
const CHANCE_SCALE: f64 = (1u64 << 40) as f64;

/// Rules that can be asked one by one.
pub trait Guarded: Rules {
    fn rule_count(&self) -> usize;
    fn rule_name(&self, k: usize) -> String;
    fn guard_holds(&self, k: usize, p: &View<u64>) -> bool;
    /// The left neighbour, the processor and the right neighbour after rule `k`, whatever its guard.
    fn effect(&self, k: usize, p: &View<u64>, dice: &mut dyn Dice) -> Checked<[u64; 3]>;
    fn neighbourhood(&self, p: &View<u64>) -> String;
}

pub fn remarks(rules: &dyn Guarded) -> Vec<Remark> {
    let (shape, count) = (rules.shape(), rules.rule_count());
    if shape.view_count(rules.n(), rules.states()) * count as f64 > MOST_GUARDS {
        return Vec::new();
    }
    let mut remarks = Vec::new();
    let (mut holds_somewhere, mut runs) = (vec![false; count], vec![false; count]);
    let mut noted = BTreeSet::new();
    for (_, p) in shape.views(rules.n(), rules.states()) {
        let mut holding = (0..count).filter(|&k| rules.guard_holds(k, &p)).inspect(|&k| holds_somewhere[k] = true);
        let Some(first) = holding.next() else { continue };
        runs[first] = true;
        for later in holding {
            if !noted.contains(&(first, later)) && effects(rules, first, &p) != effects(rules, later, &p) {
                noted.insert((first, later));
                let (first, later) = (rules.rule_name(first), rules.rule_name(later));
                remarks.push(Remark {
                    text: format!(
                        "{first} and {later} can both apply, with different effects, and only the first runs"
                    ),
                    example: Some(rules.neighbourhood(&p)),
                });
            }
        }
    }
    for k in (0..count).filter(|&k| !runs[k]) {
        let why = if holds_somewhere[k] { "an earlier rule always comes first" } else { "its guard is never true" };
        remarks.push(Remark { text: format!("{} can never run: {why}", rules.rule_name(k)), example: None });
    }
    remarks
}

/// The distribution of a rule's effect, in a form that can be compared. A bug is an effect too.
fn effects(rules: &dyn Guarded, k: usize, p: &View<u64>) -> Option<BTreeSet<(Option<[u64; 3]>, u64)>> {
    let all = outcomes_within(MOST_PATHS, &mut |dice| rules.effect(k, p, dice).ok())?;
    Some(all.into_iter().map(|(effect, chance)| (effect, (chance * CHANCE_SCALE).round() as u64)).collect())
}
