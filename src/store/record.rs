//! A line of a journal.

use super::{Block, Tally, format};
use crate::experiment::Identity;
use serde::{Deserialize, Serialize};

/// The trials that a command was asked for, over all its shards.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Assignment {
    pub shards: u64,
    pub trials: Vec<(Identity, u64)>,
    /// Its single trials were asked for too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub raw: bool,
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
    /// A record that needs format 2. A release that knows only format 1 skips it, whatever the folder's marker says.
    Format2(Box<Record>),
}

impl Record {
    /// The CRC-32 of the JSON in hexadecimal, a space, the JSON, a newline.
    pub fn append_to(self, lines: &mut Vec<u8>) {
        let record = if self.format() > 1 { Self::Format2(Box::new(self)) } else { self };
        let json = serde_json::to_vec(&record).expect("a record has only strings and whole numbers");
        lines.extend(format!("{:08x} ", crc32fast::hash(&json)).bytes().chain(json).chain([b'\n']));
    }

    fn format(&self) -> u64 {
        match self {
            Self::Command { assignment, .. } => format::needed(assignment.trials.iter().map(|(id, _)| id)),
            Self::Tally { experiment, .. } | Self::Trials { experiment, .. } => format::needed([experiment]),
            Self::Format2(_) => 2,
        }
    }

    /// The record in a line, out of its wrapping, unless it is damaged.
    pub fn parse(line: &[u8]) -> Option<Self> {
        let (sum, json) = line.trim_ascii_end().split_at_checked(9)?;
        let intact = sum == format!("{:08x} ", crc32fast::hash(json)).as_bytes();
        let record = match intact.then(|| serde_json::from_slice(json).ok())?? {
            Self::Format2(record) => *record,
            record => record,
        };
        Some(record).filter(|record| match record {
            Self::Format2(_) => false,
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
