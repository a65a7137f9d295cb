//! Everything that a learner needs from a file.

use super::error::{DataError, Problem, Result};
use super::file::DataFile;
use super::host::Host;
use super::intake::Intake;
use super::remark::{Note, Warning};
use super::request::Request;
use super::slips::twin_spellings;
use super::target::{Target, whole_labels};
use super::weights::read_weights;
use super::{Data, ReadOptions};
use crate::diagnose::shape::holds_vectors;
use crate::schema::Role;
use crate::{
    ColumnKind, Examples, Input, Kernel, Labels, Learner, Model, Preparation, Runtime, Scaling,
    Task,
};

pub(super) const REGRESSION: &str = "--task regression";

/// Rows with their labels, ready to learn from.
#[non_exhaustive]
pub struct TrainingSet {
    /// The rows as the file has them, and the remarks on it.
    pub data: Data,
    #[doc(hidden)]
    pub task: Task,
    /// Without weights.
    #[doc(hidden)]
    pub labels: Labels,
    /// One for each row. A row whose label is missing has 0.
    #[doc(hidden)]
    pub weights: Vec<f64>,
    /// The one that was asked for, or else the default for such data.
    #[doc(hidden)]
    pub kernel: Kernel,
    /// `None` where the rows are to be used as they are.
    #[doc(hidden)]
    pub scaling: Option<Scaling>,
    /// That of all the rows. Cross-validation must fit its own in each fold.
    #[doc(hidden)]
    pub preparation: Option<Preparation>,
    /// The unit of a regression's default C, epsilon and tolerance: for a table that is scaled, the
    /// labels' standard deviation, and else 1.
    #[doc(hidden)]
    pub label_unit: f64,
    /// Of several kernels, each that the file could not be read for, and why.
    #[doc(hidden)]
    pub left_out: Vec<(Kernel, String)>,
    /// Whether the kernel only says how the rows are read.
    pub(super) is_for_auto: bool,
}

impl TrainingSet {
    /// The labels with the rows' weights. A row whose label is missing has none.
    pub fn weighted_labels(&self) -> crate::Result<Labels> {
        self.labels.clone().weighted(self.weights.clone())
    }

    /// Fills in, encodes and scales the columns, and fits the learner. The model keeps all of that
    /// and the schema, so it takes raw rows.
    pub fn fit(&self, learner: &Learner, runtime: &Runtime) -> Result<Model> {
        self.fit_with(learner, &self.weighted_labels()?, runtime)
    }

    /// As [`TrainingSet::fit`], with other labels or weights, such as [`Labels::balanced`] gives.
    pub fn fit_with(&self, learner: &Learner, labels: &Labels, runtime: &Runtime) -> Result<Model> {
        let model =
            self.data.intake(self.scaling).fit(learner, &self.data.examples, labels, runtime);
        model.map_err(|error| self.data.origin.locate(error))
    }

    /// Reads more rows, such as a test file's, with their columns matched to these.
    #[doc(hidden)]
    pub fn read_other(
        &self,
        mut file: DataFile,
        options: &ReadOptions,
        host: &dyn Host,
    ) -> Result<Data> {
        let request = self.request_for(&mut file, options, host)?;
        self.read_other_by(file, &request)
    }

    /// The same, by what [`TrainingSet::request_for`] gave.
    #[doc(hidden)]
    pub fn read_other_by(&self, file: DataFile, request: &Request<'_>) -> Result<Data> {
        let other = request.read_file(file)?;
        if !self.is_for_auto {
            other.prepared(&self.kernel, self.preparation.as_ref())?;
        }
        if self.task != Task::Novelty {
            let target = other.target()?;
            if other.is_libsvm() && self.task == Task::Classification {
                let labels =
                    target.values.iter().map(|&label| if label.is_nan() { 0.0 } else { label });
                whole_labels(labels, &other.origin, REGRESSION)?;
            }
        }
        Ok(other)
    }

    /// The request that reads such a file, whose format this settles.
    #[doc(hidden)]
    pub fn request_for<'a>(
        &'a self,
        file: &mut DataFile,
        options: &'a ReadOptions,
        host: &'a dyn Host,
    ) -> Result<Request<'a>> {
        let request = Request::new(options, Some(&self.kernel), host).like(&self.data.layout);
        file.suit(&self.data.layout, &request)?;
        Ok(Request { task: Some(self.task), ..request })
    }
}

