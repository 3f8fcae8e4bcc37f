//! `merge`.

use super::{args, output::warn, program::command_line, signals, summary};
use crate::Result;
use crate::campaign::merge_until;

pub fn merge(args: args::Merge) -> Result<()> {
    let results = merge_until(&args.inputs, &args.output, &command_line(), &signals::watch(Some(&args.output)))?;
    warn(results.warnings());
    summary::print(&results, args.printing)
}
