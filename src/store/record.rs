//! A line of a journal.

use super::{Block, Tally};
use crate::experiment::Identity;
use serde::{Deserialize, Serialize};

/// The trials that a command was asked for, over all its shards.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Assignment {
    pub shards: u64,
    pub trials: Vec<(Identity, u64)>,
}

/// Every record stands alone, so that damage to one loses nothing else.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Record {
    Command {
        version: String,
        command: String,
        assignment: Assignment,
    },
    Tally {
        experiment: Identity,
        block: Block,
        tally: Tally,
    },
    /// For each trial: 1 if it is censored, then its metrics, padded with zeros to four.
    Trials {
        experiment: Identity,
        block: Block,
        trials: Vec<Vec<u64>>,
    },
}

impl Record {
    /// The CRC-32 of the JSON in hexadecimal, a space, the JSON, a newline.
    pub fn append_to(&self, lines: &mut Vec<u8>) {
        let json = serde_json::to_vec(self).expect("a record has only strings and whole numbers");
        lines.extend(format!("{:08x} ", crc32fast::hash(&json)).bytes().chain(json).chain([b'\n']));
    }

    pub fn parse(line: &[u8]) -> Option<Self> {
        let (sum, json) = line.trim_ascii_end().split_at_checked(9)?;
        let intact = sum == format!("{:08x} ", crc32fast::hash(json)).as_bytes();
        intact.then(|| serde_json::from_slice(json).ok())?.filter(|record| match record {
            Self::Command { assignment, .. } => assignment.shards > 0,
            Self::Tally { experiment, block, tally } => {
                let shaped = !tally.metrics.is_empty() && tally.metrics.len() == experiment.metrics.len();
                let counted = tally.stuck.unwrap_or(0) <= tally.censored && tally.censored <= block.count;
                block.on_grid() && shaped && counted && tally.metrics.iter().all(|metric| metric.is_of(block.count))
            }
            Self::Trials { experiment, block, trials } => {
                let shaped = trials.iter().all(|trial| trial.len() > experiment.metrics.len());
                block.on_grid() && shaped && trials.len() as u64 == block.count
            }
        })
    }
}
