//! `mercer predict`

mod outcome;
mod pieces;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use clap::Args;
use mercer::Model;
use mercer::internal::{Assessment, Predictions};
use mercer_report::{Report, abridged, assessment_fields, assessment_line, class_name};
use serde_json::json;

use crate::data::{Data, FileOptions, Request, warn_of_unseen};
use crate::model_file;
use crate::output::Output;
use crate::prediction::{assess, confusion, warn_of_unknown_labels};
use crate::session::Session;
use crate::spreadsheet::{Sheet, has_extension};
use outcome::{Coverage, Outcome};

#[derive(Args)]
pub struct Predict {
    /// A model file, Mercer's or LIBSVM's
    model: PathBuf,
    /// The rows, with or without labels; - is standard input
    data: PathBuf,
    /// Write to this file, instead of standard output; .csv and .tsv have a header
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Follow each prediction with its score, or with a score for each of more than two classes
    #[arg(long)]
    scores: bool,
    /// Follow each prediction with the probability of each class
    #[arg(long)]
    probabilities: bool,
    /// Follow each estimate with bounds that hold this share of the labels, such as 0.9
    #[arg(long, value_name = "LEVEL")]
    interval: Option<f64>,
    #[command(flatten)]
    file: FileOptions,
}

impl Predict {
    pub fn run(&self, session: &Session) -> Result<()> {
        if let Some(path) = self.output.as_deref().filter(|path| has_extension(path, "npy")) {
            bail!(
                "{}: predictions are written as text; name the file .csv, .tsv or .txt",
                path.display()
            );
        }
        let options = self.file.resolved();
        let inputs = Vec::from_iter(options.inputs().chain([&*self.model, &self.data]));
        let mut output = Output::create(self.output.as_deref(), &inputs)?;
        let model = model_file::read(&self.model, session)?;
        ensure!(
            !self.probabilities || model.calibration().is_some(),
            "{}: the model gives no probabilities; train a classifier with --probability",
            self.model.display(),
        );
        if let Some(level) = self.interval {
            mercer::internal::check_interval(&model, level)?;
        }
        let layout = model.layout();
        let request = Request::new(&options, Some(model.kernel()), session).like(&layout);
        let request = Request { task: Some(model.task()), ..request };
        let started = Instant::now();
        let mut file = request.open(&self.data)?;
        let is_json = session.resources.json && output.is_standard();
        if !is_json && self.reads_in_pieces(&mut file, &request, session) {
            return self.run_in_pieces(&model, file, request, output, session);
        }
        let data = request.read_file(file)?;
        let reading_seconds = started.elapsed().as_secs_f64();
        let outcome =
            self.compute(&model, &data, session).map_err(|error| data.origin.locate(error))?;

        let mut report = first_report(&model, data.examples.len(), reading_seconds);
        warn_of_unseen(model.preparation(), &data, &mut report, session)?;
        match is_json {
            true => outcome.add_to_json(&mut report),
            false => self.write(&outcome, &data, true, &mut output, session)?,
        }
        output.commit()?;
        compare_with_labels(&model, &data, &outcome.predictions, &mut report, session);
        report_coverage(outcome.coverage(data.target.as_ref()), &mut report, session);
        session.finish(report)
    }

    /// A table's header goes before its first rows.
    fn write(
        &self,
        outcome: &Outcome<'_>,
        data: &Data,
        is_first: bool,
        output: &mut Output,
        session: &Session,
    ) -> Result<()> {
        let Some(separator) = self.separator(data) else {
            return output.write_rows(outcome.shape(), session, |rows, bytes| match data.ids {
                Some(_) => outcome.write_sheet(rows, Sheet::new(bytes, ','), false),
                None => outcome.write_lines(rows, bytes),
            });
        };
        if is_first {
            Sheet::write_header(output, separator, outcome.header())?;
        }
        output.write_rows(outcome.shape(), session, |rows, bytes| {
            outcome.write_sheet(rows, Sheet::new(bytes, separator), true)
        })
    }

    /// Of the table to write, if the output's name asks for one. LIBSVM text always gets plain lines.
    fn separator(&self, data: &Data) -> Option<char> {
        let path = self.output.as_deref().filter(|_| !data.is_libsvm())?;
        if has_extension(path, "tsv") {
            Some('\t')
        } else {
            has_extension(path, "csv").then_some(',')
        }
    }

    fn compute<'a>(
        &self,
        model: &'a Model,
        data: &'a Data,
        session: &Session,
    ) -> mercer::Result<Outcome<'a>> {
        let (examples, runtime) = (&data.examples, session.runtime("predicting"));
        let is_assessed = data.target.is_some();
        let metrics = if is_assessed { Assessment::metrics_for(model.classes()) } else { &[] };
        let predictions = Predictions::new(model, examples, metrics, &runtime)?;
        let mut outcome = Outcome::new(model, data.ids.as_ref(), predictions);
        if self.scores {
            outcome.add("scores", "score", model.scores(examples, &runtime)?);
        }
        if self.probabilities {
            outcome.add("probabilities", "probability", model.probabilities(examples, &runtime)?);
        }
        if let Some(level) = self.interval {
            outcome.add_intervals(model.predict_interval(examples, level, &runtime)?);
        }
        Ok(outcome)
    }
}

fn first_report(model: &Model, rows: usize, reading_seconds: f64) -> Report {
    let mut report = Report::default();
    report.set("rows", rows);
    report.set("reading_seconds", reading_seconds);
    report.set("classes", json!(model.classes()));
    report
}

fn report_coverage(Coverage { held, known }: Coverage, report: &mut Report, session: &Session) {
    if known > 0 {
        let share = held as f64 / known as f64;
        session.note(format_args!("the intervals hold {:.2}% of the labels", 100.0 * share));
        report.set("coverage", share);
    }
}

fn compare_with_labels(
    model: &Model,
    data: &Data,
    predictions: &Predictions,
    report: &mut Report,
    session: &Session,
) {
    warn_of_unknown_labels(model, data, session);
    if let Some(assessment) = assess(predictions, model, data.target.as_ref()) {
        session.note(assessment_line(&assessment));
        report.merge(assessment_fields(&assessment));
    }
    if let (Predictions::Classes(predicted), Some(target)) = (predictions, &data.target)
        && let Some(confusion) = confusion(predicted, model, target)
    {
        if let Some(lines) = confusion.lines() {
            session.note_lines(lines);
        }
        if !confusion.unknown().is_empty() && !data.is_libsvm() {
            let (name, unknown) =
                (&data.origin.name, abridged(confusion.unknown().iter().map(class_name), ", "));
            session
                .warn(format_args!("{name}: the model was not trained on these labels: {unknown}"));
        }
        report.set("confusion", confusion.to_json());
    }
}
