//! `mercer train` and `mercer tune`

mod auto;
mod files;
mod folds;
mod large_table;
mod learner;
mod scoring;
mod streaming;
mod tune;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use clap::Args;
use mercer::internal::{CrossValidation, Turn, task_of};
use mercer::select::Metric;
use mercer::{Kernel, Labels, Learner, Model, Task};
use mercer_report::html::tuning_page;
use mercer_report::{Report, Tuning};

use crate::data::{
    ClassWeights, DataFile, DataOptions, ReadOptions, TrainingSet, describe_columns, scaling_for,
    several_kernels, training_labels,
};
use crate::output::{Output, Outputs};
use crate::session::Session;
use crate::terminal::to_stderr;
use files::Files;
use folds::{FoldOptions, weighted_rows};
use learner::{Choice, LearnerOptions};
use scoring::{cross_validate, report_test};
use tune::SearchOptions;

/// Operations in the whole kernel matrix: that of 160,000 narrow rows, say.
const LONG_FIT: f64 = 1e12;
/// The operations in a kernel's value, beside one for each feature.
const WORK_PER_VALUE: f64 = 30.0;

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
        let options = self.reading.resolved().naming_rows_by(self.validation.column());
        let others = [
            Some(&*self.data),
            self.test.as_deref(),
            self.test_labels.as_deref(),
            self.validation.file(),
        ];
        let mut outputs =
            Outputs::new(options.inputs().chain(others.into_iter().flatten()), session);
        let output = outputs.open("--output", self.output.as_deref())?;
        let page = outputs.open("--html", self.search.html.as_deref())?;
        ensure!(
            !outputs.has_standard(),
            "a model or a page cannot go to standard output; give a file name"
        );
        ensure!(
            !options.multilabel || matches!(provisional.learner, Learner::Svm(_)),
            "--task multilabel needs the learner svc or nu-svc"
        );

        let mut files = self.open(options, session)?;
        let can_stream = self.need_of_all_rows().is_none() && files.can_stream(&provisional.kernel);
        let (model, mut report) = match &provisional.learner {
            _ if self.auto => self.train_automatically(task, files, session)?,
            Learner::Landmark(svm) if can_stream => streaming::train(
                svm,
                &provisional,
                self.learner.class_weight.as_ref(),
                files,
                session,
            )?,
            Learner::Landmark(_)
                if self.reads_in_pieces(&mut files, &provisional.kernel, session) =>
            {
                large_table::train(&self.learner, task, files, session)?
            }
            _ => self.train_in_memory(task, files, page, session)?,
        };
        let saved = self.output.as_ref().map(|path| path.display().to_string());
        report.row("model", saved.as_deref().unwrap_or("not saved; add -o FILE to keep it"));
        report.set("model", saved);
        output.map(|output| output.commit_with(&model.to_bytes())).transpose()?;
        session.finish(report)
    }

    fn open(&self, options: ReadOptions, session: &Session) -> Result<Files> {
        let data = DataFile::open(&self.data, &options, session)?;
        let mut test_options = options.for_other(self.test_labels.clone());
        test_options.dialect.test_sheet.clone_from(&self.test_sheet);
        let test = self.test.as_ref().map(|path| DataFile::open(path, &test_options, session));
        let test = test.transpose()?;
        Ok(Files { data, options, test, test_options })
    }

    /// What keeps a landmark learner from reading its rows in passes, whatever their format.
    fn need_of_all_rows(&self) -> Option<&'static str> {
        let needs = [
            self.tune.then_some("a search"),
            self.validation.has_folds().then_some("--cv"),
            self.learner.intervals.then_some("--intervals"),
        ];
        needs.into_iter().flatten().next()
    }

    /// Whether a landmark learner has a large table, and can do without all its rows at once.
    fn reads_in_pieces(&self, files: &mut Files, kernel: &Kernel, session: &Session) -> bool {
        let Files { data, options, .. } = files;
        if !data.is_larger_table(session.resources.largest_whole_table(), session) {
            return false;
        }
        let need = self.need_of_all_rows().or(data.need_of_memory(options, kernel));
        if let Some(need) = need {
            let name = data.input.name();
            session.note(format_args!(
                "{name}: the whole table is held in memory, as {need} needs that"
            ));
        }
        need.is_none()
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
            self.validation.metric != Some(Metric::LogLoss) || self.learner.gives_probabilities(),
            "--metric log-loss scores probabilities; add --probability"
        );
        Ok(())
    }

    fn train_automatically(
        &self,
        task: Option<Task>,
        files: Files,
        session: &Session,
    ) -> Result<(Model, Report)> {
        let task = task.or(self.validation.metric.map(task_of));
        let set = files.options.auto_set(files.data, task, session)?;
        let test = files.test.map(|test| set.read_other(test, &files.test_options, session));
        let (test, class_weights) = (test.transpose()?, self.learner.class_weight.as_ref());
        auto::train(&set, test.as_ref(), class_weights, &self.validation, session)
    }

    fn train_in_memory(
        &self,
        task: Option<Task>,
        files: Files,
        page: Option<Output>,
        session: &Session,
    ) -> Result<(Model, Report)> {
        let kernels = self.learner.kernels();
        let set =
            several_kernels::read(&self.data, files.data, &files.options, &kernels, task, session)?;
        let mut report = Report::default();
        describe_columns(&set.data, set.preparation.as_ref(), &mut report, "columns", session);
        let test = files.test.map(|test| set.read_other(test, &files.test_options, session));
        let test = test.transpose()?;
        self.point_to_auto(&set, session);

        let choice = self.learner.choose(set.task, &set.kernel, set.label_unit)?;
        if !self.tune {
            choice.tell_of_defaults(set.label_unit, session);
        }
        self.validation.check_count(&set)?;
        let mut training =
            Training { choice, set, class_weights: self.learner.class_weight.as_ref(), session };
        training.foresee();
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
        Ok((model, report))
    }

    /// Leaves the best setting as the one to train.
    fn search(&self, training: &mut Training<'_>) -> Result<Tuning> {
        let Training { choice, set, session, .. } = &*training;
        let scaling = scaling_for(set, self.reading.scale_is_chosen(), session);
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
}

impl Training<'_> {
    /// Points to landmarks before an exact fit that may take minutes or more.
    fn foresee(&self) {
        let rows = weighted_rows(&self.set);
        let work =
            (rows as f64).powi(2) * (self.set.data.examples.values_per_row() + WORK_PER_VALUE);
        if self.choice.has_landmark_form && work > LONG_FIT && !self.session.resources.quiet {
            to_stderr(format_args!(
                "note: an exact fit on {rows} rows may take very long, as its time grows with their \
                 square; add --landmarks 1000 for an approximate one whose time grows in step"
            ));
        }
    }

    /// With the rows' weights, and the classes'.
    fn labels(&self) -> Result<Labels> {
        training_labels(&self.set, self.class_weights)
    }

    fn fit(&self, activity: &str, labels: &Labels, later_fits: usize) -> mercer::Result<Model> {
        let runtime = self.session.fit_runtime(activity, self.choice.work, later_fits);
        let TrainingSet { data, scaling, .. } = &self.set;
        data.intake(*scaling).fit(&self.choice.learner, &data.examples, labels, &runtime)
    }
}
