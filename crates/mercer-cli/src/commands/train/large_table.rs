//! `mercer train --landmarks` on a table that need not fit in memory.

use std::time::Instant;

use anyhow::Result;
use mercer::{Model, Task};
use mercer_report::Report;

use super::files::Files;
use super::learner::LearnerOptions;
use super::scoring::{report_test, test_predictions};
use crate::data::{
    Data, DataFile, LargeRows, LargeSet, ReadOptions, TrainingSet, describe_columns, report_unseen,
};
use crate::prediction::{Gathered, assess};
use crate::session::Session;

/// What a fit may keep of its similarities unless `--memory` is given. Of so many rows, even a whole
/// budget would hold few.
const KEPT_BYTES: usize = 192 << 20;
/// A fit with m landmarks needs so many times m² bytes.
const BYTES_PER_PAIR: usize = 56;
/// The learners' own default.
const USUAL_LANDMARKS: usize = 1000;

enum Test<'a> {
    Whole(Data),
    Large(LargeRows<'a>),
}

pub fn train(
    learner: &LearnerOptions,
    task: Option<Task>,
    files: Files,
    session: &Session,
) -> Result<(Model, Report)> {
    let (kernel, piece_bytes) = (learner.kernels().pop(), session.resources.piece_bytes());
    session.note(format_args!(
        "{}: the table is large, so it is read in pieces, and its rows are kept in {}",
        files.data.input.name(),
        std::env::temp_dir().display(),
    ));
    let mut set =
        LargeSet::read(files.data, &files.options, kernel.as_ref(), task, piece_bytes, session)?;
    if let Some(weights) = &learner.class_weight {
        weights.weigh(&mut set.rows)?;
    }
    let (outline, mut report) = (&set.outline, Report::default());
    describe_columns(&outline.data, outline.preparation.as_ref(), &mut report, "columns", session);
    let test = files.test.map(|file| read_test(outline, file, &files.test_options, session));
    let test = test.transpose()?;
    let choice = learner.choose(outline.task, &outline.kernel, outline.label_unit)?;
    choice.tell_of_defaults(outline.label_unit, session);

    let started = Instant::now();
    let runtime = session.fit_runtime("training", choice.work, 0);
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
    let most = session.resources.budget_for_passes();
    let landmarks = learner.landmarks.map_or(USUAL_LANDMARKS, |count| count as usize);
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
    let request = set.request_for(&mut file, options, session)?;
    let piece_bytes = session.resources.piece_bytes();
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

fn report_large_test(
    model: &Model,
    test: &LargeRows<'_>,
    session: &Session,
    report: &mut Report,
) -> Result<()> {
    let runtime = session.runtime("testing");
    let mut predicted = Gathered::default();
    test.each(&mut |piece| {
        predicted.add(test_predictions(model, &piece.examples, &piece.origin, &runtime)?);
        anyhow::Ok(())
    })?;
    report_unseen(model.preparation(), &test.unseen, report);
    let target = test.outline.target.as_ref();
    report.add_test(test.rows(), predicted.0.and_then(|all| assess(&all, model, target)));
    Ok(())
}
