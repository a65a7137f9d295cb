//! Strings, series and tables, which are copied where arrays are borrowed.

use mercer::internal::cluster;
use mercer::internal::data::Values;
use mercer::{Column, ColumnKind, Error, Examples};
use mercer_kernels::examples::{Cells, Series, Shape};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arrays::sparse;
use crate::columns;
use crate::error::exception;

/// The cells as they are: no word marks a missing value, and text spells no number.
fn as_given(values: Values) -> mercer::Result<Column> {
    match values {
        Values::Numbers(numbers) | Values::Rounded(numbers, _) | Values::Dates(numbers) => {
            Column::numbers(numbers)
        }
        Values::Text(all) | Values::Names(all) | Values::Mixed(all, _) => {
            Column::strings(all.iter())
        }
        Values::Series(all) => Column::series(all),
        Values::Arrays(all, shapes) => {
            let shape = |(width, is_by_steps)| Shape { is_by_steps, ..Shape::of_array(width) };
            Ok(Cells::Series(Series::new(all.iter().zip(shapes.into_iter().map(shape)))?).into())
        }
        Values::Unreadable(kind) => Err(Error::Data(format!("it holds {kind}"))),
    }
}

#[pyclass(frozen, module = "mercer._native")]
pub struct Table(pub Examples<'static>);

#[pymethods]
impl Table {
    /// With no names, it is a plain list.
    #[new]
    fn new(names: Vec<String>, columns: Vec<columns::Cells<'_>>) -> PyResult<Self> {
        let column = |(place, given): (usize, Values)| {
            as_given(given).map_err(|error| match names.get(place) {
                Some(name) => PyValueError::new_err(format!("column {name:?}, {error}")),
                None => exception(error),
            })
        };
        let columns = columns::values(columns)?
            .into_iter()
            .enumerate()
            .map(column)
            .collect::<PyResult<_>>()?;
        let table = mercer_kernels::examples::Table::new(names, columns).map_err(exception)?;
        Ok(Self(table.into()))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    /// Whether it has only lists that look like vectors rather than series.
    fn holds_vectors(&self) -> bool {
        self.0
            .as_table()
            .is_some_and(|table| table.columns().iter().all(mercer::internal::holds_vectors))
    }

    #[staticmethod]
    fn from_bytes(bytes: &[u8]) -> PyResult<Self> {
        cluster::decode(bytes).map(Self).map_err(exception)
    }

    /// So that a worker can spill or hand over a partition.
    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        let bytes = py.detach(|| cluster::encode(&self.0)).map_err(exception)?;
        Ok((py.get_type::<Self>().getattr("from_bytes")?, (PyBytes::new(py, &bytes),)))
    }
}

/// The names, and each column as an array, a list, or the parts of a sparse matrix with its width.
pub type Contents = (Vec<String>, Vec<Py<PyAny>>);

/// `None` unless the examples are a table.
pub fn contents(py: Python<'_>, examples: Option<&Examples<'_>>) -> PyResult<Option<Contents>> {
    let Some(table) = examples.and_then(Examples::as_table) else { return Ok(None) };
    let column = |column: &Column| match column.cells() {
        Cells::Numbers(values) => PyArray1::from_slice(py, values).into_py_any(py),
        Cells::Strings(all) => all.iter().collect::<Vec<_>>().into_py_any(py),
        Cells::Series(all) => {
            let array = |(values, shape): (&[f64], Shape)| {
                let (flat, width) = (PyArray1::from_slice(py, values), shape.width as usize);
                match shape {
                    Shape::FLAT => flat.into_py_any(py),
                    _ => flat.reshape([values.len() / width, width])?.into_py_any(py),
                }
            };
            all.cells().map(array).collect::<PyResult<Vec<_>>>()?.into_py_any(py)
        }
        Cells::Vectors(vectors) if !vectors.is_sparse() => {
            let values = column.lists().map_or(Vec::new(), |lists| lists.values().clone());
            PyArray1::from_vec(py, values)
                .reshape([vectors.len(), vectors.width()])?
                .into_py_any(py)
        }
        Cells::Vectors(vectors) => {
            (sparse(py, &Examples::from(vectors.clone())), vectors.width()).into_py_any(py)
        }
    };
    let columns = table.columns().iter().map(column).collect::<PyResult<_>>()?;
    Ok(Some((table.names().to_vec(), columns)))
}

/// Each column's name, and whether it should hold strings.
pub fn needs(columns: Vec<(&str, ColumnKind)>) -> Vec<(&str, bool)> {
    columns.into_iter().map(|(name, kind)| (name, kind == ColumnKind::Strings)).collect()
}
