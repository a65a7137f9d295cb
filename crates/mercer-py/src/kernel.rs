//! Kernels, and their matrices.

use mercer::Input;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::error::exception;
use crate::rows::Rows;
use crate::runtime::Runtime;
use crate::table::Table;

#[pyclass(frozen, module = "mercer._native")]
pub struct Kernel(pub mercer::Kernel);

#[pymethods]
impl Kernel {
    /// The parameters fill what the expression omits.
    #[new]
    #[pyo3(signature = (expression, gamma = None, degree = 3, coef0 = 0.0))]
    fn new(expression: &str, gamma: Option<f64>, degree: u32, coef0: f64) -> PyResult<Self> {
        let kernel = expression.parse::<mercer::Kernel>().and_then(|kernel| {
            let kernel = kernel.or_degree(degree)?.or_coef0(coef0)?;
            match gamma {
                Some(gamma) => kernel.or_gamma(gamma),
                None => Ok(kernel),
            }
        });
        kernel.map(Self).map_err(exception)
    }

    fn input(&self) -> &str {
        input(&self.0)
    }

    /// The table, with the lists that the kernel reads as numbers made vectors.
    fn with_vectors(&self, table: &Table) -> PyResult<Table> {
        self.0.with_vectors(&table.0).map(Table).map_err(exception)
    }
}

#[pyfunction]
pub fn gram<'py>(
    kernel: &Kernel,
    rows: &Bound<'py, PyAny>,
    columns: Option<&Bound<'py, PyAny>>,
    runtime: &Runtime,
) -> PyResult<Array<'py>> {
    let held = columns.map(Rows::hold).transpose()?;
    let columns = held.as_ref().map(Rows::view).transpose()?;
    let matrix = runtime.run_on(rows, |rows, runtime| match columns {
        Some(columns) => mercer::gram(&kernel.0, rows, &columns.examples()?, runtime),
        None => mercer::gram(&kernel.0, rows, rows, runtime),
    })?;
    Ok(matrix.into_pyarray(rows.py()))
}

pub fn input(kernel: &mercer::Kernel) -> &'static str {
    match kernel.input() {
        Input::Numbers => "numbers",
        Input::Strings => "strings",
        Input::Series => "series",
        Input::Matrix => "matrix",
        _ => "columns",
    }
}
