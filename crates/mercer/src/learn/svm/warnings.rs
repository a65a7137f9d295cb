//! Telling the user why a fit may not be the optimum.

use mercer_kernels::evaluate::Symmetry;
use mercer_kernels::store::Matrix;

use super::plan::Plan;
use super::{Function, Svm};
use crate::linalg::Cholesky;
use crate::model::{Warning, WarningKind};
use crate::solver::dual::Stop;
use crate::{Kernel, Result};

/// Rows sampled to look for negative curvature in a matrix of unknown kind.
const SAMPLE: usize = 128;

/// Why the solution itself is in doubt, if it is.
pub fn of_convergence(
    svm: &Svm,
    matrix: &Matrix<'_>,
    plan: &Plan<'_>,
    functions: &[Function],
) -> Vec<Warning> {
    let mut warnings = Vec::new();
    let unfinished = functions
        .iter()
        .zip(&plan.problems)
        .filter(|(function, _)| function.stop != Stop::Converged);
    if let Some((worst, problem)) = unfinished.max_by(|a, b| a.0.gap.total_cmp(&b.0.gap)) {
        let magnitude = matrix.profile().magnitude;
        let cause = match worst.stop {
            Stop::TimeLimit => "the time limit was reached".into(),
            Stop::IterationLimit => format!("the limit of {} iterations was reached", svm.max_iterations),
            _ if magnitude > 1e4 => format!(
                "kernel values of up to {magnitude:.0e} make the problem too ill-conditioned; scale the features, or lower gamma, the degree or C"
            ),
            Stop::Rounding => "rounding in double precision hides any further gain; raise the tolerance, lower C, or scale the labels".into(),
            _ => "progress stalled, as it does when C is very large for overlapping or near-duplicate rows; lower C or scale the features".into(),
        };
        let place = if functions.len() > 1 {
            format!(" for {}", plan.describe(problem))
        } else {
            String::new()
        };
        let message = format!(
            "the fit did not converge: its optimality gap{place} is {:.3e}, above the tolerance of {:e}, because {cause}",
            worst.gap, svm.tolerance,
        );
        warnings.push(Warning { kind: WarningKind::NotConverged, message });
    }
    if let Some(rows) = functions.iter().filter_map(|function| function.sampled_rows).min() {
        let message = format!(
            "the time limit is too short for all the rows at this nu, so the fit and its gap are \
             those of a sample of {rows}"
        );
        warnings.push(Warning { kind: WarningKind::NotConverged, message });
    }
    if let Some((_, problem)) = functions
        .iter()
        .zip(&plan.problems)
        .find(|(function, _)| function.marginless && function.stop == Stop::Converged)
    {
        let message = format!(
            "at this nu, the margin between {} is no larger than the optimality gap, so the scores are unreliable; the classes overlap more than nu allows under this kernel, so raise nu or gamma, or scale the features",
            plan.describe(problem),
        );
        warnings.push(Warning { kind: WarningKind::NotConverged, message });
    }
    warnings
}

/// Names the labels of a multi-label problem that have no rows on one side.
pub fn of_constant_labels(plan: &Plan<'_>) -> Option<Warning> {
    let totals = plan.label_totals();
    let mut constant =
        totals.iter().zip(plan.labels.class_names()).filter(|own| own.0.contains(&0.0));
    let (&[_, positive], name) = constant.next()?;
    let (rows, effect) = if positive > 0.0 { ("every", "always") } else { ("no", "never") };
    let mut message = format!(
        "{rows} training row that has weight has the label {name}, so it is {effect} predicted"
    );
    if let others @ 1.. = constant.count() {
        message += &format!("; {others} more of the labels are on every row or on none");
    }
    Some(Warning { kind: WarningKind::Degenerate, message })
}

/// Why the solution may not be the only one, if the kernel may be indefinite.
pub fn of_curvature(
    kernel: &Kernel,
    symmetry: Symmetry,
    matrix: &Matrix<'_>,
    plan: &Plan<'_>,
) -> Result<Option<Warning>> {
    let fault = if !kernel.is_precomputed() {
        (!kernel.is_psd())
            .then(|| format!("the kernel {kernel} need not be positive semi-definite"))
    } else if shows_negative_curvature(matrix, plan)? {
        Some("the similarity matrix is not positive semi-definite".into())
    } else {
        (symmetry == Symmetry::None).then(|| {
            "the similarity matrix is not symmetric, and training saw only its symmetric part"
                .into()
        })
    };
    Ok(fault.map(|fault| {
        let message = format!(
            "{fault}, so the solution is a stationary point and perhaps not the optimum; the landmark \
             learner (LandmarkClassifier, or --learner landmark) is convex for any similarity"
        );
        Warning { kind: WarningKind::Indefinite, message }
    }))
}

/// Tries a Cholesky factorisation of a sample of the matrix, on the directions that sum to zero.
fn shows_negative_curvature(matrix: &Matrix<'_>, plan: &Plan<'_>) -> Result<bool> {
    let rows = plan.present();
    let len = rows.len().min(SAMPLE);
    let sample: Vec<u32> = (0..len).map(|at| rows[at * rows.len() / len]).collect();
    let block = matrix.block(&sample)?;
    // Enough to excuse a matrix that was computed in single precision.
    let ridge =
        1e-6 * len as f64 * block.iter().fold(f64::MIN_POSITIVE, |a, value| value.abs().max(a));
    let about_first =
        |i: usize, j: usize| block[i * len + j] - block[i * len] - block[j] + block[0];
    let mut factor = Cholesky::default();
    for i in 1..len {
        let mut row: Vec<f64> = (1..i).map(|j| about_first(i, j)).collect();
        let pivot = factor.pivot(&mut row, about_first(i, i) + ridge);
        if pivot <= 0.0 {
            return Ok(true);
        }
        factor.push(&row, pivot);
    }
    Ok(false)
}
