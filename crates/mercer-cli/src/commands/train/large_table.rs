//! `mercer train --landmarks` on a table that need not fit in memory.

use std::time::Instant;

use anyhow::Result;
use mercer::internal::{Assessment, Predictions};
use mercer::{Model, Task};
use mercer_report::Report;
use serde_json::Value;

use super::learner::LearnerOptions;
use super::scoring::report_test;
use super::streaming::{RESERVE, weigh_classes};
use crate::data::{
    Data, DataFile, LargeRows, LargeSet, ReadOptions, TrainingSet, describe_columns,
};
use crate::prediction::assess;
use crate::session::Session;

/// What a fit may keep of its similarities unless `--memory` is given. Of so many rows, even a whole
/// budget would hold few.
const KEPT_BYTES: usize = 192 << 20;
/// A fit with m landmarks needs so many times m² bytes.
const BYTES_PER_PAIR: usize = 56;

enum Test<'a> {
    Whole(Data),
    Large(LargeRows<'a>),
}

/// Each file comes with the options that it is read by.
pub fn train(
    learner: &LearnerOptions,
    task: Option<Task>,
    (file, options): (DataFile, &ReadOptions),
    test: Option<(DataFile, &ReadOptions)>,
    session: &Session,
) -> Result<(Model, Report)> {
    let (kernel, piece_bytes) = (learner.kernels().pop(), session.resources.piece_bytes());
    session.note(format_args!(
        "{}: the table is large, so it is read in pieces, and its rows are kept in {}",
        file.input.name(),
        std::env::temp_dir().display(),
    ));
    let mut set = LargeSet::read(file, options, kernel.as_ref(), task, piece_bytes, session)?;
    weigh_classes(&mut set.rows, learner.class_weight.as_ref())?;
    let (outline, mut report) = (&set.outline, Report::default());
    describe_columns(&outline.data, outline.preparation.as_ref(), &mut report, "columns", session);
    let test =
        test.map(|(file, options)| read_test(outline, file, options, session)).transpose()?;
    let choice = learner.choose(outline.task, &outline.kernel, outline.label_unit)?;
    choice.tell_of_defaults(outline.label_unit, session);

    let started = Instant::now();
    let runtime = session.fit_runtime("training", choice.tolerance, 1);
    let model = set.fit(&choice.learner, &runtime.memory(fit_budget(learner, session)))?;
    report.append(session.report_fit(&model, set.rows.rows, started));
    match test {
        Some(Test::Whole(test)) => report_test(&model, &test, session, &mut report)?,
        Some(Test::Large(test)) => report_large_test(&model, &test, session, &mut report)?,
        None => {}
    }
    Ok((model, report))
}

fn fit_budget(learner: &LearnerOptions, session: &Session) -> usize {
    let budget = session.resources.budget();
    let most = budget - RESERVE.min(budget / 2);
    let landmarks = learner.landmarks.map_or(1000, |count| count as usize);
    let needed = landmarks.saturating_pow(2).saturating_mul(BYTES_PER_PAIR);
    match session.resources.memory {
        Some(_) => most,
        None => most.min(needed.saturating_add(KEPT_BYTES)),
    }
}

fn read_test<'a>(
    set: &'a TrainingSet,
    mut file: DataFile,
    options: &'a ReadOptions,
    session: &'a Session,
) -> Result<Test<'a>> {
    let (request, piece_bytes) =
        (set.request_for(&mut file, options, session)?, session.resources.piece_bytes());
    if file.need_of_memory(options, &set.kernel).is_some()
        || !file.is_larger_table(2 * piece_bytes, session)
    {
        return Ok(Test::Whole(set.read_other_by(file, &request)?));
    }
    let runtime = session.runtime("looking up categories");
    let test = LargeRows::read(file, request, set.preparation.as_ref(), piece_bytes, &runtime)?;
    test.outline.target()?;
    Ok(Test::Large(test))
}

/// The labels and predictions are kept, as AUC needs.
fn report_large_test(
    model: &Model,
    test: &LargeRows<'_>,
    session: &Session,
    report: &mut Report,
) -> Result<()> {
    let (metrics, runtime) = (Assessment::metrics_for(model.classes()), session.runtime("testing"));
    let mut all: Option<Predictions> = None;
    test.each(&mut |piece| {
        let more = Predictions::new(model, &piece.examples, metrics, &runtime)
            .map_err(|error| piece.origin.locate(error))?;
        match &mut all {
            Some(all) => all.append(&more),
            None => all = Some(more),
        }
        anyhow::Ok(())
    })?;
    if model.preparation().is_some() {
        report.set("unseen", Value::from_iter(test.unseen.iter().cloned()));
    }
    let target = test.outline.target.as_ref();
    report.add_test(test.rows(), all.and_then(|all| assess(&all, model, target)));
    Ok(())
}
