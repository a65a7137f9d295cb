//! What is known about each training row: its class or value, and its weight.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The most classes that a classifier takes. One against one, they make two million problems.
pub(crate) const MOST_CLASSES: usize = 2000;

/// The name of a class.
#[derive(Clone, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Class {
    /// True or false.
    Boolean(bool),
    /// A whole number.
    Integer(i64),
    /// Any finite number.
    Number(f64),
    /// A word.
    Text(String),
}

macro_rules! class_from {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for Class {
            fn from(name: $type) -> Self {
                Self::$variant(name.into())
            }
        }
    )*};
}

class_from!(bool => Boolean, i32 => Integer, u32 => Integer, i64 => Integer, f64 => Number);
class_from!(&str => Text, String => Text);

impl fmt::Display for Class {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Boolean(name) => name.fmt(formatter),
            Self::Integer(name) => name.fmt(formatter),
            Self::Number(name) => name.fmt(formatter),
            Self::Text(name) => name.fmt(formatter),
        }
    }
}

/// The labels and weights of the training rows.
///
/// A weight of 2 is the same as a repeated row, and a weight of 0 as an absent one.
#[derive(Clone, Debug)]
pub struct Labels {
    pub(crate) target: Target,
    pub(crate) row_weights: Option<Vec<f64>>,
    pub(crate) class_weights: Option<ClassWeights>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ClassWeights {
    /// One for each class, or two for each label: for the rows that lack it, and those that have it.
    pub weights: Vec<f64>,
    /// Whether they follow the rows' weights, to keep the classes equal.
    pub balanced: bool,
}

impl ClassWeights {
    pub fn suit(&self, count: usize) -> bool {
        self.weights.len() == count && self.weights.iter().all(|&weight| is_weight(weight))
    }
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

type EachValue<'a> = dyn Fn(&mut dyn FnMut(f64, f64)) + 'a;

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

    /// Gives each row a weight.
    pub fn weighted(self, weights: impl Into<Vec<f64>>) -> Result<Self> {
        let weights = weights.into();
        if weights.len() != self.len() {
            return Err(Error::Data(format!(
                "there are {} weights for {} rows",
                weights.len(),
                self.len()
            )));
        }
        if let Some(row) = weights.iter().position(|&weight| !is_weight(weight)) {
            let problem =
                format!("its weight is {}, but must be finite and not negative", weights[row]);
            return Err(Error::Row { row, problem });
        }
        Ok(Self { row_weights: Some(weights), ..self }.rebalanced())
    }

    /// Gives each class a weight, in the order of [`Labels::class_names`]. It multiplies its rows'.
    ///
    /// Class weights leave a model's probabilities true to the rows as they come, and act on its
    /// decisions: see [`Model::classify`](crate::Model::classify).
    ///
    /// In a [multi-label](Labels::multilabel) problem each label has two classes: the rows that lack
    /// it, and then those that have it.
    pub fn class_weighted(self, weights: impl Into<Vec<f64>>) -> Result<Self> {
        let weights = weights.into();
        let classes = self.class_names().len() * if self.is_multilabel() { 2 } else { 1 };
        if weights.len() != classes {
            return Err(Error::Data(format!(
                "there are {} class weights for {classes} classes",
                weights.len()
            )));
        }
        if let Some(weight) = weights.iter().find(|&&weight| !is_weight(weight)) {
            return Err(Error::parameter("a class weight", weight, "finite and not negative"));
        }
        Ok(Self { class_weights: Some(ClassWeights { weights, balanced: false }), ..self })
    }

    /// Gives the classes [`Labels::balanced_class_weights`], anew in each fold of a search.
    pub fn balanced(self) -> Self {
        let weights = self.balanced_class_weights();
        Self { class_weights: Some(ClassWeights { weights, balanced: true }), ..self }
    }

    /// For a chunk of rows: the class weights that balance the whole source.
    pub(crate) fn balanced_by(self, weights: Vec<f64>) -> Result<Self> {
        let mut labels = self.class_weighted(weights)?;
        if let Some(class_weights) = &mut labels.class_weights {
            class_weights.balanced = true;
        }
        Ok(labels)
    }

