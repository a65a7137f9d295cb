//! From raw rows to the ones that a kernel sees: filling in, encoding and scaling.

pub(crate) mod categories;
mod distinct;
mod encoded;
pub(crate) mod identifiers;
pub(crate) mod learned;
mod lists;
mod scale;
mod step;
mod table;
mod tally;
mod vectors;

use mercer_kernels::Job;
use mercer_kernels::examples::Cells;
use mercer_kernels::expression::Input;
use serde::{Deserialize, Serialize};

use crate::container::{Array, Arrays};
use crate::sorting::SortByRank;
use crate::{Column, ColumnKind, Error, Examples, Kernel, Labels, Result, Runtime};
use learned::Warps;
use scale::Scaler;
pub use scale::Scaling;
pub(crate) use step::MOST_CATEGORIES;
use table::TablePlan;
pub(crate) use tally::Tally;
use vectors::VectorPlan;

/// How a model turns raw rows into the ones that its kernel sees.
///
/// Rows of numbers are scaled. In a table, missing numbers also become their column's mean, strings
/// become a flag for each category, and constant columns, identifiers and free text are left out,
/// unless the kernel names them. What a kernel on strings or series reads is left as it is.
/// Other lists of numbers are vectors, which by default keep their geometry.
///
/// ```
/// use mercer::{Column, Examples, Labels, Learner, Runtime, Scaling, Svm};
///
/// let table = |mass: Vec<f64>, island: &[&str]| {
///     Examples::table([("mass", Column::numbers(mass)?), ("island", Column::strings(island)?)])
/// };
/// let rows = table(vec![3700.0, f64::NAN, 5000.0, 5200.0], &["Dream", "Dream", "Biscoe", "Biscoe"])?;
/// let labels = Labels::classes(["Adelie", "Adelie", "Gentoo", "Gentoo"])?;
/// let (learner, runtime) = (Learner::from(Svm::classifier(1.0)), Runtime::default());
/// let model = learner.fit_prepared(Scaling::Auto, &rows, &labels, &runtime)?;
/// assert_eq!(model.classify(&table(vec![5100.0], &["Biscoe"])?, &runtime)?, [1]);
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preparation {
    scaling: Scaling,
    plan: Plan,
    /// The kernel that it was made for, with names for the columns that it numbered.
    #[serde(skip)]
    kernel: Kernel,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Plan {
    Unchanged,
    Vectors(VectorPlan),
    Table(TablePlan),
    Learned(Box<Warps>),
}

/// What became of a table's column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Treatment {
    /// With this many missing in training.
    Numbers {
        /// They take the mean.
        missing: usize,
    },
    /// This many, each a flag. A missing value is one of them if training had any.
    Categories(usize),
    /// A kernel on strings or series reads it as it is.
    Kept(ColumnKind),
    /// It has one value, and is left out.
    Constant,
    /// It names or numbers the rows, and is left out.
    Identifier,
    /// The kernel does not read it.
    Unread,
    /// It is free text that no kernel on strings reads, and is left out.
    Text,
    /// It has more categories than the limit, and is left out.
    ManyCategories,
    /// Lists that a kernel on numbers reads.
    Vectors {
        /// The numbers in each.
        length: usize,
        /// This many were missing in training. They take the mean.
        missing: usize,
    },
}

impl Preparation {
    /// Learns from the rows that have weight. Only [`Scaling::Learned`] looks at their classes or
    /// values, and it runs with the default [`Runtime`].
    pub fn fit(
        examples: &Examples<'_>,
        labels: &Labels,
        kernel: &Kernel,
        scaling: Scaling,
    ) -> Result<Self> {
        Self::fit_with(examples, labels, kernel, scaling, &Runtime::default())
    }

    #[doc(hidden)]
    pub fn fit_with(
        examples: &Examples<'_>,
        labels: &Labels,
        kernel: &Kernel,
        scaling: Scaling,
        runtime: &Runtime,
    ) -> Result<Self> {
        labels.check_len(examples.len())?;
        let weights = labels.row_weights.clone().unwrap_or_else(|| vec![1.0; examples.len()]);
        let (names, mut kernel) = (examples.column_names(), kernel.clone());
        let scaler = Scaler::new(scaling, &kernel);
        let plan = match examples.as_table() {
            _ if kernel.is_precomputed() => Plan::Unchanged,
            _ if scaling == Scaling::Learned => {
                let learn = |job: &Job<'_>| learned::preparation(examples, labels, &kernel, job);
                return Job::run(runtime, f64::INFINITY, learn);
            }
            Some(table) if !names.is_empty() => {
                let readers;
                (kernel, readers) = kernel.resolved(names, names.len())?;
                Plan::Table(TablePlan::fit(table, &kernel, &readers, &weights, scaler)?)
            }
            None if scaling != Scaling::None && kernel.input() != Input::Series => {
                match VectorPlan::fit(examples.vectors()?, &kernel, &weights, scaler)? {
                    plan if scaling == Scaling::Auto && plan.changes_nothing() => Plan::Unchanged,
                    plan => Plan::Vectors(plan),
                }
            }
            _ => Plan::Unchanged,
        };
        Ok(Self { scaling, plan, kernel })
    }

