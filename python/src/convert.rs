//! The library's errors and tables, as Python has them.

use pyo3::prelude::*;
use pyo3::{IntoPyObjectExt, import_exception};
use ringlab::{Cell, Error, Table};

import_exception!(ringlab._errors, InputError);
import_exception!(ringlab._errors, RunError);

pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Input(message) | Error::TooLarge(message) => InputError::new_err(message),
        other => RunError::new_err(other.to_string()),
    }
}

/// Each column's name and values. A value that does not exist is NaN, as pandas reads it from a CSV file.
pub fn columns(py: Python<'_>, table: &Table) -> PyResult<Vec<(String, Vec<Py<PyAny>>)>> {
    let value = |cell: &Cell| match cell {
        Cell::Text(text) if !text.is_empty() => text.into_py_any(py),
        Cell::Whole(value) => value.into_py_any(py),
        Cell::Number(value) | Cell::Given(value) => value.into_py_any(py),
        _ => f64::NAN.into_py_any(py),
    };
    let column = |k: usize| table.rows.iter().map(|row| value(&row[k])).collect::<PyResult<_>>();
    table.columns.iter().enumerate().map(|(k, name)| Ok((name.clone(), column(k)?))).collect()
}
