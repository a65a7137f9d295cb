//! `svm-predict`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{ArgAction, Args};
use mercer::internal::Predictions;
use mercer::{Model, Task};
use mercer_report::Report;

use super::{LAPLACE_SCALE, exact, general, report_laplace_scale, report_quality, switch};
use crate::data::Data;
use crate::model_file;
use crate::output::Output;
use crate::prediction::numbers;
use crate::session::Session;
use crate::terminal::on_one_line;

#[derive(Args)]
#[command(args_override_self = true, arg_required_else_help = true)]
pub struct SvmPredict {
    test_file: PathBuf,
    /// LIBSVM's or Mercer's
    model_file: PathBuf,
    output_file: PathBuf,
    /// Whether to write probabilities and predict the most probable class, instead of voting
    #[arg(short = 'b', value_name = "0|1", default_value = "0", value_parser = switch, action = ArgAction::Set)]
    probabilities: bool,
    /// Do not print the accuracy or error
    #[arg(short = 'q')]
    silent: bool,
}

impl SvmPredict {
    pub fn run(&self, session: &Session) -> Result<()> {
        let mut output = Output::beside_json(
            Some(&self.output_file),
            &[&self.test_file, &self.model_file],
            session,
        )?;
        let model = model_file::read(&self.model_file, session)?;
        ensure!(
            model.targets() == 1,
            "{}: the model predicts several targets; use `mercer predict`",
            self.model_file.display(),
        );
        let scale: Option<f64> =
            model.annotation(LAPLACE_SCALE).and_then(|scale| scale.parse().ok());
        ensure!(
            !self.probabilities || model.calibration().is_some() || scale.is_some(),
            "{}: the model gives no probabilities; train a classifier or regression with -b 1",
            self.model_file.display(),
        );
        ensure!(
            !model.is_multilabel(),
            "{}: the model gives a row several labels, and LIBSVM's has one; use `mercer predict`",
            self.model_file.display(),
        );
        let data = Data::read_libsvm(
            session.input(&self.test_file)?,
            model.kernel(),
            Some(&model.layout()),
            session,
        )?;
        let (predictions, probabilities) =
            self.compute(&model, &data, session).map_err(|error| data.origin.locate(error))?;
        write_lines(&model, &predictions, &probabilities, &mut output)?;
        output.commit()?;

        let mut report = Report::default();
        report.set("rows", data.examples.len());
        if let Some(scale) = scale.filter(|_| self.probabilities) {
            report_laplace_scale(scale, &mut report);
        }
        if let Some(labels) = data.labels() {
            report_quality(
                model.task(),
                &numbers(&predictions, &model, None),
                labels,
                None,
                &mut report,
            );
        }
        if self.silent && !session.resources.json { Ok(()) } else { session.finish(report) }
    }

    /// The probabilities are empty unless they were asked of a classifier.
    fn compute(
        &self,
        model: &Model,
        data: &Data,
        session: &Session,
    ) -> mercer::Result<(Predictions, Vec<f64>)> {
        let (examples, runtime) = (&data.examples, &session.runtime("predicting"));
        let is_classifier = model.task() == Task::Classification;
        if is_classifier && !self.probabilities {
            return Ok((Predictions::from_places(model.vote(examples, runtime)?), Vec::new()));
        }
        let predictions = Predictions::new(model, examples, &[], runtime)?;
        let probabilities =
            if is_classifier { model.probabilities(examples, runtime)? } else { Vec::new() };
        Ok((predictions, probabilities))
    }
}

fn write_lines(
    model: &Model,
    predictions: &Predictions,
    probabilities: &[f64],
    output: &mut Output,
) -> std::io::Result<()> {
    let places = match predictions {
        Predictions::Classes(classified) => &classified.places,
        Predictions::Labels(_) => unreachable!("a multi-label model is refused"),
        Predictions::Values(values) => {
            return values.iter().try_for_each(|&value| writeln!(output, "{}", exact(value)));
        }
    };
    let names: Vec<String> =
        model.classes().iter().map(|class| on_one_line(&class.to_string())).collect();
    if !probabilities.is_empty() {
        writeln!(output, "labels {}", names.join(" "))?;
    }
    let mut rows = probabilities.chunks(names.len());
    for &place in places {
        write!(output, "{}", names[place as usize])?;
        for &share in rows.next().unwrap_or_default() {
            write!(output, " {}", general(share))?;
        }
        writeln!(output)?;
    }
    Ok(())
}
