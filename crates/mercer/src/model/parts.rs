//! A model's contents, and the check that they fit together, which every model passes.

use mercer_kernels::vectors::{Vectors, weighted_sums};

use super::{Coefficients, Description, History, Output, Process, Residuals, Sigmoid};
use crate::labels::MOST_CLASSES;
use crate::{Error, Examples, Kernel, Result, Task};

#[derive(Clone)]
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
    pub history: Option<History>,
    /// What intervals are taken from.
    pub residuals: Residuals,
    pub process: Option<Process>,
}

impl Parts {
    /// With no support vectors yet.
    pub fn new(description: Description, coefficients: Coefficients, intercepts: Vec<f64>) -> Self {
        Self {
            description,
            support: Vec::new(),
            examples: None,
            coefficients,
            weights: None,
            intercepts,
            sigmoids: Vec::new(),
            history: None,
            residuals: Residuals::default(),
            process: None,
        }
    }

    /// What a model with this settled kernel keeps of some training rows.
    pub fn stored(
        kernel: &Kernel,
        examples: &Examples<'_>,
        rows: &[u32],
    ) -> Result<Option<Examples<'static>>> {
        (!kernel.is_precomputed()).then(|| kernel.keep(examples, rows)).transpose()
    }

    /// From each function's (place in `support`, coefficient) terms.
    pub fn of_terms(
        mut description: Description,
        (support, examples): (Vec<u32>, Option<Examples<'static>>),
        intercepts: Vec<f64>,
        terms: Vec<Vec<(u32, f64)>>,
    ) -> Result<Self> {
        let weights = match examples.as_ref().filter(|_| description.kernel.is_linear()) {
            Some(rows) => Some(weighted_sums(rows.vectors()?, terms.iter().map(Vec::as_slice))),
            None => None,
        };
        description.width = examples.as_ref().map_or(description.width, Examples::width);
        let coefficients = Coefficients::from_functions(terms.into_iter());
        Ok(Self { support, examples, weights, ..Self::new(description, coefficients, intercepts) })
    }

    /// With a coefficient for each of these training rows in each function, function by function.
    pub fn of_dense(
        description: Description,
        (examples, rows): (&Examples<'_>, &[u32]),
        intercepts: Vec<f64>,
        coefficients: &[f64],
    ) -> Result<Self> {
        let stored = Self::stored(&description.kernel, examples, rows)?;
        let terms = |values: &[f64]| (0..).zip(values.iter().copied()).collect();
        let terms = coefficients.chunks(rows.len()).map(terms).collect();
        Self::of_terms(description, (rows.to_vec(), stored), intercepts, terms)
    }

    pub fn check(&self) -> Result<()> {
        self.check_description()?;
        self.check_functions()?;
        require(self.history.as_ref().is_none_or(|history| history.suits(self)), "history")?;
        require(self.process.as_ref().is_none_or(|process| process.suits(self)), "process")?;
        self.check_support()?;
        self.is_finite().then_some(()).ok_or(Error::Overflow)
    }

    fn check_description(&self) -> Result<()> {
        let Description { ref kernel, width, output, targets, link, .. } = self.description;
        let (task, classes) = (self.description.task(), self.description.classes.len());
        let allowed = if task == Task::Classification { 2..=MOST_CLASSES } else { 0..=0 };
        require(allowed.contains(&classes), "classes")?;
        let regresses = task == Task::Regression;
        require(targets == 1 || (regresses && targets == self.intercepts.len().max(1)), "targets")?;
        require(regresses || link.is_identity(), "link")?;
        let residuals = &self.residuals;
        require(residuals.is_empty() || (regresses && residuals.suit(targets)), "residuals")?;
        if let Some(recipe) = &self.description.recipe {
            let count = classes * if output == Output::Multilabel { 2 } else { 1 };
            let weights = recipe.class_weights.as_ref();
            require(weights.is_none_or(|weights| weights.suit(count)), "class weights")?;
            require(recipe.learner.task == task, "task")?;
        }
        require(kernel.is_settled(), "kernel")?;
        require(width <= u32::MAX as usize, "width")
    }

    fn check_functions(&self) -> Result<()> {
        let Description { kernel, width, output, classes, support_counts, .. } = &self.description;
        let (functions, support) = (self.description.functions(), self.support.len());
        let counted = support_counts.iter().try_fold(0usize, |sum, &count| sum.checked_add(count));
        // A learner may count its support vectors for no class, unless it fits several pairs.
        let has_pairs = *output == Output::OneAgainstOne && functions > 1;
        let adds_up = counted == Some(support) || (counted == Some(0) && !has_pairs);
        require(support_counts.len() == classes.len() && adds_up, "support counts")?;
        require(self.coefficients.has_shape(functions, support), "coefficients")?;
        require(self.intercepts.len() == functions, "intercepts")?;
        let is_calibrated = !classes.is_empty() && self.sigmoids.len() == functions;
        require(self.sigmoids.is_empty() || is_calibrated, "calibration")?;
        let shape = self.weights.as_ref().map(|weights| (weights.len(), weights.width()));
        require(shape == kernel.is_linear().then_some((functions, *width)), "weights")
    }

    fn check_support(&self) -> Result<()> {
        let Description { ref kernel, width, .. } = self.description;
        let fits = match &self.examples {
            Some(examples) => {
                !kernel.is_precomputed()
                    && examples.len() == self.support.len()
                    && examples.width() == width
            }
            None if kernel.is_precomputed() => {
                self.support.iter().all(|&row| (row as usize) < width)
            }
            None => kernel.is_linear() && self.support.is_empty(),
        };
        require(fits, "support vectors")?;
        self.examples.as_ref().map_or(Ok(()), |examples| kernel.check(examples))
    }

    fn is_finite(&self) -> bool {
        let sigmoids = self.sigmoids.iter().flat_map(|sigmoid| [&sigmoid.slope, &sigmoid.offset]);
        let mut numbers = self.coefficients.values.iter().chain(&self.intercepts).chain(sigmoids);
        // Zero times anything that is not finite is NaN.
        let are_finite = |weights: &Vectors<'_>| {
            (0..weights.len()).all(|function| weights.row(function).sum_nonzero(|w| 0.0 * w) == 0.0)
        };
        numbers.all(|x| x.is_finite()) && self.weights.iter().all(are_finite)
    }
}

fn require(holds: bool, what: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::Model(format!("the model is inconsistent in its {what}")))
    }
}
