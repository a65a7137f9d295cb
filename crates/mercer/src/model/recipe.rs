//! How a model was made: with its rows, enough to make it again.

use serde::{Deserialize, Serialize};

use super::Model;
use crate::labels::ClassWeights;
use crate::specification::{Parameters, Specification, Value};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub learner: Specification,
    pub seed: u64,
    pub class_weights: Option<ClassWeights>,
}

impl Model {
    /// The seed of its fit. Files of format version 1, and LIBSVM's, do not have it.
    pub fn seed(&self) -> Option<u64> {
        Some(self.recipe()?.seed)
    }

    /// The weight that each of [`Model::classes`] had in its fit, if they had any. A multi-label
    /// model has two for each label, as in [`Labels::class_weighted`](crate::Labels::class_weighted).
    pub fn class_weights(&self) -> Option<&[f64]> {
        Some(&self.recipe()?.class_weights.as_ref()?.weights)
    }

    pub(crate) fn recipe(&self) -> Option<&Recipe> {
        self.parts.description.recipe.as_ref()
    }

    /// Its learner, as far as the model knows it.
    pub(crate) fn specification(&self) -> Specification {
        match self.recipe() {
            Some(recipe) => recipe.learner.clone(),
            None => Specification {
                name: self.learner().into(),
                task: self.task(),
                kernel: self.kernel().clone(),
                parameters: self.implied_parameters(),
            },
        }
    }

    /// What a model without a recipe shows of its learner's parameters.
    fn implied_parameters(&self) -> Parameters {
        let mut implied = Vec::new();
        for (name, value) in self.parameters() {
            implied.push(match name {
                "landmarks" => ("n_landmarks", Value::from(value as u64)),
                "per_class" => ("n_per_class", (value as u64).into()),
                "budget" => (name, (value as u64).into()),
                "bias" => ("fit_intercept", (value != 0.0).into()),
                "normalize" => (name, (value != 0.0).into()),
                "intercept_scaling" if value == 0.0 => ("fit_intercept", false.into()),
                _ => (name, value.into()),
            });
        }
        if self.calibration().is_some() {
            implied.push(("probability", true.into()));
        }
        if self.is_one_against_rest() {
            implied.push(("multi_class", "ovr".into()));
        }
        if let Some(variant) = self.variant() {
            implied.push(("variant", variant.name().into()));
        }
        implied.into_iter().map(|(name, value)| (name.into(), value)).collect()
    }
}
