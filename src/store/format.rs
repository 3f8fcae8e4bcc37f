//! The versions of a result folder's format. Every later release must read each.

use crate::experiment::Identity;

pub const LATEST: u64 = 2;

/// A release that knows only format 1 would rewrite the tables without a sweep's columns.
pub const OF_SWEEPS: u64 = 2;

/// Format 1 has room for so many metrics of a trial.
pub const METRICS_OF_FORMAT_1: usize = 4;

/// The earliest format that can hold these experiments. A release that knows only format 1 would pool different rules or
/// environments, and so must refuse the folder; any other folder stays open to it.
pub fn needed<'a>(experiments: impl IntoIterator<Item = &'a Identity>) -> u64 {
    let is_new =
        |id: &Identity| !id.rules.is_empty() || id.environment.is_some() || id.metrics.len() > METRICS_OF_FORMAT_1;
    if experiments.into_iter().any(is_new) { 2 } else { 1 }
}
