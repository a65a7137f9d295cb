//! Each flag as a parameter of the library's, and the check that a learner has a use for it.

use anyhow::{Result, bail};
use clap::ValueEnum;
use mercer::internal::{Kind, Parameters, Value};
use mercer::{Kernel, Task};

use super::options::{Alpha, LearnerOptions, LossName, SamplingName};
use crate::values::Values;

/// A flag that was given.
pub struct Flag {
    pub spelled: &'static str,
    pub parameter: &'static str,
    value: Value,
    /// Whether it has further values, all of which a search sets itself.
    pub is_list: bool,
}

/// These are the perceptron's own, though other learners have the parameters that they set.
const WITH_VARIANT: [&str; 2] = ["--epochs", "--bias"];

impl Flag {
    fn new(
        spelled: &'static str,
        parameter: &'static str,
        value: Option<impl Into<Value>>,
    ) -> Option<Self> {
        Some(Self { spelled, parameter, value: value?.into(), is_list: false })
    }

    fn switch(spelled: &'static str, parameter: &'static str, is_on: bool) -> Option<Self> {
        Self::new(spelled, parameter, is_on.then_some(true))
    }

    fn choice(
        spelled: &'static str,
        parameter: &'static str,
        choice: Option<impl ValueEnum>,
    ) -> Option<Self> {
        let word = choice?.to_possible_value()?.get_name().replace('-', "_");
        Self::new(spelled, parameter, Some(&*word))
    }

    fn list(spelled: &'static str, parameter: &'static str, list: &Option<Values>) -> Option<Self> {
        let Values(values) = list.as_ref()?;
        Some(Self { spelled, parameter, value: values[0].into(), is_list: values.len() > 1 })
    }

    pub fn loss(loss: Option<LossName>, task: Task) -> Option<Self> {
        let (spelled, word) = match (loss?, task) {
            (LossName::Hinge, Task::Regression) => ("--loss", "epsilon_insensitive"),
            (LossName::Hinge, _) => ("--loss", "hinge"),
            (LossName::SquaredHinge, Task::Regression) => ("--loss", "squared_epsilon_insensitive"),
            (LossName::SquaredHinge, _) => ("--loss", "squared_hinge"),
            (LossName::Squared, _) => ("--loss squared", "squared"),
            (LossName::Logistic, _) => ("--loss logistic", "logistic"),
        };
        Self::new(spelled, "loss", Some(word))
    }

    fn applies_to(&self, kind: Kind) -> bool {
        let has = |parameter| kind.defaults().contains_key(parameter);
        match self.value {
            Value::Word(_) => kind.build(Kernel::default(), &parameters([self]), 1.0).is_ok(),
            _ => has(self.parameter) && (has("variant") || !WITH_VARIANT.contains(&self.spelled)),
        }
    }
}

pub fn parameters<'f>(flags: impl IntoIterator<Item = &'f Flag>) -> Parameters {
    flags.into_iter().map(|flag| (flag.parameter.into(), flag.value.clone())).collect()
}

impl LearnerOptions {
    /// The task decides what a loss is called.
    pub(super) fn flags(&self, task: Task) -> Vec<Flag> {
        let flags = [
            Flag::list("-c", "C", &self.c),
            Flag::list("--nu", "nu", &self.nu),
            Flag::list("--epsilon", "epsilon", &self.epsilon),
            match &self.alpha {
                Some(Alpha::Auto) => Flag::new("--alpha auto", "alpha", Some("auto")),
                _ => Flag::list("--alpha", "alpha", &self.alphas()),
            },
            Flag::new("--restarts", "n_restarts_optimizer", self.restarts),
            Flag::switch("--intercept", "fit_intercept", self.intercept),
            Flag::switch("--intervals", "intervals", self.intervals),
            Flag::new("--tol", "tol", self.tol),
            Flag::new("--landmarks", "n_landmarks", self.landmarks.map(u64::from)),
            Flag::choice("--sampling", "sampling", self.sampling),
            Flag::choice("--mapping", "mapping", self.mapping),
            Flag::loss(self.loss, task),
            Flag::choice("--penalty", "penalty", self.penalty),
            Flag::new("--one-against-rest", "multi_class", self.one_against_rest.then_some("ovr")),
            Flag::switch("--probability", "probability", self.probability),
            Flag::choice("--variant", "variant", self.variant),
            Flag::new("--margin", "margin", self.margin),
            Flag::new("--epochs", "max_iter", self.epochs),
            Flag::switch("--bias", "fit_intercept", self.bias),
            Flag::switch("--normalize", "normalize", self.normalize),
            Flag::switch("--shuffle", "shuffle", self.shuffle),
            Flag::new("--budget", "budget", self.budget),
            Flag::new("--per-class", "n_per_class", self.per_class),
            Flag::new("--delta", "delta", self.delta),
        ];
        flags.into_iter().flatten().collect()
    }

    /// The first flag that chooses a learner or sets one of its parameters. Those that only ask for
    /// probabilities or intervals do not count.
    pub fn first_setting(&self) -> Option<&'static str> {
        if self.learner.is_some() {
            return Some("--learner");
        } else if !self.kernel.is_empty() {
            return Some("--kernel");
        }
        let is_setting = |flag: &Flag| !["probability", "intervals"].contains(&flag.parameter);
        self.flags(Task::Classification).into_iter().find(is_setting).map(|flag| flag.spelled)
    }

    pub(super) fn check_flags_apply(&self, kind: Kind) -> Result<()> {
        for (place, flag) in self.flags(kind.task).iter().enumerate() {
            self.require(flag.spelled, kind, |kind| self.flags(kind.task)[place].applies_to(kind))?;
        }
        if self.kernel.iter().any(|kernel| !kernel.is_linear()) {
            self.require("--kernel", kind, Kind::takes_any_kernel)?;
        }
        if self.class_weight.is_some() {
            self.require("--class-weight", kind, |kind| kind.takes_class_weights)?;
        }
        if self.sampling == Some(SamplingName::PerClass) {
            self.require("--sampling per-class", kind, |kind| {
                kind.task == Task::Classification && kind.defaults().contains_key("sampling")
            })?;
        }
        Ok(())
    }

    fn require(&self, flag: &str, kind: Kind, applies: impl Fn(Kind) -> bool) -> Result<()> {
        if applies(kind) {
            return Ok(());
        }
        let others = Kind::all().into_iter().filter(|&other| applies(self.with_landmarks(other)));
        bail!(
            "{flag} does not apply to the learner {}; it is for --learner {}",
            kind.full_name,
            others.map(|other| other.full_name).collect::<Vec<_>>().join(" or "),
        )
    }
}
