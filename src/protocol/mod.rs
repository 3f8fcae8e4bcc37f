//! What a protocol is: the two traits that define one, and the description that every protocol yields.
//!
//! A protocol knows nothing of engines. It implements [`SharedState`] or [`MessagePassing`], and is added to a
//! [`Catalog`](crate::Catalog).

mod about;
mod bug;
pub(crate) mod configuration;
mod description;
mod dynamic;
mod erased;
mod evented;
mod handlers;
mod message_passing;
mod model;
mod named_start;
mod numbering;
mod parameters;
mod passing;
mod planes;
mod property;
mod reactions;
mod relays;
mod ring;
mod roles;
mod rules;
mod shared;
mod shared_state;
mod start;
mod table;
mod tabled;
mod totals;
mod variable;
mod wiring;
mod words;

pub use crate::random::{Dice, Probability};
pub use about::{About, Reach, Schedulers};
pub use description::{Choice, Description};
pub use message_passing::{Event, MessagePassing};
pub use named_start::NamedStart;
pub use parameters::Parameters;
pub use ring::{Value, View, smallest_non_divisor};
pub use shared_state::{Adversary, SharedState};

pub(crate) use about::{MOST_COUNTS, MOST_METRICS};
pub(crate) use bug::{RuleError, RuleResult};
pub(crate) use dynamic::Dynamic;
pub(crate) use erased::unlisted;
pub(crate) use evented::Evented;
pub(crate) use handlers::{DISTURBS, Handlers, Post, Reaction, Timed, step_of};
pub(crate) use message_passing::{PAIR, is_a_pair};
pub(crate) use model::{MessageModel, Model, StateModel};
pub(crate) use numbering::{Codec, Number, Numbering};
pub(crate) use passing::Passing;
pub(crate) use planes::Planes;
pub(crate) use property::{Lint, Promise, Property};
pub(crate) use reactions::ReactionTable;
pub(crate) use relays::CachedReaction;
pub(crate) use ring::{left_of, right_of};
pub(crate) use roles::Roles;
pub(crate) use rules::{Position, Reader, Rules, permutation};
pub(crate) use shared::Shared;
pub(crate) use shared_state::usual_limit;
pub(crate) use start::{Start, corrupt};
pub(crate) use tabled::wiring_by_table;
pub(crate) use totals::{
    COUNTED, Condition, Counts, ENABLED, Flags, SUMMED, Shape, Tags, Total, TotalBounds, Totals, recount,
};
pub(crate) use variable::{Digit, Variable};
pub(crate) use wiring::StepCircuit;
pub(crate) use words::unknown_word;
