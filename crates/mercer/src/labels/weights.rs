//! The weights of rows and of classes.

use serde::{Deserialize, Serialize};

use super::{Labels, Target};
use crate::{Error, Result};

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

type EachValue<'a> = dyn Fn(&mut dyn FnMut(f64, f64)) + 'a;

impl Labels {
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

    pub(super) fn rebalanced(self) -> Self {
        match self.class_weights {
            Some(ClassWeights { balanced: true, .. }) => self.balanced(),
            _ => self,
        }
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

    pub(crate) fn all_row_weights(&self) -> Vec<f64> {
        (0..self.len()).map(|row| self.row_weight(row)).collect()
    }

    /// The rows that count, by their own weight and their class's.
    pub(crate) fn rows_with_weight(&self) -> Vec<usize> {
        (0..self.len()).filter(|&row| self.weight(row) > 0.0).collect()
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
        self.check_len(rows)?;
        if rows == 0 {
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
