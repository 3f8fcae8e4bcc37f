//! `merge`.

use super::args::MergeArgs;
use super::caller::Caller;
use super::summary;
use crate::base::error::{Error, Result};
use crate::campaign::merge_until;

pub fn merge(caller: &Caller, args: MergeArgs) -> Result<()> {
    caller.advise_to_resume(&args.output);
    let (results, is_complete) = merge_until(&args.inputs, &args.output, &caller.command_line(), &caller.stop)?;
    caller.warn(results.warnings());
    let printed = summary::print(caller, &results, args.printing);
    if args.complete && !is_complete {
        return Err(Error::Failed(
            "trials are missing, as the warnings say; the tables have those that are done".into(),
        ));
    }
    printed
}
