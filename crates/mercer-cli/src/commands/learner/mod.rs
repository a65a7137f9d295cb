//! From `train`'s options to a learner that is ready to fit.

mod options;

use anyhow::{Result, bail, ensure};
use mercer::select::Search;
use mercer::{
    Averaging, Guarantee, Kernel, LandmarkSvm, Landmarks, Learner, LinearSvm, Mapping, Penalty,
    Perceptron, Svm, Task, Variant,
};

use super::several_kernels::reading_kernel;
use crate::values::Values;
pub use options::LearnerOptions;
use options::{LossName, MappingName, Name, PenaltyName, SamplingName, VariantName};

/// A learner whose parameters have been checked.
pub struct Choice {
    pub learner: Learner,
    pub task: Task,
    pub kernel: Kernel,
    pub tolerance: f64,
    /// Whether it is an exact SVM that `--landmarks` can stand in for.
    pub has_landmark_form: bool,
    /// The defaults that were multiplied by the unit of the labels.
    pub rescaled: Vec<&'static str>,
}

/// A search sets the values of a longer list itself.
fn single(values: &Option<Values>) -> Option<f64> {
    values.as_ref().filter(|values| values.0.len() == 1).map(|values| values.0[0])
}

impl LearnerOptions {
    /// The task that was `asked` for, or that these options leave no doubt of.
    pub fn task(&self, asked: Option<Task>) -> Result<Option<Task>> {
        let is_for_classes =
            self.class_weight.is_some() || self.probability || self.one_against_rest;
        let (name, task) = match self.learner {
            None | Some(Name::Linear | Name::Landmark) => {
                let of_quantity = self.epsilon.as_ref().map(|_| Task::Regression);
                return Ok(asked
                    .or(is_for_classes.then_some(Task::Classification))
                    .or(of_quantity));
            }
            Some(name @ Name::OneClass) => (name, Task::Novelty),
            Some(name @ (Name::Svr | Name::NuSvr | Name::LinearSvr | Name::LandmarkSvr)) => {
                (name, Task::Regression)
            }
            Some(name) => (name, Task::Classification),
        };
        ensure!(
            asked.is_none_or(|asked| asked == task),
            "--task does not agree with the learner {}",
            name.spelled()
        );
        Ok(Some(task))
    }

    /// The kernel that was asked for, or that the learner implies.
    fn kernel(&self) -> Option<Kernel> {
        let is_linear = matches!(self.learner, Some(Name::Linear | Name::LinearSvr));
        reading_kernel(&self.kernel).or(is_linear.then(Kernel::linear))
    }

    /// Each of those that were asked for, or the one that the learner implies.
    pub fn kernels(&self) -> Vec<Kernel> {
        if self.kernel.is_empty() { Vec::from_iter(self.kernel()) } else { self.kernel.clone() }
    }

    /// Whether some flag has several values, which only a search can use.
    pub fn has_lists(&self) -> bool {
        let lists = [&self.c, &self.epsilon, &self.nu].into_iter().flatten();
        self.kernel.len() > 1 || lists.map(|values| values.0.len()).any(|count| count > 1)
    }

    /// A search over the values that were given.
    pub fn listed(&self, mut search: Search) -> Search {
        type Setter = fn(Search, Vec<f64>) -> Search;
        let setters: [(_, Setter); 3] =
            [(&self.c, Search::c), (&self.epsilon, Search::epsilon), (&self.nu, Search::nu)];
        for (values, set) in setters {
            search = values.iter().fold(search, |search, values| set(search, values.0.clone()));
        }
        search
    }

    /// The choice for LIBSVM text. Making it checks the options before any file is read.
    pub fn provisional(&self, task: Option<Task>) -> Result<Choice> {
        let of_loss = (self.loss == Some(LossName::Squared)).then_some(Task::Regression);
        self.choose(
            task.or(of_loss).unwrap_or(Task::Classification),
            &self.kernel().unwrap_or_default(),
            1.0,
        )
    }

    /// The defaults of a regression are multiples of `unit`, so that its model is that of labels
    /// divided by it.
    pub fn choose(&self, task: Task, kernel: &Kernel, unit: f64) -> Result<Choice> {
        let name = self.name(task);
        self.check_flags_apply(name)?;
        let mut rescaled = Vec::new();
        let mut in_units = |what, given: Option<f64>, default: f64, power: i32| {
            rescaled.extend(
                (given.is_none() && default != 0.0 && power != 0 && unit != 1.0).then_some(what),
            );
            given.unwrap_or(default * unit.powi(power))
        };
        let loss = self.loss(name);
        // C is the ratio of the penalty, in units or their squares, to the loss, likewise.
        let power = i32::from(self.penalty != Some(PenaltyName::L1))
            - i32::from(loss.is_some_and(|loss| loss != LossName::Hinge));
        let (c, nu) = (in_units("C", single(&self.c), 1.0, power), single(&self.nu).unwrap_or(0.5));
        let has_tube =
            name == Name::Svr || (name == Name::LandmarkSvr && loss != Some(LossName::Squared));
        let epsilon =
            in_units("epsilon", single(&self.epsilon), if has_tube { 0.1 } else { 0.0 }, 1);
        let tolerance = match name {
            Name::Linear | Name::LinearSvr | Name::Landmark | Name::LandmarkSvr => {
                self.tol.unwrap_or(1e-4)
            }
            _ => in_units("tol", self.tol, 1e-3, 1),
        };
        let learner = match name {
            Name::Svc => self.svm(Svm::classifier(c), tolerance),
            Name::NuSvc => self.svm(Svm::nu_classifier(nu), tolerance),
            Name::Svr => self.svm(Svm::regressor(c, epsilon), tolerance),
            Name::NuSvr => self.svm(Svm::nu_regressor(c, nu), tolerance),
            Name::OneClass => self.svm(Svm::one_class(nu), tolerance),
            Name::Linear => self.linear(LinearSvm::classifier(c), tolerance),
            Name::LinearSvr => self.linear(LinearSvm::regressor(c, epsilon), tolerance),
            Name::Landmark => self.landmark(LandmarkSvm::classifier(c), loss, tolerance),
            Name::LandmarkSvr if !has_tube && self.epsilon.is_some() => {
                bail!(
                    "--epsilon does not apply to the squared loss; add --loss epsilon-insensitive"
                )
            }
            Name::LandmarkSvr => self.landmark(LandmarkSvm::regressor(c, epsilon), loss, tolerance),
            Name::Perceptron => self.perceptron(kernel)?,
            Name::Averaging => self.averaging(kernel)?,
        };
        let learner = learner.with_kernel(kernel.clone());
        learner.check()?;
        let has_landmark_form = matches!(name, Name::Svc | Name::Svr);
        Ok(Choice { learner, task, kernel: kernel.clone(), tolerance, has_landmark_form, rescaled })
    }

