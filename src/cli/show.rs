//! `show`.

use super::caller::Caller;
use crate::base::error::Result;
use crate::catalog::Catalog;

pub fn show(caller: &Caller, name: &str, catalog: &Catalog) -> Result<()> {
    let source = catalog.source(name)?;
    caller.write(|out| out.write_all(source.as_bytes()))
}
