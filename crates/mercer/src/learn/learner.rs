//! Any of the learners, for code that takes whichever it is given.

use super::averaging::Averaging;
use super::landmark::LandmarkSvm;
use super::linear::LinearSvm;
use super::perceptron::Perceptron;
use super::svm::Svm;
use crate::{Examples, Kernel, Labels, Model, Preparation, Result, Runtime, Scaling, Task};

/// Any of the learners. Each converts into one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Learner {
    Svm(Svm),
    Linear(LinearSvm),
    Landmark(LandmarkSvm),
    Perceptron(Perceptron),
    Averaging(Averaging),
}

macro_rules! learners {
    ($($variant:ident($type:ty)),*) => {
        $(impl From<$type> for Learner {
            fn from(learner: $type) -> Self {
                Self::$variant(learner)
            }
        })*

        impl Learner {
            /// Checks the parameters, as [`Learner::fit`] does first.
            pub fn check(&self) -> Result<()> {
                match self {
                    $(Self::$variant(learner) => learner.check(),)*
                }
            }

            /// Trains a model on the rows as they are.
            pub fn fit(&self, examples: &Examples<'_>, labels: &Labels, runtime: &Runtime) -> Result<Model> {
                match self {
                    $(Self::$variant(learner) => learner.fit(examples, labels, runtime),)*
                }
            }
        }
    };
}

learners!(
    Svm(Svm),
    Linear(LinearSvm),
    Landmark(LandmarkSvm),
    Perceptron(Perceptron),
    Averaging(Averaging)
);

impl Learner {
    /// Fits a [`Preparation`] and then a model, which keeps it and so takes raw rows.
    pub fn fit_prepared(
        &self,
        scaling: Scaling,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        self.check()?;
        let preparation = Preparation::fit(examples, labels, &self.kernel(), scaling)?;
        let mut learner = self.clone().with_kernel(preparation.kernel().clone());
        if let Self::Landmark(svm) = &mut learner {
            svm.landmarks.prepare(&preparation)?;
        }
        let model = learner.fit(&preparation.apply(examples)?, labels, runtime)?;
        Ok(model.prepared_by(preparation))
    }

    pub fn kernel(&self) -> Kernel {
        match self {
            Self::Svm(learner) => learner.kernel.clone(),
            Self::Linear(_) => Kernel::linear(),
            Self::Landmark(learner) => learner.kernel.clone(),
            Self::Perceptron(learner) => learner.kernel.clone(),
            Self::Averaging(learner) => learner.kernel.clone(),
        }
    }

    /// The same learner with another kernel. A linear SVM keeps its own.
    pub fn with_kernel(self, kernel: Kernel) -> Self {
        match self {
            Self::Svm(learner) => learner.kernel(kernel).into(),
            Self::Linear(_) => self,
            Self::Landmark(learner) => learner.kernel(kernel).into(),
            Self::Perceptron(learner) => learner.kernel(kernel).into(),
            Self::Averaging(learner) => learner.kernel(kernel).into(),
        }
    }

    pub fn task(&self) -> Task {
        match self {
            Self::Svm(learner) => learner.formulation.task(),
            Self::Linear(LinearSvm { epsilon: Some(_), .. })
            | Self::Landmark(LandmarkSvm { epsilon: Some(_), .. }) => Task::Regression,
            _ => Task::Classification,
        }
    }
}