    fn name(&self, task: Task) -> Name {
        let is_regression = task == Task::Regression;
        let usual = if is_regression { Name::Svr } else { Name::Svc };
        match self.learner.unwrap_or(usual) {
            Name::Svc if self.landmarks.is_some() => Name::Landmark,
            Name::Svr if self.landmarks.is_some() => Name::LandmarkSvr,
            Name::Linear if is_regression => Name::LinearSvr,
            Name::Landmark if is_regression => Name::LandmarkSvr,
            name => name,
        }
    }

    /// `None` where it is the learner's default. `svr` keeps its own loss with landmarks.
    fn loss(&self, name: Name) -> Option<LossName> {
        self.loss.or(match (name, self.learner) {
            (Name::LandmarkSvr, None | Some(Name::Svr)) => Some(LossName::Hinge),
            (Name::LandmarkSvr, _) => Some(LossName::Squared),
            _ => None,
        })
    }

    fn penalty(&self) -> Penalty {
        if self.penalty == Some(PenaltyName::L1) { Penalty::L1 } else { Penalty::L2 }
    }

    fn svm(&self, svm: Svm, tolerance: f64) -> Learner {
        svm.tolerance(tolerance)
            .one_against_rest(self.one_against_rest)
            .probabilities(self.probability)
            .into()
    }

    fn linear(&self, svm: LinearSvm, tolerance: f64) -> Learner {
        let svm = svm.tolerance(tolerance).penalty(self.penalty());
        self.loss.into_iter().fold(svm, |svm, loss| svm.loss(loss.into())).into()
    }

    fn landmark(&self, svm: LandmarkSvm, loss: Option<LossName>, tolerance: f64) -> Learner {
        let mut svm =
            svm.tolerance(tolerance).probabilities(self.probability).penalty(self.penalty());
        let draw = match self.sampling {
            None | Some(SamplingName::Uniform) => Landmarks::Uniform,
            Some(SamplingName::PerClass) => Landmarks::PerClass,
            Some(SamplingName::Pivoted) => Landmarks::Pivoted,
        };
        svm = match self.landmarks {
            Some(count) => svm.landmarks(draw(count as usize)),
            None => svm.sampling(draw),
        };
        svm = match self.mapping {
            None | Some(MappingName::Auto) => svm,
            Some(MappingName::Raw) => svm.mapping(Mapping::Raw),
            Some(MappingName::Span) => svm.mapping(Mapping::Span),
            Some(MappingName::Projected) => svm.mapping(Mapping::Projected),
        };
        loss.into_iter().fold(svm, |svm, loss| svm.loss(loss.into())).into()
    }

    fn perceptron(&self, kernel: &Kernel) -> Result<Learner> {
        let variant = match (self.variant, self.margin) {
            (Some(VariantName::Margin), _) | (None, Some(_)) => Variant::Margin,
            (_, Some(_)) => bail!("--margin applies only to --variant margin"),
            (None | Some(VariantName::Plain), _) => Variant::Plain,
            (Some(VariantName::Voted), _) => Variant::Voted,
            (Some(VariantName::Averaged), _) => Variant::Averaged,
        };
        let mut perceptron = Perceptron::new(kernel.clone()).variant(variant);
        perceptron = perceptron.bias(self.bias).normalize(self.normalize).shuffle(self.shuffle);
        perceptron = self.margin.into_iter().fold(perceptron, Perceptron::margin);
        perceptron = self.epochs.into_iter().fold(perceptron, Perceptron::epochs);
        Ok(self.budget.into_iter().fold(perceptron, Perceptron::budget).into())
    }

    fn averaging(&self, kernel: &Kernel) -> Result<Learner> {
        let averaging =
            self.per_class.into_iter().fold(Averaging::new(kernel.clone()), Averaging::per_class);
        let Some(margin) = self.margin else {
            ensure!(self.epsilon.is_none(), "--epsilon applies to averaging only with --margin");
            return Ok(averaging.into());
        };
        let delta = self.delta.unwrap_or(0.1);
        let guarantee = Guarantee::new(margin, single(&self.epsilon).unwrap_or(delta), delta)?;
        Ok(averaging.guaranteed(guarantee).into())
    }
}
