//! What the Python package needs of the library: a command on a thread of its own, and a trace as plain data.

mod call;
mod convert;
mod trace;

use pyo3::prelude::*;
use std::ffi::OsString;

#[global_allocator]
static ALLOCATOR: ringlab::cli::Allocator = ringlab::cli::Allocator;

/// Runs the command line, and gives its exit status.
#[pyfunction]
fn main(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| ringlab::cli::main_with(words, ringlab::Catalog::default()))
}

/// The name of the protocol in a ring file's text.
#[pyfunction]
fn name_of(text: &str) -> PyResult<String> {
    let catalog = ringlab::Catalog::default().with_ring(text).map_err(convert::exception)?;
    Ok(catalog.protocols().last().expect("it was just added").name.clone())
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(name_of, module)?)?;
    module.add_class::<call::Call>()?;
    module.add_class::<trace::Trace>()
}
