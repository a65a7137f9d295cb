//! The landmark learners' names, parameters and defaults, and how a search treats them.

use mercer_kernels::Job;

use super::{DEFAULT_LANDMARKS, LandmarkSvm, Mapping, fit};
use crate::learn::algorithm::{EachFit, FEW_ROWS, powers_of_four};
use crate::learn::given::{Given, Words, word};
use crate::learn::linear::{PENALTIES, power_of_c};
use crate::learn::{Algorithm, Kind, Knob, Learner, Scales};
use crate::questions::Rows;
use crate::specification::Value;
use crate::{
    Error, Examples, Kernel, Labels, Landmarks, Loss, Model, Preparation, Result, Runtime, Task,
};

pub const CLASSIFIER: Kind = Kind::new("landmark", Task::Classification, |given| {
    let mut svm = read(given.choice("loss", CLASS_LOSSES)?, given)?;
    given.choice("multi_class", &[("ovr", ())])?;
    svm.probabilities = given.flag("probability", false)?;
    Ok(svm.into())
});

pub const REGRESSOR: Kind = Kind {
    full_name: "landmark-svr",
    ..Kind::new("landmark", Task::Regression, |given| {
        let (loss, has_tube) = given.choice("loss", VALUE_LOSSES)?;
        let svm = read(loss, given)?;
        let epsilon = if has_tube {
            given.in_label_units("epsilon", 0.1, 1)?
        } else {
            given.ignore("epsilon", "the loss is epsilon-insensitive");
            0.0
        };
        let intervals = given.flag("intervals", false)?;
        Ok(LandmarkSvm { epsilon: Some(epsilon), intervals, ..svm }.into())
    })
};

const CLASS_LOSSES: &Words<Loss> =
    &[("squared_hinge", Loss::SquaredHinge), ("hinge", Loss::Hinge), ("logistic", Loss::Logistic)];

/// Each with whether errors up to ε are free.
const VALUE_LOSSES: &Words<(Loss, bool)> = &[
    ("squared", (Loss::SquaredHinge, false)),
    ("epsilon_insensitive", (Loss::Hinge, true)),
    ("squared_epsilon_insensitive", (Loss::SquaredHinge, true)),
];

const MAPPINGS: &Words<Option<Mapping>> = &[
    ("auto", None),
    ("raw", Some(Mapping::Raw)),
    ("span", Some(Mapping::Span)),
    ("projected", Some(Mapping::Projected)),
];

/// The ways to draw a number of landmarks.
pub const SAMPLINGS: &Words<fn(usize) -> Landmarks> = &[
    ("uniform", Landmarks::Uniform),
    ("with_replacement", Landmarks::WithReplacement),
    ("per_class", Landmarks::PerClass),
    ("pivoted", Landmarks::Pivoted),
];

/// Reads what classifiers and regressors have in common.
fn read(loss: Loss, given: &mut Given<'_>) -> Result<LandmarkSvm> {
    let penalty = given.choice("penalty", PENALTIES)?;
    let c = given.in_label_units("C", 1.0, power_of_c(penalty, loss))?;
    let mut svm = LandmarkSvm::classifier(c).loss(loss).penalty(penalty);
    let count = given.optional_count("n_landmarks")?;
    svm.is_counted = count.is_some();
    svm.landmarks = match given.value("sampling") {
        Some(Value::List(rows)) => {
            Landmarks::Rows(rows.iter().map(row_number).collect::<Result<_>>()?)
        }
        _ => given.choice("sampling", SAMPLINGS)?(count.unwrap_or(DEFAULT_LANDMARKS)),
    };
    svm.mapping = given.choice("mapping", MAPPINGS)?;
    svm.tolerance = given.number("tol", svm.tolerance)?;
    svm.max_passes = given.integer("max_iter", svm.max_passes as i64, 1)? as u64;
    Ok(svm)
}

fn row_number(value: &Value) -> Result<usize> {
    match *value {
        Value::Integer(row @ 0..) => Ok(row as usize),
        _ => Err(Error::parameter("a row in sampling", value, "an integer, at least 0")),
    }
}

