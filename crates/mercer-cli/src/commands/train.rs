//! `mercer train`

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use clap::Args;
use mercer::internal::{CrossValidation, Turn, task_of};
use mercer::select::Metric;
use mercer::{Labels, Learner, Model};
use mercer_report::html::tuning_page;
use mercer_report::{Report, Tuning};

use super::folds::FoldOptions;
use super::learner::{Choice, LearnerOptions};
use super::scoring::{cross_validate, report_test};
use super::tune::{self, SearchOptions};
use super::{auto, large_table, several_kernels, streaming};
use crate::data::{
    ClassWeights, Data, DataFile, DataOptions, ReadOptions, TrainingSet, describe_columns,
};
use crate::output::Output;
use crate::session::Session;
use crate::terminal::to_stderr;

/// Operations in the whole kernel matrix: that of 160,000 narrow rows, say.
const LONG_FIT: f64 = 1e12;

#[derive(Args)]
pub struct Train {
    /// The training rows: CSV, TSV, xlsx, ARFF, Parquet, npy, npz, .ts, FASTA or LIBSVM text, plain
    /// or compressed; - is standard input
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
    /// The test file's sheet, if it is an Excel workbook [default: that of --sheet]
    #[arg(long, value_name = "NAME", requires = "test")]
    test_sheet: Option<String>,
    /// Search for the best parameters first, as `mercer tune` does
    #[arg(long)]
    tune: bool,
    /// Learn the similarity too, with no setting: it chooses on held-out rows, by --metric if that
    /// is given, and estimates its own score
    #[arg(long)]
    auto: bool,
    #[command(flatten)]
    learner: LearnerOptions,
    #[command(flatten)]
    validation: FoldOptions,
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
        self.check_options()?;
        let task = self.learner.task(self.reading.task())?;
        let provisional = self.learner.provisional(task)?;
        let (output, page) = (self.output(&self.output)?, self.output(&self.search.html)?);
        let reading = self.reading.resolved().naming_rows_by(self.validation.column());
        ensure!(
            !reading.multilabel || matches!(provisional.learner, Learner::Svm(_)),
            "--task multilabel needs the learner svc or nu-svc"
        );
        let mut file = DataFile::open(&self.data, &reading, session)?;
        let mut other = reading.for_other(self.test_labels.clone());
        other.dialect.test_sheet.clone_from(&self.test_sheet);
        let test =
            self.test.as_ref().map(|path| DataFile::open(path, &other, session)).transpose()?;
        let can_stream = !self.validation.has_folds()
            && !self.tune
            && !self.learner.intervals
            && file.can_stream(&reading, &provisional.kernel)
            && test.as_ref().is_none_or(|test| test.can_stream(&other, &provisional.kernel));
        let is_in_pieces = self.reads_in_pieces(&mut file, &reading, &provisional, session);
        let (model, mut report) = match &provisional.learner {
            _ if self.auto => {
                let task = task.or(self.validation.metric.map(task_of));
                let set = reading.auto_set(file, task, session)?;
                let test = test.map(|test| set.read_other(test, &other, session)).transpose()?;
                let class_weights = self.learner.class_weight.as_ref();
                auto::train(&set, test.as_ref(), class_weights, &self.validation, session)?
            }
            Learner::Landmark(svm) if can_stream => {
                let files = (file.input, test.map(|test| test.input));
                streaming::train(
                    (&provisional, svm),
                    files,
                    self.learner.class_weight.as_ref(),
                    session,
                )?
            }
            _ if is_in_pieces => {
                let test = test.map(|test| (test, &other));
                large_table::train(&self.learner, task, (file, &reading), test, session)?
            }
            _ => {
                let mut report = Report::default();
                let kernels = self.learner.kernels();
                let set =
                    several_kernels::read(&self.data, file, &reading, &kernels, task, session)?;
                describe_columns(
                    &set.data,
                    set.preparation.as_ref(),
                    &mut report,
                    "columns",
                    session,
                );
                let test = test.map(|test| set.read_other(test, &other, session)).transpose()?;
                self.point_to_auto(&set, session);
                (self.train_in_memory(set, test, page, &mut report, session)?, report)
            }
        };
        let saved = self.output.as_ref().map(|path| path.display().to_string());
        report.row("model", saved.as_deref().unwrap_or("not saved; add -o FILE to keep it"));
        report.set("model", saved);
        output.map(|output| output.commit_with(&model.to_bytes())).transpose()?;
        session.finish(report)
    }

    /// Whether a landmark learner has a large table, and can do without all its rows at once.
    fn reads_in_pieces(
        &self,
        file: &mut DataFile,
        reading: &ReadOptions,
        choice: &Choice,
        session: &Session,
    ) -> bool {
        let has_landmarks = matches!(choice.learner, Learner::Landmark(_)) && !self.auto;
        if !has_landmarks || !file.is_larger_table(session.resources.largest_whole_table(), session)
        {
            return false;
        }
        let needs = [
            self.tune.then_some("a search"),
            self.validation.has_folds().then_some("--cv"),
            self.learner.intervals.then_some("--intervals"),
            file.need_of_memory(reading, &choice.kernel),
        ];
        let Some(need) = needs.into_iter().flatten().next() else { return true };
        let name = file.input.name();
        session
            .note(format_args!("{name}: the whole table is held in memory, as {need} needs that"));
        false
    }

    fn check_auto_options(&self) -> Result<()> {
        let others = [
            self.tune.then_some("--tune"),
            self.reading.scale_is_chosen().then_some("--scale"),
            self.learner.first_setting(),
            self.search.is_given().then_some("the options of a search"),
        ];
        if let Some(flag) = others.into_iter().flatten().next() {
            bail!(
                "--auto chooses the learner, the kernel, their parameters and the scaling, so it cannot obey {flag}; \
                 to choose some yourself, give --scale learned instead of --auto"
            );
        }
        ensure!(
            self.validation.has_folds() || !self.validation.is_grouped(),
            "groups need --cv; --auto's own estimate takes no account of them"
        );
        Ok(())
    }

    /// For a table on which the user has chosen nothing.
    fn point_to_auto(&self, set: &TrainingSet, session: &Session) {
        let is_table = set.data.examples.column_names().len() > 1;
        let has_chosen =
            self.tune || self.reading.scale_is_chosen() || self.learner.first_setting().is_some();
        if is_table && !has_chosen {
            session.note("these are the defaults; --auto learns how much each column matters, and is usually more accurate");
        }
    }

    fn check_options(&self) -> Result<()> {
        if self.auto {
            return self.check_auto_options();
        }
        ensure!(
            self.tune || !(self.learner.has_lists() || self.search.is_given()),
            "several values or kernels, and the options of a search, need --tune; for one gamma, give --kernel 'rbf(gamma=1)'"
        );
        ensure!(
            self.tune || self.validation.has_folds() || !self.validation.needs_folds(),
            "--metric and groups need --cv or --tune"
        );
        ensure!(
            self.validation.metric != Some(Metric::LogLoss) || self.learner.probability,
            "--metric log-loss scores probabilities; add --probability"
        );
        Ok(())
    }

    fn train_in_memory(
        &self,
        set: TrainingSet,
        test: Option<Data>,
        page: Option<Output>,
        report: &mut Report,
        session: &Session,
    ) -> Result<Model> {
        let choice = self.learner.choose(set.task, &set.kernel, set.label_unit)?;
        if !self.tune {
            choice.tell_of_defaults(set.label_unit, session);
        }
        let rows = set.weights.iter().filter(|&&weight| weight > 0.0).count();
        self.validation.check_count(&set)?;
        let mut training =
            Training { choice, set, class_weights: self.learner.class_weight.as_ref(), session };
        training.foresee(rows);
        let tuning = self.tune.then(|| self.search(&mut training)).transpose()?;
        let mut summary = tuning.as_ref().map(Tuning::summary).unwrap_or_default();
        let model = self.fit_and_validate(&training, &mut summary)?;
        if let Some(test) = &test {
            report_test(&model, test, session, &mut summary)?;
        }
        if let Some(tuning) = &tuning {
            report.append(tuning.heat_maps());
            if let Some(page) = page {
                let name = self.data.file_name().unwrap_or_default().to_string_lossy();
                page.commit_with(tuning_page(&name, &tuning.outcome, &summary).as_bytes())?;
            }
        }
        report.append(summary);
        Ok(model)
    }

    /// Leaves the best setting as the one to train.
    fn search(&self, training: &mut Training<'_>) -> Result<Tuning> {
        let Training { choice, set, session, .. } = &*training;
        let scaling = tune::scaling_for(set, self.reading.scale_is_chosen(), session);
        let folds = self.validation.folds(&set.data, session)?;
        let search = self.search.search(choice.learner.clone(), &self.learner, set);
        let mut search = search.folds(folds).scaling(scaling);
        if let Some(metric) = self.validation.metric {
            search = search.metric(metric);
        }
        let tuning = tune::run(&search, set, &training.labels()?, session)?;
        training.choice.learner = tuning.outcome.best().learner.clone();
        training.set.scaling = Some(scaling);
        Ok(tuning)
    }

    /// Trains on all the rows, then cross-validates if that was asked for and no search has done it.
    fn fit_and_validate(&self, training: &Training<'_>, report: &mut Report) -> Result<Model> {
        let Training { set, session, .. } = training;
        let locate = |error| set.data.origin.locate(error);
        // A class of weight 0 is not trained on, but its rows are still held out and scored.
        let scored = set.weighted_labels()?;
        let validation =
            if self.tune { None } else { self.validation.plan(set, &scored, session)? };
        let later_fits = validation.as_ref().map_or(0, CrossValidation::folds);
        let (labels, started) = (training.labels()?, Instant::now());
        let model = training.fit("training", &labels, later_fits).map_err(locate)?;
        report.append(session.report_fit(&model, set.weights.len(), started));
        if let Some(validation) = &validation {
            let fit = |turn: Turn| {
                training.fit(&turn.name, &labels.clone().weighted(turn.weights)?, turn.later)
            };
            cross_validate(validation, &fit, set, session, report).map_err(locate)?;
        }
        Ok(model)
    }

    fn output(&self, path: &Option<PathBuf>) -> Result<Option<Output>> {
        let Some(path) = path else { return Ok(None) };
        let inputs = [Some(&*self.data), self.test.as_deref(), self.test_labels.as_deref()];
        let inputs: Vec<_> = inputs
            .into_iter()
            .flatten()
            .chain(self.reading.inputs())
            .chain(self.validation.file())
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

    /// With the rows' weights, and the classes'.
    fn labels(&self) -> Result<Labels> {
        let labels = self.set.weighted_labels()?;
        match self.class_weights {
            Some(weights) => weights.apply(labels),
            None => Ok(labels),
        }
    }

    fn fit(&self, activity: &str, labels: &Labels, later_fits: usize) -> mercer::Result<Model> {
        let runtime = self.session.fit_runtime(activity, self.choice.tolerance, later_fits + 1);
        let TrainingSet { data, scaling, .. } = &self.set;
        data.intake(*scaling).fit(&self.choice.learner, &data.examples, labels, &runtime)
    }
}
