//! `svm-train`

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::{ArgAction, Args, ValueEnum, value_parser};
use mercer::internal::{CrossValidation, Turn, Validation};
use mercer::select::Folds;
use mercer::{Class, Kernel, Labels, Svm, Task};
use mercer_report::Report;

use super::diagnostics::Diagnostics;
use super::{LAPLACE_SCALE, report_laplace_scale, report_quality, switch};
use crate::data::{Data, whole_labels};
use crate::output::Output;
use crate::progress::Work;
use crate::resources::bytes;
use crate::session::Session;

const REGRESSION: &str = "-s 3";
const KERNELS: [&str; 5] = ["linear", "poly", "rbf", "sigmoid", "precomputed"];
/// For the Laplace scale.
const FOLDS: usize = 5;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum SvmType {
    /// C-SVC
    #[value(name = "0")]
    Svc,
    /// nu-SVC
    #[value(name = "1")]
    NuSvc,
    /// One-class SVM
    #[value(name = "2")]
    OneClass,
    /// epsilon-SVR
    #[value(name = "3")]
    Svr,
    /// nu-SVR
    #[value(name = "4")]
    NuSvr,
}

#[derive(Args)]
#[command(disable_help_flag = true, args_override_self = true, arg_required_else_help = true)]
pub struct SvmTrain {
    training_file: PathBuf,
    /// [default: the training file's name and .model, in the current directory]
    model_file: Option<PathBuf>,
    /// The kind of SVM
    #[arg(short = 's', value_name = "TYPE", default_value = "0")]
    pub svm_type: SvmType,
    /// The kernel: 0 linear, 1 polynomial, 2 RBF, 3 sigmoid, 4 precomputed
    #[arg(short = 't', default_value_t = 2, value_parser = value_parser!(u8).range(0..=4))]
    kernel: u8,
    /// The polynomial's degree
    #[arg(short, default_value_t = 3)]
    degree: u32,
    /// The kernel's gamma; 0 means 1 / the largest index
    #[arg(short, default_value_t = 0.0)]
    gamma: f64,
    /// The constant in the polynomial and sigmoid kernels
    #[arg(short = 'r', default_value_t = 0.0, allow_hyphen_values = true)]
    coef0: f64,
    /// C, for types 0, 3 and 4
    #[arg(short, default_value_t = 1.0)]
    pub cost: f64,
    /// nu, for types 1, 2 and 4
    #[arg(short, default_value_t = 0.5)]
    pub nu: f64,
    /// The error that type 3 does not count
    #[arg(short = 'p', default_value_t = 0.1)]
    pub epsilon: f64,
    /// The budget for stored kernel values, unless --memory is given
    #[arg(short = 'm', value_name = "MEGABYTES", default_value = "100", value_parser = bytes)]
    cache: usize,
    /// The optimality gap to reach
    #[arg(short = 'e', default_value_t = 0.001)]
    tolerance: f64,
    /// Whether to set settled rows aside while solving
    #[arg(short = 'h', value_name = "0|1", default_value = "1", value_parser = switch, action = ArgAction::Set)]
    shrinking: bool,
    /// Whether the model is to give probabilities
    #[arg(short = 'b', value_name = "0|1", default_value = "0", value_parser = switch, action = ArgAction::Set)]
    probabilities: bool,
    /// Multiply C for a class of type 0, as in -w-1 5
    #[arg(short, num_args = 2, value_names = ["LABEL", "WEIGHT"])]
    weights: Vec<f64>,
    /// Cross-validate on this many folds, and write no model
    #[arg(short = 'v', value_parser = value_parser!(u32).range(2..))]
    folds: Option<u32>,
    /// Do not describe the fit
    #[arg(short = 'q')]
    silent: bool,
    /// Print help
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
}

