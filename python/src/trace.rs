//! A traced trial. Each method replays it, without the interpreter's lock.

use crate::convert::{columns, exception};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use ringlab::Diagram;
use std::sync::{Mutex, PoisonError};

#[pyclass(frozen)]
pub struct Trace(Mutex<ringlab::Trace>);

impl Trace {
    pub fn new(trace: ringlab::Trace) -> Self {
        Self(Mutex::new(trace))
    }

    fn with<T: Send>(
        &self,
        py: Python<'_>,
        look: impl FnOnce(&ringlab::Trace) -> ringlab::Result<T> + Send,
    ) -> PyResult<T> {
        py.detach(|| look(&self.0.lock().unwrap_or_else(PoisonError::into_inner))).map_err(exception)
    }
}

fn diagram(trace: &ringlab::Trace, follow: bool, colour: Option<&str>) -> ringlab::Result<Diagram> {
    match colour {
        Some(variable) => Diagram::coloured(trace, variable, follow),
        None if follow => Ok(Diagram::following(trace)),
        None => Ok(Diagram::of(trace)),
    }
}

#[pymethods]
impl Trace {
    fn names(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.with(py, |trace| Ok(trace.names().into_iter().map(String::from).collect()))
    }

    fn counts(&self, py: Python<'_>) -> PyResult<Vec<(String, Vec<Py<PyAny>>)>> {
        columns(py, &self.with(py, |trace| Ok(trace.counts()))?)
    }

    /// As 64-bit integers in this machine's byte order.
    fn values<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyByteArray>> {
        Ok(PyByteArray::new(py, bytemuck::cast_slice(&self.with(py, |trace| trace.values(name))?)))
    }

    fn words(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.with(py, ringlab::Trace::words)
    }

    fn png(&self, py: Python<'_>, follow: bool, colour: Option<&str>) -> PyResult<Vec<u8>> {
        self.with(py, |trace| Ok(diagram(trace, follow, colour)?.png()))
    }

    fn svg(&self, py: Python<'_>, follow: bool, colour: Option<&str>) -> PyResult<String> {
        self.with(py, |trace| Ok(diagram(trace, follow, colour)?.svg()))
    }
}
