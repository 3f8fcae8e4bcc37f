//! Looking for a bug in every neighbourhood and every start.

use super::local::{Local, Unlisted, listed};
use crate::protocol::{Bug, NamedStart, Rules, Seat};

/// Where a bug is met.
pub enum Scene {
    /// By the first step from this configuration, at the latest.
    Ring(Vec<u64>),
    Start(NamedStart),
}

/// A bug of the rules, which some configuration meets, since every neighbourhood is in one.
pub fn bug_of_rules(rules: &dyn Rules) -> Option<(Bug, Scene)> {
    let n = rules.n();
    rules.shape().views(n, rules.states()).find_map(|(i, p)| {
        let Err(Unlisted::Bug(bug)) = Local::of(rules, p) else { return None };
        let mut ring = vec![p.me; n];
        ring[(i + n - 1) % n] = p.left;
        ring[(i + 1) % n] = p.right;
        Some((bug, Scene::Ring(ring)))
    })
}

/// A bug of one of the starts that take no numbers.
pub fn bug_of_starts(rules: &dyn Rules) -> Option<(Bug, Scene)> {
    let (protocol, n) = (rules.description(), rules.n());
    let starts = protocol.starts.iter().filter_map(|start| NamedStart::parse(protocol, &start.name).ok());
    starts.filter(|start| rules.check_start(start).is_ok()).find_map(|start| {
        let entries = if rules.shuffles(&start) { n } else { 1 };
        let mut seats = (0..n).flat_map(|i| (0..entries).map(move |shuffled| Seat { i, shuffled }));
        let bug = seats.find_map(|seat| match listed(|dice| rules.start(&start, seat, dice)) {
            Err(Unlisted::Bug(bug)) => Some(bug),
            _ => None,
        });
        Some((bug?, Scene::Start(start)))
    })
}
