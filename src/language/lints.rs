//! What `check` notes of a file's rules: one that never runs, and two whose order matters.

use super::code::Code;
use super::machine::Machine;
use super::program::Trigger;
use super::ring::{Ring, Rule, Situation};
use crate::protocol::Lint;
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

/// `situations` are all that there are: so many.
pub fn lints(rules: &Ring, so_many: f64, situations: impl Iterator<Item = Situation>) -> Vec<Lint> {
    let count = rules.rules.len();
    if so_many * rules.cost() > MOST_OPERATIONS {
        return Vec::new();
    }
    let mut lints = Vec::new();
    let (mut holds_somewhere, mut runs) = (vec![false; count], vec![false; count]);
    let mut noted = BTreeSet::new();
    let mut runs_left = (MOST_OPERATIONS / (rules.cost() + OPERATIONS_PER_OUTCOME)) as u64;
    for p in situations {
        let mut holding = (0..count).filter(|&k| applies(&rules.rules[k], &p)).inspect(|&k| holds_somewhere[k] = true);
        let Some(first) = holding.next() else { continue };
        runs[first] = true;
        for later in holding.filter(|&k| !is_a_fallback(&rules.rules[k])) {
            if !noted.contains(&(first, later)) && differ(rules, [first, later], &p, &mut runs_left) {
                noted.insert((first, later));
                let (first, later) = (rules.rule_name(first), rules.rule_name(later));
                lints.push(Lint {
                    text: format!(
                        "{first} and {later} can both apply, with different effects, and only the first runs"
                    ),
                    example: Some(rules.in_words(&p)),
                });
            }
        }
    }
    for k in (0..count).filter(|&k| !runs[k]) {
        let why = if holds_somewhere[k] { "an earlier rule always comes first" } else { "its guard is never true" };
        lints.push(Lint { text: format!("{} can never run: {why}", rules.rule_name(k)), example: None });
    }
    lints
}

fn applies(rule: &Rule, p: &Situation) -> bool {
    rule.trigger == p.trigger && Machine::at(&p.view).value(&rule.guard).is_ok_and(|holds| holds == 1)
}

/// An event's last rule often takes whatever the others leave, and is meant to come after them.
fn is_a_fallback(rule: &Rule) -> bool {
    rule.trigger != Trigger::Step && rule.guard == Code::Constant(1)
}

/// Whether two rules are known to have different distributions of effects. A bug is an effect too.
fn differ(rules: &Ring, pair: [usize; 2], p: &Situation, runs_left: &mut u64) -> bool {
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
