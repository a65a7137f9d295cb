//! The perceptron's name, parameters and defaults.

use super::Perceptron;
use crate::learn::given::Given;
use crate::learn::{Algorithm, Kind, Learner};
use crate::specification::Value;
use crate::{Examples, Kernel, Labels, Model, Result, Runtime, Task, Variant};

const PERCEPTRON: Kind = Kind::new("perceptron", Task::Classification, read);
const VARIANTS: [Variant; 4] = [Variant::Plain, Variant::Voted, Variant::Averaged, Variant::Margin];

fn read(given: &mut Given<'_>) -> Result<Learner> {
    let mut perceptron = Perceptron::new(Kernel::default());
    perceptron.variant = given.choice("variant", &VARIANTS.map(|one| (one.name(), one)))?;
    if given.has("margin") && !given.has("variant") {
        perceptron.variant = Variant::Margin;
    }
    perceptron.margin = given.number("margin", perceptron.margin)?;
    if perceptron.variant != Variant::Margin {
        given.ignore("margin", "the variant is margin");
    }
    perceptron.bias = given.flag("fit_intercept", false)?;
    perceptron.normalize = given.flag("normalize", false)?;
    perceptron.shuffle = given.flag("shuffle", false)?;
    perceptron.budget = given.optional_count("budget")?;
    perceptron.epochs = given.integer("max_iter", perceptron.epochs as i64, 1)? as u64;
    Ok(perceptron.into())
}

impl Algorithm for Perceptron {
    fn kinds() -> &'static [Kind] {
        &[PERCEPTRON]
    }

    fn kind(&self) -> Kind {
        PERCEPTRON
    }

    fn parameters(&self) -> Vec<(&'static str, Value)> {
        vec![
            ("variant", self.variant.name().into()),
            ("margin", self.margin.into()),
            ("fit_intercept", self.bias.into()),
            ("normalize", self.normalize.into()),
            ("shuffle", self.shuffle.into()),
            ("budget", self.budget.into()),
            ("max_iter", self.epochs.into()),
        ]
    }

    fn kernel(&self) -> Kernel {
        self.kernel.clone()
    }

    fn kernel_mut(&mut self) -> Option<&mut Kernel> {
        Some(&mut self.kernel)
    }

    fn check(&self) -> Result<()> {
        Perceptron::check(self)
    }

    fn fit(&self, examples: &Examples<'_>, labels: &Labels, runtime: &Runtime) -> Result<Model> {
        Perceptron::fit(self, examples, labels, runtime)
    }
}
