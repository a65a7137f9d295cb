//! What is known about each training row: its class or value, and its weight.

mod class;
mod weights;

use std::sync::Arc;

use crate::{Error, Result};
pub use class::Class;
use class::{check_names, distinct, is_unnamed, place};
pub(crate) use weights::ClassWeights;

/// The most classes that a classifier takes. One against one, they make two million problems.
pub(crate) const MOST_CLASSES: usize = 2000;

/// The labels and weights of the training rows.
///
/// A weight of 2 is the same as a repeated row, and a weight of 0 as an absent one.
#[derive(Clone, Debug)]
pub struct Labels {
    pub(crate) target: Target,
    pub(crate) row_weights: Option<Vec<f64>>,
    pub(crate) class_weights: Option<ClassWeights>,
}

#[derive(Clone, Debug)]
pub(crate) enum Target {
    Classes {
        names: Vec<Class>,
        of_row: Vec<u32>,
    },
    /// Any number of labels for each row, as ascending places among the names.
    Sets {
        names: Vec<Class>,
        of_row: Arc<[Vec<u32>]>,
    },
    Values(Vec<f64>),
    /// Two or more values for each row, row by row.
    Several {
        values: Vec<f64>,
        targets: usize,
    },
    None(usize),
}

impl Target {
    /// A row's value or first value, or the place of its class.
    pub fn value(&self, row: usize) -> f64 {
        match self {
            Self::Classes { of_row, .. } => of_row[row].into(),
            Self::Values(values) => values[row],
            Self::Several { values, targets } => values[row * targets],
            Self::Sets { .. } | Self::None(_) => f64::NAN,
        }
    }
}

impl Labels {
    /// Each row's class. The classes are put in ascending order.
    pub fn classes(rows: impl IntoIterator<Item = impl Into<Class>>) -> Result<Self> {
        let rows: Vec<Class> = rows.into_iter().map(Into::into).collect();
        if let Some(row) = rows.iter().position(is_unnamed) {
            return Err(Error::Row { row, problem: format!("its label is {}", rows[row]) });
        }
        let names = distinct(rows.iter().collect());
        let of_row = rows.iter().map(|class| place(&names, class)).collect();
        Self::numbered(names, of_row)
    }

    /// Classes in an order of your choice, and each row's place in that list. A tied vote goes to
    /// the earlier class.
    pub fn numbered(classes: Vec<Class>, rows: Vec<u32>) -> Result<Self> {
        if classes.len() > MOST_CLASSES {
            return Err(Error::Data(format!(
                "there are {} classes, and the limit is {MOST_CLASSES}; if the label is a quantity, use regression",
                classes.len()
            )));
        }
        check_names(&classes)?;
        if let Some(row) = rows.iter().position(|&class| class as usize >= classes.len()) {
            let problem =
                format!("its class is number {}, but there are {}", rows[row], classes.len());
            return Err(Error::Row { row, problem });
        }
        Ok(Self::new(Target::Classes { names: classes, of_row: rows }))
    }

    /// Any number of labels for each row, for a multi-label [`Svm`](crate::Svm). They are put in
    /// ascending order, as the model's [classes](crate::Model::classes).
    ///
    /// ```
    /// use mercer::{Examples, Labels, Runtime, Svm};
    ///
    /// let corners = Examples::dense(vec![0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0, 1.0], 2)?;
    /// let labels = Labels::multilabel([vec![], vec!["east"], vec!["north"], vec!["north", "east"]])?;
    /// let runtime = Runtime::default();
    /// let model = Svm::classifier(10.0).fit(&corners, &labels, &runtime)?;
    ///
    /// let new = Examples::dense(vec![0.9, 0.8, 0.1, 0.9, 0.1, 0.2], 2)?;
    /// assert_eq!(model.predict_labels(&new, &runtime)?, [vec![0, 1], vec![1], vec![]]);
    /// assert_eq!(model.classes()[1].to_string(), "north");
    /// # Ok::<(), mercer::Error>(())
    /// ```
    pub fn multilabel(
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<Class>>>,
    ) -> Result<Self> {
        let rows: Vec<Vec<Class>> =
            rows.into_iter().map(|own| own.into_iter().map(Into::into).collect()).collect();
        if let Some(row) = rows.iter().position(|own| own.iter().any(is_unnamed)) {
            return Err(Error::Row { row, problem: "one of its labels is not finite".into() });
        }
        let names = distinct(rows.iter().flatten().collect());
        let places = |own: &Vec<Class>| own.iter().map(|label| place(&names, label)).collect();
        let of_row = rows.iter().map(places).collect();
        Self::numbered_multilabel(names, of_row)
    }

    /// As [`Labels::multilabel`], with the labels in an order of your choice, and each row's places in
    /// that list. A label that no row has is never predicted.
    pub fn numbered_multilabel(names: Vec<Class>, mut rows: Vec<Vec<u32>>) -> Result<Self> {
        let count = names.len();
        if count > MOST_CLASSES {
            let problem = format!("there are {count} labels, and the limit is {MOST_CLASSES}");
            return Err(Error::Data(problem));
        }
        check_names(&names)?;
        for (row, places) in rows.iter_mut().enumerate() {
            places.sort_unstable();
            places.dedup();
            if let Some(last) = places.last().filter(|&&last| last as usize >= count) {
                let problem = format!("it has label number {last}, but there are {count}");
                return Err(Error::Row { row, problem });
            }
        }
        Ok(Self::new(Target::Sets { names, of_row: rows.into() }))
    }

