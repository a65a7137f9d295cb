//! `mercer predict`

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Args;
use mercer::{Class, Model};
use serde_json::{Value, json};

use crate::confusion::Confusion;
use crate::data::{Data, FileOptions, Ids, Layout, Request, warn_of_unseen};
use crate::matrix::Format;
use crate::model_file;
use crate::number::Shortest;
use crate::output::Output;
use crate::prediction::{Metric, Predictions};
use crate::report::{Report, abridged, class_name, printable};
use crate::session::Session;
use crate::spreadsheet::Sheet;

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
    #[command(flatten)]
    file: FileOptions,
}

/// As many numbers for every row.
struct Columns {
    /// The name of them all, and of one.
    names: [&'static str; 2],
    values: Vec<f64>,
    per_row: usize,
}

/// What there is to say about each row.
struct Outcome<'a> {
    classes: &'a [Class],
    ids: Option<&'a Ids>,
    predictions: Predictions,
    columns: Vec<Columns>,
}

impl Predict {
    pub fn run(&self, session: &Session) -> Result<()> {
        let inputs = [&self.model, &self.data].into_iter().chain(&self.file.labels);
        let inputs: Vec<_> = inputs.map(PathBuf::as_path).collect();
        let mut output = Output::create(self.output.as_deref(), &inputs)?;
        let model = model_file::read(&self.model, session)?;
        ensure!(
            !self.probabilities || model.calibration().is_some(),
            "{}: the model gives no probabilities; train a classifier with --probability",
            self.model.display(),
        );
        let layout = Layout::of_model(&model)?;
        let request = Request::new(&self.file, Some(model.kernel()), session).like(&layout);
        let started = Instant::now();
        let data = Request { task: Some(model.task()), ..request }.read(&self.data)?;
        let reading_seconds = started.elapsed().as_secs_f64();
        let outcome =
            self.compute(&model, &data, session).map_err(|error| data.origin.locate(error))?;

        let mut report = Report::default();
        report.set("rows", data.examples.len());
        report.set("reading_seconds", reading_seconds);
        report.set("classes", json!(model.classes()));
        warn_of_unseen(model.preparation(), &data, &mut report, session)?;
        match self.separator(&data) {
            _ if session.resources.json && output.is_standard() => outcome.add_to_json(&mut report),
            Some(separator) => outcome.write_sheet(Sheet::new(&mut output, separator), true)?,
            None if data.ids.is_some() => {
                outcome.write_sheet(Sheet::new(&mut output, ','), false)?
            }
            None => outcome.write_lines(&mut output)?,
        }
        output.commit()?;
        assess(&model, &data, &outcome.predictions, &mut report, session);
        session.finish(report)
    }

    /// Of the table to write, if the output's name asks for one. LIBSVM text always gets plain lines.
    fn separator(&self, data: &Data) -> Option<char> {
        let path = self.output.as_deref().filter(|_| data.layout.schema.is_some())?;
        let is_csv =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
        match Format::of_path(path) {
            Format::Separated('\t') => Some('\t'),
            _ => is_csv.then_some(','),
        }
    }

    fn compute<'a>(
        &self,
        model: &'a Model,
        data: &'a Data,
        session: &Session,
    ) -> mercer::Result<Outcome<'a>> {
        let (examples, runtime) = (&data.examples, session.runtime("predicting"));
        let mut columns = Vec::new();
        let mut add = |names, values: Vec<f64>| {
            columns.push(Columns { names, per_row: values.len() / examples.len(), values })
        };
        if self.scores {
            add(["scores", "score"], model.scores(examples, &runtime)?);
        }
        if self.probabilities {
            add(["probabilities", "probability"], model.probabilities(examples, &runtime)?);
        }
        let predictions = Predictions::new(model, examples, &runtime)?;
        Ok(Outcome { classes: model.classes(), ids: data.ids.as_ref(), predictions, columns })
    }
}

