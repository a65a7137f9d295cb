//! What each learner states about itself.

use super::{Kind, Learner};
use crate::labels::ClassWeights;
use crate::model::Recipe;
use crate::specification::{Specification, Value};
use crate::{Examples, Kernel, Labels, Model, Preparation, Result, Runtime};

/// With fewer rows than this, threads are better spent on several fits than within one.
pub const FEW_ROWS: usize = 5000;

/// A parameter that a search can vary without changing the kernel's values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Knob {
    C,
    Epsilon,
    Nu,
    Alpha,
}

/// The sizes in the data that a search centres its values on.
#[derive(Clone, Copy)]
pub struct Scales {
    /// The C that does for this kernel what 1 does for values between 0 and 1.
    pub c: f64,
    /// The labels' standard deviation; 1 for classes.
    pub label_spread: f64,
}

impl Scales {
    /// The power of two that is nearest to the labels' spread.
    pub fn label_unit(self) -> f64 {
        self.label_spread.log2().round().exp2()
    }

    pub fn share_of_spread(self, share: f64) -> f64 {
        rounded(share * self.label_spread)
    }
}

/// Three digits are enough for a search, and can be typed.
pub fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

/// `base` times every power of four from 2^`least` to 2^`most`.
pub fn powers_of_four(base: f64, least: i32, most: i32) -> Vec<f64> {
    (least..=most).step_by(2).map(|exponent| base * 2f64.powi(exponent)).collect()
}

/// Takes the place of a learner along a path, and its model.
pub type EachFit<'e> = dyn FnMut(usize, Result<Model>) -> Result<()> + Send + 'e;

/// The methods that have a default serve preparations and searches.
pub trait Algorithm {
    /// The kinds of learner that the type stands for, each with its name and task.
    fn kinds() -> &'static [Kind]
    where
        Self: Sized;

    /// Which of them this one is.
    fn kind(&self) -> Kind;

    /// All of them, such that its kind builds the same learner from them.
    fn parameters(&self) -> Vec<(&'static str, Value)>;

    fn kernel(&self) -> Kernel;

    /// `None` if the learner is tied to one kernel.
    fn kernel_mut(&mut self) -> Option<&mut Kernel>;

    fn check(&self) -> Result<()>;

    fn fit(&self, examples: &Examples<'_>, labels: &Labels, runtime: &Runtime) -> Result<Model>;

    /// Makes any raw rows that the learner holds like the prepared rows.
    fn prepare(&mut self, _: &Preparation) -> Result<()> {
        Ok(())
    }

    /// `None` if the learner has no such parameter.
    fn knob_mut(&mut self, _: Knob) -> Option<&mut f64> {
        None
    }

    /// The values that a search tries unless others are listed; `None` keeps the learner's own.
    fn usual_values(&self, _: Knob, _: Scales) -> Option<Vec<f64>> {
        None
    }

    /// Whether its fit finds its own parameters, so that a search varies only those that are listed.
    fn tunes_itself(&self) -> bool {
        false
    }

    /// Whether the two can be fitted one after the other, on the same kernel values.
    fn shares_path_with(&self, _: &Learner) -> bool {
        false
    }

    /// Fits learners that share a path with this one, in turn.
    fn fit_path(
        &self,
        path: &[Learner],
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
        each: &mut EachFit<'_>,
    ) -> Result<()> {
        for (step, learner) in path.iter().enumerate() {
            each(step, learner.fit(examples, labels, runtime))?;
        }
        Ok(())
    }

    /// How many of the training rows each row is compared with; `None` if it is compared with others.
    fn compared_rows(&self, rows: usize) -> Option<usize> {
        Some(rows)
    }

    /// Whether fits should run side by side, each with this many bytes and one thread.
    fn is_light(&self, examples: &Examples<'_>, _bytes: usize) -> bool {
        examples.len() < FEW_ROWS
    }
}

impl dyn Algorithm + '_ {
    pub fn specification(&self) -> Specification {
        let Kind { name, task, .. } = self.kind();
        let parameters = self.parameters().into_iter().map(|(name, value)| (name.into(), value));
        Specification {
            name: name.into(),
            task,
            kernel: self.kernel(),
            parameters: parameters.collect(),
        }
    }
}

/// What a model keeps of its fit.
pub fn recipe(learner: &dyn Algorithm, class_weights: Option<ClassWeights>, seed: u64) -> Recipe {
    Recipe { learner: learner.specification(), seed, class_weights }
}
