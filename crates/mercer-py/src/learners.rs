//! Kernels, and what is computed or fitted with them.

use mercer::{Loss, Penalty};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::error::exception;
use crate::labels::Labels;
use crate::model::Model;
use crate::rows::Rows;
use crate::runtime::Runtime;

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
}

#[pyfunction]
pub fn gram<'py>(
    kernel: &Kernel,
    rows: &Bound<'py, PyAny>,
    columns: Option<&Bound<'py, PyAny>>,
    runtime: &Runtime,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let held = columns.map(Rows::hold).transpose()?;
    let columns = held.as_ref().map(Rows::view).transpose()?;
    let matrix = runtime.run_on(rows, |rows, runtime| match columns {
        Some(columns) => mercer::gram(&kernel.0, rows, &columns.examples()?, runtime),
        None => mercer::gram(&kernel.0, rows, rows, runtime),
    })?;
    Ok(matrix.into_pyarray(rows.py()))
}

#[pyclass(frozen, module = "mercer._native")]
pub struct Svm(mercer::Svm);

#[pymethods]
impl Svm {
    #[staticmethod]
    fn classifier(c: f64) -> Self {
        Self(mercer::Svm::classifier(c))
    }

    #[staticmethod]
    fn nu_classifier(nu: f64) -> Self {
        Self(mercer::Svm::nu_classifier(nu))
    }

    #[staticmethod]
    fn regressor(c: f64, epsilon: f64) -> Self {
        Self(mercer::Svm::regressor(c, epsilon))
    }

    #[staticmethod]
    fn nu_regressor(c: f64, nu: f64) -> Self {
        Self(mercer::Svm::nu_regressor(c, nu))
    }

    #[staticmethod]
    fn one_class(nu: f64) -> Self {
        Self(mercer::Svm::one_class(nu))
    }

    fn classifying(&self, one_against_rest: bool, probabilities: bool) -> Self {
        Self(self.0.clone().one_against_rest(one_against_rest).probabilities(probabilities))
    }

    fn solving(
        &self,
        kernel: &Kernel,
        tolerance: f64,
        max_iterations: Option<u64>,
        shrinking: bool,
    ) -> Self {
        let svm = self.0.clone().kernel(kernel.0.clone()).tolerance(tolerance);
        Self(svm.max_iterations(max_iterations.unwrap_or(u64::MAX)).shrinking(shrinking))
    }

    fn fit(&self, rows: &Bound<'_, PyAny>, labels: &Labels, runtime: &Runtime) -> PyResult<Model> {
        runtime.run_on(rows, |rows, runtime| self.0.fit(rows, &labels.0, runtime)).map(Model)
    }
}

#[pyclass(frozen, module = "mercer._native")]
pub struct LinearSvm(mercer::LinearSvm);

fn loss(squared: bool) -> Loss {
    if squared { Loss::SquaredHinge } else { Loss::Hinge }
}

#[pymethods]
impl LinearSvm {
    #[staticmethod]
    fn classifier(c: f64, squared: bool, l1: bool, crammer_singer: bool) -> Self {
        let svm = mercer::LinearSvm::classifier(c).loss(loss(squared));
        Self(svm.penalty(if l1 { Penalty::L1 } else { Penalty::L2 }).crammer_singer(crammer_singer))
    }

    #[staticmethod]
    fn regressor(c: f64, epsilon: f64, squared: bool) -> Self {
        Self(mercer::LinearSvm::regressor(c, epsilon).loss(loss(squared)))
    }

    fn solving(&self, intercept_scaling: f64, tolerance: f64, max_iterations: u64) -> Self {
        let svm = self.0.clone().intercept_scaling(intercept_scaling);
        Self(svm.tolerance(tolerance).max_iterations(max_iterations))
    }

    fn fit(&self, rows: &Bound<'_, PyAny>, labels: &Labels, runtime: &Runtime) -> PyResult<Model> {
        runtime.run_on(rows, |rows, runtime| self.0.fit(rows, &labels.0, runtime)).map(Model)
    }
}
