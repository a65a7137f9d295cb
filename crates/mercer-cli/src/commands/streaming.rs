//! `mercer train --landmarks`, which holds only a chunk of a file at a time.

use std::time::Instant;

use anyhow::Result;
use mercer::{LandmarkSvm, Model, Task};
use mercer_io::Input;
use mercer_report::Report;

use super::learner::Choice;
use crate::data::{ClassWeights, Part, Purpose, Spool};
use crate::prediction::{Metric, Predictions, count_correct, covariance, mean_squared_error};
use crate::session::Session;

const REGRESSION: &str = "--learner landmark-svr";
/// The part of `--memory` that is left for the program, its threads and a chunk of rows.
const RESERVE: usize = 96 << 20;

pub fn train(
    (choice, svm): (&Choice, &LandmarkSvm),
    (data, test): (Input, Option<Input>),
    class_weights: Option<&ClassWeights>,
    session: &Session,
) -> Result<(Model, Report)> {
    let purpose = Purpose { kernel: &choice.kernel, task: choice.task, regression: REGRESSION };
    let mut data = Spool::read(data, &purpose, None, session)?;
    class_weights.map(|weights| data.weigh_classes(weights)).transpose()?;
    let test =
        test.map(|test| Spool::read(test, &purpose, Some(&data.layout), session)).transpose()?;

    let started = Instant::now();
    let memory = session.resources.memory.unwrap_or(1 << 30);
    let runtime = session.fit_runtime("training", choice.tolerance, 1);
    let model = svm.fit_source(&data, &runtime.memory(memory - RESERVE.min(memory / 2)));
    let mut model = model.map_err(|error| data.origin.locate(error))?;
    data.layout.record(&mut model);
    let mut report = session.report_fit(&model, data.rows, started);
    if let Some(test) = test {
        let metric = measure(&model, &test, session)?;
        Metric::add_test(Some(metric), test.rows, &mut report);
    }
    Ok((model, report))
}

fn measure(model: &Model, test: &Spool, session: &Session) -> Result<Metric> {
    let runtime = session.runtime("testing");
    let (mut correct, mut errors) = (0, 0.0);
    // The labels so far: their number, their mean, and their squares about it.
    let (mut seen, mut mean, mut squares) = (0.0, 0.0, 0.0);
    test.each(|Part { examples, labels, origin, .. }| {
        let predictions =
            Predictions::new(model, examples, &runtime).map_err(|error| origin.locate(error))?;
        let (predicted, labels) = (predictions.numbers(model, None), labels.unwrap_or_default());
        let count = labels.len() as f64;
        correct += count_correct(&predicted, labels);
        errors += count * mean_squared_error(&predicted, labels);
        let offsets = labels.iter().map(|label| label - labels[0]);
        let (shift, share) =
            (labels[0] + offsets.sum::<f64>() / count - mean, count / (seen + count));
        squares += count * covariance(labels, labels) + shift * shift * seen * share;
        (seen, mean) = (seen + count, mean + shift * share);
        anyhow::Ok(())
    })?;
    Ok(match model.task() {
        Task::Classification => Metric::Accuracy { correct, rows: test.rows },
        _ => Metric::Regression {
            r2: Some(1.0 - errors / squares).filter(|r2| r2.is_finite()),
            mean_squared_error: errors / seen,
        },
    })
}