/// Compares the predictions with the labels, if the rows have any.
fn assess(
    model: &Model,
    data: &Data,
    predictions: &Predictions,
    report: &mut Report,
    session: &Session,
) {
    let predicted = predictions.numbers(model, data.target.as_ref());
    if let Some(metric) = Metric::new(model.task(), &predicted, data.labels()) {
        session.note(format_args!("{} {metric}", metric.name()));
        report.merge(metric.fields());
    }
    if let (Predictions::Classes(places), Some(target)) = (predictions, &data.target)
        && let Some(confusion) = Confusion::new(model.classes(), places, target)
    {
        if confusion.fits_a_terminal() {
            session.note(&confusion);
        }
        if !confusion.unknown().is_empty() && data.layout.schema.is_some() {
            let (name, unknown) =
                (&data.origin.name, abridged(confusion.unknown().iter().map(class_name), ", "));
            session
                .warn(format_args!("{name}: the model was not trained on these labels: {unknown}"));
        }
        report.set("confusion", confusion.to_json());
    }
}

impl Outcome<'_> {
    fn rows(&self) -> usize {
        match &self.predictions {
            Predictions::Classes(places) => places.len(),
            Predictions::Values(values) => values.len(),
        }
    }

    /// The scores and probabilities of a row.
    fn numbers(&self, row: usize) -> impl Iterator<Item = Shortest> {
        let of_row = self
            .columns
            .iter()
            .flat_map(move |Columns { values, per_row, .. }| &values[row * per_row..][..*per_row]);
        of_row.map(|&value| Shortest(value))
    }

    fn write_lines(&self, output: &mut Output) -> std::io::Result<()> {
        let names: Vec<String> = self.classes.iter().map(class_name).collect();
        for row in 0..self.rows() {
            match &self.predictions {
                Predictions::Classes(places) => {
                    output.write_all(names[places[row] as usize].as_bytes())?
                }
                Predictions::Values(values) => write!(output, "{}", Shortest(values[row]))?,
            }
            self.numbers(row).try_for_each(|number| write!(output, " {number}"))?;
            writeln!(output)?;
        }
        Ok(())
    }

    /// Unless it `is_file`, it has exactly one line for each row.
    fn write_sheet(&self, mut sheet: Sheet<&mut Output>, is_file: bool) -> std::io::Result<()> {
        let text = |text: &str| if is_file { text.into() } else { printable(text) };
        if is_file {
            let mut header = Vec::from_iter(self.ids.map(|ids| ids.name.clone()));
            header.push("prediction".into());
            for &Columns { names: [_, name], per_row, .. } in &self.columns {
                match per_row {
                    1 => header.push(name.into()),
                    _ => header.extend(self.classes.iter().map(|class| format!("{name} {class}"))),
                }
            }
            sheet.row(header)?;
        }
        for row in 0..self.rows() {
            let prediction = match &self.predictions {
                Predictions::Classes(places) => {
                    text(&self.classes[places[row] as usize].to_string())
                }
                Predictions::Values(values) => Shortest(values[row]).to_string(),
            };
            let start = self.ids.map(|ids| text(&ids.values[row])).into_iter().chain([prediction]);
            sheet.row(start.chain(self.numbers(row).map(|number| number.to_string())))?;
        }
        sheet.finish()
    }

    fn add_to_json(&self, report: &mut Report) {
        let predictions = match &self.predictions {
            Predictions::Classes(places) => {
                places.iter().map(|&place| json!(self.classes[place as usize])).collect()
            }
            Predictions::Values(values) => json!(values),
        };
        report.set("predictions", predictions);
        if let Some(ids) = self.ids {
            report.set("ids", json!(ids.values));
        }
        for Columns { names: [name, _], values, per_row } in &self.columns {
            report.set(
                name,
                if *per_row == 1 {
                    json!(values)
                } else {
                    Value::from_iter(values.chunks(*per_row))
                },
            );
        }
    }
}