    /// As [`Preparation::fit`], but warps stay as they start. That is enough to check the columns, and
    /// to say what becomes of them.
    #[doc(hidden)]
    pub fn outline(
        examples: &Examples<'_>,
        labels: &Labels,
        kernel: &Kernel,
        scaling: Scaling,
    ) -> Result<Self> {
        if scaling != Scaling::Learned || kernel.is_precomputed() {
            return Self::fit(examples, labels, kernel, scaling);
        }
        learned::outline(examples, &labels.weights(examples.len())?, kernel)
    }

    /// Warps that were learned on these rows, for another kernel that reads all their numbers.
    pub(crate) fn shared_with(&self, kernel: &Kernel, examples: &Examples<'_>) -> Result<Self> {
        Ok(Self { kernel: learned::kernel_on_warps(kernel, examples)?, ..self.clone() })
    }

    /// With learned warps, the columns that new rows need, which are fewer or more than the kernel sees.
    pub(crate) fn raw_width(&self) -> Option<usize> {
        let Plan::Learned(warps) = &self.plan else { return None };
        Some(if warps.is_unnamed { warps.table.width() } else { warps.table.used().count() })
    }

    /// The rows as the kernel sees them. A table's columns are found by name. A category that
    /// training did not have sets no flag.
    pub fn apply<'a>(&self, examples: &Examples<'a>) -> Result<Examples<'a>> {
        self.apply_with(examples, &Runtime::default().threads(1))
    }

    pub(crate) fn apply_with<'a>(
        &self,
        examples: &Examples<'a>,
        runtime: &Runtime,
    ) -> Result<Examples<'a>> {
        match &self.plan {
            Plan::Unchanged => Ok(examples.clone()),
            Plan::Vectors(plan) => plan.apply(examples),
            Plan::Table(plan) => plan.apply(examples, runtime),
            Plan::Learned(warps) => warps.apply(examples, runtime),
        }
    }

    /// Each column in which some of these rows have a category that training did not, and how many.
    pub fn unseen(&self, examples: &Examples<'_>, runtime: &Runtime) -> Result<Vec<(&str, usize)>> {
        self.table().map_or(Ok(Vec::new()), |plan| plan.unseen(examples, runtime))
    }

    /// Each column of categories, and their names.
    pub(crate) fn categories(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.table().into_iter().flat_map(TablePlan::categories)
    }

    /// The scaling that was asked for.
    pub fn scaling(&self) -> Scaling {
        self.scaling
    }

    /// Each column of the training table, and what became of it.
    pub fn summary(&self) -> Vec<(&str, Treatment)> {
        self.table().map_or(Vec::new(), TablePlan::summary)
    }

    /// How each column of [`Preparation::summary`] is scaled in the end, which is never `Auto`.
    pub fn scalings(&self) -> Vec<Scaling> {
        self.table().map_or(Vec::new(), |plan| plan.scalings(self.scaling))
    }

    /// With learned scaling, how much each column that is used bears on the similarity. The weights
    /// add up to 1, and the heaviest comes first. Otherwise there are none.
    pub fn column_weights(&self) -> Vec<(&str, f64)> {
        let Plan::Learned(warps) = &self.plan else { return Vec::new() };
        let names = warps.table.used().map(|(name, _)| name.as_str());
        let mut weights: Vec<_> = names.zip(warps.column_weights.iter().copied()).collect();
        weights.sort_by_rank(|entry| -entry.1);
        weights
    }

    /// An expression that would also use a column of strings that was left out.
    #[doc(hidden)]
    pub fn kernel_with_text(&self, column: &str, is_prose: bool) -> String {
        let of_text = if is_prose { "words" } else { "normalize(spectrum)" };
        format!("{} + {of_text}[{}]", self.kernel, quoted(column))
    }

    /// For a table, a name for each number that the kernel sees, such as `mass` or `island=Dream`.
    pub fn feature_names(&self) -> Vec<String> {
        match &self.plan {
            Plan::Learned(warps) => warps.feature_names(),
            _ => self.table().map_or(Vec::new(), TablePlan::feature_names),
        }
    }

    /// The (offset, spread) of each number that the kernel sees: it is (raw − offset) ÷ spread.
    /// `None` unless the raw rows are just `width` numbers. Missing ones become the third.
    pub(crate) fn affine(&self, width: usize) -> Option<Vec<(f64, f64)>> {
        match &self.plan {
            Plan::Unchanged | Plan::Learned(_) => None,
            Plan::Vectors(plan) => plan.affine(width),
            Plan::Table(plan) => plan.affine().filter(|all| all.len() == width),
        }
    }

    /// For rows of numbers, the (column, offset, spread) of each column that is scaled.
    pub(crate) fn scaled_columns(&self) -> Vec<(u32, f64, f64)> {
        match &self.plan {
            Plan::Vectors(plan) => plan.scaled_columns().collect(),
            _ => Vec::new(),
        }
    }

    pub(crate) fn warps(&self) -> Option<&Warps> {
        let Plan::Learned(warps) = &self.plan else { return None };
        Some(warps)
    }

    /// For each number that the kernel sees, the place of the raw column that it comes from: in a
    /// table, among those that are used. `None` if each number keeps its place.
    pub(crate) fn origins(&self) -> Option<Vec<u32>> {
        match &self.plan {
            Plan::Unchanged | Plan::Vectors(_) => None,
            Plan::Table(plan) => Some(plan.origins()),
            Plan::Learned(warps) => Some(warps.origins()),
        }
    }

    /// The raw cells of each column that is used, if training had a table.
    pub(crate) fn used_columns(&self, examples: &Examples<'_>) -> Result<Option<Vec<Column>>> {
        let found = self.table().map(|plan| plan.find(examples)).transpose()?;
        Ok(found.map(|found| found.into_iter().map(|(_, _, column)| column).collect()))
    }

    fn table(&self) -> Option<&TablePlan> {
        match &self.plan {
            Plan::Table(plan) => Some(plan),
            Plan::Learned(warps) if !warps.is_unnamed => Some(&warps.table),
            _ => None,
        }
    }

    /// The name and kind of each column that a table needs for [`Preparation::apply`].
    pub fn input_columns(&self) -> Vec<(&str, ColumnKind)> {
        Self::columns(Some(self), None)
    }

    /// The kernel to use on the prepared rows: the one that it was fitted for, with names for the
    /// columns that it numbered. In a model or map from a file, every parameter is filled in.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// `None` if it changes nothing.
    pub(crate) fn if_needed(self) -> Option<Self> {
        (!matches!(self.plan, Plan::Unchanged)).then_some(self)
    }

    /// The columns that new rows need, given the rows that the model keeps.
    pub(crate) fn columns<'a>(
        preparation: Option<&'a Self>,
        kept: Option<&'a Examples<'_>>,
    ) -> Vec<(&'a str, ColumnKind)> {
        let Some(plan) = preparation.and_then(Self::table) else {
            // Learned warps make a table of plain rows too.
            let kept =
                kept.filter(|_| preparation.is_none_or(|own| own.scaling != Scaling::Learned));
            let tables = kept.and_then(Examples::as_table).into_iter();
            let columns = tables.flat_map(|table| table.names().iter().zip(table.columns()));
            let kind = |column: &Column| match column.cells() {
                // They come as lists.
                Cells::Vectors(_) => ColumnKind::Series,
                _ => column.kind(),
            };
            return columns.map(|(name, column)| (name.as_str(), kind(column))).collect();
        };
        let needed = |(name, treatment)| match treatment {
            Treatment::Numbers { .. } => Some((name, ColumnKind::Numbers)),
            Treatment::Categories(_) => Some((name, ColumnKind::Strings)),
            Treatment::Kept(kind) => Some((name, kind)),
            Treatment::Vectors { .. } => Some((name, ColumnKind::Series)),
            _ => None,
        };
        plan.summary().into_iter().filter_map(needed).collect()
    }

    /// What is too long for a file's header.
    pub(crate) fn arrays(&self) -> Vec<(String, Array)> {
        match &self.plan {
            Plan::Vectors(plan) => plan.arrays(),
            _ => Vec::new(),
        }
    }

    /// Completes and checks one that was read from a header, which has the `kernel` elsewhere.
    pub(crate) fn completed(mut self, arrays: &Arrays<'_>, kernel: &Kernel) -> Result<Self> {
        self.kernel = kernel.clone();
        let is_sound = match &mut self.plan {
            Plan::Unchanged => true,
            Plan::Vectors(plan) => plan.read(arrays)?,
            Plan::Table(plan) => plan.is_sound(),
            Plan::Learned(warps) => warps.is_sound(),
        };
        let problem = "the model is inconsistent in its preparation";
        is_sound.then_some(self).ok_or_else(|| Error::Model(problem.into()))
    }
}

/// A column's name as an expression spells it.
pub(crate) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

impl std::fmt::Display for Treatment {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Numbers { missing: 0 } => write!(formatter, "numbers"),
            Self::Numbers { missing } => write!(formatter, "numbers, {missing} missing (the mean)"),
            Self::Categories(count) => write!(formatter, "{count} categories"),
            Self::Vectors { length, .. } => write!(formatter, "vectors of {length} numbers"),
            Self::Kept(kind) => write!(formatter, "{kind}, as they are"),
            Self::Constant => write!(formatter, "left out, as constant"),
            Self::Identifier => {
                write!(formatter, "left out, as its values seldom repeat, like an identifier")
            }
            Self::Text => write!(formatter, "left out, as text that the kernel does not compare"),
            Self::ManyCategories => {
                write!(formatter, "left out, as it has over {} categories", step::MOST_CATEGORIES)
            }
            Self::Unread => write!(formatter, "left out, as the kernel does not read it"),
        }
    }
}
