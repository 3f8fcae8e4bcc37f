//! The state model: guarded rules that read the neighbours' variables.

use super::{About, Counts, Dice, Model, NamedStart, Parameters, Value, configuration, left_of, right_of};
use crate::Result;
use crate::random::{Sampler, outcomes};

/// A processor and its neighbours, as they were before the step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct View<S> {
    /// The left neighbour's state.
    pub left: S,
    /// The processor's own state.
    pub me: S,
    /// The right neighbour's state; it may be used only if [`About::reach`] says so.
    pub right: S,
    /// Whether this is processor 0 of a protocol that is [`About::distinguished`].
    pub distinguished: bool,
}

impl<S: Copy> View<S> {
    /// Processor `i` of an anonymous ring.
    #[inline(always)]
    pub fn at(ring: &[S], i: usize) -> Self {
        let n = ring.len();
        Self { left: ring[left_of(i, n)], me: ring[i], right: ring[right_of(i, n)], distinguished: false }
    }
}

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
        configuration::word(state)
    }

    /// One of the [`About::adversaries`].
    fn adversary(&self, name: &str) -> Option<Box<dyn Adversary<Self::State>>> {
        let _ = name;
        None
    }

    /// The default of `--max-steps`: far beyond any trial that converges.
    fn max_steps(&self, n: u64) -> u64 {
        n.saturating_pow(3).saturating_mul(100).saturating_add(10_000)
    }

    /// A label that ring sizes share if they lie on one curve, where a protocol's constants jump with n.
    fn curve(&self) -> Option<String> {
        None
    }
}

/// A scheduler that sees the configuration, and not the coins to come.
pub trait Adversary<S>: Send + Sync {
    /// Adds a non-empty subset of `enabled` to the empty `picked`. Both are in ring order.
    fn pick(&self, ring: &[S], enabled: &[usize], picked: &mut Vec<usize>);

    /// The default of `--max-steps` under an adversary that is expected to prevent convergence.
    fn max_steps(&self) -> Option<u64> {
        None
    }
}

/// A [`SharedState`] protocol as a [`Model`].
pub(crate) struct Shared<P> {
    pub rules: P,
    pub n: usize,
}

impl<P: SharedState> Shared<P> {
    /// The bit of [`Self::flags`] that marks an enabled processor.
    pub const ENABLED: u8 = 1 << 7;

    #[inline(always)]
    pub fn view(&self, ring: &[P::State], i: usize) -> View<P::State> {
        View { distinguished: P::ABOUT.distinguished && i == 0, ..View::at(ring, i) }
    }

    /// What `p` holds, as in [`Model::holdings`], and whether it is enabled.
    #[inline(always)]
    pub fn flags(&self, p: &View<P::State>) -> u8 {
        let mut flags = u8::from(self.rules.enabled(p)) * Self::ENABLED;
        for what in 0..P::ABOUT.counts.len() {
            flags |= u8::from(self.rules.holds(what, p)) << what;
        }
        flags
    }

    /// Keeps `counts` true when one processor's flags change.
    #[inline(always)]
    pub fn recount(counts: &mut Counts, before: u8, after: u8) {
        for (what, count) in counts.iter_mut().enumerate().take(P::ABOUT.counts.len()) {
            *count = *count + u32::from(after >> what & 1) - u32::from(before >> what & 1);
        }
    }

    #[inline(always)]
    pub fn legitimate(&self, counts: &Counts) -> bool {
        self.rules.legitimate(&counts[..P::ABOUT.counts.len()])
    }

    /// Whether the milestone is reached; true if there is none.
    #[inline(always)]
    pub fn at_milestone(counts: &Counts) -> bool {
        P::ABOUT.milestone.is_none_or(|(_, what)| counts[what] == 1)
    }

    /// Every outcome of the move of `p`, with its probability.
    pub fn moves(&self, p: View<P::State>) -> Vec<(View<P::State>, f64)> {
        outcomes(|dice| {
            let mut moved = p;
            self.rules.act(&mut moved, dice);
            moved
        })
    }

    /// Every state, with its probability in the start `random`.
    pub fn all_states(&self) -> Vec<(P::State, f64)> {
        outcomes(|dice| self.rules.random_state(dice))
    }
}

impl<P: SharedState> Model for Shared<P> {
    type Cell = P::State;
    const SHARED_STATE: bool = true;
    const ABOUT: About = if P::ABOUT.smallest < 3 { P::ABOUT.smallest(3) } else { P::ABOUT };

    fn new(n: usize, parameters: &mut Parameters) -> Result<Self> {
        Ok(Self { rules: P::new(n, parameters)?, n })
    }

    #[inline(always)]
    fn n(&self) -> usize {
        self.n
    }

    fn metrics() -> Vec<&'static str> {
        ["steps", "moves", "rounds"].into_iter().chain(P::ABOUT.milestone.map(|(name, _)| name)).collect()
    }

    fn max_steps(&self) -> u64 {
        self.rules.max_steps(self.n as u64)
    }

    fn curve(&self) -> Option<String> {
        self.rules.curve()
    }

    fn states(&self) -> u64 {
        self.all_states().len() as u64
    }

    fn adversary(&self, name: &str) -> Option<Box<dyn Adversary<P::State>>> {
        self.rules.adversary(name)
    }

    #[inline(always)]
    fn random_cell(&self, dice: &mut impl Dice) -> P::State {
        self.rules.random_state(dice)
    }

    fn vary(&self, _: P::State, dice: &mut impl Dice) -> P::State {
        self.rules.random_state(dice)
    }

    fn check_start(&self, start: &NamedStart) -> Result<()> {
        self.rules.check_start(start)
    }

    #[inline(always)]
    fn draw_named(&self, start: &NamedStart, dice: &mut Sampler, mut put: impl FnMut(usize, P::State, &mut Sampler)) {
        for i in 0..self.n {
            let state = self.rules.start(start, i, dice.fresh());
            put(i, state, dice);
        }
    }

    fn holdings(&self, ring: &[P::State], i: usize) -> u8 {
        self.flags(&self.view(ring, i)) & !Self::ENABLED
    }

    fn show(&self, state: P::State) -> String {
        self.rules.show(state)
    }

    fn reader(&self) -> impl FnMut(&str) -> std::result::Result<P::State, String> {
        let words = configuration::Dictionary::new(self.all_states().into_iter().map(|(s, _)| (self.show(s), s)));
        move |word| words.look_up("state", word)
    }
}