    fn rebalanced(self) -> Self {
        match self.class_weights {
            Some(ClassWeights { balanced: true, .. }) => self.balanced(),
            _ => self,
        }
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
        match &self.target {
            _ if classifies => self.as_classes().map(drop),
            Target::Values(_) => Ok(()),
            _ => Err(Error::Data(format!(
                "there are {} targets, and this learner predicts one; kernel ridge (KernelRidge, or \
                 --learner ridge) and Gaussian processes predict several",
                self.as_values()?.1
            ))),
        }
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

    pub(crate) fn unweighted(self) -> Self {
        Self::new(self.target)
    }

    /// The weighted standard deviation of values that differ, and otherwise 1.
    pub(crate) fn spread(&self) -> f64 {
        let Target::Values(values) = &self.target else { return 1.0 };
        Self::spread_of(&|visit| {
            (0..values.len()).for_each(|row| visit(values[row], self.row_weight(row)))
        })
    }

    /// The same for the values and weights that `each` gives, which it is asked for twice.
    pub(crate) fn spread_of(each: &EachValue<'_>) -> f64 {
        // Measured from one of them, equal values have a variance of exactly 0.
        let (mut first, mut total, mut shifts, mut squares) = (None, 0.0, 0.0, 0.0);
        each(&mut |value, weight| {
            if weight > 0.0 {
                total += weight;
                shifts += weight * (value - *first.get_or_insert(value));
            }
        });
        let mean = first.unwrap_or(0.0) + shifts / total;
        each(&mut |value, weight| {
            squares += if weight > 0.0 { weight * (value - mean).powi(2) } else { 0.0 };
        });
        let variance: f64 = squares / total;
        if variance.is_normal() { variance.sqrt() } else { 1.0 }
    }

    /// A row's own weight, without its class's.
    pub(crate) fn row_weight(&self, row: usize) -> f64 {
        self.row_weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The class weights that would give every class an equal share of the rows' total weight.
    pub fn balanced_class_weights(&self) -> Vec<f64> {
        if self.is_multilabel() {
            return self.label_totals().iter().flat_map(|sides| balancing(sides)).collect();
        }
        let mut totals = vec![0.0; self.class_names().len()];
        if let Target::Classes { of_row, .. } = &self.target {
            for (row, &class) in of_row.iter().enumerate() {
                totals[class as usize] += self.row_weight(row);
            }
        }
        balancing(&totals)
    }

    /// For each label of a multi-label problem, the own weight of the rows that lack it, and of those
    /// that have it.
    pub(crate) fn label_totals(&self) -> Vec<[f64; 2]> {
        let Target::Sets { names, of_row } = &self.target else { return Vec::new() };
        let (mut totals, mut all) = (vec![0.0; names.len()], 0.0);
        for (row, places) in of_row.iter().enumerate() {
            all += self.row_weight(row);
            places.iter().for_each(|&label| totals[label as usize] += self.row_weight(row));
        }
        totals.into_iter().map(|total| [all - total, total]).collect()
    }

    /// In a multi-label problem, the class weights of the rows that lack a label and that have it.
    pub(crate) fn label_weights(&self, label: u32) -> [f64; 2] {
        match &self.class_weights {
            Some(ClassWeights { weights, .. }) => weights.as_chunks().0[label as usize],
            None => [1.0; 2],
        }
    }

    /// The classes in order, or the labels of a multi-label problem; otherwise none.
    pub fn class_names(&self) -> &[Class] {
        match &self.target {
            Target::Classes { names, .. } | Target::Sets { names, .. } => names,
            _ => &[],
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

    /// A row's weight times its class's.
    pub(crate) fn weight(&self, row: usize) -> f64 {
        let of_class = match (&self.target, &self.class_weights) {
            (Target::Classes { of_row, .. }, Some(class_weights)) => {
                class_weights.weights[of_row[row] as usize]
            }
            _ => 1.0,
        };
        of_class * self.row_weight(row)
    }

    /// Each of `rows` rows' weight times its class's. Some are positive, in two classes if any.
    pub(crate) fn weights(&self, rows: usize) -> Result<Vec<f64>> {
        if rows != self.len() {
            return Err(Error::Data(format!("there are {} labels for {rows} rows", self.len())));
        } else if rows == 0 {
            return Err(Error::Data("there are no rows to train on".into()));
        }
        let weights: Vec<f64> = (0..rows).map(|row| self.weight(row)).collect();
        if !weights.iter().sum::<f64>().is_finite() {
            return Err(Error::Data("the weights' sum overflows; scale them down".into()));
        }
        let Some(first) = weights.iter().position(|&weight| weight > 0.0) else {
            return Err(Error::Data(
                "every weight is zero, so there are no rows to train on".into(),
            ));
        };
        if let Target::Classes { names, of_row } = &self.target
            && of_row
                .iter()
                .zip(&weights)
                .all(|(&class, &weight)| class == of_row[first] || weight == 0.0)
        {
            let name = &names[of_row[first] as usize];
            let rows = if names.len() > 1 { "every row that has weight" } else { "every row" };
            return Err(Error::Data(format!(
                "there is only one class: {rows} has the label {name}, and a classifier needs two"
            )));
        }
        Ok(weights)
    }
}

fn is_unnamed(class: &Class) -> bool {
    matches!(class, Class::Number(name) if !name.is_finite())
}

fn check_names(names: &[Class]) -> Result<()> {
    for (at, class) in names.iter().enumerate() {
        if names[..at].contains(class) || is_unnamed(class) {
            let problem = format!("the class {class} is listed twice, or is not finite");
            return Err(Error::Data(problem));
        }
    }
    Ok(())
}

/// In ascending order.
fn distinct(mut names: Vec<&Class>) -> Vec<Class> {
    names.sort_unstable_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
    names.dedup();
    names.into_iter().cloned().collect()
}

fn place(ascending: &[Class], class: &Class) -> u32 {
    ascending.partition_point(|name| name < class) as u32
}

/// The weights that make equal those of some totals that are not 0.
fn balancing(totals: &[f64]) -> Vec<f64> {
    let present = totals.iter().filter(|&&total| total > 0.0).count();
    let share = totals.iter().sum::<f64>() / present as f64;
    totals.iter().map(|&total| if total > 0.0 { share / total } else { 1.0 }).collect()
}

fn is_weight(weight: f64) -> bool {
    weight.is_finite() && weight >= 0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spread_counts_rows_by_weight() {
        let labels = Labels::values([0.0, 5.0, 100.0]).unwrap();
        assert_eq!(labels.weighted([4.0, 1.0, 0.0]).unwrap().spread(), 2.0);
        assert_eq!(Labels::values([0.1; 7]).unwrap().spread(), 1.0);
    }
}
