//! Fitted models: what they hold, how they predict, and their file.

mod attachments;
mod coefficients;
mod decide;
mod description;
mod file;
mod geometry;
mod history;
mod intervals;
mod libsvm;
mod link;
mod parts;
mod posterior;
mod predict;
mod probability;
mod process;
mod recipe;
mod selection;

use std::sync::{Arc, OnceLock};

pub(crate) use attachments::{Attachments, KernelInput};
pub(crate) use coefficients::Coefficients;
pub(crate) use decide::{class_scores, first_largest};
pub(crate) use description::{Description, NEVER, Output};
pub use description::{Warning, WarningKind, class_pairs};
pub(crate) use history::{History, Update};
pub use history::{Mistakes, Variant};
pub(crate) use intervals::Residuals;
pub(crate) use link::Link;
pub(crate) use parts::Parts;
pub use posterior::Posterior;
pub(crate) use probability::Sigmoid;
pub(crate) use process::Process;
pub(crate) use recipe::Recipe;
pub use selection::Selection;

use crate::schema::{Layout, Schema};
use crate::{Class, ColumnKind, Examples, Kernel, Preparation, Result, Task};

/// A fitted model of any learner. Cloning is cheap.
///
/// A model is a list of *decision functions*, each Σ coefficient × K(support vector, x) + intercept.
/// Regression has one for each target. Novelty detection has one, and so do two classes, which is
/// positive for the second.
/// More classes have one for each class against the rest, or one for each pair in the order (0, 1),
/// (0, 2), …, (1, 2), …, which is positive for the later class. A multi-label model has one for each
/// label.
#[derive(Clone)]
pub struct Model {
    parts: Arc<Parts>,
    attachments: Attachments,
    engine: Arc<OnceLock<predict::Engine>>,
}

impl Model {
    pub(crate) fn new(parts: Parts) -> Result<Self> {
        parts.check()?;
        Ok(Self {
            parts: Arc::new(parts),
            attachments: Attachments::default(),
            engine: Arc::default(),
        })
    }

    pub(crate) fn parts(&self) -> &Parts {
        &self.parts
    }