fn sampling(landmarks: &Landmarks) -> Value {
    match landmarks {
        Landmarks::Uniform(_) => "uniform".into(),
        Landmarks::WithReplacement(_) => "with_replacement".into(),
        Landmarks::PerClass(_) => "per_class".into(),
        Landmarks::Pivoted(_) => "pivoted".into(),
        Landmarks::Rows(rows) => Value::List(rows.iter().map(|&row| row.into()).collect()),
        // Examples are no parameter, so this is refused when it is read.
        Landmarks::Given(_) => "given".into(),
    }
}

impl Algorithm for LandmarkSvm {
    fn kinds() -> &'static [Kind] {
        &[CLASSIFIER, REGRESSOR]
    }

    fn kind(&self) -> Kind {
        if self.epsilon.is_some() { REGRESSOR } else { CLASSIFIER }
    }

    fn parameters(&self) -> Vec<(&'static str, Value)> {
        let mut parameters = vec![
            ("C", self.c.into()),
            ("n_landmarks", self.is_counted.then(|| self.landmarks.count()).into()),
            ("sampling", sampling(&self.landmarks)),
            ("mapping", word(MAPPINGS, self.mapping)),
            ("penalty", word(PENALTIES, self.penalty)),
            ("tol", self.tolerance.into()),
            ("max_iter", self.max_passes.into()),
        ];
        parameters.extend(match self.epsilon {
            Some(epsilon) => {
                let has_tube = epsilon != 0.0 || self.loss == Loss::Hinge;
                vec![
                    ("loss", word(VALUE_LOSSES, (self.loss, has_tube))),
                    ("epsilon", epsilon.into()),
                    ("intervals", self.intervals.into()),
                ]
            }
            None => vec![
                ("loss", word(CLASS_LOSSES, self.loss)),
                ("probability", self.probabilities.into()),
            ],
        });
        parameters
    }

    fn kernel(&self) -> Kernel {
        self.kernel.clone()
    }

    fn kernel_mut(&mut self) -> Option<&mut Kernel> {
        Some(&mut self.kernel)
    }

    fn check(&self) -> Result<()> {
        LandmarkSvm::check(self)
    }

    fn fit(&self, examples: &Examples<'_>, labels: &Labels, runtime: &Runtime) -> Result<Model> {
        LandmarkSvm::fit(self, examples, labels, runtime)
    }

    fn prepare(&mut self, preparation: &Preparation) -> Result<()> {
        self.landmarks.prepare(preparation)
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
        (knob == Knob::C).then(|| match self.chosen_mapping() {
            Mapping::Raw => powers_of_four(unit, -10, 2),
            _ => powers_of_four(unit * scales.c, -2, 8),
        })
    }

    /// They must differ only in C.
    fn shares_path_with(&self, other: &Learner) -> bool {
        let Learner::Landmark(other) = other else { return false };
        !matches!(self.landmarks, Landmarks::Given(_))
            && self.kernel == other.kernel
            && self.parameters() == Self { c: self.c, ..other.clone() }.parameters()
    }

    /// The fits share the landmarks and their map.
    fn fit_path(
        &self,
        path: &[Learner],
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
        each: &mut EachFit<'_>,
    ) -> Result<()> {
        // Each step checks its own C.
        Self { c: 1.0, ..self.clone() }.check()?;
        let costs: Vec<f64> = path.iter().filter_map(|learner| learner.knob(Knob::C)).collect();
        let source = Rows::Local(&(examples, labels));
        Job::run(runtime, f64::INFINITY, |job| fit::fit(self, &costs, source, job, each))
    }

    fn compared_rows(&self, _: usize) -> Option<usize> {
        (!matches!(self.landmarks, Landmarks::Given(_))).then(|| self.landmarks.count())
    }

    fn is_light(&self, examples: &Examples<'_>, bytes: usize) -> bool {
        let landmarks = self.landmarks.count().min(examples.len());
        examples.len() < FEW_ROWS && 256 * landmarks.pow(2) < bytes
    }
}
