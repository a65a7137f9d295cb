//! A learner, built from its name and parameters.

use std::collections::BTreeMap;

use mercer::internal::{Kind, Parameters};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::exception;
use crate::kernel::Kernel;
use crate::labels::Labels;
use crate::model::Model;
use crate::parameters::{TASKS, choose, value};
use crate::prepared::intake_of;
use crate::runtime::Runtime;

#[pyclass(frozen, module = "mercer._native")]
pub struct Learner(pub mercer::Learner);

fn kind(name: &str, task: &str) -> PyResult<Kind> {
    Kind::find(name, choose(task, &TASKS)?).map_err(exception)
}

#[pymethods]
impl Learner {
    /// Parameters that are left out take their defaults.
    #[new]
    fn new(
        name: &str,
        task: &str,
        kernel: &Kernel,
        parameters: BTreeMap<String, Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let mut values = Parameters::new();
        for (name, object) in parameters {
            let refusal = || PyValueError::new_err(format!("{name} cannot be {object:?}"));
            values.insert(name.clone(), value(&object).ok_or_else(refusal)?);
        }
        let built = kind(name, task)?.build(kernel.0.clone(), &values, 1.0);
        Ok(Self(built.map_err(exception)?.learner))
    }

    #[staticmethod]
    fn parameter_names(name: &str, task: &str) -> PyResult<Vec<String>> {
        Ok(kind(name, task)?.defaults().into_keys().collect())
    }

    fn fit(&self, rows: &Bound<'_, PyAny>, labels: &Labels, runtime: &Runtime) -> PyResult<Model> {
        let intake = intake_of(rows);
        let model = runtime.run_on(rows, |rows, runtime| match &intake {
            Some(intake) => intake.fit(&self.0, rows, &labels.0, runtime),
            None => self.0.fit(rows, &labels.0, runtime),
        });
        model.map(Model)
    }

    fn partial_fit(
        &self,
        earlier: Option<&Model>,
        rows: &Bound<'_, PyAny>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> PyResult<Model> {
        let mercer::Learner::Perceptron(perceptron) = &self.0 else {
            return Err(PyValueError::new_err("only the perceptron learns batch by batch"));
        };
        let earlier = earlier.map(|model| &model.0);
        let intake = intake_of(rows);
        let model = runtime.run_on(rows, |rows, runtime| match &intake {
            Some(intake) => intake.fit_first_batch(perceptron, rows, &labels.0, runtime),
            None => perceptron.partial_fit(earlier, rows, &labels.0, runtime),
        });
        model.map(Model)
    }
}
