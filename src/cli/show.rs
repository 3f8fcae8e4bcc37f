//! `show`.

use super::output;
use crate::{Catalog, Result};

pub fn show(name: &str, catalog: &Catalog) -> Result<()> {
    let source = catalog.source(name)?;
    output::write(|out| out.write_all(source.as_bytes()))
}