impl SvmTrain {
    pub fn run(&self, session: &Session) -> Result<()> {
        let (svm, task) = self.svm()?;
        let kernel: Kernel = KERNELS[usize::from(self.kernel)].parse()?;
        // Bad values are refused before the file is read.
        kernel.clone().or_gamma(self.gamma)?.or_coef0(self.coef0)?;
        let output = self.folds.is_none().then(|| self.output(session)).transpose()?;
        let data = Data::read_libsvm(session.input(&self.training_file)?, &kernel, None, session)?;
        let largest_index =
            data.examples.width() - usize::from(data.layout.schema.counts_from_zero);
        let gamma = if self.gamma == 0.0 { 1.0 / largest_index.max(1) as f64 } else { self.gamma };
        let svm = svm.kernel(kernel.or_gamma(gamma)?.or_degree(self.degree)?.or_coef0(self.coef0)?);
        let labels = match task {
            Task::Classification => in_order_of_appearance(&data)?,
            Task::Regression => data.target()?.labels(task, &data.origin, REGRESSION)?,
            _ => Labels::none(data.examples.len()),
        };
        let class_weights = self.class_weights(labels.class_names(), session);
        let weighted = labels.clone().class_weighted(class_weights.clone())?;

        let fit = |activity: &str, labels: &Labels, later: usize| {
            let runtime =
                session.fit_runtime(activity, Work::Fit { tolerance: self.tolerance }, later);
            let runtime = runtime.memory(session.resources.memory.unwrap_or(self.cache));
            svm.fit(&data.examples, labels, &runtime)
        };
        let rows = data.examples.len();
        let locate = |error| data.origin.locate(error);
        let cross_validate = |folds: usize| -> Result<Validation> {
            let (folds, seed) = (Folds::Stratified(folds.min(rows.max(2))), session.resources.seed);
            let fit_fold =
                |turn: Turn| fit(&turn.name, &weighted.clone().weighted(turn.weights)?, turn.later);
            let found = CrossValidation::new(&data.examples, &labels, &folds, None, seed)
                .and_then(|validation| validation.run(&fit_fold, &session.runtime("validating")))
                .map_err(locate)?;
            session.warn_of_each(&found.warnings);
            Ok(found)
        };

        let mut report = Report::default();
        let Some(output) = output else {
            let own_labels = &data.target()?.values;
            let folds = self.folds.unwrap_or(0) as usize;
            if folds > rows {
                session
                    .warn(format_args!("there are only {rows} rows, so each is a fold of its own"));
            }
            let found = cross_validate(folds)?;
            let actual = if task == Task::Novelty { own_labels } else { &found.actual };
            report_quality(task, &found.predicted, actual, Some(found.folds), &mut report);
            return session.finish(report);
        };
        let needs_scale = self.probabilities && task == Task::Regression;
        let mut model =
            fit("training", &weighted, if needs_scale { FOLDS } else { 0 }).map_err(locate)?;
        session.warn_of_each(model.warnings());
        model = model.with_schema(data.layout.schema.clone());
        if needs_scale {
            let found = cross_validate(FOLDS)?;
            let scale = laplace_scale(&found.predicted, &found.actual);
            model.annotate(LAPLACE_SCALE, scale.to_string());
            report_laplace_scale(scale, &mut report);
        }
        if session.resources.json {
            report.append(Report::of_model(&model));
            report.set("rows", rows);
        } else if self.silent || session.resources.quiet {
            report = Report::default();
        } else {
            let diagnostics = Diagnostics {
                options: self,
                model: &model,
                data: &data,
                class_weights: &class_weights,
            };
            diagnostics.report(session, &mut report)?;
        }
        output.commit_with(model.to_libsvm()?.as_bytes())?;
        session.finish(report)
    }

    fn svm(&self) -> Result<(Svm, Task)> {
        let (svm, task) = match self.svm_type {
            SvmType::Svc => (Svm::classifier(self.cost), Task::Classification),
            SvmType::NuSvc => (Svm::nu_classifier(self.nu), Task::Classification),
            SvmType::OneClass => (Svm::one_class(self.nu), Task::Novelty),
            SvmType::Svr => (Svm::regressor(self.cost, self.epsilon), Task::Regression),
            SvmType::NuSvr => (Svm::nu_regressor(self.cost, self.nu), Task::Regression),
        };
        ensure!(
            !self.probabilities || task != Task::Novelty,
            "a one-class SVM gives no probabilities; leave out -b 1"
        );
        let calibrates = self.probabilities && task == Task::Classification;
        let svm = svm.tolerance(self.tolerance).shrinking(self.shrinking).probabilities(calibrates);
        svm.check()?;
        Ok((svm, task))
    }

    fn output(&self, session: &Session) -> Result<Output> {
        let mut usual = self.training_file.file_name().unwrap_or_default().to_owned();
        usual.push(".model");
        let path = self.model_file.clone().unwrap_or(usual.into());
        let output = Output::beside_json(Some(&path), &[&self.training_file], session)?;
        ensure!(
            !output.is_standard() || self.silent,
            "the model can go to standard output only with -q"
        );
        Ok(output)
    }

    fn class_weights(&self, classes: &[Class], session: &Session) -> Vec<f64> {
        let mut weights = vec![1.0; classes.len()];
        for &[label, weight] in self.weights.as_chunks().0 {
            let is_named =
                |class: &Class| label.fract() == 0.0 && *class == Class::Integer(label as i64);
            match classes.iter().position(is_named) {
                _ if self.svm_type != SvmType::Svc => {
                    session
                        .warn(format_args!("-w{label} is ignored, since it applies only to -s 0"));
                }
                Some(class) => weights[class] *= weight,
                None => {
                    session.warn(format_args!("-w{label} is ignored, since no row has that label"))
                }
            }
        }
        weights
    }
}

/// LIBSVM's order of the classes, which decides ties and signs: as they first appear, except that
/// 1 comes before −1 if there are only those two.
fn in_order_of_appearance(data: &Data) -> Result<Labels> {
    let labels = whole_labels(data.target()?.values.iter().copied(), &data.origin, REGRESSION)?;
    let mut classes = if labels.iter().all(|label| label.abs() == 1) && labels.contains(&1) {
        vec![1]
    } else {
        vec![]
    };
    let mut places: HashMap<i64, u32> = classes.iter().map(|&class| (class, 0)).collect();
    let mut rows = Vec::with_capacity(labels.len());
    for (row, &label) in labels.iter().enumerate() {
        ensure!(
            i32::try_from(label).is_ok(),
            "{}: the label {label} is too large for a LIBSVM model",
            data.origin.place(row)
        );
        rows.push(*places.entry(label).or_insert_with(|| {
            classes.push(label);
            classes.len() as u32 - 1
        }));
    }
    Labels::numbered(classes.into_iter().map(Class::from).collect(), rows)
        .map_err(|error| anyhow!("{}: {error} ({REGRESSION})", data.origin.name))
}

/// The mean size of the held-out errors, without those beyond five standard deviations of a
/// Laplace distribution with the scale of them all.
fn laplace_scale(predicted: &[f64], labels: &[f64]) -> f64 {
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let mut errors: Vec<f64> = predicted.iter().zip(labels).map(|(a, b)| (a - b).abs()).collect();
    let limit = 5.0 * std::f64::consts::SQRT_2 * mean(&errors);
    errors.retain(|&error| error <= limit);
    mean(&errors)
}
