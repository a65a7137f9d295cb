//! The learners on landmarks.

use mercer::{Landmarks, Loss, Mapping, Penalty};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::labels::Labels;
use crate::learners::Kernel;
use crate::model::Model;
use crate::runtime::Runtime;

#[pyclass(frozen, module = "mercer._native")]
pub struct LandmarkSvm(mercer::LandmarkSvm);

fn unknown(name: &str) -> PyErr {
    PyValueError::new_err(format!("there is no choice {name:?}"))
}

#[pymethods]
impl LandmarkSvm {
    /// A classifier, unless there is an `epsilon`.
    #[new]
    fn new(c: f64, epsilon: Option<f64>, loss: &str, probabilities: bool) -> PyResult<Self> {
        let svm = match epsilon {
            Some(epsilon) => mercer::LandmarkSvm::regressor(c, epsilon),
            None => mercer::LandmarkSvm::classifier(c),
        };
        let loss = match loss {
            "hinge" => Loss::Hinge,
            "squared_hinge" => Loss::SquaredHinge,
            "logistic" => Loss::Logistic,
            other => return Err(unknown(other)),
        };
        Ok(Self(svm.loss(loss).probabilities(probabilities)))
    }

    fn mapped(
        &self,
        kernel: &Kernel,
        count: Option<usize>,
        sampling: &str,
        mapping: &str,
    ) -> PyResult<Self> {
        let svm = self.0.clone().kernel(kernel.0.clone());
        let svm = match (count, sampling) {
            (None, _) => svm,
            (Some(count), "uniform") => svm.landmarks(Landmarks::Uniform(count)),
            (Some(count), "per_class") => svm.landmarks(Landmarks::PerClass(count)),
            (Some(count), "pivoted") => svm.landmarks(Landmarks::Pivoted(count)),
            (_, other) => return Err(unknown(other)),
        };
        Ok(Self(match mapping {
            "auto" => svm,
            "raw" => svm.mapping(Mapping::Raw),
            "span" => svm.mapping(Mapping::Span),
            "projected" => svm.mapping(Mapping::Projected),
            other => return Err(unknown(other)),
        }))
    }

    fn solving(&self, l1: bool, tolerance: f64, max_iterations: u64) -> Self {
        let svm = self.0.clone().penalty(if l1 { Penalty::L1 } else { Penalty::L2 });
        Self(svm.tolerance(tolerance).max_iterations(max_iterations))
    }

    fn fit(&self, rows: &Bound<'_, PyAny>, labels: &Labels, runtime: &Runtime) -> PyResult<Model> {
        runtime.run_on(rows, |rows, runtime| self.0.fit(rows, &labels.0, runtime)).map(Model)
    }
}
