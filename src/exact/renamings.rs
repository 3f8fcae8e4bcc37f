//! Which renamings of a protocol's states are symmetries.

use super::classes::Class;
use super::local::{Local, Move};
use crate::error::{Error, Result};
use crate::protocol::{Checked, Rules};

/// A guess is tested on every view, at about a microsecond each. Beyond so many that is no longer cheap.
const MOST_VIEWS_FOR_A_GUESS: f64 = 1e5;

/// Chances that differ by less are the same but for rounding.
const ROUNDING: f64 = 1e-12;

/// Generators of the symmetries, each as a table of the states.
pub fn generators(rules: &dyn Rules) -> Result<Vec<Vec<Class>>> {
    let is_vouched = rules.vouches_for_renamings();
    if !is_vouched && rules.shape().view_count(rules.n(), rules.states()) > MOST_VIEWS_FOR_A_GUESS {
        return Ok(Vec::new());
    }
    let images = (0..rules.states()).map(|state| rules.renamings(state)).collect::<Checked<Vec<_>>>()?;
    let mut generators = Vec::new();
    for g in 0..images[0].len() {
        let table: Vec<Class> = images.iter().map(|images| images.get(g).copied().unwrap_or(0) as Class).collect();
        match is_symmetry(rules, &table) {
            Ok(true) => generators.push(table),
            // A bug that the start never meets need not stop the solver.
            _ if !is_vouched => {}
            Ok(false) => {
                let name = &rules.description().name;
                return Err(Error::Failed(format!(
                    "symmetry {g} of {name} is not one: it changes the rules; remove it"
                )));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(generators)
}

/// Whether renaming the states by `table` changes neither what any processor holds nor what it does.
fn is_symmetry(rules: &dyn Rules, table: &[Class]) -> Result<bool> {
    let rename = |state: Class| table[usize::from(state)];
    for (_, p) in rules.shape().views(rules.n(), rules.states()) {
        let before = Local::of(rules, p)?;
        let after = Local::of(rules, p.map(|state| rename(state as Class).into()))?;
        let is_kept = |old: &Move| {
            let same = |new: &Move| new.states == old.states.map(rename) && new.tags == old.tags;
            after.moves.iter().any(|new| same(new) && (new.chance - old.chance).abs() < ROUNDING)
        };
        if before.flags != after.flags || before.summands != after.summands || !before.moves.iter().all(is_kept) {
            return Ok(false);
        }
    }
    Ok((0..table.len()).all(|state| table.contains(&(state as Class))))
}
