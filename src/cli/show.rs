//! `show`.

use super::caller::Caller;
use crate::{Catalog, Result};

pub fn show(caller: &Caller, name: &str, catalog: &Catalog) -> Result<()> {
    let source = catalog.source(name)?;
    caller.write(|out| out.write_all(source.as_bytes()))
}
