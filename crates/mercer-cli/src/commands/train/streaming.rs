//! `mercer train --landmarks` on LIBSVM text, of which it holds only a chunk at a time.

use std::time::Instant;

use anyhow::Result;
use mercer::internal::Assessment;
use mercer::{LandmarkSvm, Model};
use mercer_report::Report;

use super::files::Files;
use super::learner::Choice;
use super::scoring::test_predictions;
use crate::data::{ClassWeights, Part, Purpose, Spool, Target};
use crate::prediction::{Gathered, assess};
use crate::session::Session;

const REGRESSION: &str = "--learner landmark-svr";

/// `svm` is the choice's learner.
pub fn train(
    svm: &LandmarkSvm,
    choice: &Choice,
    class_weights: Option<&ClassWeights>,
    files: Files,
    session: &Session,
) -> Result<(Model, Report)> {
    let purpose = Purpose { kernel: &choice.kernel, task: choice.task, regression: REGRESSION };
    let mut data = Spool::read(files.data.input, &purpose, None, session)?;
    if let Some(weights) = class_weights {
        weights.weigh(&mut data)?;
    }
    let test =
        files.test.map(|test| Spool::read(test.input, &purpose, Some(&data.layout), session));
    let test = test.transpose()?;

    let started = Instant::now();
    let runtime = session.fit_runtime("training", choice.work, 0);
    let model = svm.fit_source(&data, &runtime.memory(session.resources.budget_for_passes()));
    let model = model.map_err(|error| data.locate(error))?.with_schema(data.layout.schema);
    let mut report = session.report_fit(&model, data.rows, started);
    if let Some(test) = test {
        report.add_test(test.rows, measure(&model, &test, session)?);
    }
    Ok((model, report))
}

fn measure(model: &Model, test: &Spool, session: &Session) -> Result<Option<Assessment>> {
    let runtime = session.runtime("testing");
    let (mut predicted, mut actual) = (Gathered::default(), Vec::new());
    test.each(|Part { examples, labels, origin, .. }| {
        predicted.add(test_predictions(model, examples, origin, &runtime)?);
        actual.extend_from_slice(labels.unwrap_or_default());
        anyhow::Ok(())
    })?;
    Ok(predicted.0.and_then(|all| assess(&all, model, Some(&Target::of_numbers(actual)))))
}
