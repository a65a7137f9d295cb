//! The exact SVMs' names, parameters and defaults, and how a search treats them.

use super::{DEFAULT_TOLERANCE, Formulation, Svm};
use crate::learn::algorithm::powers_of_four;
use crate::learn::given::{Given, Words, limit, word};
use crate::learn::{Algorithm, Kind, Knob, Learner, Scales, landmark};
use crate::specification::Value;
use crate::{Examples, Kernel, Labels, Model, Result, Runtime, Task};

const DEFAULT_NU: f64 = 0.5;
/// Whether each class is fitted against the rest.
const MULTI_CLASS: &Words<bool> = &[("ovo", false), ("ovr", true)];

/// What a search tries; for ε, as shares of the labels' spread.
const USUAL_NUS: [f64; 7] = [0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7];
const USUAL_EPSILONS: [f64; 2] = [0.05, 0.2];

/// From about this many features, kernel values are stored.
const STORED_FEATURES: f64 = 64.0;

const SVC: Kind = Kind {
    landmark_form: Some(&landmark::CLASSIFIER),
    ..Kind::new("svc", Task::Classification, |given| {
        read(Svm::classifier(given.number("C", 1.0)?), given)
    })
};

const NU_SVC: Kind = Kind::new("nu-svc", Task::Classification, |given| {
    read(Svm::nu_classifier(given.number("nu", DEFAULT_NU)?), given)
});

const SVR: Kind = Kind {
    landmark_form: Some(&landmark::REGRESSOR),
    ..Kind::new("svr", Task::Regression, |given| {
        let c = given.in_label_units("C", 1.0, 1)?;
        read(Svm::regressor(c, given.in_label_units("epsilon", 0.1, 1)?), given)
    })
};

const NU_SVR: Kind = Kind::new("nu-svr", Task::Regression, |given| {
    let c = given.in_label_units("C", 1.0, 1)?;
    read(Svm::nu_regressor(c, given.number("nu", DEFAULT_NU)?), given)
});

const ONE_CLASS: Kind = Kind::new("one-class", Task::Novelty, |given| {
    read(Svm::one_class(given.number("nu", DEFAULT_NU)?), given)
});

/// Reads what the five have in common.
fn read(mut svm: Svm, given: &mut Given<'_>) -> Result<Learner> {
    svm.tolerance = given.in_label_units("tol", DEFAULT_TOLERANCE, 1)?;
    svm.shrinking = given.flag("shrinking", true)?;
    svm.max_iterations = given.limit("max_iter")?;
    if given.task == Task::Classification {
        svm.one_against_rest = given.choice("multi_class", MULTI_CLASS)?;
        svm.probabilities = given.flag("probability", false)?;
    } else if given.task == Task::Regression {
        svm.intervals = given.flag("intervals", false)?;
    }
    Ok(svm.into())
}

impl Algorithm for Svm {
    fn kinds() -> &'static [Kind] {
        &[SVC, NU_SVC, SVR, NU_SVR, ONE_CLASS]
    }

    fn kind(&self) -> Kind {
        match self.formulation {
            Formulation::Classifier { .. } => SVC,
            Formulation::NuClassifier { .. } => NU_SVC,
            Formulation::Regressor { .. } => SVR,
            Formulation::NuRegressor { .. } => NU_SVR,
            Formulation::OneClass { .. } => ONE_CLASS,
        }
    }

    fn parameters(&self) -> Vec<(&'static str, Value)> {
        let own = self.formulation.parameters().into_iter();
        let mut parameters: Vec<_> = own.map(|(name, value)| (name, value.into())).collect();
        parameters.extend([
            ("tol", self.tolerance.into()),
            ("shrinking", self.shrinking.into()),
            ("max_iter", limit(self.max_iterations)),
        ]);
        if self.kind().task == Task::Classification {
            parameters.push(("multi_class", word(MULTI_CLASS, self.one_against_rest)));
            parameters.push(("probability", self.probabilities.into()));
        } else if self.kind().task == Task::Regression {
            parameters.push(("intervals", self.intervals.into()));
        }
        parameters
    }

    fn kernel(&self) -> Kernel {
        self.kernel.clone()
    }

    fn kernel_mut(&mut self) -> Option<&mut Kernel> {
        Some(&mut self.kernel)
    }

    fn check(&self) -> Result<()> {
        Svm::check(self)
    }

    fn fit(&self, examples: &Examples<'_>, labels: &Labels, runtime: &Runtime) -> Result<Model> {
        Svm::fit(self, examples, labels, runtime)
    }

    fn knob_mut(&mut self, knob: Knob) -> Option<&mut f64> {
        use Formulation::*;
        match (&mut self.formulation, knob) {
            (Classifier { c } | Regressor { c, .. } | NuRegressor { c, .. }, Knob::C) => Some(c),
            (Regressor { epsilon, .. }, Knob::Epsilon) => Some(epsilon),
            (NuClassifier { nu } | NuRegressor { nu, .. } | OneClass { nu }, Knob::Nu) => Some(nu),
            _ => None,
        }
    }

    fn usual_values(&self, knob: Knob, scales: Scales) -> Option<Vec<f64>> {
        Some(match knob {
            Knob::C => {
                let most = if self.kernel.is_linear() { 6 } else { 8 };
                powers_of_four(scales.label_unit() * scales.c, -2, most)
            }
            Knob::Epsilon => USUAL_EPSILONS.map(|share| scales.share_of_spread(share)).into(),
            Knob::Nu => USUAL_NUS.into(),
            Knob::Alpha => return None,
        })
    }

    fn shares_path_with(&self, other: &Learner) -> bool {
        let problem = |svm: &Svm| (svm.kind().name, svm.one_against_rest, svm.probabilities);
        other
            .as_path_step()
            .is_some_and(|other| self.kernel == other.kernel && problem(self) == problem(other))
    }

    fn is_light(&self, examples: &Examples<'_>, bytes: usize) -> bool {
        // What two fits would store side by side, one had better have to itself.
        let stores_nothing = examples.values_per_row() < STORED_FEATURES;
        stores_nothing || size_of::<f32>() * examples.len().pow(2) < bytes
    }
}

impl Learner {
    /// An exact SVM that can start from another's solution.
    pub(crate) fn as_path_step(&self) -> Option<&Svm> {
        match self {
            Self::Svm(svm) if !svm.probabilities => Some(svm),
            _ => None,
        }
    }
}
