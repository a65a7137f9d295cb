//! `mercer train`

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use mercer::{Labels, Model, Task};
use serde_json::json;

use super::learner::{Learner, LearnerOptions};
use super::streaming;
use crate::cross_validation::CrossValidation;
use crate::data::{ClassWeights, Data, read_weights};
use crate::output::Output;
use crate::prediction::{Metric, Predictions};
use crate::report::{Report, to_stderr};
use crate::session::Session;

const REGRESSION: &str = "--learner svr";
/// Operations in the whole kernel matrix: that of 160,000 narrow rows, say.
const LONG_FIT: f64 = 1e12;

#[derive(Args)]
pub struct Train {
    /// The training rows, in LIBSVM text, plain or compressed; - is standard input
    data: PathBuf,
    /// Save the model to this file
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Test the model on this file
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// Also cross-validate, on this many folds
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(2..))]
    cv: Option<u32>,
    /// A file with a weight for each row, one on a line
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    #[command(flatten)]
    learner: LearnerOptions,
}

/// What every fit of the command shares.
struct Training<'a> {
    learner: Learner,
    data: Data,
    labels: Labels,
    class_weights: Option<&'a ClassWeights>,
    session: &'a Session,
}

impl Train {
    pub fn run(&self, session: &Session) -> Result<()> {
        let learner = self.learner.learner()?;
        let output = self.output()?;
        // These need something for every row, so the rows are held too.
        let holds_rows =
            self.cv.is_some() || self.weights.is_some() || learner.kernel.is_precomputed();
        let (model, mut report) = match &learner.streamed {
            Some(svm) if !holds_rows => {
                let files = (&*self.data, self.test.as_deref());
                streaming::train(
                    (&learner, svm),
                    files,
                    self.learner.class_weight.as_ref(),
                    session,
                )?
            }
            _ => self.train_in_memory(learner, session)?,
        };
        let saved = self.output.as_ref().map(|path| path.display().to_string());
        report.row("model", saved.as_deref().unwrap_or("not saved; add -o FILE to keep it"));
        report.set("model", saved);
        output.map(|output| output.commit_with(&model.to_bytes())).transpose()?;
        session.finish(report)
    }

    fn train_in_memory(&self, learner: Learner, session: &Session) -> Result<(Model, Report)> {
        let data = Data::read(&self.data, &learner.kernel, None, session)?;
        let labels = data.labels_for(learner.task, REGRESSION)?;
        let weights = match &self.weights {
            Some(path) => read_weights(path, &data, session)?,
            None => vec![1.0; data.examples.len()],
        };
        let class_weights = self.learner.class_weight.as_ref();
        let training = Training { learner, data, labels, class_weights, session };
        let test = self.test.as_ref().map(|path| training.read_test(path)).transpose()?;
        let (folds, rows) =
            (self.cv.unwrap_or(0) as usize, weights.iter().filter(|&&weight| weight > 0.0).count());
        ensure!(folds <= rows, "--cv {folds} asks for more folds than the {rows} rows");

        training.foresee(rows);
        let started = Instant::now();
        let mut model = training.fit("training", weights.clone(), folds)?;
        training.data.layout.record(&mut model);
        let mut report = Report::of_fit(&model, weights.len(), started, session);
        if folds > 0 {
            training.cross_validate(&weights, folds, &mut report)?;
        }
        if let Some(test) = &test {
            report_test(&model, test, session, &mut report)?;
        }
        Ok((model, report))
    }

    fn output(&self) -> Result<Option<Output>> {
        let Some(path) = &self.output else { return Ok(None) };
        let inputs = [Some(&*self.data), self.test.as_deref(), self.weights.as_deref()];
        let output = Output::create(Some(path), &inputs.into_iter().flatten().collect::<Vec<_>>())?;
        ensure!(!output.is_standard(), "a model cannot go to standard output; give -o a file name");
        Ok(Some(output))
    }
}

impl Training<'_> {
    /// Points to landmarks before an exact fit that may take minutes or more.
    fn foresee(&self, rows: usize) {
        let Self { learner, data: Data { examples, .. }, session, .. } = self;
        let sample = (0..examples.len()).step_by(examples.len().div_ceil(256).max(1));
        let count = sample.len() as f64;
        let values = sample.filter_map(|row| examples.entries(row)).map(|row| row.len());
        let work = (rows as f64).powi(2) * (values.sum::<usize>() as f64 / count + 30.0);
        if learner.has_landmark_form && work > LONG_FIT && !session.resources.quiet {
            to_stderr(format_args!(
                "note: an exact fit on {rows} rows may take very long, as its time grows with their \
                 square; add --landmarks 1000 for an approximate one whose time grows in step"
            ));
        }
    }

    fn read_test(&self, path: &Path) -> Result<Data> {
        let test = Data::read(path, &self.learner.kernel, Some(&self.data.layout), self.session)?;
        match self.learner.task {
            Task::Classification => drop(test.whole_labels(REGRESSION)?),
            Task::Regression => _ = test.labels()?,
            _ => {}
        }
        Ok(test)
    }

    fn fit(&self, activity: &str, weights: Vec<f64>, later_fits: usize) -> Result<Model> {
        let mut labels = self.labels.clone().weighted(weights)?;
        if let Some(class_weights) = self.class_weights {
            labels = class_weights.apply(labels)?;
        }
        let runtime = self.session.fit_runtime(activity, self.learner.tolerance, later_fits + 1);
        (self.learner.fit)(&self.data.examples, &labels, &runtime)
            .map_err(|error| self.data.origin.locate(error))
    }

    fn cross_validate(&self, weights: &[f64], folds: usize, report: &mut Report) -> Result<()> {
        let validation =
            CrossValidation { data: &self.data, task: self.learner.task, weights, folds };
        let predicted =
            validation.run(self.session, |fold| self.fit(&fold.name, fold.weights, fold.later))?;
        let labels: Option<Vec<f64>> = self
            .data
            .labels
            .as_ref()
            .map(|labels| validation.rows().map(|row| labels[row]).collect());
        if let Some(metric) = Metric::new(self.learner.task, &predicted, labels.as_deref()) {
            report
                .row(&format!("cv {}", metric.name()), format_args!("{metric} over {folds} folds"));
            let mut fields = metric.fields();
            fields.insert("folds".into(), json!(folds));
            report.set("cv", fields);
        }
        Ok(())
    }
}

fn report_test(model: &Model, test: &Data, session: &Session, report: &mut Report) -> Result<()> {
    let predictions = Predictions::new(model, &test.examples, &session.runtime("testing"));
    let predicted = predictions.map_err(|error| test.origin.locate(error))?.numbers(model);
    report.add_test(predicted.len(), Metric::new(model.task(), &predicted, test.labels.as_deref()));
    Ok(())
}
