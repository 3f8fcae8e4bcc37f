//! Timers as deadlines. Most are set again and again before they are due, so setting one is a store and no more.
//!
//! Only the deadlines before a *horizon* are queued. At the horizon a scan of them all queues those before the next. The
//! horizon moves so far that between two scans there are about as many events as a scan has processors.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The deadline of a timer that is off.
const NEVER: u64 = u64::MAX;

/// A scan looks at a processor in a fraction of an event's time, so one event pays for up to so many.
const LOOKS_PER_EVENT: u64 = 4;

/// No timer is longer.
const LONGEST_SPAN: u64 = 1 << 32;

#[derive(Clone)]
pub struct Timers {
    /// The step in which each timer is due.
    deadlines: Vec<u64>,
    horizon: u64,
    /// Every deadline before the horizon, with its processor. One that has been changed since is skipped.
    near: BinaryHeap<Reverse<(u64, usize)>>,
    /// No timer is due, and no scan, before this step.
    wake: u64,
    /// The steps from the last scan to the horizon, and the trial's events up to that scan.
    span: u64,
    events: u64,
}

impl Timers {
    /// A deadline, and up to two places in the queue.
    pub const BYTES_PER_PROCESSOR: usize = 8 + 2 * 16;

    pub fn new(n: usize) -> Self {
        Self { deadlines: vec![NEVER; n], horizon: 0, near: BinaryHeap::new(), wake: 0, span: 1, events: 0 }
    }

    pub fn clear(&mut self) {
        self.deadlines.fill(NEVER);
        self.span = 1;
        self.events = 0;
        self.scan_next();
    }

    /// Brings the horizon back, so that the next step begins with a scan.
    fn scan_next(&mut self) {
        self.near.clear();
        self.horizon = 0;
        self.wake = 0;
    }

    pub fn value(&self, now: u64, i: usize) -> u32 {
        if self.deadlines[i] == NEVER { 0 } else { (self.deadlines[i] - now) as u32 }
    }

    fn are_all_off(&self) -> bool {
        self.deadlines.iter().all(|&deadline| deadline == NEVER)
    }

    #[inline(always)]
    pub fn wake(&self) -> u64 {
        self.wake
    }

    /// Sets a timer in step `t`.
    #[inline(always)]
    pub fn set(&mut self, t: u64, i: usize, timer: u32) {
        let deadline = if timer == 0 { NEVER } else { t + u64::from(timer) };
        self.deadlines[i] = deadline;
        if deadline < self.horizon {
            self.queue(deadline, i);
        }
    }

    /// What a message that arrives in step `t` does to a timer. Afterwards that is not due in this step.
    #[inline(always)]
    pub fn hear(&mut self, t: u64, i: usize, timer: Option<u32>) {
        match timer {
            Some(timer) => self.set(t, i, timer),
            None if self.deadlines[i] == t => self.set(t, i, 1),
            None => {}
        }
    }

    #[cold]
    fn queue(&mut self, deadline: u64, i: usize) {
        // A burst of events would fill the queue with deadlines that have been changed.
        if self.near.len() >= 2 * self.deadlines.len() {
            self.span = 1;
            return self.scan_next();
        }
        self.near.push(Reverse((deadline, i)));
        self.wake = self.wake.min(deadline);
    }

    /// Turns off a timer that is due in step `t`, and gives its processor. The trial has had so many `events`.
    pub fn pop_due(&mut self, t: u64, events: u64) -> Option<usize> {
        if t >= self.horizon {
            self.scan(t, events);
        }
        while let Some(&Reverse((deadline, i))) = self.near.peek() {
            let is_current = self.deadlines[i] == deadline;
            if is_current && deadline > t {
                self.wake = deadline;
                return None;
            }
            self.near.pop();
            if is_current {
                self.deadlines[i] = NEVER;
                return Some(i);
            }
        }
        self.wake = self.horizon;
        None
    }

    fn scan(&mut self, t: u64, events: u64) {
        let (n, recent) = (self.deadlines.len() as u64, events - self.events);
        if recent * LOOKS_PER_EVENT < n {
            self.span = LONGEST_SPAN.min(2 * self.span);
        } else if recent > n {
            self.span = self.span.div_ceil(2);
        }
        self.events = events;
        self.horizon = t + self.span;

        let mut near = std::mem::take(&mut self.near).into_vec();
        near.clear();
        for (i, &deadline) in self.deadlines.iter().enumerate() {
            if deadline < self.horizon {
                near.push(Reverse((deadline, i)));
            }
        }
        self.near = near.into();
    }

    /// Whether scans have found nothing for so long that no timer can be on.
    pub fn have_run_out(&self) -> bool {
        self.span == LONGEST_SPAN && self.near.is_empty() && self.are_all_off()
    }
}
