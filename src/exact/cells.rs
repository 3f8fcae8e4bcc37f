//! The cells of a message-passing protocol: a processor's state with the message that it is about to receive.
//!
//! A cell matters only through its next step and what it adds to the totals, so cells that are alike in those are one class:
//! a leader that receives a message, say, whatever their two counters.

use super::builder::ClassCount;
use super::classes::Class;
use super::message_rules::{Behaviour, MessageRules, Step};
use crate::base::error::Result;
use crate::ir::{Flags, RuleResult};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Up to this many cells of all places are worked out in advance, which takes a second or so. Of more, only those that are met.
const MOST_IN_ADVANCE: u64 = 1 << 20;

/// What the cells of one class have in common.
pub struct Kind {
    pub receives: bool,
    /// At each place that the rules can tell apart.
    pub behaviours: Vec<RuleResult<Behaviour>>,
}

/// The bits of a [`Kind`], which can be hashed.
type Key = (bool, Vec<RuleResult<(Flags, Vec<i64>, Vec<(Step, u64)>)>>);

impl Kind {
    fn key(&self) -> Key {
        let bits = |Behaviour { flags, summands, steps }| {
            (flags, summands, Vec::from_iter(steps.into_iter().map(|(step, p): (_, f64)| (step, p.to_bits()))))
        };
        (self.receives, self.behaviours.iter().cloned().map(|behaviour| behaviour.map(bits)).collect())
    }
}

/// The class of each numbered cell that has been met, and the first cell of each class.
#[derive(Default)]
pub struct CellIndex {
    /// Of every cell, if they were worked out in advance. The map has any others.
    listed: Vec<u32>,
    met: FxHashMap<u64, u32>,
    pub examples: Vec<u64>,
}

impl CellIndex {
    #[inline]
    pub fn class(&self, cell: u64) -> Option<Class> {
        self.listed.get(cell as usize).or_else(|| self.met.get(&cell)).map(|&class| class.into())
    }
}

/// Classes are numbered in the order of their first cells.
pub struct Classes<'a> {
    pub rules: MessageRules<'a>,
    pub index: CellIndex,
    pub kinds: Vec<Rc<Kind>>,
    known: FxHashMap<Key, u32>,
    links: u64,
    places: usize,
    /// For each place, how many classes, the first, make up every configuration. It is empty unless all cells are listed.
    pub possible: Vec<Class>,
}

impl<'a> Classes<'a> {
    pub fn new(rules: MessageRules<'a>) -> Result<Self> {
        let (protocol, states, links) = (rules.protocol, rules.numbers.states(), rules.numbers.links);
        // The first states are those that the start `random` may draw. A timer that is off counts as possible only at a
        // processor whose steps turn it off.
        let (usual, places) = (protocol.states(), protocol.shape.places(protocol.n()));
        let (index, kinds, known, possible) = Default::default();
        let mut classes = Self { rules, index, kinds, known, links, places, possible };
        if (states * links).saturating_mul(places as u64) > MOST_IN_ADVANCE {
            return Ok(classes);
        }
        let mut usual_classes = 0;
        for cell in 0..states * links {
            let class = classes.work_out(cell)?;
            classes.index.listed.push(class);
            usual_classes = if cell / links < usual { classes.kinds.len() } else { usual_classes };
        }
        let leaves_the_usual = |place: usize| {
            let behaviours = classes.kinds[..usual_classes].iter().flat_map(|kind| &kind.behaviours[place]);
            behaviours.flat_map(|behaviour| &behaviour.steps).any(|(step, _)| step.state >= usual)
        };
        let possible = |place| if leaves_the_usual(place) { classes.kinds.len() } else { usual_classes } as Class;
        classes.possible = (0..places).map(possible).collect();
        Ok(classes)
    }

    pub fn count(&self) -> ClassCount {
        match self.possible.is_empty() {
            true => ClassCount::AtMost(self.rules.numbers.states() * self.links),
            false => ClassCount::Exactly(self.kinds.len() as u64),
        }
    }

    #[inline]
    pub fn of(&mut self, state: u64, received: u64) -> Result<Class> {
        self.of_cell(state * self.links + received)
    }

    #[inline]
    pub fn of_cell(&mut self, cell: u64) -> Result<Class> {
        if let Some(class) = self.index.class(cell) {
            return Ok(class);
        }
        let class = self.work_out(cell)?;
        self.index.met.insert(cell, class);
        Ok(class.into())
    }

    fn work_out(&mut self, cell: u64) -> Result<u32> {
        let behaviours = (0..self.places).map(|i| self.rules.behaviour(i, cell)).collect::<Result<_>>()?;
        let kind = Kind { receives: cell % self.links != self.rules.numbers.empty_link, behaviours };
        Ok(*self.known.entry(kind.key()).or_insert_with(|| {
            self.kinds.push(Rc::new(kind));
            self.index.examples.push(cell);
            self.kinds.len() as u32 - 1
        }))
    }
}
