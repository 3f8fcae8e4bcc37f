//! `show`.

use crate::base::error::Result;
use crate::catalog::Catalog;
use super::caller::Caller;

pub fn show(caller: &Caller, name: &str, catalog: &Catalog) -> Result<()> {
    let source = catalog.source(name)?;
    caller.write(|out| out.write_all(source.as_bytes()))
}
