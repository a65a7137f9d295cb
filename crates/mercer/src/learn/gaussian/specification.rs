//! A Gaussian process's name, parameters and defaults, and how a search treats it.

use super::GaussianProcess;
use crate::learn::given::{Given, as_number};
use crate::learn::{Algorithm, Kind, Knob, Learner};
use crate::specification::Value;
use crate::{Error, Examples, Kernel, Labels, Model, Result, Runtime, Task};

const PROCESS: Kind = Kind::new("gp", Task::Regression, read);
/// scikit-learn's name for its quasi-Newton method with bounds.
const OPTIMIZER: &str = "fmin_l_bfgs_b";
const AUTO: &str = "auto";
/// A fit holds no more squares than this, unless its kernel has very many parts.
const SQUARES: usize = 16;

fn read(given: &mut Given<'_>) -> Result<Learner> {
    let mut process = GaussianProcess::default();
    let read_alpha = |value| as_number("alpha", value, "a number, or one for each row");
    match given.value("alpha") {
        None => {}
        Some(Value::List(alphas)) => {
            process.alphas = alphas.iter().map(read_alpha).collect::<Result<_>>()?
        }
        Some(alpha) => process.alphas = vec![read_alpha(alpha)?],
    }
    process.normalizes = match given.value("normalize_y") {
        None => None,
        Some(Value::Word(word)) if word == AUTO => None,
        Some(Value::Flag(flag)) => Some(*flag),
        Some(other) => return Err(Error::parameter("normalize_y", other, "True, False or 'auto'")),
    };
    process.optimizes = match given.value("optimizer") {
        None => true,
        Some(Value::Word(word)) if word == OPTIMIZER => true,
        Some(Value::Unset) => false,
        Some(other) => {
            return Err(Error::parameter("optimizer", other, format!("'{OPTIMIZER}' or None")));
        }
    };
    process.restarts = given.integer("n_restarts_optimizer", 0, 0)? as usize;
    process.covariance = match given.value("covariance") {
        None | Some(Value::Unset) => None,
        Some(value) => {
            let text = if let Value::Word(text) = value { text } else { "" };
            let malformed = |cause| Error::Data(format!("the covariance is malformed: {cause}"));
            Some(serde_json::from_str(text).map_err(malformed)?)
        }
    };
    Ok(process.into())
}

impl Algorithm for GaussianProcess {
    fn kinds() -> &'static [Kind] {
        &[PROCESS]
    }

    fn kind(&self) -> Kind {
        PROCESS
    }

    fn parameters(&self) -> Vec<(&'static str, Value)> {
        let alpha = match self.alphas[..] {
            [shared] => shared.into(),
            _ => Value::List(self.alphas.iter().map(|&own| own.into()).collect()),
        };
        let covariance = self.covariance.as_ref().and_then(|tree| serde_json::to_string(tree).ok());
        vec![
            ("alpha", alpha),
            ("normalize_y", self.normalizes.map_or(AUTO.into(), Value::from)),
            ("optimizer", self.optimizes.then_some(OPTIMIZER).into()),
            ("n_restarts_optimizer", self.restarts.into()),
            ("covariance", covariance.as_deref().into()),
        ]
    }

    fn kernel(&self) -> Kernel {
        self.kernel.clone()
    }

    fn kernel_mut(&mut self) -> Option<&mut Kernel> {
        Some(&mut self.kernel)
    }

    fn check(&self) -> Result<()> {
        GaussianProcess::check(self)
    }

    fn fit(&self, examples: &Examples<'_>, labels: &Labels, runtime: &Runtime) -> Result<Model> {
        GaussianProcess::fit(self, examples, labels, runtime)
    }

    fn knob_mut(&mut self, knob: Knob) -> Option<&mut f64> {
        match (knob, &mut self.alphas[..]) {
            (Knob::Alpha, [shared]) => Some(shared),
            _ => None,
        }
    }

    /// No matrix can stand in for a kernel that is yet to be learned.
    fn compared_rows(&self, _: usize) -> Option<usize> {
        None
    }

    fn tunes_itself(&self) -> bool {
        self.optimizes || self.covariance.is_some()
    }

    fn is_light(&self, examples: &Examples<'_>, bytes: usize) -> bool {
        SQUARES * size_of::<f64>() * examples.len().pow(2) < bytes
    }
}
