//! Scoring what `train` fits: on folds, and on a test file.

use anyhow::Result;
use mercer::internal::{Assessment, CrossValidation, Predictions, Turn};
use mercer::{Examples, Model, Runtime, Task};
use mercer_report::Report;

use crate::data::{Data, Origin, TrainingSet, warn_of_unseen};
use crate::prediction::{assess, warn_of_unknown_labels};
use crate::session::Session;

pub fn cross_validate(
    validation: &CrossValidation<'_>,
    fit: &dyn Fn(Turn) -> mercer::Result<Model>,
    set: &TrainingSet,
    session: &Session,
    report: &mut Report,
) -> mercer::Result<()> {
    let found = validation.run(fit, &session.runtime("validating"))?;
    session.warn_of_each(&found.warnings);
    // A one-class model is trained without the labels that the file may have.
    let actual = match set.data.labels() {
        Some(own) if set.task == Task::Novelty => found.rows.iter().map(|&row| own[row]).collect(),
        _ => found.actual.clone(),
    };
    let assessment = match found.predicted.len() / found.rows.len() {
        _ if set.labels.is_multilabel() => found.of_labels,
        1 => Assessment::new(set.task, &found.predicted, Some(&actual)),
        targets => Assessment::of_targets(&found.predicted, &actual, targets),
    };
    if let Some(assessment) = assessment {
        report.add_validation(&found, &assessment.with_auc(found.auc));
    }
    Ok(())
}

/// What a model is scored by, on a test file's rows or on a part of them.
pub fn test_predictions(
    model: &Model,
    examples: &Examples<'_>,
    origin: &Origin,
    runtime: &Runtime,
) -> Result<Predictions> {
    let metrics = Assessment::metrics_for(model.classes());
    Ok(Predictions::new(model, examples, metrics, runtime).map_err(|error| origin.locate(error))?)
}

pub fn report_test(
    model: &Model,
    test: &Data,
    session: &Session,
    report: &mut Report,
) -> Result<()> {
    let predictions =
        test_predictions(model, &test.examples, &test.origin, &session.runtime("testing"))?;
    warn_of_unseen(model.preparation(), test, report, session)?;
    warn_of_unknown_labels(model, test, session);
    report.add_test(test.examples.len(), assess(&predictions, model, test.target.as_ref()));
    Ok(())
}
