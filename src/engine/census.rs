//! What a walk of the state model knows of its ring: each processor's flags, their totals, and what follows from those.

use super::progress::Progress;
use crate::experiment::Outcome;
use crate::protocol::{
    Condition, ENABLED, Flags, MOST_METRICS, RuleError, RuleResult, Shape, StateModel, Tags, Totals,
};

#[derive(Clone, Default)]
pub struct Status {
    pub flags: Vec<Flags>,
    /// What each processor adds to each sum.
    summands: Vec<i64>,
    pub totals: Totals,
    /// The totals that `legitimate` and the milestones were last decided for.
    decided: Totals,
    pub legitimate: bool,
    /// The first that the trial has met. No step follows it.
    pub rule_error: Option<RuleError>,
    /// For each milestone, the steps that had been made when it was first reached.
    milestones: [u64; MOST_METRICS],
    pub move_counts: [u64; MOST_METRICS],
}

/// Whether a processor was enabled before it was examined, and whether it is now.
#[derive(Clone, Copy, PartialEq)]
pub struct Change {
    pub was: bool,
    pub is: bool,
}

impl Status {
    /// Begins a trial.
    pub fn restart(&mut self) {
        self.rule_error = None;
        self.legitimate = false;
        self.milestones = [u64::MAX; MOST_METRICS];
        self.move_counts = [0; MOST_METRICS];
    }

    /// Forgets every processor, so that each has to be examined.
    pub fn clear(&mut self, n: usize, shape: Shape) {
        self.flags.clear();
        self.flags.resize(n, 0);
        self.summands.clear();
        self.summands.resize(n * shape.sums, 0);
        self.totals = Totals::default();
        // No ring has such a count.
        self.decided.counts[0] = u32::MAX;
    }

    /// The value, or after noting the bug one that does no harm.
    #[inline(always)]
    pub fn accept<T: Default>(&mut self, value: RuleResult<T>) -> T {
        value.unwrap_or_else(|rule_error| {
            self.rule_error.get_or_insert(rule_error);
            T::default()
        })
    }

    #[inline(always)]
    pub fn is_enabled(&self, i: usize) -> bool {
        self.flags[i] & ENABLED != 0
    }

    /// Brings processor `i` up to date.
    #[inline(always)]
    pub fn examine<M: StateModel>(&mut self, model: &M, ring: &[M::Cell], i: usize) -> Change {
        let shape = model.shape();
        let p = shape.view(ring, i);
        let after = self.accept(model.flags(&p));
        let before = std::mem::replace(&mut self.flags[i], after);
        model.recount(&mut self.totals.counts, before, after);
        for which in 0..shape.sums {
            let after = self.accept(model.summand(which, &p));
            self.totals.sums[which] += after - std::mem::replace(&mut self.summands[i * shape.sums + which], after);
        }
        Change { was: before & ENABLED != 0, is: after & ENABLED != 0 }
    }

    /// Decides the conditions, once every processor is up to date after so many `steps`.
    #[inline(always)]
    pub fn judge(&mut self, model: &impl StateModel, steps: u64) {
        if model.may_decide_otherwise(&mut self.decided, &self.totals) {
            self.decide(model, steps);
        }
    }

    /// The same, whether or not the totals have changed.
    #[inline(always)]
    pub fn decide(&mut self, model: &impl StateModel, steps: u64) {
        for k in 0..model.shape().milestones {
            if self.milestones[k] == u64::MAX && self.holds(model, Condition::Milestone(k)) {
                self.milestones[k] = steps;
            }
        }
        self.legitimate = self.holds(model, Condition::Legitimate);
    }

    #[inline(always)]
    fn holds(&mut self, model: &impl StateModel, condition: Condition) -> bool {
        self.accept(model.evaluate(condition, &self.totals)) != 0
    }

    #[inline(always)]
    pub fn count_move(&mut self, shape: Shape, tags: Tags) {
        for (k, count) in self.move_counts[..shape.move_counts].iter_mut().enumerate() {
            *count += u64::from(tags >> k & 1);
        }
    }

    /// The outcome of a trial that ends here.
    pub fn outcome(&self, shape: Shape, progress: Progress, limit: u64) -> Outcome {
        let milestones = self.milestones[..shape.milestones].iter().map(|&reached| reached.min(progress.steps));
        let own = milestones.chain(self.move_counts[..shape.move_counts].iter().copied());
        Outcome {
            rule_error: self.rule_error.clone(),
            ..progress.outcome(self.legitimate && self.rule_error.is_none(), limit, own)
        }
    }
}
