//! Everything that a command needs to learn from a file.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use mercer::internal::label_spread;
use mercer::{ColumnKind, Input, Kernel, Labels, Preparation, Scaling, Task};
use mercer_io::Format;
use mercer_report::Report;

use super::slips::warn_of_spellings;
use super::weights::read_weights;
use super::{Data, DataFile, FileOptions, Request, ScaleOption, describe_columns};
use crate::session::Session;

const REGRESSION: &str = "--task regression";

#[derive(Args, Clone)]
pub struct DataOptions {
    /// What the label is [default: classification for LIBSVM text, else told from the labels]
    #[arg(long, value_name = "NAME")]
    task: Option<TaskName>,
    #[command(flatten)]
    scale: ScaleOption,
    /// A file with a weight for each row, one on a line
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// The column with each row's weight
    #[arg(long, value_name = "COLUMN", conflicts_with = "weights")]
    weight_column: Option<String>,
    #[command(flatten)]
    pub file: FileOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum TaskName {
    Classification,
    Regression,
}

pub struct TrainingSet {
    /// Its examples are as the file has them; a table's have their columns' names.
    pub data: Data,
    pub task: Task,
    /// Without weights.
    pub labels: Labels,
    /// One for each row. A row whose label is missing has 0.
    pub weights: Vec<f64>,
    /// The one that was asked for, or else the default for such data.
    pub kernel: Kernel,
    /// What to give `fit_prepared`. `None` where the rows are to be used as they are.
    pub scaling: Option<Scaling>,
    /// That of all the rows. Cross-validation must fit its own in each fold.
    pub preparation: Option<Preparation>,
    /// The unit of a regression's default C, epsilon and tolerance: for a table that is scaled, the
    /// labels' standard deviation, and else 1.
    pub label_unit: f64,
    /// Of several kernels, each that the file could not be read for, and why.
    pub left_out: Vec<(Kernel, String)>,
}

impl DataOptions {
    pub fn task(&self) -> Option<Task> {
        self.task.map(|name| match name {
            TaskName::Classification => Task::Classification,
            TaskName::Regression => Task::Regression,
        })
    }

    pub fn scale_is_chosen(&self) -> bool {
        self.scale.given().is_some()
    }

    /// The same, with a column read as the rows' names in place of any other.
    pub fn naming_rows_by(&self, column: Option<&String>) -> Self {
        let mut options = self.clone();
        let earlier = column.and_then(|column| options.file.id.replace(column.clone()));
        options.file.ignore.extend(earlier.filter(|earlier| Some(earlier) != column));
        options
    }

    /// The files that these options name.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.weights.as_deref().into_iter().chain(self.file.labels.as_deref())
    }

    /// Whether a file can be learnt from in passes, without holding anything for every row.
    pub fn can_stream(&self, file: &DataFile, kernel: &Kernel) -> bool {
        let has_weights = self.weights.is_some() || self.weight_column.is_some();
        let is_scaled = self.scale.given().is_some_and(|scaling| scaling != Scaling::None);
        file.can_stream(&self.file, kernel) && !has_weights && !is_scaled
    }

    /// Reads and checks a file, and says what it assumed. The kernel and the task are chosen if not given.
    pub fn read(
        &self,
        file: DataFile,
        kernel: Option<&Kernel>,
        task: Option<Task>,
        session: &Session,
    ) -> Result<TrainingSet> {
        let (format, task) = (file.format, task.or(self.task()));
        let request = Request {
            options: &self.file,
            kernel,
            training: None,
            task,
            needs_label: task != Some(Task::Novelty),
            weight_column: self.weight_column.as_deref(),
            session,
        };
        let mut data = request.read_file(file)?;
        let kernel = kernel.cloned().map_or_else(|| data.default_kernel(session), Ok)?;
        let task = match task {
            Some(task) => task,
            None if format == Format::Libsvm && self.file.labels.is_none() => Task::Classification,
            None => infer_task(&data, session)?,
        };
        let mut weights = match &self.weights {
            Some(path) => read_weights(path, &data, session)?,
            None => data.weights.take().unwrap_or_else(|| vec![1.0; data.examples.len()]),
        };
        let labels = match task {
            Task::Novelty => Labels::none(weights.len()),
            _ => labels(&mut data, task, format, &mut weights, session)?,
        };
        data.layout.classes = labels.class_names().into();
        let scaling = self.scale.for_data(&data, &kernel)?;
        let is_scaled_table = format != Format::Libsvm
            && self.scale.given() != Some(Scaling::None)
            && data.is_table_for(&kernel);
        let weighted = labels.clone().weighted(weights.clone())?;
        let label_unit = if is_scaled_table { label_spread(&weighted) } else { 1.0 };
        let (preparation, left_out) = (data.prepare(&weighted, &kernel, scaling)?, Vec::new());
        Ok(TrainingSet {
            data,
            task,
            labels,
            weights,
            kernel,
            scaling,
            preparation,
            label_unit,
            left_out,
        })
    }
}

impl TrainingSet {
    /// Says how each column is treated: in a note, and as `columns` in the report.
    pub fn describe(&self, report: &mut Report, session: &Session) {
        describe_columns(
            &self.data.layout,
            self.preparation.as_ref(),
            (report, "columns"),
            session,
        );
    }

