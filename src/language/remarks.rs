//! What `check` notes of a file's rules: one that never runs, and two whose order matters.

use crate::protocol::{Checked, Dice, Remark, Rules, View};
use crate::random::outcomes_within;
use std::collections::BTreeSet;

/// A few seconds' worth of operations, for the guards and again for the effects. Beyond that, nothing is said.
const MOST_OPERATIONS: f64 = 1e9;

/// Noting an outcome costs about so many.
const OPERATIONS_PER_OUTCOME: f64 = 50.0;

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
    if shape.view_count(rules.n(), rules.states()) * rules.cost() > MOST_OPERATIONS {
        return Vec::new();
    }
    let mut remarks = Vec::new();
    let (mut holds_somewhere, mut runs) = (vec![false; count], vec![false; count]);
    let mut noted = BTreeSet::new();
    let mut runs_left = (MOST_OPERATIONS / (rules.cost() + OPERATIONS_PER_OUTCOME)) as u64;
    for (_, p) in shape.views(rules.n(), rules.states()) {
        let mut holding = (0..count).filter(|&k| rules.guard_holds(k, &p)).inspect(|&k| holds_somewhere[k] = true);
        let Some(first) = holding.next() else { continue };
        runs[first] = true;
        for later in holding {
            if !noted.contains(&(first, later)) && differ(rules, [first, later], &p, &mut runs_left) {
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

/// Whether two rules are known to have different distributions of effects. A bug is an effect too.
fn differ(rules: &dyn Guarded, pair: [usize; 2], p: &View<u64>, runs_left: &mut u64) -> bool {
    let [first, second] = pair.map(|k| {
        let all = outcomes_within(MOST_PATHS.min(*runs_left), &mut |dice| {
            *runs_left -= 1;
            rules.effect(k, p, dice).ok()
        });
        Some(
            all?.into_iter()
                .map(|(effect, chance)| (effect, (chance * CHANCE_SCALE).round() as u64))
                .collect::<BTreeSet<_>>(),
        )
    });
    first.zip(second).is_some_and(|(first, second)| first != second)
}
