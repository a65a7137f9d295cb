//! `mercer train --auto`

use std::time::Instant;

use anyhow::Result;
use mercer::internal::{CrossValidation, Turn};
use mercer::{Auto, Error, Labels, Model};
use mercer_report::Report;

use super::folds::FoldOptions;
use super::scoring::{cross_validate, report_test};
use crate::data::{ClassWeights, Data, TrainingSet, describe_columns, training_labels};
use crate::interrupt;
use crate::progress::Work;
use crate::session::Session;

/// After Ctrl-C it gives the best model so far, and scores it no further.
pub fn train(
    set: &TrainingSet,
    test: Option<&Data>,
    class_weights: Option<&ClassWeights>,
    folds: &FoldOptions,
    session: &Session,
) -> Result<(Model, Report)> {
    folds.check_count(set)?;
    let scored = set.weighted_labels()?;
    let validation = folds.plan(set, &scored, session)?;
    let labels = training_labels(set, class_weights)?;
    let auto = folds.metric.map_or(Auto::new(), |metric| Auto::new().metric(metric));
    let fit = |activity: &str, labels: &Labels, later_fits: usize| {
        let runtime = session.fit_runtime(activity, Work::Automatic, later_fits);
        set.data.intake(None).fit_auto(&auto, &set.data.examples, labels, &runtime)
    };
    let locate = |error| set.data.origin.locate(error);

    let later_fits = validation.as_ref().map_or(0, CrossValidation::folds);
    let started = Instant::now();
    let first = || Ok((fit("learning", &labels, later_fits)?, interrupt::is_requested()));
    let (model, mut is_interrupted) = interrupt::forgiving(first).map_err(locate)?;
    let mut report = Report::default();
    describe_columns(&set.data, model.preparation(), &mut report, "columns", session);
    report.append(session.report_fit(&model, set.weights.len(), started));

    if let Some(validation) = validation.as_ref().filter(|_| !is_interrupted) {
        // A fold that was cut short would misjudge the model.
        let fit = |turn: Turn| {
            let model = fit(&turn.name, &labels.clone().weighted(turn.weights)?, turn.later)?;
            interrupt::check().map(|()| model)
        };
        let validate = || match cross_validate(validation, &fit, set, session, &mut report) {
            Err(Error::Interrupted) => Ok(true),
            outcome => outcome.map(|()| false),
        };
        is_interrupted = interrupt::forgiving(validate).map_err(locate)?;
    }
    if is_interrupted && (validation.is_some() || test.is_some()) {
        session.warn("after the interruption, the model is not cross-validated or tested");
    } else if let Some(test) = test {
        report_test(&model, test, session, &mut report)?;
    }
    Ok((model, report))
}
