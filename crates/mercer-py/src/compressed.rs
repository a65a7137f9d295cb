//! Sparse rows, for SciPy.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

/// The values, columns and row starts of a sparse matrix, in SciPy's order.
pub type Compressed<'py> =
    (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<u32>>, Bound<'py, PyArray1<i64>>);

pub fn compress<'py>(
    py: Python<'py>,
    rows: impl Iterator<Item = impl IntoIterator<Item = (u32, f64)>>,
) -> Compressed<'py> {
    let (mut entries, mut starts) = ((Vec::new(), Vec::new()), vec![0]);
    for row in rows {
        entries.extend(row);
        starts.push(entries.0.len() as i64);
    }
    (entries.1.into_pyarray(py), entries.0.into_pyarray(py), starts.into_pyarray(py))
}
