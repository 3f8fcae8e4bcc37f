//! The state model: guarded rules that read the neighbours' variables.

use super::about::About;
use super::named_start::NamedStart;
use super::numbering::default_word;
use super::parameters::Parameters;
use super::rules::{Adversary, usual_limit};
use super::topology::{Value, View};
use crate::base::error::Result;
use crate::random::Dice;

/// A protocol in the state model, on a ring of one size.
///
/// In a step the scheduler picks some enabled processors, and each of them [acts](Self::act) on the configuration
/// as it was before the step. A trial in which no processor is enabled is stuck. Four methods are required.
pub trait SharedState: Sized + Send + Sync + 'static {
    /// One processor's variables.
    type State: Value;

    /// The name and the fixed properties.
    const ABOUT: About;

    /// The protocol for a ring of `n`, or [`Error::Input`](crate::Error::Input) if there is none.
    fn new(n: usize, parameters: &mut Parameters) -> Result<Self>;

    /// A processor of the start `random`. It must be able to yield every state: that is how the states are known.
    fn random_state(&self, dice: &mut impl Dice) -> Self::State;

    /// Whether some guard of `p` is true.
    fn enabled(&self, p: &View<Self::State>) -> bool;

    /// The move of an enabled processor: changes `p.me`.
    fn act(&self, p: &mut View<Self::State>, dice: &mut impl Dice);

    /// Whether `p` holds thing number `what` of [`About::counts`]. By default an enabled processor has a token.
    fn holds(&self, what: usize, p: &View<Self::State>) -> bool {
        let _ = what;
        self.enabled(p)
    }

    /// Whether a configuration with these [`About::counts`] is legitimate. By default, when it has one token.
    fn legitimate(&self, counts: &[u32]) -> bool {
        counts[0] == 1
    }

    /// Processor `i` of one of the [`About::starts`]. Processors are drawn independently.
    fn start(&self, start: &NamedStart, i: usize, dice: &mut impl Dice) -> Self::State {
        let _ = (start, i);
        self.random_state(dice)
    }

    /// Refuses a start whose numbers do not suit this ring.
    fn check_start(&self, start: &NamedStart) -> Result<()> {
        let _ = start;
        Ok(())
    }

    /// The images of `state` under each generator of the protocol's symmetries: renamings of the states that, applied
    /// to every processor at once, change neither the rules nor the counts. They only speed up the exact solver.
    fn symmetries(&self, state: Self::State) -> Vec<Self::State> {
        let _ = state;
        Vec::new()
    }

    /// The state as one word of a start file. Different states must differ in more than letter case.
    fn show(&self, state: Self::State) -> String {
        default_word(state)
    }

    /// The inverse of [`Self::show`], in any letter case; an error lists the states, such as `0 to 9`. Without it a start file is
    /// read by showing every one, which is slow if there are millions.
    fn read_state(&self, word: &str) -> Option<std::result::Result<Self::State, String>> {
        let _ = word;
        None
    }

    /// One of the [`About::adversaries`].
    fn adversary(&self, name: &str) -> Option<Box<dyn Adversary<Self::State>>> {
        let _ = name;
        None
    }

    /// The default of `--max-steps`: far beyond any trial that converges.
    fn max_steps(&self, n: u64) -> u64 {
        usual_limit(n)
    }

    /// A label that ring sizes share if they lie on one curve, where a protocol's constants jump with n.
    fn curve(&self) -> Option<String> {
        None
    }
}
