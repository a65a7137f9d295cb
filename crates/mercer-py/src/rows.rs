//! Python's arrays and functions as [`Examples`].

use mercer::{Examples, Similarity, SimilarityError};
use numpy::{
    Element, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::prepared::Prepared;
use crate::table::Table;

/// Holds the caller's objects for the length of a call.
pub enum Rows<'py> {
    Dense(PyReadonlyArray2<'py, f64>),
    DenseSingle(PyReadonlyArray2<'py, f32>),
    Sparse {
        starts: PyReadonlyArray1<'py, usize>,
        columns: PyReadonlyArray1<'py, u32>,
        values: PyReadonlyArray1<'py, f64>,
        width: usize,
    },
    Compared(Blocks),
    Table(Examples<'static>),
}

/// The contents of [`Rows`], which can be read without the interpreter.
#[derive(Clone, Copy)]
pub enum View<'a> {
    Dense { values: &'a [f64], width: usize },
    DenseSingle { values: &'a [f32], width: usize },
    Sparse { starts: &'a [usize], columns: &'a [u32], values: &'a [f64], width: usize },
    Compared(&'a Blocks),
    Table(&'a Examples<'static>),
}

impl<'py> Rows<'py> {
    /// From a matrix, a table, [`Prepared`] rows, `(starts, columns, values, width)` or
    /// `(block function, rows, columns)`.
    pub fn hold(rows: &Bound<'py, PyAny>) -> PyResult<Self> {
        if let Ok(matrix) = rows.cast::<PyArray2<f64>>() {
            Ok(Self::Dense(matrix.try_readonly()?))
        } else if let Ok(matrix) = rows.cast::<PyArray2<f32>>() {
            Ok(Self::DenseSingle(matrix.try_readonly()?))
        } else if let Ok(prepared) = rows.cast::<Prepared>() {
            Self::hold(prepared.get().rows.bind(rows.py()))
        } else if let Ok(table) = rows.cast::<Table>() {
            Ok(Self::Table(table.get().0.clone()))
        } else if rows.cast::<PyTuple>()?.len() == 4 {
            let (starts, columns, values, width) = rows.extract()?;
            Ok(Self::Sparse { starts, columns, values, width })
        } else {
            let (function, len, width): (_, u32, u32) = rows.extract()?;
            let (rows, columns) = ((0..len).collect(), (0..width).collect());
            Ok(Self::Compared(Blocks { function, rows, columns }))
        }
    }

    pub fn view(&self) -> PyResult<View<'_>> {
        Ok(match self {
            Self::Dense(matrix) => {
                View::Dense { values: row_by_row(matrix)?, width: matrix.shape()[1] }
            }
            Self::DenseSingle(matrix) => {
                View::DenseSingle { values: row_by_row(matrix)?, width: matrix.shape()[1] }
            }
            Self::Sparse { starts, columns, values, width } => View::Sparse {
                starts: starts.as_slice()?,
                columns: columns.as_slice()?,
                values: values.as_slice()?,
                width: *width,
            },
            Self::Compared(blocks) => View::Compared(blocks),
            Self::Table(table) => View::Table(table),
        })
    }
}

fn row_by_row<'a, T: Element>(matrix: &'a PyReadonlyArray2<'_, T>) -> PyResult<&'a [T]> {
    // `as_slice` takes Fortran order too.
    match matrix.is_c_contiguous() {
        true => Ok(matrix.as_slice()?),
        false => Err(PyValueError::new_err("the matrix must be in C order")),
    }
}

impl<'a> View<'a> {
    pub fn examples(self) -> mercer::Result<Examples<'a>> {
        match self {
            Self::Dense { values, width } => Examples::dense(values, width),
            Self::DenseSingle { values, width } => Examples::dense_f32(values, width),
            Self::Sparse { starts, columns, values, width } => {
                Examples::sparse(starts, columns, values, width)
            }
            Self::Compared(blocks) => Ok(Examples::compared(blocks, &blocks.rows, &blocks.columns)),
            Self::Table(table) => Ok(table.clone()),
        }
    }

    pub fn calls_python(self) -> bool {
        matches!(self, Self::Compared(_))
    }
}

/// A Python function from row and column numbers to that block of a matrix.
pub struct Blocks {
    function: Py<PyAny>,
    rows: Vec<u32>,
    columns: Vec<u32>,
}

impl Similarity<u32> for Blocks {
    fn compare(&self, row: &u32, column: &u32) -> f64 {
        let mut value = [0.0];
        self.compare_block(&[row], &[column], &mut value).map_or(f64::NAN, |()| value[0])
    }

    fn compare_block(
        &self,
        rows: &[&u32],
        columns: &[&u32],
        out: &mut [f64],
    ) -> Result<(), SimilarityError> {
        let filled = Python::attach(|py| {
            let numbers = |of: &[&u32]| PyArray1::from_iter(py, of.iter().map(|&&at| at as isize));
            let block = self.function.bind(py).call1((numbers(rows), numbers(columns)))?;
            let block: PyReadonlyArray2<'_, f64> = block.extract()?;
            if block.shape() != [rows.len(), columns.len()] {
                return Err(PyValueError::new_err("the block has the wrong shape"));
            }
            out.copy_from_slice(row_by_row(&block)?);
            Ok(())
        });
        Ok(filled?)
    }
}
