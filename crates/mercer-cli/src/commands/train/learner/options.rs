//! The options that choose a learner.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use mercer::Kernel;
use mercer::internal::Kind;

use crate::data::ClassWeights;
use crate::values::Values;

const SIMPLE: &str = "The perceptron and the averaging classifier";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum SamplingName {
    Uniform,
    PerClass,
    Pivoted,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum VariantName {
    Plain,
    Voted,
    Averaged,
    Margin,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum LossName {
    #[value(alias = "epsilon-insensitive")]
    Hinge,
    #[value(alias = "squared-epsilon-insensitive")]
    SquaredHinge,
    /// For landmark-svr: least squares
    Squared,
    /// For landmark, which then gives probabilities
    Logistic,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum MappingName {
    Auto,
    Raw,
    Span,
    Projected,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum PenaltyName {
    L2,
    L1,
}

#[derive(Clone)]
pub enum Alpha {
    Auto,
    Listed(Values),
}

#[derive(Args)]
#[command(next_help_heading = "The learner")]
pub struct LearnerOptions {
    /// The kind of model [default: svc, or svr for regression]
    #[arg(long, value_name = "NAME", value_parser = one_kind())]
    pub(super) learner: Option<Kind>,
    /// A kernel expression, such as 'rbf(gamma=0.05)' or '(linear + 1)^2' [default: rbf; for
    /// strings, normalize(spectrum(k=3))]
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    pub(super) kernel: Vec<Kernel>,
    /// Compare rows with only this many of them, and read LIBSVM text in passes; svc becomes landmark,
    /// and svr becomes landmark-svr [default for those: 1000]
    #[arg(long, value_name = "N", value_parser = one_count)]
    pub landmarks: Option<u32>,
    /// How to draw the landmarks [default: uniform]
    #[arg(long, value_name = "NAME")]
    pub(super) sampling: Option<SamplingName>,
    /// How similarities to landmarks become features [default: auto]
    #[arg(long, value_name = "NAME")]
    pub(super) mapping: Option<MappingName>,
    /// The price of an error; inf gives svc a hard margin [default: 1]
    #[arg(short, short_alias = 'C', allow_hyphen_values = true)]
    pub(super) c: Option<Values>,
    /// The largest share of errors, for nu-svc, nu-svr and one-class [default: 0.5]
    #[arg(long, value_name = "X")]
    pub(super) nu: Option<Values>,
    /// The error that regression does not count [default: 0.1; 0 for linear-svr and landmark-svr];
    /// for averaging with --margin, the extra error to allow [default: as --delta]
    #[arg(long, value_name = "X")]
    pub(super) epsilon: Option<Values>,
    /// The penalty of ridge, or auto to choose it by leave-one-out [default: 1]; for gp, noise that
    /// is known, as a share of the labels' variance
    #[arg(long, value_name = "X", value_parser = alpha, allow_hyphen_values = true)]
    pub(super) alpha: Option<Alpha>,
    /// Have gp search from this many random points too [default: 0]
    #[arg(long, value_name = "N")]
    pub(super) restarts: Option<usize>,
    /// Have ridge fit the labels less their mean, rather than shrink them towards 0
    #[arg(long)]
    pub(super) intercept: bool,
    /// The loss of a linear or landmark learner [default: squared-hinge; hinge for linear-svr and
    /// svr; squared for landmark-svr]
    #[arg(long, value_name = "NAME")]
    pub(super) loss: Option<LossName>,
    /// The penalty on a linear or landmark learner's weights [default: l2]
    #[arg(long, value_name = "NAME")]
    pub(super) penalty: Option<PenaltyName>,
    /// The optimality gap to reach [default: 0.001; 0.0001 for linear and landmark learners;
    /// 0.00001 for ridge]
    #[arg(long, value_name = "X")]
    pub(super) tol: Option<f64>,
    /// `balanced`, or LABEL=WEIGHT,... such as 1=5,-1=0.5; they shift the predicted class, but not
    /// the probabilities
    #[arg(long, value_name = "WEIGHTS", allow_hyphen_values = true)]
    pub class_weight: Option<ClassWeights>,
    /// Fit each class against all the others, instead of each pair of classes
    #[arg(long)]
    pub(super) one_against_rest: bool,
    /// Calibrate a classifier, so that it gives probabilities
    #[arg(long)]
    pub(super) probability: bool,
    /// Also fit a regression SVM without each fifth of the rows, so that it gives intervals as ridge does
    #[arg(long)]
    pub intervals: bool,
    /// The kind of perceptron [default: plain, or with --margin, margin]
    #[arg(long, value_name = "NAME", help_heading = SIMPLE)]
    pub(super) variant: Option<VariantName>,
    /// The margin that a perceptron reaches half of [default: 0.1]; for averaging, the one to size
    /// the sample for
    #[arg(long, value_name = "X", help_heading = SIMPLE)]
    pub(super) margin: Option<f64>,
    /// The most passes over the rows [default: 100]
    #[arg(long, value_name = "N", help_heading = SIMPLE)]
    pub(super) epochs: Option<u64>,
    /// Give the perceptron a bias
    #[arg(long, help_heading = SIMPLE)]
    pub(super) bias: bool,
    /// Scale each example to length 1 in the feature space
    #[arg(long, help_heading = SIMPLE)]
    pub(super) normalize: bool,
    /// Take the rows in a random order
    #[arg(long, help_heading = SIMPLE)]
    pub(super) shuffle: bool,
    /// The most examples that the perceptron stores
    #[arg(long, value_name = "N", help_heading = SIMPLE)]
    pub(super) budget: Option<usize>,
    /// Average over this many rows of each class [default: all]
    #[arg(long, value_name = "N", conflicts_with = "margin", help_heading = SIMPLE)]
    pub(super) per_class: Option<usize>,
    /// The chance that the sample for --margin may fail [default: 0.1]
    #[arg(long, value_name = "X", requires = "margin", help_heading = SIMPLE)]
    pub(super) delta: Option<f64>,
}

fn one_kind() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(Kind::all().into_iter().map(|kind| kind.full_name)).try_map(|name| {
        Kind::all().into_iter().find(|kind| kind.full_name == name).ok_or("no such learner")
    })
}

fn alpha(text: &str) -> Result<Alpha, String> {
    match text {
        "auto" => Ok(Alpha::Auto),
        _ => text.parse().map(Alpha::Listed).map_err(|problem| format!("{problem}; or auto")),
    }
}

fn one_count(text: &str) -> Result<u32, &'static str> {
    if text.parse::<Values>().is_ok_and(|values| values.0.len() > 1) {
        return Err(
            "a search takes one number of landmarks, since more are seldom worse; to see the \
                    error against their number, run `mercer diagnose`",
        );
    }
    text.parse().ok().filter(|&count| count > 0).ok_or("expected a whole number, at least 1")
}
