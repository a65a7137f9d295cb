//! Any of the learners, for code that takes whichever it is given.

use super::averaging::Averaging;
use super::landmark::LandmarkSvm;
use super::linear::LinearSvm;
use super::perceptron::Perceptron;
use super::svm::{Formulation, Svm};
use crate::{Examples, Kernel, Labels, Model, Preparation, Result, Runtime, Scaling, Task};

/// Any of the learners. Each converts into one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Learner {
    /// An exact SVM.
    Svm(Svm),
    /// A linear SVM.
    Linear(LinearSvm),
    /// A linear SVM on landmarks.
    Landmark(LandmarkSvm),
    /// The perceptron.
    Perceptron(Perceptron),
    /// The averaging classifier.
    Averaging(Averaging),
}

/// A parameter that a search can vary without changing the kernel's values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Knob {
    C,
    Epsilon,
    Nu,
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
        let learner = self.clone().prepared_by(&preparation)?;
        let model = learner.fit(&preparation.apply(examples)?, labels, runtime)?;
        Ok(model.prepared_by(preparation))
    }

    /// The same learner, for the rows that a preparation gives.
    pub(crate) fn prepared_by(self, preparation: &Preparation) -> Result<Self> {
        let mut learner = self.with_kernel(preparation.kernel().clone());
        if let Self::Landmark(svm) = &mut learner {
            svm.landmarks.prepare(preparation)?;
        }
        Ok(learner)
    }

    fn knob_mut(&mut self, knob: Knob) -> Option<&mut f64> {
        use Formulation::*;
        match (self, knob) {
            (Self::Svm(svm), _) => match (&mut svm.formulation, knob) {
                (Classifier { c } | Regressor { c, .. } | NuRegressor { c, .. }, Knob::C) => {
                    Some(c)
                }
                (Regressor { epsilon, .. }, Knob::Epsilon) => Some(epsilon),
                (NuClassifier { nu } | NuRegressor { nu, .. } | OneClass { nu }, Knob::Nu) => {
                    Some(nu)
                }
                _ => None,
            },
            (
                Self::Linear(LinearSvm { c, .. }) | Self::Landmark(LandmarkSvm { c, .. }),
                Knob::C,
            ) => Some(c),
            (
                Self::Linear(LinearSvm { epsilon, .. })
                | Self::Landmark(LandmarkSvm { epsilon, .. }),
                Knob::Epsilon,
            ) => epsilon.as_mut(),
            _ => None,
        }
    }

    /// `None` if the learner has no such parameter.
    pub(crate) fn knob(&self, knob: Knob) -> Option<f64> {
        self.clone().knob_mut(knob).copied()
    }

    pub(crate) fn turn(&mut self, knob: Knob, value: f64) {
        self.knob_mut(knob).into_iter().for_each(|own| *own = value);
    }

    /// An exact SVM that can start from another's solution.
    pub(crate) fn as_path_step(&self) -> Option<&Svm> {
        match self {
            Self::Svm(svm) if !svm.probabilities => Some(svm),
            _ => None,
        }
    }

    /// Whether the two can be fitted one after the other, on the same kernel values.
    pub(crate) fn shares_path_with(&self, other: &Self) -> bool {
        let kind = |svm: &Svm| (std::mem::discriminant(&svm.formulation), svm.one_against_rest);
        match (self, other, self.as_path_step().zip(other.as_path_step())) {
            (.., Some((a, b))) => a.kernel == b.kernel && kind(a) == kind(b),
            (Self::Landmark(a), Self::Landmark(b), _) => a.differs_only_in_c(b),
            _ => false,
        }
    }

    /// Its kernel, which is `linear` for a linear SVM.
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

    /// What its models predict.
    pub fn task(&self) -> Task {
        match self {
            Self::Svm(learner) => learner.formulation.task(),
            Self::Linear(LinearSvm { epsilon: Some(_), .. })
            | Self::Landmark(LandmarkSvm { epsilon: Some(_), .. }) => Task::Regression,
            _ => Task::Classification,
        }
    }
}
