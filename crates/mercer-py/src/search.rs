//! The fits of a search.

use std::sync::{Mutex, PoisonError};

use mercer::internal::{Cell, Trials};
use mercer::select::{Metric, Split};
use mercer::{Error, Scaling};
use mercer_kernels::Job;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::labels::Labels;
use crate::learners::Learner;
use crate::model::Model;
use crate::parameters::choose;
use crate::prepared::intake_of;
use crate::runtime::Runtime;

const METRICS: [(&str, Metric); 8] = [
    ("accuracy", Metric::Accuracy),
    ("balanced_accuracy", Metric::BalancedAccuracy),
    ("f1", Metric::F1),
    ("f1_micro", Metric::MicroF1),
    ("roc_auc", Metric::Auc),
    ("r2", Metric::R2),
    ("rmse", Metric::Rmse),
    ("mae", Metric::Mae),
];

type Numbers<'py> = PyReadonlyArray1<'py, usize>;
/// (setting, fold, seconds to fit, seconds to score, scores, error, warning)
type Record = (usize, usize, f64, f64, Vec<f64>, Option<String>, Option<String>);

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
        let (scoring, intake) = (scoring.unbind(), intake_of(rows));
        let scaling = intake.as_ref().and_then(|intake| intake.scaling).unwrap_or(Scaling::None);
        let score = |cell: &Cell<'_>| -> mercer::Result<Vec<f64>> {
            if !metrics.is_empty() {
                return metrics
                    .iter()
                    .map(|&metric| Ok(metric.merit(cell.score(metric)?)))
                    .collect();
            }
            let model = match &intake {
                Some(intake) => cell.model()?.with_schema(intake.schema.clone()),
                None => cell.model()?,
            };
            let arguments = (cell.setting, cell.fold, Model(model));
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
                cell.warning(),
            );
            self.0.lock().unwrap_or_else(PoisonError::into_inner).push(record);
            Ok(())
        };
        runtime.run_on(rows, |examples, runtime| {
            let trials = Trials { examples, labels: &labels.0, splits: &splits, scaling };
            trials.check()?;
            Job::run(runtime, f64::INFINITY, |job| trials.run(&learners, job, &judge))
        })
    }
}
