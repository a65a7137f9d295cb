//! What only a Gaussian process has: a prior, a spread and a likelihood.

use mercer::internal::process;
use mercer::{Examples, Posterior};
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::error::exception;
use crate::learners::Learner;
use crate::model::Model;
use crate::rows::Rows;
use crate::runtime::Runtime;

#[pyclass(frozen, module = "mercer._native")]
pub struct Process(mercer::Model);

/// Native rows, and for a precomputed kernel perhaps the square matrix among them.
type NewRows<'py> = (Bound<'py, PyAny>, Option<Bound<'py, PyAny>>);

impl Process {
    fn ask<'py>(
        &self,
        (rows, among): NewRows<'py>,
        runtime: &Runtime,
        question: impl FnOnce(Posterior<'_>, &mercer::Runtime) -> mercer::Result<Vec<f64>> + Send,
    ) -> PyResult<Array<'py>> {
        let held = among.as_ref().map(Rows::hold).transpose()?;
        let among = held.as_ref().map(Rows::view).transpose()?;
        let answer = runtime.run_on(&rows, |rows, runtime| {
            let posterior = self.0.posterior(rows)?;
            match &among {
                Some(among) => question(posterior.among(&among.examples()?), runtime),
                None => question(posterior, runtime),
            }
        })?;
        Ok(answer.into_pyarray(rows.py()))
    }
}

#[pymethods]
impl Process {
    #[new]
    fn new(model: &Model) -> Self {
        Self(model.0.clone())
    }

    #[staticmethod]
    fn prior(
        learner: &Learner,
        rows: &Bound<'_, PyAny>,
        targets: usize,
        runtime: &Runtime,
    ) -> PyResult<Model> {
        let mercer::Learner::Gaussian(learner) = &learner.0 else {
            return Err(PyValueError::new_err("only a Gaussian process has a prior"));
        };
        runtime.run_on(rows, |rows, runtime| learner.prior(rows, targets, runtime)).map(Model)
    }

    fn summary(&self) -> PyResult<String> {
        process::summary(&self.0).map_err(exception)
    }

    fn targets<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        Ok(PyArray1::from_slice(py, process::targets(&self.0).map_err(exception)?))
    }

    fn factor<'py>(&self, py: Python<'py>, runtime: &Runtime) -> PyResult<Array<'py>> {
        Ok(runtime.run(py, |runtime| process::factor(&self.0, runtime))?.into_pyarray(py))
    }

    fn log_likelihood(&self) -> Option<f64> {
        self.0.log_marginal_likelihood()
    }

    fn log_likelihood_at(
        &self,
        py: Python<'_>,
        theta: Vec<f64>,
        with_gradient: bool,
        matrix: Option<&Bound<'_, PyAny>>,
        runtime: &Runtime,
    ) -> PyResult<Option<(f64, Vec<f64>)>> {
        let evaluate = |matrix: Option<&Examples<'_>>, runtime: &mercer::Runtime| {
            process::log_likelihood(&self.0, &theta, with_gradient, matrix, runtime)
        };
        match matrix {
            Some(matrix) => {
                runtime.run_on(matrix, |matrix, runtime| evaluate(Some(matrix), runtime))
            }
            None => runtime.run(py, |runtime| evaluate(None, runtime)),
        }
    }

    fn deviations<'py>(&self, rows: NewRows<'py>, runtime: &Runtime) -> PyResult<Array<'py>> {
        self.ask(rows, runtime, |posterior, runtime| posterior.deviations(runtime))
    }

    fn covariances<'py>(&self, rows: NewRows<'py>, runtime: &Runtime) -> PyResult<Array<'py>> {
        self.ask(rows, runtime, |posterior, runtime| posterior.covariances(runtime))
    }

    fn intervals<'py>(
        &self,
        rows: NewRows<'py>,
        level: f64,
        runtime: &Runtime,
    ) -> PyResult<Array<'py>> {
        self.ask(rows, runtime, |posterior, runtime| {
            Ok(posterior.intervals(level, runtime)?.into_flattened())
        })
    }

    fn sample<'py>(
        &self,
        rows: NewRows<'py>,
        count: usize,
        runtime: &Runtime,
    ) -> PyResult<Array<'py>> {
        self.ask(rows, runtime, |posterior, runtime| posterior.sample(count, runtime))
    }
}
