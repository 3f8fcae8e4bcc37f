//! Looking for a bug in every neighbourhood and every start, without a graph.

use super::builder::LARGEST_RING;
use super::local::{Asker, Budget, Unlisted};
use super::options::Options;
use crate::protocol::{Description, Evented, Lint, Model, NamedStart, Position, RuleError, RuleResult, Rules, Timed};
use crate::random::Dice;
use std::sync::Arc;

/// A second or so. It is spent where the ring may well be too large for anything else.
const MOST_EFFORT: f64 = 1e7;

/// A start without numbers that has a bug, or else too many draws to tell.
pub type Doubt = (NamedStart, Option<RuleError>);

/// Rules of either model that can be asked directly.
pub trait Searchable {
    fn lints(&self) -> Vec<Lint>;
    /// A bug, and the words of a configuration whose first step may meet it: every neighbourhood is in one.
    fn rule_error(&self, options: Options) -> Option<(RuleError, Vec<String>)>;
    fn doubtful_starts(&self, options: Options) -> Vec<Doubt>;
}

impl Searchable for Arc<dyn Rules> {
    fn lints(&self) -> Vec<Lint> {
        (**self).lints()
    }

    fn rule_error(&self, options: Options) -> Option<(RuleError, Vec<String>)> {
        let n = Some(self.n()).filter(|&n| n <= LARGEST_RING)?;
        let mut asker = Asker::new(&**self, options.within(MOST_EFFORT));
        let (i, p, Unlisted::RuleError(rule_error)) =
            self.shape().views(n, self.states()).find_map(|(i, p)| Some((i, p, asker.local(p).err()?)))?
        else {
            return None;
        };
        let mut ring = vec![p.me; n];
        ring[(i + n - 1) % n] = p.left;
        ring[(i + 1) % n] = p.right;
        Some((rule_error, ring.into_iter().map(|state| self.show(state)).collect()))
    }

    fn doubtful_starts(&self, options: Options) -> Vec<Doubt> {
        let mut budget = Budget::new(self.description(), self.cost(), options.within(MOST_EFFORT));
        let doubt = |start: NamedStart| {
            doubt(&mut budget, self.n(), self.shuffles(&start), &|position, dice| {
                self.start(&start, position, dice).map(drop)
            })
            .map(|rule_error| (start, rule_error))
        };
        plain_starts(self.description()).filter(|start| self.check_start(start).is_ok()).filter_map(doubt).collect()
    }
}

impl Searchable for Arc<Evented> {
    fn lints(&self) -> Vec<Lint> {
        self.handlers.lints()
    }

    fn rule_error(&self, options: Options) -> Option<(RuleError, Vec<String>)> {
        let (handlers, n) = (&self.handlers, Some(self.n()).filter(|&n| n <= LARGEST_RING)?);
        let mut budget = Budget::new(self.description(), handlers.cost(), options.within(MOST_EFFORT));
        let timer = handlers.longest_timer().min(1);
        let (cell, Unlisted::RuleError(rule_error)) = handlers.events().find_map(|(i, state, received)| {
            let trouble = budget.listed(|dice| handlers.react(i, state, received, dice).map(drop)).err()?;
            Some(((Timed { state, timer }, received), trouble))
        })?
        else {
            return None;
        };
        Some((rule_error, vec![self.show(cell); n]))
    }

    fn doubtful_starts(&self, options: Options) -> Vec<Doubt> {
        let handlers = &self.handlers;
        let mut budget = Budget::new(self.description(), handlers.cost(), options.within(MOST_EFFORT));
        let doubt = |start: NamedStart| {
            doubt(&mut budget, self.n(), handlers.shuffles(&start), &|position, dice| {
                handlers.start(&start, position, dice).map(drop)
            })
            .map(|rule_error| (start, rule_error))
        };
        plain_starts(self.description()).filter_map(doubt).collect()
    }
}

fn plain_starts(protocol: &Description) -> impl Iterator<Item = NamedStart> {
    protocol.starts.iter().filter_map(|start| NamedStart::parse(protocol, &start.name).ok())
}

/// Draws one processor of a start.
type Drawer<'a> = &'a dyn Fn(Position, &mut dyn Dice) -> RuleResult<()>;

/// `None` if every draw at every seat is free of bugs.
fn doubt(budget: &mut Budget, n: usize, shuffles: bool, draw: Drawer) -> Option<Option<RuleError>> {
    let entries = if shuffles { n } else { 1 };
    let mut positions = (0..n).flat_map(|i| (0..entries).map(move |shuffled| Position { i, shuffled }));
    match positions.find_map(|position| budget.listed(|dice| draw(position, dice)).err())? {
        Unlisted::RuleError(rule_error) => Some(Some(rule_error)),
        Unlisted::TooMany => Some(None),
    }
}
