//! What `check` notes of a file's rules: one that never runs, and two whose order matters.

use super::effect::Effect;
use super::expression::Op;
use super::interpreter::Inputs;
use super::program::Program;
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

/// Something of the rules that is no failure, and may be a slip.
pub struct Lint {
    /// The same on every ring.
    pub text: String,
    pub example: Option<String>,
}

/// `all_inputs` are all that a processor can see, and there are `input_count` of them.
pub fn lints(program: &Program, input_count: f64, all_inputs: impl Iterator<Item = Inputs>) -> Vec<Lint> {
    let count = program.rules.len();
    if input_count * program.cost() > MOST_OPERATIONS {
        return Vec::new();
    }
    let mut lints = Vec::new();
    let (mut holds_somewhere, mut runs) = (vec![false; count], vec![false; count]);
    let mut noted = BTreeSet::new();
    let mut runs_left = (MOST_OPERATIONS / (program.cost() + OPERATIONS_PER_OUTCOME)) as u64;
    for p in all_inputs {
        let mut holding =
            (0..count).filter(|&k| program.is_enabled(k, &p) == Ok(true)).inspect(|&k| holds_somewhere[k] = true);
        let Some(first) = holding.next() else { continue };
        runs[first] = true;
        for later in holding.filter(|&k| !is_a_fallback(program, k)) {
            if !noted.contains(&(first, later)) && differ(program, [first, later], &p, &mut runs_left) {
                noted.insert((first, later));
                let (first, later) = (program.rule_name(first), program.rule_name(later));
                lints.push(Lint {
                    text: format!(
                        "{first} and {later} can both apply, with different effects, and only the first runs"
                    ),
                    example: Some(program.describe(&p)),
                });
            }
        }
    }
    for k in (0..count).filter(|&k| !runs[k]) {
        let why = if holds_somewhere[k] { "an earlier rule always comes first" } else { "its guard is never true" };
        lints.push(Lint { text: format!("{} can never run: {why}", program.rule_name(k)), example: None });
    }
    lints
}

/// An event's last rule often takes whatever the others leave, and is meant to come after them.
fn is_a_fallback(program: &Program, k: usize) -> bool {
    program.passes_messages && program.expressions[program.rules[k].guard] == Op::Constant(1)
}

/// Whether two rules are known to have different distributions of effects. A bug is an effect too.
fn differ(program: &Program, pair: [usize; 2], p: &Inputs, runs_left: &mut u64) -> bool {
    let [first, second] = pair.map(|k| {
        let all = outcomes_within(MOST_PATHS.min(*runs_left), &mut |dice| {
            *runs_left -= 1;
            program.effect(k, p, dice).ok().map(|effect| Effect { tags: 0, ..effect })
        });
        Some(
            all?.into_iter()
                .map(|(effect, chance)| (effect, (chance * CHANCE_SCALE).round() as u64))
                .collect::<BTreeSet<_>>(),
        )
    });
    first.zip(second).is_some_and(|(first, second)| first != second)
}
