//! LIBSVM's three programs. Scripts read their flags, files and result lines, so those are LIBSVM's.

mod diagnostics;
mod predict;
mod ranges;
mod scale;
mod train;

use std::ffi::{OsStr, OsString};
use std::path::Path;

use mercer::Task;
use mercer::internal::Assessment;
use mercer_report::{Report, Significant, assessment_fields};

pub use predict::SvmPredict;
pub use scale::SvmScale;
pub use train::SvmTrain;

const PROGRAMS: [&str; 3] = ["svm-train", "svm-predict", "svm-scale"];
/// The model's annotation for the spread of a regression's errors.
const LAPLACE_SCALE: &str = "laplace_scale";

/// Makes a link's name the command, and splits `svm-train`'s `-wLABEL` into `-w LABEL`.
pub fn respell(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let program = arguments.first().and_then(|program| Path::new(program).file_stem());
    if let Some(name) = PROGRAMS.into_iter().find(|&name| program == Some(OsStr::new(name))) {
        arguments.insert(1, name.into());
    }
    if !arguments.iter().any(|argument| argument == "svm-train") {
        return arguments;
    }
    let split =
        |argument: OsString| match argument.to_str().and_then(|text| text.strip_prefix("-w")) {
            Some(label) if !label.is_empty() => vec!["-w".into(), label.into()],
            _ => vec![argument],
        };
    arguments.into_iter().flat_map(split).collect()
}

fn switch(text: &str) -> Result<bool, &'static str> {
    match text {
        "0" => Ok(false),
        "1" => Ok(true),
        _ => Err("expected 0 or 1"),
    }
}

/// As C's `%g`.
fn general(value: f64) -> Significant {
    Significant(value, 6)
}

/// As C's `%.17g`.
fn exact(value: f64) -> Significant {
    Significant(value, 17)
}

/// Adds how well `predicted` matches `labels`, in the words of a test or of cross-validation.
fn report_quality(
    task: Task,
    predicted: &[f64],
    labels: &[f64],
    folds: Option<usize>,
    report: &mut Report,
) {
    // LIBSVM measures a one-class model as it does a classifier.
    let task = if task == Task::Regression { task } else { Task::Classification };
    let Some(assessment) = Assessment::new(task, predicted, Some(labels)) else { return };
    let mut fields = assessment_fields(&assessment);
    let mut line = |name: &str, value: String, ending: &str| match folds {
        Some(_) => report.line(format_args!("Cross Validation {name} = {value}")),
        None => report.line(format_args!("{name} = {value} {ending}")),
    };
    match assessment {
        Assessment::Values { mean_squared_error, .. } => {
            let variances = covariance(predicted, predicted) * covariance(labels, labels);
            let squared_correlation = covariance(predicted, labels).powi(2) / variances;
            line("Mean squared error", general(mean_squared_error).to_string(), "(regression)");
            line(
                "Squared correlation coefficient",
                general(squared_correlation).to_string(),
                "(regression)",
            );
            fields.insert("squared_correlation".into(), squared_correlation.into());
        }
        Assessment::Classes { correct: count, rows, .. }
        | Assessment::Labels { exact: count, rows, .. }
        | Assessment::Inliers { inliers: count, rows } => {
            let percentage = general(count as f64 / rows as f64 * 100.0);
            line(
                "Accuracy",
                format!("{percentage}%"),
                &format!("({count}/{rows}) (classification)"),
            );
        }
    }
    match folds {
        Some(folds) => {
            fields.insert("folds".into(), folds.into());
            report.set("cv", fields);
        }
        None => report.merge(fields),
    }
}

fn covariance(a: &[f64], b: &[f64]) -> f64 {
    let count = a.len() as f64;
    // Starting from one of the values makes that of a constant exactly zero.
    let mean = |values: &[f64]| {
        values[0] + values.iter().map(|value| value - values[0]).sum::<f64>() / count
    };
    let (mean_a, mean_b) = (mean(a), mean(b));
    a.iter().zip(b).map(|(a, b)| (a - mean_a) * (b - mean_b)).sum::<f64>() / count
}

fn report_laplace_scale(scale: f64, report: &mut Report) {
    report.line("Prob. model for test data: target value = predicted value + z,");
    report.line(format_args!(
        "z: Laplace distribution e^(-|z|/sigma)/(2sigma),sigma={}",
        general(scale)
    ));
    report.set(LAPLACE_SCALE, scale);
}
