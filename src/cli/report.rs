//! `report`.

use super::args::ReportArgs;
use super::caller::Caller;
use crate::base::error::Result;
use crate::catalog::Catalog;
use crate::claims::TABLES;
use crate::report::Report;
use crate::store::Table;
use std::path::Path;

pub fn report(caller: &Caller, args: ReportArgs, catalog: &Catalog) -> Result<()> {
    let path = &args.data.path;
    let beside = || path.with_file_name(format!("{}-report", path.file_stem().unwrap_or_default().display()));
    let folder = args.output.unwrap_or_else(|| if path.is_dir() { path.clone() } else { beside() });
    let (dataset, curves) = args.data.fit(catalog)?;
    caller.warn(dataset.warnings());
    let name = name_of(path);
    let mut report = Report::new(&name, &dataset, &curves);
    // In someone else's file, a protocol's name need not mean ours.
    if path.is_dir() {
        report = report.solving(catalog)?;
    }
    for (heading, file) in TABLES.into_iter().filter(|(_, file)| path.join(file).is_file()) {
        report = report.table(heading, Table::read(&path.join(file))?);
    }
    let page = report.write(folder)?;
    caller.write(|out| writeln!(out, "{}", page.display()))
}

/// What a report of this file or folder is headed with.
pub fn name_of(path: &Path) -> String {
    let whole = path.canonicalize().unwrap_or_else(|_| path.into());
    whole.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
