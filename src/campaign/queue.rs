//! The work that is left, shared by the threads. Costly experiments go first, so that the cheap ones fill the end.

use super::experiment::Experiment;
use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

/// Blocks grow until they take about this long, and shrink toward an experiment's end, but not below the second.
const LONG_BLOCK_SECONDS: f64 = 0.1;
const SHORT_BLOCK_SECONDS: f64 = 0.004;

struct Slot {
    missing: VecDeque<Range<u64>>,
    left: u64,
    memory: u64,
    /// Of one trial, and how many trials that is known from.
    seconds: f64,
    timed: u64,
}

struct State {
    slots: Vec<Slot>,
    /// The slots with missing trials.
    open: BTreeSet<usize>,
    free_memory: u64,
}

pub struct Queue {
    state: Mutex<State>,
    changed: Condvar,
    /// It is set only under the lock, so that no waiting thread misses it.
    pub is_closed: Arc<AtomicBool>,
    threads: u64,
    largest_block: u64,
}

impl Queue {
    /// A slot for each experiment, in the order in which they are to be taken.
    pub fn new<'a>(
        experiments: impl Iterator<Item = &'a Experiment>,
        memory: u64,
        threads: usize,
        largest_block: u64,
    ) -> Self {
        let slot =
            |e: &Experiment| Slot { missing: VecDeque::new(), left: 0, memory: e.memory, seconds: e.cost, timed: 0 };
        let state = State { slots: experiments.map(slot).collect(), open: BTreeSet::new(), free_memory: memory };
        Self {
            state: Mutex::new(state),
            changed: Condvar::new(),
            is_closed: Arc::default(),
            threads: threads as u64,
            largest_block,
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, slot: usize, trials: Vec<Range<u64>>) {
        let mut state = self.lock();
        state.slots[slot].left += trials.iter().map(|range| range.end - range.start).sum::<u64>();
        state.slots[slot].missing.extend(trials);
        if state.slots[slot].left > 0 {
            state.open.insert(slot);
        }
        self.changed.notify_all();
    }

    /// Sends the threads home once their blocks are done or abandoned.
    pub fn close(&self) {
        let _state = self.lock();
        self.is_closed.store(true, Ordering::Relaxed);
        self.changed.notify_all();
    }

    /// Waits for an experiment that has work and fits in the free memory, and reserves that memory.
    pub fn join(&self) -> Option<usize> {
        let mut state = self.lock();
        while !self.is_closed.load(Ordering::Relaxed) {
            if let Some(slot) = state.open.iter().copied().find(|&slot| state.slots[slot].memory <= state.free_memory) {
                state.free_memory -= state.slots[slot].memory;
                return Some(slot);
            }
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    pub fn leave(&self, slot: usize) {
        let mut state = self.lock();
        state.free_memory += state.slots[slot].memory;
        self.changed.notify_all();
    }

    /// The next trials of an experiment, given the number and the seconds of this thread's last. They may be several blocks,
    /// since an engine with many lanes idles at the end of each run.
    pub fn take(&self, index: usize, last: Option<(u64, f64)>) -> Option<Range<u64>> {
        let mut state = self.lock();
        let closed = self.is_closed.load(Ordering::Relaxed);
        let slot = &mut state.slots[index];
        if let Some((trials, seconds)) = last {
            slot.seconds = (slot.seconds * slot.timed as f64 + seconds) / (slot.timed + trials) as f64;
            slot.timed += trials;
        }
        let range = slot.missing.front_mut().filter(|_| !closed)?;
        let lasting = |seconds: f64| (seconds / slot.seconds) as u64;
        let fair = if self.threads > 1 {
            (slot.left / (2 * self.threads)).max(lasting(SHORT_BLOCK_SECONDS))
        } else {
            u64::MAX
        };
        // The guess at an untimed experiment may be far too low.
        let trusted = if slot.timed == 0 { lasting(SHORT_BLOCK_SECONDS).min(16) } else { 16 * slot.timed };
        let most = lasting(LONG_BLOCK_SECONDS).min(fair).min(trusted).min(self.largest_block).max(1);
        // They end on the grid of their size, where the next can be one block.
        let (furthest, grid) = (range.start + most, 1 << most.ilog2());
        let trials = range.start..if furthest >= range.end { range.end } else { furthest / grid * grid };
        range.start = trials.end;
        slot.left -= trials.end - trials.start;
        slot.missing.pop_front_if(|range| range.is_empty());
        if slot.left == 0 {
            state.open.remove(&index);
        }
        Some(trials)
    }

    /// The seconds of one trial of each experiment, as far as they are known.
    pub fn seconds(&self) -> Vec<f64> {
        self.lock().slots.iter().map(|slot| slot.seconds).collect()
    }
}
