//! Telling the user why a solution is in doubt.

use mercer_kernels::KernelMatrix;
use mercer_kernels::evaluate::Symmetry;

use super::KernelRidge;
use crate::solver::ridge::{Solution, Stop};
use crate::{Error, Result, Warning, WarningKind};

/// Kernel values above this suggest features that were not scaled.
const LARGE_VALUES: f64 = 1e4;
const LANDMARKS: &str = "the landmark learner (LandmarkRegressor, or --learner landmark)";

/// It is an error if the solver got nowhere, and not for want of time.
pub fn of(
    ridge: &KernelRidge,
    solutions: &[Solution],
    matrix: &KernelMatrix<'_>,
) -> Result<Vec<Warning>> {
    let mut warnings = Vec::new();
    let is_indefinite = solutions.iter().any(|solution| solution.is_indefinite);
    let unfinished = solutions.iter().filter(|solution| solution.stop != Stop::Converged);
    if let Some(worst) = unfinished.max_by(|a, b| a.residual.total_cmp(&b.residual)) {
        let cause = cause(ridge, worst, matrix.profile().magnitude);
        let residual = format!("its residual is {:.3e} of the labels' spread", worst.residual);
        warnings.push(match worst.stop {
            Stop::Stalled if worst.residual >= 1.0 => {
                return Err(Error::Data(format!("kernel ridge found no solution, because {cause}")));
            }
            Stop::Singular => Warning {
                kind: WarningKind::Degenerate,
                message: format!(
                    "the kernel's matrix is singular, so the fit is that of least squares, and \
                     {residual}; {cause}"
                ),
            },
            _ => Warning {
                kind: WarningKind::NotConverged,
                message: format!(
                    "the fit did not converge: {residual}, above the tolerance of {:e}, because {cause}",
                    ridge.tolerance
                ),
            },
        });
    }
    if is_indefinite {
        let message = format!(
            "the similarity is not positive semi-definite, and alpha does not make up for it, so \
             the solution is only a stationary point and its predictions may be erratic; raise \
             alpha, or use {LANDMARKS}, which is convex for any similarity"
        );
        warnings.push(Warning { kind: WarningKind::Indefinite, message });
    } else if matrix.symmetry() == Symmetry::None {
        let message = "the similarity matrix is not symmetric, and training saw only its \
                       symmetric part";
        warnings.push(Warning { kind: WarningKind::Indefinite, message: message.into() });
    }
    Ok(warnings)
}

fn cause(ridge: &KernelRidge, solution: &Solution, magnitude: f64) -> String {
    match solution.stop {
        Stop::TimeLimit => "the time limit was reached".into(),
        Stop::IterationLimit => {
            format!("the limit of {} iterations was reached", ridge.max_iterations)
        }
        Stop::Stalled if solution.is_indefinite => format!(
            "the similarity is not positive semi-definite, and the memory budget is too small for \
             a direct solve; raise alpha or the budget, or use {LANDMARKS}"
        ),
        _ if magnitude > LARGE_VALUES => format!(
            "alpha is lost in rounding beside kernel values of up to {magnitude:.0e}; scale the \
             features, or raise alpha"
        ),
        _ => "alpha is too small for rows that are repeated, or that the kernel cannot tell from \
              a mix of others; raise alpha"
            .into(),
    }
}
