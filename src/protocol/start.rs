//! Starts: how the first configuration of a trial is chosen.

use super::bug::RuleResult;
use super::model::Model;
use super::named_start::NamedStart;
use crate::base::error::{Result, require};
use crate::random::{Dice, Sampler, TrialKey};
use std::sync::Arc;

/// How often a start is drawn before it is taken without a token.
const MOST_DRAWS: usize = 1000;

/// A start on a ring of known size.
#[derive(Clone, Debug)]
pub(crate) enum Start<Cell> {
    Random,
    Faults(usize),
    Named(NamedStart),
    Given(Arc<[Cell]>),
}

/// Draws processor `i` anew, as the start `random` does.
pub fn corrupt<M: Model>(model: &M, ring: &mut [M::Cell], i: usize, mut dice: Sampler) -> RuleResult<()> {
    for _ in 0..MOST_DRAWS {
        ring[i] = model.redraw(i, dice.fresh())?;
        if model.admits(ring) {
            break;
        }
    }
    Ok(())
}

impl<Cell: Copy> Start<Cell> {
    /// Reads any start but `file:` and `worst`, and gives its canonical name too.
    pub fn parse<M: Model<Cell = Cell>>(model: &M, text: &str) -> Result<(Self, String)> {
        let named = NamedStart::parse(model.description(), text)?;
        let (canonical, n) = (named.to_string(), model.n());
        let is_own = model.description().starts.iter().any(|own| own.name.split(':').next() == Some(named.name()));
        let start = match *named.numbers() {
            [] if named == NamedStart::RANDOM && !is_own => Self::Random,
            [faults] if !is_own => {
                require!(faults <= n as u64, "`{canonical}` has more faults than n = {n}; lower K or raise n");
                Self::Faults(faults as usize)
            }
            _ => model.check_start(&named).map(|()| Self::Named(named))?,
        };
        Ok((start, canonical))
    }

    /// The same start, with other values in place of any given cells.
    pub fn try_map<T>(&self, change: impl FnMut(&Cell) -> Result<T>) -> Result<Start<T>> {
        Ok(match self {
            Self::Random => Start::Random,
            Self::Faults(faults) => Start::Faults(*faults),
            Self::Named(named) => Start::Named(named.clone()),
            Self::Given(ring) => Start::Given(ring.iter().map(change).collect::<Result<_>>()?),
        })
    }

    /// Hands a trial's first configuration to `put`, from processor 0 on, so that an engine can pack it as it comes.
    /// It is for compiled protocols.
    #[inline(always)]
    pub fn draw<M: Model<Cell = Cell>>(&self, model: &M, key: TrialKey, put: impl FnMut(usize, Cell)) {
        self.draw_with(model, &mut key.start(), put).expect("a compiled start has no bugs");
    }

    /// The same for any protocol that admits every configuration. After a bug, some processors are missing.
    pub fn try_draw<M: Model<Cell = Cell>>(
        &self,
        model: &M,
        key: TrialKey,
        put: impl FnMut(usize, Cell),
    ) -> RuleResult<()> {
        self.draw_with(model, &mut key.start(), put)
    }

    #[inline(always)]
    fn draw_with<M: Model<Cell = Cell>>(
        &self,
        model: &M,
        dice: &mut Sampler,
        mut put: impl FnMut(usize, Cell),
    ) -> RuleResult<()> {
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
            )?,
            Self::Faults(faults) => {
                let mut left = *faults as u32;
                let mut redrawn = Ok(());
                model.draw_named(&NamedStart::SETTLED, dice, |i, mut cell, dice| {
                    // Selection sampling: every set of K processors is equally likely.
                    if left > 0 && dice.below((n - i) as u32) < left {
                        left -= 1;
                        match model.redraw(i, dice.fresh()) {
                            Ok(faulty) => cell = faulty,
                            Err(rule_error) => redrawn = Err(rule_error),
                        }
                    }
                    put(i, cell);
                })?;
                redrawn?;
            }
            Self::Given(ring) => ring.iter().enumerate().for_each(|(i, &cell)| put(i, cell)),
        }
        Ok(())
    }

    /// Whether trials can begin differently.
    pub fn draws<M: Model<Cell = Cell>>(&self, model: &M) -> bool {
        let mut dice = TrialKey::new(0, model.n(), 0).start();
        matches!(self, Self::Random) || self.draw_with(model, &mut dice, |_, _| {}).is_err() || dice.drew
    }

    /// Replaces `ring` by a trial's first configuration. It is for compiled protocols.
    pub fn fill<M: Model<Cell = Cell>>(&self, model: &M, key: TrialKey, ring: &mut Vec<Cell>) {
        self.try_fill(model, key, ring).expect("a compiled start has no bugs");
    }

    /// The same for any protocol. After a bug, the ring is whole but means nothing.
    pub fn try_fill<M: Model<Cell = Cell>>(&self, model: &M, key: TrialKey, ring: &mut Vec<Cell>) -> RuleResult<()> {
        let mut dice = key.start();
        // A start that never has a token is the protocol's fault, and ends as a stuck trial.
        for _ in 0..MOST_DRAWS {
            if let Err(rule_error) = self.draw_into(model, &mut dice, ring) {
                ring.resize(model.n(), model.random_cell(dice.fresh()));
                return Err(rule_error);
            }
            if model.admits(ring) {
                break;
            }
        }
        Ok(())
    }

    fn draw_into<M: Model<Cell = Cell>>(&self, model: &M, dice: &mut Sampler, ring: &mut Vec<Cell>) -> RuleResult<()> {
        ring.clear();
        ring.reserve_exact(model.n());
        // A copy of the generator stays in registers.
        let mut own = dice.clone();
        let drawn = self.draw_with(
            model,
            &mut own,
            #[inline(always)]
            |_, cell| ring.push(cell),
        );
        *dice = own;
        drawn
    }
}
