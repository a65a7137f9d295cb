//! `mercer predict`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use mercer::Model;
use serde_json::{Value, json};

use crate::data::{Data, Layout};
use crate::model_file;
use crate::number::Shortest;
use crate::output::Output;
use crate::prediction::{Metric, Predictions};
use crate::report::{Report, class_name};
use crate::session::Session;

#[derive(Args)]
pub struct Predict {
    /// A model file, Mercer's or LIBSVM's
    model: PathBuf,
    /// The rows, in LIBSVM text with or without labels; - is standard input
    data: PathBuf,
    /// Write the lines to this file, instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Follow each prediction with its score, or with a score for each of more than two classes
    #[arg(long)]
    scores: bool,
    /// Follow each prediction with the probability of each class
    #[arg(long)]
    probabilities: bool,
}

/// As many numbers for every row.
struct Columns {
    name: &'static str,
    values: Vec<f64>,
    per_row: usize,
}

impl Predict {
    pub fn run(&self, session: &Session) -> Result<()> {
        let mut output = Output::create(self.output.as_deref(), &[&self.model, &self.data])?;
        let model = model_file::read(&self.model, session)?;
        ensure!(
            !self.probabilities || model.calibration().is_some(),
            "{}: the model gives no probabilities; train a classifier with --probability",
            self.model.display(),
        );
        let data =
            Data::read(&self.data, model.kernel(), Some(&Layout::of_model(&model)?), session)?;
        let (predictions, columns) =
            self.compute(&model, &data, session).map_err(|error| data.origin.locate(error))?;

        let mut report = Report::default();
        report.set("rows", data.examples.len());
        report.set("classes", json!(model.classes()));
        if session.resources.json && output.is_standard() {
            add_to_json(&model, &predictions, &columns, &mut report);
        } else {
            write_lines(&model, &predictions, &columns, &mut output)?;
        }
        output.commit()?;
        if let Some(metric) =
            Metric::new(model.task(), &predictions.numbers(&model), data.labels.as_deref())
        {
            session.note(format_args!("{} {metric}", metric.name()));
            report.merge(metric.fields());
        }
        session.finish(report)
    }

    fn compute(
        &self,
        model: &Model,
        data: &Data,
        session: &Session,
    ) -> mercer::Result<(Predictions, Vec<Columns>)> {
        let (examples, runtime) = (&data.examples, session.runtime("predicting"));
        let mut columns = Vec::new();
        let mut add = |name, values: Vec<f64>| {
            columns.push(Columns { name, per_row: values.len() / examples.len(), values })
        };
        if self.scores {
            add("scores", model.scores(examples, &runtime)?);
        }
        if self.probabilities {
            add("probabilities", model.probabilities(examples, &runtime)?);
        }
        Ok((Predictions::new(model, examples, &runtime)?, columns))
    }
}

fn write_lines(
    model: &Model,
    predictions: &Predictions,
    columns: &[Columns],
    output: &mut Output,
) -> Result<()> {
    let names: Vec<String> = model.classes().iter().map(class_name).collect();
    let mut write_line = |row: usize, prediction: &dyn std::fmt::Display| {
        write!(output, "{prediction}")?;
        for Columns { values, per_row, .. } in columns {
            values[row * per_row..][..*per_row]
                .iter()
                .try_for_each(|&value| write!(output, " {}", Shortest(value)))?;
        }
        writeln!(output)
    };
    match predictions {
        Predictions::Classes(places) => {
            places
                .iter()
                .enumerate()
                .try_for_each(|(row, &place)| write_line(row, &names[place as usize]))?;
        }
        Predictions::Values(values) => {
            values
                .iter()
                .enumerate()
                .try_for_each(|(row, &value)| write_line(row, &Shortest(value)))?;
        }
    }
    Ok(())
}

fn add_to_json(model: &Model, predictions: &Predictions, columns: &[Columns], report: &mut Report) {
    let predictions = match predictions {
        Predictions::Classes(places) => {
            places.iter().map(|&place| json!(model.classes()[place as usize])).collect()
        }
        Predictions::Values(values) => json!(values),
    };
    report.set("predictions", predictions);
    for Columns { name, values, per_row } in columns {
        report.set(
            name,
            if *per_row == 1 { json!(values) } else { Value::from_iter(values.chunks(*per_row)) },
        );
    }
}
