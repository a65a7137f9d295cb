//! Any of the learners, for code that takes whichever it is given.

use mercer_kernels::Job;

use super::{Kind, Knob, Learner};
use crate::specification::Specification;
use crate::{
    ColumnKind, Error, Examples, Kernel, Labels, Model, Preparation, Result, Runtime, Scaling,
    Task, Warning, WarningKind,
};

/// Defines [`Learner`], with a variant for each type that implements [`super::Algorithm`].
macro_rules! learners {
    ($($(#[$doc:meta])* $variant:ident($type:ty),)*) => {
        /// Any of the learners. Each converts into one.
        ///
        /// With serde it is written as its name, task, kernel and parameters. When it is read,
        /// parameters that are left out take their defaults.
        ///
        /// ```
        /// use mercer::{Learner, Task};
        ///
        /// let text = r#"{"name": "svr", "task": "regression", "kernel": "rbf", "parameters": {"C": 10}}"#;
        /// let learner: Learner = serde_json::from_str(text)?;
        /// assert_eq!((learner.name(), learner.task()), ("svr", Task::Regression));
        /// # Ok::<(), serde_json::Error>(())
        /// ```
        #[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
        #[serde(into = "crate::specification::Specification")]
        #[serde(try_from = "crate::specification::Specification")]
        #[non_exhaustive]
        pub enum Learner {
            $($(#[$doc])* $variant($type),)*
        }

        $(impl From<$type> for Learner {
            fn from(learner: $type) -> Self {
                Self::$variant(learner)
            }
        })*

        impl Learner {
            fn kinds() -> Vec<Kind> {
                [$(<$type>::kinds()),*].concat()
            }

            pub(crate) fn algorithm(&self) -> &dyn Algorithm {
                match self {
                    $(Self::$variant(learner) => learner,)*
                }
            }

            fn algorithm_mut(&mut self) -> &mut dyn Algorithm {
                match self {
                    $(Self::$variant(learner) => learner,)*
                }
            }
        }
    };
}

pub(super) use learners;

impl Learner {
    /// The learner that made a model. With [`Model::seed`] and [`Model::class_weights`], it makes
    /// the same model from the same rows.
    ///
    /// It is an error if the model's file is of format version 1, or LIBSVM's, since those lack some
    /// parameters; if the landmarks were [given as examples](crate::Landmarks::Given); and if
    /// [`Auto`](crate::Auto) learned its similarity.
    pub fn of_model(model: &Model) -> Result<Self> {
        if model.learner() == "auto" {
            return Err(Error::Model(
                "no one learner made the model; fit it again with Auto".into(),
            ));
        }
        let missing = || Error::Model("the model's file does not keep all its parameters".into());
        model.recipe().ok_or_else(missing)?.learner.clone().try_into()
    }

    /// Its name, as [`Model::learner`] gives it.
    pub fn name(&self) -> &'static str {
        self.algorithm().kind().name
    }

    /// What its models predict.
    pub fn task(&self) -> Task {
        self.algorithm().kind().task
    }

    /// Its kernel, which is `linear` for a linear SVM.
    pub fn kernel(&self) -> Kernel {
        self.algorithm().kernel()
    }

    /// The same learner with another kernel. A linear SVM keeps its own.
    pub fn with_kernel(mut self, kernel: Kernel) -> Self {
        if let Some(own) = self.algorithm_mut().kernel_mut() {
            *own = kernel;
        }
        self
    }

    /// Checks the parameters, as [`Learner::fit`] does first.
    pub fn check(&self) -> Result<()> {
        self.algorithm().check()
    }

    /// Trains a model on the rows as they are.
    pub fn fit(
        &self,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        let model = self.algorithm().fit(examples, labels, runtime)?;
        match warning_of_axes(model.kernel(), examples) {
            Some(warning) => model.amended(|parts| parts.description.warnings.push(warning)),
            None => Ok(model),
        }
    }

    /// Fits a [`Preparation`] and then a model, which keeps it and so takes raw rows.
    pub fn fit_prepared(
        &self,
        scaling: Scaling,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        self.check()?;
        let fit = |runtime: &Runtime| {
            let preparation =
                Preparation::fit_with(examples, labels, &self.kernel(), scaling, runtime)?;
            let learner = self.clone().prepared_by(&preparation)?;
            let model = learner.fit(&preparation.apply(examples)?, labels, runtime)?;
            Ok(model.asked_for(self.kernel()).prepared_by(preparation))
        };
        match scaling {
            // The warps and the model share one time limit.
            Scaling::Learned => Job::run(runtime, f64::INFINITY, |job| fit(&job.nested())),
            _ => fit(runtime),
        }
    }

    /// The same learner, for the rows that a preparation gives.
    pub(crate) fn prepared_by(self, preparation: &Preparation) -> Result<Self> {
        let mut learner = self.with_kernel(preparation.kernel().clone());
        learner.algorithm_mut().prepare(preparation)?;
        Ok(learner)
    }

    pub(crate) fn specification(&self) -> Specification {
        self.algorithm().specification()
    }

    /// `None` if the learner has no such parameter.
    pub(crate) fn knob(&self, knob: Knob) -> Option<f64> {
        self.clone().algorithm_mut().knob_mut(knob).copied()
    }

    pub(crate) fn turn(&mut self, knob: Knob, value: f64) {
        if let Some(own) = self.algorithm_mut().knob_mut(knob) {
            *own = value;
        }
    }
}

#[doc(hidden)]
impl From<Learner> for Specification {
    fn from(learner: Learner) -> Self {
        learner.specification()
    }
}

#[doc(hidden)]
impl TryFrom<Specification> for Learner {
    type Error = Error;

    fn try_from(specification: Specification) -> Result<Self> {
        let Specification { name, task, kernel, parameters } = specification;
        Ok(Kind::find(&name, task)?.build(kernel, &parameters, 1.0)?.learner)
    }
}

/// If the rows' series seem to have their channels first, and the kernel does not say.
pub(crate) fn warning_of_axes(kernel: &Kernel, examples: &Examples<'_>) -> Option<Warning> {
    let has_series = examples.as_table().is_some_and(|table| table.has(ColumnKind::Series));
    let message = "each series is read as length × channels, and so has more channels than steps; \
                   give dtw(channels=first) for the other order, or dtw(channels=last) to confirm this one";
    (has_series && kernel.with_likely_axes(examples) != *kernel)
        .then(|| Warning { kind: WarningKind::Transposed, message: message.into() })
}