#[doc(hidden)]
impl ReadOptions {
    /// Reads and checks a file, and says what it assumed. The kernel and the task are chosen if not given.
    pub fn training_set(
        &self,
        file: DataFile,
        kernel: Option<&Kernel>,
        task: Option<Task>,
        host: &dyn Host,
    ) -> Result<TrainingSet> {
        let needs_label = task != Some(Task::Novelty);
        let request = Request { task, needs_label, ..Request::new(self, kernel, host) };
        let mut data = request.read_file(file)?;
        let kernel = kernel.cloned().unwrap_or_else(|| data.default_kernel(self.scaling, host));
        let task = match task {
            Some(task) => task,
            None if data.is_libsvm() && self.labels.is_none() => Task::Classification,
            None => data.infer_task(host)?,
        };
        let (labels, weights) = data.labels_and_weights(task, self, host)?;
        let scaling = data.scaling(self.scaling, &kernel)?;
        let weighted = labels.clone().weighted(weights.clone())?;
        let is_scaled_table = self.scaling != Some(Scaling::None) && data.is_table_for(&kernel);
        let label_unit = if is_scaled_table { weighted.spread() } else { 1.0 };
        let preparation = data.prepare(&weighted, &kernel, scaling)?;
        let left_out = Vec::new();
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
            is_for_auto: false,
        })
    }
}

#[doc(hidden)]
impl Data {
    pub fn intake(&self, scaling: Option<Scaling>) -> Intake {
        Intake { schema: self.layout.schema.clone(), scaling }
    }

    /// The scaling to prepare the rows with, if they need that. A table always does, since it may
    /// have gaps and categories.
    pub fn scaling(&self, asked: Option<Scaling>, kernel: &Kernel) -> Result<Option<Scaling>> {
        let is_as_given = matches!(kernel.input(), Input::Strings | Input::Series | Input::Matrix);
        if is_as_given && asked.is_some_and(|scaling| scaling != Scaling::None) {
            return Err(DataError::new(None, Problem::Unscalable(kernel.clone())));
        }
        let usual = if self.is_table_for(kernel) { Scaling::Auto } else { Scaling::None };
        let scaling = asked.unwrap_or(usual);
        let has_names = !self.examples.column_names().is_empty();
        Ok((scaling != Scaling::None || has_names).then_some(scaling))
    }

    /// Fits the preparation, if there is to be one, and checks the kernel on what that gives. From
    /// then on the layout asks other files only for the columns that are used. Warps are not learned.
    pub fn prepare(
        &mut self,
        labels: &Labels,
        kernel: &Kernel,
        scaling: Option<Scaling>,
    ) -> Result<Option<Preparation>> {
        let fit = |scaling| Preparation::outline(&self.examples, labels, kernel, scaling);
        let preparation =
            scaling.map(fit).transpose().map_err(|error| self.origin.locate(error))?;
        if let Some(preparation) = &preparation {
            self.layout.require(&preparation.input_columns(), Some(preparation));
        }
        self.prepared(kernel, preparation.as_ref())?;
        Ok(preparation)
    }

    /// The one that suits such rows, once they are scaled so.
    pub fn default_kernel(&self, scaling: Option<Scaling>, host: &dyn Host) -> Kernel {
        match self.kernel_for_sequences() {
            Some((kind, kernel)) => {
                let note = Note::DefaultKernel { kind, kernel: kernel.to_string() };
                host.remark(self.origin.file().note(note));
                kernel
            }
            None if scaling == Some(Scaling::Learned) => parsed("laplacian"),
            None if self.is_only_vectors() => {
                host.remark(self.origin.file().note(Note::ListsAreVectors));
                Kernel::default()
            }
            None => Kernel::default(),
        }
    }

    /// The same, for rows as they are and with no note.
    pub(super) fn suited_kernel(&self) -> Kernel {
        self.kernel_for_sequences().map(|(_, kernel)| kernel).unwrap_or_default()
    }

    /// The labels that warps are learned from, with the rows' weights.
    pub fn labels_for_warps(&mut self, options: &ReadOptions, host: &dyn Host) -> Result<Labels> {
        let task = self.infer_task(host)?;
        let (labels, weights) = self.labels_and_weights(task, options, host)?;
        Ok(labels.weighted(weights)?)
    }