    /// Whether a row may have any number of labels.
    pub fn is_multilabel(&self) -> bool {
        matches!(self.target, Target::Sets { .. })
    }

    /// Each row's value, for regression.
    pub fn values(rows: impl Into<Vec<f64>>) -> Result<Self> {
        let rows = rows.into();
        match rows.iter().position(|value| !value.is_finite()) {
            Some(row) => Err(Error::Row { row, problem: format!("its label is {}", rows[row]) }),
            None => Ok(Self::new(Target::Values(rows))),
        }
    }

    /// A value for each of several `targets`, row by row, for a learner that predicts them together.
    pub fn several_values(values: impl Into<Vec<f64>>, targets: usize) -> Result<Self> {
        let values = values.into();
        if targets == 0 || !values.len().is_multiple_of(targets) {
            let count = values.len();
            return Err(Error::Data(format!("{count} labels are not whole rows of {targets}")));
        } else if targets == 1 {
            return Self::values(values);
        }
        match values.iter().position(|value| !value.is_finite()) {
            Some(at) => {
                let problem = format!("its label for target {} is {}", at % targets, values[at]);
                Err(Error::Row { row: at / targets, problem })
            }
            None => Ok(Self::new(Target::Several { values, targets })),
        }
    }

    /// This many rows without labels, for a one-class SVM.
    pub fn none(rows: usize) -> Self {
        Self::new(Target::None(rows))
    }

    pub(crate) fn new(target: Target) -> Self {
        Self { target, row_weights: None, class_weights: None }
    }

    /// Those of some rows, which exist, with the same classes.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        fn pick<T: Copy>(all: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| all[row]).collect()
        }
        let target = match &self.target {
            Target::Classes { names, of_row } => {
                Target::Classes { names: names.clone(), of_row: pick(of_row, rows) }
            }
            Target::Sets { names, of_row } => {
                let of_row = rows.iter().map(|&row| of_row[row].clone()).collect();
                Target::Sets { names: names.clone(), of_row }
            }
            Target::Values(values) => Target::Values(pick(values, rows)),
            &Target::Several { ref values, targets } => {
                let values = rows.iter().flat_map(|row| &values[row * targets..][..targets]);
                Target::Several { values: values.copied().collect(), targets }
            }
            Target::None(_) => Target::None(rows.len()),
        };
        let row_weights = self.row_weights.as_ref().map(|weights| pick(weights, rows));
        Self { target, row_weights, class_weights: self.class_weights.clone() }.rebalanced()
    }

    /// The classes, and each row's place among them, for a classifier.
    pub(crate) fn as_classes(&self) -> Result<(&[Class], &[u32])> {
        match &self.target {
            Target::Classes { names, of_row } => Ok((names, of_row)),
            Target::Sets { .. } => Err(Error::Data(
                "the rows have several labels each, and only the exact SVM classifiers learn from \
                 those (SVC and NuSVC, or --learner svc and nu-svc)"
                    .into(),
            )),
            _ => Err(Error::Data("a classifier needs class labels".into())),
        }
    }

    pub(crate) fn has_two_classes(&self) -> bool {
        matches!(&self.target, Target::Classes { names, .. } if names.len() == 2)
    }

    /// Checks that they are classes for a learner that `classifies`, and otherwise single values.
    pub(crate) fn check_kind(&self, classifies: bool) -> Result<()> {
        if classifies {
            return self.as_classes().map(drop);
        }
        let (values, targets) = self.as_values()?;
        let remedy = match targets {
            1 => return Ok(()),
            _ if values.iter().all(|&value| value == 0.0 || value == 1.0) => {
                "if each is a label that a row has or lacks, use SVC, or --task multilabel"
            }
            _ => {
                "kernel ridge (KernelRidge, or --learner ridge) and Gaussian processes predict several"
            }
        };
        Err(Error::Data(format!(
            "there are {targets} targets, and this learner predicts one; {remedy}"
        )))
    }

    /// A regression's values, row by row, and how many each row has.
    pub(crate) fn as_values(&self) -> Result<(&[f64], usize)> {
        match &self.target {
            Target::Values(values) => Ok((values, 1)),
            Target::Several { values, targets } => Ok((values, *targets)),
            _ => Err(Error::Data("a regressor needs numeric labels".into())),
        }
    }

    /// The values of some rows, target by target.
    pub(crate) fn by_target(&self, rows: &[u32]) -> Result<Vec<f64>> {
        let (values, targets) = self.as_values()?;
        let of_target =
            |target| rows.iter().map(move |&row| values[row as usize * targets + target]);
        Ok((0..targets).flat_map(of_target).collect())
    }

    /// The classes in order, or the labels of a multi-label problem; otherwise none.
    pub fn class_names(&self) -> &[Class] {
        match &self.target {
            Target::Classes { names, .. } | Target::Sets { names, .. } => names,
            _ => &[],
        }
    }

    pub(crate) fn check_len(&self, rows: usize) -> Result<()> {
        match self.len() {
            count if count == rows => Ok(()),
            count => Err(Error::Data(format!("there are {count} labels for {rows} rows"))),
        }
    }

    pub(crate) fn len(&self) -> usize {
        match &self.target {
            Target::Classes { of_row, .. } => of_row.len(),
            Target::Sets { of_row, .. } => of_row.len(),
            Target::Values(values) => values.len(),
            Target::Several { values, targets } => values.len() / targets,
            Target::None(len) => *len,
        }
    }
}
