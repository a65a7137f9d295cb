//! The linear SVMs' names, parameters and defaults, and how a search treats them.

use super::{LinearSvm, Loss, Penalty};
use crate::learn::algorithm::powers_of_four;
use crate::learn::given::{Given, Words, word};
use crate::learn::{Algorithm, Kind, Knob, Learner, Scales, checks};
use crate::specification::Value;
use crate::{Examples, Kernel, Labels, Model, Result, Runtime, Task};

const CLASSIFIER: Kind = Kind::new("linear", Task::Classification, read);
const REGRESSOR: Kind =
    Kind { full_name: "linear-svr", ..Kind::new("linear", Task::Regression, read) };

pub const PENALTIES: &Words<Penalty> = &[("l2", Penalty::L2), ("l1", Penalty::L1)];
/// Whether all classes are fitted in one problem.
const MULTI_CLASS: &Words<bool> = &[("ovr", false), ("crammer_singer", true)];

fn losses(task: Task) -> &'static Words<Loss> {
    match task {
        Task::Regression => &[
            ("epsilon_insensitive", Loss::Hinge),
            ("squared_epsilon_insensitive", Loss::SquaredHinge),
        ],
        _ => &[("squared_hinge", Loss::SquaredHinge), ("hinge", Loss::Hinge)],
    }
}

/// The power of the labels' unit that C is in. C is the ratio of the penalty to the loss, and each
/// is in that unit or its square.
pub fn power_of_c(penalty: Penalty, loss: Loss) -> i32 {
    i32::from(penalty == Penalty::L2) - i32::from(loss != Loss::Hinge)
}

fn read(given: &mut Given<'_>) -> Result<Learner> {
    let loss = given.choice("loss", losses(given.task))?;
    let penalty = given.choice("penalty", PENALTIES)?;
    let c = given.in_label_units("C", 1.0, power_of_c(penalty, loss))?;
    let mut svm = LinearSvm::classifier(c).loss(loss).penalty(penalty);
    if given.task == Task::Regression {
        svm.epsilon = Some(given.number("epsilon", 0.0)?);
        svm.intervals = given.flag("intervals", false)?;
    } else {
        svm.crammer_singer = given.choice("multi_class", MULTI_CLASS)?;
    }
    if given.flag("fit_intercept", true)? {
        svm.intercept_scaling = given.number("intercept_scaling", svm.intercept_scaling)?;
        checks::positive("intercept_scaling", svm.intercept_scaling)?;
    } else {
        given.ignore("intercept_scaling", "there is an intercept");
        svm.intercept_scaling = 0.0;
    }
    svm.tolerance = given.number("tol", svm.tolerance)?;
    svm.max_iterations = given.integer("max_iter", svm.max_iterations as i64, 0)? as u64;
    Ok(svm.into())
}

impl Algorithm for LinearSvm {
    fn kinds() -> &'static [Kind] {
        &[CLASSIFIER, REGRESSOR]
    }

    fn kind(&self) -> Kind {
        if self.epsilon.is_some() { REGRESSOR } else { CLASSIFIER }
    }

    fn parameters(&self) -> Vec<(&'static str, Value)> {
        let has_intercept = self.intercept_scaling != 0.0;
        let mut parameters = vec![
            ("C", self.c.into()),
            ("loss", word(losses(self.kind().task), self.loss)),
            ("penalty", word(PENALTIES, self.penalty)),
            ("fit_intercept", has_intercept.into()),
            ("intercept_scaling", if has_intercept { self.intercept_scaling } else { 1.0 }.into()),
            ("tol", self.tolerance.into()),
            ("max_iter", self.max_iterations.into()),
        ];
        parameters.extend(match self.epsilon {
            Some(epsilon) => {
                vec![("epsilon", epsilon.into()), ("intervals", self.intervals.into())]
            }
            None => vec![("multi_class", word(MULTI_CLASS, self.crammer_singer))],
        });
        parameters
    }

    fn kernel(&self) -> Kernel {
        Kernel::linear()
    }

    fn kernel_mut(&mut self) -> Option<&mut Kernel> {
        None
    }

    fn check(&self) -> Result<()> {
        LinearSvm::check(self)
    }

    fn fit(&self, examples: &Examples<'_>, labels: &Labels, runtime: &Runtime) -> Result<Model> {
        LinearSvm::fit(self, examples, labels, runtime)
    }

    fn knob_mut(&mut self, knob: Knob) -> Option<&mut f64> {
        match knob {
            Knob::C => Some(&mut self.c),
            Knob::Epsilon => self.epsilon.as_mut(),
            _ => None,
        }
    }

    fn usual_values(&self, knob: Knob, scales: Scales) -> Option<Vec<f64>> {
        let unit = scales.label_unit().powi(power_of_c(self.penalty, self.loss));
        (knob == Knob::C).then(|| powers_of_four(unit * scales.c, -4, 6))
    }
}
