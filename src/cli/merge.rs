//! `merge`.

use super::{args, output::warn, program::command_line, signals, summary};
use crate::campaign::merge_until;
use crate::{Error, Result};

pub fn merge(args: args::Merge) -> Result<()> {
    let stop = signals::watch(Some(&args.output));
    let (results, is_complete) = merge_until(&args.inputs, &args.output, &command_line(), &stop)?;
    warn(results.warnings());
    let printed = summary::print(&results, args.printing);
    if args.complete && !is_complete {
        return Err(Error::Failed(
            "trials are missing, as the warnings say; the tables have those that are done".into(),
        ));
    }
    printed
}
