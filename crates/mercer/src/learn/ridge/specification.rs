//! Kernel ridge's name, parameters and defaults, and how a search treats it.

use super::{Alpha, KernelRidge};
use crate::learn::algorithm::powers_of_four;
use crate::learn::given::{Given, as_number, limit};
use crate::learn::{Algorithm, Kind, Knob, Learner, Scales};
use crate::solver::ridge::MOST_DIRECT;
use crate::specification::Value;
use crate::{Examples, Kernel, Labels, Model, Result, Runtime, Task};

const RIDGE: Kind = Kind::new("ridge", Task::Regression, read);
const AUTO: &str = "auto";

fn read(given: &mut Given<'_>) -> Result<Learner> {
    let read_alpha = |value| as_number("alpha", value, "a number, one for each target, or 'auto'");
    let mut ridge = match given.value("alpha") {
        None => KernelRidge::new(1.0),
        Some(Value::Word(word)) if word == AUTO => KernelRidge::auto(),
        Some(Value::List(alphas)) => {
            KernelRidge::per_target(alphas.iter().map(read_alpha).collect::<Result<Vec<_>>>()?)
        }
        Some(alpha) => KernelRidge::new(read_alpha(alpha)?),
    };
    ridge.fits_intercept = given.flag("fit_intercept", false)?;
    ridge.tolerance = given.number("tol", ridge.tolerance)?;
    ridge.max_iterations = given.limit("max_iter")?;
    Ok(ridge.into())
}

impl Algorithm for KernelRidge {
    fn kinds() -> &'static [Kind] {
        &[RIDGE]
    }

    fn kind(&self) -> Kind {
        RIDGE
    }

    fn parameters(&self) -> Vec<(&'static str, Value)> {
        let alpha = match &self.alpha {
            Alpha::Shared(alpha) => (*alpha).into(),
            Alpha::PerTarget(alphas) => Value::List(alphas.iter().map(|&own| own.into()).collect()),
            Alpha::Auto => AUTO.into(),
        };
        vec![
            ("alpha", alpha),
            ("fit_intercept", self.fits_intercept.into()),
            ("tol", self.tolerance.into()),
            ("max_iter", limit(self.max_iterations)),
        ]
    }

    fn kernel(&self) -> Kernel {
        self.kernel.clone()
    }

    fn kernel_mut(&mut self) -> Option<&mut Kernel> {
        Some(&mut self.kernel)
    }

    fn check(&self) -> Result<()> {
        KernelRidge::check(self)
    }

    fn fit(&self, examples: &Examples<'_>, labels: &Labels, runtime: &Runtime) -> Result<Model> {
        KernelRidge::fit(self, examples, labels, runtime)
    }

    fn knob_mut(&mut self, knob: Knob) -> Option<&mut f64> {
        match (knob, &mut self.alpha) {
            (Knob::Alpha, Alpha::Shared(alpha)) => Some(alpha),
            _ => None,
        }
    }

    fn usual_values(&self, _: Knob, scales: Scales) -> Option<Vec<f64>> {
        Some(powers_of_four(scales.c.recip(), -10, 2))
    }

    fn is_light(&self, examples: &Examples<'_>, bytes: usize) -> bool {
        // Choosing α holds three squares at once.
        examples.len() <= MOST_DIRECT && 3 * size_of::<f64>() * examples.len().pow(2) < bytes
    }
}
