//! The metrics, kept in a form that does not depend on the order of events.

use crate::experiment::Outcome;

#[derive(Clone, Copy, Default)]
pub struct Counters {
    pub limit: u64,
    /// Whether a ring without producers and envelopes stays so.
    pub is_mortal: bool,
    /// The latest disturbance.
    pub steps: u64,
    /// An envelope is sent in every step from its birth to before its death: deaths less births, modulo 2^64.
    pub messages: u64,
    pub timeouts: u64,
    /// The disturbances after the limit.
    pub late: u64,
    pub producers: u64,
    pub envelopes: u64,
}

impl Counters {
    /// Takes over the envelopes that are left after the prelude's `steps`, as if they were born in the next.
    pub fn take_over(&mut self, steps: u64, envelopes: u64) {
        self.envelopes = envelopes;
        self.messages = self.messages.wrapping_sub(envelopes * (steps + 1));
    }

    #[inline(always)]
    pub fn time_out(&mut self, t: u64, new_producer: bool, new_envelope: bool) {
        self.steps = self.steps.max(t);
        self.timeouts += u64::from(t <= self.limit);
        self.late += u64::from(t > self.limit);
        self.producers += u64::from(new_producer);
        if new_envelope {
            self.envelopes += 1;
            self.messages = self.messages.wrapping_sub(t.min(self.limit + 1));
        }
    }

    #[inline(always)]
    pub fn loss(&mut self, t: u64) {
        self.steps = self.steps.max(t);
        self.late += u64::from(t > self.limit);
        self.producers -= 1;
        self.envelopes -= 1;
        self.messages = self.messages.wrapping_add(t.min(self.limit + 1));
    }

    /// The envelopes that are still alive count as dying after the last step.
    pub fn outcome(self) -> Outcome {
        let steps = self.steps.min(self.limit);
        let messages = self.messages.wrapping_add(self.envelopes.wrapping_mul(steps + 1));
        let is_extinct = self.producers == 0 && self.envelopes == 0 && self.is_mortal;
        let values = [if is_extinct { self.limit } else { steps }, messages, self.timeouts];
        // A lone pair is followed past the limit, to see whether it is legitimate, and so is its end.
        Outcome { stuck: is_extinct && self.late <= 1, ..Outcome::new(is_extinct || self.late > 0, &values) }
    }
}
