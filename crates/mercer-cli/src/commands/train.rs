//! `mercer train`

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use mercer::select::Outcome;
use mercer::{Labels, Learner, Model};
use mercer_report::html::tuning_page;
use mercer_report::{Report, Significant};
use serde_json::json;

use super::learner::{Choice, LearnerOptions};
use super::tune::{self, SearchOptions};
use super::{several_kernels, streaming};
use crate::cross_validation::CrossValidation;
use crate::data::{ClassWeights, Data, DataFile, DataOptions, TrainingSet, warn_of_unseen};
use crate::output::Output;
use crate::prediction::{Metric, Predictions};
use crate::session::Session;
use crate::terminal::to_stderr;

/// Operations in the whole kernel matrix: that of 160,000 narrow rows, say.
const LONG_FIT: f64 = 1e12;

#[derive(Args)]
pub struct Train {
    /// The training rows: CSV, TSV, Parquet, npy, FASTA or LIBSVM text, plain or compressed; - is
    /// standard input
    data: PathBuf,
    /// Save the model to this file
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Test the model on this file
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// Take the test file's labels from this file
    #[arg(long, value_name = "FILE", requires = "test")]
    test_labels: Option<PathBuf>,
    /// Also cross-validate, on this many folds; a search has 5 by default
    #[arg(long, alias = "folds", value_name = "K", value_parser = value_parser!(u32).range(2..))]
    cv: Option<u32>,
    /// Search for the best parameters first, as `mercer tune` does
    #[arg(long)]
    tune: bool,
    #[command(flatten)]
    learner: LearnerOptions,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    reading: DataOptions,
}

/// What every fit of the command shares.
struct Training<'a> {
    choice: Choice,
    set: TrainingSet,
    class_weights: Option<&'a ClassWeights>,
    session: &'a Session,
}

impl Train {
    pub fn tuning(self) -> Self {
        Self { tune: true, ..self }
    }

    pub fn run(&self, session: &Session) -> Result<()> {
        ensure!(
            self.tune || !(self.learner.has_lists() || self.search.is_given()),
            "several values or kernels, and the options of a search, need --tune; for one gamma, give --kernel 'rbf(gamma=1)'"
        );
        let task = self.learner.task(self.reading.task())?;
        let provisional = self.learner.provisional(task)?;
        let (output, page) = (self.output(&self.output)?, self.output(&self.search.html)?);
        let file = DataFile::open(&self.data, &self.reading.file, session)?;
        let other = self.reading.file.for_other(self.test_labels.clone());
        let test =
            self.test.as_ref().map(|path| DataFile::open(path, &other, session)).transpose()?;
        let can_stream = self.cv.is_none()
            && !self.tune
            && self.reading.can_stream(&file, &provisional.kernel)
            && test.as_ref().is_none_or(|test| test.can_stream(&other, &provisional.kernel));
        let (model, mut report) = match &provisional.learner {
            Learner::Landmark(svm) if can_stream => {
                let files = (file.input, test.map(|test| test.input));
                streaming::train(
                    (&provisional, svm),
                    files,
                    self.learner.class_weight.as_ref(),
                    session,
                )?
            }
            _ => {
                let mut report = Report::default();
                let reading = self.reading.naming_rows_by(self.search.column());
                let kernels = self.learner.kernels();
                let set =
                    several_kernels::read((&self.data, file), &reading, &kernels, task, session)?;
                set.describe(&mut report, session);
                let test = test.map(|test| set.read_other(test, &other, session)).transpose()?;
                (self.train_in_memory(set, (test, page), &mut report, session)?, report)
            }
        };
        let saved = self.output.as_ref().map(|path| path.display().to_string());
        report.row("model", saved.as_deref().unwrap_or("not saved; add -o FILE to keep it"));
        report.set("model", saved);
        output.map(|output| output.commit_with(&model.to_bytes())).transpose()?;
        session.finish(report)
    }

