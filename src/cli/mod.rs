//! The command line: arguments in, and text or events out. Nothing else in the crate prints.

mod allocator;
mod args;
mod caller;
mod check;
mod commands;
mod compare;
mod dispatch;
mod dry_run;
mod exact;
mod fit;
mod flags;
mod layout;
mod list;
mod merge;
mod progress;
mod rare;
mod report;
mod run;
mod show;
mod signals;
mod slurm;
mod summary;
mod sweep;
mod tail;
mod trace;
mod verify;
mod verify_own;
mod worst;

pub use allocator::Allocator;
pub use caller::Event;
pub use dispatch::{call, main, main_with};
