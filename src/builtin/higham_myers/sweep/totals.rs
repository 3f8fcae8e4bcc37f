//! The metrics, kept in a form that does not depend on the order of events.

use crate::experiment::Outcome;

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub limit: u64,
    /// The latest disturbance.
    pub steps: u64,
    /// An envelope is sent in every step from its birth to before its death: deaths less births, modulo 2^64.
    pub messages: u64,
    pub timeouts: u64,
    pub producers: u64,
    pub envelopes: u64,
}

impl Totals {
    /// Takes over the envelopes that are left after the prelude's `steps`, as if they were born in the next.
    pub fn take_over(&mut self, steps: u64, envelopes: u64) {
        self.envelopes = envelopes;
        self.messages = self.messages.wrapping_sub(envelopes * (steps + 1));
    }

    #[inline(always)]
    pub fn time_out(&mut self, t: u64, new_producer: bool, new_envelope: bool) {
        self.steps = self.steps.max(t);
        self.timeouts += u64::from(t <= self.limit);
        self.producers += u64::from(new_producer);
        if new_envelope {
            self.envelopes += 1;
            self.messages = self.messages.wrapping_sub(t.min(self.limit + 1));
        }
    }

    #[inline(always)]
    pub fn loss(&mut self, t: u64) {
        self.steps = self.steps.max(t);
        self.producers -= 1;
        self.envelopes -= 1;
        self.messages = self.messages.wrapping_add(t.min(self.limit + 1));
    }

    /// The envelopes that are still alive count as dying after the last step.
    pub fn outcome(self) -> Outcome {
        let steps = self.steps.min(self.limit);
        let messages = self.messages.wrapping_add(self.envelopes.wrapping_mul(steps + 1));
        Outcome::new(self.steps > self.limit, &[steps, messages, self.timeouts])
    }
}
