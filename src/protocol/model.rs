//! A protocol on a ring of one size, as the engines and the solver see it. Nothing here need be known at compile time.

use super::{Adversary, Description, Dice, Event, MOST_COUNTS, NamedStart, Reach, Value, View};
use crate::Result;
use crate::random::Sampler;

/// How many of each counted thing a configuration has; then zeros.
pub type Counts = [u32; MOST_COUNTS];

/// Bit `k` says whether a processor holds the `k`th thing that is counted.
pub type Flags = u16;

/// The bit of [`StateModel::flags`] that marks an enabled processor.
pub const ENABLED: Flags = 1 << MOST_COUNTS;

/// Keeps some counts true when one processor's flags change.
#[inline(always)]
pub fn recount(counts: &mut [u32], before: Flags, after: Flags) {
    for (what, count) in counts.iter_mut().enumerate() {
        *count = *count + u32::from(after >> what & 1) - u32::from(before >> what & 1);
    }
}

/// What both models have. A configuration is a slice of cells.
pub trait Model: Sized + Send + Sync + 'static {
    /// What a configuration has for each processor.
    type Cell: Value;

    fn description(&self) -> &Description;
    fn n(&self) -> usize;
    fn max_steps(&self) -> u64;
    /// A label that ring sizes share if they lie on one curve.
    fn curve(&self) -> Option<String> {
        None
    }
    /// How many states a processor has.
    fn states(&self) -> u64;
    fn adversary(&self, _name: &str) -> Option<Box<dyn Adversary<Self::Cell>>> {
        None
    }
    fn random_cell(&self, dice: &mut impl Dice) -> Self::Cell;
    /// A cell that differs from the given one in one part, drawn anew.
    fn vary(&self, _: Self::Cell, dice: &mut impl Dice) -> Self::Cell {
        self.random_cell(dice)
    }
    fn check_start(&self, start: &NamedStart) -> Result<()>;
    /// Hands the cells of a named start to `put`, from processor 0 on. `put` may draw too.
    fn draw_named(&self, start: &NamedStart, dice: &mut Sampler, put: impl FnMut(usize, Self::Cell, &mut Sampler));
    fn holdings(&self, ring: &[Self::Cell], i: usize) -> Flags;
    /// Whether the protocol is defined on this configuration.
    fn admits(&self, ring: &[Self::Cell]) -> bool {
        !self.description().needs_a_token || (0..ring.len()).any(|i| self.holdings(ring, i) & 1 == 1)
    }
    fn show(&self, cell: Self::Cell) -> String;
    /// The inverse of `show`, in any letter case. An error says what the values are.
    fn reader(&self) -> impl FnMut(&str) -> std::result::Result<Self::Cell, String>;
}

/// What the inner loops of the state model ask at every step. For a compiled protocol it folds to constants.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub reach: Reach,
    pub distinguished: bool,
    /// How many things are counted.
    pub counts: usize,
    /// The count of each milestone.
    pub milestones: &'a [usize],
}

/// The state model. [`SharedState`](super::SharedState) explains the methods.
pub trait StateModel: Model {
    fn shape(&self) -> Shape<'_>;
    /// What `p` holds, and whether it is [`ENABLED`].
    fn flags(&self, p: &View<Self::Cell>) -> Flags;
    fn act(&self, p: &mut View<Self::Cell>, dice: &mut impl Dice);
    fn legitimate(&self, counts: &Counts) -> bool;
    fn start(&self, start: &NamedStart, i: usize, dice: &mut impl Dice) -> Self::Cell;
    fn symmetries(&self, _: Self::Cell) -> Vec<Self::Cell> {
        Vec::new()
    }

    #[inline(always)]
    fn view(&self, ring: &[Self::Cell], i: usize) -> View<Self::Cell> {
        View { distinguished: self.shape().distinguished && i == 0, ..View::at(ring, i) }
    }

    #[inline(always)]
    fn recount(&self, counts: &mut Counts, before: Flags, after: Flags) {
        recount(&mut counts[..self.shape().counts], before, after);
    }
}

/// The message-passing model, whose cell is a state with the message that it is about to receive.
/// [`MessagePassing`](super::MessagePassing) explains the methods.
pub trait MessageModel: Model<Cell = (<Self as MessageModel>::State, Option<<Self as MessageModel>::Message>)> {
    type State: Value;
    type Message: Value;

    fn random_state(&self, dice: &mut impl Dice) -> Self::State;
    fn random_message(&self, dice: &mut impl Dice) -> Option<Self::Message>;
    fn step(&self, cell: Self::Cell, dice: &mut impl Dice) -> (Self::State, Option<Self::Message>, Event);
    fn is_leader(&self, state: Self::State) -> bool;
    fn quiet_steps(&self) -> u64;
    fn stuck(&self, leaders: u32, messages: u32) -> bool;
    fn inert(&self, leaders: u32, messages: u32) -> bool;
    /// A processor of a named start, and what it has just *sent*.
    fn start(&self, start: &NamedStart, i: usize, dice: &mut impl Dice) -> (Self::State, Option<Self::Message>);
}
