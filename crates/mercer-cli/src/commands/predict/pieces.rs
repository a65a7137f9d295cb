//! Predicting for a table that need not fit in memory.

use std::time::Instant;

use anyhow::Result;
use mercer::Model;

use super::outcome::Coverage;
use super::{Predict, compare_with_labels, first_report, report_coverage};
use crate::data::{DataFile, LargeRows, Request, report_unseen};
use crate::output::Output;
use crate::prediction::Gathered;
use crate::session::Session;

impl Predict {
    /// Pieces are read three times, so they are only for a table larger than the whole budget. Text is
    /// judged by its size on disk.
    pub(super) fn reads_in_pieces(
        &self,
        file: &mut DataFile,
        request: &Request<'_>,
        session: &Session,
    ) -> bool {
        let budget = session.resources.budget();
        let is_possible = |kernel| file.need_of_memory(request.options, kernel).is_none();
        let is_large = |own: std::fs::Metadata| file.is_parquet() || own.len() > budget as u64;
        request.kernel.is_some_and(is_possible)
            && request.training.is_some_and(|layout| !layout.is_multilabel)
            && self.data.metadata().is_ok_and(is_large)
            && file.is_larger_table(if file.is_parquet() { budget } else { 0 }, session)
    }

    /// Every row is checked before any is written. If there are labels, the predictions are kept to
    /// be scored.
    pub(super) fn run_in_pieces(
        &self,
        model: &Model,
        file: DataFile,
        request: Request<'_>,
        mut output: Output,
        session: &Session,
    ) -> Result<()> {
        let (started, piece_bytes) = (Instant::now(), session.resources.piece_bytes());
        let runtime = session.runtime("looking up categories");
        let rows = LargeRows::read(file, request, model.preparation(), piece_bytes, &runtime)?;
        drop(runtime);
        let mut report = first_report(model, rows.rows(), started.elapsed().as_secs_f64());
        report_unseen(model.preparation(), &rows.unseen, &mut report);
        let (mut predicted, mut coverage) = (Gathered::default(), Coverage::default());
        let mut is_first = true;
        rows.each(&mut |piece| {
            let outcome =
                self.compute(model, &piece, session).map_err(|error| piece.origin.locate(error))?;
            self.write(&outcome, &piece, std::mem::take(&mut is_first), &mut output, session)?;
            let Coverage { held, known } = outcome.coverage(piece.target.as_ref());
            coverage = Coverage { held: coverage.held + held, known: coverage.known + known };
            if rows.outline.target.is_some() {
                predicted.add(outcome.predictions);
            }
            anyhow::Ok(())
        })?;
        output.commit()?;
        if let Gathered(Some(all)) = predicted {
            compare_with_labels(model, &rows.outline, &all, &mut report, session);
        }
        report_coverage(coverage, &mut report, session);
        session.finish(report)
    }
}
