//! Looking for a bug in every neighbourhood and every start.

use super::builder::{LARGEST_RING, Options};
use super::local::{Asker, Unlisted};
use crate::protocol::{Bug, NamedStart, Rules, Seat};

/// A second or so. It is spent where the ring may well be too large for anything else.
const MOST_EFFORT: f64 = 1e7;

/// A bug of the rules, and a configuration whose first step may meet it: every neighbourhood is in one.
pub fn bug_of_rules(rules: &dyn Rules, options: Options) -> Option<(Bug, Vec<u64>)> {
    let n = Some(rules.n()).filter(|&n| n <= LARGEST_RING)?;
    let mut asker = Asker::new(rules, options.within(MOST_EFFORT));
    let (i, p, Unlisted::Bug(bug)) =
        rules.shape().views(n, rules.states()).find_map(|(i, p)| Some((i, p, asker.local(p).err()?)))?
    else {
        return None;
    };
    let mut ring = vec![p.me; n];
    ring[(i + n - 1) % n] = p.left;
    ring[(i + 1) % n] = p.right;
    Some((bug, ring))
}

/// Those of the starts without numbers that have a bug, or else too many draws to tell.
pub fn doubtful_starts(rules: &dyn Rules, options: Options) -> Vec<(NamedStart, Option<Bug>)> {
    let (protocol, n) = (rules.description(), rules.n());
    let mut asker = Asker::new(rules, options.within(MOST_EFFORT));
    let doubt = |start: NamedStart| {
        let entries = if rules.shuffles(&start) { n } else { 1 };
        let mut seats = (0..n).flat_map(|i| (0..entries).map(move |shuffled| Seat { i, shuffled }));
        match seats.find_map(|seat| asker.listed(|dice| rules.start(&start, seat, dice)).err())? {
            Unlisted::Bug(bug) => Some((start, Some(bug))),
            Unlisted::TooMany => Some((start, None)),
        }
    };
    let starts = protocol.starts.iter().filter_map(|start| NamedStart::parse(protocol, &start.name).ok());
    starts.filter(|start| rules.check_start(start).is_ok()).filter_map(doubt).collect()
}
