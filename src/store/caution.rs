//! Why an experiment's means or intervals cannot be taken at face value.

use super::ledger::Tally;
use crate::base::text::{grouped, listed};
use crate::experiment::{Identity, base_name};
use std::collections::{BTreeMap, BTreeSet};

pub fn caution(id: &Identity, tally: &Tally) -> Option<String> {
    let trouble = if tally.censored > 0 { Some(censoring(id, tally)) } else { too_few_trials(id, tally) };
    trouble.map(|trouble| format!("{id}: {trouble}"))
}

fn censoring(id: &Identity, tally: &Tally) -> String {
    let (censored, trials) = (grouped(tally.censored), grouped(tally.trials()));
    let passed = format!("passed --max-steps {}", id.limit);
    let what = match tally.known_stuck() {
        None => format!("were stuck or {passed}"),
        Some(0) => format!("{passed}, and none was stuck"),
        Some(stuck) if stuck == tally.censored => format!("were stuck, and none {passed}"),
        Some(stuck) => {
            format!("are censored: {} were stuck and {} {passed}", grouped(stuck), grouped(tally.censored - stuck))
        }
    };
    format!("{censored} of {trials} trials {what}, so its means are lower bounds")
}

fn too_few_trials(id: &Identity, tally: &Tally) -> Option<String> {
    let needs = id.metrics.iter().zip(&tally.metrics).filter_map(|(name, values)| {
        let needed = values.sample(id.window())?.trials_needed();
        (needed > tally.trials() && !tally.exact).then_some((name, needed))
    });
    let (metrics, needs): (Vec<_>, Vec<_>) = needs.unzip();
    let needed = needs.into_iter().max()?;
    Some(format!(
        "{} trials are too few to trust the interval of {}, since a long tail may be unseen; run at least {}",
        grouped(tally.trials()),
        listed(metrics),
        grouped(needed)
    ))
}

/// A line for each two spellings of one protocol, such as `herman` and `herman:p=0.5`. Their sums give them away.
pub fn twins<'a>(experiments: impl Iterator<Item = &'a (Identity, Tally)>) -> BTreeSet<String> {
    // So many trials of different experiments do not agree by chance.
    const FEWEST: u64 = 20;
    let (mut spellings, mut lines) = (BTreeMap::new(), BTreeSet::new());
    for (id, tally) in experiments.filter(|(_, tally)| tally.trials() >= FEWEST) {
        let values = &tally.metrics[0];
        let Some(sample) = values.sample(None).filter(|sample| sample.sd > 0.0) else { continue };
        let sums = (sample.count, sample.mean.to_bits(), sample.sd.to_bits(), values.max_trial);
        let experiment = Identity { protocol: base_name(&id.protocol).into(), ..id.clone() };
        let first = *spellings.entry((experiment, sums)).or_insert(&id.protocol);
        if *first != id.protocol {
            lines.insert(format!("{first} and {} gave the same trials; they are one sample, and not two", id.protocol));
        }
    }
    lines
}
