//! Starts: how the first configuration of a trial is chosen.

use super::{About, Dice, Model};
use crate::error::{Result, bad, require};
use crate::random::{Sampler, TrialKey};
use crate::text;
use std::sync::Arc;

/// One of the starts that a protocol lists in [`About::starts`], with the numbers that the user gave it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedStart {
    name: &'static str,
    numbers: Vec<u64>,
}

impl NamedStart {
    /// The legitimate configuration that `faults:K` corrupts.
    pub(crate) const SETTLED: Self = Self { name: "settled", numbers: Vec::new() };

    /// The name, without its numbers.
    #[inline(always)]
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The numbers after the name; there are as many as [`About::starts`] announced.
    #[inline(always)]
    pub fn numbers(&self) -> &[u64] {
        &self.numbers
    }
}

/// A start on a ring of known size.
#[derive(Clone, Debug)]
pub(crate) enum Start<Cell> {
    Random,
    Faults(usize),
    Named(NamedStart),
    Given(Arc<[Cell]>),
}

impl About {
    /// Every start of the protocol, with a line of help.
    pub(crate) fn all_starts(&self) -> Vec<(&'static str, &'static str)> {
        let mut starts = vec![("random", "every processor drawn independently")];
        starts.extend(self.starts);
        if self.starts.iter().any(|(name, _)| *name == NamedStart::SETTLED.name) {
            starts.push(("faults:K", "the settled ring, with K distinct random processors redrawn"));
        }
        starts.push(("file:PATH", "the configuration written in a file"));
        starts.push(("worst", "the configuration with the largest mean, on rings small enough to solve"));
        starts
    }
}

impl<Cell: Copy> Start<Cell> {
    /// Reads any start but `file:` and `worst`, and gives its canonical name too.
    pub fn parse<M: Model<Cell = Cell>>(model: &M, text: &str) -> Result<(Self, String)> {
        let mut parts = text.split(':');
        let name = parts.next().unwrap_or_default().trim().to_lowercase();
        let starts = M::ABOUT.all_starts();
        let drawn = &starts[..starts.len() - 2];
        let (form, _) = drawn.iter().find(|(form, _)| form.split(':').next() == Some(&name)).ok_or_else(|| {
            let known = text::listed(starts.iter().map(|(form, _)| form));
            bad!("{} has no start `{text}`; choose from {known}", M::ABOUT.name)
        })?;
        let numbers = parts.map(text::count).collect::<Result<Vec<_>>>().map_err(|e| bad!("in start `{text}`: {e}"))?;
        let fits = if form.ends_with("...") { !numbers.is_empty() } else { numbers.len() == form.matches(':').count() };
        require!(fits, "start `{text}` is written {form}");
        let canonical = numbers.iter().fold(name.clone(), |name, number| format!("{name}:{number}"));
        let n = model.n();
        let start = match *form {
            "random" => Self::Random,
            "faults:K" => {
                require!(numbers[0] <= n as u64, "`{canonical}` has more faults than n = {n}; lower K or raise n");
                Self::Faults(numbers[0] as usize)
            }
            _ => {
                let named = NamedStart { name: &form[..name.len()], numbers };
                model.check_start(&named)?;
                Self::Named(named)
            }
        };
        Ok((start, canonical))
    }

    /// Hands a trial's first configuration to `put`, from processor 0 on, so that an engine can pack it as it comes.
    #[inline(always)]
    pub fn draw<M: Model<Cell = Cell>>(&self, model: &M, key: TrialKey, put: impl FnMut(usize, Cell)) {
        self.draw_with(model, &mut key.start(), put);
    }

    #[inline(always)]
    fn draw_with<M: Model<Cell = Cell>>(&self, model: &M, dice: &mut Sampler, mut put: impl FnMut(usize, Cell)) {
        let n = model.n();
        match self {
            Self::Random => {
                for i in 0..n {
                    put(i, model.random_cell(dice.fresh()));
                }
            }
            Self::Named(named) => model.draw_named(
                named,
                dice,
                #[inline(always)]
                |i, cell, _| put(i, cell),
            ),
            Self::Faults(faults) => {
                let mut left = *faults as u32;
                model.draw_named(&NamedStart::SETTLED, dice, |i, settled, dice| {
                    // Selection sampling: every set of K processors is equally likely.
                    let faulty = left > 0 && dice.below((n - i) as u32) < left;
                    left -= u32::from(faulty);
                    put(i, if faulty { model.random_cell(dice.fresh()) } else { settled });
                });
            }
            Self::Given(ring) => ring.iter().enumerate().for_each(|(i, &cell)| put(i, cell)),
        }
    }

    /// Whether trials can begin differently.
    pub fn draws<M: Model<Cell = Cell>>(&self, model: &M) -> bool {
        let mut dice = TrialKey::new(0, model.n(), 0).start();
        matches!(self, Self::Random) || {
            self.draw_with(model, &mut dice, |_, _| {});
            dice.drew
        }
    }

    /// Replaces `ring` by a trial's first configuration.
    pub fn fill<M: Model<Cell = Cell>>(&self, model: &M, key: TrialKey, ring: &mut Vec<Cell>) {
        let mut dice = key.start();
        // A start that never has a token is the protocol's fault, and ends as a stuck trial.
        for _ in 0..1000 {
            ring.clear();
            ring.reserve_exact(model.n());
            self.draw_with(model, &mut dice, |_, cell| ring.push(cell));
            if model.admits(ring) {
                return;
            }
        }
    }
}
