//! Telling the user what the components leave out, and why they are in doubt.

use mercer_kernels::evaluate::Symmetry;

use crate::features::map::Spectrum;
use crate::solver::eigen::{Eigenpairs, Problem, Stop};
use crate::{Warning, WarningKind};

/// A negative eigenvalue of a larger share of the largest is more than the rounding of a matrix that
/// was computed in single precision.
const CLEARLY_NEGATIVE: f64 = 1e-5;

fn is_negative(value: f64, found: &Eigenpairs) -> bool {
    -value > found.rounding().max(CLEARLY_NEGATIVE * found.values[0])
}

pub fn is_indefinite(found: &Eigenpairs) -> bool {
    is_negative(found.lowest, found)
}

pub fn of(
    problem: &Problem<'_>,
    found: &Eigenpairs,
    spectrum: &Spectrum,
    is_indefinite: bool,
) -> Vec<Warning> {
    let mut warnings = Vec::new();
    let mut warn = |kind, message| warnings.push(Warning { kind, message });
    if let Some(cause) = cause(problem, found.stop) {
        let message = format!(
            "the components did not converge: their residual is {:.1e}, and the tolerance is {:e}; \
             {cause}",
            spectrum.residual, problem.tolerance
        );
        warn(WarningKind::NotConverged, message);
    }
    if is_indefinite {
        warn(WarningKind::Indefinite, of_negative_eigenvalues(found, spectrum));
    } else if spectrum.eigenvalues.iter().all(|&value| value == 0.0) {
        let message = "the similarity sees no difference among the rows, so no component has any \
                       variance; if they do differ, scale the features or raise gamma";
        warn(WarningKind::Degenerate, message.into());
    }
    if problem.matrix.symmetry() == Symmetry::None {
        let message = "the similarity matrix is not symmetric, and the components are those of its \
                       symmetric part; transforming the same rows again gives other coordinates";
        warn(WarningKind::Indefinite, message.into());
    }
    warnings
}

fn cause(problem: &Problem<'_>, stop: Stop) -> Option<String> {
    Some(match stop {
        Stop::Converged => return None,
        Stop::TimeLimit => "the time limit was reached".into(),
        Stop::IterationLimit => {
            format!("the limit of {} iterations was reached", problem.max_iterations)
        }
        Stop::Stalled => "the largest eigenvalues are too close to the next, as when the kernel is \
                          so narrow that no two rows are alike; lower gamma, or raise the memory budget"
            .into(),
    })
}

fn of_negative_eigenvalues(found: &Eigenpairs, spectrum: &Spectrum) -> String {
    let lowest = found.lowest;
    let largest = spectrum.eigenvalues.first().copied().unwrap_or(0.0);
    let [low, high] = [lowest, largest].map(three_digits);
    let extent = match &found.later_values {
        Some(later) => {
            let all = || found.values.iter().chain(later);
            let negative = || all().filter(|&&value| is_negative(value, found));
            let share = -negative().sum::<f64>() / all().map(|value| value.abs()).sum::<f64>();
            format!(
                "{} of its eigenvalues are negative, and hold {:.1}% of the spectrum; the lowest is \
                 {low}",
                negative().count(),
                100.0 * share
            )
        }
        None => format!("it has a negative eigenvalue of {low} or less"),
    };
    let mut message = format!(
        "the similarity is not positive semi-definite: {extent}, and the largest is {high}. \
         The negative eigenvalues were left out, and the components are those of the largest \
         positive ones"
    );
    let zeros = spectrum.eigenvalues.iter().filter(|&&value| value == 0.0).count();
    if zeros > 0 {
        message +=
            &format!(". There are too few of those, so the last {zeros} components are zero");
    }
    if -lowest > largest {
        message += ". If the values are distances, use the kernel precomputed_distance";
    }
    message
}

fn three_digits(value: f64) -> String {
    let scientific = format!("{value:.2e}");
    match scientific.parse::<f64>() {
        Ok(rounded) if value == 0.0 || (1e-3..1e6).contains(&value.abs()) => rounded.to_string(),
        _ => scientific,
    }
}