    pub(super) fn labels_and_weights(
        &mut self,
        task: Task,
        options: &ReadOptions,
        host: &dyn Host,
    ) -> Result<(Labels, Vec<f64>)> {
        let mut weights = match &options.weights {
            Some(path) => read_weights(path, self, host)?,
            None => self.weights.take().unwrap_or_else(|| vec![1.0; self.examples.len()]),
        };
        let labels = match task {
            Task::Novelty => Labels::none(weights.len()),
            _ => self.training_labels(task, &mut weights, host)?,
        };
        self.layout.classes = labels.class_names().into();
        self.layout.is_multilabel = labels.is_multilabel();
        Ok((labels, weights))
    }

    /// `None` unless the rows are just strings or series.
    fn kernel_for_sequences(&self) -> Option<(ColumnKind, Kernel)> {
        let columns = self.examples.as_table().map_or(&[][..], |table| table.columns());
        let mut roles = self.layout.schema.columns.iter().map(|(_, role)| role);
        let is_categories = roles.any(|role| matches!(role, Role::Categories | Role::Categorical));
        match Vec::from_iter(columns.iter().map(|one| one.kind()))[..] {
            [kind @ ColumnKind::Strings] if !is_categories => {
                Some((kind, parsed("normalize(spectrum(k=3))")))
            }
            [kind @ ColumnKind::Series] if !self.is_only_vectors() => {
                Some((kind, parsed("dtw").with_likely_axes(&self.examples)))
            }
            _ => None,
        }
    }

    /// Lists with no name come from a file of series.
    fn is_only_vectors(&self) -> bool {
        let named = self.examples.as_table().filter(|table| table.names().len() == 1);
        named.is_some_and(|table| holds_vectors(&table.columns()[0]))
    }

    /// The rows as the kernel sees them, once it has checked them.
    pub(super) fn prepared(
        &self,
        kernel: &Kernel,
        preparation: Option<&Preparation>,
    ) -> Result<Examples<'static>> {
        let prepared =
            preparation.map_or_else(|| Ok(self.examples.clone()), |own| own.apply(&self.examples));
        let prepared = prepared.map_err(|error| self.origin.locate(error))?;
        self.origin.check_kernel(preparation.map_or(kernel, Preparation::kernel), &prepared)?;
        Ok(prepared)
    }

    /// Whether the rows are a table whose numbers the kernel reads as features.
    pub(super) fn is_table_for(&self, kernel: &Kernel) -> bool {
        !self.is_libsvm() && matches!(kernel.input(), Input::Numbers | Input::Columns)
    }

    pub(super) fn infer_task(&self, host: &dyn Host) -> Result<Task> {
        let target = self.target()?;
        if self.is_multilabel() {
            return Ok(Task::Classification);
        }
        if let Some(task) = self.declared_task {
            let name = if task == Task::Regression { "regression" } else { "classification" };
            host.remark(self.origin.file().note(Note::DeclaredTask(name)));
            return Ok(task);
        }
        Ok(self.with_note(target.likely_task(), target, host))
    }

    /// Says that the labels have chosen this task.
    pub(super) fn with_note(&self, task: Task, target: &Target, host: &dyn Host) -> Task {
        host.remark(self.origin.file().note(match task {
            Task::Regression if target.targets() > 1 => Note::Targets,
            Task::Regression => Note::Quantity,
            _ if target.names.is_empty() => Note::NumberedClasses,
            _ => Note::NamedClasses,
        }));
        task
    }

    /// Rows whose label is missing lose their weight.
    fn training_labels(
        &mut self,
        task: Task,
        weights: &mut [f64],
        host: &dyn Host,
    ) -> Result<Labels> {
        let may_be_fractions = task == Task::Classification && !self.is_libsvm();
        if let Some(target) = self.target.as_mut().filter(|_| may_be_fractions) {
            target.name_fractions();
        }
        let (target, origin) = (self.target()?, &self.origin);
        let missing = Vec::from_iter((0..weights.len()).filter(|&row| target.values[row].is_nan()));
        missing.iter().for_each(|&row| weights[row] = 0.0);
        if let Some(&first) = missing.first() {
            host.remark(origin.place(first).warning(Warning::MissingLabels(missing.len())));
        }
        let names: Vec<String> = target.names.iter().map(ToString::to_string).collect();
        if let Some(warning) = twin_spellings("the label", names.iter().map(String::as_str)) {
            host.remark(origin.file().warning(warning));
        }
        let labels = target.labels(task, origin, REGRESSION)?;
        if names.len() == weights.len() && names.len() > 2 && !labels.is_multilabel() {
            host.remark(origin.file().warning(Warning::DistinctLabels));
        }
        Ok(labels)
    }
}

fn parsed(kernel: &str) -> Kernel {
    kernel.parse().expect("the default kernels are well formed")
}
