//! Searches and diagnoses.

use std::sync::{Mutex, PoisonError};

use mercer::diagnose;
use mercer::internal::{Cell, Trials};
use mercer::select::{Metric, Split};
use mercer::{Error, Scaling};
use mercer_kernels::Job;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::kernel::Kernel;
use crate::labels::Labels;
use crate::learners::{Learner, choose};
use crate::model::Model;
use crate::runtime::Runtime;

const METRICS: [(&str, Metric); 6] = [
    ("accuracy", Metric::Accuracy),
    ("balanced_accuracy", Metric::BalancedAccuracy),
    ("f1", Metric::F1),
    ("roc_auc", Metric::Auc),
    ("r2", Metric::R2),
    ("rmse", Metric::Rmse),
];
const SCALINGS: [(&str, Scaling); 3] =
    [("none", Scaling::None), ("standard", Scaling::Standard), ("range", Scaling::Range)];

type Numbers<'py> = PyReadonlyArray1<'py, usize>;
/// (setting, fold, seconds to fit, seconds to score, scores, error)
type Record = (usize, usize, f64, f64, Vec<f64>, Option<String>);

/// The cells of a search so far, which outlast an interruption.
#[pyclass(frozen, module = "mercer._native")]
#[derive(Default)]
pub struct Cells(Mutex<Vec<Record>>);

#[pymethods]
impl Cells {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn take(&self) -> Vec<Record> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Fits each learner on each split. `scoring` is the names of metrics, or a function of the
    /// setting, the fold and the model that gives the scores.
    fn run(
        &self,
        learners: Vec<Bound<'_, Learner>>,
        rows: &Bound<'_, PyAny>,
        labels: &Labels,
        splits: Vec<(Numbers<'_>, Numbers<'_>)>,
        scoring: Bound<'_, PyAny>,
        runtime: &Runtime,
    ) -> PyResult<()> {
        let learners: Vec<mercer::Learner> =
            learners.iter().map(|learner| learner.get().0.clone()).collect();
        let split = |(train, test): &(Numbers<'_>, Numbers<'_>)| Split {
            train: train.as_array().to_vec(),
            test: test.as_array().to_vec(),
        };
        let splits: Vec<Split> = splits.iter().map(split).collect();
        let names: Vec<String> =
            if scoring.is_callable() { Vec::new() } else { scoring.extract()? };
        let metrics =
            names.iter().map(|name| choose(name, &METRICS)).collect::<PyResult<Vec<_>>>()?;
        let scoring = scoring.unbind();
        let score = |cell: &Cell<'_>| -> mercer::Result<Vec<f64>> {
            if !metrics.is_empty() {
                return metrics
                    .iter()
                    .map(|&metric| Ok(metric.merit(cell.score(metric)?)))
                    .collect();
            }
            let arguments = (cell.setting, cell.fold, Model(cell.model()?));
            Python::attach(|py| scoring.call1(py, arguments)?.extract(py))
                .map_err(|raised: PyErr| Error::Similarity(raised.into()))
        };
        let judge = |cell: Cell<'_>| {
            let started = std::time::Instant::now();
            let (scores, error) = match score(&cell) {
                Err(error) if error.ends_a_search() => return Err(error),
                Err(error) => (Vec::new(), Some(error.to_string())),
                Ok(scores) => (scores, None),
            };
            let record = (
                cell.setting,
                cell.fold,
                cell.seconds,
                started.elapsed().as_secs_f64(),
                scores,
                error,
            );
            self.0.lock().unwrap_or_else(PoisonError::into_inner).push(record);
            Ok(())
        };
        runtime.run_on(rows, |examples, runtime| {
            let trials =
                Trials { examples, labels: &labels.0, splits: &splits, scaling: Scaling::None };
            trials.check()?;
            Job::run(runtime, f64::INFINITY, |job| trials.run(&learners, job, &judge))
        })
    }
}

/// The diagnoses as JSON, and each one's section of the page. With no kernels, it picks some.
#[pyfunction]
pub fn diagnose_kernels(
    kernels: Option<Vec<Bound<'_, Kernel>>>,
    rows: &Bound<'_, PyAny>,
    labels: &Labels,
    scaling: &str,
    runtime: &Runtime,
) -> PyResult<Vec<(String, Option<String>)>> {
    let kernels: Option<Vec<_>> =
        kernels.map(|all| all.iter().map(|kernel| kernel.get().0.clone()).collect());
    let scaling = choose(scaling, &SCALINGS)?;
    runtime.run_on(rows, |examples, runtime| {
        let kernels =
            kernels.map_or_else(|| diagnose::candidates(examples, scaling, runtime), Ok)?;
        let found = diagnose::diagnose(&kernels, examples, &labels.0, scaling, runtime)?;
        let describe = |diagnosis| {
            let boundary =
                mercer_cli::html::boundary_of(diagnosis, (examples, &labels.0), scaling, runtime)?;
            Ok((serde_json::json!(diagnosis).to_string(), boundary))
        };
        found.iter().map(describe).collect()
    })
}

#[pyfunction]
pub fn looks_like_a_quantity(labels: PyReadonlyArray1<'_, f64>) -> bool {
    mercer_cli::looks_like_a_quantity(labels.as_array().to_vec())
}

/// The page of some diagnoses, from their JSON and their drawn boundaries.
#[pyfunction]
pub fn diagnosis_page(reports: Vec<(String, Option<String>)>) -> PyResult<String> {
    let parse = |(text, boundary): (String, _)| {
        serde_json::from_str(&text).map(|report| (report, boundary))
    };
    let reports: Result<Vec<_>, _> = reports.into_iter().map(parse).collect();
    let reports =
        reports.map_err(|error| pyo3::exceptions::PyValueError::new_err(error.to_string()))?;
    Ok(mercer_cli::html::diagnosis_page("Python data", &reports))
}