    /// Reads more rows, such as a test file's, with their columns matched to these.
    pub fn read_other(
        &self,
        file: DataFile,
        options: &FileOptions,
        session: &Session,
    ) -> Result<Data> {
        let request = Request::new(options, Some(&self.kernel), session).like(&self.data.layout);
        let other = Request { task: Some(self.task), ..request }.read_file(file)?;
        match &self.preparation {
            Some(preparation) => {
                let prepared = preparation
                    .apply(&other.examples)
                    .map_err(|error| other.origin.locate(error))?;
                other.origin.check_kernel(preparation.kernel(), &prepared)?;
            }
            None => other.origin.check_kernel(&self.kernel, &other.examples)?,
        }
        if self.task != Task::Novelty {
            let target = other.target()?;
            if other.layout.schema.is_none() && self.task == Task::Classification {
                super::whole_labels(target.values.iter().copied(), &other.origin, REGRESSION)?;
            }
        }
        Ok(other)
    }
}

impl Data {
    /// Fits the preparation, if there is to be one, and checks the kernel on what that gives. From
    /// then on the layout asks other files only for the columns that are used.
    pub fn prepare(
        &mut self,
        labels: &Labels,
        kernel: &Kernel,
        scaling: Option<Scaling>,
    ) -> Result<Option<Preparation>> {
        let Some(scaling) = scaling else {
            return self.origin.check_kernel(kernel, &self.examples).map(|()| None);
        };
        let preparation = Preparation::fit(&self.examples, labels, kernel, scaling);
        let preparation = preparation.map_err(|error| self.origin.locate(error))?;
        self.layout.require(preparation.input_columns());
        let prepared =
            preparation.apply(&self.examples).map_err(|error| self.origin.locate(error))?;
        self.origin.check_kernel(preparation.kernel(), &prepared)?;
        Ok(Some(preparation))
    }

    pub fn default_kernel(&self, session: &Session) -> Result<Kernel> {
        let (kind, expression) =
            match self.layout.schema.as_ref().and_then(|schema| schema.sequences) {
                Some(kind @ ColumnKind::Strings) => (kind, "normalize(spectrum(k=3))"),
                Some(kind @ ColumnKind::Series) => (kind, "dtw"),
                _ => return Ok(Kernel::default()),
            };
        let name = &self.origin.name;
        session.note(format_args!(
            "{name}: the rows are {kind}, so the default kernel is {expression}; for another, give --kernel"
        ));
        Ok(expression.parse()?)
    }

    /// Whether the rows are a table whose numbers the kernel reads as features.
    fn is_table_for(&self, kernel: &Kernel) -> bool {
        self.layout.schema.is_some() && matches!(kernel.input(), Input::Numbers | Input::Columns)
    }
}

impl ScaleOption {
    /// A table is always prepared, since it may have gaps and categories.
    pub fn for_data(self, data: &Data, kernel: &Kernel) -> Result<Option<Scaling>> {
        let asked = self.given().filter(|&scaling| scaling != Scaling::None);
        if matches!(kernel.input(), Input::Strings | Input::Series | Input::Matrix) {
            ensure!(
                asked.is_none(),
                "--scale does not apply to the kernel {kernel}, which takes its input as it is"
            );
        }
        let usual = if data.is_table_for(kernel) { Scaling::Auto } else { Scaling::None };
        let scaling = self.given().unwrap_or(usual);
        Ok((scaling != Scaling::None || !data.examples.column_names().is_empty())
            .then_some(scaling))
    }
}

fn infer_task(data: &Data, session: &Session) -> Result<Task> {
    let (target, name) = (data.target()?, &data.origin.name);
    let task = target.likely_task();
    let finding = match task {
        Task::Regression => {
            "a quantity, so the task is regression; for classes, give --task classification"
        }
        _ if target.names.is_empty() => {
            "one of a few numbers, so the task is classification; for a quantity, give --task regression"
        }
        _ => "a name, so the task is classification",
    };
    session.note(format_args!("{name}: the label is {finding}"));
    Ok(task)
}

/// Rows whose label is missing lose their weight.
fn labels(
    data: &mut Data,
    task: Task,
    format: Format,
    weights: &mut [f64],
    session: &Session,
) -> Result<Labels> {
    if let Some(target) =
        data.target.as_mut().filter(|_| task == Task::Classification && format != Format::Libsvm)
    {
        target.name_fractions();
    }
    let target = data.target()?;
    let missing: Vec<usize> =
        (0..weights.len()).filter(|&row| target.values[row].is_nan()).collect();
    missing.iter().for_each(|&row| weights[row] = 0.0);
    if let Some(&first) = missing.first() {
        session.warn(format_args!(
            "{}: the label is missing, so the row is left out ({} in all); if a word such as NA is a class, give --not-missing WORD",
            data.origin.place(first),
            missing.len(),
        ));
    }
    let names: Vec<String> = target.names.iter().map(ToString::to_string).collect();
    warn_of_spellings(
        &format!("{}: the label", data.origin.name),
        names.iter().map(String::as_str),
        session,
    );
    let labels = target.labels(task, &data.origin, REGRESSION)?;
    if names.len() == weights.len() && names.len() > 2 {
        session.warn(format_args!(
            "{}: each row has a label of its own; if those are the rows' names, choose another with --label or --labels",
            data.origin.name,
        ));
    }
    Ok(labels)
}
