//! What every walk of the state model has: a trial's configuration, its randomness and its census.

use super::census::{Change, Status};
use super::progress::Progress;
use crate::experiment::{Outcome, Picker, Setup};
use crate::protocol::{Reach, StateModel, Tags, corrupt, left_of, right_of};
use crate::random::{Coins, TrialKey};

pub struct Ring<M: StateModel> {
    pub setup: Setup<M>,
    key: TrialKey,
    pub coins: Coins,
    pub picker: Picker<M::Cell>,
    pub cells: Vec<M::Cell>,
    pub status: Status,
    /// Whether a move or the scheduler has made a random choice.
    pub drew: bool,
}

impl<M: StateModel> Ring<M> {
    pub fn new(setup: &Setup<M>) -> Self {
        Self {
            setup: setup.clone(),
            key: TrialKey::default(),
            coins: Coins::default(),
            picker: setup.picker(),
            cells: Vec::new(),
            status: Status::default(),
            drew: false,
        }
    }

    /// Draws a trial's first configuration. The census has yet to be taken.
    pub fn begin(&mut self, trial: u64) {
        self.key = self.setup.key(trial);
        self.coins = self.key.coins(self.setup.scheduler.serial());
        self.picker.reset(self.key, self.setup.model.n());
        self.drew = false;
        self.status.restart();
        let drawn = self.setup.start.try_fill(&*self.setup.model, self.key, &mut self.cells);
        self.status.accept(drawn);
    }

    /// Takes the census anew, after so many `steps`, and lists the processors that are enabled.
    pub fn survey(&mut self, steps: u64, enabled: &mut Vec<usize>) {
        let n = self.cells.len();
        self.status.clear(n, self.setup.model.shape());
        enabled.resize(n, 0);
        let mut listed = 0;
        for i in 0..n {
            // Every processor is written and only some are kept, which spares a branch that is hard to predict.
            enabled[listed] = i;
            listed += usize::from(self.examine(i).is);
        }
        enabled.truncate(listed);
        self.judge(steps);
    }

    #[inline(always)]
    pub fn examine(&mut self, i: usize) -> Change {
        self.status.examine(&*self.setup.model, &self.cells, i)
    }

    #[inline(always)]
    pub fn judge(&mut self, steps: u64) {
        self.status.judge(&*self.setup.model, steps);
    }

    /// The left neighbour, processor `i` and the right neighbour after its move in step `t`, and the move's tags.
    /// The ring is not changed.
    #[inline(always)]
    pub fn move_of(&mut self, i: usize, t: u64) -> ([M::Cell; 3], Tags) {
        let model = &*self.setup.model;
        let mut p = model.shape().view(&self.cells, i);
        let mut dice = self.coins.of_move(t, i);
        let tags = self.status.accept(model.act(&mut p, &mut dice));
        self.status.count_move(model.shape(), tags);
        self.drew |= dice.drew();
        ([p.left, p.me, p.right], tags)
    }

    #[inline(always)]
    pub fn write(&mut self, i: usize, [left, me, right]: [M::Cell; 3]) {
        self.cells[i] = me;
        if self.setup.model.shape().reach == Reach::WritesBoth {
            let n = self.cells.len();
            self.cells[left_of(i, n)] = left;
            self.cells[right_of(i, n)] = right;
        }
    }

    pub fn outcome(&self, progress: Progress) -> Outcome {
        self.status.outcome(self.setup.model.shape(), progress, self.setup.limit)
    }

    /// Draws processor `i` anew at this `time`. The census has to be taken again.
    pub fn corrupt(&mut self, i: usize, time: u64) {
        let drawn = corrupt(&*self.setup.model, &mut self.cells, i, self.key.fault(time, i));
        self.status.accept(drawn);
    }

    pub fn fork(&self, time: u64, branch: u64) -> Self {
        let key = self.key.branch(time, branch);
        let mut picker = self.picker.clone();
        if branch > 0 {
            picker.redraw(key);
        }
        Self {
            setup: self.setup.clone(),
            key,
            coins: key.coins(self.setup.scheduler.serial()),
            picker,
            cells: self.cells.clone(),
            status: self.status.clone(),
            drew: self.drew,
        }
    }
}
