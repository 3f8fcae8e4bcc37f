//! What a protocol is: the two traits that define one, and the description that every protocol yields.
//!
//! A protocol knows nothing of engines. It implements [`SharedState`] or [`MessagePassing`], and is added to a
//! [`Catalog`](crate::Catalog).

mod about;
pub(crate) mod configuration;
mod description;
mod message_passing;
mod model;
mod named_start;
mod numbering;
mod parameters;
mod passing;
mod ring;
mod shared;
mod shared_state;
mod start;
mod words;

pub use crate::random::{Dice, Probability};
pub use about::{About, Reach, Schedulers};
pub use description::{Choice, Description};
pub use message_passing::{Event, MessagePassing};
pub use named_start::NamedStart;
pub use parameters::Parameters;
pub use ring::{Value, View, smallest_non_divisor};
pub use shared_state::{Adversary, SharedState};

pub(crate) use about::MOST_COUNTS;
pub(crate) use model::{Counts, ENABLED, Flags, MessageModel, Model, Shape, StateModel, recount};
pub(crate) use numbering::{Number, Numbering};
pub(crate) use passing::Passing;
pub(crate) use ring::{left_of, right_of};
pub(crate) use shared::Shared;
pub(crate) use start::{Start, corrupt};
