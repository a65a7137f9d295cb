//! A model's contents, and the check that they fit together, which every model passes.

use mercer_kernels::evaluate::check_examples;
use mercer_kernels::vectors::Vectors;

use super::{Coefficients, Description, Output, Sigmoid};
use crate::labels::MOST_CLASSES;
use crate::{Error, Examples, Result};

pub struct Parts {
    pub description: Description,
    /// The training row of each support vector.
    pub support: Vec<u32>,
    pub examples: Option<Examples<'static>>,
    pub coefficients: Coefficients,
    /// For the linear kernel, a row of weights for each function. Prediction then uses only these.
    pub weights: Option<Vectors<'static>>,
    pub intercepts: Vec<f64>,
    /// One for each function, or none.
    pub sigmoids: Vec<Sigmoid>,
}

impl Parts {
    pub fn check(&self) -> Result<()> {
        let Description { kernel, width, output, classes, support_counts, .. } = &self.description;
        let require = |holds: bool, what: &str| {
            holds
                .then_some(())
                .ok_or_else(|| Error::Model(format!("the model is inconsistent in its {what}")))
        };
        let classifies = matches!(output, Output::OneAgainstOne | Output::OneAgainstRest);
        require(
            if classifies {
                (2..=MOST_CLASSES).contains(&classes.len())
            } else {
                classes.is_empty()
            },
            "classes",
        )?;
        let (functions, support) = (self.description.functions(), self.support.len());
        let counted = support_counts.iter().try_fold(0usize, |sum, &count| sum.checked_add(count));
        // Landmarks belong to no class.
        let expected = if self.description.learner == "landmark" { 0 } else { support };
        require(
            support_counts.len() == classes.len() && (!classifies || counted == Some(expected)),
            "support counts",
        )?;
        require(self.coefficients.has_shape(functions, support), "coefficients")?;
        require(self.intercepts.len() == functions, "intercepts")?;
        require(
            self.sigmoids.is_empty() || (classifies && self.sigmoids.len() == functions),
            "calibration",
        )?;
        require(!kernel.omits_gamma(), "kernel")?;
        let shape = self.weights.as_ref().map(|weights| (weights.len(), weights.width()));
        require(shape == kernel.is_linear().then_some((functions, *width)), "weights")?;
        match &self.examples {
            Some(examples) => {
                let fits = (examples.len(), examples.width()) == (support, *width);
                require(fits && !kernel.is_precomputed(), "support vectors")?;
                check_examples(kernel, examples)?;
            }
            None if kernel.is_precomputed() => {
                require(self.support.iter().all(|&row| (row as usize) < *width), "support vectors")?
            }
            None => require(kernel.is_linear() && support == 0, "support vectors")?,
        }
        let sigmoids = self.sigmoids.iter().flat_map(|sigmoid| [&sigmoid.slope, &sigmoid.offset]);
        let mut numbers = self.coefficients.values.iter().chain(&self.intercepts).chain(sigmoids);
        numbers.all(|number| number.is_finite()).then_some(()).ok_or(Error::Overflow)
    }
}
