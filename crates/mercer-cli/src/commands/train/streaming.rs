//! `mercer train --landmarks` on LIBSVM text, of which it holds only a chunk at a time.

use std::time::Instant;

use anyhow::Result;
use mercer::internal::{Assessment, Classified, Predictions};
use mercer::{LandmarkSvm, Model};
use mercer_io::Input;
use mercer_report::Report;

use super::learner::Choice;
use crate::data::{ClassWeights, Part, Purpose, Spool, class_number};
use crate::prediction::numbers;
use crate::session::Session;

const REGRESSION: &str = "--learner landmark-svr";
/// The part of `--memory` that is left for the program, its threads and a chunk of rows.
pub const RESERVE: usize = 96 << 20;

pub fn train(
    (choice, svm): (&Choice, &LandmarkSvm),
    (data, test): (Input, Option<Input>),
    class_weights: Option<&ClassWeights>,
    session: &Session,
) -> Result<(Model, Report)> {
    let purpose = Purpose { kernel: &choice.kernel, task: choice.task, regression: REGRESSION };
    let mut data = Spool::read(data, &purpose, None, session)?;
    weigh_classes(&mut data, class_weights)?;
    let test =
        test.map(|test| Spool::read(test, &purpose, Some(&data.layout), session)).transpose()?;

    let started = Instant::now();
    let memory = session.resources.budget();
    let runtime = session.fit_runtime("training", choice.tolerance, 1);
    let model = svm.fit_source(&data, &runtime.memory(memory - RESERVE.min(memory / 2)));
    let model = model.map_err(|error| data.locate(error))?.with_schema(data.layout.schema);
    let mut report = session.report_fit(&model, data.rows, started);
    if let Some(test) = test {
        report.add_test(test.rows, measure(&model, &test, session)?);
    }
    Ok((model, report))
}

pub fn weigh_classes(rows: &mut Spool, weights: Option<&ClassWeights>) -> Result<()> {
    if let Some(weights) = weights {
        let is_balanced = matches!(weights, ClassWeights::Balanced);
        rows.weigh_classes(weights.for_classes(&rows.class_totals()?)?, is_balanced);
    }
    Ok(())
}

/// The rows pass through a chunk at a time. Their labels and predictions are kept, as AUC needs.
fn measure(model: &Model, test: &Spool, session: &Session) -> Result<Option<Assessment>> {
    let (metrics, runtime) = (Assessment::metrics_for(model.classes()), session.runtime("testing"));
    let (mut predicted, mut actual, mut scores) = (Vec::new(), Vec::new(), Vec::new());
    test.each(|Part { examples, labels, origin, .. }| {
        let predictions = Predictions::new(model, examples, metrics, &runtime)
            .map_err(|error| origin.locate(error))?;
        predicted.extend(numbers(&predictions, model, None));
        actual.extend_from_slice(labels.unwrap_or_default());
        if let Predictions::Classes(Classified { scores: Some(of_chunk), .. }) = predictions {
            scores.extend(of_chunk);
        }
        anyhow::Ok(())
    })?;
    let auc = match model.classes() {
        [first, second] => Assessment::auc(&scores, &actual, [first, second].map(class_number)),
        _ => None,
    };
    let assessment = Assessment::new(model.task(), &predicted, Some(&actual));
    Ok(assessment.map(|assessment| assessment.with_auc(auc)))
}
