//! `report`.

use super::args::{self, Data};
use super::output::{self, warn};
use crate::report::{self, Contents};
use crate::store::Table;
use crate::{Catalog, Result};
use std::path::{Path, PathBuf};

pub fn report(args: args::Report, catalog: &Catalog) -> Result<()> {
    let path = &args.data.path;
    let beside = || path.with_file_name(format!("{}-report", path.file_stem().unwrap_or_default().display()));
    let folder = args.output.unwrap_or_else(|| if path.is_dir() { path.clone() } else { beside() });
    let page = write(&args.data, &folder, catalog)?;
    output::write(|out| writeln!(out, "{}", page.display()))
}

/// Writes the report of some data in `folder`, and gives the page's path.
pub fn write(data: &Data, folder: &Path, catalog: &Catalog) -> Result<PathBuf> {
    let (path, (dataset, curves)) = (&data.path, data.fit(catalog)?);
    warn(dataset.warnings());
    let beside = [("Protocols compared", "protocols.csv"), ("Claims", "claims.csv")]
        .map(|(heading, file)| (heading, path.join(file)));
    let tables =
        beside.iter().filter(|(_, file)| file.is_file()).map(|(heading, file)| Ok((*heading, Table::read(file)?)));
    let whole = path.canonicalize().unwrap_or_else(|_| path.clone());
    let name = whole.file_name().unwrap_or_default().to_string_lossy();
    report::write(
        &Contents { name: &name, dataset: &dataset, curves: &curves, tables: tables.collect::<Result<_>>()? },
        folder,
    )
}