    fn kernel_input(&self) -> KernelInput<'_> {
        KernelInput { kernel: self.kernel(), width: self.width(), kept: self.support_vectors() }
    }

    /// The same model with some of its parts changed.
    pub(crate) fn amended(mut self, amend: impl FnOnce(&mut Parts)) -> Result<Self> {
        amend(Arc::make_mut(&mut self.parts));
        self.parts.check().map(|()| self)
    }

    /// How it was chosen, if [`Auto`](crate::Auto) made it.
    pub fn selection(&self) -> Option<&Selection> {
        self.parts.description.selection.as_ref()
    }

    pub(crate) fn prepared_by(mut self, preparation: Preparation) -> Self {
        self.attachments.prepare_by(preparation);
        self
    }

    /// Has the recipe keep the kernel as it was asked for, before a preparation adapted it.
    pub(crate) fn asked_for(mut self, kernel: Kernel) -> Self {
        if let Some(recipe) = &mut Arc::make_mut(&mut self.parts).description.recipe {
            recipe.learner.kernel = kernel;
        }
        self
    }

    /// A model that was trained on some of `all` rows, with their numbers among all.
    pub(crate) fn renumbered(self, rows: &[usize], all: usize) -> Result<Self> {
        let mut parts = Arc::unwrap_or_clone(self.parts);
        if parts.description.kernel.is_precomputed() {
            parts.support.iter_mut().for_each(|row| *row = rows[*row as usize] as u32);
            parts.description.width = all;
            parts.history.iter_mut().for_each(|history| history.rows = all);
        }
        Self::new(parts)
    }

    /// A model of a precomputed matrix, as one of the `kernel` and the rows that gave the matrix.
    pub(crate) fn with_rows_of(&self, kernel: &Kernel, examples: &Examples<'_>) -> Result<Self> {
        let mut parts = Parts::clone(&self.parts);
        let gammas = kernel.omitted_gammas(self.kernel());
        let stored = kernel.keep(examples, &parts.support)?;
        parts.description.kernel = kernel.clone().or_gammas(&gammas)?;
        (parts.description.width, parts.examples) = (stored.width(), Some(stored));
        Ok(Self::new(parts)?.asked_for(kernel.clone()))
    }

    /// What the model does to raw rows before its kernel sees them, if anything.
    pub fn preparation(&self) -> Option<&Preparation> {
        self.attachments.preparation.as_deref()
    }

    /// What its training rows were like, if they came from a file or a prepared frame. New rows are
    /// read by it.
    pub fn schema(&self) -> Option<&Schema> {
        self.attachments.schema.as_deref()
    }

    #[doc(hidden)]
    pub fn with_schema(mut self, schema: Schema) -> Self {
        self.attachments.schema = Some(Arc::new(schema));
        self
    }

    #[doc(hidden)]
    pub fn layout(&self) -> Layout {
        let mut layout = self.attachments.layout(self.kernel_input());
        layout.classes = self.classes().into();
        layout.is_multilabel = self.is_multilabel();
        // A LIBSVM model, which has no record of its fit, does not say how many rows it was trained on.
        layout.may_be_wider |= self.iterations().is_empty();
        layout
    }

    /// The name and kind of each column that new rows need; none unless it was trained on a table.
    pub fn input_columns(&self) -> Vec<(&str, ColumnKind)> {
        self.attachments.input_columns(self.kernel_input())
    }

    /// A perceptron's variant.
    pub fn variant(&self) -> Option<Variant> {
        self.parts.history.as_ref().map(|history| history.variant)
    }

    /// A perceptron's mistakes in training.
    pub fn mistakes(&self) -> Option<Mistakes> {
        self.parts.history.as_ref().map(|history| history.mistakes)
    }

    /// Each landmark's or support vector's share of the sizes of all the coefficients.
    pub fn landmark_weights(&self) -> Vec<f64> {
        let Coefficients { places, values, .. } = &self.parts.coefficients;
        let total = values.iter().map(|value| value.abs()).sum::<f64>().max(f64::MIN_POSITIVE);
        let mut shares = vec![0.0; self.support().len()];
        places
            .iter()
            .zip(values)
            .for_each(|(&at, value)| shares[at as usize] += value.abs() / total);
        shares
    }

    /// The learner's name, as the command line's `--learner` spells it.
    pub fn learner(&self) -> &str {
        &self.parts.description.learner
    }

    /// The learner's main numeric parameters, such as `C`, by name.
    /// [`Learner::of_model`](crate::Learner::of_model) has them all.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, f64)> {
        self.parts.description.parameters.iter().map(|(name, value)| (&**name, value.0))
    }

    /// The kernel, with every parameter filled in.
    pub fn kernel(&self) -> &Kernel {
        &self.parts.description.kernel
    }

    /// What the model predicts.
    pub fn task(&self) -> Task {
        self.parts.description.task()
    }

    /// The number of values that a regression predicts for each row; 1 for any other task.
    pub fn targets(&self) -> usize {
        self.parts.description.targets
    }

    /// The column that each of several targets came from, or else its number from 0.
    #[doc(hidden)]
    pub fn target_names(&self) -> Vec<String> {
        match self.schema().filter(|schema| schema.labels.len() == self.targets()) {
            Some(schema) => schema.labels.clone(),
            None => (0..self.targets()).map(|target| target.to_string()).collect(),
        }
    }

    /// Whether there is a decision function for each class, rather than for each pair.
    pub fn is_one_against_rest(&self) -> bool {
        matches!(self.parts.description.output, Output::OneAgainstRest | Output::Multilabel)
    }

    /// Whether a row may have any number of its [classes](Model::classes), which
    /// [`Model::predict_labels`] gives.
    pub fn is_multilabel(&self) -> bool {
        self.parts.description.output == Output::Multilabel
    }

    /// The classes in order; none unless the task is classification.
    pub fn classes(&self) -> &[Class] {
        &self.parts.description.classes
    }

    /// The number of features or columns that the kernel sees; for `precomputed`, the number of training rows.
    pub fn width(&self) -> usize {
        self.parts.description.width
    }

    /// The training row of each support vector, class by class.
    pub fn support(&self) -> &[u32] {
        &self.parts.support
    }

    /// How many of the support vectors each class has. Landmarks, a perceptron's examples and a
    /// multi-label model's support vectors count for no class.
    pub fn support_counts(&self) -> &[usize] {
        &self.parts.description.support_counts
    }

    /// The support vectors themselves, unless the model needs none to predict.
    pub fn support_vectors(&self) -> Option<&Examples<'static>> {
        self.parts.examples.as_ref()
    }

    /// One decision function's (place in [`Model::support`], coefficient) terms. A coefficient is
    /// the multiplier α, negated for the negative class.
    ///
    /// # Panics
    /// If there is no such function.
    pub fn coefficients(&self, function: usize) -> impl Iterator<Item = (u32, f64)> {
        self.parts.coefficients.function(function)
    }

    /// Each decision function's intercept, or bias.
    pub fn intercepts(&self) -> &[f64] {
        &self.parts.intercepts
    }

    /// Each decision function's (slope, offset), if the model gives probabilities: that of its
    /// positive class is 1 / (1 + exp(−slope × value − offset)).
    pub fn calibration(&self) -> Option<Vec<(f64, f64)>> {
        let sigmoids = self.parts.sigmoids.iter().map(|sigmoid| (sigmoid.slope, sigmoid.offset));
        (!self.parts.sigmoids.is_empty()).then(|| sigmoids.collect())
    }

    /// The largest optimality gap of any decision function, in double precision. For kernel ridge
    /// it is the residual of the linear system, as a share of the labels' spread.
    pub fn gap(&self) -> f64 {
        self.parts.description.gap
    }

    /// Whether the fit reached its tolerance.
    pub fn converged(&self) -> bool {
        self.warnings().iter().all(|warning| warning.kind != WarningKind::NotConverged)
    }

    /// The solver's steps for each decision function.
    pub fn iterations(&self) -> &[u64] {
        &self.parts.description.iterations
    }

    /// What the user should know about the fit.
    pub fn warnings(&self) -> &[Warning] {
        &self.parts.description.warnings
    }

    /// Text that was attached under `key`.
    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.attachments.annotations.get(key).map(String::as_str)
    }

    /// Attaches text that is saved with the model, and has no effect on it.
    pub fn annotate(&mut self, key: impl Into<String>, text: impl Into<String>) {
        self.attachments.annotations.insert(key.into(), text.into());
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "Model({}, {}, {} support vectors)",
            self.learner(),
            self.kernel(),
            self.support().len()
        )
    }
}
