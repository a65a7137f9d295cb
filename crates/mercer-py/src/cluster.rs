//! Both ends of a fit on a cluster. Python carries the messages between them.

use std::sync::{Mutex, PoisonError};

use mercer::internal::cluster;
use mercer::{Chunk, Error};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use crate::error::exception;
use crate::features::Features;
use crate::labels::Labels;
use crate::learners::Learner;
use crate::map::FeatureMap;
use crate::model::Model;
use crate::runtime::Runtime;

#[pyclass(frozen, module = "mercer._native")]
pub struct Cluster {
    carrier: Py<PyAny>,
    rows: usize,
}

#[pymethods]
impl Cluster {
    /// The carrier has the methods `share(landmarks)`, `ask(question)` and `poll()`, which waits a
    /// moment and gives the answer or `None`.
    #[new]
    fn new(carrier: Py<PyAny>, rows: usize) -> Self {
        Self { carrier, rows }
    }

    fn fit(&self, py: Python<'_>, learner: &Learner, runtime: &Runtime) -> PyResult<Model> {
        let mercer::Learner::Landmark(svm) = &learner.0 else {
            return Err(PyValueError::new_err("only landmark learners are fitted on a cluster"));
        };
        runtime.run(py, |runtime| cluster::fit(svm, self, runtime)).map(Model)
    }

    fn fit_map(
        &self,
        py: Python<'_>,
        features: &Features,
        runtime: &Runtime,
    ) -> PyResult<FeatureMap> {
        runtime.run(py, |runtime| cluster::fit_map(&features.0, self, runtime)).map(FeatureMap)
    }
}

impl Cluster {
    fn send(&self, method: &str, message: &[u8]) -> mercer::Result<()> {
        call(|py| self.carrier.call_method1(py, method, (PyBytes::new(py, message),)).map(drop))
    }
}

/// What Python raises passes through the fit unchanged.
fn call<R>(task: impl FnOnce(Python<'_>) -> PyResult<R>) -> mercer::Result<R> {
    Python::attach(task).map_err(|raised| Error::Similarity(raised.into()))
}

impl cluster::Cluster for Cluster {
    fn rows(&self) -> usize {
        self.rows
    }

    fn share(&self, landmarks: &[u8]) -> mercer::Result<()> {
        self.send("share", landmarks)
    }

    fn ask(
        &self,
        question: &[u8],
        check: &dyn Fn() -> mercer::Result<()>,
    ) -> mercer::Result<Vec<u8>> {
        self.send("ask", question)?;
        loop {
            let answer: Option<PyBackedBytes> =
                call(|py| Ok(self.carrier.call_method0(py, "poll")?.extract(py)?))?;
            check()?;
            if let Some(answer) = answer {
                return Ok(answer.to_vec());
            }
        }
    }
}

#[pyclass(frozen, module = "mercer._native")]
pub struct Partition(Mutex<cluster::Partition>);

#[pymethods]
impl Partition {
    #[new]
    fn new(landmarks: Option<&[u8]>) -> PyResult<Self> {
        let partition = landmarks.map(cluster::Partition::with_landmarks).transpose();
        Ok(Self(partition.map_err(exception)?.unwrap_or_default().into()))
    }

    fn answer<'py>(
        &self,
        question: &[u8],
        rows: &Bound<'py, PyAny>,
        first_row: usize,
        labels: &Labels,
        runtime: &Runtime,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let answer = runtime.run_on(rows, |rows, runtime| {
            let chunk = Chunk::new(first_row, rows).labelled(&labels.0)?;
            self.0.lock().unwrap_or_else(PoisonError::into_inner).answer(question, &chunk, runtime)
        })?;
        Ok(PyBytes::new(rows.py(), &answer))
    }
}

#[pyfunction]
pub fn merge_answers<'py>(
    py: Python<'py>,
    first: &[u8],
    later: Vec<PyBackedBytes>,
) -> PyResult<Bound<'py, PyBytes>> {
    let later: Vec<&[u8]> = later.iter().map(|answer| &**answer).collect();
    let merged = py.detach(|| cluster::merge(first, &later)).map_err(exception)?;
    Ok(PyBytes::new(py, &merged))
}
