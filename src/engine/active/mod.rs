//! `active`: any shared-state protocol, at a cost that follows the enabled processors and not the ring.

mod privileges;

use super::{Outcome, Progress, Setup, Walk, Watched};
use crate::protocol::{Counts, Reach, Shared, SharedState, left_of, right_of};
use crate::{random::Coins, scheduler::Picker};

pub struct Active<'a, P: SharedState> {
    model: &'a Shared<P>,
    setup: &'a Setup<Shared<P>>,
    picker: Picker<P::State>,
    ring: Vec<P::State>,
    flags: Vec<u8>,
    /// For an enabled processor, the steps made when it last moved or became enabled. The current round waits for it
    /// exactly if that is no later than the round's beginning, so beginning a round touches no processor.
    since: Vec<u64>,
    /// In ring order.
    enabled: Vec<usize>,
    books: Books,
    pub(super) coins: Coins,
    movers: Vec<usize>,
    states: Vec<P::State>,
    woken: Vec<usize>,
    /// Kept by `step` alone, so that the hot loop does not pay for it.
    drew: bool,
}

/// The scalars of a trial; the hot loop copies them into registers.
#[derive(Clone, Copy, Default)]
struct Books {
    progress: Progress,
    counts: Counts,
    round_began: u64,
    awaiting: usize,
    past_milestone: bool,
}

impl Books {
    #[inline(always)]
    fn begin_step<P: SharedState>(&mut self, enabled: usize, movers: usize) {
        let new_round = self.awaiting == 0;
        self.progress.rounds += u64::from(new_round);
        self.round_began = std::hint::select_unpredictable(new_round, self.progress.steps, self.round_began);
        self.awaiting = std::hint::select_unpredictable(new_round, enabled, self.awaiting);
        self.past_milestone |= Shared::<P>::at_milestone(&self.counts);
        self.progress.milestone += u64::from(!self.past_milestone);
        self.progress.steps += 1;
        self.progress.moves += movers as u64;
    }

    /// An enabled processor has moved or been disabled.
    #[inline(always)]
    fn end_wait(&mut self, since: &mut u64) {
        self.awaiting -= usize::from(*since <= self.round_began);
        *since = self.progress.steps;
    }
}

impl<'a, P: SharedState> Active<'a, P> {
    const ENABLED: u8 = Shared::<P>::ENABLED;

    pub fn new(setup: &'a Setup<Shared<P>>) -> Self {
        Self {
            model: &setup.model,
            setup,
            picker: setup.picker(),
            ring: Vec::new(),
            flags: Vec::new(),
            since: Vec::new(),
            enabled: Vec::new(),
            books: Books::default(),
            coins: Coins::default(),
            movers: Vec::new(),
            states: Vec::new(),
            woken: Vec::new(),
            drew: false,
        }
    }

    pub(super) fn progress(&self) -> Progress {
        self.books.progress
    }

    pub(super) fn enabled(&self) -> &[usize] {
        &self.enabled
    }

    /// Steps until the ring is legitimate or stuck, `until` steps are made, or `enough` says so of the counts.
    pub(super) fn advance(&mut self, until: u64, enough: impl Fn(&Counts) -> bool) {
        let (model, mut books) = (self.model, self.books);
        let goes_on =
            |books: &Books| books.progress.steps < until && !model.legitimate(&books.counts) && !enough(&books.counts);
        if self.setup.scheduler.serial() {
            while goes_on(&books) && !self.enabled.is_empty() {
                self.move_one(&mut books);
            }
        } else {
            while goes_on(&books) && !self.enabled.is_empty() {
                self.move_several(&mut books);
            }
        }
        self.books = books;
    }

    /// Works out the flags, the counts and the enabled processors from the ring.
    fn survey(&mut self) {
        let model = self.model;
        self.flags.clear();
        self.flags.extend((0..model.n).map(|i| model.flags(&model.view(&self.ring, i))));
        self.enabled.resize(model.n, 0);
        let (mut listed, mut counts) = (0, Counts::default());
        for (i, &flags) in self.flags.iter().enumerate() {
            Shared::<P>::recount(&mut counts, 0, flags);
            self.enabled[listed] = i;
            listed += usize::from(flags & Self::ENABLED != 0);
        }
        self.enabled.truncate(listed);
        self.books.counts = counts;
    }

    /// Updates the flags of `i`, and says whether it was enabled and whether it is.
    #[inline(always)]
    fn examine(&mut self, books: &mut Books, i: usize) -> (bool, bool) {
        let after = self.model.flags(&self.model.view(&self.ring, i));
        let before = std::mem::replace(&mut self.flags[i], after);
        Shared::<P>::recount(&mut books.counts, before, after);
        let (was, is) = (before & Self::ENABLED != 0, after & Self::ENABLED != 0);
        if was && !is {
            books.end_wait(&mut self.since[i]);
        } else if is && !was {
            self.since[i] = books.progress.steps;
        }
        (was, is)
    }

