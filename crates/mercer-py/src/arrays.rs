//! The library's rows as NumPy's and SciPy's arrays.

use mercer::Examples;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

pub type Array<'py, T = f64> = Bound<'py, PyArray1<T>>;

/// The values, columns and row starts of a sparse matrix, in SciPy's order.
pub type Compressed<'py> = (Array<'py>, Array<'py, u32>, Array<'py, i64>);

pub fn compress<'py>(
    py: Python<'py>,
    rows: impl Iterator<Item = impl IntoIterator<Item = (u32, f64)>>,
) -> Compressed<'py> {
    let (mut entries, mut starts) = ((Vec::new(), Vec::new()), vec![0]);
    for row in rows {
        entries.extend(row);
        starts.push(entries.0.len() as i64);
    }
    let (columns, values) = entries;
    (values.into_pyarray(py), columns.into_pyarray(py), starts.into_pyarray(py))
}

pub fn sparse<'py>(py: Python<'py>, examples: &Examples<'_>) -> Compressed<'py> {
    compress(py, (0..examples.len()).filter_map(|row| examples.entries(row)))
}

/// The rows' numbers, end to end.
pub fn dense(examples: &Examples<'_>) -> mercer::Result<Vec<f64>> {
    let (rows, width) = (examples.len(), examples.width());
    let mut values = mercer_kernels::zero_matrix(rows, width)?;
    for row in 0..rows {
        for (column, value) in examples.entries(row).into_iter().flatten() {
            values[row * width + column as usize] = value;
        }
    }
    Ok(values)
}
