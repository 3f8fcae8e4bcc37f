//! What carries a ring's messages and keeps its timers.

use super::letter::Packet;
use super::trial_state::TrialState;

pub trait Network: Clone + Send + 'static {
    /// Messages take up to so many steps.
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
