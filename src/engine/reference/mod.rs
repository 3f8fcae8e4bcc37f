//! `reference`: the papers' pseudocode over an array of structs, for any protocol.

mod message_passing;
mod shared_state;

pub use message_passing::PassingWalk;
pub use shared_state::Reference;
