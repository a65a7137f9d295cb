//! From `train`'s options to a learner that is ready to fit.

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum, value_parser};
use mercer::{
    Examples, Kernel, Labels, LandmarkSvm, Landmarks, LinearSvm, Loss, Mapping, Model, Penalty,
    Runtime, Svm, Task,
};

use crate::data::ClassWeights;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Name {
    Svc,
    NuSvc,
    Svr,
    NuSvr,
    OneClass,
    Linear,
    LinearSvr,
    Landmark,
    LandmarkSvr,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum LossName {
    #[value(alias = "epsilon-insensitive")]
    Hinge,
    #[value(alias = "squared-epsilon-insensitive")]
    SquaredHinge,
    /// For landmark-svr: least squares
    Squared,
    /// For landmark, which then gives probabilities
    Logistic,
}

impl From<LossName> for Loss {
    fn from(name: LossName) -> Self {
        match name {
            LossName::Hinge => Self::Hinge,
            LossName::SquaredHinge | LossName::Squared => Self::SquaredHinge,
            LossName::Logistic => Self::Logistic,
        }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum MappingName {
    Auto,
    Raw,
    Span,
    Projected,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum PenaltyName {
    L2,
    L1,
}

#[derive(Args)]
pub struct LearnerOptions {
    /// The kind of model
    #[arg(long, value_name = "NAME", default_value = "svc")]
    learner: Name,
    /// A kernel expression, such as 'rbf(gamma=0.05)' or '(linear + 1)^2' [default: rbf]
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    kernel: Option<Kernel>,
    /// Compare rows with only this many of them, and read the file in passes; svc becomes landmark,
    /// and svr becomes landmark-svr [default for those: 1000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    landmarks: Option<u32>,
    /// How similarities to landmarks become features [default: auto]
    #[arg(long, value_name = "NAME")]
    mapping: Option<MappingName>,
    /// The price of an error; inf gives svc a hard margin [default: 1]
    #[arg(short, short_alias = 'C', allow_hyphen_values = true)]
    c: Option<f64>,
    /// The largest share of errors, for nu-svc, nu-svr and one-class [default: 0.5]
    #[arg(long, value_name = "X")]
    nu: Option<f64>,
    /// The error that regression does not count [default: 0.1; 0 for linear-svr and landmark-svr]
    #[arg(long, value_name = "X")]
    epsilon: Option<f64>,
    /// The loss of a linear or landmark learner [default: squared-hinge; hinge for linear-svr and
    /// svr; squared for landmark-svr]
    #[arg(long, value_name = "NAME")]
    loss: Option<LossName>,
    /// The penalty on a linear or landmark learner's weights [default: l2]
    #[arg(long, value_name = "NAME")]
    penalty: Option<PenaltyName>,
    /// The optimality gap to reach [default: 0.001; 0.0001 for linear and landmark learners]
    #[arg(long, value_name = "X")]
    tol: Option<f64>,
    /// `balanced`, or LABEL=WEIGHT,... such as 1=5,-1=0.5
    #[arg(long, value_name = "WEIGHTS", allow_hyphen_values = true)]
    pub class_weight: Option<ClassWeights>,
    /// Fit each class against all the others, instead of each pair of classes
    #[arg(long)]
    one_against_rest: bool,
    /// Calibrate a classifier, so that it gives probabilities
    #[arg(long)]
    probability: bool,
}

type Fit = dyn Fn(&Examples<'_>, &Labels, &Runtime) -> mercer::Result<Model>;

pub struct Learner {
    pub task: Task,
    pub kernel: Kernel,
    pub tolerance: f64,
    pub fit: Box<Fit>,
    /// The same learner, if it can take its rows in chunks.
    pub streamed: Option<LandmarkSvm>,
    /// Whether it is an exact SVM that `--landmarks` can stand in for.
    pub has_landmark_form: bool,
}

impl LearnerOptions {
    /// Checks the options.
    pub fn learner(&self) -> Result<Learner> {
        self.check_flags_apply()?;
        let (c, nu) = (self.c.unwrap_or(1.0), self.nu.unwrap_or(0.5));
        match self.name() {
            Name::Landmark => self.landmark(LandmarkSvm::classifier(c), Task::Classification),
            Name::LandmarkSvr => {
                let is_squared = self.loss() == Some(LossName::Squared);
                ensure!(
                    !is_squared || self.epsilon.is_none(),
                    "--epsilon does not apply to the squared loss; add --loss epsilon-insensitive"
                );
                let epsilon = if is_squared { 0.0 } else { self.epsilon.unwrap_or(0.1) };
                self.landmark(LandmarkSvm::regressor(c, epsilon), Task::Regression)
            }
            Name::Svc => self.svm(Svm::classifier(c), Task::Classification),
            Name::NuSvc => self.svm(Svm::nu_classifier(nu), Task::Classification),
            Name::Svr => self.svm(Svm::regressor(c, self.epsilon.unwrap_or(0.1)), Task::Regression),
            Name::NuSvr => self.svm(Svm::nu_regressor(c, nu), Task::Regression),
            Name::OneClass => self.svm(Svm::one_class(nu), Task::Novelty),
            Name::Linear => self.linear(LinearSvm::classifier(c), Task::Classification),
            Name::LinearSvr => {
                self.linear(LinearSvm::regressor(c, self.epsilon.unwrap_or(0.0)), Task::Regression)
            }
        }
    }

    fn name(&self) -> Name {
        match (self.learner, self.landmarks) {
            (Name::Svc, Some(_)) => Name::Landmark,
            (Name::Svr, Some(_)) => Name::LandmarkSvr,
            (name, _) => name,
        }
    }

    /// A landmark learner's loss. `--learner svr` keeps its own.
    fn loss(&self) -> Option<LossName> {
        self.loss.or(match self.learner {
            Name::Svr => Some(LossName::Hinge),
            Name::LandmarkSvr => Some(LossName::Squared),
            _ => None,
        })
    }

    fn landmark(&self, svm: LandmarkSvm, task: Task) -> Result<Learner> {
        let (kernel, tolerance) =
            (self.kernel.clone().unwrap_or_default(), self.tol.unwrap_or(1e-4));
        let mut svm =
            svm.kernel(kernel.clone()).tolerance(tolerance).probabilities(self.probability);
        if let Some(count) = self.landmarks {
            svm = svm.landmarks(Landmarks::Uniform(count as usize));
        }
        svm = match self.mapping {
            None | Some(MappingName::Auto) => svm,
            Some(MappingName::Raw) => svm.mapping(Mapping::Raw),
            Some(MappingName::Span) => svm.mapping(Mapping::Span),
            Some(MappingName::Projected) => svm.mapping(Mapping::Projected),
        };
        if let Some(loss) = self.loss() {
            svm = svm.loss(loss.into());
        }
        if self.penalty == Some(PenaltyName::L1) {
            svm = svm.penalty(Penalty::L1);
        }
        svm.check()?;
        let streamed = Some(svm.clone());
        let fit: Box<Fit> =
            Box::new(move |examples, labels, runtime| svm.fit(examples, labels, runtime));
        Ok(Learner { task, kernel, tolerance, fit, streamed, has_landmark_form: false })
    }

    fn linear(&self, svm: LinearSvm, task: Task) -> Result<Learner> {
        let tolerance = self.tol.unwrap_or(1e-4);
        let mut svm = svm.tolerance(tolerance);
        if let Some(loss) = self.loss {
            svm = svm.loss(loss.into());
        }
        if self.penalty == Some(PenaltyName::L1) {
            svm = svm.penalty(Penalty::L1);
        }
        svm.check()?;
        let fit: Box<Fit> =
            Box::new(move |examples, labels, runtime| svm.fit(examples, labels, runtime));
        Ok(Learner {
            task,
            kernel: "linear".parse()?,
            tolerance,
            fit,
            streamed: None,
            has_landmark_form: false,
        })
    }

    fn svm(&self, svm: Svm, task: Task) -> Result<Learner> {
        let (kernel, tolerance) =
            (self.kernel.clone().unwrap_or_default(), self.tol.unwrap_or(1e-3));
        let svm = svm
            .kernel(kernel.clone())
            .tolerance(tolerance)
            .one_against_rest(self.one_against_rest)
            .probabilities(self.probability);
        svm.check()?;
        let fit: Box<Fit> =
            Box::new(move |examples, labels, runtime| svm.fit(examples, labels, runtime));
        let has_landmark_form = matches!(self.learner, Name::Svc | Name::Svr);
        Ok(Learner { task, kernel, tolerance, fit, streamed: None, has_landmark_form })
    }

    fn check_flags_apply(&self) -> Result<()> {
        use Name::*;
        let nonlinear = self.kernel.as_ref().is_some_and(|kernel| !kernel.is_linear());
        let flags: &[(&str, bool, &[Name])] = &[
            ("-c", self.c.is_some(), &[Svc, Svr, NuSvr, Linear, LinearSvr, Landmark, LandmarkSvr]),
            ("--kernel", nonlinear, &[Svc, NuSvc, Svr, NuSvr, OneClass, Landmark, LandmarkSvr]),
            ("--landmarks", self.landmarks.is_some(), &[Svc, Svr, Landmark, LandmarkSvr]),
            ("--mapping", self.mapping.is_some(), &[Landmark, LandmarkSvr]),
            ("--loss squared", self.loss == Some(LossName::Squared), &[LandmarkSvr]),
            ("--loss logistic", self.loss == Some(LossName::Logistic), &[Landmark]),
            ("--loss", self.loss.is_some(), &[Linear, LinearSvr, Landmark, LandmarkSvr]),
            ("--penalty", self.penalty.is_some(), &[Linear, LinearSvr, Landmark, LandmarkSvr]),
            ("--nu", self.nu.is_some(), &[NuSvc, NuSvr, OneClass]),
            ("--epsilon", self.epsilon.is_some(), &[Svr, LinearSvr, LandmarkSvr]),
            ("--class-weight", self.class_weight.is_some(), &[Svc, NuSvc, Linear, Landmark]),
            ("--one-against-rest", self.one_against_rest, &[Svc, NuSvc, Linear, Landmark]),
            ("--probability", self.probability, &[Svc, NuSvc, Landmark]),
        ];
        let spelled = |name: &Name| {
            name.to_possible_value().map_or_else(String::new, |value| value.get_name().into())
        };
        for &(flag, given, learners) in flags {
            ensure!(
                !given || learners.contains(&self.name()),
                "{flag} does not apply to the learner {}; it is for --learner {}",
                spelled(&self.name()),
                learners.iter().map(spelled).collect::<Vec<_>>().join(" or "),
            );
        }
        Ok(())
    }
}
