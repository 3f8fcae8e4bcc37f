//! Links and timers over numbered states, as a [`Network`].

use super::reactions::ReactionTable;
use super::simulator::{MessageSimulator, Network};
use super::trial_state::{TrialState, most_packets};
use crate::engine::simulator::{Simulator, fingerprint};
use crate::experiment::TypedSetup;
use crate::ir::{Cell, Flags, MESSAGES, RuleResult};
use crate::protocol::{Protocol, View};
use crate::random::TrialKey;
use std::sync::Arc;

/// A message under way.
#[derive(Clone, Copy, Hash)]
pub struct Packet {
    pub to: usize,
    pub message: u64,
}

/// The most memory that delays take, beyond a packet for each processor.
pub fn packet_bytes(n: usize, longest_delay: u32) -> usize {
    let most = (n * longest_delay as usize).min(most_packets(n));
    if longest_delay > 1 { most * size_of::<Packet>() } else { 0 }
}

/// The links and the timers of a protocol whose processors act only on a message or a due timer.
pub trait Links: Clone + Send + 'static {
    /// A simulator on such links, whose processors react as the table says.
    fn simulator(setup: &TypedSetup<Arc<Protocol>>, reactions: ReactionTable) -> Box<dyn Simulator> {
        let links = Self::new(setup.n, setup.scheduler.longest_delay());
        Box::new(MessageSimulator::new(setup, links, reactions))
    }

    /// Links for a ring of `n`, on which a message takes up to `longest_delay` steps.
    fn new(n: usize, longest_delay: u32) -> Self;
    /// Begins a trial, with no message and every timer off.
    fn clear(&mut self);
    /// Gives processor `i` its timer, and the message that it receives in the step after `now`, which has none yet.
    fn put(&mut self, now: u64, i: usize, timer: u32, received: Option<u64>);
    /// Takes away that message, and says whether there was one.
    fn withdraw(&mut self, now: u64, i: usize) -> bool;

    /// Makes at least one step, and goes no further than step `until` or the first that may move the trial's end.
    fn advance(&mut self, trial_state: &mut TrialState, until: u64);

    fn timer(&self, now: u64, i: usize) -> u32;
    /// Whether a message is on its way to processor `i`.
    fn expects(&self, now: u64, i: usize) -> bool;
    /// Calls `visit` with each message under way and the steps until it arrives. Those of one link come in order.
    fn each_packet(&self, now: u64, visit: &mut dyn FnMut(Packet, u64));
}

/// Processor `i` without its message.
fn processor(links: &impl Links, trial_state: &TrialState, i: usize) -> Cell {
    Cell { state: trial_state.states[i], timer: links.timer(trial_state.now.steps, i), message: None }
}

impl<L: Links> Network for L {
    type Rules = Arc<Protocol>;

    fn begin(
        &mut self,
        trial_state: &mut TrialState,
        setup: &TypedSetup<Self::Rules>,
        key: TrialKey,
    ) -> RuleResult<()> {
        self.clear();
        trial_state.states.resize(setup.n, 0);
        setup.draw(key, |i, Cell { state, timer, message }| {
            trial_state.enter(i, state);
            trial_state.totals.counts[MESSAGES] += u32::from(message.is_some());
            self.put(0, i, timer, message);
        })
    }

    fn replace(&mut self, trial_state: &mut TrialState, i: usize, Cell { state, timer, message }: Cell) {
        let now = trial_state.now.steps;
        trial_state.replace(i, state);
        trial_state.totals.counts[MESSAGES] -= u32::from(self.withdraw(now, i));
        trial_state.totals.counts[MESSAGES] += u32::from(message.is_some());
        self.put(now, i, timer, message);
    }

    fn advance(&mut self, trial_state: &mut TrialState, until: u64) {
        Links::advance(self, trial_state, until);
    }

    fn is_dead(&self, trial_state: &TrialState) -> bool {
        let is_off = |i| self.timer(trial_state.now.steps, i) == 0;
        trial_state.totals.counts[MESSAGES] == 0 && (0..trial_state.n).all(is_off)
    }

    fn holdings(&self, trial_state: &TrialState, i: usize) -> Flags {
        let (reactions, state) = (&trial_state.reactions, trial_state.states[i]);
        let own =
            reactions.flags(i, state).unwrap_or_else(|| reactions.rules.flags(&View::alone(i, state)).unwrap_or(0));
        Flags::from(self.expects(trial_state.now.steps, i)) << MESSAGES | own
    }

    /// A word has room for one message: the next that its processor receives.
    fn words(&self, trial_state: &TrialState, protocol: &Self::Rules) -> Vec<String> {
        let mut ring: Vec<Cell> = (0..trial_state.n).map(|i| processor(self, trial_state, i)).collect();
        self.each_packet(trial_state.now.steps, &mut |packet, _| {
            _ = ring[packet.to].message.get_or_insert(packet.message)
        });
        ring.into_iter().map(|cell| protocol.show(cell)).collect()
    }

    fn fingerprint(&self, trial_state: &TrialState, mut more: u64) -> u64 {
        self.each_packet(trial_state.now.steps, &mut |packet, wait| {
            more = more.wrapping_add(fingerprint(&[packet], wait))
        });
        fingerprint(&Vec::from_iter((0..trial_state.n).map(|i| processor(self, trial_state, i))), more)
    }
}