    #[inline(always)]
    fn relist(&mut self, i: usize, (was, is): (bool, bool)) {
        if was != is {
            match self.enabled.binary_search(&i) {
                Ok(place) => drop(self.enabled.remove(place)),
                Err(place) => self.enabled.insert(place, i),
            }
        }
    }

    /// Says whether the move drew from its dice.
    #[inline(always)]
    fn move_one(&mut self, books: &mut Books) -> bool {
        let n = self.ring.len();
        books.begin_step::<P>(self.enabled.len(), 1);
        let rank = self.picker.pick_one(&self.ring, &self.enabled);
        let i = self.enabled[rank];
        let (left, right) = (left_of(i, n), right_of(i, n));
        let mut p = self.model.view(&self.ring, i);
        let mut dice = self.coins.of_move(books.progress.steps, i);
        self.model.rules.act(&mut p, &mut dice);
        let drew = dice.drew();
        self.ring[i] = p.me;
        if P::ABOUT.reach == Reach::WritesBoth {
            (self.ring[left], self.ring[right]) = (p.left, p.right);
        }
        books.end_wait(&mut self.since[i]);

        let (here, there) = (self.examine(books, i), self.examine(books, right));
        if !here.1 && there == (false, true) && right != 0 {
            // The usual move hands something to the right, which keeps its place in the list.
            self.enabled[rank] = right;
        } else {
            self.relist(i, here);
            self.relist(right, there);
        }
        let others = match P::ABOUT.reach {
            Reach::ReadsLeft => 0,
            Reach::ReadsBoth => 1,
            Reach::WritesBoth => 3,
        };
        for j in [left, left_of(left, n), right_of(right, n)].into_iter().take(others) {
            let change = self.examine(books, j);
            self.relist(j, change);
        }
        drew
    }

    /// Says whether some move drew from its dice.
    #[inline(always)]
    fn move_several(&mut self, books: &mut Books) -> bool {
        let n = self.ring.len();
        self.picker.pick(&self.ring, &self.enabled, &mut self.movers);
        books.begin_step::<P>(self.enabled.len(), self.movers.len());
        let mut drew = false;
        self.states.clear();
        self.states.extend(self.movers.iter().map(|&i| {
            let mut p = self.model.view(&self.ring, i);
            let mut dice = self.coins.of_move(books.progress.steps, i);
            self.model.rules.act(&mut p, &mut dice);
            drew |= dice.drew();
            p.me
        }));
        for (&i, &state) in self.movers.iter().zip(&self.states) {
            self.ring[i] = state;
            books.end_wait(&mut self.since[i]);
        }
        self.woken.clear();
        for place in 0..self.movers.len() {
            let i = self.movers[place];
            for j in [left_of(i, n), i, right_of(i, n)].into_iter().skip((P::ABOUT.reach == Reach::ReadsLeft).into()) {
                if self.examine(books, j) == (false, true) {
                    self.woken.push(j);
                }
            }
        }
        // Only the seam can have put `woken` out of order.
        self.woken.sort_unstable();
        std::mem::swap(&mut self.enabled, &mut self.movers);
        self.enabled.clear();
        let mut woken = self.woken.iter().copied().peekable();
        for &i in self.movers.iter().filter(|&&i| self.flags[i] & Self::ENABLED != 0) {
            while let Some(j) = woken.next_if(|&j| j < i) {
                self.enabled.push(j);
            }
            self.enabled.push(i);
        }
        self.enabled.extend(woken);
        drew
    }
}

impl<P: SharedState> Walk for Active<'_, P> {
    type Cell = P::State;

    fn begin(&mut self, trial: u64) {
        let (model, key) = (self.model, self.setup.key(trial));
        self.setup.start.fill(model, key, &mut self.ring);
        self.picker.reset(key, model.n);
        (self.coins, self.books) = (key.coins(self.setup.scheduler.serial()), Books::default());
        self.drew = false;
        self.since.clear();
        self.since.resize(model.n, 0);
        self.survey();
    }

    fn step(&mut self) -> bool {
        if self.enabled.is_empty() {
            return false;
        }
        let (mut books, scheduler) = (self.books, &self.setup.scheduler);
        self.drew |= self.enabled.len() > 1 && scheduler.random();
        self.drew |= if scheduler.serial() { self.move_one(&mut books) } else { self.move_several(&mut books) };
        self.books = books;
        true
    }

    fn stabilize(&mut self) -> Outcome {
        self.advance(self.setup.limit, |_| false);
        self.books.progress.outcome(self.model.legitimate(&self.books.counts), self.setup.limit)
    }

    fn time(&self) -> u64 {
        self.books.progress.steps
    }

    fn ring(&self) -> &[P::State] {
        &self.ring
    }

    fn counts(&self) -> Counts {
        self.books.counts
    }

    fn holdings(&self, i: usize) -> u8 {
        self.flags[i] & !Self::ENABLED
    }
}

impl<P: SharedState> Watched for Active<'_, P> {
    fn drew(&self) -> bool {
        self.drew
    }

    fn settled(&self) -> bool {
        self.model.legitimate(&self.books.counts)
    }
}
