//! The command line: arguments in, text out. Nothing else in the crate prints.

mod allocator;
mod args;
mod check;
mod commands;
mod compare;
mod dispatch;
mod dry_run;
mod exact;
mod fit;
mod list;
mod merge;
mod output;
mod program;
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
pub use dispatch::main;