    fn train_in_memory(
        &self,
        set: TrainingSet,
        (test, page): (Option<Data>, Option<Output>),
        report: &mut Report,
        session: &Session,
    ) -> Result<Model> {
        let choice = self.learner.choose(set.task, &set.kernel, set.label_unit)?;
        if !choice.rescaled.is_empty() && !self.tune {
            session.note(format_args!(
                "these defaults follow the label's standard deviation, {}: {}",
                Significant(set.label_unit, 6),
                choice.rescaled.join(", "),
            ));
        }
        let (folds, rows) = (
            self.cv.unwrap_or(0) as usize,
            set.weights.iter().filter(|&&weight| weight > 0.0).count(),
        );
        ensure!(folds <= rows, "--cv {folds} asks for more folds than the {rows} rows");
        let mut training =
            Training { choice, set, class_weights: self.learner.class_weight.as_ref(), session };
        training.foresee(rows);
        let outcome = self.tune.then(|| self.search(&mut training, report)).transpose()?;
        let (folds, searched) = (if self.tune { 0 } else { folds }, report.text().len());
        let TrainingSet { data, weights, .. } = &training.set;
        let started = Instant::now();
        let mut model = training.fit("training", weights.clone(), folds)?;
        data.layout.record(&mut model);
        report.append(session.report_fit(&model, weights.len(), started));
        if folds > 0 {
            training.cross_validate(folds, report)?;
        }
        if let Some(test) = &test {
            report_test(&model, test, session, report)?;
        }
        if let Some((page, outcome)) = page.zip(outcome) {
            let summary = report.text()[..searched].rfind("\n\n").map_or(0, |end| end + 2);
            let name = self.data.file_name().unwrap_or_default().to_string_lossy();
            page.commit_with(tuning_page(&name, &outcome, &report.text()[summary..]).as_bytes())?;
        }
        Ok(model)
    }

    /// Leaves the best setting as the one to train.
    fn search(&self, training: &mut Training<'_>, report: &mut Report) -> Result<Outcome> {
        let Training { choice, set, session, .. } = &*training;
        let scaling = tune::scaling_for(set, self.reading.scale_is_chosen(), session);
        let folds = self.cv.unwrap_or(5) as usize;
        let search =
            self.search.search(choice.learner.clone(), &self.learner, set, folds, session)?;
        let labels = training.labels(set.weights.clone())?;
        let outcome = tune::run(&search.scaling(scaling), (set, &labels), report, session)?;
        (training.choice.learner, training.set.scaling) =
            (outcome.best().learner.clone(), Some(scaling));
        Ok(outcome)
    }

    fn output(&self, path: &Option<PathBuf>) -> Result<Option<Output>> {
        let Some(path) = path else { return Ok(None) };
        let inputs = [Some(&*self.data), self.test.as_deref(), self.test_labels.as_deref()];
        let inputs: Vec<_> = inputs
            .into_iter()
            .flatten()
            .chain(self.reading.inputs())
            .chain(self.search.inputs())
            .collect();
        let output = Output::create(Some(path), &inputs)?;
        ensure!(
            !output.is_standard(),
            "a model or a page cannot go to standard output; give a file name"
        );
        Ok(Some(output))
    }
}

impl Training<'_> {
    /// Points to landmarks before an exact fit that may take minutes or more.
    fn foresee(&self, rows: usize) {
        let work = (rows as f64).powi(2) * (self.set.data.examples.values_per_row() + 30.0);
        if self.choice.has_landmark_form && work > LONG_FIT && !self.session.resources.quiet {
            to_stderr(format_args!(
                "note: an exact fit on {rows} rows may take very long, as its time grows with their \
                 square; add --landmarks 1000 for an approximate one whose time grows in step"
            ));
        }
    }

    fn labels(&self, weights: Vec<f64>) -> Result<Labels> {
        let labels = self.set.labels.clone().weighted(weights)?;
        self.class_weights.into_iter().try_fold(labels, |labels, weights| weights.apply(labels))
    }

    fn fit(&self, activity: &str, weights: Vec<f64>, later_fits: usize) -> Result<Model> {
        let labels = self.labels(weights)?;
        let runtime = self.session.fit_runtime(activity, self.choice.tolerance, later_fits + 1);
        let (learner, data) = (&self.choice.learner, &self.set.data);
        let model = match self.set.scaling {
            Some(scaling) => learner.fit_prepared(scaling, &data.examples, &labels, &runtime),
            None => learner.fit(&data.examples, &labels, &runtime),
        };
        model.map_err(|error| data.origin.locate(error))
    }

    fn cross_validate(&self, folds: usize, report: &mut Report) -> Result<()> {
        let TrainingSet { data, labels, task, weights, .. } = &self.set;
        let validation = CrossValidation { data, labels, task: *task, weights, folds };
        let predicted =
            validation.run(self.session, |fold| self.fit(&fold.name, fold.weights, fold.later))?;
        let labels: Option<Vec<f64>> =
            data.labels().map(|labels| validation.rows().map(|row| labels[row]).collect());
        if let Some(metric) = Metric::new(*task, &predicted, labels.as_deref()) {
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
    let predicted = predictions
        .map_err(|error| test.origin.locate(error))?
        .numbers(model, test.target.as_ref());
    warn_of_unseen(model.preparation(), test, report, session)?;
    Metric::add_test(Metric::new(model.task(), &predicted, test.labels()), predicted.len(), report);
    Ok(())
}
