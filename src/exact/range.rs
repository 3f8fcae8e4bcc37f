//! Looking for an error of the rules in every neighbourhood and every start, without a graph.

use super::builder::LARGEST_RING;
use super::local::{Asker, Budget, Unlisted};
use super::options::Options;
use crate::ir::{Cell, Position, RuleError};
use crate::protocol::{NamedStart, Protocol, left_of, right_of};

/// The effort of listing this many transitions: a second or so. It is spent where the ring may be too large for anything else.
const MOST_EFFORT: f64 = 1e7;

/// Whether the rules are asked about everything that a processor can see. Where states are many, that would not end.
pub fn is_searched(protocol: &Protocol) -> bool {
    protocol.rules.has_few_states() || (protocol.description.passes_messages && protocol.is_quickly_numbered())
}

/// An error of some rule, and a configuration whose first step may meet it: every neighbourhood is in one.
pub fn find_rule_error(protocol: &Protocol, options: Options) -> Option<(RuleError, Vec<Cell>)> {
    let n = Some(protocol.n()).filter(|&n| n <= LARGEST_RING)?;
    let mut asker = Asker::new(protocol, options.within(MOST_EFFORT));
    let (ring, trouble) = if protocol.description.passes_messages {
        let timer = protocol.rules.longest_timer().min(1);
        protocol.events().find_map(|(p, message)| {
            let trouble = asker.budget.listed(|dice| protocol.rules.act(&p, message, dice).map(drop)).err()?;
            Some((vec![Cell { state: p.me, timer, message }; n], trouble))
        })?
    } else {
        let (i, p, trouble) = protocol.views().find_map(|(i, p)| Some((i, p, asker.local(p).err()?)))?;
        let mut ring = vec![Cell::of_state(p.me); n];
        ring[left_of(i, n)].state = p.left;
        ring[right_of(i, n)].state = p.right;
        (ring, trouble)
    };
    match trouble {
        Unlisted::RuleError(error) => Some((error, ring)),
        Unlisted::TooMany => None,
    }
}

/// The starts without numbers that have an error at some processor, or too many draws to tell.
pub fn doubtful_starts(protocol: &Protocol, options: Options) -> Vec<(NamedStart, Unlisted)> {
    let (rules, description, n) = (&protocol.rules, &protocol.description, protocol.n());
    let mut budget = Budget::new(protocol, options.within(MOST_EFFORT));
    let trouble = |start: NamedStart| {
        let entries = if rules.shuffles(&start) { n } else { 1 };
        let mut positions = (0..n).flat_map(|i| (0..entries).map(move |shuffled| Position { i, shuffled }));
        let trouble = positions.find_map(|at| budget.listed(|dice| rules.start(&start, at, dice).map(drop)).err())?;
        Some((start, trouble))
    };
    let starts = description.starts.iter().filter_map(|start| NamedStart::parse(description, &start.name).ok());
    starts.filter(|start| rules.check_start(start).is_ok()).filter_map(trouble).collect()
}
