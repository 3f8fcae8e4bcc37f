//! The command line: arguments in, and text or events out. Nothing else in the crate prints.

mod allocator;
mod args;
mod caller;
mod commands;
mod compare;
mod dispatch;
mod exact;
mod fit;
mod flags;
mod layout;
mod list;
mod progress;
mod run;
mod signals;
mod summary;
mod sweep;
mod tail;
mod trace;
mod verify;
mod worst;

pub use allocator::Allocator;
pub use caller::Event;
pub use dispatch::{call, main, main_with};
